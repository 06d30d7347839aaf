package middleware

import (
	"net"
	"net/http"
	"net/netip"
	"strings"

	"github.com/flakeline/flakeline/internal/auth"
)

func hostOf(hostPort string) string {
	host, _, err := net.SplitHostPort(hostPort)
	if err != nil {
		return strings.Trim(hostPort, "[]")
	}
	return host
}

// clientOf names whose allowance a request uses: its token's, or else its address's.
func clientOf(r *http.Request, tokens []string, valid bool) string {
	// A made-up token beside a good one must not buy a new allowance.
	if valid && len(tokens) == 1 {
		return string(auth.Hash(tokens[0]))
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
