// Package quarantinedb stores quarantines and their sightings.
package quarantinedb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/quarantine"
)

// Filter selects quarantines.
type Filter struct {
	// Clusters is nil for all.
	Clusters []int64
	// After keeps those that held after that time.
	After time.Time
}

// List has a quarantine once for each cluster that it is in, the latest expiry first.
func List(ctx context.Context, db store.Querier, projectID int32, filter Filter) ([]ci.Quarantine, error) {
	return store.All[ci.Quarantine](ctx, db, `
		SELECT id, cluster_id, reason, owner, by_policy, max_tests, since, until, ending, standing, broke FROM cluster_quarantines
		WHERE project_id = $1 AND until > $2 AND ($3::bigint[] IS NULL OR cluster_id = ANY($3)) ORDER BY until DESC, id, cluster_id`,
		projectID, filter.After, filter.Clusters)
}

// InForce lists those that hold now.
func InForce(ctx context.Context, s *store.Store, projectID int32, now time.Time) ([]ci.Quarantine, error) {
	found, err := List(ctx, s, projectID, Filter{After: now})
	return slices.DeleteFunc(found, func(q ci.Quarantine) bool { return !q.InForce(now) }), err
}

// Draft is a quarantine that is yet to be stored.
type Draft struct {
	ClusterID int64
	quarantine.Terms
	ByPolicy bool
	Standing ci.CauseStanding
	// Chosen are for a quarantine that has no sightings yet. Named are added to any.
	Chosen, Named quarantine.Choice
}

// ErrNoSightings means that a quarantine would have nothing to compare a failure with.
var ErrNoSightings = errors.New("the cluster has no stored failure to quarantine, other than those of aborted runs")

// Set quarantines a cluster. If it is quarantined already, that gets the new terms and keeps its sightings.
// The policy's draft is dropped if a person has come first.
func Set(ctx context.Context, s *store.Store, projectID int32, d Draft, now time.Time) error {
	d.Reason, d.Owner = store.Redacted(d.Reason), store.Redacted(d.Owner)
	return s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error {
		if d.ByPolicy {
			earlier, err := List(ctx, tx, projectID, Filter{Clusters: []int64{d.ClusterID}})
			if err != nil || slices.ContainsFunc(earlier, quarantine.BarsPolicy) {
				return err
			}
		}
		id, err := writeTerms(ctx, tx, projectID, d, now)
		if err != nil {
			return err
		}
		sighted, err := store.Value[bool](ctx, tx, `SELECT EXISTS (SELECT FROM quarantined_failures WHERE quarantine_id = $1)`, id)
		var chosen int64
		if err == nil && !sighted {
			chosen, err = addSightings(ctx, tx, id, d.Chosen)
		}
		if err != nil {
			return err
		}
		named, err := addSightings(ctx, tx, id, d.Named)
		if err != nil {
			return err
		} else if !sighted && chosen+named == 0 {
			return ErrNoSightings
		}
		return store.Audit(ctx, tx, projectID, store.ClusterChange("quarantine", d.ClusterID, fmt.Sprintf("until %s, owned by %s: %s", d.Until.UTC().Format(time.DateOnly), d.Owner, d.Reason)))
	})
}

// writeTerms changes the quarantines that are in force in a cluster and returns the oldest, or else adds one.
func writeTerms(ctx context.Context, tx pgx.Tx, projectID int32, d Draft, now time.Time) (int64, error) {
	ids, err := isolate(ctx, tx, projectID, d.ClusterID, now)
	if err != nil {
		return 0, err
	} else if len(ids) > 0 {
		_, err := tx.Exec(ctx, `UPDATE quarantines SET (reason, owner, until, by_policy) = ($2, $3, $4, $5) WHERE id = ANY($1)`, ids, d.Reason, d.Owner, d.Until, d.ByPolicy)
		return ids[0], err
	}
	return store.Value[int64](ctx, tx, `
		INSERT INTO quarantines (project_id, cluster_id, reason, owner, by_policy, since, until, standing) VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING id`,
		projectID, d.ClusterID, d.Reason, d.Owner, d.ByPolicy, now, d.Until, d.Standing)
}

func addSightings(ctx context.Context, tx pgx.Tx, id int64, choice quarantine.Choice) (added int64, err error) {
	sightings := choice.Sightings
	done, err := tx.Exec(ctx, `
		WITH widened AS (UPDATE quarantines SET max_tests = greatest(max_tests, $5) WHERE id = $1),
		     marked AS (
			UPDATE attempts a SET lasting_id = coalesce(a.lasting_id, a.id) FROM unnest($2::bigint[], $3::bool[], $4::bool[]) s (id, sure, vouched)
			WHERE a.id = s.id RETURNING a.lasting_id, a.run_id, s.sure, s.vouched)
		INSERT INTO quarantine_sightings SELECT $1, * FROM marked ON CONFLICT (quarantine_id, lasting_id) DO UPDATE SET vouched = excluded.vouched`,
		id, lists.Map(sightings, func(s quarantine.Sighting) int64 { return s.ID }),
		lists.Map(sightings, func(s quarantine.Sighting) bool { return s.Sure }), lists.Map(sightings, func(s quarantine.Sighting) bool { return s.Vouched }), choice.MaxTests)
	return done.RowsAffected(), err
}

// End ends the quarantines that are in force in a cluster, and returns their ids.
func End(ctx context.Context, s *store.Store, projectID int32, clusterID int64, now time.Time) (ids []int64, err error) {
	err = s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error {
		if ids, err = isolate(ctx, tx, projectID, clusterID, now); err != nil || len(ids) == 0 {
			return err
		}
		if _, err := tx.Exec(ctx, `UPDATE quarantines SET (until, ending) = ($2, $3) WHERE id = ANY($1)`, ids, now, ci.EndedByPerson); err != nil {
			return err
		}
		return store.Audit(ctx, tx, projectID, store.ClusterChange("end_quarantine", clusterID, ""))
	})
	return ids, err
}

// isolate returns the quarantines that are in force in a cluster. One that a split has spread over other clusters too
// is first parted from those, so that a change to it concerns only this one.
func isolate(ctx context.Context, tx pgx.Tx, projectID int32, clusterID int64, now time.Time) ([]int64, error) {
	clusterID, err := clusterdb.CurrentCluster(ctx, tx, projectID, clusterID)
	if err != nil {
		return nil, err
	}
	ids, err := store.Column[int64](ctx, tx, `
		SELECT id FROM cluster_quarantines WHERE project_id = $1 AND cluster_id = $2 AND ending = '' AND until > $3 ORDER BY id`, projectID, clusterID, now)
	for i := 0; i < len(ids) && err == nil; i++ {
		_, err = tx.Exec(ctx, `
			WITH elsewhere AS (SELECT lasting_id, cluster_id FROM quarantined_failures WHERE quarantine_id = $1 AND cluster_id <> $2),
			     kept AS (UPDATE quarantines SET cluster_id = $2 WHERE id = $1 AND EXISTS (TABLE elsewhere)),
			     copy AS (
					INSERT INTO quarantines (project_id, cluster_id, reason, owner, by_policy, max_tests, since, until, standing, broke)
					SELECT project_id, (SELECT min(cluster_id) FROM elsewhere), reason, owner, by_policy, max_tests, since, until, standing, broke
					FROM quarantines WHERE id = $1 AND EXISTS (TABLE elsewhere) RETURNING id)
			UPDATE quarantine_sightings SET quarantine_id = copy.id FROM copy WHERE quarantine_id = $1 AND lasting_id IN (SELECT lasting_id FROM elsewhere)`,
			ids[i], clusterID)
	}
	return ids, err
}
