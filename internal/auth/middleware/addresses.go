package middleware

import (
	"net"
	"net/http"
	"net/netip"
	"strings"
)

func hostOf(hostPort string) string {
	host, _, err := net.SplitHostPort(hostPort)
	if err != nil {
		return strings.Trim(hostPort, "[]")
	}
	return host
}

// addressOf names the allowance of a request that comes from nobody known.
func addressOf(r *http.Request) string {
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
