// Package github is the one client of GitHub's REST API. It adds to go-github the waiting, the
// retries and the wording of errors.
package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	gh "github.com/google/go-github/v93/github"
	"golang.org/x/time/rate"

	"github.com/flakeline/flakeline/internal/util/pause"
)

// DefaultURL is the root of github.com's REST API.
const DefaultURL = "https://api.github.com"

const (
	// GitHub gives up on a request after ten seconds. The rest is for a large page on a slow line.
	defaultTimeout = time.Minute
	// Enough for a secondary limit, which asks for a minute, and far short of the hourly quota.
	defaultMaxWait = 2 * time.Minute
	// A rename takes one redirect. More than a few are a loop.
	maxRedirects = 5
)

// Options configure a Client. Only BaseURL is needed.
type Options struct {
	// BaseURL is the root of the REST API, used as given.
	BaseURL string
	Token   string
	// App, if not nil, is used in place of Token.
	App *App
	// Timeout bounds one request. The default is a minute.
	Timeout time.Duration
	// MaxWait is the longest that a rate limit is waited out. A longer one is a *RateLimitError.
	// The default is two minutes.
	MaxWait time.Duration
	// Announce is told, in a sentence, of each wait for a rate limit.
	Announce func(message string)
	// EventListCap replaces GitHub's own, in tests.
	EventListCap int
	// Sleep replaces real waiting, in tests.
	Sleep func(ctx context.Context, d time.Duration) error
}

// Client is safe for concurrent use.
type Client struct {
	api     *gh.Client
	base    *url.URL
	options Options
	writing sync.Mutex
	// interactive paces the writes that a person waits for.
	interactive *rate.Limiter
	// blobs never sends the token.
	blobs *http.Client
	quota atomic.Pointer[Quota]
	// app is nil unless we act as an App's installations. isApp is set in the client that signs as the App itself.
	app   *appAuth
	isApp bool
	// repos has the last answer about each repository.
	repos sync.Map
}

// Quota is the hourly allowance of requests. It is zero where GitHub states none.
type Quota struct {
	Remaining, Limit int
	Reset            time.Time
}

// IsDownTo reports whether no more than reserve requests are left.
func (q Quota) IsDownTo(reserve int) bool { return q.Limit > 0 && q.Remaining <= reserve }

// Quota is as of the latest answer.
func (c *Client) Quota() Quota {
	if quota := c.quota.Load(); quota != nil {
		return *quota
	}
	return Quota{}
}

// New checks the options and sends nothing.
func New(options Options) (*Client, error) {
	if options.App != nil {
		options.Token = ""
	}
	c, err := newClient(options, nil)
	if err == nil && options.App != nil {
		c.app, err = newAppAuth(options)
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

func newClient(options Options, transport http.RoundTripper) (*Client, error) {
	base, err := url.Parse(strings.TrimRight(strings.TrimSpace(options.BaseURL), "/") + "/")
	if (err == nil && base.User != nil) || (err != nil && strings.Contains(options.BaseURL, "@")) {
		return nil, errors.New("the GitHub URL must not hold a user or password: put the token in GITHUB_TOKEN")
	}
	if err != nil || !isWebURL(base) || base.RawQuery != "" || base.Fragment != "" {
		return nil, fmt.Errorf("the GitHub URL %q is not the root of an API, such as %s or https://HOST/api/v3", options.BaseURL, DefaultURL)
	}
	options.Token = strings.TrimSpace(options.Token)
	if strings.ContainsFunc(options.Token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errors.New("GITHUB_TOKEN holds a space or another character that no token has")
	}
	if options.Timeout == 0 {
		options.Timeout = defaultTimeout
	}
	if options.MaxWait == 0 {
		options.MaxWait = defaultMaxWait
	}
	c := &Client{base: base, options: options, blobs: &http.Client{}, interactive: rate.NewLimiter(rate.Every(writeInterval), 1)}
	settings := []gh.ClientOptionsFunc{
		gh.WithHTTPClient(&http.Client{Transport: transport, Timeout: options.Timeout, CheckRedirect: c.checkRedirect}),
		// go-github would also trust github.com's upload host with the token.
		gh.WithURLs(new(base.String()), new(base.String())),
		gh.WithUserAgent("flakeline"),
		// go-github's check compares GitHub's reset time with our clock, which may be wrong.
		gh.WithDisableRateLimitCheck(),
	}
	if options.Token != "" {
		settings = append(settings, gh.WithAuthToken(options.Token))
	}
	if c.api, err = gh.NewClient(settings...); err != nil {
		return nil, err
	}
	return c, nil
}

// HasToken reports whether requests are authenticated, with a token or as an App.
func (c *Client) HasToken() bool { return c.options.Token != "" || c.app != nil || c.isApp }

// Pause waits for d, or until ctx ends.
func (c *Client) Pause(ctx context.Context, d time.Duration) error {
	if c.options.Sleep != nil {
		return c.options.Sleep(ctx, d)
	}
	return pause.For(ctx, d)
}

// checkRedirect stops at another host, and at a redirect that would turn a write into a read.
func (c *Client) checkRedirect(next *http.Request, via []*http.Request) error {
	if next.Context().Value(wantsLocation{}) != nil && next.Response.StatusCode == http.StatusFound {
		return http.ErrUseLastResponse
	}
	if !c.isOwn(next.URL) || next.Method != via[0].Method || len(via) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

func (c *Client) isOwn(u *url.URL) bool {
	return u.Scheme == c.base.Scheme && strings.EqualFold(u.Host, c.base.Host)
}

func isWebURL(u *url.URL) bool { return (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" }
