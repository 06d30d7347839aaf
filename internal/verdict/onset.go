package verdict

import (
	"cmp"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// Onset finds the test in which a cause began: the worst that it hit, and of those the earliest. It is -1 if the cause keeps none broken or flaky.
// The cause has that state, and was seen on those UTC days of a window that begins at from.
func Onset(state ci.State, tests []Standing, days []time.Time, from time.Time) int {
	// An outage also strikes tests that have long been flaky for other causes.
	if state != ci.Broken && state != ci.Flaky {
		return -1
	}
	onset := -1
	for i, test := range tests {
		// A test may have gone bad for another cause, before this one was seen or after it stopped.
		began := test.FirstBad.Started
		explains := test.FirstBad.Build != "" && len(days) > 0 && (began.Before(from) || slices.ContainsFunc(days, began.Truncate(24*time.Hour).Equal))
		if !explains || test.State != ci.Broken && test.State != ci.Flaky {
			continue
		}
		if onset < 0 || cmp.Or(ci.WorseFirst(test.State, tests[onset].State), began.Compare(tests[onset].FirstBad.Started)) < 0 {
			onset = i
		}
	}
	return onset
}
