package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/testkit/sourcetest"
)

func TestAnApprovedDraftIsFiledAndSlackIsTold(t *testing.T) {
	messages := make(chan []byte, 10)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		message, _ := io.ReadAll(r.Body)
		messages <- message
	}))
	defer hook.Close()
	t.Setenv("TEAM_HOOK", hook.URL+"/SECRET")
	upload(sourcetest.NewBucket(t), breakage())
	m := newMachine(t)
	m.github.AddRepo(repo)
	config := filepath.Join(t.TempDir(), "flakeline.yaml")
	writeFile(t, config, "projects: [{name: default, bot: {mode: live, repo: "+repo+", approval: true, template: kubernetes, slack_webhook_env: TEAM_HOOK}}]")
	read := []string{"--config", config, "--exclude-job", "*-canary", bucketURL}
	wantParts(t, m.ingest(read...), "Told bot: The set all of default is broken", "Held: It waits for a maintainer's approval")

	s := m.serve()
	wantParts(t, m.run(0, "flakeline", "replay", "--server", s.url, "--max-open", "5"), "[Failing Test] TestClose", "Most open at once", "File on any unmatched failure")
	wantParts(t, m.run(0, "flakeline", "replay", "gate", "--server", s.url), "No run of a change was red")
	cluster := *get[api.List[api.Draft]](s, "bot/drafts").Items[0].Cluster
	for _, c := range []struct {
		cluster  int64
		decision string
		status   int
	}{{cluster + 9, "approved", http.StatusNotFound}, {cluster, "yes", http.StatusUnprocessableEntity}, {cluster, "approved", http.StatusOK}} {
		request, _ := http.NewRequest(http.MethodPut, fmt.Sprint(s.url, "api/v1/projects/default/bot/drafts/", c.cluster, "/review"), strings.NewReader(`{"decision":"`+c.decision+`"}`))
		request.Header.Set("Content-Type", "application/json")
		reply, err := s.do(request)
		if err != nil || reply.Body.Close() != nil || reply.StatusCode != c.status {
			t.Fatalf("%+v: %v, %v", c, reply, err)
		}
	}
	wantParts(t, m.ingest(read...), "Filed in "+repo+": 1 issue")
	wantParts(t, m.github.Issues(repo)[0].Body, "### Which jobs are failing?")
	log := s.text("api/v1/projects/default/bot/log?format=csv") + s.text("api/v1/projects/default/deliveries?format=csv")
	if wantParts(t, log, "bot,slack,set", "file,approved", "file,done"); len(messages) != 1 || strings.Contains(log+s.text("p/default/notifications"), "SECRET") {
		t.Errorf("Slack got %d messages, and the log is:\n%s", len(messages), log)
	}
}
