package github

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"

	"github.com/flakeline/flakeline/internal/text/words"
	"github.com/flakeline/flakeline/internal/util/fault"
)

// Error is a request that failed. Its text is one line, and never holds the token.
type Error struct {
	// Status is the HTTP status, or 0 if no usable answer came.
	Status  int
	message string
	// transient means that the same request may well succeed in a moment.
	transient bool
	// kind is set where the status does not tell it.
	kind fault.Kind
}

func (e *Error) Error() string { return e.message }

// FaultKind is for fault.KindOf.
func (e *Error) FaultKind() fault.Kind {
	switch {
	case e.kind != fault.Other:
		return e.kind
	case e.Status >= http.StatusMultipleChoices && e.Status < http.StatusBadRequest:
		return fault.Settings
	case e.Status == 0 && e.transient:
		return fault.Network
	}
	return fault.OfStatus(e.Status)
}

// RateLimitError is a rate limit that was too long to wait out.
type RateLimitError struct {
	// Reset is when it ends by GitHub's clock, and Wait is how far off that was.
	Reset     time.Time
	Wait      time.Duration
	anonymous bool
}

func (e *RateLimitError) Error() string {
	message := "GitHub's rate limit is reached until " + e.Reset.UTC().Format("15:04:05 MST")
	if e.anonymous {
		message += " (set GITHUB_TOKEN for a higher one)"
	}
	return message
}

// FaultKind is for fault.KindOf.
func (*RateLimitError) FaultKind() fault.Kind { return fault.Quota }

// unsentError is a failure while no request was on its way.
type unsentError struct{ error }

func (e unsentError) Unwrap() error { return e.error }

// HadNoEffect reports whether a failed write is known not to have happened.
func HadNoEffect(err error) bool {
	_, unsent := errors.AsType[unsentError](err)
	status := statusOf(err)
	return unsent || IsRateLimit(err) || (status >= 300 && status < 500 && status != http.StatusRequestTimeout)
}

// IsInvalid reports whether GitHub objected to what was written, and not to who wrote it or where.
func IsInvalid(err error) bool { return statusOf(err) == http.StatusUnprocessableEntity }

// IsMissing reports whether what was asked for is gone, never existed, or is hidden from the token.
func IsMissing(err error) bool {
	return statusOf(err) == http.StatusNotFound || statusOf(err) == http.StatusGone
}

// IsForbidden reports whether the token lacks a permission.
func IsForbidden(err error) bool { return statusOf(err) == http.StatusForbidden }

// IsRateLimit reports whether err is or wraps a *RateLimitError.
func IsRateLimit(err error) bool {
	_, limited := errors.AsType[*RateLimitError](err)
	return limited
}

func statusOf(err error) int {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Status
	}
	return 0
}

func (c *Client) explain(response *gh.Response, err error) *Error {
	if response == nil || response.StatusCode < http.StatusMultipleChoices {
		return c.transportError(response, err)
	}
	status := response.StatusCode
	answer := strings.TrimSpace(fmt.Sprintf("%d %s", status, http.StatusText(status)))
	if message := refusalMessage(err); message != "" && message != http.StatusText(status) {
		answer += ": " + message
	}
	var advice string
	switch {
	case status < http.StatusBadRequest:
		advice = "; it redirects to where we do not follow, so check --github-url"
	case status == http.StatusUnauthorized && (c.app != nil || c.isApp):
		advice = "; check the GitHub App's id and key, and this machine's clock"
	case (status == http.StatusForbidden || status == http.StatusNotFound) && c.app != nil:
		advice = "; check the name, and the GitHub App's permissions and repositories"
	case status == http.StatusUnauthorized && c.HasToken():
		advice = "; GITHUB_TOKEN is wrong or has expired"
	case status == http.StatusUnauthorized:
		advice = "; set GITHUB_TOKEN"
	case status == http.StatusForbidden && c.HasToken():
		advice = "; check the permissions of GITHUB_TOKEN"
	case status == http.StatusNotFound && c.HasToken():
		advice = "; check the name, --github-url, and that GITHUB_TOKEN may see the repository"
	case status == http.StatusNotFound:
		advice = "; check the name and --github-url, and set GITHUB_TOKEN if the repository is private"
	}
	transient := status >= http.StatusInternalServerError || status == http.StatusRequestTimeout
	return &Error{Status: status, transient: transient, message: c.oneLine(c.base.String()+" answered "+answer) + advice}
}

func (c *Client) transportError(response *gh.Response, err error) *Error {
	_, wrongType := errors.AsType[*json.UnmarshalTypeError](err)
	_, malformed := errors.AsType[*json.SyntaxError](err)
	// Malformed JSON that claims to be JSON was cut short.
	if wrongType || (malformed && !strings.Contains(response.Header.Get("Content-Type"), "json")) {
		return c.notGitHub()
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return &Error{transient: !untrusted, message: c.oneLine(fmt.Sprintf("no whole answer from %s: %v", c.base, err))}
}

func (c *Client) notGitHub() *Error {
	return &Error{kind: fault.Settings, message: fmt.Sprintf("%s does not answer like GitHub's REST API: --github-url is %s or https://HOST/api/v3", c.base, DefaultURL)}
}

// refusalMessage is GitHub's own explanation, if it gave one.
func refusalMessage(err error) string {
	refusal, ok := errors.AsType[*gh.ErrorResponse](err)
	if !ok {
		return ""
	}
	message := refusal.Message
	for _, detail := range refusal.Errors {
		message += " (" + strings.Join(strings.Fields(detail.Field+" "+detail.Code+" "+detail.Message), " ") + ")"
	}
	return message
}

var installationToken = regexp.MustCompile(`ghs_[\w.-]+`)

// oneLine makes a server's words fit for a terminal and a log.
func (c *Client) oneLine(text string) string {
	const longest = 400 // GitHub's wordiest messages have about 300 characters.
	if c.options.Token != "" {
		text = strings.ReplaceAll(text, c.options.Token, "[token]")
	}
	text = installationToken.ReplaceAllString(text, "[token]")
	return fmt.Sprintf("%.*s", longest, words.OneLine(text))
}
