package githubtest

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/flakeline/flakeline/internal/ci"
)

// Delivery is a call of a webhook. The server sends none, so that a test can lose, repeat and reorder them.
type Delivery struct {
	Event   string
	Payload []byte
}

// Header has what GitHub sends with the payload.
func (d Delivery) Header(secret string) http.Header {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(d.Payload)
	return http.Header{"Content-Type": {"application/json"}, "X-Github-Event": {d.Event},
		"X-Github-Delivery": {fmt.Sprint(idOf(string(d.Payload)))}, "X-Hub-Signature-256": {fmt.Sprintf("sha256=%x", mac.Sum(nil))}}
}

// TakeDeliveries returns those for the changes to issues, pull requests, comments and reviews since the last call. It needs Options.Hooks.
func (s *Server) TakeDeliveries() []Delivery {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := s.deliveries
	s.deliveries = nil
	return taken
}

// hook notes a change to an issue, or to a comment on it.
func (s *Server) hook(r *repo, action string, issue *ci.Issue, comment *Comment) {
	if !s.options.Hooks {
		return
	}
	event, fields := "issues", object{"action": action, "repository": r.repoJSON(), "issue": r.issueJSON(issue)}
	if comment != nil {
		event, fields["comment"] = "issue_comment", r.commentJSON(*comment)
	} else if issue.PullRequest {
		event, fields["number"], fields["pull_request"] = "pull_request", issue.Number, r.wholePullJSON(r.pullOf(issue))
		delete(fields, "issue")
	}
	s.deliver(event, fields)
}

func (s *Server) deliver(event string, fields object) {
	if !s.options.Hooks {
		return
	}
	payload, _ := json.Marshal(fields) // It holds only what JSON can.
	s.deliveries = append(s.deliveries, Delivery{event, payload})
}
