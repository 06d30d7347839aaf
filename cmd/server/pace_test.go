package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/auth/middleware"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

// Only a hang takes this long.
const patience = time.Minute

func pacedServer(t *testing.T, p pace, handler http.Handler) (address string) {
	server := httptest.NewServer(p.enforce(handler))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// sender has sent the head of a request, and none of its body.
type sender struct {
	net.Conn
	answers *bufio.Reader
}

func beginUpload(t *testing.T, address, project string, length int, headers string) sender {
	return beginPost(t, address, "/api/v1/projects/"+project+"/uploads?job=unit&build=1", length, headers)
}

func beginPost(t *testing.T, address, target string, length int, headers string) sender {
	conn := storetest.Must((&net.Dialer{}).DialContext(t.Context(), "tcp", address))
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(patience))
	storetest.Must(fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n%s\r\n", target, length, headers))
	return sender{conn, bufio.NewReader(conn)}
}

// status is 0 if the server hung up.
func (s sender) status(t *testing.T) int {
	answer, err := http.ReadResponse(s.answers, nil)
	if timeout, is := err.(net.Error); is && timeout.Timeout() { //nolint:errorlint // It is not wrapped.
		t.Fatal("the server is still waiting")
	} else if err != nil {
		return 0
	}
	_ = answer.Body.Close()
	return answer.StatusCode
}

const asOwner = "Authorization: Bearer the-owners\r\n"

func TestASenderThatStallsOrTricklesIsCutOff(t *testing.T) {
	s := newSite(t, middleware.Options{OwnerToken: "the-owners"})
	address := pacedServer(t, pace{stall: 500 * time.Millisecond, bytesPerSecond: 1000, body: time.Hour}, s.router)
	stalled, stranger, trickling := beginUpload(t, address, "default", 1e5, asOwner), beginUpload(t, address, "default", 1e5, ""), beginUpload(t, address, "default", 1e5, asOwner)
	go func() {
		for _, err := trickling.Write([]byte("<testsuite>")); err == nil; _, err = trickling.Write([]byte(" ")) {
			time.Sleep(50 * time.Millisecond)
		}
	}()
	// A write that meets the closed connection can take the answer with it.
	for who, c := range map[string]struct {
		sender
		want int
	}{"stalled": {stalled, 408}, "stranger": {stranger, 401}, "trickling": {trickling, 408}} {
		if got := c.status(t); got != c.want && (got != 0 || who == "stalled") {
			t.Errorf("%s got %d", who, got)
		}
	}
	s.want(http.StatusOK, `"runs":0`, "GET /api/v1/projects/default/summary", strings.TrimSpace(asOwner))
}

func TestAWebhookHasLessTimeThanAnUpload(t *testing.T) {
	s := newSite(t, middleware.Options{}).with(api.Options{WebhookSecret: "shared"}, middleware.Options{})
	address := pacedServer(t, pace{stall: time.Hour, bytesPerSecond: 1, body: time.Hour, delivery: 100 * time.Millisecond}, s.router)
	if got := beginPost(t, address, "/api/v1/webhooks/github", 1e5, "").status(t); got != http.StatusUnauthorized {
		t.Errorf("got %d", got)
	}
}

func TestStalledSendersHoldUpNoOtherProject(t *testing.T) {
	s := newSite(t, middleware.Options{OwnerToken: "the-owners"})
	address := pacedServer(t, pace{stall: time.Hour, bytesPerSecond: 1, body: time.Hour}, s.router)
	for range 16 {
		// The server asks for the body once the upload has a slot.
		if got := beginUpload(t, address, "default", 1e5, asOwner+"Expect: 100-continue\r\n").status(t); got != http.StatusContinue {
			t.Fatal(got)
		}
	}
	s.want(http.StatusOK, "", `POST /api/v1/projects/other/uploads?job=unit&build=1 <testsuite><testcase name="a"/></testsuite>`, strings.TrimSpace(asOwner))
}

func TestSlowWorkAfterTheBodyIsNoStall(t *testing.T) {
	const stall = 2 * time.Second
	address := pacedServer(t, pace{stall: stall, bytesPerSecond: 1, body: time.Hour}, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		_, _ = io.ReadAll(r.Body)
		select {
		case <-r.Context().Done():
			w.WriteHeader(http.StatusGone)
		case <-time.After(2*stall + time.Second):
		}
	}))
	upload := beginUpload(t, address, "default", 1, "")
	storetest.Must(upload.Write([]byte("a")))
	if got := upload.status(t); got != http.StatusOK {
		t.Errorf("got %d", got)
	}
}

func TestAReaderThatStallsIsCutOff(t *testing.T) {
	ended := make(chan struct{})
	address := pacedServer(t, pace{stall: 100 * time.Millisecond}, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		defer close(ended)
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 1<<20))
		}
	}))
	beginUpload(t, address, "default", 0, "")
	select {
	case <-ended:
	case <-time.After(patience):
		t.Error("the server is still writing")
	}
}
