package historydb

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/advice"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// Revisions is a table in which triggers note what has changed.
type Revisions string

// They note days of histories, and blocks of tests.
const (
	HistoryRevisions Revisions = "history_revisions"
	TestRevisions    Revisions = "test_revisions"
)

// AllRevisions asks for everything, in place of the changes after a revision.
const AllRevisions = 0

// TestsInBlock is how many ids share a row of TestRevisions.
const TestsInBlock = 1024

// LatestRevision is 0 if nothing was ever noted.
func LatestRevision(ctx context.Context, s *store.Store, table Revisions, projectID int32) (int64, error) {
	return store.Value[int64](ctx, s, `SELECT coalesce(max(revision), 0) FROM `+string(table)+` WHERE project_id = $1`, projectID)
}

// ChangedTestBlocks lists the blocks with a test that has changed after a revision. It is never nil.
func ChangedTestBlocks(ctx context.Context, s *store.Store, projectID int32, since int64) ([]int32, error) {
	return store.Column[int32](ctx, s, `SELECT block FROM test_revisions WHERE project_id = $1 AND revision > $2`, projectID, since)
}

// EachTestName visits each spelling of the tests in some blocks, or with nil in all, by rising id.
func EachTestName(ctx context.Context, s *store.Store, projectID int32, blocks []int32, visit func(id int32, test verdict.Test, suite, name string)) error {
	chosen := `tests t`
	if blocks != nil {
		chosen = `unnest(@blocks::int[]) b (block) JOIN tests t ON t.id BETWEEN b.block * @size AND b.block * @size + (@size - 1)`
	}
	rows, _ := s.Query(ctx, `
		SELECT t.id, t.suite, t.name, t.file, t.origin, t.job_level, t.setup, coalesce(n.suite, t.suite), coalesce(n.name, t.name)
		FROM `+chosen+` LEFT JOIN test_names n ON n.test_id = t.id WHERE t.project_id = @project ORDER BY t.id`,
		pgx.NamedArgs{"project": projectID, "blocks": blocks, "size": TestsInBlock})
	var id int32
	var t verdict.Test
	var suite, name string
	_, err := pgx.ForEachRow(rows, []any{&id, &t.Suite, &t.Name, &t.File, &t.Origin, &t.JobLevel, &t.Setup, &suite, &name}, func() error {
		visit(id, t, suite, name)
		return nil
	})
	return err
}

// Summary is a project's totals, for all time.
type Summary struct {
	Jobs, Runs int
	// Passed, Failed and Skipped count the attempts read from reports.
	Passed, Failed, Skipped int64
	// Unreadable counts files.
	Unreadable int
	// First and Last are the starts of the oldest and newest run; nil without one.
	First, Last *time.Time
}

// historyTotals are a history's part of a Summary.
type historyTotals struct {
	ID int32
	Summary
}

// ChangedTotals sums the histories that have changed after a revision.
func ChangedTotals(ctx context.Context, s *store.Store, projectID int32, since int64) ([]historyTotals, error) {
	return store.All[historyTotals](ctx, s, `
		SELECT h.id, 0, n.* FROM (SELECT id FROM histories WHERE project_id = $1 AND $3
		                          UNION SELECT history_id FROM history_revisions WHERE project_id = $1 AND revision > $2 AND NOT $3) h
		CROSS JOIN LATERAL (SELECT count(*), coalesce(sum(passed), 0), coalesce(sum(failed), 0), coalesce(sum(skipped), 0), coalesce(sum(unreadable), 0),
		                           min(started), max(started) FROM runs WHERE history_id = h.id) n`, projectID, since, since == AllRevisions)
}

// Reach is the part of a project that a view in memory covers. To is compact.Forever if it follows new runs, and Histories are nil for all.
type Reach struct {
	ProjectID int32
	From, To  compact.Time
	Histories []int32
}

// HistoryChange is a history from a time on. Its ID is all that is left of one that is gone.
type HistoryChange struct {
	compact.Job
	Exists      bool
	From        time.Time
	OnlyFailing []int32

	Runs     []compact.Run     `db:"-"`
	Failures []compact.Failure `db:"-"`
	States   []compact.State   `db:"-"`
}

// EachHistoryChange visits what has changed after a revision, by rising id and as of one moment.
// place gives the Cluster of a failure from its cluster's id.
func EachHistoryChange(ctx context.Context, s *store.Store, r Reach, since int64, place func(int64) int32, visit func(HistoryChange)) error {
	changed := `SELECT history_id, min(day) FROM history_revisions WHERE project_id = @project AND revision > @since GROUP BY 1`
	if since == AllRevisions {
		changed = `SELECT id, '0001-01-01'::timestamptz FROM histories WHERE project_id = @project`
	}
	return pgx.BeginTxFunc(ctx, s, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(db pgx.Tx) error {
		changes, err := store.All[HistoryChange](ctx, db, `
		SELECT c.id, coalesce(h.job_id, 0), coalesce(j.name, ''), coalesce(h.branch, ''), coalesce(h.presubmit, false), h.id IS NOT NULL, c.day,
		       h.only_failing
		FROM (`+changed+`) c (id, day) LEFT JOIN histories h ON h.id = c.id LEFT JOIN jobs j ON j.id = h.job_id
		WHERE @histories::int[] IS NULL OR c.id = ANY(@histories) ORDER BY 1`,
			pgx.NamedArgs{"project": r.ProjectID, "since": since, "histories": r.Histories})
		if err != nil {
			return err
		}
		// A few at a time, so that a first load needs little more memory than it keeps.
		const historiesAtOnce = 25
		for chunk := range slices.Chunk(changes, historiesAtOnce) {
			if err := r.load(ctx, db, chunk, place); err != nil {
				return err
			}
			for _, change := range chunk {
				visit(change)
			}
			clear(chunk)
		}
		return nil
	})
}

// Microseconds scans a time, which may be infinity, or null for 0.
type Microseconds struct{ *compact.Time }

// ScanTimestamptz is called by the driver.
func (m Microseconds) ScanTimestamptz(t pgtype.Timestamptz) error {
	if *m.Time = 0; t.InfinityModifier == pgtype.Infinity {
		*m.Time = compact.Forever
	} else if t.Valid {
		*m.Time = compact.At(t.Time)
	}
	return nil
}

// runPlace is where a loaded run is: in which change, and at which place there.
type runPlace struct{ change, run int32 }

const fromChanges = ` FROM unnest(@ids::int[], @days::timestamptz[]) WITH ORDINALITY c (history, day, place) `

func (r Reach) load(ctx context.Context, db store.Querier, changes []HistoryChange, clusterPlace func(int64) int32) error {
	ids, days := make([]int32, len(changes)), make([]time.Time, len(changes))
	for i, c := range changes {
		ids[i], days[i] = c.ID, c.From
	}
	args := pgx.NamedArgs{"ids": ids, "days": days, "from": r.From.UTC(), "to": Timestamp(r.To), "remembered": r.From.UTC().Add(-advice.FlakeMemory)}
	places, runIDs, err := loadRuns(ctx, db, changes, args)
	if err == nil && len(runIDs) > 0 {
		err = loadFailures(ctx, db, runIDs, clusterPlace, func(runID int64, f compact.Failure) {
			at := places[runID]
			f.Run = at.run
			changes[at.change].Failures = append(changes[at.change].Failures, f)
		})
	}
	if err != nil {
		return err
	}
	rows, _ := db.Query(ctx, `
		SELECT c.place - 1, s.test_id, array_position('{broken,flaky,unknown}', s.state) - 1, s.since, s.until,
		       coalesce((SELECT started FROM runs WHERE id = s.first_bad_run), s.since), coalesce(s.last_good_run, 0), coalesce(s.first_bad_run, 0),
		       CASE WHEN s.state = 'broken' AND s.until = 'infinity' THEN (SELECT max(started) FROM runs WHERE history_id = c.history) END`+fromChanges+`
		JOIN states s ON s.history_id = c.history AND s.until >= greatest(c.day, @remembered)
		WHERE s.since <= @to AND s.state <> 'passing' AND (s.until >= @from OR s.state = 'flaky')`, args)
	var place int
	var s compact.State
	var lastRun compact.Time
	_, err = pgx.ForEachRow(rows, []any{&place, &s.Test, (*uint8)(&s.Level), Microseconds{&s.Since}, Microseconds{&s.Until}, Microseconds{&s.Onset}, &s.LastGood, &s.FirstBad,
		Microseconds{&lastRun}}, func() error {
		if lastRun == 0 {
			changes[place].States = append(changes[place].States, s)
		} else {
			changes[place].States = append(changes[place].States, s.Retiring(compact.At(lastRun.UTC().Add(ci.RetiredAfter)))...)
		}
		return nil
	})
	return err
}

func loadRuns(ctx context.Context, db store.Querier, changes []HistoryChange, args pgx.NamedArgs) (places map[int64]runPlace, ids []int64, err error) {
	rows, _ := db.Query(ctx, `
		SELECT c.place - 1, r.id, started, greatest(finished, started), result, job_failure, passes_unlisted, shown, coalesce(ran_set, 0), inferred, coalesce(skipped_set, 0),
		       hashtextextended(code, 0),
		       coalesce(hashtextextended(nullif(CASE WHEN kind IN ('presubmit', 'batch') THEN pull_heads[1] ELSE commit END, ''), 0), 0),
		       build, repo, commit, url, kind, coalesce(pulls[1], 0), try, unreadable > 0,
		       EXISTS (SELECT FROM reports WHERE run_id = r.id AND replayed IS NOT NULL)`+fromChanges+`
		JOIN runs r ON r.history_id = c.history AND r.started BETWEEN greatest(c.day, @from) AND @to ORDER BY c.place, `+RunOrder, args)
	places = map[int64]runPlace{}
	texts := map[string]string{}
	var place int32
	var run compact.Run
	var ended compact.Time
	repeated := []*string{(*string)(&run.Result), &run.Repo, &run.Commit, (*string)(&run.Kind), (*string)(&run.Shown)}
	_, err = pgx.ForEachRow(rows, []any{&place, &run.ID, Microseconds{&run.Started}, Microseconds{&ended}, repeated[0], &run.JobFailure, &run.PassesUnlisted, repeated[4],
		&run.RanSet, &run.Inferred, &run.SkippedSet, &run.Code, &run.Tested, &run.Build, repeated[1], repeated[2], &run.URL, repeated[3],
		&run.Pull, &run.Try, &run.Unreadable, &run.Replayed}, func() error {
		for _, text := range repeated {
			*text = cmp.Or(texts[*text], *text)
			texts[*text] = *text
		}
		c := &changes[place]
		run.Length, places[run.ID], ids = ended-run.Started, runPlace{place, int32(len(c.Runs))}, append(ids, run.ID)
		c.Runs = append(c.Runs, run)
		return nil
	})
	return places, ids, err
}

func loadFailures(ctx context.Context, db store.Querier, runIDs []int64, place func(int64) int32, add func(int64, compact.Failure)) error {
	rows, _ := db.Query(ctx, `
		SELECT run_id, id, test_id, coalesce(cluster_id, 0), finding, flaked, infrastructure, report > 0 FROM failed_attempts WHERE run_id = ANY($1)`, runIDs)
	var runID, clusterID int64
	var finding int16
	var f compact.Failure
	_, err := pgx.ForEachRow(rows, []any{&runID, &f.ID, &f.Test, &clusterID, &finding, &f.Flaked, &f.Infrastructure, &f.InReport}, func() error {
		f.Cluster = place(clusterID)
		f.Finding = ci.Finding(finding)
		add(runID, f)
		return nil
	})
	return err
}

// Timestamp is the reverse of Microseconds: it writes compact.Forever as infinity.
func Timestamp(t compact.Time) pgtype.Timestamptz {
	if t == compact.Forever {
		return pgtype.Timestamptz{InfinityModifier: pgtype.Infinity, Valid: true}
	}
	return pgtype.Timestamptz{Time: t.UTC(), Valid: true}
}
