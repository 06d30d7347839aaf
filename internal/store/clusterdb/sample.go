package clusterdb

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// sampledFailures is how many texts can be unpacked and matched while one waits for a page.
const sampledFailures = 5000

// A sample is drawn from this many of the project's newest failures, besides those of the preferred clusters.
const sampleReach = 4 * sampledFailures

// DrawSample lists the failures that curation.Sample chooses.
func DrawSample(ctx context.Context, db store.Querier, projectID int32, preferred []int64) ([]curation.Drawn, error) {
	const columns = `id, started, signature_id, test_id, history_id, coalesce(rule_id, 0), cluster_id`
	drawn, err := store.All[curation.Drawn](ctx, db, `
		(SELECT `+columns+` FROM failures WHERE project_id = $1 AND cluster_id IS NOT NULL ORDER BY started DESC LIMIT $4)
		UNION ALL SELECT f.* FROM cluster_signatures cs, LATERAL (
			SELECT `+columns+` FROM failures WHERE signature_id = cs.signature_id AND cluster_id = cs.cluster_id ORDER BY started DESC LIMIT $3) f
		WHERE cs.cluster_id = ANY($2)`, projectID, preferred, sampledFailures/2, sampleReach)
	return curation.Sample(drawn, preferred, sampledFailures), err
}

// sampleFailures is DrawSample with all that is known of each.
func sampleFailures(ctx context.Context, db store.Querier, projectID int32, preferred []int64) ([]ScannedFailure, error) {
	sample, err := DrawSample(ctx, db, projectID, preferred)
	ids := lists.Map(sample, func(f curation.Drawn) int64 { return f.ID })
	var failures []ScannedFailure
	for batch := range slices.Chunk(ids, ScanBatch) {
		some, err := ScanFailures(ctx, db, `f.id = ANY(@ids)`, pgx.NamedArgs{"ids": batch, "after": 0})
		if err != nil {
			return nil, err
		}
		failures = append(failures, some...)
	}
	return failures, err
}
