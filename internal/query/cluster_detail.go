package query

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/compact"
	"github.com/flakeline/flakeline/internal/verdict/factor"
	"github.com/flakeline/flakeline/internal/verdict/group"
)

// ClusterDetail is a cluster with what it hit in a scope.
type ClusterDetail struct {
	clusterdb.Cluster
	// Counts is nil if it has no failure in the scope.
	Counts *ClusterCounts
	Issues []issuedb.Issue
	// QuarantinedUntil is as in ClusterCounts.
	QuarantinedUntil *time.Time
	// First and Last are of all history up to the end of the scope.
	First, Last Sighting
	// Onset is the worst and earliest of the broken or flaky tests whose first bad build failed this way, or nil.
	Onset *JobTest
	// Owners are those of the worst test that it keeps broken or flaky.
	Owners   []string
	Days     []historydb.Day
	Failures []historydb.Failure
	Spread   []verdict.Spread
	Factors  []factor.Factor
	// Group is nil if it is in none. Apart means that a person keeps it out of them.
	Group *group.Group
	Apart bool
}

// ClusterDetail describes a cluster, with its latest failures.
func (q *Reader) ClusterDetail(ctx context.Context, scope historydb.Scope, of clusterdb.Cluster, failures int) (ClusterDetail, error) {
	d, id := ClusterDetail{Cluster: of}, []int64{of.ID}
	err := Together(ctx,
		func(ctx context.Context) error {
			counts, err := q.Clusters(ctx, scope, ClusterFilter{ClusterID: d.ID, Limit: 1})
			if err != nil {
				return err
			} else if len(counts) == 0 {
				issues, err := issuedb.ClusterIssues(ctx, q.Store, scope.ProjectID, id)
				d.Issues = issues[d.ID]
				return err
			}
			d.Counts, d.Issues = &counts[0], counts[0].Issues
			return q.findOnset(ctx, scope, &d)
		},
		func(ctx context.Context) (err error) {
			d.First, d.Last, err = q.sightings(ctx, scope, d.ID)
			return err
		},
		func(ctx context.Context) error {
			inForce, err := q.QuarantinesInForce(ctx, scope.ProjectID)
			d.QuarantinedUntil = quarantinedUntil(inForce, d.ID)
			return err
		},
		func(ctx context.Context) (err error) {
			d.Spread, err = q.clusterSpread(ctx, scope, d.ID)
			return err
		},
		func(ctx context.Context) (err error) {
			d.Factors, err = q.factors(ctx, scope, d.ID)
			return err
		},
		func(ctx context.Context) error {
			grouping, err := q.Groups(ctx, scope)
			d.Group, d.Apart = grouping.Of[d.ID], lists.Has(grouping.Apart, d.ID)
			return err
		},
		func(ctx context.Context) error {
			days, err := q.ClusterDays(ctx, scope, id)
			if d.Days = days[d.ID]; err == nil {
				d.Failures, err = q.Failures(ctx, scope, d.ID, failures)
			}
			return err
		})
	return d, err
}

// A cause that began none of this many tests' troubles is unlikely to have begun another's.
const maxOnsetsTried = 20

func (q *Reader) findOnset(ctx context.Context, scope historydb.Scope, d *ClusterDetail) error {
	// An outage also strikes tests that have long been flaky for other causes.
	if d.Counts.State != ci.Broken && d.Counts.State != ci.Flaky {
		return nil
	}
	selection, err := q.selection(ctx, scope)
	if err != nil {
		return err
	}
	stateOf := func(ref compact.TestRef) *compact.State {
		return selection.Part(ref.HistoryID).StateAt(ref.TestID, selection.To)
	}
	troubled := slices.DeleteFunc(selection.ClusterTests(d.ID), func(s tally.Standing) bool { return stateOf(s.TestRef).Level > compact.Flaky })
	refs := firstRefs(troubled, len(troubled))
	slices.SortStableFunc(refs, func(a, b compact.TestRef) int {
		return cmp.Or(cmp.Compare(stateOf(a).Level, stateOf(b).Level), cmp.Compare(stateOf(a).Onset, stateOf(b).Onset))
	})
	tests, err := q.describeSelected(ctx, scope.ProjectID, selection, refs[:min(len(refs), maxOnsetsTried)])
	if err != nil || len(tests) == 0 {
		return err
	}
	hits, err := q.firstHits(ctx, selection, lists.Map(tests, func(t JobTest) historydb.Spell {
		return historydb.Spell{TestRef: t.TestRef, FirstBad: t.FirstBad.RunID, Onset: compact.At(t.FirstBad.Started), ClusterID: d.ID}
	}))
	if err != nil {
		return err
	}
	for i, run := range hits {
		if run != 0 && run == tests[i].FirstBad.RunID {
			tests, d.Onset = tests[i:], &tests[i]
			break
		}
	}
	err = q.AddOwners(ctx, scope.ProjectID, tests[:1])
	d.Owners = tests[0].Owned.Owners
	return err
}

// firstRefs are those of the worst standings.
func firstRefs(standings []tally.Standing, limit int) (refs []compact.TestRef) {
	for s := range tally.WorstFirst(standings) {
		if len(refs) == limit {
			break
		}
		refs = append(refs, s.TestRef)
	}
	return refs
}

// ClusterHits lists the tests that a cluster hit in each job, the most often hit first, with their owners.
func (q *Reader) ClusterHits(ctx context.Context, scope historydb.Scope, clusterID int64, limit int) ([]JobTest, error) {
	selection, err := q.selection(ctx, scope)
	if err != nil {
		return nil, err
	}
	tests, err := q.describeSelected(ctx, scope.ProjectID, selection, firstRefs(selection.ClusterTests(clusterID), limit))
	if err != nil {
		return nil, err
	}
	return tests, q.AddOwners(ctx, scope.ProjectID, tests)
}

// ClusterTests is ClusterHits with each test once. It counts those on all pages.
func (q *Reader) ClusterTests(ctx context.Context, scope historydb.Scope, clusterID int64, page TestPage) ([]TestGroup, int, error) {
	selection, err := q.selection(ctx, scope)
	if err != nil {
		return nil, 0, err
	}
	return q.groupTests(ctx, scope, page, slices.Values(selection.ClusterTests(clusterID)))
}
