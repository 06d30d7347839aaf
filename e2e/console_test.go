package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
)

// realOutput is what a real runner wrote for the suites in package report's test data.
func realOutput(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile("../internal/report/testdata/runners/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// loggedJob prints the log red in the runs of redIn, and else green. If it is rerun, each red run then turns green.
type loggedJob struct {
	name, red, green string
	redIn            []int
	rerun            bool
}

const loggedRuns = 20

var (
	nowAndThen = []int{3, 9, 13}
	lately     = []int{15, 16, 17, 18, 19}
	longAgo    = []int{2, 3, 4, 5}
)

func readLoggedJobs(t *testing.T, jobs ...loggedJob) *server {
	m, began, runs := newMachine(t), time.Now().Add(-5*24*time.Hour), loggedRuns*len(jobs)
	m.github.AddRepo(fleet)
	for i := range loggedRuns {
		run := githubtest.WorkflowRun{Created: began.Add(time.Duration(i) * 5 * time.Hour)}
		var again []githubtest.Job
		for _, job := range jobs {
			done := githubtest.Job{Name: job.name, Log: actionsLog(realOutput(t, job.green+".txt"), false)}
			if slices.Contains(job.redIn, i) {
				if job.rerun {
					again = append(again, done)
				}
				done.Conclusion, done.Log = "failure", actionsLog(realOutput(t, job.red+".txt"), true)
			}
			run.Jobs = append(run.Jobs, done)
		}
		if id := m.github.AddRun(fleet, run); again != nil {
			m.github.Rerun(fleet, id, run.Created.Add(time.Hour), again...)
			runs += len(again)
		}
	}
	return m.readActions(fleet, runs)
}

// wantDrafts waits for a draft that names each of these tests, and for none that names one of the others.
func wantDrafts(s *server, tests []string, others ...string) {
	s.t.Helper()
	var drafts string
	defer func() {
		if s.t.Failed() {
			s.t.Log(drafts)
		}
	}()
	eventually(s.t, "the bot has its drafts", func() bool {
		drafts = ""
		for _, draft := range get[api.List[api.Draft]](s, "bot/drafts").Items {
			drafts += draft.Title + "\n" + draft.Body + "\n"
		}
		named := func(test string) bool { return strings.Contains(drafts, test) }
		return !slices.ContainsFunc(tests, func(test string) bool { return !named(test) }) && !slices.ContainsFunc(others, named)
	})
}

func TestAJavaScriptProjectThatPublishesOnlyLogs(t *testing.T) {
	s := readLoggedJobs(t,
		loggedJob{name: "unit", red: "jest-retry", green: "jest-green", redIn: nowAndThen, rerun: true},
		loggedJob{name: "browser", red: "playwright-dot", green: "playwright-dot-green", redIn: lately},
		loggedJob{name: "components", red: "vitest-4", green: "vitest-green", redIn: longAgo})
	wantStates(s, map[string]string{
		"CI / unit: Cart with a coupon lowers the total (10%)": "flaky, 3 of 23",
		"CI / unit: Cart syncs":                                "flaky, 3 of 23",
		"CI / unit: is empty at first":                         "flaky, 3 of 23",
		"CI / browser: Cart › lowers the total (10%)":          "broken, 5 of 20",
		"CI / browser: Cart › syncs":                           "flaky, 5 of 20",
		"CI / components: has no hat":                          "passing, 4 of 20",
		"CI / components: broken.test.js":                      "passing, 4 of 20",
		"CI / components: syncs":                               "flaky, 4 of 20",
	})
	wantDrafts(s, []string{"Cart › lowers the total", "Cart › syncs", "is empty at first"}, "has no hat", "broken.test.js")
}

func TestAJavaProjectThatPublishesOnlyLogs(t *testing.T) {
	s := readLoggedJobs(t,
		loggedJob{name: "maven", red: "maven-rerun", green: "maven-green", redIn: lately},
		loggedJob{name: "gradle", red: "gradle", green: "gradle-green", redIn: nowAndThen, rerun: true})
	wantStates(s, map[string]string{
		"CI / maven: lowersTotal":  "broken, 5 of 20",
		"CI / maven: syncs":        "flaky, 5 of 20",
		"CI / gradle: lowersTotal": "flaky, 3 of 23",
		"CI / gradle: syncs":       "flaky, 3 of 23",
	})
	wantDrafts(s, []string{"lowersTotal", "syncs", "but was"}, "shipsAbroad")
}

func TestARustProjectThatPublishesOnlyLogs(t *testing.T) {
	s := readLoggedJobs(t,
		loggedJob{name: "cargo", red: "cargo", green: "cargo-green", redIn: nowAndThen, rerun: true},
		loggedJob{name: "nextest", red: "nextest", green: "nextest-green", redIn: lately})
	wantStates(s, map[string]string{
		"CI / cargo: cart::adds":           "passing, 0 of 23",
		"CI / cargo: cart::lowers_total":   "flaky, 3 of 23",
		"CI / nextest: cart::lowers_total": "broken, 5 of 20",
		"CI / nextest: counts":             "broken, 5 of 20",
		"CI / nextest: cart::syncs":        "flaky, 5 of 20",
	})
	wantDrafts(s, []string{"cart::lowers_total", "cart::syncs", "SIGABRT"}, "cart::adds")
}

func TestAJobWithALogAndAReportCountsEachTestOnce(t *testing.T) {
	m := newMachine(t)
	m.github.AddRepo(fleet)
	m.github.AddRun(fleet, githubtest.WorkflowRun{Created: time.Now().Add(-time.Hour), Jobs: []githubtest.Job{{
		Name: "maven", Conclusion: "failure", Log: actionsLog(realOutput(t, "maven.txt"), true),
		Artifacts: []githubtest.Artifact{{Name: "test-reports", Content: githubtest.Zip(map[string]string{"TEST-shop.CartTest.xml": realOutput(t, "maven.xml")})}},
	}}})
	if summary := get[api.Summary](m.readActions(fleet, 1), "summary"); summary.Passed != 1 || summary.Failed != 2 {
		t.Errorf("got %+v", summary)
	}
}
