package clusterdb

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// MergeClusters moves everything in others to a cluster, to which their ids lead until that is undone.
// Merging again changes nothing. Without enough consent it returns a *curation.ConflictError.
func MergeClusters(ctx context.Context, s *store.Store, projectID int32, into int64, others []int64, consent curation.Consent) error {
	return s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error {
		into, err := CurrentCluster(ctx, tx, projectID, into)
		if err != nil {
			return err
		}
		var merged []int64
		for _, other := range others {
			if other, err = namedCluster(ctx, tx, projectID, "clusters", other); err != nil {
				return err
			} else if other != into {
				merged = lists.AppendNew(merged, other)
			}
		}
		if len(merged) == 0 {
			return nil
		}
		effects, err := mergeEffects(ctx, tx, projectID, into, merged)
		if err != nil {
			return err
		}
		if err := consent.Check(effects); err != nil {
			return err
		}
		var statements pgx.Batch
		for _, table := range clusterTables {
			statements.Queue(`UPDATE `+table+` SET origin_id = cluster_id WHERE cluster_id = ANY($1) AND origin_id IS NULL`, merged)
		}
		statements.Queue(`UPDATE clusters SET merged_into = $2 WHERE id = ANY($1)`, merged, into)
		for _, other := range merged {
			queueSuccession(&statements, other, into)
		}
		if err := tx.SendBatch(ctx, &statements).Close(); err != nil {
			return err
		}
		if err := store.Audit(ctx, tx, projectID, store.ClusterChange("merge", into, "took in "+store.ClusterNames(merged...), merged...)); err != nil {
			return err
		}
		return markCurated(ctx, tx, projectID, into)
	})
}

// clusterTables have the rows that a cluster holds, with a cluster_id and an origin_id.
var clusterTables = []string{"signatures", "rules", "past_failures"}

// queueSuccession hands a cluster's signatures and rules to its successor. A person's title stays behind.
func queueSuccession(statements *pgx.Batch, gone, successor int64) {
	statements.Queue(`UPDATE signatures SET cluster_id = $2, reason = 'Its cluster, ' || $1::bigint || ', was merged into this one.' WHERE cluster_id = $1`, gone, successor)
	statements.Queue(`UPDATE rules SET cluster_id = $2 WHERE cluster_id = $1`, gone, successor)
	statements.Queue(`UPDATE clusters SET successor_id = $2 WHERE id = $1 OR successor_id = $1`, gone, successor)
	statements.Queue(`UPDATE past_failures SET cluster_id = $2 WHERE cluster_id = $1`, gone, successor)
	statements.Queue(`DELETE FROM drafts WHERE cluster_id = $1`, gone)
}

func succeedCluster(ctx context.Context, tx pgx.Tx, gone, successor int64) error {
	var statements pgx.Batch
	queueSuccession(&statements, gone, successor)
	return tx.SendBatch(ctx, &statements).Close()
}

// retireIfEmpty makes a cluster that nothing can reach any more lead to where its failures went.
func retireIfEmpty(ctx context.Context, tx pgx.Tx, clusterID, successor int64) error {
	var used bool
	err := tx.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM signatures WHERE cluster_id = $1) OR EXISTS (SELECT FROM rules WHERE cluster_id = $1)`, clusterID).Scan(&used)
	if err != nil || used {
		return err
	}
	return succeedCluster(ctx, tx, clusterID, successor)
}

// markCurated ends a merge or a split. It also has pull requests judged again, where sharing a cluster is evidence.
func markCurated(ctx context.Context, tx pgx.Tx, projectID int32, clusterIDs ...int64) error {
	_, err := tx.Exec(ctx, `
		WITH curated AS (UPDATE clusters SET curated = true WHERE id = ANY($2)),
		     members AS (UPDATE signatures SET curated = true WHERE cluster_id = ANY($2) AND NOT curated)
		UPDATE histories h SET judge_from = least(h.judge_from, hit.started)
		FROM (SELECT history_id, min(started) AS started FROM failures WHERE project_id = $1 AND cluster_id = ANY($2) GROUP BY 1) hit
		WHERE h.id = hit.history_id AND h.presubmit`, projectID, clusterIDs)
	if err != nil {
		return err
	}
	return settleRegrouping(ctx, tx, projectID)
}

func mergesInto(ctx context.Context, db store.Querier, id int64) (curation.Merges, error) {
	return store.Map[int64, int64](ctx, db, `SELECT id, merged_into FROM clusters WHERE successor_id = $1 AND merged_into IS NOT NULL`, id)
}

// MergedClusters lists the clusters whose merge into a cluster can be undone, but for their patterns.
func MergedClusters(ctx context.Context, db store.Querier, id int64) ([]Cluster, error) {
	return store.All[Cluster](ctx, db, `
		SELECT id, coalesce(name, title), '', generic, `+decided+` FROM clusters WHERE successor_id = $1 AND merged_into IS NOT NULL AND id IN (
			SELECT origin_id FROM signatures WHERE cluster_id = $1 UNION SELECT origin_id FROM rules WHERE cluster_id = $1) ORDER BY id`, id)
}

// ErrNotMerged means that there is no merge to undo.
var ErrNotMerged = errors.New("that cluster is not merged into another, or nothing of it is left there")

// UnmergeCluster gives a merged cluster its signatures and rules back, with the variants that have joined those since.
func UnmergeCluster(ctx context.Context, s *store.Store, projectID int32, id int64) error {
	return s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error {
		from, err := CurrentCluster(ctx, tx, projectID, id)
		if err != nil {
			return err
		}
		merged, err := MergedClusters(ctx, tx, from)
		if err != nil {
			return err
		} else if !slices.ContainsFunc(merged, func(c Cluster) bool { return c.ID == id }) {
			return ErrNotMerged
		}
		merges, err := mergesInto(ctx, tx, from)
		if err != nil {
			return err
		}
		if err := unmerge(ctx, tx, projectID, from, id, merges); err != nil {
			return err
		}
		return store.Audit(ctx, tx, projectID, store.ClusterChange("unmerge", id, "out of "+store.ClusterNames(from), from))
	})
}

func unmerge(ctx context.Context, tx pgx.Tx, projectID int32, from, id int64, merges curation.Merges) error {
	var statements pgx.Batch
	queueHandOver(&statements, from, id, merges.Within(id))
	statements.Queue(`UPDATE signatures SET reason = 'Its merge into cluster ' || $2::bigint || ' was undone.' WHERE cluster_id = $1 AND origin_id = $1`, id, from)
	for _, table := range clusterTables {
		statements.Queue(`UPDATE `+table+` SET origin_id = NULL WHERE cluster_id = $1 AND origin_id = $1`, id)
	}
	statements.Queue(`UPDATE clusters SET successor_id = NULL, merged_into = NULL WHERE id = $1`, id)
	if err := tx.SendBatch(ctx, &statements).Close(); err != nil {
		return err
	}
	// A cluster that a split founded for merged ones has nothing of its own.
	if err := retireIfEmpty(ctx, tx, from, id); err != nil {
		return err
	}
	return markCurated(ctx, tx, projectID, from, id)
}

// queueHandOver moves what came of some merged clusters to another cluster, and has their ids lead there.
func queueHandOver(statements *pgx.Batch, from, to int64, merged []int64) {
	for _, table := range clusterTables {
		statements.Queue(`UPDATE `+table+` SET cluster_id = $2 WHERE cluster_id = $1 AND origin_id = ANY($3)`, from, to, merged)
	}
	statements.Queue(`UPDATE clusters SET successor_id = $1, merged_into = CASE WHEN merged_into = ANY($2) THEN merged_into ELSE $1 END WHERE id = ANY($2)`, to, merged)
}

// ErrNotInCluster means that none of the signatures to split off is in the cluster, or not any more.
var ErrNotInCluster error = &curation.FieldError{Field: "signatures", Problem: "none of them is in this cluster"}

// SplitCluster moves signatures, given by their hashes in hex, to a new cluster, or undoes the merge that
// they or the others came by. It returns the cluster that they are then in.
func SplitCluster(ctx context.Context, s *store.Store, projectID int32, from int64, hashes []string) (home int64, err error) {
	err = s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error {
		from, err := CurrentCluster(ctx, tx, projectID, from)
		if err != nil {
			return err
		}
		var parted int64
		if home, parted, err = split(ctx, tx, projectID, from, hashes); err != nil {
			return err
		}
		return store.Audit(ctx, tx, projectID, store.ClusterChange("split", from, "parted from "+store.ClusterNames(parted), parted))
	})
	return home, err
}

// split returns the cluster that has the signatures now, and the one that has left from.
func split(ctx context.Context, tx pgx.Tx, projectID int32, from int64, hashes []string) (home, parted int64, err error) {
	members, err := store.All[member](ctx, tx, `
		SELECT id, encode(hash, 'hex'), coalesce(origin_id, 0), curated, coalesce(encode(hash, 'hex') = ANY($2), false)
		FROM signatures WHERE cluster_id = $1 AND NOT retired ORDER BY origin_id IS NOT NULL, placed`, from, hashes)
	if err != nil {
		return 0, 0, err
	}
	if err := checkSplit(members, hashes); err != nil {
		return 0, 0, err
	}
	merges, err := mergesInto(ctx, tx, from)
	if err != nil {
		return 0, 0, err
	}
	undone, leaves := merges.Undone(membership(members))
	if undone == 0 {
		if !curation.OwnLeave(membership(members)) {
			home, err = splitOff(ctx, tx, projectID, from, members, merges)
			return home, home, err
		}
		// The id and the title stay with the cluster's own failures, so it is the others that move.
		for i := range members {
			members[i].Leaving = !members[i].Leaving
		}
		parted, err = splitOff(ctx, tx, projectID, from, members, merges)
		return from, parted, err
	}
	if home = from; leaves {
		home = undone
	}
	// Variants that have come since the merge stay on the side that was chosen for them.
	_, err = tx.Exec(ctx, `UPDATE signatures SET origin_id = NULL WHERE cluster_id = $1 AND origin_id = ANY($2) AND NOT retired AND (encode(hash, 'hex') = ANY($3)) <> $4`,
		from, merges.Within(undone), hashes, leaves)
	if err != nil {
		return 0, 0, err
	}
	return home, undone, unmerge(ctx, tx, projectID, from, undone, merges)
}

type member struct {
	ID   int64
	Hash string
	curation.Member
}

func membership(members []member) []curation.Member {
	return lists.Map(members, func(m member) curation.Member { return m.Member })
}

func checkSplit(members []member, hashes []string) error {
	known := lists.ByKey(members, func(m member) string { return m.Hash })
	missing := slices.IndexFunc(hashes, func(hash string) bool { return known[hash].ID == 0 })
	switch {
	case !slices.ContainsFunc(members, func(m member) bool { return m.Leaving }):
		return ErrNotInCluster
	case missing >= 0:
		return &curation.FieldError{Field: "signatures", Problem: fmt.Sprintf("%q is not in this cluster", hashes[missing])}
	case !slices.ContainsFunc(members, func(m member) bool { return !m.Leaving }):
		return &curation.FieldError{Field: "signatures", Problem: "that would leave the cluster empty"}
	}
	return nil
}

// splitOff moves the members that leave to another cluster, into which the merged clusters that leave whole are then merged.
// If nothing else leaves, that is one of those, unless a person's title would so come to head the others.
func splitOff(ctx context.Context, tx pgx.Tx, projectID int32, from int64, members []member, merges curation.Merges) (int64, error) {
	host, err := store.Value[int64](ctx, tx, `SELECT coalesce(min(id), 0) FROM clusters WHERE id = ANY($1) AND name IS NULL`, merges.Hosts(membership(members)))
	if err != nil {
		return 0, err
	} else if host == 0 {
		return splitIntoNew(ctx, tx, projectID, from, members, merges)
	}
	_, err = tx.Exec(ctx, `UPDATE clusters SET merged_into = $1 WHERE id = ANY($2) AND id <> $1 AND merged_into <> ALL($2)`, host, merges.Leaving(membership(members)))
	if err != nil {
		return 0, err
	}
	if merges, err = mergesInto(ctx, tx, from); err != nil {
		return 0, err
	}
	return host, unmerge(ctx, tx, projectID, from, host, merges)
}

func splitIntoNew(ctx context.Context, tx pgx.Tx, projectID int32, from int64, members []member, merges curation.Merges) (int64, error) {
	leaving := slices.DeleteFunc(slices.Clone(members), func(m member) bool { return !m.Leaving })
	founded, err := foundCluster(ctx, tx, projectID, leaving[0].ID)
	if err != nil {
		return 0, err
	}
	if members[0].Leaving {
		// The title was that of a signature that has left.
		if err := retitleCluster(ctx, tx, from, members[slices.IndexFunc(members, func(m member) bool { return !m.Leaving })].ID); err != nil {
			return 0, err
		}
	}
	var statements pgx.Batch
	queueHandOver(&statements, from, founded, merges.Leaving(membership(members)))
	// By hash, so that an earlier algorithm's copies go too.
	statements.Queue(`
		UPDATE signatures SET cluster_id = $2, origin_id = NULL, reason = 'A person split it off from cluster ' || $1::bigint || '.'
		WHERE cluster_id = $1 AND encode(hash, 'hex') = ANY($3)`, from, founded, lists.Map(leaving, func(m member) string { return m.Hash }))
	if err := tx.SendBatch(ctx, &statements).Close(); err != nil {
		return 0, err
	}
	return founded, markCurated(ctx, tx, projectID, from, founded)
}
