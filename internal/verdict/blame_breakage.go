package verdict

import (
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/text/words"
)

const (
	// A change on an old base passes while the mainline is broken, but not so many running.
	passesAfterABreakage = 5
	justPassed           = 6 * time.Hour
)

// goingOn excuses what the mainline is failing with, or what every change has met since the mainline last passed.
func (w *weighing) goingOn() Accusation {
	mainline := w.lines.on(Mainline)
	for _, s := range mainline.spells() {
		onBase := those(s.hits, func(h *hit) bool { return w.isOnBase(h.Trial) })
		switch {
		case s.isGoingOn() && !w.isLater(s.hits[0].Trial) && !w.isGreenHere(s) && !w.changesPass():
			return accuse(w.blameOf(s), s.hits, "The branch failed in the same way in %s, and that job has not passed the test since.")
		case len(onBase) > 0 && !w.isGreenHere(s):
			return accuse(w.blameOf(s), onBase, "The branch failed in the same way on this run's base: %s.")
		case w.isLater(s.hits[0].Trial) && s.hits[0].Outage:
			return accuse(ci.BlameInfrastructure, s.hits, "The same failure was part of an outage of the branch: %s.")
		}
	}
	for _, s := range w.lines.on(OtherChange).spells() {
		// A mainline that has only just passed speaks for a fault which the changes share.
		needed := 2 + min(1, mainline.passes(after(s.began().Add(-justPassed))))
		if changes := len(byChange(s.hits)); s.isGoingOn() && changes >= needed && mainline.passes(after(s.began()))+mainline.passes(w.isOnBase) == 0 {
			return accuse(w.blameOf(s), s.hits, words.Count(changes, "other change")+" failed in the same way, last in %s, and none has passed the test in that job since.")
		}
	}
	return Accusation{}
}

// isGreenHere reports whether a spell is another job's, while the mainline passes in the suspect's own.
func (w *weighing) isGreenHere(s spell) bool {
	return !s.hits[0].Nearest && w.lines.on(Mainline).passes(func(t *Trial) bool { return t.Nearest && t.Link.Started.After(s.began()) }) > 0
}

// changesPass reports whether the suspect's job has passed for so many changes since the last hit that a breakage must be over.
func (w *weighing) changesPass() bool {
	since := after(w.hits[0].Link.Started)
	return w.lines.on(OtherChange).passes(func(t *Trial) bool { return t.Nearest && since(t) }) >= passesAfterABreakage
}

// blameOf names the cause of a spell.
func (w *weighing) blameOf(s spell) ci.Blame {
	switch last := s.hits[0]; {
	case last.Outage && (last.Side != Mainline || last.Finding.InOutage()):
		return ci.BlameInfrastructure
	case w.recurs && (len(s.hits) < minRedsToBreak || last.passedAgain):
		return w.flakeBlame()
	}
	return ci.BlameAlreadyBroken
}

// flakeBlame calls a build that fails now and then outside its tests what it is.
func (w *weighing) flakeBlame() ci.Blame {
	if w.JobLevel || w.isOutageAgain() {
		return ci.BlameInfrastructure
	}
	return ci.BlameKnownFlake
}

func (w *weighing) isOutageAgain() bool { return w.run.Outage && w.hits[0].Outage }

// dropBreakages keeps a breakage from excusing its own return, and returns its hits. A spell of the mainline is one if it
// lasted, or if it never came back and either failed twice or came with a change. The changes that met it go with it.
// One that only changes met is a single spell of several of them, and no outage, which needs no fix to end.
func (w *weighing) dropBreakages() (dropped []*hit) {
	// A change that is landed and reverted again and again makes a spell each time.
	relanded := !slices.ContainsFunc(w.lines.on(Mainline).spells(), func(s spell) bool {
		return !slices.ContainsFunc(w.all, func(h *hit) bool { return s.covers(h.Trial) && h.Link.Started.Before(s.began()) && w.mayHaveBrought(h) })
	})
	breakages := those(w.lines.on(Mainline, OtherChange).spells(), func(s spell) bool {
		if s.hits[0].Side == OtherChange {
			return !w.recurs && !s.isGoingOn() && !s.hits[0].Outage && len(byChange(s.hits)) >= minRedsToBreak
		}
		flaked := slices.ContainsFunc(s.hits, func(h *hit) bool { return h.passedAgain })
		return !flaked && (len(s.hits) >= minRedsToBreak || relanded || !w.recurs && (len(s.hits) > 1 || w.first != nil))
	})
	isOfBreakage := func(h *hit) bool {
		return slices.ContainsFunc(breakages, func(s spell) bool { return s.covers(h.Trial) || !w.recurs && h.Link.Started.Before(s.began()) })
	}
	dropped = those(w.hits, isOfBreakage)
	w.hits = slices.DeleteFunc(w.hits, isOfBreakage)
	return dropped
}

// notAFlake is for a failure that was only ever seen as a breakage.
func (w *weighing) notAFlake(breakages []*hit) Accusation {
	// A change may have been tested on a base from just before a fix.
	const staleBase = 24 * time.Hour
	ofMainline := those(breakages, func(h *hit) bool { return h.Side == Mainline })
	switch {
	case len(ofMainline) > 0 && slices.ContainsFunc(w.lines.on(Mainline).spells(), spell.isGoingOn):
		return accuse(ci.BlameUnknown, ofMainline, "The branch had the same failure in %s, but the test has passed in this job since that began.")
	case w.cameWithThisChange():
		return accuse(ci.BlameNew, ofMainline, "This change had the failure first. The branch then had it, last in %s, and has not shown it since.")
	case w.distance(breakages[0].Trial) <= staleBase:
		return accuse(ci.BlameUnknown, breakages, "The same failure stopped only just before, after %s. A run on a newer base will tell.")
	}
	return accuse(ci.BlameNew, breakages, "The same failure had stopped after %s, and is back.")
}
