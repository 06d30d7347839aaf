package pipeline_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/store/botdb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
)

func TestBotDraftsThenFilesOnce(t *testing.T) {
	w := newBotWorld(t, "robot")
	w.settings.Mode = bot.ModeOff
	w.wantPass(0, 0, "", "")
	w.settings.Mode = bot.ModePlan
	w.wantPass(0, 4, "", "")
	w.wantPass(0, 4, "", "")
	if writes := w.hub.Writes(); len(writes) > 0 {
		t.Fatalf("a plan wrote: %+v", writes)
	}
	drafts, err := botdb.Drafts(t.Context(), w.st, w.project.ID)
	w.must(err)

	w.settings.Mode = bot.ModeLive
	w.wantPass(4, 0, "", "")
	w.hub.EditIssue(trackerRepo, 1, func(issue *ci.Issue) { issue.State, issue.Body = ci.IssueClosed, "Rewritten by a maintainer." })
	w.wantPass(0, 1, "Issue #1", "")
	w.wantLog("drafted drafted drafted drafted done done done done held")

	issues := w.hub.Issues(trackerRepo)
	if len(w.hub.Writes()) != 4 || issues[3].Created.Sub(issues[0].Created) < 3*time.Second {
		t.Errorf("%d writes between %v and %v, want 4 a second apart", len(w.hub.Writes()), issues[0].Created, issues[3].Created)
	}
	for i, draft := range drafts {
		tied, err := issuedb.ClusterIssues(t.Context(), w.st, w.project.ID, []int64{draft.ClusterID})
		if err != nil || len(tied) != 1 || len(tied[draft.ClusterID]) != 1 {
			t.Fatalf("ClusterIssues = %+v, %v", tied, err)
		}
		linked := ci.Issue{Number: issues[i].Number, Title: issues[i].Title, State: issues[i].State, URL: issues[i].URL}
		if diff := cmp.Diff(linked, tied[draft.ClusterID][0].Issue); diff != "" {
			t.Error(diff)
		}
		if issues[i].Title != draft.Title || !cmp.Equal(issues[i].Labels, draft.Labels) || (i > 0 && !strings.HasPrefix(issues[i].Body, draft.Body)) {
			t.Errorf("the draft %+v was filed as %+v", draft, issues[i])
		}
	}
}

func TestBotWithoutANamedRepository(t *testing.T) {
	w := newBotWorld(t, "robot")
	mirror := func(repo string) {
		_, err := pipeline.MirrorIssues(t.Context(), w.st, w.client, w.project, repo)
		w.must(err)
	}
	w.settings.Repo = ""
	w.wantPass(0, 4, "--bot-repo", "--bot-repo")
	w.settings.Mode = bot.ModePlan
	w.wantPass(0, 4, "--bot-repo", "")
	if requests := w.hub.Requests(); len(requests) > 0 {
		t.Errorf("GitHub was asked %+v", requests)
	}

	mirror(trackerRepo)
	w.must(w.runner.Redraft(t.Context(), w.project, pipeline.BotSettings{}))
	if drafts, err := botdb.Drafts(t.Context(), w.st, w.project.ID); err != nil || drafts[0].Repo != trackerRepo {
		t.Errorf("with one repository: %+v, %v", drafts, err)
	}
	_, err := sourcedb.EnsureSource(t.Context(), w.st, w.project.ID, "github:"+trackerRepo, time.Time{}, time.Time{})
	w.must(err)
	w.wantPass(0, 4, "", "")
	_, err = sourcedb.EnsureSource(t.Context(), w.st, w.project.ID, "github:o/not-yet-mirrored", time.Time{}, time.Time{})
	w.must(err)
	w.wantPass(0, 4, "--bot-repo", "")
}

func TestBotHoldsBackAndSaysWhy(t *testing.T) {
	w := newBotWorld(t, "robot")
	w.hub.Inject(githubtest.Fault{PathSuffix: "/issues", Status: 500, Times: githubtest.Always})
	w.wantPass(0, 4, "not completely mirrored", "500")
	w.hub.ClearFaults()

	w.useToken("")
	w.wantPass(0, 4, "GITHUB_TOKEN", "GITHUB_TOKEN")
	w.useToken("token")

	w.settings.Policy = bot.Policy{StaleAfter: time.Second}
	w.wantPass(0, 4, "newest run", "")
	if writes := w.hub.Writes(); len(writes) > 0 {
		t.Fatalf("the bot wrote: %+v", writes)
	}

	w.settings.Policy = bot.Policy{MaxNewPerDay: 2, MaxOpen: 3}
	w.wantPass(2, 2, "2 new issues a day", "")
	w.wantPass(0, 2, "2 new issues a day", "")
	w.advance(25 * time.Hour)
	w.wantPass(1, 1, "3 open issues", "")
	w.hub.EditIssue(trackerRepo, 1, func(issue *ci.Issue) { issue.State = ci.IssueClosed })
	w.wantPass(1, 1, "Issue #1", "")
	w.wantOneIssueEach()
	w.wantLog(strings.Repeat("held ", 12) + "done done held held done held done held")
}

func TestBotWithWeakTokens(t *testing.T) {
	w := newBotWorld(t, "robot")
	w.hub.AddToken("token", githubtest.Token{Login: "robot", ReadOnly: true})
	w.wantPass(0, 4, "stopped at an error", "permissions of GITHUB_TOKEN")
	w.hub.AddToken("token", githubtest.Token{Login: "robot", NoPush: true})
	w.wantPass(4, 0, "", "")
	w.wantLog("refused held held held held done done done done")
	if last, err := botdb.Log(t.Context(), w.st, w.project.ID, 0, 1); err != nil || len(last) != 1 || !strings.Contains(last[0].Detail, "dropped its labels") {
		t.Errorf("the last entry is %+v, %v", last, err)
	}
}

func TestBotIgnoresACopiedMarkerAndFollowsARename(t *testing.T) {
	w := newBotWorld(t, "robot")
	w.settings.Mode = bot.ModePlan
	result, err := w.run()
	w.must(err)
	w.hub.AddIssue(trackerRepo, ci.Issue{Title: "Mine", Body: result.Drafts[0].MarkedBody("K"), Author: ci.Account{Login: "stranger"}})
	w.settings.Mode = bot.ModeLive
	w.wantPass(4, 0, "", "")
	w.hub.RenameRepo(trackerRepo, "o/renamed")
	w.wantPass(0, 0, "", "")
	w.settings.Repo = "O/Renamed"
	w.wantPass(0, 0, "", "")
	w.wantOneIssueEach()
}
