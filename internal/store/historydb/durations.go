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
)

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
