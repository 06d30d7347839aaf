package query

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/query/cache"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/group"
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
	// Group is nil if it is in none.
	Group *group.Group
	// QuarantinedUntil is nil unless it is quarantined now.
	QuarantinedUntil *time.Time
}

// ClusterFilter selects a page of clusters.
type ClusterFilter struct {
	// Query is part of the title or of an example text, in any letter case. NotQuery is part of neither.
	Query, NotQuery string
	// ClusterID keeps only that one, unless it is 0. GroupOf keeps that one with the others of its group.
	ClusterID, GroupOf int64
	// AfterFailures and AfterID are the last cluster of the page before, if AfterID is not 0.
	AfterFailures int
	AfterID       int64
	// ByHarm ranks by pull requests blocked, then re-runs, then hours, and pages by Offset instead.
	ByHarm bool
	// Unreported keeps those that keep a test broken or flaky, and that no open issue covers. It ranks the former first, and pages by Offset.
	Unreported bool
	// Troubling is Unreported with or without an issue. The broken come first also with ByHarm.
	Troubling     bool
	Offset, Limit int
}

// Clusters lists the clusters that have failures in a scope, the most first.
func (q *Reader) Clusters(ctx context.Context, scope historydb.Scope, filter ClusterFilter) ([]ClusterCounts, error) {
	l, err := q.listClusters(ctx, scope, filter)
	if err != nil {
		return nil, err
	}
	counts, _ := l.CountClusters(l.query)
	return q.describeClusters(ctx, scope.ProjectID, l, counts)
}

// ClusterEntry is a cluster, or those of a group that a list selects.
type ClusterEntry struct {
	// These are the first one's, but for the state and failures, which are of all, and the issues, which are of Members.
	ClusterCounts
	// Members are the first of them in the list's order, and IDs all.
	Members []ClusterCounts
	IDs     []int64
}

// ClusterPage is a page of entries.
type ClusterPage struct {
	Entries []ClusterEntry
	// These count all pages.
	TotalClusters, TotalEntries int
}

// ShownMembers is how many of a group's clusters a list describes.
const ShownMembers = 10

// FoldedClusters is Clusters with each group as one entry, unless the filter is for one group.
func (q *Reader) FoldedClusters(ctx context.Context, scope historydb.Scope, filter ClusterFilter) (page ClusterPage, err error) {
	l, err := q.listClusters(ctx, scope, filter)
	if err != nil {
		return page, err
	}
	folded := l.groups.Of
	if filter.GroupOf != 0 {
		folded = nil
	}
	var entries [][]tally.ClusterCounts
	var shown []tally.ClusterCounts
	entries, page.TotalClusters, page.TotalEntries = l.CountFolded(l.query, folded)
	for _, members := range entries {
		shown = append(shown, members[:min(len(members), ShownMembers)]...)
	}
	described, err := q.describeClusters(ctx, scope.ProjectID, l, shown)
	if err != nil {
		return page, err
	}
	for _, members := range entries {
		n := min(len(members), ShownMembers)
		page.Entries, described = append(page.Entries, entryOfClusters(members, described[:n])), described[n:]
	}
	return page, nil
}

func entryOfClusters(all []tally.ClusterCounts, first []ClusterCounts) ClusterEntry {
	e, level := ClusterEntry{first[0], first, clusterIDs(all)}, all[0].Level
	for _, other := range all[1:] {
		e.Failures, e.Counted, e.Infrastructure = e.Failures+other.Failures, e.Counted+other.Counted, e.Infrastructure && other.Infrastructure
		level = min(level, other.Level)
	}
	for _, other := range first[1:] {
		e.Issues = withIssues(e.Issues, other.Issues)
	}
	e.State = level.State()
	return e
}

// withIssues adds the issues that a list lacks, and keeps the open ones first.
func withIssues(issues, more []issuedb.Issue) []issuedb.Issue {
	issues = slices.Clone(issues)
	for _, issue := range more {
		if slices.ContainsFunc(issues, func(had issuedb.Issue) bool { return had.Repo == issue.Repo && had.Number == issue.Number }) {
			continue
		}
		if at := slices.IndexFunc(issues, func(had issuedb.Issue) bool { return had.State == ci.IssueClosed }); at >= 0 && issue.State != ci.IssueClosed {
			issues = slices.Insert(issues, at, issue)
		} else {
			issues = append(issues, issue)
		}
	}
	return issues
}

// clusterList is all that a list of clusters is made from.
type clusterList struct {
	tally.Selection
	query  tally.ClusterQuery
	harms  *tally.Harms
	groups Grouping
}

type harmsKey scopeKey

func (q *Reader) listClusters(ctx context.Context, scope historydb.Scope, filter ClusterFilter) (l clusterList, err error) {
	if l.query, err = q.clusterQuery(ctx, scope, filter); err != nil {
		return l, err
	}
	if l.Selection, err = q.selection(ctx, scope); err != nil {
		return l, err
	}
	l.harms, _ = cache.Pinned(ctx, harmsKey(keyOfScope(scope)), func() (*tally.Harms, error) { return l.Harms(), nil })
	if filter.ByHarm {
		l.query.Harms = l.harms
	}
	l.groups, err = q.Groups(ctx, scope)
	if g := l.groups.Of[filter.GroupOf]; g != nil {
		l.query.Among = among(l.query.Among, g.Clusters)
	} else if filter.GroupOf != 0 {
		l.query.Among = among(l.query.Among, []int64{filter.GroupOf})
	}
	return l, err
}

func (q *Reader) describeClusters(ctx context.Context, projectID int32, l clusterList, counts []tally.ClusterCounts) ([]ClusterCounts, error) {
	described, err := clusterdb.ClustersByID(ctx, q.Store, clusterIDs(counts))
	if err != nil {
		return nil, err
	}
	issues, err := issuedb.ClusterIssues(ctx, q.Store, projectID, clusterIDs(counts))
	if err != nil {
		return nil, err
	}
	quarantined, err := q.QuarantinesInForce(ctx, projectID)
	if err != nil {
		return nil, err
	}
	testIDs := lists.Map(counts, func(n tally.ClusterCounts) int32 { return n.Test })
	describe, err := q.testDescriber(ctx, projectID, testIDs)
	clusters := make([]ClusterCounts, len(counts))
	for i, n := range counts {
		c := described[n.ID]
		clusters[i] = ClusterCounts{n.ID, c.Title, c.Generic, n.Level.State(), n.Failures, n.Counted, n.Infrastructure,
			n.Runs, n.Tests, n.Jobs, n.FirstSeen.UTC(), n.LastSeen.UTC(), c.MutedUntil, l.harms.Of(n.ID), describe(n.Test).Name, issues[n.ID], l.groups.Of[n.ID], quarantinedUntil(quarantined, n.ID)}
	}
	return clusters, err
}

// among narrows a choice of clusters, which is nil for all, to some sorted ones.
func among(chosen, ids []int64) []int64 {
	if chosen == nil {
		return ids
	}
	return slices.DeleteFunc(chosen, func(id int64) bool { return !lists.Has(ids, id) })
}

func (q *Reader) clusterQuery(ctx context.Context, scope historydb.Scope, filter ClusterFilter) (query tally.ClusterQuery, err error) {
	query = tally.ClusterQuery{AfterFailures: filter.AfterFailures, AfterID: filter.AfterID, Troubling: filter.Unreported || filter.Troubling,
		BrokenFirst: filter.Troubling, Offset: filter.Offset, Limit: filter.Limit}
	var searched searchRange
	if filter.Query != "" || filter.NotQuery != "" {
		searched, err = q.rangeOf(ctx, scope)
	}
	if filter.Query != "" && err == nil {
		query.Among, err = q.clustersMatching(ctx, searched, filter.Query)
	}
	if filter.NotQuery != "" && err == nil {
		query.Except, err = q.clustersContaining(ctx, searched, filter.NotQuery)
	}
	if filter.Unreported && err == nil {
		var reported []int64
		reported, err = issuedb.ReportedClusters(ctx, q.Store, scope.ProjectID)
		query.Except = append(query.Except, reported...)
	}
	if filter.ClusterID != 0 {
		query.Among = among(query.Among, []int64{filter.ClusterID})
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
