package release

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/util/lists"
)

// Evidence is what shows that two changes are one fix.
type Evidence string

// From the surest to the least sure.
const (
	SamePull  Evidence = "same_pull"
	ByTitle   Evidence = "cherry_pick_title"
	ByTrailer Evidence = "cherry_pick_trailer"
	ByText    Evidence = "similar_text"
)

// Weaker is the less sure of two. Empty counts as SamePull.
func Weaker(a, b Evidence) Evidence {
	order := []Evidence{SamePull, ByTitle, ByTrailer, ByText}
	return order[max(0, slices.Index(order, a), slices.Index(order, b))]
}

// Candidate is a pull request, as far as joining needs it.
type Candidate struct {
	Number      int
	Title, Base string
	// Commits are its own, where they are known.
	Commits []string
	// PickOf are the pull requests that it says it repeats, and PickedCommits what its trailers name.
	PickOf        []int
	PickedCommits []string
}

// Backport says that a pull request repeats another. One can repeat several.
type Backport struct {
	Pull, Original int
	By             Evidence
}

// Placed is an entry in its release.
type Placed struct {
	Entry
	Version string
	// Fixes are the original pull requests of what it ships. Entries that name none share a negative number.
	Fixes []int
	// By is what ties it to them.
	By Evidence
}

// Join finds the original of each backport, and the fixes of each entry.
func Join(releases []Release, pulls []Candidate) ([]Placed, []Backport) {
	originals := statedBackports(pulls)
	var placed []Placed
	for _, release := range releases {
		for _, entry := range release.Entries {
			placed = append(placed, Placed{Entry: entry, Version: release.Version})
		}
	}
	tie := func() {
		for i := range placed {
			placed[i].resolveFixes(originals, -i-1)
		}
	}
	tie()
	for _, b := range similarBackports(placed, releases, pulls) {
		originals[b.Pull] = append(originals[b.Pull], b)
	}
	originals.flatten()
	tie()
	var backports []Backport
	for _, some := range originals {
		backports = append(backports, slices.DeleteFunc(some, func(b Backport) bool { return b.Pull < 0 || b.Original < 0 })...)
	}
	slices.SortFunc(backports, func(a, b Backport) int { return cmp.Or(a.Pull-b.Pull, a.Original-b.Original) })
	return placed, backports
}

// resolveFixes sets Fixes to the originals of the entry's pull requests. An entry with none uses standIn as its number.
func (p *Placed) resolveFixes(originals lineage, standIn int) {
	pulls := p.Pulls
	if p.Fixes, p.By = nil, SamePull; len(pulls) == 0 {
		pulls = []int{standIn}
	}
	for _, n := range pulls {
		if len(originals[n]) == 0 {
			p.Fixes = lists.AppendNew(p.Fixes, n)
		}
		for _, b := range originals[n] {
			p.Fixes, p.By = lists.AppendNew(p.Fixes, b.Original), Weaker(p.By, b.By)
		}
	}
}

// lineage maps a pull request to the originals that it backports.
type lineage map[int][]Backport

// flatten points a backport of a backport at the first original.
func (l lineage) flatten() {
	flat := lineage{}
	for pull := range l {
		seen := map[int]bool{pull: true}
		var climb func(from int, by Evidence)
		climb = func(from int, by Evidence) {
			for _, b := range l[from] {
				if seen[b.Original] {
					continue
				}
				if seen[b.Original] = true; len(l[b.Original]) == 0 {
					flat[pull] = append(flat[pull], Backport{pull, b.Original, Weaker(by, b.By)})
				}
				climb(b.Original, Weaker(by, b.By))
			}
		}
		climb(pull, SamePull)
	}
	for pull := range l {
		l[pull] = flat[pull]
	}
}

// Git abbreviates a commit to no fewer digits.
const shortCommit = 7

func statedBackports(pulls []Candidate) lineage {
	bases, byCommit, byTitle := map[int]string{}, map[string][]*Candidate{}, map[string][]int{}
	for i, p := range pulls {
		bases[p.Number] = p.Base
		for _, commit := range p.Commits {
			key := commit[:min(len(commit), shortCommit)]
			byCommit[key] = lists.AppendNew(byCommit[key], &pulls[i])
		}
		if !IsReleaseBranch(p.Base) {
			byTitle[bareTitle(p.Title)] = append(byTitle[bareTitle(p.Title)], p.Number)
		}
	}
	originals := lineage{}
	for _, p := range pulls {
		add := func(original int, by Evidence) {
			if original != p.Number && (p.Base == "" || bases[original] != p.Base) {
				originals[p.Number] = lists.AppendNew(originals[p.Number], Backport{p.Number, original, by})
			}
		}
		for _, original := range p.PickOf {
			add(original, ByTitle)
		}
		if len(originals[p.Number]) > 0 {
			continue
		}
		for _, picked := range p.PickedCommits {
			for _, other := range byCommit[picked[:min(len(picked), shortCommit)]] {
				if slices.ContainsFunc(other.Commits, func(commit string) bool { return strings.HasPrefix(commit, picked) }) {
					add(other.Number, ByTrailer)
				}
			}
		}
		// A title that several have, such as "Update dependencies", tells nothing.
		if same := byTitle[bareTitle(p.Title)]; len(originals[p.Number]) == 0 && IsReleaseBranch(p.Base) && len(same) == 1 && same[0] < p.Number {
			add(same[0], ByTitle)
		}
	}
	originals.flatten()
	return originals
}
