package bot

import (
	"fmt"
	"time"

	"github.com/flakeline/flakeline/internal/text/words"
)

const (
	// The clean runs must be less likely than this, if the failure went on at its old rate.
	maxChanceOfLuck = 0.01
	// However high that rate, it takes this many clean runs, and some in each job that had it more than once.
	minCleanRuns, minCleanRunsOfAJob = 5, 3
	// A job that has not run for this long must not keep the others from deciding.
	retiredAfter = 14 * day
)

// proof is the evidence that a failure has stopped.
type proof struct {
	failed, runs, clean int
	last                time.Time
}

func (p proof) String() string {
	return fmt.Sprintf("It was last seen on %s, and its tests have since passed in %s. Before, it struck %d of %s. At that rate, so many clean runs have a chance of under 1%%.",
		date(p.last), words.Count(p.clean, "run"), p.failed, words.Count(p.runs, "run"))
}

// stopped reports whether clean runs have ruled out the old failure rate of the clusters.
func (p *planner) stopped(clusters []int64) (whole proof, ruledOut bool) {
	for _, cluster := range clusters {
		if p.failing[cluster] {
			return whole, false
		}
		var own proof
		for _, history := range p.Histories[cluster] {
			if history.Failed > 1 && history.Clean < minCleanRunsOfAJob && p.NewestRun.Sub(history.JobLastRan) < retiredAfter {
				return whole, false
			}
			own.failed, own.runs, own.clean = own.failed+history.Failed, own.runs+history.Runs, own.clean+history.Clean
			if history.Last.After(own.last) {
				own.last = history.Last
			}
		}
		if own.failed > 0 && (own.luck() >= maxChanceOfLuck || own.clean < minCleanRuns) {
			return whole, false
		}
		if own.last.After(whole.last) {
			whole = own
		}
	}
	return whole, whole.failed > 0
}

// luck is the chance of the clean runs, averaged over all the rates that the failures allow.
func (p proof) luck() float64 {
	chance := 1.0
	for i := range p.clean {
		chance *= float64(p.runs-p.failed+1+i) / float64(p.runs+2+i)
	}
	return chance
}
