package auth

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	cookieName = "flakeline_tokens"
	cookieLife = 30 * 24 * time.Hour
	// A person can be signed in to this many projects, which keeps the cookie far below the 4 kB that browsers allow.
	maxTokens = 20
)

// CookieTokens returns the tokens that a browser has signed in with. The cookie holds the tokens
// themselves, so that servers share no session, and revoking one signs its browsers out.
func CookieTokens(r *http.Request) (tokens []string) {
	cookie, err := r.Cookie(cookieName)
	if err != nil {
		return nil
	}
	for part := range strings.SplitSeq(cookie.Value, ".") {
		if token, err := base64.RawURLEncoding.DecodeString(part); err == nil && len(token) > 0 && len(tokens) < maxTokens {
			tokens = append(tokens, string(token))
		}
	}
	return tokens
}

// SignIn returns the cookie that adds a token to a browser's.
func SignIn(r *http.Request, token string) *http.Cookie {
	tokens := append([]string{token}, slices.DeleteFunc(CookieTokens(r), func(held string) bool { return held == token })...)
	parts := make([]string, min(len(tokens), maxTokens))
	for i := range parts {
		parts[i] = base64.RawURLEncoding.EncodeToString([]byte(tokens[i]))
	}
	return &http.Cookie{Name: cookieName, Value: strings.Join(parts, "."), Path: "/", MaxAge: int(cookieLife.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: strings.HasPrefix(r.Header.Get("Origin"), "https://")}
}

// SignOut returns the cookie that removes all of a browser's tokens.
func SignOut() *http.Cookie {
	return &http.Cookie{Name: cookieName, Path: "/", MaxAge: -1, HttpOnly: true, SameSite: http.SameSiteLaxMode}
}
