package query

import (
	"context"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/release"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/releasedb"
)

// PullState returns a mirrored pull request with what stands between it and its merge, or ErrNotFound.
func (q *Reader) PullState(ctx context.Context, projectID int32, repo string, number int) (state QueuedPull, err error) {
	if state.Pull, err = releasedb.GetPull(ctx, q.Store, projectID, repo, number); err == nil {
		state.Blockers, err = q.pullBlockers(ctx, projectID, state.Pull, 3)
	}
	return state, err
}

// pullBlockers lists what keeps an open pull request from merging. It blames atOnce runs in parallel.
func (q *Reader) pullBlockers(ctx context.Context, projectID int32, pull releasedb.Pull, atOnce int) ([]release.Blocker, error) {
	if pull.State != release.Open {
		return nil, nil
	}
	judged, err := q.ownChecks(ctx, projectID, pull.Repo, pull.Number, atOnce)
	if err != nil {
		return nil, err
	}
	var checks release.Checks
	for _, run := range judged.Others {
		switch run.Result {
		case ci.Unfinished:
			checks.Running++
		case ci.Aborted:
			checks.Untested++
		}
	}
	for _, run := range judged.Red {
		switch v := run.Verdict; {
		case v.Standing > 0:
			checks.Own++
		case !v.Passes:
			checks.Untested++
		case v.Broken > 0:
			checks.Broken++
		default:
			checks.Flaked++
		}
	}
	return release.Blockers(pull.Pull, checks, pull.Prow), nil
}

// QueuedPull is an open pull request. Its Blockers cover its runs only if nothing else is in its way.
type QueuedPull struct {
	releasedb.Pull
	Blockers []release.Blocker
}

// PullQueues sorts the open pull requests into release.Queues, by the queue's name, oldest first. An empty repo stands for all.
func (q *Reader) PullQueues(ctx context.Context, projectID int32, repo string) (map[string][]QueuedPull, error) {
	open, err := releasedb.OpenPulls(ctx, q.Store, projectID, repo)
	if err != nil || len(open) == 0 {
		return nil, err
	}
	redRuns, err := historydb.RedPulls(ctx, q.Store, projectID, unblocked(open))
	if err != nil {
		return nil, err
	}
	isRed := func(pull releasedb.Pull) bool {
		return redRuns[pull.Number] != "" && len(release.Blockers(pull.Pull, release.Checks{}, pull.Prow)) == 0
	}
	var red []redPull
	for _, pull := range open {
		if isRed(pull) {
			red = append(red, redPull{redPullKey{projectID, pull.Repo, pull.Number, redRuns[pull.Number]}, pull})
		}
	}
	ofRed, err := q.redBlockers(ctx, projectID, strings.ToLower(repo), red)
	queues := map[string][]QueuedPull{}
	for _, pull := range open {
		blockers := release.Blockers(pull.Pull, release.Checks{}, pull.Prow)
		if isRed(pull) {
			blockers, ofRed = ofRed[0], ofRed[1:]
		}
		if name := release.QueueOf(blockers); name != "" {
			queues[name] = append(queues[name], QueuedPull{pull, blockers})
		}
	}
	return queues, err
}

func unblocked(pulls []releasedb.Pull) (numbers []int) {
	for _, pull := range pulls {
		if len(release.Blockers(pull.Pull, release.Checks{}, pull.Prow)) == 0 {
			numbers = append(numbers, pull.Number)
		}
	}
	return numbers
}
