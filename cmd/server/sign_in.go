package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	"github.com/flakeline/flakeline/internal/auth/provider"
	"github.com/flakeline/flakeline/internal/config"
	"github.com/flakeline/flakeline/internal/github"
)

type signInFlags struct {
	GitHubClientID     string `group:"Sign-in" name:"github-client-id" env:"FLAKELINE_GITHUB_CLIENT_ID" placeholder:"ID" help:"Let people sign in with GitHub, through this OAuth app or GitHub App."`
	GitHubClientSecret string `group:"Sign-in" name:"github-client-secret" env:"FLAKELINE_GITHUB_CLIENT_SECRET" placeholder:"SECRET" help:"That app's client secret."`

	OIDCIssuer       string   `group:"Sign-in" name:"oidc-issuer" placeholder:"URL" help:"Let people sign in with the OpenID Connect provider at this address."`
	OIDCClientID     string   `group:"Sign-in" name:"oidc-client-id" placeholder:"ID" help:"Flakeline's client id there."`
	OIDCClientSecret string   `group:"Sign-in" name:"oidc-client-secret" placeholder:"SECRET" help:"Its secret. A public client has none."`
	OIDCGroupsClaim  string   `group:"Sign-in" name:"oidc-groups-claim" default:"groups" placeholder:"groups" help:"The claim that lists a person's groups, or a path such as realm_access.roles."`
	OIDCScope        []string `group:"Sign-in" name:"oidc-scope" placeholder:"SCOPE" help:"A scope to ask for besides openid, email, profile and, where it is offered, groups. May be repeated."`

	SessionLife config.Duration `group:"Sign-in" default:"24h" placeholder:"24h" help:"How long a sign-in through a provider lasts."`
}

// providers takes where browsers reach the server, and the root of GitHub's API.
func (f signInFlags) providers(origin, githubURL string) (providers []*provider.Provider, err error) {
	githubClient := provider.Client{ID: strings.TrimSpace(f.GitHubClientID), Secret: strings.TrimSpace(f.GitHubClientSecret), Origin: origin}
	if (githubClient.ID == "") != (githubClient.Secret == "") {
		return nil, errors.New("signing in with GitHub needs both --github-client-id and FLAKELINE_GITHUB_CLIENT_SECRET")
	} else if githubClient.ID != "" {
		api, err := secureAddress("--github-url", cmp.Or(githubURL, github.DefaultURL))
		if err != nil {
			return nil, err
		}
		providers = append(providers, provider.GitHub(api, githubClient))
	}
	openIDClient := provider.Client{ID: strings.TrimSpace(f.OIDCClientID), Secret: strings.TrimSpace(f.OIDCClientSecret), Origin: origin}
	if (f.OIDCIssuer == "") != (openIDClient.ID == "") {
		return nil, errors.New("signing in with OpenID Connect needs both --oidc-issuer and --oidc-client-id")
	} else if f.OIDCIssuer != "" {
		// Many providers show the address of their configuration, and not the issuer's.
		issuer, err := secureAddress("--oidc-issuer", strings.TrimSuffix(strings.TrimSpace(f.OIDCIssuer), "/.well-known/openid-configuration"))
		if err != nil {
			return nil, err
		}
		providers = append(providers, provider.OpenID(issuer, openIDClient, f.OIDCGroupsClaim, f.OIDCScope))
	}
	if len(providers) > 0 && origin == "" {
		return nil, errors.New("a provider must know where to send people back to: give --public-url, or public_url in the config file")
	}
	return providers, nil
}

// secureAddress refuses one at which anybody on the network could answer who a person is.
func secureAddress(flag, address string) (*url.URL, error) {
	address = strings.TrimSpace(address)
	if err := config.CheckWebAddress(flag, address); err != nil {
		return nil, err
	}
	u, _ := url.Parse(address) // It was just checked.
	if ip, _ := netip.ParseAddr(u.Hostname()); u.Scheme != "https" && !ip.IsLoopback() && u.Hostname() != "localhost" {
		return nil, fmt.Errorf("%s must be an https address to sign in with", flag)
	}
	return u, nil
}
