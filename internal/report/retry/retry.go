// Package retry decides which of a run's failures passed on retry, and what else the run's reports say of
// its result. A wrong pass costs more than a needless re-run, so what is ambiguous stays in doubt.
package retry

import (
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/ci"
)

// Failure is a failed attempt of a run.
type Failure struct {
	*ci.Attempt
	// Own is what its own report shows, and Retry what all of the run's do.
	Own, Retry ci.Retry
	// Flaked means that its name also passed in the run, as a retry or not.
	Flaked bool
}

// Judge returns the failures in a run's reports, in their order. It is Within for each report and then Across, which
// a store can also call apart, as its reports arrive.
func Judge(reports []ci.Report) []Failure {
	var failures []Failure
	ids := testIDs{}
	for _, report := range reports {
		ids.addFailed(report.Attempts)
	}
	if len(ids) == 0 {
		return nil
	}
	listings, passed := make([]Listing, len(reports)), map[int32]bool{}
	for i, report := range reports {
		own := Within(report.Attempts, report.PassesUnlisted)
		listings[i] = ids.listing(report.Attempts, own)
		listings[i].Path, listings[i].Time, listings[i].PassesUnlisted = report.Path, report.Time, report.PassesUnlisted
		for test := range listings[i].Passed {
			passed[test] = true
		}
		for j := range report.Attempts {
			if attempt := &report.Attempts[j]; attempt.Status == ci.Failed {
				failures = append(failures, Failure{Attempt: attempt, Own: own[j]})
			}
		}
	}
	for i, outcome := range slices.Concat(Across(listings)...) {
		failures[i].Retry, failures[i].Flaked = outcome, passed[ids[nameOf(failures[i].Attempt)]]
	}
	return failures
}

type name struct{ suite, test string }

func nameOf(a *ci.Attempt) name { return name{a.Suite, a.Test} }

// testIDs numbers the names that failed, from 1.
type testIDs map[name]int32

func (ids testIDs) addFailed(attempts []ci.Attempt) {
	for i := range attempts {
		if a := &attempts[i]; a.Status == ci.Failed && ids[nameOf(a)] == 0 {
			ids[nameOf(a)] = int32(len(ids) + 1)
		}
	}
}

// listing takes what is known so far of each failure, by its index.
func (ids testIDs) listing(attempts []ci.Attempt, known map[int]ci.Retry) Listing {
	l := Listing{Keys: Keys(attempts), Passed: map[int32]bool{}}
	executed := map[name]bool{}
	for i := range attempts {
		a := &attempts[i]
		if a.Status != ci.Skipped && l.Keys != nil {
			executed[nameOf(a)] = true
		}
		switch id := ids[nameOf(a)]; {
		case a.Status == ci.Failed:
			l.Failures = append(l.Failures, Listed{Test: id, Key: Key(a), Retry: known[i]})
		case a.Status == ci.Passed && id != 0:
			l.Passed[id] = true
		}
	}
	l.Size = len(executed)
	return l
}

// A report with more tests than this is not taken for a rerun of the failed ones.
const maxRerun = 100

// Keys are the sorted Keys of the tests that were executed, or nil if they are too many for a rerun.
func Keys(attempts []ci.Attempt) []int32 {
	keys := []int32{}
	for i := range attempts {
		// A rerun repeats the set-up of its tests.
		if a := &attempts[i]; a.Status == ci.Failed || a.Status == ci.Passed && !a.Setup {
			key := Key(a)
			if at, found := slices.BinarySearch(keys, key); !found {
				keys = slices.Insert(keys, at, key)
			}
			if len(keys) > maxRerun {
				return nil
			}
		}
	}
	return keys
}

// Key is a hash of what a rerun selects: a test with its origin, and in Go the top-level test with all its subtests.
func Key(a *ci.Attempt) int32 {
	origin, test := stableOrigin(a), a.Test
	if isGoTest(test) {
		test, _, _ = strings.Cut(test, "/")
	}
	var sum uint64
	for _, part := range [...]string{a.Suite, test, origin.File, origin.Suites, origin.Target} {
		sum = xxh3.HashStringSeed(part, sum)
	}
	return int32(sum)
}

func isGoTest(test string) bool {
	return (strings.HasPrefix(test, "Test") || strings.HasPrefix(test, "Fuzz")) && !strings.Contains(test, " ")
}

func originOf(a *ci.Attempt) ci.Origin {
	if a.Origin == nil {
		return ci.Origin{}
	}
	return *a.Origin
}

// stableOrigin is the part of an origin that another report of the same test would repeat.
func stableOrigin(a *ci.Attempt) ci.Origin {
	origin := originOf(a)
	origin.Root, origin.Number = "", ""
	if origin.Ordinal, origin.Round, origin.Line = 0, 0, 0; origin.Suites == a.Suite {
		origin.Suites = ""
	}
	return origin
}
