package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	gh "github.com/google/go-github/v93/github"

	"github.com/flakeline/flakeline/internal/ci"
)

// Permission returns what an account may do in a repository, by any team or role: admin, write, triage, read or none.
func (c *Client) Permission(ctx context.Context, repo ci.Repo, account ci.Account) (string, error) {
	var level gh.RepositoryPermissionLevel
	_, err := c.read(ctx, "repos/"+repo.Name+"/collaborators/"+url.PathEscape(account.Login)+"/permission", "", &level)
	switch {
	case statusOf(err) == http.StatusNotFound:
		return "none", nil
	case err != nil:
		return "", fmt.Errorf("cannot read a permission on %s, which takes a token with push access there, or an App: %w", repo.Name, err)
	case level.GetUser().GetID() != account.ID:
		return "none", nil // The login has passed to somebody else.
	// GitHub gives triage, and the custom roles that build on it, as read.
	case level.GetPermission() == "read" && (level.GetRoleName() == "triage" || level.GetUser().GetPermissions().GetTriage()):
		return "triage", nil
	}
	return level.GetPermission(), nil
}
