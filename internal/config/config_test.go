package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"
)

const sample = `# Café
interval: 10m
projects:
  - name: orchard
    sources:
      - github:example/orchard
      - reports
      - location: gs://results/logs
        jobs: [ci-*]
        since: 2025-03-01
    bot: {mode: live, repo: example/orchard, stale_after: 1w, flaky_labels: [], broken_labels: [cassé]}
`

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	folder := t.TempDir()
	want := File{Interval: Duration(10 * time.Minute), Projects: []Project{{
		Name: "orchard",
		Sources: []Source{{Location: "github:example/orchard"}, {Location: filepath.Join(folder, "reports")},
			{Location: "gs://results/logs", Jobs: []string{"ci-*"}, Since: Since{at: time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC)}}},
		Bot: Bot{Mode: "live", Repo: "example/orchard", StaleAfter: Duration(7 * 24 * time.Hour), FlakyLabels: []string{}, BrokenLabels: []string{"cassé"}},
	}}}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for how, content := range map[string]string{
		"clean": sample, "marked": "\ufeff" + sample, "CRLF": strings.ReplaceAll(sample, "\n", "\r\n"), "UTF-16": utf16,
		"fenced": "---\n" + sample + "---\n",
	} {
		path := filepath.Join(folder, "flakeline.yaml")
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		got, err := Load(path)
		if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(Project{}, "Checksums"), cmp.AllowUnexported(Since{})); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", how, err, diff)
		}
	}
}

func TestALegacyCodePageIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "flakeline.yaml")
	if err := os.WriteFile(path, []byte("interval: 5m\n# caf\xe9\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(path); err == nil || !strings.Contains(err.Error(), "flakeline.yaml: line 2 is not UTF-8") {
		t.Errorf("got %v", err)
	}
}

func TestMistakesAreNamedInOneLine(t *testing.T) {
	for content, want := range map[string]string{
		"intervall: 5m": `line 1: unknown key "intervall" in the file; the keys there are public_url, interval, projects`,
		"projects:\n- name: a\n  sources:\n  - location: x\n    job: y": `line 5: unknown key "job" in an item of sources`,
		"projects: {name: a}":                               "line 1: projects must be a list",
		"projects: [{name: a, bot: live}]":                  "bot must be keys with values",
		"projects: [{name: a, bot: {max_open: many}}]":      "max_open must be a whole number",
		"projects: [{name: a, bot: {max_open: 0}}]":         "max_open must be 1 or more",
		"projects: [{name: a, bot: {mode: on}}]":            `mode "on"`,
		"projects: [{name: a, sources: [{since: 3 days}]}]": `since: "3 days"`,
		"projects: [{name: a, sources: [{jobs: [x]}]}]":     "a source has no location",
		"projects: [{name: a}, {name: a}]":                  `two projects are named "a"`,
		"projects: [{name: a/b}]":                           `"a/b" is no name`,
		"interval: 5":                                       `line 1: interval: "5" is not a length of time`,
		"interval: 5m\ninterval: 6m":                        `"interval" already defined`,
		"interval: 5m\n---\nprojects: []":                   "a second document",
		"public_url: dashboard":                             "public_url must be",
		"projects:\n\t- name: a":                            "line 2",
	} {
		if _, err := Parse([]byte(content)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func TestSince(t *testing.T) {
	now := time.Date(2025, 3, 20, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"36h": "2025-03-19T00:00:00Z", "2w": "2025-03-06T12:00:00Z", "2025-01-02T03:04:05+01:00": "2025-01-02T02:04:05Z", "all": "1970-01-01T00:00:00Z",
	} {
		var since Since
		if err := since.UnmarshalText([]byte(text)); err != nil || since.Time(now).UTC().Format(time.RFC3339) != want {
			t.Errorf("%s: got %v, %v", text, since.Time(now), err)
		}
	}
}

func TestTheExampleIsValid(t *testing.T) {
	if file, err := Load("../../docs/flakeline.example.yaml"); err != nil || len(file.Projects) == 0 {
		t.Errorf("got %+v, %v", file, err)
	}
}
