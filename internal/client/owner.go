package client

import (
	"context"
	"crypto/rand"
	"net"
	"net/http"
	"net/http/httptrace"

	"github.com/flakeline/flakeline/internal/auth"
)

// token is the one to send now. The owner's goes only to a server that has just proved to know it:
// an address proves nothing, as any program may take the port once the server has stopped.
func (c *Client) token(ctx context.Context) (string, error) {
	if c.options.Token != "" || c.options.OwnerToken == "" {
		return c.options.Token, nil
	}
	var server net.Addr
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) { server = got.Conn.RemoteAddr() }})
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.Page("/healthz"), nil)
	if err != nil {
		return "", err
	}
	challenge := rand.Text()
	request.Header.Set(auth.ChallengeHeader, challenge)
	response, err := c.http.Do(request)
	if err != nil {
		return "", c.transportError(err)
	}
	_ = response.Body.Close() // The header is the answer.
	if !auth.Same(response.Header.Get(auth.ProofHeader), auth.Proof(c.options.OwnerToken, challenge, server)) {
		return "", nil
	}
	return c.options.OwnerToken, nil
}
