package group

import (
	"math"
	"slices"

	"github.com/flakeline/flakeline/internal/verdict/chance"
)

// Two clusters of one cause may differ in one of this many runs, or spells.
const strayEvery = 5

// comparison is how two patterns failed in the runs that executed both, job by job.
type comparison []jobSpells

type jobSpells struct {
	runs   int
	spells []spell
}

// spell is a row of runs in which either of two patterns failed.
type spell struct {
	start int32
	// Both failed in shared of its runs. Tail counts its last runs, which had only one.
	runs, shared, tail int
	hasA, hasB         bool
	// jointStart means that both began in one run, and seen that the job was without them before.
	jointStart, seen bool
	ended            bool
}

// agrees reports whether the two began and ended together. The newest run may yet turn out to be a stray.
func (s spell) agrees() bool { return s.jointStart && (s.tail == 0 || s.tail == 1 && !s.ended) }

// compare reports whether two patterns fail together, apart from strays.
func (f *finder) compare(a, b *pattern) (c comparison, agrees bool) {
	if !f.failInSameRuns(a, b) {
		return nil, false
	}
	for i, j := range a.jobs {
		if k := slices.Index(b.jobs, j); k >= 0 {
			c = append(c, f.spellsIn(j, a, b, a.Onsets[i], b.Onsets[k]))
		}
	}
	var all, differing, lone int
	for _, j := range c {
		for _, s := range j.spells {
			if all++; !s.agrees() {
				differing++
			}
			if s.runs == 1 && s.shared == 0 {
				lone++
			}
		}
	}
	// A test that flakes now and then can still break with the others.
	if !c.isBreakage() {
		lone = min(lone, 1)
	}
	return c, differing-lone <= all/strayEvery
}

func (f *finder) failInSameRuns(a, b *pattern) bool {
	var shared, apart int
	most := max(1, (len(a.Failed)+len(b.Failed))/strayEvery)
	for _, pair := range [][2]*pattern{{a, b}, {b, a}} {
		shared = 0
		for _, run := range pair[0].Failed {
			if pair[1].failedIn(run) {
				shared++
			} else if f.Ran(pair[1].place, run) {
				if apart++; apart > most {
					return false
				}
			}
		}
	}
	return 2*apart <= shared && apart <= max(1, (shared+apart)/strayEvery)
}

func (f *finder) spellsIn(j *job, a, b *pattern, onsetA, onsetB Onset) (found jobSpells) {
	for run := j.first; run < j.end; run++ {
		hasA, hasB := a.failedIn(run), b.failedIn(run)
		if !hasA && !f.Ran(a.place, run) || !hasB && !f.Ran(b.place, run) {
			continue
		}
		found.runs++
		if last := len(found.spells) - 1; !hasA && !hasB {
			if last >= 0 {
				found.spells[last].ended = true
			}
			continue
		} else if last < 0 || found.spells[last].ended {
			s := spell{start: run, jointStart: hasA && hasB, seen: true}
			if found.runs == 1 {
				s.jointStart, s.seen = s.jointStart && onsetA.RunID == onsetB.RunID, onsetA.Seen && onsetB.Seen
			}
			found.spells = append(found.spells, s)
		}
		s := &found.spells[len(found.spells)-1]
		if s.runs, s.tail, s.hasA, s.hasB = s.runs+1, s.tail+1, s.hasA || hasA, s.hasB || hasB; hasA && hasB {
			s.shared, s.tail = s.shared+1, 0
		}
	}
	return found
}

func (c comparison) isBreakage() bool {
	return slices.ContainsFunc(c, func(j jobSpells) bool {
		return slices.ContainsFunc(j.spells, func(s spell) bool { return s.agrees() && s.shared >= lastingSpell })
	})
}

// weigh is the logarithm of the chance that two unrelated patterns would agree so well. It counts spells and not runs,
// since a broken test goes on failing by itself. A brief spell in a run that is crowded with other failures counts for nothing.
func (c comparison) weigh(isCrowded func(run int32) bool) float64 {
	// One commit breaks every job at once, so of the jobs that have just that to show, one counts.
	var flakes, breakage float64
	for _, j := range c {
		var ofA, ofB, joint int
		var ends float64
		lasts := false
		for _, s := range j.spells {
			if !s.seen || s.shared < lastingSpell && isCrowded(s.start) {
				continue
			}
			if s.hasA {
				ofA++
			}
			if s.hasB {
				ofB++
			}
			if s.agrees() {
				joint, lasts = joint+1, lasts || s.shared >= lastingSpell
			}
			if s.agrees() && s.ended {
				ends -= math.Log(float64(s.runs))
			}
		}
		own := min(0, chance.LogChoose(ofA, joint)+chance.LogChoose(ofB, joint)-chance.LogChoose(j.runs, joint)+ends)
		if joint == 1 && lasts {
			breakage = min(breakage, own)
		} else {
			flakes += own
		}
	}
	return flakes + breakage
}
