package prow

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// describe is the run of the build in dir, as far as its metadata and its path tell.
func (m metadata) describe(dir string) ci.Run {
	run := m.testedCode()
	pull := pullOf(path.Dir(dir))
	for _, number := range []string{string(m.started.Pull), pull} {
		if len(run.Pulls) == 0 {
			run.Pulls = appendPull(nil, number, m.finished.Revision)
		}
	}
	switch stated := ci.Kind(m.job.Spec.Type); {
	case slices.Contains([]ci.Kind{ci.Periodic, ci.Postsubmit, ci.Presubmit, ci.Batch}, stated):
		run.Kind = stated
	case pull == "batch", len(run.Pulls) > 1:
		run.Kind = ci.Batch
	case len(run.Pulls) == 1:
		run.Kind = ci.Presubmit
	case run.Commit != "":
		// Only a push pins its commit before the checkout.
		run.Kind = ci.Postsubmit
	default:
		run.Kind = ci.Periodic
	}
	// In a presubmit the versions name a merge commit that existed only in that build.
	if !run.Kind.TestsUnmergedCode() {
		run.Commit = cmp.Or(run.Commit, m.checkedOutCommit())
		run = m.withVersion(run)
	}
	run.RepoURL = ci.RemoteOf(run.Repo, m.remotes()...)
	run.Boards = ci.BoardsOf(m.job.Metadata.Annotations)
	run.Started, run.Machine.Runner = m.began(), string(m.started.Node)
	run.Result, run.Finished = m.ending()
	return run
}

func (m metadata) began() time.Time {
	return firstTime(m.started.Timestamp.time(), m.job.Status.StartTime.time(), m.finished.Timestamp.time())
}

// ending is how and when the build ended. Its pod knows that best, unless Prow aborted it:
// a test process that is told to stop often just fails.
func (m metadata) ending() (ci.Result, time.Time) {
	byProw, completed := resultNamed(m.job.Status.State), m.job.Status.CompletionTime.time()
	ended := m.finished.Timestamp.time()
	result := resultNamed(m.finished.Result)
	switch passed := strings.ToLower(string(m.finished.Passed)); {
	case ended.IsZero():
		result = ci.Unfinished
	case result == ci.Aborted:
	case passed == "true":
		result = ci.Success
	case passed == "false":
		result = ci.Failure
	}
	if result == ci.Unfinished || result == ci.Failure && byProw == ci.Aborted {
		result = byProw
	}
	if result == ci.Unfinished {
		return result, time.Time{}
	}
	return result, firstTime(ended, completed)
}

func resultNamed(word scalar) ci.Result {
	switch strings.ToLower(string(word)) {
	case "success", "passed":
		return ci.Success
	case "failure", "failed", "error", "unstable", "timeout":
		return ci.Failure
	case "aborted", "cancelled", "canceled":
		return ci.Aborted
	}
	return ci.Unfinished
}

// firstTime is the first of times that is known.
func firstTime(times ...time.Time) time.Time {
	for _, at := range times {
		if !at.IsZero() {
			return at
		}
	}
	return time.Time{}
}

// remotes are where the build cloned its repositories from, and then the one whose builds it may have downloaded.
func (m metadata) remotes() (remotes []string) {
	for _, r := range append([]refs{*cmp.Or(m.job.Spec.Refs, &refs{})}, m.job.Spec.ExtraRefs...) {
		remotes = append(remotes, ci.ProwRefs{Org: string(r.Org), Repo: string(r.Repo), Link: string(r.Link), CloneURI: string(r.CloneURI)}.Remote())
	}
	return append(remotes, "https://github.com/"+kubernetes)
}
