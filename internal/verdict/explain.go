package verdict

import (
	"fmt"
	"math"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/text/words"
)

// With fewer runs, a test that needs its retry every time may just be unlucky.
const minRunsOfACollision = 10

// Standing is a test's state with its counts in a window.
type Standing struct {
	State              ci.State
	LastGood, FirstBad ci.BuildLink
	// Runs executed it. In Failures of them an attempt failed; Flakes of those also passed, and
	// Excused of them do not count against it.
	Runs, Failures, Flakes, Excused int
	// Inferred are those of Runs in which its pass was not read, but taken from another run.
	Inferred int
}

// CountedRuns and CountedFailures leave out the runs that say nothing of the test. They are what people are shown.
func (s Standing) CountedRuns() int { return s.Runs - s.Excused }

// CountedFailures are among CountedRuns.
func (s Standing) CountedFailures() int { return s.Failures - s.Excused }

// Rate is of the runs that count.
func (s Standing) Rate() Rate { return RateOf(s.CountedFailures(), s.CountedRuns()) }

// MayCollide reports whether it failed and passed in every run, as two tests with one name would.
func (s Standing) MayCollide() bool { return s.Runs >= minRunsOfACollision && s.Flakes == s.Runs }

// Reason says in a sentence or two why the test is in its state.
func (s Standing) Reason() string {
	rate := s.Rate()
	counts := fmt.Sprintf("%s of %s in this window (%s; 95%% interval %s)", words.Number(s.CountedFailures()),
		words.Count(s.CountedRuns(), "run"), words.Share(rate.Estimate), rate.Interval())
	since := "build " + s.FirstBad.Build + " of " + s.FirstBad.Started.UTC().Format(time.DateOnly)
	var reason string
	switch {
	case s.State == ci.Broken && s.Runs == 0:
		reason = "It has been failing since " + since + ", and has not run in this window."
	case s.CountedRuns() == 0:
		reason = "None of its runs in this window says anything of the test itself."
	case s.State == ci.Broken:
		reason = "It has been failing since " + since + ", for longer than chance explains: " + counts + "."
	case s.State == ci.Flaky && s.Flakes > 0:
		reason = fmt.Sprintf("It has failed on and off since %s: %s, and also passed in %s.", since, counts, words.Number(s.Flakes))
	case s.State == ci.Flaky:
		reason = "It has failed on and off since " + since + ": " + counts + "."
	case s.State == ci.Unknown:
		reason = "Its latest results are too few to judge, or it no longer runs. It failed " + counts + "."
	case s.Failures > s.Excused:
		reason = "Its failures were isolated, or have stopped: " + counts + "."
	default:
		reason = "It failed " + counts + "."
	}
	if s.Excused > 0 && s.Runs > s.Excused {
		reason += " Not counted: " + words.Count(s.Excused, "run") + " in which the failure was an outage's, another test's or a pull request's own."
	}
	if s.Inferred > 0 {
		reason += " Its pass in " + words.Count(s.Inferred, "run") + " is inferred."
	}
	if s.MayCollide() {
		reason += " It both failed and passed in every run, so two different tests may share this name."
	}
	return reason
}

// Rate is a share of failures with its 95% interval.
type Rate struct{ Estimate, Low, High float64 }

// RateOf gives Wilson's interval, which stays honest for few runs and for rates near 0 and 1.
func RateOf(failures, runs int) Rate {
	if runs <= 0 {
		return Rate{High: 1}
	}
	const z = 1.96
	n := float64(runs)
	p := float64(failures) / n
	centre, spread := p+z*z/(2*n), z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n))
	return Rate{p, max(0, min(p, (centre-spread)/(1+z*z/n))), min(1, max(p, (centre+spread)/(1+z*z/n)))}
}

// Interval is written the same wherever a rate is shown.
func (r Rate) Interval() string { return words.Share(r.Low) + " to " + words.Share(r.High) }
