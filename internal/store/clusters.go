package store

import (
	"context"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/tally"
)

// Cluster is a group of failures with one cause.
type Cluster struct {
	ID             int64
	Title, Pattern string
	Generic        bool
	// MutedUntil is nil unless it is muted now.
	MutedUntil *time.Time
}

// mutedUntil is a cluster's MutedUntil.
const mutedUntil = `CASE WHEN muted_until > now() THEN muted_until END`

// Cluster returns the cluster that an id leads to, or ErrNotFound.
func (s *Store) Cluster(ctx context.Context, projectID int32, id int64) (Cluster, error) {
	return queryOne[Cluster](ctx, s.pool, `
		SELECT id, coalesce(name, title), pattern, generic, `+mutedUntil+` FROM clusters
		WHERE id = (SELECT coalesce(successor_id, id) FROM clusters WHERE project_id = $1 AND id = $2)`, projectID, id)
}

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
	Harm                Harm
	// Test is the name of one of its tests.
	Test string
}

// ClusterFilter selects a page of clusters.
type ClusterFilter struct {
	// Query is part of the title or of an example text, in any letter case. NotQuery is part of neither.
	Query, NotQuery string
	// ClusterID and TestID keep only their own failures, unless 0.
	ClusterID int64
	TestID    int32
	// AfterFailures and AfterID are the last cluster of the page before, if AfterID is not 0.
	AfterFailures int
	AfterID       int64
	// ByHarm ranks by pull requests blocked, then re-runs, then hours, and pages by Offset instead.
	ByHarm        bool
	Offset, Limit int
}

// joinBlamedState joins to each failure f, as s, its test's state at @to if f is part of the reason.
const joinBlamedState = `
	JOIN (SELECT s.*, coalesce(onset.started, s.since) AS onset
	      FROM states s LEFT JOIN runs onset ON onset.id = s.first_bad_run
	      WHERE s.since <= @to AND s.until > @to AND s.state <> 'passing') s
	ON (s.history_id, s.test_id) = (f.history_id, f.test_id) AND f.counted AND f.started >= s.onset `

// Harm is what a cluster has cost within a scope.
type Harm = tally.Harm

// Clusters lists the clusters that have failures in a scope, the most first.
func (s *Store) Clusters(ctx context.Context, scope Scope, filter ClusterFilter) ([]ClusterCounts, error) {
	query, err := s.clusterQuery(ctx, scope.ProjectID, filter)
	if err != nil {
		return nil, err
	}
	selection, err := s.selection(ctx, scope)
	if err != nil {
		return nil, err
	}
	harms := selection.Harms()
	if filter.ByHarm {
		query.Harms = harms
	}
	if filter.TestID != 0 {
		selection = selection.Select(scope.orTest(filter.TestID).window())
	}
	counts := selection.CountClusters(query)
	described, err := s.clustersByID(ctx, counts)
	if err != nil {
		return nil, err
	}
	testIDs := make([]int32, len(counts))
	for i, n := range counts {
		testIDs[i] = n.Test
	}
	describe, err := s.testDescriber(ctx, scope.ProjectID, testIDs)
	clusters := make([]ClusterCounts, len(counts))
	for i, n := range counts {
		c := described[n.ID]
		clusters[i] = ClusterCounts{n.ID, c.Title, c.Generic, n.Level.State(), n.Failures, n.Counted, n.Infrastructure,
			n.Runs, n.Tests, n.Jobs, n.FirstSeen.UTC(), n.LastSeen.UTC(), c.MutedUntil, harms.Of(n.ID), describe(n.Test).Name}
	}
	return clusters, err
}

func (s *Store) clusterQuery(ctx context.Context, projectID int32, filter ClusterFilter) (query tally.ClusterQuery, err error) {
	query = tally.ClusterQuery{AfterFailures: filter.AfterFailures, AfterID: filter.AfterID, Offset: filter.Offset, Limit: filter.Limit}
	if filter.Query != "" {
		query.Among, err = s.clustersHolding(ctx, projectID, filter.Query, true)
	}
	if filter.NotQuery != "" && err == nil {
		query.Except, err = s.clustersHolding(ctx, projectID, filter.NotQuery, true)
	}
	if filter.ClusterID != 0 && query.Among == nil {
		query.Among = []int64{filter.ClusterID}
	} else if filter.ClusterID != 0 {
		query.Among = slices.DeleteFunc(query.Among, func(id int64) bool { return id != filter.ClusterID })
	}
	return query, err
}

// clustersByID describes counted clusters, but for their patterns.
func (s *Store) clustersByID(ctx context.Context, counts []tally.ClusterCounts) (map[int64]Cluster, error) {
	ids := make([]int64, len(counts))
	for i := range counts {
		ids[i] = counts[i].ID
	}
	clusters, err := queryAll[Cluster](ctx, s.pool, `SELECT id, coalesce(name, title), '', generic, `+mutedUntil+` FROM clusters WHERE id = ANY($1)`, ids)
	byID := make(map[int64]Cluster, len(clusters))
	for _, cluster := range clusters {
		byID[cluster.ID] = cluster
	}
	return byID, err
}

// ClusterTests lists the tests that a cluster hit in a scope, the most often hit first.
func (s *Store) ClusterTests(ctx context.Context, scope Scope, clusterID int64, limit int) ([]JobTest, error) {
	selection, err := s.selection(ctx, scope)
	if err != nil {
		return nil, err
	}
	return s.describeJobTests(ctx, scope, selection.ClusterTests(clusterID, limit))
}

// harms returns the harm of each cluster that did any.
func (s *Store) harms(ctx context.Context, scope Scope) (map[int64]Harm, error) {
	selection, err := s.selection(ctx, scope)
	if err != nil {
		return nil, err
	}
	return selection.Harms().All(), nil
}
