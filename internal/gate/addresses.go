package gate

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/flakeline/flakeline/internal/access"
)

// checkAddresses keeps other sites' pages from a server on loopback, also one whose own host name
// has been pointed at this machine.
func (g *Gate) checkAddresses(r *http.Request) error {
	if !g.options.Loopback {
		return nil
	}
	isPublic := func(host string) bool {
		return g.options.PublicHost != "" && strings.EqualFold(hostOf(host), hostOf(g.options.PublicHost))
	}
	if !isLoopbackHost(r.Host) && !isPublic(r.Host) {
		return &refusal{http.StatusForbidden, "this server answers only as localhost; behind a proxy, start it with --public-url"}
	}
	if given := r.Header.Get("Origin"); given != "" {
		if origin, err := url.Parse(given); err != nil || !strings.EqualFold(origin.Host, r.Host) && !isPublic(origin.Host) {
			return &refusal{http.StatusForbidden, "a page of another site may not use this server"}
		}
	}
	return nil
}

func hostOf(hostPort string) string {
	host, _, err := net.SplitHostPort(hostPort)
	if err != nil {
		return strings.Trim(hostPort, "[]")
	}
	return host
}

func isLoopbackHost(hostPort string) bool {
	address, err := netip.ParseAddr(hostOf(hostPort))
	return strings.EqualFold(hostOf(hostPort), "localhost") || err == nil && address.IsLoopback()
}

func isForwarded(r *http.Request) bool {
	for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-Ip", "Via"} {
		if r.Header.Get(name) != "" {
			return true
		}
	}
	return false
}

// clientOf names whose allowance a request uses: its token's, or else its address's.
func clientOf(r *http.Request, tokens []string, valid bool) string {
	// A made-up token beside a good one must not buy a new allowance.
	if valid && len(tokens) == 1 {
		return string(access.Hash(tokens[0]))
	}
	address, _ := netip.ParseAddr(hostOf(r.RemoteAddr))
	if hops := strings.Join(r.Header.Values("X-Forwarded-For"), ","); address.IsLoopback() || address.IsPrivate() {
		// Only the last hop was written by our own proxy.
		if last, err := netip.ParseAddr(strings.TrimSpace(hops[strings.LastIndexByte(hops, ',')+1:])); err == nil {
			address = last
		}
	}
	if address = address.Unmap(); address.Is6() {
		const network = 64 // One machine commonly has all of these addresses.
		return netip.PrefixFrom(address, network).Masked().String()
	}
	return address.String()
}
