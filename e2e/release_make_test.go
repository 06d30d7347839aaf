package e2e

import (
	"archive/tar"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/testkit/sourcetest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

// The kept releases were fed what this file describes, so add to it and change nothing.
var keptEnd = time.Date(2025, 3, 20, 12, 0, 0, 0, time.UTC)

// keptFolder writes a plain folder of three runs, with the same file times whenever it is called.
func keptFolder(t testing.TB) string {
	folder := filepath.Join(t.TempDir(), "nightly")
	for n := range 3 {
		file, at := filepath.Join(folder, fmt.Sprint("run-", n), "junit.xml"), keptEnd.Add(time.Duration(n-9)*time.Hour)
		writeFile(t, file, sourcetest.JUnit("TestPrune", fmt.Sprint("TestGraft", strings.Repeat("!", n%2))))
		if err := os.Chtimes(file, at, at); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

// keptReport has a file, nested suites, a tag, a Go module, a skip and a failure.
const keptReport = `<testsuites><testsuite name="Shop"><testsuite name="Cart">
	<testcase classname="cart" name="adds up [Slow]" file="test/cart.test.js" time="1.25"><failure>the total is 7 €, and should be 9 €</failure></testcase>
	<testcase classname="cart" name="empties" file="test/cart.test.js"><skipped/></testcase></testsuite></testsuite>
	<testsuite name="github.com/example/orchard/pick"><testcase classname="github.com/example/orchard/pick" name="TestLadder" time="0.5"/></testsuite></testsuites>`

func keptUpload(project, repo, job string, build, hoursAgo int) string {
	return fmt.Sprintf("api/v1/projects/%s/uploads?name=junit.xml&branch=main&commit=c%d&repo=%s&job=%s&build=%[2]d&started=%[5]s",
		project, build, repo, job, keptEnd.Add(-time.Duration(hoursAgo)*time.Hour).Format(time.RFC3339))
}

// must sends a request that has to succeed, and returns the answer.
func (s *server) must(method, path, body string, headers ...string) string {
	s.t.Helper()
	if strings.HasPrefix(body, "{") {
		headers = append(headers, "Content-Type", "application/json")
	}
	status, answer := s.ask(method, path, strings.NewReader(body), headers...)
	if status >= http.StatusMultipleChoices || status == 0 {
		s.t.Fatalf("%s %s answered %d %s", method, path, status, answer)
	}
	return answer
}

// keepRelease has the binaries store some of everything, and keeps their data folder, a backup and their answers in dir.
func keepRelease(t *testing.T, dir string) {
	data, config := t.TempDir(), filepath.Join(t.TempDir(), "flakeline.yaml")
	upload(sourcetest.NewBucket(t), troubled(keptEnd, 2))
	m := machineWith(t, "FLAKELINE_DATA_DIR="+data)
	s := livedIn(m, bucketURL)
	for build := 1; build <= 4; build++ {
		s.must(http.MethodPost, keptUpload("default", repo, "web", build, 9-build), keptReport)
		s.must(http.MethodPost, keptUpload("default", repo, "web", build, 9-build)+"&shard=2", sourcetest.JUnit("TestCrate"))
		// Two repositories run "unit" side by side, and one of them ran "lint" before and after it was renamed.
		s.must(http.MethodPost, keptUpload("repos", "acme/api", "unit", build, 9-build), sourcetest.JUnit("TestSync!"))
		s.must(http.MethodPost, keptUpload("repos", "acme/web", "unit", 10+build, 8-build), sourcetest.JUnit("TestSync"))
		s.must(http.MethodPost, keptUpload("repos", []string{"acme/site", "acme/web"}[(build-1)/2], "lint", build, 9-build), sourcetest.JUnit("TestStyle"))
	}
	s.must(http.MethodPost, keptUpload("default", repo, "web", 5, 3)+"&pull=3:head", keptReport)
	s.must(http.MethodPost, keptUpload("default", repo, "web", 5, 3)+"&pull=3:head&attempt=2", sourcetest.JUnit("TestCrate"))
	s.stop()

	pull := m.github.AddIssue(repo, ci.Issue{Title: "Flush a segment before closing it", PullRequest: true, Body: "```release-note\nFixed the checksum.\n```"})
	m.github.MergePull(repo, pull.Number, "maintainer")
	m.github.AddComment(repo, 1, "maintainer", "It began with the new header.")
	m.github.AddRepo(fleet)
	for n := range 2 {
		m.github.AddRun(fleet, githubtest.WorkflowRun{Created: keptEnd.Add(time.Duration(n-5) * time.Hour), Jobs: []githubtest.Job{unitJob(n == 1)}})
	}
	changelog := filepath.Join(t.TempDir(), "CHANGELOG.md")
	writeFile(t, changelog, "## v1.1.1\n\n- Fixed the checksum. (#3)\n\n## v1.1.0\n\n- Added a press. (#2)\n")
	writeFile(t, config, fmt.Sprintf(`projects:
  - name: default
    sources: [%s, {location: %s, repo: %s}, "github:%[3]s", {location: "github:%s", since: all}]
    job_rules: [{match: ci-1, name: soak}]
    test_aliases: [{name: TestSeek, new_name: TestFind}]
    owners: {rules: [{test: "TestClose", owners: [storage]}]}
    bot: {mode: live, repo: %[3]s, stale_after: 9999d}
  - {name: aged, retention: 14d, sources: [{location: %[5]s, since: all}]}`, keptFolder(t), changelog, repo, fleet, bucketURL))
	m.ingest("--config", config)
	m.admin("delete", "run", "nightly", "run-0")
	decide(m.serve("--bot", "off"))
	m.ingest("--config", config)

	kept := keptAnswers{Token: strings.TrimSpace(string(storetest.Must(m.command("flakeline-admin", "token", "create", "--scope", "upload", "--name", "kept").Output())))}
	s = m.serve("--bot", "off")
	kept.Routes = s.keptRoutes()
	s.stop()
	writeFile(t, filepath.Join(dir, "answers.json"), string(storetest.Must(json.Marshal(kept))))
	m.admin("backup", filepath.Join(dir, "backup.zip"))
	packFolder(t, data, filepath.Join(dir, "data.tar.zst"))
}

// decide makes the decisions on clusters that livedIn has not.
func decide(s *server) {
	defer s.stop()
	const project = "api/v1/projects/default/"
	clusterOf := func(text string) int64 {
		for _, failure := range get[api.List[api.DatedFailure]](s, "failures?"+allTime).Items {
			if strings.Contains(failure.Text, text) {
				return *failure.Cluster
			}
		}
		s.t.Fatal("no failure has ", text)
		return 0
	}
	s.must(http.MethodPost, fmt.Sprint(project, "clusters/", clusterOf("the total"), "/merge"), fmt.Sprintf(`{"clusters": [%d]}`, clusterOf("the weights")))
	s.must(http.MethodPut, fmt.Sprint(project, "clusters/", clusterOf("the follower"), "/mute"), `{"until": "2125-01-01T00:00:00Z"}`)
	s.must(http.MethodPut, fmt.Sprint(project, "issues/", repo, "/1/links/", clusterOf("the checksum")), `{"decision": "confirm"}`)
	s.must(http.MethodPut, fmt.Sprint(project, "issues/", repo, "/2/links/", clusterOf("the checksum")), `{"decision": "reject"}`)
}

// keptRoutes are the answers that show what is stored, by their paths.
func (s *server) keptRoutes() map[string]json.RawMessage {
	routes := []string{"runs", "failures", "attempts", "tests", "jobs", "clusters", "rules", "issues", "changes", "bot/log", "pulls/" + repo + "/3"}
	for _, cluster := range get[api.List[api.Cluster]](s, "clusters?"+allTime).Items {
		routes = append(routes, fmt.Sprint("clusters/", cluster.ID))
	}
	for _, run := range get[api.List[api.Run]](s, "runs?"+allTime).Items {
		routes = append(routes, fmt.Sprint("runs/", run.ID))
	}
	for number := 1; number <= 2; number++ {
		routes = append(routes, fmt.Sprint("issues/", repo, "/", number))
	}
	answers := map[string]json.RawMessage{}
	for _, route := range append(routes, "../aged/runs", "../aged/trend") {
		path := filepath.Join("api/v1/projects/default", route) + "?limit=1000&from=2025-02-01T00:00:00Z&to=2025-04-01T00:00:00Z"
		answers[path] = json.RawMessage(s.text(path))
	}
	return answers
}

// packFolder waits until the private Postgres has stopped, so that its files are whole.
func packFolder(t *testing.T, data, name string) {
	eventually(t, "Postgres has stopped", func() bool {
		_, err := os.Stat(filepath.Join(data, "postgres", "data", "postmaster.pid"))
		return err != nil
	})
	// These name this machine's paths, and Postgres writes them anew.
	for _, file := range []string{"postgres.log", "data/postmaster.opts"} {
		if err := os.Remove(filepath.Join(data, "postgres", file)); err != nil {
			t.Fatal(err)
		}
	}
	var packed strings.Builder
	// The cluster's databases and its log repeat one another, far apart.
	compressor := storetest.Must(zstd.NewWriter(&packed, zstd.WithEncoderLevel(zstd.SpeedBestCompression), zstd.WithWindowSize(1<<27)))
	archive := tar.NewWriter(compressor)
	if err := cmp.Or(archive.AddFS(os.DirFS(data)), archive.Close(), compressor.Close()); err != nil {
		t.Fatal(err)
	}
	writeFile(t, name, packed.String())
}
