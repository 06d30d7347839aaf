package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/triage/pasted"
)

const (
	// A search whose address is no longer than this gets one. Proxies refuse much longer ones.
	longestAddress = 2000
	// A search lists so many of each kind, and shows the first of them unfolded.
	listedResults, unfoldedResults = 200, 10
)

type searchData struct {
	query.Found
	// Bytes is the length of the text. Pasted means that it came in a form, and is in no address.
	Bytes  int
	Pasted bool
	// Problem is why nothing was searched.
	Problem string
}

func (s *site) search(r *http.Request, p *page) (any, error) {
	p.Title, p.Section = "Search", "search"
	text := p.Query.Get("q")
	d := searchData{Pasted: r.Method == http.MethodPost}
	if d.Pasted {
		// Escaping can make a text three times as long.
		r.Body = http.MaxBytesReader(nil, r.Body, 3*query.MaxSearchBytes)
		if err := r.ParseForm(); errors.As(err, new(*http.MaxBytesError)) {
			return searchData{Problem: query.ErrSearchTooLong.Error()}, nil
		} else if err != nil {
			return nil, badRequest("The form is malformed.")
		}
		if text = r.FormValue("q"); len(text) <= longestAddress && len(url.QueryEscape(text)) <= longestAddress {
			return nil, moved(p.Link("/search", "q", text))
		}
	}
	var err error
	d.Bytes = len(text)
	find := s.query.FindRecent
	// A paste has no address by which to ask for the rest.
	if d.Pasted || p.Query.Get("all") != "" {
		find = s.query.Find
	}
	if d.Found, err = find(r.Context(), p.Project, text, listedResults); errors.Is(err, query.ErrSearchTooLong) {
		return searchData{Problem: err.Error()}, nil
	} else if err == nil && d.Sure != "" {
		return nil, moved(p.sureLink(d.Found))
	}
	return d, err
}

// sureLink is the address of a search's one answer.
func (p *page) sureLink(found query.Found) string {
	switch found.Sure {
	case query.RunKind:
		return p.RunLink(found.Runs[0].ID)
	case query.IssueKind:
		return p.IssueLink(found.Issues[0])
	case query.PullKind:
		return p.PullLink(found.Pulls[0].Repo, found.Pulls[0].Number)
	case query.ChangeKind:
		return p.Link("/releases", "fix", fmt.Sprint(found.Changes[0].Repo, "#", found.Reference.Number))
	case query.ClusterKind:
		return p.FoundClusterLink(found.Clusters[0])
	case query.TestKind:
		return p.Link(fmt.Sprint("/tests/", found.Tests[0].ID))
	}
	return p.Link(fmt.Sprint("/jobs/", found.Jobs[0].ID))
}

// FoundClusterLink opens a cluster on a window with its last failure, since a search goes through all time.
func (p *page) FoundClusterLink(cluster query.FoundCluster) string {
	path := fmt.Sprint("/clusters/", cluster.ID)
	if cluster.LastSeen == nil || !cluster.LastSeen.Before(p.Scope.From) {
		return p.Link(path)
	}
	return p.LinkAt(path, *cluster.LastSeen)
}

// Why words how a text matches a cluster.
func (searchData) Why(grade pasted.Grade) string {
	return map[pasted.Grade]string{pasted.Whole: "the same text", pasted.Part: "has the text", pasted.Holding: "its error is in the text",
		pasted.Similar: "similar", pasted.InWord: "only inside a longer word"}[grade]
}

// Folds reports whether the result at a place is the first that is folded away.
func (searchData) Folds(place int) bool { return place == unfoldedResults }

// Folded is how many of some results are folded away.
func (searchData) Folded(results int) int { return max(0, results-unfoldedResults) }
