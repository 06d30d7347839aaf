package location_test

import (
	"archive/zip"
	"io"
	"maps"
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/testkit/sourcetest"
)

const (
	goLog    = "=== RUN   TestA\n--- FAIL: TestA (0.00s)\nFAIL\tp\t0.1s\n"
	specJSON = `[{"SuiteDescription": "suite", "SpecReports": [{"LeafNodeType": "It", "LeafNodeText": "a", "State": "passed", "NumAttempts": 2}]}]`
)

func zipOf(t *testing.T, name, content string) string {
	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	file, err := archive.Create(name)
	if err == nil {
		_, err = io.WriteString(file, content)
	}
	if err != nil || archive.Close() != nil {
		t.Fatal(err)
	}
	return packed.String()
}

func TestAFolderHoldsAnyFormatAndArchives(t *testing.T) {
	dir, memory := plainFolder(t, files{
		"1/out": strings.Repeat("building\n", 10_000) + goLog, "2/all.zip": zipOf(t, "x/junit.xml", junit("a")), "2/other.zip": zipOf(t, "x.txt", "x"),
		"3/cut.zip": "PK\x03\x04", "4/quiet.txt": "ok  \tp\t0.1s\n",
	}), sourcetest.NewMemory()
	pass(t, memory, dir, source.Options{})
	wantStored(t, memory, "unit/1 failure 1/out", "unit/2 success 2/all.zip/x/junit.xml", "unit/3 unfinished 3/cut.zip!", "unit/4 success 4/quiet.txt")
	if again := pass(t, memory, dir, source.Options{}); len(again.Deliveries) > 0 {
		t.Errorf("a second pass delivered %+v", again.Deliveries[0])
	}
}

func TestLooseFilesOfOneRunInTwoFormatsCountOnce(t *testing.T) {
	memory := firstPass(t, plainFolder(t, files{"ginkgo.json": specJSON, "junit.xml": junit("[It] a")}), source.Options{})
	wantStored(t, memory, "unit/(all) success ginkgo.json junit.xml")
	if got := memory.Totals(); got != (ci.Totals{Passed: 1, Failed: 1}) {
		t.Error(got)
	}
}

func TestABuildsLogCountsUntilItHasAReport(t *testing.T) {
	inFolderAndBucket(t, func(t *testing.T, root string, put func(files)) {
		memory := sourcetest.NewMemory()
		for _, step := range []struct {
			arriving files
			stored   string
			totals   ci.Totals
		}{
			{files{"started.json": startedAt(noon), "build-log.txt": goLog, "artifacts/results.json": `{"nodes": 3}`}, "build-log.txt", ci.Totals{Failed: 1}},
			{files{"artifacts/junit.xml": junit("[It] a")}, "artifacts/junit.xml", ci.Totals{Passed: 1}},
			{files{"artifacts/ginkgo.json": specJSON}, "artifacts/ginkgo.json artifacts/junit.xml", ci.Totals{Passed: 1, Failed: 1}},
		} {
			tree := files{}
			for name, content := range step.arriving {
				tree["logs/ci/1/"+name] = content
			}
			put(tree)
			pass(t, memory, root, source.Options{})
			wantStored(t, memory, "ci/1 unfinished "+step.stored)
			if log, stored := memory.Builds()[0].Reports["build-log.txt"]; memory.Totals() != step.totals || stored && !log.FromLog {
				t.Errorf("with %s: %+v, %+v", step.stored, memory.Totals(), log)
			}
		}
	})
}

func TestJUnitUnderAnotherNameCountsUnlessItIsACopy(t *testing.T) {
	inFolderAndBucket(t, func(t *testing.T, root string, put func(files)) {
		put(files{"logs/ci/1/started.json": startedAt(noon), "logs/ci/1/artifacts/junit_runner.xml": junit("up"),
			"logs/ci/1/artifacts/TEST-shop.CartTest.xml": junit("adds!"), "logs/ci/1/artifacts/TEST-all.xml": junit("up")})
		if got := firstPass(t, root, source.Options{}).Totals(); got != (ci.Totals{Passed: 1, Failed: 1}) {
			t.Error(got)
		}
	})
}

func TestOtherArtifactsAreNotDownloaded(t *testing.T) {
	bucket, tree := sourcetest.NewBucket(t), builds(noon, "logs/ci/1")
	maps.Copy(tree, files{"logs/ci/1/build-log.txt": goLog, "logs/ci/1/artifacts/pods.json": "{}", "logs/ci/1/artifacts/kubelet.log": "x", "logs/ci/1/artifacts/x.tap": "1..1\nok 1\n"})
	bucket.Upload(noon, tree)
	wantStored(t, firstPass(t, bucketRoot, source.Options{}), "ci/1 success artifacts/junit.xml artifacts/x.tap")
	requests := bucket.Requests()
	for name, want := range map[string]int{"x.tap": 1, "build-log.txt": 0, "pods.json": 0, "kubelet.log": 0} {
		if got := holding(requests, name); len(got) != want {
			t.Errorf("%s: %q", name, got)
		}
	}
}
