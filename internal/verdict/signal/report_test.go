package signal

import (
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"github.com/flakeline/flakeline/internal/ci"
)

var friday = time.Date(2025, 3, 21, 2, 0, 0, 0, time.UTC)

func TestMarkdownKeepsNamesAsText(t *testing.T) {
	const name = "a|b \\| `c` ``` <img src=x> [d](http://e.invalid) **f**\n# g\n/close @org/sig-node"
	evidence := Evidence{Member{History: History{Job: name}, Blocking: true}, []Run{{Started: friday}},
		[]Test{{Name: name, State: ci.Broken, FirstBadBuild: name}}, false}
	text := Decide(Set{Name: name}, []Evidence{evidence}, friday, friday).Markdown()
	var page strings.Builder
	if err := goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert([]byte(text), &page); err != nil {
		t.Fatal(err)
	}
	for _, markup := range []string{"<img", "<!--", "<a ", "<strong", "<h1", "\n/close", "@org"} {
		if strings.Contains(page.String(), markup) {
			t.Errorf("%q is in:\n%s", markup, &page)
		}
	}
	if !strings.Contains(page.String(), "</code></td>\n<td>blocking</td>\n<td>broken</td>") {
		t.Errorf("the table's row is split:\n%s", &page)
	}
}

func TestStateOfAJobWithoutBadTests(t *testing.T) {
	const day = 24 * time.Hour
	// Runs are a day apart and end on Friday: . passed, F failed, - did not run.
	for _, c := range []struct {
		runs     string
		periodic bool
		later    time.Duration
		want     ci.State
	}{
		{".....", true, 2 * day, ci.Passing},
		{".....", true, 3*day + time.Hour, Stale},
		{".....--.....", true, 3*day + time.Hour, ci.Passing},
		{".....", false, 6 * day, ci.Passing},
		{".....", false, 8 * day, Stale},
		{"...FF", true, 0, ci.Unknown},
		{".FFFFF", true, 0, ci.Broken},
	} {
		var e Evidence
		for i, result := range c.runs {
			if result != '-' {
				e.Runs = append(e.Runs, Run{Started: friday.Add(time.Duration(i+1-len(c.runs)) * day), Passed: result == '.', Periodic: c.periodic})
			}
		}
		if job := judge(e, defaultLimits(), friday, friday.Add(c.later)); job.State != c.want {
			t.Errorf("%+v: it is %s. %s", c, job.State, job.Reason)
		}
	}
}

func TestStepsAreCountedAmongTests(t *testing.T) {
	test, step := Test{State: ci.Flaky}, Test{State: ci.Flaky, Step: true}
	for want, tests := range map[string][]Test{"": {{State: ci.Broken}}, "2 flaky tests": {test, test}, "1 flaky CI step": {step}, "3 flaky tests, among them 1 CI step": {test, step, test}} {
		if got := countTests(tests, ci.Flaky); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
