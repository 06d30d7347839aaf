package bot

import (
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// testKey is the same for a test in every job.
type testKey struct{ suite, name, origin string }

func keyOf(test ci.AffectedTest) testKey { return testKey{test.Suite, test.Name, test.Origin} }

// testSet is the tests that a cause hits. It leaves out whole jobs, which fail for many unrelated reasons.
type testSet map[testKey]bool

func testsOf(cause ci.Cause) testSet {
	set := testSet{}
	for _, test := range cause.Tests {
		if !test.JobLevel {
			set[keyOf(test)] = true
		}
	}
	return set
}

// hasSibling reports whether a cause is a flake that hits only tests of the set.
func (s testSet) hasSibling(flake ci.Cause) bool {
	return flake.State == ci.Flaky && !slices.ContainsFunc(flake.Tests, func(test ci.AffectedTest) bool { return test.JobLevel || !s[keyOf(test)] })
}

// testSets holds the sets of many causes, under each of their tests.
type testSets map[testKey][]testSet

func (s testSets) add(cause ci.Cause) {
	set := testsOf(cause)
	for test := range set {
		s[test] = append(s[test], set)
	}
}

func (s testSets) hasSibling(flake ci.Cause) bool {
	return slices.ContainsFunc(s[keyOf(flake.Tests[0])], func(set testSet) bool { return set.hasSibling(flake) })
}

// siblingsOf lists the first few other causes that hit only a subject's tests.
func (p *planner) siblingsOf(s subject, limit int) (siblings []subject) {
	tests := testsOf(s.Cause)
	var places []int
	for test := range tests {
		places = append(places, p.byFirstTest[test]...)
	}
	for _, place := range lists.SortedSet(places) {
		if c := p.causes[place]; len(siblings) < limit && !s.has(c.ClusterID) && p.leftAlone(c) == "" && tests.hasSibling(c.Cause) {
			siblings = append(siblings, c)
		}
	}
	return siblings
}
