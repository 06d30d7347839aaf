// Package slack posts to an incoming webhook of Slack's kind. Its address is a secret, so no error holds any part of it.
package slack

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"
)

// ErrUnanswered means that the message may have arrived. After any other error it has not.
var ErrUnanswered = errors.New("the Slack webhook gave no answer")

// Webhook posts a message once.
type Webhook func(ctx context.Context, text string) error

// New sends nothing.
func New(address string) Webhook {
	// A redirect would take the message elsewhere.
	client := &http.Client{Timeout: 30 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return func(ctx context.Context, text string) error {
		body, _ := json.Marshal(map[string]any{"text": text, "mrkdwn": false}) // Text always encodes.
		var connected atomic.Bool
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
		if err != nil {
			return errors.New("the Slack webhook's address is malformed")
		}
		request.Header.Set("Content-Type", "application/json")
		request.Close = true
		response, err := client.Do(request)
		switch {
		case err != nil && connected.Load():
			return ErrUnanswered
		case err != nil:
			return errors.New("cannot connect to the Slack webhook: check its address and the network")
		}
		defer response.Body.Close()
		if status := response.StatusCode; status >= http.StatusMultipleChoices {
			return fmt.Errorf("the Slack webhook answered %d %s", status, http.StatusText(status))
		}
		return nil
	}
}
