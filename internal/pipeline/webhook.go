package pipeline

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/flakeline/flakeline/internal/store"
)

// A busy repository ends workflow runs every few seconds, and each pass costs requests.
const wakeInterval = 30 * time.Second

// Waker returns a function that has a project's repository read soon, if this process reads it.
// It queues at most one pass in each wakeInterval: a call that comes sooner is put off until that ends.
func (q *Queue) Waker(ctx context.Context) func(project store.Project, repo string) {
	var mu sync.Mutex
	// due is when each job was last queued, or next will be.
	due := map[repoJob]time.Time{}
	return func(project store.Project, repo string) {
		repos := q.projects[project.Name].Repos
		// A repository that was renamed may be any of them.
		if i := slices.IndexFunc(repos, func(name string) bool { return strings.EqualFold(name, repo) }); i >= 0 {
			repos = repos[i : i+1]
		}
		mu.Lock()
		defer mu.Unlock()
		for _, name := range repos {
			job, now := repoJob{Project: project.Name, Repo: name, FromWebhook: true}, time.Now()
			if due[job].After(now) {
				continue
			}
			wait := max(due[job].Add(wakeInterval).Sub(now), 0)
			due[job] = now.Add(wait)
			time.AfterFunc(wait, func() { _ = q.logged(ctx, q.insert(ctx, job), "cannot queue background work") })
		}
	}
}
