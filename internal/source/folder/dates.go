package folder

import (
	"context"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// peekChanged leaves out the runs with no report, and gives each the start that is stored under its name.
func (s *reader) peekChanged(ctx context.Context, all []*run) ([]*run, error) {
	var runs []*run
	for _, r := range all {
		if r.changed() {
			hasReport, err := s.peekAll(ctx, r)
			if err != nil {
				return nil, err
			}
			if !hasReport {
				continue
			}
		}
		if r.stored != nil {
			r.started = r.stored.Started
		}
		runs = append(runs, r)
	}
	return runs, nil
}

func (s *reader) peekAll(ctx context.Context, r *run) (hasReport bool, err error) {
	for _, file := range r.files {
		stated, isReport, err := s.peek(ctx, file)
		if err != nil {
			return false, err
		}
		if !isReport {
			continue
		}
		hasReport = true
		r.noteTimes(stated, file.Modified)
	}
	return hasReport, nil
}

func (r *run) noteTimes(stated, modified time.Time) {
	if !stated.IsZero() && (r.stated.IsZero() || stated.Before(r.stated)) {
		r.stated = stated
	}
	if modified.After(r.modified) {
		r.modified = modified
	}
}

// redate dates a new run by its own reports, without those that earlier runs left or that a cache replayed.
// If it took another's name and states no time, it follows that one, whatever the order of the names.
func (r *run) redate() {
	own := slices.DeleteFunc(slices.Clone(r.seen), func(seen *seenReport) bool { return seen.same != nil || seen.replayed })
	if len(own) > 0 && len(own) < len(r.seen) {
		r.stated, r.modified = time.Time{}, time.Time{}
		for _, seen := range own {
			r.noteTimes(seen.Time, seen.file.Modified)
		}
	}
	if r.underName != nil && !r.underName.withdrawn && r.stated.IsZero() {
		r.started = slices.MaxFunc([]time.Time{r.modified.Truncate(time.Microsecond), r.underName.Started.Add(tieStep)}, time.Time.Compare)
	}
}

// noStart is the start time of a name whose files only repeat another run's.
var noStart = time.Unix(0, 0).UTC()

func isVacant(receipt ci.Receipt) bool { return receipt.Deleted && receipt.Started.Equal(noStart) }

const (
	// nameStep separates runs that only their names put in order. It is large enough to show in times given to the second.
	nameStep = time.Second
	// tieStep separates runs that state the same time, and stays within that time's second.
	tieStep = time.Millisecond
)

// assignStarts fills in the starts that are zero, of runs in natural name order: the stated time, or else one that fits the order of the names.
func assignStarts(runs []*run, receipts map[string]ci.Receipt) {
	runs = slices.DeleteFunc(slices.Clone(runs), func(r *run) bool { return r.stored == nil && r.done || r.stored != nil && isVacant(*r.stored) })
	taken := map[int64]bool{}
	for _, receipt := range receipts {
		taken[receipt.Started.UnixMicro()] = true
	}
	for _, r := range runs {
		if r.started.IsZero() && !r.stated.IsZero() {
			for r.started = r.stated.Truncate(time.Microsecond); taken[r.started.UnixMicro()]; {
				r.started = r.started.Add(tieStep)
			}
			taken[r.started.UnixMicro()] = true
		}
	}
	for from := 0; from < len(runs); from++ {
		to := from
		for to < len(runs) && runs[to].started.IsZero() {
			to++
		}
		before, after := &run{}, &run{}
		if from > 0 {
			before = runs[from-1]
		}
		if to < len(runs) && runs[to].started.After(before.started) {
			after = runs[to]
		}
		fitBetween(runs[from:to], before, after)
		from = to
	}
}

// fitBetween gives runs rising starts between those of before and after, which may be zero. They keep
// their files' times where the order allows it, unless a neighbour's report shows those to be of a copy.
func fitBetween(runs []*run, before, after *run) {
	step := nameStep
	if !before.started.IsZero() && !after.started.IsZero() {
		step = min(step, after.started.Sub(before.started)/time.Duration(len(runs)+1)).Truncate(time.Microsecond)
	}
	next := after.started
	for _, r := range slices.Backward(runs) {
		r.started = r.modified.Truncate(time.Second)
		if !before.stated.IsZero() || r.modified.IsZero() {
			r.started = before.started
		}
		if !next.IsZero() && (r.started.After(next.Add(-step)) || r.started.IsZero()) {
			r.started = next.Add(-step)
		}
		next = r.started
	}
	previous := before.started
	for _, r := range runs {
		if r.started.Before(previous.Add(step)) && !previous.IsZero() {
			r.started = previous.Add(step)
		}
		if r.started.IsZero() {
			r.started = time.Unix(0, 0).UTC()
		}
		previous = r.started
	}
}
