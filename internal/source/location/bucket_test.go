package location_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fsouza/fake-gcs-server/fakestorage"
	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/testkit/sourcetest"
	"github.com/flakeline/flakeline/internal/text/glob"
)

func holding(requests []string, part string) []string {
	return slices.DeleteFunc(slices.Clone(requests), func(request string) bool { return !strings.Contains(request, part) })
}

func TestFiltersApplyBeforeBuildsAreListed(t *testing.T) {
	bucket := sourcetest.NewBucket(t)
	bucket.Upload(noon, wholeBucket(true))
	memory := firstPass(t, bucketRoot+"/site", source.Options{Jobs: glob.Filter{Include: []string{"ci-*", "pull-b"}, Exclude: []string{"*-a"}}})
	if got := names(memory); got != "ci-b/1:per pull-b/6:bat" {
		t.Error(got)
	}
	requests := bucket.Requests()
	if wasted := slices.Concat(holding(requests, "-a/"), holding(requests, "/7/"), holding(requests, "/8/")); len(wasted) > 0 {
		t.Error(wasted)
	}
}

func TestBuildsSettle(t *testing.T) {
	bucket, memory := sourcetest.NewBucket(t), sourcetest.NewMemory()
	bucket.Upload(noon, builds(noon, "logs/job/1"))
	bucket.Upload(noon, files{"logs/job/2/started.json": startedAt(noon)})
	pass(t, memory, bucketRoot, source.Options{Now: noon})
	for _, step := range []struct {
		after    time.Duration
		settles  []string
		requests []string
	}{
		{time.Hour, nil, []string{"list logs/job/1/", "list logs/job/2/"}},
		{4 * time.Hour, []string{"1"}, []string{"get logs/job/1/finished.json", "get logs/job/1/started.json", "list logs/job/1/", "list logs/job/2/"}},
		{23 * time.Hour, nil, []string{"list logs/job/2/"}},
		{24 * time.Hour, []string{"2"}, []string{"get logs/job/2/started.json", "list logs/job/2/"}},
		{25 * time.Hour, nil, nil},
	} {
		bucket.Requests()
		var settled, requests []string
		for _, delivery := range pass(t, memory, bucketRoot, source.Options{Now: noon.Add(step.after)}).Deliveries {
			if settled = append(settled, delivery.Run.Build); !delivery.Settled {
				t.Errorf("after %v: delivered %+v", step.after, delivery)
			}
		}
		for _, request := range bucket.Requests() {
			if strings.Count(request, "/") > 2 {
				requests = append(requests, request)
			}
		}
		if diff := cmp.Diff(step.settles, settled) + cmp.Diff(step.requests, requests); diff != "" {
			t.Errorf("after %v: %s", step.after, diff)
		}
	}
	wantStored(t, memory, "job/1 success artifacts/junit.xml", "job/2 unfinished")
}

func TestABuildThatRunsForDaysIsWatchedToItsEnd(t *testing.T) {
	bucket, memory := sourcetest.NewBucket(t), sourcetest.NewMemory()
	bucket.Upload(noon, files{"logs/job/1/started.json": startedAt(noon), "logs/job/1/prowjob.json": `{"spec": {"decoration_config": {"timeout": "48h0m0s"}}}`})
	for _, hours := range []time.Duration{0, 30, 40} {
		pass(t, memory, bucketRoot, source.Options{Now: noon.Add(hours * time.Hour)})
	}
	bucket.Upload(noon.Add(45*time.Hour), builds(noon, "logs/job/1"))
	pass(t, memory, bucketRoot, source.Options{Now: noon.Add(50 * time.Hour)})
	wantStored(t, memory, "job/1 success artifacts/junit.xml")

	bucket.Upload(noon.Add(60*time.Hour), files{"logs/job/1/artifacts/junit_late.xml": junit("b")})
	pass(t, memory, bucketRoot, source.Options{Now: noon.Add(70 * time.Hour), Recheck: true})
	wantStored(t, memory, "job/1 success artifacts/junit.xml artifacts/junit_late.xml")
}

func TestSince(t *testing.T) {
	bucket, memory := sourcetest.NewBucket(t), sourcetest.NewMemory()
	day := func(n int) time.Time { return noon.AddDate(0, 0, n-200) }
	for id := 101; id <= 200; id++ {
		bucket.Upload(day(id), files{fmt.Sprintf("logs/job/%d/started.json", id): startedAt(day(id))})
	}
	// Out of order, within the streak.
	bucket.Upload(noon, files{"logs/job/190/started.json": startedAt(noon)})
	passSince := func(since time.Time, wantBuilds int) []string {
		t.Helper()
		bucket.Requests()
		pass(t, memory, bucketRoot, source.Options{Since: since, Now: noon})
		if got := len(memory.Builds()); got != wantBuilds {
			t.Fatalf("since %v: %d builds, want %d", since, got, wantBuilds)
		}
		return holding(bucket.Requests(), "get ")
	}
	if reads := passSince(day(198), 4); len(reads) > 50 {
		t.Errorf("the first pass read %d files", len(reads))
	}
	if reads := passSince(day(198), 4); len(reads) > 0 {
		t.Errorf("the second pass read %v", reads)
	}
	// A counter that was reset, below many more old builds.
	bucket.Upload(noon, files{"logs/job/1/started.json": startedAt(noon)})
	for id := 50; id < 95; id++ {
		bucket.Upload(noon, files{fmt.Sprintf("logs/job/%d/finished.json", id): startedAt(day(id))})
	}
	passSince(day(198), 5)
	passSince(day(181), 21)
	passSince(time.Time{}, 146)
}

func TestSinceInAFolderIsExact(t *testing.T) {
	dir := t.TempDir()
	builds(noon, "logs/job/1").Write(t, dir)
	for id := 2; id < 50; id++ {
		builds(noon.AddDate(-1, 0, 0), fmt.Sprint("logs/job/", id)).Write(t, dir)
	}
	if got := names(firstPass(t, dir, source.Options{Since: noon})); got != "job/1:per" {
		t.Error(got)
	}
}

func TestPointers(t *testing.T) {
	bucket := sourcetest.NewBucket(t)
	bucket.Upload(noon, builds(noon, "pr-logs/pull/7/job/1", "pr-logs/pull/7/job/2"))
	bucket.Upload(noon.AddDate(0, -1, 0), files{"pr-logs/directory/job/1.txt": bucketRoot + "/pr-logs/pull/7/job/1"})
	bucket.Upload(noon.Add(time.Hour), files{"pr-logs/directory/job/3.txt": "gs://other/pr-logs/pull/../../secret/1"})
	bucket.CreateObject(fakestorage.Object{ObjectAttrs: fakestorage.ObjectAttrs{
		BucketName: sourcetest.BucketName, Name: "pr-logs/directory/job/2.txt", Metadata: map[string]string{"link": bucketRoot + "/pr-logs/pull/7/job/2"},
	}})
	memory := firstPass(t, bucketRoot, source.Options{Since: noon.AddDate(0, 0, -14)})
	wantStored(t, memory, "job/2 success artifacts/junit.xml", "job/3 unfinished 3.txt!")
	requests := bucket.Requests()
	if wasted := slices.Concat(holding(requests, "job/1"), holding(requests, "2.txt")); len(wasted) > 0 {
		t.Error(wasted)
	}
}

func TestObjectsWithGzipEncoding(t *testing.T) {
	bucket := sourcetest.NewBucket(t)
	for name, content := range builds(noon, "logs/job/1") {
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		_, _ = io.WriteString(writer, content) // A buffer takes everything.
		writer.Close()
		bucket.CreateObject(fakestorage.Object{
			ObjectAttrs: fakestorage.ObjectAttrs{BucketName: sourcetest.BucketName, Name: name, ContentEncoding: "gzip"}, Content: packed.Bytes(),
		})
	}
	wantStored(t, firstPass(t, bucketRoot, source.Options{}), "job/1 success artifacts/junit.xml")
}

func TestALongJobIsListedFromItsMark(t *testing.T) {
	bucket, memory := sourcetest.NewBucket(t), sourcetest.NewMemory()
	old, options := noon.AddDate(0, -1, 0), source.Options{Since: noon.AddDate(0, 0, -14), Now: noon}
	for id := 7900; id < 10_000; id++ {
		bucket.Upload(old, files{fmt.Sprintf("logs/job/%d/started.json", id): startedAt(old)})
	}
	var offsets []string
	bucket.Disturb = func(w http.ResponseWriter, r *http.Request, answer http.Handler) {
		if r.URL.Query().Get("prefix") == "logs/job/" {
			offsets = append(offsets, r.URL.Query().Get("startOffset"))
		}
		answer.ServeHTTP(w, r)
	}
	pass(t, memory, bucketRoot, options)
	bucket.Upload(noon, builds(noon, "logs/job/10000"))
	pass(t, memory, bucketRoot, options)
	wantStored(t, memory, "job/10000 success artifacts/junit.xml")
	if diff := cmp.Diff([]string{"", "logs/job/9900/", "logs/job/10000/", ""}, offsets); diff != "" {
		t.Error(diff)
	}
}
