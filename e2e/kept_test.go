package e2e

import (
	"flag"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/testkit/sourcetest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

var keepBackup = flag.String("keep-backup", "", "add a backup of this name to testdata/backups, at a release")

// stored is what users have put in, which no later algorithm may change. Files in testdata hold it, so this never changes either.
func (s *server) stored() string {
	lines := s.listed(map[string][]string{
		"runs":     {"job", "build", "started", "result", "passed", "failed", "skipped"},
		"failures": {"job", "started", "test", "text", "flaked"},
		"issues":   {"number", "title", "state"},
		"rules":    {"name", "text", "infrastructure"},
	})
	return strings.Join(lines, "\n") + "\n"
}

func TestTheBackupOfEveryReleaseOpens(t *testing.T) {
	if *keepBackup != "" {
		addBackup(t, filepath.Join("testdata/backups", *keepBackup))
	}
	backups := storetest.Must(filepath.Glob("testdata/backups/*.zip"))
	if len(backups) == 0 {
		t.Fatal("there is no backup")
	}
	for _, backup := range backups {
		m := newMachine(t)
		m.admin("restore", backup)
		m.admin("rebuild")
		s := m.serve()
		wantSame(t, "the facts of "+backup, string(storetest.Must(os.ReadFile(strings.TrimSuffix(backup, ".zip")+".txt"))), s.stored())
		wantParts(t, s.text("p/default/clusters/1"), "A title of our own")
		wantParts(t, s.text("api/v1/projects/default/issues/"+repo+"/1"), "checksum of segment")
		wantParts(t, m.admin("token", "list"), "kept")
		wantSame(t, "the changes of "+backup, []string{"changes | v1.1.0 | Added a press. | [2]", "changes | v1.1.1 | Fixed the checksum of a closed segment. | [3]"},
			s.listed(map[string][]string{"changes": {"version", "text", "pulls"}}))
		wantParts(t, s.text("api/v1/projects/default/pulls/"+repo+"/3"), "Flush a segment before closing it", `"state":"merged"`, "Fixed the checksum")
		if !slices.ContainsFunc(s.answers(), func(line string) bool {
			return strings.HasPrefix(line, "tests | ci-0 | TestClose") && strings.Contains(line, "broken")
		}) {
			t.Errorf("%s has lost its breakage", backup)
		}
		path, report := uploadOf(troubled(time.Now().Add(-time.Hour), 5)[149])
		if status, body := s.ask(http.MethodPost, path, strings.NewReader(string(report))); status != http.StatusOK {
			t.Errorf("an upload to %s answered %d %s", backup, status, body)
		}
	}
}

func addBackup(t *testing.T, name string) {
	upload(sourcetest.NewBucket(t), troubled(time.Date(2025, 3, 20, 12, 0, 0, 0, time.UTC), 2))
	m := newMachine(t)
	s := livedIn(m, bucketURL)
	pull := m.github.AddIssue(repo, ci.Issue{Title: "Flush a segment before closing it", PullRequest: true,
		Body: "```release-note\nFixed the checksum of a closed segment.\n```"})
	m.github.MergePull(repo, pull.Number, "maintainer")
	changelog := filepath.Join(t.TempDir(), "CHANGELOG.md")
	writeFile(t, changelog, "## v1.1.1\n\n- Fixed the checksum of a closed segment. (#3)\n\n## v1.1.0\n\n- Added a press. (#2)\n")
	m.ingest("--repo", repo, changelog, "github:"+repo)
	writeFile(t, name+".txt", s.stored())
	m.admin("token", "create", "--scope", "read", "--name", "kept")
	m.admin("backup", name+".zip")
}
