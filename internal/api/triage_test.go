package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

// track stores issues, numbered from 1, and triages them.
func (c *client) track(issues []ci.Issue, comments ...ci.Comment) {
	c.t.Helper()
	repo := storetest.Must(issuedb.EnsureRepo(c.t.Context(), c.st, c.project.ID, ci.Repo{ID: 1, Name: "example/orchard"}))
	for i := range issues {
		issues[i].Number = i + 1
	}
	storetest.Must(issuedb.SaveIssues(c.t.Context(), c.st, repo.ID, issues))
	if err := issuedb.SaveComments(c.t.Context(), c.st, repo.ID, comments); err != nil {
		c.t.Fatal(err)
	}
	if err := storetest.Runner(c.st).Triage(c.t.Context(), c.project); err != nil {
		c.t.Fatal(err)
	}
}

func (c *client) queued(queue string) (numbers []int) {
	c.t.Helper()
	for _, issue := range all[api.Issue](c, "queues/"+queue+"/issues?limit=1") {
		numbers = append(numbers, issue.Number)
	}
	return numbers
}

func TestIssuesFollowTheirFailures(t *testing.T) {
	builds := hourly("ci-unit", 0, "TestApple="+green(90)+strings.Repeat("F", 10), "TestPear="+green(30)+strings.Repeat("F", 10)+green(60),
		"TestPlum="+green(70)+strings.Repeat("F", 30), "TestFig="+green(80)+strings.Repeat("F", 20))
	for i := range builds {
		builds[i].Run.Boards = &ci.Boards{Dashboards: []string{"main-blocking"}, Tab: "unit-main"}
		for j := range builds[i].Attempts {
			if attempt := &builds[i].Attempts[j]; attempt.Status == ci.Failed {
				attempt.Text = map[string]string{"TestApple": "apple_test.go:9: the crate is heavier than its label claims", "TestPear": "pear_test.go:3: cannot reach the ladder service",
					"TestPlum": "plum_test.go:7: expected twelve stones, found none", "TestFig": "fig_test.go:5: wasps were denied entry"}[attempt.Test]
			}
		}
	}
	c := newClient(t, builds)
	hoursAgo := func(hours int) time.Time { return end.Add(-time.Duration(hours) * time.Hour) }
	reporter := ci.Account{Login: "reporter"}
	c.track([]ci.Issue{
		{Title: "Unit tests are red", Body: "### Which jobs are failing?\nunit-main\n### Since when has it been failing?\ntoday\n### Relevant SIG(s)\n/sig fruit", State: ci.IssueOpen, Created: hoursAgo(1), Author: reporter},
		{Title: "TestPear fails", State: ci.IssueOpen, Created: hoursAgo(65), Author: reporter, Labels: []string{"kind/flake"}},
		{Title: "No stones", Body: "```\nplum_test.go:7: expected twelve stones, found none\n```", State: ci.IssueClosed, Created: hoursAgo(28), Closed: hoursAgo(20), Author: reporter},
	}, ci.Comment{ID: 1, Number: 2, Author: ci.Account{Login: "member"}, Association: "MEMBER", Body: "Still?", Created: hoursAgo(63)})

	red := get[api.IssueDetail](c, "issues/example/orchard/1")
	wantEqual(t, red.Form.Jobs, []string{"ci-unit"})
	wantEqual(t, []string{red.Links[0].Strength, orDash(red.Failure), red.Owners[0]}, []string{"likely", "happening", "sig-fruit"})
	if !strings.Contains(red.Links[0].ClusterTitle, "crate") {
		t.Errorf("the job's issue is linked to %q, and not to what broke that day", red.Links[0].ClusterTitle)
	}
	wantEqual(t, c.queued("no-longer-failing"), []int{2})
	wantEqual(t, c.queued("failing-again"), []int{3})
	wantEqual(t, c.queued("waiting-for-author"), []int{2})
	wantEqual(t, c.queued("needs-triage"), []int{1})
	wantEqual(t, c.queued("stale"), []int{2})
	unreported := func() []api.Unreported {
		return get[api.List[api.Unreported]](c, "queues/failing-with-no-issue/clusters").Items
	}
	wantLines(t, unreported(), func(u api.Unreported) string { return fmt.Sprint(u.Failures) }, "30", "20")

	// A decision takes effect at once, and outlasts new runs and a merge.
	fig, link := unreported()[1].ID, func(cluster int64) string { return fmt.Sprint("issues/example/orchard/1/links/", cluster) }
	call[api.IssueDetail](c, http.MethodPut, link(fig), `{"decision":"confirm"}`)
	call[api.IssueDetail](c, http.MethodPut, link(red.Links[0].Cluster), `{"decision":"reject"}`)
	storetest.Load(t, c.st, c.project, hourly("ci-other", 0, "TestQuince=.."))
	c.track(nil)
	wantLines(t, unreported(), func(u api.Unreported) string { return fmt.Sprint(u.Failures) }, "30", "10")
	wantEqual(t, get[api.List[api.Link]](c, fmt.Sprintf("clusters/%d/links", fig)).Items[0].Strength, "confirmed")
	call[api.IssueDetail](c, http.MethodPut, link(red.Links[0].Cluster), `{"decision":"withdraw"}`)
	call[api.ClusterDetail](c, http.MethodPost, fmt.Sprintf("clusters/%d/merge", unreported()[0].ID), fmt.Sprintf(`{"clusters":[%d]}`, fig))
	c.track(nil)
	wantEqual(t, len(unreported()), 0)
	wantEqual(t, c.send(http.MethodPut, link(9999), `{"decision":"confirm"}`).Code, http.StatusNotFound)

	flow := get[api.IssueFlow](c, "issues/flow?weeks=2")
	wantEqual(t, flow.Weeks, []api.IssueWeek{{Week: "2025-03-10"}, {Week: "2025-03-17", Opened: 3, Closed: 1}})
	wantEqual(t, flow.Owners[0], api.OwnerFlow{Owner: "*", Opened: 3, Closed: 1, Answered: 1, SecondsToRespond: new(7200.0), SecondsToClose: new(28800.0)})

	c.configure(`triage: {queues: [{name: stale, hidden: true}, {name: flakes, labels: ["KIND/*"], unassigned: true}]}`)
	wantEqual(t, c.queued("flakes"), []int{2})
	wantEqual(t, c.send(http.MethodGet, "queues/stale/issues", "").Code, http.StatusNotFound)
	queues := get[api.List[api.Queue]](c, "queues").Items
	last := queues[len(queues)-1]
	wantEqual(t, []any{last.Name, last.Size, *last.Oldest, last.Trend[len(last.Trend)-1].Size}, []any{"flakes", 1, hoursAgo(65), 1})
}
