package buildlog

import (
	"math"
	"slices"
)

// A line's score is its weight, less these costs for where it stands. docs/logs.md says how they were chosen.
const (
	// doublingCost is for each doubling of the distance from where the build failed.
	doublingCost = 0.5
	// oldCommandCost is for a command that the build went on from.
	oldCommandCost = 3
	// cleanUpCost is for what follows a command that failed and said why.
	cleanUpCost = 3
	// farExitCost is for the errors of a command that failed long before the end, and may have been allowed to.
	farExitCost = 1
)

// These are in lines.
const (
	// burstGap is the most between errors that belong together.
	burstGap = 40
	// exitGap is the most between the exit of a command and that of the command that ran it.
	exitGap = 200
	// reasonReach is the most between an error and the exit that it explains.
	reasonReach = 400
)

// score sets each entry's.
func score(entries []entry) {
	exit := failedAt(entries)
	isExplained := exit < len(entries) && slices.ContainsFunc(entries[max(0, exit-reasonReach):exit+1], entry.isError)
	// These count the lines of output that follow an entry: up to where the build failed, and up to the next error.
	distance, gap := 0, burstGap+1
	burstCost, isOldCommand := 0.0, false
	for i := len(entries) - 1; i >= 0; i-- {
		e := &entries[i]
		if i == exit {
			distance, gap, isOldCommand = 0, burstGap+1, false
		}
		cost := doublingCost * math.Log2(1+float64(distance)/4)
		switch {
		case isOldCommand:
			cost += oldCommandCost
		case i > exit && isExplained:
			cost += cleanUpCost
		case i <= exit && len(entries)-exit > exitGap:
			cost += farExitCost
		}
		if e.isError() {
			// The first of several errors is the likeliest cause of the others.
			if gap <= burstGap && !isOldCommand {
				cost = min(cost, burstCost-0.001)
			}
			burstCost, gap = cost, 0
		}
		e.score, isOldCommand = e.weight-cost, isOldCommand || e.kind == prompt
		if e.kind == output {
			distance, gap = distance+1, gap+1
		}
	}
}

func (e entry) isError() bool { return e.kind == output && e.weight >= levelWeight }

// failedAt finds the last commands that failed one after the other, and gives the first, which is the innermost.
// If no command reports its exit, the build failed at the end.
func failedAt(entries []entry) int {
	at := len(entries)
	for i, e := range slices.Backward(entries) {
		if e.exits && (at == len(entries) || at-i <= exitGap) {
			at = i
		}
	}
	return at
}
