package store_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func (r results) failuresOf(job string, build int) []historydb.Failure {
	ctx := r.t.Context()
	run := storetest.Must(historydb.GetRun(ctx, r.st, r.project.ID, storetest.Must(historydb.FindRun(ctx, r.st, r.project.ID, job, fmt.Sprint(build)))))
	return storetest.Must(historydb.RunFailures(ctx, r.st, run.ID, 0, 0, 1000))
}

// wantBlame checks the first failure of each of some runs of onPull.
func (r results) wantBlame(want map[int]ci.Blame) {
	r.t.Helper()
	got := map[int]ci.Blame{}
	for build := range want {
		got[build] = storetest.Accusations(r.t, r.st, r.project.ID, r.failuresOf("pull-unit", build))[0].Blame
	}
	wantEqual(r.t, got, want)
}

func everyTest(text string) (attempts []string) {
	for _, name := range []string{"Open", "Close", "Seek", "Read", "Write", "Sync"} {
		attempts = append(attempts, name+text)
	}
	return attempts
}

func TestALongOutageOfPullRequestsIsExcusedFromTheThird(t *testing.T) {
	r := newResults(t)
	want := map[int]ci.Blame{}
	for n := range 8 {
		r.deliver(onPull(n, n+1, "a", everyTest(": "+quota)...))
		want[n] = ci.BlameInfrastructure
	}
	want[0], want[1] = ci.BlameUnknown, ci.BlameUnknown
	r.wantBlame(want)
	harm := storetest.Must(storetest.Query(r.st).Clusters(t.Context(), r.scope(time.Time{}), query.ClusterFilter{Limit: 1}))[0].Harm
	wantEqual(t, harm.PullsBlocked, 8)
}

func TestALargeOutageIsExcusedButNotAFaultWithinIt(t *testing.T) {
	r := newResults(t)
	var down []string
	for i := range 150 {
		down = append(down, fmt.Sprint("TestNumber", i, ": ", quota))
	}
	r.deliver(onPull(-1, 3, "a", down...), onPull(0, 1, "a", down...))
	r.wantBlame(map[int]ci.Blame{-1: ci.BlameUnknown, 0: ci.BlameUnknown})
	r.deliver(onPull(1, 2, "a", append(down, "TestOwn: the parser dropped a trailing comma")...))
	run := storetest.Must(historydb.GetRun(t.Context(), r.st, r.project.ID, storetest.Must(historydb.FindRun(t.Context(), r.st, r.project.ID, "pull-unit", "1"))))
	failures := storetest.Must(historydb.RunFailures(t.Context(), r.st, run.ID, 0, 0, 1000))
	var unexcused []string
	for i, accusation := range storetest.Accusations(t, r.st, r.project.ID, failures) {
		if accusation.Blame != ci.BlameInfrastructure {
			unexcused = append(unexcused, failures[i].Name)
		}
	}
	wantEqual(t, len(failures), 151)
	wantEqual(t, unexcused, []string{"TestOwn"})
}

func TestAChangeThatFailsEverythingTwiceIsNoOutage(t *testing.T) {
	r := newResults(t)
	var all []string
	for i := range 30 {
		all = append(all, fmt.Sprint("TestNumber", i, ": ", checksum))
	}
	r.deliver(onPull(0, 1, "a", all...), onPull(1, 1, "a", all...))
	r.wantBlame(map[int]ci.Blame{0: ci.BlameUnknown, 1: ci.BlameUnknown})
}

func TestAFailureTooOldToBeReadIsNoPass(t *testing.T) {
	r := newResults(t)
	r.deliver(strip("............")...)
	r.deliver(onPull(20, 1, "a", "Open: "+checksum), onPull(21, 1, "a", "Open: "+checksum))
	for n := range 39 {
		r.deliver(onPull(22+n, 2, fmt.Sprint("b", n), "Open: "+quota))
	}
	r.deliver(onPull(70, 3, "c", "Open: "+checksum))
	r.wantBlame(map[int]ci.Blame{70: ci.BlameUnknown})
}

func TestARetestSettlesALoneOutageAndGenericText(t *testing.T) {
	r := newResults(t)
	const generic = "Open: timed out waiting for the condition"
	r.deliver(build(0, reportOf("a", generic)), build(1, reportOf("a", "Open")), onPull(2, 1, "a", generic), onPull(3, 2, "b", everyTest(": "+quota)...))
	r.wantBlame(map[int]ci.Blame{2: ci.BlameUnknown, 3: ci.BlameUnknown})
	r.deliver(onPull(4, 1, "a", "Open"), onPull(5, 2, "b", everyTest("")...))
	r.wantBlame(map[int]ci.Blame{2: ci.BlameKnownFlake, 3: ci.BlameInfrastructure})
}

func TestAMistakeThatOthersMadeIsNoExcuse(t *testing.T) {
	r := newResults(t)
	r.deliver(strip("............")...)
	for pull := 1; pull <= 3; pull++ {
		r.deliver(onPull(20+2*pull, pull, "a", "Open: "+checksum), onPull(21+2*pull, pull, "b", "Open"))
	}
	r.wantBlame(map[int]ci.Blame{22: ci.BlameNew, 24: ci.BlameUnknown, 26: ci.BlameUnknown})
}

func TestAFlakyTestThatHasJustBrokenIsAlreadyBroken(t *testing.T) {
	r := newResults(t)
	r.deliver(strip("..F..F...F..F...")...)
	r.deliver(build(16, reportOf("a", "Open: "+checksum)), onPull(17, 1, "a", "Open: "+checksum), onPull(18, 2, "a", "Open: the journal is corrupt"))
	r.wantBlame(map[int]ci.Blame{17: ci.BlameAlreadyBroken, 18: ci.BlameKnownFlake})
}

func TestAMainlinesOutageIsInfrastructureButDoesNotPass(t *testing.T) {
	r := newResults(t)
	r.deliver(build(0, reportOf("a", everyTest("")...)), build(1, reportOf("a", everyTest(": "+quota)...)))
	got := storetest.Must(storetest.Query(r.st).RunVerdict(t.Context(), r.project.ID, r.failuresOf("unit", 1)[0].Run))
	wantEqual(t, []any{got.Failures[0].Accusation.Blame, got.Passes, len(got.Obstacles)}, []any{ci.BlameInfrastructure, false, 1})
}

func TestValuesAreComparedThoughTheyShareASignature(t *testing.T) {
	r := newResults(t)
	total := func(got int) string { return fmt.Sprintf("Open: sum_test.go:12: basket total: got %d, want 100", got) }
	r.deliver(build(0, reportOf("a", total(99))), build(1, reportOf("a", "Open")), build(2, reportOf("a", total(99))), build(3, reportOf("a", "Open")),
		onPull(4, 1, "a", total(0)), onPull(5, 2, "a", total(99)))
	r.wantBlame(map[int]ci.Blame{4: ci.BlameUnknown, 5: ci.BlameKnownFlake})
	r.deliver(build(6, reportOf("a", total(98))), build(7, reportOf("a", "Open")), onPull(8, 3, "a", total(97)))
	r.wantBlame(map[int]ci.Blame{8: ci.BlameKnownFlake})
}

func TestARunThatSkipsATestDoesNotEndItsBreakage(t *testing.T) {
	r := newResults(t)
	r.deliver(build(0, reportOf("a", "Open: "+checksum)), build(1, reportOf("a", "Open: "+checksum)), build(2, reportOf("a", "Close")), onPull(3, 1, "a", "Open: "+checksum),
		build(4, reportOf("a", "Open")), onPull(5, 2, "a", "Open: "+checksum))
	r.wantBlame(map[int]ci.Blame{3: ci.BlameAlreadyBroken, 5: ci.BlameUnknown})
}

func TestAWeakExcuseDependsOnTheWholeRunWhateverPageIsAsked(t *testing.T) {
	r := newResults(t)
	crowded := []string{"Open: " + checksum}
	for i := range 20 {
		if crowded = append(crowded, fmt.Sprint("Other", i)); i < 5 {
			crowded[i+1] += ": " + quota
		}
	}
	r.deliver(build(0, reportOf("a", "Open: "+checksum)), build(1, reportOf("a", "Open")), onPull(2, 1, "a", crowded...), onPull(3, 2, "a", crowded[:5]...))
	for build, want := range map[int]ci.Blame{2: ci.BlameUnknown, 3: ci.BlameKnownFlake} {
		wantEqual(t, storetest.Accusations(t, r.st, r.project.ID, r.failuresOf("pull-unit", build)[:1])[0].Blame, want)
	}
}

func TestAMergeMakesItsSignaturesOneCauseButNotLaterOnes(t *testing.T) {
	r := newResults(t)
	const flake, twin = "Open: the journal of the ledger shard is corrupt beyond its header", "Open: " + checksum
	r.deliver(build(0, reportOf("a", flake)), build(1, reportOf("a", "Open")), onPull(2, 1, "a", twin))
	r.wantBlame(map[int]ci.Blame{2: ci.BlameNew})
	merged := r.failuresOf("unit", 0)[0].ClusterID
	if err := clusterdb.MergeClusters(t.Context(), r.st, r.project.ID, merged, []int64{r.failuresOf("pull-unit", 2)[0].ClusterID}, curation.NoConflict); err != nil {
		t.Fatal(err)
	}
	r.deliver(onPull(3, 2, "a", flake+" again"))
	wantEqual(t, r.failuresOf("pull-unit", 3)[0].ClusterID, merged)
	r.wantBlame(map[int]ci.Blame{2: ci.BlameKnownFlake, 3: ci.BlameUnknown})
}

// BenchmarkBlame stores half a million failures of 30 days in ten jobs, half of them in one cluster.
// Its baseline is reading the run's failures.
func BenchmarkBlame(b *testing.B) {
	st, project := storetest.New(b)
	r, random := results{t: b, st: st, project: project}, rand.New(rand.NewPCG(1, 1))
	const runs, tests = 10_000, 150
	deliveries := make([]*ci.Delivery, runs)
	for n := range deliveries {
		attempts := make([]string, tests)
		for i := range attempts {
			switch attempts[i] = fmt.Sprint("Test", i); random.IntN(6) {
			case 0:
				attempts[i] += ": " + quota
			case 1:
				attempts[i] += fmt.Sprintf(": the %[1]c%[2]cledger of %[2]c%[1]cshard is stale", 'a'+i%26, 'a'+i/26)
			}
		}
		d := onPull(n, n, "a", attempts...)
		if d.Run.Job = fmt.Sprint("job-", n%10); n%10 < 5 {
			d.Run.Kind, d.Run.Pulls = ci.Periodic, nil
		}
		d.Run.Started, d.Run.Finished = firstStart.Add(time.Duration(n)*30*24*time.Hour/runs), time.Time{}
		deliveries[n] = d
	}
	r.deliver(deliveries...)
	if err := clusterdb.RefreshStatistics(b.Context(), st); err != nil {
		b.Fatal(err)
	}
	failures := r.failuresOf("job-9", runs-101)
	b.Run("baseline", func(b *testing.B) {
		for b.Loop() {
			r.failuresOf("job-9", runs-101)
		}
	})
	b.Run("replay of 60 runs", func(b *testing.B) {
		scope := storetest.Must(historydb.NewScope(b.Context(), st, project.ID, "", time.Time{}, time.Time{}))
		for b.Loop() {
			storetest.Must(storetest.Query(st).ReplayGate(b.Context(), scope, 60))
		}
	})
	for _, some := range [][]historydb.Failure{failures[:1], failures[:5], failures} {
		b.Run(fmt.Sprint(len(some), " failures"), func(b *testing.B) {
			for b.Loop() {
				storetest.Accusations(b, st, project.ID, some)
			}
		})
	}
}
