package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/advice"
	"github.com/flakeline/flakeline/internal/verdict/owners"
)

// Each history costs a few queries, so one request looks at no more than this many.
const mostDriftHistories = 200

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

// driftRuns are the places of the runs that were read to their end, oldest first.
func driftRuns(p *tally.Part) (places []int) {
	for i := p.FirstRun; i < p.EndRun && !p.Presubmit; i++ {
		if run := &p.Runs[i]; run.Result.Conclusive() && run.RanSet != 0 && !run.Inferred {
			places = append(places, i)
		}
	}
	return places
}

// drift calls find for each history in a scope that is not a presubmit's, unless it lately did for the same runs.
// It then names and owns what was found, and drops set-up entries.
func drift[T any](ctx context.Context, s *Store, scope Scope, base func(*T) *DriftingTest, find func(*tally.Part, []int) ([]T, error)) (d Drift[T], err error) {
	selection, err := s.selection(ctx, scope)
	if err != nil {
		return d, err
	}
	var parts []*tally.Part
	runs := map[int32][]int{}
	for i := range selection.Parts {
		p := &selection.Parts[i]
		if runs[p.ID] = driftRuns(p); len(runs[p.ID]) > 0 {
			parts = append(parts, p)
		}
	}
	slices.SortStableFunc(parts, func(a, b *tally.Part) int { return len(runs[b.ID]) - len(runs[a.ID]) })
	d.JobsLeftOut = max(0, len(parts)-mostDriftHistories)
	var all []T
	for _, p := range parts[:len(parts)-d.JobsLeftOut] {
		found, err := tally.Remember(p, func() ([]T, error) {
			found, err := find(p, runs[p.ID])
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
	describe, testsFault := s.testDescriber(ctx, scope.ProjectID, testIDs)
	finder, err := s.Owners(ctx, scope.ProjectID)
	for _, found := range all {
		test := base(&found)
		if t := describe(test.TestID); !t.Setup && !selection.Part(test.historyID).OnlyFails(test.TestID) {
			test.Suite, test.Name, test.Owned = t.Suite, t.Name, finder.Of(t.Suite, t.Name, t.File)
			d.Tests = append(d.Tests, found)
		}
	}
	return d, cmp.Or(testsFault, err)
}

func driftingIn(p *tally.Part, test int32, run int) DriftingTest {
	return DriftingTest{TestID: test, Job: p.Name, Branch: p.Branch, Run: linkOf(p, &p.Runs[run]), historyID: p.ID}
}

func (s *Store) ranSetsOf(ctx context.Context, p *tally.Part, runs []int) (tally.Sets, error) {
	ids := make([]int64, len(runs))
	for i, place := range runs {
		ids[i] = p.Runs[place].RanSet
	}
	return s.testSets(ctx, ids)
}

// StoppedTests lists the tests that left a job within a scope, the latest first.
func (s *Store) StoppedTests(ctx context.Context, scope Scope) (Drift[StoppedTest], error) {
	d, err := drift(ctx, s, scope, func(t *StoppedTest) *DriftingTest { return &t.DriftingTest }, func(p *tally.Part, runs []int) ([]StoppedTest, error) {
		// Only these name every test that they executed.
		return s.stoppedIn(ctx, p, slices.DeleteFunc(runs, func(place int) bool {
			run := &p.Runs[place]
			return run.JobFailure || run.PassesUnlisted || run.Unreadable || run.Replayed
		}))
	})
	slices.SortStableFunc(d.Tests, func(a, b StoppedTest) int { return b.Run.Started.Compare(a.Run.Started) })
	return d, err
}

func (s *Store) stoppedIn(ctx context.Context, p *tally.Part, runs []int) (found []StoppedTest, err error) {
	sets, err := s.ranSetsOf(ctx, p, runs)
	if err != nil || len(sets) < 2 {
		return nil, err
	}
	join := func(a, b verdict.Presence) verdict.Presence {
		if a.Runs == 0 {
			return b
		}
		return verdict.Presence{First: min(a.First, b.First), Last: max(a.Last, b.Last), Runs: a.Runs + b.Runs}
	}
	bySet, byTest, lastGreen := map[int64]verdict.Presence{}, map[int32]verdict.Presence{}, -1
	for i, place := range runs {
		run := &p.Runs[place]
		if bySet[run.RanSet] = join(bySet[run.RanSet], verdict.Presence{First: i, Last: i, Runs: 1}); run.Result == ci.Success {
			lastGreen = i
		}
	}
	newest := &p.Runs[runs[len(runs)-1]]
	var members []int32
	for id, presence := range bySet {
		members = sets[id].AppendTo(members[:0])
		for still := sets[newest.RanSet]; len(members) > 0; members = members[:len(members)-1] {
			if test := members[len(members)-1]; !still.Has(test) {
				byTest[test] = join(byTest[test], presence)
			}
		}
	}
	skipped, err := s.testSets(ctx, []int64{newest.SkippedSet})
	for test, presence := range byTest {
		if presence.Stopped(len(runs), lastGreen) {
			found = append(found, StoppedTest{driftingIn(p, test, runs[presence.Last]), presence.Runs, len(runs) - 1 - presence.Last, skipped[newest.SkippedSet].Has(test)})
		}
	}
	return found, err
}
