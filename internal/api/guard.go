package api

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"path"
	"strings"
)

// GuardWrites lets a request change something only if it carries the token, or, where there is no
// token, if it comes straight from this machine to a server that listens on loopback.
func GuardWrites(token string, loopback bool) func(http.Handler) http.Handler {
	sameOrigin := http.NewCrossOriginProtection()
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.Method == http.MethodGet || r.Method == http.MethodHead || isQuestion(r) || isDelivery(r):
			case token != "" && !carries(r, token):
				w.Header().Set("WWW-Authenticate", "Bearer")
				writeProblem(w, http.StatusUnauthorized, "a write needs the server's token, as Authorization: Bearer TOKEN")
				return
			case token != "":
			case !loopback || !isLoopbackHost(r.Host) || isForwarded(r):
				writeProblem(w, http.StatusForbidden, "this server takes writes only from its own machine; start it with FLAKELINE_TOKEN to take them from others")
				return
			case sameOrigin.Check(r) != nil:
				writeProblem(w, http.StatusForbidden, "a page of another site may not write here")
				return
			}
			next.ServeHTTP(w, r)
		})
	}
}

// carries compares hashes, so that the time taken tells nothing of the token, not even its length.
func carries(r *http.Request, token string) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	got, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(token))
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

// isLoopbackHost keeps out a page whose own host name has been pointed at this machine.
func isLoopbackHost(hostPort string) bool {
	host, _, err := net.SplitHostPort(hostPort)
	if err != nil {
		host = strings.Trim(hostPort, "[]")
	}
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

func isForwarded(r *http.Request) bool {
	return r.Header.Get("Forwarded")+r.Header.Get("X-Forwarded-For")+r.Header.Get("X-Real-Ip") != ""
}

// isQuestion spots the POSTs that store nothing. A pull request from a fork has no token to ask with.
func isQuestion(r *http.Request) bool {
	checks, _ := path.Match(prefix+"/projects/*/check", r.URL.EscapedPath())
	suggests, _ := path.Match(prefix+"/projects/*/suggestions", r.URL.EscapedPath())
	return (checks || suggests) && r.Method == http.MethodPost
}
