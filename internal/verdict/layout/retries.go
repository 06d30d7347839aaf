package layout

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/retry"
	"github.com/flakeline/flakeline/internal/report/upload"
)

// NoteRetries gives a report's failed entries what it shows by itself, which no other report changes. entries are parallel to attempts.
func NoteRetries(attempts []ci.Attempt, entries []Entry, passesUnlisted bool) {
	for i, own := range retry.Within(attempts, passesUnlisted) {
		entries[i].OwnRetry, entries[i].RetryKey = own, retry.Key(&attempts[i])
	}
}

// SupersedeAttempts leaves it to a shard's latest attempt whether the shard finished. The earlier ones keep their results.
// One that was cancelled decides nothing.
func SupersedeAttempts(reports []Report, cancelled upload.Cancellations) {
	latest := map[string]int64{}
	for i := range reports {
		r := &reports[i]
		if r.Cancelled = cancelled.Cover(r.Shard, r.Leg, r.ShardAttempt); !r.Cancelled {
			latest[upload.ShardOf(r.Shard)] = max(latest[upload.ShardOf(r.Shard)], r.ShardAttempt)
		}
	}
	for i := range reports {
		r := &reports[i]
		if r.ShardAttempt == 0 || r.ShardAttempt >= latest[upload.ShardOf(r.Shard)] {
			continue
		}
		if fault := cmp.Or(r.Problem, r.Unfinished); fault != "" {
			r.Warnings = append(r.Warnings, "Its job was retried after this: "+fault)
		}
		r.Problem, r.Unfinished, r.EmptySuites, r.StoppedSuites = "", "", nil, nil
	}
}

// JudgeRetries completes the failed rows from all of the run's reports. succeeded is the run's result.
func (l *Run) JudgeRetries(reports []Report, succeeded bool) {
	if !slices.ContainsFunc(l.Rows, func(row Row) bool { return row.Status == ci.Failed }) {
		return
	}
	listings := make([]retry.Listing, len(reports))
	for i, report := range reports {
		listings[i] = retry.Listing{Shard: upload.ShardOf(report.Shard), ShardAttempt: report.ShardAttempt,
			Path: report.Path, Time: *cmp.Or(report.Stated, &time.Time{}), PassesUnlisted: report.PassesUnlisted, Shown: report.Shown,
			Keys: report.RetryKeys, Size: len(l.Reports[i].Ran), Passed: map[int32]bool{}}
		if report.Cancelled {
			listings[i].ShardAttempt = 0
		}
	}
	// Rows are in the order of their reports.
	var failed []*Row
	for i := range l.Rows {
		switch row, listing := &l.Rows[i], &listings[l.Rows[i].Report-1]; row.Status {
		case ci.Passed:
			if !reports[row.Report-1].Cancelled {
				listing.Passed[row.Test] = true
			}
		case ci.Failed:
			failed = append(failed, row)
			listing.Failures = append(listing.Failures, retry.Listed{Test: row.Test, Key: row.RetryKey, Retry: row.OwnRetry})
		}
	}
	for i, outcome := range slices.Concat(retry.Across(listings)...) {
		failed[i].Retry, failed[i].Retried = outcome, outcome.Passed(succeeded)
	}
	l.markFlakes(reports)
}

// KeptRetryKeys saves their space where no report of failures is likely to follow: only uploads come in any order.
func (l *Run) KeptRetryKeys(report Report) []int32 {
	if l.Totals.Failed == 0 && !strings.HasPrefix(report.Version, upload.Mark) {
		return nil
	}
	return report.RetryKeys
}
