package store_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

var issueEpoch = time.Date(2025, 3, 1, 12, 0, 0, 0, time.UTC)

func repoWithIssues(t *testing.T, st *store.Store, projectID int32, repo ci.Repo, issues ...ci.Issue) issuedb.Repo {
	t.Helper()
	stored, err := issuedb.EnsureRepo(t.Context(), st, projectID, repo)
	if err == nil {
		_, err = issuedb.SaveMirrored(t.Context(), st, stored.ID, issues, ci.MirrorMark{Through: issueEpoch, Complete: true})
	}
	if err != nil {
		t.Fatal(err)
	}
	return stored
}

// listedIssues pages through a list two at a time.
func listedIssues(t *testing.T, st *store.Store, projectID int32, filter issuedb.IssueFilter) string {
	t.Helper()
	var names []string
	for filter.Limit = 2; ; {
		page, err := issuedb.Issues(t.Context(), st, projectID, filter)
		if err != nil {
			t.Fatal(err)
		}
		if len(page) == 0 {
			return strings.Join(names, " ")
		}
		for _, issue := range page {
			names = append(names, fmt.Sprintf("%s#%d", issue.Repo, issue.Number))
			filter.After = issue.Cursor
		}
	}
}

func TestIssueLists(t *testing.T) {
	st, project := storetest.New(t)
	repoWithIssues(t, st, project.ID, ci.Repo{ID: 1, Name: "o/a"},
		ci.Issue{Number: 1, Title: "100% CPU", Created: issueEpoch},
		ci.Issue{Number: 2, Title: "Timeout", Created: issueEpoch},
		ci.Issue{Number: 3, Title: "Fix timeout", Created: issueEpoch, PullRequest: true},
		ci.Issue{Number: 4, Title: "No date"}, ci.Issue{Number: 5, Title: "No date"})
	repoWithIssues(t, st, project.ID, ci.Repo{ID: 2, Name: "o/b"},
		ci.Issue{Number: 2, Title: "Slow", Body: "a TIMEOUT after 100 s", Created: issueEpoch.Add(time.Hour)})
	other, err := st.EnsureProject(t.Context(), "other")
	if err != nil {
		t.Fatal(err)
	}
	repoWithIssues(t, st, other.ID, ci.Repo{ID: 1, Name: "o/a"}, ci.Issue{Number: 9, Title: "Timeout"})

	for filter, want := range map[issuedb.IssueFilter]string{
		{}:                 "o/b#2 o/a#2 o/a#1 o/a#5 o/a#4",
		{Repo: "O/B"}:      "o/b#2",
		{Query: "timeout"}: "o/b#2 o/a#2",
		{Query: "100%"}:    "o/a#1",
		{Query: "#4"}:      "o/a#4",
		{Query: "\x00'"}:   "",
	} {
		if got := listedIssues(t, st, project.ID, filter); got != want {
			t.Errorf("%+v lists %q, want %q", filter, got, want)
		}
	}
	if count, err := issuedb.CountIssues(t.Context(), st, project.ID); count != 5 || err != nil {
		t.Errorf("CountIssues = %d, %v; want 5", count, err)
	}
}

func TestSavedIssueKeepsItsNewestVersion(t *testing.T) {
	st, project := storetest.New(t)
	repo := repoWithIssues(t, st, project.ID, ci.Repo{ID: 1, Name: "o/a"})
	first := ci.Issue{
		ID: 1 << 40, Number: 7, Title: strings.Repeat("long ", 100), Body: "a\x00b\xff", State: ci.IssueOpen,
		Author: ci.Account{ID: 1 << 35, Login: "octo"}, Labels: []string{"kind/flake"}, Assignees: []string{"cat"},
		Milestone: "v1", Created: issueEpoch, Updated: issueEpoch, URL: "https://github.invalid/o/a/issues/7",
	}
	sameSecond, older := first, first
	sameSecond.State, sameSecond.StateReason, sameSecond.Closed = ci.IssueClosed, "completed", issueEpoch
	older.Title, older.Updated = "stale", issueEpoch.Add(-time.Second)
	for i, step := range []struct {
		issue   ci.Issue
		changed int
	}{{first, 1}, {first, 0}, {sameSecond, 1}, {older, 0}} {
		if changed, err := issuedb.SaveMirrored(t.Context(), st, repo.ID, []ci.Issue{step.issue}, repo.Mark); changed != step.changed || err != nil {
			t.Fatalf("step %d changed %d, %v; want %d", i, changed, err, step.changed)
		}
	}
	got, err := issuedb.Issues(t.Context(), st, project.ID, issuedb.IssueFilter{})
	if err != nil || len(got) != 1 {
		t.Fatalf("Issues = %v, %v", got, err)
	}
	sameSecond.Body = "a\uFFFDb\uFFFD"
	if diff := cmp.Diff(sameSecond, got[0].Issue); diff != "" {
		t.Error(diff)
	}
}

func TestReposAreKeyedByID(t *testing.T) {
	st, project := storetest.New(t)
	if _, err := st.Exec(t.Context(), `
		WITH repo AS (INSERT INTO repos (project_id, name) VALUES ($1, 'O/Old') RETURNING id)
		INSERT INTO issues (repo_id, number, title) SELECT id, 1, 'Imported' FROM repo`, project.ID); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		what  string
		repo  ci.Repo
		issue int
		want  string
	}{
		{"an import is adopted", ci.Repo{ID: 1, Name: "o/old"}, 2, "o/old#2 o/old#1"},
		{"a rename is followed", ci.Repo{ID: 1, Name: "o/new"}, 2, "o/new#2 o/new#1"},
		{"another takes the name", ci.Repo{ID: 2, Name: "o/new"}, 5, "o/new#5"},
		{"the first is found again", ci.Repo{ID: 1, Name: "o/archive"}, 2, "o/new#5 o/archive#2 o/archive#1"},
	} {
		repoWithIssues(t, st, project.ID, step.repo, ci.Issue{Number: step.issue})
		if got := listedIssues(t, st, project.ID, issuedb.IssueFilter{}); got != step.want {
			t.Errorf("%s: got %q, want %q", step.what, got, step.want)
		}
	}
}
