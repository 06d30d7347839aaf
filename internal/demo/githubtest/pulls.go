package githubtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// PullRequest is what the list of pull requests tells of one.
type PullRequest struct {
	Number int
	// Fork is empty for a branch of the repository itself.
	Fork, Branch, Commit, Base string
	Created, Closed            time.Time
	Draft                      bool
	// Merged and MergeCommit are set by MergePull.
	Merged      time.Time
	MergeCommit string

	// Requested are the people, and the teams as ORG/TEAM, that are asked for a review.
	Requested []string

	updated time.Time
	reviews []ci.Review
}

// AddPull makes a pull request known to Actions and to the list of pull requests. If an issue that
// is a pull request has its number, it describes that one. Without it, such an issue is a plain change to main.
func (s *Server) AddPull(repoName string, pull PullRequest) {
	s.in(repoName, func(r *repo) {
		pull.Base, pull.updated = cmp.Or(pull.Base, "main"), s.now()
		r.pulls = append(r.pulls, pull)
	})
}

// MergePull squashes a pull request that AddIssue made onto the main line, as a person would, and returns the commit.
func (s *Server) MergePull(repoName string, number int, login string) (commit string) {
	s.in(repoName, func(r *repo) {
		issue := r.issues[number]
		pull := r.pullOf(issue)
		commit = commitOf(issue.ID + 1<<40)
		pull.Merged, pull.MergeCommit, pull.Draft = s.now(), commit, false
		r.pulls = append(slices.DeleteFunc(r.pulls, func(p PullRequest) bool { return p.Number == number }), pull)
		r.commits = append(r.commits, Commit{SHA: commit, Committed: pull.Merged, Pull: ci.MergedPull{Number: number, Title: issue.Title, Author: issue.Author.Login}})
		r.record(ci.Event{Number: number, Kind: "merged", Actor: AccountOf(login), Commit: commit, Created: pull.Merged})
		s.change(r, issue, login, func(issue *ci.Issue) { issue.State = ci.IssueClosed })
	})
	return commit
}

// Pulls returns a repository's pull requests by number.
func (s *Server) Pulls(repoName string) (pulls []ci.PullRequest) {
	s.in(repoName, func(r *repo) {
		for _, p := range r.allPulls() {
			pulls = append(pulls, ci.PullRequest{Number: p.Number, Draft: p.Draft, Base: p.Base, Head: p.Commit, Merged: p.Merged, MergeCommit: p.MergeCommit, Updated: p.updated, Requested: p.Requested})
		}
	})
	return pulls
}

func (r *repo) pullOf(issue *ci.Issue) PullRequest {
	pull := PullRequest{Number: issue.Number, Branch: fmt.Sprint("change-", issue.Number), Commit: commitOf(issue.ID), Base: "main"}
	if i := slices.IndexFunc(r.pulls, func(p PullRequest) bool { return p.Number == issue.Number }); i >= 0 {
		pull = r.pulls[i]
	}
	pull.Created, pull.Closed, pull.updated = issue.Created, issue.Closed, issue.Updated
	return pull
}

func (r *repo) pullIssue(number int) *ci.Issue {
	if issue := r.issues[number]; issue != nil && issue.PullRequest {
		return issue
	}
	return nil
}

func (r *repo) allPulls() []PullRequest {
	pulls := slices.DeleteFunc(slices.Clone(r.pulls), func(p PullRequest) bool { return r.pullIssue(p.Number) != nil })
	for _, issue := range r.issues {
		if issue.PullRequest {
			pulls = append(pulls, r.pullOf(issue))
		}
	}
	slices.SortFunc(pulls, func(a, b PullRequest) int { return a.Number - b.Number })
	return pulls
}

func (s *Server) listPulls(c call) {
	query := c.r.URL.Query()
	head, state := query.Get("head"), query.Get("state")
	pulls := slices.DeleteFunc(c.repo.allPulls(), func(pull PullRequest) bool {
		owner, _, _ := strings.Cut(cmp.Or(pull.Fork, c.repo.name), "/")
		return head != "" && head != owner+":"+pull.Branch || state != "all" && pull.Closed.IsZero() == (state == "closed")
	})
	byUpdate := query.Get("sort") == "updated"
	if byUpdate {
		slices.SortStableFunc(pulls, func(a, b PullRequest) int { return a.updated.Compare(b.updated) })
	}
	if direction := query.Get("direction"); direction == "desc" || direction == "" && !byUpdate {
		slices.Reverse(pulls)
	}
	sendNumberedPage(s, c, pulls, c.repo.wholePullJSON)
}

// pullJSON is the short form that a workflow run has.
func (r *repo) pullJSON(pull PullRequest) object {
	end := func(branch, commit, fork string) object {
		repo := r.namedJSON(r.id, r.name)
		if fork != "" {
			repo = r.namedJSON(idOf(fork), fork)
		}
		return object{"ref": branch, "sha": commit, "label": branch, "user": repo["owner"], "repo": repo}
	}
	// Its id is not that of its issue.
	return linked(object{"id": r.id<<20 + int64(pull.Number), "number": pull.Number,
		"head": end(pull.Branch, pull.Commit, pull.Fork), "base": end(pull.Base, commitOf(r.id), "")},
		r.address("/pulls/", pull.Number), "commits diff issue patch review_comment review_comments statuses")
}

func (r *repo) wholePullJSON(pull PullRequest) object {
	issue := r.pullIssue(pull.Number)
	if issue == nil {
		issue = &ci.Issue{Number: pull.Number, PullRequest: true, State: ci.IssueOpen, Created: pull.Created, Updated: pull.updated, Closed: pull.Closed}
		if !pull.Closed.IsZero() {
			issue.State = ci.IssueClosed
		}
	}
	fields := merged(merged(r.issueJSON(issue), r.pullJSON(pull)), requestedJSON(pull.Requested))
	for _, ofIssues := range []string{"pull_request", "state_reason", "events_url", "labels_url", "repository_url"} {
		delete(fields, ofIssues)
	}
	// An open one names the commit of a trial merge.
	return merged(fields, object{"draft": pull.Draft, "merged_at": orNull(pull.Merged), "merge_commit_sha": cmp.Or(pull.MergeCommit, commitOf(int64(pull.Number))),
		"auto_merge": nil, "_links": with(object{}, object{"href": WebURL}, "comments commits statuses html issue review_comments review_comment self")})
}
