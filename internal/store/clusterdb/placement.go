package clusterdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// SignatureExample is a stored signature, as the failure that it is computed from.
type SignatureExample struct {
	ID         int64
	Test, Text string
	// Placed is its position in the order of placing, from 1, and Leader the signature whose
	// cluster it joined. Both are zero until it is placed.
	Placed    int64
	Leader    []byte
	FirstSeen time.Time
}

// PlacedSignatures returns the next signatures after a position in the order of placing.
func PlacedSignatures(ctx context.Context, s *store.Store, projectID int32, after int64, limit int) ([]SignatureExample, error) {
	return store.All[SignatureExample](ctx, s, `
		SELECT id, test, example, placed, leader, first_seen FROM signatures
		WHERE project_id = $1 AND version = $2 AND placed > $3 ORDER BY placed LIMIT $4`, projectID, cluster.Version, after, limit)
}

// UnplacedSignatures returns the signatures to place next, oldest first, after one unless that is zero.
func UnplacedSignatures(ctx context.Context, s *store.Store, projectID int32, after SignatureExample, limit int) ([]SignatureExample, error) {
	return store.All[SignatureExample](ctx, s, `
		SELECT id, test, example, 0, leader, first_seen FROM signatures
		WHERE project_id = $1 AND version = $2 AND placed IS NULL AND ($4::bigint = 0 OR (first_seen, id) > ($3, $4))
		ORDER BY first_seen, id LIMIT $5`, projectID, cluster.Version, after.FirstSeen, after.ID, limit)
}

// SplitGroups returns, by leader, the groups that people have spread over several clusters: the
// first 20 members in each of those, which bounds the work of comparing with them.
func SplitGroups(ctx context.Context, s *store.Store, projectID int32) (map[cluster.Hash][]SignatureExample, error) {
	members, err := store.All[SignatureExample](ctx, s, `
		WITH curated AS (
			SELECT s.id, s.leader, s.cluster_id, row_number() OVER (PARTITION BY s.leader, s.cluster_id ORDER BY s.placed) AS place
			FROM clusters c JOIN signatures s ON s.cluster_id = c.id
			WHERE c.project_id = $1 AND c.curated AND s.version = $2 AND s.placed IS NOT NULL)
		SELECT id, test, example, placed, leader, first_seen FROM signatures
		WHERE id IN (SELECT id FROM curated WHERE place <= 20 AND leader IN (SELECT leader FROM curated GROUP BY 1 HAVING count(DISTINCT cluster_id) > 1))
		ORDER BY placed`, projectID, cluster.Version)
	groups := map[cluster.Hash][]SignatureExample{}
	for _, member := range members {
		groups[cluster.Hash(member.Leader)] = append(groups[cluster.Hash(member.Leader)], member)
	}
	return groups, err
}

// Placed is the decision on one signature.
type Placed struct {
	ID        int64
	Position  int64
	Signature cluster.Signature
	Placement cluster.Placement
	// Beside is the signature whose cluster it joins, or 0 for its leader.
	Beside int64
}

type placementColumns struct {
	ids, positions, besides []int64
	leaders                 [][]byte
	reasons                 []string
}

func (c *placementColumns) add(p Placed) {
	c.ids, c.positions, c.besides = append(c.ids, p.ID), append(c.positions, p.Position), append(c.besides, p.Beside)
	c.leaders, c.reasons = append(c.leaders, p.Placement.Leader[:]), append(c.reasons, store.Storable(p.Placement.Reason))
}

// SavePlacements founds a cluster for each signature that leads, and puts the others with their leaders.
// Their runs are judged again, as an analysis that was under way may have judged them without clusters.
func SavePlacements(ctx context.Context, s *store.Store, projectID int32, placements []Placed) error {
	return s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error {
		var overtaken bool
		err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM signatures WHERE project_id = $1 AND version = $2 AND placed >= $3)`,
			projectID, cluster.Version, placements[0].Position).Scan(&overtaken)
		if err != nil {
			return err
		} else if overtaken { // A dropped connection takes the lock with it, unnoticed.
			return errors.New("another process has placed signatures meanwhile")
		}
		placements, retired, err := rejoinRetired(ctx, tx, projectID, placements)
		if err != nil {
			return err
		}
		var leading, following placementColumns
		var titles, patterns []string
		var generic []bool
		for _, p := range placements {
			if p.Placement.Leader != p.Signature.Hash || slices.Contains(retired, p.Beside) {
				following.add(p)
				continue
			}
			leading.add(p)
			titles, patterns, generic = append(titles, store.Storable(p.Signature.Title)), append(patterns, store.Storable(p.Signature.Pattern)), append(generic, p.Signature.Generic)
		}
		var statements pgx.Batch
		statements.Queue(`
			WITH founded AS (
				INSERT INTO clusters (project_id, title, pattern, generic)
				SELECT $1, title, pattern, generic FROM unnest($6::text[], $7::text[], $8::bool[]) WITH ORDINALITY c (title, pattern, generic, place) ORDER BY place
				RETURNING id)
			UPDATE signatures s SET placed = p.placed, leader = p.leader, reason = p.reason, cluster_id = c.id
			FROM unnest($2::bigint[], $3::bigint[], $4::bytea[], $5::text[]) WITH ORDINALITY p (id, placed, leader, reason, place)
			JOIN (SELECT id, row_number() OVER (ORDER BY id) AS place FROM founded) c USING (place) WHERE s.id = p.id`,
			projectID, leading.ids, leading.positions, leading.leaders, leading.reasons, titles, patterns, generic)
		statements.Queue(`
			UPDATE signatures s SET placed = p.placed, leader = p.leader, reason = p.reason,
				(cluster_id, origin_id) = (SELECT cluster_id, origin_id FROM signatures WHERE id = coalesce(nullif(p.beside, 0),
					(SELECT id FROM signatures WHERE project_id = s.project_id AND version = s.version AND hash = p.leader)))
			FROM unnest($1::bigint[], $2::bigint[], $3::bytea[], $4::text[], $5::bigint[]) p (id, placed, leader, reason, beside) WHERE s.id = p.id`,
			following.ids, following.positions, following.leaders, following.reasons, following.besides)
		statements.Queue(`
			UPDATE histories h SET judge_from = hit.started
			FROM (SELECT history_id, min(started) AS started FROM attempts WHERE status = 2 AND signature_id = ANY($1) GROUP BY 1) hit
			WHERE h.id = hit.history_id AND (h.judge_from IS NULL OR h.judge_from > hit.started)`, append(leading.ids, following.ids...))
		if err := tx.SendBatch(ctx, &statements).Close(); err != nil {
			return err
		}
		if err := inheritDecisions(ctx, tx, projectID, placements); err != nil || len(retired) == 0 {
			return err
		}
		return dropRejoined(ctx, tx, retired)
	})
}

// inheritDecisions puts new variants under the decisions on the signatures that they have joined.
func inheritDecisions(ctx context.Context, tx pgx.Tx, projectID int32, placements []Placed) error {
	book, err := openDecisions(ctx, tx, projectID)
	if err != nil || len(book.of) == 0 {
		return err
	}
	besides, err := store.Map[int64, string](ctx, tx, `SELECT id, encode(hash, 'hex') FROM signatures WHERE id = ANY($1)`,
		lists.Map(placements, func(p Placed) int64 { return p.Beside }))
	if err != nil {
		return err
	}
	for _, p := range placements {
		book.inherit(part{Hash: p.Signature.Hash.String()}, book.of[part{Hash: cmp.Or(besides[p.Beside], p.Placement.Leader.String())}])
	}
	return book.save(ctx)
}

// RefreshStatistics lets the planner know of a large load at once. Autovacuum would take a minute,
// and a private Postgres may not live that long.
func RefreshStatistics(ctx context.Context, s *store.Store) error {
	_, err := s.Exec(ctx, `ANALYZE (SKIP_LOCKED) jobs, histories, tests, history_tests, clusters, states,
		runs (id, project_id, history_id, started), signatures (id, project_id, version, placed, cluster_id),
		attempts (run_id, project_id, history_id, test_id, started, status, signature_id, rule_id, finding, counted), test_names (project_id, test_id)`)
	return err
}

// WhilePlacing runs work while nobody else puts the project's signatures in clusters.
func WhilePlacing(ctx context.Context, s *store.Store, projectID int32, work func() error) error {
	return s.WithLock(ctx, fmt.Sprint("place ", projectID), work)
}

// FindClusters returns the cluster of each signature, or 0 where none is placed.
func FindClusters(ctx context.Context, s *store.Store, projectID int32, signatures []cluster.Hash) ([]int64, error) {
	return store.Column[int64](ctx, s, `
		SELECT coalesce((SELECT cluster_id FROM signatures s WHERE s.project_id = $1 AND s.version = $2 AND s.hash = w.hash), 0)
		FROM unnest($3::bytea[]) WITH ORDINALITY AS w (hash, place) ORDER BY place`, projectID, cluster.Version, hashList(signatures))
}

// StoredSignature is what blame needs of a signature. It is zero for one that is not stored.
type StoredSignature struct {
	ID int64
	// Group is as in verdict.Occurrence.
	Group int64
}

// FindSignatures returns what is stored of each.
func FindSignatures(ctx context.Context, s *store.Store, projectID int32, signatures []cluster.Hash) ([]StoredSignature, error) {
	return store.All[StoredSignature](ctx, s, `
		SELECT coalesce(s.id, 0), CASE WHEN s.curated THEN s.cluster_id ELSE 0 END FROM unnest($3::bytea[]) WITH ORDINALITY AS w (hash, place)
		LEFT JOIN LATERAL (SELECT * FROM signatures WHERE project_id = $1 AND version = $2 AND hash = w.hash LIMIT 1) s ON true
		ORDER BY place`, projectID, cluster.Version, hashList(signatures))
}

func hashList(signatures []cluster.Hash) [][]byte {
	hashes := make([][]byte, len(signatures))
	for i := range signatures {
		hashes[i] = signatures[i][:]
	}
	return hashes
}
