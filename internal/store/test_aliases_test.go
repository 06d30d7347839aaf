package store_test

import (
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/internal/verdict/identity"
)

func (r results) alias(aliases ...identity.TestAlias) rundb.AliasOutcome {
	outcome := storetest.Must(rundb.SetTestAliases(r.t.Context(), r.st, r.project.ID, aliases))
	r.deliver()
	return outcome
}

func TestAnAliasJoinsAHistoryAndItsRemovalSaysThatThisLasts(t *testing.T) {
	r := newResults(t)
	r.deliver(build(0, reportOf("a", "Pick", "Sum", "Total")), build(1, reportOf("a", "Pick: "+quota)), build(2, reportOf("a", "Harvest: "+quota)), build(3, reportOf("a", "Harvest: "+quota)))
	wantEqual(t, r.alias(identity.TestAlias{Name: "Pick", NewName: "Harvest"}, identity.TestAlias{Name: "Sum", NewName: "Total"}), rundb.AliasOutcome{LeftApart: []string{"Sum"}})
	wantEqual(t, r.alias(), rundb.AliasOutcome{StillJoined: []string{"Pick"}})
	r.wantTests("unit Harvest: broken, 0/3/4, 0..1", "unit Sum: passing, 0/0/1", "unit Total: passing, 0/0/1")
}

func TestRemovingAnAliasThatJoinedNothingUndoesIt(t *testing.T) {
	r := newResults(t)
	r.deliver(build(0, reportOf("a", "Pick")))
	r.alias(identity.TestAlias{Name: "Pick", NewName: "Harvest"})
	wantEqual(t, r.alias(), rundb.AliasOutcome{})
	r.deliver(build(1, reportOf("a", "Harvest")), build(2, reportOf("a", "Pick [Slow]")))
	r.wantTests("unit Harvest: passing, 0/0/1", "unit Pick [Slow]: passing, 0/0/2")
}

func TestJobRulesJoinStoredRunsAndPartThemAgain(t *testing.T) {
	r := newResults(t)
	runs := strip("..FFF")
	runs[3].Run.Job, runs[4].Run.Job = "unit-v2", "unit-v2"
	r.deliver(runs...)
	apart := r.tests(time.Time{}, query.TestFilter{})
	for _, step := range []struct {
		rules []identity.JobRule
		want  []string
	}{{[]identity.JobRule{{Match: `(unit)-v\d`, Name: "$1"}}, []string{"unit Open: broken, 0/3/5, 1..2"}}, {nil, apart}} {
		if err := rundb.SetJobRules(t.Context(), r.st, r.project.ID, step.rules); err != nil {
			t.Fatal(err)
		}
		r.deliver()
		r.wantTests(step.want...)
	}
}

func TestCommitsAreComparedOnTheProjectsOwnServer(t *testing.T) {
	r := newResults(t)
	runs := strip(".FFF")
	for _, d := range runs {
		d.Run.Repo, d.Run.Commit, d.Run.URL = "farm/orchard", "c"+d.Run.Build, "https://prow.example/view/farm/orchard"
	}
	r.deliver(runs...)
	onset := func() (good, bad ci.BuildLink) {
		test := storetest.Must(storetest.Query(r.st).Tests(t.Context(), r.scope(time.Time{}), query.TestFilter{Limit: 1}))[0]
		return test.LastGood, test.FirstBad
	}
	good, bad := onset()
	wantEqual(t, ci.CompareURL(good, bad), "")
	bad.URL = "https://actions.example/farm/orchard/actions/runs/7/job/8"
	wantEqual(t, ci.CompareURL(good, bad), "https://actions.example/farm/orchard/compare/c0...c1")
	storetest.Must(issuedb.EnsureRepo(t.Context(), r.st, r.project.ID, ci.Repo{ID: 1, Name: "farm/issues", URL: "https://git.example/farm/issues"}))
	wantEqual(t, ci.CompareURL(onset()), "https://git.example/farm/orchard/compare/c0...c1")
	runs[0].Run.RepoURL = "git@gitlab.example:farm/orchard.git"
	r.deliver(runs[0])
	wantEqual(t, ci.CompareURL(onset()), "https://gitlab.example/farm/orchard/-/compare/c0...c1")
}

func TestAClusterOfWhichNothingCountsIsNotCalledPassing(t *testing.T) {
	r := newResults(t)
	r.deliver(build(0, reportOf("a", everyTest("")...)), build(1, reportOf("a", everyTest(": "+quota)...)))
	wantEqual(t, storetest.Must(storetest.Query(r.st).Clusters(t.Context(), r.scope(time.Time{}), query.ClusterFilter{Limit: 1}))[0].State, ci.Unknown)
}
