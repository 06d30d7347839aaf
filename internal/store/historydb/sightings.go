package historydb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// Seen is a stored failure of a cause.
type Seen struct {
	RunID   int64
	TestID  int32
	Started time.Time
}

// FirstSeen has the first stored failure of each of some clusters in a scope's jobs and tests, in all history up to its end.
func FirstSeen(ctx context.Context, s *store.Store, scope Scope, clusterIDs []int64) (map[int64]Seen, error) {
	return seen(ctx, s, scope, clusterIDs, "ASC")
}

// LastSeen is FirstSeen for the last failure.
func LastSeen(ctx context.Context, s *store.Store, scope Scope, clusterIDs []int64) (map[int64]Seen, error) {
	return seen(ctx, s, scope, clusterIDs, "DESC")
}

// failureOfClusterSignature is true of the attempts a that are unfolded failures with the signature and cluster of cs, a row of cluster_signatures.
var failureOfClusterSignature = `a.signature_id = cs.signature_id AND a.status = 2 AND ` + Unfolded("a") + `
	AND cs.cluster_id = CASE WHEN a.rule_id IS NULL THEN (SELECT cluster_id FROM signatures WHERE id = cs.signature_id) ELSE (SELECT cluster_id FROM rules WHERE id = a.rule_id) END`

func seen(ctx context.Context, s *store.Store, scope Scope, clusterIDs []int64, order string) (map[int64]Seen, error) {
	// Each signature's failures are indexed by time.
	rows, _ := s.Query(ctx, `
		SELECT DISTINCT ON (cs.cluster_id) cs.cluster_id, run_id, test_id, started FROM cluster_signatures cs, LATERAL (
			SELECT run_id, test_id, started, id FROM attempts a
			WHERE `+failureOfClusterSignature+` AND a.started <= @to
			  AND (@histories::int[] IS NULL OR a.history_id = ANY(@histories)) AND (@scope_tests::int[] IS NULL OR a.test_id = ANY(@scope_tests))
			ORDER BY a.started `+order+` LIMIT 1) a
		WHERE cs.cluster_id = ANY(@clusters) ORDER BY cs.cluster_id, started `+order+`, id`, scope.args(pgx.NamedArgs{"clusters": clusterIDs}))
	found := map[int64]Seen{}
	var id int64
	var one Seen
	_, err := pgx.ForEachRow(rows, []any{&id, &one.RunID, &one.TestID, store.UTC(&one.Started)}, func() error {
		found[id] = one
		return nil
	})
	return found, err
}

// Spell is a test's trouble in a history from its first bad run on, and a cause that is part of it.
type Spell struct {
	compact.TestRef
	FirstBad, ClusterID int64
	// Onset is the start of FirstBad.
	Onset compact.Time
}

// FirstHits gives each spell the first run in which its cause failed its test, or 0. That is FirstBad if it began with that cause.
func FirstHits(ctx context.Context, s *store.Store, spells []Spell, to time.Time) ([]int64, error) {
	histories, tests := refColumns(lists.Map(spells, func(spell Spell) compact.TestRef { return spell.TestRef }))
	return store.Column[int64](ctx, s, `
		SELECT coalesce((SELECT run_id FROM failures f
		                 WHERE (f.history_id, f.test_id) = (c.history_id, c.test_id) AND f.cluster_id = c.cluster_id AND f.started <= $5
		                   AND f.started >= (SELECT started FROM runs WHERE id = c.first_bad) AND (f.counted OR f.run_id = c.first_bad)
		                 ORDER BY f.started, f.run_id <> c.first_bad, f.run_id LIMIT 1), 0)
		FROM unnest($1::int[], $2::int[], $3::bigint[], $4::bigint[]) WITH ORDINALITY c (history_id, test_id, first_bad, cluster_id, place) ORDER BY place`,
		histories, tests, lists.Map(spells, func(spell Spell) int64 { return spell.FirstBad }), lists.Map(spells, func(spell Spell) int64 { return spell.ClusterID }), to)
}
