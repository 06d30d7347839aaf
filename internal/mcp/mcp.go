// Package mcp answers coding agents over the Model Context Protocol. Its tools only read, and only through query.
package mcp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/flakeline/flakeline/internal/app/version"
	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/query/cache"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/contain"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// The API's limit on a JSON body.
const maxBodyBytes = 1 << 20

const instructions = `Flakeline knows this team's CI history: which failures are flaky or already broken, and which are a change's own. ` +
	`When CI is red, call why_red before you change code. When a test fails locally, call find_error with its output. ` +
	`A cause is a cluster of like failures. ` + dataNotice

// Options are what the tools need besides their Reader.
type Options struct {
	// Home is the project that the server was started for, if there is one.
	Home string
	Log  *slog.Logger
	// QueryTimeout bounds the work for an answer. 0 is no bound.
	QueryTimeout time.Duration
}

type server struct {
	Options
	query *query.Reader
}

// requestKey leads to the HTTP request's context. The one that the SDK gives a tool has its values, but outlives a client that leaves.
type requestKey struct{}

// NewHandler keeps nothing between requests, so any server may answer the next. It goes by the rights in a request's context.
func NewHandler(q *query.Reader, options Options) http.Handler {
	s := &server{options, q}
	// The list of tools never changes, so no client needs to hold a stream open for news of it.
	protocol := sdk.NewServer(&sdk.Implementation{Name: "flakeline", Title: "Flakeline", Version: version.String()},
		&sdk.ServerOptions{Instructions: instructions, Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}})
	for _, t := range []tool{whyRed, findError, testHistory, getCause, whatToFix} {
		protocol.AddTool(t.describe(), s.handlerOf(t))
	}
	// The SDK's check of the Host is for servers that trust loopback. This one does not, and the check would refuse every proxy.
	transport := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return protocol },
		&sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true, DisableLocalhostProtection: true})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
		switch {
		case errors.As(err, new(*http.MaxBytesError)):
			http.Error(w, "the body is too large: a message may have 1 MB, so send only the part of a log around the failure", http.StatusRequestEntityTooLarge)
		case errors.Is(err, os.ErrDeadlineExceeded):
			http.Error(w, "the body came too slowly", http.StatusRequestTimeout)
		case err != nil:
			http.Error(w, "the body was cut off", http.StatusBadRequest)
		case bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")):
			// The rate limit would count all of its calls as one.
			http.Error(w, "a batch is not taken: send each message in a request of its own", http.StatusBadRequest)
		default:
			r = r.WithContext(context.WithValue(r.Context(), requestKey{}, r.Context()))
			r.Body = io.NopCloser(bytes.NewReader(body))
			transport.ServeHTTP(w, r)
		}
	})
}

func (s *server) handlerOf(t tool) sdk.ToolHandler {
	return func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		ctx, release := cache.Pin(ctx.Value(requestKey{}).(context.Context))
		defer release()
		if s.QueryTimeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, s.QueryTimeout)
			defer cancel()
		}
		c := &call{query: s.query}
		// The SDK calls this in a goroutine of its own, where a panic would end the server.
		err := contain.Panic(func() (err error) {
			if c.args, err = t.read(request.Params.Arguments); err != nil {
				return err
			}
			if c.project, err = s.project(ctx, c.args[projectParam.name]); err != nil {
				return err
			}
			if c.quarantines, err = s.query.QuarantinesInForce(ctx, c.project.ID); err != nil {
				return err
			}
			c.say("Project %s.", c.project.Name)
			return t.answer(c, ctx)
		})
		if err != nil {
			c.answer = answer{}
			c.say("%s", s.problem(ctx, t.name, err))
		}
		return &sdk.CallToolResult{IsError: err != nil, Content: []sdk.Content{&sdk.TextContent{Text: c.String()}}}, nil
	}
}

// project chooses among those that the caller may read, so that any other is as if it did not exist.
func (s *server) project(ctx context.Context, name string) (store.Project, error) {
	rights := auth.Of(ctx)
	projects, err := s.query.Projects(ctx, rights)
	if err != nil {
		return store.Project{}, err
	}
	if len(projects) == 0 {
		return store.Project{}, mistakef("There is no project that you may read. Send a project's token as Authorization: Bearer TOKEN.")
	}
	names, candidates := lists.Map(projects, func(p store.Project) string { return p.Name }), []string{name}
	switch {
	case name == "" && len(projects) == 1:
		return projects[0], nil
	case name == "":
		candidates = []string{rights.TokenProject(), s.Home}
	case name == "default":
		candidates = append(candidates, s.Home)
	}
	for _, candidate := range candidates {
		if at := slices.Index(names, candidate); at >= 0 {
			return projects[at], nil
		}
	}
	return store.Project{}, mistakef("Give project as one of those that you may read: %s.", quoteAll(names, 20))
}

// problem words an error for the agent. What went wrong inside is only logged.
func (s *server) problem(ctx context.Context, tool string, err error) prose {
	if worded, is := errors.AsType[mistake](err); is {
		return prose(worded)
	}
	if ctx.Err() == nil {
		s.Log.Error("cannot answer a request", "tool", tool, "error", err)
	}
	if outage := store.Outage(err); outage != "" {
		return prose("No answer: " + outage + ".")
	}
	return "No answer: the server failed, and its log has the cause. Try again, or another tool."
}
