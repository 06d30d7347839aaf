package client_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/client"
)

// connect gives a client of a server that answers its requests in turn, repeating the last answer.
func connect(t *testing.T, answers ...http.HandlerFunc) (*client.Client, *[]time.Duration) {
	var served atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answers[min(int(served.Add(1)), len(answers))-1](w, r)
	}))
	t.Cleanup(server.Close)
	var pauses []time.Duration
	c, err := client.New(client.Options{Flags: client.Flags{Server: server.URL + "/ci/"}, Token: "secret\n", Sleep: func(_ context.Context, d time.Duration) error {
		pauses = append(pauses, d)
		return nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	return c, &pauses
}

func answer(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if len(header) == 2 {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func TestPassingFaultsAreRetriedWithTheWholeBody(t *testing.T) {
	drop := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	echo := func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%q", r.URL.Path+" "+r.Header.Get("Authorization")+" "+string(body))
	}
	c, pauses := connect(t, drop, answer(503, ""), answer(429, "", "Retry-After", "20"), echo)
	var got string
	if err := c.Post(t.Context(), "uploads", nil, client.JSON(7), &got); err != nil || got != "/ci/api/v1/projects/default/uploads Bearer secret 7\n" {
		t.Errorf("got %q, %v", got, err)
	}
	if diff := cmp.Diff([]time.Duration{time.Second, 2 * time.Second, 20 * time.Second}, *pauses); diff != "" {
		t.Error(diff)
	}
}

func TestRefusalsAreOneLine(t *testing.T) {
	for _, test := range []struct {
		answer  http.HandlerFunc
		want    string
		retries int
	}{
		{answer(422, `{"detail":"validation\nfailed","errors":[{"location":"query.job","message":"it is secret"}]}`), "validation failed (query.job: it is [token])", 0},
		{answer(401, `{}`), "check FLAKELINE_TOKEN", 0},
		{answer(404, "<html>"), "check --server", 0},
		{answer(302, "", "Location", "/login"), `redirects to "/login"`, 0},
		{answer(200, "<html>"), "does not answer like a Flakeline server", 0},
		{answer(429, "", "Retry-After", "3600"), "429", 0},
		{answer(502, "<html>"), "502 Bad Gateway", 5},
	} {
		c, pauses := connect(t, test.answer)
		if err := c.Get(t.Context(), "summary", nil, new(any)); err == nil || !strings.Contains(err.Error(), test.want) || len(*pauses) != test.retries {
			t.Errorf("got %v after %d retries, want %q after %d", err, len(*pauses), test.want, test.retries)
		}
	}
}

func TestABodyThatCannotBeWrittenIsNotRetried(t *testing.T) {
	c, pauses := connect(t, func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) })
	gone := errors.New("the file is gone")
	if err := c.Post(t.Context(), "uploads", nil, client.Body{Write: func(io.Writer) error { return gone }}, nil); !errors.Is(err, gone) || len(*pauses) > 0 {
		t.Errorf("got %v after %d retries", err, len(*pauses))
	}
}
