package query

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/triage/search"
)

// IssueSearch chooses issues. Zero fields do not narrow it.
type IssueSearch struct {
	// Query is as typed into the search of issues, such as "is:open timeout".
	Query              string
	Owner, Repo, Queue string
	// After is the Next of the page before.
	After int64
	Limit int
}

// IssueList is a page of issues, with counts of all pages.
type IssueList struct {
	Issues []DescribedIssue
	// InWords is how many of Issues, at their end, have the text only inside longer words of their titles.
	InWords int
	issuedb.Counts
	// Next is 0 on the last page.
	Next int64
	Hint search.Hint
}

// OpenIssuesOf is the search for what the Owners page counts as an owner's open issues.
func OpenIssuesOf(owner string) string { return "is:open " + search.Filter("owner", owner) }

// SearchIssues lists issues newest first, or a queue's oldest first. A bad query gives a *search.Error, and an unknown queue ErrNotFound.
func (q *Reader) SearchIssues(ctx context.Context, projectID int32, wanted IssueSearch, now time.Time) (IssueList, error) {
	selection := issuedb.Selection{IssueFilter: issuedb.IssueFilter{Repo: wanted.Repo, Query: wanted.Query, After: wanted.After}, Owner: wanted.Owner, Now: now}
	if wanted.Limit > 0 {
		selection.Limit = wanted.Limit + 1
	}
	if wanted.Queue != "" {
		queue, err := q.issueQueue(ctx, projectID, wanted.Queue)
		if err != nil {
			return IssueList{}, err
		}
		selection.Queue = &queue
	}
	matches, err := issuedb.Select(ctx, q.Store, projectID, selection)
	if err != nil {
		return IssueList{}, err
	}
	list := IssueList{InWords: matches.InWords, Counts: matches.Counts, Hint: matches.Hint}
	if list.Total == 0 && list.Hint.Problem == "" {
		list.Hint = search.UnknownValue(wanted.Query, func(filter string) []string {
			values, failed := issuedb.Values(ctx, q.Store, projectID, filter == "owner")
			err = cmp.Or(err, failed)
			return values
		})
		return list, err
	}
	if wanted.Limit > 0 && len(matches.Issues) > wanted.Limit {
		matches.Issues, list.InWords = matches.Issues[:wanted.Limit], max(0, list.InWords-1)
		list.Next = matches.Issues[wanted.Limit-1].Cursor
	}
	list.Issues, err = q.describeIssues(ctx, projectID, matches.Issues)
	return list, err
}

// issueQueue returns the queue of issues with a name, or ErrNotFound. The unreported queue holds clusters, so it is not one.
func (q *Reader) issueQueue(ctx context.Context, projectID int32, name string) (triage.Queue, error) {
	settings, err := issuedb.TriageSettings(ctx, q.Store, projectID)
	queues := settings.AllQueues()
	at := slices.IndexFunc(queues, func(queue triage.Queue) bool { return queue.Name == name })
	if err != nil || at < 0 || name == triage.Unreported {
		return triage.Queue{}, cmp.Or(err, store.ErrNotFound)
	}
	return queues[at], nil
}
