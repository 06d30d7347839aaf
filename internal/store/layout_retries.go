package store

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/retry"
	"github.com/flakeline/flakeline/internal/report/upload"
)

// noteRetries gives a report's failed entries what it shows by itself, which no other report changes. entries are parallel to attempts.
func noteRetries(attempts []ci.Attempt, entries []entry, passesUnlisted bool) {
	for i, own := range retry.Within(attempts, passesUnlisted) {
		entries[i].ownRetry, entries[i].retryKey = own, retry.Key(&attempts[i])
	}
}

// supersedeAttempts leaves it to a shard's latest attempt whether the shard finished. The earlier ones keep their results.
// One that was cancelled decides nothing.
func supersedeAttempts(reports []resolvedReport, cancelled upload.Cancellations) {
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

// judgeRetries completes the failed rows from all of the run's reports. succeeded is the run's result.
func (l *layout) judgeRetries(reports []resolvedReport, succeeded bool) {
	if !slices.ContainsFunc(l.rows, func(row attemptRow) bool { return row.status == ci.Failed }) {
		return
	}
	listings := make([]retry.Listing, len(reports))
	for i, report := range reports {
		listings[i] = retry.Listing{Shard: upload.ShardOf(report.Shard), ShardAttempt: report.ShardAttempt,
			Path: report.Path, Time: utcOrZero(report.Stated), PassesUnlisted: report.PassesUnlisted, Shown: report.Shown,
			Keys: report.RetryKeys, Size: len(l.reports[i].ran), Passed: map[int32]bool{}}
		if report.Cancelled {
			listings[i].ShardAttempt = 0
		}
	}
	// Rows are in the order of their reports.
	var failed []*attemptRow
	for i := range l.rows {
		switch row, listing := &l.rows[i], &listings[l.rows[i].report-1]; row.status {
		case ci.Passed:
			if !reports[row.report-1].Cancelled {
				listing.Passed[row.test] = true
			}
		case ci.Failed:
			failed = append(failed, row)
			listing.Failures = append(listing.Failures, retry.Listed{Test: row.test, Key: row.retryKey, Retry: row.ownRetry})
		}
	}
	for i, outcome := range slices.Concat(retry.Across(listings)...) {
		failed[i].retry, failed[i].retried = outcome, outcome.Passed(succeeded)
	}
	l.markFlakes(reports)
}

// keptRetryKeys saves their space where no report of failures is likely to follow: only uploads come in any order.
func (l *layout) keptRetryKeys(report resolvedReport) []int32 {
	if l.totals.Failed == 0 && !strings.HasPrefix(report.Version, upload.Mark) {
		return nil
	}
	return report.RetryKeys
}
