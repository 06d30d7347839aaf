package github

import (
	"context"
	"fmt"
	"net/url"

	gh "github.com/google/go-github/v93/github"

	"github.com/flakeline/flakeline/internal/ci"
)

// Compare returns all the commits that head has and base lacks, oldest first. Each is a branch, a
// tag or a commit. IsMissing tells one that GitHub does not have.
func (c *Client) Compare(ctx context.Context, repo, base, head string) ([]ci.Commit, error) {
	if err := CheckRepoName(repo); err != nil {
		return nil, err
	}
	// Only a request that asks for pages gets more than 250 commits.
	address := c.listAddress(url.Values{"page": {"1"}}, "repos", repo, "compare", url.PathEscape(base)+"..."+url.PathEscape(head))
	sent, err := listAll(ctx, c, fmt.Sprintf("the commits of %s from %s to %s", repo, base, head), address,
		func(page gh.CommitsComparison) []*gh.RepositoryCommit { return page.Commits })
	var commits []ci.Commit
	for _, from := range sent {
		commit := ci.Commit{SHA: from.GetSHA(), Message: from.GetCommit().GetMessage(), Author: accountOf(from.Author),
			Committed: from.GetCommit().GetCommitter().GetDate().UTC(), URL: webURL(from.GetHTMLURL())}
		for _, parent := range from.Parents {
			commit.Parents = append(commit.Parents, parent.GetSHA())
		}
		commits = append(commits, commit)
	}
	return commits, err
}
