package pipeline_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
	"github.com/flakeline/flakeline/internal/testkit/sourcetest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

// jobsOfOnePartition are sorted.
func jobsOfOnePartition(count int) (jobs []string) {
	for n := 100; len(jobs) < count; n++ {
		if job := fmt.Sprint("job-", n); xxh3.HashString(job)%32 == 0 {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

// bucketOf has one build of each job.
func bucketOf(t *testing.T, jobs []string) (*sourcetest.Bucket, pipeline.Source) {
	bucket := sourcetest.NewBucket(t)
	for _, job := range jobs {
		bucket.Upload(time.Now(), sourcetest.Files{"logs/" + job + "/1/started.json": fmt.Sprintf(`{"timestamp": %d}`, time.Now().Unix())})
	}
	return bucket, pipeline.Source{Location: "gs://" + sourcetest.BucketName, Options: source.Options{Since: time.Unix(0, 0)}}
}

// serveUntil runs a queue, with no second round, until done is true.
func serveUntil(t *testing.T, runner *pipeline.Runner, project pipeline.Project, done func() bool) {
	t.Helper()
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	project.Bot.Mode = bot.ModeOff
	queue := storetest.Must(pipeline.StartQueue(ctx, runner, []pipeline.Project{project}, time.Hour, slog.New(slog.DiscardHandler)))
	defer queue.Wait()
	defer stop()
	for ; !done(); time.Sleep(20 * time.Millisecond) {
		if ctx.Err() != nil {
			t.Fatal("the first round did not get there")
		}
	}
}

func TestAPassEndsThoughAServerStartsInTheMiddleOfAPartition(t *testing.T) {
	st, project := storetest.New(t)
	jobs, once := jobsOfOnePartition(2), sync.Once{}
	bucket, from := bucketOf(t, jobs)
	bucket.Disturb = func(w http.ResponseWriter, r *http.Request, answer http.Handler) {
		if strings.HasSuffix(r.URL.Path, jobs[1]+"/1/started.json") {
			// What another server does at its start. The partition that it queues finds this one's lock.
			once.Do(func() {
				storetest.Must(sourcedb.MarkJobsDue(t.Context(), st, storetest.Must(sourcedb.Sources(t.Context(), st, project.ID))[0].ID, jobs))
			})
		}
		answer.ServeHTTP(w, r)
	}
	serveUntil(t, &pipeline.Runner{Store: st, Observer: unobserved{}, Now: time.Now}, pipeline.Project{Project: project, Sources: []pipeline.Source{from}}, func() bool {
		sources := storetest.Must(sourcedb.Sources(t.Context(), st, project.ID))
		return len(sources) == 1 && sources[0].LastSuccess != nil
	})
}

func TestOnlyTheJobThatFailsIsBlamedInItsPartition(t *testing.T) {
	st, project := storetest.New(t)
	jobs := jobsOfOnePartition(3)
	bucket, from := bucketOf(t, jobs)
	bucket.Disturb = func(w http.ResponseWriter, r *http.Request, answer http.Handler) {
		if strings.HasSuffix(r.URL.Path, jobs[1]+"/1/started.json") {
			http.Error(w, "made up", http.StatusBadRequest)
		} else {
			answer.ServeHTTP(w, r)
		}
	}
	serveUntil(t, &pipeline.Runner{Store: st, Observer: unobserved{}, Now: time.Now}, pipeline.Project{Project: project, Sources: []pipeline.Source{from}}, func() bool {
		sources := storetest.Must(sourcedb.Sources(t.Context(), st, project.ID))
		return len(sources) == 1 && sources[0].LastError != ""
	})
	var blamed string
	var runs int
	err := st.QueryRow(t.Context(), `SELECT string_agg(job || ' ' || faults, ', '), (SELECT count(*) FROM runs) FROM source_jobs WHERE faults > 0`).Scan(&blamed, &runs)
	if err != nil || blamed != jobs[1]+" 1" || runs != 2 {
		t.Errorf("blamed %q and stored %d runs: %v", blamed, runs, err)
	}
}

func TestJobsThatAnOlderReleaseQueuedAreWorkedOff(t *testing.T) {
	w, dir := newMirrorWorld(t, githubtest.Options{}, "token"), t.TempDir()
	sourcetest.Files{"reports/1/a.xml": passingReport, "CHANGELOG.md": "## v1.1.0\n\n- Waited for the follower. (#2)\n"}.Write(t, dir)
	folder, changelog := filepath.Join(dir, "reports"), filepath.Join(dir, "CHANGELOG.md")
	w.runner.Observer = unobserved{}
	w.project.Sources, w.project.Repos = []pipeline.Source{{Location: folder}}, []string{trackerRepo}
	w.project.Files = []pipeline.FileSource{{Location: changelog, Repo: trackerRepo, Kind: pipeline.KindOfFile(changelog)}}
	pool, name := w.runner.Store.Pool, w.project.Name
	queue := func(kind, subject string) string {
		return fmt.Sprintf("%s_%016x", kind, xxh3.HashString(name+" "+subject))
	}
	type args = map[string]any
	for _, job := range []struct {
		kind, queue string
		args        args
	}{
		{"read_source", queue("read", folder), args{"location": folder, "rest": 1}},
		{"read_share", queue("read", folder), args{"location": folder, "share": 3}},
		{"read_share", queue("aside", folder), args{"location": folder, "share": -1}},
		{"read_file", queue("file", changelog), args{"location": changelog}},
		{"mirror_repo", queue("mirror", trackerRepo), args{"repo": trackerRepo, "woken": true}},
		{"tend_issues", queue("bot", ""), args{}},
		{"analyse", "default", args{"redraft": true}},
	} {
		job.args["project"] = name
		storetest.Must(pool.Exec(t.Context(), `INSERT INTO river_job (kind, queue, args, max_attempts, tags) VALUES ($1, $2, $3, 1, '{older}')`, job.kind, job.queue, job.args))
	}
	serveUntil(t, w.runner, w.project, func() bool {
		var completed int
		err := pool.QueryRow(t.Context(), `SELECT count(*) FROM river_job WHERE tags = '{older}' AND state = 'completed'`).Scan(&completed)
		return err == nil && completed == 7
	})
}
