package githubtest

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// reply is an answer that has not been sent yet, so that a fault can still spoil it.
type reply struct {
	status int
	header http.Header
	body   bytes.Buffer
}

func (r *reply) Header() http.Header         { return r.header }
func (r *reply) WriteHeader(status int)      { r.status = status }
func (r *reply) Write(p []byte) (int, error) { return r.body.Write(p) }

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	// A slow sender must not hold the server's lock.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	request := Request{Method: r.Method, Path: r.URL.Path, Query: r.URL.RawQuery, Token: tokenOf(r)}
	if s.options.BeforeRequest != nil {
		s.options.BeforeRequest(request)
	}
	answer, fault := s.answer(r, request)
	if fault.Hang {
		<-r.Context().Done()
	}
	if answer.status == 0 {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), answer.header)
	content := answer.body.Bytes()
	w.Header().Set("Content-Length", strconv.Itoa(len(content)))
	if fault.CutShort {
		content = content[:len(content)/2]
	}
	w.WriteHeader(answer.status)
	_, _ = w.Write(content) // The client may have gone.
}

func tokenOf(r *http.Request) string {
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return token
}

func (s *Server) answer(r *http.Request, request Request) (*reply, Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	answer := &reply{header: http.Header{}}
	fault, faulty := s.takeFault(request)
	if !faulty || fault.AfterEffect || fault.CutShort {
		s.admit(answer, r)
	}
	if faulty && !fault.CutShort {
		answer = &reply{header: http.Header{}}
		if fault.Body != "" {
			send(answer, http.StatusOK, json.RawMessage(fault.Body))
		} else {
			refuse(answer, fault.Status, cmp.Or(fault.Message, http.StatusText(fault.Status)))
		}
		if fault.RetryAfter > 0 {
			answer.header.Set("Retry-After", strconv.Itoa(int(fault.RetryAfter.Seconds())))
		}
	}
	answer.header.Set("Date", s.now().Format(http.TimeFormat))
	if !s.options.NoRateLimit && request.Path != graphQLPath {
		s.quotaOf(request.Token).describe(answer.header)
	}
	request.Status = answer.status
	s.requests = append(s.requests, request)
	return answer, fault
}

// admit applies the rules that all routes share.
func (s *Server) admit(answer *reply, r *http.Request) {
	secret := tokenOf(r)
	token, known := s.tokens[secret]
	quota, reading := s.quotaOf(secret), r.Method == http.MethodGet
	switch {
	case strings.HasPrefix(r.URL.Path, BlobPath):
		s.serveBlob(answer, r)
	case r.UserAgent() == "":
		refuse(answer, http.StatusForbidden, "A User-Agent header is required")
	case !slices.Contains([]string{"", "2022-11-28", "2026-03-10"}, r.Header.Get("X-GitHub-Api-Version")):
		refuse(answer, http.StatusBadRequest, "Unsupported API version")
	case isAppPath(r.URL.Path) && s.isAppJWT(secret):
		s.routes.ServeHTTP(answer, r)
	case isAppPath(r.URL.Path):
		refuse(answer, http.StatusUnauthorized, "A JSON web token could not be decoded")
	case secret != "" && !known, !token.expires.IsZero() && !s.now().Before(token.expires):
		refuse(answer, http.StatusUnauthorized, "Bad credentials")
	case known && r.URL.Path == graphQLPath: // It has a quota of its own.
		s.answerGraphQL(answer, r)
	case quota.remaining <= 0 && !s.options.NoRateLimit:
		refuse(answer, http.StatusForbidden, "API rate limit exceeded")
	case !reading && !known:
		refuse(answer, http.StatusUnauthorized, "Requires authentication")
	case !reading && token.ReadOnly:
		refuse(answer, http.StatusForbidden, "Resource not accessible by personal access token")
	default:
		s.routes.ServeHTTP(answer, r)
		if reading && answer.status == http.StatusOK {
			etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(answer.body.Bytes()))
			answer.header.Set("ETag", etag)
			if r.Header.Get("If-None-Match") == etag {
				answer.status = http.StatusNotModified
				answer.body.Reset()
			}
		}
		if answer.status != http.StatusNotModified || !known {
			quota.remaining--
		}
	}
}

type object = map[string]any

func send(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	if err := json.NewEncoder(w).Encode(body); err != nil {
		panic(err)
	}
}

func refuse(w http.ResponseWriter, status int, message string) {
	send(w, status, object{"message": message, "status": strconv.Itoa(status)})
}

func refuseField(w http.ResponseWriter, field, code string) {
	send(w, http.StatusUnprocessableEntity, object{
		"message": "Validation Failed", "documentation_url": WebURL,
		"errors": []object{{"resource": "Issue", "field": field, "code": code}},
	})
}
