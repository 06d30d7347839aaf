package historydb

import (
	"context"
	"encoding/binary"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/packed"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/layout"
)

// Attempt is one execution or skip of a test. Millis is negative where the report does not say.
type Attempt struct {
	TestID int32
	Status ci.Status
	Millis int32
}

// RunAttempts are the attempts that were read from a run's reports, report by report.
type RunAttempts struct {
	Run      Run
	Attempts []Attempt
}

// AttemptsFrom returns whole runs of a scope by rising id, from the run with the given one or the next, until it has enough attempts.
// It also names their tests. Where it finds nothing, the scope is at its end.
func AttemptsFrom(ctx context.Context, s *store.Store, scope Scope, runID int64, enough int) (all []RunAttempts, names map[int32]verdict.Test, err error) {
	// The reports of a run may be replaced meanwhile.
	err = pgx.BeginTxFunc(ctx, s, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		ids, err := store.Column[int64](ctx, tx, `
			SELECT id FROM (SELECT id, sum(size) OVER (ORDER BY id) - size AS before FROM (
				SELECT id, passed + failed + skipped AS size FROM runs r WHERE `+inScope("r")+` AND id >= @run AND passed + failed + skipped > 0
				ORDER BY id LIMIT 1000) sized) summed WHERE before < @enough`, scope.args(pgx.NamedArgs{"run": runID, "enough": enough}))
		if err != nil {
			return err
		}
		runs, err := store.All[Run](ctx, tx, selectRuns+`WHERE r.id = ANY($1) ORDER BY r.id`, ids)
		if err != nil {
			return err
		}
		var testIDs []int32
		for _, run := range runs {
			attempts, err := attemptsOf(ctx, tx, run.ID)
			if err != nil {
				return err
			}
			for _, attempt := range attempts {
				testIDs = append(testIDs, attempt.TestID)
			}
			all = append(all, RunAttempts{run, attempts})
		}
		names, err = DescribeTests(ctx, tx, lists.SortedSet(testIDs))
		return err
	})
	return all, names, err
}

func attemptsOf(ctx context.Context, db store.Querier, runID int64) (attempts []Attempt, err error) {
	run, err := store.One[struct {
		RanSet    *int64
		Durations []byte
	}](ctx, db, `SELECT ran_set, (SELECT milliseconds FROM run_durations WHERE run_id = r.id) FROM runs r WHERE id = $1`, runID)
	if err != nil {
		return nil, err
	}
	reports, err := store.All[struct{ Ran, Skipped *int64 }](ctx, db, `SELECT ran_set, skipped_set FROM reports WHERE run_id = $1 ORDER BY number`, runID)
	if err != nil {
		return nil, err
	}
	setIDs := []*int64{run.RanSet}
	for _, report := range reports {
		setIDs = append(setIDs, report.Ran, report.Skipped)
	}
	sets, err := ReadSets(ctx, db, setIDs)
	if err != nil {
		return nil, err
	}
	l := layout.Run{Sets: layout.Sets{Ran: sets.Members(run.RanSet)}}
	if l.Millis, err = packed.ReadDurations(run.Durations, len(l.Ran)); err != nil {
		return nil, err
	}
	rows, _ := db.Query(ctx, `SELECT test_id, coalesce(duration_ms, -1), status, report FROM attempts WHERE run_id = $1 ORDER BY id`, runID)
	l.Rows, err = store.Scan(rows, func(a *layout.Row) []any { return []any{&a.Test, &a.Millis, &a.Status, &a.Report} })
	for i, report := range reports {
		l.Reports = append(l.Reports, layout.Sets{Ran: sets.Members(report.Ran), Skipped: sets.Members(report.Skipped)})
		for _, e := range l.EntriesOf(int32(i + 1)) {
			attempts = append(attempts, Attempt{e.Test, e.Status, e.Millis})
		}
	}
	return attempts, err
}

// DurationsAt returns a test's duration in each run whose reports state one. The slices are parallel:
// a run, its set of executed tests, and the index of the test in that set.
func DurationsAt(ctx context.Context, s *store.Store, timed, timedSets []int64, places []int) (map[int64]time.Duration, error) {
	// A run that was rebuilt since its set was read is passed over.
	rows, _ := s.Query(ctx, `
		SELECT r.id, w.place, substr(d.milliseconds, 1, $4 * (w.place + 1)) FROM unnest($1::bigint[], $2::bigint[], $3::int[]) w (id, ran_set, place)
		JOIN runs r USING (id, ran_set) JOIN run_durations d ON d.run_id = r.id`, timed, timedSets, places, binary.MaxVarintLen32)
	durations := map[int64]time.Duration{}
	var id int64
	var place int
	var data pgtype.DriverBytes
	_, err := pgx.ForEachRow(rows, []any{&id, &place, &data}, func() error {
		millis, err := packed.DurationAt(data, place)
		if millis != packed.UnknownMillis {
			durations[id] = time.Duration(millis) * time.Millisecond
		}
		return err
	})
	return durations, err
}

// Try is one attempt of a test in a run. Millis is nil where the report does not say.
type Try struct {
	Status ci.Status
	Millis *int32
}

// Tries returns, in their order, the attempts in a run of each of some tests that failed there.
func Tries(ctx context.Context, s *store.Store, runID int64, testIDs []int32) (map[int32][]Try, error) {
	rows, _ := s.Query(ctx, `SELECT test_id, status, duration_ms FROM attempts WHERE run_id = $1 AND test_id = ANY($2) ORDER BY report, id`, runID, testIDs)
	tries := map[int32][]Try{}
	var test int32
	var status int16
	var millis *int32
	_, err := pgx.ForEachRow(rows, []any{&test, &status, &millis}, func() error {
		tries[test] = append(tries[test], Try{ci.Status(status), millis})
		return nil
	})
	return tries, err
}

// EachRunsDurations visits the packed durations of each run, with its place among the ids.
func EachRunsDurations(ctx context.Context, s *store.Store, runIDs []int64, visit func(place int, data []byte)) error {
	rows, _ := s.Query(ctx, `
		SELECT place - 1, (SELECT milliseconds FROM run_durations WHERE run_id = wanted.id) FROM unnest($1::bigint[]) WITH ORDINALITY AS wanted (id, place)`, runIDs)
	var place int
	var data []byte
	_, err := pgx.ForEachRow(rows, []any{&place, &data}, func() error {
		visit(place, data)
		return nil
	})
	return err
}
