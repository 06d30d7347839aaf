package github

import (
	"context"
	"crypto/rsa"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/golang-jwt/jwt/v4"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/util/fault"
)

// App is a GitHub App to act as.
type App struct {
	ID int64
	// Key is its private key, in PEM.
	Key []byte
	// Installation, if not 0, is used for every repository. Otherwise each one's own is looked up.
	Installation int64
}

// aboutRepo keys a context's repository, for a request whose path names none.
type aboutRepo struct{}

// appAuth finds the installation token for each request.
type appAuth struct {
	App
	signer appSigner
	// own signs its requests as the App itself.
	own *Client

	// names has repositories' names by their ids, as text, installations has ids by name, and
	// tokens has a *ghinstallation.Transport by id.
	names, installations, tokens sync.Map
}

func newAppAuth(options Options) (*appAuth, error) {
	key, err := jwt.ParseRSAPrivateKeyFromPEM(options.App.Key)
	if err != nil {
		return nil, errors.New("the GitHub App's key is not an RSA private key in PEM, as the App's settings page gives it")
	}
	a := &appAuth{App: *options.App, signer: appSigner{key}}
	options.App = nil
	if a.own, err = newClient(options, a.transport()); err == nil {
		a.own.isApp = true
	}
	return a, err
}

// transport makes a new one each time, because an installation writes to the one that it is given.
func (a *appAuth) transport() *ghinstallation.AppsTransport {
	transport, _ := ghinstallation.NewAppsTransportWithOptions(http.DefaultTransport, a.ID, ghinstallation.WithSigner(a.signer)) // It fails only without a signer.
	return transport
}

type appSigner struct{ key *rsa.PrivateKey }

// Sign allows for more drift of our clock than the library's half a minute.
func (s appSigner) Sign(claims jwt.Claims) (string, error) {
	if times, ok := claims.(*jwt.RegisteredClaims); ok {
		times.IssuedAt, times.ExpiresAt = jwt.NewNumericDate(time.Now().Add(-time.Minute)), jwt.NewNumericDate(time.Now().Add(5*time.Minute))
	}
	return jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(s.key)
}

var repoInPath = regexp.MustCompile(`/repos/([^/]+/[^/]+)|/repositories/(\d+)`)

// repoOf names the repository that a request is about.
func (a *appAuth) repoOf(ctx context.Context, address *url.URL) string {
	name, _ := ctx.Value(aboutRepo{}).(string)
	if match := repoInPath.FindStringSubmatch(address.Path); match != nil {
		if known, found := a.names.Load(match[2]); found {
			return known.(string)
		}
		name = match[1]
	}
	return strings.ToLower(name)
}

// learnID notes the id by which an address, or a Link header, calls the repository.
func (a *appAuth) learnID(repo, address string) {
	if match := repoInPath.FindStringSubmatch(address); match != nil && match[2] != "" {
		a.names.Store(match[2], strings.ToLower(repo))
	}
}

// token is good for at least another minute. Its errors have no status, which would be taken for the request's own.
func (a *appAuth) token(ctx context.Context, repo string) (string, error) {
	id, err := a.installationOf(ctx, repo)
	if err != nil {
		return "", err
	}
	fresh := ghinstallation.NewFromAppsTransport(a.transport(), id)
	fresh.BaseURL = a.own.base.String()
	installation, _ := a.tokens.LoadOrStore(id, fresh)
	ctx, cancel := context.WithTimeout(ctx, a.own.options.Timeout)
	defer cancel()
	token, err := installation.(*ghinstallation.Transport).Token(ctx)
	if err == nil {
		return token, nil
	}
	a.forget(repo)
	if refusal, ok := errors.AsType[*ghinstallation.HTTPError](err); ok && refusal.Response != nil {
		refusal.Response.Body.Close()
		if status := refusal.Response.StatusCode; status < http.StatusInternalServerError && status != http.StatusTooManyRequests {
			return "", &Error{kind: fault.Credentials, message: fmt.Sprintf("installation %d of the GitHub App got no token (%s): check the App's id and key, and that it is installed and not suspended", id, refusal.Response.Status)}
		}
	}
	return "", &Error{transient: true, message: a.own.oneLine("the GitHub App got no token: " + err.Error())}
}

func (a *appAuth) installationOf(ctx context.Context, repo string) (int64, error) {
	if a.Installation != 0 {
		return a.Installation, nil
	}
	if id, known := a.installations.Load(repo); known {
		return id.(int64), nil
	}
	var installation struct{ ID int64 }
	_, err := a.own.read(ctx, "repos/"+repo+"/installation", "", &installation)
	switch {
	case IsMissing(err):
		return 0, &Error{kind: fault.Denied, message: fmt.Sprintf("the GitHub App is not installed on %s: install it, or read a public repository through --github-app-installation", repo)}
	case statusOf(err) != 0:
		return 0, &Error{kind: fault.KindOf(err), message: err.Error()}
	case err == nil:
		a.installations.Store(repo, installation.ID)
	}
	return installation.ID, err
}

// forget drops what is known of a repository's installation, as the App may have been installed anew.
func (a *appAuth) forget(repo string) {
	if id, known := a.installations.LoadAndDelete(repo); known {
		a.tokens.Delete(id)
	}
	a.tokens.Delete(a.Installation)
}

// account is the author of the App's writes.
func (a *appAuth) account(ctx context.Context) (ci.Account, error) {
	var app struct{ Slug string }
	_, err := a.own.read(ctx, "app", "", &app)
	if err == nil && app.Slug == "" {
		err = a.own.notGitHub()
	}
	if err != nil {
		return ci.Account{}, fmt.Errorf("cannot learn the GitHub App's name: %w", err)
	}
	return ci.Account{Login: app.Slug + "[bot]"}, nil
}
