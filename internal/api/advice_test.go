package api_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func slowerLine(s api.SlowerTest) string {
	return fmt.Sprintf("%s %d to %d from %s", s.Name, s.BeforeMillis, s.AfterMillis, s.FirstSlowBuild)
}

func TestQuarantineAdviceNamesOwners(t *testing.T) {
	flaky := strings.Repeat("....R", 20)
	c := newClient(t, slices.Concat(
		hourly("unit", 0, "TestFlaky="+flaky, "TestOnce="+green(99)+"R", "TestCured="+flaky[:25]+green(75), "TestAlsoBroken="+flaky,
			"[It] [sig-node] pods start="+flaky, "[It] volumes mount [Flaky]="+green(100), "TestFine="+green(100)),
		hourly("race", 0, "TestAlsoBroken="+green(20)+"FFFFFF")))
	c.configure(`owners: {checkout: src, rules: [{test: "*volumes*", owners: [storage]}]}`,
		"src/go.mod", "module example.com/orchard\n", "src/.github/CODEOWNERS", "\ufeff* @all\r\n/pkg/pick/ @pickers # fruit\r\n")
	got := get[api.Quarantine](c, "quarantine")
	line := func(e api.QuarantineEntry) string {
		return fmt.Sprint(e.Name, " ", e.Failures, e.Owners, orDash(e.OwnersFrom))
	}
	wantLines(t, got.Qualify, line, "TestFlaky 20 [@pickers]CODEOWNERS", "[It] [sig-node] pods start 20 [sig-node]tag")
	wantLines(t, got.Recovered, line, "TestCured 5 [@pickers]CODEOWNERS", "[It] volumes mount [Flaky] 0 [storage]config")
	wantLines(t, got.Skips, func(s api.Skip) string { return s.Argument }, `-skip='^TestFlaky$'`, `--skip=' \[sig-node\]\s+pods\s+start\s*$'`)
	wantLines(t, all[api.Test](c, "tests?q=TestFine"), func(t api.Test) string { return t.Owners[0] }, "@pickers")
}

func TestSlowerAndStoppedTestsAreListed(t *testing.T) {
	builds := hourly("unit", 0, "TestSlower="+green(40), "TestTimesOut="+green(25)+strings.Repeat("F", 14)+".",
		"TestGone="+green(30)+strings.Repeat("-", 10), "TestSkipped="+green(35)+"sssss", "TestMissedTwice="+green(38)+"--")
	for _, build := range builds[25:] {
		build.Attempts[0].Duration, build.Attempts[1].Duration = 30*time.Second, time.Hour
	}
	// Runs that die early say nothing of the tests that they never reached.
	c := newClient(t, append(builds, hourly("cut-short", 0, "TestFirst="+green(20)+"FFFFF", "TestSecond="+green(20)+"-----")...))
	wantLines(t, get[api.Drift[api.SlowerTest]](c, "slower-tests").Items, slowerLine, "TestSlower 10000 to 30000 from 26")
	wantLines(t, get[api.Drift[api.StoppedTest]](c, "stopped-tests").Items, func(s api.StoppedTest) string {
		return fmt.Sprint(s.Name, " ", s.LastBuild, " ", s.Missed, s.Skipped)
	}, "TestSkipped 35 5 true", "TestGone 30 10 false")
}

func TestABreakageListsThePullRequestsOfItsRange(t *testing.T) {
	hub := storetest.Must(githubtest.Start(githubtest.Options{}))
	t.Cleanup(hub.Close)
	hub.AddRepo("example/orchard")
	hub.AddToken("secret", githubtest.Token{Login: "reader"})
	pull := func(number int, files ...string) ci.MergedPull {
		return ci.MergedPull{Number: number, Title: "Change\x00", Author: "picker", Files: files}
	}
	large := pull(2, append(slices.Repeat([]string{"docs/page.md"}, 150), "pkg/pick/basket.go")...)
	hub.AddCommits("example/orchard",
		githubtest.Commit{SHA: fmt.Sprintf("%040x", 20), Pull: pull(1, "pkg/pick/basket.go")},
		githubtest.Commit{SHA: "a1", Pull: large, Brought: []string{"b1", "b2"}},
		githubtest.Commit{SHA: "a2", Pull: pull(3, "pkg/sell/basket.go")}, githubtest.Commit{SHA: "a3", Pull: pull(3, "pkg/sell/basket.go")},
		githubtest.Commit{SHA: "a4"},
		githubtest.Commit{SHA: fmt.Sprintf("%040x", 21), Pull: pull(4, "README.md")})
	c := newClient(t, hourly("unit", 0, "TestA="+green(20)+"FFFFFFFFFF", "TestUnknownCommits="+green(24)+"FFFFFF"))
	runner := pipeline.Runner{Store: c.st, Observer: &noted{}, Now: func() time.Time { return end },
		GitHub: storetest.Must(github.New(github.Options{BaseURL: hub.URL, Token: "secret"}))}
	for range 2 {
		if err := runner.ReadRanges(t.Context(), pipeline.Project{Project: c.project, Repos: []string{"Example/Orchard"}}); err != nil {
			t.Fatal(err)
		}
		// Two comparisons, five commits of the main line, and four pages of files.
		if asked := len(hub.Requests()); asked != 11 {
			t.Errorf("GitHub was asked %d times", asked)
		}
	}
	tests := all[api.Test](c, "tests?state=broken")
	wantLines(t, tests[0].Suspects.Pulls, func(p api.SuspectPull) string { return fmt.Sprint(p.Number, p.NamedFiles) }, "2 [pkg/pick/basket.go]", "4 []", "3 []")
	if unknown := tests[1].Suspects; unknown.Problem == nil || len(unknown.Pulls) > 0 {
		t.Errorf("for commits that GitHub lacks: %+v", unknown)
	}
}
