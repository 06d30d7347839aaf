package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/release"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/releasedb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/internal/util/lists"
)

func (c *client) search(text string) api.Found {
	c.t.Helper()
	return call[api.Found](c, http.MethodPost, "search", string(storetest.Must(json.Marshal(map[string]string{"q": text}))))
}

func clustersIn(found api.Found) []int64 {
	return lists.Map(found.Clusters, func(c api.MatchedCluster) int64 { return c.ID })
}

func sureOf(found api.Found) string {
	if found.Sure == nil {
		return ""
	}
	return *found.Sure
}

// failing makes a build for each pair of a test and its text, the first of them a year ago.
func failing(pairs ...[2]string) (builds []simulate.Build) {
	for i, pair := range pairs {
		started := end.Add(time.Duration(i-len(pairs)) * time.Hour)
		if i == 0 {
			started = end.AddDate(-1, 0, 0)
		}
		builds = append(builds, simulate.Build{Run: ci.Run{Job: "unit", Build: fmt.Sprint(i + 1), Kind: ci.Periodic, Branch: "main", Started: started, Result: ci.Failure},
			Attempts: []ci.Attempt{{Suite: "tests.test_cart", Test: pair[0], Status: ci.Failed, Text: pair[1]}}})
	}
	return builds
}

func traceback(test, setting, problem string) [2]string {
	return [2]string{test, "def " + test + "(cart):\n" + strings.Repeat("        cart.weigh(\"a crate of pears\")\n", 130) + "        " + setting +
		"\n>       cart.pay()\nE       " + problem + "\n\ntests/test_cart.py:31: " + strings.Split(problem, ":")[0]}
}

var shopFailures = [][2]string{
	traceback("test_pays", "slowly()", "KeyError: the voucher lacks a rounding rule"),
	traceback("test_pays", "quickly()", "ConnectionError: the ledger broker at 10.0.0.7:4312 dropped the heartbeat channel"),
	traceback("test_pays", "with_a_stolen_card()", "ConnectionError: the ledger broker at 10.9.8.1:5555 dropped the heartbeat channel"),
	{"test_adds", "TimeoutError"}, {"test_sums", "TimeoutError"},
	{"test_counts", "assert 3 == 4"}, {"test_counts", "assert 7 == 9"},
	{"test_packs", "RuntimeError: the packer of shelves ended with exit code 137"},
	{"test_ships", "ValueError: the parcel is too heavy for the bicycle"},
	{"test_posts", "ValueError: the parcel is too heavy for the bicycle\nand the lorry has a flat tyre, so nothing leaves the yard before the mechanic has come"},
}

func TestEveryStoredTextFindsItsOwnCluster(t *testing.T) {
	c := newClient(t, failing(shopFailures...))
	call[api.Rule](c, http.MethodPut, "rules/bicycles", `{"text": "flat tyre"}`)
	failures := all[api.Failure](c, "failures?from=2020-01-01T00:00:00Z")
	wantEqual(t, len(failures), len(shopFailures))
	for _, failure := range failures {
		text, own := failure.Text, *failure.Cluster
		cluster := get[api.ClusterDetail](c, fmt.Sprint("clusters/", own))
		forms := map[string]string{"whole": text, "cut": text[:min(len(text), 3000)], "spaces": strings.ReplaceAll(text, "\n", " "), "glued": strings.ReplaceAll(text, "\n", ""),
			"CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "coloured": "\x1b[31m" + text + "\x1b[0m", "title": cluster.Title,
			"logged": "FAILED tests/test_cart.py::" + failure.Test + strings.ReplaceAll("\n"+text, "\n", "\n2025-03-20T11:00:01.1234567Z ")}
		if !strings.Contains(text, "flat tyre") {
			forms["pattern"] = cluster.Pattern
		}
		if _, rest, isLong := strings.Cut(text, "\nE "); isLong {
			forms["line"], _, _ = strings.Cut(rest, "\n")
			forms["excerpt"] = text[:3000] + "\n[… 1,234 bytes left out; the API has the whole text …]\n" + text[len(text)-1500:]
		}
		for form, typed := range forms {
			found := c.search(typed)
			if ids := clustersIn(found); !slices.Contains(ids, own) || sureOf(found) == "clusters" && ids[0] != own || found.Totals.Clusters != len(ids) {
				t.Errorf("%s of %.40q finds %v, sure of %q; want %d", form, text, ids, sureOf(found), own)
			}
			listed := all[api.Cluster](c, "clusters?from=2020-01-01T00:00:00Z&q="+url.QueryEscape(typed))
			if !slices.ContainsFunc(listed, func(c api.Cluster) bool { return c.ID == own }) {
				t.Errorf("%s of %.40q filters its cluster out of the list", form, text)
			}
		}
	}
}

func TestASearchIsSureOnlyOfOneAnswer(t *testing.T) {
	c := newClient(t, failing(shopFailures...))
	for text, want := range map[string]string{
		shopFailures[2][1]:        "clusters: whole",
		shopFailures[2][1][:3000]: ": part part",
		"TimeoutError":            ": whole whole",
		"assert 7 == 9":           "clusters: whole",
		"with_a_stolen_card()\n>       cart.pay()\nE       ConnectionError":                 "clusters: part",
		"ConnectionError: the ledger broker at 172.16.0.1:99 dropped the heartbeat channel": "clusters: holding",
		"RuntimeError: the packer of shelves ended with exit code 13":                       "clusters: part",
		"RuntimeError: the packer of shelves ended with exit code 2":                        ": similar",
		"12:00 RuntimeError: the packer of shelves ended with exit code 1370":               ": similar",
		"FAILED tests/test_cart.py::test_adds - TimeoutError":                               "tests: holding",
		"eartbea":                    ": in_word",
		"the moon is made of cheese": ":",
	} {
		found := c.search(text)
		if got := strings.TrimSpace(sureOf(found) + ": " + strings.Join(lists.Map(found.Clusters, func(c api.MatchedCluster) string { return c.Match }), " ")); got != want {
			t.Errorf("%.90q gives %q, want %q", text, got, want)
		}
	}
	for _, text := range []string{"tests/test_cart.py::test_adds", "FAILED tests/test_cart.py::test_adds - Timeo..."} {
		wantLines(t, all[api.Test](c, "tests?q="+url.QueryEscape(text)), func(test api.Test) string { return test.Name }, "test_adds")
	}
	found := get[api.Found](c, "search?q=test_&limit=2")
	wantEqual(t, []int{len(found.Tests), found.Totals.Tests}, []int{2, 7})
}

func TestALogOfAMegabyteIsSearched(t *testing.T) {
	c := newClient(t, failing(shopFailures...))
	noise := strings.Repeat("tests/test_cart.py::test_sums PASSED [ 10%]\nfetching a wheel & 100% of its friends\n", 7000)
	log := noise + shopFailures[1][1] + "\n" + noise + "FAILED tests/test_cart.py::test_pays\n" + shopFailures[7][1]
	found := call[api.Found](c, http.MethodPost, "search", log)
	wantEqual(t, lists.SortedSet(clustersIn(found)), lists.SortedSet(append(clustersIn(c.search(shopFailures[1][1])), clustersIn(c.search(shopFailures[7][1]))...)))
	wantLines(t, found.Tests, func(test api.NamedTest) string { return test.Name }, "test_pays")
	wantEqual(t, []any{len(found.Clusters), sureOf(found)}, []any{2, ""})
	if reply := c.send(http.MethodPost, "search", strings.Repeat("x", query.MaxSearchBytes+1)); reply.Code != http.StatusRequestEntityTooLarge || !strings.Contains(reply.Body.String(), "4 MB") {
		t.Errorf("a text that is too long gets %d: %s", reply.Code, reply.Body)
	}
}

func TestAddressesAsToolsPrintThem(t *testing.T) {
	const actions = "https://github.com/example/orchard/actions/runs/"
	runs := []ci.Run{
		{Job: "CI / unit", Build: "900", URL: actions + "900/job/71"}, {Job: "CI / lint", Build: "900", URL: actions + "900/job/72"},
		{Job: "CI / unit", Build: "901", URL: actions + "901/attempts/1"}, {Job: "CI / unit", Build: "901", Try: 2, URL: actions + "901/attempts/2"},
		{Job: "shop/unit", Build: "12", URL: "https://jenkins.example.com/job/shop/job/unit/12/"}, {Job: "shop/unit", Build: "120", URL: "https://jenkins.example.com/job/shop/job/unit/120/"},
		{Job: "till", Build: "main/3"}, {Job: "ci-e2e", Build: "1100", Location: "gs://bucket/logs/ci-e2e/1100"},
		{Job: "own", Build: "9001", URL: actions + "5551"}, {Job: "scales", Build: "14", URL: "https://jenkins.example.com/job/scales/job/main/14/"},
		{Job: "azure", Build: "a", URL: "https://dev.example.com/o/_build/results?buildId=5"}, {Job: "azure", Build: "b", URL: "https://dev.example.com/o/_build/results?buildId=6"},
	}
	c := newClient(t, lists.Map(runs, func(run ci.Run) simulate.Build {
		run.Kind, run.Started, run.Result = ci.Periodic, end, ci.Failure
		return simulate.Build{Run: run, Attempts: []ci.Attempt{{Test: "TestPear", Status: ci.Failed, Text: "the basket of pears has a hole"}}}
	}))
	repo := storetest.Must(issuedb.RepoNamed(t.Context(), c.st, c.project.ID, "example/orchard"))
	if err := releasedb.SaveChangelog(t.Context(), c.st, c.project.ID, repo, "CHANGELOG.md", release.Document{Text: "# v1.2.0\n\n## Bug Fixes\n\n- Mend the ladder. (#6483, @pear)\n"}); err != nil {
		t.Fatal(err)
	}
	c.track([]ci.Issue{{Title: "Ladders are short", Labels: []string{"kind/bug"}}})
	for text, want := range map[string]string{
		actions + "900/job/71?pr=5#step:4:12":                               "runs: CI / unit 900 1",
		"github.com/example/orchard/actions/runs/900/attempts/1/job/72":     "runs: CI / lint 900 1",
		"https://github.com/example/orchard/runs/72?check_suite_focus=true": "runs: CI / lint 900 1",
		"https://github.com/example/orchard/pull/5/checks?check_run_id=71":  "runs: CI / unit 900 1",
		actions + "900":             ": CI / lint 900 1, CI / unit 900 1",
		actions + "5551/job/998877": "runs: own 9001 1",
		"https://jenkins.example.com/job/scales/job/PR-55/14/console":                           ": no run of that build is stored, scales",
		"https://jenkins.example.com/blue/organizations/jenkins/scales/detail/main/14/pipeline": "runs: scales 14 1",
		actions + "900/job/73":                                                          ": no run of that build is stored",
		"<" + actions + "901/attempts/2>":                                               "runs: CI / unit 901 2",
		actions + "901/job/99":                                                          ": CI / unit 901 1, CI / unit 901 2",
		"https://jenkins.example.com/job/shop/job/unit/12/console":                      "runs: shop/unit 12 1",
		"http://jenkins.example.com/job/shop/job/unit/120/testReport/a/B/c/":            "runs: shop/unit 120 1",
		"https://jenkins.example.com/view/All/job/shop/job/unit/12/consoleFull#L3":      "runs: shop/unit 12 1",
		"https://ci.example.com/blue/organizations/jenkins/till/detail/main/3/pipeline": "runs: till main/3 1",
		"https://jenkins.example.com/job/shop/job/unit/":                                "jobs: shop/unit",
		"https://jenkins.example.com/job/shop/job/unit/13/console":                      ": no run of that build is stored, shop/unit",
		"https://gcsweb.example.com/gcs/bucket/logs/ci-e2e/1100/artifacts/":             "runs: ci-e2e 1100 1",
		"gs://bucket/logs/ci-e2e/1100/build-log.txt":                                    "runs: ci-e2e 1100 1",
		"https://dev.example.com/o/_build/results?view=logs&buildId=6":                  "runs: azure b 1",

		"http://localhost:8080/p/default/clusters/1?days=30": "clusters: TestPear: the basket of pears has a hole",
		"cluster 1":          "clusters: TestPear: the basket of pears has a hole",
		"/p/default/tests/1": "tests: TestPear",
		"https://f.example.com/p/default/issues/example/orchard/1": "issues: Ladders are short",
		"https://f.example.com/p/plums/clusters/1":                 ": that address is of the project plums, and this search is of default",
		"https://f.example.com/p/default/tests/99999999999":        ":",
		"https://github.com/example/orchard/pull/6483/files":       "changes: v1.2.0",
		"PR #6483":           "changes: v1.2.0",
		"6483":               "changes: v1.2.0",
		"example/other#6483": ":",
		"1/5 pods failed":    ":",
		"label:kind/bug":     "issues: Ladders are short",
		"label: kind/bug":    ": label: needs a value, with no space before it; try label:kind/bug",
	} {
		found := get[api.Found](c, "search?q="+url.QueryEscape(text))
		got := slices.Concat(lists.Map(found.Runs, func(r api.Run) string { return fmt.Sprint(r.Job, " ", r.Build, " ", r.Try) }),
			lists.Map(found.Jobs, func(j api.FoundJob) string { return j.Name }), lists.Map(found.Tests, func(t api.NamedTest) string { return t.Name }),
			lists.Map(found.Clusters, func(c api.MatchedCluster) string { return c.Title }), lists.Map(found.Issues, func(i api.IssueLink) string { return i.Title }),
			lists.Map(found.Changes, func(c api.Change) string { return c.Version }))
		if found.Hint != nil {
			got = append(got, *found.Hint)
		}
		if got := strings.TrimSpace(sureOf(found) + ": " + strings.Join(lists.SortedSet(got), ", ")); got != want {
			t.Errorf("%s gives %q, want %q", text, got, want)
		}
	}
}

func TestIssuesAreCountedAndSlipsPointedOut(t *testing.T) {
	c := newClient(t, nil)
	c.track([]ci.Issue{{Title: "Ladders are short", Labels: []string{"kind/bug"}}, {Title: "Wrong label on a bug"},
		{Title: "Picking stops", Body: "It says ValueError: the parcel is too heavy for the bicycle."}})
	for text, want := range map[string]string{
		"": "3", "label: bug": "1 label: needs a value, with no space before it; try label:bug", "label:kind/bug cheese": "0",
		"is:open label:bug": "0 no issue has the label bug; try is:open label:kind/bug", "owner:nobody": "0 no issue has the owner nobody",
	} {
		page := get[api.Issues](c, "issues?limit=1&q="+url.QueryEscape(text))
		got := fmt.Sprint(page.Total)
		if page.Hint != nil {
			got += " " + *page.Hint
		}
		wantEqual(t, got, want)
	}
	pasted := traceback("test_ships", "slowly()", "ValueError: the parcel is too heavy for the bicycle")[1]
	wantLines(t, c.search(pasted).Issues, func(i api.IssueLink) string { return i.Title }, "Picking stops")
	if reply := c.send(http.MethodGet, "issues?q="+url.QueryEscape(pasted), ""); !strings.Contains(reply.Body.String(), "too heavy for the bicycle") {
		t.Errorf("a pasted failure gets %s", reply.Body)
	}
}

func TestAnAmbiguousTextIsNotJumpedTo(t *testing.T) {
	const dotted = "asyncio.exceptions.TimeoutError"
	builds := failing([2]string{"test_alpha", "TimeoutError"}, [2]string{"test_alpha", dotted}, [2]string{"test_beta", dotted}, [2]string{"test_fills", "the disk of the till is 100% full"})
	for _, repo := range []string{"example/pears", "example/plums"} {
		builds = append(builds, simulate.Build{Run: ci.Run{Job: repo, Build: "x", Repo: repo, Kind: ci.Presubmit, Pulls: []ci.Pull{{Number: 55}}, Started: end, Result: ci.Success}})
	}
	c := newClient(t, builds)
	for text, want := range map[string]int{dotted: 2, "%": 1, "#55": 2} {
		if found := c.search(text); len(found.Clusters)+len(found.PullRepos) != want || found.Sure != nil {
			t.Errorf("%s gives %+v", text, found)
		}
	}
	wantEqual(t, len(all[api.Cluster](c, "clusters?from=2020-01-01T00:00:00Z&q="+dotted)), 2)
	wantEqual(t, sureOf(c.search("example/plums#55")), "pull")
}
