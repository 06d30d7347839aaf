package web_test

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/testkit/browsertest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/internal/text/words"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// project is a site whose runs a test writes, an hour apart.
type project struct {
	t       *testing.T
	site    string
	store   *store.Store
	project store.Project
	runs    []*ci.Delivery
}

func newProject(t *testing.T) *project {
	site, st, p := newSite(t)
	return &project{t: t, site: site + "/p/default", store: st, project: p}
}

// run has sixty tests, of which those with a text fail.
func (p *project) run(job string, failing map[int]string) *ci.Run {
	build := len(p.runs) + 1
	run := ci.Run{Job: job, Build: fmt.Sprint("b", build), Kind: ci.Postsubmit, Repo: "example/orchard", Branch: "main", Commit: fmt.Sprintf("%040x", build),
		Started: now.Add(time.Duration(build) * time.Hour), Result: ci.Success}
	var attempts []ci.Attempt
	for n := range 60 {
		attempt := ci.Attempt{Suite: "orchard", Test: fmt.Sprintf("Test%02d", n), Status: ci.Passed, Text: failing[n]}
		if attempt.Text != "" {
			attempt.Status, run.Result = ci.Failed, ci.Failure
		}
		attempts = append(attempts, attempt)
	}
	p.runs = append(p.runs, &ci.Delivery{Run: run, Reports: []ci.Report{{Path: "junit.xml", Attempts: attempts}}})
	return &p.runs[build-1].Run
}

func (p *project) repeat(times int, job string, failing map[int]string) {
	for range times {
		p.run(job, failing)
	}
}

func (p *project) open(path string) *browsertest.Browser {
	storetest.Deliver(p.t, p.store, p.project, p.runs...)
	browser := browsertest.New(p.t)
	browser.Open(p.site + path)
	return browser
}

func textOf(b *browsertest.Browser, selector string) string {
	return words.OneLine(b.Value(`document.querySelector("` + selector + `").innerText`))
}

const (
	refused = "dial tcp 10.0.0.7:5432: connect: connection refused while opening the ledger"
	rounded = "basket total is wrong after a voucher: the discount was rounded down twice"
)

func TestATestOfTwoJobsIsShownOnceAndItsRateFitsItsCounts(t *testing.T) {
	p, outage := newProject(t), map[int]string{}
	for n := range 60 {
		outage[n] = refused
	}
	for _, job := range []string{"unit", "e2e"} {
		p.repeat(5, job, nil)
		p.run(job, outage)
		p.repeat(9, job, nil)
		p.repeat(6, job, map[int]string{1: rounded, 2: rounded})
	}
	b := p.open("")
	wantParts(t, textOf(b, "main"), "2 broken tests", "1 failing with no issue", "67% of 42 runs passed")
	wantParts(t, b.Value("document.body.textContent"), "2 broken, 0 flaky")
	b.Follow(`//ul[@class="figures"]//a[contains(., "broken")]`)
	wantParts(t, textOf(b, "table tbody"), "broken Test01 orchard unit · main 6 of 20 1 not counted 30% 15% to 52%", "e2e · main")
	b.Follow(`//a[.="Test01"]`)
	wantParts(t, textOf(b, "main"), "6 of 20 runs in this window (30%; 95% interval 15% to 52%)")
	b.Open(p.site + "/signal")
	wantParts(t, textOf(b, "main"), "67% of 21 ", "6 of 20 1 not counted", "| 67% of 21 |", "failed in 6 of 20 runs")
}

func TestACauseIsDatedByItsOwnFailures(t *testing.T) {
	p := newProject(t)
	p.repeat(10, "unit", nil)
	p.repeat(30, "unit", map[int]string{1: refused})
	p.repeat(30, "unit", map[int]string{1: rounded})
	b := p.open("?days=1")
	b.Follow(`//section[contains(., "Broken now")]//td[contains(@class, "since")]/a`)
	wantParts(t, textOf(b, "main"), "Build b41", rounded)
	b.Open(p.site + "/clusters?days=1")
	b.Follow(`//a[contains(., "basket total")]`)
	answers := textOf(b, ".answers")
	if wantParts(t, answers, "First seen 22 Mar 2025 05:00, in build b41 of unit", "Last seen 23 Mar 2025 10:00, in build b70"); strings.Contains(answers, "b11") {
		t.Errorf("it names a build that failed otherwise: %s", answers)
	}
	b.Open(p.site + "/clusters?q=refused")
	b.Follow(`//a[contains(., "refused")]`)
	wantParts(t, textOf(b, ".answers"), "in build b11 of unit", "in build b40 of unit", "Broken since build b11", "the last good one was b10")
}

func TestAPullRequestsOwnFailureComesFirstAndEvidenceOpensOnItsFailure(t *testing.T) {
	p, broken := newProject(t), map[int]string{}
	for n := range 25 {
		broken[n] = refused
	}
	const jobs = 8
	for job := range jobs {
		p.repeat(4, fmt.Sprint("shard-", job), nil)
		p.repeat(4, fmt.Sprint("shard-", job), broken)
	}
	// Its own failure is the last test of its oldest run.
	for job := range jobs {
		failing := maps.Clone(broken)
		if job == 0 {
			failing[59] = rounded
		}
		run := p.run(fmt.Sprint("shard-", job), failing)
		run.Kind, run.Pulls = ci.Presubmit, []ci.Pull{{Number: 7, Head: strings.Repeat("a", 40)}}
	}
	b := p.open("/pulls/7")
	wantParts(t, textOf(b, "main"), "1 failure may be this pull request's own. 200 more are known")
	wantParts(t, textOf(b, ".entry"), "new Test59", rounded)
	b.Follow(`//a[starts-with(., "All 26 failures")]`)
	wantParts(t, textOf(b, ".entry"), "new Test59")
	b.Follow(`//a[@rel="next"]`)
	b.Follow(`//div[@class="entry"][contains(., "Test24")]/p/a[@title]`)
	if got := b.Value(`[...document.querySelectorAll(":target div.entry")].map(entry => entry.querySelector("h3 a").innerText + " " + entry.querySelector("details").open)`); got != "Test24 true" {
		t.Errorf("the evidence opens on %q", got)
	}
}

func TestAFilterIsShownKeptAndCleared(t *testing.T) {
	p := newProject(t)
	p.repeat(6, "nightly", map[int]string{1: refused})
	p.repeat(60, "unit", nil)
	p.repeat(6, "unit", map[int]string{2: rounded})
	b := p.open("?jobs=uni&days=7")
	b.Follow(`//nav//a[.="Tests"]`)
	b.Submit(`//form[@class="filters"]//input[@name="q"]`, "Test0")
	wantParts(t, textOf(b, "main"), "Only jobs: uni", "1 test ", "Matches with no failure")
	b.Follow(`//a[@aria-label="Clear Only jobs"]`)
	wantParts(t, textOf(b, "main")+b.Value("location.search"), "2 tests", "days=7")

	b.Open(p.site + "/runs?job=nightly&days=1")
	wantParts(t, textOf(b, "main"), "No run of this job began from 22 Mar 2025 to 23 Mar 2025")
	b.Follow(`//a[.="Go to 20 Mar 2025"]`)
	wantParts(t, textOf(b, "main"), "Until: 2025-03-20", "6 runs")

	status, page := fetch(p.site + "?job=nightli")
	if wantParts(t, page, "no job named &#34;nightli&#34;"); status != http.StatusBadRequest || strings.Contains(page, "job=nightli") {
		t.Errorf("an unknown job answered %d:\n%s", status, page)
	}
}

func TestAProjectWithOnlyIssuesLeadsToThem(t *testing.T) {
	p := newProject(t)
	repo := storetest.Must(issuedb.EnsureRepo(t.Context(), p.store, p.project.ID, ci.Repo{ID: 1, Name: "example/orchard"}))
	storetest.Must(issuedb.SaveIssues(t.Context(), p.store, repo.ID, []ci.Issue{
		{Number: 1, Title: "Pears ripen early", State: ci.IssueOpen, Labels: []string{"sig/node"}, Created: now},
		{Number: 2, Title: "Plums are late", State: ci.IssueClosed, Labels: []string{"sig/node"}, Created: now}}))
	if err := storetest.Runner(p.store).Triage(t.Context(), p.project); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string][]string{"": {`/issues">2 issues`, "Needs triage", "flakeline upload"}, "/tests": {`/issues">2 issues`},
		"/owner?owner=sig-node": {"1 open issue", "Pears ripen early"}, "/owner?owner=sig-nod": {"compare its name"}} {
		_, page := fetch(p.site + path)
		if wantParts(t, page, want...); strings.Contains(page, "Plums") {
			t.Errorf("%s lists a closed issue", path)
		}
	}
}

func TestExpiredDaysKeepTheirCountsAndACausesFirstDay(t *testing.T) {
	p := newProject(t)
	for n := range 60 {
		failing := map[int]string{1: rounded}
		if n == 0 {
			failing[2] = refused
		}
		p.run("unit", failing)
		p.run("e2e", failing)
	}
	p.run("unit", map[int]string{1: rounded, 2: refused})
	storetest.Deliver(t, p.store, p.project, p.runs...)
	// The first bad build of a broken test would be kept.
	storetest.Must(p.store.Exec(t.Context(), `UPDATE states SET first_bad_run = NULL, last_good_run = NULL`))
	storetest.Must(rundb.Expire(t.Context(), p.store, p.project.ID, now.Add(84*time.Hour)))
	_, page := fetch(p.site)
	wantParts(t, page, "Fri 21 Mar: 1 broken, 0 flaky")
	_, page = fetch(p.site + "/clusters?q=refused")
	_, page = fetch(p.site + regexp.MustCompile(`/clusters/\d+`).FindString(page))
	wantParts(t, page, "20 Mar 2025, in a run that has expired", ">b121</a> of unit")
}

func TestAJobFilterHidesOtherJobsFromTheSpread(t *testing.T) {
	p := newProject(t)
	for range 12 {
		p.run("unit", map[int]string{1: rounded})
		p.run("e2e", map[int]string{1: rounded})
	}
	b := p.open("/clusters/1")
	b.Follow(`//a[.="unit"]`)
	if text := textOf(b, "main"); strings.Contains(text, "0 of 12") || strings.Contains(text, "confined") || !strings.Contains(text, "12 failures of 1 test") {
		t.Errorf("a job that the filter hides seems spared: %s", text)
	}
}

func TestAPullRequestIsAsRedInTheListAsOnItsPage(t *testing.T) {
	p := newProject(t)
	p.repeat(3, "unit", nil)
	p.run("unit", nil).Branch = "release-1.1"
	change := func(run *ci.Run, kind ci.Kind, base string, numbers ...int) {
		run.Kind, run.Branch, run.Pulls = kind, base, lists.Map(numbers, func(n int) ci.Pull { return ci.Pull{Number: n, Head: run.Commit} })
	}
	// It failed on the wrong base, passed on the right one, and then shared a batch with a faulty change.
	change(p.run("unit", map[int]string{1: rounded}), ci.Presubmit, "release-1.1", 7)
	change(p.run("unit", nil), ci.Presubmit, "main", 7)
	change(p.run("unit", map[int]string{2: refused}), ci.Batch, "main", 7, 8)
	b := p.open("/pulls")
	wantParts(t, textOf(b, "tbody"), "none red #7")
	b.Follow(`//a[.="#7"]`)
	wantParts(t, textOf(b, "main"), "No job's newest run failed", "Earlier runs, and batches")
}

func TestACauseHasOneCountInEveryTableAndInItsDraft(t *testing.T) {
	p := newProject(t)
	// It fails once in a job where that breaks nothing.
	p.repeat(10, "e2e", nil)
	p.run("e2e", map[int]string{1: rounded})
	p.repeat(10, "e2e", nil)
	p.repeat(10, "unit", nil)
	p.repeat(6, "unit", map[int]string{1: rounded})
	b := p.open("")
	if got := b.Value(`[...document.querySelectorAll("[data-label=failures]")].map(cell => cell.innerText)`); got != "7,7" {
		t.Errorf("the overview's tables count %s failures", got)
	}
	causes := storetest.Must(storetest.Query(p.store).Causes(t.Context(), p.project.ID, time.Time{}))
	if want := (ci.Seen{Runs: 7, First: now.Add(11 * time.Hour), Last: now.Add(37 * time.Hour)}); len(causes) != 1 || causes[0].Seen() != want || causes[0].Runs != 6 {
		t.Errorf("the bot is told %+v", causes)
	}
}
