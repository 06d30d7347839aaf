package query

import (
	"context"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/identity"
)

// Blame reads about this many recent runs, shared among the histories that matter.
const trialsInAll, minTrialsOfAHistory, maxTrialsOfAHistory = 1200, 20, 200

// inquiry is the blaming of one run. It loads the other runs that are evidence, each once.
type inquiry struct {
	reader    *Reader
	projectID int32
	rules     identity.Jobs
	view      verdict.Viewpoint
	run       *verdict.Trial
	// trials are by run, and recent holds the latest earlier runs of each history that has been read.
	trials map[int64]*trial
	recent map[int32][]*trial
}

type trial struct {
	historydb.TrialRow
	subject verdict.Subject
	// namesBranch is false if neither its CI nor a job rule does.
	namesBranch bool
}

func (q *Reader) newInquiry(ctx context.Context, projectID int32) (in *inquiry, err error) {
	in = &inquiry{reader: q, projectID: projectID, trials: map[int64]*trial{}, recent: map[int32][]*trial{}}
	if in.view.Mainlines, err = rundb.Mainlines(ctx, q.Store, projectID); err != nil {
		return nil, err
	}
	in.rules, err = rundb.JobRulesOf(ctx, q.Store, projectID)
	return in, err
}

func (in *inquiry) ofStoredRun(ctx context.Context, runID int64) error {
	found, err := historydb.Trials(ctx, in.reader.Store, []int64{runID})
	if err != nil {
		return err
	} else if len(found) == 0 {
		return store.ErrNotFound
	}
	own := in.trialOf(found[0])
	in.view.Subject, in.view.NamesBase = own.subject, own.subject.Presubmit && !own.subject.Pushed && own.namesBranch
	in.run, own.Side = &own.Trial, in.view.Own()
	return nil
}

// loadRecent reads the latest runs of those histories that it has not read yet.
func (in *inquiry) loadRecent(ctx context.Context, histories []int32) error {
	histories = slices.DeleteFunc(lists.SortedSet(histories), func(id int32) bool { return in.recent[id] != nil })
	if len(histories) == 0 {
		return nil
	}
	for _, id := range histories {
		in.recent[id] = []*trial{}
	}
	found, err := historydb.TrialsBefore(ctx, in.reader.Store, in.run.Link, histories, min(maxTrialsOfAHistory, max(minTrialsOfAHistory, trialsInAll/len(in.recent))))
	for _, t := range found {
		in.recent[t.History] = append(in.recent[t.History], in.intern(t))
	}
	return err
}

// loadRuns reads those runs that it has not read yet.
func (in *inquiry) loadRuns(ctx context.Context, ids []int64) error {
	if ids = slices.DeleteFunc(lists.SortedSet(ids), func(id int64) bool { return in.trials[id] != nil }); len(ids) == 0 {
		return nil
	}
	found, err := historydb.Trials(ctx, in.reader.Store, ids)
	for _, t := range found {
		in.intern(t)
	}
	return err
}

// intern returns the same trial for a run every time, as blame compares runs by pointer.
func (in *inquiry) intern(row historydb.TrialRow) *trial {
	if in.trials[row.Link.RunID] == nil {
		t := in.trialOf(row)
		t.Side = in.view.SideOf(t.subject)
		t.Nearest, in.trials[t.Link.RunID] = in.view.IsNearest(t.subject), t
	}
	return in.trials[row.Link.RunID]
}

func (in *inquiry) trialOf(row historydb.TrialRow) *trial {
	if row.CIBranch == "" {
		_, row.CIBranch = in.rules.Apply(row.CIJob, "")
	}
	row.Batch = row.Kind == ci.Batch
	return &trial{TrialRow: row, namesBranch: row.CIBranch != "", subject: verdict.Subject{Job: row.Link.Job, Repo: row.Link.Repo, Commit: row.Link.Commit,
		Change: row.Change, Place: row.Place, Unnamed: !row.Place.Presubmit && row.CIBranch == "", Pushed: row.Place.Presubmit && !row.Kind.TestsUnmergedCode()}}
}

func (in *inquiry) ownRuns() (ids []int64) {
	for id, t := range in.trials {
		if t.Side == verdict.OwnChange {
			ids = append(ids, id)
		}
	}
	return ids
}
