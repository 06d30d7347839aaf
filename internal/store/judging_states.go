package store

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/flakeline/flakeline/internal/tally"
	"github.com/flakeline/flakeline/internal/verdict"
)

// storedState is a row of states. Its runs are 0 for none.
type storedState struct {
	test               int32
	since, until       tally.Time
	state              string
	lastGood, firstBad int64
}

func statesOf(runs []judgedRun, changes map[int32][]verdict.Change, from tally.Time) (states []storedState) {
	runID := func(place int) int64 {
		if place == verdict.NoRun {
			return 0
		}
		return runs[place].ID
	}
	for _, test := range slices.Sorted(maps.Keys(changes)) {
		own := changes[test]
		for i, change := range own {
			s := storedState{test, tally.At(runs[change.At].Started), tally.Forever, string(change.State), runID(change.LastGood), runID(change.FirstBad)}
			if i+1 < len(own) {
				s.until = tally.At(runs[own[i+1].At].Started)
			}
			if s.until >= from && s.until != s.since {
				states = append(states, s)
			}
		}
	}
	return states
}

// replaceStates writes what differs among the states that lasted until from or longer. Earlier ones cannot.
func replaceStates(ctx context.Context, tx pgx.Tx, historyID int32, from time.Time, runs []judgedRun, changes map[int32][]verdict.Change) error {
	rows, _ := tx.Query(ctx, `
		SELECT test_id, since, until, state, coalesce(last_good_run, 0), coalesce(first_bad_run, 0) FROM states WHERE history_id = $1 AND until >= $2`, historyID, from)
	outdated := map[storedState]bool{}
	var s storedState
	_, err := pgx.ForEachRow(rows, []any{&s.test, microseconds{&s.since}, microseconds{&s.until}, &s.state, &s.lastGood, &s.firstBad}, func() error {
		outdated[s] = true
		return nil
	})
	if err != nil {
		return err
	}
	var added [][]any
	for _, s := range statesOf(runs, changes, tally.At(from)) {
		if !outdated[s] {
			added = append(added, []any{historyID, s.test, timestamp(s.since), timestamp(s.until), s.state, orNull(s.lastGood), orNull(s.firstBad)})
		}
		delete(outdated, s)
	}
	var tests []int32
	var since []time.Time
	for s := range outdated {
		tests, since = append(tests, s.test), append(since, s.since.UTC())
	}
	if len(tests) > 0 {
		_, err = tx.Exec(ctx, `
			DELETE FROM states s USING unnest($2::int[], $3::timestamptz[]) o (test_id, since)
			WHERE (s.history_id, s.test_id, s.since) = ($1, o.test_id, o.since)`, historyID, tests, since)
	}
	if len(added) > 0 && err == nil {
		err = copyRows(ctx, tx, "states", []string{"history_id", "test_id", "since", "until", "state", "last_good_run", "first_bad_run"}, added)
	}
	return err
}

func timestamp(t tally.Time) pgtype.Timestamptz {
	if t == tally.Forever {
		return pgtype.Timestamptz{InfinityModifier: pgtype.Infinity, Valid: true}
	}
	return pgtype.Timestamptz{Time: t.UTC(), Valid: true}
}
