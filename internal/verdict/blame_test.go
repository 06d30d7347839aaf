package verdict

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

func TestBlame(t *testing.T) {
	const day, usual = 24 * time.Hour, "cannot mount the basket on node amber after <duration>"
	now := time.Date(2025, 3, 20, 12, 0, 0, 0, time.UTC)
	onPull := Suspect{Occasion: Occasion{Started: now, Presubmit: true, Pulls: []int{7}, Branch: "main", Commit: "base", Test: subject, Finding: ci.Unexplained,
		Wording: WordingOf(usual)}}
	suspect := func(change func(*Suspect)) Suspect { s := onPull; change(&s); return s }
	seen := func(ago time.Duration, then, present ci.State, changes ...func(*Sighting)) Sighting {
		s := Sighting{Occasion: Occasion{Started: now.Add(-ago), Branch: "main", Test: subject, Wording: onPull.Wording},
			Run: ci.BuildLink{RunID: int64(ago)}, NextRun: 1, NextStarted: now.Add(time.Minute - ago), Then: then, Now: present}
		for _, change := range changes {
			change(&s)
		}
		return s
	}
	in := func(finding ci.Finding) func(*Sighting) {
		return func(s *Sighting) { s.Finding, s.Outage = finding, s.Outage || finding.InOutage() }
	}
	pull := func(numbers ...int) func(*Sighting) {
		return func(s *Sighting) { s.Presubmit, s.Pulls, s.Finding = true, numbers, ci.Unexplained }
	}
	ofTest := func(id int32) func(*Sighting) { return func(s *Sighting) { s.Test = id } }
	worded := func(word, other string) func(*Sighting) {
		return func(s *Sighting) { s.Wording = WordingOf(strings.Replace(usual, word, other, 1)) }
	}
	// before links a sighting to the one in its history's next run, or with 0 makes it the latest.
	before := func(ago time.Duration) func(*Sighting) { return func(s *Sighting) { s.NextRun = int64(ago) } }
	byPulls := func(numbers ...int) (all []Sighting) {
		for i, number := range numbers {
			all = append(all, seen(time.Duration(i+1)*time.Hour, ci.Passing, ci.Passing, pull(number)))
		}
		return all
	}
	watched := suspect(func(s *Suspect) { s.BranchRuns = WatchfulRuns })
	generic := func(finding ci.Finding) Suspect {
		return suspect(func(s *Suspect) {
			s.Generic, s.TestFailsElsewhere, s.Finding, s.Outage = true, true, finding, finding.InOutage()
		})
	}
	flakeOf := func(ago time.Duration, changes ...func(*Sighting)) Sighting {
		return seen(ago, ci.Flaky, ci.Flaky, changes...)
	}
	outage := func(ago time.Duration, tests int32) (all []Sighting) {
		for id := range tests {
			all = append(all, seen(ago, ci.Passing, ci.Passing, in(ci.InOutage), ofTest(5+id)))
		}
		return all
	}
	failsAll := suspect(func(s *Suspect) { s.Finding, s.Outage = ci.InOutage, true })
	flake, broken := seen(3*day, ci.Flaky, ci.Flaky), seen(time.Hour, ci.Broken, ci.Broken)
	for _, test := range []struct {
		why       string
		suspect   Suspect
		sightings []Sighting
		want      ci.Blame
	}{
		{"never seen", onPull, nil, ci.BlameNew},
		{"a flake of the branch", onPull, []Sighting{flake}, ci.BlameKnownFlake},
		{"a broken branch", onPull, []Sighting{broken}, ci.BlameAlreadyBroken},
		{"the branch's latest run", onPull, []Sighting{seen(time.Hour, ci.Unknown, ci.Unknown)}, ci.BlameAlreadyBroken},
		{"a rare flake", onPull, []Sighting{seen(2*day, ci.Unknown, ci.Passing)}, ci.BlameKnownFlake},
		{"a rare flake long ago", onPull, []Sighting{seen(20*day, ci.Unknown, ci.Passing)}, ci.BlameUnknown},
		{"generic text", suspect(func(s *Suspect) { s.Generic, s.TestFailsElsewhere = true, true }), []Sighting{flake, broken}, ci.BlameUnknown},
		{"a loose match", onPull, []Sighting{seen(day, ci.Flaky, ci.Flaky, worded("mount the basket", "weigh"))}, ci.BlameUnknown},
		{"the branch broke after the merge", onPull, []Sighting{seen(-3*time.Hour, ci.Broken, ci.Passing)}, ci.BlameNew},
		{"the branch ran the same base later", onPull, []Sighting{seen(-time.Hour, ci.Unknown, ci.Passing, func(s *Sighting) { s.Commit = "base" })}, ci.BlameAlreadyBroken},
		{"a fixed fault is back", onPull, []Sighting{seen(4*day, ci.Broken, ci.Passing), seen(5*day, ci.Unknown, ci.Passing)}, ci.BlameNew},
		{"a fault fixed just now", onPull, []Sighting{seen(5*time.Hour, ci.Broken, ci.Passing)}, ci.BlameUnknown},
		{"broken on another branch", onPull, []Sighting{seen(time.Hour, ci.Broken, ci.Broken, func(s *Sighting) { s.Branch = "release" })}, ci.BlameUnknown},
		{"one other test", onPull, []Sighting{seen(day, ci.Flaky, ci.Flaky, ofTest(2))}, ci.BlameUnknown},
		{"a cause that roams", onPull, []Sighting{seen(day, ci.Flaky, ci.Flaky, ofTest(2)), seen(2*day, ci.Flaky, ci.Flaky, ofTest(3))}, ci.BlameKnownFlake},
		{"its own earlier runs and batches", onPull, []Sighting{seen(day, ci.Flaky, ci.Flaky, pull(7), in(ci.ProvenFlake)), seen(time.Hour, "", "", pull(3, 7))}, ci.BlameNew},
		{"one other pull request, twice", onPull, []Sighting{seen(day, "", "", pull(3)), seen(time.Hour, "", "", pull(3, 4))}, ci.BlameUnknown},
		{"two other pull requests", onPull, []Sighting{seen(day, "", "", pull(3)), seen(time.Hour, "", "", pull(4))}, ci.BlameKnownFlake},
		{"another's retest passed", onPull, []Sighting{seen(day, ci.Flaky, ci.Flaky, pull(3), in(ci.ProvenFlake))}, ci.BlameKnownFlake},
		{"a flake that it may have brought", suspect(func(s *Suspect) { s.Finding = ci.ProvenFlake }), nil, ci.BlameUnknown},
		{"an outage nearby", onPull, outage(-time.Hour, 5), ci.BlameInfrastructure},
		{"an outage whose words vary", onPull, slices.Repeat([]Sighting{seen(time.Hour, ci.Passing, ci.Passing, in(ci.InOutage), worded("amber", "jade")),
			seen(time.Hour, ci.Passing, ci.Passing, in(ci.InOutage), worded("amber", "onyx")), seen(time.Hour, ci.Passing, ci.Passing, in(ci.InOutage), worded("amber", "ruby"))}, 2), ci.BlameInfrastructure},
		{"one word off an outage", onPull, slices.Repeat([]Sighting{seen(time.Hour, ci.Passing, ci.Passing, in(ci.InOutage), worded("mount", "fill"))}, 5), ci.BlameUnknown},
		{"another pull request failed everything", onPull, slices.Repeat([]Sighting{seen(time.Hour, "", "", pull(3), in(ci.InOutage))}, 5), ci.BlameUnknown},
		{"two others did", onPull, slices.Repeat([]Sighting{seen(time.Hour, "", "", pull(3), in(ci.InOutage)), seen(2*time.Hour, "", "", pull(4), in(ci.InOutage))}, 5), ci.BlameInfrastructure},
		{"one other and this one did", failsAll, slices.Repeat([]Sighting{seen(time.Hour, "", "", pull(3), in(ci.InOutage))}, 5), ci.BlameInfrastructure},
		{"an old outage of two others recurs", failsAll, slices.Repeat([]Sighting{seen(9*day, "", "", pull(3), in(ci.InOutage)), seen(9*day+time.Hour, "", "", pull(4), in(ci.InOutage))}, 5), ci.BlameInfrastructure},
		{"one other failed everything long ago", failsAll, slices.Repeat([]Sighting{seen(9*day, "", "", pull(3), in(ci.InOutage))}, 5), ci.BlameUnknown},
		{"an outage that recurs", failsAll, outage(5*day, 5), ci.BlameInfrastructure},
		{"another test's own failure during an outage", onPull, outage(time.Hour, 1), ci.BlameUnknown},
		{"it fails everything as one test did during an outage", failsAll, outage(5*day, 1), ci.BlameUnknown},
		{"it was merged just before an outage", onPull, []Sighting{seen(-time.Hour, ci.Passing, ci.Passing, in(ci.InOutage))}, ci.BlameNew},
		{"an outage that each test words in its own way", failsAll, []Sighting{seen(-time.Hour, ci.Passing, ci.Passing, in(ci.InOutage))}, ci.BlameInfrastructure},
		{"a flake that also struck during an outage", onPull, []Sighting{flake, flakeOf(time.Hour, in(ci.InOutage))}, ci.BlameKnownFlake},
		{"one word off a flake that always reads the same", onPull, []Sighting{flakeOf(day, worded("mount", "fill")), flakeOf(2*day, worded("mount", "fill"))}, ci.BlameUnknown},
		{"a flake whose words vary", onPull, []Sighting{flakeOf(day, worded("amber", "jade")), flakeOf(2*day, worded("amber", "onyx"))}, ci.BlameKnownFlake},
		{"like words in other tests", onPull, []Sighting{flakeOf(day, ofTest(2), worded("amber", "jade")), flakeOf(2*day, ofTest(3), worded("amber", "onyx"))}, ci.BlameUnknown},
		{"a text that keeps to two other tests", onPull, []Sighting{flakeOf(day, ofTest(2)), flakeOf(2*day, ofTest(2)), flakeOf(day, ofTest(3)), flakeOf(3*day, ofTest(3))}, ci.BlameUnknown},
		{"a cause that broke two other tests", onPull, slices.Repeat([]Sighting{seen(day, ci.Broken, ci.Broken, ofTest(2)), seen(day, ci.Broken, ci.Broken, ofTest(3))}, 3), ci.BlameAlreadyBroken},
		{"an outage long ago", onPull, []Sighting{seen(5*day, ci.Passing, ci.Passing, in(ci.InOutage))}, ci.BlameUnknown},
		{"it alone fails everything", failsAll, nil, ci.BlameUnknown},
		{"an outage of the branch", suspect(func(s *Suspect) { s.Presubmit, s.Pulls, s.Finding = false, nil, ci.InOutage }), nil, ci.BlameInfrastructure},
		{"its outage passed on a retest", generic(ci.ProvenOutage), nil, ci.BlameInfrastructure},
		{"an outage of pull requests that lasted", failsAll, slices.Repeat([]Sighting{seen(time.Hour, ci.Broken, ci.Broken, pull(3), in(ci.InOutage), in(ci.Counted))}, 5), ci.BlameInfrastructure},
		{"a breakage of most tests", failsAll, slices.Repeat([]Sighting{seen(time.Hour, ci.Broken, ci.Broken, in(ci.InOutage), in(ci.Counted))}, 5), ci.BlameAlreadyBroken},
		{"most tests broke after its merge", failsAll, slices.Repeat([]Sighting{seen(-time.Hour, ci.Passing, ci.Passing, in(ci.InOutage), in(ci.Counted))}, 5), ci.BlameUnknown},
		{"generic text that passed on a retest", generic(ci.ProvenFlake), []Sighting{flake}, ci.BlameKnownFlake},
		{"generic text that only it has had", generic(ci.ProvenFlake), nil, ci.BlameUnknown},
		{"generic text while the branch was down too", generic(ci.InOutage), []Sighting{seen(time.Hour, "", "", in(ci.InOutage))}, ci.BlameInfrastructure},
		{"generic text of an old outage", generic(ci.InOutage), []Sighting{seen(2*day, "", "", in(ci.InOutage))}, ci.BlameUnknown},
		{"generic text with which another failed everything", generic(ci.InOutage), []Sighting{seen(time.Hour, "", "", pull(3), in(ci.InOutage))}, ci.BlameUnknown},
		{"other faults teach no variety", onPull, []Sighting{flakeOf(day, worded("mount", "fill")), flakeOf(2*day, pull(3), worded("mount", "lift")), flakeOf(3*day, pull(4), worded("mount", "drop"))}, ci.BlameUnknown},
		{"a mistake that failed others again and again", onPull, byPulls(3, 3, 4, 4, 5), ci.BlameUnknown},
		{"a flake that struck one of them twice", onPull, byPulls(3, 3, 4, 5, 6), ci.BlameKnownFlake},
		{"a mistake that the branch never shows", watched, byPulls(3, 4, 5), ci.BlameUnknown},
		{"a flake of presubmits alone", watched, byPulls(1, 2, 3, 4, 5), ci.BlameKnownFlake},
		{"no pull request has passed since", watched, []Sighting{seen(time.Hour, "", "", pull(3), before(0)), seen(2*time.Hour, "", "", pull(4), before(time.Hour))}, ci.BlameAlreadyBroken},
		{"a flaky test has just broken", onPull, []Sighting{flakeOf(time.Hour, before(0)), flakeOf(2*time.Hour, before(time.Hour))}, ci.BlameAlreadyBroken},
		{"a flake in the branch's latest run", onPull, []Sighting{flakeOf(time.Hour, before(0)), flake}, ci.BlameKnownFlake},
		{"a fault that was reverted at once is back", onPull, []Sighting{flakeOf(2 * day), flakeOf(3*day, before(2*day))}, ci.BlameNew},
		{"a base from before the fix", onPull, []Sighting{seen(5*time.Hour, ci.Broken, ci.Passing, func(s *Sighting) { s.Commit = "base" })}, ci.BlameAlreadyBroken},
		{"a cured flake is back on the branch", onPull, []Sighting{seen(day, ci.Unknown, ci.Passing), seen(20*day, ci.Flaky, ci.Passing)}, ci.BlameKnownFlake},
		{"a rule", suspect(func(s *Suspect) { s.Finding = ci.Infrastructure }), nil, ci.BlameInfrastructure},
	} {
		got := Blame(test.suspect, test.sightings)
		if got.Blame != test.want || got.Reason == "" || strings.Contains(got.Reason, "%!") {
			t.Errorf("%s: got %+v, want %s", test.why, got, test.want)
		}
		if test.want.Excused() && len(test.sightings) > 0 && len(got.Evidence) == 0 {
			t.Errorf("%s: no evidence", test.why)
		}
	}
}

func TestWordsMayDifferOnlyWhereTheyAreKnownToVary(t *testing.T) {
	const long = "the cart was not loaded before the gate closed, and the driver left with pears, plums, quinces, figs and no papers at all"
	onNodes := []string{"cannot mount the basket on amber-east", "cannot mount the basket on jade-west", "cannot mount the basket on onyx-north"}
	for _, test := range []struct {
		suspect string
		seen    []string
		want    bool
	}{
		{"lost worker2 at <time>, pod web-7d9x2k", []string{"lost worker1 at <n>, pod web-b4qq8z"}, true},
		{"did not load, and did not leave", []string{"did not load, and did leave"}, false},
		{"lost master1", []string{"lost worker1"}, false},
		{strings.Replace(long, "not ", "", 1), []string{long}, false},
		{"nil map\n  at cart.Load\n  at cart.Run", []string{"nil map\n  at cart.Load\n  at cart.Retry"}, true},
		{"nil map\n  at cart.Weigh", []string{"nil map\n  at cart.Load"}, false},
		{"cannot mount the basket on ruby-south", onNodes, true},
		{"cannot fill the basket on ruby-south", onNodes, false},
		{"cannot fill the basket on jade-west", onNodes, false},
		{"cannot mount the spare basket on jade-west", onNodes, false},
		{"cannot mount the spare basket on ruby-south", onNodes, false},
		{"cannot drop it", []string{"cannot lift it", "cannot fill it", "cannot lift it"}, false},
	} {
		var sightings []*Sighting
		for _, text := range test.seen {
			sightings = append(sightings, &Sighting{Occasion: Occasion{Wording: WordingOf(text)}})
		}
		known := varietyOf(sightings)
		if got := slices.ContainsFunc(sightings, func(s *Sighting) bool { return known.allows(WordingOf(test.suspect), s.Wording) }); got != test.want {
			t.Errorf("%q: got %t", test.suspect, got)
		}
	}
}

func TestRateIntervals(t *testing.T) {
	for counts, want := range map[[2]int]Rate{{0, 10}: {0, 0, 0.2775}, {5, 10}: {0.5, 0.2366, 0.7634}, {10, 10}: {1, 0.7225, 1}, {0, 0}: {0, 0, 1}} {
		got := RateOf(counts[0], counts[1])
		if math.Abs(got.Estimate-want.Estimate)+math.Abs(got.Low-want.Low)+math.Abs(got.High-want.High) > 0.001 {
			t.Errorf("%v: got %v, want %v", counts, got, want)
		}
	}
}

func TestANameThatFailsAndPassesInEveryRunIsFlagged(t *testing.T) {
	always := Standing{State: ci.Flaky, Runs: 12, Failures: 12, Flakes: 12}
	mostly := Standing{State: ci.Flaky, Runs: 13, Failures: 12, Flakes: 12}
	if !strings.Contains(always.Reason(), "share this name") || mostly.MayCollide() {
		t.Errorf("got %q and %q", always.Reason(), mostly.Reason())
	}
}

func TestConfinement(t *testing.T) {
	for want, spread := range map[string][]Spread{
		"branch release-1.2":          {{"e2e", "release-1.2", 30, 10}, {"e2e", "main", 60, 0}},
		"job e2e-arm":                 {{"e2e-arm", "main", 30, 10}, {"e2e", "main", 60, 0}},
		`the jobs with "windows"`:     {{"t-windows-3.9", "", 30, 6}, {"t-windows-3.11", "", 30, 5}, {"t-linux-3.9", "", 60, 0}},
		"2 jobs":                      {{"a", "", 30, 6}, {"b", "", 30, 5}, {"c", "", 60, 0}},
		"nothing: too few to say":     {{"a", "", 30, 2}, {"b", "", 30, 0}},
		"nothing: it strikes all":     {{"a", "", 30, 20}, {"b", "", 30, 1}},
		"nothing: nothing was struck": nil,
	} {
		got := Confinement(spread)
		if strings.HasPrefix(want, "nothing") != (got == "") || got != "" && !strings.Contains(got, "confined to "+want) {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}
