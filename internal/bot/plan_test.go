package bot

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster/curation"
)

var (
	now      = time.Date(2025, 3, 10, 12, 0, 0, 0, time.UTC)
	robot    = ci.Account{ID: 1, Login: "robot"}
	stranger = ci.Account{ID: 2, Login: "stranger"}
	app      = ci.Account{ID: 3, Login: "ci[bot]"}

	ignoreHidden = cmpopts.IgnoreUnexported(Draft{})
)

// causeOf has the signatures 01 and 01ff for id 1.
func causeOf(id int64, state ci.State, runs int) ci.Cause {
	return ci.Cause{
		ClusterID: id, Signatures: []string{fmt.Sprintf("%02d", id), fmt.Sprintf("%02dff", id)}, Title: "boom", State: state, Runs: runs, Witnesses: runs,
		Tests: []ci.AffectedTest{{Name: fmt.Sprint("Test", id), Job: "unit", State: state, Runs: 10, FailedRuns: runs}},
	}
}

func usualFacts() Facts {
	return Facts{
		Causes:    []ci.Cause{causeOf(1, ci.Flaky, 9), causeOf(2, ci.Broken, 2), causeOf(3, ci.Broken, 5), causeOf(4, ci.Broken, 1), causeOf(5, ci.Passing, 9)},
		NewestRun: now.Add(-time.Hour), Repo: ci.Repo{ID: 1, Name: "o/r", URL: "https://git.example/o/r"},
		MirrorComplete: true, Self: robot,
	}
}

func marked(number int, author ci.Account, state ci.IssueState, key, signature string) ci.Issue {
	body := Draft{Body: "text\n", Signatures: []string{"ee", signature}}.MarkedBody(key)
	// A person's edit turns the line ends into CRLF.
	return ci.Issue{Number: number, Author: author, State: state, Created: now.Add(-2 * day), Body: strings.ReplaceAll(body, "\n", "\r\n") + "A note."}
}

func logged(outcome Outcome, age time.Duration, signature string) Entry {
	entry := Entry{At: now.Add(-age), Action: File, Outcome: outcome, Key: "K", Signatures: []string{signature}}
	if outcome == Done {
		entry.Issue, entry.Author = 7, robot
	}
	return entry
}

// reviewed has a decision on each cluster, from 1 on.
func reviewed(decisions ...curation.Review) map[int64]curation.Decisions {
	all := map[int64]curation.Decisions{}
	for i, decision := range decisions {
		all[int64(i+1)] = curation.Decisions{Review: decision, Reviewed: now}
	}
	return all
}

func TestPlan(t *testing.T) {
	all := func(held string) []string { return []string{"3 " + held, "2 " + held, "1 " + held} }
	asApp := func(f *Facts) { f.Self, f.SelfIsApp = ci.Account{}, true }
	free, without3 := []string{"3", "2", "1"}, []string{"2", "1"}
	for _, c := range []struct {
		name   string
		policy Policy
		issues []ci.Issue
		log    []Entry
		change func(*Facts)
		// want is each draft's cluster, and words of why it is held.
		want      []string
		recovered []int
	}{
		{name: "broken first, and two runs at least", want: free},
		{name: "no repository", change: func(f *Facts) { f.Repo = ci.Repo{} }, want: all("--bot-repo")},
		{name: "incomplete mirror", change: func(f *Facts) { f.MirrorComplete = false }, want: all("not completely mirrored")},
		{name: "stale", change: func(f *Facts) { f.NewestRun = now.Add(-73 * time.Hour) }, want: all("more than 3 days old")},
		{name: "just fresh", change: func(f *Facts) { f.NewestRun = now.Add(-72 * time.Hour) }, want: free},

		{name: "in the log", log: []Entry{logged(Done, 0, "03ff")}, want: without3},
		{name: "lost", log: []Entry{logged(Lost, 0, "03")}, policy: Policy{MaxNewPerDay: 3}, want: free},
		{name: "unanswered", log: []Entry{logged(Sending, 0, "03")}, policy: Policy{MaxNewPerDay: 2}, want: []string{"3 not yet known", "2", "1 a day"}},
		{name: "invalid today", log: []Entry{logged(Invalid, time.Hour, "03")}, want: []string{"3 invalid", "2", "1"}},
		{name: "invalid yesterday", log: []Entry{logged(Invalid, day, "03")}, want: free},

		{name: "own marker, closed", issues: []ci.Issue{marked(8, robot, ci.IssueClosed, "X", "03ff")}, want: []string{"2", "1", "3 Issue #8"}, recovered: []int{8}},
		{name: "own marker, renamed", issues: []ci.Issue{marked(8, ci.Account{ID: 1, Login: "old"}, "", "X", "03")}, want: without3, recovered: []int{8}},
		{name: "forged markers", issues: []ci.Issue{marked(8, stranger, "", "X", "03"), marked(9, app, "", "Y", "02"), marked(10, ci.Account{}, "", "Z", "01")}, want: free},
		{name: "forged with our key", log: []Entry{logged(Lost, 0, "03")}, issues: []ci.Issue{marked(8, stranger, "", "K", "03")}, want: free},
		{name: "given up too early", log: []Entry{logged(Lost, 0, "03")}, issues: []ci.Issue{marked(8, robot, "", "K", "03")}, want: without3, recovered: []int{8}},

		{name: "an unknown account could be anyone", change: func(f *Facts) { f.Self = ci.Account{} },
			issues: []ci.Issue{marked(8, stranger, "", "X", "03")}, want: []string{"3 cannot tell", "2", "1"}},
		{name: "an app cannot tell", change: asApp, policy: Policy{MaxOpen: 2},
			issues: []ci.Issue{marked(8, app, "", "X", "03"), marked(9, stranger, "", "Y", "02")}, want: []string{"3 cannot tell", "2", "1 2 open issues"}},
		{name: "an app is told", change: asApp, policy: Policy{Account: "CI[bot]"},
			issues: []ci.Issue{marked(8, app, "", "X", "03")}, want: without3, recovered: []int{8}},
		{name: "an app learns from its key", change: asApp, log: []Entry{logged(Sending, 0, "02")},
			issues: []ci.Issue{marked(8, app, "", "X", "03"), marked(9, app, "", "K", "02")}, want: []string{"1"}, recovered: []int{9, 8}},

		{name: "daily cap", policy: Policy{MaxNewPerDay: 2}, log: []Entry{logged(Done, 23*time.Hour, "99")}, want: []string{"3", "2 2 new issues a day", "1 a day"}},
		{name: "a day later", policy: Policy{MaxNewPerDay: 3}, log: []Entry{logged(Done, day, "99")}, want: free},
		{name: "open cap", policy: Policy{MaxOpen: 1}, log: []Entry{logged(Done, 9*day, "99")}, issues: []ci.Issue{{Number: 7, State: ci.IssueOpen}}, want: all("1 open issue")},
		{name: "a deleted issue takes no room", policy: Policy{MaxOpen: 3}, log: []Entry{logged(Done, 0, "99")}, want: free},
		{name: "one pull request's runs", change: func(f *Facts) { f.Causes[3].Runs = 8 }, want: free},
		{name: "the most harmful first", change: func(f *Facts) { f.Causes[1].PullsBlocked, f.Causes[0].PullsBlocked = 1, 9 }, want: []string{"2", "3", "1"}},
		{name: "muted", change: func(f *Facts) {
			f.Decisions = map[int64]curation.Decisions{3: {MutedUntil: now.Add(day)}, 2: {MutedUntil: now}}
		}, want: []string{"3 muted until", "2", "1"}},
		{name: "not seen lately", change: func(f *Facts) { f.Causes[0].LastSeen = now.Add(-8 * day) }, want: []string{"3", "2", "1 may be fixed"}},
		{name: "its own jobs are stale", want: []string{"3 since 2025-03-04", "2", "1"}, change: func(f *Facts) {
			f.Decisions = reviewed("", "", curation.Approved)
			hourly, weekly := ci.Pace{LastRan: now.Add(-6 * day), Every: time.Hour}, ci.Pace{LastRan: now.Add(-6 * day), Every: 7 * day}
			f.Causes[2].Tests[0].Pace, f.Causes[1].Tests[0].Pace, f.Causes[0].Tests[0].Pace = hourly, weekly, hourly
			f.Causes[0].Tests = append(f.Causes[0].Tests, ci.AffectedTest{Name: "Test1", Job: "e2e", Pace: ci.Pace{LastRan: now}})
		}},
		{name: "reviews", policy: Policy{Approval: true}, want: []string{"3 waits", "2", "1 dismissed"},
			change: func(f *Facts) { f.Decisions = reviewed(curation.Dismissed, curation.Approved) }},
		{name: "approved in part", policy: Policy{Approval: true}, want: []string{"3 waits", "2 a new approval", "1 waits"},
			change: func(f *Facts) { f.Decisions = reviewed("", curation.PartlyApproved) }},
		{name: "another way in which a test flakes", change: func(f *Facts) { f.Causes[0].Tests = f.Causes[2].Tests }, want: []string{"3", "2", "1 another cause"}},
		{name: "room for breakages", policy: Policy{MaxOpen: 5}, want: []string{"3", "2", "1 kept for breakages"},
			issues: []ci.Issue{marked(8, robot, ci.IssueOpen, "X", "98"), marked(9, robot, ci.IssueOpen, "Y", "99")}, recovered: []int{8, 9}},
		{name: "the hourly limit", want: []string{"3", "2 hourly", "1 hourly"},
			log: slices.Repeat([]Entry{{At: now, Action: Comment, Outcome: Done, Key: "C", Topic: blameTopic}}, maxCreatedInAnHour-1)},
		{name: "closing makes room", policy: Policy{MaxOpen: 3}, log: []Entry{logged(Done, 9*day, "99")}, issues: []ci.Issue{{Number: 7, State: ci.IssueClosed}}, want: free},
	} {
		t.Run(c.name, func(t *testing.T) {
			facts := usualFacts()
			facts.Issues, facts.Log = c.issues, c.log
			if c.change != nil {
				c.change(&facts)
			}
			decision := Plan(facts, c.policy, now)
			if len(decision.Drafts) != len(c.want) || decision.Covered != 3-len(c.want) {
				t.Fatalf("%d drafts and %d covered, want %q", len(decision.Drafts), decision.Covered, c.want)
			}
			for i, draft := range decision.Drafts {
				id, held, _ := strings.Cut(c.want[i], " ")
				if fmt.Sprint(draft.ClusterID) != id || (draft.Held == "") != (held == "") || !strings.Contains(draft.Held, held) {
					t.Errorf("draft %d is of cluster %d, held %q; want %q", i, draft.ClusterID, draft.Held, c.want[i])
				}
				if draft.Held != "" && adviceOn(draft.Held).remedy == "" {
					t.Errorf("nothing says what to do about %q", draft.Held)
				}
			}
			var recovered []int
			for _, entry := range decision.Recovered {
				recovered = append(recovered, entry.Issue)
			}
			if diff := cmp.Diff(c.recovered, recovered); diff != "" {
				t.Error(diff)
			}
			var first []Draft
			if i := slices.IndexFunc(decision.Drafts, func(d Draft) bool { return d.Held == "" }); i >= 0 {
				first = decision.Drafts[i : i+1]
			}
			if diff := cmp.Diff(first, Next(facts, c.policy, now).Drafts, ignoreHidden); diff != "" {
				t.Error(diff)
			}
		})
	}
}

// Issues outlive releases, so this spelling must always be read.
func TestMarkerFormat(t *testing.T) {
	const line = "<!-- flakeline:issue key=K7 signatures=0a1b,ff00 -->"
	if got := (Draft{Body: "text\n", Signatures: []string{"0a1b", "ff00"}}).MarkedBody("K7"); !strings.HasPrefix(got, "text\n\n"+strings.TrimSuffix(line, "-->")) {
		t.Errorf("the body is %q", got)
	}
	for body, want := range map[string]bool{
		line: true,
		strings.Replace(line, " -->", " more=1 -->", 1): true,
		"> " + line:                             false,
		strings.Replace(line, "0a1b", "0a1", 1): false,
	} {
		found, ok := readMarker(body)
		if ok != want || (ok && fmt.Sprint(found.key, found.signatures) != "K7[0a1b ff00]") {
			t.Errorf("%q reads as %v, %v", body, found, ok)
		}
	}
}
