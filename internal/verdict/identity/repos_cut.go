package identity

import (
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
)

// CutClaim is a claim from the time when clients sent only the last two parts of a repository's path.
type CutClaim struct {
	Claim
	// URL is that of its latest run.
	URL string
}

// linksTo reports whether a run's address is that of a job in repo. Only GitLab's addresses tell.
func linksTo(url, repo string) (links, tells bool) {
	project, _, tells := strings.Cut(strings.ToLower(url), "/-/jobs/")
	return tells && strings.HasSuffix(project, "/"+repo), tells
}

// CutFrom keeps the claims that are a repository's under its cut name: those whose runs link to it, and where they
// cannot tell, the one on the job that it runs now.
func CutFrom(claims []CutClaim, repo, job string) []CutClaim {
	return slices.DeleteFunc(slices.Clone(claims), func(c CutClaim) bool {
		links, tells := linksTo(c.URL, repo)
		return c.Repo == repo || c.Repo != ci.CutRepo(repo) || !links && (tells || c.Name != job)
	})
}

// Uncut is the repository of a run that states a cut name, after the whole one has taken over its job. Else it is empty.
func Uncut(claims []CutClaim, run ci.Run) string {
	for _, c := range claims {
		if links, tells := linksTo(run.URL, c.Repo); c.Name == run.Job && ci.CutRepo(c.Repo) == run.Namespace() && (links || !tells) {
			return c.Repo
		}
	}
	return ""
}
