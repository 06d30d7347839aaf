package store_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/internal/triage/search"
)

func TestSearch(t *testing.T) {
	st, project := storetest.New(t)
	repo := repoWithIssues(t, st, project.ID, ci.Repo{ID: 1, Name: "o/a"},
		ci.Issue{Number: 1, Title: "gui: TestPearPicker fails with -race", Body: "dial host:8080: connection refused", State: ci.IssueOpen,
			Labels: []string{"Bug", "good first issue"}, Author: ci.Account{Login: "Pear"}, Created: issueEpoch},
		ci.Issue{Number: 2, Title: "Slow C++ build", Body: "refused connection 无法连接 " + strings.Repeat("padding ", 20_000) + "finale", State: ci.IssueClosed,
			Labels: []string{"it's"}, Assignees: []string{"fig"}, Milestone: "v1 beta", Created: issueEpoch.AddDate(0, 1, 0), Closed: issueEpoch.AddDate(1, 0, 0)},
		ci.Issue{Number: 3, Title: "Mend the connection", PullRequest: true}, ci.Issue{Number: 4, Title: "Unlabelled C"})
	storetest.Must(issuedb.ImportIssues(t.Context(), st, storetest.Must(issuedb.RepoNamed(t.Context(), st, project.ID, "o/b")), []ci.IssueRecord{{Issue: ci.Issue{Number: 5, Title: "Little known"}}}))
	found := func(query string) string {
		return strings.NewReplacer("o/a#", "", "o/b#", "").Replace(listedIssues(t, st, project.ID, issuedb.IssueFilter{Query: query}))
	}
	if got := found("ladder"); got != "" {
		t.Errorf("ladder finds %s before anybody wrote it", got)
	}
	if err := issuedb.SaveComments(t.Context(), st, repo.ID, []ci.Comment{{ID: 1, Number: 1, Body: "Only on ladders", Author: ci.Account{Login: "plum"}}}); err != nil {
		t.Fatal(err)
	}
	for query, want := range map[string]string{
		"ladder refused": "1", "connections refuse": "2 1", `"connection refused"`: "1", "refused -ladder": "2", "failing picker": "1", "finale": "2", "连接": "2", "c++": "2",
		"arPick": "1", "ow": "2 5", "gui: Test": "1", "with -race": "1", "host:8080": "1", "4": "4", "#2": "2", `\ & ! (`: "",
		"label:bug": "1", `label:"good first issue" is:open`: "1", "label:bug,it's": "2 1", "label:bug label:it's": "", "-label:bug": "2 5 4", "no:label": "4",
		"is:closed": "2", "is:pr connection": "3", "is:issue connection": "2 1", "author:@pear": "1", "assignee:fig": "2", `milestone:"v1 beta"`: "2", "commenter:plum": "1",
		"repo:O/B": "5", "-repo:o/a": "5", "created:2025-03-01": "1", "created:>2025-03": "2", "created:<=2025-03-01": "1", "created:2025-01-01..*": "2 1", "closed:2026": "2",
	} {
		if got := found(query); got != want {
			t.Errorf("%s finds %q, want %q", query, got, want)
		}
	}
	for query, want := range map[string]string{
		"is:ajar": "write is:open", "lable:bug": "lable: is no filter", "created:yesterday": "write a date", `label:"good first`: "quote is not closed",
		"repo:orchard": "OWNER/REPO", "label: bug": "needs a value", "created:2025..2024": "ends before",
	} {
		if _, err := issuedb.Issues(t.Context(), st, project.ID, issuedb.IssueFilter{Query: query}); !errors.As(err, new(*search.Error)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", query, err, want)
		}
	}
}

func TestImportErasesNothingThatIsKnown(t *testing.T) {
	st, project := storetest.New(t)
	full := ci.Issue{ID: 8, Number: 1, Title: "Full", Body: "Whole text", State: ci.IssueClosed, StateReason: "completed", Labels: []string{"bug"},
		Milestone: "v1", Author: ci.Account{Login: "pear"}, Created: issueEpoch, Updated: issueEpoch, Closed: issueEpoch}
	mirrored, imported := repoWithIssues(t, st, project.ID, ci.Repo{ID: 1, Name: "o/a"}, full).ID, storetest.Must(issuedb.RepoNamed(t.Context(), st, project.ID, "o/b"))
	retitled := full
	retitled.Title = "Edited"
	reopened := retitled
	reopened.State, reopened.StateReason, reopened.Closed, reopened.Milestone, reopened.Labels, reopened.Updated = ci.IssueOpen, "", time.Time{}, "", nil, issueEpoch.Add(time.Hour)
	for i, step := range []struct {
		repo    int32
		row     ci.IssueRecord
		want    ci.Issue
		changed int
	}{
		{mirrored, ci.IssueRecord{Issue: ci.Issue{Number: 1, Title: "Full", Body: "Whole…", Updated: issueEpoch}}, full, 0},
		{imported, ci.IssueRecord{Issue: full}, full, 1},
		{imported, ci.IssueRecord{Issue: ci.Issue{Number: 1, Title: "Old", State: ci.IssueOpen, Updated: issueEpoch.Add(-time.Hour)}}, full, 0},
		{imported, ci.IssueRecord{Issue: ci.Issue{Number: 1, Title: "Edited"}, NoBody: true, NoMilestone: true}, retitled, 1},
		{imported, ci.IssueRecord{Issue: ci.Issue{Number: 1, State: ci.IssueOpen, Labels: []string{}, Updated: reopened.Updated}, NoMilestone: true}, reopened, 1},
	} {
		changed := storetest.Must(issuedb.ImportIssues(t.Context(), st, step.repo, []ci.IssueRecord{step.row}))
		if diff := cmp.Diff(step.want, storetest.Must(issuedb.IssuesByNumber(t.Context(), st, step.repo, []int{1}))[1].Issue); diff != "" || changed != step.changed {
			t.Errorf("step %d changed %d: %s", i, changed, diff)
		}
	}
}

func TestRowsImportedTogetherAreAsIfImportedInTurn(t *testing.T) {
	st, project := storetest.New(t)
	ctx, later := t.Context(), issueEpoch.Add(time.Hour)
	rows := []ci.IssueRecord{
		{Issue: ci.Issue{Number: 1, Title: "One", Body: "Text", Milestone: "v1", Labels: []string{`a "b", {c}`, "NULL"}, Updated: issueEpoch}},
		{Issue: ci.Issue{Number: 2, Title: "Two", Body: "Text", Milestone: "v1", Assignees: []string{}, Updated: issueEpoch}},
		{Issue: ci.Issue{Number: 1, Updated: later}, NoBody: true},
		{Issue: ci.Issue{Number: 2, Updated: later}, NoMilestone: true},
		{Issue: ci.Issue{Number: 2, Title: "Old", Updated: issueEpoch}},
	}
	want := []string{`(1,One,"",v1,"{""a \\""b\\"", {c}"",""NULL""}",)`, `(2,Two,Text,,,{})`}
	for _, size := range []int{1, len(rows)} {
		repo, changed := storetest.Must(issuedb.RepoNamed(ctx, st, project.ID, fmt.Sprint("o/r", size))), 0
		for some := range slices.Chunk(rows, size) {
			changed += storetest.Must(issuedb.ImportIssues(ctx, st, repo, some))
		}
		got := storetest.Must(store.Column[string](ctx, st, `SELECT (number, title, body, milestone, labels, assignees)::text FROM issues WHERE repo_id = $1 ORDER BY id`, repo))
		if diff := cmp.Diff(want, got); diff != "" || changed != 4 {
			t.Errorf("%d at a time changed %d: %s", size, changed, diff)
		}
	}
}
