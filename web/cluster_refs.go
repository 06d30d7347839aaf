package web

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// clusterIDs reads the numbers of clusters, or their addresses, with commas or spaces between.
func clusterIDs(r *http.Request, p *page, values ...string) (ids []int64, err error) {
	// Behind a proxy, only the browser knows the name that it reaches us by.
	hosts := []string{r.Host}
	for _, from := range []string{r.Header.Get("Origin"), r.Referer()} {
		if address, err := url.Parse(from); err == nil {
			hosts = append(hosts, address.Host)
		}
	}
	for _, field := range strings.Fields(strings.Join(values, " ")) {
		refs := []string{strings.TrimRight(field, ",")}
		if !strings.Contains(field, "?") {
			refs = strings.FieldsFunc(field, func(r rune) bool { return r == ',' })
		}
		for _, ref := range refs {
			id, err := clusterID(ref, p.Project.Name, hosts)
			if err != nil {
				return nil, err
			}
			ids = append(ids, id)
		}
	}
	return ids, nil
}

var (
	ownPath   = regexp.MustCompile(`^/(?:p|api/v1/projects)/([^/]+)(?:/([^/]+))?(?:/([^/]+))?`)
	issueRef  = regexp.MustCompile(`#\d+$|/(?:issues|pull)/\d+`)
	pageKinds = map[string]string{"runs": "a run", "tests": "a test", "jobs": "a job", "pulls": "a pull request", "issues": "an issue"}
)

func clusterID(ref, project string, hosts []string) (int64, error) {
	if id, err := strconv.ParseUint(ref, 10, 63); err == nil && id > 0 {
		return int64(id), nil
	}
	is := func(what string) (int64, error) {
		return 0, refusal(fmt.Sprintf("%.200q is %s. Give the number of a cluster of this project, or the address of its page", ref, what))
	}
	whole := ref
	if !strings.HasPrefix(ref, "/") && !strings.Contains(ref, "://") {
		whole = "//" + ref // As an address bar shows it.
	}
	address, err := url.Parse(whole)
	if err != nil {
		return is("neither a number nor an address")
	}
	path := ownPath.FindStringSubmatch(address.Path)
	switch {
	case path == nil && issueRef.MatchString(ref):
		return is("an issue or a pull request")
	case address.Path == "" && address.Scheme == "":
		return is("neither a cluster's number nor an address")
	case address.Host != "" && !slices.ContainsFunc(hosts, func(host string) bool { return strings.EqualFold(host, address.Host) }):
		return is("an address on another server")
	case path == nil:
		return is("the address of no cluster")
	case path[1] != project:
		return is("an address in the project " + path[1])
	case pageKinds[path[2]] != "" && path[3] != "":
		return is("the address of " + pageKinds[path[2]])
	}
	id, err := strconv.ParseUint(path[3], 10, 63)
	if path[2] != "clusters" || err != nil || id == 0 {
		return is("the address of no cluster")
	}
	return int64(id), nil
}
