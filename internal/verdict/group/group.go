// Package group finds the clusters that are probably one cause, from the runs in which they fail and whatever their texts say.
package group

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/text/words"
)

// Window is some runs and the clusters that failed in them. Runs and clusters are named by their places in it.
type Window struct {
	// Jobs has the job of each run. A job's runs lie together, oldest first.
	Jobs     []int32
	Clusters []Cluster
	// Ran reports whether a run executed any of a cluster's tests.
	Ran func(cluster int, run int32) bool
}

// Fail notes a cluster's failure, in a run that is no earlier than its last. It asks for the onset of the first in each job.
func (w *Window) Fail(cluster int, run int32, onset func() Onset) {
	c := &w.Clusters[cluster]
	last := len(c.Failed) - 1
	if last < 0 || w.Jobs[c.Failed[last]] != w.Jobs[run] {
		c.Onsets = append(c.Onsets, onset())
	}
	if last < 0 || c.Failed[last] != run {
		c.Failed = append(c.Failed, run)
	}
}

// Cluster is where a cluster failed.
type Cluster struct {
	ID int64
	// Failed is sorted.
	Failed []int32
	// Onsets has one for each job in Failed, in the same order.
	Onsets []Onset
	// SetGeneric sets these.
	generic, timedOut bool
	family            string
}

// Onset is where a cluster's first failures of a window began in one job. That may be before the window.
type Onset struct {
	RunID   int64
	Started time.Time
	// Seen means that the job is known to have run without the failure before.
	Seen bool
}

// Group is clusters that are probably one cause.
type Group struct {
	// Clusters are sorted. The first one's id stands for the group.
	Clusters []int64
	// Began is the run in which all of them broke, if there is one. Find gives only its RunID.
	Began ci.BuildLink
	// Runs had any of them and executed the tests of two or more. Together had all whose tests ran, and Peak is the most that one had.
	Runs, Together, Peak int
	// Partial means that some run with one of them did not execute the tests of all.
	Partial bool
}

// ID is that of its oldest cluster.
func (g *Group) ID() int64 { return g.Clusters[0] }

// Evidence says in a sentence why it is a group.
func (g *Group) Evidence() string { return g.EvidenceWith(g.Began.Build + " of " + g.Began.Job) }

// EvidenceWith is Evidence with the caller's words for the build in which it began.
func (g *Group) EvidenceWith(build string) string {
	size := words.Number(len(g.Clusters))
	all := "All " + size
	if len(g.Clusters) == 2 {
		all = "Both"
	}
	switch {
	case g.Runs == 1 && !g.Partial:
		return all + " failed in the same run, and in no other."
	case 2*g.Together < g.Runs:
		return fmt.Sprintf("Between them, these %s failed in %s, up to %s of them at once.", size, words.Count(g.Runs, "run"), words.Number(g.Peak))
	case g.Began.RunID != 0:
		all += " began in build " + build + ", and"
	}
	text := fmt.Sprintf("%s failed together in %s of the %s in which any of them failed", all, words.Number(g.Together), words.Count(g.Runs, "run"))
	if g.Partial {
		text += ", as far as their tests ran together"
	}
	return text + "."
}

// ByCluster indexes groups by their members.
func ByCluster(groups []Group) map[int64]*Group {
	index := map[int64]*Group{}
	for i := range groups {
		for _, id := range groups[i].Clusters {
			index[id] = &groups[i]
		}
	}
	return index
}

// Find returns a window's groups by id. No cluster is in two.
func Find(w Window) []Group {
	f := newFinder(w)
	f.findSlowRuns()
	shifting := f.shiftingBursts(isGeneric)
	for _, p := range f.patterns {
		p.swept = p.generic && mostly(p.Failed, func(run int32) bool { return shifting[run] })
	}
	// What has a history of its own goes before bursts, so that one bad run does not join it with everything else in that run.
	f.findMatches(func(p *pattern) bool { return p.isEstablished() && !p.swept })
	f.findBursts()
	f.findMatches(func(p *pattern) bool { return !p.isEstablished() || p.swept })
	f.findBareFamilies()
	slices.SortFunc(f.groups, func(a, b Group) int { return cmp.Compare(a.ID(), b.ID()) })
	return f.groups
}

// add makes a group of some patterns.
func (f *finder) add(members []*pattern) {
	var g Group
	failing := map[int32]int{}
	for _, p := range members {
		p.grouped = true
		f.countPeers(p, -len(p.ids))
		g.Clusters = append(g.Clusters, p.ids...)
		for _, run := range p.Failed {
			failing[run] += len(p.ids)
		}
	}
	for run, count := range failing {
		ran := 0
		for _, p := range members {
			if p.failedIn(run) || f.Ran(p.place, run) {
				ran += len(p.ids)
			}
		}
		if g.Partial = g.Partial || ran < len(g.Clusters); ran < 2 {
			continue
		}
		if g.Runs, g.Peak = g.Runs+1, max(g.Peak, count); count == ran {
			g.Together++
		}
	}
	g.Began.RunID = commonOnset(members)
	slices.Sort(g.Clusters)
	f.groups = append(f.groups, g)
}

// commonOnset is the first run in which all of some breakages began, or 0. A flake's first failure in a window is no beginning.
func commonOnset(members []*pattern) int64 {
	for _, onset := range slices.SortedFunc(slices.Values(members[0].Onsets), func(a, b Onset) int { return a.Started.Compare(b.Started) }) {
		differs := func(p *pattern) bool {
			return len(p.Failed) < lastingSpell*p.spells || !slices.ContainsFunc(p.Onsets, func(own Onset) bool { return own.RunID == onset.RunID })
		}
		if onset.Seen && !slices.ContainsFunc(members, differs) {
			return onset.RunID
		}
	}
	return 0
}
