package githubtest

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Fault makes some requests go wrong.
type Fault struct {
	// Method and PathSuffix choose the requests. Empty ones match all.
	Method, PathSuffix string
	// Skip of those pass first. Then Times fail: 0 means one, and Always means all.
	Skip, Times int
	// AfterEffect serves the request first, so that only the reply is lost.
	AfterEffect bool

	// Status and Message are the answer. With no Status the connection is dropped.
	Status  int
	Message string
	// Body, if not empty, is JSON that is sent with status 200, as GraphQL's errors are.
	Body string
	// RetryAfter is sent in the header of that name.
	RetryAfter time.Duration
	// Hang says nothing until the client gives up. CutShort sends half of the true reply.
	Hang, CutShort bool
}

// Always is the Times of a fault that lasts until ClearFaults.
const Always = -1

// SecondaryLimit is the Message with which GitHub refuses a client that is too quick.
const SecondaryLimit = "You have exceeded a secondary rate limit."

// Inject adds a fault. Of several that match a request, the earliest applies.
func (s *Server) Inject(fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if fault.Times == 0 {
		fault.Times = 1
	}
	s.faults = append(s.faults, &fault)
}

// ClearFaults removes every fault.
func (s *Server) ClearFaults() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = nil
}

func (s *Server) takeFault(request Request) (Fault, bool) {
	for _, f := range s.faults {
		if f.Times == 0 || (f.Method != "" && f.Method != request.Method) || !strings.HasSuffix(request.Path, f.PathSuffix) {
			continue
		}
		if f.Skip > 0 {
			f.Skip--
			continue
		}
		if f.Times > 0 {
			f.Times--
		}
		return *f, true
	}
	return Fault{}, false
}

// GitHub's hourly quotas.
const (
	anonymousQuota = 60
	tokenQuota     = 5000
)

type quota struct {
	limit, remaining int
	reset            time.Time
}

// SetQuota sets what is left of a token's hourly quota, or of the anonymous one for "".
func (s *Server) SetQuota(token string, remaining int, reset time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	q := s.quotaOf(token)
	q.remaining, q.reset = remaining, reset
}

func (s *Server) quotaOf(token string) *quota {
	if owner := s.tokens[token].owner; owner != "" { // An installation's tokens share one.
		token = "installation " + owner
	}
	if q := s.quotas[token]; q != nil && s.now().Before(q.reset) {
		return q
	}
	limit := tokenQuota
	if token == "" {
		limit = anonymousQuota
	}
	s.quotas[token] = &quota{limit: limit, remaining: limit, reset: s.now().Add(time.Hour)}
	return s.quotas[token]
}

func (q *quota) describe(header http.Header) {
	header.Set("X-Ratelimit-Limit", strconv.Itoa(q.limit))
	header.Set("X-Ratelimit-Remaining", strconv.Itoa(q.remaining))
	header.Set("X-Ratelimit-Used", strconv.Itoa(q.limit-q.remaining))
	header.Set("X-Ratelimit-Reset", strconv.FormatInt(q.reset.Unix(), 10))
	header.Set("X-Ratelimit-Resource", "core")
}
