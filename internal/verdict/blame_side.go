package verdict

import (
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/verdict/mainline"
)

// Side is what a run is to the run that is blamed.
type Side uint8

const (
	// OtherBranch, like the three after it, is no evidence.
	OtherBranch Side = iota
	// GuessedBranch is the busiest branch of a project with no mainline.
	GuessedBranch
	// UnknownBranch is a run of another job that names no branch.
	UnknownBranch
	// UnknownChange may be this very change.
	UnknownChange
	OwnChange
	OtherChange
	Mainline
)

// Subject is what a run tested.
type Subject struct {
	Job, Repo, Commit string
	// Place is its history's.
	mainline.Place
	// Unnamed means that it tested no change, and that nothing says which branch.
	Unnamed bool
	// Change is empty unless Presubmit is set.
	Change ci.Change
	// Pushed means that its change is a pushed branch.
	Pushed bool
}

// Viewpoint sorts runs by what they say of one.
type Viewpoint struct {
	Subject
	// NamesBase means that it is a pull request whose CI said which branch it is merged into. Any other was given the default one.
	NamesBase bool
	Mainlines mainline.Set
}

// Own is the side of the blamed run itself. A guess is no mainline, so its runs are changes.
func (v Viewpoint) Own() Side {
	if v.Presubmit || v.isGuess(v.Subject) {
		return OwnChange
	}
	return Mainline
}

func (v Viewpoint) isGuess(run Subject) bool {
	return !run.Presubmit && !run.Unnamed && !v.Mainlines.Has(run.Branch)
}

// Bases are the branches whose histories hold its evidence. A base that is no mainline was forked from the default branch.
func (v Viewpoint) Bases() []string {
	if v.Presubmit && !v.Mainlines.Has(v.Branch) {
		return []string{"", v.Branch, v.Mainlines.Default(v.Repo)}
	}
	return []string{"", v.Branch}
}

// IsNearest reports whether a run is of its own job and base.
func (v Viewpoint) IsNearest(run Subject) bool {
	return run.Job == v.Job && (run.Unnamed || run.Branch == v.Branch || run.Pushed && run.Change.Branch == v.Branch)
}

// SideOf says what another run is to it.
func (v Viewpoint) SideOf(run Subject) Side {
	isBase := func(branch string) bool { return v.NamesBase && branch == v.Branch }
	switch {
	case run.Pushed && isBase(run.Change.Branch):
		return Mainline
	case run.Presubmit && run.Change.Same(v.Change), run.Unnamed && v.Change.Same(ci.Change{Heads: []string{run.Commit}}):
		return OwnChange
	case run.Unnamed && run.Job != v.Job && !v.Mainlines.Branchless():
		return UnknownBranch
	case !slices.Contains(v.Bases(), run.Branch):
		return OtherBranch
	case v.isGuess(run) && !isBase(run.Branch):
		return GuessedBranch
	case !run.Presubmit:
		return Mainline
	case !run.Change.Known() || v.Own() == OwnChange && !v.Change.Known():
		return UnknownChange
	}
	return OtherChange
}
