package query

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// ClusterCounts is a cluster's failures within a scope.
type ClusterCounts struct {
	ID      int64
	Title   string
	Generic bool
	// State is the worst that it keeps any test in at the end of the scope, or unknown if no failure counts.
	State ci.State
	// Failures counts failed attempts, and Counted those that count against their test.
	Failures, Counted int
	// Infrastructure means that rules have marked all of them as such.
	Infrastructure      bool
	Runs, Tests, Jobs   int
	FirstSeen, LastSeen time.Time
	MutedUntil          *time.Time
	Harm                tally.Harm
	// Test is the name of one of its tests.
	Test string
	// Issues are those that cover it, open ones first.
	Issues []issuedb.Issue
}

// ClusterFilter selects a page of clusters.
type ClusterFilter struct {
	// Query is part of the title or of an example text, in any letter case. NotQuery is part of neither.
	Query, NotQuery string
	// ClusterID keeps only that one, unless it is 0.
	ClusterID int64
	// AfterFailures and AfterID are the last cluster of the page before, if AfterID is not 0.
	AfterFailures int
	AfterID       int64
	// ByHarm ranks by pull requests blocked, then re-runs, then hours, and pages by Offset instead.
	ByHarm        bool
	Offset, Limit int
}

// Clusters lists the clusters that have failures in a scope, the most first.
func (q *Reader) Clusters(ctx context.Context, scope historydb.Scope, filter ClusterFilter) ([]ClusterCounts, error) {
	query, err := q.clusterQuery(ctx, scope.ProjectID, filter)
	if err != nil {
		return nil, err
	}
	selection, err := q.selection(ctx, scope)
	if err != nil {
		return nil, err
	}
	harms := selection.Harms()
	if filter.ByHarm {
		query.Harms = harms
	}
	counts := selection.CountClusters(query)
	described, err := clusterdb.ClustersByID(ctx, q.Store, clusterIDs(counts))
	if err != nil {
		return nil, err
	}
	issues, err := issuedb.ClusterIssues(ctx, q.Store, scope.ProjectID, clusterIDs(counts))
	if err != nil {
		return nil, err
	}
	testIDs := lists.Map(counts, func(n tally.ClusterCounts) int32 { return n.Test })
	describe, err := q.testDescriber(ctx, scope.ProjectID, testIDs)
	clusters := make([]ClusterCounts, len(counts))
	for i, n := range counts {
		c := described[n.ID]
		clusters[i] = ClusterCounts{n.ID, c.Title, c.Generic, n.Level.State(), n.Failures, n.Counted, n.Infrastructure,
			n.Runs, n.Tests, n.Jobs, n.FirstSeen.UTC(), n.LastSeen.UTC(), c.MutedUntil, harms.Of(n.ID), describe(n.Test).Name, issues[n.ID]}
	}
	return clusters, err
}

func (q *Reader) clusterQuery(ctx context.Context, projectID int32, filter ClusterFilter) (query tally.ClusterQuery, err error) {
	query = tally.ClusterQuery{AfterFailures: filter.AfterFailures, AfterID: filter.AfterID, Offset: filter.Offset, Limit: filter.Limit}
	if filter.Query != "" {
		query.Among, err = q.clustersContaining(ctx, projectID, filter.Query, true)
	}
	if filter.NotQuery != "" && err == nil {
		query.Except, err = q.clustersContaining(ctx, projectID, filter.NotQuery, true)
	}
	if filter.ClusterID != 0 && query.Among == nil {
		query.Among = []int64{filter.ClusterID}
	} else if filter.ClusterID != 0 {
		query.Among = slices.DeleteFunc(query.Among, func(id int64) bool { return id != filter.ClusterID })
	}
	return query, err
}

func clusterIDs(counts []tally.ClusterCounts) []int64 {
	return lists.Map(counts, func(c tally.ClusterCounts) int64 { return c.ID })
}

// currentID follows a cluster's id through merges, or returns ErrNotFound. It leaves 0 as it is.
func (q *Reader) currentID(ctx context.Context, projectID int32, id int64) (int64, error) {
	if id == 0 {
		return 0, nil
	}
	current, err := clusterdb.GetCluster(ctx, q.Store, projectID, id)
	return current.ID, err
}

// ClusterDetail is a cluster with what it hit in a scope.
type ClusterDetail struct {
	clusterdb.Cluster
	// Counts is nil if it has no failure in the scope.
	Counts *ClusterCounts
	Issues []issuedb.Issue
	// Tests are the most often hit first. Onset is the one in which it began, if it keeps any broken or flaky.
	Tests    []JobTest
	Onset    *JobTest
	Days     []historydb.Day
	Failures []historydb.Failure
	Spread   []verdict.Spread
}

// ClusterDetail describes a cluster. Tests and failures limit those two lists.
func (q *Reader) ClusterDetail(ctx context.Context, scope historydb.Scope, of clusterdb.Cluster, tests, failures int) (ClusterDetail, error) {
	d, id := ClusterDetail{Cluster: of}, []int64{of.ID}
	err := Together(ctx,
		func(ctx context.Context) error {
			selection, err := q.selection(ctx, scope)
			if err != nil {
				return err
			}
			if d.Tests, err = q.describeJobTests(ctx, scope, selection.ClusterTests(d.ID, tests)); err != nil {
				return err
			}
			return q.AddOwners(ctx, scope.ProjectID, d.Tests)
		},
		func(ctx context.Context) error {
			counts, err := q.Clusters(ctx, scope, ClusterFilter{ClusterID: d.ID, Limit: 1})
			if len(counts) > 0 {
				d.Counts = &counts[0]
			}
			issues, issuesErr := issuedb.ClusterIssues(ctx, q.Store, scope.ProjectID, id)
			d.Issues = issues[d.ID]
			return cmp.Or(err, issuesErr)
		},
		func(ctx context.Context) (err error) {
			d.Spread, err = q.clusterSpread(ctx, scope, d.ID)
			return err
		},
		func(ctx context.Context) error {
			days, err := q.ClusterDays(ctx, scope, id)
			if d.Days = days[d.ID]; err == nil {
				d.Failures, err = q.Failures(ctx, scope, d.ID, failures)
			}
			return err
		})
	if err == nil && d.Counts != nil {
		standings := lists.Map(d.Tests, func(t JobTest) verdict.Standing { return t.Standing })
		if at := verdict.Onset(d.Counts.State, standings, lists.Map(d.Days, func(d historydb.Day) time.Time { return d.Day }), scope.From); at >= 0 {
			d.Onset = &d.Tests[at]
		}
	}
	return d, err
}

// clusterSpread lists every job and branch that ran the cluster's most struck tests in a scope,
// from its first failure there on, whether or not it struck in them.
func (q *Reader) clusterSpread(ctx context.Context, scope historydb.Scope, clusterID int64) ([]verdict.Spread, error) {
	// A cause that hits more tests than this is not told apart by which of them a job runs.
	const maxTests = 20
	scope.Tests, scope.Through = nil, 0
	selection, err := q.failureSelection(ctx, scope, clusterID)
	if err != nil || len(selection.Parts) == 0 {
		return nil, err
	}
	struck, began, ids := map[int64]bool{}, compact.Forever, selection.FailedTests()
	var last int64
	selection.Each(func(_ *tally.Part, run *compact.Run, _ *compact.Failure) {
		if run.ID != last {
			struck[run.ID], began, last = true, min(began, run.Started), run.ID
		}
	})
	scope.From = began.UTC()
	refs, err := historydb.TestsInJobs(ctx, q.Store, ids[:min(len(ids), maxTests)])
	if err != nil {
		return nil, err
	}
	tests, err := q.describeJobTests(ctx, scope, refs)
	if err != nil {
		return nil, err
	}
	strips, err := q.Strips(ctx, scope, tests)
	var spread []verdict.Spread
	counted := map[int64]bool{}
	for _, test := range tests {
		for _, cell := range strips[test.TestRef] {
			if counted[cell.RunID] {
				continue
			}
			if last := len(spread) - 1; last < 0 || spread[last].Job != test.Job || spread[last].Branch != test.Branch {
				spread = append(spread, verdict.Spread{Job: test.Job, Branch: test.Branch})
			}
			place := &spread[len(spread)-1]
			if counted[cell.RunID], place.Runs = true, place.Runs+1; struck[cell.RunID] {
				place.Struck++
			}
		}
	}
	return spread, err
}

// Variant is a member of a cluster, with its signature.
type Variant struct {
	clusterdb.Member
	Signature cluster.Signature
}

// Variants lists a cluster's signatures after an id, oldest first.
func (q *Reader) Variants(ctx context.Context, projectID int32, clusterID, afterID int64, limit int) ([]Variant, error) {
	current, err := clusterdb.GetCluster(ctx, q.Store, projectID, clusterID)
	if err != nil {
		return nil, err
	}
	members, err := clusterdb.Members(ctx, q.Store, current.ID, afterID, limit)
	return lists.Map(members, func(m clusterdb.Member) Variant { return Variant{m, cluster.Sign(m.Test, m.Example)} }), err
}

// ClusterLinks lists the issues that are about a cluster, or near to it. A limit of 0 is none.
func (q *Reader) ClusterLinks(ctx context.Context, projectID int32, clusterID int64, limit int) ([]issuedb.Link, error) {
	current, err := clusterdb.GetCluster(ctx, q.Store, projectID, clusterID)
	if err != nil {
		return nil, err
	}
	return issuedb.Links(ctx, q.Store, projectID, issuedb.LinkFilter{ClusterIDs: []int64{current.ID}, Limit: limit})
}

// FailuresAfter lists a scope's failures in the order in which they were stored, of one cluster or, with 0, of all.
func (q *Reader) FailuresAfter(ctx context.Context, scope historydb.Scope, clusterID, afterID int64, limit int) ([]historydb.Failure, error) {
	clusterID, err := q.currentID(ctx, scope.ProjectID, clusterID)
	if err != nil {
		return nil, err
	}
	selection, err := q.failureSelection(ctx, scope, clusterID)
	if err != nil {
		return nil, err
	}
	failures, err := historydb.FailuresByID(ctx, q.Store, selection.FailuresAfter(afterID, limit))
	slices.SortFunc(failures, func(a, b historydb.Failure) int { return cmp.Compare(a.ID, b.ID) })
	return failures, err
}

// Failures lists a scope's failures, of one cluster or, with 0, of all. Those of the newest run come first.
func (q *Reader) Failures(ctx context.Context, scope historydb.Scope, clusterID int64, limit int) ([]historydb.Failure, error) {
	selection, err := q.failureSelection(ctx, scope, clusterID)
	if err != nil {
		return nil, err
	}
	return historydb.FailuresByID(ctx, q.Store, selection.NewestFailures(limit))
}

// failureSelection holds one cluster's failures or, with 0, all.
func (q *Reader) failureSelection(ctx context.Context, scope historydb.Scope, clusterID int64) (tally.Selection, error) {
	selection, err := q.selection(ctx, scope)
	if err == nil && clusterID != 0 {
		selection = selection.OfCluster(clusterID)
	}
	return selection, err
}
