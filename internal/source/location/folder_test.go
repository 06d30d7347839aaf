package location_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/testkit/sourcetest"
	"github.com/flakeline/flakeline/internal/text/glob"
)

func plainFolder(t *testing.T, tree files) string {
	dir := filepath.Join(t.TempDir(), "unit")
	tree.Write(t, dir)
	return dir
}

func TestPlainFolderLayouts(t *testing.T) {
	for _, test := range []struct {
		name, layout string
		tree         files
		note         string
		want         []string
	}{
		{"subfolders", "", files{"run-10/a.xml": junit("a!"), "run-9/x/result": junit("a"), "run-9/pom.xml": "<project/>\n", "docs/a.md": "# a", "logs/x/1.txt": "x"},
			"each subfolder with reports is a run (2)", []string{"unit/run-9 success run-9/x/result", "unit/run-10 failure run-10/a.xml"}},
		{"repeated tests", "", files{"10.xml": junit("a", "b", "c"), "9.xml": junit("a!", "a", "b")},
			"repeat the same tests", []string{"unit/9.xml success 9.xml", "unit/10.xml success 10.xml"}},
		{"report time before name", "", files{"a.xml": junitAt("2024-02-01T00:00:00", "a"), "b10.xml": junitAt("2024-01-01T00:00:00", "a"), "b9.xml": junitAt("2024-01-01T00:00:00", "a")},
			"ordered by report time", []string{"unit/b9.xml success b9.xml", "unit/b10.xml success b10.xml", "unit/a.xml success a.xml"}},
		{"shards that share hooks and skips", "", files{"1.xml": junit("[BeforeSuite]", "AfterSuite", "a", "b?"), "2.xml": junit("[BeforeSuite]", "AfterSuite", "a?", "b")},
			"shards of one run", []string{"unit/(all) success 1.xml 2.xml"}},
		{"a rerun of the failures", "", files{"again.xml": junit("b"), "first.xml": junit("a", "b!")},
			"shards of one run", []string{"unit/(all) success again.xml first.xml"}},
		{"bad files are never green", "", files{"1/a.xml": junit("a"), "1/b.xml": "", "2/cut": "<testsuite>\n", "3/a.xml": junit()},
			"subfolder", []string{"unit/1 unfinished 1/a.xml 1/b.xml!", "unit/2 unfinished 2/cut!", "unit/3 unfinished 3/a.xml"}},
		{"told to be runs", "runs", files{"1.xml": junit("a"), "2.xml": junit("b")},
			"each loose report is a run (2)", []string{"unit/1.xml success 1.xml", "unit/2.xml success 2.xml"}},
		{"told to be shards", "shards", files{"1.xml": junit("a!", "b"), "m/2.xml": junit("a")},
			"all reports are shards", []string{"unit/(all) success 1.xml m/2.xml"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			dir, memory, options := plainFolder(t, test.tree), sourcetest.NewMemory(), source.Options{Layout: test.layout}
			if notes := pass(t, memory, dir, options).Notes; len(notes) != 1 || !strings.Contains(notes[0], test.note) {
				t.Errorf("notes %q, want %q", notes, test.note)
			}
			if again := pass(t, memory, dir, options); len(again.Deliveries) > 0 {
				t.Errorf("a second pass delivered %+v", again.Deliveries[0])
			}
			wantStored(t, memory, test.want...)
		})
	}
}

func TestNamesOrderRunsWhateverTheFilesTimes(t *testing.T) {
	dir, memory := filepath.Join(t.TempDir(), "unit"), sourcetest.NewMemory()
	random := rand.New(rand.NewPCG(1, 2))
	starts := map[string]time.Time{}
	for arriving := range slices.Chunk(random.Perm(40), 5) {
		for _, number := range arriving {
			name := fmt.Sprintf("run%d.xml", number)
			files{name: junit("a")}.Write(t, dir)
			at := noon.Add(time.Duration(random.IntN(3)) * time.Hour)
			if err := os.Chtimes(filepath.Join(dir, name), at, at); err != nil {
				t.Fatal(err)
			}
		}
		if got := len(pass(t, memory, dir, source.Options{}).Deliveries); got != len(arriving) {
			t.Fatalf("%d deliveries", got)
		}
		for _, build := range memory.Builds() {
			if earlier, known := starts[build.Build]; known && !earlier.Equal(build.Started) {
				t.Fatalf("%s moved", build.Build)
			}
			starts[build.Build] = build.Started
		}
	}
	for number := range 39 {
		if !starts[fmt.Sprintf("run%d.xml", number)].Before(starts[fmt.Sprintf("run%d.xml", number+1)]) {
			t.Errorf("run %d is not before the next", number)
		}
	}
}

func TestNothingCountsTwice(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 3))
		pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
		dir, memory := t.TempDir(), sourcetest.NewMemory()
		for step := range 12 {
			name := pick("", "", "", "x/", "y/") + pick("1", "2", "3", "4", "5", "6") + ".xml"
			// A change of size shows even where file times are coarse.
			files{name: strings.Repeat("\n", step) + junit(pick("a", "b", "c", "d", "e", "f"))}.Write(t, dir)
			if random.IntN(5) == 0 && !strings.Contains(name, "/") {
				pass(t, memory, filepath.Join(dir, name), source.Options{})
			}
			pass(t, memory, dir, source.Options{Layout: pick("auto", "auto", "auto", "runs", "shards")})
			if got := memory.Totals().Passed; got != step+1 {
				t.Fatalf("seed %d, step %d: %d attempts from %d reports", seed, step, got, step+1)
			}
		}
	}
}

func TestRunsOutliveTheirFiles(t *testing.T) {
	dir := plainFolder(t, files{"1.xml": junit("a"), "2.xml": junit("a")})
	memory := firstPass(t, dir, source.Options{})
	if err := os.Remove(filepath.Join(dir, "1.xml")); err != nil {
		t.Fatal(err)
	}
	files{"3.xml": junit("a!")}.Write(t, dir)
	pass(t, memory, dir, source.Options{})
	wantStored(t, memory, "unit/1.xml success 1.xml", "unit/2.xml success 2.xml", "unit/3.xml failure 3.xml")
}

func TestALateShardCompletesItsRun(t *testing.T) {
	dir := plainFolder(t, files{"1/a.xml": junitAt("2024-06-01T12:00:00Z", "a")})
	memory := firstPass(t, dir, source.Options{})
	files{"1/b.xml": junitAt("2024-06-01T11:00:00Z", "b!")}.Write(t, dir)
	delivery := pass(t, memory, dir, source.Options{}).Deliveries[0]
	wantStored(t, memory, "unit/1 failure 1/a.xml 1/b.xml")
	if len(delivery.Reports) != 1 || !delivery.Run.Started.Equal(noon) {
		t.Errorf("%+v", delivery)
	}
}

func TestOneFileAndTheOptions(t *testing.T) {
	dir := plainFolder(t, files{"new.xml": junitAt("2024-06-02", "a"), "old.xml": junitAt("2024-05-01", "a")})
	wantStored(t, firstPass(t, filepath.Join(dir, "old.xml"), source.Options{}), "unit/old.xml success old.xml")
	wantStored(t, firstPass(t, dir, source.Options{JobName: "nightly", Since: noon}), "nightly/new.xml success new.xml")
	wantStored(t, firstPass(t, dir, source.Options{Jobs: glob.Filter{Exclude: []string{"u*"}}}))
}
