package tally

import (
	"cmp"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// Harm is what a cluster has cost. A pull request's own fault costs nothing here: stopping it is what CI is for.
type Harm struct {
	// PullsBlocked had a run that it failed, and Reruns are such runs whose code was run again.
	PullsBlocked, Reruns int
	// Hours is the length of the runs that it failed. A run's hours are shared among its causes.
	Hours float64
	// FailedRuns counts those runs, for where their lengths are unknown.
	FailedRuns int
}

// Harms holds each cluster's harm.
type Harms struct {
	view      *View
	byCluster []harmCounter
}

type harmCounter struct {
	blocked, reruns, failedRuns int32
	// Whole microseconds add up to the same in any order.
	length compact.Time
}

// reach is where a cluster's failures have stood. It is 0 for nowhere that clears a pull request,
// and above 0 for the one pull request that had it as an outage.
type reach int32

const manyPullsDown, onBranch reach = -1, -2

func (r reach) with(other reach) reach {
	switch {
	case r == 0 || other == 0:
		return r + other
	case r > 0 && other > 0 && r != other:
		return manyPullsDown
	}
	return min(r, other)
}

func stands(f *compact.Failure) bool {
	return !f.Flaked && f.Finding != ci.InAborted && !f.Folded() && f.Cluster != 0
}

func (p *Part) reachOf(f *compact.Failure) reach {
	switch {
	case !stands(f):
	case !p.Presubmit:
		return onBranch
	case f.Finding.InOutage():
		return reach(max(0, p.Runs[f.Run].Pull))
	}
	return 0
}

// isOwn takes a failure on a pull request as that request's own unless judging explained it, or its cause has
// also struck the branch, or was another's outage too.
func (r reach) isOwn(f *compact.Failure) bool {
	return r != onBranch && (f.Finding == ci.Unexplained || f.Finding == ci.InOutage && r != manyPullsDown)
}

// partHarms are parallel to a part's shares.
type partHarms struct {
	// reaches are those in all parts, which it was counted with.
	reaches []reach
	harms   []harmCounter
	// pulls are those that each blocked, one list after the other.
	pulls []int32
}

// Harms adds up those of the parts.
func (s Selection) Harms() *Harms {
	reaches := make([]reach, len(s.Clusters))
	s.eachShare(func(_ *Part, _ *shares, one *share) { reaches[one.cluster] = reaches[one.cluster].with(one.reach) })
	sums, parts, pulls := make([]harmCounter, len(s.Clusters)), make([]partHarms, len(s.Parts)), 0
	for i := range s.Parts {
		p := &s.Parts[i]
		own := p.shares(s.To)
		parts[i] = p.harms(own, reaches, s.To)
		for j, harm := range parts[i].harms {
			sum := &sums[own.all[j].cluster]
			*sum = harmCounter{sum.blocked + harm.blocked, sum.reruns + harm.reruns, sum.failedRuns + harm.failedRuns, sum.length + harm.length}
		}
		pulls += len(parts[i].pulls)
	}
	// A pull request that a cluster blocked in several jobs counts once.
	byCluster, room := make([][]int32, len(sums)), make([]int32, pulls)
	for i, sum := range sums {
		byCluster[i], room = room[:0], room[sum.blocked:]
	}
	for i, part := range parts {
		own := s.Parts[i].shares(s.To)
		for j, rest := 0, part.pulls; len(rest) > 0; j++ {
			cluster, blocked := own.all[j].cluster, part.harms[j].blocked
			byCluster[cluster], rest = append(byCluster[cluster], rest[:blocked]...), rest[blocked:]
		}
	}
	for i := range sums {
		sums[i].blocked = int32(distinct(byCluster[i]))
	}
	return &Harms{s.View, sums}
}

// harms are counted again if a cluster has since been seen to reach further, or less far.
func (p *Part) harms(own *shares, reaches []reach, to compact.Time) partHarms {
	h, found := recall[partHarms](p.counts(), p.runRange())
	for i := 0; i < len(own.all) && found; i++ {
		found = h.reaches[i] == reaches[own.all[i].cluster]
	}
	if !found {
		h = p.countHarms(own, reaches, to)
		keep(p.counts(), p.runRange(), h)
	}
	return h
}

func (p *Part) countHarms(own *shares, reaches []reach, to compact.Time) partHarms {
	eachRunFailed := func(one *share, visit func(run int32)) {
		last := int32(-1)
		for _, place := range own.placesOf(one) {
			if f := &p.selected[place]; f.Run != last && stands(f) && !reaches[one.cluster].isOwn(f) && p.Runs[f.Run].Result == ci.Failure {
				last = f.Run
				visit(last)
			}
		}
	}
	h, causes := partHarms{reaches: make([]reach, len(own.all)), harms: make([]harmCounter, len(own.all))}, make([]compact.Time, p.EndRun)
	for i := range own.all {
		eachRunFailed(&own.all[i], func(run int32) { causes[run]++ })
	}
	for i := range own.all {
		harm, from := &h.harms[i], len(h.pulls)
		eachRunFailed(&own.all[i], func(place int32) {
			run := &p.Runs[place]
			if harm.failedRuns, harm.length = harm.failedRuns+1, harm.length+run.Length/causes[place]; run.NextOfCode <= to {
				harm.reruns++
			}
			if run.Kind == ci.Presubmit && run.Pull != 0 {
				h.pulls = append(h.pulls, run.Pull)
			}
		})
		h.reaches[i], harm.blocked = reaches[own.all[i].cluster], int32(len(h.pulls)-from)
	}
	return h
}

// Of returns a cluster's harm.
func (h *Harms) Of(clusterID int64) Harm { return h.byCluster[h.view.places[clusterID]].harm() }

// All has the clusters that did any, by id.
func (h *Harms) All() map[int64]Harm {
	all := map[int64]Harm{}
	for i, c := range h.byCluster {
		if c.failedRuns > 0 {
			all[h.view.Clusters[i]] = c.harm()
		}
	}
	return all
}

func (c harmCounter) harm() Harm {
	return Harm{int(c.blocked), int(c.reruns), float64(c.length) / float64(time.Hour/time.Microsecond), int(c.failedRuns)}
}

// compare puts what holds up people before what only costs machines. It is 0 only for two that did no harm.
func (h *Harms) compare(a, b int32) int {
	x, y := &h.byCluster[a], &h.byCluster[b]
	if x.failedRuns+y.failedRuns == 0 {
		return 0
	}
	return cmp.Or(int(y.blocked-x.blocked), int(y.reruns-x.reruns), cmp.Compare(y.length, x.length), int(y.failedRuns-x.failedRuns),
		cmp.Compare(h.view.Clusters[a], h.view.Clusters[b]))
}
