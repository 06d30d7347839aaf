package folder

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/source/blob"
)

// recognise decides of each changed run whether it is a stored one, a copy or a new one. A run is known by its
// reports and not by its name, which it can change, and which a later run can take.
func (s *reader) recognise(ctx context.Context, runs []*run, receipts map[string]ci.Receipt) (sourcestate.Changes, error) {
	changed := s.worthInspecting(runs, receipts)
	for _, r := range changed {
		if err := s.inspect(ctx, r); err != nil {
			return sourcestate.Changes{}, err
		}
	}
	if len(changed) == 0 {
		return sourcestate.Changes{}, nil
	}
	olds, err := s.loadStored(ctx, changed, runs, receipts)
	if err != nil {
		return sourcestate.Changes{}, err
	}
	byName := map[string]*oldRun{}
	for _, old := range olds {
		byName[old.Build] = old
	}
	for _, r := range changed {
		if r.underName = byName[r.id]; r.underName != nil {
			r.underName.successor = r
		}
	}
	for _, rule := range rules {
		rule.pair(changed, olds)
	}
	pairRecreated(changed, olds)
	findCompletions(changed, olds, func(seen *seenReport, old *oldReport) bool { return s.grewFrom(ctx, seen, old) })
	for _, old := range olds {
		old.withdrawn = old.isRegrouped()
	}
	chooseOrigins(changed)
	findLeftovers(changed, olds)
	findCopies(changed, olds, receipts)
	return s.changesOf(changed, olds, receipts), nil
}

// worthInspecting are the changed runs. While nothing is stored only those that may be copies count, so that an import reads each file once.
func (s *reader) worthInspecting(runs []*run, receipts map[string]ci.Receipt) []*run {
	times, names := map[int64]int{}, map[string]int{}
	for _, r := range runs {
		times[r.stated.UnixMicro()]++
		names[stem(r.id)]++
	}
	return slices.DeleteFunc(slices.Clone(runs), func(r *run) bool {
		mayBeCopy := !r.stated.IsZero() && times[r.stated.UnixMicro()] > 1 || names[stem(r.id)] > 1
		tooOld := r.stored == nil && cmp.Or(r.stated, r.modified).Before(s.options.Since)
		return !r.changed() || tooOld || len(receipts) == 0 && !mayBeCopy
	})
}

// isRegrouped reports whether the layout or the guess has changed, and the runs that it now gives hold all of this one.
func (o *oldRun) isRegrouped() bool {
	if o.Deleted || o.foreign || isRetired(o.Build) {
		return false
	}
	regrouped := false
	for _, old := range o.reports {
		switch seen := old.inFolder(); {
		case seen != nil:
			regrouped = regrouped || seen.in.id != o.Build && old.staysInPlace(seen)
		case !old.Worthless():
			return false
		}
	}
	return regrouped
}

func (o *oldReport) inFolder() *seenReport {
	if o.now != nil {
		return o.now
	}
	return o.completedBy
}

// staysInPlace is true where a file has gone from a run of its own to the shards, or back, and has not moved.
func (o *oldReport) staysInPlace(seen *seenReport) bool {
	return (o.of.Build == shardsID) != (seen.in.id == shardsID) && stems(o.Path) == stems(seen.Path)
}

// chooseOrigins gives each run the stored one that it continues, if any. Those that have kept their name choose first.
func chooseOrigins(runs []*run) {
	for _, r := range runs {
		if r.underName != nil && r.continues(r.underName) && (slices.Contains(r.related(), r.underName) || r.underName.awaitsReports() && len(r.related()) == 0) {
			r.origin, r.underName.now = r.underName, r
		}
	}
	for _, r := range runs {
		for _, old := range r.related() {
			if r.origin == nil && old.filesChanged && r.continues(old) {
				r.origin, old.now = old, r
			}
		}
	}
}

// related are the stored runs that had some of its reports, the latest first.
func (r *run) related() (olds []*oldRun) {
	for _, seen := range r.seen {
		had := seen.completes
		if seen.same != nil {
			had = []*oldReport{seen.same}
		}
		for _, old := range had {
			if !slices.Contains(olds, old.of) && !old.staysInPlace(seen) {
				olds = append(olds, old.of)
			}
		}
	}
	slices.SortStableFunc(olds, func(a, b *oldRun) int { return b.Started.Compare(a.Started) })
	return olds
}

// awaitsReports is true of a run that so far has only uploads, or files that could not be read.
func (o *oldRun) awaitsReports() bool {
	return !o.Deleted && !o.foreign && !slices.ContainsFunc(o.reports, func(old *oldReport) bool { return !old.uploaded() && !old.Worthless() })
}

// continues reports whether no other run has claimed a stored one, and none of its reports was overwritten here.
func (r *run) continues(stored *oldRun) bool {
	if stored.now != nil || stored.withdrawn {
		return false
	}
	had := map[string]*oldReport{}
	for _, old := range stored.reports {
		if !old.uploaded() {
			had[withinRun(stored.Build, old.Path)] = old
		}
	}
	return !slices.ContainsFunc(r.seen, func(seen *seenReport) bool {
		old := had[withinRun(r.id, seen.Path)]
		return old != nil && !slices.Contains(seen.completes, old) && (seen.same == nil || seen.same.of != stored) && !blob.IsDenied(seen.Report)
	})
}

// withinRun is a report's path without the name of its run's file or subfolder.
func withinRun(id, reportPath string) string {
	if !strings.HasPrefix(id, shardsID) {
		_, reportPath, _ = strings.Cut(reportPath, "/")
	}
	return stems(reportPath)
}

// findLeftovers leaves paired with another run only what surely belongs to it: the files of an earlier run that
// a later one has not overwritten, or not yet.
func findLeftovers(runs []*run, olds []*oldRun) {
	var allTouched []*run
	for _, r := range runs {
		touched := r.origin != nil
		for _, seen := range r.seen {
			switch {
			case seen.same == nil:
			case seen.same.of == r.origin:
				touched = touched && seen.Version != seen.same.fileVersion()
			case seen.same.of.withdrawn || !seen.sure():
				seen.replayed = !seen.same.of.withdrawn && !seen.Time.IsZero()
				seen.unpair()
			}
		}
		if touched {
			allTouched = append(allTouched, r)
		}
	}
	// If only the times of a run's own files changed, the folder was touched or copied, and so were its leftovers.
	rule{
		seen: func(s *seenReport) string { return s.Path },
		old:  func(o *oldReport) string { return when(isRetired(o.of.Build), o.Path) },
	}.pair(allTouched, olds)
}
