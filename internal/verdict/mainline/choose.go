package mainline

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// Origin is what decides where a run belongs.
type Origin struct {
	// Branch is as the job rules give it. For a pull request it is the base.
	Repo, Branch string
	Kind         ci.Kind
	// Empty means that the run shows no test.
	Empty bool
}

func (o Origin) namesItsBranch() bool { return o.Branch != "" && !o.Kind.TestsUnmergedCode() }

// Group is some runs of one origin.
type Group struct {
	Origin
	// DefaultBranch is what their CI said.
	DefaultBranch string
	Runs          int
	Latest        time.Time
	// Commits holds two of theirs that differ, if there are two.
	Commits []string
}

// GroupOf is the group of one run.
func GroupOf(run ci.Run, empty bool) Group {
	return Group{Origin{run.Repo, run.Branch, run.Kind, empty}, run.DefaultBranch, 1, run.Started, []string{run.Commit}}
}

// Facts are all that the choice rests on. The order of the groups does not matter.
type Facts struct {
	Groups []Group
	// OnGitHub has the default branches of the mirrored repositories, by their names in lower case.
	OnGitHub map[string]string
	// Patterns are the config's further mainlines, as globs.
	Patterns []string
}

// Choose finds a project's mainlines.
func Choose(facts Facts) Set {
	s := Set{Version: Version, Defaults: map[string]string{}, Patterns: facts.Patterns, OnGitHub: slices.Sorted(maps.Values(facts.OnGitHub)),
		Stated: statedDefaults(facts.Groups)}
	origins, branches := map[Origin]bool{}, map[string][]string{}
	for _, g := range facts.Groups {
		origins[g.Origin] = true
	}
	for o := range origins {
		repo := strings.ToLower(o.Repo)
		branches[repo], s.Named = append(branches[repo], o.Branch), s.Named || o.namesItsBranch()
	}
	s.chooseDefaults(facts, branches)
	moved := movedBranches(facts.Groups)
	found := map[Reason][]string{}
	for o := range origins {
		switch shape := shapeOf(o.Branch, o.Repo); {
		case s.lists(o.Branch):
			found[Configured] = append(found[Configured], o.Branch)
		case o.Kind == ci.Periodic && isBranch(o.Branch):
			found[Periodic] = append(found[Periodic], o.Branch)
		case shape == releaseBranch || shape == branchOrTag && moved[o.Branch]:
			found[Release] = append(found[Release], o.Branch)
		}
	}
	for _, reason := range []Reason{Configured, Periodic, Release} {
		s.add(reason, slices.Sorted(slices.Values(found[reason]))...)
	}
	if s.Defaults[""] == "" {
		s.Defaults[""] = s.onlyLine()
	}
	if len(s.Lines) == 0 {
		s.Guess = busiest(facts.Groups)
	}
	for o := range origins {
		if note := s.noteOf(o); note != "" {
			s.Noted = append(s.Noted, note)
		}
	}
	slices.Sort(s.Noted)
	s.Noted = slices.Compact(s.Noted)
	return s
}

func (s *Set) add(reason Reason, branches ...string) {
	for _, branch := range branches {
		if branch != "" && !s.Has(branch) {
			s.Lines = append(s.Lines, Line{branch, reason})
		}
	}
}

// statedDefaults gives each repository that has runs what its latest run that says so calls the default branch.
func statedDefaults(groups []Group) map[string]string {
	stated := map[string]string{}
	for _, g := range slices.SortedFunc(slices.Values(groups), func(a, b Group) int {
		return cmp.Or(a.Latest.Compare(b.Latest), cmp.Compare(a.DefaultBranch, b.DefaultBranch))
	}) {
		repo := strings.ToLower(g.Repo)
		stated[repo] = cmp.Or(g.DefaultBranch, stated[repo])
	}
	return stated
}

// chooseDefaults is given the branches that each repository's runs name.
func (s *Set) chooseDefaults(facts Facts, branches map[string][]string) {
	onGitHub, inCI := maps.Clone(facts.OnGitHub), maps.Clone(s.Stated)
	if onGitHub == nil {
		onGitHub = map[string]string{}
	}
	// Runs that name no repository are taken to be of one whose default branch they have.
	for _, said := range []map[string]string{onGitHub, inCI} {
		for _, branch := range slices.Sorted(maps.Values(said)) {
			if said[""] == "" && s.Stated[""] == "" && branch != "" && slices.Contains(branches[""], branch) {
				said[""] = branch
			}
		}
	}
	repos := slices.Sorted(maps.Keys(branches))
	for _, repo := range repos {
		s.add(DefaultOnGitHub, onGitHub[repo])
	}
	// A default branch that was renamed keeps its history.
	var everStated []string
	for _, g := range facts.Groups {
		everStated = append(everStated, g.DefaultBranch)
	}
	s.add(DefaultInCI, slices.Sorted(slices.Values(everStated))...)
	for _, repo := range repos {
		if s.Defaults[repo] = cmp.Or(onGitHub[repo], inCI[repo]); s.Defaults[repo] == "" {
			for _, name := range usualNames {
				if slices.Contains(branches[repo], name) {
					s.add(UsualName, name)
					s.Defaults[repo] = cmp.Or(s.Defaults[repo], name)
				}
			}
		}
		s.Defaults[""] = cmp.Or(s.Defaults[""], s.Defaults[repo])
	}
}

// onlyLine stands in for an unknown default branch: the one mainline, or the one that is no release.
func (s Set) onlyLine() string {
	lines := s.Lines
	if len(lines) > 1 {
		lines = slices.DeleteFunc(slices.Clone(lines), func(line Line) bool { return shapeOf(line.Branch, "") != noRelease })
	}
	if len(lines) != 1 {
		return ""
	}
	return lines[0].Branch
}

// movedBranches finds the names that are no tags. A tag has one commit, which its runs know, and is no pull request's base.
func movedBranches(groups []Group) map[string]bool {
	moved, first := map[string]bool{}, map[string]string{}
	for _, g := range groups {
		for _, commit := range g.Commits {
			first[g.Branch] = cmp.Or(first[g.Branch], commit)
			moved[g.Branch] = moved[g.Branch] || commit == "" || commit != first[g.Branch] || g.Kind.TestsUnmergedCode()
		}
	}
	return moved
}

// busiest counts a branch's pull requests with its own runs, and prefers one that has runs of its own to show.
func busiest(groups []Group) string {
	runs, own := map[string]int{}, map[string]int{}
	for _, g := range groups {
		if isBranch(g.Branch) || g.Branch == "" && !g.Kind.TestsUnmergedCode() {
			if runs[g.Branch] += g.Runs; !g.Kind.TestsUnmergedCode() {
				own[g.Branch] = 1
			}
		}
	}
	if len(runs) == 0 {
		return ""
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(runs)), func(a, b string) int { return cmp.Or(own[a]-own[b], runs[a]-runs[b]) })
}

// noteOf is empty for an origin that cannot make a mainline, such as a feature branch.
func (s Set) noteOf(o Origin) string {
	if s.Has(o.Branch) || slices.Contains(s.OnGitHub, o.Branch) || Likely(o.Branch, o.Repo) || o.Kind == ci.Periodic && isBranch(o.Branch) || s.lists(o.Branch) {
		return strings.ToLower(o.Repo) + " " + string(o.Kind) + " " + o.Branch
	}
	return ""
}

// Outdated reports whether Choose could find other mainlines once it has the group too. For nearly every run it could not.
func (s Set) Outdated(g Group) bool {
	stated, repoKnown := s.Stated[strings.ToLower(g.Repo)]
	if !repoKnown || !s.Named && g.namesItsBranch() || g.DefaultBranch != "" && g.DefaultBranch != stated {
		return true
	}
	note := s.noteOf(g.Origin)
	_, noted := slices.BinarySearch(s.Noted, note)
	return note != "" && !noted || !s.Has(g.Branch) && shapeOf(g.Branch, g.Repo) == branchOrTag
}

// Contested reports whether the group could make another branch the busiest, where that matters.
func (s Set) Contested(g Group) bool { return len(s.Lines) == 0 && g.Branch != s.Guess }
