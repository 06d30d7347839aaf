package tally_test

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

const hour, day = compact.OneDay / 24, compact.OneDay

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := gocmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func runAt(id int64, started compact.Time, result ci.Result) compact.Run {
	run := compact.Run{ID: id, Started: started, Length: hour, Code: id}
	run.Result = result
	return run
}

func historyOf(id int32, runs []compact.Run, failures []compact.Failure, states ...compact.State) *tally.History {
	return (*tally.History)(nil).Revised(compact.Job{ID: id, JobID: id}, 0, runs, failures, states)
}

// viewOf has the clusters at the places from 1 on.
func viewOf(clusters []int64, histories ...*tally.History) *tally.View {
	view := tally.NewView(0)
	for _, id := range clusters {
		view.Place(id)
	}
	for _, h := range histories {
		view.Replace(h.ID, h)
	}
	return view
}

// row is a failure with all that a count by hand needs.
type row struct {
	compact.Failure
	history int32
	run     compact.Run
}

// randomView loads each history in two steps, the second of which replaces some of the first.
func randomView(random *rand.Rand) (view *tally.View, rows []row) {
	view = viewOf([]int64{50, 40, 30, 20})
	for id := int32(1); id <= 3; id++ {
		load := func(from, to compact.Time) (runs []compact.Run, failures []compact.Failure) {
			for at := from; at < to; at += compact.Time(1+random.IntN(20)) * hour {
				runs = append(runs, runAt(int64(at)+int64(id), at, ci.Failure))
				for range random.IntN(4) {
					f := compact.Failure{ID: random.Int64(), Run: int32(len(runs) - 1), Cluster: 1 + random.Int32N(4), Test: 1 + random.Int32N(6), Flaked: random.IntN(4) == 0,
						Finding: []ci.Finding{ci.Counted, ci.Counted, ci.InOutage, ci.Folded}[random.IntN(4)]}
					failures, rows = append(failures, f), append(rows, row{f, id, runs[f.Run]})
				}
			}
			return runs, failures
		}
		runs, failures := load(0, 8*day)
		history, cut := historyOf(id, runs, failures), compact.Time(random.IntN(8))*day
		rows = slices.DeleteFunc(rows, func(r row) bool { return r.history == id && r.run.Started >= cut })
		runs, failures = load(cut, 10*day)
		view.Histories = append(view.Histories, history.Revised(history.Job, cut, runs, failures, nil))
	}
	return view, rows
}

func distinct[K comparable](rows []row, key func(row) K) int {
	seen := map[K]bool{}
	for _, r := range rows {
		seen[key(r)] = true
	}
	return len(seen)
}

func TestCountsEqualThoseMadeByHand(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 1))
		view, all := randomView(random)
		// Windows repeat, so that what a history remembers of one must not answer for another.
		for range 20 {
			w := tally.Window{From: compact.Time(random.IntN(3)) * 50 * hour, To: compact.Time(4+random.IntN(2)) * 40 * hour,
				Histories: [][]int32{nil, {3, 1}}[random.IntN(2)], Tests: [][]int32{nil, nil, {2, 5}}[random.IntN(3)]}
			rows := slices.DeleteFunc(slices.Clone(all), func(r row) bool {
				return r.run.Started < w.From || r.run.Started > w.To || r.Finding == ci.Folded ||
					w.Histories != nil && !slices.Contains(w.Histories, r.history) || w.Tests != nil && !slices.Contains(w.Tests, r.Test)
			})
			selection := view.Select(w)
			wantEqual(t, "failures", selection.CountFailures(), len(rows))

			byCluster, days := map[int64][]row{}, map[compact.Time]tally.Day{}
			for _, r := range rows {
				byCluster[view.Clusters[r.Cluster]] = append(byCluster[view.Clusters[r.Cluster]], r)
				d := days[r.run.Started.Day()]
				if d.Day, d.Failures = r.run.Started.Day(), d.Failures+1; r.Flaked {
					d.Flaked++
				} else if r.Finding == ci.InOutage {
					d.Excused++
				}
				days[d.Day] = d
			}
			wantEqual(t, "days", selection.FailuresByDay(), slices.SortedFunc(maps.Values(days), func(a, b tally.Day) int { return cmp.Compare(a.Day, b.Day) }))

			var got, want [][5]int
			for id, own := range byCluster {
				want = append(want, [5]int{int(id), len(own), distinct(own, func(r row) int64 { return r.run.ID }),
					distinct(own, func(r row) int32 { return r.Test }), distinct(own, func(r row) int32 { return r.history })})
			}
			slices.SortFunc(want, func(a, b [5]int) int { return cmp.Or(b[1]-a[1], a[0]-b[0]) })
			for offset := 0; offset < 6; offset += 3 {
				page, total := selection.CountClusters(tally.ClusterQuery{Offset: offset, Limit: 3})
				wantEqual(t, "total", total, len(want))
				for _, c := range page {
					got = append(got, [5]int{int(c.ID), c.Failures, c.Runs, c.Tests, c.Jobs})
				}
			}
			wantEqual(t, "clusters", got, want)

			slices.SortFunc(rows, func(a, b row) int { return cmp.Or(cmp.Compare(b.run.Started, a.run.Started), cmp.Compare(a.ID, b.ID)) })
			var newest []int64
			for _, r := range rows[:min(len(rows), 5)] {
				newest = append(newest, r.ID)
			}
			wantEqual(t, "newest", selection.NewestFailures(5), newest)
		}
	}
}

func TestHarmSharesARunAmongItsCausesAndLeavesOutOwnFaults(t *testing.T) {
	const flake, other, own = 1, 2, 3
	runs := []compact.Run{runAt(1, hour, ci.Failure), runAt(2, 2*hour, ci.Success), runAt(3, 3*hour, ci.Failure), runAt(4, 4*hour, ci.Failure)}
	for i, pull := range []int32{10, 10, 11, 12} {
		runs[i].Kind, runs[i].Pull, runs[i].Code = ci.Presubmit, pull, int64(pull)
	}
	history := (*tally.History)(nil).Revised(compact.Job{ID: 1, Presubmit: true}, 0, runs, []compact.Failure{
		{ID: 1, Run: 0, Test: 1, Cluster: flake}, {ID: 2, Run: 2, Test: 1, Cluster: flake}, {ID: 3, Run: 2, Test: 2, Cluster: other},
		{ID: 4, Run: 3, Test: 3, Cluster: own, Finding: ci.Unexplained}}, nil)
	view := viewOf([]int64{flake, other, own}, history)
	wantEqual(t, "harms", view.Select(tally.Window{To: compact.At(time.Unix(1e6, 0))}).Harms().All(), map[int64]tally.Harm{
		flake: {PullsBlocked: 2, Reruns: 1, Hours: 1.5, FailedRuns: 2}, other: {PullsBlocked: 1, Hours: 0.5, FailedRuns: 1}})
}
