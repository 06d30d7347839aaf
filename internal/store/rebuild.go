package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/cluster"
)

// Regroup is FinishReclustering for signatures that the same algorithm has placed again.
func (s *Store) Regroup(ctx context.Context, projectID int32, regrouped []Regrouped) error {
	return s.changeResults(ctx, projectID, func(tx pgx.Tx) error {
		// Counting each signature once more gives a cluster whose failures have expired a claim to its id.
		_, err := tx.Exec(ctx, `
			INSERT INTO resignings SELECT project_id, id, id, 1 + (SELECT count(*) FROM attempts WHERE signature_id = s.id AND status = 2)
			FROM signatures s WHERE project_id = $1 AND version = $2 AND placed IS NOT NULL`, projectID, cluster.Version)
		if err != nil {
			return err
		}
		if err := finishReclustering(ctx, tx, projectID, regrouped); err != nil {
			return err
		}
		return voidRememberedIDs(ctx, tx, projectID)
	})
}

// VoidDerived marks all that is derived from a project's runs and issues as out of date, but its clusters.
// Each answer stands until analysis and triage replace it.
func (s *Store) VoidDerived(ctx context.Context, projectID int32) error {
	histories, err := queryColumn[int32](ctx, s, `SELECT id FROM histories WHERE project_id = $1`, projectID)
	for i := 0; i < len(histories) && err == nil; i++ {
		err = s.changeResults(ctx, projectID, func(tx pgx.Tx) error { return relist(ctx, tx, histories[i]) })
	}
	if err != nil {
		return err
	}
	return s.changeResults(ctx, projectID, func(tx pgx.Tx) error {
		// Whatever is read from an issue follows its revision.
		_, err := tx.Exec(ctx, `
			UPDATE issues SET revision = nextval('issue_revisions') WHERE repo_id IN (SELECT id FROM repos WHERE project_id = $1)`, projectID)
		if err != nil {
			return err
		}
		return voidRememberedIDs(ctx, tx, projectID)
	})
}

// IdentityVersion rises whenever ids that a process remembers may have become void.
func (s *Store) IdentityVersion(ctx context.Context, projectID int32) (int, error) {
	return identityVersion(ctx, s, projectID)
}

func identityVersion(ctx context.Context, db querier, projectID int32) (version int, err error) {
	err = db.QueryRow(ctx, `SELECT identity_version FROM projects WHERE id = $1`, projectID).Scan(&version)
	return version, err
}
