package e2e

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/flakeline/flakeline/internal/store/schema"
	"github.com/flakeline/flakeline/internal/testkit/sourcetest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

var (
	releaseToKeep   = flag.String("keep-release", "", "add a release of this name to testdata/releases")
	releaseBinaries = flag.String("release-binaries", "", "the folder of that release's commands, if it is not this source")
)

// keptAnswers is what a release said of its own data.
type keptAnswers struct {
	// Token is the secret of an upload token, which opens nothing but these files.
	Token  string
	Routes map[string]json.RawMessage
}

func TestWhatAReleaseStoredOpensWhole(t *testing.T) {
	if *releaseToKeep != "" {
		today := binaries
		binaries = cmp.Or(*releaseBinaries, today)
		keepRelease(t, filepath.Join("testdata/releases", *releaseToKeep))
		binaries = today
	}
	for _, entry := range storetest.Must(os.ReadDir("testdata/releases")) {
		dir := filepath.Join("testdata/releases", entry.Name())
		t.Run(entry.Name()+" backup", func(t *testing.T) {
			m := newMachine(t)
			m.admin("restore", filepath.Join(dir, "backup.zip"))
			wantWhole(m, dir)
		})
		t.Run(entry.Name()+" data folder", func(t *testing.T) {
			data := t.TempDir()
			unpackFolder(t, filepath.Join(dir, "data.tar.zst"), data)
			m := machineWith(t, "FLAKELINE_DATA_DIR="+data)
			if output, _ := m.command("flakeline-admin", "token", "list").CombinedOutput(); strings.Contains(string(output), "which is not installed") {
				t.Skipf("only its own major of Postgres opens a data folder: %s", output)
			}
			wantWhole(m, dir)
		})
	}
}

func wantWhole(m *machine, dir string) {
	t := m.t
	var kept keptAnswers
	if err := json.Unmarshal(storetest.Must(os.ReadFile(filepath.Join(dir, "answers.json"))), &kept); err != nil || len(kept.Routes) == 0 {
		t.Fatal("no answers are kept: ", err)
	}
	// The pass also does what an upgrade leaves to do. It must bring no run again, nor the deleted one back.
	wantParts(t, m.ingest("--bot", "off", keptFolder(t)), "No new runs")
	s := m.serve("--bot", "off")
	for path, then := range kept.Routes {
		var old, now any
		if err := cmp.Or(json.Unmarshal(then, &old), json.Unmarshal([]byte(s.text(path)), &now)); err != nil {
			t.Fatal(path, err)
		}
		wantSame(t, "the answers of "+path, storedPart(old, old), storedPart(now, old))
	}
	backup := filepath.Join(t.TempDir(), "backup.zip")
	m.admin("backup", backup)
	rows := rowsByTable(backup)
	for table, then := range rowsByTable(filepath.Join(dir, "backup.zip")) {
		if rows[table] < then && !slices.Contains(derivedTables, table) {
			t.Errorf("%s has %d rows of %d", table, rows[table], then)
		}
	}
	wantItGoesOn(s, kept.Token)
}

// wantItGoesOn sends more to the jobs and tests that are stored.
func wantItGoesOn(s *server, token string) {
	t, ids := s.t, map[string][]string{"tests": {"id", "job", "suite", "name"}, "jobs": {"id", "name"}}
	before, bearer := s.listed(ids), "Bearer "+token
	wantParts(t, s.must(http.MethodPost, keptUpload("default", repo, "web", 4, 5), keptReport, "Authorization", bearer), `"changed":false`)
	s.must(http.MethodPost, keptUpload("default", repo, "web", 6, 1), keptReport, "Authorization", bearer)
	wantSame(t, "the ids after an upload", before, s.listed(ids))

	s.must(http.MethodPost, keptUpload("repos", "acme/web", "unit", 1, 1), sourcetest.JUnit("TestSync"))
	s.must(http.MethodPost, keptUpload("repos", "acme/web", "lint", 5, 1), sourcetest.JUnit("TestStyle"))
	s.project = "repos"
	wantSame(t, "the jobs of two repositories", []string{"jobs | acme/web: unit | 5 | 5", "jobs | lint | 5 | 5", "jobs | unit | 4 | 0"},
		s.listed(map[string][]string{"jobs": {"name", "runs", "passed"}}))
	s.must(http.MethodPost, keptUpload("repos", "acme/api", "unit", 5, 1), sourcetest.JUnit("TestSync!"))
	wantSame(t, "a test that both had", []string{"tests | acme/web: unit | TestSync | 5", "tests | lint | TestStyle | 5", "tests | unit | TestSync | 5"},
		s.listed(map[string][]string{"tests": {"job", "name", "runs"}}))
}

// derivedTables are made anew from the others, and may shrink.
var derivedTables = []string{"states", "drafts", "history_revisions"}

// judgements are the fields that a later algorithm may answer otherwise. All others must stay as they were.
var judgements = []string{"reason", "cluster_reason", "rate", "rate_low", "rate_high", "suspects", "broken", "flaky", "hours_lost"}

// storedPart is an answer without its judgements, and without the fields that the old answer lacks.
func storedPart(answer, old any) any {
	switch answer := answer.(type) {
	case map[string]any:
		had, _ := old.(map[string]any)
		part := map[string]any{}
		for field, then := range had {
			if value, has := answer[field]; has && !slices.Contains(judgements, field) {
				part[field] = storedPart(value, then)
			}
			// The algorithm's title may have gained its test's name.
			if title, _ := part[field].(string); strings.HasSuffix(field, "title") && strings.HasSuffix(title, fmt.Sprint(": ", then)) {
				part[field] = then
			}
		}
		return part
	case []any:
		had, _ := old.([]any)
		part := slices.Clone(answer)
		for i := range min(len(part), len(had)) {
			part[i] = storedPart(answer[i], had[i])
		}
		return part
	}
	return answer
}

func rowsByTable(backup string) map[string]int64 {
	archive := storetest.Must(zip.OpenReader(backup))
	defer archive.Close()
	rows := map[string]int64{}
	for _, table := range storetest.Must(schema.ReadManifest(&archive.Reader)).Tables {
		rows[table.Name] = table.Rows
	}
	return rows
}

func unpackFolder(t *testing.T, name, into string) {
	packed := storetest.Must(zstd.NewReader(bytes.NewReader(storetest.Must(os.ReadFile(name)))))
	defer packed.Close()
	root := storetest.Must(os.OpenRoot(into))
	defer root.Close()
	for archive := tar.NewReader(packed); ; {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return
		case err != nil:
		case header.Typeflag == tar.TypeDir:
			err = root.Mkdir(header.Name, header.FileInfo().Mode().Perm())
		default:
			err = root.WriteFile(header.Name, storetest.Must(io.ReadAll(archive)), header.FileInfo().Mode().Perm())
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}
