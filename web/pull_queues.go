package web

import (
	"context"
	"fmt"
	"slices"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/release"
)

// pullQueues are the queues of open pull requests. Chosen is nil unless the address names one.
type pullQueues struct {
	Queues []release.Queue
	Pulls  map[string][]query.QueuedPull
	Chosen *release.Queue
	Listed list[query.QueuedPull]
}

func (s *site) pullQueues(ctx context.Context, p *page, skip int) (q pullQueues, err error) {
	q.Queues = release.Queues
	q.Pulls, err = s.query.PullQueues(ctx, p.Project.ID, p.Query.Get("repo"))
	name := p.Query.Get("queue")
	if at := slices.IndexFunc(q.Queues, func(queue release.Queue) bool { return queue.Name == name }); at >= 0 {
		q.Chosen, q.Listed = &q.Queues[at], skipping(p, q.Pulls[name][min(skip, len(q.Pulls[name])):], skip)
	} else if name != "" {
		err = badRequest(fmt.Sprintf("queue=%s is none of review, approval and flakes.", name))
	}
	return q, err
}

// pullState is what a mirrored pull request's thread says, and where its fix has come to.
type pullState struct {
	query.QueuedPull
	Chains []query.Fix
}

// CoverageSaid words Codecov's figures. It is empty without any.
func (s pullState) CoverageSaid() (parts []string) {
	if c := s.Coverage; c.Patch != nil {
		parts = append(parts, fmt.Sprintf("%g%% of the patch", *c.Patch))
	}
	if c := s.Coverage; c.Project != nil && c.Change != nil {
		parts = append(parts, fmt.Sprintf("%g%% of the project (%+g points)", *c.Project, *c.Change))
	} else if c.Project != nil {
		parts = append(parts, fmt.Sprintf("%g%% of the project", *c.Project))
	}
	return parts
}
