package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
)

// A redirect would take the message to an address that the config does not name.
var httpClient = &http.Client{Timeout: timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// post sends JSON. It passes on neither the library's errors nor the answer's body, as both may quote the address.
func post(ctx context.Context, address string, header http.Header, body []byte) error {
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return errors.New("the webhook's address is malformed")
	}
	header.Set("Content-Type", "application/json")
	// On a reused connection, one that the receiver had closed would look like a lost answer.
	request.Header, request.Close = header, true
	response, err := httpClient.Do(request)
	switch {
	case err != nil && connected.Load():
		return ErrUnanswered
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return errors.New("the webhook's certificate is not trusted")
	case err != nil:
		return errors.New("cannot connect to the webhook: check its address and the network")
	}
	defer response.Body.Close()
	status := response.StatusCode
	answer := fmt.Sprintf("the webhook answered %d %s", status, http.StatusText(status))
	switch {
	case status < http.StatusMultipleChoices:
		return nil
	case status >= http.StatusInternalServerError, status == http.StatusTooManyRequests:
		return errors.New(answer)
	}
	return fmt.Errorf("%w: %s", ErrRefused, answer)
}
