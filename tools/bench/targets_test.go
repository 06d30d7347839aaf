package main

import "testing"

func TestVerdict(t *testing.T) {
	time := target{must: bound{ratio: 2}, goal: bound{value: 200}}
	rate := target{moreIsBetter: true, must: bound{ratio: 3}, goal: bound{ratio: 10}}
	size := target{must: bound{ratio: 1 / 1.1}, goal: bound{value: 4}}
	speed := target{moreIsBetter: true, must: bound{value: 5}}
	for _, c := range []struct {
		target          target
		value, baseline float64
		want            string
	}{
		{time, 500, 1000, "met"}, {time, 501, 1000, missed}, {time, 200, 1000, "goal"}, {time, 200, 300, missed}, {time, 900, 0, ""},
		{rate, 29, 10, missed}, {rate, 30, 10, "met"}, {rate, 100, 10, "goal"}, {rate, 100, 0, ""},
		{size, 6.2, 5.7, "met"}, {size, 6.3, 5.7, missed},
		{speed, 4.9, 0, missed}, {speed, 5, 9, "met"},
	} {
		if got := c.target.verdict(c.value, c.baseline); got != c.want {
			t.Errorf("%+v of %g against %g: %q, want %q", c.target, c.value, c.baseline, got, c.want)
		}
	}
}
