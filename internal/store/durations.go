package store

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/packed"
)

// Durations returns how long a test took in each of some runs, where their reports say.
func (s *Store) Durations(ctx context.Context, testID int32, runIDs []int64) (map[int64]time.Duration, error) {
	runs, err := queryAll[struct {
		ID, RanSet int64
		Packed     []byte
	}](ctx, s.pool, `SELECT r.id, r.ran_set, d.milliseconds FROM runs r JOIN run_durations d ON d.run_id = r.id WHERE r.id = ANY($1) AND r.ran_set IS NOT NULL`, runIDs)
	if err != nil {
		return nil, err
	}
	setIDs, sets := make([]*int64, len(runs)), setsByID{}
	for i := range runs {
		setIDs[i] = &runs[i].RanSet
	}
	if err := forEachSet(ctx, s.pool, setIDs, func(id int64, members []int32) { sets[id] = members }); err != nil {
		return nil, err
	}
	durations := map[int64]time.Duration{}
	for _, run := range runs {
		at, ran := slices.BinarySearch(sets[run.RanSet], testID)
		if !ran {
			continue
		}
		millis, err := packed.ReadDurations(run.Packed, len(sets[run.RanSet]))
		if err != nil {
			return nil, err
		}
		if millis[at] != packed.UnknownMillis {
			durations[run.ID] = time.Duration(millis[at]) * time.Millisecond
		}
	}
	return durations, nil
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
