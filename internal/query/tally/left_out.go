package tally

import (
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// unproven returns the places of verdict.UnprovenPasses, up to a run.
func (h *History) unproven(id int32, test verdict.Test, end int, sets compact.Sets) []int {
	var failed []int
	for _, place := range h.placesOf(id) {
		if run := int(h.Failures[place].Run); run < end {
			failed = append(failed, run)
		}
	}
	return verdict.UnprovenPasses(test, failed, end, func(i int) (verdict.Coverage, bool) { return h.Runs[i].Coverage, sets[h.Runs[i].RanSet].Has(id) })
}
