package store_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/report/upload"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func strip(letters string) (deliveries []*ci.Delivery) {
	for n, letter := range letters {
		attempt := map[rune]string{'.': "Open", 'F': "Open: the journal is corrupt", 's': "-Open"}[letter]
		deliveries = append(deliveries, build(n, reportOf("a", attempt)))
	}
	return deliveries
}

func TestStatesAreAsTheyWereKnown(t *testing.T) {
	r := newResults(t)
	r.deliver(strip("....................sFFFFFF...")...)
	for hour, want := range map[int]string{
		19: "passing, 0/0/20", 21: "unknown, 0/1/21", 23: "broken, 0/3/23, 19..21", 26: "broken, 0/6/26, 19..21", 29: "passing, 0/6/29",
	} {
		wantEqual(t, r.tests(firstStart.Add(time.Duration(hour)*time.Hour), query.TestFilter{}), []string{"unit Open: " + want})
	}
}

func TestRunsOfOneInstantAreOrderedByBuild(t *testing.T) {
	r := newResults(t)
	deliveries := strip("........FFFFF")
	for _, delivery := range deliveries {
		delivery.Run.Started = firstStart
	}
	slices.Reverse(deliveries)
	r.deliver(deliveries...)
	r.wantTests("unit Open: broken, 0/5/13, 7..8")
}

func TestDeletingBuildsUndoesTheirVerdict(t *testing.T) {
	r := newResults(t)
	r.deliver(strip("..........FFFF")...)
	if err := sourcedb.Memory(r.st, sourcedb.Source{ProjectID: r.project.ID}).ChangeBuilds(t.Context(), "unit", sourcestate.Changes{Withdrawn: []string{"10", "11", "12", "13"}}); err != nil {
		t.Fatal(err)
	}
	r.deliver()
	wantEqual(t, r.tests(firstStart.Add(24*time.Hour), query.TestFilter{}), []string{"unit Open: passing, 0/0/10"})
}

func TestTheOrderOfArrivalDoesNotChangeStates(t *testing.T) {
	scenario := simulate.Demo(firstStart)
	scenario.Span, scenario.Jobs = 12*24*time.Hour, scenario.Jobs[:2]
	builds := scenario.Builds()
	whole := newResults(t)
	storetest.Load(t, whole.st, whole.project, builds)
	pieces := whole.sibling("pieces")
	rand.New(rand.NewPCG(5, 5)).Shuffle(len(builds), func(i, j int) { builds[i], builds[j] = builds[j], builds[i] })
	for piece := range slices.Chunk(builds, 9) {
		storetest.Load(t, pieces.st, pieces.project, piece)
	}
	for ago := time.Duration(0); ago < scenario.Span; ago += 23 * time.Hour {
		wantEqual(t, pieces.tests(firstStart.Add(-ago), query.TestFilter{}), whole.tests(firstStart.Add(-ago), query.TestFilter{}))
	}
}

func TestTheDemosCausesAreItsPresentFaults(t *testing.T) {
	r := newResults(t)
	storetest.Load(t, r.st, r.project, simulate.Demo(firstStart).Builds())
	var got []string
	for _, cause := range storetest.Must(storetest.Query(r.st).Causes(t.Context(), r.project.ID, time.Time{})) {
		var names []string
		for _, test := range cause.Tests {
			names = append(names, test.Name)
		}
		slices.Sort(names)
		got = append(got, fmt.Sprint(cause.State, slices.Compact(names)))
	}
	slices.Sort(got)
	wantEqual(t, got, []string{
		"broken[[sig-storage] Backup is restored into a new namespace [sig-storage] Snapshot is restored into a new namespace]",
		"flaky[TestLeaseConcurrent]",
		"flaky[[sig-storage] Pool is resized while in use]",
		"flaky[[sig-storage] Volume survives a node drain]",
	})
}

func TestACauseCountsFromItsOnset(t *testing.T) {
	r := newResults(t)
	r.deliver(strip("F.........................FFFFFFF")...)
	cause := storetest.Must(storetest.Query(r.st).Causes(t.Context(), r.project.ID, time.Time{}))[0]
	test := cause.Tests[0]
	wantEqual(t, fmt.Sprint(cause.Runs, test.FailedRuns, test.Runs, []string{test.FirstBad.Build, cause.Builds[0].Build, cause.Example}),
		"7 7 7 [26 32 the journal is corrupt]")
}

func TestAVerdictWaitsOnlyForTheHistoriesThatBearOnIt(t *testing.T) {
	r := newResults(t)
	for _, sent := range []upload.Upload{
		uploadOf("same-test", 0, "", "TestA"),
		uploadOf("same-cause", 0, "", "TestB: "+unlikeCauses[0]),
		uploadOf("unrelated", 0, "", "TestC: "+unlikeCauses[1], "TestD"),
		uploadOf("own", 1, "", "TestA: "+unlikeCauses[0], "TestD"),
	} {
		r.must(r.saving(sent)())
	}
	own := storetest.Must(rundb.FindRuns(t.Context(), r.st, r.project.ID, "own", "1"))
	r.must(storetest.Runner(r.st).AwaitVerdict(t.Context(), r.project, own[0]))
	wantEqual(t, storetest.Must(store.Column[string](t.Context(), r.st, `SELECT name FROM jobs j JOIN histories ON job_id = j.id WHERE judge_from IS NOT NULL`)), []string{"unrelated"})
}
