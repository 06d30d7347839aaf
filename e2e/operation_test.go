package e2e

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func TestTokensAreMadeAndRevokedByACommand(t *testing.T) {
	m := newMachine(t)
	secret := strings.TrimSpace(string(storetest.Must(m.command("flakeline-admin", "token", "create", "--scope", "upload", "--name", "nightly").Output())))
	s := m.serve()
	m.env = append(m.env, "FLAKELINE_DATA_DIR="+t.TempDir())
	report := t.TempDir() + "/junit.xml"
	writeFile(t, report, `<testsuite><testcase name="TestPress"/></testsuite>`)
	send := []string{"upload", "--server", s.url, "--job", "unit", "--build", "1", report}
	wantParts(t, m.run(1, "flakeline", send...), "401", "scope upload", "set FLAKELINE_TOKEN")
	m.env = append(m.env, "FLAKELINE_TOKEN="+secret)
	m.run(0, "flakeline", send...)
	wantParts(t, m.run(1, "flakeline", append(send, "--project", "other")...), "403", "of project default")
	if list := m.admin("token", "list"); !strings.Contains(list, "nightly") || strings.Contains(list+m.admin("backup", "-"), secret) {
		t.Errorf("the list is %s", list)
	}
	m.admin("token", "revoke", "1")
	wantParts(t, m.run(1, "flakeline", send...), "401", "revoked")
	wantParts(t, m.run(1, "flakeline-admin", "token", "revoke", "1"), "no token 1")
}

func TestNoSecretReachesALogAPageOrAnError(t *testing.T) {
	m := newMachine(t)
	m.github.AddRepo(repo)
	m.github.Inject(githubtest.Fault{Times: githubtest.Always, Status: http.StatusUnauthorized, Message: "Bad credentials: " + token})
	m.env = append(m.env, "FLAKELINE_TOKEN=hush-server", "FLAKELINE_WEBHOOK_SECRET=hush-hook")
	s := m.serve("--log-format", "json", "github:"+repo)
	eventually(t, "the fault is shown", func() bool { return strings.Contains(s.text("p/default/sources"), "What to do") })
	said := s.text("p/default/sources") + s.text("api/v1/projects/default/sources") + s.text("metrics") + m.run(0, "server", "--help")
	_, refusal := s.ask(http.MethodDelete, "api/v1/projects/default/runs/1", nil, "Authorization", "Bearer hush-wrong")
	said += refusal + m.run(1, "ingest", "github:"+repo) + m.run(1, "flakeline-admin", "check", "github:"+repo)
	said += m.run(1, "server", "--listen", "127.0.0.1:0", "--database-url", "postgres://me:hush-db@"+strings.Trim(strings.TrimPrefix(s.url, "http://"), "/")+"/db")
	said += m.run(2, "ingest", "--database-url", "postgres://me:hush-db@bad host/db", "github:"+repo)
	s.stop()
	for line := range strings.Lines(s.log.String()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("not JSON: %s", line)
		}
	}
	if said += s.log.String(); strings.Contains(said, "hush") || strings.Contains(said, token) || !strings.Contains(s.log.String(), "401") {
		t.Errorf("got %s", regexp.MustCompile(`.*(hush|`+token+`).*`).FindAllString(said, -1))
	}
}

func TestSIGTERMFinishesAnUploadUnderWay(t *testing.T) {
	m := newMachine(t)
	s := m.serve()
	body, sender := io.Pipe()
	reading, answered := make(chan struct{}), make(chan int, 1)
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got100Continue: func() { close(reading) }})
	request := storetest.Must(http.NewRequestWithContext(ctx, http.MethodPost, s.url+"api/v1/projects/default/uploads?job=unit&build=1", body))
	request.Header.Set("Expect", "100-continue")
	request.Header.Set("Authorization", "Bearer "+s.token)
	go func() {
		defer close(answered)
		if reply, err := (&http.Transport{ExpectContinueTimeout: patience}).RoundTrip(request); err == nil {
			answered <- reply.StatusCode
			reply.Body.Close()
		}
	}()
	<-reading
	_ = s.command.Process.Signal(syscall.SIGTERM)
	eventually(t, "no new connection is taken", func() bool {
		conn, err := net.Dial("tcp", request.URL.Host)
		return err != nil || conn.Close() != nil
	})
	_, _ = io.WriteString(sender, `<testsuite><testcase name="TestPress"/></testsuite>`)
	sender.Close()
	if status, err := <-answered, s.command.Wait(); status != http.StatusOK || err != nil {
		t.Fatalf("the upload answered %d, and the server ended with %v", status, err)
	}
	wantSame(t, "the passes", 1, get[api.Summary](m.serve(), "summary").Passed)
}

func TestTheExampleAlertsUseMetricsThatExist(t *testing.T) {
	m := newMachine(t)
	m.github.AddRepo(repo)
	m.ingest("--bot", "live", "--bot-repo", repo, bucketFolder(t, troubled(time.Now().Add(-time.Hour), 1)), "github:"+repo)
	s := m.serve()
	s.text("readyz")
	metrics := s.text("metrics")
	names := regexp.MustCompile(`flakeline_\w+`).FindAllString(string(storetest.Must(os.ReadFile("../docs/alerts.yaml"))), -1)
	for _, name := range names {
		if !regexp.MustCompile(`(?m)^` + name + `[{ ]`).MatchString(metrics) {
			t.Errorf("there is no metric %s", name)
		}
	}
	wantParts(t, metrics+strings.Join(names, " "), "flakeline_ready 1", `action="file",outcome="done"`, "flakeline_queue_depth flakeline_")
}
