package pipeline_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/release"
	"github.com/flakeline/flakeline/internal/store/releasedb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

type releaseWorld struct{ *mirrorWorld }

func newReleaseWorld(t *testing.T) releaseWorld {
	w := releaseWorld{mirrorWorld: newMirrorWorld(t, githubtest.Options{}, "token")}
	w.project.Repos, w.project.Bot.Mode = []string{trackerRepo}, bot.ModeOff
	w.hub.AddCommits(trackerRepo, githubtest.Commit{SHA: "0000000000"})
	w.hub.PublishRelease(trackerRepo, ci.Release{Tag: "v1.4.0"})
	return w
}

func (w releaseWorld) open(author, base, title, body string) int {
	w.advance(time.Minute)
	number := w.hub.AddIssue(trackerRepo, ci.Issue{PullRequest: true, Title: title, Body: body, Author: ci.Account{Login: author}}).Number
	w.hub.AddPull(trackerRepo, githubtest.PullRequest{Number: number, Base: base, Branch: "change", Commit: fmt.Sprint("feed000", number)})
	return number
}

func (w releaseWorld) catchUp() {
	w.t.Helper()
	if _, err := w.runner.Pass(w.t.Context(), w.project); err != nil {
		w.t.Fatal(err)
	}
	w.advance(time.Hour)
}

func (w releaseWorld) want(got, want any) {
	w.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Errorf("(-want +got)\n%s", diff)
	}
}

func (w releaseWorld) missing() (branches []string) {
	w.catchUp()
	for _, m := range storetest.Must(w.runner.Query().MissingBackports(w.t.Context(), w.project.ID, "")) {
		branches = append(branches, fmt.Sprint(m.Original.Number, " ", m.Branch.Name, " ", m.Branch.Carrier.State))
	}
	return branches
}

func (w releaseWorld) releasesOf(filter releasedb.FixFilter) (found []string) {
	for _, fix := range storetest.Must(w.runner.Query().Fixes(w.t.Context(), w.project.ID, filter)) {
		for _, b := range fix.Branches {
			for _, s := range b.Releases {
				found = append(found, fmt.Sprint(b.Name, " ", s.Version, " ", b.Carrier.By))
			}
		}
	}
	return found
}

func TestAThreadAsksForABackportUntilItsCherryPickMerges(t *testing.T) {
	w := newReleaseWorld(t)
	st, ctx := w.runner.Store, t.Context()
	issue := w.hub.AddIssue(trackerRepo, ci.Issue{Title: "Upgrades fail"}).Number
	fix := w.open("ann", "main", "Keep the selector on upgrade", "**What type of PR is this?**\n/kind bug\n\n**Which issue(s) this PR fixes**:\nFixes #1\n\n"+
		"**Does this PR introduce a user-facing change?**:\n```release-note\n`operator`: Fixed upgrades.\n```")
	for _, c := range [][2]string{
		{"prow-bot", "[APPROVALNOTIFIER] This PR is **NOT APPROVED**\n\nNeeds approval from an approver in each of these files:\n\n- **[operator/OWNERS](https://example.com)**"},
		{"ann", "FYI: this one needs to be backported to release-1.4"},
		{"codecov-commenter", "## Codecov Report\nPatch coverage is `0%` with `3 lines` missing.\nProject coverage is 52.5%."},
		{"bo", "/lgtm"},
	} {
		w.hub.AddComment(trackerRepo, fix, c[0], c[1])
	}
	w.want(w.missing(), []string{"2 release-1.4 "})
	pull := storetest.Must(releasedb.GetPull(ctx, st, w.project.ID, trackerRepo, fix))
	w.want(pull.PullFacts, release.PullFacts{Kinds: []release.Kind{release.Bug}, Note: "`operator`: Fixed upgrades.", Fixes: []release.IssueRef{{Number: issue}},
		Review:   release.Review{LGTM: release.Vote{Stands: true, By: []string{"bo"}}, Verdict: release.NotApproved, Awaited: []string{"operator/OWNERS"}, Prow: true},
		Coverage: release.Coverage{Patch: new(0.0), Project: new(52.5)},
		Requests: []release.Request{{Branch: "release-1.4", How: "sentence", Words: "FYI: this one needs to be backported to release-1.4", By: "ann"}}})
	w.want(len(storetest.Must(storetest.Query(st).PullQueues(ctx, w.project.ID, ""))[release.ForApproval]), 1)

	w.hub.MergePull(trackerRepo, fix, "bo")
	w.hub.Tag(trackerRepo, "before", "main")
	pick := w.open("cy", "release-1.4", "Automated cherry pick of #2: Keep the selector on upgrade", "```release-note\nNONE\n```")
	w.want(w.missing(), []string{"2 release-1.4 open"})
	w.hub.MergePull(trackerRepo, pick, "bo")
	w.want(w.missing(), []string(nil))

	for _, request := range []query.NotesRequest{{From: "before", To: "main"}, {To: "v1.4.1"}} {
		notes := storetest.Must(w.runner.Query().Notes(ctx, w.project.Project, w.runner.GitHub, request))
		w.want(notes.Groups, []release.NoteGroup{{Kind: release.Bug, Notes: []release.Note{
			{Component: "operator", Text: "Fixed upgrades.", Pull: pick, URL: strings.TrimSuffix(pull.URL, "2") + "3", Author: "ann", Original: fix}}}})
		// The stand-in has no release branch to compare with.
		w.want(notes.Basis == release.ByDates, request.From == "")
	}
	if _, err := w.runner.Query().Notes(ctx, w.project.Project, w.runner.GitHub, query.NotesRequest{From: "typo", To: "main"}); !strings.Contains(fmt.Sprint(err), "typo is no release") {
		t.Error(err)
	}
}

func TestARevertedBackportIsMissingAgainAndHasNoNote(t *testing.T) {
	w := newReleaseWorld(t)
	merge := func(base, title, body string) { w.hub.MergePull(trackerRepo, w.open("ann", base, title, body), "bo") }
	merge("main", "Drain first", "/cherry-pick release-1.4\n```release-note\nDrains first.\n```")
	merge("release-1.4", "Automated cherry pick of #1: Drain first", "")
	w.want(w.missing(), []string(nil))
	merge("release-1.4", `Revert "Automated cherry pick of #1: Drain first"`, "Reverts o/r#2")
	merge("main", "Add a gadget", "```release-note\nAdded a gadget.\n```")
	merge("main", `Revert "Add a gadget"`, "This reverts commit feed0004.")
	w.want(w.missing(), []string{"1 release-1.4 merged"})
	w.project.Simulated = true
	for branch, want := range map[string][]string{"main": {"Drains first."}, "release-1.4": nil} {
		notes := storetest.Must(w.runner.Query().Notes(t.Context(), w.project.Project, w.runner.GitHub, query.NotesRequest{To: branch}))
		var texts []string
		for _, group := range notes.Groups {
			for _, note := range group.Notes {
				texts = append(texts, note.Text)
			}
		}
		w.want([]any{notes.From, texts, len(notes.Lacking)}, []any{"v1.4.0", want, 0})
	}
}

func TestAPushedRevertTakesAFixBack(t *testing.T) {
	w := newReleaseWorld(t)
	fix := w.open("ann", "main", "Drain first", "```release-note\nDrains first.\n```")
	revert := func(sha, of string) {
		w.advance(time.Minute)
		w.hub.AddCommits(trackerRepo, githubtest.Commit{SHA: sha, Message: "Revert\n\nThis reverts commit " + of + ".", Committed: w.now()})
	}
	after := func(tag string) string {
		w.advance(time.Minute)
		w.hub.PublishRelease(trackerRepo, ci.Release{Tag: tag})
		w.catchUp()
		main := storetest.Must(w.runner.Query().Fixes(t.Context(), w.project.ID, releasedb.FixFilter{Pull: fix}))[0].Branches[0]
		notes := storetest.Must(w.runner.Query().Notes(t.Context(), w.project.Project, w.runner.GitHub, query.NotesRequest{From: "v1.4.0", To: tag}))
		return fmt.Sprintf("has %v, reverted in %q, %d notes", main.Has, main.RevertedIn, len(notes.Groups))
	}
	revert("aaaaaaaaaa", w.hub.MergePull(trackerRepo, fix, "bo"))
	w.want(after("v1.5.0"), `has false, reverted in "aaaaaaaaaa", 0 notes`)
	w.want(w.releasesOf(releasedb.FixFilter{Pull: fix}), []string(nil))
	revert("bbbbbbbbbb", "aaaaaaa")
	w.want(after("v1.6.0"), `has true, reverted in "", 1 notes`)
	w.want(w.releasesOf(releasedb.FixFilter{Pull: fix}), []string(nil))
}

func TestCommitsShowAFixThatNoNotesList(t *testing.T) {
	w := newReleaseWorld(t)
	fix, pick := w.open("ann", "main", "Drain first", "Fixes #3"), w.open("bo", "release-1.4", "For the old pools too", "")
	w.hub.AddIssue(trackerRepo, ci.Issue{Title: "Pools leak"})
	w.hub.AddCommits(trackerRepo, githubtest.Commit{SHA: "aaaaaaaaaa", Message: "Drain\n\n(cherry picked from commit feed0001)"})
	w.hub.MergePull(trackerRepo, pick, "bo")
	w.hub.PublishRelease(trackerRepo, ci.Release{Tag: "v1.4.1"})
	w.hub.MergePull(trackerRepo, fix, "bo")
	w.hub.PublishRelease(trackerRepo, ci.Release{Tag: "v1.5.0"})
	w.catchUp()
	want := []string{"main v1.5.0 same_pull", "release-1.4 v1.4.1 cherry_pick_trailer"}
	w.want(w.releasesOf(releasedb.FixFilter{Issue: 3}), want)

	if err := releasedb.ForgetReleases(t.Context(), w.runner.Store, w.project.ID); err != nil {
		t.Fatal(err)
	}
	before := len(w.hub.Requests())
	w.catchUp()
	w.want(w.releasesOf(releasedb.FixFilter{Pull: fix}), want)
	for _, request := range w.hub.Requests()[before:] {
		if strings.Contains(fmt.Sprint(request), "/compare/") {
			t.Errorf("asked again: %v", request)
		}
	}
}

func TestAChangelogFileReplacesWhatItSaidBefore(t *testing.T) {
	w := newReleaseWorld(t)
	path := filepath.Join(t.TempDir(), "changelog.txt")
	read := func(text, repo, version string) (texts []string, err error) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		w.project.Files = []pipeline.FileSource{{Location: path, Repo: repo, Version: version, Kind: pipeline.KindOfFile(path)}}
		_, err = w.runner.Pass(t.Context(), w.project)
		for _, c := range storetest.Must(releasedb.Changes(t.Context(), w.runner.Store, w.project.ID, releasedb.ChangeFilter{})) {
			texts = append(texts, c.Version+" "+c.Text)
		}
		return texts, err
	}
	const windows = "Bug Fixes\r\n\r\n• Cafés drain. (#5)\r\n• Pools fill. (#6)\r\n"
	for _, c := range [][3]string{{"", "1.4.0", "--repo OWNER/REPO"}, {trackerRepo, "", "--changelog-version"}} {
		if _, err := read(windows, c[0], c[1]); !strings.Contains(fmt.Sprint(err), c[2]) {
			t.Errorf("%v does not name %s", err, c[2])
		}
	}
	w.want(storetest.Must(read(windows, trackerRepo, "1.4.0")), []string{"v1.4.0 Cafés drain.", "v1.4.0 Pools fill."})
	w.want(storetest.Must(read("v2.0.0\n\nBug Fixes\n\n• Pools fill. (#6)", trackerRepo, "")), []string{"v2.0.0 Pools fill."})
	w.want(storetest.Must(read("", trackerRepo, "2.0.0")), []string{"v2.0.0 Pools fill."})
	w.want(storetest.Must(read("Bug Fixes\n\n- Caf\xe9s drain. (#5)", trackerRepo, "2.0.0")), []string{"v2.0.0 Pools fill."})
	w.want(storetest.Must(read(strings.Join(strings.Split("Bug Fixes\n\n- UTF-16 drains. (#5)", ""), "\x00"), trackerRepo, "2.0.0")), []string{"v2.0.0 Pools fill."})
	// Now only the pull requests change, so the entries are taken from what is stored.
	w.open("ann", "main", "Other", "")
	w.want(storetest.Must(read("v2.0.0\n\nBug Fixes\n\n• Pools fill. (#6)", trackerRepo, "")), []string{"v2.0.0 Pools fill."})
}

func TestAnImportedCherryPickClearsARequest(t *testing.T) {
	w := newReleaseWorld(t)
	path := filepath.Join(t.TempDir(), "pulls.jsonl")
	rows := `{"number":1,"title":"Drain","body":"/cherry-pick release-1.4 release-1.3","state":"MERGED","mergedAt":"2025-01-01T00:00:00Z","baseRefName":"main"}
{"number":2,"title":"Drain again","body":"Cherry pick of #1 on release-1.4.","state":"closed","pull_request":{"merged_at":"2025-01-02T00:00:00Z"}}
{"number":3,"title":"[release-1.3] Drain (#1)","state":"closed","pull_request":{"url":"https://example.com/3","merged_at":null}}`
	if err := os.WriteFile(path, []byte(rows), 0o600); err != nil {
		t.Fatal(err)
	}
	w.project.Repos, w.project.Files = nil, []pipeline.FileSource{{Location: path, Repo: trackerRepo, Kind: pipeline.KindOfFile(path)}}
	w.want(w.missing(), []string{"1 release-1.3 closed"})
}
