package folder

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/source/blob"
)

// retiredName matches the start time that is appended to a run's name when a later run takes that name.
var retiredName = regexp.MustCompile(`@\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ(-\d+)?$`)

func isRetired(id string) bool { return retiredName.MatchString(id) }

func retire(old *oldRun, taken func(string) bool) string {
	base := old.Build + "@" + old.Started.UTC().Format(time.RFC3339)
	name := base
	for n := 2; taken(name); n++ {
		name = fmt.Sprint(base, "-", n)
	}
	return name
}

// changesOf brings the stored runs into line with the folder, and leaves in each run what remains to be read.
func (s *reader) changesOf(runs []*run, olds []*oldRun, receipts map[string]ci.Receipt) (changes sourcestate.Changes) {
	for _, r := range runs {
		if r.underName != nil && r.underName.foreign && r.origin != r.underName {
			r.refusal = fmt.Errorf("%s would overwrite the run of that name from %s: read it under another --job-name, or job_name in the config file",
				s.locationOf(r), r.underName.Location)
		} else if !r.wasDeleted() {
			s.settle(r, &changes)
		}
	}
	for _, old := range olds {
		displaced := old.successor != nil && old.successor.refusal == nil && !old.successor.wasDeleted()
		move := sourcestate.Move{From: old.Build, To: old.Build, Reports: old.restated()}
		switch r := old.now; {
		case r != nil && r.refusal == nil:
			if move.To, move.Location = r.id, s.locationOf(r); r.done {
				move.Fingerprint = r.fingerprintAsStored()
			}
			if old.successor == nil && move.To != move.From && !isRetired(move.From) {
				changes.Vacancies = append(changes.Vacancies, sourcestate.Vacancy{Build: move.From, Started: old.Started})
			}
		case old.withdrawn, displaced && old.isVacancy(), old.isSuperseded():
			changes.Withdrawn = append(changes.Withdrawn, old.Build)
			continue
		case displaced:
			move.To = retire(old, func(name string) bool { _, taken := receipts[name]; return taken })
		}
		if move.To != move.From || len(move.Reports) > 0 || cmp.Or(move.Fingerprint, old.Fingerprint) != old.Fingerprint {
			changes.Moves = append(changes.Moves, move)
		}
	}
	return changes
}

// settle decides what is left to read of a run, and when it began.
func (s *reader) settle(r *run, changes *sourcestate.Changes) {
	fresh := slices.ContainsFunc(r.seen, (*seenReport).isFresh)
	if r.stored, r.started = nil, (time.Time{}); r.origin != nil {
		r.stored, r.started = &ci.Receipt{Fingerprint: r.origin.Fingerprint, Started: r.origin.Started}, r.origin.Started
		r.done = r.origin.Deleted || !fresh && len(r.dropped()) == 0
		if r.origin.awaitsReports() && sourcestate.FolderFingerprint.MatchString(r.origin.Fingerprint) && !r.stated.IsZero() && r.stated.Sub(r.started).Abs() >= nameStep {
			r.started = time.Time{} // Until now only its files' time was known.
		}
		return
	}
	if r.done = r.isCopy || !fresh; r.done {
		changes.Vacancies = append(changes.Vacancies, sourcestate.Vacancy{Build: r.id, Fingerprint: r.fingerprint, Started: noStart})
		return
	}
	r.redate()
}

// wasDeleted is true of a run whose note does not list its reports, unless it was written anew since.
// The store then notes the new fingerprint, and keeps nothing else.
func (r *run) wasDeleted() bool {
	if r.underName == nil || !r.underName.Deleted || r.underName.Reports != nil || r.origin != nil {
		return false
	}
	return strings.Contains(r.underName.Fingerprint, blob.Fingerprint(r.files)) || !r.stated.IsZero() && r.stated.Sub(r.underName.Started) < nameStep
}

// isFresh is false of what is stored already, even if we may no longer read it.
func (s *seenReport) isFresh() bool {
	if blob.IsDenied(s.Report) && s.in.origin != nil {
		return !slices.ContainsFunc(s.in.origin.reports, func(old *oldReport) bool { return strings.HasPrefix(old.Path+"/", s.Path+"/") })
	}
	return s.same == nil
}

// dropped are the paths of its stored reports that were only a part of their file.
func (r *run) dropped() (paths []string) {
	for _, old := range r.origin.reports {
		if old.now == nil && !old.uploaded() && (old.Worthless() || old.completedBy != nil && old.completedBy.in == r) {
			paths = append(paths, old.Path)
		}
	}
	return paths
}

// isSuperseded is true of a run that held nothing but parts of files which other runs now hold.
func (o *oldRun) isSuperseded() bool {
	return !o.Deleted && len(o.reports) > 0 && !slices.ContainsFunc(o.reports, func(old *oldReport) bool { return old.completedBy == nil })
}

// restated are its reports whose files have another name or time.
func (o *oldRun) restated() (reports []sourcestate.StoredReport) {
	for _, old := range o.reports {
		if old.now == nil || old.uploaded() || old.now.Path == old.Path && old.now.Version == old.fileVersion() {
			continue
		}
		version := old.now.Version + when(old.Version != old.fileVersion(), report.CopyVersion)
		reports = append(reports, sourcestate.StoredReport{Number: old.Number, Path: old.now.Path, Version: version})
	}
	return reports
}

func (r *run) fingerprintAsStored() string {
	denied := slices.ContainsFunc(r.seen, func(seen *seenReport) bool { return blob.IsDenied(seen.Report) })
	return r.fingerprint + when(denied, blob.DeniedVersion)
}
