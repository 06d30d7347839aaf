package quarantine

import (
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/verdict"
)

const (
	got7     = "crate_test.go:31: pears in the crate: got 7, want 8"
	got0     = "crate_test.go:31: pears in the crate: got 0, want 8"
	refused  = "dial tcp: lookup ledger.orchard.svc: no such host"
	timedOut = "crate_test.go:40: timed out after 30s"
)

// failure is of a pull request, or with 0 of a mainline.
func failure(run int64, pull int, test int32, text string) Failure {
	f := Failure{Occurrence: verdict.Occurrence{Test: test, Symptom: cluster.SymptomOf("TestCrate", text)}, RunID: run, Mainline: pull == 0}
	if pull != 0 {
		f.Change.Pulls = []int{pull}
	}
	return f
}

func with(f Failure, finding ci.Finding) Failure {
	f.Finding = finding
	return f
}

func TestWhatAQuarantineCovers(t *testing.T) {
	roaming := func(text string) []Failure {
		return []Failure{failure(1, 0, 1, text), failure(2, 0, 2, text), failure(3, 0, 3, text)}
	}
	for name, c := range map[string]struct {
		cluster []Failure
		suspect Failure
		covered bool
	}{
		"its only failure, for that very change":   {[]Failure{failure(1, 5, 1, got7)}, failure(1, 5, 1, got7), true},
		"a change's earlier push of another value": {[]Failure{failure(1, 5, 1, got7), failure(2, 5, 1, got0)}, failure(3, 5, 1, got0), false},
		"one change's many pushes beside two changes": {
			[]Failure{failure(1, 5, 1, got0), failure(2, 5, 1, got0), failure(3, 5, 1, got0), failure(4, 6, 1, got7), failure(5, 7, 1, got7)}, failure(9, 9, 1, got0), false},
		"a flake that only its own change has had": {[]Failure{failure(1, 0, 1, got7), with(failure(2, 5, 1, got0), ci.ProvenFlake)}, failure(3, 5, 1, got0), false},
		"another test that one change saw fail so": {[]Failure{failure(1, 0, 1, got7), failure(2, 5, 2, got7)}, failure(9, 9, 2, got7), true},
		"the same, for that change":                {[]Failure{failure(1, 0, 1, got7), failure(2, 5, 2, got7)}, failure(9, 5, 2, got7), false},
		"another test with a near match":           {[]Failure{failure(1, 0, 1, got7), failure(2, 5, 2, got0)}, failure(9, 9, 2, got0), false},
		"what an aborted run had":                  {[]Failure{failure(1, 5, 1, got7), with(failure(2, 0, 1, got0), ci.InAborted)}, failure(9, 9, 1, got0), false},
		"a named cause in a fourth test":           {roaming(refused), failure(9, 9, 4, refused), true},
		"a time-out in a fourth test":              {roaming(timedOut), failure(9, 9, 4, timedOut), false},
		"a cause that keeps to three tests": {
			[]Failure{failure(1, 0, 1, refused), failure(1, 0, 2, refused), failure(1, 0, 3, refused)}, failure(9, 9, 4, refused), false},
	} {
		if objection := Choose(c.cluster).Objector().Objection(c.suspect, 1); (objection == "") != c.covered {
			t.Errorf("%s: the objection is %q", name, objection)
		}
	}
}

func TestAChangeThatSpreadsTheCauseOverManyTestsIsNotCovered(t *testing.T) {
	failures := []Failure{failure(1, 0, 1, refused), failure(2, 0, 2, refused), failure(3, 0, 3, refused)}
	for run := range int64(10) {
		for test := range int32(30) {
			failures = append(failures, failure(10+run, 5, 1+test, refused))
		}
	}
	choice, suspect := Choose(failures), failure(99, 9, 1, refused)
	if len(choice.Sightings) != 3 || choice.Objector().Objection(suspect, 4) != "" || choice.Objector().Objection(suspect, 5) == "" {
		t.Errorf("it has %d sightings, for up to %d tests", len(choice.Sightings), choice.MaxTests)
	}
	for test := range int32(30) {
		failures = append(failures, failure(50, 0, 1+test, refused))
	}
	if objection := Choose(failures).Objector().Objection(suspect, 30); objection != "" {
		t.Errorf("though a mainline has had as many: %s", objection)
	}
}

func TestOnlyAChangeOfItsCauseMovesAQuarantine(t *testing.T) {
	now := time.Date(2025, 3, 20, 0, 0, 0, 0, time.UTC)
	q := ci.Quarantine{Until: now.Add(DefaultTerm), Standing: ci.CauseBroken}
	if q = Review(q, ci.CauseBroken, now); q.IsBreakage() {
		t.Error("what was broken from the start is news")
	}
	q = Review(Review(q, "", now), ci.CauseBroken, now)
	q = Review(Review(q, "", now), ci.CauseBroken, now.Add(time.Hour))
	if !q.IsBreakage() || !q.Broke.Equal(now) || !q.InForce(now) {
		t.Errorf("after two breakages it is %+v", q)
	}
	if q = Review(q, ci.CauseFixed, now); q.InForce(now) || q.Ending != ci.EndedByFix {
		t.Errorf("after its fix it is %+v", q)
	}
}

func TestThePolicyWantsUnrelatedWitnessesOfATextThatSaysSomething(t *testing.T) {
	now := time.Date(2025, 3, 20, 0, 0, 0, 0, time.UTC)
	flake := func(text string, pulls ...int) Flake {
		flake := Flake{LastSeen: now, Owners: []string{"pickers"}}
		for run, pull := range pulls {
			flake.Failures = append(flake.Failures, with(failure(int64(run), pull, 1, text), ci.ProvenFlake))
		}
		return flake
	}
	old := flake(got7, 0, 0, 0)
	old.LastSeen = now.Add(-8 * day)
	for name, c := range map[string]struct {
		flake Flake
		owner string
	}{
		"main and two changes":     {flake(got7, 0, 5, 6), "pickers"},
		"three pushes of one":      {flake(got7, 5, 5, 5), ""},
		"bare text":                {flake("exit status 1", 0, 0, 0), ""},
		"not seen for over a week": {old, ""},
	} {
		if terms, choice := (Policy{Max: 1, Term: day}).Decide(c.flake, now); terms.Owner != c.owner || (len(choice.Sightings) > 0) != (c.owner != "") {
			t.Errorf("%s: got %+v with %d sightings", name, terms, len(choice.Sightings))
		}
	}
}
