package github

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
)

// DuplicateTargets tells in favour of which issue of the same repository each of up to PageSize
// issues was closed. Only GraphQL says, so the answer is empty without credentials, and from a
// server that refuses the question or is too old for it.
func (c *Client) DuplicateTargets(ctx context.Context, repo ci.Repo, numbers []int) (map[int]int, error) {
	if !c.HasToken() || len(numbers) == 0 {
		return nil, nil
	}
	var query strings.Builder
	owner, name, _ := strings.Cut(repo.Name, "/")
	fmt.Fprintf(&query, "{repository(owner: %q, name: %q) {", owner, name)
	for _, number := range numbers {
		fmt.Fprintf(&query, " i%d: issue(number: %[1]d) {number duplicateOf {number repository {databaseId}}}", number)
	}
	type problem struct{ Type string }
	var reply struct {
		Errors []problem
		Data   struct {
			Repository map[string]struct {
				Number      int
				DuplicateOf struct {
					Number     int
					Repository struct{ DatabaseID int64 }
				}
			}
		}
	}
	address := *c.base
	address.Path = strings.TrimSuffix(address.Path, "v3/") + "graphql"
	_, err := c.ask(context.WithValue(ctx, aboutRepo{}, repo.Name), http.MethodPost, address.String(), "", map[string]string{"query": query.String() + "}}"}, &reply)
	switch {
	case statusOf(err) >= http.StatusBadRequest && statusOf(err) < http.StatusInternalServerError:
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("cannot ask about the duplicates of %s: %w", repo.Name, err)
	case slices.Contains(reply.Errors, problem{"RATE_LIMITED"}):
		return nil, &RateLimitError{Reset: c.Quota().Reset}
	case reply.Data.Repository == nil && slices.Contains(reply.Errors, problem{"NOT_FOUND"}):
		// It may just have been renamed, so this must not pass for "no originals".
		return nil, &Error{Status: http.StatusNotFound, message: "GraphQL does not find " + repo.Name + " to ask about its duplicates"}
	}
	targets := map[int]int{}
	for _, issue := range reply.Data.Repository {
		if issue.DuplicateOf.Repository.DatabaseID == repo.ID {
			targets[issue.Number] = issue.DuplicateOf.Number
		}
	}
	return targets, nil
}
