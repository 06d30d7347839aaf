package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/simulate"
)

// troubled has 30 daily builds of each of some jobs, with a breakage, a flake and a cured flake.
func troubled(end time.Time, jobs int) []simulate.Build {
	say := func(format string) func(*rand.Rand) string {
		return func(r *rand.Rand) string { return fmt.Sprintf(format, r.IntN(9000)) }
	}
	const day = 24 * time.Hour
	scenario := simulate.Scenario{Seed: 7, Repo: repo, End: end, Span: 29 * day, Faults: []simulate.Fault{
		{Tests: []string{"TestClose"}, Jobs: []string{"ci-0", "ci-1"}, Began: 5 * day, Rate: 1, Text: say("close_test.go:31: the checksum of segment %d does not match its header")},
		{Tests: []string{"TestSync"}, Began: 30 * day, Rate: 0.25, Retried: true, Text: say("sync_test.go:80: the follower lagged by %d entries after the leader stepped down")},
		{Tests: []string{"TestOpen"}, Began: 28 * day, Ended: 20 * day, Rate: 0.5, Text: say("open_test.go:12: cannot lock the folder, which process %d holds")},
	}}
	for i := range jobs {
		scenario.Jobs = append(scenario.Jobs, simulate.Job{Name: fmt.Sprint("ci-", i), Kind: ci.Periodic, Every: day, Suite: "journal",
			Tests: []string{"TestOpen", "TestSync", "TestClose", "TestRead", "TestWrite", "TestSeek", "TestTrim", fmt.Sprint("TestOnlyIn", i)}})
	}
	return scenario.Builds()
}

const allTime = "limit=1000&from=2000-01-01T00:00:00Z"

// facts are the fields of each list that hold no id, and so are the same in any database with the same runs.
var facts = map[string][]string{
	"runs":     {"job", "build", "started", "result", "passed", "failed", "skipped"},
	"tests":    {"job", "name", "runs", "failures", "state", "last_good_build", "first_bad_build"},
	"failures": {"job", "started", "test", "text", "flaked", "counted"},
	"clusters": {"failures", "tests", "jobs"},
	"trend":    {"day", "failures", "flaked", "broken_tests", "flaky_tests"},
	"issues":   {"number", "title", "state"},
}

// answers is what a server says of the default project, a sorted line for each item.
func (s *server) answers() []string { return s.listed(facts) }

func (s *server) listed(fieldsByRoute map[string][]string) (lines []string) {
	for route, fields := range fieldsByRoute {
		var list struct{ Items []map[string]any }
		status, body := s.ask(http.MethodGet, "api/v1/projects/"+s.project+"/"+route+"?"+allTime, nil)
		if json.Unmarshal([]byte(body), &list) != nil || status != http.StatusOK {
			return []string{fmt.Sprint(route, " answered ", status, body)}
		}
		for _, item := range list.Items {
			line := route
			for _, field := range fields {
				value, has := item[field]
				if !has {
					s.t.Fatalf("%s has no field %s", route, field)
				}
				line += fmt.Sprint(" | ", value)
			}
			lines = append(lines, line)
		}
	}
	slices.Sort(lines)
	return lines
}

// ask has the status 0 if no answer came.
func (s *server) ask(method, path string, body io.Reader, headers ...string) (status int, text string) {
	request, err := http.NewRequest(method, s.url+path, body)
	if err != nil {
		s.t.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	reply, err := s.do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer reply.Body.Close()
	content, err := io.ReadAll(reply.Body)
	if err != nil {
		return 0, err.Error()
	}
	return reply.StatusCode, string(content)
}

// settlesOn waits until the server gives the wanted answers.
func (s *server) settlesOn(want []string) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(200 * time.Millisecond) {
		if difference := cmp.Diff(want, s.answers()); difference == "" {
			return
		} else if time.Now().After(deadline) {
			s.t.Fatalf("the answers differ (-want +got):\n%s", difference)
		}
	}
}

func wantSame[T any](t testing.TB, what string, want, got T) {
	t.Helper()
	if difference := cmp.Diff(want, got); difference != "" {
		t.Errorf("%s differ (-want +got):\n%s", what, difference)
	}
}

func bucketFolder(t testing.TB, builds []simulate.Build) string {
	folder := t.TempDir()
	if err := simulate.WriteBucket(folder, builds); err != nil {
		t.Fatal(err)
	}
	return folder
}

// undisturbed is what a database of its own answers after one quiet pass.
func undisturbed(t *testing.T, builds []simulate.Build) []string {
	m := newMachine(t)
	m.ingest(bucketFolder(t, builds))
	s := m.serve()
	defer s.stop()
	answers := s.answers()
	if len(answers) <= len(builds) {
		t.Fatalf("%d builds gave only %q", len(builds), answers)
	}
	return answers
}
