package provider

import (
	"context"
	"errors"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/oauth2"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/github"
)

// GitHub signs in through an OAuth app or a GitHub App, of the GitHub whose REST API has that root.
func GitHub(api *url.URL, client Client) *Provider {
	// The API of github.com and of ghe.com has a host of its own, and that of Enterprise Server a path.
	site := url.URL{Scheme: api.Scheme, Host: api.Host}
	if strings.Trim(api.Path, "/") == "" {
		site.Host = strings.TrimPrefix(api.Host, "api.")
	}
	return &Provider{Name: "github", Label: "GitHub", Issuer: site.String(), client: client, driver: gitHub{api.String(), site.String()}}
}

type gitHub struct{ api, site string }

// It asks for no scope. The server's own token finds out what the person may do.
func (g gitHub) endpoint(context.Context) (oauth2.Endpoint, []string, error) {
	return oauth2.Endpoint{AuthURL: g.site + "/login/oauth/authorize", TokenURL: g.site + "/login/oauth/access_token", AuthStyle: oauth2.AuthStyleInParams}, nil, nil
}

func (g gitHub) person(ctx context.Context, token *oauth2.Token, _ string) (auth.Person, error) {
	client, err := github.New(github.Options{BaseURL: g.api, Token: token.AccessToken, Timeout: httpClient.Timeout, MaxWait: httpClient.Timeout})
	if err != nil {
		return auth.Person{}, err
	}
	account, _, err := client.Self(ctx)
	if err == nil && (account.ID == 0 || account.Login == "") {
		err = errors.New("GitHub did not say whose the token is")
	}
	return auth.Person{Subject: strconv.FormatInt(account.ID, 10), Login: account.Login}, err
}
