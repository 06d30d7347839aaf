package web_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/testkit/browsertest"
	"github.com/flakeline/flakeline/internal/testkit/sourcetest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

// wantQueues compares each queue's issues, and after a bar its unknown ones. It also checks the queue's counts against both lists.
func wantQueues(t *testing.T, project string, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	for _, queue := range fetchJSON[api.List[api.Queue]](t, project+"/queues").Items {
		if queue.Holds != "issues" {
			continue
		}
		var lists []string
		for i, count := range []int{queue.Size, queue.Unknown} {
			issues := fetchJSON[api.List[api.Issue]](t, fmt.Sprintf("%s/queues/%s/issues?unknown=%t", project, queue.Name, i == 1)).Items
			if lists = append(lists, ""); len(issues) != count {
				t.Errorf("%s counts %d and lists %d", queue.Name, count, len(issues))
			}
			for _, issue := range issues {
				lists[i] += fmt.Sprint(issue.Number)
			}
		}
		if _, wanted := want[queue.Name]; wanted {
			got[queue.Name] = strings.Join(lists, "|")
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestWhatAnExportLeavesOutIsUnknown(t *testing.T) {
	site, st, stored := newSite(t)
	dir, project := t.TempDir(), site+"/api/v1/projects/default"
	const opened = `"user": {"login": "fig"}, "created_at": "2020-03-02T00:00:00Z"`
	const reply = `{"user": {"login": "plum"}, "author_association": "MEMBER", "body": "Seen.", "created_at": "2020-03-02T02:00:00Z"}`
	sourcetest.Files{"issues.jsonl": `
{"number": 1, "title": "Ladder wobbles", "state": "open", ` + opened + `, "comments": 0}
{"number": 2, "title": "Gate squeaks", "state": "open", ` + opened + `}
{"number": 3, "title": "Wasps nest", "state": "open", ` + opened + `, "comments": 3, "updated_at": "2020-04-01T00:00:00Z", "labels": []}
{"number": 4, "title": "Hose leaks", "state": "open", ` + opened + `, "comments": [` + reply + `]}
{"number": 5, "title": "Crates split", "state": "closed", ` + opened + `, "comments": []}
{"number": 6, "title": "Pears bruise", ` + opened + `, "closed_at": "2020-03-03T00:00:00Z", "comments": []}
{"number": 7, "title": "Shed floods", "state": "open", "labels": ["needs-triage", "needs-info"]}`}.Write(t, dir)
	storetest.Must(newRunner(st).Pass(t.Context(), reading(stored, dir, "issues.jsonl")))
	queues := map[string]string{"waiting-for-maintainer": "1|23", "waiting-for-author": "7|23", "needs-triage": "71|23", "no-owner": "7134|2", "stale": "134|72"}
	wantQueues(t, project, queues)
	flow := api.OwnerFlow{Owner: "*", Opened: 6, Closed: 1, Answered: 1, SecondsToRespond: new(7200.0), SecondsToClose: new(86400.0), RepliesUnknown: 2, OpenedUnknown: 1, ClosedUnknown: 1}
	if diff := cmp.Diff(flow, fetchJSON[api.IssueFlow](t, project+"/issues/flow").Owners[0]); diff != "" {
		t.Error(diff)
	}
	_, issue := fetch(project + "/issues/example/orchard/3")
	wantParts(t, issue, `"waiting_for":null`, `"unknown":["comments","answered","waiting_for","triaged"]`)

	browser := browsertest.New(t)
	text := func() string { return browser.Value("document.body.innerText") }
	browser.Open(site + "/p/default/issues?queue=waiting-for-maintainer")
	browser.Follow(`//p[@class="notice"]/a[.="2 issues"]`)
	wantParts(t, text(), "Gate squeaks", "Their comments, or who wrote those, are not stored.")
	browser.Follow(`//a[.="Wasps nest"]`)
	wantParts(t, text(), "3 of its 3 comments are not stored.", "waiting for: unknown")
	browser.Open(site + "/p/default/issues?queue=stale&q=-wasps")
	browser.Follow(`//a[.="Ladder wobbles"]`)
	browser.Follow(`//a[@rel="next"]`)
	wantParts(t, browser.Value("document.title"), "Hose leaks")
	if found := fetchJSON[api.List[api.Issue]](t, project+"/queues/stale/issues?q=wasps").Items; len(found) != 1 {
		t.Errorf("a search of a queue finds %v", found)
	}
	browser.Open(site + "/p/default/issues/flow")
	wantParts(t, text(), "2 unknown")

	for _, format := range []string{"json", "csv", "parquet"} {
		_, export := fetch(project + "/issues/export?format=" + format)
		sourcetest.Files{"copy." + format: export}.Write(t, dir)
		storetest.Must(newRunner(st).Pass(t.Context(), reading(storetest.Must(st.EnsureProject(t.Context(), format)), dir, "copy."+format)))
		wantQueues(t, site+"/api/v1/projects/"+format, queues)
	}

	// A file of comments tells of the issues that it does not name, unless they count more or are newer than it.
	sourcetest.Files{"comments.jsonl": `{"issue_number": 3, ` + reply[1:]}.Write(t, dir)
	for _, c := range []struct {
		year int
		want string
	}{{2019, "1|23"}, {2021, "12|3"}} {
		written := time.Date(c.year, 1, 1, 0, 0, 0, 0, time.UTC)
		if err := os.Chtimes(filepath.Join(dir, "comments.jsonl"), written, written); err != nil {
			t.Fatal(err)
		}
		storetest.Must(newRunner(st).Pass(t.Context(), reading(stored, dir, "comments.jsonl")))
		wantQueues(t, project, map[string]string{"waiting-for-maintainer": c.want})
	}
}

func TestAnOriginalShowsItsLaterDuplicates(t *testing.T) {
	site, st, stored := newSite(t)
	dir := t.TempDir()
	const same = `"title": "The ladder wobbles on wet grass", "body": "Its third rung slips whenever the orchard was watered."`
	said := func(association, body string) string {
		return fmt.Sprintf(`"user": {"login": "fig"}, "comments": [{"user": {"login": "plum"}, "author_association": %q, "body": %q}]`, association, body)
	}
	sourcetest.Files{"issues.jsonl": `
{"number": 1, "state": "open", ` + same + `}
{"number": 2, "state": "closed", ` + same + `}
{"number": 3, "state": "closed", "title": "I fell", "duplicate_of": 1}
{"number": 4, "state": "closed", "title": "Unsafe steps", ` + said("MEMBER", "Closing as a duplicate of #1.") + `}
{"number": 5, "state": "open", "title": "Reopened since", ` + said("MEMBER", "Duplicate of #1") + `}
{"number": 6, "state": "closed", "title": "Only asked", ` + said("MEMBER", "Duplicate of #1?") + `}
{"number": 7, "state": "closed", "title": "A passer-by thinks so", ` + said("NONE", "Duplicate of #1") + `}
{"number": 8, "state": "closed", "title": "Another tracker", "repo": "example/other", "duplicate_of": 1}
{"number": 9, "state": "open", "title": "Gate squeaks loudly at dawn"}
{"number": 10, "state": "open", "title": "Gate squeaks loudly at dawn"}`}.Write(t, dir)
	storetest.Must(newRunner(st).Pass(t.Context(), reading(stored, dir, "issues.jsonl")))
	for number, want := range map[int]string{1: "3:true 4:true 2:false ", 9: "10:false ", 10: ""} {
		got := ""
		for _, d := range fetchJSON[api.List[api.LaterDuplicate]](t, fmt.Sprintf("%s/api/v1/projects/default/issues/example/orchard/%d/later-duplicates", site, number)).Items {
			got += fmt.Sprintf("%d:%t ", d.Number, d.Marked)
		}
		if got != want {
			t.Errorf("#%d has the later duplicates %q, want %q", number, got, want)
		}
	}
	browser := browsertest.New(t)
	browser.Open(site + "/p/default/issues/example/orchard/1")
	wantParts(t, browser.Value(`document.querySelector("#later").innerText`), "I fell", "The tracker marks it", "Likely, with a score")
	browser.Follow(`//section[@id="later"]//a[.="#4"]`)
	wantParts(t, browser.Value("document.body.innerText"), "marks it as a duplicate of #1 The ladder wobbles")
	_, elsewhere := fetch(site + "/p/default/issues/example/other/8")
	wantParts(t, elsewhere, "a duplicate of example/other#1")
}
