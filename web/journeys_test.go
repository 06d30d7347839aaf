package web_test

import (
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/testkit/browsertest"
)

// walk is a reader of the demo. Every page that it is asked about is also checked by axe-core.
type walk struct {
	*browsertest.Browser
	t *testing.T
}

func (w walk) sees(parts ...string) {
	w.t.Helper()
	wantParts(w.t, w.Value("document.body.innerText"), parts...)
	w.CheckAccessibility()
}

func (w walk) goesTo(section string) {
	w.t.Helper()
	w.Follow(`//nav[@aria-label="Sections"]//a[.="` + section + `"]`)
}

func (w walk) searches(text string) {
	w.t.Helper()
	w.Submit(`//form[@role="search"]/input[@type="search"]`, text)
}

func TestJourneys(t *testing.T) {
	site := demoSite(t)
	for _, journey := range []struct {
		name string
		walk func(walk)
	}{
		{"from the overview to a breakage's commit range and issue", func(w walk) {
			w.sees("Broken now", "Most harmful clusters", "Failing with no issue", "newest run began")
			w.Follow(`//section[contains(., "Broken now")]//a[contains(., "admission webhook")]`)
			w.sees("First seen", "Broken since build", "Commits:", "may not refer to a source in another namespace", "Owned by sig-storage", "began 18 Mar", "Validate the source of a restore")
			w.Follow(`//dd/div[starts-with(., "Issue")]/a`)
			w.sees("still fails", "Linked failures", "admission webhook")
			w.Follow(`//a[contains(., "Snapshot is restored")]`)
			w.sees("95% interval", "Duration in", "Why it fails")
			w.Follow(`//h3/a[contains(., "ci-orchard-e2e-arm64")]`)
			w.sees("Tests by runs", "Median length of a run")
			w.Follow(`//table[@class="grid"]/tbody/tr[1]/td[1]/a`)
			w.sees("already broken", "denied the request", "Show all of this run's failures")
		}},
		{"from a pasted error to its cluster", func(w walk) {
			w.Dark()
			w.searches("I0320 waiting [FAILED] Timed out after 120.417s. volume data-zq9k4 is still attached to the drained node Expected <string>: Detaching to equal <string>: Available")
			w.sees("volume data is still attached", "Spread over jobs")
			w.searches("TestLeaseConcurrent")
			w.sees("Worth a quarantine", "also passed in")
			w.searches("https://prow.example.com/view/gs/bucket/logs/ci-orchard-e2e/1100")
			w.sees("Build 1100")
			w.searches("/api/v1/namespaces")
			if text := w.Value("document.body.innerText"); !strings.Contains(text, "connection refused") || strings.Contains(text, "Flaky since") {
				w.t.Errorf("an outage has the onset of a flake:\n%s", text)
			}
			w.searches("#1")
			w.sees("Document how pools are rebalanced")
		}},
		{"from a red pull request to its blame", func(w walk) {
			w.Resize(375)
			w.Open(site + "/p/demo/pulls?failing=1")
			w.sees("1 of 1 red")
			w.Follow(`//tbody/tr[1]//a`)
			w.sees("Cause:", "pull-orchard-e2e")
			if text := w.Value("document.body.innerText"); !strings.Contains(text, "known from elsewhere") && !strings.Contains(text, "this pull request's own") {
				w.t.Errorf("no verdict on the pull request:\n%s", text)
			}
		}},
		{"working a queue", func(w walk) {
			w.goesTo("Issues")
			w.Follow(`//a[contains(., "No owner")]`)
			w.sees("No SIG, team or assignee")
			w.Follow(`//tbody/tr[1]//a`)
			w.sees("Document how pools are rebalanced", "Possible duplicates", "Suggested labels")
			w.Follow(`//a[@rel="next"]`)
			wantParts(w.t, w.Value("location.search"), "queue=no-owner")
			w.Open(site + "/p/demo/issues/example/orchard/3")
			w.sees("stopped failing")
			w.Follow(`//button[.="Reject"]`)
			w.sees("The link is rejected", "rejected")
			w.Follow(`//button[.="Undo"]`)
			w.sees("stopped failing")
		}},
		{"merging, splitting, muting and ruling", func(w walk) {
			w.goesTo("Clusters")
			w.Click(`//tr[contains(., "still attached")]//input`)
			w.Click(`//tr[contains(., "has been modified")]//input`)
			w.sees("Failures grouped by cause")
			w.Follow(`//button[starts-with(., "Merge")]`)
			w.sees("The clusters are merged", "Variants", "of 2 tests")
			w.Click(`//div[contains(., "has been modified")]/input[@name="signature"]`)
			w.Follow(`//button[starts-with(., "Split")]`)
			w.sees("a cluster of their own", "of 1 test in", "has been modified")
			w.Follow(`//button[.="Mute"]`)
			w.sees("Muted until")
			w.Follow(`//a[starts-with(., "Write a rule")]`)
			w.sees("in 1 test and 1 job")
			w.Submit(`//input[@name="name"]`, "pool-conflict")
			w.sees("The rule is saved", "pool-conflict")
			w.Follow(`//button[.="Delete"]`)
			w.sees("The rule is deleted")
		}},
		{"the other pages, in the dark", func(w walk) {
			w.Dark()
			for section, part := range map[string]string{"Overview": "Broken now", "Release signal": "Copy", "Tests": "TestLeaseConcurrent", "Jobs": "ci-orchard-e2e",
				"Issues": "Needs triage", "Owners": "sig-storage", "Sources": "The simulated bucket"} {
				w.goesTo(section)
				w.sees(part)
			}
			for path, part := range map[string]string{"/owner?owner=sig-storage": "Worst tests", "/issues/flow": "By owner", "/advice": "Slower", "/runs": "Skipped", "/search?q=Lease": "TestLeaseRenew"} {
				w.Open(site + "/p/demo" + path)
				w.sees(part)
			}
			w.Follow(`//a[.="API reference"]`)
			w.sees("runs/{id}/failures", "first_bad_build")
		}},
	} {
		t.Run(journey.name, func(t *testing.T) {
			w := walk{Browser: browsertest.New(t), t: t}
			w.Open(site + "/p/demo")
			journey.walk(w)
		})
	}
}
