package folder

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/report/upload"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/source/blob"
)

// seenReport is a report that is in the folder now. Of its attempts it keeps the failures' names.
type seenReport struct {
	ci.Report
	file blob.Object
	in   *run
	// same is the stored report that it matches. completes are those that were stored while it was half written.
	same      *oldReport
	completes []*oldReport
	// replayed means that an earlier run wrote it, by the time in it, and that it is no leftover of that run.
	replayed bool
	// measured means that it has durations, which a later run is unlikely to repeat.
	measured bool
}

// oldReport is a stored report.
type oldReport struct {
	sourcestate.StoredReport
	of *oldRun
	// now is the report in the folder that matches it. completedBy is the finished one, if it was stored half written.
	now, completedBy *seenReport
}

// oldRun is a stored run that the changed files may belong to.
type oldRun struct {
	sourcestate.Record
	reports []*oldReport
	// filesChanged means that the files under its name are gone or have changed, so its own may be elsewhere.
	filesChanged bool
	// foreign means that it was read from another place, which still exists.
	foreign bool
	// now is the run in the folder that continues it, and successor the changed one that has its name.
	now, successor *run
	withdrawn      bool
}

func (o *oldReport) uploaded() bool { return strings.HasPrefix(o.Version, upload.Mark) }

func (o *oldReport) fileVersion() string { return strings.TrimSuffix(o.Version, report.CopyVersion) }

// inspect reads a run's files, to compare them with what is stored.
func (s *reader) inspect(ctx context.Context, r *run) error {
	for _, file := range r.files {
		reports, err := s.reportsIn(ctx, file)
		if errors.Is(err, fs.ErrNotExist) {
			continue // It is being moved, and the next pass will find it.
		} else if err != nil {
			return err
		}
		for _, read := range reports {
			seen := &seenReport{Report: ci.Report{Path: read.Path, Version: read.Version, Hash: read.Hash, Time: read.Time}, file: file, in: r}
			for _, attempt := range read.Attempts {
				if seen.measured = seen.measured || attempt.Duration > 0; attempt.Status == ci.Failed {
					seen.Attempts = append(seen.Attempts, ci.Attempt{Test: strings.Clone(attempt.Test), Status: ci.Failed})
				}
			}
			r.seen = append(r.seen, seen)
		}
	}
	return nil
}

// loadStored loads the stored runs that have the names or the reports of the changed runs. all are the runs that got a look.
func (s *reader) loadStored(ctx context.Context, changed, all []*run, receipts map[string]ci.Receipt) ([]*oldRun, error) {
	records, err := s.memory.Records(ctx, s.storedJob(), wantedFor(changed, receipts))
	if err != nil {
		return nil, err
	}
	fingerprints, err := s.fingerprintsNow(ctx, all, records)
	if err != nil {
		return nil, err
	}
	runs := make([]*oldRun, len(records))
	for i, record := range records {
		old := &oldRun{Record: record, foreign: s.isForeign(record)}
		now, there := fingerprints[record.Build]
		old.filesChanged = !old.foreign && sourcestate.FolderFingerprint.MatchString(record.Fingerprint) && (!there || !strings.Contains(record.Fingerprint, now))
		for _, stored := range record.Reports {
			old.reports = append(old.reports, &oldReport{StoredReport: stored, of: old})
		}
		runs[i] = old
	}
	return runs, nil
}

func wantedFor(changed []*run, receipts map[string]ci.Receipt) sourcestate.Wanted {
	wanted, stems := sourcestate.Wanted{Damaged: true}, map[string]bool{shardsID: true}
	for _, r := range changed {
		for _, seen := range r.seen {
			stems[stem(ownID(seen.file))] = true
			if seen.Time.IsZero() {
				wanted.Untimed, wanted.Versions = append(wanted.Untimed, seen.Hash[:]), append(wanted.Versions, seen.Version)
			} else {
				wanted.Timed = append(wanted.Timed, seen.Hash[:])
			}
		}
	}
	for id := range receipts {
		if stems[stem(id)] {
			wanted.Builds = append(wanted.Builds, id)
		}
	}
	return wanted
}

// fingerprintsNow are those of the files that bear the records' names. A pass may have looked at only some of them.
func (s *reader) fingerprintsNow(ctx context.Context, looked []*run, records []sourcestate.Record) (map[string]string, error) {
	files := map[string][]blob.Object{}
	for _, r := range looked {
		files[r.id] = r.files
	}
	fingerprints := map[string]string{}
	if s.oneFile {
		fingerprints[shardsID] = "" // Only a pass over the whole folder can tell.
	}
	if s.oneFile || s.resumed != nil {
		missing := map[string]bool{}
		for _, record := range records {
			missing[record.Build] = files[record.Build] == nil
		}
		more, err := s.store.WalkSome(ctx, s.dir, func(name string) bool { return missing[idOf(name)] })
		if err != nil {
			return nil, err
		}
		for _, file := range blob.WithoutGzipTwins(more) {
			files[ownID(file)] = append(files[ownID(file)], file)
		}
	}
	for id := range files {
		fingerprints[id] = blob.Fingerprint(files[id])
	}
	return fingerprints, nil
}

// isForeign is true of linux/reports/1 while mac/reports is read. It is false if the folder was only moved.
func (s *reader) isForeign(record sourcestate.Record) bool {
	if !filepath.IsAbs(record.Location) {
		return record.Location != ""
	}
	if _, err := os.Stat(record.Location); err != nil {
		return false
	}
	own, err := os.Stat(s.store.Address(s.dir))
	return err != nil || !slices.ContainsFunc([]string{record.Location, filepath.Dir(record.Location)}, func(dir string) bool {
		other, err := os.Stat(dir)
		return err == nil && os.SameFile(own, other)
	})
}

// grewFrom reports whether the file began with the stored report's bytes. Console output shows no other sign of being half written.
func (s *reader) grewFrom(ctx context.Context, seen *seenReport, old *oldReport) bool {
	start := seen.file
	if start.Size = blob.SizeIn(old.Version); start.Size == 0 || start.Size >= seen.file.Size {
		return false
	}
	readings, _ := blob.ReadReports(ctx, s.store, s.dir, start) // What cannot be read shows nothing.
	return slices.ContainsFunc(readings, func(start blob.Reading) bool {
		return start.Report.Path == seen.Path && start.Report.Hash != [16]byte{} && bytes.Equal(start.Report.Hash[:], old.Hash)
	})
}

// repairs reports whether seen can stand for a damaged report of its name. One that states a later time is a later run's.
func repairs(seen *seenReport, old *oldReport) bool {
	return old.Damaged && source.CanReplace(old.StoredReport, seen.Report) && (old.Stated.IsZero() || seen.Time.Sub(old.Stated) < time.Second)
}
