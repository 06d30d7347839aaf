package pipeline_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/testkit/sourcetest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

func TestAPassEndsThoughAServerStartsInTheMiddleOfAPartition(t *testing.T) {
	st, project := storetest.New(t)
	var jobs []string
	for n := 100; len(jobs) < 2; n++ {
		if job := fmt.Sprint("job-", n); xxh3.HashString(job)%32 == 0 {
			jobs = append(jobs, job)
		}
	}
	bucket, once := sourcetest.NewBucket(t), sync.Once{}
	bucket.Disturb = func(w http.ResponseWriter, r *http.Request, answer http.Handler) {
		if strings.HasSuffix(r.URL.Path, jobs[1]+"/1/started.json") {
			// What another server does at its start. The partition that it queues finds this one's lock.
			once.Do(func() {
				storetest.Must(st.MarkJobsDue(t.Context(), storetest.Must(st.Sources(t.Context(), project.ID))[0].ID, jobs))
			})
		}
		answer.ServeHTTP(w, r)
	}
	for _, job := range jobs {
		bucket.Upload(time.Now(), sourcetest.Files{"logs/" + job + "/1/started.json": fmt.Sprintf(`{"timestamp": %d}`, time.Now().Unix())})
	}
	source := pipeline.Source{Location: "gs://" + sourcetest.BucketName}
	source.Options.Since = time.Unix(0, 0)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	queue := storetest.Must(pipeline.StartQueue(ctx, &pipeline.Runner{Store: st, Observer: unobserved{}, Now: time.Now},
		[]pipeline.Project{{Project: project, Sources: []pipeline.Source{source}, Bot: pipeline.BotSettings{Mode: bot.ModeOff}}}, time.Hour, slog.New(slog.DiscardHandler)))
	defer queue.Wait()
	defer stop()
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		if sources := storetest.Must(st.Sources(t.Context(), project.ID)); len(sources) == 1 && sources[0].LastSuccess != nil {
			return
		}
	}
	t.Error("the pass is left to the next round")
}
