package actions

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/report"
)

var ownCommit, otherCommit = strings.Repeat("a", 40), strings.Repeat("b", 40)

const (
	passingStep = "##[group]Run go test ./...\n##[endgroup]\nok  \texample.com/shop\t0.1s\n"
	failingStep = "##[group]Run go test ./...\n##[endgroup]\n--- FAIL: TestPay (0.10s)\nFAIL\nFAIL\texample.com/shop\t0.1s\n"
)

func checkoutStep(repo, target, commit string) string {
	return githubtest.CheckoutLog(time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC), repo, "/w/shop", target, commit)
}

func branchStep(repo, branch, commit string) string {
	return checkoutStep(repo, "-B "+branch+" refs/remotes/origin/"+branch, commit)
}

// stepWithoutGit is a checkout that failed to fetch, or that downloaded an archive.
func stepWithoutGit(inputs string) string {
	return "##[group]Run actions/checkout@v4\nwith:\n  token: ***\n" + inputs + "\n##[endgroup]\nSyncing repository: acme/shop\n"
}

func placeLog(t *testing.T, hint *checkoutHint, result ci.Result, text string) string {
	t.Helper()
	log, err := report.ReadJobLog(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	run := hint.place(ci.Run{Kind: ci.Periodic, Repo: "acme/shop", Branch: "main", Commit: ownCommit, Result: result}, log.Checkouts)
	return fmt.Sprintf("%s %s %.1s %v", run.Kind, run.Branch, run.Commit, run.Pulls)
}

func TestTheLogSaysWhatWasTested(t *testing.T) {
	const asListed, onRelease, onReleaseSomewhere = "periodic main a []", "periodic release-1.9 b []", "periodic release-1.9  []"
	main, release := branchStep("acme/shop", "main", ownCommit), branchStep("Acme/Shop", "release-1.9", otherCommit)
	badges := branchStep("acme/shop", "badges", otherCommit)
	windows := strings.NewReplacer("/usr/bin/git", `"C:\Program Files\Git\bin\git.exe"`, "\n", "\r\n", otherCommit, "'"+otherCommit+"'")
	for name, test := range map[string]struct{ log, want string }{
		"none":                       {"", asListed},
		"a branch":                   {release, onRelease},
		"on Windows":                 {windows.Replace(release), onRelease},
		"a later commit":             {branchStep("acme/shop", "main", otherCommit), "periodic main b []"},
		"a tag":                      {checkoutStep("acme/shop", "refs/tags/v1.9.0", otherCommit), "periodic refs/tags/v1.9.0 b []"},
		"a pull request":             {checkoutStep("acme/shop", "refs/remotes/pull/7/merge", otherCommit), "presubmit   [{7 }]"},
		"its own commit":             {checkoutStep("acme/shop", ownCommit, ownCommit), asListed},
		"another commit":             {checkoutStep("acme/shop", otherCommit, otherCommit), "presubmit   []"},
		"a namesake":                 {branchStep("upstream/shop", "next", otherCommit), asListed},
		"tools beside a branch":      {branchStep("acme/tools", "main", ownCommit) + release, onRelease},
		"a masked owner":             {branchStep("***/shop", "release-1.9", otherCommit), onRelease},
		"a masked name":              {branchStep("acme/***", "release-1.9", otherCommit), onRelease},
		"masked, and another's":      {branchStep("***/tools", "release-1.9", otherCommit), asListed},
		"masked, beside ours":        {branchStep("***", "main", ownCommit) + release, onRelease},
		"a masked branch":            {branchStep("acme/shop", "***", ownCommit), asListed},
		"a partly masked branch":     {branchStep("acme/shop", "release-***.9", otherCommit), asListed},
		"a masked hash":              {branchStep("acme/shop", "main", "aa***aa"), asListed},
		"a masked hash of a branch":  {branchStep("acme/shop", "release-1.9", "bb***bb"), onReleaseSomewhere},
		"a masked bare commit":       {checkoutStep("acme/shop", "aa***aa", "aa***aa"), asListed},
		"only the input":             {stepWithoutGit("  ref: release-1.9"), onReleaseSomewhere},
		"its own branch as input":    {stepWithoutGit("  ref: refs/heads/main"), asListed},
		"a variable named ref":       {stepWithoutGit("env:\n  ref: release-1.9"), asListed},
		"an earlier step's input":    {"##[group]Run acme/wait@v1\nwith:\n  ref: release-1.9\n" + stepWithoutGit(""), asListed},
		"a baseline second":          {main + release + failingStep, asListed},
		"a baseline first":           {release + main + failingStep, asListed},
		"a baseline, without git":    {stepWithoutGit("  ref: release-1.9") + stepWithoutGit("") + failingStep, asListed},
		"each tested in turn":        {release + passingStep + main + passingStep, asListed},
		"one branch twice":           {release + release + failingStep, onRelease},
		"publishing":                 {main + failingStep + badges, asListed},
		"publishing, no tests shown": {main + badges, asListed},
		"publishing from a branch":   {release + passingStep + badges + main, onRelease},
		"only publishing":            {passingStep + badges, asListed},
	} {
		if got := placeLog(t, new(checkoutHint), ci.Failure, test.log); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAJobThatEndsEarlyJoinsItsGreenRuns(t *testing.T) {
	main, release := branchStep("acme/shop", "main", ownCommit), branchStep("acme/shop", "release-1.9", otherCommit)
	for name, test := range map[string]struct {
		green     []string
		red, want string
	}{
		"before its checkout":        {[]string{release, release}, "", "periodic release-1.9  []"},
		"before its second checkout": {[]string{release + main + passingStep}, release, "periodic main a []"},
		"since it has only one":      {[]string{release + main, release}, release, "periodic release-1.9 b []"},
		"while it fetches a tag":     {[]string{checkoutStep("acme/shop", "refs/tags/v1", otherCommit)}, stepWithoutGit("  ref: v1"), "periodic refs/tags/v1  []"},
		"with a ref that varies":     {[]string{release, branchStep("acme/shop", "release-1.8", otherCommit)}, "", "periodic main a []"},
	} {
		var hint checkoutHint
		for _, log := range test.green {
			placeLog(t, &hint, ci.Success, log)
		}
		if got := placeLog(t, &hint, ci.Failure, test.red); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
