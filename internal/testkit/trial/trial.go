// Package trial makes seeded histories with pull requests whose every failure has a known cause, to score verdicts against.
package trial

import (
	"math/rand/v2"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/simulate"
)

// A trial has two jobs that run the same tests: one every hour, and one on pull requests.
const (
	Job, PullJob = "ci-suite", "pull-suite"
	Tests, Runs  = 300, 300
)

// Cause is what really made a test fail in a trial.
type Cause string

// These are no fault of the pull request.
const (
	Flake        Cause = "a flake"
	VaryingFlake Cause = "a flake whose words vary"
	GenericFlake Cause = "a flake with generic text"
	Breakage     Cause = "a breakage"
	Outage       Cause = "an outage"
	LoneOutage   Cause = "an outage of one run"
)

// These are its own.
const (
	NewFault     Cause = "a text of its own"
	NearFlake    Cause = "one word off the test's flake"
	GenericFault Cause = "generic text"
	Mistake      Cause = "a mistake that others make too"
	Relapse      Cause = "a fixed fault brought back"
	MergedFault  Cause = "merged, and broke the branch"
	MassFault    Cause = "fails every test"
)

// Trial is a history for measuring verdicts, with what is true at its end.
type Trial struct {
	// Branch and Pulls are the runs of its two jobs, oldest first.
	Branch []simulate.Build
	Pulls  []PullBuild
	// Truth has the flaky and broken tests. All others are healthy, the cured and mended ones too.
	Truth map[string]ci.State
	// BrokenFrom is the start of each broken test's first bad run in Job.
	BrokenFrom map[string]time.Time
}

// PullBuild is a run on a pull request, with the cause of each failed test.
type PullBuild struct {
	simulate.Build
	Causes map[string]Cause
}

type plantedFault struct {
	simulate.Fault
	cause Cause
}

// trialPlan is a trial in the making.
type trialPlan struct {
	simulate.Scenario
	random *rand.Rand
	tests  []string
	// planted are the faults of the branch, and the others are among them.
	planted, outages, breakages, mended, flakes []plantedFault
}

// New plants 24 flakes of 4% to 30%, 6 cured ones of 10% to 30%, 8 breakages of which 3 are in
// flaky tests, 4 mended ones, and 3 outages. Of the flakes, one or two have generic text, 4 vary in
// a word, and 3 pass on retry.
func New(seed uint64, end time.Time) Trial {
	const span = (Runs - 1) * time.Hour
	random := rand.New(rand.NewPCG(seed, 1<<32))
	p := trialPlan{Scenario: simulate.Scenario{Seed: seed, Repo: simulate.DemoRepo, End: end, Span: span}, random: random}
	for i := range Tests {
		p.tests = append(p.tests, "Test_"+strings.ReplaceAll(simulate.Phrase(i, 2), " ", "_"))
	}
	p.Jobs = []simulate.Job{{Name: Job, Kind: ci.Periodic, Every: time.Hour, Suite: "suite", Tests: p.tests}}
	order := random.Perm(Tests)
	take := func(n int) (tests []string) {
		for _, i := range order[:n] {
			tests = append(tests, p.tests[i])
		}
		order = order[n:]
		return tests
	}
	t := Trial{Truth: map[string]ci.State{}, BrokenFrom: map[string]time.Time{}}
	for range 3 {
		began := p.hours(5, Runs-10)
		p.outages = append(p.outages, p.plant(Outage, simulate.Fault{Began: began + 30*time.Minute, Ended: began - p.hours(0, 2) - 30*time.Minute, Rate: 0.9, Text: simulate.UnreachableAPI}))
	}
	flaky := take(24)
	for _, test := range append(take(5), flaky[:3]...) {
		age := p.hours(5, 80)
		t.Truth[test], t.BrokenFrom[test] = ci.Broken, end.Add(-age)
		// Pull requests can meet it before the branch's next run does.
		p.breakages = append(p.breakages, p.plant(Breakage, simulate.Fault{Tests: []string{test}, Began: age + p.partOf(time.Hour), Rate: 1}))
	}
	for _, test := range take(4) {
		ended := p.hours(10, 200)
		p.mended = append(p.mended, p.plant(Breakage, simulate.Fault{Tests: []string{test}, Began: ended + p.hours(1, 40), Ended: ended, Rate: 1}))
	}
	for _, test := range take(6) {
		p.plant(Flake, simulate.Fault{Tests: []string{test}, Began: span, Ended: p.hours(100, 200), Rate: 0.1 + 0.2*random.Float64()})
	}
	for i, test := range flaky {
		if t.Truth[test] == "" {
			t.Truth[test] = ci.Flaky
		}
		cause, fault := Flake, simulate.Fault{Tests: []string{test}, Began: span, Rate: 0.04 + 0.26*random.Float64(), Retried: i >= 21}
		switch {
		case i == 3 || i == 4 && random.IntN(2) == 0:
			cause, fault.Text = GenericFlake, genericFailure
		case i >= 5 && i < 9:
			cause, fault.Text = VaryingFlake, simulate.OnRandomNode(simulate.DistinctFailure(random.Uint64()))
		}
		p.flakes = append(p.flakes, p.plant(cause, fault))
	}
	t.Branch, t.Pulls = p.Builds(), p.playPulls()
	return t
}

// plant gives a fault with no text one of its own.
func (p *trialPlan) plant(cause Cause, fault simulate.Fault) plantedFault {
	if fault.Text == nil {
		fault.Text = simulate.DistinctFailure(p.random.Uint64())
	}
	p.Faults, p.planted = append(p.Faults, fault), append(p.planted, plantedFault{fault, cause})
	return plantedFault{fault, cause}
}

func (p *trialPlan) hours(least, most int) time.Duration {
	return time.Duration(least+p.random.IntN(most-least+1)) * time.Hour
}

func (p *trialPlan) partOf(whole time.Duration) time.Duration {
	return time.Duration(p.random.Int64N(int64(whole))).Truncate(time.Second)
}
