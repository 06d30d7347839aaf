package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/testkit/sourcetest"
)

func TestThreeServersShareABucketAndOneIsKilled(t *testing.T) {
	builds := troubled(time.Now().Add(-time.Hour).Truncate(time.Second), 9)
	want := undisturbed(t, builds)
	bucket, open := sourcetest.NewBucket(t), make(chan struct{})
	// Until open is closed, each server hangs on the first build of the share that it has taken.
	held := make(chan string, 1000)
	bucket.Disturb = func(w http.ResponseWriter, r *http.Request, answer http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/1000/started.json") {
			held <- r.URL.Path
			select {
			case <-open:
			case <-r.Context().Done():
			}
		}
		answer.ServeHTTP(w, r)
	}
	upload(bucket, builds)
	m := newMachine(t)
	m.github.AddRepo(repo)
	var servers []*server
	for range 3 {
		servers = append(servers, m.serve("--interval", "2s", "--since", "all", "--bot", "live", "--bot-repo", repo, bucketURL))
	}
	jobs := map[string]bool{}
	eventually(t, "three jobs are being read at once", func() bool {
		for len(held) > 0 {
			jobs[<-held] = true
		}
		return len(jobs) >= 3
	})
	servers[0].kill()
	close(open)

	eventually(t, "the breakage has an issue", func() bool {
		return strings.Contains(fmt.Sprint(m.github.Issues(repo)), "checksum")
	})
	withoutIssues := func(line string) bool { return strings.HasPrefix(line, "issues") }
	eventually(t, "the answers are those of one process", func() bool { return slices.Equal(want, slices.DeleteFunc(servers[1].answers(), withoutIssues)) })
	const failures = "api/v1/projects/default/failures?" + allTime
	wantSame(t, "the two servers' clusters", servers[1].text(failures), servers[2].text(failures))
	servers[1].stop()
	servers[2].stop()
	titles := map[string]bool{}
	for _, issue := range m.github.Issues(repo) {
		if titles[issue.Title] {
			t.Errorf("%q was filed twice", issue.Title)
		}
		titles[issue.Title] = true
	}
}

func TestAJobThatKeepsFailingIsSetAside(t *testing.T) {
	bucket, locked := sourcetest.NewBucket(t), new(atomic.Bool)
	locked.Store(true)
	bucket.Disturb = func(w http.ResponseWriter, r *http.Request, answer http.Handler) {
		if locked.Load() && strings.Contains(r.URL.Path, "/ci-1/") {
			http.Error(w, "not for you", http.StatusForbidden)
			return
		}
		answer.ServeHTTP(w, r)
	}
	upload(bucket, troubled(time.Now().Add(-time.Hour), 3))
	s := newMachine(t).serve("--interval", "200ms", "--since", "all", bucketURL)
	aside := func() []api.SetAsideWork { return get[api.List[api.SetAsideWork]](s, "sources/set-aside").Items }
	eventually(t, "the rest are read", func() bool {
		return len(aside()) == 1 && get[api.List[api.Source]](s, "sources").Items[0].LastSuccess != nil
	})
	wantSame(t, "the runs", 60, get[api.Summary](s, "summary").Runs)
	wantParts(t, s.text("p/default/sources"), "Set aside", "ci-1", "403")
	wantParts(t, s.text("metrics"), `flakeline_set_aside{project="default"} 1`)
	locked.Store(false)
	eventually(t, "it is back", func() bool { return len(aside()) == 0 && get[api.Summary](s, "summary").Runs == 90 })
}

// BenchmarkServers reads a bucket that takes 100 ms for each answer, as a distant one does, with one server and with more.
func BenchmarkServers(b *testing.B) {
	builds := troubled(time.Now().Add(-time.Hour), 24)
	bucket := sourcetest.NewBucket(b)
	bucket.Disturb = func(w http.ResponseWriter, r *http.Request, answer http.Handler) {
		time.Sleep(100 * time.Millisecond)
		answer.ServeHTTP(w, r)
	}
	upload(bucket, builds)
	for _, count := range []int{1, 2, 3} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for range b.N {
				b.StopTimer()
				m := newMachine(b)
				watcher := m.serve()
				b.StartTimer()
				for range count {
					m.serve("--since", "all", bucketURL)
				}
				for get[api.Summary](watcher, "summary").Runs < len(builds) {
					time.Sleep(100 * time.Millisecond)
				}
			}
			b.ReportMetric(float64(b.N*len(builds))/b.Elapsed().Seconds(), "builds/s")
		})
	}
}
