package rundb

import (
	"context"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/report/native"
	"github.com/flakeline/flakeline/internal/report/retry"
	"github.com/flakeline/flakeline/internal/report/upload"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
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
		ShardAttempt: report.ShardAttempt, LastTests: report.LastTests, Shown: report.Shown, Leg: report.Leg, Machine: report.Machine,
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
	b.signatures.Queue(fresh, resolved.Entries, run.Started)
	return resolved, nil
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

// dropUploadedCopies does for all the uploads of a shard what report.DropCopies does within one, so that
// it does not matter how the files were sent.
func (b *batch) dropUploadedCopies(ctx context.Context, reports []layout.Report) error {
	type shard struct {
		name    string
		attempt int64
	}
	shards := map[shard][]*layout.Report{}
	var fromSource []*layout.Report
	for i, r := range reports {
		switch key := (shard{upload.ShardOf(r.Shard), r.ShardAttempt}); {
		case len(r.Entries) == 0 || r.FromLog:
		case strings.HasPrefix(r.Version, upload.Mark):
			shards[key] = append(shards[key], &reports[i])
		default:
			fromSource = append(fromSource, &reports[i])
		}
	}
	for _, uploaded := range shards {
		// A source knows an uploaded file by its bytes, but flakeline run sends what it has read of one.
		if slices.ContainsFunc(uploaded, func(r *layout.Report) bool { return r.Format == string(native.Name) }) {
			uploaded = append(uploaded, fromSource...)
		}
		if !slices.ContainsFunc(uploaded, func(r *layout.Report) bool { return r.Format != uploaded[0].Format }) {
			continue
		}
		named, err := b.withNames(ctx, uploaded)
		if err != nil {
			return err
		}
		for i, found := range report.FindCopies(named) {
			r, own := uploaded[i], make([]layout.Entry, len(found.Own))
			for j, at := range found.Own {
				own[j] = r.Entries[at]
			}
			r.Entries, r.PassesUnlisted, r.Warnings, r.RetryKeys = own, false, []string{found.Warning}, nil
		}
	}
	return nil
}

// withNames gives reports whose attempts have a name and a status.
func (b *batch) withNames(ctx context.Context, reports []*layout.Report) ([]ci.Report, error) {
	var ids []int32
	for _, r := range reports {
		for _, e := range r.Entries {
			ids = append(ids, e.Test)
		}
	}
	tests, err := historydb.DescribeTests(ctx, b.tx, lists.SortedSet(ids))
	named := make([]ci.Report, len(reports))
	for i, r := range reports {
		named[i] = ci.Report{Format: r.Format, Warnings: r.Warnings, Attempts: make([]ci.Attempt, len(r.Entries))}
		for j, e := range r.Entries {
			named[i].Attempts[j] = ci.Attempt{Suite: tests[e.Test].Suite, Test: tests[e.Test].Name, Status: e.Status}
		}
	}
	return named, err
}

// dropFragments empties a damaged or broken-off upload whose every result is in a fuller file of its name.
func (b *batch) dropFragments(ctx context.Context, reports []layout.Report) error {
	for i := range reports {
		fragment := &reports[i]
		if !upload.IsFragment(fragment.Version) {
			continue
		}
		for j := 0; j < len(reports) && len(fragment.Entries) > 0; j++ {
			if i == j || !fragment.MayBegin(&reports[j]) {
				continue
			}
			// Go's output names a test's package only at that package's end, so ids do not compare.
			named, err := b.withNames(ctx, []*layout.Report{fragment, &reports[j]})
			if err != nil {
				return err
			}
			if layout.HoldsAll(layout.ResultsOf(&reports[j], named[1]), layout.ResultsOf(fragment, named[0])) {
				*fragment = fragment.Emptied("It is the beginning of another file of this name, so its results count once.")
			}
		}
	}
	return nil
}

// SuiteHomesSetting holds what reports have shown of the homes of suites: see ci.SuiteHomes.
const SuiteHomesSetting = "suite_homes"

// shownBy joins the suites that a run's quiet reports show. It is empty for a run that has none.
func (b *batch) shownBy(ctx context.Context, reports []layout.Report) (ci.Suites, error) {
	var shown []ci.Suites
	var listed ci.Suites
	for _, report := range reports {
		if report.PassesUnlisted && report.Problem == "" {
			shown = append(shown, report.Shown)
		} else if slices.ContainsFunc(report.Entries, func(e layout.Entry) bool { return e.Status == ci.Passed }) {
			listed = ci.ListedSuites
		}
	}
	if len(shown) == 0 {
		return "", nil
	}
	homes, err := store.ReadSetting[ci.SuiteHomes](ctx, b.tx, b.projectID, SuiteHomesSetting)
	return homes.Expand(ci.JoinSuites(append(shown, listed)...)), err
}

// learnHomes also gives a new suite its passes in the stored runs that show its package, so the order of arrival does not matter.
func (b *batch) learnHomes(ctx context.Context, named ci.SuiteHomes) error {
	if len(named) == 0 {
		return nil
	}
	stored, err := store.ReadSetting[ci.SuiteHomes](ctx, b.tx, b.projectID, SuiteHomesSetting)
	if err != nil {
		return err
	}
	homes := ci.SuiteHomes{}
	homes.Add(stored)
	if !homes.Add(named) {
		return nil
	}
	if err := store.TakeProject(ctx, b.tx, b.projectID); err != nil {
		return err
	}
	if err := b.flush(ctx); err != nil {
		return err
	}
	shown, err := store.Column[string](ctx, b.tx, `SELECT DISTINCT shown FROM runs WHERE project_id = $1 AND passes_unlisted`, b.projectID)
	if err != nil {
		return err
	}
	expanded := lists.Map(shown, func(suites string) string { return string(homes.Expand(ci.Suites(suites))) })
	_, err = b.tx.Exec(ctx, `
		WITH changed AS (
			UPDATE runs r SET shown = c.new FROM unnest($2::text[], $3::text[]) c (old, new)
			WHERE r.project_id = $1 AND r.shown = c.old AND c.new <> c.old AND c.old <> $4 RETURNING history_id, started)
		UPDATE histories h SET judge_from = least(h.judge_from, c.started)
		FROM (SELECT history_id, min(started) AS started FROM changed GROUP BY 1) c WHERE h.id = c.history_id`, b.projectID, shown, expanded, ci.AllSuites)
	if err != nil {
		return err
	}
	return store.WriteSetting(ctx, b.tx, b.projectID, SuiteHomesSetting, homes)
}
