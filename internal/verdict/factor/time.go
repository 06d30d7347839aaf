package factor

import (
	"fmt"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/text/words"
	"github.com/flakeline/flakeline/internal/verdict/chance"
)

const day = 24 * time.Hour

// hours is a stretch of each UTC day.
type hours struct{ from, length int }

var lengthsTried = []int{1, 2, 4, 8}

func (h hours) holds(hour int) bool { return (hour-h.from+24)%24 < h.length }

// dayOf numbers the days that have the stretch in their middle.
func (h hours) dayOf(t time.Time) int64 {
	return t.Add(day/2 - time.Duration(2*h.from+h.length)*time.Hour/2).Truncate(day).Unix()
}

// timeOfDay counts days and not runs, so that a bad afternoon is one piece of evidence.
func timeOfDay(runs []Run) []Factor {
	jobs, failing := map[int32]*[24]Counts{}, []Run{}
	var used [24]bool
	for _, run := range aroundFailures(runs) {
		used[run.Started.UTC().Hour()] = true
		if jobs[run.History] == nil {
			jobs[run.History] = new([24]Counts)
		}
		if jobs[run.History][run.Started.UTC().Hour()].add(true, run.Failed); run.Failed {
			failing = append(failing, run)
		}
	}
	var found []Factor
	stretches := stretchesOver(used)
	least := maxChance / float64(len(stretches))
	for _, h := range stretches {
		if counts, luck := h.weigh(jobs, failing); luck < least {
			least, found = luck, []Factor{{Kind: TimeOfDay, Value: fmt.Sprintf("%02d:00 and %02d:00 UTC", h.from, (h.from+h.length)%24), Counts: counts}}
		}
	}
	return found
}

// stretchesOver lists the shortest stretch for each choice of the hours in which runs begin. A job on a schedule offers few.
func stretchesOver(used [24]bool) (stretches []hours) {
	seen := map[[24]bool]bool{{}: true}
	for _, length := range lengthsTried {
		for from := range 24 {
			h, within := hours{from, length}, used
			for hour := range within {
				within[hour] = within[hour] && h.holds(hour)
			}
			if !seen[within] {
				seen[within], stretches = true, append(stretches, h)
			}
		}
	}
	return stretches
}

// aroundFailures keeps each job's runs from a day before its first failure to a day after its last. It leaves out
// changes' own failures, which only show when their authors work.
func aroundFailures(runs []Run) []Run {
	first, last := map[int32]time.Time{}, map[int32]time.Time{}
	for _, run := range runs {
		if run.Failed && !run.Own {
			if last[run.History] = run.Started; first[run.History].IsZero() {
				first[run.History] = run.Started
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(runs), func(run Run) bool {
		return run.Own || first[run.History].Sub(run.Started) > day || run.Started.Sub(last[run.History]) > day
	})
}

// weigh gives the chance that so many days would have most of their failures in the stretch, going by each job's runs in each hour.
func (h hours) weigh(byHour map[int32]*[24]Counts, failing []Run) (counts Counts, luck float64) {
	jobs := make(map[int32]Counts, len(byHour))
	for job, all := range byHour {
		var own Counts
		for hour, c := range all {
			if !h.holds(hour) {
				c = Counts{OtherFailed: c.Failed, OtherRuns: c.Runs}
			}
			own = own.plus(c)
		}
		jobs[job], counts = own, counts.plus(own)
	}
	if !counts.matters() {
		return counts, 1
	}
	type failingDay struct {
		number           int64
		failures, within int
		expected         float64
	}
	var days []failingDay
	for _, run := range failing {
		if number := h.dayOf(run.Started); len(days) == 0 || days[len(days)-1].number != number {
			days = append(days, failingDay{number: number})
		}
		d, job := &days[len(days)-1], jobs[run.History]
		if d.failures, d.expected = d.failures+1, d.expected+float64(job.Runs)/float64(job.Runs+job.OtherRuns); h.holds(run.Started.UTC().Hour()) {
			d.within++
		}
	}
	var chances [][]float64
	hits := 0
	for _, d := range days {
		// Where the stretch has most of the runs, it is bound to have most of the failures.
		if share := d.expected / float64(d.failures); share <= 0.5 {
			if chances = append(chances, []float64{1 - share, share}); 2*d.within > d.failures {
				hits++
			}
		}
	}
	return counts, chance.SumTail(hits, chances...)
}

const (
	// Failures at a time limit end within this share of each other.
	limitSpread = 0.03
	// Below this, durations are alike because they are rounded.
	shortestLimit = time.Second
)

// commonEnd is the durations of most failures, sorted, if those end at about the same time.
func commonEnd(failed []time.Duration) (limit []time.Duration) {
	failed = slices.Sorted(slices.Values(failed))
	for from, to := 0, 0; from < len(failed); from++ {
		for to < len(failed) && float64(failed[to]) <= float64(failed[from])*(1+limitSpread) {
			to++
		}
		if to-from >= len(limit) && failed[from] >= shortestLimit {
			limit = failed[from:to]
		}
	}
	if len(limit) <= LeastFailures || 2*len(limit) <= len(failed) {
		return nil
	}
	return limit
}

// MayHaveTimeLimit reports whether the durations of passes matter, given those of the failures.
func MayHaveTimeLimit(failed []time.Duration) bool { return commonEnd(failed) != nil }

// timeLimit finds a duration at which most failures end, and that hardly any pass reaches.
func timeLimit(failed, passed []time.Duration) []Factor {
	limit := commonEnd(failed)
	if limit == nil || len(passed) == 0 {
		return nil
	}
	asLong := 0
	for _, took := range passed {
		if took >= limit[0] {
			asLong++
		}
	}
	c := Counts{len(limit), len(limit) + asLong, len(failed) - len(limit), len(failed) - len(limit) + len(passed) - asLong}
	// Each failure's duration was tried as the limit.
	luck := float64(len(failed)) * chance.SumTail(c.Failed, chance.Hypergeometric(c.Runs+c.OtherRuns, c.Runs, len(failed)))
	if luck >= maxChance || 10*asLong > len(passed) {
		return nil
	}
	return []Factor{{Kind: TimeLimit, Value: words.Span(limit[0]), Counts: c}}
}
