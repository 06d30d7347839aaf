// Package provider has GitHub or an OpenID Connect provider say who a person is, by OAuth's flow with a code.
package provider

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"

	"github.com/flakeline/flakeline/internal/auth"
)

// Provider is safe for concurrent use.
type Provider struct {
	// Name is in the addresses of its routes, and Label on its button.
	Name, Label string
	// Issuer is that of the people whom it names.
	Issuer string
	client Client
	driver driver
}

// Client is how Flakeline is registered with a provider.
type Client struct {
	ID, Secret string
	// Origin is where browsers reach Flakeline.
	Origin string
}

// driver is what differs between providers.
type driver interface {
	endpoint(ctx context.Context) (_ oauth2.Endpoint, scopes []string, _ error)
	person(ctx context.Context, token *oauth2.Token, nonce string) (auth.Person, error)
}

// Attempt is what a browser keeps while it is away at the provider.
type Attempt struct {
	// State ties the answer to the browser, Verifier the code (PKCE), and Nonce the ID token.
	State, Verifier, Nonce string
}

// A person is waiting.
var httpClient = &http.Client{Timeout: 15 * time.Second}

// Path is that of the route which begins a sign-in.
func (p *Provider) Path() string { return "/sign-in/" + p.Name }

// Address is Path at the public origin, since the provider sends the browser back there, where its cookie must be.
func (p *Provider) Address() string { return p.client.Origin + p.Path() }

func (p *Provider) config(ctx context.Context) (*oauth2.Config, error) {
	endpoint, scopes, err := p.driver.endpoint(ctx)
	return &oauth2.Config{ClientID: p.client.ID, ClientSecret: p.client.Secret, Endpoint: endpoint, Scopes: scopes, RedirectURL: p.Address() + "/callback"}, err
}

// Begin returns where to send the browser.
func (p *Provider) Begin(ctx context.Context) (address string, attempt Attempt, err error) {
	config, err := p.config(context.WithValue(ctx, oauth2.HTTPClient, httpClient))
	if err != nil {
		return "", attempt, err
	}
	attempt = Attempt{rand.Text(), oauth2.GenerateVerifier(), rand.Text()}
	return config.AuthCodeURL(attempt.State, oauth2.S256ChallengeOption(attempt.Verifier), oauth2.SetAuthURLParam("nonce", attempt.Nonce)), attempt, nil
}

// The errors of Finish that are the person's to mend.
var (
	ErrOtherAttempt = errors.New("that sign-in was not begun in this browser, or was begun too long ago")
	ErrDenied       = errors.New("the provider did not let you sign in")
)

// Finish takes the query that the browser came back with. It keeps none of the provider's tokens.
func (p *Provider) Finish(ctx context.Context, attempt Attempt, answer url.Values) (auth.Person, error) {
	switch refusal := answer.Get("error"); {
	case !auth.Same(answer.Get("state"), attempt.State):
		return auth.Person{}, ErrOtherAttempt
	case refusal == "access_denied":
		return auth.Person{}, ErrDenied
	case refusal != "":
		return auth.Person{}, fmt.Errorf("the provider answered %.100q: %.300q", refusal, answer.Get("error_description"))
	}
	ctx = context.WithValue(ctx, oauth2.HTTPClient, httpClient)
	config, err := p.config(ctx)
	if err != nil {
		return auth.Person{}, err
	}
	token, err := config.Exchange(ctx, answer.Get("code"), oauth2.VerifierOption(attempt.Verifier))
	if refused, is := errors.AsType[*oauth2.RetrieveError](err); is {
		// The rest of its answer may quote the client's secret.
		return auth.Person{}, fmt.Errorf("the provider refused the code with %s, %.100q; if that lasts, check the client's id and secret", refused.Response.Status, refused.ErrorCode)
	} else if err != nil {
		return auth.Person{}, err
	}
	person, err := p.driver.person(ctx, token, attempt.Nonce)
	person.Issuer = p.Issuer
	return person, err
}
