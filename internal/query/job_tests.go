package query

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/compact"
	"github.com/flakeline/flakeline/internal/verdict/owners"
)

// JobTest is a test in a job on a branch, as of the end of a scope.
type JobTest struct {
	compact.TestRef
	Job, Branch string
	Presubmit   bool
	verdict.Test
	verdict.Standing
	// AddOwners fills these in. Suspects stays nil unless it is broken, and its range of commits is stored.
	Owned    owners.Owned
	Suspects *Suspects
}

// selectionOf returns the scope's runs in the histories of some tests.
func (q *Reader) selectionOf(ctx context.Context, scope historydb.Scope, refs []compact.TestRef) (tally.Selection, error) {
	histories := lists.Map(refs, func(ref compact.TestRef) int32 { return ref.HistoryID })
	return q.selection(ctx, historydb.Scope{ProjectID: scope.ProjectID, From: scope.From, To: scope.To, Histories: lists.SortedSet(histories)})
}

func (q *Reader) counter(ctx context.Context, projectID int32, p *tally.Part) (*tally.Counter, error) {
	return p.Counter(func(ids []int64) (compact.Sets, error) { return q.testSets(ctx, projectID, ids) })
}

func (q *Reader) describeJobTests(ctx context.Context, scope historydb.Scope, refs []compact.TestRef) ([]JobTest, error) {
	if len(refs) == 0 {
		return nil, nil
	}
	selection, err := q.selectionOf(ctx, scope, refs)
	if err != nil {
		return nil, err
	}
	return q.describeSelected(ctx, scope.ProjectID, selection, refs)
}

func (q *Reader) describeSelected(ctx context.Context, projectID int32, selection tally.Selection, refs []compact.TestRef) ([]JobTest, error) {
	ids := lists.Map(refs, func(ref compact.TestRef) int32 { return ref.TestID })
	describe, err := q.testDescriber(ctx, projectID, ids)
	if err != nil {
		return nil, err
	}
	locate, err := q.repoLocator(ctx, projectID)
	if err != nil {
		return nil, err
	}
	tests, unloaded := make([]JobTest, 0, len(refs)), map[*ci.BuildLink]int64{}
	for _, ref := range refs {
		p := selection.Part(ref.HistoryID)
		if p == nil {
			continue
		}
		counter, err := q.counter(ctx, projectID, p)
		if err != nil {
			return nil, err
		}
		described, state := describe(ref.TestID), p.StateAt(ref.TestID, selection.To)
		tests = append(tests, JobTest{TestRef: ref, Job: p.Name, Branch: p.Branch, Presubmit: p.Presubmit, Test: described, Standing: counter.Standing(ref.TestID, described)})
		t := &tests[len(tests)-1]
		t.State = state.Level.State()
		linkOnset(p, state, &t.LastGood, &t.FirstBad, unloaded)
	}
	err = q.fillLinks(ctx, unloaded)
	for i := range tests {
		locate(&tests[i].FirstBad)
	}
	return tests, err
}

// linkOnset fills in the links of a state, and leaves to fillLinks those whose runs are not at hand.
func linkOnset(p *tally.Part, state *compact.State, lastGood, firstBad *ci.BuildLink, unloaded map[*ci.BuildLink]int64) {
	if state.FirstBad == 0 {
		return
	}
	if run, loaded := p.Onset(state); loaded {
		*firstBad = linkOf(p, run)
	} else {
		unloaded[firstBad] = state.FirstBad
	}
	if run, loaded := p.BeforeOnset(state); loaded {
		*lastGood = linkOf(p, run)
	} else if state.LastGood != 0 {
		unloaded[lastGood] = state.LastGood
	}
}

func linkOf(p *tally.Part, r *compact.Run) ci.BuildLink {
	return ci.BuildLink{RunID: r.ID, Job: p.Name, Build: r.Build, Repo: r.Repo, Commit: r.Commit, Started: r.Started.UTC(), URL: r.URL}
}

// fillLinks points each link at the run with its id.
func (q *Reader) fillLinks(ctx context.Context, links map[*ci.BuildLink]int64) error {
	if len(links) == 0 {
		return nil
	}
	runs, err := historydb.RunsByID(ctx, q.Store, lists.SortedSet(slices.Collect(maps.Values(links))))
	for link, id := range links {
		*link = runs[id].Link()
	}
	return err
}

// A set of a few thousand tests takes under a kilobyte.
const maxSetBytes = 32 << 20

// setKey needs no version, as a stored set never changes.
type setKey struct {
	projectID int32
	id        int64
}

// testSets returns sets by their ids, which may repeat.
func (q *Reader) testSets(ctx context.Context, projectID int32, ids []int64) (compact.Sets, error) {
	sets := compact.Sets{}
	var missing []*int64
	for i, id := range ids {
		if _, found := sets[id]; !found && id != 0 {
			if sets[id], found = q.sets.Get(setKey{projectID, id}); !found {
				missing = append(missing, &ids[i])
			}
		}
	}
	if len(missing) == 0 {
		return sets, nil
	}
	return sets, historydb.ForEachSet(ctx, q.Store, missing, func(id int64, members []int32) {
		sets[id] = compact.NewSet(members)
		q.sets.Put(setKey{projectID, id}, sets[id], sets[id].Bytes())
	})
}

// ranSets returns the sets of the tests that a selection's runs executed.
func (q *Reader) ranSets(ctx context.Context, projectID int32, selection tally.Selection) (compact.Sets, error) {
	sets := compact.Sets{}
	for i := range selection.Parts {
		counter, err := q.counter(ctx, projectID, &selection.Parts[i])
		if err != nil {
			return nil, err
		}
		maps.Copy(sets, counter.Sets)
	}
	return sets, nil
}

// repoLocator returns a function that adds to a link where its repository is. That is a mirrored GitHub if the
// repository's address is there, or if it has none and its owner is.
func (q *Reader) repoLocator(ctx context.Context, projectID int32) (func(*ci.BuildLink), error) {
	repos, err := historydb.RepoAddresses(ctx, q.Store, projectID)
	return func(link *ci.BuildLink) {
		for _, repo := range repos {
			root, isPage := strings.CutSuffix(repo.URL, "/"+repo.Name)
			switch {
			case !repo.Mirrored && strings.EqualFold(repo.Name, link.Repo):
				link.RepoURL = repo.URL
			case !repo.Mirrored || !isPage:
			case strings.HasPrefix(link.RepoURL, root+"/"), link.RepoURL == "" && strings.EqualFold(path.Dir(repo.Name), path.Dir(link.Repo)):
				link.GitHub = root
			}
		}
	}, err
}

// Strips returns each test's results in a scope, oldest first.
func (q *Reader) Strips(ctx context.Context, scope historydb.Scope, tests []JobTest) (map[compact.TestRef][]historydb.Cell, error) {
	refs := lists.Map(tests, func(test JobTest) compact.TestRef { return test.TestRef })
	selection, err := q.selectionOf(ctx, scope, refs)
	if err != nil {
		return nil, err
	}
	strips := make(map[compact.TestRef][]historydb.Cell, len(tests))
	for _, test := range tests {
		p := selection.Part(test.HistoryID)
		if p == nil {
			continue
		}
		counter, err := q.counter(ctx, scope.ProjectID, p)
		if err != nil {
			return nil, err
		}
		strip := make([]historydb.Cell, 0, min(test.Runs, len(p.SelectedRuns())))
		for run, failure := range p.Strip(test.TestID, test.Test, counter.Sets) {
			cell := historydb.Cell{RunID: run.ID, Build: ci.Run{Build: run.Build, Try: int(run.Try)}.Key(), Started: run.Started.UTC(), Inferred: run.Inferred && !test.JobLevel, RanSet: run.RanSet}
			if failure != nil {
				cell.Failed, cell.Flaked, cell.Counted = true, failure.Flaked, failure.Finding.Counts()
			}
			strip = append(strip, cell)
		}
		strips[test.TestRef] = strip
	}
	return strips, nil
}

// Durations returns how long a test took in the runs of some of its cells, where their reports say.
func (q *Reader) Durations(ctx context.Context, projectID, testID int32, cells []historydb.Cell) (map[int64]time.Duration, error) {
	sets, err := q.testSets(ctx, projectID, lists.Map(cells, func(c historydb.Cell) int64 { return c.RanSet }))
	if err != nil {
		return nil, err
	}
	var timed, timedSets []int64
	var places []int
	for _, cell := range cells {
		if place, ran := sets[cell.RanSet].Place(testID); ran {
			timed, timedSets, places = append(timed, cell.RunID), append(timedSets, cell.RanSet), append(places, place)
		}
	}
	return historydb.DurationsAt(ctx, q.Store, timed, timedSets, places)
}
