package sourcetest

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fsouza/fake-gcs-server/fakestorage"
)

// BucketName is the one bucket of a Bucket's server.
const BucketName = "ci-bucket"

// Bucket is a fake GCS on loopback that records what is asked of it.
type Bucket struct {
	*fakestorage.Server
	mu       sync.Mutex
	requests []string
	// Disturb, if it is set before the first request, stands between each request and the true answer.
	Disturb func(w http.ResponseWriter, r *http.Request, answer http.Handler)
}

// NewBucket starts an empty bucket, and points STORAGE_EMULATOR_HOST at it for the test.
func NewBucket(t testing.TB) *Bucket {
	t.Helper()
	server, err := fakestorage.NewServerWithOptions(fakestorage.Options{NoListener: true, PublicHost: "127.0.0.1"})
	if err != nil {
		t.Fatal(err)
	}
	server.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: BucketName})
	bucket := &Bucket{Server: server}
	Emulate(t, func(w http.ResponseWriter, r *http.Request) {
		request := "list " + r.URL.Query().Get("prefix")
		if object, ok := strings.CutPrefix(r.URL.Path, "/"+BucketName+"/"); ok {
			request = "get " + object
		} else if _, object, ok := strings.Cut(r.URL.Path, "/b/"+BucketName+"/o/"); ok {
			request = "stat " + object
		}
		bucket.mu.Lock()
		bucket.requests = append(bucket.requests, request)
		bucket.mu.Unlock()
		if bucket.Disturb != nil {
			bucket.Disturb(w, r, server.HTTPHandler())
			return
		}
		server.HTTPHandler().ServeHTTP(w, r)
	})
	return bucket
}

// Emulate has handler answer, on loopback, all that the test asks of GCS.
func Emulate(t testing.TB, handler http.HandlerFunc) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	t.Setenv("STORAGE_EMULATOR_HOST", server.URL)
}

// Upload stores the files as written at the given time.
func (b *Bucket) Upload(at time.Time, files Files) {
	for name, content := range files {
		b.CreateObject(fakestorage.Object{
			ObjectAttrs: fakestorage.ObjectAttrs{BucketName: BucketName, Name: name, Created: at, Updated: at},
			Content:     []byte(content),
		})
	}
}

// Requests are those since the last call, sorted, each "list PREFIX", "stat OBJECT" or "get OBJECT".
func (b *Bucket) Requests() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	requests := b.requests
	b.requests = nil
	slices.Sort(requests)
	return requests
}
