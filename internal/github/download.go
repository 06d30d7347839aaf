package github

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

// wantsLocation marks the context of a request whose answer is a 302, which is then not followed.
type wantsLocation struct{}

// JobLog passes a job's log to read, as Artifact does.
func (c *Client) JobLog(ctx context.Context, repo string, job int64, read func(io.Reader) error) error {
	if err := c.download(ctx, fmt.Sprintf("repos/%s/actions/jobs/%d/logs", repo, job), read); err != nil {
		return fmt.Errorf("cannot download the log of job %d: %w", job, err)
	}
	return nil
}

// Artifact passes an artifact's archive to read. If the download breaks, read is called again from the start.
func (c *Client) Artifact(ctx context.Context, repo string, artifact int64, read func(io.Reader) error) error {
	if err := c.download(ctx, fmt.Sprintf("repos/%s/actions/artifacts/%d/zip", repo, artifact), read); err != nil {
		return fmt.Errorf("cannot download artifact %d: %w", artifact, err)
	}
	return nil
}

// download asks for a new address on each try, as one is good for only a minute.
func (c *Client) download(ctx context.Context, address string, read func(io.Reader) error) error {
	return c.retry(ctx, func() error {
		response, err := c.send(context.WithValue(ctx, wantsLocation{}, true), http.MethodGet, address, "", nil, nil)
		if err != nil {
			return err
		}
		location, missing := response.Location()
		if missing != nil || !isWebURL(location) || c.base.Scheme == "https" && location.Scheme != "https" {
			return c.notGitHub()
		}
		return c.fetch(ctx, location, read)
	})
}

// fetch reads from GitHub's blob store, which must not get the token. The address is itself a
// secret, so no error repeats more than its host.
func (c *Client) fetch(ctx context.Context, location *url.URL, read func(io.Reader) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	// A large file may take any time, so only silence is timed.
	body := &watchedBody{silence: time.AfterFunc(c.options.Timeout, stop), patience: c.options.Timeout}
	defer body.silence.Stop()
	broken := func(err error) error {
		if wrapped, ok := errors.AsType[*url.Error](err); ok {
			err = wrapped.Err
		}
		if ctx.Err() != nil {
			err = fmt.Errorf("nothing came for %s", c.options.Timeout)
		}
		return &Error{transient: true, message: c.oneLine(fmt.Sprintf("no whole answer from %s: %v", location.Host, err))}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location.String(), nil)
	if err != nil {
		return c.notGitHub()
	}
	request.Header.Set("User-Agent", "flakeline")
	response, err := c.blobs.Do(request)
	if err != nil {
		return broken(err)
	}
	defer response.Body.Close()
	switch message := fmt.Sprintf("%s answered %d", location.Host, response.StatusCode); response.StatusCode {
	case http.StatusOK:
	case http.StatusNotFound, http.StatusGone:
		return &Error{Status: response.StatusCode, message: message}
	default:
		// Its 403 is about the address, and says nothing of the token.
		return &Error{transient: true, message: message}
	}
	body.content = response.Body
	if err = read(body); body.fault != nil {
		return broken(body.fault)
	}
	return err
}

type watchedBody struct {
	content  io.Reader
	silence  *time.Timer
	patience time.Duration
	fault    error
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.silence.Reset(b.patience)
	n, err := b.content.Read(p)
	b.silence.Stop()
	if err != nil && err != io.EOF {
		b.fault = err
	}
	return n, err
}
