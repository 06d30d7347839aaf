package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func (s *server) send(method, path, body string) int {
	s.t.Helper()
	request := storetest.Must(http.NewRequest(method, s.url+"api/v1/projects/default/"+path, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	reply, err := s.do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer reply.Body.Close()
	return reply.StatusCode
}

func TestTheConfigFileAndTheAPICurateClusters(t *testing.T) {
	m, folder := newMachine(t), t.TempDir()
	for n, text := range []string{"the lock file is stale", "the journal has a torn page", "regional quota for CPUS is exceeded"} {
		writeFile(t, filepath.Join(folder, fmt.Sprintf("reports/%d.xml", n)), strings.ReplaceAll(red, "the lock file is stale", text))
	}
	wantParts(t, m.ingest(filepath.Join(folder, "reports")), "Broken: 1 test")
	config := filepath.Join(folder, "flakeline.yaml")
	s := m.serve()
	signature := func(id string) string {
		return regexp.MustCompile(`signature: (\w+)`).FindStringSubmatch(s.text("p/default/clusters/" + id))[1]
	}
	for _, byID := range []string{"clusters: [{id: 2, title: Gone}]", "clusters: [{signature: " + signature("1") + ", merge: [2]}]", "rules: [{name: a, text: a, cluster: 2}]"} {
		writeFile(t, config, "projects:\n- name: default\n  "+byID)
		wantParts(t, m.run(2, "ingest", "--config", config), "2 is a cluster's id", "/p/default/clusters/2")
	}
	unseen := strings.Repeat("7", 32)
	writeFile(t, config, fmt.Sprintf(`projects:
- name: default
  clusters: [{signature: %s, merge: [%s], title: The journal is not closed}, {signature: %s, title: Gone}]
  rules: [{name: quota, text: quota, infrastructure: true}]`, signature("1"), signature("2"), unseen))
	s.stop()
	for range 2 {
		wantParts(t, m.ingest("--config", config), "signature "+unseen+" yet", "No test is broken")
	}
	fresh := newMachine(t)
	wantParts(t, fresh.ingest("--config", config, filepath.Join(folder, "reports")), "No test is broken")
	wantParts(t, fresh.serve().text("p/default/clusters"), "The journal is not closed")

	s = m.serve()
	wantParts(t, s.text("p/default/clusters/2"), "<h1>The journal is not closed</h1>", "Variants", "torn page")
	wantParts(t, s.text("p/default/clusters/3"), "quota</a> claims 1 failure")
	if status := s.send(http.MethodDelete, "rules/quota", ""); status != http.StatusConflict {
		t.Errorf("deleting a rule of the config file answered %d", status)
	}
	if status := s.send(http.MethodPut, "rules/all", `{"job": "reports", "cluster": 3}`); status != http.StatusOK {
		t.Fatalf("adding a rule answered %d", status)
	}
	eventually(t, "the rule is applied", func() bool { return get[api.ClusterDetail](s, "clusters/3").Failures == 2 })
}
