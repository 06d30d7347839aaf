package folder

import (
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// findCopies marks the new runs that only repeat another, which is still in the folder.
func findCopies(runs []*run, olds []*oldRun, receipts map[string]ci.Receipt) {
	var latest time.Time
	for _, receipt := range receipts {
		if receipt.Started.After(latest) {
			latest = receipt.Started
		}
	}
	// An original is noted under each of the signs by which a copy of it may be known.
	originals := map[string]bool{}
	note := func(content, id string, isLatest bool) {
		originals[content], originals[content+"\x00name "+stem(id)] = true, true
		originals[content+"\x00latest"] = originals[content+"\x00latest"] || isLatest
	}
	for _, old := range olds {
		switch {
		case old.foreign:
		case !old.filesChanged:
			note(old.content(), old.Build, old.Started.Equal(latest))
		case old.now != nil:
			note(old.content(), old.now.id, false)
		}
	}
	// Runs with a new name come first, as "latest" is the copy of "run-17" and not the other way round.
	for _, reused := range []bool{false, true} {
		for _, r := range runs {
			if r.origin != nil || (r.underName != nil) != reused {
				continue
			}
			content := r.content()
			dated := slices.ContainsFunc(r.seen, func(seen *seenReport) bool { return !seen.Time.IsZero() && len(seen.Attempts) > 0 })
			// The run that has just left a name is no original for the one that takes it.
			mirrors := reused && originals[content+"\x00latest"] && (!r.underName.isVacated() || !r.underName.Started.Equal(latest))
			if r.isCopy = dated && originals[content] || originals[content+"\x00name "+stem(r.id)] || mirrors; !r.isCopy {
				note(content, r.id, !reused)
			}
		}
	}
}

// content is equal for runs whose reports have the same bytes.
func (r *run) content() string {
	hashes := lists.Map(r.seen, func(seen *seenReport) string { return string(seen.Hash[:]) })
	return contentOf(hashes)
}

func (o *oldRun) content() string {
	hashes := lists.Map(o.reports, func(stored *oldReport) string { return string(stored.Hash) })
	return contentOf(hashes)
}

func contentOf(hashes []string) string { return strings.Join(slices.Sorted(slices.Values(hashes)), "") }

// isVacancy is true of a name that is noted without a run, and isVacated if its run has moved.
func (o *oldRun) isVacancy() bool { return o.Deleted && o.Reports != nil && len(o.Reports) == 0 }

func (o *oldRun) isVacated() bool { return o.isVacancy() && o.Fingerprint == "" }
