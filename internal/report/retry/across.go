package retry

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// Listing is what Across needs of one report.
type Listing struct {
	// Shard is empty where none is named. ShardAttempt is as in ci.Report.
	Shard          string
	ShardAttempt   int64
	Path           string
	Time           time.Time
	PassesUnlisted bool
	Shown          ci.Suites
	// Keys are from the function of that name. Size counts the tests that were executed, and matters only with Keys.
	Keys []int32
	Size int
	// Passed holds at least those of its passed tests that failed anywhere in the run.
	Passed   map[int32]bool
	Failures []Listed
	round    int
}

// Listed is a failure, with what its own report shows of it. Test is any number that is the same throughout the run.
type Listed struct {
	Test, Key int32
	Retry     ci.Retry
}

// Across completes what each report shows of its failures with the passes in the others. The order of listings does not matter.
func Across(listings []Listing) [][]ci.Retry {
	r := newRun(listings)
	found := make([][]ci.Retry, len(listings))
	for i := range listings {
		triedAgain := r.retriedByBazel(&listings[i])
		for _, failure := range listings[i].Failures {
			outcome := failure.Retry
			if triedAgain || r.retriedByCI(&listings[i], failure) {
				outcome = ci.Retried
			} else if outcome != ci.Retried {
				// A pass on retry always wins. Otherwise a doubt replaces a plain failure, and the first doubt is kept.
				if other := r.judge(&listings[i], failure); other == ci.Retried || !outcome.InDoubt() && other > outcome {
					outcome = other
				}
			}
			found[i] = append(found[i], outcome)
		}
	}
	return found
}

type run struct {
	byPath, byShard map[string][]*Listing
	byFolder        map[folder][]*Listing
	passedIn        map[int32][]*Listing
	reruns          map[*Listing]bool
	// unretried counts, for each test, the reports other than reruns that it failed in and was not retried in.
	unretried map[Listed]int
}

func newRun(listings []Listing) run {
	r := run{map[string][]*Listing{}, map[string][]*Listing{}, map[folder][]*Listing{}, map[int32][]*Listing{}, map[*Listing]bool{}, map[Listed]int{}}
	failedIn := map[int32][]*Listing{}
	for i := range listings {
		l := &listings[i]
		r.byPath[l.Path] = append(r.byPath[l.Path], l)
		r.byShard[l.Shard], r.byFolder[l.folder()] = append(r.byShard[l.Shard], l), append(r.byFolder[l.folder()], l)
		for test := range l.Passed {
			r.passedIn[test] = append(r.passedIn[test], l)
		}
		for _, failure := range l.Failures {
			if in := failedIn[failure.Key]; len(in) == 0 || in[len(in)-1] != l {
				failedIn[failure.Key] = append(in, l)
			}
		}
	}
	for i := range listings {
		l := &listings[i]
		r.reruns[l] = l.isRerun(failedIn)
		counted := map[Listed]bool{}
		for _, failure := range l.Failures {
			if test := failure.test(); failure.Retry != ci.Retried && !r.reruns[l] && !counted[test] {
				counted[test] = true
				r.unretried[test]++
			}
		}
	}
	return r
}

func (f Listed) test() Listed { return Listed{Test: f.Test, Key: f.Key} }

// isRerun reports whether every test of l had failed in another report, and l is not simply all the tests again.
func (l *Listing) isRerun(failedIn map[int32][]*Listing) bool {
	partial := false
	for _, key := range l.Keys {
		failed := false
		for _, other := range failedIn[key] {
			if other != l && order(other, l) <= 0 {
				if failed, partial = true, partial || other.hasMoreThan(l); partial {
					break
				}
			}
		}
		if !failed {
			return false
		}
	}
	return partial && !l.PassesUnlisted
}

func (l *Listing) hasMoreThan(other *Listing) bool {
	return l.PassesUnlisted || l.Keys == nil || l.Size > other.Size || slices.ContainsFunc(l.Keys, other.lacks)
}

func (l *Listing) lacks(key int32) bool {
	_, found := slices.BinarySearch(l.Keys, key)
	return l.Keys != nil && !found
}

// order is 0 where nothing tells which report came first.
func order(a, b *Listing) int {
	if a.Time.IsZero() || b.Time.IsZero() {
		return cmp.Compare(a.round, b.round)
	}
	return a.Time.Compare(b.Time)
}

// judge looks for a failure's retry in the other reports.
func (r run) judge(own *Listing, failure Listed) ci.Retry {
	outcome, passedReruns, followed := ci.NoPass, 0, false
	for _, other := range r.passedIn[failure.Test] {
		switch {
		case other == own:
		case other.lacks(failure.Key):
			outcome = max(outcome, ci.OtherTest)
		case !r.reruns[other]:
			outcome = max(outcome, ci.NoRerun)
		default:
			// Reruns that state no time go by their names, with rerun-10 after rerun-9.
			sequence := order(own, other)
			if r.reruns[own] {
				sequence = cmp.Or(sequence, cmp.Compare(len(own.Path), len(other.Path)), cmp.Compare(own.Path, other.Path))
			}
			if passedReruns++; r.ranElsewhere(own, other) {
				outcome = max(outcome, ci.NoRerun)
			} else {
				outcome, followed = max(outcome, ci.PassedBefore), followed || sequence <= 0
			}
		}
	}
	switch {
	case !followed:
		return outcome
	case passedReruns < r.unretried[failure.test()]:
		return ci.UnmatchedRerun
	}
	return ci.Retried
}

var bazelAttempt = regexp.MustCompile(`^(.*)test_attempts[/\\]attempt_\d+\.xml$`)

// retriedByBazel reports whether l is an earlier try of a Bazel target whose last try passed.
func (r run) retriedByBazel(l *Listing) bool {
	if len(l.Failures) == 0 {
		return false
	}
	match := bazelAttempt.FindStringSubmatch(l.Path)
	if match == nil {
		return false
	}
	last := r.byPath[match[1]+"test.xml"]
	return len(last) > 0 && !slices.ContainsFunc(last, func(try *Listing) bool { return len(try.Failures) > 0 || try.Keys != nil && len(try.Keys) == 0 })
}
