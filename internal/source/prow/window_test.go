package prow_test

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/source/blob"
	"github.com/flakeline/flakeline/internal/source/prow"
	"github.com/flakeline/flakeline/internal/testkit/sourcetest"
)

var noon = time.Date(2024, 6, 1, 12, 0, 0, 0, time.UTC)

// pagedBucket lists a thousand entries an answer, as GCS does and its emulator does not.
type pagedBucket struct {
	t       *testing.T
	content sourcetest.Files
	written map[string]time.Time
	// links are the metadata of pointers.
	links map[string]string
	keys  []string
	// requests are the listings, and reads all others.
	requests, reads atomic.Int64
	memory          *sourcetest.Memory
	options         source.Options
	// pointers makes its builds those of a pull request.
	pointers bool
}

func newPagedBucket(t *testing.T, pointers bool) *pagedBucket {
	return &pagedBucket{t: t, content: sourcetest.Files{}, written: map[string]time.Time{}, links: map[string]string{},
		memory: sourcetest.NewMemory(), options: source.Options{Now: noon}, pointers: pointers}
}

func (*pagedBucket) Bucket() string             { return "paged" }
func (*pagedBucket) Address(path string) string { return "gs://paged/" + path }

func (b *pagedBucket) Open(_ context.Context, path string) (io.ReadCloser, error) {
	b.reads.Add(1)
	if content, there := b.content[path]; there {
		return io.NopCloser(strings.NewReader(content)), nil
	}
	return nil, fs.ErrNotExist
}

func (b *pagedBucket) under(dir, from string, visit func(name string, file blob.Object) bool) {
	b.requests.Add(1)
	prefix := strings.TrimPrefix(dir+"/", "/")
	at, _ := slices.BinarySearch(b.keys, prefix+from)
	for _, key := range b.keys[at:] {
		name, in := strings.CutPrefix(key, prefix)
		if !in || !visit(name, blob.Object{Name: name, Version: "1", Modified: b.written[key], Link: b.links[key]}) {
			return
		}
	}
}

func (b *pagedBucket) Walk(_ context.Context, dir string) (files []blob.Object, _ error) {
	b.under(dir, "", func(_ string, file blob.Object) bool {
		files = append(files, file)
		return true
	})
	return files, nil
}

func (b *pagedBucket) Page(_ context.Context, dir, from string) (entries blob.Entries, next string, _ error) {
	last := ""
	b.under(dir, from, func(name string, file blob.Object) bool {
		switch top, _, nested := strings.Cut(name, "/"); {
		case last == top+"/":
		case len(entries.Dirs)+len(entries.Files) == 1000:
			next = last
		case nested:
			entries.Dirs, last = append(entries.Dirs, top), top+"/"
		default:
			entries.Files, last = append(entries.Files, file), name
		}
		return next == ""
	})
	return entries, next, nil
}

func (b *pagedBucket) List(ctx context.Context, dir, from string) (all blob.Entries, _ error) {
	for {
		page, next, _ := b.Page(ctx, dir, from)
		all.Dirs, all.Files = slices.Compact(append(all.Dirs, page.Dirs...)), slices.Compact(append(all.Files, page.Files...))
		if from = next; next == "" {
			return all, nil
		}
	}
}

// put writes a file of metadata for the builds from first through last.
func (b *pagedBucket) put(file string, at time.Time, first, last int) {
	for id := first; id <= last; id++ {
		dir := fmt.Sprint("logs/job/", id)
		if pointer := fmt.Sprintf("pr-logs/directory/job/%d.txt", id); b.pointers {
			dir = fmt.Sprint("pr-logs/pull/7/job/", id)
			b.content[pointer], b.written[pointer] = b.Address(dir), at
		}
		b.content[dir+"/"+file], b.written[dir+"/"+file] = fmt.Sprintf(`{"timestamp": %d, "passed": true}`, at.Unix()), at
	}
	b.keys = slices.Sorted(maps.Keys(b.content))
}

func (b *pagedBucket) putOld(first, last int) {
	b.put("finished.json", noon.AddDate(0, 0, -2), first, last)
}

// pass returns how many builds it stored.
func (b *pagedBucket) pass() int {
	b.t.Helper()
	b.requests.Store(0)
	b.reads.Store(0)
	b.memory.ReceiptsGiven = 0
	from, err := prow.Open(b.t.Context(), b, "", b.options, b.memory.Env())
	if err != nil {
		b.t.Fatal(err)
	}
	outcome, err := b.memory.Pass(b.t.Context(), from, b.options.Now)
	if err != nil {
		b.t.Fatal(err)
	}
	return len(outcome.Deliveries)
}

func (b *pagedBucket) wantPass(what string, builds int) {
	b.t.Helper()
	if got := b.pass(); got != builds {
		b.t.Fatalf("%s: stored %d builds, want %d", what, got, builds)
	}
}

func TestAnIdlePassOverABucketDoesNotGrow(t *testing.T) {
	// Of 1 to 25,000, most sort after the newest.
	for _, builds := range []int{2500, 25_000} {
		b := newPagedBucket(t, false)
		b.putOld(1, builds)
		b.wantPass("at first", builds)
		b.wantPass("again", 0)
		for range 3 {
			b.wantPass("idle", 0)
			t.Logf("%d builds: %d requests, %d receipts", builds, b.requests.Load(), b.memory.ReceiptsGiven)
			// Two find the job.
			if b.requests.Load()+b.reads.Load() > 2+3 || b.memory.ReceiptsGiven > 3000 {
				t.Errorf("%d builds take %d requests and %d receipts", builds, b.requests.Load(), b.memory.ReceiptsGiven)
			}
		}
	}
}

func TestNoBuildOfALongJobIsMissed(t *testing.T) {
	for _, pointers := range []bool{false, true} {
		b := newPagedBucket(t, pointers)
		b.putOld(3000, 7900)
		b.put("started.json", noon, 5000, 5000)
		delete(b.content, "logs/job/5000/finished.json")
		delete(b.content, "pr-logs/pull/7/job/5000/finished.json")
		b.putOld(7902, 7950)
		b.wantPass("at first", 4950)
		b.wantPass("idle", 0)
		b.putOld(7901, 7901)
		b.wantPass("a little out of order", 1)
		b.put("finished.json", noon, 5000, 5000)
		b.wantPass("the end of a long build", 1)
		b.putOld(7951, 11_500)
		b.wantPass("pages of new builds, into five digits", 3550)
		b.wantPass("idle", 0)
		b.putOld(11_501, 11_501)
		b.wantPass("the next", 1)

		b.putOld(7, 7)
		b.putOld(4_000_000, 4_000_000)
		b.putOld(88, 88)
		found := 0
		for range 10 {
			found += b.pass()
		}
		if found != 3 {
			t.Errorf("a round of the sweep found %d builds far out of order, want 3", found)
		}
		b.putOld(35, 35)
		b.putOld(65, 65)
		b.options.Recheck = true
		b.wantPass("a recheck", 2)
	}
}

func TestAnEarlierSinceLooksAtEverything(t *testing.T) {
	b := newPagedBucket(t, false)
	b.put("started.json", noon.AddDate(0, -1, 0), 10_000, 15_999)
	b.putOld(16_000, 16_009)
	b.options.Since = noon.AddDate(0, 0, -14)
	b.wantPass("at first", 10)
	for _, shift := range []time.Duration{time.Hour, -time.Hour} {
		b.options.Since = b.options.Since.Add(shift)
		if b.wantPass("idle", 0); b.requests.Load()+b.reads.Load() > 2+3 {
			t.Errorf("after a shift of %v it took %d requests", shift, b.requests.Load())
		}
	}
	b.options.Since = noon.AddDate(0, -2, 0)
	b.wantPass("further back", 6000)
}
