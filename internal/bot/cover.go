package bot

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// filing is an issue of the bot's. One that has left the mirror has only its number.
type filing struct {
	ci.Issue
	// place is its index in the planner's filings.
	place      int
	mark       marker
	signatures []string
	// clusters are its own, and heirs those that its duplicates handed over.
	clusters, heirs []int64
	// parted is the issue that the bot closed it in favour of, if the two no longer share a cluster.
	parted *filing
}

func (f *filing) isAbout(cluster int64) bool {
	return slices.Contains(f.clusters, cluster) || slices.Contains(f.heirs, cluster)
}

func (f *filing) allClusters() []int64 { return slices.Concat(f.clusters, f.heirs) }

func (f *filing) covers(s subject) bool { return slices.ContainsFunc(s.clusters(), f.isAbout) }

func (p *planner) findFilings() {
	for _, entry := range p.entries {
		if entry.Action != File || entry.Outcome != Done {
			continue
		}
		f := &filing{Issue: p.issues[entry.Issue], signatures: entry.Signatures}
		f.Number = entry.Issue
		f.mark = p.markers[entry.Issue]
		if f.mark.key == "" {
			f.mark.key, _, _ = strings.Cut(entry.Key, "-")
		}
		p.filings = append(p.filings, f)
	}
	slices.SortFunc(p.filings, func(a, b *filing) int { return a.Number - b.Number })
	p.filingsOf = map[int64][]int{}
	for i, f := range p.filings {
		if f.place = i; f.mark.group {
			f.followMarker(p.filings[i+1:])
		}
		for _, signature := range f.signatures {
			f.clusters = append(append(f.clusters, p.current[signature]...), p.Clusters[signature]...)
		}
		f.clusters = slices.DeleteFunc(lists.SortedSet(f.clusters), func(c int64) bool { return slices.Contains(p.Rejected[f.Number], c) })
		p.noteClusters(f, f.clusters)
	}
	for _, f := range p.filings {
		older := p.filingNumbered(f.DuplicateOf)
		if older != nil && f.State == ci.IssueClosed && f.mark.closed == fmt.Sprint(mergedTopic, older.Number) && !lists.Overlap(f.clusters, older.clusters) {
			f.parted = older
		}
	}
}

// noteClusters must follow each addition to a filing's clusters or heirs.
func (p *planner) noteClusters(f *filing, clusters []int64) {
	for _, cluster := range clusters {
		p.filingsOf[cluster] = append(p.filingsOf[cluster], f.place)
	}
}

// filingsCovering lists those that cover a subject, oldest first.
func (p *planner) filingsCovering(s subject) (filings []*filing) {
	var places []int
	for i := range s.parts {
		places = append(places, p.filingsOf[s.parts[i].ClusterID]...)
	}
	for _, place := range lists.SortedSet(places) {
		if f := p.filings[place]; f.covers(s) {
			filings = append(filings, f)
		}
	}
	return filings
}

func (p *planner) filingNumbered(number int) *filing {
	if at := slices.IndexFunc(p.filings, func(f *filing) bool { return f.Number == number }); at >= 0 {
		return p.filings[at]
	}
	return nil
}

func (p *planner) openFiling(cluster int64) *filing {
	if at := slices.IndexFunc(p.filings, func(f *filing) bool { return f.State == ci.IssueOpen && f.isAbout(cluster) }); at >= 0 {
		return p.filings[at]
	}
	return nil
}

// findLinks gathers people's issues by cluster, with those that the bot's duplicates hand over to.
func (p *planner) findLinks() {
	p.links = make(map[int64][]Link, len(p.unmarked))
	for _, f := range p.filings {
		if f.parted != nil {
			continue
		}
		target := p.heir(f.Issue)
		if own := p.filingNumbered(target.Number); own == nil {
			for _, cluster := range f.clusters {
				p.links[cluster] = append(p.links[cluster], Link{ClusterID: cluster, Repo: p.Repo.Name, Issue: target, Covers: true})
			}
		} else if own != f {
			own.heirs = append(own.heirs, f.clusters...)
			p.noteClusters(own, f.clusters)
		}
	}
	isOwn := func(link Link) bool { return p.isHere(link) && p.filingNumbered(link.Issue.Number) != nil }
	for cluster, links := range p.unmarked {
		// Most are used as they are, and so are shared with the agenda.
		if p.links[cluster] != nil || slices.ContainsFunc(links, isOwn) {
			links = append(p.links[cluster], slices.DeleteFunc(slices.Clone(links), isOwn)...)
		}
		p.links[cluster] = slices.Clip(links)
	}
}

// heir follows duplicates to the issue that stands for them.
func (p *planner) heir(issue ci.Issue) ci.Issue {
	for range len(p.issues) {
		target, known := p.issues[issue.DuplicateOf]
		if issue.State != ci.IssueClosed || !known {
			break
		}
		issue = target
	}
	return issue
}

func (p *planner) isHere(link Link) bool { return strings.EqualFold(link.Repo, p.Repo.Name) }

func (p *planner) silences(link Link) bool {
	return link.Covers && (!link.Umbrella || p.policy.UmbrellaSilences)
}

// cover is how a cause stands with the tracker.
type cover struct {
	covered bool
	// silenced says which closed issue keeps it from getting another.
	silenced string
	// If it has returned, reopen is the issue to reopen, or after the one to succeed.
	reopen *filing
	after  ci.Issue
}

func (p *planner) coverOf(s subject) cover {
	// Of the closed issues, the one closed last has the say.
	var last Link
	var own *filing
	for _, f := range p.filingsCovering(s) {
		if f.parted != nil {
			return cover{covered: true}
		}
		if p.heir(f.Issue).Number != f.Number {
			continue
		}
		if f.State != ci.IssueClosed {
			return cover{covered: true}
		}
		if !f.Closed.Before(last.Issue.Closed) {
			last, own = Link{Repo: p.Repo.Name, Issue: f.Issue}, f
		}
	}
	if own != nil && isDuplicate(own.Issue) && beganAfter(s.Cause, own.Issue) {
		last.Issue, own = ci.Issue{Closed: own.Closed}, nil
	}
	for _, link := range p.linksOf(s) {
		switch issue := link.Issue; {
		case !p.silences(link):
		case issue.State != ci.IssueClosed:
			return cover{covered: true}
		case (isDeclined(issue) || isDuplicate(issue)) && beganAfter(s.Cause, issue), own != nil && isDeclined(own.Issue):
		case issue.Closed.After(last.Issue.Closed) && !p.closedAsStale(issue):
			last, own = link, nil
		}
	}
	if s.Tied || last.Issue.Number == 0 {
		return cover{covered: s.Tied}
	}
	switch silenced := p.silence(s.Cause, last, own); {
	case silenced != "":
		return cover{silenced: silenced}
	case own != nil && !p.policy.Successor:
		return cover{reopen: own}
	case !p.isHere(last):
		return cover{}
	}
	return cover{after: last.Issue}
}

func (p *planner) linksOf(s subject) (links []Link) {
	for _, part := range s.parts {
		links = append(links, p.links[part.ClusterID]...)
	}
	return links
}

// Watched lists the clusters whose proofs a plan needs: those of open issues, and those that may get one.
func Watched(facts Facts, policy Policy) (clusters []int64) {
	p := newPlanner(facts, policy, facts.NewestRun)
	for _, f := range p.filings {
		if f.State == ci.IssueOpen {
			clusters = slices.Concat(clusters, f.clusters, f.heirs)
		}
	}
	for cluster, links := range p.links {
		if slices.ContainsFunc(links, func(l Link) bool { return l.Covers && l.Issue.State == ci.IssueOpen }) {
			clusters = append(clusters, cluster)
		}
	}
	for _, s := range p.causes {
		clusters = append(clusters, s.clusters()...)
	}
	return lists.SortedSet(clusters)
}

func isDeclined(issue ci.Issue) bool { return issue.StateReason == "not_planned" }

func isDuplicate(issue ci.Issue) bool {
	return issue.StateReason == "duplicate" || issue.DuplicateOf != 0
}

// beganAfter reports whether a cause is newer than an issue's closing, which then was no decision about it.
func beganAfter(cause ci.Cause, issue ci.Issue) bool {
	onset := cause.FirstSeen
	for _, test := range cause.Tests {
		if !test.FirstBad.Started.IsZero() {
			onset = earlier(onset, test.FirstBad.Started)
		}
	}
	return onset.After(issue.Closed)
}

// silence says why a closed issue keeps a cause from getting another, if it does.
func (p *planner) silence(cause ci.Cause, closed Link, own *filing) string {
	name, on := p.reference(closed), date(closed.Issue.Closed)
	switch {
	case isDeclined(closed.Issue):
		return fmt.Sprintf("Issue %s is about it, and was closed as not planned on %s.", name, on)
	case isDuplicate(closed.Issue):
		return fmt.Sprintf("Issue %s is about it, and was closed as a duplicate on %s.", name, on)
	case !hasReturned(cause, closed.Issue, own):
		return fmt.Sprintf("Issue %s is about it, and was closed on %s. It has not failed since on code newer than the fix.", name, on)
	}
	return ""
}

func earlier(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }
func later(a, b time.Time) time.Time   { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

// closedAsStale tells neglect from a decision not to fix.
func (p *planner) closedAsStale(issue ci.Issue) bool {
	return slices.ContainsFunc(issue.Labels, func(label string) bool {
		return label == p.policy.StaleLabel || label == "lifecycle/rotten" || strings.EqualFold(label, "stale")
	})
}

// hasReturned reports whether a cause has failed since an issue was closed, on code newer than the fix.
func hasReturned(cause ci.Cause, issue ci.Issue, own *filing) bool {
	fixed := issue.Closed
	// The bot closes long after the fix, so then the code need only be newer than the last failure.
	if own != nil {
		var last int64
		if _, err := fmt.Sscanf(own.mark.closed, fixedTopic+"%d", &last); err == nil {
			fixed = time.Unix(last, 0)
		}
	}
	// Where the code stands still, as on a quiet branch, a failure that goes on must not stay hidden for good.
	return cause.LastSeen.After(issue.Closed) && cause.NewestCode.After(fixed) || cause.LastSeen.Sub(issue.Closed) > longestUnseen
}
