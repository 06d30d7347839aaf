package store

import (
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
)

// entry is an attempt with its names and text in their stored form.
type entry struct {
	test   int32
	millis int32
	status ci.Status
	cutOff bool
	// ownRetry and retryKey are a failure's, from noteRetries.
	ownRetry  ci.Retry
	retryKey  int32
	signature int64
	// text is nil unless it failed.
	text *packing
}

// resolvedReport is a report with entries for attempts.
type resolvedReport struct {
	reportFacts
	entries []entry
}

// reportFacts are what is stored of a report besides its attempts.
type reportFacts struct {
	Shard, Path, Version, Problem, Format string
	Leg                                   string
	Hash                                  []byte
	Warnings                              []string
	// Cancelled is set anew whenever its run is saved.
	Cancelled               bool
	FromLog, PassesUnlisted bool
	Shown                   ci.Suites
	Stated                  *time.Time
	// NameSet holds the names of its entries.
	NameSet *int64
	// Replayed counts the passed, failed and skipped attempts that came from a cache; nil for none.
	Replayed []int
	// These are as in ci.Report, and RetryKeys are from retry.Keys.
	Unfinished           string
	EmptySuites          []string
	StoppedSuites        []ci.Stop
	ShardAttempt         int64
	LastTests, RetryKeys []int32
	// EarlySkips is the packed set of the tests that it skipped before its first failure.
	EarlySkips []byte
}

// supersedeLogs empties the logs among a run's reports if another one has attempts. They stay
// listed, so that they are not read again.
func supersedeLogs(reports []resolvedReport) {
	if !slices.ContainsFunc(reports, func(r resolvedReport) bool { return !r.FromLog && (len(r.entries) > 0 || r.Replayed != nil) }) {
		return
	}
	for i, r := range reports {
		if r.FromLog {
			reports[i] = resolvedReport{reportFacts: reportFacts{Shard: r.Shard, Path: r.Path, Version: r.Version, Hash: r.Hash, FromLog: true}}
		}
	}
}

// attemptRow is an entry that the sets alone cannot express.
type attemptRow struct {
	entry
	// report counts from 1. It is 0 for a job-level failure.
	report int32
	// flaked is from markFlakes.
	flaked bool
	// retry is what the reports show, and retried what follows with the run's result.
	retry   ci.Retry
	retried bool
}

// testSets are sorted test ids.
type testSets struct{ ran, skipped []int32 }

// layout is how a run's attempts are stored.
type layout struct {
	testSets
	// millis is parallel to ran. A test with several attempts has its longest.
	millis                     []int32
	reports                    []testSets
	rows                       []attemptRow
	totals                     ci.Totals
	unreadable                 int
	passesUnlisted, jobFailure bool
	// unfinished means that a report shows its runner to have stopped early.
	unfinished bool
}

// layOut splits a run's attempts into sets and rows, losing none.
func layOut(reports []resolvedReport) layout {
	var l layout
	needsRows := l.gatherExecuted(reports)
	for i, report := range reports {
		if report.Problem != "" {
			l.unreadable++
		}
		if n := report.Replayed; n != nil {
			l.totals.Add(ci.Totals{Passed: n[0], Failed: n[1], Skipped: n[2]})
		}
		l.passesUnlisted = l.passesUnlisted || report.PassesUnlisted && report.Problem == ""
		l.unfinished = l.unfinished || report.Unfinished != ""
		var sets testSets
		for _, e := range report.entries {
			l.totals.Count(e.status)
			if e.status == ci.Skipped {
				sets.skipped = append(sets.skipped, e.test)
				continue
			}
			if len(reports) > 1 {
				sets.ran = append(sets.ran, e.test)
			}
			if needsRows[e.test] {
				l.rows = append(l.rows, attemptRow{entry: e, report: int32(i + 1)})
			}
		}
		if sets.ran = lists.SortedSet(sets.ran); len(reports) == 1 {
			sets.ran = l.ran
		}
		slices.Sort(sets.skipped)
		for j := 1; j < len(sets.skipped); j++ {
			if test := sets.skipped[j]; test == sets.skipped[j-1] {
				l.rows = append(l.rows, attemptRow{entry: skipOf(test), report: int32(i + 1)})
			}
		}
		sets.skipped = slices.Compact(sets.skipped)
		l.skipped = append(l.skipped, sets.skipped...)
		l.reports = append(l.reports, sets)
	}
	l.skipped = slices.DeleteFunc(lists.SortedSet(l.skipped), func(test int32) bool { return lists.Has(l.ran, test) })
	return l
}

// gatherExecuted fills ran and millis, and returns the tests with anything but one pass.
func (l *layout) gatherExecuted(reports []resolvedReport) map[int32]bool {
	needsRows := map[int32]bool{}
	// A test and its duration share one integer, as those sort several times faster than pairs.
	var executed []uint64
	for _, report := range reports {
		executed = slices.Grow(executed, len(report.entries))
		for _, e := range report.entries {
			if e.status != ci.Skipped {
				executed = append(executed, uint64(e.test)<<32|uint64(e.millis+1))
			}
			if e.status == ci.Failed {
				needsRows[e.test] = true
			}
		}
	}
	slices.Sort(executed)
	l.ran, l.millis = make([]int32, 0, len(executed)), make([]int32, 0, len(executed))
	for _, pair := range executed {
		test, millis := int32(pair>>32), int32(pair)-1
		if last := len(l.ran) - 1; last >= 0 && l.ran[last] == test {
			needsRows[test] = true
			l.millis[last] = millis
			continue
		}
		l.ran, l.millis = append(l.ran, test), append(l.millis, millis)
	}
	return needsRows
}

// entriesOf is the inverse of layOut, for the report with the given number.
func (l *layout) entriesOf(number int32) []entry {
	var entries []entry
	inRows := map[int32]bool{}
	for _, row := range l.rows {
		if row.report == number {
			entries = append(entries, row.entry)
			inRows[row.test] = inRows[row.test] || row.status != ci.Skipped
		}
	}
	sets := l.reports[number-1]
	for _, test := range sets.ran {
		if !inRows[test] {
			at, _ := slices.BinarySearch(l.ran, test)
			entries = append(entries, entry{test: test, status: ci.Passed, millis: l.millis[at]})
		}
	}
	for _, test := range sets.skipped {
		entries = append(entries, skipOf(test))
	}
	return entries
}

// failedOutsideTests decides whether a run gets a job-level failure. Where its tests only flaked,
// or a report is unreadable or unfinished, that may be the whole story, so it takes a log to say otherwise.
func (l *layout) failedOutsideTests(result ci.Result, hasLog bool) bool {
	testFailed := slices.ContainsFunc(l.rows, func(row attemptRow) bool { return row.status == ci.Failed && !row.flaked && !row.retried })
	if result != ci.Failure || testFailed {
		return false
	}
	return hasLog || l.totals.Failed == 0 && l.unreadable == 0 && !l.unfinished
}

func (l *layout) isOutage() bool {
	run := verdict.Run{Size: len(l.ran)}
	for _, row := range l.rows {
		if row.status == ci.Failed && !l.passesUnlisted {
			run.Failures = append(run.Failures, verdict.Failure{Test: row.test, Flaked: row.flaked, CutOff: row.cutOff})
		}
	}
	return verdict.IsOutage(run)
}

// likelyFinding is what judging will most likely make of it. Each row that judging has to correct leaves a dead copy in the table.
func (row attemptRow) likelyFinding(outage bool) ci.Finding {
	switch {
	case row.flaked:
		return ci.ProvenFlake
	case outage && row.status == ci.Failed:
		return ci.InOutage
	}
	return ci.Counted
}

// skipOf has no duration: that of a test which did not run means nothing.
func skipOf(test int32) entry { return entry{test: test, status: ci.Skipped, millis: -1} }
