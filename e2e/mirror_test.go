package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/testkit/pgtest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func TestTheMirrorStopsAtTheQuotaAndResumes(t *testing.T) {
	m := newMachine(t)
	m.github.AddRepo(fleet)
	for range 150 {
		m.github.AddIssue(fleet, ci.Issue{Title: "Issue"})
	}
	m.github.SetQuota(token, 2, time.Now().Add(time.Hour))
	wantParts(t, m.ingest("--no-actions", "github:"+fleet), "Left to fetch from github:example/fleet", "rate limit is reached until")
	m.github.SetQuota(token, 5000, time.Now().Add(time.Hour))
	wantParts(t, m.ingest("--no-actions", "github:"+fleet), "150 issues, 50 new or changed")
}

func TestAnAppFilesOnceAndAWebhookWakesTheServer(t *testing.T) {
	m := newMachine(t)
	repo, key := m.github.AddRepo(fleet), filepath.Join(t.TempDir(), "app.pem")
	writeFile(t, key, string(m.github.AddApp("triager", "example")))
	for i := range 8 {
		m.github.AddRun(fleet, githubtest.WorkflowRun{Created: time.Now().Add(-time.Duration(i+2) * time.Hour), Jobs: []githubtest.Job{unitJob(true)}})
	}
	wantParts(t, m.run(2, "ingest", "--github-app-id", "1", "github:"+fleet), "needs its private key")
	m.env = append(m.env, "GITHUB_TOKEN=", fmt.Sprint("FLAKELINE_GITHUB_APP_ID=", githubtest.AppID), "FLAKELINE_WEBHOOK_SECRET=hush", "FLAKELINE_TOKEN=other")
	live := []string{"--github-app-key-file", key, "--bot", "live", "--bot-repo", fleet, "github:" + fleet}
	wantParts(t, m.ingest(live...), "Filed in example/fleet: 1 issue")

	// With a new database, only the App's name tells that the issue is its own.
	m.env = append(m.env, "FLAKELINE_DATABASE_URL="+pgtest.URL(t))
	if output, issues := m.ingest(live...), m.github.Issues(fleet); len(issues) != 1 || issues[0].Author.Login != "triager[bot]" || strings.Contains(output, "Held") {
		t.Fatalf("got %+v\n%s", issues, output)
	}

	before := len(m.github.Requests())
	s := m.serve("--github-app-key-file", key, "--interval", "1h", "github:"+fleet)
	eventually(t, "the first pass to be past the runs", func() bool {
		return slices.ContainsFunc(m.github.Requests()[before:], func(r githubtest.Request) bool { return strings.HasSuffix(r.Path, "/issues/events") })
	})
	m.github.AddRun(fleet, githubtest.WorkflowRun{Jobs: []githubtest.Job{unitJob(false)}})
	delivery := githubtest.Delivery{Event: "workflow_run", Payload: fmt.Appendf(nil, `{"action": "completed", "repository": {"id": %d}}`, repo.ID)}
	request := storetest.Must(http.NewRequestWithContext(t.Context(), http.MethodPost, s.url+"api/v1/webhooks/github", bytes.NewReader(delivery.Payload)))
	request.Header = delivery.Header("hush")
	response, err := http.DefaultClient.Do(request)
	if err != nil || response.StatusCode != http.StatusNoContent {
		t.Fatalf("got %v, %v", response, err)
	}
	response.Body.Close()
	eventually(t, "the new run to be read", func() bool { return get[api.Summary](s, "summary").Runs == 9 })
}
