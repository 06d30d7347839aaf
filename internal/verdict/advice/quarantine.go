// Package advice says which tests to quarantine, which became slower, and which stopped running.
package advice

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/text/words"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/owners"
)

const (
	// A quarantined test guards nothing, so it takes repeated failures and a rate surely above this.
	minFailures, minRate = 3, 0.01
	// So many clean runs would be luck one time in twenty for a test that still failed one run in ten.
	minCleanRuns = 28
	// FlakeMemory is how long after a flake ends its test is listed as recovered.
	FlakeMemory = 30 * 24 * time.Hour
	// QuarantineTag is a regular expression, alike in Go and Postgres, for the name of a test that was set aside.
	QuarantineTag = `(?i)[[ ](flaky|quarantined?)[],]`
)

// Record is a test in one job.
type Record struct {
	TestID           int32
	Suite, Name, Job string
	File, Origin     string
	State            ci.State
	// WasFlaky means that it was flaky within FlakeMemory.
	WasFlaky bool
	// Runs and Failures leave out the failures that do not count against it.
	Runs, Failures int
}

// Entry is a test on the quarantine list.
type Entry struct {
	TestID       int32
	Suite, Name  string
	File, Origin string
	// Jobs are those that the advice rests on, and Runs and Failures their sums.
	Jobs           []string
	Runs, Failures int
	Reason         string
	owners.Owned
}

// Quarantine is the advice. Nothing acts on it.
type Quarantine struct {
	// Qualify is worst first.
	Qualify, Recovered []Entry
	Skips              []Skip
}

// NewQuarantine takes the records of each test in every job that runs it. If it is not passing in all, those in which it is may be left out.
func NewQuarantine(records []Record, finder *owners.Finder) Quarantine {
	byTest := map[int32][]*Record{}
	for i := range records {
		byTest[records[i].TestID] = append(byTest[records[i].TestID], &records[i])
	}
	var q Quarantine
	for _, own := range byTest {
		if entry, qualifies := qualifying(own); qualifies {
			q.Qualify = append(q.Qualify, entry)
		} else if entry, recovered := recovering(own); recovered {
			q.Recovered = append(q.Recovered, entry)
		}
	}
	for _, entries := range [][]Entry{q.Qualify, q.Recovered} {
		for i := range entries {
			entries[i].Owned = finder.Of(entries[i].Suite, entries[i].Name, entries[i].File)
		}
		slices.SortFunc(entries, func(a, b Entry) int { return cmp.Or(b.Failures-a.Failures, cmp.Compare(a.TestID, b.TestID)) })
	}
	q.Skips = skipsOf(q.Qualify)
	return q
}

func sum(records []*Record, keep func(*Record) bool) Entry {
	entry := Entry{TestID: records[0].TestID, Suite: records[0].Suite, Name: records[0].Name, File: records[0].File, Origin: records[0].Origin}
	for _, record := range records {
		if record.Runs > 0 && keep(record) {
			entry.Jobs, entry.Runs, entry.Failures = append(entry.Jobs, record.Job), entry.Runs+record.Runs, entry.Failures+record.Failures
		}
	}
	slices.Sort(entry.Jobs)
	entry.Jobs = slices.Compact(entry.Jobs)
	return entry
}

// qualifying never takes a test that is broken anywhere: skipping that would hide a real fault.
// Nor is it chance that makes a test fail in every run, even if it also passes in each.
func qualifying(records []*Record) (Entry, bool) {
	entry := sum(records, func(r *Record) bool { return r.State == ci.Flaky && (r.Failures < r.Runs || r.Runs < minFailures) })
	rate := verdict.RateOf(entry.Failures, entry.Runs)
	if entry.Failures < minFailures || entry.Failures >= entry.Runs || rate.Low < minRate ||
		slices.ContainsFunc(records, func(r *Record) bool { return r.State == ci.Broken }) {
		return Entry{}, false
	}
	entry.Reason = fmt.Sprintf("It is flaky in %s, where it failed in %s of %s: %s, with a 95%% interval of %s.",
		words.Count(len(entry.Jobs), "job"), words.Number(entry.Failures), words.Count(entry.Runs, "run"), words.Share(rate.Estimate), rate.Interval())
	return entry, true
}

var tagged = regexp.MustCompile(QuarantineTag)

func recovering(records []*Record) (Entry, bool) {
	if slices.ContainsFunc(records, func(r *Record) bool { return r.State == ci.Broken || r.State != ci.Passing && r.Runs > 0 }) {
		return Entry{}, false
	}
	if entry := sum(records, func(r *Record) bool { return r.WasFlaky }); entry.Runs > 0 {
		entry.Reason = "It was flaky, and is passing again in every job that runs it."
		return entry, true
	}
	entry := sum(records, func(*Record) bool { return true })
	entry.Reason = fmt.Sprintf("Its name marks it as flaky, but it passed all of its %s.", words.Count(entry.Runs, "run"))
	return entry, tagged.MatchString(entry.Name) && entry.Failures == 0 && entry.Runs >= minCleanRuns
}
