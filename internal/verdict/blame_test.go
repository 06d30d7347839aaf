package verdict

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/verdict/mainline"
)

const (
	basketText = "cart_test.go:9: cannot mount the basket on shelf-a/top"
	otherText  = "till_test.go:3: the drawer is stuck"
)

// story is a history in words, one run an hour, oldest first. A run is who ran, then what came of it.
//
// Who: m the mainline in the suspect's job, w in another job, r another branch, u a job with no branch,
// ? an unknown change, and a number that pull request. The suspect's own is 7.
//
// What: . a pass, - the test did not run, F the suspect's failure, R that and a pass of the same code, N that and a
// namesake's pass, X another failure, O an outage, B an outage that lasted, A an aborted run, and a to e the failure in another test.
//
// @ puts a run on the suspect's base, = on its head, + a minute after the last, and *N repeats it.
// "9d" lets nine days go by, and the suspect's run is at | or last.
type story struct {
	runs string
	// text is the suspect's, and self what else is known of it: R, O, or m for a run of the mainline.
	text, self string
}

var storyRun = regexp.MustCompile(`^(\d+|[mwru?])([-.A-Za-z]+)(@?)(=?)(?:\*(\d+))?$`)

const baseCommit = "abcdef01234567890abcdef01234567890abcdef"

func (s story) blame() Accusation {
	at, symptom := time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC), cluster.SymptomOf("TestCart", cmp.Or(s.text, basketText))
	run := &Trial{Side: OwnChange, Change: ci.Change{Pulls: []int{7}, Heads: []string{"head"}}, Link: ci.BuildLink{Job: "unit", Commit: baseCommit}, Outage: s.self == "O"}
	suspect := Suspect{Occurrence: Occurrence{Test: subject, Symptom: symptom, Finding: map[string]ci.Finding{"R": ci.ProvenFlake, "O": ci.InOutage}[s.self]}}
	if s.self == "m" {
		run.Side, run.Change = Mainline, ci.Change{}
	}
	for word := range strings.FieldsSeq(s.runs + " |") {
		days, isGap := strconv.Atoi(strings.TrimSuffix(word, "d"))
		switch {
		case word == "|":
			at = at.Add(time.Hour)
			run.Link.Started = cmp.Or(run.Link.Started, at)
		case isGap == nil:
			at = at.AddDate(0, 0, days)
		default:
			if after, atOnce := strings.CutPrefix(word, "+"); atOnce {
				word, at = after, at.Add(time.Minute-time.Hour)
			}
			parts := storyRun.FindStringSubmatch(word)
			times, _ := strconv.Atoi(cmp.Or(parts[5], "1"))
			for range times {
				at = at.Add(time.Hour)
				suspect.addRun(storyTrial(parts, at), parts[2], run.Link.Started.IsZero())
			}
		}
	}
	return Blame(run, suspect)
}

func storyTrial(parts []string, at time.Time) *Trial {
	who := parts[1]
	t := &Trial{Link: ci.BuildLink{RunID: at.Unix(), Job: "unit", Build: "b", Started: at}, History: int32(who[0]), Nearest: who != "w",
		Side: map[string]Side{"m": Mainline, "w": Mainline, "r": OtherBranch, "u": UnknownBranch, "?": UnknownChange}[who], Outage: strings.ContainsAny(parts[2], "OB")}
	if pull, err := strconv.Atoi(who); err == nil {
		t.History, t.Side, t.Change = 0, OtherChange, ci.Change{Pulls: []int{pull}, Heads: []string{at.String()}}
		if pull == 7 {
			t.Side = OwnChange
		}
	}
	if parts[3] != "" && t.Side == Mainline {
		t.Link.Commit = baseCommit[:14] // As the version of a downloaded build gives it.
	} else if parts[3] != "" {
		t.Link.Commit = baseCommit
	}
	if parts[4] != "" {
		t.Change.Heads = []string{"head"}
	}
	return t
}

func (s *Suspect) addRun(t *Trial, results string, isEarlier bool) {
	if isEarlier && results != "A" {
		if s.Recent = append(s.Recent, t); results[0] != '-' {
			s.Trials = append(s.Trials, t)
		}
	}
	for _, result := range strings.Trim(results, ".-") {
		seen := Sighting{t, Occurrence{Test: subject, Symptom: s.Symptom, Collision: result == 'N',
			Finding: map[rune]ci.Finding{'R': ci.ProvenFlake, 'N': ci.ProvenFlake, 'O': ci.InOutage, 'A': ci.InAborted}[result]}}
		if result == 'X' {
			seen.Symptom = cluster.SymptomOf("TestCart", otherText)
		} else if result >= 'a' {
			if seen.Test = result; t.Outage {
				seen.Finding = ci.InOutage
			}
		}
		s.Sightings = append(s.Sightings, seen)
	}
}

func TestBlame(t *testing.T) {
	const isNew, flake, broken, infrastructure, unknown = ci.BlameNew, ci.BlameKnownFlake, ci.BlameAlreadyBroken, ci.BlameInfrastructure, ci.BlameUnknown
	const flaky, bare, timeOut = "m. mF m.*2 mF m.*3 mF m. ", "exit status 1", "Error: Timeout of 2000ms exceeded. Ensure that the promise resolves."
	for _, test := range []struct {
		why string
		story
		want   ci.Blame
		reason string
	}{
		{"never seen", story{runs: "m.*9"}, isNew, "had not failed off this change"},
		{"seen only on itself", story{runs: "m.*9 7F 7F"}, isNew, "had not failed off this change"},
		{"a flaky test fails in a new way", story{runs: "mX m. mX m."}, isNew, "read otherwise"},
		{"a flake of the mainline", story{runs: flaky}, flake, "comes and goes"},
		{"a flake in its latest run", story{runs: flaky + "mF"}, flake, "has not passed the test since"},
		{"a flake of another job", story{runs: "wF w. m. wF w. m."}, flake, "comes and goes"},
		{"a rare flake", story{runs: "m.*9 mF m.*40"}, flake, "was seen elsewhere"},
		{"a rare flake long ago", story{runs: "mF m. 9d m."}, unknown, "too long ago"},
		{"a flake of a weekly job", story{runs: "mF 7d m. 7d mF 7d m. 2d"}, flake, "comes and goes"},
		{"a cured flake is back", story{runs: flaky + flaky + "m.*60"}, isNew, "had stopped"},
		{"a rare flake that it meets run after run", story{runs: "mF m.*30 mF m.*30 7F 7F"}, unknown, "3 failures of this change in a row"},
		{"a common flake that it meets run after run", story{runs: flaky + "7F 7F"}, flake, "comes and goes"},

		{"a broken mainline", story{runs: "m.*9 mF*3"}, broken, "has not passed the test since"},
		{"the mainline has just broken", story{runs: "m.*9 mF"}, broken, "has not passed the test since"},
		{"it met the breakage before the mainline did", story{runs: "m.*9 7F mF"}, broken, "has not passed the test since"},
		{"a flaky test has broken in a new way", story{runs: "mX m. mX m. mF"}, broken, "has not passed the test since"},
		{"broken in another job, with none of its own", story{runs: "w. wF*3"}, broken, "has not passed the test since"},
		{"broken in another job while its own is green", story{runs: "wF m. wF m. wF m."}, unknown, "has passed in this job"},
		{"the mainline broke after the merge", story{runs: "m.*9 | mF*3"}, isNew, "30 days before"},
		{"the mainline ran the same base later", story{runs: "m.*9 | mF@"}, broken, "on this run's base"},
		{"a base from before the fix", story{runs: "m. mF@ mF m.*3"}, broken, "on this run's base"},
		{"a fault that was fixed just now", story{runs: "m. mF*2 m.*3"}, unknown, "only just before"},
		{"a fixed fault is back", story{runs: "m. 3F mF*2 4F 5F m. 2d m."}, isNew, "is back"},
		{"a fault that was fixed twice is back", story{runs: "mF*3 m.*4 mF*3 m. 2d m."}, isNew, "is back"},
		{"a reverted change is offered again", story{runs: "m.*9 7F mF m.*4"}, isNew, "had the failure first"},
		{"it was reverted with its new test", story{runs: "m-*9 7F mF m-*3"}, isNew, "had the failure first"},
		{"it enables a broken test that the mainline skips", story{runs: "m.*9 mF*3 m-*3 2d"}, isNew, "is back"},
		{"the mainline runs only affected tests", story{runs: "m. m-*2 mF m- mF m-*5"}, broken, "has not passed the test since"},
		{"changes have passed since the mainline broke", story{runs: "mF*3 1. 2. 3. 4. 5."}, unknown, "has passed in this job"},
		{"it was landed and reverted twice", story{runs: "m. 3F mF m.*3 4F mF m. 2d"}, isNew, "is back"},
		{"it is offered again under another number", story{runs: "m.*9 3F mF m.*4 2d"}, isNew, "is back"},
		{"a flake that a change met before the mainline", story{runs: "m.*9 3F 3. mF m.*4"}, flake, "comes and goes"},
		{"a fixed fault goes on as a flake", story{runs: "mF*3 m. 3R m."}, flake, "was seen elsewhere"},

		{"one other change", story{runs: "4. 3F 5."}, unknown, "another change's own fault"},
		{"one other change, again and again", story{runs: "3F 4. 3F 5. 3F 6."}, unknown, "another change's own fault"},
		{"one other change, in a test that fails otherwise too", story{runs: "4X 8X 5. 3F 6."}, flake, "was seen elsewhere"},
		{"one other change, in a test that a third once broke", story{runs: "4X 4. 3F 6."}, unknown, "another change's own fault"},
		{"the same, where the mainline should have shown it", story{runs: "mX m.*2 mX m.*9 3F"}, unknown, "the branch passes the test"},
		{"one other change, whose retest passed", story{runs: "m.*9 3R"}, flake, "was seen elsewhere"},
		{"one other change, where a namesake passed", story{runs: "m.*9 3N"}, unknown, "the branch passes the test"},
		{"two other changes", story{runs: "3F 5. 4F 6."}, flake, "comes and goes"},
		{"a mistake that failed each until it was mended", story{runs: "3F 3F 3. 4F 4F 4."}, unknown, "another change's own fault"},
		{"a mistake that some made once, with no mainline", story{runs: "3F 3F 3. 4F 4. 5F 5."}, unknown, "another change's own fault"},
		{"a breakage that only changes met is back", story{runs: "9. 3F 4F 5F 9. 2d"}, isNew, "is back"},
		{"a mistake that the mainline never shows", story{runs: "m.*9 3F m. 8. 4F m. 9. 5F m."}, unknown, "the branch passes the test"},
		{"a flake that began after the mainline last ran", story{runs: "m.*20 1F 9. 2F 9. 3F 9. 4F 9."}, flake, "comes and goes"},
		{"a flake of changes alone", story{runs: "1F 9. 2F 9. m.*20 3F 9. 4F 9. 5F 9."}, flake, "comes and goes"},
		{"every change has met it since the mainline last ran", story{runs: "m.*9 1d 5. 3F 4F"}, broken, "2 other changes"},
		{"two have, just after the mainline passed", story{runs: "m.*9 3F 4F"}, unknown, "the branch passes the test"},
		{"three have", story{runs: "m.*9 3F 4F 5F"}, broken, "3 other changes"},
		{"a stack was pushed at once", story{runs: "m.*9 1d 3F +4F +5F"}, unknown, "the branch passes the test"},
		{"others are built on it", story{runs: "m.*9 7F 3F 4F"}, unknown, "had the failure first"},
		{"others are built on it, and it brought a flake", story{runs: "m.*9 7R 3R 4R"}, unknown, "had the failure first"},
		{"it is built on others, and the mainline has passed since", story{runs: "m.*9 3F 4F m."}, unknown, "the branch passes the test"},
		{"it tops a tall stack whose base is green", story{runs: "m.@ 1F 2F 3F 4F 5F 6F"}, unknown, "the branch passes the test"},
		{"the change that had it first was merged", story{runs: "4X m. 5.*9 3F", self: "m"}, unknown, "another change's own fault"},

		{"another branch", story{runs: "rF*3"}, unknown, "for another branch"},
		{"a job with no branch", story{runs: "uF*3"}, unknown, "which branch it tests"},
		{"changes that may be this one", story{runs: "?F ?F ?R"}, unknown, "tested another change"},
		{"aborted runs", story{runs: "m. mA m. mA"}, unknown, "was aborted"},

		{"one other test", story{runs: "m.a m. m.a m."}, unknown, "Another test"},
		{"a cause that roams", story{runs: "m.a m. m.b m. m.c m."}, flake, "other tests too"},
		{"a cause that keeps to its tests", story{runs: "m.abc*4"}, unknown, "Another test"},
		{"a new test meets a cause that broke others", story{runs: "m-abc*4"}, broken, "other tests too"},
		{"a new test meets a cause that was fixed", story{runs: "m-abc*4 m-*2 2d"}, unknown, "Another test"},
		{"a time-out that other tests share", story{runs: "m.a m. m.b m. m.c m.", text: timeOut}, unknown, "Another test"},
		{"the test's own time-out", story{runs: flaky, text: timeOut}, flake, "comes and goes"},

		{"bare text", story{runs: flaky + "mF*3", text: bare}, unknown, "says too little"},
		{"bare text that passed on a retest", story{runs: flaky, text: bare, self: "R"}, flake, "comes and goes"},
		{"bare text whose head passed before", story{runs: flaky + "7.@=", text: bare}, flake, "comes and goes"},
		{"bare text whose head passed on another base", story{runs: flaky + "7.=", text: bare}, unknown, "says too little"},
		{"a flake that it may have brought", story{runs: "m.*9", self: "R"}, unknown, "may have brought it"},

		{"it alone fails everything", story{runs: "m.*9", self: "O"}, unknown, "the change may be the cause"},
		{"so does one other, while the mainline is green", story{runs: "m.*9 3Oabc m.", self: "O"}, unknown, "has passed since"},
		{"so does one other, with no mainline", story{runs: "4X 3Oabc", self: "O"}, unknown, "another change's own fault"},
		{"so do two others, while the mainline is green", story{runs: "m.*9 3Oabc 4Oabc m.", self: "O"}, unknown, "has passed since"},
		{"so do two others, since the mainline last ran", story{runs: "m.*9 1d 3Oabc 4Oabc", self: "O"}, infrastructure, "2 other changes"},
		{"an outage that others met comes again", story{runs: "3Oabc 4Oabc 5Oabc 9.*50", self: "O"}, infrastructure, "comes and goes"},
		{"the mainline has passed since its outage", story{runs: "m. mOabc m.*5", self: "O"}, unknown, "has passed since"},
		{"the same code passed before", story{runs: "m. 7.@=", self: "O"}, infrastructure, "same code"},
		{"an outage of the mainline", story{runs: "m.*9 mOabc", self: "O"}, infrastructure, "has not passed the test since"},
		{"the mainline met the outage later", story{runs: "m.*9 | mOabc", self: "O"}, infrastructure, "part of an outage"},
		{"a lone failure of that outage", story{runs: "m.*9 | mOabc"}, infrastructure, "part of an outage"},
		{"its own fault went on during an outage after its merge", story{runs: "m.*9 | mO"}, isNew, "30 days before"},
		{"most tests broke after its merge", story{runs: "m.*9 | mB*5", self: "O"}, unknown, "the change may be the cause"},
		{"most tests are broken", story{runs: "m.*9 mB*5", self: "O"}, broken, "has not passed the test since"},
		{"bare text while the mainline is down too", story{runs: "m.*9 mO", text: bare, self: "O"}, infrastructure, "has not passed the test since"},
		{"bare text of an old outage", story{runs: "mO m. 2d", text: bare, self: "O"}, unknown, "says too little"},
	} {
		got := test.blame()
		if got.Blame != test.want || !strings.Contains(got.Reason, test.reason) || strings.Contains(got.Reason, "%") {
			t.Errorf("%s: got %s, %q; want %s, %q", test.why, got.Blame, got.Reason, test.want, test.reason)
		}
		if got.Blame.Excused() && len(got.Evidence) == 0 && test.reason != "same code" {
			t.Errorf("%s: no evidence", test.why)
		}
	}
}

func TestOnlyStrongExcusesHoldAmidManyUnexplainedFailures(t *testing.T) {
	for runs, holds := range map[string]bool{
		"m. mF*3": true, "mF m. mF m.": true, "3F 9. 4F 9. 5F 9.": true,
		"mF m.": false, "3F 9. 4F 9.": false, "m.a m. m.b m. m.c m.": false,
	} {
		excuse := story{runs: runs}.blame()
		if !excuse.Amid(manyUnexplained-1).Blame.Excused() || excuse.Amid(manyUnexplained).Blame.Excused() != holds {
			t.Errorf("%s: got %+v", runs, excuse)
		}
	}
}

func TestSides(t *testing.T) {
	known := mainline.Set{Named: true, Lines: []mainline.Line{{Branch: "main"}, {Branch: "release-1.2"}}, Defaults: map[string]string{"": "main"}}
	guessed := mainline.Set{Named: true, Guess: "work"}
	on := func(job, branch string) Subject {
		return Subject{Job: job, Place: mainline.Place{Branch: branch}, Unnamed: branch == ""}
	}
	change := func(base, branch string, pulls ...int) Subject {
		return Subject{Job: "unit", Place: mainline.Place{Branch: base, Presubmit: true}, Change: ci.Change{Pulls: pulls, Branch: branch}, Pushed: len(pulls) == 0 && branch != ""}
	}
	pull, pushed := Viewpoint{change("main", "tax", 7), true, known}, Viewpoint{change("main", "tax"), false, known}
	stacked := Viewpoint{change("cart", "tax", 7), true, known}
	for _, test := range []struct {
		why  string
		view Viewpoint
		run  Subject
		want Side
	}{
		{"the base, in any job", pull, on("e2e", "main"), Mainline},
		{"another mainline", pull, on("unit", "release-1.2"), OtherBranch},
		{"a change for another mainline", pull, change("release-1.2", "", 3), OtherBranch},
		{"its own branch", pull, change("main", "tax"), OwnChange},
		{"its own pull request", pushed, change("main", "tax", 7), OwnChange},
		{"a batch that holds it", pull, change("main", "", 3, 7), OwnChange},
		{"another branch", pushed, change("main", "cart"), OtherChange},
		{"the branch that it is merged into", stacked, change("main", "cart"), Mainline},
		{"the default branch under that", stacked, on("unit", "main"), Mainline},
		{"a change with no name", pull, change("main", ""), UnknownChange},
		{"any change, if it has no name", Viewpoint{change("main", ""), true, known}, change("main", "", 3), UnknownChange},
		{"no branch, in its own job", pull, on("unit", ""), Mainline},
		{"no branch, at its own commit", Viewpoint{Subject{Job: "unit", Place: pull.Place, Change: ci.Change{Heads: []string{"c1"}}}, false, known},
			Subject{Job: "unit", Commit: "c1", Unnamed: true}, OwnChange},
		{"no branch, in another job", pull, on("e2e", ""), UnknownBranch},
		{"no branch in the whole project", Viewpoint{change("", "", 7), false, mainline.Set{}}, on("e2e", ""), Mainline},
		{"the guess", Viewpoint{change("work", "tax"), false, guessed}, on("unit", "work"), GuessedBranch},
		{"the guess, for itself", Viewpoint{on("unit", "work"), false, guessed}, on("unit", "work"), GuessedBranch},
		{"the guess, as a named base", Viewpoint{change("work", "", 7), true, guessed}, on("unit", "work"), Mainline},
	} {
		if got := test.view.SideOf(test.run); got != test.want {
			t.Errorf("%s: got %d, want %d", test.why, got, test.want)
		}
	}
	if (Viewpoint{on("unit", "work"), false, guessed}).Own() != OwnChange || (Viewpoint{on("unit", "main"), false, known}).Own() != Mainline {
		t.Error("only a mainline's run is its own evidence")
	}
}
