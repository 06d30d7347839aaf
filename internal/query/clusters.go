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
	ByHarm bool
	// Unreported keeps those that keep a test broken or flaky, and that no open issue covers. It ranks the former first, and pages by Offset.
	Unreported    bool
	Offset, Limit int
}

// Clusters lists the clusters that have failures in a scope, the most first.
func (q *Reader) Clusters(ctx context.Context, scope historydb.Scope, filter ClusterFilter) ([]ClusterCounts, error) {
	clusters, _, err := q.ClustersAndTotal(ctx, scope, filter)
	return clusters, err
}

// ClustersAndTotal is Clusters with the number on all pages.
func (q *Reader) ClustersAndTotal(ctx context.Context, scope historydb.Scope, filter ClusterFilter) ([]ClusterCounts, int, error) {
	query, err := q.clusterQuery(ctx, scope.ProjectID, filter)
	if err != nil {
		return nil, 0, err
	}
	selection, err := q.selection(ctx, scope)
	if err != nil {
		return nil, 0, err
	}
	harms := selection.Harms()
	if filter.ByHarm {
		query.Harms = harms
	}
	counts, total := selection.CountClusters(query)
	described, err := clusterdb.ClustersByID(ctx, q.Store, clusterIDs(counts))
	if err != nil {
		return nil, 0, err
	}
	issues, err := issuedb.ClusterIssues(ctx, q.Store, scope.ProjectID, clusterIDs(counts))
	if err != nil {
		return nil, 0, err
	}
	testIDs := lists.Map(counts, func(n tally.ClusterCounts) int32 { return n.Test })
	describe, err := q.testDescriber(ctx, scope.ProjectID, testIDs)
	clusters := make([]ClusterCounts, len(counts))
	for i, n := range counts {
		c := described[n.ID]
		clusters[i] = ClusterCounts{n.ID, c.Title, c.Generic, n.Level.State(), n.Failures, n.Counted, n.Infrastructure,
			n.Runs, n.Tests, n.Jobs, n.FirstSeen.UTC(), n.LastSeen.UTC(), c.MutedUntil, harms.Of(n.ID), describe(n.Test).Name, issues[n.ID]}
	}
	return clusters, total, err
}

func (q *Reader) clusterQuery(ctx context.Context, projectID int32, filter ClusterFilter) (query tally.ClusterQuery, err error) {
	query = tally.ClusterQuery{AfterFailures: filter.AfterFailures, AfterID: filter.AfterID, Troubling: filter.Unreported, Offset: filter.Offset, Limit: filter.Limit}
	if filter.Query != "" {
		query.Among, err = q.clustersMatching(ctx, projectID, filter.Query)
	}
	if filter.NotQuery != "" && err == nil {
		query.Except, err = q.clustersContaining(ctx, projectID, filter.NotQuery, true)
	}
	if filter.Unreported && err == nil {
		var reported []int64
		reported, err = issuedb.ReportedClusters(ctx, q.Store, projectID)
		query.Except = append(query.Except, reported...)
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
