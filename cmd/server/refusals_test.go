package main

import (
	"bytes"
	"context"
	"html"
	"log"
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/auth/middleware"
	"github.com/flakeline/flakeline/internal/demo"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/schema"
	"github.com/flakeline/flakeline/internal/testkit/pgtest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/web"
)

// coldSite has nothing in memory yet, and logs nothing. The caller closes its store.
func coldSite(t *testing.T, database string) *site {
	st := storetest.Must(store.Connect(t.Context(), database))
	options := api.Options{Log: slog.New(slog.DiscardHandler), Changed: func(context.Context, store.Project) {}}
	return &site{t, st, newRouter(storetest.Runner(st), options, middleware.Options{Policy: public(auth.AnyProject)}, web.Options{})}
}

// tryOnce counts a stream that is broken off as an error.
func (s *site) tryOnce(line string) (status int, body string) {
	defer func() {
		if cause := recover(); cause == any(http.ErrAbortHandler) {
			status = http.StatusInternalServerError
		} else if cause != nil {
			panic(cause)
		}
	}()
	reply := s.send(line)
	return reply.Code, reply.Body.String()
}

// reads lists the demo's routes, some filters, and one of each kind of link on its pages.
func (s *site) reads() []string {
	lines := slices.DeleteFunc(s.routes("demo"), func(line string) bool { return !strings.HasPrefix(line, "GET") || !strings.Contains(line, "/demo") })
	for _, query := range []string{"search?q=snapshot", "search?q=1", "tests?q=snapshot", "clusters?q=snapshot&sort=harm", "clusters?not_owners=none", "issues?q=snapshot"} {
		lines = append(lines, "GET /p/demo/"+query, "GET /api/v1/projects/demo/"+query)
	}
	lines = append(lines, "GET /p/demo/rules?text=snapshot", "GET /p/demo?job=ci-orchard-e2e")
	links, values := regexp.MustCompile(`href="(/p/demo[^"#]*)`), regexp.MustCompile(`\d+|=.*`)
	kinds := map[string]bool{}
	for i := 0; i < len(lines); i++ {
		for _, match := range links.FindAllStringSubmatch(s.send(lines[i]).Body.String(), -1) {
			line := "GET " + html.UnescapeString(match[1])
			if kind := values.ReplaceAllString(line, ""); !kinds[kind] && !strings.HasSuffix(kind, "?job") && !slices.Contains(lines, line) {
				kinds[kind], lines = true, append(lines, line)
			}
		}
	}
	// A replay is too slow to repeat. It reads what the bot reads, and that is tested with a pass.
	return slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, "/replay") })
}

// despite repeats a request until no statement of it is left to refuse. It returns how an answer that was no error differed from quiet's.
func despite(refuser *pgtest.Refuser, quiet *site, line string) (difference string, refused int) {
	const mostRounds = 1000
	want, s := quiet.send(line), coldSite(quiet.t, refuser.URL)
	defer s.store.Close()
	refuser.Begin()
	defer refuser.End()
	for range mostRounds {
		status, body := s.tryOnce(line)
		refusals := refuser.NextRound()
		if refused += refusals; status >= http.StatusInternalServerError {
			continue
		}
		if difference = cmp.Diff(want.Code, status) + cmp.Diff(want.Body.String(), body); difference != "" || refusals == 0 {
			return difference, refused
		}
	}
	return "it never recovered", refused
}

func TestAFailedQueryGivesAnErrorAndLeavesNoTrace(t *testing.T) {
	database := pgtest.URL(t)
	st := storetest.Must(schema.Open(t.Context(), database))
	defer st.Close()
	if err := demo.Load(t.Context(), st, "demo", silent{}, time.Date(2025, 3, 20, 12, 0, 0, 0, time.UTC)); err != nil {
		t.Fatal(err)
	}
	// A panic on one of a page's own goroutines would look like any other error.
	var panics bytes.Buffer
	defer log.SetOutput(log.Writer())
	log.SetOutput(&panics)
	quiet, refuser := coldSite(t, database), pgtest.NewRefuser(t, database)
	defer quiet.store.Close()
	lines, total := quiet.reads(), 0
	for _, line := range lines {
		difference, refused := despite(refuser, quiet, line)
		if difference != "" { // Ages on a page may have grown by a day in between.
			difference, refused = despite(refuser, quiet, line)
		}
		if total += refused; difference != "" {
			t.Errorf("%s after %d refusals (-want +got):\n%.1500s", line, refused, difference)
		}
	}
	if total < 10*len(lines) || panics.Len() > 0 {
		t.Errorf("%d requests had %d statements refused, and logged:\n%.3000s", len(lines), total, &panics)
	}
}
