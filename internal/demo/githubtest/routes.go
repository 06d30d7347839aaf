package githubtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
)

// call is a request about a repository.
type call struct {
	w     http.ResponseWriter
	r     *http.Request
	token Token
	repo  *repo
	// issue is set where the path has a number.
	issue *ci.Issue
}

func (s *Server) newRoutes() *http.ServeMux {
	routes := http.NewServeMux()
	routes.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { refuse(w, http.StatusNotFound, "Not Found") })
	routes.HandleFunc("GET /user", s.getUser)
	routes.HandleFunc("GET /app", s.getApp)
	routes.HandleFunc("POST /app/installations/{installation}/access_tokens", s.createInstallationToken)
	for route, handler := range map[string]func(call){
		"GET ":                                   s.getRepo,
		"GET /installation":                      s.getInstallation,
		"GET /milestones":                        s.listMilestones,
		"GET /releases":                          s.listReleases,
		"GET /labels":                            s.listLabels,
		"GET /labels/{label}":                    s.getLabel,
		"POST /issues/{number}/assignees":        s.addAssignees,
		"GET /issues":                            s.listIssues,
		"POST /issues":                           s.createIssue,
		"GET /issues/{number}":                   s.getIssue,
		"PATCH /issues/{number}":                 s.updateIssue,
		"GET /issues/{first}/{second}":           s.getPartOfIssues,
		"GET /issues/comments":                   s.listAllComments,
		"GET /issues/events":                     s.listEvents,
		"POST /issues/{number}/comments":         s.createComment,
		"PATCH /issues/comments/{comment}":       s.updateComment,
		"POST /issues/{number}/labels":           s.addLabels,
		"DELETE /issues/{number}/labels/{label}": s.removeLabel,

		"GET /compare/{range}":      s.compareCommits,
		"GET /commits/{sha}/pulls":  s.listMergesOfCommit,
		"GET /pulls/{pull}/files":   s.listPullFiles,
		"GET /pulls/{pull}/reviews": s.listReviews,
		"GET /contents/{path...}":   s.getFile,

		"GET /collaborators/{login}/permission": s.getPermission,

		"GET /pulls":             s.listPulls,
		"GET /actions/workflows": inActions(s.listWorkflows),
		"GET /actions/runs":      inActions(s.listRuns),
		"GET /actions/runs/{run}/attempts/{attempt}/jobs": inActions(s.listJobs),
		"GET /actions/runs/{run}/artifacts":               inActions(s.listArtifacts),
		"GET /check-runs/{job}/annotations":               s.listAnnotations,
		"GET /actions/jobs/{job}/logs":                    inActions(s.redirectToLog),
		"GET /actions/artifacts/{artifact}/zip":           inActions(s.redirectToArtifact),
	} {
		method, path, _ := strings.Cut(route, " ")
		routes.Handle(method+" /repos/{owner}/{name}"+path, s.inRepo(handler))
		routes.Handle(method+" /repositories/{id}"+path, s.inRepo(handler))
	}
	return routes
}

func (s *Server) inRepo(handler func(call)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c := call{w: w, r: r, token: s.tokens[tokenOf(r)]}
		name := r.PathValue("owner") + "/" + r.PathValue("name")
		if id, err := strconv.ParseInt(r.PathValue("id"), 10, 64); err == nil {
			c.repo = s.repoByID(id)
		} else {
			c.repo = s.repoByName(name)
		}
		if c.repo == nil {
			s.redirect(c, name)
			return
		}
		if c.token.owner != "" && !strings.EqualFold(c.token.owner, c.repo.owner()) {
			refuse(w, http.StatusNotFound, "Not Found")
		} else if text := r.PathValue("number"); text != "" {
			s.inIssue(c, text, handler)
		} else {
			handler(c)
		}
	}
}

func (s *Server) inIssue(c call, text string, handler func(call)) {
	number, _ := strconv.Atoi(text)
	moved, transferred := c.repo.transfers[number]
	switch c.issue = c.repo.issues[number]; {
	case c.issue != nil:
		handler(c)
	case transferred:
		_, rest, _ := strings.Cut(c.r.URL.RequestURI(), "/issues/"+text)
		c.w.Header().Set("Location", moved.to.address("/issues/", moved.number, rest))
		refuse(c.w, http.StatusMovedPermanently, "Moved Permanently")
	case number > 0 && number <= c.repo.lastNumber:
		refuse(c.w, http.StatusGone, "This issue was deleted")
	default:
		refuse(c.w, http.StatusNotFound, "Not Found")
	}
}

// getPartOfIssues tells apart the routes that overlap for a ServeMux.
func (s *Server) getPartOfIssues(c call) {
	switch first, second := c.r.PathValue("first"), c.r.PathValue("second"); {
	case first == "comments" && c.repo.comment(c.number("second")) != nil:
		send(c.w, http.StatusOK, c.repo.commentJSON(*c.repo.comment(c.number("second"))))
	case second == "comments":
		s.inIssue(c, first, s.listComments)
	case second == "events":
		s.inIssue(c, first, s.listIssueEvents)
	default:
		refuse(c.w, http.StatusNotFound, "Not Found")
	}
}

// redirect answers for a name that no repository has now.
func (s *Server) redirect(c call, name string) {
	c.repo = s.findRepo(func(r *repo) bool { return slices.ContainsFunc(r.formerNames, sameName(name)) })
	if c.repo == nil {
		refuse(c.w, http.StatusNotFound, "Not Found")
		return
	}
	status := http.StatusTemporaryRedirect
	if c.r.Method == http.MethodGet {
		status = http.StatusMovedPermanently
	}
	c.w.Header().Set("Location", s.addressByID(c, c.r.URL.RawQuery))
	refuse(c.w, status, "Moved Permanently")
}

// addressByID is the call's own address in the /repositories/{id} form.
func (s *Server) addressByID(c call, query string) string {
	segments, skipped := strings.Split(c.r.URL.EscapedPath(), "/"), 4
	if c.r.PathValue("id") != "" {
		skipped = 3
	}
	parts := append([]string{fmt.Sprintf("%s/repositories/%d", s.URL, c.repo.id)}, segments[skipped:]...)
	return strings.TrimSuffix(strings.Join(parts, "/")+"?"+query, "?")
}

// decode reads the request's body, or refuses it.
func (c call) decode(into any) bool {
	err := json.NewDecoder(c.r.Body).Decode(into)
	if err != nil {
		refuse(c.w, http.StatusBadRequest, "Problems parsing JSON")
	}
	return err == nil
}

func (s *Server) getUser(w http.ResponseWriter, r *http.Request) {
	switch account := AccountOf(s.tokens[tokenOf(r)].Login); {
	case account.Login == "":
		refuse(w, http.StatusUnauthorized, "Requires authentication")
	case account.IsApp():
		refuse(w, http.StatusForbidden, "Resource not accessible by integration")
	default:
		fields := with(accountJSON(account), nil, "bio blog company email hireable location name")
		with(with(fields, 0, "followers following public_gists public_repos"), founded, "created_at updated_at")
		send(w, http.StatusOK, with(fields, "public", "user_view_type"))
	}
}

func (s *Server) getRepo(c call) {
	send(c.w, http.StatusOK, with(with(c.repo.repoJSON(), c.repo.private, "private"), 0, "network_count subscribers_count"))
}
