package ci

import (
	"cmp"
	"slices"
	"sort"
	"time"
)

const (
	// ClockSlack is how far ahead a date may be and still be believed.
	ClockSlack = time.Minute
	// A date that is less far ahead comes from a fast clock or another time zone. A later one says nothing.
	longestLead = 24 * time.Hour
	// Runs that are read within this time came together, and the order of reading says nothing of theirs.
	readTogether = 10 * time.Minute
)

// Dated is a run's job and build, its start as its source gave it, and when it was first read.
type Dated struct {
	Job, Build         string
	Started, FirstSeen time.Time
}

func compareBuilds(a, b Dated) int {
	return cmp.Or(len(a.Build)-len(b.Build), cmp.Compare(a.Build, b.Build))
}

// Redate gives a start to each of a project's runs whose own lies in the future, where it would draw every window
// after it. Trusted are the other runs of their jobs, and newest is the project's newest trusted run, or zero.
//
// A run goes before the next of its job's builds, or else last. Last is when it was read, unless the project is
// an archive, which ends with its newest run.
func Redate(future, trusted []Dated, newest Dated) []time.Time {
	ofJob := map[string][]Dated{}
	for _, run := range slices.SortedFunc(slices.Values(trusted), compareBuilds) {
		ofJob[run.Job] = append(ofJob[run.Job], run)
	}
	isArchive := !newest.Started.IsZero() && newest.FirstSeen.Sub(newest.Started) >= longestLead
	order := make([]int, len(future))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(future[a].Started.Compare(future[b].Started), compareBuilds(future[a], future[b]))
	})
	starts, sharing := make([]time.Time, len(future)), map[int64]int{}
	var last time.Time
	for _, i := range order {
		run := future[i]
		if next, found := nextBuild(ofJob[run.Job], run); found {
			// Those before one build keep their order.
			start := next.Started.Add(-time.Millisecond)
			starts[i] = start.Add(time.Duration(sharing[start.UnixMicro()]) * time.Microsecond)
			sharing[start.UnixMicro()]++
			continue
		}
		start := run.FirstSeen
		if later := run.FirstSeen.Sub(newest.FirstSeen); isArchive && (later < longestLead || run.Started.Sub(run.FirstSeen) > longestLead) {
			// Those that were read later stay later. One that is a little ahead, days after the archive was read, has just happened.
			start = newest.Started.Add((max(0, later) / 1000).Truncate(time.Microsecond))
		}
		// A wrong clock still tells the order. Blame needs it, between a branch's runs and those of its pull requests.
		if !start.After(last) && last.Sub(start) < readTogether {
			start = last.Add(time.Microsecond)
		}
		starts[i], last = start, start
	}
	return starts
}

// nextBuild finds the run that follows another among some that are sorted by build, unless their names say nothing of their order.
func nextBuild(trusted []Dated, run Dated) (_ Dated, found bool) {
	at := sort.Search(len(trusted), func(i int) bool { return compareBuilds(trusted[i], run) > 0 })
	if at == len(trusted) || at > 0 && !trusted[at-1].Started.Before(trusted[at].Started) {
		return Dated{}, false
	}
	// A date that is a little ahead is worth more than the order of two hashes.
	alike := digits.ReplaceAllString(run.Build, "0") == digits.ReplaceAllString(trusted[at].Build, "0")
	return trusted[at], alike || run.Started.Sub(run.FirstSeen) > longestLead
}
