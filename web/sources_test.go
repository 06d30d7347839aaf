package web_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/testkit/browsertest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func TestMainlinesAreExplainedAndOtherBranchesFound(t *testing.T) {
	site, st, project := newSite(t)
	feature := `fix-<b id="injected">&tax`
	for n, branch := range []string{"main", "release-1.4", feature, ci.TagPrefix + "v1.4.0"} {
		storetest.Deliver(t, st, project, &ci.Delivery{
			Run:     ci.Run{Job: "unit", Build: fmt.Sprint("b", n), Branch: branch, Kind: ci.Postsubmit, Result: ci.Success, Started: now.Add(time.Duration(n) * time.Hour)},
			Reports: []ci.Report{{Path: "junit.xml", Attempts: []ci.Attempt{{Suite: "shop", Test: "pays", Status: ci.Passed}}}},
		})
	}
	_, listed := fetch(site + "/api/v1/projects/default/sources/mainlines")
	wantParts(t, listed, `{"branch":"main","default":true,"reason":"usual_name"`, `{"branch":"release-1.4","default":false,"reason":"release"`)
	_, run := fetch(site + "/api/v1/projects/default/runs?branch=refs/tags/v1.4.0")
	wantParts(t, run, `"branch":"refs/tags/v1.4.0","presubmit":true,"head_branch":"refs/tags/v1.4.0","base_branch":"main"`)

	browser := browsertest.New(t)
	text := func(path string) string {
		browser.Open(site + path)
		return browser.Value("document.body.textContent")
	}
	wantParts(t, text("/p/default/sources"), "main default", "It has a usual name", "It is named like a release branch.")
	wantParts(t, text("/p/default/jobs"), "main · changes under test")
	wantParts(t, text("/p/default/runs/3"), "branch "+feature, "Judged againstmain")
	wantParts(t, text("/p/default/runs"), "tag v1.4.0")
	found := text(browser.Value(`[...document.links].find(a => a.textContent.startsWith("branch fix-")).getAttribute("href")`))
	if wantParts(t, found, "unit b2"); strings.Contains(found, "unit b0") || strings.Contains(found, "unit b3") {
		t.Errorf("the runs of one branch are not alone: %s", found)
	}
}
