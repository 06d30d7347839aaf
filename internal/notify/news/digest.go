package news

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/text/words"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Week is the span of a digest.
const Week = 7 * day

// By then, Sunday's last runs have finished.
const digestDelay = 6 * time.Hour

// DueWeek returns the end of the week that a route's digest is due for, which is a Monday at 00:00 UTC.
// That is only ever the latest, so downtime is followed by one digest.
func DueWeek(route Route, memory Memory, facts Facts, now time.Time) (end time.Time, due bool) {
	// The zero time, from which Truncate counts, was a Monday.
	end = now.Add(-digestDelay).Truncate(Week).UTC()
	return end, route.Takes(KindDigest) && !facts.Behind && end.After(memory.Digested) && end.After(memory.began())
}

// Digest is the week of some tests.
type Digest struct {
	// Owner is empty for all of a route's tests.
	Owner string
	End   time.Time
	// Now is this week, and Before the one before it.
	Now, Before Totals
	// These name the tests whose state at its end is not that at its start, in the jobs that ran in both weeks.
	Broke, TurnedFlaky, Mended []string
	// Costliest are the causes that did most harm, the worst first.
	Costliest []Cause
	// ByOwner has the most troubled owners' part in a digest that is for all.
	ByOwner []Digest
}

// Totals are of one week. The tests are counted at its end, each once.
type Totals struct {
	Runs, Broken, Flaky int
	// Hours is the sum of the hours that each cause lost.
	Hours float64
}

// IsEmpty reports whether nothing ran, or nothing was amiss.
func (d Digest) IsEmpty() bool {
	return d.Now.Runs == 0 || d.Now.Broken+d.Now.Flaky+len(d.Mended)+len(d.Costliest) == 0
}

func (d Digest) testCounts() string {
	count := func(now, before int) string {
		if d.Before.Runs == 0 {
			return words.Number(now)
		}
		return words.Number(now) + ", was " + words.Number(before)
	}
	return "Broken tests: " + count(d.Now.Broken, d.Before.Broken) + ". Flaky tests: " + count(d.Now.Flaky, d.Before.Flaky) + "."
}

func (d Digest) hoursLost() string {
	switch {
	case d.Now.Hours == 0 && len(d.Costliest) > 0:
		return "CI hours lost: unknown, as the failed runs do not say how long they took."
	case d.Before.Runs == 0:
		return "CI hours lost: " + hours(d.Now.Hours) + "."
	}
	return "CI hours lost: " + hours(d.Now.Hours) + ", after " + hours(d.Before.Hours) + " the week before."
}

// Message words the digest.
func (d Digest) Message(site Site) Message {
	const mostNames = 3
	lastDay := d.End.Add(-time.Second).UTC()
	title := "The week to " + lastDay.Format("2 January")
	listed := func(label string, names []string) []string {
		if len(names) == 0 {
			return nil
		}
		items := lists.Map(names, func(name string) string { return "- " + clipped(name, longestName) })
		return append([]string{label}, firstLines(items, mostNames)...)
	}
	m := Message{Kind: KindDigest, Title: title, URL: site.link("/clusters", "sort", "harm", "days", "7", "to", lastDay.Format(time.DateOnly), "owner", d.Owner),
		Topics: []string{fmt.Sprint("digest ", d.End.Format(time.DateOnly), " ", d.Owner)}, Clusters: clustersOf(d.Costliest),
		Lines: slices.Concat([]string{d.testCounts(), d.hoursLost()},
			listed("Worse, now broken:", d.Broke), listed("Worse, now flaky:", d.TurnedFlaky), listed("Better:", d.Mended))}
	if d.Owner != "" {
		m.Title, m.Owners = title+" for "+d.Owner, []string{d.Owner}
	}
	for _, cause := range d.Costliest {
		m.Lines = append(m.Lines, fmt.Sprintf("Costly: %s (%s)", clipped(cause.Title, longestName), cause.inWords()))
	}
	parts := slices.SortedStableFunc(slices.Values(d.ByOwner), func(a, b Digest) int { return cmp.Compare(b.Now.Hours, a.Now.Hours) })
	m.Lines = append(m.Lines, lists.Map(parts, func(part Digest) string {
		line := fmt.Sprintf("Owner %s: %s broken, %s flaky; %s worse, %s better", part.Owner, words.Number(part.Now.Broken), words.Number(part.Now.Flaky),
			words.Number(len(part.Broke)+len(part.TurnedFlaky)), words.Number(len(part.Mended)))
		if part.Now.Hours > 0 {
			line += "; " + hours(part.Now.Hours) + " lost"
		}
		return line
	})...)
	return site.finished(m)
}
