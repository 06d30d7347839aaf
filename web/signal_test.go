package web_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/testkit/browsertest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

// troubledSite has a job in which one test breaks, one flakes, one slows down and one stops.
func troubledSite(t *testing.T) string {
	site, st, project := newSite(t)
	var builds []simulate.Build
	for i := range 40 {
		started := now.Add(time.Duration(i-40) * time.Hour)
		build := simulate.Build{Run: ci.Run{Job: "ci-unit", Build: fmt.Sprint(i), Kind: ci.Periodic, Repo: "example/orchard", Branch: "main",
			Commit: fmt.Sprintf("%08x", i), Started: started, Finished: started.Add(25 * time.Minute), Result: ci.Success}}
		add := func(name string, status ci.Status, seconds int) {
			attempt := ci.Attempt{Suite: "pkg/pick", Test: name, Status: status, Duration: time.Duration(seconds) * time.Second}
			if status == ci.Failed {
				attempt.Text = "basket.go:12: the basket of " + name + " has a hole"
			}
			build.Attempts = append(build.Attempts, attempt)
		}
		if i >= 32 {
			add("[sig-pick] breaks <b>", ci.Failed, 1)
			build.Run.Result = ci.Failure
		} else {
			add("[sig-pick] breaks <b>", ci.Passed, 1)
		}
		if i%5 == 0 {
			add("TestFlakes", ci.Failed, 1)
		}
		add("TestFlakes", ci.Passed, 1)
		add("TestSlows", ci.Passed, 4+i/20*80)
		if i < 25 {
			add("TestStops", ci.Passed, 1)
		}
		builds = append(builds, build)
	}
	storetest.Load(t, st, project, builds)
	merges := ci.Merges{Pulls: []ci.MergedPull{{Number: 8, Title: "Reword the guide"}, {Number: 7, Title: "Weave <i>baskets", Files: []string{"pkg/pick/basket.go"}}}}
	if err := historydb.SaveRange(t.Context(), st, project.ID, historydb.CommitRange{Repo: "example/orchard", Base: "0000001f", Head: "00000020"}, merges, "", now); err != nil {
		t.Fatal(err)
	}
	return site
}

func TestSignalAndAdvicePages(t *testing.T) {
	site, browser := troubledSite(t), browsertest.New(t)
	browser.Resize(375)
	shows := func(parts ...string) {
		t.Helper()
		wantParts(t, browser.Value("document.body.innerText"), parts...)
		if browser.Value("document.documentElement.scrollWidth <= innerWidth") != "true" {
			t.Errorf("%s is wider than a phone", browser.Value("location.pathname"))
		}
	}
	browser.Open(site + "/p/default/signal")
	shows("no-go", "Blocking job ci-unit on main is broken.", "80% of 40", "25 min")
	browser.Follow(`//a[contains(., "breaks <b>")]`)
	shows("Owned by sig-pick", "#7 Weave <i>baskets · touches pkg/pick/basket.go, named in the failure\n#8")
	browser.Follow(`//nav//a[.="Tests"]`)
	browser.Follow(`//nav/a[.="Advice"]`)
	shows("-skip='^TestFlakes$'", "TestSlows", "1 min 24 s", "TestStops", "absent")
}

func TestALargeSignalLinksToTheMarkdownOfTheDayShown(t *testing.T) {
	address, st, project := newSite(t)
	var builds []simulate.Build
	for i := range 101 {
		builds = append(builds, simulate.Build{Run: ci.Run{Job: fmt.Sprint("ci-", i), Build: "1", Kind: ci.Periodic, Result: ci.Success,
			Started: time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC)}, Attempts: []ci.Attempt{{Suite: "pkg", Test: "TestA", Status: ci.Passed}}})
	}
	storetest.Load(t, st, project, builds)
	_, page := fetch(address + "/p/" + project.Name + "/signal?to=2025-03-02")
	wantParts(t, page, "signal.md?set=all&amp;to=2025-03-02T23%3a59%3a59.999999Z")
}
