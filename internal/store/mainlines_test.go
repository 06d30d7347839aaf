package store_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/internal/verdict/signal"
)

const voucherFault = "Pays: TypeError: discount voucher lacks a currency rounding rule"

// push is hour n of job "unit" on a branch, with a commit of its own.
func push(n int, branch string, attempts ...string) *ci.Delivery {
	d := build(n, reportOf("a", attempts...))
	d.Run.Kind, d.Run.Branch, d.Run.Commit = ci.Postsubmit, branch, fmt.Sprint("commit", n)
	return d
}

// places describes each history with its builds.
func (r results) places() []string {
	builds := map[string][]string{}
	for _, run := range slices.Backward(storetest.Must(historydb.Runs(r.t.Context(), r.st, r.scope(time.Time{}), historydb.RunFilter{Limit: 1000}))) {
		name := run.Job + map[bool]string{false: " on ", true: " against "}[run.Presubmit] + run.Branch
		builds[name] = append(builds[name], run.Build)
	}
	var lines []string
	for name := range builds {
		lines = append(lines, fmt.Sprint(name, " ", builds[name]))
	}
	slices.Sort(lines)
	return lines
}

// witnesses are those of each cause, of which the bot wants two.
func (r results) witnesses() (counts []int) {
	for _, cause := range storetest.Must(storetest.Query(r.st).Causes(r.t.Context(), r.project.ID, time.Time{})) {
		counts = append(counts, cause.Witnesses)
	}
	return counts
}

func TestRunsAreSortedAlikeInAnyOrder(t *testing.T) {
	first, random := newResults(t), rand.New(rand.NewPCG(3, 4))
	for round := range 6 {
		var deliveries []*ci.Delivery
		for n, branch := range []string{"wip", "master", "next", "next", "", "v1.4", "v1.4", "v1.5", "staging", "staging", "", "gh-readonly-queue/next/pr-4-abc", "wip", ""} {
			deliveries = append(deliveries, push(n, branch, "Adds", "Pays"))
		}
		deliveries[3].Run.DefaultBranch = "next"
		deliveries[9].Run.Kind = ci.Periodic
		deliveries[10].Run.Kind, deliveries[10].Run.Pulls = ci.Presubmit, []ci.Pull{{Number: 7}}
		deliveries[12].Run.Job, deliveries[13].Run.Job = "lint", "lint"
		deliveries[13].Reports, deliveries[13].Run.Result = nil, ci.Failure
		random.Shuffle(len(deliveries), func(i, j int) { deliveries[i], deliveries[j] = deliveries[j], deliveries[i] })
		r := first.sibling(fmt.Sprint("round", round))
		for some := range slices.Chunk(deliveries, 1+round*round) {
			r.deliver(some...)
		}
		wantEqual(t, r.places(), []string{"lint against next [12 13]", "unit against next [0 1 7 10 11]", "unit on next [2 3 4]", "unit on staging [8 9]", "unit on v1.4 [5 6]"})
		var histories int
		if err := r.st.QueryRow(t.Context(), `SELECT count(*) FROM histories WHERE project_id = $1`, r.project.ID).Scan(&histories); err != nil || histories != 5 {
			t.Errorf("%d histories are left: %v", histories, err)
		}
	}
}

func TestSortingFollowsTheGuessTheMirrorAndTheConfig(t *testing.T) {
	r := newResults(t)
	r.deliver(push(1, "wip", "Pays"), push(2, "next", "Pays"), push(3, "next", "Pays"))
	wantEqual(t, r.places(), []string{"unit against next [1]", "unit on next [2 3]"})
	r.deliver(push(4, "wip", voucherFault), push(5, "wip", voucherFault), push(6, "wip", voucherFault))
	wantEqual(t, r.places(), []string{"unit against wip [2 3]", "unit on wip [1 4 5 6]"})

	storetest.Must(issuedb.EnsureRepo(t.Context(), r.st, r.project.ID, ci.Repo{ID: 1, Name: "o/r", DefaultBranch: "next"}))
	r.deliver()
	asChange := []string{"unit Pays: passing, 0/0/2", "unit Pays: passing, 0/3/4"}
	wantEqual(t, r.places(), []string{"unit against next [1 4 5 6]", "unit on next [2 3]"})
	r.wantTests(asChange...)

	for _, patterns := range [][]string{{"w?p"}, nil} {
		if err := rundb.SetMainlinePatterns(t.Context(), r.st, r.project.ID, patterns); err != nil {
			t.Fatal(err)
		}
		if r.deliver(); patterns != nil {
			r.wantTests("unit Pays: broken, 0/3/4, 1..4", "unit Pays: passing, 0/0/2")
		}
	}
	r.wantTests(asChange...)
}

func TestOneChangeAloneReachesNeitherSignalNorBot(t *testing.T) {
	r := newResults(t)
	r.deliver(push(0, "main", "Pays"))
	for n := 1; n < 20; n++ {
		d := push(n, "wip", voucherFault)
		if n%2 == 0 {
			d.Run.Kind, d.Run.Branch, d.Run.HeadBranch, d.Run.Pulls = ci.Presubmit, "main", "wip", []ci.Pull{{Number: 7}}
		}
		all := push(n, "wip", "A: no such module", "B: no such module", "C: no such module", "D: no such module", "E: no such module")
		all.Run.Job = "only-branches"
		r.deliver(d, all)
	}
	wantEqual(t, r.witnesses(), nil)
	if report := storetest.Must(storetest.Query(r.st).Signal(t.Context(), r.project, "", time.Time{}, firstStart)); !report.Go || len(report.Jobs) != 1 {
		t.Errorf("got %+v", report)
	}
	// Named in a set, a job that no mainline has run vouches for nothing.
	if err := rundb.SetSignal(t.Context(), r.st, r.project.ID, signal.Settings{Sets: []signal.Set{{Name: "named", Blocking: []string{"only-branches"}}}}, nil); err != nil {
		t.Fatal(err)
	}
	if report := storetest.Must(storetest.Query(r.st).Signal(t.Context(), r.project, "", time.Time{}, firstStart)); report.Jobs[0].Runs != 0 || report.Jobs[0].State != signal.Stale {
		t.Errorf("got %+v", report)
	}

	// The same commit fails and passes twice. That is a flake, but still one change's.
	again, andAgain := push(20, "wip", "Pays"), push(21, "wip", "Pays")
	again.Run.Commit, andAgain.Run.Commit = "commit17", "commit19"
	r.deliver(again, andAgain)
	wantEqual(t, r.witnesses(), []int{1})
	r.deliver(push(22, "unrelated", voucherFault))
	wantEqual(t, r.witnesses(), []int{2})

	found := storetest.Must(historydb.Runs(t.Context(), r.st, r.scope(time.Time{}), historydb.RunFilter{Branch: "unrelated", Limit: 10}))
	if len(found) != 1 || !found[0].Pushed() || found[0].Branch != "main" || !found[0].Change().Same(ci.Change{Heads: []string{"commit22"}}) {
		t.Errorf("got %+v", found)
	}
}
