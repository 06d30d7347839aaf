package middleware

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"
)

func TestWhoseAllowanceARequestUses(t *testing.T) {
	for _, c := range []struct{ from, forwarded, want string }{
		{"203.0.113.7:1000", "", "203.0.113.7"},
		{"203.0.113.7:1000", "198.51.100.1", "203.0.113.7"},
		{"127.0.0.1:1000", "198.51.100.1, 198.51.100.2", "198.51.100.2"},
		{"10.0.0.2:1000", "no address", "10.0.0.2"},
		{"[::ffff:203.0.113.7]:1000", "", "203.0.113.7"},
		{"[2001:db8:1:2:3:4:5:6]:1000", "", "2001:db8:1:2::/64"},
	} {
		r := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil)
		r.RemoteAddr, r.Header["X-Forwarded-For"] = c.from, []string{c.forwarded}
		if got := addressOf(r); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestAClientGetsABurstAndThenItsRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLimiter(2)
		allowed := func(client string) (n int) {
			for l.allow(client) {
				n++
			}
			return n
		}
		burst := allowed("a")
		time.Sleep(3 * time.Second)
		if later, other := allowed("a"), allowed("b"); burst != 20 || later != 6 || other != 20 {
			t.Errorf("got %d at once, %d later, and %d for another", burst, later, other)
		}
	})
}

func TestTheLimiterForgetsRestedClientsFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLimiter(0.1)
		for n := range maxClients - 1 {
			l.allow(fmt.Sprint(n))
		}
		time.Sleep(time.Minute)
		l.allow("busy")
		if l.allow("new"); len(l.clients) != 2 || l.allow("busy") {
			t.Errorf("it keeps %d clients, or forgot the busy one", len(l.clients))
		}
	})
}

func TestOnlyABearerIsOurs(t *testing.T) {
	for header, want := range map[string]string{"Bearer abc": "abc", "bearer  abc ": "abc", "Basic YTpi": "", "Bearer": "", "": ""} {
		if got := bearerOf(&http.Request{Header: http.Header{"Authorization": {header}}}); got != want {
			t.Errorf("%q gave %q", header, got)
		}
	}
}
