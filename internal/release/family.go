package release

import (
	"cmp"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/util/lists"
)

// family is a group of entries that are taken to be one fix.
type family struct {
	// fixes has each member's Fixes. A member is known by the first of them.
	fixes [][]int
	lines []string
	// stated means that a title or a trailer has named its original.
	stated bool
}

// similarBackports joins entries by their words, the most similar first. A fix ships only once in a release
// line such as 1.2, so two families with a line in common stay apart, however alike.
func similarBackports(placed []Placed, releases []Release, pulls []Candidate) (backports []Backport) {
	dates, bases := map[string]time.Time{}, map[int]string{}
	for _, release := range releases {
		dates[release.Version] = release.Date
	}
	for _, pull := range pulls {
		bases[pull.Number] = pull.Base
	}
	var wordings []wording
	families, lines := map[int]*family{}, map[int][]string{}
	for i, p := range placed {
		for _, fix := range p.Fixes {
			lines[fix] = lists.AppendNew(lines[fix], ParseVersion(p.Version).Line())
		}
		if p.Kind != Prose && (p.Kind != Highlight || len(p.Pulls) > 0) && (p.Kind != Dependency || len(p.Pulls) > 0) && ParseVersion(p.Version).Numbered {
			wordings = append(wordings, wordingOf(&placed[i], dates[p.Version]))
		}
	}
	for _, w := range wordings {
		f := cmp.Or(families[w.Fixes[0]], &family{fixes: [][]int{w.Fixes}})
		for _, fix := range w.Fixes {
			f.lines = lists.AppendNew(f.lines, lines[fix]...)
		}
		f.stated, families[w.Fixes[0]] = f.stated || w.By != SamePull, f
	}
	for _, pair := range similarPairs(wordings, bases) {
		a, b := families[wordings[pair.older].Fixes[0]], families[wordings[pair.newer].Fixes[0]]
		if a == b || a.stated && b.stated || lists.Overlap(a.lines, b.lines) {
			continue
		}
		a.fixes, a.lines, a.stated = append(a.fixes, b.fixes...), append(a.lines, b.lines...), a.stated || b.stated
		for _, member := range b.fixes {
			families[member[0]] = a
		}
	}
	for key, f := range families {
		// The lowest number came first. An entry with no pull request is nobody's original while another has one.
		original := slices.MinFunc(f.fixes, func(a, b []int) int {
			return cmp.Or(lists.CompareBools(a[0] < 0, b[0] < 0), slices.Min(a)-slices.Min(b), a[0]-b[0])
		})
		if original[0] == key {
			continue
		}
		for _, pull := range f.fixes[slices.IndexFunc(f.fixes, func(member []int) bool { return member[0] == key })] {
			for _, first := range original {
				backports = append(backports, Backport{pull, first, ByText})
			}
		}
	}
	slices.SortFunc(backports, func(a, b Backport) int { return cmp.Or(a.Pull-b.Pull, a.Original-b.Original) })
	return backports
}
