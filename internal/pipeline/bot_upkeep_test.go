package pipeline_test

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/store/botdb"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/triage/suggest"
)

// wantWrites runs the bot, and checks the action of each write.
func (w *botWorld) wantWrites(want string) {
	w.t.Helper()
	result, err := w.run()
	w.must(err)
	var actions []string
	for _, entry := range result.Done {
		actions = append(actions, string(entry.Action))
	}
	if got := strings.Join(actions, " "); got != want {
		w.t.Fatalf("it wrote %q, want %q: %+v", got, want, result.Done)
	}
}

func (w *botWorld) wantComment(issue int, parts ...string) {
	w.t.Helper()
	comments := w.hub.Comments(trackerRepo, issue)
	for _, part := range parts {
		if len(comments) == 0 || !strings.Contains(comments[len(comments)-1].Body, part) {
			w.t.Errorf("%q is missing from the last of %+v", part, comments)
		}
	}
}

func (w *botWorld) issueOf(breakage int) int {
	for _, issue := range w.hub.Issues(trackerRepo) {
		if strings.Contains(issue.Body, breakages[breakage]) {
			return issue.Number
		}
	}
	return 0
}

func TestBotLooksAfterItsIssues(t *testing.T) {
	w := newBotWorld(t, "robot")
	w.wantWrites("file file file file")
	w.skipping = true
	w.advance(15 * 24 * time.Hour)
	w.build(12, 1, 2, 3)
	w.wantWrites("update update update")

	w.skipping = false
	w.build(12, 1, 2, 3)
	w.wantWrites("comment close")
	w.wantComment(w.issueOf(0), "passed in 12 runs", "5 of 5 runs")
	w.hub.CloseIssue(trackerRepo, w.issueOf(1), "maintainer", "completed")
	w.hub.CloseIssue(trackerRepo, w.issueOf(2), "maintainer", "not_planned")
	target := w.hub.AddIssue(trackerRepo, ci.Issue{Title: "The map is never made", Author: ci.Account{Login: "stranger"}})
	w.hub.CloseAsDuplicate(trackerRepo, w.issueOf(3), "maintainer", target.Number)
	w.pinnedCommit = w.builds
	w.build(2, 1, 2, 3)
	w.wantWrites("comment")
	w.wantComment(target.Number, breakages[3])

	w.pinnedCommit = 0
	w.build(6, 0, 1, 2, 3)
	w.wantWrites("comment reopen comment reopen update")
	w.wantComment(w.issueOf(0), "come back")
}

func TestBotDefersToAPersonsIssueThatItHasJustMirrored(t *testing.T) {
	w := newBotWorld(t, "robot")
	w.hub.AddIssue(trackerRepo, ci.Issue{Title: "TestBreaks0 fails on main", Body: "```\n" + breakages[0] + "\n```", Author: ci.Account{Login: "stranger"}})
	w.hub.Inject(githubtest.Fault{Method: "POST", PathSuffix: "/comments", Status: 403, Message: "Unable to create comment because issue is locked."})
	w.wantPass(3, 0, "", "locked")
	w.wantWrites("")
	w.advance(25 * time.Hour)
	w.wantWrites("comment")
	w.advance(25 * time.Hour)
	w.build(12, 1, 2, 3)
	w.wantWrites("update update update edit_comment")
	w.wantComment(1, "has stopped")
}

func TestMaintainersApproveDismissMuteAndDelete(t *testing.T) {
	w := newBotWorld(t, "robot")
	w.settings.Policy = bot.Policy{Approval: true, MaxOpen: 1}
	w.wantPass(0, 4, "approval", "")
	drafts := storetest.Must(botdb.Drafts(t.Context(), w.st, w.project.ID))
	for i, decision := range []bot.Outcome{bot.Dismissed, bot.Approved, bot.Approved, bot.Approved} {
		storetest.Must(botdb.ReviewDraft(t.Context(), w.st, w.project.ID, drafts[i].ClusterID, decision, w.now()))
	}
	w.must(clusterdb.MuteCluster(t.Context(), w.st, w.project.ID, drafts[1].ClusterID, w.now().Add(time.Hour)))
	w.wantWrites("file")
	w.hub.DeleteIssue(trackerRepo, 1)
	w.wantWrites("file")
	if issues := w.hub.Issues(trackerRepo); len(issues) != 1 || issues[0].Title != drafts[3].Title {
		t.Errorf("the issues are %+v", issues)
	}

	w.must(w.runner.Triage(t.Context(), w.project))
	w.must(issuedb.DecideLink(t.Context(), w.st, w.project.ID, storetest.Must(issuedb.IssueByNumber(t.Context(), w.st, w.project.ID, trackerRepo, 2)), drafts[3].ClusterID, new(false)))
	if tied := storetest.Must(issuedb.ClusterIssues(t.Context(), w.st, w.project.ID, []int64{drafts[3].ClusterID})); len(tied) != 0 {
		t.Errorf("a rejected link still ties %+v", tied)
	}
	w.settings.Policy.MaxOpen = 3
	w.advance(2 * time.Hour)
	w.wantWrites("file file")
}

func TestBotKeepsOneCommentOnARedPullRequest(t *testing.T) {
	w := newBotWorld(t, "robot")
	w.settings.Policy.PullComments = true
	push := func(pull int, texts ...string) {
		w.advance(time.Minute)
		run := ci.Run{Job: "pull-job", Build: fmt.Sprint(w.now().Unix()), Kind: ci.Presubmit, Repo: trackerRepo, Branch: "main", Result: ci.Success,
			Pulls: []ci.Pull{{Number: pull, Head: fmt.Sprint(w.now().Unix())}}, Started: w.now()}
		attempts := []ci.Attempt{{Test: "TestBreaks0", Status: ci.Passed}, {Test: "TestSound", Status: ci.Passed}}
		for i, text := range texts {
			run.Result, attempts[i].Status, attempts[i].Text = ci.Failure, ci.Failed, text
		}
		w.deliver([]*ci.Delivery{{Run: run, Reports: []ci.Report{{Path: "junit.xml", Attempts: attempts}}, Settled: true}})
	}
	w.wantWrites("file file file file")
	red, green := w.hub.AddIssue(trackerRepo, ci.Issue{Title: "Red", PullRequest: true}).Number, w.hub.AddIssue(trackerRepo, ci.Issue{Title: "Green", PullRequest: true}).Number
	push(green)
	push(red, breakages[0], "the new flag is parsed as a duration")
	w.wantWrites("comment")
	w.wantComment(red, "this pull request**, as they are not known from elsewhere:\n\n- `TestSound`", "**Already broken** without this pull request:\n\n- `TestBreaks0`", fmt.Sprint("Tracked in #", w.issueOf(0)))
	w.wantWrites("")
	push(red)
	w.wantWrites("edit_comment")
	w.wantComment(red, "has passed")
}

func (w *botWorld) learnsFrom(title string) bool {
	repos := storetest.Must(issuedb.RepoVersions(w.t.Context(), w.st, w.project.ID))
	examples := storetest.Must(issuedb.LabelExamples(w.t.Context(), w.st, []int32{repos[0].ID}, 1000))
	return slices.ContainsFunc(examples, func(e suggest.Example) bool { return e.Title == title })
}

func TestBotDoesChoresOnlyWhenAsked(t *testing.T) {
	w := newBotWorld(t, "robot")
	w.wantWrites("file file file file")
	add := func(title, body string, labels ...string) int {
		return w.hub.AddIssue(trackerRepo, ci.Issue{Title: title, Body: body, Labels: labels, Author: ci.Account{Login: "stranger"}}).Number
	}
	for i := range 40 {
		w.hub.CloseIssue(trackerRepo, add(fmt.Sprint("Crash with a stack trace, ", i), "It panics and crashes.", "kind/bug"), "maintainer", "completed")
		w.hub.CloseIssue(trackerRepo, add(fmt.Sprint("Please add an option, ", i), "It would be nice to support this.", "kind/feature"), "maintainer", "completed")
	}
	w.advance(time.Hour)
	first := add("Exporter drops quoted semicolons", "The spreadsheet exporter mangles quoted semicolons.", "kind/bug")
	w.advance(72 * time.Hour)
	again := add("Exporter drops quoted semicolons", "The spreadsheet exporter mangles quoted semicolons.", "kind/bug")
	crash := add("Crash with a stack trace", "It panics and crashes.")
	w.settings.Policy = bot.Policy{StaleAfter: 1000 * time.Hour}
	w.wantWrites("")
	w.settings.Policy.LabelIssues, w.settings.Policy.PointAtDuplicates = true, true
	changeDismissals := func(change issuedb.DismissalChange) {
		w.must(change(t.Context(), w.st, w.project.ID, w.issue(again), issuedb.Dismissal{Original: first}))
		w.must(change(t.Context(), w.st, w.project.ID, w.issue(crash), issuedb.Dismissal{Label: "kind/bug"}))
	}
	changeDismissals(issuedb.Dismiss)
	w.wantWrites("")
	changeDismissals(issuedb.Restore)
	w.wantWrites("comment label")
	w.wantComment(again, fmt.Sprint("#", first))
	w.wantWrites("")
	if w.learnsFrom("Crash with a stack trace") {
		t.Error("the bot learns from its own label")
	}
	w.hub.Unlabel(trackerRepo, crash, "maintainer", "kind/bug")
	w.wantWrites("")
	if !w.learnsFrom("Crash with a stack trace") {
		t.Error("the bot does not learn that its label was taken off")
	}

	w.must(issuedb.SetTriage(t.Context(), w.st, w.project.ID, triage.Settings{StaleAfter: 96 * time.Hour}))
	w.settings.Policy.MarkStale, w.settings.Policy.CloseStaleAfter = true, 24*time.Hour
	w.advance(97 * time.Hour)
	w.wantWrites("comment label comment label comment label")
	w.hub.AddComment(trackerRepo, again, "stranger", "It still happens.")
	w.hub.Unlabel(trackerRepo, crash, "maintainer", "lifecycle/stale")
	w.advance(25 * time.Hour)
	w.wantWrites("close unlabel")
}

func TestAReopenedIssueIsNotStale(t *testing.T) {
	w := newBotWorld(t, "robot")
	w.wantWrites("file file file file")
	number := w.hub.AddIssue(trackerRepo, ci.Issue{Title: "Exporter drops quoted semicolons"}).Number
	w.must(issuedb.SetTriage(t.Context(), w.st, w.project.ID, triage.Settings{StaleAfter: 96 * time.Hour}))
	w.settings.Policy = bot.Policy{StaleAfter: 1000 * time.Hour, MarkStale: true, CloseStaleAfter: 24 * time.Hour}
	w.advance(97 * time.Hour)
	w.wantWrites("comment label")
	w.advance(25 * time.Hour)
	w.wantWrites("close")
	w.advance(time.Hour)
	w.hub.Reopen(trackerRepo, number, "maintainer")
	w.wantWrites("unlabel")
	w.advance(25 * time.Hour)
	w.wantWrites("")
}

func TestBotKeepsWhatOnlyItsCopyHasRedacted(t *testing.T) {
	w := newBotWorld(t, "robot")
	w.wantWrites("file file file file")
	// An earlier release let a token into the bot's own section, and a person has added a note.
	const note = "Log in with password=Zq8hunter2\n\n"
	w.hub.EditIssue(trackerRepo, w.issueOf(1), func(issue *ci.Issue) {
		own, marker, _ := strings.Cut(issue.Body, "<!-- flakeline:")
		own = strings.Replace(own, breakages[1], breakages[1]+" --token Zq8leaked", 1)
		sum := sha256.Sum256([]byte(own))
		issue.Body = note + own + "<!-- flakeline:" + regexp.MustCompile(`sum=\w+`).ReplaceAllString(marker, fmt.Sprintf("sum=%x", sum[:6]))
	})
	w.advance(2 * 24 * time.Hour)
	w.build(12, 0, 1, 2, 3)
	w.wantWrites("update update update update")
	if body := w.hub.Issues(trackerRepo)[w.issueOf(1)-1].Body; !strings.HasPrefix(body, note) || strings.Contains(body, "Zq8leaked") {
		t.Error(body)
	}
	if tables := storetest.Holding(t, w.st, "zq8"); tables != nil {
		t.Error(tables)
	}
}
