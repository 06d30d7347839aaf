package issuedb

import (
	"context"
	"errors"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// Issues are linked to the failures of this long before the newest run, which bounds the work.
const linkedHistory = 400 * 24 * time.Hour

// Catalog returns what linking needs to know of the project's failures.
func Catalog(ctx context.Context, s *store.Store, projectID int32) (c triage.Catalog, err error) {
	first, last, err := historydb.RunSpan(ctx, s, projectID)
	if err != nil || first.IsZero() {
		return c, err
	}
	from := last.Add(-linkedHistory)
	if c.Began = first; from.After(c.Began) {
		c.Began = from
	}
	var errs [5]error
	// A pull request's own fault is not what an issue about the test means.
	c.Hits, errs[0] = store.All[triage.Hit](ctx, s, `
		SELECT cluster_id, test_id, j.name, sum(failures), min(first), max(last)
		FROM (SELECT cluster_id, test_id, history_id, count(*) AS failures, min(started) AS first, max(started) AS last FROM failures
		      WHERE project_id = $1 AND started >= $2 AND cluster_id IS NOT NULL AND finding <> $3 GROUP BY 1, 2, 3) f
		JOIN histories h ON h.id = f.history_id JOIN jobs j ON j.id = h.job_id GROUP BY 1, 2, 3 ORDER BY 1, 2, 3`, projectID, from, ci.Unexplained)
	tests := lists.Map(c.Hits, func(hit triage.Hit) int32 { return hit.Test })
	c.Tests, errs[1] = store.All[triage.Test](ctx, s, `
		SELECT id, suite, name, origin, job_level FROM tests WHERE id = ANY($1) AND NOT job_level ORDER BY id`, lists.SortedSet(tests))
	c.Clusters, errs[2] = clusterdb.Patterns(ctx, s, projectID)
	rows, _ := s.Query(ctx, `
		SELECT j.name, f.cluster_id, f.started, bool_or(s.state = 'broken'), nullif(max(s.until), 'infinity')
		FROM histories h JOIN jobs j ON j.id = h.job_id JOIN states s ON s.history_id = h.id
		JOIN failures f ON f.run_id = s.first_bad_run AND f.test_id = s.test_id
		WHERE h.project_id = $1 AND s.state IN ('broken', 'flaky') AND s.until >= $2 AND f.cluster_id IS NOT NULL GROUP BY 1, 2, 3 ORDER BY 1, 2, 3`, projectID, from)
	c.Onsets, errs[3] = store.Scan(rows, func(o *triage.Onset) []any { return []any{&o.Job, &o.Cluster, &o.At, &o.Broken, store.UTC(&o.Until)} })
	c.Jobs, errs[4] = stableJobNames(ctx, s, projectID)
	return c, errors.Join(errs[:]...)
}

// BuildFailures returns the failures of each of some builds, in all of their tries.
func BuildFailures(ctx context.Context, s *store.Store, projectID int32, builds []triage.Build) (map[triage.Build][]triage.BuildFailure, error) {
	jobs, ids, actionsJobs := make([]string, len(builds)), make([]string, len(builds)), make([]string, len(builds))
	for i, build := range builds {
		jobs[i], ids[i], actionsJobs[i] = store.Storable(build.Job), store.Storable(build.ID), build.ActionsJob
	}
	type row struct {
		Place int
		triage.BuildFailure
	}
	rows, err := store.All[row](ctx, s, `
		SELECT DISTINCT b.place, j.name, r.build, f.cluster_id, f.test_id
		FROM unnest($2::text[], $3::text[], $4::text[]) WITH ORDINALITY AS b (job, build, actions_job, place)
		JOIN runs r ON r.project_id = $1 AND r.build = b.build
			AND CASE WHEN b.job <> '' THEN r.ci_job = b.job ELSE r.url LIKE '%/actions/runs/%' || coalesce('/' || nullif(b.actions_job, ''), '') END
		JOIN histories h ON h.id = r.history_id JOIN jobs j ON j.id = h.job_id
		JOIN failures f ON f.run_id = r.id AND f.cluster_id IS NOT NULL ORDER BY 1, 2, 3, 4, 5`, projectID, jobs, ids, actionsJobs)
	failures := map[triage.Build][]triage.BuildFailure{}
	for _, r := range rows {
		failures[builds[r.Place-1]] = append(failures[builds[r.Place-1]], r.BuildFailure)
	}
	return failures, err
}

// Traces returns the last that was seen of each of some clusters, in each test and job.
func Traces(ctx context.Context, s *store.Store, clusterIDs []int64) (map[int64][]triage.Trace, error) {
	type row struct {
		compact.TestRef
		JobLevel bool
		Suite    string
		triage.Trace
	}
	rows, err := store.All[row](ctx, s, `
		SELECT f.history_id, f.test_id, t.job_level OR t.setup OR t.id = ANY(h.only_failing), t.suite, f.cluster_id, f.last, coalesce(s.state, 'passing'), coalesce(onset.started, s.since, f.last),
		       coalesce(was.state = 'broken', false), f.last, f.history_id
		FROM (SELECT cluster_id, history_id, test_id, max(started) AS last FROM failures
		      WHERE cluster_id = ANY($1) AND finding <> $2 AND signature_id IN (SELECT signature_id FROM cluster_signatures WHERE cluster_id = ANY($1))
		      GROUP BY 1, 2, 3) f
		JOIN tests t ON t.id = f.test_id JOIN histories h ON h.id = f.history_id
		LEFT JOIN states s ON (s.history_id, s.test_id) = (f.history_id, f.test_id) AND s.until = 'infinity'
		LEFT JOIN runs onset ON onset.id = s.first_bad_run
		LEFT JOIN states was ON (was.history_id, was.test_id) = (f.history_id, f.test_id) AND was.since <= f.last AND was.until > f.last`, clusterIDs, ci.Unexplained)
	if err != nil {
		return nil, err
	}
	histories, tests := make([]int32, len(rows)), make([]int32, len(rows))
	for i, r := range rows {
		histories[i], tests[i] = r.HistoryID, r.TestID
	}
	latest, sets, err := latestRuns(ctx, s, lists.SortedSet(histories), lists.SortedSet(tests))
	traces := map[int64][]triage.Trace{}
	for _, r := range rows {
		for _, run := range latest[r.HistoryID] {
			if run.Started.After(r.LastRun) && (r.JobLevel || run.Shown.Cover(r.Suite) || lists.Has(sets[run.RanSet], r.TestID)) {
				r.LastRun = run.Started
			}
		}
		traces[r.Cluster] = append(traces[r.Cluster], r.Trace)
	}
	return traces, err
}

type latestRun struct {
	HistoryID int32
	RanSet    int64
	Shown     ci.Suites
	Started   time.Time
}

// latestRuns looks far enough back to see every shard of a suite that is split across runs.
func latestRuns(ctx context.Context, s *store.Store, histories, tests []int32) (map[int32][]latestRun, historydb.SetsByID, error) {
	runs, err := store.All[latestRun](ctx, s, `
		SELECT h, coalesce(ran_set, 0), shown, max(started) FROM unnest($1::int[]) h
		CROSS JOIN LATERAL (SELECT * FROM runs WHERE history_id = h ORDER BY started DESC LIMIT 30) r GROUP BY 1, 2, 3`, histories)
	if err != nil {
		return nil, nil, err
	}
	byHistory, setIDs, sets := map[int32][]latestRun{}, make([]*int64, len(runs)), historydb.SetsByID{}
	for i, run := range runs {
		byHistory[run.HistoryID], setIDs[i] = append(byHistory[run.HistoryID], run), &run.RanSet
	}
	return byHistory, sets, historydb.ForEachSet(ctx, s, setIDs, func(id int64, members []int32) { sets[id] = lists.Shared(tests, members) })
}
