package store

import (
	"context"
	"encoding/binary"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store/packed"
)

// Durations returns how long a test took in each of some runs, where their reports say.
func (s *Store) Durations(ctx context.Context, testID int32, runIDs []int64) (map[int64]time.Duration, error) {
	runs, err := queryAll[struct{ ID, RanSet int64 }](ctx, s.pool, `SELECT id, ran_set FROM runs WHERE id = ANY($1) AND ran_set IS NOT NULL`, runIDs)
	if err != nil {
		return nil, err
	}
	setIDs := make([]int64, len(runs))
	for i, run := range runs {
		setIDs[i] = run.RanSet
	}
	sets, err := s.testSets(ctx, setIDs)
	if err != nil {
		return nil, err
	}
	var timed, timedSets []int64
	var places []int
	for _, run := range runs {
		if place, ran := sets[run.RanSet].Place(testID); ran {
			timed, timedSets, places = append(timed, run.ID), append(timedSets, run.RanSet), append(places, place)
		}
	}
	// A run that was rebuilt since its set was read is passed over.
	rows, _ := s.pool.Query(ctx, `
		SELECT r.id, w.place, substr(d.milliseconds, 1, $4 * (w.place + 1)) FROM unnest($1::bigint[], $2::bigint[], $3::int[]) w (id, ran_set, place)
		JOIN runs r USING (id, ran_set) JOIN run_durations d ON d.run_id = r.id`, timed, timedSets, places, binary.MaxVarintLen32)
	durations := map[int64]time.Duration{}
	var id int64
	var place int
	var data pgtype.DriverBytes
	_, err = pgx.ForEachRow(rows, []any{&id, &place, &data}, func() error {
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
func (s *Store) Tries(ctx context.Context, runID int64, testIDs []int32) (map[int32][]Try, error) {
	rows, _ := s.pool.Query(ctx, `SELECT test_id, status, duration_ms FROM attempts WHERE run_id = $1 AND test_id = ANY($2) ORDER BY report, id`, runID, testIDs)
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
