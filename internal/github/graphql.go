package github

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"github.com/flakeline/flakeline/internal/ci"
)

// askAbout asks GraphQL for the same fields of each of a repository's issues or pull requests. One that is gone has a zero answer.
// Without credentials there are no answers.
func askAbout[T any](ctx context.Context, c *Client, repo ci.Repo, numbers []int, kind, fields string) (answers map[string]T, err error) {
	if !c.HasToken() || len(numbers) == 0 {
		return answers, nil
	}
	var query strings.Builder
	owner, name, _ := strings.Cut(repo.Name, "/")
	fmt.Fprintf(&query, "{repository(owner: %q, name: %q) {", owner, name)
	for _, number := range numbers {
		fmt.Fprintf(&query, " i%d: %s(number: %[1]d) {%[3]s}", number, kind, fields)
	}
	var reply struct {
		Errors []graphQLError
		Data   struct{ Repository map[string]T }
	}
	address := *c.base
	address.Path = strings.TrimSuffix(address.Path, "v3/") + "graphql"
	response, err := c.ask(context.WithValue(ctx, aboutRepo{}, repo.Name), http.MethodPost, address.String(), "", map[string]string{"query": query.String() + "}}"}, &reply)
	if err == nil {
		err = c.explainGraphQL(response, reply.Errors)
	}
	if err == nil && reply.Data.Repository == nil { // An empty reply must not pass for an answer.
		err = c.notGitHub()
	}
	return reply.Data.Repository, err
}

// graphQLError comes with status 200, beside the data or in its place.
type graphQLError struct {
	Type, Message string
	// Path leads to the field that has no value because of it.
	Path       []any
	Extensions struct{ Code string }
}

// explainGraphQL gives the error that REST would have. An issue that is gone or hidden is an answer, and no error.
func (c *Client) explainGraphQL(response *gh.Response, problems []graphQLError) error {
	for _, problem := range problems {
		fault := &Error{message: c.oneLine("GraphQL answered " + problem.Type + " " + problem.Message)}
		switch {
		case strings.HasPrefix(problem.Type, "RATE_LIMIT"): // It goes by RATE_LIMIT and RATE_LIMITED.
			now := serverTime(response.Header)
			wait := max(response.Rate.Reset.Sub(now), unnamedLimitWait)
			return &RateLimitError{Reset: now.Add(wait), Wait: wait}
		case len(problem.Path) > 1 && (problem.Type == "NOT_FOUND" || problem.Type == "FORBIDDEN" && len(problem.Path) > 2):
			continue
		case problem.Type == "NOT_FOUND", problem.Extensions.Code == "undefinedField": // The second is from an older Enterprise Server.
			fault.Status = http.StatusNotFound
		case problem.Type == "FORBIDDEN", problem.Type == "INSUFFICIENT_SCOPES":
			fault.Status = http.StatusForbidden
		}
		return fault
	}
	return nil
}
