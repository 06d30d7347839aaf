package actions

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/report/buildlog"
	"github.com/flakeline/flakeline/internal/source"
)

func endedJob(id int64, conclusion string, start, end time.Duration) execution {
	noon := time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)
	return execution{try: 1, Job: github.Job{ID: id, Conclusion: conclusion, Started: noon.Add(start), Completed: noon.Add(end),
		Steps: []github.Step{{Name: "Check out", Conclusion: "success"}, {Name: "Test", Conclusion: conclusion}}}}
}

func TestAnAnnotationMakesATimeout(t *testing.T) {
	for _, test := range []struct {
		status         int
		body           string
		late           bool
		requests, said int
	}{
		{http.StatusOK, `[{"message": "The job has exceeded the maximum execution time of 1h0m0s"}]`, true, 2, 0},
		{http.StatusOK, `[{"message": "The job running on runner big-2 has exceeded the maximum execution time of 60 minutes."}]`, true, 2, 0},
		{http.StatusOK, `[{"message": "The operation was canceled."}]`, false, 2, 0},
		{http.StatusOK, `[]`, false, 2, 0},
		{http.StatusForbidden, `{"message": "Resource not accessible by integration"}`, false, 2, 1},
		{http.StatusNotFound, `{"message": "Not Found"}`, false, 3, 1},
	} {
		requests, said := 0, 0
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			requests++
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(test.status)
			_, _ = fmt.Fprint(w, test.body)
		}))
		client, err := github.New(github.Options{BaseURL: server.URL, Token: "token"})
		if err != nil {
			t.Fatal(err)
		}
		s := &Source{client: client, repo: ci.Repo{Name: "acme/shop"}, noted: map[string]bool{}, env: source.Env{Note: func(string) { said++ }}}
		r := &runReader{Source: s, declared: map[string]map[string]declaredJob{}}
		// Too short for a time-out, and then two that ended together.
		var late bool
		for _, start := range []time.Duration{time.Hour - time.Second, 0, time.Minute} {
			if late, err = r.ranOutOfTime(t.Context(), endedJob(1, "cancelled", start, time.Hour).Job, 0); err != nil {
				break
			}
		}
		server.Close()
		if late != test.late || requests != test.requests || said != test.said || err != nil {
			t.Errorf("%s: timed out %v, %d requests, %d notes, error %v", test.body, late, requests, said, err)
		}
	}
}

func TestATimeoutNamesItsStep(t *testing.T) {
	job := endedJob(1, "cancelled", 0, time.Hour).Job
	job.Conclusion = "timed_out"
	log, _ := report.ReadJobLog(strings.NewReader("##[error]The operation was canceled."))
	if got := buildlog.Explain(whyFailed(job, &log.End, nil), nil); got != `The job ran out of time in step "Test"`+"\n"+ci.NoReason {
		t.Errorf("got %q", got)
	}
}

func TestTheTestsThatATimeoutStoppedDoNotHideIt(t *testing.T) {
	for conclusion, want := range map[string]bool{"timed_out": false, "failure": true} {
		reports := []ci.Report{{Attempts: []ci.Attempt{{Test: "a", Status: ci.Passed}, {Test: "b", Status: ci.Failed, CutOff: true}}}}
		if dropCutOffs(github.Job{Conclusion: conclusion}, reports); ci.AnyTestFailed(reports) != want || reports[0].Attempts[0].Test != "a" {
			t.Errorf("%s: got %v", conclusion, reports[0].Attempts)
		}
	}
}
