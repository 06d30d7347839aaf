package web

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/flakeline/flakeline/internal/query"
)

func (s *site) search(r *http.Request, p *page) (any, error) {
	p.Title, p.Section = "Search", "search"
	found, err := s.query.Find(r.Context(), p.Project, p.Query.Get("q"))
	if only := p.onlyMatch(found); only != "" && err == nil {
		return nil, moved(only)
	}
	return found, err
}

// onlyMatch is the address of the one thing that a search can mean, or empty. Issues that merely
// mention a text do not compete with the cluster, test or job that it is.
func (p *page) onlyMatch(found query.Found) string {
	text := strings.TrimSpace(p.Query.Get("q"))
	if tests := found.Tests; len(tests) > 0 && strings.EqualFold(tests[0].Name, text) && (len(tests) == 1 || !strings.EqualFold(tests[1].Name, text)) {
		return p.Link(fmt.Sprint("/tests/", tests[0].ID))
	}
	var matches []string
	for _, run := range found.Runs {
		matches = append(matches, p.RunLink(run.ID))
	}
	for _, cluster := range found.Clusters {
		matches = append(matches, p.Link(fmt.Sprint("/clusters/", cluster.ID)))
	}
	for _, test := range found.Tests {
		matches = append(matches, p.Link(fmt.Sprint("/tests/", test.ID)))
	}
	for _, job := range found.Jobs {
		matches = append(matches, p.Link(fmt.Sprint("/jobs/", job.ID)))
	}
	if found.Pull != 0 {
		matches = append(matches, p.PullLink("", found.Pull))
	}
	for _, issue := range found.Issues {
		if len(matches) == 0 || len(found.Clusters)+len(found.Tests)+len(found.Jobs) == 0 {
			matches = append(matches, p.IssueLink(issue))
		}
	}
	if len(matches) == 1 {
		return matches[0]
	}
	return ""
}
