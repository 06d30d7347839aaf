package verdict

import (
	"math"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/text/words"
)

// Sightings are weighed in points. Those that are older than recent have half.
const (
	// A sure sighting cannot have been one change's steady fault. Another change's may have been.
	surePoints, changePoints = 2.0, 1.0
	recent                   = 7 * 24 * time.Hour
	neededPoints             = 2.0
	// What the mainline should have shown, and has not, is more likely a mistake that is easy to make.
	neededOffTheMainline = 5.0
	// The mainline should have shown it if chance would spare it less often than this.
	sparedByChance = 0.25
	// An excuse with fewer points is weak.
	strongPoints = 3.0
	// A change that has failed in so unlikely a row is at fault, whatever the test does elsewhere.
	unlikelyRow = 0.001
)

// flake excuses what comes and goes often enough to explain the suspect.
func (w *weighing) flake() Accusation {
	struck := timelines(those(w.lines.on(Mainline, OtherChange), func(line *timeline) bool { return len(line.spells) > 0 }))
	count, clean := len(w.hits), struck.passes(after(w.hits[0].Link.Started))
	runs := count + struck.passes(after(w.hits[count-1].Link.Started))
	if w.isOutageAgain() && w.lines.on(Mainline).passes(after(w.hits[0].Link.Started)) > 0 {
		return accuse(ci.BlameUnknown, w.hits, "Most tests also failed so in %s, but the branch has passed since, so the change may be the cause. A retest will tell.")
	}
	if count > 1 && !w.isChance() && !w.isOutageAgain() && newOdds(runs).cures(count, runs-clean-1, clean) {
		return accuse(ci.BlameNew, w.hits, "The same failure had stopped after %s, for "+words.Count(clean, "run")+", and is back.")
	}
	points, sure := w.points()
	needed, because := w.needed(sure)
	row := w.ownRow()
	switch {
	case points < needed:
		return accuse(ci.BlameUnknown, w.hits, "The same failure was seen in %s, but "+because+".")
	case row > 1 && math.Pow(float64(count)/float64(runs+1), float64(row)) < unlikelyRow:
		return accuse(ci.BlameUnknown, w.hits, "The same failure was seen in %s, but too seldom to explain "+words.Count(row, "failure")+" of this change in a row.")
	}
	reason := "The same failure comes and goes elsewhere, most recently in %s."
	if count == 1 {
		reason = "The same failure was seen elsewhere, in %s."
	}
	accusation := accuse(w.flakeBlame(), w.hits, reason)
	accusation.Weak = points < strongPoints
	return accusation
}

// points counts a change once. One that failed again looks like a mistake. So it counts only beside
// a sure sighting, and against the others where no mainline runs the test and could show them up.
func (w *weighing) points() (points float64, sure bool) {
	aged := func(h *hit, full float64) float64 {
		if w.distance(h.Trial) > recent {
			return full / 2
		}
		return full
	}
	for _, h := range w.hits {
		if h.sure {
			points, sure = points+aged(h, surePoints), true
		}
	}
	for _, hits := range byChange(w.hits) {
		again := slices.ContainsFunc(hits[1:], func(h *hit) bool { return h.History == hits[0].History && h.Change.Same(hits[0].Change) })
		// The first failure of the mainline is no flake because the change that brought it had it.
		brought := w.run.Side == Mainline && w.isFirst(hits[0])
		switch {
		case brought || slices.ContainsFunc(hits, func(h *hit) bool { return h.sure }):
		case sure || !again:
			points += aged(hits[0], changePoints)
		case len(w.lines.on(Mainline)) == 0:
			points -= aged(hits[0], changePoints)
		}
	}
	// A stack of changes is pushed at once.
	if !sure {
		points = min(points, neededPoints*float64(len(w.lines.on(OtherChange).spells())))
	}
	return points, sure
}

// needed is how many points an excuse takes, and why fewer are none.
func (w *weighing) needed(sure bool) (points float64, because string) {
	points, because = neededPoints, "that may have been another change's own fault"
	switch {
	case sure:
		because = "too seldom and too long ago"
	case w.mainlineShouldShowIt() && !w.isChance():
		return neededOffTheMainline, "the branch passes the test, so each change may have had the same fault"
	}
	if w.isChance() || w.hasRecord() {
		points = changePoints
	}
	return points, because
}

// mainlineShouldShowIt asks how likely the hits were to fall on changes alone. Passes from before a flake began say nothing of it.
func (w *weighing) mainlineShouldShowIt() bool {
	var began time.Time
	if len(w.lines.on(OtherChange).spells()) > 2 {
		began = w.hits[len(w.hits)-1].Link.Started
	}
	mainline, ofChanges := w.lines.on(Mainline), w.lines.on(OtherChange).passes(after(began))+len(w.hits)
	spared := math.Pow(float64(ofChanges)/float64(ofChanges+mainline.passes(after(began))), float64(len(w.hits)))
	return spared < sparedByChance || mainline.passes(w.isOnBase) > 0
}

// hasRecord reports whether the test has failed in other ways, apart from the latest hit's change, and not by one change's fault. Outages hit any test.
func (w *weighing) hasRecord() bool {
	var others []*hit
	for _, seen := range w.unlike {
		if seen.Side > OwnChange && !seen.isCutShort() && !seen.Outage && seen.Trial != w.hits[0].Trial && !seen.Change.Same(w.hits[0].Change) {
			others = append(others, &hit{Sighting: seen, sure: w.isSure(seen)})
		}
	}
	return !w.hits[0].Outage && (len(byChange(others)) > 1 || slices.ContainsFunc(others, func(h *hit) bool { return h.sure }))
}

// ownRow is in how many runs of one job the suspect's change has now failed so, with no pass between.
func (w *weighing) ownRow() int {
	row := 1
	for _, s := range w.lines.on(OwnChange).spells() {
		if s.isGoingOn() && !w.isChance() {
			row = max(row, 1+len(s.hits))
		}
	}
	return row
}
