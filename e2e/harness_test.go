// Package e2e tests the real binaries, as users run them.
package e2e

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/app/datadir"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/testkit/pgtest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

// Only a hang takes this long, also on a machine that is busy with other tests.
const patience = 2 * time.Minute

var binaries string

func TestMain(m *testing.M) {
	binaries = storetest.Must(os.MkdirTemp("", "flakeline-e2e-"))
	defer os.RemoveAll(binaries)
	if output, err := exec.Command("go", "build", "-ldflags=-w", "-o", binaries, "../cmd/...").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, output))
	}
	m.Run()
}

// noteSources reads the source tree, so that go test does not reuse a result after a change to the binaries.
func noteSources() {
	for _, root := range []string{"../cmd", "../internal", "../web", "../migrations"} {
		_ = filepath.Walk(root, func(string, os.FileInfo, error) error { return nil })
	}
}

// machine runs the binaries against a database and a GitHub of its own.
type machine struct {
	t      testing.TB
	github *githubtest.Server
	env    []string
}

const token = "token-of-the-test"

func newMachine(t testing.TB) *machine {
	return machineWith(t, "FLAKELINE_DATABASE_URL="+pgtest.URL(t))
}

func machineWith(t testing.TB, database string) *machine {
	noteSources()
	github := storetest.Must(githubtest.Start(githubtest.Options{}))
	t.Cleanup(github.Close)
	github.AddToken(token, githubtest.Token{Login: "flakeline"})
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "FLAKELINE_") })
	if os.Getenv("STORAGE_EMULATOR_HOST") == "" {
		// No bucket is there, but no request leaves the machine either.
		env = append(env, "STORAGE_EMULATOR_HOST="+github.URL)
	}
	// The commands must not take this checkout's branch or remote for their own.
	env = append(env, "GIT_CEILING_DIRECTORIES="+storetest.Must(filepath.Abs("..")))
	return &machine{t, github, append(env, "FLAKELINE_DATA_DIR="+t.TempDir(), database, "FLAKELINE_GITHUB_URL="+github.URL, "GITHUB_TOKEN="+token)}
}

func (m *machine) command(name string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(binaries, name), args...)
	command.Env = m.env
	return command
}

// run returns all that a command printed, and fails the test unless it ended with the status.
func (m *machine) run(status int, name string, args ...string) string {
	m.t.Helper()
	command := m.command(name, args...)
	output, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != status {
		m.t.Fatalf("%s %q: %v, want status %d\n%s", name, args, err, status, output)
	}
	return string(output)
}

func (m *machine) ingest(args ...string) string {
	m.t.Helper()
	return m.run(0, "ingest", args...)
}

type server struct {
	t       testing.TB
	url     string
	command *exec.Cmd
	log     bytes.Buffer
	// project is the one whose lists are read.
	project string
	// token is the owner's, and link is what the server printed to sign in with.
	token, link string
}

// serve starts a server, and waits until it prints its address.
func (m *machine) serve(args ...string) *server {
	m.t.Helper()
	s := &server{t: m.t, project: "default", command: m.command("server", append([]string{"--listen", "127.0.0.1:0"}, args...)...)}
	s.command.Stderr = &s.log
	out := storetest.Must(s.command.StdoutPipe())
	if err := s.command.Start(); err != nil {
		m.t.Fatal(err)
	}
	m.t.Cleanup(s.stop)
	printed := bufio.NewReader(out)
	line, _ := printed.ReadString('\n')
	_, address, ready := strings.Cut(strings.TrimSpace(line), "ready at ")
	if !ready {
		m.t.FailNow()
	}
	rest, _ := printed.Peek(printed.Buffered()) // Both lines are one write.
	_, s.link, _ = strings.Cut(strings.TrimSpace(string(rest)), "hour: ")
	s.url, s.token = address, storetest.Must(datadir.OwnerToken(m.dataDir()))
	return s
}

func (m *machine) dataDir() (dir string) {
	for _, variable := range m.env {
		if value, is := strings.CutPrefix(variable, "FLAKELINE_DATA_DIR="); is {
			dir = value
		}
	}
	return dir
}

// do sends a request as the owner, unless it says who sends it.
func (s *server) do(request *http.Request) (*http.Response, error) {
	if _, given := request.Header["Authorization"]; !given {
		request.Header.Set("Authorization", "Bearer "+s.token)
	}
	return http.DefaultClient.Do(request)
}

func (s *server) stop() {
	if s.command.ProcessState != nil {
		return
	}
	_ = s.command.Process.Signal(syscall.SIGTERM)
	if err := s.command.Wait(); err != nil || s.t.Failed() {
		s.t.Errorf("the server ended with %v:\n%s", err, &s.log)
	}
}

func (s *server) kill() {
	_ = s.command.Process.Kill()
	_ = s.command.Wait()
}

func (s *server) text(path string) string {
	s.t.Helper()
	reply, err := s.do(storetest.Must(http.NewRequestWithContext(context.Background(), http.MethodGet, s.url+path, nil)))
	if err != nil {
		s.t.Fatal(err)
	}
	defer reply.Body.Close()
	body := string(storetest.Must(io.ReadAll(reply.Body)))
	if reply.StatusCode != http.StatusOK {
		s.t.Fatalf("%s answered %d: %s", path, reply.StatusCode, body)
	}
	return body
}

// get asks the API about the default project.
func get[T any](s *server, path string) (value T) {
	s.t.Helper()
	if err := json.Unmarshal([]byte(s.text("api/v1/projects/default/"+path)), &value); err != nil {
		s.t.Fatal(err)
	}
	return value
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never came true that " + what)
		}
	}
}

func wantParts(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func writeFile(t testing.TB, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}
