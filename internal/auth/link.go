package auth

import (
	"crypto/rand"
	"time"
)

// Output and a browser's history outlive their use, so a link is good only for this long.
const linkLife = time.Hour

// Link signs a browser in with a token, which it does not show. The zero value signs nobody in.
type Link struct {
	code, token string
	expires     time.Time
}

// NewLink returns a link that is good for an hour from now.
func NewLink(token string, now time.Time) Link { return Link{rand.Text(), token, now.Add(linkLife)} }

// Path is the link without the server's address.
func (l Link) Path() string { return "sign-in?code=" + l.code }

// Redeem returns the token for the link's own code, and else nothing.
func (l Link) Redeem(code string, now time.Time) string {
	if !Same(code, l.code) || now.After(l.expires) {
		return ""
	}
	return l.token
}
