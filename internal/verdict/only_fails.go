package verdict

import (
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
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
