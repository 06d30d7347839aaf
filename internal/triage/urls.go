package triage

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/flakeline/flakeline/internal/util/lists"
)

// Build names a build that an issue links to. Job is empty for GitHub Actions, whose ids are unique.
type Build struct {
	Job string `json:"job,omitempty"`
	ID  string `json:"id"`
	// ActionsJob is the id of one job within a workflow run.
	ActionsJob string `json:"actions_job,omitempty"`
}

// Linked is what the addresses in a text name. They are never fetched.
type Linked struct {
	Jobs, Tests, Errors []string
	Builds              []Build
}

var (
	webAddress   = regexp.MustCompile("(?:https?|gs)://[^\\s<>\"`]+")
	prowBuild    = regexp.MustCompile(`/(?:logs|pr-logs/directory|pr-logs/pull/(?:[^/]+/)??(?:\d+|batch))/([^/]+)(?:/(\d+))?(?:/|$)`)
	actionsBuild = regexp.MustCompile(`^/[^/]+/[^/]+/actions/runs/(\d+)(?:/attempts/\d+)?(?:/jobs?/(\d+))?`)
	// Links to Kubernetes' triage hold regular expressions. Only one without alternatives or wildcards is a name.
	wildcard = regexp.MustCompile(`(?:^|[^\\])(?:[|*+?]|\[[^ ]*[^\\]\])`)
	escaped  = regexp.MustCompile(`\\(.)`)
)

// ReadLink reads one address of TestGrid, Prow, Kubernetes' triage or GitHub Actions.
func ReadLink(address string) Linked { return readLinks(address) }

func readLinks(text string) (linked Linked) {
	for _, address := range addressesIn(text) {
		if end := strings.Index(address, "]("); end >= 0 {
			address = address[:end]
		}
		cutShort := strings.HasSuffix(address, "...")
		address, fragment, _ := strings.Cut(strings.TrimRight(strings.TrimSuffix(address, "**"), ").,;:'"), "#")
		if u, err := url.Parse(address); err == nil && !strings.Contains(address+fragment, "%00") {
			linked.read(u, fragment, cutShort)
		}
	}
	return linked
}

func addressesIn(text string) (addresses []string) {
	for line := range strings.Lines(text) {
		if strings.Contains(line, "://") {
			addresses = append(addresses, webAddress.FindAllString(line, maxNames-len(addresses))...)
		}
	}
	return addresses
}

func (l *Linked) read(u *url.URL, fragment string, cutShort bool) {
	switch build, run := prowBuild.FindStringSubmatch(u.Path), actionsBuild.FindStringSubmatch(u.Path); {
	case strings.Contains(u.Host, "testgrid"):
		tab, _, whole := strings.Cut(fragment, "&")
		tab, err := url.PathUnescape(tab)
		if err == nil && tab != "" && tab != "Summary" && (whole || !cutShort) {
			l.Jobs = lists.AppendNew(l.Jobs, strings.Trim(u.Path, "/")+"#"+tab)
		}
	case cutShort:
	case run != nil:
		l.Builds = lists.AppendNew(l.Builds, Build{ID: run[1], ActionsJob: run[2]})
	case build != nil && (build[2] != "" || strings.HasPrefix(u.Path, "/job-history/")):
		if l.Jobs = lists.AppendNew(l.Jobs, build[1]); build[2] != "" {
			l.Builds = lists.AppendNew(l.Builds, Build{Job: build[1], ID: build[2]})
		}
	case strings.Contains(u.Path, "triage"):
		query := u.Query()
		l.Jobs, l.Tests, l.Errors = appendLiteral(l.Jobs, query.Get("job")), appendLiteral(l.Tests, query.Get("test")), appendLiteral(l.Errors, query.Get("text"))
	case strings.Contains(u.Host, "prow"):
		job, id := u.Query().Get("job"), u.Query().Get("id")
		if l.Jobs = appendLiteral(l.Jobs, job); job != "" && id != "" {
			l.Builds = lists.AppendNew(l.Builds, Build{Job: job, ID: id})
		}
	}
}

func appendLiteral(list []string, pattern string) []string {
	if pattern = strings.Trim(pattern, "^$ "); pattern == "" || wildcard.MatchString(pattern) {
		return list
	}
	return lists.AppendNew(list, escaped.ReplaceAllString(pattern, "$1"))
}
