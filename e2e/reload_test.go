package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func statusForAStranger(t *testing.T, address string) int {
	reply, err := http.DefaultTransport.RoundTrip(storetest.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)))
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	return reply.StatusCode
}

func TestTheConfigFileIsReadAgainWithoutARestart(t *testing.T) {
	m, dir := newMachine(t), t.TempDir()
	file := filepath.Join(dir, "flakeline.yaml")
	writeFile(t, filepath.Join(dir, "unit", "junit.xml"), red)
	writeFile(t, filepath.Join(dir, "nightly", "junit.xml"), strings.ReplaceAll(red, "TestOpen", "TestClose"))
	writeFile(t, file, "projects: [{name: default, public: true, sources: [unit]}]")
	s := m.serve("--config", file)
	shows := func(path, part string) func() bool {
		return func() bool { return strings.Contains(s.text(path), part) }
	}
	const api = "api/v1/projects/default/"
	eventually(t, "the first source is read", shows(api+"tests", "TestOpen"))
	if status := statusForAStranger(t, s.url+"p/default/"); status != http.StatusOK {
		t.Fatalf("a public project answered %d", status)
	}

	const second = `
projects:
  - name: default
    sources: [unit, nightly]
    owners: {rules: [{test: "*Close", owners: [storage-team]}]}
    rules: [{name: locks, text: lock file, title: Stale locks}]
`
	// Editors and Kubernetes put a new file in the old one's place.
	writeFile(t, file+".new", second)
	if err := os.Rename(file+".new", file); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the new source is read, and its test has an owner", shows(api+"tests?owner=storage-team", "TestClose"))
	eventually(t, "the rule is applied", shows(api+"clusters", "Stale locks"))
	wantParts(t, s.text(api+"audit?actor=config"), `"add_rule"`, `"configure"`, "owners, public, rules, sources")

	for text, problem := range map[string]string{
		strings.Replace(second, "owners: {", "owner: {", 1): "unknown key &#34;owner&#34;",
		strings.Replace(second, "lock file", "'lock ('", 1): "rule &#34;locks&#34;",
		strings.Replace(second, "nightly", "missing", 1):    "missing",
		"": "it is empty",
		"public_url: https://other.example" + second: "takes a restart",
	} {
		writeFile(t, file, text)
		eventually(t, "the page says: "+problem, shows("p/default/sources", problem))
		wantParts(t, s.text("metrics"), "flakeline_config_ok 0")
		wantParts(t, s.text(api+"rules"), "Stale locks")
		if status := statusForAStranger(t, s.url+"p/default/"); status != http.StatusUnauthorized {
			t.Errorf("a project that is no longer public answered %d", status)
		}
	}

	writeFile(t, file, "projects: [{name: default, sources: [nightly]}]")
	eventually(t, "the good file is in force", shows("metrics", "flakeline_config_ok 1"))
	eventually(t, "a source is dropped", shows("p/default/sources", "no longer configured"))
	if rules := s.text(api + "rules"); strings.Contains(rules, "locks") {
		t.Errorf("the rule is still there: %s", rules)
	}
	s.stop()
	wantParts(t, s.log.String(), "the last good one stays in force", "the config file was read again")

	// A start with the same file is no change.
	before := m.run(0, "flakeline-admin", "audit")
	m.serve("--config", file).stop()
	if after := m.run(0, "flakeline-admin", "audit"); after != before || !strings.Contains(before, "delete_rule") {
		t.Errorf("the log was\n%s\nand is\n%s", before, after)
	}
}

func TestTheAdminEndsSessionsAndABackupDoesNotBringThemBack(t *testing.T) {
	m, backup := newMachine(t), filepath.Join(t.TempDir(), "backup.zip")
	s := m.serve()
	statusForAStranger(t, s.link)
	m.run(0, "flakeline-admin", "token", "create", "--scope", "triage", "--name", "agent", "--expires", "2d")
	wantParts(t, m.run(0, "flakeline-admin", "session", "list"), "owner-token")
	m.run(0, "flakeline-admin", "backup", backup)
	wantParts(t, m.run(1, "flakeline-admin", "session", "end", "github:nobody"), "no session of github:nobody")
	wantParts(t, m.run(0, "flakeline-admin", "session", "end", "owner-token"), "Ended 1 session")
	m.run(0, "flakeline-admin", "delete", "project", "default", "--yes")
	wantParts(t, m.run(0, "flakeline-admin", "audit"), "sign_in", "sign_out", "delete_project", "flakeline-admin (")

	restored := newMachine(t)
	restored.run(0, "flakeline-admin", "restore", backup)
	wantParts(t, restored.run(0, "flakeline-admin", "audit"), "create_token", "scope triage, until 2")
	if sessions := restored.run(0, "flakeline-admin", "session", "list"); strings.Contains(sessions, "owner-token") {
		t.Errorf("a session came back:\n%s", sessions)
	}
}
