package store

import (
	"context"

	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster"
)

// FoundTest is the test that an attempt would have if it were stored. ID is 0 where that would be a new one.
type FoundTest struct {
	ID int32
	// NewName means that no report has named it so before.
	NewName bool
}

// FindTests finds the test of each attempt of a run.
func (s *Store) FindTests(ctx context.Context, projectID int32, run ci.Run, attempts []ci.Attempt) ([]FoundTest, error) {
	var names []wantedName
	namer, places, placeOf := newNamer(run, s.NamesOf(projectID)), make([]int, len(attempts)), map[xxh3.Uint128]int{}
	for i := range attempts {
		hash := namer.hash(&attempts[i])
		if _, listed := placeOf[hash]; !listed {
			placeOf[hash], names = len(names), append(names, namer.wanted(&attempts[i], hash))
		}
		places[i] = placeOf[hash]
	}
	if _, _, err := matchNames(ctx, s, projectID, names, map[int32]bool{}); err != nil {
		return nil, err
	}
	// A new name that stands beside another name of its test is a namesake.
	shown := map[int32]int{}
	for _, name := range names {
		shown[name.TestID]++
	}
	found := make([]FoundTest, len(attempts))
	for i, place := range places {
		if name := names[place]; name.ID != 0 || shown[name.TestID] == 1 {
			found[i] = FoundTest{name.TestID, name.ID == 0}
		}
	}
	return found, nil
}

// FindClusters returns the cluster of each signature, or 0 where none is placed.
func (s *Store) FindClusters(ctx context.Context, projectID int32, signatures []cluster.Hash) ([]int64, error) {
	return queryColumn[int64](ctx, s, `
		SELECT coalesce((SELECT cluster_id FROM signatures s WHERE s.project_id = $1 AND s.version = $2 AND s.hash = w.hash), 0)
		FROM unnest($3::bytea[]) WITH ORDINALITY AS w (hash, place) ORDER BY place`, projectID, cluster.Version, hashList(signatures))
}

// FindRun returns the id of a build's latest try, or ErrNotFound.
func (s *Store) FindRun(ctx context.Context, projectID int32, job, build string) (int64, error) {
	found, err := queryOne[struct{ ID int64 }](ctx, s, `
		SELECT r.id FROM job_names n JOIN histories h ON h.job_id = n.job_id JOIN runs r ON r.history_id = h.id
		WHERE n.project_id = $1 AND n.name = $2 AND r.build = $3 ORDER BY r.try DESC LIMIT 1`, projectID, s.StoredName(projectID, job), s.StoredName(projectID, build))
	return found.ID, err
}

// Unjudged reports whether a run's verdict should be waited for: its history has changed since it was last judged. While more
// than a few histories wait, as in a large ingest, only a change to the run, before it, or to a later run of its code counts.
func (s *Store) Unjudged(ctx context.Context, runID int64, few int) (waiting bool, err error) {
	err = s.QueryRow(ctx, `
		SELECT h.judge_from IS NOT NULL AND (h.judge_from <= r.started
			OR r.code <> '' AND EXISTS (SELECT FROM runs WHERE history_id = h.id AND started >= h.judge_from AND code = r.code)
			OR (SELECT count(*) FROM histories WHERE project_id = h.project_id AND judge_from IS NOT NULL) <= $2)
		FROM runs r JOIN histories h ON h.id = r.history_id WHERE r.id = $1`, runID, few).Scan(&waiting)
	return waiting, err
}

// StoredSignature is what blame needs of a signature. It is zero for one that is not stored.
type StoredSignature struct {
	ID int64
	// Group is as in verdict.Occurrence.
	Group int64
}

// FindSignatures returns what is stored of each.
func (s *Store) FindSignatures(ctx context.Context, projectID int32, signatures []cluster.Hash) ([]StoredSignature, error) {
	return queryAll[StoredSignature](ctx, s, `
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
