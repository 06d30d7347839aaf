package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"

	"github.com/flakeline/flakeline/internal/util/pause"
)

const (
	// Four tries, after 1, 2 and 4 seconds, outlast a hiccup. An outage is left to the next pass.
	maxTries = 4
	// These two are what GitHub asks for: a minute after a limit that names no time, a second between writes.
	unnamedLimitWait = time.Minute
	writeInterval    = time.Second
)

type interactiveKey struct{}

// Interactive marks the requests that a person waits for. They neither wait out a rate limit, nor queue behind other writes.
func Interactive(ctx context.Context) context.Context {
	return context.WithValue(ctx, interactiveKey{}, true)
}

func isInteractive(ctx context.Context) bool { return ctx.Value(interactiveKey{}) != nil }

// read fetches address into reply, unless it still has the given ETag.
func (c *Client) read(ctx context.Context, address, etag string, reply any) (*gh.Response, error) {
	return c.ask(ctx, http.MethodGet, address, etag, nil, reply)
}

// ask makes a request that changes nothing, and so may be tried again.
func (c *Client) ask(ctx context.Context, method, address, etag string, body, reply any) (response *gh.Response, err error) {
	err = c.retry(ctx, func() error {
		response, err = c.send(ctx, method, address, etag, body, reply)
		return err
	})
	return response, err
}

func (c *Client) retry(ctx context.Context, try func() error) error {
	return pause.Retry(ctx, maxTries, try, func(err error) bool {
		fault, ok := errors.AsType[*Error](err)
		return ok && fault.transient
	}, func(_ error, wait time.Duration) error { return c.Pause(ctx, wait) })
}

// write never repeats a request that may have taken effect. It pauses before each
// one, so the pace holds between processes that take turns, too.
func (c *Client) write(ctx context.Context, method, address string, body, reply any) error {
	wait := writeInterval
	if isInteractive(ctx) {
		wait = c.interactive.Reserve().Delay()
	} else {
		c.writing.Lock()
		defer c.writing.Unlock()
	}
	if err := c.Pause(ctx, wait); err != nil {
		return unsentError{err}
	}
	_, err := c.send(ctx, method, address, "", body, reply)
	return err
}

// send makes a request, and again after waiting out a rate limit: a limited request has no effect.
func (c *Client) send(ctx context.Context, method, address, etag string, body, reply any) (*gh.Response, error) {
	for try := 1; ; try++ {
		request, err := c.api.NewRequest(ctx, method, address, body)
		if err != nil {
			return nil, unsentError{err}
		}
		if etag != "" {
			request.Header.Set("If-None-Match", etag)
		}
		response, err := c.do(request, reply)
		if _, unsent := errors.AsType[unsentError](err); unsent {
			return nil, err
		}
		if c.app != nil && try == 1 && response != nil && response.StatusCode == http.StatusUnauthorized {
			// The installation's token was revoked, or our clock is slow.
			c.app.forget(c.app.repoOf(ctx, request.URL))
			continue
		}
		// GraphQL has a quota of its own.
		if response != nil && response.Rate.Limit > 0 && response.Rate.Resource != "graphql" {
			c.quota.Store(&Quota{response.Rate.Remaining, response.Rate.Limit, response.Rate.Reset.UTC()})
		}
		located := response != nil && response.StatusCode == http.StatusFound && ctx.Value(wantsLocation{}) != nil
		if err == nil || located || (etag != "" && isUnchanged(response)) {
			return response, nil
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		wait, limited := limitWait(response, err, try)
		if !limited {
			return nil, c.explain(response, err)
		}
		limit := &RateLimitError{Reset: serverTime(response.Header).Add(wait), Wait: wait, anonymous: !c.HasToken()}
		if wait > c.options.MaxWait || isInteractive(ctx) || try == maxTries {
			return nil, limit
		}
		if c.options.Announce != nil {
			c.options.Announce(fmt.Sprintf("Waiting %s: %v.", wait, limit))
		}
		if err := c.Pause(ctx, wait); err != nil {
			return nil, unsentError{err}
		}
	}
}

// do sends a request, as the App's installation on its repository if there is an App.
func (c *Client) do(request *http.Request, reply any) (*gh.Response, error) {
	if c.app == nil {
		return c.api.Do(request, reply)
	}
	repo := c.app.repoOf(request.Context(), request.URL)
	token, err := c.app.token(request.Context(), repo)
	if err != nil {
		return nil, unsentError{err}
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := c.api.Do(request, reply)
	if response != nil {
		c.app.learnID(repo, response.Header.Get("Link"))
	}
	return response, err
}

func isUnchanged(response *gh.Response) bool {
	return response != nil && response.StatusCode == http.StatusNotModified
}

// limitWait tells a rate limit from other refusals, and says how long it lasts.
func limitWait(response *gh.Response, err error, try int) (wait time.Duration, limited bool) {
	if response == nil || (response.StatusCode != http.StatusForbidden && response.StatusCode != http.StatusTooManyRequests) {
		return 0, false
	}
	header := response.Header
	if seconds, err := strconv.ParseInt(header.Get("Retry-After"), 10, 32); err == nil {
		return max(time.Duration(seconds)*time.Second, time.Second), true
	}
	exhausted := header.Get(gh.HeaderRateRemaining) == "0"
	if reset := response.Rate.Reset.Time; exhausted && !reset.IsZero() {
		// Both times are in whole seconds, hence one more.
		return max(reset.Sub(serverTime(header)).Round(time.Second), 0) + time.Second, true
	}
	_, secondary := errors.AsType[*gh.AbuseRateLimitError](err)
	saysSo := strings.Contains(strings.ToLower(refusalMessage(err)), "rate limit")
	return unnamedLimitWait << (try - 1), exhausted || secondary || saysSo || response.StatusCode == http.StatusTooManyRequests
}

// serverTime is GitHub's clock, by which its limits end.
func serverTime(header http.Header) time.Time {
	if date, err := http.ParseTime(header.Get("Date")); err == nil {
		return date
	}
	return time.Now()
}
