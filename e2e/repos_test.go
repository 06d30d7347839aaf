package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/testkit/sourcetest"
)

// sendTests uploads a report of the tests, of which those that end in "!" fail.
func (s *server) sendTests(query string, tests ...string) {
	s.t.Helper()
	if status, body := s.ask(http.MethodPost, "api/v1/projects/default/uploads?"+query, strings.NewReader(sourcetest.JUnit(tests...))); status != http.StatusOK {
		s.t.Fatal(status, body)
	}
}

func (s *server) wantRuns(fields string, want ...string) {
	s.t.Helper()
	got := s.listed(map[string][]string{"runs": strings.Fields(fields)})
	for i := range got {
		got[i] = strings.TrimPrefix(got[i], "runs | ")
	}
	wantSame(s.t, "the runs", want, got)
}

// adopt has the default project take keys of the config file.
func (m *machine) adopt(keys string) {
	m.t.Helper()
	config := filepath.Join(m.t.TempDir(), "flakeline.yaml")
	writeFile(m.t, config, "projects: [{name: default, "+keys+"}]")
	m.serve("--config", config).stop()
}

func TestTwoRepositoriesUploadAJobOfOneName(t *testing.T) {
	m := newMachine(t)
	s := m.serve()
	s.sendTests("job=unit&build=1", "TestSync!")
	s.sendTests("job=unit&build=1&repo=acme/api&shard=2", "TestOpen")
	s.sendTests("job=unit&build=1&repo=acme/web", "TestSync")
	s.sendTests("job=unit&build=2&repo=ACME/Web", "TestSync")
	s.sendTests("job=pull-unit&build=1&repo=acme/api&prow=true", "TestSync")
	s.sendTests("job=pull-unit&build=2&repo=acme/web&prow=true", "TestSync")
	apart := []string{"acme/web: unit | 1 | 0", "acme/web: unit | 2 | 0", "pull-unit | 1 | 0", "pull-unit | 2 | 0", "unit | 1 | 1"}
	s.wantRuns("job build failed", apart...)

	for query, want := range map[string]string{
		"job=unit&build=1&repo=acme/api": `"excused":false`, "job=unit&build=1&repo=acme/web": `"excused":true`, "job=unit&build=1&repo=fork/web": `"excused":true`,
		"job=unit&build=2": `"excused":true`, "job=" + url.QueryEscape("acme/web: unit") + "&build=1&repo=acme/web": `"excused":true`,
		"job=unit&build=1": "acme/api and acme/web each have a build 1", "job=unit&build=2&repo=acme/api": "no build 2", "job=unit&build=2&repo=acme/new": "no build 2",
	} {
		_, body := s.ask(http.MethodGet, "api/v1/projects/default/check?"+query, nil)
		wantParts(t, query+" "+body, want)
	}
	m.run(0, "flakeline", "check", "--server", s.url, "--job", "unit", "--build", "1", "--repo", "acme/web")

	m.adopt(`job_rules: [{match: 'acme/web: (.*)', name: $1}]`)
	s.wantRuns("job build failed", "pull-unit | 1 | 0", "pull-unit | 2 | 0", "unit | 1 | 0", "unit | 1 | 1", "unit | 2 | 0")
	m.adopt(`job_rules: []`)
	s.wantRuns("job build failed", apart...)
}

func TestARenamedRepositoryKeepsItsJobsAndTests(t *testing.T) {
	m := newMachine(t)
	s := m.serve()
	s.sendTests("job=unit&build=1&repo=acme/old", "TestSync")
	before := s.listed(map[string][]string{"jobs": {"id", "name"}, "tests": {"id", "job", "name"}})
	s.sendTests("job=unit&build=2&repo=acme/new", "TestSync")
	m.adopt(`renamed_repos: {acme/Old: acme/new}`)
	s.sendTests("job=unit&build=2&repo=acme/new", "TestSync")
	s.sendTests("job=unit&build=3&repo=acme/old", "TestSync")
	s.wantRuns("job build repo passed", "unit | 1 | acme/new | 1", "unit | 2 | acme/new | 1", "unit | 3 | acme/new | 1")
	wantSame(t, "the ids", before, s.listed(map[string][]string{"jobs": {"id", "name"}, "tests": {"id", "job", "name"}}))
}

func TestTwoRepositoriesOnGitHubHaveAWorkflowOfOneName(t *testing.T) {
	m := newMachine(t)
	hoursAgo := 9
	run := func(repo string, broken bool) int64 {
		hoursAgo--
		return m.github.AddRun(repo, githubtest.WorkflowRun{Created: time.Now().Add(-time.Duration(hoursAgo) * time.Hour), Jobs: []githubtest.Job{unitJob(broken)}})
	}
	m.github.AddRepo("acme/api")
	m.github.AddRepo("acme/web")
	run("acme/api", false)
	m.ingest("github:acme/api")
	s := m.serve()
	s.sendTests(fmt.Sprint("job=CI+/+unit+test&repo=acme/web&build=", run("acme/web", true)), "TestWeights!")
	m.ingest("github:acme/api", "github:acme/web")
	s.wantRuns("job repo failed", "CI / unit test | acme/api | 0", "acme/web: CI / unit test | acme/web | 1")

	// GitHub tells of a rename, so it needs no config. Under its new name a source lists the old runs again.
	m.github.RenameRepo("acme/api", "acme/core")
	m.github.RenameRepo("acme/web", "acme/site")
	run("acme/core", true)
	m.ingest("github:acme/core", "github:acme/site")
	renamed := []string{"CI / unit test | acme/core | 0", "CI / unit test | acme/core | 1", "acme/site: CI / unit test | acme/site | 1"}
	s.wantRuns("job repo failed", renamed...)
	m.github.AddRepo("acme/api")
	run("acme/api", false)
	m.ingest("github:acme/api")
	ids := map[int32]bool{}
	for _, test := range get[api.List[api.Test]](s, "tests?q=TestSpread").Items {
		ids[test.ID] = true
	}
	wantSame(t, "the tests of a repository and of the one that took its name", 2, len(ids))
	s.wantRuns("job repo failed", renamed[0], renamed[1], "acme/api: CI / unit test | acme/api | 0", renamed[2])
}

func TestTwoCheckoutsHaveAFolderOfOneName(t *testing.T) {
	m, root := newMachine(t), t.TempDir()
	core, web := filepath.Join(root, "api", "reports"), filepath.Join(root, "web", "reports")
	sourcetest.Files{"1/a.xml": sourcetest.JUnit("TestSync!")}.Write(t, core)
	sourcetest.Files{"2/a.xml": sourcetest.JUnit("TestSync")}.Write(t, web)
	m.ingest(core, web)

	// What was stored before their repositories were known is not stored again.
	for _, name := range []string{"api", "web"} {
		writeFile(t, filepath.Join(root, name, ".git", "config"), "[remote \"origin\"]\n\turl = git@example.com:acme/"+name+".git\n")
	}
	sourcetest.Files{"3/a.xml": sourcetest.JUnit("TestSync!")}.Write(t, core)
	wantParts(t, m.ingest("--dry-run", web), `job "reports" of acme/web`)
	m.ingest(core)
	wantParts(t, m.ingest(web), `job "acme/web: reports" of acme/web`)
	wantParts(t, m.ingest(core, web), "No new runs")
	sourcetest.Files{"3/a.xml": sourcetest.JUnit("TestSync")}.Write(t, web)
	m.ingest(web)
	other := filepath.Join(root, "reports")
	sourcetest.Files{"1/a.xml": sourcetest.JUnit("TestSync")}.Write(t, other)
	m.ingest("--repo", "acme/cli", other)
	m.serve().wantRuns("job build failed", "acme/cli: reports | 1 | 0", "acme/web: reports | 2 | 0", "acme/web: reports | 3 | 0", "reports | 1 | 1", "reports | 3 | 1")
}

func TestSubgroupsThatEndAlikeAreTwoRepositories(t *testing.T) {
	m, report := newMachine(t), filepath.Join(t.TempDir(), "junit.xml")
	s := m.serve()
	writeFile(t, report, sourcetest.JUnit("TestSync"))
	for _, group := range []string{"shop", "bank"} {
		runner := m.runner(s, "GITLAB_CI=true", "CI_JOB_NAME=unit", "CI_PIPELINE_ID=1", "CI_PROJECT_PATH="+group+"/backend/api")
		runner.run(0, "flakeline", "upload", report)
		runner.run(0, "flakeline", "check")
	}
	folder := filepath.Join(t.TempDir(), "nightly")
	sourcetest.Files{"1/a.xml": sourcetest.JUnit("TestSync")}.Write(t, folder)
	m.ingest("--repo", "bank/backend/api", folder)
	m.adopt(`renamed_repos: {shop/backend/api: shop/core/api}`)
	s.wantRuns("job repo", "bank/backend/api: unit | bank/backend/api", "nightly | bank/backend/api", "unit | shop/core/api")
}
