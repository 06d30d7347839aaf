package historydb

import (
	"context"

	"github.com/flakeline/flakeline/internal/store"
)

// RunsAt lists the runs whose address or location, without its scheme, query and closing slash, is one of some.
// A run whose address has parameters, as Azure's do, must have no others than those given.
func RunsAt(ctx context.Context, s *store.Store, projectID int32, addresses, parameters []string, limit int) ([]Run, error) {
	return store.All[Run](ctx, s, selectRuns+`
		WHERE r.project_id = $1 AND (
			rtrim(split_part(split_part(split_part(r.url, '://', 2), '#', 1), '?', 1), '/') = ANY($2)
			AND string_to_array(split_part(split_part(r.url, '#', 1), '?', 2), '&') <@ $3
			OR rtrim(split_part(r.location, '://', 2), '/') = ANY($2))
		ORDER BY r.result = 'success', r.started DESC, r.id LIMIT $4`, projectID, store.StorableList(addresses), store.StorableList(parameters), limit)
}

// RunsOfActionsJob lists the runs of a job of GitHub Actions, by its id alone.
func RunsOfActionsJob(ctx context.Context, s *store.Store, projectID int32, id string, limit int) ([]Run, error) {
	return store.All[Run](ctx, s, selectRuns+`WHERE r.project_id = $1 AND split_part(r.url, '/job/', 2) = $2 ORDER BY r.id LIMIT $3`, projectID, store.Storable(id), limit)
}

// NumberedRun is a run with its job as its CI calls it.
type NumberedRun struct {
	ID    int64
	CIJob string
}

// RunsNumbered lists the runs that have one of some build ids.
func RunsNumbered(ctx context.Context, s *store.Store, projectID int32, builds []string) ([]NumberedRun, error) {
	return store.All[NumberedRun](ctx, s, `SELECT id, ci_job FROM runs WHERE project_id = $1 AND build = ANY($2) ORDER BY id DESC`, projectID, store.StorableList(builds))
}
