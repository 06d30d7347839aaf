package bot

import (
	"fmt"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/text/words"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/group"
)

// A cluster leaves its group's issue once it has failed this often without the others, and in a third of its runs.
// That is more than it takes to leave the group, so a cluster at the edge of one gets no second issue.
const leastRunsApart = 3

// groupOf is that of a subject's first error that is in one, or nil.
func (f *Facts) groupOf(s subject) *group.Group {
	for _, part := range s.parts {
		if g := f.Groups[part.ClusterID]; g != nil {
			return g
		}
	}
	return nil
}

// sortIntoGroups keeps the subjects' order. One that is in no group, or is not to join its own, is a list of one.
func (f *Facts) sortIntoGroups(subjects []subject, joins func(subject) bool) (sorted [][]subject) {
	places := map[*group.Group]int{}
	for i, s := range subjects {
		g := f.groupOf(s)
		if g == nil || !joins(s) {
			sorted = append(sorted, subjects[i:i+1:i+1])
		} else if at, known := places[g]; known {
			sorted[at] = append(sorted[at], s)
		} else {
			places[g], sorted = len(sorted), append(sorted, []subject{s})
		}
	}
	return sorted
}

func asGroup(members []subject) subject {
	whole := bundle(members)
	whole.isGroup = len(members) > 1
	return whole
}

func anySubject(subject) bool { return true }

// joinGroups makes one subject of each group's, in the place of their first.
func (p *planner) joinGroups(subjects []subject) []subject {
	return lists.Map(p.sortIntoGroups(subjects, anySubject), asGroup)
}

// byGroup lists the subjects, with a group's members as one. Those that need an issue, and those that have come back
// to the same one, are joined. A muted member stays apart, and so does a dismissed one unless most are.
func (p *planner) byGroup() (subjects []subject) {
	isDismissed := func(s subject) bool { return p.Decisions[s.ClusterID].Review == curation.Dismissed }
	subjects = make([]subject, 0, len(p.causes))
	for _, members := range p.sortIntoGroups(p.causes, func(s subject) bool { return p.mutedPart(s) == "" }) {
		if len(members) == 1 {
			subjects = append(subjects, members[0])
			continue
		}
		dismissed := len(members) - len(slices.DeleteFunc(slices.Clone(members), isDismissed))
		alike, order := map[*filing][]subject{}, []*filing{}
		for _, s := range members {
			if c := p.coverOf(s); c.covered || c.silenced != "" || isDismissed(s) && 2*dismissed <= len(members) {
				subjects = append(subjects, s)
			} else {
				alike[c.reopen], order = append(alike[c.reopen], s), lists.AppendNew(order, c.reopen)
			}
		}
		for _, issue := range order {
			subjects = append(subjects, asGroup(alike[issue]))
		}
	}
	return subjects
}

// followMarker adds the members that joined a group's issue after it was filed, and drops those that have a later issue of their own.
func (f *filing) followMarker(later []*filing) {
	gone := map[string]bool{}
	for _, other := range later {
		if f.State == ci.IssueOpen || other.Created.Before(f.Closed) {
			for _, signature := range other.signatures {
				gone[signature] = true
			}
		}
	}
	f.signatures = slices.DeleteFunc(slices.Concat(f.signatures, f.mark.signatures), func(signature string) bool {
		was := gone[signature]
		gone[signature] = true
		return was
	})
}

// followGroups lets an issue about one member of a group speak for those that have none, and takes from
// a group's issue the members that have gone their own way.
func (p *planner) followGroups() {
	for _, f := range p.filings {
		if f.mark.group && f.State == ci.IssueOpen {
			p.release(f)
		}
	}
	for _, members := range p.groups {
		p.shareIssue(p.groupOf(members[0]), members)
	}
}

// shareIssue prefers an open issue of the bot's, then an open one of a person's. With neither, the last closed ones have their say on all members.
func (p *planner) shareIssue(g *group.Group, members []subject) {
	var own *filing
	for _, f := range p.filings {
		isAboutGroup := slices.ContainsFunc(f.clusters, func(c int64) bool { return p.Groups[c] == g })
		if isAboutGroup && f.parted == nil && !isDuplicate(f.Issue) && (own == nil || own.State != ci.IssueOpen) {
			own = f
		}
	}
	theirs, found := p.bestLink(g)
	ownIsOpen := own != nil && own.State == ci.IssueOpen
	for _, s := range members {
		if p.coverOf(s).covered {
			continue
		}
		if found && !ownIsOpen && (!p.isHere(theirs) || !s.isAmong(p.Rejected[theirs.Issue.Number])) {
			theirs.ClusterID = s.ClusterID
			p.links[s.ClusterID] = append(p.links[s.ClusterID], theirs)
		}
		if own == nil || own.covers(s) || s.isAmong(p.Rejected[own.Number]) || !ownIsOpen && isDeclined(own.Issue) && beganAfter(s.Cause, own.Issue) {
			continue
		}
		own.clusters, own.signatures, own.mark.group = append(own.clusters, s.clusters()...), slices.Concat(own.signatures, s.Signatures), true
		p.noteClusters(own, s.clusters())
	}
}

// bestLink is to the first open issue of a person's that covers one of a group's members, or else to the one that was closed last.
func (p *planner) bestLink(g *group.Group) (best Link, found bool) {
	for _, cluster := range g.Clusters {
		for _, link := range p.links[cluster] {
			if p.silences(link) && link.Issue.State != ci.IssueClosed {
				return link, true
			} else if p.silences(link) && link.Issue.Closed.After(best.Issue.Closed) {
				best, found = link, true
			}
		}
	}
	return best, found
}

// release leaves a group's issue to the largest set of its clusters that still fail together. So the last one to fail keeps it.
func (p *planner) release(f *filing) {
	isApart := func(s subject) bool { return s.isAmong(p.Apart) }
	sets := p.sortIntoGroups(p.causesOf(f.clusters), anySubject)
	if len(sets) < 2 {
		return
	}
	// The first signatures are those of the cluster in its title.
	rank := func(set []subject) int {
		if isApart(set[0]) {
			return len(f.signatures)
		}
		return slices.IndexFunc(f.signatures, func(signature string) bool { return slices.Contains(set[0].Signatures, signature) })
	}
	slices.SortStableFunc(sets, func(a, b []subject) int {
		if len(a) != len(b) {
			return len(b) - len(a)
		}
		return rank(a) - rank(b)
	})
	kept := bundle(sets[0])
	for _, set := range sets[1:] {
		s := bundle(set)
		if apart := len(lists.Without(s.RunIDs, kept.RunIDs)); isApart(s) || apart >= leastRunsApart && 3*apart >= len(s.RunIDs) {
			f.clusters = slices.DeleteFunc(f.clusters, s.has)
		}
	}
}

// groupEvidence says why a subject's errors are taken for one cause. It is empty unless they are of one group.
func (p *planner) groupEvidence(s subject) string {
	g := p.groupOf(s)
	if g == nil {
		return ""
	}
	within := len(slices.DeleteFunc(s.clusters(), func(c int64) bool { return p.Groups[c] != g }))
	evidence := g.EvidenceWith(buildLink(g.Began) + " of " + code(g.Began.Job, longestJob))
	switch {
	case within < 2:
		return ""
	case within == len(g.Clusters) && within == len(s.parts):
		return " They are probably one cause. " + evidence
	case within == len(s.parts):
		return fmt.Sprintf(" They are in a group of %s that is probably one cause. %s", words.Number(len(g.Clusters)), evidence)
	}
	return fmt.Sprintf(" %s of them are in a group of %s that is probably one cause. %s", words.Number(within), words.Number(len(g.Clusters)), evidence)
}
