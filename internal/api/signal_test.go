package api_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func jobLine(j api.SignalJob) string { return fmt.Sprint(j.Job, " ", j.Role, " ", j.State) }

func signalBuilds() []simulate.Build {
	return slices.Concat(
		hourly("ci-green", 0, "TestA="+green(30), "TestDeleted="+green(10)+"FFFFFF"+strings.Repeat("-", 14)),
		hourly("ci-broken", 0, "TestB="+green(20)+"FFFFFFFFFF", "TestC="+green(24)+"FFFFFF"),
		hourly("ci-flaky", 0, "TestD="+strings.Repeat("...R..", 5)),
		hourly("ci-stale", 20, "TestA="+green(10)))
}

func TestSignalWithoutASetCoversAllJobs(t *testing.T) {
	pulls := hourly("pull-unit", 0, "TestA=FFFFFF")
	for i := range pulls {
		pulls[i].Run.Kind, pulls[i].Run.Pulls = ci.Presubmit, []ci.Pull{{Number: 7, Head: "a"}}
	}
	c := newClient(t, slices.Concat(signalBuilds(), pulls, hourly("ci-retired", 1000, "TestA=FFFFFF")))
	if err := clusterdb.PutRule(t.Context(), c.st, c.project.ID, curation.Rule{Name: "b", Condition: curation.Condition{Test: "TestB"}, Issue: "example/orchard#9"}, curation.NoConflict); err != nil {
		t.Fatal(err)
	}
	storetest.Deliver(t, c.st, c.project)
	got := get[api.Signal](c, "signal")
	wantLines(t, got.Jobs, jobLine, "ci-broken blocking broken", "ci-flaky blocking flaky", "ci-green blocking passing", "ci-stale blocking stale")
	wantLines(t, append(got.Reasons, got.Verdict), asItIs, "Blocking job ci-broken on main is broken. It has 2 broken tests.",
		"Blocking job ci-stale on main is stale. Its newest result is 19 h 40 min old, and the limit is 12 h.", "no-go")
	wantLines(t, got.Untracked, func(u api.Untracked) string { return u.Job + " " + orDash(u.Test) }, "ci-broken TestC", "ci-flaky TestD", "ci-stale -")
	broken := got.Jobs[0]
	if broken.Passed != 20 || broken.Runs != 30 || *broken.DurationSeconds != 1200 || *broken.IntervalSeconds != 3600 || !got.AsOf.Equal(end) {
		t.Errorf("as of %s, the broken job is %+v", got.AsOf, broken)
	}
	wantLines(t, broken.Breaches, asItIs, "It passed 20 of its 30 runs, under the limit of 75%.")
	if text := c.send(http.MethodGet, "signal.md", "").Body.String(); !strings.Contains(text, "- broken: `TestB`, failed in 10 of 30 runs, since build `21`; example/orchard#9\n") {
		t.Error(text)
	}
	if earlier := get[api.Signal](c, "signal?to="+end.Add(-21*time.Hour).Format(time.RFC3339)); earlier.Verdict != "go" {
		t.Errorf("before anything broke: %v", earlier.Reasons)
	}
	for _, path := range []string{"signal?set=none", "signal.md?set=none"} {
		if reply := c.send(http.MethodGet, path, ""); reply.Code != http.StatusNotFound {
			t.Errorf("%s answered %d", path, reply.Code)
		}
	}
}

func TestSignalOfConfiguredSets(t *testing.T) {
	c := newClient(t, nil)
	if got := get[api.Signal](c, "signal"); got.Verdict != "no-go" {
		t.Errorf("an empty project is a %s", got.Verdict)
	}
	storetest.Load(t, c.st, c.project, signalBuilds())
	c.configure(`signal: {limits: {max_duration: 10m}, sets: [
		{name: release, blocking: ["ci-*"], informing: [ci-broken], limits: {stale_after: 2d, max_interval: 30m}},
		{name: slips, blocking: [ci-gren, "cj-*"], blocking_dashboards: [nowhere]}]}`)
	got := get[api.Signal](c, "signal")
	wantLines(t, got.Jobs, jobLine, "ci-flaky blocking flaky", "ci-green blocking passing", "ci-stale blocking passing", "ci-broken informing broken")
	wantLines(t, append(got.Jobs[0].Breaches, got.Verdict), asItIs, "It takes 20 min; the most is 10 min.", "It runs every 1 h; the most is 30 min.", "go")
	wantLines(t, get[api.Signal](c, "signal?set=slips").Jobs, jobLine, "ci-gren blocking stale", "cj-* blocking stale", "nowhere#* blocking stale")
}

func TestSignalOfDashboardsAndTheirTabs(t *testing.T) {
	builds := signalBuilds()
	for i := range builds {
		if builds[i].Run.Job == "ci-broken" {
			builds[i].Run.Boards = &ci.Boards{Dashboards: []string{"main-informing"}, Tab: "conformance"}
		}
	}
	c := newClient(t, builds)
	jobsOf := func(alias string) []api.Run {
		return get[api.List[api.Run]](c, "runs?limit=1&job="+url.QueryEscape(alias)).Items
	}
	job := func(r api.Run) string { return r.Job }
	wantLines(t, jobsOf("conformance"), job, "ci-broken")
	c.configure(`signal: {prow_jobs: [jobs]}`, "jobs/notes.txt", "{", "jobs/a/b.yaml", `
periodics:
- {name: ci-green, annotations: {testgrid-dashboards: "main-blocking, other", testgrid-tab-name: conformance}}
- {name: ci-later, annotations: {testgrid-dashboards: other, testgrid-tab-name: later}}
postsubmits:
  example/orchard:
  - {name: ci-stale, annotations: {testgrid-dashboards: main-blocking, testgrid-tab-name: ci-flaky, testgrid-alert-stale-results-hours: 24}}`)
	wantLines(t, get[api.List[api.JobSet]](c, "sets").Items, func(s api.JobSet) string { return s.Name }, "main", "main-blocking", "main-informing", "other", "all")
	wantLines(t, get[api.Signal](c, "signal?set=main").Jobs, jobLine, "ci-green blocking passing", "ci-stale blocking passing", "ci-broken informing broken")
	wantLines(t, get[api.Signal](c, "signal?set=other").Jobs, jobLine, "ci-green blocking passing", "ci-later blocking stale")
	storetest.Load(t, c.st, c.project, hourly("ci-later", 0, "TestA=."))
	wantLines(t, slices.Concat(jobsOf("conformance"), jobsOf("main-blocking#conformance"), jobsOf("ci-flaky"), jobsOf("later")), job, "ci-green", "ci-flaky", "ci-later")
	storetest.Load(t, c.st, c.project, hourly("later", 0, "TestA=."))
	wantLines(t, jobsOf("later"), job, "later")
}

func TestSignalOfLiveDataGoesStaleByTheClock(t *testing.T) {
	now := time.Now()
	builds := hourly("ci-green", 0, "TestA="+green(5))
	for i := range builds {
		builds[i].Run.Started, builds[i].Run.Finished = now.Add(time.Duration(i-5)*time.Hour), time.Time{}
	}
	c := newClient(t, builds)
	for later, want := range map[time.Duration]bool{0: true, 48 * time.Hour: false} {
		if report := storetest.Must(storetest.Query(c.st).Signal(t.Context(), c.project, "", time.Time{}, now.Add(later))); report.Go != want {
			t.Errorf("%s later: %v", later, report.Reasons())
		}
	}
}

func TestJobFlakesCountCommitsWithBothResults(t *testing.T) {
	builds := hourly("pull-unit", 0, "TestA=F.FF..F.F", "TestB=..F......")
	for i := range builds {
		builds[i].Run.Kind, builds[i].Run.Pulls = ci.Presubmit, []ci.Pull{{Number: 1 + i/2, Head: fmt.Sprint("head", min(i/2, 2))}}
	}
	builds[8].Run.Kind, builds[8].Run.Pulls[0].Head = ci.Batch, "another"
	c := newClient(t, append(builds, hourly("ci-green", 0, "TestA=..")...))
	tests := map[string]int{"TestA": 2, "TestB": 1}
	want := map[string]api.JobFlakes{
		"pr:pull-unit": {Consistency: 0.333, Flakes: 2, TestFlakes: tests, Flakiest: tests},
		"ci-green":     {Consistency: 1, TestFlakes: map[string]int{}, Flakiest: map[string]int{}},
	}
	if diff := cmp.Diff(want, get[map[string]api.JobFlakes](c, "flakes-latest.json")); diff != "" {
		t.Error(diff)
	}
}
