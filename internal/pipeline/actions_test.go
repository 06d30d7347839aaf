package pipeline_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/internal/text/glob"
)

func TestActionsReadsEachExecutionOnce(t *testing.T) {
	w := newActionsWorld(t)
	id := w.add(5*24*time.Hour, redJob("unit"), greenJob("e2e (a)"), githubtest.Job{Name: "deploy", Conclusion: "skipped"})
	w.add(time.Hour, githubtest.Job{Name: "unit", Conclusion: "cancelled", Log: redLog})
	running := w.add(20*time.Minute, githubtest.Job{Name: "unit", Conclusion: githubtest.Running})
	w.add(15*24*time.Hour, redJob("too old"))
	w.pass()
	want := []string{"CI / e2e (a): success 1/0", "CI / unit: aborted 0/0", "CI / unit: failure 0/1"}
	w.wantRuns(want...)

	if spent := w.spent(func() { w.pass(); w.pass() }); spent > 6 {
		t.Errorf("two passes with nothing new spent %d requests", spent)
	}
	w.github.Rerun(actionsRepo, id, w.now.Add(-time.Hour), greenJob("unit"))
	w.github.FinishJobs(actionsRepo, running, redJob("unit"))
	w.pass()
	w.wantRuns(append(want, "CI / unit: failure 0/1", "CI / unit: success 1/0")...)
}

func TestActionsKeepsEachJobsMachine(t *testing.T) {
	w := newActionsWorld(t)
	w.add(time.Hour, githubtest.Job{Name: "unit", Log: greenLog, Runner: "rack-7"})
	w.pass()
	machines := storetest.Must(store.All[ci.Machine](t.Context(), w.runner.Store, `SELECT runner, platform FROM runs`))
	if len(machines) != 1 || machines[0] != (ci.Machine{Runner: "rack-7", Platform: "ubuntu-latest"}) {
		t.Errorf("the machines are %v", machines)
	}
}

func TestActionsListsPastTheCapOfAThousand(t *testing.T) {
	w := newActionsWorld(t)
	for i := range 2300 {
		w.add(time.Hour+time.Duration(i/3)*time.Second, greenJob("unit"))
	}
	var left sourcedb.Backlog
	// No one of these quotas is enough for the whole list.
	for range 4 {
		w.github.SetQuota(actionsToken, 30, w.now.Add(time.Hour))
		left = w.pass().Left[actionsSource]
	}
	if stored := len(w.runs()); left.RunsLeft+stored != 2300 || stored == 0 || left.Notice == "" || !w.source().Unfinished {
		t.Errorf("stored %d runs and left %+v", stored, left)
	}
}

func TestFirstClustersShowWithin200Requests(t *testing.T) {
	w := newActionsWorld(t)
	for i := range 12_000 {
		w.addIssue(i, i%10 == 0)
	}
	for i := range 6000 {
		jobs := []githubtest.Job{greenJob("unit"), greenJob("e2e (a)"), greenJob("e2e (b)"), greenJob("e2e (c)")}
		if i%10 == 9 {
			jobs[2] = redJob("e2e (b)")
		}
		w.add(time.Hour+time.Duration(i)*3*time.Minute, jobs...)
	}
	first := 0
	w.stored = func() {
		if first == 0 && w.clusters() > 0 {
			first = w.spentSoFar()
		}
	}
	w.github.SetQuota(actionsToken, 200, w.now.Add(time.Hour))
	_, _ = w.try() // The mirror runs out of quota.
	t.Logf("the first cluster showed after %d requests; 200 gave %d runs and %d issues", first, len(w.runs()), w.issues())
	if first == 0 || first > 200 || w.issues() < 1000 {
		t.Errorf("the first cluster showed after %d requests, with %d issues", first, w.issues())
	}
}

func TestOldHistoryAndGreenLogsWaitForSpareQuota(t *testing.T) {
	w := newActionsWorld(t)
	for i := range 20 {
		w.add(time.Hour+time.Duration(i)*time.Minute, redJob("unit"))
		w.add(2*time.Hour+time.Duration(i)*time.Minute, greenJob("unit"))
		w.add(6*24*time.Hour+time.Duration(i)*time.Minute, greenJob("unit"))
	}
	for _, step := range []struct{ quota, runs, logs int }{{400, 20, 19}, {2000, 0, 38}, {5000, 0, 0}} {
		w.github.SetQuota(actionsToken, step.quota, w.now.Add(time.Hour))
		w.pass()
		if source := w.source(); source.RunsLeft != step.runs || source.LogsLeft != step.logs || source.Unfinished {
			t.Errorf("a quota of %d left %+v", step.quota, source)
		}
		if inferred := strings.Count(strings.Join(w.runs(), ""), "success 0/0"); inferred != step.logs {
			t.Errorf("a quota of %d left %d green jobs unread", step.quota, inferred)
		}
	}
}

func TestAJobWithoutResultsFailsWithItsStep(t *testing.T) {
	w := newActionsWorld(t)
	w.add(time.Hour, githubtest.Job{Name: "build", Conclusion: "failure", FailingStep: "Pull images", Log: "Error: the registry is closed\n##[error]Process completed with exit code 1.\n"})
	w.add(2*time.Hour, githubtest.Job{Name: "build", Conclusion: "failure", FailingStep: "Compile"})
	w.pass()
	texts := w.failureTexts()
	if len(texts) != 2 || texts[0] != "In step \"Compile\":\n"+ci.NoReason || !strings.HasPrefix(texts[1], "In step \"Pull images\":\nError: the registry is closed") {
		t.Errorf("got %q", texts)
	}
}

func TestAJobsReasonIsWhatItDoesNotAlwaysPrint(t *testing.T) {
	const always, ofFailures = "Error: cannot reach the metrics server\n", "FATAL: halting the pipeline, page the captain\n"
	w := newActionsWorld(t)
	w.add(5*time.Hour, githubtest.Job{Name: "build", Conclusion: "success", Log: always})
	// The newest is read first.
	for i, reason := range []string{"cannot extend the disk", "quota of addresses exceeded", "unable to resolve the mirror"} {
		w.add(time.Duration(i+1)*time.Hour, githubtest.Job{Name: "build", Conclusion: "failure", FailingStep: "Up", Log: reason + "\n" + always + ofFailures})
	}
	w.pass()
	texts := w.failureTexts()
	if all := strings.Join(texts, "\n"); len(texts) != 3 || strings.Contains(all, "metrics") || !strings.HasPrefix(texts[2], "In step \"Up\":\nunable to resolve the mirror") {
		t.Errorf("got %q", texts)
	}
}

func TestArtifactsComeBeforeLogs(t *testing.T) {
	w := newActionsWorld(t)
	leg := func(name string, artifacts ...githubtest.Artifact) githubtest.Job {
		job := greenJob(name)
		job.Artifacts = artifacts
		return job
	}
	expired, gathered := junitArtifact("results-1.3", 5), leg("gather", junitArtifact("all-results", 2))
	expired.Expired, gathered.Delay, gathered.Log = true, time.Hour, "done\n"
	id := w.add(9*time.Hour, leg("t (v1.1)", junitArtifact("results-1.1", 2)), leg("t (v1.2)", junitArtifact("results-1.2", 3)), leg("t (v1.3)", expired), gathered)
	w.github.Rerun(actionsRepo, id, w.now.Add(-time.Hour), leg("t (v1.2)", junitArtifact("results-1.2", 4)))
	w.pass()
	w.wantRuns("CI / gather: success 0/0", "CI / t (v1.1): success 2/0", "CI / t (v1.2): success 3/0", "CI / t (v1.2): success 4/0", "CI / t (v1.3): success 1/0")
}

func TestArtifactsWithoutReportsAreGivenUp(t *testing.T) {
	w := newActionsWorld(t)
	bundle := junitArtifact("bundle", 7)
	bundle.Size = 1 << 30
	for i := range 8 {
		job := redJob("e2e")
		job.Artifacts = []githubtest.Artifact{bundle, {Name: fmt.Sprint("pod-logs-", i), Content: githubtest.Zip(map[string]string{"pod.log": "ready"})}}
		w.add(time.Duration(i+1)*time.Hour, job)
	}
	w.pass()
	if small, large := w.requests("/pod-logs-"), w.requests("/bundle.zip"); small != 3 || large != 0 {
		t.Errorf("downloaded %d small and %d large artifacts", small, large)
	}
	w.options.Artifacts.Include = []string{"bund*"}
	w.pass()
	if runs := w.runs(); len(runs) != 8 || runs[0] != "CI / e2e: failure 7/0" {
		t.Errorf("with the bundle named, got %q", runs)
	}
}

func TestWhatARunTested(t *testing.T) {
	w := newActionsWorld(t)
	day := 24 * time.Hour
	w.github.AddPull(actionsRepo, githubtest.PullRequest{Number: 3, Fork: "someone/fleet", Branch: "main", Commit: "aaa", Created: w.now.Add(-9 * day), Closed: w.now.Add(-3 * day)})
	w.github.AddPull(actionsRepo, githubtest.PullRequest{Number: 5, Fork: "someone/fleet", Branch: "main", Commit: "bbb", Base: "release-1", Created: w.now.Add(-2 * day)})
	w.github.AddPull(actionsRepo, githubtest.PullRequest{Number: 6, Branch: "fix", Commit: "ccc", Created: w.now.Add(-day)})
	w.github.AddPull(actionsRepo, githubtest.PullRequest{Number: 7, Branch: "main", Base: "release-1", Created: w.now.Add(-day)})
	for name, run := range map[string]githubtest.WorkflowRun{
		"closed fork": {Event: "pull_request", Fork: "someone/fleet", Commit: "pushed-over", Created: w.now.Add(-4 * day)},
		"open fork":   {Event: "pull_request", Fork: "someone/fleet", Commit: "bbb"},
		"own branch":  {Event: "pull_request", Branch: "fix", Commit: "ccc"},
		"queue":       {Event: "merge_group", Branch: "gh-readonly-queue/release/2/pr-6-abc123"},
		"copied":      {Branch: "pull-request/8"},
		"nightly":     {Event: "schedule", Commit: "ddd", RunName: "Nightly of Tuesday"},
		"updater":     {Event: "dynamic"},
		"pushed":      {Branch: "fix", Commit: "ccc"},
		"comment":     {Event: "issue_comment"},
		"follower":    {Event: "workflow_run"},
		"review":      {Event: "pull_request_review"},
	} {
		run.Jobs = []githubtest.Job{greenJob(name)}
		w.github.AddRun(actionsRepo, run)
	}
	w.pass()
	got := map[string]string{}
	for _, run := range w.storedRuns() {
		got[run.Job] = fmt.Sprintf("%s %s@%s %v%s", run.Kind, run.Branch, run.Commit, run.Pulls, run.HeadBranch)
	}
	if diff := cmp.Diff(map[string]string{
		"CI / closed fork": "presubmit main@ [3]someone:main", "CI / open fork": "presubmit release-1@ [5]someone:main", "CI / own branch": "presubmit main@ [6]fix",
		"CI / queue": "batch release/2@abc123 [6]", "CI / copied": "presubmit main@ [8]", "CI / nightly": "periodic main@ddd []",
		"CI / pushed": "postsubmit main@ccc []fix", "CI / comment": "presubmit main@ []", "CI / follower": "presubmit main@ []", "CI / review": "presubmit main@ []",
	}, got); diff != "" {
		t.Error(diff)
	}
}

func TestWiderFiltersReadWhatWasLeftOut(t *testing.T) {
	w := newActionsWorld(t)
	w.add(time.Hour, greenJob("unit"), greenJob("call / e2e"))
	w.add(50*24*time.Hour, redJob("unit"))
	w.github.AddRun(actionsRepo, githubtest.WorkflowRun{Workflow: "Docs", Jobs: []githubtest.Job{greenJob("links")}})
	w.options = source.Options{Workflows: glob.Filter{Exclude: []string{"docs.yml"}}, Jobs: glob.Filter{Include: []string{"CI*e2e"}}}
	w.pass()
	w.wantRuns("CI / call / e2e: success 1/0")
	w.options = source.Options{Since: time.Unix(0, 0)}
	w.pass()
	w.wantRuns("CI / call / e2e: success 1/0", "CI / unit: failure 0/1", "CI / unit: success 1/0", "Docs / links: success 1/0")
}

func TestIssuesAreMirroredWithoutActions(t *testing.T) {
	for notice, spoil := range map[string]func(*githubtest.Server){
		"Actions: read": func(s *githubtest.Server) {
			s.AddToken(actionsToken, githubtest.Token{Login: "reader", NoActions: true})
		},
		"switched off": func(s *githubtest.Server) {
			s.Inject(githubtest.Fault{PathSuffix: "/actions/runs", Status: http.StatusNotFound, Times: githubtest.Always})
		},
		"no workflow runs": func(*githubtest.Server) {},
	} {
		w := newActionsWorld(t)
		w.addIssue(1, true)
		spoil(w.github)
		if result, source := w.pass(), w.source(); result.Mirrors[0].Total != 1 || !strings.Contains(source.Notice, notice) || source.Unfinished || source.LastError != "" {
			t.Errorf("got %+v and %+v, want the notice %q", result, source, notice)
		}
	}
}

func TestActionsOutlastsFaults(t *testing.T) {
	w := newActionsWorld(t)
	w.add(time.Hour, redJob("a"))
	stuck := w.add(2*time.Hour, redJob("b"))
	w.github.Inject(githubtest.Fault{PathSuffix: "/log", CutShort: true})
	w.github.Inject(githubtest.Fault{PathSuffix: "/log", Status: http.StatusForbidden})
	w.github.Inject(githubtest.Fault{PathSuffix: fmt.Sprint(stuck, "/artifacts"), Status: http.StatusBadGateway, Times: githubtest.Always})
	for pass := 1; pass <= 3; pass++ {
		if _, err := w.try(); err == nil || w.source().Unfinished != (pass < 3) || !strings.Contains(w.source().LastError, "502") {
			t.Errorf("pass %d gave %v and %+v", pass, err, w.source())
		}
	}
	w.wantRuns("CI / a: failure 0/1")
	w.github.ClearFaults()
	w.pass()
	w.wantRuns("CI / a: failure 0/1", "CI / b: failure 0/1")
}

func TestALogThatIsLateIsWaitedFor(t *testing.T) {
	w := newActionsWorld(t)
	id := w.add(11*time.Minute, githubtest.Job{Name: "unit", Conclusion: "failure"})
	w.pass()
	w.wantRuns()
	w.github.FinishJobs(actionsRepo, id, redJob("unit"))
	w.pass()
	w.wantRuns("CI / unit: failure 0/1")
}

func TestARateLimitInTheMiddleOfARunLosesNothing(t *testing.T) {
	w := newActionsWorld(t)
	w.add(time.Hour, redJob("a"), redJob("b"))
	w.github.Inject(githubtest.Fault{PathSuffix: "/logs", Skip: 1, Status: http.StatusTooManyRequests, RetryAfter: time.Hour})
	if left := w.pass().Left[actionsSource]; left.RunsLeft != 1 || !strings.Contains(left.Notice, "rate limit") {
		t.Errorf("got %+v", left)
	}
	w.pass()
	w.wantRuns("CI / a: failure 0/1", "CI / b: failure 0/1")
	if logs := w.requests(githubtest.BlobPath); logs != 2 {
		t.Errorf("downloaded %d logs", logs)
	}
}

func TestTheLiveBotWaitsForRecentRunsOnly(t *testing.T) {
	w := newActionsWorld(t)
	for i := range 20 {
		w.add(time.Duration(i+1)*time.Hour, redJob("unit"))
		w.add(time.Duration(i+100)*time.Hour, greenJob("unit"))
	}
	project := pipeline.Project{Project: w.project, Sources: []pipeline.Source{{Location: actionsSource}}, Bot: pipeline.BotSettings{Mode: bot.ModeLive, Repo: actionsRepo}}
	for _, step := range []struct{ quota, filed int }{{60, 0}, {400, 1}} {
		w.github.SetQuota(actionsToken, step.quota, w.now.Add(time.Hour))
		left := w.pass().Left[actionsSource]
		w.github.SetQuota(actionsToken, 5000, w.now.Add(time.Hour))
		clusters := w.clusters()
		if result, err := w.runner.Tend(t.Context(), project); err != nil || len(result.Filed) != step.filed || left.RunsLeft < 20 || clusters != 1 {
			t.Errorf("a quota of %d left %+v, and the bot gave %+v, %v", step.quota, left, result, err)
		}
	}
}
