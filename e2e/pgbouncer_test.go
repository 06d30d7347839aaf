package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/testkit/pgtest"
)

func TestEveryCommandWorksThroughPgBouncer(t *testing.T) {
	builds := troubled(time.Now().Add(-time.Hour).Truncate(time.Second), 3)
	want, folder := undisturbed(t, builds), bucketFolder(t, builds)
	for _, mode := range []string{"session", "transaction"} {
		t.Run(mode, func(t *testing.T) {
			pooled := func() *machine {
				return machineWith(t, "FLAKELINE_DATABASE_URL="+pgtest.PgBouncer(t, pgtest.URL(t), mode))
			}
			m := pooled()
			m.github.AddRepo(repo)
			read := []string{"--since", "all", "--bot", "live", "--bot-repo", repo, folder}
			first, second := m.serve(append(read, "--interval", "2s")...), m.serve(append(read, "--interval", "2s")...)
			eventually(t, "the bot has filed", func() bool { return len(m.github.Issues(repo)) > 0 })
			// Its locks must go with it.
			first.kill()
			m.ingest(read...)
			isIssue := func(line string) bool { return strings.HasPrefix(line, "issues") }
			eventually(t, "the answers are those without a pooler", func() bool { return slices.Equal(want, slices.DeleteFunc(second.answers(), isIssue)) })
			titles := map[string]bool{}
			for _, issue := range m.github.Issues(repo) {
				if titles[issue.Title] {
					t.Errorf("%q was filed twice", issue.Title)
				}
				titles[issue.Title] = true
			}

			// Each takes a lock, and they are more than PgBouncer has connections.
			const uploads = 30
			var senders sync.WaitGroup
			for i := range uploads {
				senders.Go(func() {
					path := fmt.Sprint("api/v1/projects/default/uploads?job=sent&build=", i)
					if status, body := second.ask(http.MethodPost, path, strings.NewReader(`<testsuite><testcase name="TestSent"/></testsuite>`)); status != http.StatusOK {
						t.Errorf("an upload answered %d %s", status, body)
					}
				})
			}
			senders.Wait()
			second.stop()
			if log := second.log.String(); strings.Contains(log, "SQLSTATE") {
				t.Errorf("the server logged:\n%s", log)
			}

			file, restored := filepath.Join(t.TempDir(), "backup.zip"), pooled()
			wantParts(t, m.admin("check"), "it answers")
			m.admin("rebuild")
			m.admin("backup", file)
			restored.admin("restore", file)
			wantSame(t, "the restored runs", len(builds)+uploads, get[api.Summary](restored.serve("--bot", "off"), "summary").Runs)
		})
	}
}
