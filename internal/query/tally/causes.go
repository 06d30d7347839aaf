package tally

import (
	"slices"

	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// HitTest is a test of one part, with its state at the end of the selection and the clusters that hit it.
type HitTest struct {
	Part  *Part
	ID    int32
	State *compact.State
	// FailedRuns counts the selected runs in which it failed in any way.
	FailedRuns int
	Hits       []Hit
}

// Hit is one cluster's failures of a test.
type Hit struct {
	ClusterID int64
	// Runs are oldest first. The test also passed in RetriedRuns of them.
	Runs                  []*compact.Run
	Failures, RetriedRuns int
	// LatestFailure is the id of the first failure that is as new as any.
	LatestFailure int64
	lastRetried   *compact.Run
}

// TestsWithCauses lists the broken and flaky tests, with the failures that are the reason for their states.
func (s Selection) TestsWithCauses() []HitTest {
	return s.hitTests(func(state *compact.State, run *compact.Run, f *compact.Failure) bool {
		return state.Level <= compact.Flaky && f.Finding.Counts() && run.Started >= state.Onset
	})
}

// TestsHitBy lists the tests with all of one cluster's failures, whatever their states.
func (s Selection) TestsHitBy(clusterID int64) []HitTest {
	return s.hitTests(func(_ *compact.State, _ *compact.Run, f *compact.Failure) bool {
		return s.Clusters[f.Cluster] == clusterID && !f.Folded()
	})
}

// hitTests are by history, then by test. It takes all tests and failures of the selected runs.
func (s Selection) hitTests(counts func(*compact.State, *compact.Run, *compact.Failure) bool) (tests []HitTest) {
	for i := range s.Parts {
		p := &s.Parts[i]
		for slot, id := range p.tests {
			test, lastRun := HitTest{Part: p, ID: id, State: p.stateOfSlot(int32(slot), s.To)}, int32(-1)
			for _, place := range p.byTest[p.failuresFrom[slot]:p.failuresFrom[slot+1]] {
				f := &p.Failures[place]
				if int(f.Run) < p.FirstRun || int(f.Run) >= p.EndRun {
					continue
				}
				if f.Run != lastRun {
					test.FailedRuns, lastRun = test.FailedRuns+1, f.Run
				}
				if run := &p.Runs[f.Run]; f.Cluster != 0 && counts(test.State, run, f) {
					test.hitBy(s.Clusters[f.Cluster]).add(run, f)
				}
			}
			if test.Hits != nil {
				tests = append(tests, test)
			}
		}
	}
	return tests
}

func (t *HitTest) hitBy(clusterID int64) *Hit {
	at := slices.IndexFunc(t.Hits, func(h Hit) bool { return h.ClusterID == clusterID })
	if at < 0 {
		at, t.Hits = len(t.Hits), append(t.Hits, Hit{ClusterID: clusterID})
	}
	return &t.Hits[at]
}

func (h *Hit) add(run *compact.Run, f *compact.Failure) {
	if h.Runs == nil || run.Started > h.LastSeen() || f.ID < h.LatestFailure {
		h.LatestFailure = f.ID
	}
	if h.Failures++; h.Runs == nil || h.Runs[len(h.Runs)-1] != run {
		h.Runs = append(h.Runs, run)
	}
	if f.Flaked && h.lastRetried != run {
		h.RetriedRuns, h.lastRetried = h.RetriedRuns+1, run
	}
}

// LastSeen is the start of its last run.
func (h *Hit) LastSeen() compact.Time { return h.Runs[len(h.Runs)-1].Started }

// ClusterRuns lists the runs in which each of some clusters failed, history by history.
func (s Selection) ClusterRuns(ids []int64) map[int64][]*compact.Run {
	wanted, byPlace := s.mark(ids), make([][]*compact.Run, len(s.Clusters))
	s.Each(func(_ *Part, run *compact.Run, f *compact.Failure) {
		if runs := byPlace[f.Cluster]; wanted[f.Cluster] && (runs == nil || runs[len(runs)-1] != run) {
			byPlace[f.Cluster] = append(runs, run)
		}
	})
	byID := make(map[int64][]*compact.Run, len(ids))
	for place, runs := range byPlace {
		if runs != nil {
			byID[s.Clusters[place]] = runs
		}
	}
	return byID
}

// WithoutCachingThePast keeps the counts of the parts that have newer runs out of their histories' caches.
// A replay goes through each day's window once, and would fill them all.
func (s Selection) WithoutCachingThePast() Selection {
	s.Parts = slices.Clone(s.Parts)
	for i := range s.Parts {
		if p := &s.Parts[i]; p.EndRun < len(p.Runs) {
			p.narrowed = &memos{}
		}
	}
	return s
}
