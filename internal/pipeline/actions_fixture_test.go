package pipeline_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/schema"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
	"github.com/flakeline/flakeline/internal/testkit/pgtest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

const (
	actionsRepo, actionsToken = "example/fleet", "token-for-actions"
	actionsSource             = "actions:" + actionsRepo

	greenLog = "=== RUN   TestJoin\n--- PASS: TestJoin (0.01s)\nPASS\nok  \texample/fleet\t0.02s\n"
	redLog   = "=== RUN   TestJoin\n    join_test.go:9: the member never joined\n--- FAIL: TestJoin (0.01s)\nFAIL\nFAIL\texample/fleet\t0.02s\n"
)

func greenJob(name string) githubtest.Job { return githubtest.Job{Name: name, Log: greenLog} }
func redJob(name string) githubtest.Job {
	return githubtest.Job{Name: name, Conclusion: "failure", Log: redLog}
}

func junitArtifact(name string, passes int) githubtest.Artifact {
	report := "<testsuite>"
	for i := range passes {
		report += fmt.Sprintf(`<testcase classname="pkg" name="Test%d"/>`, i)
	}
	return githubtest.Artifact{Name: name, Content: githubtest.Zip(map[string]string{"out/junit.xml": report + "</testsuite>"})}
}

// actionsWorld is a repository on the stand-in, whose clock stands still.
type actionsWorld struct {
	t       *testing.T
	now     time.Time
	github  *githubtest.Server
	runner  *pipeline.Runner
	project store.Project
	options source.Options
	stored  func()
}

func newActionsWorld(t *testing.T) *actionsWorld {
	w := &actionsWorld{t: t, now: time.Date(2025, 3, 20, 12, 0, 0, 0, time.UTC)}
	clock := func() time.Time { return w.now }
	w.github = storetest.Must(githubtest.Start(githubtest.Options{Now: clock}))
	t.Cleanup(w.github.Close)
	w.github.AddRepo(actionsRepo)
	w.github.AddToken(actionsToken, githubtest.Token{Login: "reader"})
	st := storetest.Must(schema.Open(t.Context(), pgtest.URL(t)))
	t.Cleanup(st.Close)
	w.project = storetest.Must(st.EnsureProject(t.Context(), "fleet"))
	client := storetest.Must(github.New(github.Options{BaseURL: w.github.URL, Token: actionsToken, Sleep: func(context.Context, time.Duration) error { return nil }}))
	w.runner = &pipeline.Runner{Store: st, GitHub: client, Observer: w, Now: clock}
	return w
}

func (w *actionsWorld) Note(_, sentence string)         { w.t.Log(sentence) }
func (w *actionsWorld) Unreadable(file, problem string) { w.t.Errorf("%s: %s", file, problem) }
func (*actionsWorld) Progress(string, string, int, int) {}

func (w *actionsWorld) add(ago time.Duration, jobs ...githubtest.Job) int64 {
	return w.github.AddRun(actionsRepo, githubtest.WorkflowRun{Created: w.now.Add(-ago), Jobs: jobs})
}

func (w *actionsWorld) addIssue(n int, open bool) {
	issue := ci.Issue{Title: fmt.Sprint("Issue ", n), State: ci.IssueClosed, Updated: w.now.Add(-time.Duration(n) * time.Hour)}
	if open {
		issue.State = ci.IssueOpen
	}
	w.github.AddIssue(actionsRepo, issue)
}

func (w *actionsWorld) try() (pipeline.PassResult, error) {
	project := pipeline.Project{Project: w.project, Sources: []pipeline.Source{{Location: actionsSource, Options: w.options}}}
	return w.runner.ReadRepo(w.t.Context(), project, actionsRepo, pipeline.Schedule{OnStored: w.stored})
}

func (w *actionsWorld) pass() pipeline.PassResult {
	w.t.Helper()
	result, err := w.try()
	if err != nil {
		w.t.Fatal(err)
	}
	return result
}

func (w *actionsWorld) source() sourcedb.Source {
	return storetest.Must(sourcedb.FindSource(w.t.Context(), w.runner.Store, w.project.Name, actionsSource))
}

func (w *actionsWorld) scope() historydb.Scope {
	return storetest.Must(historydb.NewScope(w.t.Context(), w.runner.Store, w.project.ID, "", w.now.AddDate(-1, 0, 0), w.now))
}

func (w *actionsWorld) storedRuns() []historydb.Run {
	return storetest.Must(historydb.Runs(w.t.Context(), w.runner.Store, w.scope(), historydb.RunFilter{Limit: 10_000}))
}

// runs are sorted, each with its passed and failed attempts.
func (w *actionsWorld) runs() (runs []string) {
	for _, run := range w.storedRuns() {
		runs = append(runs, fmt.Sprintf("%s: %s %d/%d", run.Job, run.Result, run.Passed, run.Failed))
	}
	slices.Sort(runs)
	return runs
}

func (w *actionsWorld) wantRuns(want ...string) {
	w.t.Helper()
	if diff := cmp.Diff(want, w.runs()); diff != "" {
		w.t.Error(diff)
	}
}

func (w *actionsWorld) failures() []historydb.Failure {
	if err := w.runner.Analyse(w.t.Context(), w.project); err != nil {
		w.t.Fatal(err)
	}
	return storetest.Must(w.runner.Query().Failures(w.t.Context(), w.scope(), 0, 1000))
}

func (w *actionsWorld) failureTexts() (texts []string) {
	for _, failure := range w.failures() {
		texts = append(texts, failure.Text)
	}
	slices.Sort(texts)
	return texts
}

func (w *actionsWorld) clusters() int {
	clusters := map[int64]bool{0: true}
	for _, failure := range w.failures() {
		clusters[failure.ClusterID] = true
	}
	return len(clusters) - 1
}

func (w *actionsWorld) issues() int {
	return storetest.Must(issuedb.CountIssues(w.t.Context(), w.runner.Store, w.project.ID))
}

func (w *actionsWorld) requests(partOfPath string) (count int) {
	for _, request := range w.github.Requests() {
		if strings.Contains(request.Path, partOfPath) {
			count++
		}
	}
	return count
}

// spentSoFar counts the requests that cost quota.
func (w *actionsWorld) spentSoFar() (count int) {
	for _, request := range w.github.Requests() {
		if request.Status != http.StatusNotModified && !strings.HasPrefix(request.Path, githubtest.BlobPath) {
			count++
		}
	}
	return count
}

func (w *actionsWorld) spent(work func()) int {
	before := w.spentSoFar()
	work()
	return w.spentSoFar() - before
}
