package tally_test

import (
	"testing"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

func spell(level compact.Level, since, until compact.Time) compact.State {
	return compact.State{Test: 1, Level: level, Since: since, Onset: since, Until: until}
}

func TestTheLastDayGivesEachTestItsTurn(t *testing.T) {
	const now, ever = 10 * day, compact.Forever
	const broken, flaky, unknown = compact.Broken, compact.Flaky, compact.Unknown
	for name, test := range map[string]struct {
		spells     []compact.State
		lastFailed compact.Time
		want       []tally.Turn
	}{
		"long broken":                      {[]compact.State{spell(broken, day, ever)}, now, []tally.Turn{tally.StillBroken}},
		"broke today":                      {[]compact.State{spell(broken, now-hour, ever)}, now, []tally.Turn{tally.Broke}},
		"was fixed, and broke again":       {[]compact.State{spell(broken, day, now-9*hour), spell(broken, now-hour, ever)}, now, []tally.Turn{tally.Broke}},
		"became flaky":                     {[]compact.State{spell(flaky, now-hour, ever)}, now, []tally.Turn{tally.Worsened}},
		"long flaky":                       {[]compact.State{spell(flaky, day, ever)}, now, nil},
		"was fixed today":                  {[]compact.State{spell(broken, day, now-hour)}, now - 2*hour, []tally.Turn{tally.Recovered}},
		"broke and was fixed today":        {[]compact.State{spell(broken, now-9*hour, now-5*hour), spell(unknown, now-5*hour, now-4*hour)}, now - 6*hour, []tally.Turn{tally.Recovered}},
		"passed once, and again today":     {[]compact.State{spell(broken, day, now-30*hour), spell(unknown, now-30*hour, now-hour)}, day, []tally.Turn{tally.Recovered}},
		"has passed only once":             {[]compact.State{spell(broken, day, now-hour), spell(unknown, now-hour, ever)}, day, nil},
		"failed once after an old break":   {[]compact.State{spell(broken, day, 2*day), spell(unknown, now-3*hour, now-hour)}, now - 3*hour, nil},
		"is only flaky again":              {[]compact.State{spell(flaky, day, now-9*hour), spell(broken, now-9*hour, now-hour), spell(flaky, now-hour, ever)}, now - 2*hour, []tally.Turn{tally.Recovered}},
		"seemed broken, and is only flaky": {[]compact.State{spell(broken, day, now-2*hour), spell(flaky, now-2*hour, ever)}, now - hour, nil},
	} {
		history := historyOf(1, []compact.Run{runAt(1, test.lastFailed, ci.Failure)}, []compact.Failure{{ID: 1, Test: 1, Cluster: 1}}, test.spells...)
		view := viewOf([]int64{7}, history)
		wantEqual(t, name, lists.Map(view.Select(tally.Window{To: now}).Changes(), func(c tally.Change) tally.Turn { return c.Turn }), test.want)
	}
}

func TestATestOfSeveralJobsCountsOnce(t *testing.T) {
	const inBoth, quiet, gone, mixed = 1, 2, 3, 4
	state := func(test int32, level compact.Level, since compact.Time) compact.State {
		return compact.State{Test: test, Level: level, Since: since, Until: compact.Forever}
	}
	runs := []compact.Run{runAt(1, 2*day, ci.Failure)}
	runs[0].RanSet = 1
	view := viewOf(nil,
		historyOf(1, runs, nil, state(inBoth, compact.Broken, day), state(quiet, compact.Flaky, day), state(gone, compact.Flaky, day), state(mixed, compact.Flaky, 2*day)),
		historyOf(2, nil, nil, state(inBoth, compact.Broken, 2*day), state(mixed, compact.Broken, 2*day), state(quiet, compact.Flaky, day)),
	)
	census, err := view.Select(tally.Window{To: 2*day + hour}).Census(func(p *tally.Part) (*tally.Counter, error) {
		return p.Counter(func([]int64) (compact.Sets, error) {
			return compact.Sets{1: compact.NewSet([]int32{inBoth, quiet, mixed})}, nil
		})
	}, func(int32) verdict.Test { return verdict.Test{} })
	if err != nil {
		t.Fatal(err)
	}
	broken, flaky := census.CountTests()
	wantEqual(t, "broken and flaky", []int{broken, flaky}, []int{2, 2})

	page, total := tally.ByTest(census.Standings(), 1, 5)
	wantEqual(t, "tests", total, 3)
	wantEqual(t, "page", page, [][]compact.TestRef{{{HistoryID: 2, TestID: mixed}, {HistoryID: 1, TestID: mixed}}, {{HistoryID: 1, TestID: quiet}}})

	// One history's first day names its tests, and the other's was kept before days did.
	past := []tally.PastDay{{HistoryID: 2, Day: day, Counts: tally.StateCounts{1, 0}, Tests: [2][]int32{{inBoth}}}, {HistoryID: 1, Counts: tally.StateCounts{0, 3}}}
	wantEqual(t, "days", census.StatesByDay(past, 2*day), []tally.StateDay{
		{Tests: tally.StateCounts{0, 3}, InEachJob: tally.StateCounts{0, 3}},
		{Day: day, Tests: tally.StateCounts{1, 1}, InEachJob: tally.StateCounts{2, 1}},
		{Day: 2 * day, Tests: tally.StateCounts{2, 2}, InEachJob: tally.StateCounts{3, 2}}})
}
