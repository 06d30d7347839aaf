package rundb

import (
	"context"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/retry"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/packed"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/layout"
)

// resolve puts a report in its stored form. names are parallel to its attempts.
func (b *batch) resolve(ctx context.Context, report ci.Report, names []*testName, run ci.Run) (layout.Report, error) {
	report = b.names.Report(report)
	resolved := layout.Report{ReportFacts: layout.ReportFacts{
		Shard: report.Shard, Path: report.Path, Version: report.Version, Problem: report.Problem,
		Format: report.Format, Hash: report.Hash[:], Warnings: report.Warnings,
		FromLog: report.FromLog, PassesUnlisted: report.PassesUnlisted, Stated: store.OrNull(report.Time),
		Unfinished: report.Unfinished, EmptySuites: report.EmptySuites, StoppedSuites: report.StoppedSuites,
		ShardAttempt: report.ShardAttempt, LastTests: report.LastTests, Shown: report.Shown, Leg: report.Leg,
	}}
	if err := b.learnHomes(ctx, report.SuiteHomes); err != nil {
		return resolved, err
	}
	copied, err := b.isCopy(ctx, report, run)
	if err != nil {
		return resolved, err
	}
	if copied {
		resolved.Warnings = append(resolved.Warnings, "It repeats an earlier run's report, times and all, so its results are not counted as evidence again.")
	}
	fresh := report.Attempts
	if replayed := func(a ci.Attempt) bool { return copied || a.Cached }; slices.ContainsFunc(fresh, replayed) {
		resolved.Replayed, resolved.PassesUnlisted = make([]int, 3), report.PassesUnlisted && !copied
		for _, attempt := range fresh {
			if replayed(attempt) {
				resolved.Replayed[attempt.Status-ci.Passed]++
			}
		}
		fresh = slices.DeleteFunc(slices.Clone(fresh), replayed)
	}
	names, nameIDs := slices.DeleteFunc(names, func(name *testName) bool { return name == nil }), make([]int32, len(fresh))
	resolved.Entries = make([]layout.Entry, len(fresh))
	for i := range fresh {
		a := &fresh[i]
		resolved.Entries[i], nameIDs[i] = layout.Entry{Test: names[i].test, Status: a.Status, Millis: packed.Millis(a.Duration), CutOff: a.CutOff}, names[i].id
	}
	if resolved.NameSet, err = b.nameSets.of(ctx, b.tx, lists.SortedSet(nameIDs)); err != nil {
		return resolved, err
	}
	report.Attempts = fresh
	resolved.EarlySkips = packedSkips(resolved.Entries[:report.BeforeFailure()])
	resolved.RetryKeys = retry.Keys(fresh)
	layout.NoteRetries(fresh, resolved.Entries, report.PassesUnlisted)
	return resolved, b.signatures.Sign(ctx, b.tx, fresh, resolved.Entries, run.Started)
}

// packedSkips is nil for none.
func packedSkips(entries []layout.Entry) []byte {
	var skipped []int32
	for _, e := range entries {
		if e.Status == ci.Skipped {
			skipped = append(skipped, e.Test)
		}
	}
	if len(skipped) == 0 {
		return nil
	}
	return packed.Set(lists.SortedSet(skipped))
}

// isCopy reports whether a build cache replayed the report from an earlier run of the job. Equal
// bytes alone prove nothing, as reports without times are often alike: the time that it states must
// belong to that run, give or take a day for a missing time zone.
func (b *batch) isCopy(ctx context.Context, report ci.Report, run ci.Run) (copied bool, err error) {
	if report.Time.IsZero() || !report.Time.Before(run.Started) || report.Hash == [16]byte{} {
		return false, nil
	}
	if err := b.flush(ctx); err != nil {
		return false, err
	}
	err = b.tx.QueryRow(ctx, `
		SELECT EXISTS (
			SELECT FROM reports p JOIN runs r ON r.id = p.run_id
			WHERE p.hash = $1 AND p.stated IS NOT NULL AND r.project_id = $2 AND r.ci_job = $3 AND r.started < $4
			  AND p.stated BETWEEN r.started - interval '1 day' AND r.started + interval '1 day')`,
		report.Hash[:], b.projectID, b.names.Of(run.Job), run.Started).Scan(&copied)
	return copied, err
}
