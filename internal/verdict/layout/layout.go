// Package layout decides what a run's reports amount to: which count, which failures flaked, and whether the job
// failed outside its tests. It lays the attempts out as the sets and rows that are stored.
package layout

import (
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
)

// Entry is an attempt with its names and text in their stored form.
type Entry struct {
	Test   int32
	Millis int32
	Status ci.Status
	CutOff bool
	// OwnRetry and RetryKey are a failure's, from NoteRetries.
	OwnRetry ci.Retry
	RetryKey int32
	// LastingID is 0 unless something refers to the stored attempt.
	LastingID int64
	// Failure is nil, or empty, unless it failed. It may be filled in as late as when the entry is written.
	Failure *Failure
}

// Failure is a failure's signature, and its text as packed against that one's example.
type Failure struct {
	Signature int64
	Text      []byte
}

// Report is a report with entries for attempts.
type Report struct {
	ReportFacts
	Entries []Entry
}

// ReportFacts are what is stored of a report besides its attempts.
type ReportFacts struct {
	Shard, Path, Version, Problem, Format string
	Leg                                   string
	Machine                               ci.Machine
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

// SupersedeLogs empties the logs among a run's reports if another one has attempts. They stay
// listed, so that they are not read again.
func SupersedeLogs(reports []Report) {
	if !slices.ContainsFunc(reports, func(r Report) bool { return !r.FromLog && (len(r.Entries) > 0 || r.Replayed != nil) }) {
		return
	}
	for i, r := range reports {
		if r.FromLog {
			reports[i] = Report{ReportFacts: ReportFacts{Shard: r.Shard, Path: r.Path, Version: r.Version, Hash: r.Hash, FromLog: true}}
		}
	}
}

// Row is an entry that the sets alone cannot express.
type Row struct {
	Entry
	// Report counts from 1. It is 0 for a job-level failure.
	Report int32
	// Flaked is from markFlakes.
	Flaked bool
	// Retry is what the reports show, and retried what follows with the run's result.
	Retry   ci.Retry
	Retried bool
}

// Sets are sorted test ids.
type Sets struct{ Ran, Skipped []int32 }

// Run is how a run's attempts are stored.
type Run struct {
	Sets
	// Millis is parallel to ran. A test with several attempts has its longest.
	Millis                     []int32
	Reports                    []Sets
	Rows                       []Row
	Totals                     ci.Totals
	Unreadable                 int
	PassesUnlisted, JobFailure bool
	// unfinished means that a report shows its runner to have stopped early.
	unfinished bool
}

// Of splits a run's attempts into sets and rows, losing none.
func Of(reports []Report) Run {
	var l Run
	needsRows := l.gatherExecuted(reports)
	for i, report := range reports {
		if report.Problem != "" {
			l.Unreadable++
		}
		if n := report.Replayed; n != nil {
			l.Totals.Add(ci.Totals{Passed: n[0], Failed: n[1], Skipped: n[2]})
		}
		l.PassesUnlisted = l.PassesUnlisted || report.PassesUnlisted && report.Problem == ""
		l.unfinished = l.unfinished || report.Unfinished != ""
		var sets Sets
		for _, e := range report.Entries {
			l.Totals.Count(e.Status)
			if e.Status == ci.Skipped {
				sets.Skipped = append(sets.Skipped, e.Test)
				continue
			}
			if len(reports) > 1 {
				sets.Ran = append(sets.Ran, e.Test)
			}
			if needsRows[e.Test] {
				l.Rows = append(l.Rows, Row{Entry: e, Report: int32(i + 1)})
			}
		}
		if sets.Ran = lists.SortedSet(sets.Ran); len(reports) == 1 {
			sets.Ran = l.Ran
		}
		slices.Sort(sets.Skipped)
		for j := 1; j < len(sets.Skipped); j++ {
			if test := sets.Skipped[j]; test == sets.Skipped[j-1] {
				l.Rows = append(l.Rows, Row{Entry: skipOf(test), Report: int32(i + 1)})
			}
		}
		sets.Skipped = slices.Compact(sets.Skipped)
		l.Skipped = append(l.Skipped, sets.Skipped...)
		l.Reports = append(l.Reports, sets)
	}
	l.Skipped = slices.DeleteFunc(lists.SortedSet(l.Skipped), func(test int32) bool { return lists.Has(l.Ran, test) })
	return l
}

// gatherExecuted fills ran and millis, and returns the tests with anything but one pass.
func (l *Run) gatherExecuted(reports []Report) map[int32]bool {
	needsRows := map[int32]bool{}
	// A test and its duration share one integer, as those sort several times faster than pairs.
	var executed []uint64
	for _, report := range reports {
		executed = slices.Grow(executed, len(report.Entries))
		for _, e := range report.Entries {
			if e.Status != ci.Skipped {
				executed = append(executed, uint64(e.Test)<<32|uint64(e.Millis+1))
			}
			if e.Status == ci.Failed {
				needsRows[e.Test] = true
			}
		}
	}
	slices.Sort(executed)
	l.Ran, l.Millis = make([]int32, 0, len(executed)), make([]int32, 0, len(executed))
	for _, pair := range executed {
		test, millis := int32(pair>>32), int32(pair)-1
		if last := len(l.Ran) - 1; last >= 0 && l.Ran[last] == test {
			needsRows[test] = true
			l.Millis[last] = millis
			continue
		}
		l.Ran, l.Millis = append(l.Ran, test), append(l.Millis, millis)
	}
	return needsRows
}

// EntriesOf is the inverse of Of, for the report with the given number.
func (l *Run) EntriesOf(number int32) []Entry {
	var entries []Entry
	inRows := map[int32]bool{}
	for _, row := range l.Rows {
		if row.Report == number {
			entries = append(entries, row.Entry)
			inRows[row.Test] = inRows[row.Test] || row.Status != ci.Skipped
		}
	}
	sets := l.Reports[number-1]
	for _, test := range sets.Ran {
		if !inRows[test] {
			at, _ := slices.BinarySearch(l.Ran, test)
			entries = append(entries, Entry{Test: test, Status: ci.Passed, Millis: l.Millis[at]})
		}
	}
	for _, test := range sets.Skipped {
		entries = append(entries, skipOf(test))
	}
	return entries
}

// FailedOutsideTests decides whether a run gets a job-level failure. Where its tests only flaked,
// or a report is unreadable or unfinished, that may be the whole story, so it takes a log to say otherwise.
func (l *Run) FailedOutsideTests(result ci.Result, hasLog bool) bool {
	testFailed := slices.ContainsFunc(l.Rows, func(row Row) bool { return row.Status == ci.Failed && !row.Flaked && !row.Retried })
	if result != ci.Failure || testFailed {
		return false
	}
	return hasLog || l.Totals.Failed == 0 && l.Unreadable == 0 && !l.unfinished
}

// IsOutage reports whether most of the run's tests failed.
func (l *Run) IsOutage() bool {
	run := verdict.Run{Size: len(l.Ran)}
	for _, row := range l.Rows {
		if row.Status == ci.Failed && !l.PassesUnlisted {
			run.Failures = append(run.Failures, verdict.Failure{Test: row.Test, Flaked: row.Flaked, CutOff: row.CutOff})
		}
	}
	return verdict.IsOutage(run)
}

// LikelyFinding is what judging will most likely make of it. Each row that judging has to correct leaves a dead copy in the table.
func (row Row) LikelyFinding(outage bool) ci.Finding {
	switch {
	case row.Flaked:
		return ci.ProvenFlake
	case outage && row.Status == ci.Failed:
		return ci.InOutage
	}
	return ci.Counted
}

// skipOf has no duration: that of a test which did not run means nothing.
func skipOf(test int32) Entry { return Entry{Test: test, Status: ci.Skipped, Millis: -1} }
