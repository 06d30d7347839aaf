package web_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
	"github.com/flakeline/flakeline/internal/testkit/browsertest"
	"github.com/flakeline/flakeline/internal/testkit/sourcetest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

const passingReport = `<testsuite name="shop"><testcase name="pays"/></testsuite>`

// reading is a project with these sources under dir.
func reading(stored store.Project, dir string, names ...string) pipeline.Project {
	project := pipeline.Project{Project: stored}
	for _, name := range names {
		path := filepath.Join(dir, name)
		if kind := pipeline.KindOfFile(path); kind != nil {
			project.Files = append(project.Files, pipeline.FileSource{Location: path, Repo: "example/orchard", Kind: kind})
		} else {
			project.Sources = append(project.Sources, pipeline.Source{Location: path})
		}
	}
	return project
}

func newRunner(st *store.Store) *pipeline.Runner {
	return &pipeline.Runner{Store: st, Observer: silent{}, Now: time.Now}
}

func fetchJSON[T any](t *testing.T, address string) (value T) {
	t.Helper()
	status, body := fetch(address)
	if err := json.Unmarshal([]byte(body), &value); err != nil || status != http.StatusOK {
		t.Fatalf("%s answered %d: %s", address, status, body)
	}
	return value
}

func sourcesByName(t *testing.T, site string) map[string]api.Source {
	t.Helper()
	sources := map[string]api.Source{}
	for _, source := range fetchJSON[api.List[api.Source]](t, site+"/api/v1/projects/default/sources").Items {
		sources[filepath.Base(source.Location)] = source
	}
	return sources
}

func TestWhatWasRefusedIsShownUntilItIsMended(t *testing.T) {
	site, st, stored := newSite(t)
	dir := t.TempDir()
	sourcetest.Files{
		"good.csv": "number,title\n1,Ladder wobbles\n", "some.csv": "number,title\n2,Gate squeaks\n<b>two</b>,Lost\n", "empty.json": "[]",
		"none.csv": "number,title\n" + strings.Repeat("x,Lost\n", 150), "notes.md": "# Oil the gate\n\nfig wants to merge 2 commits into main\n\nFiles changed 1\n",
		"unit/1/junit.xml": passingReport, "unit-2/1/junit.xml": passingReport, "unit-2/2/junit.xml": "<testsuite><testc", "cut/1/junit.xml": "<testsuite><testc",
		"quota-403.txt": "Ladder wobbles\n#12 opened 3 days ago by fig\nGate squeaks\n#9 opened on Mar 2 by plum\n",
	}.Write(t, dir)
	want := map[string]struct {
		state   sourcedb.State
		refused int
	}{"good.csv": {sourcedb.Read, 0}, "some.csv": {sourcedb.ReadInPart, 1}, "none.csv": {sourcedb.Refused, 150}, "empty.json": {sourcedb.Empty, 0},
		"notes.md": {sourcedb.Refused, 1}, "unit": {sourcedb.Read, 0}, "unit-2": {sourcedb.ReadInPart, 1}, "cut": {sourcedb.Refused, 1}, "quota-403.txt": {sourcedb.Failing, 0}}
	project, runner := reading(stored, dir, slices.Collect(maps.Keys(want))...), newRunner(st)
	// The second pass skips what has not changed, and the third is a restart's.
	for pass, runner := range []*pipeline.Runner{runner, runner, newRunner(st)} {
		if _, err := runner.Pass(t.Context(), project); err == nil || strings.Count(err.Error(), dir) != 1 {
			t.Errorf("only the copied page fails a pass, but: %v", err)
		}
		sources := sourcesByName(t, site)
		for name, want := range want {
			if got := sources[name]; got.State != want.state || got.Refused != want.refused || len(got.Refusals) != min(want.refused, 100) {
				t.Errorf("pass %d: %s is %s with %d refused and %d listed, want %v", pass, name, got.State, got.Refused, len(got.Refusals), want)
			}
		}
		if sources["none.csv"].LastSuccess != nil {
			t.Error("a file that gave nothing counts as read")
		}
		wantParts(t, *sources["quota-403.txt"].Remedy, "Mend or replace what it holds")
	}
	browser := browsertest.New(t)
	browser.Open(site + "/p/default/sources")
	wantParts(t, browser.Value("document.body.textContent"), `line 3: "<b>two</b>" is not an issue number`, "150 rows refused", "145 more, of which 95 are listed",
		"unit-2 2, 2/junit.xml: line 1", "The file holds no issue", "a list of issues copied from a web page", "gh issue list", "gh pr list")
	if green := browser.Value(`document.querySelectorAll(".state.success").length`); green != "2" {
		t.Errorf("%s sources are green, want 2", green)
	}
	browser.Open(site + "/p/default")
	wantParts(t, browser.Value("document.body.textContent"), "some.csv is read in part", `none.csv could be read: line 2: "x"`, "empty.json holds no issue")

	sourcetest.Files{"none.csv": "number,title\n3,Found\n", "some.csv": "number,title\n2,Gate squeaks\n", "unit-2/2/junit.xml": passingReport}.Write(t, dir)
	storetest.Must(runner.Pass(t.Context(), reading(stored, dir, "none.csv", "some.csv", "unit-2")))
	for _, name := range []string{"none.csv", "some.csv", "unit-2"} {
		if got := sourcesByName(t, site)[name]; got.State != sourcedb.Read || got.Refused > 0 || got.Remedy != nil {
			t.Errorf("mended, %s is %+v", name, got)
		}
	}

	filtered := reading(stored, dir, "unit")
	filtered.Sources[0].Options.Jobs.Include = []string{"e2e-*"}
	storetest.Must(runner.Pass(t.Context(), filtered))
	if got := sourcesByName(t, site)["unit"]; got.State != sourcedb.NotRead {
		t.Errorf("with no job left, a source is %s", got.State)
	}
}

func TestOnlyASourceThatNoServerHasCanBeForgotten(t *testing.T) {
	site, st, stored := newSite(t)
	dir := t.TempDir()
	sourcetest.Files{"once.csv": "number,title\n1,Ladder wobbles\n", "both/1/junit.xml": passingReport,
		"old/1/junit.xml": passingReport, "old/2/junit.xml": "<testsuite><testc"}.Write(t, dir)
	storetest.Must(newRunner(st).Pass(t.Context(), reading(stored, dir, "once.csv", "both", "old")))
	serve := func(names ...string) (stop func()) {
		ctx, cancel := context.WithCancel(t.Context())
		queue := storetest.Must(pipeline.StartQueue(ctx, newRunner(st), []pipeline.Project{reading(stored, dir, names...)}, time.Hour, slog.New(slog.DiscardHandler)))
		return func() { cancel(); queue.Wait() }
	}
	forget := func(name string) int {
		request := storetest.Must(http.NewRequest(http.MethodDelete, site+"/api/v1/projects/default/sources?location="+url.QueryEscape(filepath.Join(dir, name)), nil))
		reply, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer reply.Body.Close()
		return reply.StatusCode
	}
	defer serve("both")()
	stopOther := serve("both", "old")
	if status := forget("old"); status != http.StatusConflict {
		t.Errorf("forgetting another server's source answered %d", status)
	}
	stopOther()
	if sources := sourcesByName(t, site); !sources["both"].Configured || sources["old"].Configured || sources["once.csv"].Configured {
		t.Errorf("only both is still configured: %+v", sources)
	}
	_, before := fetch(site + "/api/v1/projects/default/summary")

	browser := browsertest.New(t)
	browser.Open(site + "/p/default")
	wantParts(t, browser.Value("document.body.textContent"), "old is no longer configured")
	browser.Open(site + "/p/default/sources")
	wantParts(t, browser.Value("document.body.textContent"), "It is no longer configured", "ingest read it")
	if buttons := browser.Value(`document.querySelectorAll("td button").length`); buttons != "2" {
		t.Errorf("%s sources can be forgotten, want 2", buttons)
	}
	browser.Follow(`//tr[contains(., "no longer configured")]//button`)
	wantParts(t, browser.Value("document.body.textContent"), "Uploads and forgotten sources", "old 2, 2/junit.xml")
	if first, again := forget("once.csv"), forget("once.csv"); first != http.StatusOK || again != http.StatusNotFound {
		t.Errorf("forgetting answered %d, and then %d", first, again)
	}
	if _, after := fetch(site + "/api/v1/projects/default/summary"); after != before || len(sourcesByName(t, site)) != 1 {
		t.Errorf("left are %v, and %s has become %s", sourcesByName(t, site), before, after)
	}

	// A server that was killed could not end its lease.
	storetest.Must(newRunner(st).Pass(t.Context(), reading(stored, dir, "once.csv")))
	if err := sourcedb.RenewLeases(t.Context(), st, "killed", stored.ID, []string{filepath.Join(dir, "once.csv")}, -time.Second); err != nil {
		t.Fatal(err)
	}
	if status := forget("once.csv"); status != http.StatusOK {
		t.Errorf("an expired lease holds a source: %d", status)
	}
}
