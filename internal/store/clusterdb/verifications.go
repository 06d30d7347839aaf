package clusterdb

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/verdict/proof"
)

// A cluster keeps this many verifications, the latest.
const keptVerifications = 20

// AddVerification stores one as coming after every stored run.
func AddVerification(ctx context.Context, s *store.Store, projectID int32, clusterID int64, v proof.Verification) error {
	return pgx.BeginFunc(ctx, s, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `
			WITH dropped AS (DELETE FROM verifications WHERE id IN (SELECT id FROM verifications WHERE cluster_id = $1 ORDER BY id DESC OFFSET $6))
			INSERT INTO verifications (cluster_id, at, after_run, passes, outcome, commit) SELECT $1, $2, coalesce(max(id), 0), $3, $4, $5 FROM runs`,
			clusterID, v.At, v.Passes, v.Outcome, v.Commit, keptVerifications-1)
		if err != nil {
			return err
		}
		return store.Audit(ctx, tx, projectID, store.ClusterChange("verify", clusterID, fmt.Sprintf("%s, after %d good repeats", v.Outcome, v.Passes)))
	})
}

// Verifications has those of each of some clusters up to a time, oldest first.
func Verifications(ctx context.Context, s *store.Store, clusterIDs []int64, to time.Time) (map[int64][]proof.Verification, error) {
	rows, _ := s.Query(ctx, `
		SELECT cluster_id, at, after_run, passes, outcome, commit FROM verifications WHERE cluster_id = ANY($1) AND at <= $2 ORDER BY id`, clusterIDs, to)
	found := map[int64][]proof.Verification{}
	var cluster int64
	var v proof.Verification
	_, err := pgx.ForEachRow(rows, []any{&cluster, store.UTC(&v.At), &v.AfterRun, &v.Passes, &v.Outcome, &v.Commit}, func() error {
		found[cluster] = append(found[cluster], v)
		return nil
	})
	return found, err
}
