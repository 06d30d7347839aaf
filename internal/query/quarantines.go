package query

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/cache"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/quarantinedb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/compact"
	"github.com/flakeline/flakeline/internal/verdict/quarantine"
)

const (
	// A quarantine that has ended is listed for this long.
	endedAreListed = 90 * 24 * time.Hour
	// Enough to see what a quarantine covers.
	shownSightings = 10
)

// ListedQuarantine is a quarantine in one cluster.
type ListedQuarantine struct {
	ci.Quarantine
	Title   string
	InForce bool
	// Lasted is how long it has held.
	Lasted time.Duration
	// Tests counts those that its sightings are in, and Sightings are the first few that differ.
	Tests     int
	Sightings []ListedSighting
	Saved     quarantine.Savings
}

// State is active, expired, or how it was ended.
func (q ListedQuarantine) State() string {
	if q.InForce {
		return "active"
	}
	return cmp.Or(string(q.Ending), "expired")
}

// Notice says whose it is, until when it holds, and why.
func (q ListedQuarantine) Notice() string { return quarantine.Notice(q.Quarantine) }

// CoversNothing reports whether its sightings are all bare, or gone.
func (q ListedQuarantine) CoversNothing() bool {
	return !slices.ContainsFunc(q.Sightings, func(s ListedSighting) bool { return !s.Bare })
}

// ListedSighting is a failure that a quarantine compares others with.
type ListedSighting struct {
	historydb.Failure
	// Bare means that it covers nothing, and Vouched that it also counts for its own change.
	Bare, Vouched bool
}

// QuarantineList has those in force, the nearest expiry first, and then those that have ended, the latest first.
type QuarantineList struct {
	Items []ListedQuarantine
	// Saved counts a run or a pull request once, however many of them it needed.
	Saved quarantine.Savings
}

// Quarantines is ListQuarantines with what they have saved.
func (q *Reader) Quarantines(ctx context.Context, projectID int32, clusterID int64, ended bool) (list QuarantineList, err error) {
	if list.Items, err = q.ListQuarantines(ctx, projectID, clusterID, ended); err == nil {
		list.Saved, err = q.addSavings(ctx, projectID, list.Items)
	}
	return list, err
}

// ListQuarantines lists the project's or, unless clusterID is 0, a cluster's. With ended it adds those of the last 90 days.
// It leaves out the savings, which can take seconds to count.
func (q *Reader) ListQuarantines(ctx context.Context, projectID int32, clusterID int64, ended bool) (listed []ListedQuarantine, err error) {
	now := time.Now()
	filter := quarantinedb.Filter{After: now}
	if ended {
		filter.After = now.Add(-endedAreListed)
	}
	if clusterID, err = q.currentID(ctx, projectID, clusterID); err != nil {
		return nil, err
	} else if clusterID != 0 {
		filter.Clusters = []int64{clusterID}
	}
	found, err := quarantinedb.List(ctx, q.Store, projectID, filter)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	listed, err = q.describeQuarantines(ctx, found, now)
	slices.SortStableFunc(listed, func(a, b ListedQuarantine) int {
		if a.InForce && b.InForce {
			return a.Until.Compare(b.Until)
		}
		return lists.CompareBools(b.InForce, a.InForce)
	})
	return listed, err
}

func (q *Reader) describeQuarantines(ctx context.Context, found []ci.Quarantine, now time.Time) ([]ListedQuarantine, error) {
	clusters, err := clusterdb.ClustersByID(ctx, q.Store, lists.Map(found, func(held ci.Quarantine) int64 { return held.ClusterID }))
	if err != nil {
		return nil, err
	}
	rows, err := quarantinedb.Sightings(ctx, q.Store, lists.Map(found, func(held ci.Quarantine) int64 { return held.ID }))
	sightings := map[quarantineKey][]quarantinedb.Sighting{}
	for _, row := range rows {
		key := quarantineKey{row.QuarantineID, row.ClusterID}
		sightings[key] = append(sightings[key], row)
	}
	var shown []int64
	for _, own := range sightings {
		shown = append(shown, lists.Map(own[:min(len(own), 3*shownSightings)], func(row quarantinedb.Sighting) int64 { return row.ID })...)
	}
	var failures []historydb.Failure
	if err == nil {
		failures, err = historydb.FailuresByID(ctx, q.Store, lists.SortedSet(shown))
	}
	listed := make([]ListedQuarantine, len(found))
	for i := 0; i < len(found) && err == nil; i++ {
		own := sightings[keyOf(found[i])]
		listed[i] = ListedQuarantine{Quarantine: found[i], Title: clusters[found[i].ClusterID].Title, InForce: found[i].InForce(now),
			Lasted: min(now.Sub(found[i].Since), found[i].Until.Sub(found[i].Since.Truncate(time.Second))).Round(time.Second),
			Tests:  len(lists.SortedSet(lists.Map(own, func(s quarantinedb.Sighting) int32 { return s.Test })))}
		listed[i].Sightings = describeSightings(own[:min(len(own), 3*shownSightings)], failures)
	}
	return listed, err
}

// describeSightings takes failures that have those of the rows among them.
func describeSightings(rows []quarantinedb.Sighting, failures []historydb.Failure) (listed []ListedSighting) {
	byID, seen := lists.ByKey(rows, func(row quarantinedb.Sighting) int64 { return row.ID }), map[[2]uint64]bool{}
	for i := 0; i < len(failures) && len(listed) < shownSightings; i++ {
		row, own := byID[failures[i].ID]
		if !own {
			continue
		}
		failure := quarantineFailures(failures[i : i+1])[0]
		if key := [2]uint64{uint64(failure.Test), failure.Symptom.Hash}; !seen[key] {
			seen[key], listed = true, append(listed, ListedSighting{failures[i], failure.SaysTooLittle(), row.Vouched})
		}
	}
	return listed
}

type quarantinesKey struct {
	projectID int32
	day       compact.Time
}

// quarantinesSince lists those that have lasted into the day of a time. A request reads them once.
func (q *Reader) quarantinesSince(ctx context.Context, projectID int32, since time.Time) ([]ci.Quarantine, error) {
	key := quarantinesKey{projectID, compact.At(since).Day()}
	found, err := cache.Pinned(ctx, key, func() ([]ci.Quarantine, error) {
		return quarantinedb.List(ctx, q.Store, projectID, quarantinedb.Filter{After: key.day.UTC()})
	})
	return slices.Clone(found), err
}

// QuarantinesInForce has the one with the latest expiry for each cluster that has any.
func (q *Reader) QuarantinesInForce(ctx context.Context, projectID int32) (map[int64]ci.Quarantine, error) {
	now := time.Now()
	found, err := q.quarantinesSince(ctx, projectID, now)
	found = slices.DeleteFunc(found, func(held ci.Quarantine) bool { return !held.InForce(now) })
	slices.Reverse(found)
	return lists.ByKey(found, func(held ci.Quarantine) int64 { return held.ClusterID }), err
}

// quarantinedUntil is nil for a cluster that has none in force.
func quarantinedUntil(inForce map[int64]ci.Quarantine, clusterID int64) *time.Time {
	if held, is := inForce[clusterID]; is {
		return &held.Until
	}
	return nil
}
