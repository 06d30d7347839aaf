package group

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
	"strconv"
)

const (
	// A spell is a row of failures with no pass between them. One of this length is a breakage.
	lastingSpell = 3
	// A cluster with this many spells is a flake in its own right.
	manySpells = 4
)

// pattern is the clusters that failed in exactly the same runs. The first of them stands for all.
type pattern struct {
	Cluster
	place int
	ids   []int64
	// jobs are parallel to Onsets.
	jobs    []*job
	spells  int
	lasting bool
	// swept means that it fails only in bursts that differ from each other. Some tests are struck by them all, by chance.
	swept   bool
	grouped bool
}

func (p *pattern) isEstablished() bool { return p.lasting || p.spells >= manySpells }

func (p *pattern) failedIn(run int32) bool {
	_, found := slices.BinarySearch(p.Failed, run)
	return found
}

// shape sorts patterns into classes. Only those of the same or the next class could match by chance.
type shape struct {
	lasting bool
	// spells is the logarithm of their number.
	spells int
}

func (p *pattern) shape() shape { return shape{p.lasting, bits.Len(uint(p.spells))} }

type job struct {
	// first and end, which is exclusive, are its runs.
	first, end int32
	// peers counts the clusters that failed in it and are in no group yet.
	peers map[shape]int
	// usual is how many brief failures a run has.
	usual float64
}

type finder struct {
	Window
	// patterns have the fewest runs first, and so has each run's list in failing.
	patterns []*pattern
	failing  [][]*pattern
	jobOf    []*job
	// brief counts, for each run, the clusters that failed in it and never last.
	brief  []int
	groups []Group
}

func newFinder(w Window) *finder {
	f := &finder{Window: w, failing: make([][]*pattern, len(w.Jobs)), jobOf: make([]*job, len(w.Jobs)), brief: make([]int, len(w.Jobs))}
	var jobs []*job
	for run, id := range w.Jobs {
		if run == 0 || w.Jobs[run-1] != id {
			jobs = append(jobs, &job{first: int32(run), peers: map[shape]int{}})
		}
		f.jobOf[run] = jobs[len(jobs)-1]
		f.jobOf[run].end = int32(run + 1)
	}
	f.findPatterns()
	for _, p := range f.patterns {
		f.measure(p)
		f.countPeers(p, len(p.ids))
		for _, run := range p.Failed {
			if f.failing[run] = append(f.failing[run], p); !p.lasting {
				f.brief[run] += len(p.ids)
			}
		}
	}
	for _, j := range jobs {
		j.usual = usualCount(f.brief[j.first:j.end], 2)
	}
	return f
}

func (f *finder) findPatterns() {
	known := map[string]*pattern{}
	var key []byte
	for place, c := range f.Clusters {
		key = key[:0]
		for _, run := range c.Failed {
			key = binary.AppendUvarint(key, uint64(run))
		}
		for _, onset := range c.Onsets {
			key = binary.AppendVarint(key, -onset.RunID)
		}
		if key = strconv.AppendBool(strconv.AppendBool(key, c.generic), c.timedOut); c.isBare() {
			key = append(key, c.family...)
		}
		p := known[string(key)]
		if p == nil {
			p = &pattern{Cluster: c, place: place}
			known[string(key)], f.patterns = p, append(f.patterns, p)
		}
		p.ids = append(p.ids, c.ID)
	}
	slices.SortFunc(f.patterns, bySize)
}

func bySize(a, b *pattern) int { return cmp.Or(len(a.Failed)-len(b.Failed), cmp.Compare(a.ID, b.ID)) }

// measure gives a pattern its jobs and spells.
func (f *finder) measure(p *pattern) {
	length := 0
	for i, run := range p.Failed {
		isFirst := i == 0 || f.jobOf[run] != f.jobOf[p.Failed[i-1]]
		if isFirst {
			p.jobs = append(p.jobs, f.jobOf[run])
		}
		if isFirst || f.ranBetween(p, p.Failed[i-1], run) {
			p.spells, length = p.spells+1, 0
		}
		length++
		p.lasting = p.lasting || length >= lastingSpell
	}
}

func (f *finder) ranBetween(p *pattern, after, before int32) bool {
	for run := after + 1; run < before; run++ {
		if f.Ran(p.place, run) {
			return true
		}
	}
	return false
}

func (f *finder) countPeers(p *pattern, change int) {
	for _, j := range p.jobs {
		j.peers[p.shape()] += change
	}
}

// peersOf counts the clusters that chance could have given a pattern's runs, in the job that has the most.
func peersOf(p *pattern) (most int) {
	own := p.shape()
	for _, j := range p.jobs {
		most = max(most, j.peers[own]+j.peers[shape{own.lasting, own.spells - 1}]+j.peers[shape{own.lasting, own.spells + 1}])
	}
	return most
}
