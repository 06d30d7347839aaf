package retry

import (
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
)

// folder is where one test command is taken to have written its reports.
type folder struct{ shard, path string }

func (l *Listing) folder() folder {
	return folder{l.Shard, l.Path[:strings.LastIndexAny(l.Path, `/\`)+1]}
}

// ranElsewhere reports whether what looks like a rerun of own is really from another shard or platform. Where
// a platform writes a report for each class, the sign is that other reports in its folder repeat the rest of own.
func (r run) ranElsewhere(own, rerun *Listing) bool {
	if own.Shard != "" && rerun.Shard != "" && own.Shard != rerun.Shard || rerun.ShardAttempt != 0 && rerun.ShardAttempt < own.ShardAttempt {
		return true
	}
	return own.folder().path != rerun.folder().path && slices.ContainsFunc(r.byFolder[rerun.folder()], func(beside *Listing) bool {
		return !r.reruns[beside] && (beside.Keys == nil || slices.ContainsFunc(beside.Keys, func(key int32) bool { return !own.lacks(key) }))
	})
}

// retriedByCI reports whether the CI ran l's shard again, and its latest attempt no longer has the failure.
func (r run) retriedByCI(l *Listing, failure Listed) bool {
	if l.ShardAttempt == 0 {
		return false
	}
	latest := l.ShardAttempt
	for _, other := range r.byShard[l.Shard] {
		latest = max(latest, other.ShardAttempt)
	}
	var passed, ran, failed bool
	var shown []ci.Suites
	for _, other := range r.byShard[l.Shard] {
		if latest == l.ShardAttempt || other.ShardAttempt != latest {
			continue
		}
		for _, again := range other.Failures {
			if again.Retry != ci.Retried && again.Test == failure.Test {
				return false
			}
			failed = failed || again.Retry != ci.Retried
		}
		passed, ran = passed || other.Passed[failure.Test], ran || other.Size > 0 || other.PassesUnlisted
		shown = append(shown, other.Shown)
	}
	// A hook, or a test in quiet output, is listed only when it fails. Quiet output that names suites must name the failed ones.
	again := ci.JoinSuites(shown...)
	return passed || ran && !failed && (again == "" || again.CoverFailures(l.Shown))
}
