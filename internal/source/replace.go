package source

import (
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/text/redact"
)

// CanReplace reports whether other can take the place of a stored report without the loss of a failure.
func CanReplace(r sourcestate.StoredReport, other ci.Report) bool {
	failed := map[string]bool{}
	for _, attempt := range other.Attempts {
		if attempt.Status == ci.Failed {
			failed[redact.Blank(attempt.Test)] = true
		}
	}
	return !slices.ContainsFunc(r.Failed, func(name string) bool { return !failed[redact.Blank(name)] })
}
