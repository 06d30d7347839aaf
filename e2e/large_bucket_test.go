package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/testkit/sourcetest"
)

func TestALargeBucketIsListedWhereItHasChanged(t *testing.T) {
	bucket, m, now := sourcetest.NewBucket(t), newMachine(t), time.Now()
	stamp := fmt.Sprintf(`{"timestamp": %d, "passed": true}`, now.Unix())
	begin := func(job, id string) {
		bucket.Upload(now, sourcetest.Files{"logs/" + job + "/" + id + "/started.json": stamp, "logs/" + job + "/latest-build.txt": id})
	}
	bucket.Upload(now, sourcetest.Files{"pr-logs/directory/pull-a/latest-build.txt": "5", "pr-logs/pull/org_7/batch/pull-a/5/started.json": stamp})
	for i := range 60 {
		bucket.Upload(now, sourcetest.Files{fmt.Sprintf("pr-logs/pull/org_%d/1/pull-b/latest-build.txt", i): "1"})
	}
	begin("ci-a", "1")
	begin("ci-b", "1")
	wantParts(t, m.ingest(bucketURL), "Stored 3 new runs")

	begin("ci-a", "2")
	bucket.Upload(now, sourcetest.Files{"pr-logs/pull/org_7/batch/pull-a/5/finished.json": stamp})
	m.ingest("--dry-run", bucketURL)
	bucket.Requests()
	wantParts(t, m.ingest(bucketURL), "Stored 1 new run")
	wantSame(t, "the listings", []string{"list ", "list logs/", "list logs/ci-a/", "list logs/ci-a/2/", "list pr-logs/directory/",
		"list pr-logs/pull/", "list pr-logs/pull/batch/", "list pr-logs/pull/org_7/batch/pull-a/5/"},
		slices.DeleteFunc(bucket.Requests(), func(request string) bool { return !strings.HasPrefix(request, "list") }))

	bucket.Upload(now, sourcetest.Files{"pr-logs/pull/org_8/batch/pull-c/6/started.json": stamp, "logs/ci-b/2/started.json": stamp})
	wantParts(t, m.ingest("--recheck", bucketURL), "Stored 2 new runs")
}
