package triage

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/ci"
)

const (
	expired  = "lease_test.go:40: the lease of holder-7 expired before its renewal was written"
	portBusy = "lease_test.go:12: listen tcp 127.0.0.1:4000: bind: address already in use"
	detach   = "[FAILED] volume data-x7k2p is still attached to the drained node"
	drain    = "[sig-storage] Volume survives a node drain [Slow]"
)

func TestLinks(t *testing.T) {
	w, names := newWorld(), map[int64]string{}
	for _, failure := range []struct {
		name, job, test, text string
		ago                   time.Duration
	}{
		{"expired", "ci-unit", "TestLease/renew", expired, day},
		{"port", "ci-unit", "TestLease/renew", portBusy, 40 * day},
		{"detach", "ci-e2e", drain, detach, 2 * day},
		{"hook", "ci-hooks", "TestHook", "the prestop request never reached its handler pod", 30 * day},
		{"exit", "ci-unit", "TestBuild", "exit status 1", day},
		{"ripe", "ci-py", "test_ripe[green]", "E   ValueError: the colour chart has no entry for this fruit", day},
	} {
		hit := w.fail(failure.job, failure.test, failure.text, noon.Add(-failure.ago))
		names[hit.Cluster] = failure.name
		w.builds = append(w.builds, BuildFailure{failure.job, fmt.Sprint(int(failure.ago / day)), hit.Cluster, hit.Test})
		w.Onsets = append(w.Onsets, Onset{Job: failure.job, Cluster: hit.Cluster, At: hit.First, Broken: failure.name != "exit"})
	}
	w.Jobs["e2e-main"] = "ci-e2e"
	for name, c := range map[string]struct {
		title, body, comment string
		want                 map[string]Strength
	}{
		"a pasted error alone": {"Leases", "```\nI0101 starting\n" + expired + "\n```", "", map[string]Strength{"expired": Strong}},
		"an error in a comment": {"Something is off", "No idea.", "Got it:\n\n    --- FAIL: TestLease/renew (0.1s)\n        " + portBusy,
			map[string]Strength{"port": Strong, "expired": Related}},
		"the test with another error": {"TestLease fails", "```\nlease_test.go:90: cannot parse the manifest: unexpected end of JSON input\n```", "",
			map[string]Strength{"expired": Related, "port": Related}},
		"a test and its job, at the time": {"TestLease is flaky on ci-unit", "", "", map[string]Strength{"expired": Strong, "port": Related}},
		"a test that is only mentioned":   {"Split up TestLease", "It is long.", "", map[string]Strength{"expired": Related, "port": Related}},
		"a spec without its tags":         {"Flaky: Volume survives a node drain", "", "", map[string]Strength{"detach": Likely}},
		"a spec that is cut short":        {"x", "### Which tests are failing?\nOrchard e2e: [It] [sig-storage] Volume survives a node drain [Slo...", "", map[string]Strength{"detach": Likely}},
		"a pytest node":                   {"CI failure", "`tests/test_pick.py::test_ripe[green]` fails", "", map[string]Strength{"ripe": Likely}},
		"a build with one cause":          {"e2e is red", "https://prow.example.com/view/gs/b/logs/ci-e2e/2", "", map[string]Strength{"detach": Strong}},
		"a build, and which test": {"TestBuild fails", "https://prow.example.com/view/gs/b/logs/ci-unit/1", "",
			map[string]Strength{"exit": Strong, "expired": Related, "ripe": Related}},
		"a tab, by onset":                  {"x", "### Which jobs are failing?\n- e2e-main\n### Which tests are failing?\nci-e2e.Overall\n### Since when has it been failing?\n18 March", "", map[string]Strength{"detach": Likely}},
		"a job at another time":            {"x", "### Which jobs are failing?\n- e2e-main\n### Since when has it been failing?\n1 March", "", map[string]Strength{}},
		"an error without the usual words": {"Odd", "```\nthe prestop request never reached its handler pod\n```", "", map[string]Strength{"hook": Strong}},
		"an error as the title":            {"the prestop request never reached its handler pod", "", "", map[string]Strength{"hook": Strong}},
		"an error in quotes":               {"Odd", `It says "the prestop request never reached its handler pod" again.`, "", map[string]Strength{"hook": Strong}},
		"a form with another reason": {"x", "### Which jobs are failing?\nci-unit\n### Which tests are failing?\nTestLease\n### Reason for failure\n```\nchecksum mismatch in the seal\n```", "",
			map[string]Strength{"expired": Related, "port": Related}},
		"a job with another error":     {"x", "### Which jobs are failing?\nci-e2e\n### Reason for failure\n```\nregional quota for CPUS exceeded\n```", "", map[string]Strength{"detach": Related}},
		"a wish about a timeout":       {"Increase the timeout of TestLease", "Its failure paths need longer.", "", map[string]Strength{"expired": Related, "port": Related}},
		"a wish that gives its reason": {"Increase the timeout of TestLease", "TestLease fails on slow machines.", "", map[string]Strength{"expired": Likely, "port": Related}},
		"generic text alone":           {"The release script fails", "```\nerror: exit status 1\n```", "", map[string]Strength{}},
		"the bot's own comment":        {"Something is off", "", "<!-- flakeline: x -->\n```\n" + portBusy + " failed\n```", map[string]Strength{}},
	} {
		got := map[string]Strength{}
		for _, link := range w.link(c.title, c.body, ci.Comment{Body: c.comment}).Clusters {
			got[names[link.Cluster]] = link.Strength
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: (-want +got):\n%s", name, diff)
		}
	}
}

func TestAnIssueOlderThanAllRunsCoversAFlakeAndNoLaterBreakage(t *testing.T) {
	for broken, want := range map[bool]Strength{false: Likely, true: Related} {
		w := newWorld()
		hit := w.fail("ci-unit", "TestLease", expired, noon)
		w.Onsets = []Onset{{Job: "ci-unit", Cluster: hit.Cluster, At: noon, Broken: broken}}
		if got := w.linkWith(NewLinker(w.Catalog), ci.Issue{Title: "TestLease is flaky", Created: noon.AddDate(-3, 0, 0)}); got.Clusters[0].Strength != want {
			t.Errorf("broken %v: got %+v", broken, got)
		}
	}
}

func TestAnUmbrellaListsFailuresThatBeganApart(t *testing.T) {
	for apart, want := range map[time.Duration]bool{day: true, 0: false} {
		w, body := newWorld(), ""
		for i, thing := range []string{"Lease", "Quota", "Cache", "Journal"} {
			w.fail("ci-unit", "Test"+thing, "exit status 1", noon.Add(-time.Duration(i)*apart))
			body += "- [ ] Test" + thing + "\n"
		}
		if got := w.link("Failing tests", body); got.Umbrella != want || len(got.Clusters) != 4 {
			t.Errorf("%v apart: %+v", apart, got)
		}
	}
}

func TestAnyTextCanBeLinked(t *testing.T) {
	w := newWorld()
	w.fail("ci-e2e", drain, detach, noon)
	w.fail("ci-unit", "TestLease", expired, noon)
	pieces := []string{"\n", "```", "> ", "    ", "### Which jobs are failing?\n", "### Which tests are flaking?\n", "<!--", "-->", "[", "](", ")", "`", "#", "...", "- ",
		"https://testgrid.example.com/", "TestLease", "--- FAIL: ", drain, "é", "\xff", "/kind ", "**", ": ", ".Overall", "::"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		body := ""
		for range random.IntN(30) {
			body += pieces[random.IntN(len(pieces))]
		}
		for _, link := range w.link("Failing", body).Clusters {
			if link.Cluster < 1 || link.Cluster > 2 || link.Reason == "" {
				t.Fatalf("%q: %+v", body, link)
			}
		}
	}
}
