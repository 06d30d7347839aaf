package tally

import (
	"cmp"
	"maps"
	"slices"

	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// StateCounts counts the broken and the flaky, by their level.
type StateCounts [compact.Flaky + 1]int

// StateDay counts the tests that were broken and flaky at the end of a UTC day: each once, and once in each history.
type StateDay struct {
	Day              compact.Time
	Tests, InEachJob StateCounts
}

// PastDay is what was kept of a history's day when its runs expired. Tests is empty if only their numbers were.
type PastDay struct {
	HistoryID int32
	Day       compact.Time
	Counts    StateCounts
	Tests     [compact.Flaky + 1][]int32
}

// span is the days on which a test had a level. End is exclusive.
type span struct {
	level      compact.Level
	test       int32
	first, end compact.Time
}

// dayCounter holds by how much each day's counts differ from those of the day before.
type dayCounter struct {
	steps map[compact.Time]*StateDay
	spans []span
}

func (c *dayCounter) step(day compact.Time) *StateDay {
	if c.steps[day] == nil {
		c.steps[day] = &StateDay{}
	}
	return c.steps[day]
}

func (c *dayCounter) add(s span) {
	c.step(s.first).InEachJob[s.level]++
	c.step(s.end).InEachJob[s.level]--
	c.spans = append(c.spans, s)
}

func (c *dayCounter) addPast(past PastDay) {
	for level, count := range past.Counts {
		for _, test := range past.Tests[level] {
			c.add(span{compact.Level(level), test, past.Day, past.Day + compact.OneDay})
		}
		unnamed := count - len(past.Tests[level])
		for day, by := range map[compact.Time]int{past.Day: unnamed, past.Day + compact.OneDay: -unnamed} {
			c.step(day).InEachJob[level] += by
			c.step(day).Tests[level] += by
		}
	}
}

// joinSpans counts each test once, where its spans in several histories overlap.
func (c *dayCounter) joinSpans() {
	slices.SortFunc(c.spans, func(a, b span) int {
		if a.test != b.test {
			return int(a.test - b.test)
		}
		return cmp.Or(int(a.level)-int(b.level), cmp.Compare(a.first, b.first))
	})
	for rest := c.spans; len(rest) > 0; {
		joined := rest[0]
		for ; len(rest) > 0 && rest[0].level == joined.level && rest[0].test == joined.test && rest[0].first <= joined.end; rest = rest[1:] {
			joined.end = max(joined.end, rest[0].end)
		}
		c.step(joined.first).Tests[joined.level]++
		c.step(joined.end).Tests[joined.level]--
	}
}

func (c *dayCounter) days() (days []StateDay) {
	c.joinSpans()
	var present StateDay
	for _, next := range slices.Sorted(maps.Keys(c.steps)) {
		for ; present.Tests != (StateCounts{}) && present.Day < next; present.Day += compact.OneDay {
			days = append(days, present)
		}
		present.Day = next
		for level := range present.Tests {
			present.Tests[level] += c.steps[next].Tests[level]
			present.InEachJob[level] += c.steps[next].InEachJob[level]
		}
	}
	return days
}

// StatesByDay leaves out the days without any, and those after lastDay. A history's past days stand in for its states up to the last of them.
func (c Census) StatesByDay(past []PastDay, lastDay compact.Time) []StateDay {
	counter, firstLive := dayCounter{steps: map[compact.Time]*StateDay{}}, map[int32]compact.Time{}
	for _, day := range past {
		counter.addPast(day)
		firstLive[day.HistoryID] = max(firstLive[day.HistoryID], day.Day+compact.OneDay)
	}
	for i := range c.Parts {
		p := &c.Parts[i]
		for j := range p.states {
			state := &p.states[j]
			counts := state.Level == compact.Broken || state.Level == compact.Flaky && c.ran[i][state.Slot]
			if !counts || !p.wants(state.Slot) || state.Since > c.To || state.Until <= c.From {
				continue
			}
			first, end := max(state.Since, c.From).Day(), c.To.Day()+compact.OneDay
			if state.Until <= c.To {
				end = (state.Until - 1).Day()
			}
			if day, limited := firstLive[p.ID]; limited {
				first = max(first, day)
			}
			if end = min(end, lastDay+compact.OneDay); first < end {
				counter.add(span{state.Level, state.Test, first, end})
			}
		}
	}
	return counter.days()
}
