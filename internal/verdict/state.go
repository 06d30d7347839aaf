package verdict

import (
	"math"
	"sort"

	"github.com/flakeline/flakeline/internal/ci"
)

const (
	// Two reds are too often a brief fault of the infrastructure to call a test broken.
	minRedsToBreak = 3
	// A failure and a pass of the same code prove a flake. This is for how many results that holds
	// with no other evidence, and the fewest passes that can cure one.
	ProvenFlakeMemory = 20
	// A streak at least this unlikely under a flake's own rate is no part of that flake.
	beyondChance = 0.005
	// Real flakes come in bursts, so shorter streaks of reds are likelier than their rate suggests.
	minRedsBeyondAFlake = 6
	// It takes this many failures to know what a flake's text looks like.
	minFailuresToKnowAFlake = 4
)

// changesOf replays a test's evidence and returns each change of its state, starting from passing.
func changesOf(evidence []observation, lapses []lapse, odds odds) []Change {
	r := replay{evidence: evidence, partition: partition{odds: odds}, lastFlake: -ProvenFlakeMemory - 1, firstOfCause: map[int64]int{}, bad: make([]int, 1, len(evidence)+1)}
	var changes []Change
	present := alwaysPassing
	forgetBefore := func(run int) {
		for ; len(lapses) > 0 && lapses[0].run < run; lapses = lapses[1:] {
			if !lapses[0].ends(present.State) {
				continue
			}
			// It undoes a change at its own run.
			if last := len(changes) - 1; last >= 0 && changes[last].At == lapses[0].run {
				changes = changes[:last]
			}
			if last := len(changes) - 1; last < 0 || changes[last].State != lapses[0].to() {
				changes = append(changes, Change{lapses[0].run, lapses[0].to(), NoRun, NoRun})
			}
			present = changes[len(changes)-1]
		}
	}
	for i, next := range evidence {
		forgetBefore(next.knownAt)
		state, firstBad := r.add(i)
		if i+1 < len(evidence) && evidence[i+1].knownAt == next.knownAt {
			continue
		}
		change := Change{At: present.At, State: state, LastGood: NoRun, FirstBad: NoRun}
		if firstBad != NoRun {
			change.FirstBad, change.LastGood = evidence[firstBad].run, lastGoodBefore(evidence, firstBad)
		}
		if change != present {
			change.At = next.knownAt
			changes, present = append(changes, change), change
		}
	}
	forgetBefore(math.MaxInt)
	return changes
}

func lastGoodBefore(evidence []observation, firstBad int) int {
	for i := firstBad - 1; i >= 0; i-- {
		if evidence[i].outcome != failed && evidence[i].run < evidence[firstBad].run {
			return evidence[i].run
		}
	}
	return NoRun
}

// replay follows one test. Its numbers index the test's evidence.
type replay struct {
	evidence  []observation
	partition partition
	// episodes are where each unbroken streak of bad results began.
	episodes []int
	// bad counts the bad results before each one.
	bad []int
	// reds is the length of the present streak of failures, and sameReds of those with one cause.
	reds, sameReds     int
	lastBad, lastFlake int
	// wasBroken is of the result before the present one.
	wasBroken    bool
	firstOfCause map[int64]int
}

// add takes the next result and returns the state after it, with the first bad result or NoRun.
func (r *replay) add(now int) (ci.State, int) {
	r.note(now)
	state, firstBad := r.stateAt(now)
	r.wasBroken = state == ci.Broken
	return state, firstBad
}

func (r *replay) stateAt(now int) (ci.State, int) {
	present, began := r.partition.add(r.evidence[now].outcome)
	episodes := r.episodes[sort.SearchInts(r.episodes, began):]
	switch {
	case present == failing && r.reds >= minRedsToBreak:
		return ci.Broken, r.pastKnownFlakes(began, now)
	case r.reds >= minRedsBeyondAFlake && r.redsAreBeyondChance(began, now):
		return ci.Broken, r.pastKnownFlakes(now-r.reds+1, now)
	case r.sameReds > minRedsToBreak && r.causeIsNew(now):
		return ci.Broken, now - r.sameReds + 1
	case present == intermittent && len(episodes) >= 2 && !r.isCured(episodes[0], now):
		return ci.Flaky, episodes[0]
	case now-r.lastFlake <= ProvenFlakeMemory && present != failing:
		return ci.Flaky, r.episodes[sort.SearchInts(r.episodes, r.lastFlake+1)-1]
	case present == failing || r.reds > 0 || r.wasBroken:
		return ci.Unknown, NoRun
	}
	return ci.Passing, NoRun
}

func (r *replay) note(now int) {
	result := r.evidence[now]
	r.bad = append(r.bad, r.bad[now])
	if result.outcome != failed {
		r.reds, r.sameReds = 0, 0
	} else if r.reds++; r.reds > 1 && r.evidence[now-1].cause == result.cause {
		r.sameReds++
	} else {
		r.sameReds = 1
	}
	if result.outcome == passed {
		return
	}
	r.bad[now+1]++
	if r.lastBad = now; result.outcome == flaked {
		r.lastFlake = now
	}
	if now == 0 || r.evidence[now-1].outcome == passed {
		r.episodes = append(r.episodes, now)
	}
	if _, known := r.firstOfCause[result.cause]; !known {
		r.firstOfCause[result.cause] = now
	}
}

// redsAreBeyondChance compares the present streak with the rate before it in its regime.
func (r *replay) redsAreBeyondChance(began, now int) bool {
	streak := now - r.reds + 1
	rate := float64(r.bad[streak]-r.bad[min(began, streak)]+1) / float64(max(0, streak-began)+2)
	return math.Pow(rate, float64(r.reds)) < beyondChance
}

// causeIsNew reports whether the present reds are unlike all earlier failures of a test whose
// failures have been much alike.
func (r *replay) causeIsNew(now int) bool {
	first := now - r.sameReds + 1
	earlier, earlierCauses := r.bad[first], len(r.firstOfCause)-1
	return r.firstOfCause[r.evidence[now].cause] == first && earlier >= minFailuresToKnowAFlake*earlierCauses && earlier > 0
}

// pastKnownFlakes moves the start of a breakage past an old flake that happened to strike just before it.
func (r *replay) pastKnownFlakes(began, now int) int {
	for first := began; first <= now-minRedsToBreak+1 && r.evidence[first].outcome == failed; first++ {
		if r.firstOfCause[r.evidence[first].cause] >= began {
			if r.evidence[first+1].cause == r.evidence[first].cause && first-began < minRedsBeyondAFlake {
				return first
			}
			break
		}
	}
	return began
}

func (r *replay) isCured(firstBad, now int) bool {
	return r.partition.odds.cures(r.bad[now+1]-r.bad[firstBad], r.lastBad-firstBad, now-r.lastBad)
}

// cures reports whether the clean passes since a flake's last failure are too many to be luck, over all
// the rates that its failures allow. The last of those came draws results after the first.
func (o odds) cures(bad, draws, clean int) bool {
	if clean <= ProvenFlakeMemory {
		return false
	}
	// The first and last failures mark the span, and so are no draws within it.
	good, f := draws+1-bad, o.logFactorial
	return f[good+clean]+f[draws]-f[good]-f[draws+clean] < math.Log(beyondChance)
}
