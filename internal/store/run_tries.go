package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/upload"
	"github.com/flakeline/flakeline/internal/verdict"
)

// uploadedShards lists the named shards of each try of a run's build up to its own, oldest first.
func (s *Store) uploadedShards(ctx context.Context, run Run) ([]verdict.Shards, error) {
	if run.Try <= 1 {
		return nil, nil
	}
	rows, _ := s.pool.Query(ctx, `
		SELECT r.try, p.shard, r.result <> 'success' AND (p.problem <> '' OR p.unfinished <> '' OR EXISTS (
			SELECT FROM attempts WHERE run_id = r.id AND report = p.number AND status = 2 AND NOT retried))
		FROM runs own JOIN runs r ON r.history_id = own.history_id AND r.build = own.build AND r.try <= own.try
		JOIN reports p ON p.run_id = r.id WHERE own.id = $1 AND starts_with(p.version, $2) ORDER BY r.try`, run.ID, upload.Mark)
	var tries []verdict.Shards
	var try, previous int
	var shard string
	var failed bool
	_, err := pgx.ForEachRow(rows, []any{&try, &shard, &failed}, func() error {
		if tries == nil || try != previous {
			tries, previous = append(tries, verdict.Shards{}), try
		}
		if name, shards := upload.ShardOf(shard), tries[len(tries)-1]; name != "" {
			shards[name] = shards[name] || failed
		}
		return nil
	})
	return tries, err
}

// uploadedParts lists what the named legs of a build have sent, by rising try.
func (s *Store) uploadedParts(ctx context.Context, projectID int32, of ci.Run) ([]upload.Part, error) {
	parts, err := queryAll[upload.Part](ctx, s.pool, `
		SELECT DISTINCT r.try, p.leg, p.shard, p.shard_attempt FROM runs r JOIN reports p ON p.run_id = r.id
		WHERE r.project_id = $1 AND r.ci_job = $2 AND r.build = $3 AND p.leg <> '' ORDER BY 1`, projectID, of.Job, of.Build)
	for i := range parts {
		parts[i].Shard = upload.ShardOf(parts[i].Shard)
	}
	return parts, err
}
