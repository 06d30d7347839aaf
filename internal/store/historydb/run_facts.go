package historydb

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/report/upload"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
)

// RunFacts loads what a run's verdict needs besides its failures, and what to ask about its gaps. That is zero if it can have none.
func RunFacts(ctx context.Context, s *store.Store, run Run) (verdict.RunFacts, GapQuery, error) {
	facts := verdict.RunFacts{Result: run.Result, Unreadable: run.Unreadable}
	q := GapQuery{Job: run.Job, Branch: run.Branch, Started: run.Started, RunID: run.ID, Pulls: run.Pulls, HeadBranch: run.HeadBranch}
	var ranSet, skippedSet *int64
	var fingerprint string
	// A failure that its runner retried on the spot stopped nothing.
	err := s.QueryRow(ctx, `
		SELECT ARRAY(SELECT unfinished FROM reports p WHERE `+showsUnfinished+` ORDER BY number),
		       ARRAY(SELECT DISTINCT unnest(empty_suites) FROM reports WHERE run_id = r.id ORDER BY 1),
		       (SELECT jsonb_agg(DISTINCT stop) FROM reports, jsonb_array_elements(stops) AS stop WHERE run_id = r.id),
		       fingerprint, ran_set, skipped_set, `+allSkipped+`,
		       coalesce((SELECT min(test_id) FROM attempts WHERE run_id = r.id AND status = 2 AND report > 0 AND (NOT retried OR retry <> own_retry)), 0)
		FROM runs r WHERE id = $1`, run.ID).Scan(&facts.Unfinished, &q.EmptySuites, &q.StoppedSuites, &fingerprint, &ranSet, &skippedSet, &facts.AllSkipped, &q.Failed)
	if err == nil {
		facts.Tries, err = uploadedShards(ctx, s, run)
	}
	facts.PartCancelled = len(upload.CancellationsOf(fingerprint)) > 0
	if err != nil || q.Failed == 0 || skippedSet == nil && len(q.EmptySuites)+len(q.StoppedSuites) == 0 {
		return facts, GapQuery{}, err
	}
	sets, err := ReadSets(ctx, s, []*int64{ranSet, skippedSet})
	if err != nil {
		return facts, GapQuery{}, err
	}
	early, err := earlySkips(ctx, s, run.ID)
	if err != nil {
		return facts, GapQuery{}, err
	}
	q.Ran, q.Skipped = lists.SortedSet(slices.Concat(sets.Members(ranSet), early)), sets.Members(skippedSet)
	return facts, q, nil
}

// showsUnfinished is true of the reports p that show a run r to be unfinished. A green job's log may also hold
// a try that was killed, and then the CI knows better.
const showsUnfinished = `p.run_id = r.id AND p.unfinished <> '' AND NOT (p.from_log AND r.result = 'success')`

// allSkipped is true of a run r that lists tests, and executed none.
const allSkipped = `(r.skipped > 0 AND r.passed + r.failed = 0 AND NOT r.passes_unlisted)`

// redRun spares the many runs r that are plainly green a verdict.
const redRun = `(r.result = 'failure' OR r.result = 'success' AND (r.try > 1 OR r.unreadable > 0 OR ` + allSkipped + ` OR EXISTS (SELECT FROM reports p WHERE ` + showsUnfinished + `)
	OR r.failed > 0 AND EXISTS (SELECT FROM attempts WHERE run_id = r.id AND status = 2 AND (NOT retried OR retry <> own_retry))))`

// MayBeRed keeps those of some runs that are not plainly green.
func MayBeRed(ctx context.Context, s *store.Store, ids []int64) ([]int64, error) {
	return store.Column[int64](ctx, s, `SELECT id FROM runs r WHERE id = ANY($1) AND `+redRun, ids)
}

// uploadedShards lists the named shards of each try of a run's build up to its own, oldest first.
func uploadedShards(ctx context.Context, s *store.Store, run Run) ([]verdict.Shards, error) {
	if run.Try <= 1 {
		return nil, nil
	}
	rows, _ := s.Query(ctx, `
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
