package release

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/util/lists"
)

var (
	// "Reverts" must begin the line, so that "partially reverts #1", which leaves the change in, does not match.
	revertsPulls  = regexp.MustCompile(`(?i)^\W*(?:(?:this|it)(?: PR| pull request| change)? )?reverts?(?: of)?(?: PR| pull request)?:? ((?:(?:[\w.-]+/[\w.-]+)?#\d+(?:[, ]|and)*)+)`)
	revertsTitled = regexp.MustCompile(`(?i)^revert "[^"]*\(#(\d{1,9})\)"`)
	revertsCommit = regexp.MustCompile(`(?im)^\W*this reverts commit ([0-9a-f]{7,40})\b`)
	revertTitle   = regexp.MustCompile(`(?i)\brevert`)
)

// revertedBy lists the pull requests and the commits that a title or a description says it reverts.
func revertedBy(title, prose, repo string) (pulls []int, commits []string) {
	if !revertTitle.MatchString(title + "\n" + prose) {
		return nil, nil
	}
	reader := entryReader{repos: []string{repo}}
	for line := range strings.Lines(title + "\n" + prose) {
		text, _ := reader.plain(line)
		if m := revertsPulls.FindStringSubmatch(text); m != nil {
			for _, named := range anyIssue.FindAllStringSubmatch(m[1], -1) {
				if named[1] == "" || reader.isOwn(named[1]) {
					pulls = lists.AppendNew(pulls, number(named[3]))
				}
			}
		}
	}
	if m := revertsTitled.FindStringSubmatch(title); m != nil && pulls == nil {
		pulls = []int{number(m[1])}
	}
	return pulls, revertedCommits(prose)
}

func revertedCommits(text string) (commits []string) {
	for _, m := range revertsCommit.FindAllStringSubmatch(text, -1) {
		commits = lists.AppendNew(commits, strings.ToLower(m[1]))
	}
	return commits
}

// Undoing picks the merged reverts of some pull requests, less those that were reverted in turn.
func Undoing(reverts []Pull, numbers []int) []Pull {
	var found []Pull
	for _, r := range reverts {
		if lists.Overlap(r.Reverts, numbers) && r.isInEffect(reverts) {
			found = append(found, r)
		}
	}
	return found
}

// isInEffect reports whether a revert is merged, and none of the others has undone it.
func (p Pull) isInEffect(reverts []Pull) bool {
	return p.State == Merged && !slices.ContainsFunc(reverts, func(later Pull) bool {
		undoes := (later.Number > p.Number || later.Pushed != "") && slices.Contains(later.Reverts, p.Number)
		if p.Pushed != "" {
			undoes = later.Pushed != "" && later.Merged.After(p.Merged) && later.revertsCommit(p.Pushed)
		}
		return undoes && later.Base == p.Base && later.isInEffect(reverts)
	})
}

func (p Pull) revertsCommit(sha string) bool {
	return slices.ContainsFunc(p.RevertedCommits, func(named string) bool { return strings.HasPrefix(sha, named) })
}

// revertOn is the revert that took the fix off a branch, unless it was merged there again. It is zero if there is none.
func (f Facts) revertOn(branch string) Pull {
	carriers := append([]Carrier{{Pull: f.Original}}, f.Backports...)
	for _, c := range carriers {
		for _, r := range Undoing(f.Reverts, []int{c.Number}) {
			if branch != "" && sameBranch(cmp.Or(r.Base, c.Base), branch) && !slices.ContainsFunc(carriers, func(again Carrier) bool {
				return sameBranch(again.Base, branch) && again.Merged.After(r.Merged)
			}) {
				return r
			}
		}
	}
	return Pull{}
}

func (f Facts) isRevertedOn(branch string) bool { return f.revertOn(branch).State == Merged }

// unreverted are the shipments, less those whose pull request was reverted before the release.
func (f Facts) unreverted() []Shipment {
	return slices.DeleteFunc(slices.Clone(f.Shipments), func(s Shipment) bool {
		base := f.Original.Base
		if at := slices.IndexFunc(f.Backports, func(c Carrier) bool { return c.Number == s.Pull }); at >= 0 {
			base = f.Backports[at].Base
		} else if ParseVersion(s.Version).Patch > 0 && s.Listed {
			base = ParseVersion(s.Version).Line()
		}
		before := slices.DeleteFunc(slices.Clone(f.Reverts), func(r Pull) bool { return !r.Merged.Before(s.Date) })
		return slices.ContainsFunc(Undoing(before, []int{s.Pull}), func(r Pull) bool { return sameBranch(cmp.Or(r.Base, base), base) })
	})
}

// WithoutPushedReverts leaves out each merge that a pushed commit of the range reverts, and that commit too.
func (n *Notes) WithoutPushedReverts(commits []Commit) []Commit {
	gone := map[string]bool{}
	var reverts, pushed []Pull
	for _, c := range commits {
		if len(c.Reverted) > 0 {
			if reverts = append(reverts, c.AsRevert("")); c.IsPushed() {
				pushed = append(pushed, c.AsRevert(""))
			}
		}
	}
	for _, revert := range pushed {
		for _, c := range commits {
			if c.SHA == c.Merge && revert.revertsCommit(c.SHA) && revert.isInEffect(reverts) {
				gone[c.SHA], gone[revert.Pushed] = true, true
				n.Warnings = append(n.Warnings, fmt.Sprintf("Commit %.10s is left out, as %.10s reverts it.", c.SHA, revert.Pushed))
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(commits), func(c Commit) bool { return gone[c.Merge] })
}

// withoutReverted leaves out each change that another of the pull requests reverts, and that revert too.
func (n *Notes) withoutReverted(pulls []Shipped) []Shipped {
	pulls = slices.SortedFunc(slices.Values(pulls), func(a, b Shipped) int { return b.Number - a.Number })
	gone := map[int]bool{}
	for i, revert := range pulls {
		if gone[revert.Number] {
			continue
		}
		undone := slices.Clone(revert.Reverts)
		for _, original := range revert.Originals {
			undone = append(undone, original.Reverts...)
		}
		for j := i + 1; j < len(pulls) && len(undone) > 0; j++ {
			p := &pulls[j]
			left := slices.DeleteFunc(slices.Clone(p.Originals), func(o Pull) bool { return slices.Contains(undone, o.Number) })
			whole := slices.Contains(undone, p.Number)
			if !whole && len(left) == len(p.Originals) {
				continue
			}
			p.Originals, gone[p.Number] = left, gone[p.Number] || whole || len(left) == 0
			// One that also does something else keeps its own note.
			gone[revert.Number] = revert.Note == "" || revertTitle.MatchString(revert.Title)
			n.Warnings = append(n.Warnings, fmt.Sprintf("What #%d reverts of #%d is left out.", revert.Number, p.Number))
		}
	}
	slices.Reverse(pulls)
	return slices.DeleteFunc(pulls, func(p Shipped) bool { return gone[p.Number] })
}
