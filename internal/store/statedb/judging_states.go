package statedb

import (
	"context"
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// storedState is a row of states. Its runs are 0 for none.
type storedState struct {
	test               int32
	since, until       compact.Time
	state              string
	lastGood, firstBad int64
}

// readStates returns the states that lasted until from or longer, oldest first.
func readStates(ctx context.Context, tx pgx.Tx, historyID int32, from time.Time) (states []storedState, err error) {
	rows, _ := tx.Query(ctx, `
		SELECT test_id, since, until, state, coalesce(last_good_run, 0), coalesce(first_bad_run, 0) FROM states
		WHERE history_id = $1 AND until >= $2 ORDER BY until`, historyID, from)
	var s storedState
	_, err = pgx.ForEachRow(rows, []any{&s.test, historydb.Microseconds{Time: &s.since}, historydb.Microseconds{Time: &s.until}, &s.state, &s.lastGood, &s.firstBad}, func() error {
		states = append(states, s)
		return nil
	})
	return states, err
}

// timelines holds each test's states, oldest first. The last lasts for ever.
type timelines map[int32][]storedState

// timelinesBefore returns what was known just before a time.
func timelinesBefore(states []storedState, cut compact.Time) timelines {
	t := timelines{}
	for _, s := range states {
		if s.since < cut {
			t.add(s)
		}
	}
	return t
}

// add ends a test's present state with another. One that would last no time is dropped.
func (t timelines) add(s storedState) {
	own := t[s.test]
	if last := len(own) - 1; last >= 0 {
		if own[last].until = s.since; own[last].since == s.since {
			own = own[:last]
		}
	}
	s.until = compact.Forever
	t[s.test] = append(own, s)
}

func (t timelines) extend(changes map[int32][]verdict.Change, numbers *runNumbers) {
	for test, own := range changes {
		for _, c := range own {
			t.add(storedState{test: test, since: compact.At(numbers.runs[c.At].Started), state: string(c.State), lastGood: numbers.id(c.LastGood), firstBad: numbers.id(c.FirstBad)})
		}
	}
}

// during returns the states that have held since the first of the numbered runs.
func (t timelines) during(numbers *runNumbers) map[int32][]verdict.Change {
	changes, runs := make(map[int32][]verdict.Change, len(t)), numbers.runs
	for test, own := range t {
		first := sort.Search(len(own), func(i int) bool { return own[i].until > compact.At(runs[0].Started) })
		for _, s := range own[first:] {
			at := sort.Search(len(runs), func(i int) bool { return compact.At(runs[i].Started) >= s.since })
			changes[test] = append(changes[test], verdict.Change{At: at, State: ci.State(s.state), LastGood: numbers.of(s.lastGood), FirstBad: numbers.of(s.firstBad)})
		}
	}
	return changes
}

// runNumbers turns the ids of runs into the numbers by which judging knows them, and back.
type runNumbers struct {
	runs   []judgedRun
	places map[int64]int
	// older are the ids of the runs before those, which are numbered downwards from verdict.NoRun.
	older []int64
}

func numberRuns(runs []judgedRun) *runNumbers {
	n := &runNumbers{runs: runs, places: make(map[int64]int, len(runs)+1), older: []int64{0}}
	n.places[0] = verdict.NoRun
	for i, run := range runs {
		n.places[run.ID] = i
	}
	return n
}

func (n *runNumbers) of(id int64) int {
	if _, known := n.places[id]; !known {
		n.places[id], n.older = verdict.NoRun-len(n.older), append(n.older, id)
	}
	return n.places[id]
}

func (n *runNumbers) id(number int) int64 {
	if number <= verdict.NoRun {
		return n.older[verdict.NoRun-number]
	}
	return n.runs[number].ID
}

// replaceStates finds what differs from the stored states that lasted until from or longer. Earlier ones cannot.
// It queues the deletion of the outdated, and returns the rows to add after that.
func replaceStates(statements *pgx.Batch, historyID int32, from time.Time, stored []storedState, judged timelines) store.Rows {
	outdated := make(map[storedState]bool, len(stored))
	for _, s := range stored {
		outdated[s] = true
	}
	var added [][]any
	for _, test := range slices.Sorted(maps.Keys(judged)) {
		for _, s := range judged[test] {
			if !outdated[s] && s.until >= compact.At(from) {
				added = append(added, []any{historyID, s.test, historydb.Timestamp(s.since), historydb.Timestamp(s.until), s.state, store.OrNull(s.lastGood), store.OrNull(s.firstBad)})
			}
			delete(outdated, s)
		}
	}
	var tests []int32
	var since []time.Time
	for s := range outdated {
		tests, since = append(tests, s.test), append(since, s.since.UTC())
	}
	if len(tests) > 0 {
		statements.Queue(`
			DELETE FROM states s USING unnest($2::int[], $3::timestamptz[]) o (test_id, since)
			WHERE (s.history_id, s.test_id, s.since) = ($1, o.test_id, o.since)`, historyID, tests, since)
	}
	return store.Rows{Table: "states", Columns: []string{"history_id", "test_id", "since", "until", "state", "last_good_run", "first_bad_run"}, Values: added}
}
