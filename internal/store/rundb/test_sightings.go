package rundb

import (
	"context"
	"maps"
	"slices"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/identity"
)

// So many runs on each side of the new ones are looked at: in their own history, and in the others on their branch.
const ownRunsAround, otherRunsAround = 50, 5

// sightingsAround returns the names that were used near the runs just stored, of those tests that had more than one there.
func (b *batch) sightingsAround(ctx context.Context, doubts map[int32]identity.Doubt) ([]identity.Member, sightings, error) {
	var onBranch []int32
	for test, doubt := range doubts {
		if doubt == identity.OnBranch {
			onBranch = append(onBranch, test)
		}
	}
	type reportRow struct {
		identity.Sighting
		Names *int64
	}
	// A job that names no branch, such as a plain folder's, counts as on the mainline if there is only one.
	reports, err := store.All[reportRow](ctx, b.tx, `
		WITH own AS (SELECT history_id AS id, min(started) AS first, max(started) AS last FROM runs WHERE id = ANY($1) GROUP BY 1),
		     wanted AS (
				SELECT *, $3::int AS around FROM own UNION ALL
				SELECT o.id, min(first), max(last), $4::int FROM own JOIN histories h USING (id)
				JOIN histories o ON o.project_id = h.project_id AND o.id <> h.id AND (o.branch = h.branch OR ARRAY[o.branch, h.branch] <@ ARRAY['', $5])
				WHERE cardinality($2::int[]) > 0 AND NOT h.presubmit AND NOT o.presubmit
				  AND EXISTS (SELECT FROM history_tests WHERE history_id = o.id AND test_id = ANY($2)) GROUP BY 1),
		     near AS (SELECT DISTINCT r.id FROM wanted w, LATERAL (
				(SELECT id FROM runs WHERE history_id = w.id AND started < w.first ORDER BY started DESC LIMIT w.around) UNION ALL
				(SELECT id FROM runs WHERE history_id = w.id AND started BETWEEN w.first AND w.last) UNION ALL
				(SELECT id FROM runs WHERE history_id = w.id AND started > w.last ORDER BY started LIMIT w.around)) r)
		SELECT r.id, p.format, r.build, r.started, h.id, coalesce(nullif(h.branch, ''), $5), h.presubmit, r.code, r.commit,
		       ARRAY(SELECT test_id FROM attempts WHERE run_id = r.id AND r.failed > 0 AND report = p.number AND status = 2 AND test_id = ANY($2)), p.name_set
		FROM near JOIN runs r USING (id) JOIN histories h ON h.id = r.history_id, LATERAL (SELECT * FROM reports WHERE run_id = r.id OFFSET 0) p
		WHERE p.name_set IS NOT NULL`, b.runIDs, onBranch, ownRunsAround, otherRunsAround, b.histories.mainlines.Only())
	if err != nil {
		return nil, nil, err
	}
	testOf, err := store.Map[int32, int32](ctx, b.tx, `SELECT id, test_id FROM test_names WHERE test_id = ANY($1)`, slices.Collect(maps.Keys(doubts)))
	if err != nil {
		return nil, nil, err
	}
	bySet, setIDs := map[int64][]*identity.Sighting{}, make([]*int64, len(reports))
	for i := range reports {
		r := &reports[i]
		bySet[*r.Names], setIDs[i] = append(bySet[*r.Names], &r.Sighting), r.Names
	}
	wanted, setsOf, namesUsed := slices.Sorted(maps.Keys(testOf)), map[int32][]int64{}, map[int32]int{}
	err = historydb.ForEachSetIn(ctx, b.tx, historydb.NameSetTable, setIDs, func(set int64, members []int32) {
		for _, name := range lists.Shared(wanted, members) {
			if setsOf[name] = append(setsOf[name], set); len(setsOf[name]) == 1 {
				namesUsed[testOf[name]]++
			}
		}
	})
	seen := sightings{}
	for name, sets := range setsOf {
		for i := 0; i < len(sets) && namesUsed[testOf[name]] > 1; i++ {
			seen[name] = append(seen[name], bySet[sets[i]]...)
		}
	}
	if err != nil || len(seen) == 0 {
		return nil, nil, err
	}
	members, err := queryMembers(ctx, b.tx, `SELECT `+memberColumns+` FROM test_names n WHERE id = ANY($1)`, slices.Collect(maps.Keys(seen)))
	return members, seen, err
}
