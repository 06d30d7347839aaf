package main

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/auth/middleware"
	"github.com/flakeline/flakeline/internal/demo"
)

func TestEveryListTakesALimitAndAFormat(t *testing.T) {
	s := newSite(t, middleware.Options{Policy: public(auth.AnyProject)})
	if err := demo.Load(t.Context(), s.store, "demo", silent{}, time.Now()); err != nil {
		t.Fatal(err)
	}
	for _, line := range s.routes("demo") {
		if !strings.HasPrefix(line, "GET /api/v1/projects/demo/") || strings.HasSuffix(line, "/replay") || !strings.HasPrefix(s.send(line).Body.String(), `{"items"`) {
			continue
		}
		var page struct{ Items []any }
		if reply := s.send(line + "?limit=1"); json.Unmarshal(reply.Body.Bytes(), &page) != nil || reply.Code != http.StatusOK || len(page.Items) > 1 {
			t.Errorf("%s with a limit answered %d %.200s", line, reply.Code, reply.Body)
		}
		s.want(http.StatusOK, "PAR1", line+"?format=parquet")
	}
	s.want(http.StatusOK, `"items":[]`, "GET /api/v1/projects/demo/tests?state=broken&not_jobs=e2e")
	s.want(http.StatusOK, "Snapshot is restored", "GET /api/v1/projects/demo/search?q=Orchard+e2e:+[sig-storage]+Snapshot")
	s.want(http.StatusOK, "Document how pools", "GET /api/v1/projects/demo/search?q=rebalanced+document")
	s.want(http.StatusOK, `"answered"`, "GET /api/v1/projects/demo/issues/flow?owner=none")
}
