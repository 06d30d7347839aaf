package query

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/packed"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/advice"
	"github.com/flakeline/flakeline/internal/verdict/compact"
	"github.com/flakeline/flakeline/internal/verdict/owners"
)

// Quarantine advises on the tests that are flaky at the end of a scope, were lately, or are marked so.
func (q *Reader) Quarantine(ctx context.Context, scope historydb.Scope) (advice.Quarantine, error) {
	selection, err := q.selection(ctx, scope)
	if err != nil {
		return advice.Quarantine{}, err
	}
	catalog, err := q.catalog(ctx, scope.ProjectID)
	if err != nil {
		return advice.Quarantine{}, err
	}
	wasFlaky := map[int32][]int32{}
	selection.Spells(compact.At(scope.To.Add(-advice.FlakeMemory)), selection.To, func(p *tally.Part, state *compact.State) {
		if state.Level == compact.Flaky {
			wasFlaky[p.ID] = append(wasFlaky[p.ID], state.Test)
		}
	})
	jobs := make([]advice.JobTests, len(selection.Parts))
	for i := range jobs {
		p := &selection.Parts[i]
		counter, err := q.counter(ctx, scope.ProjectID, p)
		if err != nil {
			return advice.Quarantine{}, err
		}
		jobs[i] = advice.JobTests{Name: p.Name, Presubmit: p.Presubmit, WasFlaky: wasFlaky[p.ID], NotPassing: p.StatesAt(selection.To), OnlyFails: p.OnlyFails, Standing: counter.Standing,
			State:      func(test int32) ci.State { return p.StateAt(test, selection.To).Level.State() },
			LastFailed: p.LastFailed,
			Strip: func(id int32, test verdict.Test, after compact.Time) iter.Seq2[*compact.Run, *compact.Failure] {
				return p.StripAfter(after, id, test, counter.Sets)
			},
			Ran: func(wanted []int32) ([]int32, error) {
				if counter.ImpliesUnlisted() {
					return historydb.ListedTests(ctx, q.Store, p.ID, wanted)
				}
				return slices.DeleteFunc(wanted, func(id int32) bool { return !counter.Names(id) }), nil
			}}
	}
	records, err := advice.Evidence(jobs, scope.OfTests(catalog.filter(func(t *catalogTest) bool { return t.quarantined })).Tests, catalog.test)
	if err != nil {
		return advice.Quarantine{}, err
	}
	finder, err := q.Owners(ctx, scope.ProjectID)
	return advice.NewQuarantine(records, finder), err
}

// Each history costs a few queries, so one request looks at no more than this many.
const maxDriftHistories = 200

// Drift lists the tests that changed without failing.
type Drift[T any] struct {
	Tests []T
	// JobsLeftOut counts the jobs beyond the busiest that were not looked at.
	JobsLeftOut int
}

// DriftingTest is a test in a job, and the run that marks its change.
type DriftingTest struct {
	TestID                   int32
	Suite, Name, Job, Branch string
	owners.Owned
	Run ci.BuildLink

	historyID int32
}

// SlowerTest has its first slow run among those compared.
type SlowerTest struct {
	DriftingTest
	advice.Slowdown
}

// StoppedTest has the last run that executed it.
type StoppedTest struct {
	DriftingTest
	// It ran in Runs of the scope, and is missing from the Missed since.
	Runs, Missed int
	// Skipped means that the newest run still reports it, as skipped.
	Skipped bool
}

// driftRuns are a part's comparable runs, oldest first.
func driftRuns(p *tally.Part) (runs []*compact.Run) {
	for i := p.FirstRun; i < p.EndRun && !p.Presubmit; i++ {
		if advice.Comparable(&p.Runs[i]) {
			runs = append(runs, &p.Runs[i])
		}
	}
	return runs
}

// drift calls find for each history in a scope that is not a presubmit's, unless it lately did for the same runs.
// It then names and owns what was found, and drops set-up entries.
func drift[T any](ctx context.Context, q *Reader, scope historydb.Scope, base func(*T) *DriftingTest,
	find func(context.Context, int32, *tally.Part, []*compact.Run) ([]T, error)) (d Drift[T], err error) {
	selection, err := q.selection(ctx, scope)
	if err != nil {
		return d, err
	}
	var parts []*tally.Part
	runs := map[int32][]*compact.Run{}
	for i := range selection.Parts {
		p := &selection.Parts[i]
		if runs[p.ID] = driftRuns(p); len(runs[p.ID]) > 0 {
			parts = append(parts, p)
		}
	}
	slices.SortStableFunc(parts, func(a, b *tally.Part) int { return len(runs[b.ID]) - len(runs[a.ID]) })
	d.JobsLeftOut = max(0, len(parts)-maxDriftHistories)
	var all []T
	for _, p := range parts[:len(parts)-d.JobsLeftOut] {
		found, err := tally.Remember(p, func() ([]T, error) {
			found, err := find(ctx, scope.ProjectID, p, runs[p.ID])
			slices.SortFunc(found, func(a, b T) int { return cmp.Compare(base(&a).TestID, base(&b).TestID) })
			return found, err
		})
		if err != nil {
			return d, err
		}
		all = append(all, found...)
	}
	testIDs := make([]int32, len(all))
	for i := range all {
		testIDs[i] = base(&all[i]).TestID
	}
	describe, testsErr := q.testDescriber(ctx, scope.ProjectID, testIDs)
	finder, err := q.Owners(ctx, scope.ProjectID)
	for _, found := range all {
		test := base(&found)
		if t := describe(test.TestID); !t.Setup && !selection.Part(test.historyID).OnlyFails(test.TestID) {
			test.Suite, test.Name, test.Owned = t.Suite, t.Name, finder.Of(t.Suite, t.Name, t.File)
			d.Tests = append(d.Tests, found)
		}
	}
	return d, cmp.Or(testsErr, err)
}

func driftingIn(p *tally.Part, test int32, run *compact.Run) DriftingTest {
	return DriftingTest{TestID: test, Job: p.Name, Branch: p.Branch, Run: linkOf(p, run), historyID: p.ID}
}

func ranSets(runs []*compact.Run) []int64 {
	return lists.Map(runs, func(run *compact.Run) int64 { return run.RanSet })
}

// StoppedTests lists the tests that left a job within a scope, the latest first.
func (q *Reader) StoppedTests(ctx context.Context, scope historydb.Scope) (Drift[StoppedTest], error) {
	d, err := drift(ctx, q, scope, func(t *StoppedTest) *DriftingTest { return &t.DriftingTest }, q.stoppedIn)
	slices.SortStableFunc(d.Tests, func(a, b StoppedTest) int { return b.Run.Started.Compare(a.Run.Started) })
	return d, err
}

func (q *Reader) stoppedIn(ctx context.Context, projectID int32, p *tally.Part, runs []*compact.Run) (found []StoppedTest, err error) {
	if runs = slices.DeleteFunc(runs, func(run *compact.Run) bool { return !advice.ListsAllTests(run) }); len(runs) == 0 {
		return nil, nil
	}
	skipped := runs[len(runs)-1].SkippedSet
	sets, err := q.testSets(ctx, projectID, append(ranSets(runs), skipped))
	for test, presence := range advice.Stopped(runs, sets) {
		found = append(found, StoppedTest{driftingIn(p, test, runs[presence.Last]), presence.Runs, len(runs) - 1 - presence.Last, sets[skipped].Has(test)})
	}
	return found, err
}

// SlowerTests lists the tests whose passes became slower within a scope, by the time that they add.
func (q *Reader) SlowerTests(ctx context.Context, scope historydb.Scope) (Drift[SlowerTest], error) {
	d, err := drift(ctx, q, scope, func(t *SlowerTest) *DriftingTest { return &t.DriftingTest }, q.slowerIn)
	slices.SortStableFunc(d.Tests, func(a, b SlowerTest) int { return cmp.Compare(b.After-b.Before, a.After-a.Before) })
	return d, err
}

func (q *Reader) slowerIn(ctx context.Context, projectID int32, p *tally.Part, runs []*compact.Run) (found []SlowerTest, err error) {
	if len(runs) < advice.MinRunsToCompare {
		return nil, nil
	}
	sample := lists.Map(advice.Sample(len(runs)), func(i int) *compact.Run { return runs[i] })
	timings, err := q.timings(ctx, projectID, p, sample)
	for test, slowdown := range advice.Slower(timings) {
		found = append(found, SlowerTest{driftingIn(p, test, sample[slowdown.At]), slowdown})
	}
	return found, err
}

// timings gives each test a duration for each of some runs. A failure's says nothing: it often ends in a time-out.
func (q *Reader) timings(ctx context.Context, projectID int32, p *tally.Part, runs []*compact.Run) (map[int32][]int32, error) {
	sets, err := q.testSets(ctx, projectID, ranSets(runs))
	if err != nil {
		return nil, err
	}
	timings, unknown := map[int32][]int32{}, slices.Repeat([]int32{packed.UnknownMillis}, len(runs))
	// ofMembers are the timings of the members of set, which is mostly that of the run before.
	var ofMembers [][]int32
	var set int64
	return timings, historydb.EachRunsDurations(ctx, q.Store, lists.Map(runs, func(run *compact.Run) int64 { return run.ID }), func(i int, data []byte) {
		if runs[i].RanSet != set {
			set, ofMembers = runs[i].RanSet, ofMembers[:0]
			for _, test := range sets[set].AppendTo(nil) {
				if timings[test] == nil {
					timings[test] = slices.Clone(unknown)
				}
				ofMembers = append(ofMembers, timings[test])
			}
		}
		// A run that was rebuilt since its set was read no longer fits it, and is passed over.
		millis, _ := packed.ReadDurations(data, len(ofMembers))
		for member, value := range millis {
			ofMembers[member][i] = value
		}
		for _, f := range p.FailuresOf(runs[i]) {
			if timings[f.Test] != nil {
				timings[f.Test][i] = packed.UnknownMillis
			}
		}
	})
}
