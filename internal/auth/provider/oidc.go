package provider

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// OpenID signs in through the provider at that issuer. It asks the provider nothing yet, so the server starts while that is away.
func OpenID(issuer *url.URL, client Client, groupsClaim string, moreScopes []string) *Provider {
	return &Provider{Name: "oidc", Label: issuer.Host, Issuer: issuer.String(), client: client,
		driver: &openID{issuer: issuer.String(), clientID: client.ID, groupsClaim: groupsClaim, moreScopes: moreScopes}}
}

type openID struct {
	issuer, clientID, groupsClaim string
	moreScopes                    []string
	discovered                    atomic.Pointer[oidc.Provider]
}

func (o *openID) discover(ctx context.Context) (*oidc.Provider, error) {
	if known := o.discovered.Load(); known != nil {
		return known, nil
	}
	found, err := oidc.NewProvider(ctx, o.issuer)
	if err != nil {
		return nil, fmt.Errorf("cannot read the OpenID configuration of %s: %.300w", o.issuer, err)
	}
	o.discovered.Store(found)
	return found, nil
}

func (o *openID) endpoint(ctx context.Context) (oauth2.Endpoint, []string, error) {
	provider, err := o.discover(ctx)
	if err != nil {
		return oauth2.Endpoint{}, nil, err
	}
	var offered struct {
		Scopes []string `json:"scopes_supported"`
	}
	err = provider.Claims(&offered)
	scopes := []string{oidc.ScopeOpenID, "email", "profile"}
	// Some give groups only for this scope, and others refuse a scope that they do not know.
	if slices.Contains(offered.Scopes, "groups") {
		scopes = append(scopes, "groups")
	}
	return provider.Endpoint(), lists.AppendNew(scopes, o.moreScopes...), err
}

func (o *openID) person(ctx context.Context, token *oauth2.Token, nonce string) (auth.Person, error) {
	provider, err := o.discover(ctx)
	if err != nil {
		return auth.Person{}, err
	}
	raw, _ := token.Extra("id_token").(string)
	id, err := provider.Verifier(&oidc.Config{ClientID: o.clientID}).Verify(ctx, raw)
	if err != nil {
		return auth.Person{}, err
	}
	if !auth.Same(id.Nonce, nonce) || id.Subject == "" {
		return auth.Person{}, errors.New("the ID token has the nonce of another sign-in, or names nobody")
	}
	var signed, more claims
	if err := id.Claims(&signed); err != nil {
		return auth.Person{}, err
	}
	// Some providers keep the ID token small, and tell the rest only when asked.
	if provider.UserInfoEndpoint() != "" && (signed["email"] == nil || signed.at(o.groupsClaim) == nil) {
		info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(token))
		if err != nil {
			return auth.Person{}, fmt.Errorf("cannot read the user's info: %.300w", err)
		}
		if info.Subject != id.Subject || info.Claims(&more) != nil {
			return auth.Person{}, errors.New("the user's info is not about the subject of the ID token")
		}
	}
	return personOf(id.Subject, o.groupsClaim, more, signed), nil
}

type claims map[string]any

// at takes a claim's name, which may have dots of its own, or a path such as realm_access.roles.
func (c claims) at(name string) any {
	first, rest, nested := strings.Cut(name, ".")
	if inner, isObject := c[first].(map[string]any); c[name] == nil && nested && isObject {
		return claims(inner).at(rest)
	}
	return c[name]
}

// personOf lets each set of claims override those before it.
func personOf(subject, groupsClaim string, sets ...claims) auth.Person {
	person := auth.Person{Subject: subject}
	for _, c := range sets {
		// Where people may type any address, only a verified one says who they are. Cognito writes true as a string.
		if email, given := c["email"].(string); given && fmt.Sprint(c["email_verified"]) == "true" {
			person.Email = email
		}
		if username, given := c["preferred_username"].(string); given {
			person.Username = username
		}
		switch groups := c.at(groupsClaim).(type) {
		case string:
			person.Groups = []string{groups}
		case []any:
			person.Groups = lists.Map(groups, func(group any) string { return fmt.Sprint(group) })
		}
	}
	return person
}
