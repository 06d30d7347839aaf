package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
)

const fleet = "example/fleet"

// actionsLog gives lines the timestamps and the frame that the runner adds.
func actionsLog(output string, failed bool) string {
	output = "##[group]Run hack/test.sh\n\x1b[36;1mhack/test.sh\x1b[0m\nshell: /usr/bin/bash -e {0}\n##[endgroup]\n" + output
	if failed {
		output += "##[error]Process completed with exit code 1.\n"
	}
	var log strings.Builder
	log.WriteString("\ufeff")
	for line := range strings.Lines(output + "Post job cleanup.\nCleaning up orphan processes\n") {
		log.WriteString("2025-03-20T10:00:00.1234567Z " + line)
	}
	return log.String()
}

var fleetSpecs = []string{"propagates a deployment", "fails over to another cluster", "rebalances the replicas"}

// e2eLeg is a job that runs Ginkgo with -v --fail-fast. No spec fails if failing is -1.
func e2eLeg(version string, failing int, message string) githubtest.Job {
	const rule = "------------------------------\n"
	job := githubtest.Job{Name: "e2e test (" + version + ")"}
	out := "Running Suite: E2E Suite - /src/test/e2e\n========================================\nRandom Seed: 17\n\nWill run 3 of 3 specs\n" + rule
	for i, spec := range fleetSpecs {
		place := fmt.Sprintf("/src/test/e2e/fleet_test.go:%d", 20+10*i)
		out += "Fleet " + spec + "\n" + place + "\n"
		if i != failing {
			out += "• [1.500 seconds]\n" + rule
			continue
		}
		out += fmt.Sprintf("  [FAILED] in [It] - %[1]s @ 03/20/25 10:00:00.000\n• [FAILED] [3.000 seconds]\nFleet [It] %[2]s\n%[1]s\n\n  [FAILED] %[3]s\n"+
			"  In [It] at: %[1]s @ 03/20/25 10:00:00.000\n%[4]s\nSummarizing 1 Failure:\n  [FAIL] Fleet [It] %[2]s\n  %[1]s\n\nRan %[5]d of 3 Specs in 6.000 seconds\n"+
			"FAIL! -- %[6]d Passed | 1 Failed | 0 Pending | %[7]d Skipped\n--- FAIL: TestE2E (6.00s)\nFAIL\n", place, spec, message, rule, i+1, i, 2-i)
		job.Conclusion, job.Log = "failure", actionsLog(out, true)
		return job
	}
	job.Log = actionsLog(out+"\nRan 3 of 3 Specs in 4.500 seconds\nSUCCESS! -- 3 Passed | 0 Failed | 0 Pending | 0 Skipped\nPASS\n", false)
	return job
}

// unitJob runs gotestsum.
func unitJob(broken bool) githubtest.Job {
	out := "PASS pkg/scheduler.TestSpread (0.01s)\n"
	if !broken {
		return githubtest.Job{Name: "unit test", Log: actionsLog(out+"PASS pkg/scheduler.TestWeights (0.01s)\nPASS pkg/scheduler\n\nDONE 2 tests in 1.000s\n", false)}
	}
	const why = "    weights_test.go:41: the weights of the clusters do not add up\n"
	out += "=== RUN   TestWeights\n" + why + "--- FAIL: TestWeights (0.01s)\nFAIL pkg/scheduler.TestWeights (0.01s)\nFAIL pkg/scheduler\n\n" +
		"=== Failed\n=== FAIL: pkg/scheduler TestWeights (0.01s)\n" + why + "\nDONE 2 tests, 1 failure in 1.000s\n"
	return githubtest.Job{Name: "unit test", Conclusion: "failure", Log: actionsLog(out, true)}
}

// readActions starts a server with nothing but the repository, and waits until it has read and judged all of it.
func (m *machine) readActions(repo string, runs int) *server {
	s := m.serve("github:" + repo)
	eventually(m.t, "the server has read the repository", func() bool {
		sources := get[api.List[api.Source]](s, "sources").Items
		return len(sources) == 2 && sources[0].LastSuccess != nil && sources[0].RunsLeft+sources[0].LogsLeft == 0
	})
	if got := get[api.Summary](s, "summary").Runs; got != runs {
		m.t.Errorf("got %d runs, want %d", got, runs)
	}
	return s
}

// wantStates waits for "job: test" to have these states, and all other tests to be passing.
func wantStates(s *server, want map[string]string) {
	s.t.Helper()
	var diff string
	defer func() {
		if diff != "" {
			s.t.Error(diff)
		}
	}()
	eventually(s.t, "the tests have their states", func() bool {
		got := map[string]string{}
		for _, test := range get[api.List[struct {
			Job, Name, State string
			Runs, Failures   int
		}]](s, "tests").Items {
			if key := test.Job + ": " + test.Name; test.State != "passing" || want[key] != "" {
				got[key] = fmt.Sprintf("%s, %d of %d", test.State, test.Failures, test.Runs)
			}
		}
		diff = cmp.Diff(want, got)
		return diff == ""
	})
}

func wantClusters(s *server, want map[string]int) {
	s.t.Helper()
	got := map[string]int{}
	for _, cluster := range get[api.List[api.Cluster]](s, "clusters").Items {
		key := cluster.Title
		for part := range want {
			if strings.Contains(cluster.Title, part) && got[part] == 0 {
				key = part
			}
		}
		got[key] += cluster.Failures
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Error(diff)
	}
}

func TestAProjectWhoseResultsAreOnlyInJobLogs(t *testing.T) {
	m, began := newMachine(t), time.Now().Add(-5*24*time.Hour)
	m.github.AddRepo(fleet)
	const timeout = "Timed out waiting for the member cluster to take over the workload"
	for i := range 20 {
		run := githubtest.WorkflowRun{Created: began.Add(time.Duration(i) * 5 * time.Hour), Jobs: []githubtest.Job{
			unitJob(i >= 15), e2eLeg("v1.31.0", -1, ""), e2eLeg("v1.32.0", -1, ""), {Name: "publish", Conclusion: "skipped"},
		}}
		flakes := i == 3 || i == 9 || i == 13
		if flakes {
			run.Jobs[2] = e2eLeg("v1.32.0", 1, timeout)
		}
		if i == 6 {
			run.Jobs[1] = githubtest.Job{Name: "e2e test (v1.31.0)", Conclusion: "failure", FailingStep: "Set up the clusters",
				Log: actionsLog("ERROR: failed to create cluster: no space left on device\n", true)}
		}
		if id := m.github.AddRun(fleet, run); flakes {
			m.github.Rerun(fleet, id, run.Created.Add(time.Hour), e2eLeg("v1.32.0", -1, ""))
		}
		if i%5 == 0 {
			cancelled := e2eLeg("v1.32.0", 0, "Interrupted by User")
			cancelled.Conclusion = "cancelled"
			m.github.AddRun(fleet, githubtest.WorkflowRun{Created: run.Created.Add(2 * time.Hour), Jobs: []githubtest.Job{cancelled}})
		}
	}
	s := m.readActions(fleet, 20*3+3+4)
	wantStates(s, map[string]string{
		"CI / unit test: TestWeights":                                       "broken, 5 of 20",
		"CI / unit test: TestSpread":                                        "passing, 0 of 20",
		"CI / e2e test (v1.32.0): [It] Fleet propagates a deployment":       "passing, 0 of 23",
		"CI / e2e test (v1.32.0): [It] Fleet fails over to another cluster": "flaky, 3 of 23",
		"CI / e2e test (v1.32.0): [It] Fleet rebalances the replicas":       "passing, 0 of 20",
		"CI / e2e test (v1.31.0): [It] Fleet fails over to another cluster": "passing, 0 of 19",
	})
	wantClusters(s, map[string]int{"weights of the clusters": 5, "member cluster to take over": 3, "no space left": 1})
	wantParts(t, s.text("p/default/"), "TestWeights", "fails over to another cluster", "CI / e2e test (v1.32.0)", "no space left")
	for _, request := range m.github.Requests() {
		if strings.HasPrefix(request.Path, githubtest.BlobPath) && request.Token != "" {
			t.Fatal("the blob store got the token")
		}
	}
}

// ginkgoArtifact holds Ginkgo's JSON for two specs, of which the second fails if there is a message.
func ginkgoArtifact(message string) githubtest.Artifact {
	spec := func(text, state, failure string) string {
		return fmt.Sprintf(`{"ContainerHierarchyTexts":["Environment"],"LeafNodeType":"It","LeafNodeText":%q,"State":%q,"RunTime":2000000000,"NumAttempts":1%s}`, text, state, failure)
	}
	second := spec("installs the driver", "passed", "")
	if message != "" {
		second = spec("installs the driver", "failed", fmt.Sprintf(`,"Failure":{"Message":%q,"Location":{"FileName":"/src/tests/env_test.go","LineNumber":88}}`, message))
	}
	report := fmt.Sprintf(`[{"SuitePath":"/src/tests","SuiteDescription":"E2E","SuiteSucceeded":%t,"SpecReports":[%s,%s]}]`, message == "", spec("creates an instance", "passed", ""), second)
	return githubtest.Artifact{Name: "ginkgo-logs", Content: githubtest.Zip(map[string]string{"ginkgo.json": report})}
}

func TestAProjectThatUploadsAnArtifact(t *testing.T) {
	m, began := newMachine(t), time.Now().Add(-5*24*time.Hour)
	m.github.AddRepo(fleet)
	for i := range 16 {
		// The log names other tests, which would show if it were counted too.
		job := githubtest.Job{Name: "e2e", Log: unitJob(false).Log, Artifacts: []githubtest.Artifact{ginkgoArtifact(""), {Name: "node-logs", Size: 900 << 20}}}
		if i == 2 || i == 7 || i == 12 {
			job.Conclusion, job.Artifacts[0] = "failure", ginkgoArtifact("the package mirror refused the connection")
		}
		m.github.AddRun(fleet, githubtest.WorkflowRun{Workflow: "Nightly", Event: "schedule", Created: began.Add(time.Duration(i) * 6 * time.Hour),
			Jobs: []githubtest.Job{job, {Name: "lint", Takes: time.Minute, Log: actionsLog("0 issues.\n", false)}}})
	}
	s := m.readActions(fleet, 32)
	wantStates(s, map[string]string{
		"Nightly / e2e: [It] Environment creates an instance": "passing, 0 of 16",
		"Nightly / e2e: [It] Environment installs the driver": "flaky, 3 of 16",
	})
	wantClusters(s, map[string]int{"package mirror refused": 3})
	if summary := get[api.Summary](s, "summary"); summary.Passed != 29 || summary.Failed != 3 {
		t.Errorf("got %+v", summary)
	}
	wantParts(t, s.text("p/default/"), "installs the driver", "package mirror refused")
	for _, request := range m.github.Requests() {
		if strings.Contains(request.Path, "node-logs") {
			t.Fatal("the bundle of logs was downloaded")
		}
	}
}

func TestIngestStopsAtTheQuotaAndResumes(t *testing.T) {
	m := newMachine(t)
	m.github.AddRepo(fleet)
	for i := range 30 {
		m.github.AddRun(fleet, githubtest.WorkflowRun{Created: time.Now().Add(-time.Duration(i+1) * time.Hour), Jobs: []githubtest.Job{unitJob(true), {Name: "lint"}}})
	}
	wantParts(t, m.ingest("--dry-run", "--job", "unit*", "--since", "150m", "github:"+fleet), "CI / unit test\t", "would read 2 jobs in 2 workflow runs.")
	wantParts(t, m.ingest("--no-actions", "github:"+fleet), "It has no runs yet")

	m.github.SetQuota(token, 70, time.Now().Add(time.Hour))
	wantParts(t, m.ingest("--exclude-job", "lint", "github:"+fleet), "Left to fetch from actions:example/fleet: ", "quota", "TestWeights")
	s := m.serve()
	wantParts(t, s.text("p/default/"), "is read in part", "Left to fetch: ")

	m.github.SetQuota(token, 5000, time.Now().Add(time.Hour))
	if output := m.ingest("--exclude-job", "lint", "github:"+fleet); !strings.Contains(output, "It holds 30 runs of 1 job") || strings.Contains(output, "Left to fetch") {
		t.Error(output)
	}
	if page := s.text("p/default/"); strings.Contains(page, "Left to fetch") {
		t.Error(page)
	}
}
