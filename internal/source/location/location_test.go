package location_test

import (
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/source/location"
	"github.com/flakeline/flakeline/internal/testkit/sourcetest"
	"github.com/flakeline/flakeline/internal/text/glob"
)

type files = sourcetest.Files

var (
	junit   = sourcetest.JUnit
	junitAt = sourcetest.JUnitAt
	noon    = time.Date(2024, 6, 1, 12, 0, 0, 0, time.UTC)
)

const bucketRoot = "gs://" + sourcetest.BucketName

func pass(t *testing.T, memory *sourcetest.Memory, where string, options source.Options) sourcetest.Outcome {
	t.Helper()
	opened, err := location.Open(t.Context(), where, options, memory.Env())
	if err != nil {
		t.Fatal(err)
	}
	if closer, ok := opened.(io.Closer); ok {
		defer closer.Close()
	}
	outcome, err := memory.Pass(t.Context(), opened, options.Now)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func firstPass(t *testing.T, where string, options source.Options) *sourcetest.Memory {
	t.Helper()
	memory := sourcetest.NewMemory()
	pass(t, memory, where, options)
	return memory
}

// wantStored compares the builds, in order, each as "job/id result report...". A report with a problem ends in !.
func wantStored(t *testing.T, memory *sourcetest.Memory, want ...string) {
	t.Helper()
	var got []string
	for _, build := range memory.Builds() {
		line := fmt.Sprintf("%s/%s %s", build.Job, build.Build, build.Result)
		for _, path := range slices.Sorted(maps.Keys(build.Reports)) {
			if line += " " + path; build.Reports[path].Problem != "" {
				line += "!"
			}
		}
		got = append(got, line)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAWrongLocationGetsOneLine(t *testing.T) {
	for where, want := range map[string]string{
		"":                                 "the source is empty",
		"no/such/folder":                   "no/such/folder: no such file or folder",
		"gs://":                            "not the name of a bucket",
		"gs://My Bucket/logs":              `"My Bucket" is not the name of a bucket`,
		"gs://bucket/logs/ci-*":            "choose jobs with --job",
		"gs:/bucket":                       "gs:/bucket: not a folder or a gs://BUCKET/PREFIX address",
		"s3://key:secret@bucket/logs?x=sh": "s3://bucket/logs: not a folder",
		"https://prow.example/view/gs/bucket/logs/job/1/": "try gs://bucket/logs/job/1",
	} {
		if _, err := location.Resolve(where, source.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", where, err, want)
		}
	}
}

func TestAWrongOptionIsNamed(t *testing.T) {
	for want, options := range map[string]source.Options{
		`layout "flat"`: {Layout: "flat"}, `job pattern "ci-["`: {Jobs: glob.Filter{Exclude: []string{"ci-["}}}, "Prow URL": {ProwURL: "prow.example"},
	} {
		if _, err := location.Open(t.Context(), t.TempDir(), options, source.Env{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestNothingToRead(t *testing.T) {
	dir, other := t.TempDir(), files{"logs/app/today.txt": "hello", "pom.xml": "<project></project>"}
	other.Write(t, dir)
	sourcetest.NewBucket(t).Upload(noon, files{"photos/1.png": "x"})
	for _, where := range []string{t.TempDir(), dir, filepath.Join(dir, "pom.xml"), bucketRoot, bucketRoot + "/logs/typo", bucketRoot + "/pr-logs/directory/typo"} {
		opened, err := location.Open(t.Context(), where, source.Options{}, source.Env{})
		if opened != nil || err == nil || !strings.HasPrefix(err.Error(), where+": nothing to read: ") {
			t.Errorf("%s: got %v", where, err)
		}
	}
	if _, err := location.Open(t.Context(), "gs://absent", source.Options{}, source.Env{}); err == nil || err.Error() != "gs://absent: no such bucket" {
		t.Error(err)
	}
}
