package api_test

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func red(runs int) string { return strings.Repeat("F", runs) }

// apart gives each test a failure that has nothing in common with another's.
func apart(builds []simulate.Build) []simulate.Build {
	for _, build := range builds {
		for i, attempt := range build.Attempts {
			if attempt.Status == ci.Failed {
				build.Attempts[i].Text = "exit status 1"
			}
		}
	}
	return builds
}

func TestWhatChangedSinceYesterday(t *testing.T) {
	c := newClient(t, apart(hourly("ci-unit", 0, "TestNew="+green(92)+red(8), "TestOld="+green(50)+red(50), "TestMended="+green(60)+red(25)+green(15),
		"TestShaky="+green(80)+strings.Repeat("R...", 5), "TestFine="+green(100), "TestAlso="+green(100), "TestToo="+green(100))))
	wantLines(t, get[api.List[api.Trouble]](c, "troubles").Items, func(t api.Trouble) string { return t.Kind + " " + t.Test.Name + " " + orDash(t.FirstBadBuild) },
		"broke TestNew 93", "still_broken TestOld 51", "worsened TestShaky 81", "recovered TestMended 61")
	days := get[api.List[api.TrendDay]](c, "trend").Items
	wantEqual(t, days[len(days)-1], api.TrendDay{Day: "2025-03-20", Failures: 8 + 13 + 3, Flaked: 3, BrokenTests: 2, FlakyTests: 1, BrokenOnce: 2, FlakyOnce: 1})
}

func TestClustersByJobTestOwnerAndBranch(t *testing.T) {
	old := hourly("ci-e2e-old", 0, "[sig-pear] ripens=.F", "TestFine=..")
	for i := range old {
		old[i].Run.Branch = "release-1"
	}
	c := newClient(t, apart(slices.Concat(hourly("ci-unit", 0, "TestApple=FFF.", "[sig-plum] falls=FF..", "TestFine=....", "TestAlso=....", "TestToo=...."), old)))
	for query, want := range map[string]string{"": "321", "jobs=E2E": "1", "not_jobs=*-old,other": "32", "test=apple,ripens": "31", "not_test=TestA*": "21",
		"owner=sig-plum": "2", "owner=none": "3", "not_owner=sig-*": "3", "owner=sig": "", "branch=release-*": "1", "not_branch=main": "1", "not_q=TestApple": "21"} {
		got := ""
		for _, cluster := range all[api.Cluster](c, "clusters?limit=1&"+query) {
			got += fmt.Sprint(cluster.Failures)
		}
		if got != want {
			t.Errorf("%s finds clusters of sizes %q, want %q", query, got, want)
		}
	}
	wantLines(t, get[api.List[api.OwnerLoad]](c, "owners?jobs=old").Items, func(l api.OwnerLoad) string { return l.Owner }, "sig-pear")
}

func TestRanksHoldWhileLateRunsArrive(t *testing.T) {
	c := newClient(t, apart(hourly("ci-unit", 0, "TestApple=FFF...", "TestPear=...FF.", "TestPlum=.....F")))
	first := get[api.List[api.Cluster]](c, "clusters?limit=1")
	storetest.Load(t, c.st, c.project, apart(hourly("ci-late", 1, "TestPlum="+red(9), "TestFine="+green(9), "TestAlso="+green(9))))
	rest := get[api.List[api.Cluster]](c, "clusters?cursor="+*first.Next)
	wantLines(t, append(first.Items, rest.Items...), func(c api.Cluster) string { return fmt.Sprint(c.Failures) }, "3", "2", "1")
}

func TestTheGridComesInWindows(t *testing.T) {
	c := newClient(t, apart(hourly("ci-unit", 0, "TestApple=......", "TestPear=.R.s-F", "TestPlum=F.....", "TestQuince=......")))
	job := get[api.List[api.Job]](c, "jobs").Items[0]
	wantEqual(t, []any{job.Name, job.Runs, job.Passed, *job.MedianSeconds}, []any{"ci-unit", 6, 4, 1200.0})
	line, path := func(r api.GridRow) string { return r.Name + " " + r.Results }, fmt.Sprintf("jobs/%d/grid?runs=4&rows=2", job.ID)
	grid := get[api.Grid](c, path)
	wantLines(t, grid.Rows, line, "TestPear F-s.", "TestApple ....")
	wantLines(t, get[api.Grid](c, path+"&skip=2").Rows, line, "TestPlum ....", "TestQuince ....")
	older := get[api.Grid](c, fmt.Sprint(path, "&before=", *grid.Before))
	wantEqual(t, []any{grid.Tests, grid.Runs[0].Build, older.Before == nil}, []any{4, "6", true})
	slices.SortFunc(older.Rows, func(a, b api.GridRow) int { return strings.Compare(a.Name, b.Name) })
	wantLines(t, older.Rows, line, "TestPear R.", "TestPlum .F")

	pear := grid.Rows[0].ID
	wantLines(t, get[api.List[api.Result]](c, fmt.Sprintf("tests/%d/results?last=3", pear)).Items,
		func(r api.Result) string { return fmt.Sprint(r.Build, " ", r.Failed, " ", *r.DurationMS > 0) }, "2 true true", "3 false true", "6 true true")
	wantLines(t, get[api.List[api.Attempt]](c, fmt.Sprintf("runs/%d/tests/%d/attempts", older.Runs[0].ID, pear)).Items, func(a api.Attempt) string { return a.Status }, "failed", "passed")
	wantEqual(t, get[api.TestDetail](c, fmt.Sprint("tests/", pear)).Jobs[0].Failures, 2)
	wantEqual(t, get[api.List[api.JobDay]](c, fmt.Sprintf("jobs/%d/days", job.ID)).Items, []api.JobDay{{Day: "2025-03-20", Passed: 4, Failed: 2, MedianSeconds: new(1200.0)}})
}

func TestOneSearchFindsEachKind(t *testing.T) {
	builds := hourly("pull-unit", 0, "TestApple=.F.", "TestPear=...")
	for i := range builds {
		builds[i].Run.Kind, builds[i].Run.Pulls, builds[i].Run.URL = ci.Presubmit, []ci.Pull{{Number: 70 + i/2}}, fmt.Sprint("https://ci.example.com/builds/", i)
	}
	c := newClient(t, builds)
	c.track([]ci.Issue{{Title: "Ladders are short"}})
	for text, want := range map[string]string{"testpear": "test", "l-un": "job", "#1": "issue", "https://github.com/example/orchard/issues/1#issuecomment-5": "issue",
		"1": "run issue", "#70": "pull", "https://ci.example.com/builds/1/": "run", "https://prow.example.com/view/gs/b/pr-logs/pull/70/pull-unit/2": "run", "ladders": "issue",
		"12:00 starting\npkg/pick/basket.go:99: the basket of TestApple has a hole\n12:01 done": "cluster test", "the moon is made of cheese": ""} {
		found := get[api.Found](c, "search?q="+url.QueryEscape(text))
		var kinds []string
		for i, has := range []bool{len(found.Runs) > 0, len(found.Issues) > 0, found.Pull != nil, len(found.Clusters) > 0, len(found.Tests) > 0, len(found.Jobs) > 0} {
			if has {
				kinds = append(kinds, strings.Fields("run issue pull cluster test job")[i])
			}
		}
		if got := strings.Join(kinds, " "); got != want {
			t.Errorf("%q finds %q, want %q", text, got, want)
		}
	}
	wantLines(t, all[api.TestedPull](c, "tested-pulls?limit=1"), func(p api.TestedPull) string { return fmt.Sprint(p.Number, p.Failing, p.Runs) }, "71 0 1", "70 1 2")
	wantLines(t, get[api.List[api.PullRun]](c, "tested-pulls/70/runs").Items, func(r api.PullRun) string { return fmt.Sprint(r.Build, " ", r.Newest) }, "2 true", "1 false")
}

func TestAMutedClusterLeavesTheQueue(t *testing.T) {
	c := newClient(t, hourly("ci-unit", 0, "TestApple="+green(40)+red(8), "TestPear="+green(48)))
	queued := func() []api.Unreported {
		return get[api.List[api.Unreported]](c, "queues/failing-with-no-issue/clusters").Items
	}
	path := fmt.Sprintf("clusters/%d/mute", queued()[0].ID)
	muted := call[api.ClusterDetail](c, http.MethodPut, path, `{"until": "2999-01-01T00:00:00Z"}`)
	wantEqual(t, []int{muted.MutedUntil.Year(), len(queued())}, []int{2999, 0})
	call[api.ClusterDetail](c, http.MethodPut, path, `{"until": null}`)
	wantEqual(t, len(queued()), 1)
}

func TestEveryListComesInPagesAndAsAFile(t *testing.T) {
	c := newClient(t, slices.Concat(hourly("ci-unit", 0, "TestApple=.F.F", "TestPear=...."), hourly("ci-e2e", 0, "TestApple=..")))
	c.track([]ci.Issue{{Title: "Red", Body: "### Which tests are failing?\nTestApple"}, {Title: "Other"}})
	for list, rows := range map[string]int{"tests": 3, "clusters": 1, "runs": 6, "issues": 2, "jobs": 2, "queues": 9, "failures": 2, "attempts": 10, "rules": 0} {
		wantEqual(t, len(all[struct{}](c, list+"?limit=1")), rows)
		for format, mediaType := range map[string]string{"csv": "text/csv", "arrow": "arrow.stream", "parquet": "parquet"} {
			reply := httptest.NewRecorder()
			c.handler.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/api/v1/projects/default/"+list+"?limit=1&format="+format, nil))
			if reply.Code != http.StatusOK || !strings.Contains(reply.Header().Get("Content-Type"), mediaType) {
				t.Errorf("%s as %s answered %d: %s", list, format, reply.Code, reply.Body)
			} else if format == "csv" {
				wantEqual(t, len(storetest.Must(csv.NewReader(reply.Body).ReadAll())), rows+1)
			}
		}
	}
	for _, query := range []string{"format=xlsx", "limit=0", "cursor=!"} {
		if reply := c.send(http.MethodGet, "jobs?"+query, ""); reply.Code != http.StatusUnprocessableEntity || !strings.Contains(reply.Body.String(), "query."+query[:5]) {
			t.Errorf("%s answered %d: %s", query, reply.Code, reply.Body)
		}
	}
}

func TestACancelledRunLeavesAPullRequestRed(t *testing.T) {
	builds := hourly("pull-unit", 0, "TestApple=F.")
	for i := range builds {
		builds[i].Run.Kind, builds[i].Run.Pulls = ci.Presubmit, []ci.Pull{{Number: 70}}
	}
	builds[1].Run.Result = ci.Aborted
	c := newClient(t, builds)
	wantLines(t, all[api.TestedPull](c, "tested-pulls?limit=1"), func(p api.TestedPull) string { return fmt.Sprint(p.Jobs, p.Failing, p.Runs) }, "1 1 2")
	wantLines(t, get[api.List[api.PullRun]](c, "tested-pulls/70/runs").Items, func(r api.PullRun) string { return fmt.Sprint(r.Result, " ", r.Newest) }, "aborted true", "failure true")
}
