package query

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/source/issuefile"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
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
	Dismissed issuedb.Dismissals
}

func (q *Reader) describeIssues(ctx context.Context, projectID int32, issues []issuedb.Issue) ([]DescribedIssue, error) {
	facts, factsErr := issuedb.FactsOf(ctx, q.Store, projectID, issues)
	dismissed, dismissedErr := issuedb.DismissalsOf(ctx, q.Store, issues...)
	duplicates, err := issuedb.LikelyDuplicates(ctx, q.Store, issues)
	return lists.Map(issues, func(issue issuedb.Issue) DescribedIssue {
		described := DescribedIssue{Issue: issue, Facts: issuedb.IssueFacts{Labels: issue.Labels, Assignees: issue.Assignees}, Dismissed: dismissed[issue.Cursor]}
		if read, is := facts[issue.Cursor]; is {
			described.Facts = read
		}
		if duplicate, has := duplicates[issue.Cursor]; has && !described.Dismissed.HasOriginal(duplicate.Number) {
			described.Duplicate = &duplicate
		}
		return described
	}), cmp.Or(factsErr, dismissedErr, err)
}

// DescribeIssue is IssueDetail without the links and the thread.
func (q *Reader) DescribeIssue(ctx context.Context, projectID int32, issue issuedb.Issue) (DescribedIssue, error) {
	described, err := q.describeIssues(ctx, projectID, []issuedb.Issue{issue})
	return described[0], err
}

// Issues lists the project's issues, newest first. Only a query can ask for pull requests.
func (q *Reader) Issues(ctx context.Context, projectID int32, filter issuedb.IssueFilter) ([]DescribedIssue, error) {
	issues, err := issuedb.Issues(ctx, q.Store, projectID, filter)
	if err != nil {
		return nil, err
	}
	return q.describeIssues(ctx, projectID, issues)
}

// UnknownInQueue returns a queue, or ErrNotFound, and the issues of which it cannot be told whether they belong in it. It takes no Query or Repo.
func (q *Reader) UnknownInQueue(ctx context.Context, projectID int32, wanted IssueSearch, now time.Time) (triage.Queue, []DescribedIssue, error) {
	queue, err := q.issueQueue(ctx, projectID, wanted.Queue)
	if err != nil {
		return triage.Queue{}, nil, err
	}
	issues, err := issuedb.UnknownInQueue(ctx, q.Store, projectID, queue, wanted.Owner, issuedb.IssueFilter{After: wanted.After, Limit: wanted.Limit}, now)
	if err != nil {
		return triage.Queue{}, nil, err
	}
	described, err := q.describeIssues(ctx, projectID, issues)
	return queue, described, err
}

// IssueDetail is an issue with all that it is tied to.
type IssueDetail struct {
	DescribedIssue
	Links    []issuedb.Link
	Tests    []triage.Test
	Comments []ci.Comment
	// Original is the issue that the tracker marks it as a duplicate of, or nil. It has only its number if it is not stored.
	Original *issuedb.Issue
}

// IssueDetail describes a stored issue.
func (q *Reader) IssueDetail(ctx context.Context, projectID int32, issue issuedb.Issue) (IssueDetail, error) {
	described, describeErr := q.DescribeIssue(ctx, projectID, issue)
	links, linksErr := issuedb.Links(ctx, q.Store, projectID, issuedb.LinkFilter{IssueIDs: []int64{issue.Cursor}})
	tests, testsErr := issuedb.IssueTests(ctx, q.Store, issue)
	comments, err := issuedb.Comments(ctx, q.Store, []int64{issue.Cursor})
	original, originalErr := issuedb.OriginalOf(ctx, q.Store, projectID, issue)
	return IssueDetail{described, links, tests, comments[issue.Cursor], original}, cmp.Or(describeErr, linksErr, testsErr, originalErr, err)
}

// This many issues of an export are in memory at once, with their comments.
const exportBatch = 500

// ExportIssues returns a function that writes the issues of a list as a file. A bad filter is found before anything is written.
func (q *Reader) ExportIssues(ctx context.Context, project store.Project, filter issuedb.IssueFilter, format issuefile.Format) (func(io.Writer) error, error) {
	if filter.Limit = exportBatch; filter.Query != "" { // A search may show a part for a while, but a file must be whole.
		if err := issuedb.IndexIssues(ctx, q.Store, project.ID); err != nil {
			return nil, err
		}
	}
	issues, err := issuedb.Issues(ctx, q.Store, project.ID, filter)
	if err != nil {
		return nil, err
	}
	return func(out io.Writer) error {
		file, err := issuefile.NewWriter(out, format)
		if err != nil {
			return err
		}
		for len(issues) > 0 {
			records, err := issuedb.IssueRecords(ctx, q.Store, issues)
			if err == nil {
				err = file.Write(records)
			}
			if filter.After = issues[len(issues)-1].Cursor; err == nil {
				issues, err = issuedb.Issues(ctx, q.Store, project.ID, filter)
			}
			if err != nil {
				return err
			}
		}
		return file.Close()
	}, nil
}

// Queues counts each of the project's queues, for one owner's issues or, with "", for all.
func (q *Reader) Queues(ctx context.Context, projectID int32, owner string, now time.Time) ([]issuedb.QueueSummary, error) {
	scope, err := historydb.NewScope(ctx, q.Store, projectID, "", time.Time{}, time.Time{})
	if err != nil {
		return nil, err
	}
	return q.QueuesIn(ctx, scope, owner, now)
}

// QueuesIn is Queues with another window for the failures with no issue.
func (q *Reader) QueuesIn(ctx context.Context, scope historydb.Scope, owner string, now time.Time) (_ []issuedb.QueueSummary, err error) {
	var unreported issuedb.QueueCount
	if owner == "" {
		if unreported, err = q.countUnreported(ctx, scope); err != nil {
			return nil, err
		}
	}
	return issuedb.CountQueues(ctx, q.Store, scope.ProjectID, owner, unreported, now)
}
