package triage

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestForms(t *testing.T) {
	own := Settings{Forms: []Headings{{Kind: Flake, Jobs: []string{"Welche Jobs?"}, Tests: []string{"Welche Tests?"}, SIG: []string{"Team"}}}}
	for name, c := range map[string]struct {
		title, body string
		want        *Form
	}{
		"dashboards group jobs": {"", "### Which jobs are failing?\nmain-informing\n- ci-orchard-e2e\nrelease-blocking:\n* [arm](https://testgrid.example.com/release-blocking#e2e-arm&width=5)\n" +
			"### Which tests are failing?\n- Orchard e2e: [It] [sig-storage] Pool grows (twice in a row)\n- ci-orchard-e2e.Overall\n### Since when has it been failing?\n3rd March\n" +
			"### Reason for failure (if possible)\n_No response_\n### Relevant SIG(s)\n/sig storage node\n",
			&Form{Kind: Failing, Jobs: []string{"ci-orchard-e2e", "release-blocking#e2e-arm"}, Since: "3rd March", SIGs: []string{"storage", "node"},
				Tests: []string{"Orchard e2e: [It] [sig-storage] Pool grows (twice in a row)", "ci-orchard-e2e.Overall"}}},
		"Karmada's, with a job of Actions": {"", "<!-- Only for flakes\n#### Which jobs are failing? -->\n#### Which jobs are flaking:\ne2e test (v1.30.0)\n#### Which test(s) are flaking:\n" +
			"```\n[Propagation] a deployment reaches every member\n```\n#### Reason for failure:\nIt timed out.\n#### Anything else we need to know:\nno",
			&Form{Kind: Flake, Jobs: []string{"e2e test (v1.30.0)"}, Tests: []string{"[Propagation] a deployment reaches every member"}, Reason: "It timed out."}},
		"bold headings and prose": {"", "**Which jobs are flaking**: pull-orchard-unit, pull-orchard-race\n**Which test(s) are flaking**:\nIt seems to be `TestLease/renew` only\n",
			&Form{Kind: Flake, Jobs: []string{"pull-orchard-unit", "pull-orchard-race"}, Tests: []string{"TestLease/renew"}}},
		"a remark, and a job from its build": {"", "### Which jobs are flaking?\nMany of the jobs, e.g. https://prow.example.com/view/gs/b/pr-logs/pull/org_repo/12/pull-unit/99\n" +
			"### Which tests are flaking?\nTestLease (see https://example.com/top)\n",
			&Form{Kind: Flake, Jobs: []string{"pull-unit"}, Tests: []string{"TestLease"}}},
		"output as the answer, in a fence left open": {"", "### Which tests are failing?\n```\n--- PASS: TestFine (0.1s)\n--- FAIL: TestLease (0.1s)\n### Testgrid link\nhttps://testgrid.example.com/all#unit\n",
			&Form{Kind: Failing, Jobs: []string{"all#unit"}, Tests: []string{"TestLease"}}},
		"the title tells the kind": {"Flaky: pick", "### Name of failing test\n`tests/test_pick.py::test_ripe[1]`\n", &Form{Kind: Flake, Tests: []string{"tests/test_pick.py::test_ripe[1]"}}},
		"headings from the config": {"", "## 🧪 Welche Jobs?\nnightly\n## Welche Tests?\nTestLease\n## Team\nstorage", &Form{Kind: Flake, Jobs: []string{"nightly"}, Tests: []string{"TestLease"}, SIGs: []string{"storage"}}},
		"a quoted form is none":    {"", "> ### Which jobs are failing?\n> ci-orchard-e2e\n\n### What happened?\nTestLease fails", nil},
	} {
		for _, ending := range []string{"\n", "\r\n"} {
			if diff := cmp.Diff(c.want, NewReader(own).Form(c.title, strings.ReplaceAll(c.body, "\n", ending))); diff != "" {
				t.Errorf("%s: (-want +got):\n%s", name, diff)
			}
		}
	}
}

func TestAddresses(t *testing.T) {
	for address, want := range map[string]Linked{
		"(https://testgrid.example.com/board#e2e%20arm&exclude-non-failed-tests=).": {Jobs: []string{"board#e2e arm"}},
		"https://testgrid.example.com/board#Summary":                                {},
		"https://testgrid.example.com/board#cut-sho...":                             {},
		"https://prow.example.com/view/gs/bucket/logs/ci-e2e/1234":                  {Jobs: []string{"ci-e2e"}, Builds: []Build{{Job: "ci-e2e", ID: "1234"}}},
		"gs://bucket/pr-logs/pull/77/pull-e2e/9/build-log.txt":                      {Jobs: []string{"pull-e2e"}, Builds: []Build{{Job: "pull-e2e", ID: "9"}}},
		"https://prow.example.com/view/gs/bucket/pr-logs/pull/batch/pull-e2e/9":     {Jobs: []string{"pull-e2e"}, Builds: []Build{{Job: "pull-e2e", ID: "9"}}},
		"https://prow.example.com/job-history/gs/bucket/pr-logs/directory/pull-e2e": {Jobs: []string{"pull-e2e"}},
		"https://prow.example.com/?job=ci-*":                                        {},
		"https://github.com/o/r/actions/runs/55/job/66?pr=3#step:4:1":               {Builds: []Build{{ID: "55", ActionsJob: "66"}}},
		"https://example.com/k8s-triage/index.html?job=a%7Cb&test=Pool%5C.grows":    {Tests: []string{"Pool.grows"}},
		"https://example.com/k8s-triage/index.html?job=a%00":                        {},
		"https://example.com/docs/logs/reading":                                     {},
	} {
		if diff := cmp.Diff(want, ReadLink(address)); diff != "" {
			t.Errorf("%s: (-want +got):\n%s", address, diff)
		}
	}
}

func TestSinceWhen(t *testing.T) {
	for answer, want := range map[string]string{
		"2025-03-04 10:00": "2025-03-04", "Since 3/18": "2025-03-18", "18/3": "2025-03-18", "03-11 01:43 IST": "2025-03-11", "28th December": "2024-12-28",
		"Mar 2, 2024": "2024-03-02", "yesterday": "2025-03-19", "5 days ago": "2025-03-15", "since v1.2-3, see https://example.com/3/4": "0001-01-01",
	} {
		if got := sinceDay(answer, noon).Format(time.DateOnly); got != want {
			t.Errorf("%q gives %s, want %s", answer, got, want)
		}
	}
}
