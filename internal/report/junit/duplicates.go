package junit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
)

// numberDuplicates numbers tests that share a name, for tools that write each test once, so that they do not look like retries.
func numberDuplicates(attempts []ci.Attempt) {
	type name struct{ suite, test, file, suites string }
	// Suites are ordered by their lowest test name, since Jest lists its files in the order in which they end.
	lowest, repeated := map[ci.Origin]string{}, map[name][]*ci.Attempt{}
	suiteOf := func(a *ci.Attempt) ci.Origin {
		return ci.Origin{File: a.Origin.File, Suites: a.Origin.Suites, Ordinal: a.Origin.Ordinal}
	}
	for i := range attempts {
		if a := &attempts[i]; a.Origin != nil && !a.Setup {
			n := name{a.Suite, a.Test, a.Origin.File, a.Origin.Suites}
			repeated[n], lowest[suiteOf(a)] = append(repeated[n], a), min(a.Test, cmp.Or(lowest[suiteOf(a)], a.Test))
		}
	}
	for _, same := range repeated {
		if len(same) == 1 || slices.ContainsFunc(same, func(a *ci.Attempt) bool { return a.Try == ci.TriedAgain }) {
			continue
		}
		// Of suites that look alike the failing one comes last, so that one test takes all the failures.
		failing := map[ci.Origin]int{}
		for _, a := range same {
			if a.Status == ci.Failed {
				failing[suiteOf(a)] = 1
			}
		}
		slices.SortStableFunc(same, func(a, b *ci.Attempt) int {
			return cmp.Or(cmp.Compare(lowest[suiteOf(a)], lowest[suiteOf(b)]), failing[suiteOf(a)]-failing[suiteOf(b)])
		})
		for i, a := range same[1:] {
			origin := *a.Origin
			origin.Number, a.Origin = fmt.Sprintf("#%d", i+2), &origin
		}
	}
}
