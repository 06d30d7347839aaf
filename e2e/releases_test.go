package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/api"
)

func TestAChangelogSaysWhichReleasesHaveAFix(t *testing.T) {
	m := newMachine(t)
	file := filepath.Join(t.TempDir(), "releases.txt")
	page := "orchard v1.2.2 release\n\nBug Fixes\n\n• ctl: Fix that an old node can not be joined. (#72, @ann)\n• ctl: Kept the order. (#73, @ann)\n\n" +
		"orchard v1.1.4 release\n\nBug Fixes\n\n• ctl: Fixed that an old node cannot be joined. (#99, @ann)\n"
	if err := os.WriteFile(file, []byte(page), 0o600); err != nil {
		t.Fatal(err)
	}
	if said := m.ingest("--repo", "o/r", file); !strings.Contains(said, "3 changes in 2 releases of o/r") {
		t.Error(said)
	}
	s := m.serve()
	if found := get[api.List[api.Change]](s, "changes?repo=O/R&pull=72&version=1.2.2").Items; len(found) != 1 || found[0].Component != "ctl" ||
		!slices.Equal(found[0].AlsoIn, []string{"v1.1.4"}) || found[0].Joins[0].By != "similar_text" {
		t.Errorf("%+v", found)
	}
	if found := get[api.List[api.Fix]](s, "changes/fixes?pull=99").Items; len(found) != 1 || !slices.Equal(found[0].Releases, []string{"v1.2.2", "v1.1.4"}) {
		t.Errorf("%+v", found)
	}
	first := get[api.List[api.Change]](s, "changes?limit=2")
	if rest := get[api.List[api.Change]](s, "changes?limit=2&cursor="+*first.Next); len(rest.Items) != 1 || rest.Items[0].Version != "v1.1.4" || rest.Next != nil {
		t.Errorf("%+v", rest)
	}
}

func TestNotesOfTheDemo(t *testing.T) {
	m := newMachine(t)
	m.env = append(m.env, "FLAKELINE_SERVER="+m.serve("--demo").url)
	template := filepath.Join(t.TempDir(), "notes.tmpl")
	if err := os.WriteFile(template, []byte(`{{range .Groups}}{{.Kind}}={{len .Notes}} {{end}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, args := range map[string][]string{
		"/pull/313), @contributor)":                 {"v1.1.0", "v1.1.1"},
		"### Fixed\n\n- **controller**: Fixed":      {"v1.1.0..v1.1.1", "--template", "keepachangelog"},
		"`TestWatcherShutdown` is flaky":            {"v1.1.1", "--known-tests"},
		"#315 has no release note":                  {"v1.2.0"},
		"feature=1 bug=1":                           {"v1.2.0", "--template", template},
		"merged into main from the date of v1.1.0 ": {"v1.1.0", "v1.2.0"},
	} {
		if said := m.run(0, "flakeline", append([]string{"notes"}, args...)...); !strings.Contains(said, want) {
			t.Errorf("%q lacks %q:\n%s", args, want, said)
		}
	}
	if said := m.run(1, "flakeline", "notes", "v1.2.0", "v1.1.0"); !strings.Contains(said, "v1.2.0 does not come before v1.1.0") {
		t.Error(said)
	}
	m.run(2, "flakeline", "notes", "v1.2.0", "--template", "plain")
}
