package bot

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// filing is an issue of the bot's. One that has left the mirror has only its number.
type filing struct {
	ci.Issue
	mark       marker
	signatures []string
	// clusters are its own, and heirs those that its duplicates handed over.
	clusters, heirs []int64
}

func (f *filing) isAbout(cluster int64) bool {
	return slices.Contains(f.clusters, cluster) || slices.Contains(f.heirs, cluster)
}

func (p *planner) findFilings() {
	current := map[string][]int64{}
	for _, cause := range p.Causes {
		for _, signature := range cause.Signatures {
			current[signature] = append(current[signature], cause.ClusterID)
		}
	}
	for _, entry := range p.entries {
		if entry.Action != File || entry.Outcome != Done {
			continue
		}
		f := &filing{Issue: p.issues[entry.Issue], signatures: entry.Signatures}
		f.Number = entry.Issue
		f.mark, _ = readMarker(f.Body)
		if f.mark.key == "" {
			f.mark.key, _, _ = strings.Cut(entry.Key, "-")
		}
		for _, signature := range f.signatures {
			f.clusters = append(append(f.clusters, current[signature]...), p.Clusters[signature]...)
		}
		slices.Sort(f.clusters)
		f.clusters = slices.DeleteFunc(slices.Compact(f.clusters), func(c int64) bool { return slices.Contains(p.Rejected[f.Number], c) })
		p.filings = append(p.filings, f)
	}
	slices.SortFunc(p.filings, func(a, b *filing) int { return a.Number - b.Number })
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
	p.links = map[int64][]Link{}
	for _, f := range p.filings {
		target := p.heir(f.Issue)
		if own := p.filingNumbered(target.Number); own == nil {
			for _, cluster := range f.clusters {
				p.links[cluster] = append(p.links[cluster], Link{ClusterID: cluster, Repo: p.Repo.Name, Issue: target, Covers: true})
			}
		} else if own != f {
			own.heirs = append(own.heirs, f.clusters...)
		}
	}
	for _, link := range p.Links {
		// A marker by anyone else, or one that may be ours, must not silence the bot as a person's issue would.
		if _, marked := readMarker(link.Issue.Body); !marked && (!p.isHere(link) || p.filingNumbered(link.Issue.Number) == nil) {
			p.links[link.ClusterID] = append(p.links[link.ClusterID], link)
		}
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
	// If it has returned, reopen is the issue to reopen, or after the one to succeed.
	reopen *filing
	after  ci.Issue
}

func (p *planner) coverOf(cause ci.Cause) cover {
	// Of the closed issues, the one closed last has the say.
	var last ci.Issue
	var own *filing
	for _, f := range p.filings {
		if !f.isAbout(cause.ClusterID) || p.heir(f.Issue).Number != f.Number {
			continue
		}
		if f.State != ci.IssueClosed {
			return cover{covered: true}
		}
		if !f.Closed.Before(last.Closed) {
			last, own = f.Issue, f
		}
	}
	here := true
	for _, link := range p.links[cause.ClusterID] {
		switch {
		case !p.silences(link):
		case link.Issue.State != ci.IssueClosed:
			return cover{covered: true}
		case link.Issue.Closed.After(last.Closed) && !p.closedAsStale(link.Issue):
			last, own, here = link.Issue, nil, p.isHere(link)
		}
	}
	switch {
	case cause.Tied:
		return cover{covered: true}
	case last.Number == 0:
		return cover{}
	case last.StateReason == "not_planned", last.StateReason == "duplicate", last.DuplicateOf != 0, !hasReturned(cause, last, own):
		return cover{covered: true}
	case own != nil && !p.policy.Successor:
		return cover{reopen: own}
	case !here:
		return cover{}
	}
	return cover{after: last}
}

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

// Watched lists the clusters whose trails a plan needs: those of open issues, that keep no test failing.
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
	slices.Sort(clusters)
	return slices.DeleteFunc(slices.Compact(clusters), func(cluster int64) bool { return p.failing[cluster] })
}
