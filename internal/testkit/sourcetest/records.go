package sourcetest

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
)

// Records gives the named builds, and every build if any content is asked for.
func (m *Memory) Records(_ context.Context, job string, wanted sourcestate.Wanted) (records []sourcestate.Record, _ error) {
	defer m.lock()()
	ids := wanted.Builds
	if len(wanted.Timed)+len(wanted.Untimed) > 0 || wanted.LastGreen {
		ids = slices.Sorted(maps.Keys(m.builds[job]))
	}
	for _, id := range ids {
		build := m.builds[job][id]
		record := sourcestate.Record{Build: id, Location: build.Location, Fingerprint: build.Receipt.Fingerprint, Started: build.Receipt.Started,
			Result: build.Result, Deleted: build.Receipt.Deleted, Reports: []sourcestate.StoredReport{}}
		for number, path := range slices.Sorted(maps.Keys(build.Reports)) {
			report := build.Reports[path]
			stored := sourcestate.StoredReport{Number: number, Path: path, Version: report.Version, Hash: report.Hash[:], Stated: report.Time,
				Damaged: report.Problem != "", CutOff: report.Unfinished != "", FromLog: report.FromLog}
			for _, attempt := range report.Attempts {
				if attempt.Status == ci.Failed && !attempt.CutOff {
					stored.Failed = append(stored.Failed, attempt.Test)
				}
			}
			record.Reports = append(record.Reports, stored)
		}
		records = append(records, record)
	}
	slices.SortStableFunc(records, func(a, b sourcestate.Record) int { return b.Started.Compare(a.Started) })
	if wanted.LastGreen {
		records = slices.DeleteFunc(records, func(r sourcestate.Record) bool { return r.Result != ci.Success })
		records = records[:min(1, len(records))]
	}
	return records, nil
}

func (m *Memory) ChangeBuilds(_ context.Context, job string, changes sourcestate.Changes) error {
	defer m.lock()()
	if m.builds[job] == nil {
		m.builds[job] = map[string]*Build{}
	}
	builds, moved := m.builds[job], map[string]*Build{}
	for _, id := range changes.Withdrawn {
		delete(builds, id)
	}
	for _, move := range changes.Moves {
		build, renamed := builds[move.From], map[string]sourcestate.StoredReport{}
		delete(builds, move.From)
		build.Build, build.Location = move.To, cmp.Or(move.Location, build.Location)
		build.Receipt.Fingerprint = cmp.Or(move.Fingerprint, build.Receipt.Fingerprint)
		paths := slices.Sorted(maps.Keys(build.Reports))
		for _, report := range move.Reports {
			renamed[paths[report.Number]] = report
		}
		build.rename(renamed)
		moved[move.To] = build
	}
	maps.Copy(builds, moved)
	for _, vacancy := range changes.Vacancies {
		builds[vacancy.Build] = cmp.Or(builds[vacancy.Build], &Build{Receipt: ci.Receipt{Fingerprint: vacancy.Fingerprint, Started: vacancy.Started, Deleted: true}})
	}
	return nil
}

// rename gives reports, by their old paths, new paths and versions.
func (b *Build) rename(to map[string]sourcestate.StoredReport) {
	reports := map[string]ci.Report{}
	for path, report := range b.Reports {
		report.Path, report.Version = cmp.Or(to[path].Path, path), cmp.Or(to[path].Version, report.Version)
		reports[report.Path] = report
	}
	b.Reports = reports
}

// Expect has nothing to note, as this memory stores names whole.
func (m *Memory) Expect(...string) {}

// ClaimJob knows of one repository only.
func (m *Memory) ClaimJob(_ context.Context, run ci.Run) (ci.Run, error) { return run, nil }

// Twins finds none. Renamed jobs are tested on Postgres.
func (m *Memory) Twins(context.Context, []string) ([]sourcestate.Twin, error) { return nil, nil }
