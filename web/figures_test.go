package web_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/testkit/browsertest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/internal/text/words"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// A figure is a link that begins with a number, and leads to a list.
const figuresOfThePage = `JSON.stringify([...document.querySelectorAll("main a[href]:not(svg a)")].map(a => {
	const words = a.cloneNode(true);
	words.querySelectorAll("small").forEach(small => small.remove());
	words.querySelectorAll("strong").forEach(strong => strong.append(" "));
	return {Text: words.textContent.trim(), Address: a.href, ToList: !/\/\d+$/.test(a.pathname) || a.hash == "#failures" && !a.search.includes("test=")};
}).filter(link => link.ToList && /^(All )?[<>]?[\d,]+%?( |$)/.test(link.Text)))`

const listOfThePage = `(() => {
	const total = document.querySelector("[data-total]");
	if (!total) return "{}";
	const card = total.closest(".card");
	return JSON.stringify({Heading: total.textContent, Next: card.querySelector("[rel=next]")?.href,
		Rows: [...card.querySelectorAll("table.tests > tbody, table:not(.tests) > tbody > tr, div.entry")].reduce((sum, row) => sum + Number(row.dataset.rows ?? 1), 0)});
})()`

var numbersInText = regexp.MustCompile(`[<>]?\d[\d,]*%?`)

type shownList struct {
	Heading, Next string
	Rows          int
}

// auditor follows figures, and counts the rows behind them.
type auditor struct {
	*browsertest.Browser
	t *testing.T
	// lists have the rows of all their pages, by address.
	lists map[string]shownList
	// followed counts the figures above 0, by the page that they lead to.
	followed map[string]int
}

func (a auditor) read(script string, into any) {
	a.t.Helper()
	if err := json.Unmarshal([]byte(a.Value(script)), into); err != nil {
		a.t.Fatal(err)
	}
}

func (a auditor) listAt(address string) shownList {
	whole, known := a.lists[address]
	for next := address; next != "" && !known; {
		var page shownList
		a.Open(next)
		a.read(listOfThePage, &page)
		whole.Heading, whole.Rows, next = cmp.Or(whole.Heading, page.Heading), whole.Rows+page.Rows, page.Next
	}
	a.lists[address] = whole
	return whole
}

func (a auditor) audit(address string) {
	var figures []struct{ Text, Address string }
	a.Open(address)
	a.read(figuresOfThePage, &figures)
	from := storetest.Must(url.Parse(address))
	for _, figure := range figures {
		to := storetest.Must(url.Parse(figure.Address))
		list, numbers := a.listAt(figure.Address), numbersInText.FindAllString(figure.Text, -1)
		heading := numbersInText.FindAllString(list.Heading, -1)
		agrees := numbers[len(numbers)-1] == words.Number(list.Rows) && !slices.ContainsFunc(numbers, func(n string) bool { return !slices.Contains(heading, n) })
		if !agrees {
			a.t.Errorf("on %s, %q leads to %q with %d rows, at %s", from.RequestURI(), figure.Text, list.Heading, list.Rows, to.RequestURI())
		}
		if to.Query().Get("to") != from.Query().Get("to") {
			a.t.Errorf("on %s, %q leaves the window, for %s", from.RequestURI(), figure.Text, to.RequestURI())
		}
		if list.Rows > 0 {
			a.followed[strings.Split(to.Path, "/")[3]]++
		}
	}
}

// pagesFrom lists a page, and the first few of each kind that links lead to from there on.
func pagesFrom(site, start string, ofAKind int) []string {
	links, ids := regexp.MustCompile(`href="(/p/[^"#]*)`), regexp.MustCompile(`/\d+`)
	pages, visits := []string{start}, map[string]int{}
	for i := 0; i < len(pages); i++ {
		_, page := fetch(site + pages[i])
		for _, match := range links.FindAllStringSubmatch(page, -1) {
			link := html.UnescapeString(match[1])
			kind, _, _ := strings.Cut(ids.ReplaceAllString(link, "/N"), "?")
			limit := 1
			if strings.HasSuffix(kind, "/jobs/N") || strings.HasSuffix(kind, "/owner") || strings.HasSuffix(kind, "/pulls/N") {
				limit = ofAKind
			}
			if visits[kind] < limit && !slices.Contains(pages, link) {
				visits[kind], pages = visits[kind]+1, append(pages, link)
			}
		}
	}
	return pages
}

func auditFigures(t *testing.T, site string, pages []string, wantFollowed ...string) {
	a := auditor{browsertest.New(t), t, map[string]shownList{}, map[string]int{}}
	for _, page := range pages {
		a.audit(site + page)
	}
	t.Logf("%d pages; figures by where they lead: %v", len(pages), a.followed)
	for _, section := range wantFollowed {
		if a.followed[section] == 0 {
			t.Errorf("no figure led to %s", section)
		}
	}
}

func TestEveryFigureOfTheDemoHasItsRowsBehindIt(t *testing.T) {
	site := demoSite(t)
	auditFigures(t, site, pagesFrom(site, "/p/demo", 8), "tests", "clusters", "runs", "issues")
}

// branchesSite has the same jobs on three branches, with other troubles on each. The oldest stopped running days ago.
func branchesSite(t *testing.T) string {
	site, st, project := newSite(t)
	const day = 24 * time.Hour
	var tests []string
	for n := range 70 {
		tests = append(tests, fmt.Sprintf("[sig-%s] keeps %s", []string{"node", "storage"}[n%2], simulate.Phrase(n, 2)))
	}
	for n, branch := range []string{"main", "release-1.1", "release-1.0"} {
		seed := uint64(10 * (n + 1))
		scenario := simulate.Scenario{Seed: seed, Repo: "example/orchard", End: now.Add(-time.Duration(n*n) * day), Span: 18 * day, PullFaults: 0.2,
			Jobs: []simulate.Job{
				{Name: "unit", Kind: ci.Postsubmit, Every: 9 * time.Hour, Suite: "orchard", Tests: tests},
				{Name: "e2e", Kind: ci.Periodic, Every: 12 * time.Hour, Suite: "orchard", Tests: tests},
				{Name: "unit", Kind: ci.Presubmit, Every: day, Suite: "orchard", Tests: tests}},
			Faults: []simulate.Fault{
				{Tests: tests[:28-12*n], Began: 4 * day, Rate: 1, Text: simulate.DistinctFailure(seed)},
				{Tests: tests[40+n : 43+n], Began: 18 * day, Rate: 0.25, Text: simulate.DistinctFailure(seed + 1)},
				{Tests: tests[50:52], Jobs: []string{"e2e"}, Began: 18 * day, Rate: 0.3, Retried: true, Text: simulate.DistinctFailure(2)},
				{Tests: tests[:1], Began: 18 * day, Rate: 0.2, Text: simulate.DistinctFailure(3)},
				{Began: 8 * day, Ended: 7 * day, Rate: 1, Text: simulate.UnreachableAPI}}}
		builds := scenario.Builds()
		for i := range builds {
			run := &builds[i].Run
			if run.Branch, run.Build = branch, fmt.Sprint(n+1, run.Kind[:3], run.Build); i%17 == 0 {
				run.Result = ci.Aborted
			}
			run.Pulls = lists.Map(run.Pulls, func(pull ci.Pull) ci.Pull { pull.Number += 1000 * n; return pull })
		}
		storetest.Load(t, st, project, builds)
	}
	repo := storetest.Must(issuedb.EnsureRepo(t.Context(), st, project.ID, ci.Repo{ID: 1, Name: "example/orchard"}))
	var issues []ci.Issue
	for n := range 9 {
		issues = append(issues, ci.Issue{Number: n + 1, Title: simulate.Phrase(n, 4), Created: now.Add(-time.Duration(n) * day),
			Labels: [][]string{{"sig/node"}, nil}[n%2], State: []ci.IssueState{ci.IssueOpen, ci.IssueClosed, ""}[n%3]})
	}
	storetest.Must(issuedb.SaveIssues(t.Context(), st, repo.ID, issues))
	if err := storetest.Runner(st).Triage(t.Context(), project); err != nil {
		t.Fatal(err)
	}
	return site
}

func TestEveryFigureOfSeveralBranchesHasItsRowsBehindIt(t *testing.T) {
	site := branchesSite(t)
	_, jobs := fetch(site + "/p/default/jobs")
	wantParts(t, jobs, "release-1.0 · changes under test", "release-1.1")
	t.Run("unfiltered", func(t *testing.T) {
		auditFigures(t, site, pagesFrom(site, "/p/default", 9), "tests", "clusters", "runs", "issues")
	})
	t.Run("filtered", func(t *testing.T) {
		var pages []string
		for _, filter := range []string{"days=3", "to=2025-03-14&days=7", "job=e2e", "branch=release-*&not_jobs=e2e", "job_id=2&days=30", "not_test=node"} {
			for _, path := range []string{"?", "/owners?", "/owner?owner=sig-node&", "/issues?"} {
				pages = append(pages, "/p/default"+path+filter)
			}
		}
		auditFigures(t, site, append(pages, "/p/default/jobs?branch=release-1.0&days=7", "/p/default/signal?to=2025-03-18"), "tests", "clusters", "runs", "issues")
	})
}
