package pipeline_test

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/api/wire"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
	"github.com/flakeline/flakeline/internal/testkit/authtest"
	"github.com/flakeline/flakeline/web"
)

func TestEveryPlaceGivesARunTheSameVerdict(t *testing.T) {
	const own, manyFlakes = "the new flag is parsed as a duration", 130
	w := newBotWorld(t, "robot")
	w.settings.Policy.PullComments = true
	router := authtest.Router()
	web.Mount(router, w.runner.Query(), web.Options{API: api.Mount(router, w.runner, api.Options{})})
	get := func(format string, args ...any) string {
		reply := httptest.NewRecorder()
		if router.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, fmt.Sprintf(format, args...), nil)); reply.Code != http.StatusOK {
			t.Fatalf("%s: %d %s", format, reply.Code, reply.Body)
		}
		return reply.Body.String()
	}
	attempt := func(test string, status ci.Status, text string) ci.Attempt {
		return ci.Attempt{Test: test, Status: status, Text: text}
	}
	broken, ownFault, sound := attempt("TestBreaks0", ci.Failed, breakages[0]), attempt("TestSound", ci.Failed, own), attempt("TestSound", ci.Passed, "")
	var flakes []ci.Attempt
	for i := range manyFlakes {
		flakes = append(flakes, attempt(fmt.Sprint("TestRow", i), ci.Failed, "the port is taken"), attempt(fmt.Sprint("TestRow", i), ci.Passed, ""))
	}
	cases := []struct {
		name   string
		report ci.Report
		passes bool
		// why is on both pages. blocker is the queue's kind beside the missing review, and comment a part of the bot's.
		why, blocker, comment string
	}{
		{"retried", ci.Report{Attempts: []ci.Attempt{broken, ownFault, sound}}, true, "passed on retry", "broken", "Already broken"},
		{"no retry", ci.Report{Attempts: []ci.Attempt{broken, sound, ownFault}}, false, "came before the failure", "failure", "`TestSound`"},
		{"killed", ci.Report{Attempts: []ci.Attempt{broken, sound}, Unfinished: "The runner <b>died</b>."}, false, "The runner <b>died</b>.", "failure", "`The runner <b>died</b>.`"},
		{"skipped", ci.Report{Attempts: []ci.Attempt{broken, attempt("TestSound", ci.Skipped, "")}}, false, `were skipped: "TestSound"`, "failure", "were skipped"},
		{"many", ci.Report{Attempts: append(slices.Clone(flakes), broken, sound)}, true, "Every failure is excused", "broken", "Already broken"},
		{"the last of many", ci.Report{Attempts: append(slices.Clone(flakes), broken, ownFault)}, false, "TestSound", "failure", "`TestSound`"},
	}
	for _, c := range cases {
		w.advance(time.Minute)
		number := w.hub.AddIssue(trackerRepo, ci.Issue{Title: c.name, PullRequest: true}).Number
		w.deliver([]*ci.Delivery{{Reports: []ci.Report{c.report}, Run: ci.Run{Job: "job-0", Build: fmt.Sprint("pull-", number), Kind: ci.Presubmit,
			Repo: trackerRepo, Branch: "main", Result: ci.Failure, Pulls: []ci.Pull{{Number: number, Head: c.name}}, Started: w.now()}}})
		_, err := w.run()
		w.must(err)
		w.must(w.runner.Triage(t.Context(), w.project))

		var check wire.Check
		var pull api.PullState
		w.must(json.Unmarshal([]byte(get("/api/v1/projects/%s/check?job=job-0&build=pull-%d", w.project.Name, number)), &check))
		w.must(json.Unmarshal([]byte(get("/api/v1/projects/%s/pulls/%s/%d", w.project.Name, trackerRepo, number)), &pull))
		if check.Excused != c.passes || len(pull.Blockers) != 2 || pull.Blockers[0].Kind != "review" || pull.Blockers[1].Kind != c.blocker {
			t.Errorf("%s: the check says %q %q, and the blockers are %+v", c.name, check.Summary, check.Obstacles, pull.Blockers)
		}
		for _, page := range []string{get("/p/%s/runs/%d", w.project.Name, *check.Run), get("/p/%s/pulls/%d", w.project.Name, number)} {
			if strings.Contains(page, "passes the check") != c.passes || strings.Contains(page, "does not pass the check") == c.passes ||
				!strings.Contains(html.UnescapeString(page), c.why) || strings.Contains(page, "<b>died") {
				t.Errorf("%s: a page lacks the verdict or %q:\n%.4000s", c.name, c.why, page)
			}
		}
		w.wantComment(number, c.comment)
		comment := w.hub.Comments(trackerRepo, number)[0].Body
		if blocks := strings.Contains(comment, "Not excused") || strings.Contains(comment, "`TestSound`"); blocks == c.passes || strings.Contains(comment, "TestRow") {
			t.Errorf("%s: the comment is %s", c.name, comment)
		}
		// So that the next case's failure is not known from this one.
		w.must(sourcedb.Memory(w.st, sourcedb.Source{ProjectID: w.project.ID}).ChangeBuilds(t.Context(), "job-0", sourcestate.Changes{Withdrawn: []string{fmt.Sprint("pull-", number)}}))
	}
}
