package api_test

import (
	"bytes"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/testkit/authtest"
	"github.com/flakeline/flakeline/internal/testkit/sourcetest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

var orderSeeds = flag.Uint64("order-seeds", 8, "how many ways of sending reports to try")

// folderShares are the shares of each job's runs that go through a folder. The rest are uploaded.
var folderShares = []map[string]float64{{}, {"unit": 1, "e2e": 1}, {"unit": 0.5, "e2e": 0.5}, {"e2e": 1}}

func TestReportsSentInAnyWayGiveOneRecord(t *testing.T) {
	c := newClient(t, nil)
	// This one leaves the analysis for the end.
	uploads := authtest.Router()
	api.Mount(uploads, storetest.Runner(c.st), api.Options{Log: slog.New(slog.NewTextHandler(t.Output(), nil))})
	for seed := range *orderSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			const ordersOfOneHistory = 8
			history := newTrueHistory(seed / ordersOfOneHistory)
			s := &sender{client: *c, uploads: uploads, random: rand.New(rand.NewPCG(seed, 2)), root: t.TempDir(), dirs: map[*trueRun]string{}}
			s.t, s.project = t, storetest.Must(c.st.EnsureProject(t.Context(), fmt.Sprint("seed-", seed)))
			s.sendAll(history.runs, folderShares[seed%uint64(len(folderShares))])
			storetest.Deliver(t, s.st, s.project)
			s.wantRecord(history)
		})
	}
}

// sender brings runs to a project in a random way.
type sender struct {
	client
	uploads http.Handler
	random  *rand.Rand
	root    string
	// dirs are the subfolders of the runs that go through a folder.
	dirs map[*trueRun]string
}

func (s *sender) sendAll(runs []*trueRun, inFolders map[string]float64) {
	var steps []func()
	for _, run := range runs {
		routes := []func(*trueRun, []int){s.upload}
		if s.random.Float64() < inFolders[run.job] {
			routes[0], s.dirs[run] = s.write, fmt.Sprint("run-", run.build)
			if luck := s.random.IntN(3); luck == 0 {
				steps = append(steps, func() { s.rename(run) })
			} else if luck == 1 && inFolders[run.job] < 1 {
				routes = append(routes, s.upload)
			}
		}
		// Every report is sent once, and some again in other company.
		once, again := s.random.Perm(len(run.reports)), s.random.Perm(len(run.reports))
		for _, numbers := range [][]int{once, again[:s.random.IntN(len(again)+1)]} {
			for group := range slices.Chunk(numbers, 1+s.random.IntN(len(run.reports))) {
				send := routes[s.random.IntN(len(routes))]
				steps = append(steps, func() { send(run, group) })
			}
		}
	}
	for _, at := range s.random.Perm(len(steps)) {
		steps[at]()
	}
	for _, run := range runs {
		s.pass(run)
	}
}

// upload sends reports as the files of a form, or in an archive.
func (s *sender) upload(run *trueRun, numbers []int) {
	var body bytes.Buffer
	form, archived := multipart.NewWriter(&body), map[string]string{}
	add := func(name string, content []byte) {
		storetest.Must(storetest.Must(form.CreateFormFile("file", name)).Write(content))
	}
	for _, number := range numbers {
		if s.random.IntN(4) == 0 {
			archived[fmt.Sprint(len(archived), "/junit.xml")] = run.reports[number]
		} else {
			add("junit.xml", []byte(run.reports[number]))
		}
	}
	if len(archived) > 0 {
		add("reports.zip", githubtest.Zip(archived))
	}
	s.must(form.Close())
	request, reply := httptest.NewRequest(http.MethodPost, fmt.Sprintf("/api/v1/projects/%s/uploads?repo=%s&job=%s&build=run-%d&branch=main&commit=c%[4]d&started=%s",
		s.project.Name, run.repo, run.job, run.build, run.started.Format(time.RFC3339)), &body), httptest.NewRecorder()
	request.Header.Set("Content-Type", form.FormDataContentType())
	if s.uploads.ServeHTTP(reply, request); reply.Code != http.StatusOK {
		s.t.Fatal(reply.Code, reply.Body)
	}
}

func (s *sender) folderOf(run *trueRun) string { return filepath.Join(s.root, run.repo, run.job) }

// write puts reports in their run's subfolder, which a pass may see before the rest are there.
func (s *sender) write(run *trueRun, numbers []int) {
	for _, number := range numbers {
		sourcetest.Files{fmt.Sprint(s.dirs[run], "/", number, "/junit.xml"): run.reports[number]}.Write(s.t, s.folderOf(run))
	}
	if s.random.IntN(2) == 0 {
		s.pass(run)
	}
}

func (s *sender) rename(run *trueRun) {
	old := filepath.Join(s.folderOf(run), s.dirs[run])
	s.dirs[run] += "-kept"
	if err := os.Rename(old, old+"-kept"); !os.IsNotExist(err) {
		s.must(err)
	}
}

func (s *sender) pass(run *trueRun) {
	if _, err := os.Stat(s.folderOf(run)); os.IsNotExist(err) {
		return
	}
	runner := &pipeline.Runner{Store: s.st, Observer: unheard{}, Now: time.Now}
	_, err := runner.ReadSource(s.t.Context(), s.project, pipeline.Source{Location: s.folderOf(run), Options: source.Options{Repo: run.repo}}, pipeline.Schedule{})
	s.must(err)
}

func (s *sender) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

type unheard struct{}

func (unheard) Note(_, _ string)               {}
func (unheard) Unreadable(_, _ string)         {}
func (unheard) Progress(_, _ string, _, _ int) {}

// wantRecord finds each true attempt by its duration, and each failure by its text.
func (s *sender) wantRecord(h *trueHistory) {
	project := "/api/v1/projects/" + s.project.Name
	tests, runs, jobs := pairing{t: s.t}, pairing{t: s.t}, pairing{t: s.t}
	stored, failed, passedIn := make([]int, len(h.attempts)), make([]int, len(h.attempts)), map[trueAttempt]bool{}
	for _, got := range all[api.TestAttempt](&s.client, project+"/attempts?limit=1000") {
		want := h.attempts[*got.DurationMS-1]
		if stored[*got.DurationMS-1]++; (got.Status == "failed") != want.failed {
			s.t.Errorf("%+v is stored as %s", want, got.Status)
		}
		passedIn[want] = !want.failed
		tests.add(want.test, fmt.Sprint("test ", got.TestID))
		runs.add(fmt.Sprint(want.run.repo, " ", want.run.job, " ", want.run.build), fmt.Sprint("run ", got.Run))
		jobs.add(want.run.repo+" "+want.run.job, "job "+got.Job)
	}
	for _, got := range all[api.DatedFailure](&s.client, project+"/failures?limit=1000") {
		var number int
		if _, err := fmt.Sscanf(got.Text, "fault %d", &number); err != nil {
			s.t.Fatalf("nobody sent %+v", got)
		}
		want := h.attempts[number-1]
		tests.add(want.test, fmt.Sprint("test ", got.TestID))
		if failed[number-1]++; got.Flaked != passedIn[trueAttempt{run: want.run, test: want.test, failed: false}] {
			s.t.Errorf("%s in build %d has flaked: %v", want.test, want.run.build, got.Flaked)
		}
	}
	for i, want := range h.attempts {
		if stored[i] != 1 || want.failed && failed[i] != 1 {
			s.t.Errorf("%s in build %d of %s is stored %d times, and its failure %d times", want.test, want.run.build, want.run.job, stored[i], failed[i])
		}
	}
	wantEqual(s.t, len(all[api.Run](&s.client, project+"/runs?limit=1000")), len(h.runs))
}

// pairing checks that true things and stored ones match one to one.
type pairing struct {
	t        *testing.T
	partners map[string][]string
}

func (p *pairing) add(truth, stored string) {
	if p.partners == nil {
		p.partners = map[string][]string{}
	}
	for _, pair := range [][2]string{{truth, stored}, {stored, truth}} {
		if one, other := pair[0], pair[1]; !slices.Contains(p.partners[one], other) {
			if p.partners[one] = append(p.partners[one], other); len(p.partners[one]) > 1 {
				p.t.Errorf("%s is all of %q", one, p.partners[one])
			}
		}
	}
}
