package store_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/triage/search"
	"github.com/flakeline/flakeline/internal/util/lists"
)

func numbersOf(issues []issuedb.Issue) string {
	return strings.Join(lists.Map(issues, func(i issuedb.Issue) string { return fmt.Sprint(i.Number) }), " ")
}

func TestSearchAndOwnersCountTheSameOpenIssues(t *testing.T) {
	st, project := storetest.New(t)
	repo := storetest.Must(issuedb.RepoNamed(t.Context(), st, project.ID, "o/a"))
	save := func(issues ...ci.Issue) {
		storetest.Must(issuedb.ImportIssues(t.Context(), st, repo, lists.Map(issues, func(i ci.Issue) ci.IssueRecord { return ci.IssueRecord{Issue: i} })))
		// The index may be made before the owners are read.
		storetest.Must(issuedb.Issues(t.Context(), st, project.ID, issuedb.IssueFilter{Query: "pear"}))
		if err := storetest.Runner(st).Triage(t.Context(), project); err != nil {
			t.Fatal(err)
		}
	}
	save(ci.Issue{Number: 1, Title: "Pear", State: ci.IssueOpen, Labels: []string{"sig/node"}, Assignees: []string{}},
		ci.Issue{Number: 2, Title: "Plum", Labels: []string{"sig/node", `team: "Core", infra`}},
		ci.Issue{Number: 3, Title: "Fig", State: ci.IssueClosed, Labels: []string{"sig/node"}},
		ci.Issue{Number: 4, Title: "Quince", State: ci.IssueOpen, Labels: []string{}, Assignees: []string{"Ann"}},
		ci.Issue{Number: 5, Title: "Pear again"}, ci.Issue{Number: 6, Title: "Sloe", State: ci.IssueOpen, Labels: []string{"sig/apps"}, Assignees: []string{}})
	save(ci.Issue{Number: 6, Title: "Sloe", Labels: []string{"sig/node"}})
	selected := func(selection issuedb.Selection) issuedb.Matches {
		return storetest.Must(issuedb.Select(t.Context(), st, project.ID, selection))
	}
	for query, want := range map[string]string{
		"is:open": "6 5 4 2 1", "-is:open": "3", "is:closed": "3", "is:unknown": "5 2", "is:open -is:unknown": "6 4 1", "owner:sig-apps": "",
		"owner:sig-node": "6 3 2 1", "owner:SIG/node is:open": "6 2 1", "owner:ann": "4", "owner:none": "", "no:owner": "", "owner:unknown": "5", "has:owner": "6 4 3 2 1", "-owner:sig-node,unknown": "4",
	} {
		if got := selected(issuedb.Selection{IssueFilter: issuedb.IssueFilter{Query: query}}); numbersOf(got.Issues) != want || got.Total != len(got.Issues) {
			t.Errorf("%s finds %q and counts %d, want %q", query, numbersOf(got.Issues), got.Total, want)
		}
	}
	counts := storetest.Must(issuedb.OpenIssuesByOwner(t.Context(), st, project.ID))
	if len(counts) != 4 {
		t.Errorf("the owners are %v", counts)
	}
	for owner, want := range counts {
		typed := selected(issuedb.Selection{IssueFilter: issuedb.IssueFilter{Query: "is:open " + search.Filter("owner", owner), Limit: 1}})
		if given := selected(issuedb.Selection{IssueFilter: issuedb.IssueFilter{Query: "is:open"}, Owner: owner}); typed.Total != want || given.Total != want {
			t.Errorf("%s has %d open issues, but searches count %d and %d", owner, want, typed.Total, given.Total)
		}
	}
	for query, want := range map[string]string{"": "1 2 4 5 6 {5 2 0}", "pear": "1 5 {2 1 0}"} {
		got := selected(issuedb.Selection{IssueFilter: issuedb.IssueFilter{Query: query}, Queue: &triage.Queue{}, Now: time.Now()})
		if got := fmt.Sprint(numbersOf(got.Issues), " ", got.Counts); got != want {
			t.Errorf("a queue with the search %q has %s, want %s", query, got, want)
		}
	}
}

func TestWholeWordsComeBeforePartsOfWords(t *testing.T) {
	st, project := storetest.New(t)
	repoWithIssues(t, st, project.ID, ci.Repo{ID: 1, Name: "o/a"},
		ci.Issue{Number: 1, Title: "Connect through Tor", Body: "Since v22.0."}, ci.Issue{Number: 2, Title: "Sort the history", Body: "22 items, in go1.21"},
		ci.Issue{Number: 3, Title: "Proxy", Body: "With tor, in 22.0"}, ci.Issue{Number: 4, Title: "The editor of v122.0"}, ci.Issue{Number: 5, Title: "Restore"})
	for size := 1; size <= 5; size++ {
		var all []issuedb.Issue
		for filter := (issuedb.IssueFilter{Query: "tor", Limit: size}); len(all) < 9; filter.After = all[len(all)-1].Cursor {
			page := storetest.Must(issuedb.Select(t.Context(), st, project.ID, issuedb.Selection{IssueFilter: filter}))
			if page.Total != 5 || page.OnlyInWords != 3 {
				t.Errorf("the counts are %+v", page.Counts)
			}
			if all = append(all, page.Issues...); len(page.Issues) == 0 {
				break
			}
		}
		if got := numbersOf(all); got != "3 1 5 4 2" {
			t.Errorf("in pages of %d, tor finds %s", size, got)
		}
	}
	for query, want := range map[string]string{"22.0": "3 1 4", "v22.0": "3 1", "1.21": "2", "go1.21": "2", "v1.21": "2"} {
		if got := numbersOf(storetest.Must(issuedb.Issues(t.Context(), st, project.ID, issuedb.IssueFilter{Query: query}))); got != want {
			t.Errorf("%s finds %q, want %q", query, got, want)
		}
	}
}
