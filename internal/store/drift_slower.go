package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store/packed"
	"github.com/flakeline/flakeline/internal/verdict/advice"
)

// SlowerTests lists the tests whose passes became slower within a scope, by the time that they add.
func (s *Store) SlowerTests(ctx context.Context, scope Scope) (Drift[SlowerTest], error) {
	d, err := drift(ctx, s, scope, func(t *SlowerTest) *DriftingTest { return &t.DriftingTest }, func(p *tally.Part, runs []int) (found []SlowerTest, err error) {
		if len(runs) < advice.FewestRunsToCompare {
			return nil, nil
		}
		var sample []int
		for _, i := range advice.Sample(len(runs)) {
			sample = append(sample, runs[i])
		}
		timings, err := s.timings(ctx, p, sample)
		var millis []int32
		var timed []int
		for test, all := range timings {
			millis, timed = millis[:0], timed[:0]
			for i, value := range all {
				if value != packed.UnknownMillis {
					millis, timed = append(millis, value), append(timed, sample[i])
				}
			}
			if slowdown, slower := advice.Slowed(millis); slower {
				found = append(found, SlowerTest{driftingIn(p, test, timed[slowdown.At]), slowdown})
			}
		}
		return found, err
	})
	slices.SortStableFunc(d.Tests, func(a, b SlowerTest) int { return cmp.Compare(b.After-b.Before, a.After-a.Before) })
	return d, err
}

// timings gives each test a duration for each of some runs. A failure's says nothing: it often ends in a time-out.
func (s *Store) timings(ctx context.Context, p *tally.Part, runs []int) (map[int32][]int32, error) {
	sets, err := s.ranSetsOf(ctx, p, runs)
	if err != nil {
		return nil, err
	}
	ids := make([]int64, len(runs))
	for i, place := range runs {
		ids[i] = p.Runs[place].ID
	}
	rows, _ := s.pool.Query(ctx, `
		SELECT place - 1, (SELECT milliseconds FROM run_durations WHERE run_id = wanted.id) FROM unnest($1::bigint[]) WITH ORDINALITY AS wanted (id, place)`, ids)
	timings, unknown := map[int32][]int32{}, slices.Repeat([]int32{packed.UnknownMillis}, len(runs))
	// ofMembers are the timings of the members of set, which is mostly that of the run before.
	var ofMembers [][]int32
	var set int64
	var i int
	var data []byte
	_, err = pgx.ForEachRow(rows, []any{&i, &data}, func() error {
		if ran := p.Runs[runs[i]].RanSet; ran != set {
			set, ofMembers = ran, ofMembers[:0]
			for _, test := range sets[set].AppendTo(nil) {
				if timings[test] == nil {
					timings[test] = slices.Clone(unknown)
				}
				ofMembers = append(ofMembers, timings[test])
			}
		}
		// A run that was rebuilt since its set was read no longer fits it, and is passed over.
		millis, _ := packed.ReadDurations(data, len(ofMembers))
		for member, value := range millis {
			ofMembers[member][i] = value
		}
		for _, f := range p.FailuresIn(runs[i]) {
			if timings[f.Test] != nil {
				timings[f.Test][i] = packed.UnknownMillis
			}
		}
		return nil
	})
	return timings, err
}
