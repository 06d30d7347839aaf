package clusterdb

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// effectsOf says what would change if the sides, which need only their clusters and decisions, were one cluster.
func effectsOf(ctx context.Context, db store.Querier, sides []curation.Side) ([]curation.Effect, error) {
	var issues []int64
	for _, side := range sides {
		issues = lists.AppendNew(issues, side.Rejected...)
	}
	for i := range sides {
		side := &sides[i]
		if side.Review != curation.Approved && len(issues) == 0 {
			continue
		}
		err := db.QueryRow(ctx, `
			SELECT ARRAY(SELECT issue_id FROM issue_links WHERE cluster_id = $1 AND covers), EXISTS (
				SELECT FROM bot_log l JOIN clusters c USING (project_id) WHERE c.id = $1 AND l.key IS NOT NULL AND l.action IN ('file', 'comment') AND l.outcome = 'done'
				AND l.at >= $2 AND l.signatures && ARRAY(SELECT hash FROM cluster_signatures WHERE cluster_id = $1))`, side.Cluster, side.Reviewed).Scan(&side.Covering, &side.Filed)
		if err != nil {
			return nil, err
		}
	}
	names, err := store.Map[int64, string](ctx, db, `SELECT i.id, r.name || '#' || i.number FROM issues i JOIN repos r ON r.id = i.repo_id WHERE i.id = ANY($1)`, issues)
	return curation.Effects(sides, names, time.Now()), err
}

// mergeEffects says what merging others into a cluster would change.
func mergeEffects(ctx context.Context, tx pgx.Tx, projectID int32, into int64, others []int64) ([]curation.Effect, error) {
	decisions, err := ClusterDecisions(ctx, tx, projectID)
	if err != nil {
		return nil, err
	}
	titles, err := store.Map[int64, string](ctx, tx, `
		SELECT id, name FROM clusters WHERE id = ANY($1) AND name <> (SELECT coalesce(name, title) FROM clusters WHERE id = $2)`, others, into)
	if err != nil {
		return nil, err
	}
	return effectsOf(ctx, tx, lists.Map(append([]int64{into}, others...), func(id int64) curation.Side {
		return curation.Side{Cluster: id, Decisions: decisions[id], LostTitle: titles[id]}
	}))
}

// ruleEffects says what would change once the rules, as the transaction has left them, were applied. Before is a sample of the failures
// and book their decisions, both from before the change. A failure that the sample lacks still takes its decisions along.
// Reworded are the clusters whose rule has got other conditions.
func ruleEffects(ctx context.Context, book *decisionBook, before []ScannedFailure, reworded []int64) (effects []curation.Effect, err error) {
	rules, err := Rules(ctx, book.db, book.projectID)
	if err != nil {
		return nil, err
	}
	claim := Claimer(rules)
	// By the cluster that they would be in, and then by the one that they are in.
	flows := map[int64]map[int64][]part{}
	emptied := map[int64]bool{}
	for _, f := range before {
		to := f.Home
		if rule := claim(f.Failure); rule.ID != 0 {
			to = rule.ClusterID
		}
		if flows[to] == nil {
			flows[to] = map[int64][]part{}
		}
		flows[to][f.ClusterID] = append(flows[to][f.ClusterID], f.part())
		emptied[f.ClusterID] = true
	}
	for id := range flows {
		delete(emptied, id)
	}
	titled, err := store.All[struct {
		ID    int64
		Title string
	}](ctx, book.db, `SELECT id, name FROM clusters WHERE id = ANY($1) AND name IS NOT NULL ORDER BY id`, slices.AppendSeq(slices.Clone(reworded), maps.Keys(emptied)))
	if err != nil {
		return nil, err
	}
	for _, c := range titled {
		if arriving := flows[c.ID]; emptied[c.ID] {
			effects = append(effects, curation.Emptied(c.ID, c.Title))
		} else if len(arriving) > 0 && arriving[c.ID] == nil {
			effects = append(effects, curation.Refilled(c.ID, c.Title))
		}
	}
	for _, to := range slices.Sorted(maps.Keys(flows)) {
		sides := lists.Map(slices.Sorted(maps.Keys(flows[to])), func(from int64) curation.Side {
			return curation.Side{Cluster: from, Decisions: book.join(flows[to][from])}
		})
		if len(sides) < 2 {
			continue
		}
		some, err := effectsOf(ctx, book.db, sides)
		if err != nil {
			return nil, err
		}
		effects = append(effects, some...)
	}
	return effects, nil
}

// decidedClusters lists, in order, those that have a person's title or another decision in force.
func decidedClusters(ctx context.Context, db store.Querier, projectID int32) ([]int64, error) {
	return store.Column[int64](ctx, db, `
		SELECT id FROM clusters WHERE project_id = $1 AND successor_id IS NULL
		AND (name IS NOT NULL OR muted_until > now() OR review <> '' OR id IN (SELECT cluster_id FROM link_decisions)) ORDER BY id`, projectID)
}
