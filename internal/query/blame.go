package query

import (
	"context"
	"errors"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/mainline"
)

// blameStored blames some of a stored run's failures, with what is known at a moment. Blame is never stored.
// For a past moment it takes all of them, with the findings that they had then. It gives them the symptoms that it reads.
func (q *Reader) blameStored(ctx context.Context, projectID int32, run historydb.Run, suspects []verdict.Accused, moment historydb.Moment) ([]verdict.Accusation, error) {
	inquiry, err := q.newInquiry(ctx, projectID)
	if err != nil {
		return nil, err
	}
	inquiry.moment = moment
	if err := inquiry.ofStoredRun(ctx, run.ID); err != nil {
		return nil, err
	}
	accusations, err := inquiry.blame(ctx, suspects)
	if err != nil || !slices.ContainsFunc(accusations, func(a verdict.Accusation) bool { return a.Weak }) {
		return accusations, err
	}
	// Whether a weak excuse holds depends on the rest of the run.
	whole := accusations
	if len(suspects) < run.Failed {
		all, err := historydb.RunFailures(ctx, q.Store, run.ID, 0, 0, verdict.MaxCheckedFailures+1)
		if len(all) > len(suspects) {
			suspects = suspectsOf(all)
			whole, err = inquiry.blame(ctx, suspects)
		}
		if err != nil {
			return nil, err
		}
	}
	return verdict.AmidRun(accusations, suspects, whole), nil
}

// blameChange blames all the failures of a change's run that need not be stored. If it is, it is no evidence for itself.
func (q *Reader) blameChange(ctx context.Context, projectID int32, run ci.Run, change ci.Change, outage bool, suspects []verdict.Accused) ([]verdict.Accusation, error) {
	inquiry, err := q.newInquiry(ctx, projectID)
	if err != nil {
		return nil, err
	}
	job, base := inquiry.rules.Apply(run.Job, run.Branch)
	job, err = historydb.StableJobName(ctx, q.Store, projectID, job)
	if err != nil {
		return nil, err
	}
	itself, err := historydb.FindRun(ctx, q.Store, projectID, run.Job, run.Build)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	place, _ := inquiry.view.Mainlines.Place(mainline.Origin{Repo: run.Repo, Branch: base, Kind: ci.Presubmit})
	inquiry.view.Subject = verdict.Subject{Job: job, Repo: run.Repo, Place: place, Change: change}
	inquiry.view.NamesBase = base != "" && (len(change.Pulls) > 0 || change.Branch != "" && change.Branch != base)
	// A pushed branch is stored with its own commit, as it has no base.
	if len(change.Pulls) == 0 && len(change.Heads) == 1 && run.Commit == "" {
		run.Commit = change.Heads[0]
	}
	inquiry.run = &verdict.Trial{Side: verdict.OwnChange, Change: change, Outage: outage,
		Link: ci.BuildLink{RunID: itself, Job: job, Build: run.Build, Commit: run.Commit, Started: run.Started}}
	accusations, err := inquiry.blame(ctx, suspects)
	if err != nil {
		return nil, err
	}
	return verdict.AmidRun(accusations, suspects, accusations), nil
}

func suspectsOf(failures []historydb.Failure) []verdict.Accused {
	suspects := make([]verdict.Accused, len(failures))
	for i, f := range failures {
		suspects[i] = verdict.Accused{Occurrence: verdict.Occurrence{Test: f.TestID, JobLevel: f.JobLevel, Finding: f.Finding, Collision: f.Flaked && !f.Retried,
			Group: f.Group, Signature: f.Signature}, Key: ci.TestFamily(f.Suite, f.Name), Text: f.Text, ClusterID: f.ClusterID}
	}
	return suspects
}

func (in *inquiry) blame(ctx context.Context, failures []verdict.Accused) ([]verdict.Accusation, error) {
	return verdict.Blamer{Run: in.run, Gather: func(some []verdict.Accused) (func(verdict.Accused) verdict.Suspect, error) {
		evidence, err := in.gather(ctx, some)
		return evidence.on, err
	}}.BlameAll(failures)
}
