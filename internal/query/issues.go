package query

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// DescribedIssue is an issue with what was read from it.
type DescribedIssue struct {
	issuedb.Issue
	// Facts has only the issue's own labels and assignees until it has been read.
	Facts issuedb.IssueFacts
	// Duplicate is nil unless an earlier issue likely says the same.
	Duplicate *issuedb.Duplicate
}

func (q *Reader) describeIssues(ctx context.Context, projectID int32, issues []issuedb.Issue) ([]DescribedIssue, error) {
	facts, factsErr := issuedb.FactsOf(ctx, q.Store, projectID, issues)
	duplicates, err := issuedb.LikelyDuplicates(ctx, q.Store, issues)
	return lists.Map(issues, func(issue issuedb.Issue) DescribedIssue {
		described := DescribedIssue{Issue: issue, Facts: issuedb.IssueFacts{Labels: issue.Labels, Assignees: issue.Assignees}}
		if read, is := facts[issue.Cursor]; is {
			described.Facts = read
		}
		if duplicate, has := duplicates[issue.Cursor]; has {
			described.Duplicate = &duplicate
		}
		return described
	}), cmp.Or(factsErr, err)
}

// Issues lists the project's issues, newest first. Only a query can ask for pull requests.
func (q *Reader) Issues(ctx context.Context, projectID int32, filter issuedb.IssueFilter) ([]DescribedIssue, error) {
	issues, err := issuedb.Issues(ctx, q.Store, projectID, filter)
	if err != nil {
		return nil, err
	}
	return q.describeIssues(ctx, projectID, issues)
}

// QueueIssues lists a queue's issues after a cursor, oldest first, or returns ErrNotFound. Owner may be empty.
func (q *Reader) QueueIssues(ctx context.Context, projectID int32, name, owner string, after int64, limit int, now time.Time) ([]DescribedIssue, error) {
	settings, err := issuedb.TriageSettings(ctx, q.Store, projectID)
	queues := settings.AllQueues()
	at := slices.IndexFunc(queues, func(queue triage.Queue) bool { return queue.Name == name && name != triage.Unreported })
	if err != nil || at < 0 {
		return nil, cmp.Or(err, store.ErrNotFound)
	}
	issues, err := issuedb.QueueIssues(ctx, q.Store, projectID, queues[at], owner, issuedb.IssueFilter{After: after, Limit: limit}, now)
	if err != nil {
		return nil, err
	}
	return q.describeIssues(ctx, projectID, issues)
}

// IssueDetail is an issue with all that it is tied to.
type IssueDetail struct {
	DescribedIssue
	Links    []issuedb.Link
	Tests    []triage.Test
	Comments []ci.Comment
}

// IssueDetail describes a stored issue.
func (q *Reader) IssueDetail(ctx context.Context, projectID int32, issue issuedb.Issue) (IssueDetail, error) {
	described, describeErr := q.describeIssues(ctx, projectID, []issuedb.Issue{issue})
	links, linksErr := issuedb.Links(ctx, q.Store, projectID, issuedb.LinkFilter{IssueIDs: []int64{issue.Cursor}})
	tests, testsErr := issuedb.IssueTests(ctx, q.Store, issue)
	comments, err := issuedb.Comments(ctx, q.Store, []int64{issue.Cursor})
	return IssueDetail{described[0], links, tests, comments[issue.Cursor]}, cmp.Or(describeErr, linksErr, testsErr, err)
}
