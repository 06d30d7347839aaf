package gcs_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/source/blob"
	"github.com/flakeline/flakeline/internal/source/gcs"
	"github.com/flakeline/flakeline/internal/testkit/sourcetest"
)

func openBucket(t *testing.T, idleTimeout time.Duration) *gcs.Bucket {
	t.Helper()
	bucket, err := gcs.Open(t.Context(), sourcetest.BucketName, gcs.Credentials{}, idleTimeout)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { bucket.Close() })
	return bucket
}

func TestABadBucketEndsInAnError(t *testing.T) {
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "<html>\nsorry", code) }
	}
	for _, test := range []struct {
		name        string
		handler     http.HandlerFunc
		idleTimeout time.Duration
		want        string
	}{
		{"hangs", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, 50 * time.Millisecond, "no answer for 50ms"},
		{"stalls in a reply", func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Length", "99")
			_, _ = io.WriteString(w, "<testsuite>") // The test fails if the client is gone.
			_ = http.NewResponseController(w).Flush()
			if r.URL.Query().Has("prefix") {
				return
			}
			<-r.Context().Done()
		}, 200 * time.Millisecond, "gs://ci-bucket/logs"},
		{"is private", status(http.StatusForbidden), time.Minute, "needs credentials"},
		{"fails", status(http.StatusServiceUnavailable), time.Minute, "HTTP 503"},
	} {
		t.Run(test.name, func(t *testing.T) {
			sourcetest.Emulate(t, test.handler)
			bucket := openBucket(t, test.idleTimeout)
			listed := make(chan error)
			go func() {
				_, err := bucket.List(t.Context(), "logs", "")
				listed <- err
			}()
			_, readErr := blob.ReadReports(t.Context(), bucket, "logs", blob.Object{Name: "junit.xml"})
			for _, err := range []error{<-listed, readErr} {
				if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "\n") {
					t.Errorf("got %v, want one line with %q", err, test.want)
				}
			}
		})
	}
}

func TestAReplyCutShortIsNoFaultOfTheReport(t *testing.T) {
	sourcetest.Emulate(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Range") != "" {
			http.Error(w, "no", http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Length", "99")
		_, _ = io.WriteString(w, "<testsuite>") // The test fails if the client is gone.
	})
	if reading, err := blob.ReadReports(t.Context(), openBucket(t, time.Minute), "", blob.Object{Name: "junit.xml"}); err == nil {
		t.Errorf("got %+v, want an error", reading)
	}
}

func TestAMissingObjectDoesNotExist(t *testing.T) {
	sourcetest.NewBucket(t)
	if _, err := openBucket(t, time.Minute).Open(t.Context(), "none"); !errors.Is(err, fs.ErrNotExist) {
		t.Error(err)
	}
}

func TestAWrongKeyFileIsNamed(t *testing.T) {
	sourcetest.NewBucket(t)
	dir := t.TempDir()
	sourcetest.Files{"user.json": `{"type": "authorized_user"}`}.Write(t, dir)
	for _, name := range []string{"missing.json", "user.json"} {
		_, err := gcs.Open(t.Context(), sourcetest.BucketName, gcs.Credentials{KeyFile: filepath.Join(dir, name)}, time.Minute)
		if err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAPageEndsWithAWholeAnswer(t *testing.T) {
	// Like GCS, this gives some entries an answer, and their files apart from their directories.
	const answerSize = 300
	var keys []string
	for id := 1000; id < 2400; id++ {
		keys = append(keys, fmt.Sprintf("logs/%d%s", id, []string{"/", ".txt"}[id%2]))
	}
	sourcetest.Emulate(t, func(w http.ResponseWriter, r *http.Request) {
		at, _ := slices.BinarySearch(keys, max(r.URL.Query().Get("startOffset"), r.URL.Query().Get("pageToken")))
		var items []map[string]string
		var prefixes []string
		for _, key := range keys[at:min(at+answerSize, len(keys))] {
			if strings.HasSuffix(key, "/") {
				prefixes = append(prefixes, key)
			} else {
				items = append(items, map[string]string{"name": key})
			}
		}
		answer := map[string]any{"items": items, "prefixes": prefixes}
		if at+answerSize < len(keys) {
			answer["nextPageToken"] = keys[at+answerSize]
		}
		_ = json.NewEncoder(w).Encode(answer) // The test fails if the client is gone.
	})
	bucket, from := openBucket(t, time.Minute), ""
	for _, want := range []string{"300 300 1599.txt", "300 300 2198/", "101 101 "} {
		entries, next, err := bucket.Page(t.Context(), "logs", from)
		if got := fmt.Sprint(len(entries.Dirs), len(entries.Files), " ", next); err != nil || got != want {
			t.Fatalf("from %q: got %q and %v, want %q", from, got, err, want)
		}
		from = next
	}
}
