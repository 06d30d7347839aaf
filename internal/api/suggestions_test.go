package api_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func TestDuplicatesFollowTheIssues(t *testing.T) {
	c := newClient(t, nil)
	const form = "### Which jobs are flaking?\n\nci-orchard\n\n### Which tests are flaking?\n\nTestLadder\n"
	issues := []ci.Issue{{Title: "Wobbly", Body: form}, {Title: "Cider tastes sour"}, {Title: "Unsteady", Body: form}, {Title: "Gate squeaks"}}
	c.track(issues)
	found := all[api.Duplicate](c, "issues/example/orchard/3/duplicates?limit=1")
	if len(found) != 1 || found[0].Number != 1 || !found[0].Likely || found[0].Reasons[0] != "Both name the test TestLadder." {
		t.Errorf("the duplicates are %+v", found)
	}
	wantEqual(t, c.queued("likely-duplicates"), []int{3})

	issues[2], issues[3] = ci.Issue{Title: "Wasps"}, ci.Issue{Title: "The cider tasted sour"}
	c.track(issues)
	wantEqual(t, c.queued("likely-duplicates"), []int{4})
	newest := storetest.Must(issuedb.Issues(t.Context(), c.st, c.project.ID, issuedb.IssueFilter{Limit: 1}))
	wantEqual(t, storetest.Must(issuedb.LikelyDuplicates(t.Context(), c.st, newest))[newest[0].Cursor].Number, 2)
	wantEqual(t, c.send(http.MethodGet, "issues/example/orchard/9/duplicates", "").Code, http.StatusNotFound)
}

func TestSuggestionsCatchUp(t *testing.T) {
	c := newClient(t, nil)
	var issues []ci.Issue
	for i := range 40 {
		issues = append(issues, ci.Issue{Title: fmt.Sprint([]string{"It crashes ", "Please add "}[i%2], i), Labels: []string{[]string{"bug", "feature"}[i%2]}})
	}
	suggest := func() api.Suggestions {
		return call[api.Suggestions](c, http.MethodPost, "suggestions", `{"repo": "example/orchard", "title": "It crashed", "body": null}`)
	}
	if c.track(issues[:6]); len(suggest().Labels) > 0 || suggest().Note == nil {
		t.Errorf("six issues give %+v", suggest())
	}
	if c.track(issues); len(suggest().Labels) == 0 || suggest().Labels[0].Name != "bug" {
		t.Errorf("forty issues give %+v", suggest())
	}
	bug := get[api.List[api.LabelAccuracy]](c, "suggestions/accuracy").Items[0]
	wantEqual(t, []any{bug.Name, bug.Examples, bug.Tested, bug.Right, *bug.F1}, []any{"bug", 20, 8, 4, 1.0})
}

func TestExportTakesASearch(t *testing.T) {
	c := newClient(t, nil)
	issues := make([]ci.Issue, 1002)
	for i := range issues {
		issues[i] = ci.Issue{Title: "Pears", State: []ci.IssueState{ci.IssueOpen, ci.IssueClosed}[i%2]}
	}
	storetest.Must(issuedb.ImportIssues(t.Context(), c.st, storetest.Must(issuedb.RepoNamed(t.Context(), c.st, c.project.ID, "example/orchard")), numbered(issues)))
	reply := httptest.NewRecorder()
	c.handler.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/api/v1/projects/default/issues/export?format=jsonl&q=is:open", nil))
	wantEqual(t, strings.Count(reply.Body.String(), "\n"), 501)
	for _, path := range []string{"issues?q=is:ajar", "issues/export?q=is:ajar"} {
		if reply := c.send(http.MethodGet, path, ""); reply.Code != http.StatusUnprocessableEntity || !strings.Contains(reply.Body.String(), "write is:open") {
			t.Errorf("%s answers %d: %s", path, reply.Code, reply.Body)
		}
	}
}

func numbered(issues []ci.Issue) (records []ci.IssueRecord) {
	for i, issue := range issues {
		issue.Number = i + 1
		records = append(records, ci.IssueRecord{Issue: issue})
	}
	return records
}
