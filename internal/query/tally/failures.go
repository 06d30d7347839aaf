package tally

import (
	"cmp"
	"slices"

	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// Day counts the failed attempts of one UTC day.
type Day struct {
	Day compact.Time
	// Flaked are those of Failures whose test also passed in the same run, and Excused the others that do not count against it.
	Failures, Flaked, Excused int
}

// calendar holds days in order. Failures come by their runs, so the next one is mostly of the same day.
type calendar struct {
	days []Day
	last int
}

func (c *calendar) dayOf(t compact.Time) *Day {
	if len(c.days) == 0 || t < c.days[c.last].Day || t >= c.days[c.last].Day+compact.OneDay {
		var found bool
		if c.last, found = slices.BinarySearchFunc(c.days, t.Day(), func(d Day, t compact.Time) int { return cmp.Compare(d.Day, t) }); !found {
			c.days = slices.Insert(c.days, c.last, Day{Day: t.Day()})
		}
	}
	return &c.days[c.last]
}

func (c *calendar) add(started compact.Time, f *compact.Failure) {
	day := c.dayOf(started)
	if day.Failures++; f.Flaked {
		day.Flaked++
	} else if !f.Finding.Counts() {
		day.Excused++
	}
}

// FailuresByDay leaves out folded failures, and the days without any.
func (s Selection) FailuresByDay() []Day {
	var all calendar
	for _, p := range s.Parts {
		for _, own := range remembered(&p, p.failuresByDay) {
			day := all.dayOf(own.Day)
			day.Failures, day.Flaked, day.Excused = day.Failures+own.Failures, day.Flaked+own.Flaked, day.Excused+own.Excused
		}
	}
	return all.days
}

func (p *Part) failuresByDay() []Day {
	var c calendar
	for i := range p.selected {
		if f := &p.selected[i]; !f.Folded() {
			c.add(p.Runs[f.Run].Started, f)
		}
	}
	return c.days
}

// ClusterDays is FailuresByDay for each of some clusters.
func (s Selection) ClusterDays(ids []int64) map[int64][]Day {
	calendars := make([]*calendar, len(s.Clusters))
	for i, wanted := range s.mark(ids) {
		if wanted {
			calendars[i] = &calendar{}
		}
	}
	s.eachShare(func(p *Part, all *shares, one *share) {
		if c := calendars[one.cluster]; c != nil {
			for _, place := range all.placesOf(one) {
				f := &p.selected[place]
				c.add(p.Runs[f.Run].Started, f)
			}
		}
	})
	days := map[int64][]Day{}
	for i, c := range calendars {
		if c != nil && c.days != nil {
			days[s.Clusters[i]] = c.days
		}
	}
	return days
}

// Each visits the selected failures that are not folded, history by history and oldest first.
func (s Selection) Each(visit func(*Part, *compact.Run, *compact.Failure)) {
	for i := range s.Parts {
		p := &s.Parts[i]
		for j := range p.selected {
			if f := &p.selected[j]; !f.Folded() {
				visit(p, &p.Runs[f.Run], f)
			}
		}
	}
}

// CountFailures counts those that Each visits.
func (s Selection) CountFailures() (count int) {
	s.eachShare(func(_ *Part, _ *shares, one *share) { count += int(one.failures) })
	return count
}

// NewestFailures lists the ids of failures, those of the newest run first.
func (s Selection) NewestFailures(limit int) (ids []int64) {
	type dated struct {
		started compact.Time
		id      int64
	}
	newest := topN[dated]{limit: limit, compare: func(a, b dated) int { return cmp.Or(cmp.Compare(b.started, a.started), cmp.Compare(a.id, b.id)) }}
	for _, p := range s.Parts {
		for i := len(p.selected) - 1; i >= 0; i-- {
			f := &p.selected[i]
			if newest.full && p.Runs[f.Run].Started < newest.kept[limit-1].started {
				break
			} else if !f.Folded() {
				newest.add(dated{p.Runs[f.Run].Started, f.ID})
			}
		}
	}
	for _, f := range newest.sorted() {
		ids = append(ids, f.id)
	}
	return ids
}

// FailuresAfter lists the lowest ids of failures above one.
func (s Selection) FailuresAfter(after int64, limit int) []int64 {
	lowest := topN[int64]{limit: limit, compare: cmp.Compare[int64]}
	for _, p := range s.Parts {
		for i := range p.selected {
			if f := &p.selected[i]; f.ID > after && (!lowest.full || f.ID < lowest.kept[limit-1]) && !f.Folded() {
				lowest.add(f.ID)
			}
		}
	}
	return lowest.sorted()
}
