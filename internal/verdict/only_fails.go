package verdict

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// So many runs after a failure are compared with it, which bounds the work.
const maxComparedRuns = 30

// unreported is what the runs that lack a case say of it, while it has never been seen to pass or be skipped.
type unreported struct {
	// passes are the runs that it is taken to have passed. lapses end a breakage, but are no evidence if it comes back.
	passes []int
	lapses []lapse
	// onlyFails means that at the end of the history it is taken to be reported only when it fails.
	onlyFails bool
}

// stay is a case's failures in a row, with no run between them that could have had it, and the runs since.
type stay struct {
	// before is the last run that lacked it, or NoRun.
	before, first, last, length int
	// again means that it has been away and come back, with no sign that it had passed.
	again bool
	// These count the runs since: those compared with the last failure, and those with each sign.
	compared, hinted, gone int
	// mended is the size of the run that proved it mended, or 0.
	mended int
}

func (s stay) extended(run, lastWithout int) stay {
	if s.length > 0 && lastWithout < s.last {
		s.last, s.length = run, s.length+1
		return s
	}
	next := stay{before: lastWithout, first: run, last: run, length: 1}
	if s.length > 0 && s.mended == 0 {
		// The runs between may have lacked its whole shard, so they do not show what it displaces.
		next.before, next.again = s.before, true
	}
	return next
}

// unreported recognises a case that exists only while it fails, such as a hook or a file that does not load.
// A real test that has only ever failed, and was removed or runs rarely, is missing from green runs too.
func (j *judge) unreported(id int32) (u unreported) {
	test, failures := j.Tests[id], j.failures[id]
	if len(failures) == 0 || test.Setup || test.JobLevel || testFunction.MatchString(test.Name) {
		return u
	}
	executed, lastWithout := j.executed(id), NoRun
	var s stay
	for i := range j.Runs {
		run := &j.Runs[i]
		if len(failures) > 0 && failures[0].run == i {
			if failures[0].outcome() == flaked {
				return u
			}
			s, failures = s.extended(i, lastWithout), failures[1:]
			continue
		}
		ran := executed(i)
		if _, skipped := slices.BinarySearch(run.Skipped, id); skipped || ran && !run.Inferred {
			return u
		}
		// A nightly run may have tests that the others lack.
		if ran || !run.couldList() || s.length > 0 && run.Periodic != j.Runs[s.last].Periodic {
			continue
		}
		lastWithout = i
		switch {
		case s.mended > 0:
			if run.Result == ci.Success || run.Size >= s.mended {
				u.passes = append(u.passes, i)
			}
		case s.length > 0 && s.compared < maxComparedRuns && s.hinted < minMissed:
			s.compared++
			u.note(&s, j.signOf(id, s, i), i, run.Size)
		}
	}
	u.onlyFails = len(u.passes) > 0 || s.hinted == minMissed
	return u
}

func (u *unreported) note(s *stay, said sign, run, size int) {
	switch {
	case said == proof:
		u.passes, s.mended = append(u.passes, run), size
	case s.length < minRedsToBreak:
		// It may well run only now and then.
	case said == hint && !s.again:
		if s.hinted++; s.hinted < minMissed {
			u.lapses = append(u.lapses, lapse{run: run, of: ci.Broken})
		} else {
			u.lapses = append(u.lapses, lapse{run: run, mended: true})
		}
	case said != noSign:
		if s.gone++; s.gone == minMissed {
			u.lapses = append(u.lapses, lapse{run: run, of: ci.Broken})
		}
	}
}

// couldList reports whether a run would have named a case that it executed.
func (r *Run) couldList() bool {
	return r.Result.Conclusive() && !r.JobFailure && r.listsPasses() && r.Size > 0 && !r.Unreadable && !r.Kept
}

// sign is what a run that lacks a case says of it.
type sign uint8

const (
	// noSign is for a run of other tests, or one that may have been cut short.
	noSign sign = iota
	// gone fits a mended case and a real test that was left out alike.
	gone
	// A hint fits a real test only by coincidence, and proof hardly at all.
	hint
	proof
)

// signOf compares a later run with those of a stay. It must repeat the tests that passed beside the case, which may else just run elsewhere.
func (j *judge) signOf(id int32, s stay, later int) sign {
	failed, after := j.testsOf(s.last), j.testsOf(later)
	passed := lists.Without(failed, j.failedIn(s.last))
	missing, added := len(lists.Without(passed, after)), lists.Without(after, failed)
	// If tests were added, a few of the others may have been renamed.
	if missing > 0 && (len(added) <= missing || 10*missing > len(passed)) {
		return noSign
	}
	green := j.Runs[later].Result == ci.Success
	if !green && len(passed)+len(added) == 0 {
		return noSign
	}
	// displaced ran before the case appeared, and not beside it.
	var displaced []int32
	if s.before != NoRun {
		displaced = lists.Without(lists.Without(lists.Without(j.testsOf(s.before), failed), j.testsOf(s.first)), j.failedIn(s.before))
	}
	back := lists.Shared(displaced, after)
	restores := len(back) > 0 || len(displaced) == 0 && len(added) > missing
	test := j.Tests[id]
	isAlone := func() bool { return !j.anyOf(lists.Without(failed, []int32{id}), test.sharesSuite) }
	switch {
	case test.isNamed(trailingCase) && (green || len(passed) > 0),
		test.isNamed(blockingCase) && restores,
		fileCase.MatchString(test.Name) && (restores || j.anyOf(passed, test.encloses)),
		j.anyOf(added, test.encloses),
		// It stood in for its whole suite. A single new test in its place may be itself, renamed.
		(j.anyOf(back, test.sharesSuite) || j.countOf(added, test.sharesSuite) > 1) && isAlone():
		return proof
	case len(back) > 0 && 10*len(back) >= 9*len(displaced),
		green && len(displaced) == 0 && test.isNamed(runnerWords) && !test.isNamed(blockingCase) && isAlone():
		return hint
	case green:
		return gone
	}
	return noSign
}

func (j *judge) testsOf(run int) []int32 {
	if j.AllTestsOf == nil {
		return j.Runs[run].Ran
	}
	return j.AllTestsOf(run)
}

// failedIn returns the sorted tests that failed in a run.
func (j *judge) failedIn(run int) (tests []int32) {
	for _, failure := range j.Runs[run].Failures {
		tests = append(tests, failure.Test)
	}
	slices.Sort(tests)
	return tests
}

func (j *judge) anyOf(ids []int32, is func(Test) bool) bool { return j.countOf(ids, is) > 0 }

func (j *judge) countOf(ids []int32, is func(Test) bool) (count int) {
	unknown := slices.DeleteFunc(slices.Clone(ids), func(id int32) bool { _, known := j.described[id]; return known })
	if len(unknown) > 0 && j.Describe != nil {
		maps.Copy(j.described, j.Describe(unknown))
	}
	for _, id := range ids {
		if is(j.described[id]) {
			count++
		}
	}
	return count
}

var (
	// testFunction is named as Go, pytest and JUnit name real tests, which their reports list when they pass.
	testFunction = regexp.MustCompile(`^[Tt]est[A-Z_\d]\w*(?:$|[/\[(])`)
	// Mocha, Jest and JUnit give these names to a failure that keeps tests from running,
	blockingCase = regexp.MustCompile(`"before (?:each|all)" hook|^(?:Test suite failed to run|initializationError$)`)
	// and Mocha and Vitest these to one that need not.
	trailingCase = regexp.MustCompile(`"after (?:each|all)" hook|Uncaught error outside test suite|^(?:vitest unhandled errors|(?i:unhandled (?:error|rejection)s?))(?:$|:)`)
	// A case that is named as a file may be either.
	fileCase = regexp.MustCompile(`^\S+\.(?:test|spec)\.[cm]?[jt]sx?$`)
	// Real tests have these words too, so they are only a hint.
	runnerWords = regexp.MustCompile(`(?i)\b(?:hooks?|set ?up|tear ?down|clean ?up|leak(?:s|ed)?|unhandled|uncaught)\b`)
)

func (t Test) isNamed(pattern *regexp.Regexp) bool {
	return pattern.MatchString(t.Name) || pattern.MatchString(t.Suite)
}

func (t Test) sharesSuite(other Test) bool { return t.Suite != "" && t.Suite == other.Suite }

// encloses reports whether a case is named after the file, suite or group that holds a test.
func (t Test) encloses(other Test) bool {
	return t.Name != "" && (t.Name == other.Suite || t.Name == other.File || t.Suite == other.Suite && strings.HasPrefix(other.Name, t.Name+" > "))
}
