package mainline

import (
	"cmp"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
)

// AsChange describes checked files as a change under test, since nothing shows that they come from a mainline. Head is the change's own commit.
// OnMainline means that the run is a push to its Branch. It is blamed as a change all the same, so that it cannot excuse itself.
func (s Set) AsChange(run ci.Run, head string) (_ ci.Run, _ string, onMainline bool) {
	run = run.ResolveRef()
	onMainline = run.Branch == "" && len(run.Pulls) == 0 && s.Has(run.HeadBranch)
	if onMainline {
		// A push to a release branch is judged against that branch, and not the default one.
		run.Branch, run.HeadBranch = run.HeadBranch, ""
	}
	if base := strings.TrimPrefix(strings.TrimPrefix(run.Branch, "refs/remotes/"), "origin/"); s.Has(base) {
		run.Branch = base
	} else if len(run.Pulls) == 0 && run.Kind != ci.Batch && run.Branch != "" && len(s.Lines) > 0 && run.HeadBranch == "" {
		// As in an upload, a branch that is no mainline is the change itself.
		run.Branch, run.Commit, run.HeadBranch, head = "", "", run.Branch, cmp.Or(run.Commit, head)
	}
	return run, head, onMainline
}
