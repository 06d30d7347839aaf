package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"github.com/flakeline/flakeline/internal/ci"
)

// CheckRepoName says what is wrong with a name that is not OWNER/REPO.
func CheckRepoName(name string) error {
	if !ci.IsRepoName(name) {
		return fmt.Errorf("%q does not name a GitHub repository: write it as OWNER/REPO", name)
	}
	return nil
}

// Repo looks up a repository, also by a former name.
func (c *Client) Repo(ctx context.Context, name string) (ci.Repo, error) {
	status, err := c.RepoStatus(ctx, name)
	return status.Repo, err
}

// RepoStatus is a repository as it is now.
type RepoStatus struct {
	ci.Repo
	// Open counts its open issues and pull requests. It is nil where GitHub does not say.
	Open *int
	// Private is also set for an internal one.
	Private bool
}

// RepoStatus is Repo with more to tell. Asking again is conditional.
func (c *Client) RepoStatus(ctx context.Context, name string) (RepoStatus, error) {
	if err := CheckRepoName(name); err != nil {
		return RepoStatus{}, err
	}
	type answer struct {
		status RepoStatus
		etag   string
	}
	known, _ := c.repos.LoadOrStore(name, answer{})
	last := known.(answer)
	var repo gh.Repository
	response, err := c.read(ctx, "repos/"+name, last.etag, &repo)
	if isUnchanged(response) {
		return last.status, nil
	}
	if err == nil && (repo.GetID() == 0 || !ci.IsRepoName(repo.GetFullName())) {
		err = c.notGitHub()
	}
	if err != nil {
		return RepoStatus{}, fmt.Errorf("cannot read the repository %s: %w", name, err)
	}
	if c.app != nil {
		c.app.learnID(repo.GetFullName(), fmt.Sprint("/repositories/", repo.GetID()))
	}
	status := RepoStatus{ci.Repo{ID: repo.GetID(), Name: repo.GetFullName(), URL: webURL(repo.GetHTMLURL()), DefaultBranch: repo.GetDefaultBranch()}, repo.OpenIssuesCount, repo.GetPrivate()}
	c.repos.Store(name, answer{status, response.Header.Get("ETag")})
	return status, nil
}

// Probe asks for one item of a repository's list, such as issues, to learn whether the credentials may read it.
func (c *Client) Probe(ctx context.Context, repo ci.Repo, list string) error {
	var page any
	if _, err := c.read(ctx, "repos/"+repo.Name+"/"+list+"?per_page=1", "", &page); err != nil {
		return fmt.Errorf("cannot read %s of %s: %w", list, repo.Name, err)
	}
	return nil
}

// Self returns the token's account. It is zero without a token, and where GitHub will not
// say, as for Actions' token or an app's without its key. App reports that it is an app's.
func (c *Client) Self(ctx context.Context) (account ci.Account, app bool, err error) {
	if !c.HasToken() {
		return ci.Account{}, false, nil
	}
	if c.app != nil {
		account, err = c.app.account(ctx)
		return account, true, err
	}
	var user gh.User
	_, err = c.read(ctx, "user", "", &user)
	if status := statusOf(err); status == http.StatusForbidden || status == http.StatusNotFound {
		// A person's token can be refused too. An app's has this prefix, and GitHub's refusal calls it an integration.
		return ci.Account{}, strings.HasPrefix(c.options.Token, "ghs_") || strings.Contains(err.Error(), "by integration"), nil
	} else if err != nil {
		return ci.Account{}, false, fmt.Errorf("cannot learn whose token this is: %w", err)
	}
	return accountOf(&user), false, nil
}

func accountOf(user *gh.User) ci.Account { return ci.Account{ID: user.GetID(), Login: user.GetLogin()} }

// webURL drops an address that a page should not link to.
func webURL(address string) string {
	if u, err := url.Parse(address); err != nil || !isWebURL(u) {
		return ""
	}
	return address
}
