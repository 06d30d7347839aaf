package client

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/text/words"
)

// Error is a request that failed. Its text is one line, and never holds the token.
type Error struct {
	// Status is the HTTP status, or 0 if no usable answer came.
	Status  int
	message string
	// transient means that the same request may well succeed in a moment.
	transient  bool
	retryAfter time.Duration
}

func (e *Error) Error() string { return e.message }

func (c *Client) transportError(err error) *Error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	lookup, looked := errors.AsType[*net.DNSError](err)
	lasting := untrusted || looked && lookup.IsNotFound || errors.Is(err, http.ErrSchemeMismatch)
	return &Error{transient: !lasting, message: c.oneLine(fmt.Sprintf("no answer from %s: %v", c.root, err))}
}

func (c *Client) refusal(response *http.Response) *Error {
	status := response.StatusCode
	message := strings.TrimSpace(fmt.Sprintf("%s answered %d %s", c.root, status, http.StatusText(status)))
	detail := problemDetail(response.Body)
	if detail != "" {
		message += ": " + detail
	}
	switch {
	case status < http.StatusBadRequest:
		message += "; it redirects to " + strconv.Quote(response.Header.Get("Location")) + ", so check --server"
	case status == http.StatusUnauthorized && c.options.Token == "":
		message += "; set FLAKELINE_TOKEN, or give --data-dir if the server is yours and on this machine"
	case status == http.StatusUnauthorized:
		message += "; check FLAKELINE_TOKEN"
	case status == http.StatusNotFound && detail == "":
		message += "; check --server"
	}
	seconds, _ := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 32) // Without it, the usual pause applies.
	return &Error{Status: status, message: c.oneLine(message), retryAfter: time.Duration(seconds) * time.Second,
		transient: status >= http.StatusInternalServerError || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests}
}

// problemDetail words an application/problem+json body. It is empty for any other, such as a proxy's page.
func problemDetail(body io.Reader) string {
	const longest = 1 << 20 // No problem is nearly this long.
	var problem struct {
		Detail string
		Errors []struct{ Location, Message string }
	}
	if json.NewDecoder(io.LimitReader(body, longest)).Decode(&problem) != nil {
		return ""
	}
	for _, cause := range problem.Errors {
		problem.Detail += " (" + strings.TrimPrefix(cause.Location+": "+cause.Message, ": ") + ")"
	}
	return problem.Detail
}

// oneLine makes a server's words fit for a terminal and a CI log.
func (c *Client) oneLine(text string) string {
	const longest = 1000 // Room for several validation errors.
	if c.options.Token != "" {
		text = strings.ReplaceAll(text, c.options.Token, "[token]")
	}
	return fmt.Sprintf("%.*s", longest, words.OneLine(text))
}
