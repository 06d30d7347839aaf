package web

import (
	"net/http"
	"time"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/triage"
)

type unknownData struct {
	list[query.DescribedIssue]
	Queue triage.Queue
}

// unknownInQueue lists the issues of which it cannot be told whether they belong in a queue.
func (s *site) unknownInQueue(r *http.Request, p *page) (any, error) {
	p.Title, p.Section = "Issues", "issues"
	after, err := p.after()
	if err != nil {
		return nil, err
	}
	queue, issues, err := s.query.UnknownInQueue(r.Context(), p.Project.ID,
		query.IssueSearch{Queue: p.Query.Get("of"), Owner: p.Query.Get("owner"), After: after, Limit: pageSize + 1}, time.Now())
	return unknownData{following(p, issues, func(row query.DescribedIssue) int64 { return row.Cursor }), queue}, err
}
