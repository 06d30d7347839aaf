package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func TestAReportSupersedesTheLogInEitherOrder(t *testing.T) {
	log := reportOf("log", "Open: "+checksum, "Close")
	log.FromLog = true
	junit := reportOf("junit.xml", "Open: "+checksum, "Close", "Seek")
	r := newResults(t)
	r.deliver(build(1, log), build(2, junit), build(3, log))
	r.deliver(build(1, junit), build(2, log))
	wantEqual(t, r.totals(), "3 runs: 5 passed, 3 failed, 0 skipped, 0 unreadable")
}

func TestARerunIsARunOfItsOwn(t *testing.T) {
	r := newResults(t)
	again := build(1, reportOf("a", "Open"))
	again.Run.Try, again.Run.Started = 2, again.Run.Started.Add(time.Minute)
	r.deliver(build(1, reportOf("a", "Open: "+checksum)), again)
	r.wantTests("unit Open: flaky, 0/1/2, ..1")
	memory := sourcedb.Memory(r.st, sourcedb.Source{ProjectID: r.project.ID})
	receipts := storetest.Must(memory.Receipts(t.Context(), "unit"))
	wantEqual(t, []any{len(receipts), receipts["1#2"].Fingerprint, len(storetest.Must(memory.ReportVersions(t.Context(), "unit", "1#2")))}, []any{2, again.Fingerprint, 1})
	wantEqual(t, storetest.Must(historydb.SameCode(t.Context(), r.st, 1))[0].Try, 2)
}

func TestUnreadGreenRunsPassTheirNearestRunsTests(t *testing.T) {
	r := newResults(t)
	for n := range 10 {
		green := build(n)
		green.Inferred, green.Fingerprint = true, "unread"
		r.deliver(green)
	}
	r.deliver(build(10, reportOf("a", "Open: "+checksum, "New")), build(-1, reportOf("a", "Open")))
	r.wantTests("unit New: passing, 0/0/6", "unit Open: unknown, 0/1/12")
	wantEqual(t, r.totals(), "12 runs: 2 passed, 1 failed, 0 skipped, 0 unreadable")
	r.deliver(build(9, reportOf("a", "Open")))
	open := storetest.Must(storetest.Query(r.st).Tests(t.Context(), r.scope(time.Time{}), query.TestFilter{Query: "Open", Limit: 1}))[0]
	wantEqual(t, []int{open.Runs, open.Inferred}, []int{12, 9})
}

func TestAResultThatACacheReplaysCountsOnce(t *testing.T) {
	timed, untimed, cached := reportOf("a", "Timed: "+checksum, "Timed"), reportOf("b", "Untimed: "+quota, "Untimed"), reportOf("c", "Cached")
	timed.Time, timed.Hash, untimed.Hash = firstStart.Add(time.Minute), [16]byte{1}, [16]byte{2}
	cached.Attempts[0].Cached = true
	r := newResults(t)
	r.deliver(build(0, timed, untimed, reportOf("c", "Cached")), build(1, timed, untimed, cached), build(2, timed, untimed, cached))
	r.deliver(build(2, reportOf("d")))
	r.wantTests("unit Cached: passing, 0/0/1", "unit Timed: flaky, 1/1/1, ..0", "unit Untimed: flaky, 3/3/3, ..0")
	wantEqual(t, r.totals(), "3 runs: 9 passed, 6 failed, 0 skipped, 0 unreadable")
}

func TestAParentIsFoldedIntoItsSubtest(t *testing.T) {
	r := newResults(t)
	for n := range 3 {
		r.deliver(build(n, reportOf("a", "TestX: Failed", "TestX/y: "+checksum)))
	}
	r.wantTests("unit TestX/y: broken, 0/3/3, ..0", "unit TestX: unknown, 0/3/3")
	wantEqual(t, r.groups(), []string{"2: TestX/y"})
	wantEqual(t, storetest.Must(historydb.FoldedTests(t.Context(), r.st, 1)), []string{"TestX"})
	wantEqual(t, r.totals(), "3 runs: 0 passed, 6 failed, 0 skipped, 0 unreadable")
}

// onPull is a run of half an hour, of another job, on a pull request.
func onPull(n, pull int, head string, attempts ...string) *ci.Delivery {
	d := build(n, reportOf("a", attempts...))
	d.Run.Job, d.Run.Kind, d.Run.Commit, d.Run.Pulls = "pull-unit", ci.Presubmit, "base", []ci.Pull{{Number: pull, Head: fmt.Sprint(head, pull)}}
	d.Run.Finished = d.Run.Started.Add(30 * time.Minute)
	return d
}

func TestBlameAndHarmAcrossJobs(t *testing.T) {
	r := newResults(t)
	r.deliver(strip("..F....F..F...F.")...)
	const flake = "Open: the journal is corrupt"
	r.deliver(onPull(20, 1, "a", flake, "Close: "+quota), onPull(21, 1, "a", "Open", "Close: "+quota), onPull(22, 2, "b", "Open: "+checksum), onPull(23, 3, "c", flake))
	var blames []string
	for _, run := range storetest.Must(historydb.Runs(t.Context(), r.st, r.scope(time.Time{}), historydb.RunFilter{Limit: 4})) {
		failures := storetest.Must(historydb.RunFailures(t.Context(), r.st, run.ID, 0, 0, 9))
		for i, accusation := range storetest.Accusations(t, r.st, r.project.ID, failures) {
			blames = append(blames, fmt.Sprint(run.Build, " ", failures[i].Name, " ", accusation.Blame))
		}
	}
	wantEqual(t, blames, []string{"23 Open known_flake", "22 Open new", "21 Close new", "20 Open known_flake", "20 Close new"})
	var harms []tally.Harm
	for _, cluster := range storetest.Must(storetest.Query(r.st).Clusters(t.Context(), r.scope(time.Time{}), query.ClusterFilter{ByHarm: true, Limit: 9})) {
		harms = append(harms, cluster.Harm)
	}
	wantEqual(t, harms, []tally.Harm{{PullsBlocked: 2, Reruns: 1, Hours: 1, FailedRuns: 6}, {}, {}})
}
