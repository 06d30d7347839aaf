package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/query/cache"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/auditdb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/releasedb"
	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/triage/search"
	"github.com/flakeline/flakeline/internal/util/lists"
)

type issueData struct {
	query.DescribedIssue
	Links      []linkRow
	Fixes      []query.Fix
	Tests      firstOf[triage.Test]
	Duplicates []issuedb.Duplicate
	Later      firstOf[issuedb.LaterDuplicate]
	Original   *issuedb.Issue
	Offer      offer
	Audit      list[auditdb.Entry]
	// Comments are the latest, and Earlier counts the others.
	Comments []ci.Comment
	Earlier  int
	// CommentsLacking counts those that the tracker has and we do not, where it says how many it has.
	CommentsLacking int
	// Comparing and Learning mean that the repository's issues are still being read for that.
	Comparing, Learning bool
	// NextInQueue follows it in the queue that the reader came from.
	NextInQueue *issuedb.Issue
}

type linkRow struct {
	issuedb.Link
	Trend chart
}

func (s *site) namedIssue(r *http.Request, p *page) (issuedb.Issue, error) {
	number, err := idOf(r, 32)
	if err != nil {
		return issuedb.Issue{}, err
	}
	return issuedb.IssueByNumber(r.Context(), s.store, p.Project.ID, chi.URLParam(r, "owner")+"/"+chi.URLParam(r, "repo"), int(number))
}

func (s *site) issue(r *http.Request, p *page) (any, error) {
	issue, err := s.namedIssue(r, p)
	if err != nil {
		return nil, err
	}
	if issue.PullRequest {
		return nil, moved(p.IssueLink(issue))
	}
	p.Title, p.Section = fmt.Sprintf("#%d %s", issue.Number, issue.Title), "issues"
	detail, err := s.query.IssueDetail(r.Context(), p.Project.ID, issue)
	if err != nil {
		return nil, err
	}
	d := issueData{DescribedIssue: detail.DescribedIssue, Tests: first(detail.Tests, shownFailures), Earlier: max(0, len(detail.Comments)-shownRows)}
	d.Comments, d.Original = detail.Comments[d.Earlier:], detail.Original
	d.CommentsLacking = max(0, issue.CommentCount-len(detail.Comments))
	err = query.Together(r.Context(),
		s.loadAudit(p, auditdb.Filter{Repo: issue.Repo, Issue: issue.Number}, &d.Audit),
		func(ctx context.Context) (err error) {
			const shown, minScore = 5, 0.2
			d.Duplicates, err = s.query.Duplicates(ctx, p.Project, issue, shown)
			d.Duplicates = slices.DeleteFunc(d.Duplicates, func(other issuedb.Duplicate) bool { return other.Score < minScore })
			later, laterErr := s.query.LaterDuplicates(ctx, p.Project, issue)
			d.Later = first(later, pageSize)
			return unlessNotReady(cmp.Or(laterErr, err), &d.Comparing)
		},
		func(ctx context.Context) error {
			access, accessErr := s.writeAccess(ctx, p)
			labels, err := s.query.OfferedLabels(ctx, p.Project, d.DescribedIssue)
			d.Offer = offer{DescribedIssue: d.DescribedIssue, Barred: access.barred(issue.Repo), Suggested: labels, page: p}
			return cmp.Or(accessErr, unlessNotReady(err, &d.Learning))
		},
		s.loadFixes(p, releasedb.FixFilter{Repo: issue.Repo, Issue: issue.Number}, &d.Fixes),
		func(ctx context.Context) error { return s.issueLinks(ctx, p, first(detail.Links, pageSize).Rows, &d) },
		func(ctx context.Context) (err error) {
			d.NextInQueue, err = s.nextInQueue(ctx, p, issue)
			return err
		})
	return d, err
}

func unlessNotReady(err error, waiting *bool) error {
	if *waiting = errors.Is(err, cache.ErrNotReady); *waiting {
		return nil
	}
	return err
}

func (s *site) issueLinks(ctx context.Context, p *page, links []issuedb.Link, d *issueData) error {
	days, err := s.query.ClusterDays(ctx, p.Scope, lists.Map(links, func(l issuedb.Link) int64 { return l.ClusterID }))
	d.Links = lists.Map(links, func(l issuedb.Link) linkRow {
		return linkRow{l, failureChart(p.Scope, days[l.ClusterID], sparkColumns, time.Time{})}
	})
	return err
}

// nextInQueue follows an issue in the queue that the reader came from, even if it has left that. It is nil at the end.
func (s *site) nextInQueue(ctx context.Context, p *page, issue issuedb.Issue) (next *issuedb.Issue, err error) {
	if p.Query.Get("queue") == "" {
		return next, nil
	}
	found, err := s.query.SearchIssues(ctx, p.Project.ID, query.IssueSearch{
		Queue: p.Query.Get("queue"), Owner: p.Query.Get("owner"), Repo: p.Query.Get("repo"), Query: p.Query.Get("q"), After: issue.Cursor, Limit: 1}, time.Now())
	if errors.Is(err, store.ErrNotFound) || errors.As(err, new(*search.Error)) {
		err = nil
	}
	if len(found.Issues) > 0 {
		next = &found.Issues[0].Issue
	}
	return next, err
}

// InQueue is IssueLink that remembers the queue being worked on. Further parameters follow as pairs.
func (p *page) InQueue(issue issuedb.Issue, pairs ...any) string {
	return p.QueueLink(fmt.Sprintf("/issues/%s/%d", issue.Repo, issue.Number), pairs...)
}

// QueueLink is Link that keeps the queue being worked on, if any, and its filters.
func (p *page) QueueLink(path string, pairs ...any) string {
	if p.Query.Get("queue") != "" {
		for _, name := range []string{"queue", "owner", "repo", "q", "stay"} {
			pairs = append(pairs, name, p.Query.Get(name))
		}
	}
	return p.Link(path, pairs...)
}
