package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/query/cache"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/store/statedb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/internal/verdict"
)

func TestAPinnedReaderSeesNoLaterRunUntilItsRelease(t *testing.T) {
	r := newResults(t)
	r.deliver(build(1, reportOf("a.xml", "TestA")))
	scope := r.scope(firstStart.AddDate(0, 0, 1))
	ctx, release := cache.Pin(t.Context())
	runs := func(scope historydb.Scope) int {
		return storetest.Must(storetest.Query(r.st).CountRuns(ctx, scope, historydb.RunFilter{})).Runs
	}
	wantEqual(t, runs(scope), 1)
	r.deliver(build(2, reportOf("a.xml", "TestA")))
	wantEqual(t, storetest.Must(storetest.Query(r.st).CountRuns(t.Context(), scope, historydb.RunFilter{})).Runs, 2)
	wantEqual(t, []int{runs(scope), runs(scope.OfTest(1))}, []int{1, 1})
	release()
	wantEqual(t, runs(scope), 2)
}

func TestAPreviewSaysHowManyTextsItLeftUnread(t *testing.T) {
	r := newResults(t)
	var newest []string
	for i := range query.QuickPreview {
		newest = append(newest, fmt.Sprintf("Test%d: the queue is closed", i))
	}
	r.deliver(build(1, reportOf("a.xml", "TestA: the disk is full", "TestB: the disk is full")), build(2, reportOf("a.xml", newest...)))
	preview := func(condition curation.Condition, all bool) []int {
		p := storetest.Must(storetest.Query(r.st).PreviewRule(t.Context(), r.scope(time.Time{}), condition, 5, 5, all))
		return []int{p.Scanned, p.Unread, p.Failures, len(p.Clusters)}
	}
	const stored = query.QuickPreview + 2
	wantEqual(t, preview(curation.Condition{Text: "disk"}, false), []int{stored, 2, 0, 0})
	wantEqual(t, preview(curation.Condition{Text: "disk"}, true), []int{stored, 0, 2, 1})
	wantEqual(t, preview(curation.Condition{Text: "disk", Test: "TestB"}, false), []int{stored, 0, 1, 1})
	wantEqual(t, preview(curation.Condition{Job: "unit"}, false), []int{stored, 0, stored, 2})
}

func TestAJudgedRunIsWaitedForInALargeIngestOnlyIfItsCodeRanAgain(t *testing.T) {
	r := newResults(t)
	on := func(commit string, d *ci.Delivery) *ci.Delivery {
		d.Run.Kind, d.Run.Commit = ci.Postsubmit, commit
		return d
	}
	r.deliver(on("aaa", build(1, reportOf("a.xml", "TestA: no route"))), on("bbb", build(2, reportOf("a.xml", "TestA: no route"))))
	waited := func(few int) (builds []string) {
		for _, build := range []string{"1", "2", "3"} {
			if id, err := historydb.FindRun(t.Context(), r.st, r.project.ID, "unit", build); err == nil && storetest.Must(statedb.Unjudged(t.Context(), r.st, id, few)) {
				builds = append(builds, build)
			}
		}
		return builds
	}
	wantEqual(t, waited(1), nil)
	storetest.Must(rundb.NewWriter(r.st, r.project.ID).Save(t.Context(), []*ci.Delivery{on("bbb", build(3, reportOf("a.xml", "TestA")))}))
	wantEqual(t, waited(1), []string{"1", "2", "3"})
	wantEqual(t, waited(0), []string{"2", "3"})
}

// An analysis that has done its clustering when a run arrives goes on to judge that run too.
func TestARunThatWasJudgedBeforeItWasClusteredIsWaitedFor(t *testing.T) {
	r := newResults(t)
	r.deliver(build(1, reportOf("a.xml", "TestA")))
	storetest.Must(rundb.NewWriter(r.st, r.project.ID).Save(t.Context(), []*ci.Delivery{build(2, reportOf("a.xml", "TestA: no route"))}))
	for _, history := range storetest.Must(statedb.UnjudgedHistories(t.Context(), r.st, r.project.ID)) {
		r.must(statedb.JudgeHistory(t.Context(), r.st, r.project.ID, history, verdict.Judge))
	}
	id := storetest.Must(historydb.FindRun(t.Context(), r.st, r.project.ID, "unit", "2"))
	wantEqual(t, storetest.Must(statedb.Unjudged(t.Context(), r.st, id, 1)), true)
	r.deliver()
	wantEqual(t, storetest.Must(statedb.Unjudged(t.Context(), r.st, id, 1)), false)
}

func TestALongListOfClustersFindsTheSameIssuesInItsOwnProject(t *testing.T) {
	r := newResults(t)
	ids := map[int32]int64{}
	for _, own := range []results{r, r.sibling("other")} {
		own.deliver(build(1, reportOf("a.xml", "TestA: the disk is full")))
		own.must(clusterdb.PutRule(t.Context(), own.st, own.project.ID, curation.Rule{Name: "disk", Condition: curation.Condition{Text: "disk"}, Issue: "example/orchard#7"}, curation.NoConflict))
		own.deliver()
		ids[own.project.ID] = storetest.Must(storetest.Query(own.st).Clusters(t.Context(), own.scope(time.Time{}), query.ClusterFilter{Limit: 1}))[0].ID
	}
	id := ids[r.project.ID]
	want := map[int64][]issuedb.Issue{id: {{Issue: ci.Issue{Number: 7}, Repo: "example/orchard"}}}
	wantEqual(t, storetest.Must(issuedb.ClusterIssues(t.Context(), r.st, r.project.ID, []int64{id})), want)
	wantEqual(t, storetest.Must(issuedb.ClusterIssues(t.Context(), r.st, r.project.ID, append(make([]int64, 5000), id))), want)
	wantEqual(t, len(storetest.Must(issuedb.ClusterIssues(t.Context(), r.st, r.project.ID, nil))), 0)
}
