package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/testkit/pgtest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

// exactAnswers has ids and all.
func (s *server) exactAnswers() (answers []string) {
	for _, route := range []string{"summary", "runs", "tests", "clusters", "clusters/1", "failures", "attempts", "runs/30/failures", "trend", "troubles", "rules",
		"issues", "issues?q=checksum", "issues/" + repo + "/1", "issues/" + repo + "/2/duplicates", "bot/drafts"} {
		if !strings.Contains(route, "?") {
			route += "?" + allTime
		}
		answers = append(answers, s.text("api/v1/projects/default/"+route))
	}
	return answers
}

// livedIn has runs, issues and people's decisions.
func livedIn(m *machine, source string) *server {
	m.github.AddRepo(repo)
	for _, title := range []string{"TestClose fails", "A bad checksum in TestClose"} {
		m.github.AddIssue(repo, ci.Issue{Title: title, Body: "```\n--- FAIL: TestClose\n    close_test.go:31: the checksum of segment 4 does not match its header\n```"})
	}
	read := []string{"--since", "all", source, "github:" + repo}
	m.ingest(read...)
	s := m.serve()
	for _, edit := range [][3]string{{http.MethodPatch, "clusters/1", `{"title": "A title of our own"}`},
		{http.MethodPut, "rules/locks", `{"text": "cannot lock", "infrastructure": true}`}} {
		if status, body := s.ask(edit[0], "api/v1/projects/default/"+edit[1], strings.NewReader(edit[2]), "Content-Type", "application/json"); status != http.StatusOK {
			m.t.Fatal(status, body)
		}
	}
	s.stop()
	m.ingest(read...)
	return m.serve("--bot", "off")
}

func TestARebuildGivesTheSameAnswers(t *testing.T) {
	database := pgtest.URL(t)
	m := machineWith(t, "FLAKELINE_DATABASE_URL="+database)
	s := livedIn(m, bucketFolder(t, troubled(time.Now().Add(-time.Hour), 3)))
	want := s.exactAnswers()
	s.stop()
	execute(t, database, `
		DELETE FROM states; DELETE FROM history_tests; DELETE FROM issue_facts; DELETE FROM issue_links; DELETE FROM issue_search; DELETE FROM issue_duplicates;
		UPDATE attempts SET finding = 2, rule_id = NULL WHERE status = 2; UPDATE signatures SET leader = hash, reason = '';
		UPDATE clusters SET title = '', pattern = '' WHERE id IN (SELECT cluster_id FROM signatures)`)
	m.admin("rebuild")
	wantSame(t, "the answers", want, m.serve("--bot", "off").exactAnswers())
}

func TestABackupMovesThePrivatePostgresToAnotherServerAndBack(t *testing.T) {
	first, external, second := machineWith(t, "FLAKELINE_DATA_DIR="+t.TempDir()), newMachine(t), machineWith(t, "FLAKELINE_DATA_DIR="+t.TempDir())
	want := livedIn(first, bucketFolder(t, troubled(time.Now().Add(-time.Hour), 3))).exactAnswers()
	secret := string(storetest.Must(first.command("flakeline-admin", "token", "create", "--scope", "upload").Output()))
	file := filepath.Join(t.TempDir(), "backup.zip")
	wantParts(t, first.admin("backup", file), "1 project with 90 runs")
	wantParts(t, first.run(1, "flakeline-admin", "restore", file), "overwrites nothing")

	whole := storetest.Must(os.ReadFile(file))
	writeFile(t, file+".cut", string(whole[:len(whole)/2]))
	wantParts(t, external.run(1, "flakeline-admin", "restore", file+".cut"), "only a part")
	spoilt := slices.Clone(whole)
	spoilt[strings.Index(string(whole), "test_names.tsv")+40] ^= 0xff
	writeFile(t, file+".spoilt", string(spoilt))
	wantParts(t, external.run(1, "flakeline-admin", "restore", file+".spoilt"), "test_names.tsv")

	external.admin("restore", file)
	external.admin("backup", file)
	second.admin("restore", file)
	s := second.serve("--bot", "off")
	wantSame(t, "the answers", want, s.exactAnswers())
	status, body := s.ask(http.MethodPost, "api/v1/projects/default/uploads?job=new&build=1",
		strings.NewReader(`<testsuite><testcase name="TestNew"><failure>the oven is cold</failure></testcase></testsuite>`), "Authorization", "Bearer "+strings.TrimSpace(secret))
	if status != http.StatusOK {
		t.Errorf("an upload after the restore answered %d %s", status, body)
	}
}
