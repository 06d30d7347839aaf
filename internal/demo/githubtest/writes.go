package githubtest

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/flakeline/flakeline/internal/ci"
)

// GitHub's limits on what is written, in characters.
const (
	longestTitle = 256
	longestBody  = 65_536
	longestLabel = 50
)

// fields is the body of a write. Nil ones were not sent.
type fields struct {
	Title       *string        `json:"title"`
	Body        *string        `json:"body"`
	Labels      []string       `json:"labels"`
	Assignees   []string       `json:"assignees"`
	State       *ci.IssueState `json:"state"`
	StateReason string         `json:"state_reason"`
	DuplicateID int64          `json:"duplicate_issue_id"`
}

// fields reads and checks the body of a write, or refuses it.
func (c call) fields() (f fields, ok bool) {
	if !c.decode(&f) {
		return f, false
	}
	switch {
	case f.Title != nil && (strings.TrimSpace(*f.Title) == "" || utf8.RuneCountInString(*f.Title) > longestTitle):
		refuseField(c.w, "title", "invalid")
	case f.Body != nil && utf8.RuneCountInString(*f.Body) > longestBody:
		refuseField(c.w, "body", "invalid")
	case slices.ContainsFunc(f.Labels, func(label string) bool { return label == "" || utf8.RuneCountInString(label) > longestLabel }):
		refuseField(c.w, "labels", "invalid")
	case f.State != nil && *f.State != ci.IssueOpen && *f.State != ci.IssueClosed:
		refuseField(c.w, "state", "invalid")
	case !slices.Contains([]string{"", "completed", "not_planned", "duplicate", "reopened"}, f.StateReason):
		refuseField(c.w, "state_reason", "invalid")
	case f.DuplicateID != 0 && c.repo.numberOf(f.DuplicateID) == 0:
		refuseField(c.w, "duplicate_issue_id", "invalid")
	default:
		return f, true
	}
	return f, false
}

func (r *repo) numberOf(id int64) int {
	for _, issue := range r.issues {
		if issue.ID == id {
			return issue.Number
		}
	}
	return 0
}

func (f fields) applyText(issue *ci.Issue, by Token) {
	issue.Title, issue.Body = *cmp.Or(f.Title, &issue.Title), *cmp.Or(f.Body, &issue.Body)
	if f.Labels != nil && !by.NoPush {
		issue.Labels = withLabels(nil, f.Labels)
	}
}

func (s *Server) getIssue(c call) { send(c.w, http.StatusOK, c.repo.issueJSON(c.issue)) }

func (s *Server) createIssue(c call) {
	f, ok := c.fields()
	if !ok {
		return
	}
	if f.Title == nil {
		refuseField(c.w, "title", "missing_field")
		return
	}
	issue := ci.Issue{Author: AccountOf(c.token.Login)}
	f.applyText(&issue, c.token)
	send(c.w, http.StatusCreated, c.repo.issueJSON(s.add(c.repo, issue)))
}

func (s *Server) updateIssue(c call) {
	f, ok := c.fields()
	if !ok {
		return
	}
	s.change(c.repo, c.issue, c.token.Login, func(issue *ci.Issue) {
		f.applyText(issue, c.token)
		if f.State == nil || *f.State == issue.State {
			return
		}
		if issue.State, issue.StateReason = *f.State, "reopened"; issue.State == ci.IssueClosed {
			issue.StateReason = cmp.Or(f.StateReason, "completed")
		}
		if issue.StateReason == "duplicate" {
			issue.DuplicateOf = c.repo.numberOf(f.DuplicateID)
		}
	})
	s.getIssue(c)
}

// commentBody reads the text of a comment, or refuses it.
func (c call) commentBody() (string, bool) {
	f, ok := c.fields()
	if ok && (f.Body == nil || *f.Body == "") {
		refuseField(c.w, "body", "missing_field")
		return "", false
	}
	return *cmp.Or(f.Body, new(string)), ok
}

func (s *Server) createComment(c call) {
	if body, ok := c.commentBody(); ok {
		send(c.w, http.StatusCreated, c.repo.commentJSON(*s.comment(c.repo, c.issue, c.token.Login, body)))
	}
}

func (s *Server) updateComment(c call) {
	if comment := c.repo.comment(c.number("comment")); comment == nil {
		refuse(c.w, http.StatusNotFound, "Not Found")
	} else if body, ok := c.commentBody(); ok {
		s.editComment(c.repo, comment, body)
		send(c.w, http.StatusOK, c.repo.commentJSON(*comment))
	}
}

func (s *Server) addLabels(c call) {
	if f, ok := c.fields(); ok {
		s.setLabels(c, withLabels(slices.Clone(c.issue.Labels), f.Labels))
	}
}

// addAssignees succeeds even where it assigns nobody.
func (s *Server) addAssignees(c call) {
	const mostAssignees = 10
	f, ok := c.fields()
	if !ok {
		return
	}
	for _, login := range f.Assignees {
		if login = c.repo.assignable(c.issue, login); login != "" && !c.token.NoPush && len(c.issue.Assignees) < mostAssignees && !slices.Contains(c.issue.Assignees, login) {
			s.change(c.repo, c.issue, c.token.Login, func(issue *ci.Issue) { issue.Assignees = append(issue.Assignees, login) })
		}
	}
	send(c.w, http.StatusCreated, c.repo.issueJSON(c.issue))
}

// assignable spells a login as its account does, if that has access or has written on the issue. Otherwise it is empty.
func (r *repo) assignable(issue *ci.Issue, login string) string {
	logins := []string{issue.Author.Login}
	for _, comment := range r.commentsOn(issue.Number) {
		logins = append(logins, comment.Author.Login)
	}
	for _, other := range slices.AppendSeq(slices.Collect(maps.Keys(r.roles)), maps.Keys(r.associations)) {
		if r.roles[other] != "" || r.hasAccess(other) {
			logins = append(logins, other)
		}
	}
	if at := slices.IndexFunc(logins, sameName(login)); at >= 0 {
		return logins[at]
	}
	return ""
}

func (r *repo) hasAccess(login string) bool { return ci.HasAccess(r.associations[login]) }

func (s *Server) removeLabel(c call) {
	left := slices.DeleteFunc(slices.Clone(c.issue.Labels), sameName(c.r.PathValue("label")))
	if len(left) == len(c.issue.Labels) {
		refuse(c.w, http.StatusNotFound, "Label does not exist")
		return
	}
	s.setLabels(c, left)
}

func (s *Server) setLabels(c call, labels []string) {
	if c.token.NoPush {
		refuse(c.w, http.StatusForbidden, "Must have push access")
		return
	}
	s.change(c.repo, c.issue, c.token.Login, func(issue *ci.Issue) { issue.Labels = labels })
	send(c.w, http.StatusOK, renderAll(labels, labelJSON))
}
