package location_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/testkit/sourcetest"
)

func startedAt(at time.Time) string { return fmt.Sprintf(`{"timestamp": %d}`, at.Unix()) }

func finishedAs(result string) string {
	return fmt.Sprintf(`{"timestamp": %d, "result": %q}`, noon.Unix(), result)
}

// builds are green builds with one report, that began at the given time.
func builds(began time.Time, dirs ...string) files {
	tree := files{}
	for _, dir := range dirs {
		tree[dir+"/started.json"], tree[dir+"/finished.json"], tree[dir+"/artifacts/junit.xml"] = startedAt(began), finishedAs("SUCCESS"), junit("a")
	}
	return tree
}

// inFolderAndBucket runs test on an empty folder and on an empty bucket.
func inFolderAndBucket(t *testing.T, test func(t *testing.T, root string, put func(files))) {
	t.Run("folder", func(t *testing.T) {
		dir := t.TempDir()
		test(t, dir, func(tree files) { tree.Write(t, dir) })
	})
	t.Run("bucket", func(t *testing.T) {
		bucket := sourcetest.NewBucket(t)
		test(t, bucketRoot, func(tree files) { bucket.Upload(noon, tree) })
	})
}

func wholeBucket(pointers bool) files {
	tree := builds(noon, "site/logs/ci-a/1", "site/logs/ci-a/2", "site/logs/ci-b/1", "site/pr-logs/pull/o_r/7/pull-a/3", "site/pr-logs/pull/8/pull-a/4",
		"site/pr-logs/pull/batch/pull-a/5", "site/pr-logs/pull/o_r/batch/pull-b/6")
	maps.Copy(tree, files{
		"junit.xml": junit("x"), "site/logs/ci-a/latest-build.txt": "2", "site/logs/ci-a/junit.xml": junit("x"), "site/logs/ci-a/notes/junit.xml": junit("x"),
		"site/logs/ci-a/1/artifacts/step/finished.json": finishedAs("FAILURE"),
	})
	if pointers {
		maps.Copy(tree, files{
			"site/pr-logs/directory/pull-a/3.txt":            "gs://original/pr-logs/pull/o_r/7/pull-a/3 \n",
			"site/pr-logs/directory/pull-a/4.txt":            bucketRoot + "/site/pr-logs/pull/8/pull-a/4",
			"site/pr-logs/directory/pull-a/9.txt":            bucketRoot + "/site/pr-logs/pull/8/pull-a/9",
			"site/pr-logs/directory/pull-a/latest-build.txt": "4",
		})
	}
	return tree
}

func names(memory *sourcetest.Memory) string {
	var names []string
	for _, build := range memory.Builds() {
		names = append(names, fmt.Sprintf("%s/%s:%.3s", build.Job, build.Build, build.Kind))
	}
	return strings.Join(names, " ")
}

func TestAnyPartOfABucketIsASource(t *testing.T) {
	const periodic, pulls = "ci-a/1:per ci-a/2:per ci-b/1:per", "pull-a/3:pre pull-a/4:pre pull-a/5:bat pull-b/6:bat"
	for _, pointers := range []bool{true, false} {
		parts := map[string]string{
			"": periodic + " " + pulls, "site/": periodic + " " + pulls, "site/logs": periodic, "site/logs/ci-a": "ci-a/1:per ci-a/2:per", "site/logs/ci-a/2": "ci-a/2:per",
			"site/pr-logs": pulls, "site/pr-logs/pull": pulls, "site/pr-logs/pull/o_r": "pull-a/3:pre pull-b/6:bat", "site/pr-logs/pull/o_r/7": "pull-a/3:pre",
			"site/pr-logs/pull/8": "pull-a/4:pre", "site/pr-logs/pull/8/pull-a": "pull-a/4:pre", "site/pr-logs/pull/8/pull-a/4": "pull-a/4:pre", "site/pr-logs/pull/batch": "pull-a/5:bat",
		}
		if pointers {
			parts["site/pr-logs/directory"], parts["site/pr-logs/directory/pull-a"] = "pull-a/3:pre pull-a/4:pre", "pull-a/3:pre pull-a/4:pre"
		}
		inFolderAndBucket(t, func(t *testing.T, root string, put func(files)) {
			put(wholeBucket(pointers))
			for part, want := range parts {
				memory := firstPass(t, root+"/"+part, source.Options{Now: noon})
				if totals := memory.Totals(); names(memory) != want || totals.Passed != len(memory.Builds()) {
					t.Errorf("%q, pointers %v: got %s with %+v, want %s", part, pointers, names(memory), totals, want)
				}
				if again := pass(t, memory, root+"/"+part, source.Options{Now: noon}); len(again.Deliveries) > 0 {
					t.Errorf("%q: a second pass delivered %+v", part, again.Deliveries[0])
				}
			}
		})
	}
}

func TestAFolderOfSeveralTrees(t *testing.T) {
	dir := t.TempDir()
	builds(noon, "east/logs/a/1", "west/logs/a/1", "west/logs/a/2", "copied/b/3", "copied/more/logs/c/4", "scraps/sample").Write(t, dir)
	memory := sourcetest.NewMemory()
	notes := strings.Join(pass(t, memory, dir, source.Options{}).Notes, "\n")
	if got := names(memory); got != "a/1:per a/2:per b/3:per c/4:per scraps/sample:per" {
		t.Error(got)
	}
	if !strings.Contains(notes, "west/logs/a/1") {
		t.Errorf("the notes do not name what was left out: %s", notes)
	}
}

func TestALoneBuildTakesItsNamesFromProwJob(t *testing.T) {
	dir := t.TempDir()
	files{"prowjob.json": `{"spec": {"job": "e2e"}, "status": {"build_id": "42", "state": "success"}}`}.Write(t, dir)
	memory := firstPass(t, dir, source.Options{})
	wantStored(t, memory, "e2e/42 success")
	if memory.Builds()[0].Started.IsZero() {
		t.Error("no start")
	}
}

func TestABuildIsCompletedOnLaterPasses(t *testing.T) {
	inFolderAndBucket(t, func(t *testing.T, root string, put func(files)) {
		memory := sourcetest.NewMemory()
		for _, step := range []struct {
			arrive          files
			stored, excerpt string
			delivered       int
		}{
			{files{"started.json": startedAt(noon)}, "unfinished", "", 0},
			{files{"finished.json": `{"timest`}, "unfinished finished.json!", "", 1},
			{files{"finished.json": finishedAs("FAILURE"), "side-build-log.txt": "bye", "test-build-log.txt": "panic: boom"}, "failure", "panic: boom", 0},
			{files{"a/b/junit_1.xml": junit("a"), "a/test.xml": "<data/>\n", "other.xml": junit("x"), "junit_2.xml": "<testsuite>"}, "failure a/b/junit_1.xml junit_2.xml!", "panic: boom", 2},
			{files{"junit_2.xml": junit("b!"), "junit_2.xml.gz": "a copy"}, "failure a/b/junit_1.xml junit_2.xml", "", 1},
		} {
			for name, content := range step.arrive {
				put(files{"logs/job/1/" + name: content})
			}
			outcome := pass(t, memory, root, source.Options{Now: noon})
			wantStored(t, memory, "job/1 "+step.stored)
			if got := outcome.Deliveries[0]; len(got.Reports) != step.delivered || got.LogExcerpt != step.excerpt || got.Settled {
				t.Errorf("at %q: got %+v", step.stored, got)
			}
		}
	})
}

func TestOnlyAFailureHasAnExcerpt(t *testing.T) {
	dir := t.TempDir()
	files{
		"logs/job/1/finished.json": finishedAs("aborted"), "logs/job/1/build-log.txt": "panic: stopped",
		"logs/job/2/prowjob.json": `{"status": {"state": "error", "description": "Pod scheduling timeout."}}`,
	}.Write(t, dir)
	var got []string
	for _, build := range firstPass(t, dir, source.Options{}).Builds() {
		got = append(got, string(build.Result)+": "+build.LogExcerpt)
	}
	if diff := cmp.Diff([]string{"aborted: ", "failure: Pod scheduling timeout."}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAReasonIsNoLineOfAGreenBuild(t *testing.T) {
	const usual = "ERROR: cannot reach the metrics server\n"
	inFolderAndBucket(t, func(t *testing.T, root string, put func(files)) {
		memory := sourcetest.NewMemory()
		put(builds(noon, "logs/job/1"))
		put(files{"logs/job/1/build-log.txt": usual})
		// By the second pass the green build has settled, and a bucket's listing leaves it out.
		for day, id := range []string{"2", "3"} {
			put(files{"logs/job/" + id + "/finished.json": finishedAs("FAILURE"), "logs/job/" + id + "/build-log.txt": "the chart is invalid\n" + usual})
			deliveries := pass(t, memory, root, source.Options{Now: noon.AddDate(0, 0, 3+day)}).Deliveries
			if got := deliveries[len(deliveries)-1]; got.Run.Build != id || got.LogExcerpt != "the chart is invalid" {
				t.Errorf("build %s has the reason %q", got.Run.Build, got.LogExcerpt)
			}
		}
	})
}

func TestLinks(t *testing.T) {
	bucket, dir := sourcetest.NewBucket(t), filepath.Join(t.TempDir(), "copy")
	tree := files{
		"logs/a b/1/prowjob.json": `{"status": {"url": "https://deck.example/1"}}`, "logs/a b/2/finished.json": `{"metadata": {"run_url": "https://ci.example/2"}}`,
		"logs/a b/3/prowjob.json": `{"status": {"url": "javascript:alert(1)"}}`,
	}
	bucket.Upload(noon, tree)
	tree.Write(t, dir)
	for _, test := range [][3]string{
		{bucketRoot, "", "https://console.cloud.google.com/storage/browser/ci-bucket/logs/a%20b/3"},
		{bucketRoot, "https://prow.example/", "https://prow.example/view/gs/ci-bucket/logs/a%20b/3"},
		{dir, "", ""},
		{dir, "https://prow.example", "https://prow.example/view/gs/copy/logs/a%20b/3"},
		{dir, "https://prow.example/view/gs/real", "https://prow.example/view/gs/real/logs/a%20b/3"},
	} {
		got := map[string]string{}
		for _, build := range firstPass(t, test[0], source.Options{ProwURL: test[1]}).Builds() {
			got[build.Build] = build.URL
		}
		if diff := cmp.Diff(map[string]string{"1": "https://deck.example/1", "2": "https://ci.example/2", "3": test[2]}, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestAFolderNeverSettles(t *testing.T) {
	dir, options := t.TempDir(), source.Options{Now: noon.AddDate(99, 0, 0)}
	builds(noon, "logs/job/1").Write(t, dir)
	memory := firstPass(t, dir, options)
	old := filepath.Join(dir, "logs/job/1/artifacts/junit.xml")
	if err := os.Rename(old, strings.Replace(old, "junit.xml", "junit_1.xml", 1)); err != nil {
		t.Fatal(err)
	}
	pass(t, memory, dir, options)
	wantStored(t, memory, "job/1 success artifacts/junit_1.xml")
}

func TestABuildKeepsTheFailuresOfFilesThatAreRemovedOrOverwritten(t *testing.T) {
	dir, memory := t.TempDir(), sourcetest.NewMemory()
	files{"logs/job/1/finished.json": finishedAs("FAILURE"), "logs/job/1/build-log.txt": goLog,
		"logs/job/1/junit_1.xml": junit("a!"), "logs/job/1/junit_2.xml": junit("b!"), "logs/job/1/junit_3.xml": junit("c!")}.Write(t, dir)
	pass(t, memory, dir, source.Options{})
	files{"logs/job/1/junit_2.xml": junit("b"), "logs/job/1/junit_3.xml": junit("c!", "d")}.Write(t, dir)
	for _, name := range []string{"junit_1.xml", "junit_2.xml", "junit_3.xml"} {
		if err := os.Remove(filepath.Join(dir, "logs/job/1", name)); err != nil {
			t.Fatal(err)
		}
		pass(t, memory, dir, source.Options{})
		wantStored(t, memory, "job/1 failure junit_1.xml junit_2.xml junit_2.xml (overwritten) junit_3.xml")
		if got := memory.Totals(); got.Failed != 3 || got.Passed != 2 {
			t.Errorf("without %s: %+v", name, got)
		}
	}
}

func TestAFileThatMayNotBeReadIsAProblemUntilItMay(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root may read every file")
	}
	for want, tree := range map[string]files{
		"job/1 success artifacts/junit.xml":      builds(noon, "job/1"),
		"job/1 unfinished 1/artifacts/junit.xml": {"job/1/artifacts/junit.xml": junit("a")},
	} {
		dir := t.TempDir()
		tree.Write(t, dir)
		chmod := func(mode os.FileMode) {
			if err := os.Chmod(filepath.Join(dir, "job/1/artifacts/junit.xml"), mode); err != nil {
				t.Fatal(err)
			}
		}
		chmod(0)
		memory := firstPass(t, dir+"/job", source.Options{})
		wantStored(t, memory, want+"!")
		if again := pass(t, memory, dir+"/job", source.Options{}); len(again.Deliveries) > 0 {
			t.Errorf("a second pass delivered %+v", again.Deliveries[0])
		}
		chmod(0o600)
		pass(t, memory, dir+"/job", source.Options{})
		wantStored(t, memory, strings.Replace(want, "unfinished", "success", 1))
	}
}
