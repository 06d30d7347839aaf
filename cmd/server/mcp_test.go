package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/auth/middleware"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

// toolCalls ask each tool about what both the demo and storetest.TwoGroups have.
var toolCalls = [][2]string{{"why_red", `"run":6`}, {"find_error", `"text":"failed"`}, {"test_history", `"test":1`}, {"get_cause", `"cause":1`}, {"what_to_fix", `"days":30`}}

func toolCall(name, arguments string) string {
	return fmt.Sprintf(`POST /mcp {"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":{%s}}}`, name, arguments)
}

func asAgent(headers ...string) []string {
	return append(headers, "Content-Type: application/json", "Accept: application/json, text/event-stream")
}

// wantNoToolToRead also wants the same answer as for a project that does not exist.
func (s *site) wantNoToolToRead(project, header string) {
	s.t.Helper()
	for _, call := range toolCalls {
		ask := func(name string) *httptest.ResponseRecorder {
			return s.send(toolCall(call[0], fmt.Sprintf(`%s,"project":%q`, call[1], name)), asAgent(header)...)
		}
		reply := ask(project)
		body := reply.Body.String()
		if refused := reply.Code == http.StatusUnauthorized || strings.Contains(body, `"isError":true`); !refused || body != ask("nowhere").Body.String() || strings.Contains(body, project) {
			s.t.Errorf("%s with %q answered %d %.300s", call[0], header, reply.Code, body)
		}
	}
}

type withToken string

func (token withToken) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func TestAnAgentReadsOnlyItsProjectThroughABalancer(t *testing.T) {
	admission := middleware.Options{Policy: public("default")}
	s := newSite(t, admission)
	_, own := s.token("hushed", auth.Upload)
	_, foreign := s.token("mine", auth.Admin)
	storetest.Deliver(t, s.store, storetest.Must(s.store.Project(t.Context(), "hushed")), storetest.TwoGroups(time.Now())...)
	mine := storetest.BareRun(1, time.Now(), func(int) bool { return false })
	mine.Reports[0].Attempts = mine.Reports[0].Attempts[:0]
	storetest.Deliver(t, s.store, storetest.Must(s.store.Project(t.Context(), "mine")), mine)

	var servers [2]*url.URL
	for i := range servers {
		server := httptest.NewServer(s.with(api.Options{}, admission).router)
		t.Cleanup(server.Close)
		servers[i] = storetest.Must(url.Parse(server.URL))
	}
	var turn atomic.Int32
	balancer := httptest.NewServer(http.StripPrefix("/tools/ci", &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(servers[turn.Add(1)%2])
		r.Out.Host = "flakeline.example"
	}}))
	t.Cleanup(balancer.Close)

	for token, reads := range map[string]bool{own: true, foreign: false} {
		session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(),
			&sdk.StreamableClientTransport{Endpoint: balancer.URL + "/tools/ci/mcp", HTTPClient: &http.Client{Transport: withToken(token)}}, nil)
		if err != nil {
			t.Fatal(err)
		}
		// Ids are not secret, so they must lead nowhere through another project.
		for _, call := range toolCalls {
			for _, project := range []string{"", "hushed"} {
				result := storetest.Must(session.CallTool(t.Context(), &sdk.CallToolParams{Name: call[0], Arguments: rawJSON(fmt.Sprintf(`{%s,"project":%q}`, call[1], project))}))
				text := result.Content[0].(*sdk.TextContent).Text
				if strings.Contains(text, "TestCase") != reads || strings.Contains(text, "hushed") != reads {
					t.Errorf("%s of project %q, for a token that may read it (%t), answered %s", call[0], project, reads, text)
				}
			}
		}
		session.Close()
	}
}

type rawJSON string

func (r rawJSON) MarshalJSON() ([]byte, error) { return []byte(r), nil }

func TestAgentsAreUnderTheRulesOfTheAPI(t *testing.T) {
	s := newSite(t, middleware.Options{})
	_, secret := s.token("default", auth.Read)
	storetest.Deliver(t, s.store, storetest.Must(s.store.Project(t.Context(), "default")), storetest.BareRun(1, time.Now(), func(int) bool { return false }))
	reader, ask := "Authorization: Bearer "+secret, toolCall("what_to_fix", "")
	s.want(http.StatusOK, "No cause", ask, asAgent(reader)...)
	s.want(http.StatusUnauthorized, `"this needs a token"`, ask, asAgent()...)
	s.want(http.StatusOK, "No cause", ask, asAgent(s.cookie(secret))...)
	s.want(http.StatusForbidden, "another site", ask, asAgent(s.cookie(secret), "Origin: http://other.example")...)
	// This tells a client that there is no stream to listen to.
	s.want(http.StatusMethodNotAllowed, "", "GET /mcp", reader)
	s.want(http.StatusRequestEntityTooLarge, "1 MB", toolCall("find_error", `"text":"`+strings.Repeat("a", 1<<20)+`"`), asAgent(reader)...)
	s.want(http.StatusBadRequest, "batch", strings.Replace(ask, "{", "\n[{", 1)+"]", asAgent(reader)...)
	s.with(api.Options{QueryTimeout: time.Nanosecond}, middleware.Options{}).want(http.StatusOK, "took longer", ask, asAgent(reader)...)

	busy := s.with(api.Options{}, middleware.Options{Rate: 0.0001, Policy: public("default")})
	busy.want(http.StatusOK, "No cause", ask, asAgent()...)
	busy.want(http.StatusOK, "", "GET /api/v1/projects/default/summary", reader)
	busy.want(http.StatusTooManyRequests, "slow down", ask, asAgent(reader)...)
}
