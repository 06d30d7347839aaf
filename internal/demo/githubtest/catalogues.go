package githubtest

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
)

func (s *Server) listLabels(c call) { sendNumberedPage(s, c, c.repo.labels, labelJSON) }

func (s *Server) getLabel(c call) {
	if at := slices.IndexFunc(c.repo.labels, sameName(c.r.PathValue("label"))); at >= 0 {
		send(c.w, http.StatusOK, labelJSON(c.repo.labels[at]))
	} else {
		refuse(c.w, http.StatusNotFound, "Not Found")
	}
}

func (s *Server) listMilestones(c call) {
	state := ci.IssueState(cmp.Or(c.r.URL.Query().Get("state"), "open"))
	listed := slices.DeleteFunc(slices.Clone(c.repo.milestones), func(m ci.Milestone) bool { return state != "all" && m.State != state })
	sendNumberedPage(s, c, listed, c.repo.milestoneJSON)
}

// milestone finds one by its title, or makes it.
func (r *repo) milestone(title string) ci.Milestone {
	if i := slices.IndexFunc(r.milestones, func(m ci.Milestone) bool { return m.Title == title }); i >= 0 {
		return r.milestones[i]
	}
	r.milestones = append(r.milestones, ci.Milestone{Number: len(r.milestones) + 1, Title: title, State: ci.IssueOpen})
	return r.milestone(title)
}

// The page that ends here still links to a next one.
const maxListedReleases = 1000

func (s *Server) listReleases(c call) {
	seesDrafts := c.token.Login != "" && !c.token.NoPush
	listed := slices.DeleteFunc(slices.Clone(c.repo.releases), func(r ci.Release) bool { return r.Published.IsZero() && !seesDrafts })
	if number, size := c.paging(); (number-1)*size >= maxListedReleases {
		refuse(c.w, http.StatusUnprocessableEntity, "Only the first 1000 results are available.")
		return
	}
	sendNumberedPage(s, c, listed, c.repo.releaseJSON)
}

// Catalogues returns a repository's labels, milestones and published releases, as its lists order them.
func (s *Server) Catalogues(repoName string) (labels []string, milestones []ci.Milestone, releases []ci.Release) {
	s.in(repoName, func(r *repo) {
		labels, milestones = slices.Clone(r.labels), slices.Clone(r.milestones)
		for _, release := range r.releases {
			if release.URL = r.releaseURL(release); !release.Published.IsZero() {
				releases = append(releases, release)
			}
		}
	})
	return labels, milestones, releases
}
