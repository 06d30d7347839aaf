package github

import (
	"context"
	"fmt"

	"github.com/flakeline/flakeline/internal/ci"
)

// DuplicateTargets tells in favour of which issue of the same repository each of up to PageSize
// issues was closed. Only GraphQL says, so the answer is empty without credentials.
func (c *Client) DuplicateTargets(ctx context.Context, repo ci.Repo, numbers []int) (map[int]int, error) {
	type answer struct {
		Number      int
		DuplicateOf struct {
			Number     int
			Repository struct{ DatabaseID int64 }
		}
	}
	answers, err := askAbout[answer](ctx, c, repo, numbers, "issue", "number duplicateOf {number repository {databaseId}}")
	if err != nil {
		return nil, fmt.Errorf("cannot ask about the duplicates of %s: %w", repo.Name, err)
	}
	targets := map[int]int{}
	for _, issue := range answers {
		if issue.DuplicateOf.Repository.DatabaseID == repo.ID {
			targets[issue.Number] = issue.DuplicateOf.Number
		}
	}
	return targets, nil
}
