package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/verdict"
)

// TestRef is a test in a history.
type TestRef = tally.Ref

// JobTest is a test in a job on a branch, as of the end of a scope.
type JobTest struct {
	TestRef
	Job, Branch string
	Presubmit   bool
	verdict.Test
	verdict.Standing
}

// selectJobTests lists, for jobTests, the rows of a relation `page` that has history_id and test_id.
const selectJobTests = ` SELECT page.history_id, page.test_id FROM page `

// jobTests describes the tests that a query lists by history and id.
func (s *Store) jobTests(ctx context.Context, scope Scope, sql string, args pgx.NamedArgs) ([]JobTest, error) {
	refs, err := queryAll[TestRef](ctx, s.pool, sql, scope.args(args))
	if err != nil {
		return nil, err
	}
	return s.describeJobTests(ctx, scope, refs)
}

// selectionOf returns the scope's runs in the histories of some tests.
func (s *Store) selectionOf(ctx context.Context, scope Scope, refs []TestRef) (tally.Selection, error) {
	histories := make([]int32, len(refs))
	for i, ref := range refs {
		histories[i] = ref.HistoryID
	}
	return s.selection(ctx, Scope{ProjectID: scope.ProjectID, From: scope.From, To: scope.To, histories: sortedSet(histories)})
}

func (s *Store) counter(ctx context.Context, p *tally.Part) (*tally.Counter, error) {
	return p.Counter(func(ids []int64) (tally.Sets, error) { return s.testSets(ctx, ids) })
}

func (s *Store) describeJobTests(ctx context.Context, scope Scope, refs []TestRef) ([]JobTest, error) {
	if len(refs) == 0 {
		return nil, nil
	}
	selection, err := s.selectionOf(ctx, scope, refs)
	if err != nil {
		return nil, err
	}
	return s.describeSelected(ctx, scope.ProjectID, selection, refs)
}

func (s *Store) describeSelected(ctx context.Context, projectID int32, selection tally.Selection, refs []TestRef) ([]JobTest, error) {
	ids := make([]int32, len(refs))
	for i, ref := range refs {
		ids[i] = ref.TestID
	}
	describe, err := s.testDescriber(ctx, projectID, ids)
	if err != nil {
		return nil, err
	}
	locate, err := s.repoLocator(ctx, projectID)
	if err != nil {
		return nil, err
	}
	tests, unheld := make([]JobTest, 0, len(refs)), map[*ci.BuildLink]int64{}
	for _, ref := range refs {
		p := selection.Part(ref.HistoryID)
		if p == nil {
			continue
		}
		counter, err := s.counter(ctx, p)
		if err != nil {
			return nil, err
		}
		described, state := describe(ref.TestID), p.StateAt(ref.TestID, selection.To)
		tests = append(tests, JobTest{ref, p.Name, p.Branch, p.Presubmit, described, counter.Standing(ref.TestID, described)})
		t := &tests[len(tests)-1]
		t.State = state.Level.State()
		linkOnset(p, state, &t.LastGood, &t.FirstBad, unheld)
	}
	err = s.fillLinks(ctx, unheld)
	for i := range tests {
		locate(&tests[i].FirstBad)
	}
	return tests, err
}

// linkOnset fills in the links of a state, and leaves to fillLinks those whose runs are not at hand.
func linkOnset(p *tally.Part, state *tally.State, lastGood, firstBad *ci.BuildLink, unheld map[*ci.BuildLink]int64) {
	if state.FirstBad == 0 {
		return
	}
	if run, held := p.Onset(state); held {
		*firstBad = linkOf(p, run)
	} else {
		unheld[firstBad] = state.FirstBad
	}
	if run, held := p.BeforeOnset(state); held {
		*lastGood = linkOf(p, run)
	} else if state.LastGood != 0 {
		unheld[lastGood] = state.LastGood
	}
}

func linkOf(p *tally.Part, r *tally.Run) ci.BuildLink {
	return ci.BuildLink{RunID: r.ID, Job: p.Name, Build: r.Build, Repo: r.Repo, Commit: r.Commit, Started: r.Started.UTC(), URL: r.URL}
}

// fillLinks points each link at the run with its id.
func (s *Store) fillLinks(ctx context.Context, links map[*ci.BuildLink]int64) error {
	if len(links) == 0 {
		return nil
	}
	var ids []int64
	for _, id := range links {
		ids = append(ids, id)
	}
	slices.Sort(ids)
	runs, err := s.runsByID(ctx, slices.Compact(ids))
	for link, id := range links {
		*link = runs[id].Link()
	}
	return err
}
