package advice

import (
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/verdict"
)

// isOutdated reports whether a test's trouble on pull requests says nothing of it now. Their state changes only as they
// run, which may be seldom. So it yields to a mainline that had the flake too, and has been cured of it since.
func isOutdated(pulls *JobTests, flakyMainlines []*JobTests, id int32, test verdict.Test) bool {
	var cured []*JobTests
	for _, job := range flakyMainlines {
		if job.State(id) == ci.Passing {
			cured = append(cured, job)
		}
	}
	if len(cured) == 0 && pulls.State(id) != ci.Unknown {
		return false
	}
	last := pulls.LastFailed(id)
	return last == 0 || slices.ContainsFunc(cured, func(job *JobTests) bool {
		passes := 0
		for _, failure := range job.Strip(id, test, last) {
			if failure == nil {
				passes++
			}
			if passes > verdict.ProvenFlakeMemory {
				return true
			}
		}
		return false
	})
}
