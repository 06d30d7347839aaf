package release

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

var noon = time.Date(2025, 3, 20, 12, 0, 0, 0, time.UTC)

// thread is by ann. Each comment is "login: text", and they are a minute apart.
func thread(body string, comments ...string) Thread {
	t := Thread{Repo: "o/r", Issue: ci.Issue{Title: "Drain first", Body: strings.ReplaceAll(body, "´", "`"), Author: ci.Account{Login: "ann"}}}
	for i, comment := range comments {
		who, text, _ := strings.Cut(comment, ": ")
		t.Comments = append(t.Comments, ci.Comment{Author: ci.Account{Login: who}, Body: strings.ReplaceAll(text, "´", "`"), Created: noon.Add(time.Duration(i) * time.Minute)})
	}
	return t
}

func TestTheNoteIsTheBlockOrTheAnswer(t *testing.T) {
	const question = "**Does this PR introduce a user-facing change?**:\n"
	for body, want := range map[string]string{
		question + "<!--\nIf no, write NONE.\n´´´release-note\nExample\n´´´\n-->\n´´´release-note\r\n´pool´: Drains.\r\n´´´": "`pool`: Drains.",
		question + "´´´release-note\nNONE\n´´´":                                                   "NONE",
		question + "´´´release-note\n\n´´´\n":                                                     "",
		question + "No.\n\n#### Checklist\n- [x] Tests":                                           "NONE",
		question + "Yes, pools drain first.\n/kind bug":                                           "pools drain first.",
		"#### Does this PR introduce a user-facing change?\n´´´\nDrains.\n´´´\n#### Docs\nAbout.": "Drains.",
		"Does this PR introduce a user-facing change?:\n\n´pool´: Drains.":                        "`pool`: Drains.",
		"´´´release-note \"none\"´´´":                                                             "NONE",
		question + "Some words.\n´´´release-note NONE\n\n´´´":                                     "NONE",
		question + "  release-note \n  NONE":                                                      "NONE",
		"Release notes are drafted by a tool.":                                                    "",
	} {
		facts := ReadPull(thread(body))
		if facts.NoteNone {
			facts.Note += "NONE"
		}
		if facts.Note != want {
			t.Errorf("%q gave %q, want %q", body, facts.Note, want)
		}
	}
}

func TestKindsAndIssues(t *testing.T) {
	facts := ReadPull(thread("What type of PR is this? /kind cleanup\n<!--\n/kind feature\nFixes #9\n-->\nFixes #\nFixes #1, #2 and closes: O/R#3\n"+
		"Resolves https://github.com/x/y/issues/4\nIt does not fix #5. Part of #6\n> fixes #7", "bo: /kind bug\n/remove-kind cleanup"))
	wantEqual(t, facts.Kinds, []Kind{Bug})
	wantEqual(t, facts.Fixes, []IssueRef{{"", 1}, {"", 2}, {"", 3}, {"x/y", 4}})
	labelled := thread("/kind bug")
	labelled.Title, labelled.Labels = "feat(pool): drain", []string{"kind/feature", "kind/api-change"}
	facts = ReadPull(labelled)
	wantEqual(t, fmt.Sprint(facts.Kinds, facts.Area), "[api-change feature]pool")
}

func TestVotesAndTheirCancellations(t *testing.T) {
	const notifier = "bot: [APPROVALNOTIFIER] This PR is **NOT APPROVED**\n\nNeeds approval from an approver in each of these files:\n\n" +
		"- **[pool/OWNERS](https://example.com/pool/OWNERS)**\n- ~~[docs/OWNERS](https://example.com/docs/OWNERS)~~ [bo]\n• OWNERS\n"
	for want, threads := range map[string][][]string{
		"review approval": {{}, {"ann: /lgtm"}, {"bo: /lgtm", "ann: /lgtm cancel"}, {"bo: /lgtm", "cy: /remove-lgtm"}, {"bo: > /lgtm\n´´´\n/approve\n´´´"},
			{"bo: /lgtm", "bot: New changes are detected. LGTM label has been removed."}, {"bo: /lgtm", "bot: @bo: changing LGTM is restricted to collaborators"},
			{"ann: [APPROVALNOTIFIER] This PR is **APPROVED**"}, {"bo: /approve", "bo: /approve cancel"}},
		"approval":             {{"bo: /LGTM"}, {"bo: /lgtm\n/approve", notifier}},
		"review":               {{"bo: /approve no-issue", "cy: /approve cancel"}, {notifier, "bot: [APPROVALNOTIFIER] This PR is **APPROVED**"}},
		"hold review approval": {{"bo: /hold for a day"}},
		"":                     {{"bo: /lgtm\n/approve\n/hold", "ann: /hold cancel"}, {"bo: /lgtm\n/approve\n/hold", "ann: /unhold"}},
	} {
		for _, comments := range threads {
			var kinds []string
			for _, b := range Blockers(Pull{State: Open, PullFacts: ReadPull(thread("", comments...))}, Checks{}, true) {
				kinds = append(kinds, b.Kind)
			}
			if got := strings.Join(kinds, " "); got != want {
				t.Errorf("%q is blocked by %q, want %q", comments, got, want)
			}
		}
	}
	wantEqual(t, ReadPull(thread("", notifier)).Review.Awaited, []string{"pool/OWNERS", "OWNERS"})
	pushed := thread("", "bo: /lgtm")
	pushed.Events, pushed.Labels = []ci.Event{{Kind: "unlabeled", Subject: "lgtm", Created: noon.Add(time.Hour)}}, []string{"approved", "needs-rebase"}
	wantEqual(t, ReadPull(pushed).Review, Review{Approval: Vote{Stands: true}, Stops: []string{"needs-rebase"}, Prow: true})
}

func TestQueues(t *testing.T) {
	ready := Pull{State: Open, PullFacts: ReadPull(thread("", "bo: /lgtm\n/approve"))}
	held := Pull{State: Open, PullFacts: ReadPull(thread("", "bo: /lgtm\n/approve\n/hold"))}
	wantEqual(t, []string{
		QueueOf(Blockers(ready, Checks{Flaked: 1, Running: 1}, true)), QueueOf(Blockers(ready, Checks{Flaked: 1, Own: 1}, true)), QueueOf(Blockers(ready, Checks{Flaked: 1, Broken: 1}, true)),
		QueueOf(Blockers(held, Checks{Flaked: 1}, true)), QueueOf(Blockers(Pull{State: Open, Draft: true}, Checks{}, true)),
		QueueOf(Blockers(Pull{State: Open}, Checks{}, true)), QueueOf(Blockers(Pull{State: Open}, Checks{}, false)), QueueOf(Blockers(Pull{State: Merged}, Checks{}, true)),
	}, []string{OnFlakes, "", "", "", "", ForReview, "", ""})
}

func TestCoverageIsCodecovsLatest(t *testing.T) {
	for report, want := range map[string]Coverage{
		":x: Patch coverage is ´12.5%´ with ´7 lines´ missing.\n:white_check_mark: Project coverage is 61.20%.\n´´´diff\n- Coverage   61.25%   61.20%   -0.05%\n´´´": {new(12.5), new(61.2), new(-0.05)},
		"All modified and coverable lines are covered by tests\n> Project coverage is 50.00%.":                                                                       {new(100.0), new(50.0), nil},
		"> The diff coverage is ´0.00%´.\n´´´diff\n  Coverage   40.00%   40.00%           \n´´´":                                                                     {new(0.0), new(40.0), nil},
	} {
		wantEqual(t, ReadPull(thread("", "codecov[bot]: Patch coverage is 1%", "codecov-commenter: "+report, "bo: Patch coverage is 99% now")).Coverage, want)
	}
}

func TestBackportRequests(t *testing.T) {
	for want, threads := range map[string][]string{
		"release-1.4": {"FYI: this fix needs to be backported to release-1.4", "/cherry-pick release-1.4", "/cherrypick release-1.4", "Could you cherry-pick this to ´release-1.4´?",
			"@mergifyio backport release-1.4", "Thanks. Don't forget to back-port it to release 1.4.", "We should backport to release-1.4, but no need to backport to release-1.3.",
			"/cherry-pick release-1.4 release-1.3|No need to backport this to 1.3.", "This needs a backport.|/cherry-pick release-1.4|Please backport to v1.4",
			"We need to backport this to release-1.4 so that upgrades do not fail.", "Please cherry-pick it to release-1.4, no rush.",
			"/cherry-pick release-1.3|Should be backported to release-1.4, not release-1.3.", "This needs to be backported to release-1.4, if you have time.",
			"If possible, we should backport it to the release-1.4 branch.", "Users who cannot upgrade need this backported to release-1.4.",
			"It is not urgent and needs a backport to release-1.4 (no conflicts).", "Backport to release-1.4, please.", "A backport to release-1.4 is needed.",
			"It does not build on release-1.3, so we should backport it to release-1.4 only.", "This also affects release-1.4, so we should backport it.",
			"/cherry-pick release-1.4|The cherry-pick will not apply cleanly, I have to resolve conflicts by hand",
			"/cherry-pick release-1.4|I won't have time to cherry-pick this until Monday, so someone will need to do it.",
			"/cherry-pick release-1.4|This will not cherry-pick cleanly.|It has not been backported.|We should not backport it until the freeze ends.|I can't cherry-pick it.",
			"We should backport this to release-1.4 once Go 1.24 lands.", "Please backport to release-1.4 for Go 1.24 users", "release-1.4 needs a backport too.",
			"/cherry-pick release-1.4 please", "/cherry-pick to release-1.4, once 1.24 lands"},
		"1.4 1.3":      {"We need a backport for 1.4, and 1.3 as well.", "It affects 1.4 and 1.3, so it must be backported.", "/backport 1.4, 1.3 thanks"},
		"stable":       {"/cherry-pick stable please"},
		"1.4 v1.3 1.2": {"Please backport this to 1.4/v1.3 and v1.2.7"},
		"?":            {"This should be backported.", "It is a regression since v1.2.0, we should backport it", "We should backport it once Go 1.24 lands."},
		"": {"This doesn't need to be backported to release-1.4", "Do we need to backport this to release-1.4?", "It was backported to release-1.4.", "> needs a backport to release-1.4",
			"- [ ] This needs to be backported to release-1.4", "/cherry-pick release-1.4|/cherry-pick release-1.4 cancel", "We need to backport #7 to release-1.4 first.",
			"If users ask, we will backport it to release-1.4.", "/cherry-pick release-1.4|We will not backport this after all.",
			"We will backport it to release-1.4 if users ask.", "Please check if we need to backport this to release-1.4.", "Not sure we need to backport it.",
			"The cherry-pick will conflict.", "/cherry-pick release-1.4|I don't think we need to backport this, as nobody uses it.", "/cherry-pick release-1.4|No backport needed.",
			"/cherry-pick release-1.4|A backport to release-1.4 is no longer needed.", "/cherry-pick release-1.4|Please don't backport this.", "/cherry-pick release-1.4|It isn't worth backporting."},
	} {
		for _, comments := range threads {
			var got []string
			for _, r := range ReadPull(thread("", strings.Split("bo: "+strings.ReplaceAll(comments, "|", "|bo: "), "|")...)).Requests {
				if got = append(got, r.Branch); r.Branch == "" {
					got[len(got)-1] = "?"
				}
			}
			if strings.Join(got, " ") != want {
				t.Errorf("%q asks for %q, want %q", comments, got, want)
			}
		}
	}
	labelled := thread("")
	labelled.Labels = []string{"backport/1.4", "needs-cherry-pick-release-1.3", "cherry-pick-approved", "backport-done/1.2", "do-not-merge/cherry-pick-not-approved", "backport"}
	wantEqual(t, ReadPull(labelled).Requests, []Request{{"1.4", "label", "backport/1.4", ""}, {"release-1.3", "label", "needs-cherry-pick-release-1.3", ""}})
}

func TestABackportNamesItsOriginals(t *testing.T) {
	for text, want := range map[string][]int{
		"Automated cherry pick of #12: Fix #3 #14: Drain|": {12, 14},
		"[release-1.4] Drain (#12)|":                       {12},
		"Drain (backport #12)|":                            {12},
		"Drain|This is an automated cherry-pick of #12":    {12},
		"Drain|Backport of https://github.com/o/r/pull/12": {12},
		"Drain (#12)|We may backport #13 later.":           nil,
		"Revert \"Cherry pick of #12: Drain\"|":            nil,
	} {
		title, body, _ := strings.Cut(text, "|")
		if got := pickedPulls(title, body); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%q gave %v, want %v", text, got, want)
		}
	}
}
