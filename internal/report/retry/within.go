package retry

import (
	"maps"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
)

// Within tells what one report shows of each of its failures, by their indexes. Those that it leaves out have no pass.
func Within(attempts []ci.Attempt, passesUnlisted bool) map[int]ci.Retry {
	ids := testIDs{}
	if ids.addFailed(attempts); len(ids) == 0 {
		return nil
	}
	var found map[int]ci.Retry
	if slices.ContainsFunc(attempts, func(a ci.Attempt) bool { return a.Origin != nil && a.Origin.Round > 0 }) {
		found = withinRounds(attempts, ids, passesUnlisted)
	} else {
		found = withinRound(attempts, ids)
	}
	if !slices.ContainsFunc(attempts, func(a ci.Attempt) bool { return a.Try == ci.Settled || a.Try == ci.TriedAgain }) {
		return found
	}
	// ended is how the last try after the present attempt ended.
	ended := map[test]ci.Status{}
	for i := len(attempts) - 1; i >= 0; i-- {
		a := &attempts[i]
		if ids[nameOf(a)] == 0 {
			continue
		}
		switch t := testOf(a); {
		case a.Try == ci.Settled:
			found[i] = ci.Retried
		case a.Try != ci.TriedAgain:
			ended[t] = a.Status
		case ended[t] == ci.Passed, ended[t] == 0 && found[i] == ci.PassedBefore:
			// TestNG may list a test's last try first.
			found[i] = ci.Retried
		}
	}
	return found
}

// maxRounds bounds the work, which grows with the square of the rounds. Later ones count as one.
const maxRounds = 100

// withinRounds treats each round as a report of its own, as a log may hold a test command and then its rerun.
func withinRounds(attempts []ci.Attempt, ids testIDs, passesUnlisted bool) map[int]ci.Retry {
	rounds, failed := map[int][]ci.Attempt{}, map[int][]int{}
	for i := range attempts {
		round := min(originOf(&attempts[i]).Round, maxRounds)
		if rounds[round] = append(rounds[round], attempts[i]); attempts[i].Status == ci.Failed {
			failed[round] = append(failed[round], i)
		}
	}
	var listings []Listing
	for _, round := range slices.Sorted(maps.Keys(rounds)) {
		l := ids.listing(rounds[round], withinRound(rounds[round], ids))
		l.round, l.PassesUnlisted = round, passesUnlisted && round == 0
		listings = append(listings, l)
	}
	found := map[int]ci.Retry{}
	for i, outcomes := range Across(listings) {
		for j, outcome := range outcomes {
			found[failed[listings[i].round][j]] = outcome
		}
	}
	return found
}

// test is one test within a report, as far as the report tells.
type test struct {
	name
	origin ci.Origin
}

func testOf(a *ci.Attempt) test {
	t := test{nameOf(a), stableOrigin(a)}
	t.origin.Ordinal, t.origin.Line = originOf(a).Ordinal, originOf(a).Line
	return t
}

// passes are the indexes of a test's first and last pass, and of its last execution.
type passes struct{ first, last, end int }

// round is what the passes of one test command show.
type round struct {
	attempts []ci.Attempt
	// These hold only names that also failed. byOrigin ignores the Ordinal and the Line.
	byTest   map[test]passes
	byOrigin map[test]bool
	byName   map[name]bool
	// lastInSuite is the index of the last pass in each suite whose set-up failed.
	lastInSuite map[string]int
	// parents are the Go tests with a failed subtest, which run again with the rerun of each.
	parents map[name]bool
	// executed has the indexes of what ran in each suite that has a failure. No other suite matters.
	executed map[string][]int
	// repeating remembers the answers of repeats.
	repeating map[string]bool
}

func withinRound(attempts []ci.Attempt, ids testIDs) map[int]ci.Retry {
	r := round{attempts: attempts, byTest: map[test]passes{}, byOrigin: map[test]bool{}, byName: map[name]bool{}, lastInSuite: map[string]int{}, parents: map[name]bool{},
		executed: executedInFailingSuites(attempts), repeating: map[string]bool{}}
	var failed []int
	for suite, indexes := range r.executed {
		for _, i := range indexes {
			a := &attempts[i]
			if _, wanted := r.lastInSuite[suite]; wanted && a.Status == ci.Passed && !a.Setup {
				r.lastInSuite[suite] = i
			}
			if ids[nameOf(a)] != 0 {
				r.add(i, a)
			}
			if a.Status == ci.Failed {
				failed = append(failed, i)
			}
		}
	}
	found := map[int]ci.Retry{}
	for _, i := range failed {
		found[i] = r.judge(i)
	}
	return found
}

func executedInFailingSuites(attempts []ci.Attempt) map[string][]int {
	executed := map[string][]int{}
	for i := range attempts {
		if attempts[i].Status == ci.Failed {
			executed[attempts[i].Suite] = nil
		}
	}
	// A suite's attempts mostly stand together, and so are looked up once.
	for i := 0; i < len(attempts); {
		suite := attempts[i].Suite
		indexes, failing := executed[suite]
		for ; i < len(attempts) && attempts[i].Suite == suite; i++ {
			if failing && attempts[i].Status != ci.Skipped {
				indexes = append(indexes, i)
			}
		}
		if failing {
			executed[suite] = indexes
		}
	}
	return executed
}

func (r *round) add(i int, a *ci.Attempt) {
	t := testOf(a)
	p, passed := r.byTest[t]
	if a.Status == ci.Passed {
		if p.last = i; !passed {
			p.first, passed = i, true
		}
		r.byName[t.name], r.byOrigin[test{t.name, stableOrigin(a)}] = true, true
	}
	if p.end = i; passed {
		r.byTest[t] = p
	}
	if a.Status != ci.Failed {
		return
	}
	if a.Setup {
		r.lastInSuite[a.Suite] = i
	}
	for at, letter := range a.Test {
		if letter == '/' && isGoTest(a.Test) {
			r.parents[name{a.Suite, a.Test[:at]}] = true
		}
	}
}

// judge takes a pass for the retry of the failure at i if the test ran until it passed once, and no more.
func (r *round) judge(i int) ci.Retry {
	a := &r.attempts[i]
	t := testOf(a)
	p, passed := r.byTest[t]
	switch {
	case !passed && r.byOrigin[test{t.name, stableOrigin(a)}]:
		return ci.RepeatedName
	case !passed && r.byName[t.name]:
		return ci.OtherTest
	case !passed && a.Setup && a.Try == ci.Unmarked && r.lastInSuite[a.Suite] > i:
		return ci.SetupThenPassed
	case !passed:
		return ci.NoPass
	case p.last < i:
		return ci.PassedBefore
	case a.Try != ci.Unmarked, p.first != p.end && !r.parents[t.name], r.repeats(a.Suite):
		return ci.RepeatedName
	}
	return ci.Retried
}

// repeats reports whether some name in a suite ran again after it had passed. No retry does that, so the suite
// has several tests of one name, or was run several times over.
func (r *round) repeats(suite string) bool {
	if repeating, known := r.repeating[suite]; known {
		return repeating
	}
	// Most names occur once, and a name is much cheaper to look up than a test. So passed has only the later passes.
	firstPass, passed := make(map[string]*ci.Attempt, len(r.executed[suite])), map[test]bool{}
	r.repeating[suite] = slices.ContainsFunc(r.executed[suite], func(i int) bool {
		a := &r.attempts[i]
		if a.Setup || r.parents[nameOf(a)] {
			return false
		}
		first := firstPass[a.Test]
		if first == nil {
			if a.Status == ci.Passed {
				firstPass[a.Test] = a
			}
			return false
		}
		t := testOf(a)
		again := t == testOf(first) || passed[t]
		passed[t] = a.Status == ci.Passed
		return again
	})
	return r.repeating[suite]
}
