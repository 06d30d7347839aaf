// Package mainline decides which branches are a project's own lines of development. A run of any
// other branch tests a change, as a pull request's does.
package mainline

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Version is raised whenever Choose or Sort gives another answer, so that stored runs are sorted again.
const Version = 2

// Reason is why a branch is a mainline.
type Reason string

const (
	DefaultOnGitHub Reason = "default_on_github"
	DefaultInCI     Reason = "default_in_ci"
	UsualName       Reason = "usual_name"
	Configured      Reason = "configured"
	Release         Reason = "release"
	Periodic        Reason = "periodic"
	// Busiest marks the guess, which is no mainline.
	Busiest Reason = "busiest"
)

// Explain gives the reason as a sentence.
func (r Reason) Explain() string {
	return map[Reason]string{
		DefaultOnGitHub: "GitHub says that it is the default branch.",
		DefaultInCI:     "The CI says, or once said, that it is the default branch.",
		UsualName:       "It has a usual name of a default branch, and nothing says which that is.",
		Configured:      "The config file names it.",
		Release:         "It is named like a release branch.",
		Periodic:        "A periodic job tests it.",
		Busiest:         "It has the most runs, and no mainline is known. This guess excuses no failure.",
	}[r]
}

// Line is a mainline.
type Line struct {
	Branch string `json:"branch"`
	Reason Reason `json:"reason"`
}

// Set is a project's mainlines. It is stored, so a change to its JSON needs a new Version.
type Set struct {
	Version int    `json:"version"`
	Lines   []Line `json:"lines"`
	// Guess is the busiest branch of a project with no Lines. It is empty if the runs that name no branch are more.
	Guess string `json:"guess"`
	// Defaults are by repository, in lower case. That of the whole project is under "".
	Defaults map[string]string `json:"defaults"`

	// The rest is what Choose saw, by which Outdated knows what is new.
	Named    bool              `json:"named"`
	Patterns []string          `json:"patterns"`
	OnGitHub []string          `json:"on_github"`
	Stated   map[string]string `json:"stated"`
	Noted    []string          `json:"noted"`
}

// Has reports whether the branch is a mainline. The guess is none.
func (s Set) Has(branch string) bool {
	return slices.ContainsFunc(s.Lines, func(line Line) bool { return line.Branch == branch })
}

// Default is the branch that a repository's changes are judged against if they name no base. It may
// be the guess, or empty. The repository may be unknown.
func (s Set) Default(repo string) string {
	return cmp.Or(s.Defaults[strings.ToLower(repo)], s.Defaults[""], s.Guess)
}

// Only is the project's mainline, or empty if it has several.
func (s Set) Only() string {
	if len(s.Lines) == 1 {
		return s.Lines[0].Branch
	}
	return s.Guess
}

// IsDefault reports whether the branch is the default of some repository.
func (s Set) IsDefault(branch string) bool {
	return branch != "" && (branch == s.Guess || slices.Contains(slices.Collect(maps.Values(s.Defaults)), branch))
}

// Guessed reports whether the project has no mainline, and shows its busiest branch instead.
func (s Set) Guessed() bool { return s.Guess != "" }

// Branchless reports whether no run is of a named branch, as with a plain folder. A pull request's base does not count.
func (s Set) Branchless() bool { return !s.Named }

// Shown lists the branches that have states of their own: the mainlines, or else the guess.
func (s Set) Shown() []Line {
	if s.Guessed() {
		return []Line{{s.Guess, Busiest}}
	}
	return s.Lines
}
