package pipeline_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/testkit/sourcetest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

// reportFolder is a plain folder that a test changes between passes. Each file is written a minute after the last.
type reportFolder struct {
	*testing.T
	st      *store.Store
	project store.Project
	dir     string
	clock   time.Time
	// prow is set once it holds Prow's builds, which every pass looks at.
	prow bool
}

func newReportFolder(t *testing.T, st *store.Store, name string) *reportFolder {
	return &reportFolder{T: t, st: st, project: storetest.Must(st.EnsureProject(t.Context(), name)), dir: filepath.Join(t.TempDir(), "unit"), clock: time.Date(2024, 6, 1, 0, 0, 0, 0, time.UTC), prow: false}
}

func (f *reportFolder) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *reportFolder) path(name string) string { return filepath.Join(f.dir, name) }

func (f *reportFolder) write(name, content string) {
	sourcetest.Files{name: content}.Write(f, f.dir)
	f.clock = f.clock.Add(time.Minute)
	f.must(os.Chtimes(f.path(name), f.clock, f.clock))
}

// each visits the files at or under name, with the rest of their paths.
func (f *reportFolder) each(name string, visit func(rest, content string)) {
	f.must(filepath.WalkDir(f.path(name), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			visit(strings.TrimPrefix(path, f.path(name)), string(storetest.Must(os.ReadFile(path))))
		}
		return err
	}))
}

// pass reads the folder twice, as the second time must find nothing new.
func (f *reportFolder) pass() {
	f.Helper()
	runner := &pipeline.Runner{Store: f.st, Observer: unobserved{}, Now: time.Now}
	_, err := runner.ReadSource(f.Context(), f.project, pipeline.Source{Location: f.dir}, pipeline.Schedule{})
	f.must(err)
	if would, err := runner.Preview(f.Context(), f.project.Name, pipeline.Source{Location: f.dir}); err != nil || !f.prow && would.Summary != "0 new builds of 0 jobs, and look for late files in 0 stored builds" {
		f.Fatalf("the next pass would read %s: %v", would.Summary, err)
	}
}

// reportOf makes a JUnit report of words such as "a b!". A first word "@3" is the hour that it states, or "~3" each
// test's duration, and a last word "…" cuts it off.
func reportOf(words []string) string {
	if seconds, measured := strings.CutPrefix(words[0], "~"); measured {
		return strings.ReplaceAll(reportOf(words[1:]), "<testcase ", `<testcase time="`+seconds+`" `)
	}
	var stated string
	if hour, timed := strings.CutPrefix(words[0], "@"); timed {
		stated, words = "2024-05-01T0"+hour+":00:00Z", words[1:]
	}
	if last := len(words) - 1; words[last] == "…" {
		return strings.TrimSuffix(sourcetest.JUnitAt(stated, words[:last]...), "</testsuite>")
	}
	return sourcetest.JUnitAt(stated, words...)
}

// do runs steps that are written like shell commands. "NAME < WORDS" writes a report.
func (f *reportFolder) do(script string) {
	f.Helper()
	for step := range strings.SplitSeq(script, ";") {
		var packed bytes.Buffer
		switch w := strings.Fields(step); w[0] {
		case "pass":
			f.pass()
		case "mv":
			f.must(os.RemoveAll(f.path(w[2])))
			f.must(os.MkdirAll(filepath.Dir(f.path(w[2])), 0o755))
			f.must(os.Rename(f.path(w[1]), f.path(w[2])))
		case "cp", "touch":
			f.each(w[1], func(rest, content string) { f.write(w[len(w)-1]+rest, content) })
		case "rm":
			f.must(os.RemoveAll(f.path(w[1])))
		case "gzip":
			out := gzip.NewWriter(&packed)
			f.each(w[1], func(_, content string) { storetest.Must(out.Write([]byte(content))) })
			f.must(out.Close())
			f.write(w[1]+".gz", packed.String())
			f.do("rm " + w[1])
		case "zip":
			out := zip.NewWriter(&packed)
			f.each(w[1], func(rest, content string) {
				storetest.Must(storetest.Must(out.Create(w[1] + rest)).Write([]byte(content)))
			})
			f.must(out.Close())
			f.write(w[1]+".zip", packed.String())
		case "log":
			f.write(w[1], "--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tp\t0.1s\n"+strings.Repeat("ok  \tq\t0.1s\n", len(w)-2))
		case "prow":
			at := strings.TrimPrefix(w[2], "@")
			f.prow = true
			f.write(w[1]+"/started.json", `{"timestamp": 171450000`+at+`}`)
			f.write(w[1]+"/finished.json", `{"timestamp": 171450010`+at+`, "result": "FAILURE"}`)
			f.write(w[1]+"/artifacts/junit.xml", reportOf(w[3:]))
		case "move-source":
			to := filepath.Join(f.TempDir(), w[1])
			f.must(os.Rename(f.dir, to))
			f.dir = to
		case "delete":
			f.must(rundb.DeleteRun(f.Context(), f.st, f.project.ID, f.stored()[0].ID))
		default:
			f.write(w[0], reportOf(w[2:]))
		}
	}
}

// stored are the runs, oldest first.
func (f *reportFolder) stored() []historydb.Run {
	scope := historydb.Scope{ProjectID: f.project.ID, To: time.Now()}
	runs := storetest.Must(historydb.Runs(f.Context(), f.st, scope, historydb.RunFilter{Limit: 1000}))
	slices.Reverse(runs)
	return runs
}

// withSecrets puts a password in the names of a script's commonest files and folders.
func withSecrets(script string) string {
	return regexp.MustCompile(`(^|[ /])([jkrs]\b|1\.xml)`).ReplaceAllString(script, "${1}password=Zq8hunter$2")
}

func TestAFolderKnowsARunByItsReports(t *testing.T) {
	st, _ := storetest.New(t)
	// Each run is its name, and its passes and failures. "@" stands for the time in the name of one that was overwritten.
	for name, test := range map[string][2]string{
		"overwritten":                   {"j.xml < @1 a!; pass; j.xml < @2 a!; pass; j.xml < @3 a", "j.xml@ 0 1, j.xml@ 0 1, j.xml 1 0"},
		"overwritten with no time":      {"j.xml < a!; pass; j.xml < a; pass; j.xml < a!", "j.xml@ 0 1, j.xml@ 1 0, j.xml 0 1"},
		"overwritten within a second":   {"j.xml < @1 a!; pass; j.xml < @1 a", "j.xml@ 0 1, j.xml 1 0"},
		"a subfolder is rewritten":      {"r/1.xml < a!; r/2.xml < b; pass; r/1.xml < a; r/2.xml < b", "r@ 1 1, r 2 0"},
		"seen half-way":                 {"r/1.xml < @1 a; r/2.xml < @1 b!; pass; r/1.xml < @2 a; pass; r/2.xml < @2 b", "r@ 1 1, r 2 0"},
		"shards seen half-way":          {"1.xml < a!; 2.xml < b!; pass; 1.xml < a; pass; 2.xml < b", "(all)@ 0 2, (all) 2 0"},
		"shards wiped first":            {"1.xml < a!; 2.xml < b; pass; rm 2.xml; 1.xml < a; pass; 2.xml < b", "(all)@ 1 1, (all) 2 0"},
		"fewer files":                   {"r/1.xml < a; r/2.xml < b!; pass; r/1.xml < a c; pass; r/1.xml < a d", "r@ 1 1, r@ 2 0, r 2 0"},
		"a leftover is touched":         {"r/1.xml < a; r/2.xml < b!; pass; r/1.xml < a c; pass; touch r; pass; r/3.xml < e", "r@ 1 1, r 3 0"},
		"other names each time":         {"r/x.xml < a!; pass; rm r; r/y.xml < a", "r@ 0 1, r 1 0"},
		"being written":                 {"j.xml < a! …; pass; j.xml < a! b", "j.xml 1 1"},
		"repaired":                      {"j.xml < a! …; pass; j.xml < b a!", "j.xml 1 1"},
		"being overwritten":             {"j.xml < @1 a!; pass; j.xml < @2 …; pass; j.xml < @2 a", "j.xml@ 0 1, j.xml 1 0"},
		"being copied over":             {"j.xml < @1 a! b; pass; j.xml < @1 a! …; pass; j.xml < @1 a! b", "j.xml 1 1"},
		"killed, then overwritten":      {"j.xml < a! …; pass; j.xml < a b", "j.xml@ 0 1, j.xml 2 0"},
		"written under another name":    {"j.part < a! …; pass; rm j.part; j.xml < a! b", "j.xml 1 1"},
		"output that goes on":           {"log out.txt; pass; log out.txt more", "out.txt 0 1"},
		"touched":                       {"r/1.xml < a!; j.xml < a!; pass; touch r; touch j.xml", "j.xml 0 1, r 0 1"},
		"gzipped":                       {"j.xml < a!; r/1.xml < a!; pass; gzip j.xml; gzip r/1.xml", "j.xml.gz 0 1, r 0 1"},
		"archived":                      {"r/1.xml < a!; pass; zip r; rm r", "r.zip 0 1"},
		"archived beside itself":        {"r/1.xml < a!; pass; zip r; pass; zip r; pass; rm r", "r 0 1"},
		"renamed":                       {"r/1.xml < a!; j.xml < a; pass; mv r s; mv j.xml k.xml", "k.xml 1 0, s 0 1"},
		"renamed within its run":        {"r/1.xml < a!; pass; mv r/1.xml r/x/2.xml", "r 0 1"},
		"renamed, with a late shard":    {"r/2.xml < a!; pass; mv r s; s/1.xml < b; pass; s/3.xml < c", "s 2 1"},
		"renamed after a pass":          {"r/1.xml < a!; t/1.xml < a; pass; mv r ../away; pass; mv ../away s", "s 0 1, t 1 0"},
		"moved by copying":              {"r/1.xml < @1 a; pass; cp r s; rm r", "s 1 0"},
		"copied away with no time":      {"r/1.xml < ~1 a!; r/2.xml < b; s/1.xml < ~2 a; pass; cp r x; cp s y; rm r; rm s", "x 1 1, y 1 0"},
		"equal runs are copied away":    {"r/1.xml < ~1 a; s/1.xml < ~1 a; pass; cp r x; cp s y; rm r; rm s", "x 1 0, y 1 0"},
		"equal durations side by side":  {"r/1.xml < ~1 a; pass; cp r s", "r 1 0, s 1 0"},
		"equal durations each time":     {"1/j.xml < ~1 a; 2/j.xml < ~1 a; pass; rm 1; 3/j.xml < ~1 a; pass; rm 2; rm 3; 4/j.xml < ~1 a", "1 1 0, 2 1 0, 3 1 0, 4 1 0"},
		"one report of a run repeats":   {"r/1.xml < ~1 a; r/2.xml < ~1 b; pass; rm r; s/1.xml < ~1 a; s/3.xml < ~2 b", "r 2 0, s 2 0"},
		"no durations to know it by":    {"1/j.xml < a!; pass; rm 1; 2/j.xml < a!", "1 0 1, 2 0 1"},
		"shards are moved aside":        {"1.xml < a!; 2.xml < b; pass; mv 1.xml r/1.xml; mv 2.xml r/2.xml; 1.xml < a; 2.xml < b", "r 1 1, (all) 2 0"},
		"copied":                        {"r/1.xml < @1 a!; cp r s; pass; cp r t", "r 0 1"},
		"latest is a copy":              {"latest/j.xml < b; r1/j.xml < a; pass; r2/j.xml < a!; cp r2 latest; pass; r3/j.xml < c!; pass; cp r3 latest", "latest@ 1 0, r1 1 0, r2 0 1, r3 0 1"},
		"rotated":                       {"latest/j.xml < a!; pass; mv latest previous; latest/j.xml < a; pass; mv latest previous; latest/j.xml < a", "previous@ 0 1, previous 1 0, latest 1 0"},
		"rotated by copying":            {"new.xml < a!; pass; cp new.xml old.xml; new.xml < a; pass; cp new.xml old.xml; new.xml < a!", "old.xml@ 0 1, old.xml 1 0, new.xml 0 1"},
		"rotated across a pass":         {"latest/j.xml < a; pass; mv latest previous; pass; latest/j.xml < a", "previous 1 0, latest 1 0"},
		"two runs of equal bytes":       {"1/j.xml < a; pass; 2/j.xml < a; pass; rm 1; 3/j.xml < a", "1 1 0, 2 1 0, 3 1 0"},
		"a report is removed":           {"r/1.xml < a!; r/2.xml < b; pass; rm r/1.xml; pass; r/3.xml < c", "r 2 1"},
		"a report comes back":           {"r/1.xml < a!; r/2.xml < b; pass; rm r/1.xml; pass; r/1.xml < a!", "r 1 1"},
		"the source is moved":           {"r/1.xml < a!; pass; move-source unit; pass; r/1.xml < a", "r@ 0 1, r 1 0"},
		"the source is renamed":         {"r/1.xml < a!; pass; move-source other; s/1.xml < a; pass; mv r q", "q 0 1, s 1 0"},
		"a deleted run is renamed":      {"r/1.xml < a!; s/1.xml < a; pass; delete; mv r q; pass; q/2.xml < b", "s 1 0"},
		"a deleted run is overwritten":  {"j.xml < a!; pass; delete; j.xml < a", "j.xml 1 0"},
		"a deleted run has a leftover":  {"r/1.xml < a; r/2.xml < b!; pass; r/1.xml < a c; pass; delete; r/3.xml < d", "r 3 0"},
		"a cache replays a green shard": {"r/1.xml < @1 a; r/2.xml < @1 b!; pass; r/1.xml < @1 a; r/2.xml < @2 b", "r@ 1 1, r 2 0"},
	} {
		t.Run(name+", with secrets in its names", func(t *testing.T) {
			f := newReportFolder(t, st, strings.NewReplacer(" ", "-", ",", "").Replace(name)+"-2")
			f.do(withSecrets(test[0]) + "; pass")
			var got []string
			for _, run := range f.stored() {
				got = append(got, fmt.Sprint("run ", run.Passed, " ", run.Failed))
			}
			if want := regexp.MustCompile(`\S+( \d \d(,|$))`).ReplaceAllString(test[1], "run$1"); strings.Join(got, ", ") != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
		t.Run(name, func(t *testing.T) {
			f := newReportFolder(t, st, strings.NewReplacer(" ", "-", ",", "").Replace(name))
			f.do(test[0] + "; pass")
			var got []string
			for _, run := range f.stored() {
				got = append(got, fmt.Sprint(regexp.MustCompile(`@.*`).ReplaceAllString(run.Build, "@"), " ", run.Passed, " ", run.Failed))
				if (run.Result == "failure") != (run.Failed > 0) || run.Job != filepath.Base(f.dir) {
					t.Errorf("%s of %s is a %s", run.Build, run.Job, run.Result)
				}
			}
			if diff := cmp.Diff(test[1], strings.Join(got, ", ")); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestARunKeepsItsIDWhenItIsRenamedOrOverwritten(t *testing.T) {
	st, _ := storetest.New(t)
	f := newReportFolder(t, st, "shop")
	f.do("r/1.xml < @1 a!; pass")
	first := f.stored()[0]
	f.do("mv r s; pass; s/1.xml < @2 a; pass")
	if got := f.stored()[0]; got.ID != first.ID || !got.Started.Equal(first.Started) || got.Build != "s@2024-05-01T01:00:00Z" {
		t.Errorf("%+v became %+v", first, got)
	}
}

func TestAProwBuildFollowsItsFolder(t *testing.T) {
	st, _ := storetest.New(t)
	// Each run is its name and its failures.
	for name, test := range map[string][2]string{
		"renamed":              {"prow 1 @1 a!; pass; mv 1 1-old", "1-old 1"},
		"renamed back":         {"prow 1 @1 a!; pass; mv 1 1-old; pass; mv 1-old 1", "1 1"},
		"renumbered":           {"prow 1 @1 a!; pass; mv 1 2", "2 1"},
		"copied and deleted":   {"prow 1 @1 a!; prow 2 @2 a!; pass; cp 1 old; rm 1; old/artifacts/junit_2.xml < b!", "old 2, 2 1"},
		"its id is used again": {"prow 1 @1 a!; pass; mv 1 1-old; prow 1 @2 a! b!", "1-old 1, 1 2"},
		"rotated":              {"prow 1 @1 a!; pass; mv 1 last; prow 2 @2 a! b!; pass; mv 2 last", "last@1714500001 1, last 2"},
		"latest outlives it":   {"prow 1 @1 a!; cp 1 latest; pass; rm 1; pass; prow 2 @2 a! b!; cp 2 latest", "latest@1714500001 1, 2 2"},
		"another of its start": {"prow 1 @1 a!; pass; rm 1; prow 2 @1 a!; pass; rm 2; prow x @1 a! b!", "1 1, 2 1, x 2"},
		"deleted":              {"prow 1 @1 a!; prow 2 @2 a!; pass; delete; mv 1 1-old", "2 1"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newReportFolder(t, st, strings.ReplaceAll(name, " ", "-"))
			f.do(test[0] + "; pass; pass")
			var got []string
			for _, run := range f.stored() {
				got = append(got, fmt.Sprint(run.Build, " ", run.Failed))
			}
			if diff := cmp.Diff(test[1], strings.Join(got, ", ")); diff != "" {
				t.Error(diff)
			}
		})
	}
}
