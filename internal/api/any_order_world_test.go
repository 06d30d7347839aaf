package api_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// trueRun is a build as its CI ran it.
type trueRun struct {
	repo, job string
	build     int
	started   time.Time
	// reports are all called junit.xml.
	reports []string
}

// trueAttempt is one execution of a test. Its duration in milliseconds is its place in trueHistory.attempts, plus one.
type trueAttempt struct {
	run    *trueRun
	test   string
	failed bool
}

// trueHistory is a set of reports, with what a reader should make of them.
type trueHistory struct {
	random   *rand.Rand
	runs     []*trueRun
	attempts []trueAttempt
}

// testCase is how a report names a test. Equal ids within a repository are one test.
type testCase struct{ id, suites, class, name, file string }

func newTrueHistory(seed uint64) *trueHistory {
	h := &trueHistory{random: rand.New(rand.NewPCG(seed, 1))}
	for build := 1; build <= 4; build++ {
		for i, job := range [][2]string{{"acme/api", "unit"}, {"acme/api", "e2e"}, {"acme/web", "unit"}} {
			run := &trueRun{repo: job[0], job: job[1], build: build, started: end.Add(time.Duration(build*60+i) * time.Minute)}
			h.runs = append(h.runs, run)
			for _, cases := range h.casesOf(run) {
				h.report(run, cases)
			}
		}
	}
	return h
}

// casesOf gives the tests of each of a run's reports.
func (h *trueHistory) casesOf(run *trueRun) [][]testCase {
	port := func() int { return 32768 + h.random.IntN(28000) }
	// Two jobs run namesakes in two files, and one test that is the same in both.
	shared := []testCase{{id: "opens in " + run.job, suites: "app", class: "app", name: "opens", file: run.job + "/app.test.js"}, {id: "plain", suites: "app", class: "app", name: "starts", file: ""}}
	if run.job == "e2e" {
		return [][]testCase{append(shared, testCase{id: "serve", suites: "net", class: "net", name: fmt.Sprint("TestServe/localhost:", port()), file: ""})}
	}
	reports := [][]testCase{shared, nil}
	for i, side := range []string{"left", "right"} {
		module := "github.com/acme/" + side + "/internal/config"
		for _, c := range []testCase{
			{id: "adds in " + side, suites: "cart", class: "cart", name: "adds", file: side + "/cart.test.js"},
			{id: "works in " + side, suites: "Shop>" + side, class: "test", name: "works", file: ""},
			{id: "load in " + side, suites: module, class: module, name: "TestLoad", file: ""},
			{id: "listen " + side, suites: "net", class: "net", name: fmt.Sprint("TestListen/127.0.0.1:", 8080+1010*i), file: ""},
		} {
			// Namesakes stand in one report or in two, as a runner that balances its shards has it.
			at := h.random.IntN(len(reports))
			reports[at] = append(reports[at], c)
		}
	}
	// The legs of a matrix run the same tests.
	for range 2 {
		reports = append(reports, []testCase{{id: "leg", suites: "disk", class: "disk", name: "TestFlush", file: ""}, {id: "dial", suites: "net", class: "net", name: fmt.Sprint("TestDial/127.0.0.1:", port()), file: ""}})
	}
	return reports
}

// report runs the tests. One that fails may be retried at once, or in a report of its own.
func (h *trueHistory) report(run *trueRun, cases []testCase) {
	if len(cases) == 0 {
		return
	}
	var body strings.Builder
	var later []testCase
	for _, c := range cases {
		suites := strings.Split(c.suites, ">")
		for _, suite := range suites {
			fmt.Fprintf(&body, `<testsuite name=%q timestamp=%q>`, suite, run.started.Format(time.RFC3339))
		}
		for again := true; again; {
			failed, result := h.random.IntN(5) == 0, ""
			if h.attempts = append(h.attempts, trueAttempt{run: run, test: run.repo + " " + c.id, failed: failed}); failed {
				result = fmt.Sprintf("<failure>fault %d</failure>", len(h.attempts))
			}
			fmt.Fprintf(&body, `<testcase classname=%q name=%q file=%q time="%.3f">%s</testcase>`, c.class, c.name, c.file, float64(len(h.attempts))/1000, result)
			retry := h.random.IntN(3)
			if again = failed && retry == 0; failed && retry == 1 {
				later = append(later, c)
			}
		}
		body.WriteString(strings.Repeat("</testsuite>", len(suites)))
	}
	run.reports = append(run.reports, "<testsuites>"+body.String()+"</testsuites>")
	h.report(run, later)
}
