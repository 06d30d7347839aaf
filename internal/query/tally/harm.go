package tally

import (
	"cmp"
	"slices"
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
	pulls              []int32
	blocked            int
	reruns, failedRuns int
	// Whole microseconds add up to the same in any order.
	length compact.Time
}

// reach is where a cluster's failures have stood.
type reach struct {
	onBranch, manyPullsDown bool
	pullDown                int32
	lastRun                 int64
}

func stands(f *compact.Failure) bool {
	return !f.Flaked && f.Finding != ci.InAborted && !f.Folded() && f.Cluster != 0
}

func (s Selection) reaches() []reach {
	reaches := make([]reach, len(s.Clusters))
	for _, p := range s.Parts {
		for i := range p.selected {
			switch f := &p.selected[i]; {
			case !stands(f):
			case !p.Presubmit:
				reaches[f.Cluster].onBranch = true
			case f.Finding.InOutage() && p.Runs[f.Run].Pull != 0:
				r, pull := &reaches[f.Cluster], p.Runs[f.Run].Pull
				r.manyPullsDown, r.pullDown = r.manyPullsDown || r.pullDown != 0 && r.pullDown != pull, pull
			}
		}
	}
	return reaches
}

// Harms takes a failure on a pull request as that request's own unless judging explained it, or its cause has
// also struck the branch, or was another's outage too.
func (s Selection) Harms() *Harms {
	harms, reaches := &Harms{s.View, make([]harmCounter, len(s.Clusters))}, s.reaches()
	var causes []int32
	for _, p := range s.Parts {
		for i := 0; i < len(p.selected); {
			place := p.selected[i].Run
			run := &p.Runs[place]
			for causes = causes[:0]; i < len(p.selected) && p.selected[i].Run == place; i++ {
				f := &p.selected[i]
				r := &reaches[f.Cluster]
				own := !r.onBranch && (f.Finding == ci.Unexplained || f.Finding == ci.InOutage && !r.manyPullsDown)
				if stands(f) && !own && r.lastRun != run.ID {
					r.lastRun, causes = run.ID, append(causes, f.Cluster)
				}
			}
			if run.Result == ci.Failure && len(causes) > 0 {
				harms.add(run, causes, s.To)
			}
		}
	}
	for i := range harms.byCluster {
		harms.byCluster[i].blocked = distinct(harms.byCluster[i].pulls)
	}
	return harms
}

func (h *Harms) add(run *compact.Run, causes []int32, to compact.Time) {
	share, blocks := run.Length/compact.Time(len(causes)), run.Kind == ci.Presubmit && run.Pull != 0
	for _, cluster := range causes {
		harm := &h.byCluster[cluster]
		if harm.failedRuns, harm.length = harm.failedRuns+1, harm.length+share; run.NextOfCode <= to {
			harm.reruns++
		}
		if blocks {
			harm.pulls = append(harm.pulls, run.Pull)
		}
	}
}

// Of returns a cluster's harm.
func (h *Harms) Of(clusterID int64) Harm {
	at := slices.Index(h.view.Clusters, clusterID)
	if at < 0 {
		return Harm{}
	}
	return h.byCluster[at].harm()
}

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
	return Harm{c.blocked, c.reruns, float64(c.length) / float64(time.Hour/time.Microsecond), c.failedRuns}
}

// compare puts what holds up people before what only costs machines. It is 0 only for two that did no harm.
func (h *Harms) compare(a, b int32) int {
	x, y := &h.byCluster[a], &h.byCluster[b]
	if x.failedRuns+y.failedRuns == 0 {
		return 0
	}
	return cmp.Or(y.blocked-x.blocked, y.reruns-x.reruns, cmp.Compare(y.length, x.length), y.failedRuns-x.failedRuns, cmp.Compare(h.view.Clusters[a], h.view.Clusters[b]))
}
