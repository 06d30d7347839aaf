package pipeline_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func TestLogsStandInForRefusedArtifacts(t *testing.T) {
	w := newActionsWorld(t)
	w.github.AddToken(actionsToken, githubtest.Token{Login: "reader", NoArtifacts: true})
	job := redJob("unit")
	job.Artifacts = []githubtest.Artifact{junitArtifact("junit", 5)}
	for i := range 6 {
		w.add(time.Duration(i+1)*time.Hour, job)
	}
	result := w.pass()
	if w.wantRuns(slices.Repeat([]string{"CI / unit: failure 0/1"}, 6)...); result.Left[actionsSource].Notice != "" || w.requests("/zip") != 3 {
		t.Errorf("got the notice %q after %d downloads", result.Left[actionsSource].Notice, w.requests("/zip"))
	}
}

func TestARefusedLogCostsOnlyItsRunForAPass(t *testing.T) {
	w := newActionsWorld(t)
	w.add(time.Hour, redJob("unit"))
	w.add(2*time.Hour, redJob("e2e"))
	w.github.Inject(githubtest.Fault{PathSuffix: "/logs", Status: http.StatusForbidden})
	if _, err := w.try(); err == nil {
		t.Error("the refusal is not reported")
	}
	w.wantRuns("CI / e2e: failure 0/1")
	w.pass()
	w.wantRuns("CI / e2e: failure 0/1", "CI / unit: failure 0/1")
}

// storeAsBefore stores a job of a run as a version did that took it for what GitHub's list says.
func (w *actionsWorld) storeAsBefore(id int64, index int, result ci.Result) {
	job := storetest.Must(w.runner.GitHub.Jobs(w.t.Context(), actionsRepo, id, 1))[index]
	run := ci.Run{Job: "CI / " + job.Name, Build: fmt.Sprint(id), Kind: ci.Periodic, Repo: actionsRepo, Branch: "main", Started: job.Started, Result: result, URL: job.URL}
	run = storetest.Must(sourcedb.Memory(w.runner.Store, storetest.Must(sourcedb.EnsureSource(w.t.Context(), w.runner.Store, w.project.ID, "earlier", time.Time{}, time.Time{}))).ClaimJob(w.t.Context(), run))
	storetest.Must(rundb.NewWriter(w.runner.Store, w.project.ID).Save(w.t.Context(), []*ci.Delivery{{Run: run, Fingerprint: fmt.Sprintf("actions %d {[] []}", job.ID), Settled: true}}))
}

func TestAReportersCheckRunIsNoJob(t *testing.T) {
	w := newActionsWorld(t)
	id := w.add(time.Hour, redJob("unit"), githubtest.Job{Name: "Test results", Conclusion: "failure", CheckRun: true}, githubtest.Job{Name: "Coverage", CheckRun: true},
		githubtest.Job{Name: "gpu", Conclusion: "failure", NoRunner: true}, githubtest.Job{Name: "deploy", Conclusion: "skipped", NoRunner: true})
	w.storeAsBefore(id, 1, ci.Failure)
	w.wantRuns("CI / Test results: failure 0/0")
	w.pass()
	if w.wantRuns("CI / gpu: failure 0/0", "CI / unit: failure 0/1"); w.clusters() != 2 {
		t.Errorf("got %d clusters", w.clusters())
	}
}

func TestTimeoutsAreKnownToAFineGrainedToken(t *testing.T) {
	w := newActionsWorld(t)
	w.github.AddToken(actionsToken, githubtest.Token{Login: "reader", FineGrained: true})
	cut := func(name string, minutes time.Duration) githubtest.Job {
		return githubtest.Job{Name: name, Conclusion: "cancelled", Takes: minutes*time.Minute + 15*time.Second, Log: "Working\n"}
	}
	w.add(time.Hour, greenJob("varies (a)"), greenJob("varies (b)"), greenJob("varies (c)"))
	w.pass()
	w.github.AddRun(actionsRepo, githubtest.WorkflowRun{Created: w.now.Add(-8 * time.Hour), Files: map[string]string{
		".github/workflows/ci.yml": `jobs:
  unit: {timeout-minutes: 12}
  e2e: {name: "e2e on ${{ matrix.os }}", timeout-minutes: 30}
  soak: {}
  varies: {timeout-minutes: "${{ matrix.minutes }}"}
  call: {uses: ./.github/workflows/shared.yml}`,
		".github/workflows/shared.yml": "jobs: {lint: {timeout-minutes: 7}}",
	}, Jobs: []githubtest.Job{cut("unit (1.26)", 12), cut("e2e on linux", 30), cut("e2e on mac", 25), cut("soak", 360), cut("call / lint", 7),
		cut("varies (a)", 20), cut("varies (b)", 22), cut("varies (c)", 5)}})
	w.pass()
	w.wantRuns("CI / call / lint: failure 0/0", "CI / e2e on linux: failure 0/0", "CI / e2e on mac: aborted 0/0", "CI / soak: failure 0/0", "CI / unit (1.26): failure 0/0",
		"CI / varies (a): failure 0/0", "CI / varies (a): success 1/0", "CI / varies (b): aborted 0/0", "CI / varies (b): success 1/0", "CI / varies (c): aborted 0/0", "CI / varies (c): success 1/0")
	if w.requests("/annotations") != 1 || w.requests("/contents/") != 2 {
		t.Errorf("%d requests for annotations and %d for files", w.requests("/annotations"), w.requests("/contents/"))
	}
}

func (w *actionsWorld) checkingOut(branch string, job githubtest.Job) githubtest.Job {
	job.Log = githubtest.CheckoutLog(w.now, actionsRepo, "/w", "-B "+branch+" refs/remotes/origin/"+branch, strings.Repeat("b", 40)) + job.Log
	return job
}

func (w *actionsWorld) runsByBranch() map[string]int {
	counts := map[string]int{}
	for _, run := range w.storedRuns() {
		counts[fmt.Sprintf("%s on %s: %s", run.Job, run.Branch, run.Result)]++
	}
	return counts
}

func TestAScheduledLegCountsForTheBranchThatItChecksOut(t *testing.T) {
	w := newActionsWorld(t)
	reporting := w.checkingOut("release-1.8", greenJob("e2e (1.8)"))
	reporting.Artifacts = []githubtest.Artifact{junitArtifact("junit-1.8", 3)}
	for i := range 3 {
		id := w.github.AddRun(actionsRepo, githubtest.WorkflowRun{Event: "schedule", Created: w.now.Add(-time.Duration(i+1) * time.Hour), Jobs: []githubtest.Job{
			w.checkingOut("release-1.9", redJob("e2e (1.9)")), w.checkingOut("main", greenJob("e2e (main)")), reporting,
			w.checkingOut([]string{"main", "release-1.9", "main"}[i], greenJob("rotating")), w.checkingOut("release-1.7", githubtest.Job{Name: "slow", Conclusion: "cancelled"})}})
		if i == 0 {
			w.storeAsBefore(id, 0, ci.Failure)
		}
	}
	w.add(5*time.Hour, w.checkingOut("main", greenJob("unit")))
	// This one died before its checkout.
	w.github.AddRun(actionsRepo, githubtest.WorkflowRun{Event: "schedule", Created: w.now.Add(-6 * time.Hour), Jobs: []githubtest.Job{{Name: "e2e (1.9)", Conclusion: "failure", Log: "No space\n"}}})
	w.pass()
	want := map[string]int{"CI / e2e (1.9) on release-1.9: failure": 4, "CI / e2e (main) on main: success": 3, "CI / e2e (1.8) on release-1.8: success": 3,
		"CI / rotating on main: success": 2, "CI / rotating on release-1.9: success": 1, "CI / slow on release-1.7: aborted": 3, "CI / unit on main: success": 1}
	if diff := cmp.Diff(want, w.runsByBranch()); diff != "" {
		t.Error(diff)
	}
	if w.pass(); w.requests("/logs") != 17 {
		t.Errorf("%d logs were read in two passes, want each once", w.requests("/logs"))
	}
}

func TestAPushedJobsLogIsReadOnlyIfItStrays(t *testing.T) {
	w := newActionsWorld(t)
	for i := range 5 {
		w.add(time.Duration(i+1)*time.Hour, w.checkingOut("main", githubtest.Job{Name: "build"}), w.checkingOut("release-1.9", githubtest.Job{Name: "compat"}))
	}
	w.pass()
	want := map[string]int{"CI / build on main: success": 5, "CI / compat on release-1.9: success": 5}
	if diff := cmp.Diff(want, w.runsByBranch()); diff != "" || w.requests("/logs") != 6 {
		t.Errorf("%d logs were read\n%s", w.requests("/logs"), diff)
	}
}
