package ci

import (
	"slices"
	"testing"
	"time"
)

func TestRedate(t *testing.T) {
	now := time.Date(2025, 3, 1, 12, 0, 0, 0, time.UTC)
	const week = 7 * 24 * time.Hour
	soon, far := now.Add(5*time.Hour), now.AddDate(13, 0, 0)
	live := []Dated{{"unit", "8", now.Add(-3 * time.Hour), now}, {"unit", "10", now.Add(-time.Hour), now}}
	archive := []Dated{{"unit", "8", now.AddDate(-1, 0, 0), now}}
	for _, test := range []struct {
		why             string
		future, trusted []Dated
		want            []time.Time
	}{
		{"a fast clock", []Dated{{"unit", "11", soon, now}}, live, []time.Time{now}},
		{"an old build in another zone", []Dated{{"unit", "9", soon, now}}, live, []time.Time{now.Add(-time.Hour - time.Millisecond)}},
		{"a re-run of the last build", []Dated{{"unit", "10", soon, now}}, live, []time.Time{now}},
		{"hashes have no order", []Dated{{"unit", "3fa9", soon, now}}, []Dated{{"unit", "c01d", now.Add(-time.Hour), now}}, []time.Time{now}},
		{"another zone in an archive", []Dated{{"unit", "11", soon, now}}, archive, []time.Time{archive[0].Started}},
		{"an archive comes to life", []Dated{{"unit", "11", soon.Add(week), now.Add(week)}}, archive, []time.Time{now.Add(week)}},
		{"among its builds", []Dated{{"unit", "9", far, now}}, live, []time.Time{now.Add(-time.Hour - time.Millisecond)}},
		{"the last build", []Dated{{"unit", "11", far, now}}, live, []time.Time{now}},
		{"the last of an archive", []Dated{{"unit", "11", far, now}}, archive, []time.Time{archive[0].Started}},
		{"all keep their order", []Dated{{"unit", "1", far.Add(time.Hour), now}, {"unit", "2", far, now}}, nil, []time.Time{now.Add(time.Microsecond), now}},
		{"also between jobs that were read in another order", []Dated{{"pull", "2", far.Add(time.Hour), now}, {"unit", "1", far, now.Add(time.Second)}}, nil,
			[]time.Time{now.Add(time.Second + time.Microsecond), now.Add(time.Second)}},
		{"but not between two clocks", []Dated{{"pull", "2", far, now}, {"unit", "1", soon, now.Add(time.Hour)}}, nil, []time.Time{now, now.Add(time.Hour)}},
	} {
		var newest Dated
		if len(test.trusted) > 0 {
			newest = test.trusted[len(test.trusted)-1]
		}
		if got := Redate(test.future, test.trusted, newest); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", test.why, got, test.want)
		}
	}
}
