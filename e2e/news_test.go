package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/notify"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func TestNewsOutlastsAKillAndIsNotDoubledByASecondServer(t *testing.T) {
	var mutex sync.Mutex
	heard := map[string][]string{}
	heardOn := func(route string) []string {
		mutex.Lock()
		defer mutex.Unlock()
		return slices.Clone(heard["/SECRET/"+route])
	}
	// The first message on each route gets no answer, and its sender is killed.
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body := storetest.Must(io.ReadAll(r.Body))
		mutex.Lock()
		heard[r.URL.Path] = append(heard[r.URL.Path], r.Header.Get("webhook-id")+" "+string(body))
		isFirst := len(heard[r.URL.Path]) == 1
		if mutex.Unlock(); isFirst {
			<-r.Context().Done()
		}
	}))
	t.Cleanup(receiver.Close)
	m := newMachine(t)
	config := filepath.Join(t.TempDir(), "flakeline.yaml")
	writeFile(t, config, `projects: [{name: default, bot: {mode: "off"}, notify: {routes: [{name: chat, slack_env: CHAT, news: [broken, recovered]},
  {name: hook, webhook: "`+receiver.URL+`/SECRET/hook", secret: U0VDUkVU, news: [broken, recovered]}]}}]`)
	wantParts(t, m.run(2, "flakeline-admin", "check", "--config", config), "route chat: slack_env names CHAT, which is not set")
	m.env = append(m.env, "CHAT="+receiver.URL+"/SECRET/chat")

	builds := 0
	send := func(s *server, times int, started func() time.Time, failure string) {
		for range times {
			builds++
			address := fmt.Sprintf("api/v1/projects/default/uploads?job=unit&branch=main&kind=periodic&name=junit.xml&build=%d&started=%s", builds, started().UTC().Format(time.RFC3339Nano))
			report := fmt.Sprintf(`<testsuite><testcase name="TestOpen" time="%d"/><testcase name="TestClose">%s</testcase></testsuite>`, builds, failure)
			if status, body := s.ask(http.MethodPost, address, strings.NewReader(report)); status != http.StatusOK {
				t.Fatal(status, body)
			}
		}
	}
	// The past is stored first, so that the routes know the job from their first look.
	importer := m.serve()
	send(importer, 20, func() time.Time { return time.Now().Add(-time.Hour) }, "")
	importer.stop()
	first := m.serve("--config", config)
	eventually(t, "the routes have begun", func() bool {
		return !slices.ContainsFunc(get[api.List[api.NewsRoute]](first, "notifications").Items, func(r api.NewsRoute) bool { return r.Checked == nil })
	})
	send(first, 4, time.Now, "<failure>the checksum of @here is wrong</failure>")
	eventually(t, "both routes are being told", func() bool { return len(heardOn("chat")) == 1 && len(heardOn("hook")) == 1 })
	first.kill()

	servers := []*server{m.serve("--config", config), m.serve("--config", config)}
	for i := range 10 {
		send(servers[i%2], 1, time.Now, "")
	}
	settled := func(want ...string) func() bool {
		return func() bool {
			var got []string
			for _, d := range get[api.List[api.Delivery]](servers[0], "deliveries").Items {
				if got = append(got, fmt.Sprint(d.Route, " ", d.Kind, " ", d.Outcome)); d.Outcome == notify.Failed {
					t.Fatalf("%+v", d)
				}
			}
			slices.Sort(got)
			return slices.Equal(got, want)
		}
	}
	eventually(t, "the recovery is told", settled("chat broken unanswered", "chat recovered sent", "hook broken sent", "hook recovered sent"))
	if status, body := servers[1].ask(http.MethodPost, "api/v1/projects/default/notifications/chat/test", nil); status != http.StatusAccepted {
		t.Fatal(status, body)
	}
	eventually(t, "the test message is sent", settled("chat broken unanswered", "chat recovered sent", "chat test sent", "hook broken sent", "hook recovered sent"))

	shown := servers[0].text("p/default/notifications?digest=chat") + servers[0].text("api/v1/projects/default/audit")
	wantParts(t, shown, "Recovered: TestClose", "It may have arrived", "send_test")
	for _, s := range servers {
		s.stop()
		shown += s.log.String()
	}
	chat, hook := heardOn("chat"), heardOn("hook")
	if len(chat) != 3 || strings.Contains(chat[0], "@here") || len(hook) != 3 || hook[0] != hook[1] || strings.Contains(shown, "SECRET") {
		t.Errorf("Slack heard %q, and the webhook %q. Shown and logged was:\n%s", chat, hook, shown)
	}
}

func TestAServerGetsBackTheRoutesThatAnotherConfigRemoved(t *testing.T) {
	m, dir := newMachine(t), t.TempDir()
	writeFile(t, filepath.Join(dir, "server.yaml"), `projects: [{name: default, notify: {routes: [{name: chat, slack: "`+m.github.URL+`"}]}}]`)
	writeFile(t, filepath.Join(dir, "other.yaml"), `projects: [{name: default, sources: [junit.xml]}]`)
	writeFile(t, filepath.Join(dir, "junit.xml"), red)
	s := m.serve("--config", filepath.Join(dir, "server.yaml"), "--interval", "1s")
	m.ingest("--config", filepath.Join(dir, "other.yaml"))
	eventually(t, "the route is there", func() bool { return len(get[api.List[api.NewsRoute]](s, "notifications").Items) == 1 })
}
