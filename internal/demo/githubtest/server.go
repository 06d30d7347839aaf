// Package githubtest is a stateful stand-in for GitHub's REST API, on loopback. Tests and the demo
// use it, so it does not import testing.
package githubtest

import (
	"cmp"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// Options configure a Server. The zero value behaves like github.com.
type Options struct {
	// Now is the server's clock. The default is the real one.
	Now func() time.Time
	// Prefix comes before every path, as /api/v3 does on Enterprise Server.
	Prefix string
	// NumberedPages leaves the cursor out of links, as older servers do.
	NumberedPages bool
	// NoRateLimit turns the quota and its headers off, as Enterprise Server can.
	NoRateLimit bool
	// ListCap is where the lists of all comments and events end. The default is 30,000.
	ListCap int
	// Hooks keeps a Delivery for each change.
	Hooks bool
	// BeforeRequest runs before each request is served, and may call the server's methods.
	BeforeRequest func(Request)
}

// WebURL is the root of the web addresses in replies. The domain is reserved, so it leads nowhere.
const WebURL = "https://github.invalid"

// Server is safe for concurrent use. Its methods panic when given a repository or an issue that it lacks.
type Server struct {
	// URL is the root of the API.
	URL string

	options Options
	http    *http.Server
	routes  *http.ServeMux

	mu       sync.Mutex
	repos    []*repo
	tokens   map[string]Token
	quotas   map[string]*quota
	faults   []*Fault
	requests []Request
	lastID   int64
	// blobs are by the path that a redirect gave.
	blobs      map[string]blob
	app        *app
	deliveries []Delivery
	oauth      oauthApp
}

// Token is what the holder of a token may do.
type Token struct {
	// Login is its account. One that ends in [bot] is an app's, and cannot ask who it is.
	Login string
	// NoPush makes labels vanish from its writes. ReadOnly refuses its writes.
	NoPush, ReadOnly bool
	// NoActions refuses all that it asks about Actions.
	NoActions bool
	// NoArtifacts refuses their download, as to a classic token with no scope. FineGrained refuses check runs, for which it can have no permission.
	NoArtifacts, FineGrained bool

	// These are set for an installation's.
	owner   string
	expires time.Time
}

// Request is an entry of the server's log.
type Request struct {
	// Path is without the prefix.
	Method, Path, Query string
	Token               string
	// Status is 0 if the connection was dropped.
	Status int
}

// Start serves an empty GitHub on a free loopback port.
func Start(options Options) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	if options.Now == nil {
		options.Now = time.Now
	}
	options.ListCap = cmp.Or(options.ListCap, 30_000)
	s := &Server{
		URL: "http://" + listener.Addr().String() + options.Prefix, options: options,
		tokens: map[string]Token{}, quotas: map[string]*quota{}, blobs: map[string]blob{},
		lastID: 1 << 32, // Real ids no longer fit in 32 bits.
	}
	s.routes = s.newRoutes()
	s.http = &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, oauthPath) {
			s.serveOAuth(w, r)
			return
		}
		prefix := options.Prefix
		if strings.HasSuffix(r.URL.Path, graphQLPath) {
			prefix = strings.TrimSuffix(prefix, "/v3")
		}
		http.StripPrefix(prefix, http.HandlerFunc(s.serve)).ServeHTTP(w, r)
	})}
	go func() { _ = s.http.Serve(listener) }() // It returns only when closed.
	return s, nil
}

// Close stops the server.
func (s *Server) Close() { s.http.Close() }

// AddToken makes a token valid, and returns its account.
func (s *Server) AddToken(secret string, token Token) ci.Account {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tokens[secret] = token
	return AccountOf(token.Login)
}

// Requests returns what has been asked so far, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]Request(nil), s.requests...)
}

// Writes returns the Requests that change a repository.
func (s *Server) Writes() (writes []Request) {
	for _, request := range s.Requests() {
		if request.Method != http.MethodGet && request.Path != graphQLPath && !isAppPath(request.Path) {
			writes = append(writes, request)
		}
	}
	return writes
}

// now is in whole seconds, like all of GitHub's times.
func (s *Server) now() time.Time { return s.options.Now().UTC().Truncate(time.Second) }

func (s *Server) newID() int64 {
	s.lastID++
	return s.lastID
}
