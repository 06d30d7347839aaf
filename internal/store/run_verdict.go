package store

import (
	"context"
	"slices"

	"github.com/flakeline/flakeline/internal/api/wire"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/upload"
	"github.com/flakeline/flakeline/internal/util/contain"
	"github.com/flakeline/flakeline/internal/verdict"
)

// BlamedFailure is a failure with its blame.
type BlamedFailure struct {
	Failure
	Accusation verdict.Accusation
}

func (f BlamedFailure) gated() verdict.GatedFailure {
	return verdict.GatedFailure{Retried: f.Retried, Blame: f.Accusation.Blame}
}

// Stands reports whether it keeps its run from passing.
func (f BlamedFailure) Stands() bool { return f.gated().Stands() }

// RunVerdict is a run's verdict, with the failures that it rests on.
type RunVerdict struct {
	verdict.Gate
	Failures []BlamedFailure
}

type verdictKey int64

// RunVerdict loads what verdict.Decide needs of a stored run. It is the only way to a stored run's verdict.
func (s *Store) RunVerdict(ctx context.Context, projectID int32, run Run) (RunVerdict, error) {
	// A pull request's page asks for its blockers, and then again for each run.
	return pinned(ctx, verdictKey(run.ID), func() (v RunVerdict, err error) {
		facts, err := s.runFacts(ctx, projectID, run)
		if err != nil {
			return v, err
		}
		if facts.Tries, err = s.uploadedShards(ctx, run); err != nil {
			return v, err
		}
		failures, err := s.Failures(ctx, ScopeOf(projectID, run), FailureFilter{RunID: run.ID, Limit: wire.MostCheckedFailures + 1})
		if err != nil {
			return v, err
		}
		facts.TooMany = len(failures) > wire.MostCheckedFailures
		facts.MainlineOutage = !run.Presubmit && slices.ContainsFunc(failures, func(f Failure) bool { return f.Finding == ci.InOutage })
		accusations, err := s.BlameFailures(ctx, projectID, failures)
		if err != nil {
			return v, err
		}
		gated := make([]verdict.GatedFailure, len(failures))
		for i, failure := range failures {
			v.Failures = append(v.Failures, BlamedFailure{failure, accusations[i]})
			gated[i] = v.Failures[i].gated()
		}
		v.Gate = verdict.Decide(facts, gated)
		return v, nil
	})
}

func (s *Store) runFacts(ctx context.Context, projectID int32, run Run) (verdict.RunFacts, error) {
	facts := verdict.RunFacts{Result: run.Result, Unreadable: run.Unreadable}
	q := GapQuery{Job: run.Job, Branch: run.Branch, Started: run.Started, RunID: run.ID, Pulls: run.Pulls, HeadBranch: run.HeadBranch}
	var ranSet, skippedSet *int64
	var fingerprint string
	// A failure that its runner retried on the spot stopped nothing.
	err := s.pool.QueryRow(ctx, `
		SELECT ARRAY(SELECT unfinished FROM reports p WHERE `+showsUnfinished+` ORDER BY number),
		       ARRAY(SELECT DISTINCT unnest(empty_suites) FROM reports WHERE run_id = r.id ORDER BY 1),
		       (SELECT jsonb_agg(DISTINCT stop) FROM reports, jsonb_array_elements(stops) AS stop WHERE run_id = r.id),
		       fingerprint, ran_set, skipped_set, `+allSkipped+`,
		       coalesce((SELECT min(test_id) FROM attempts WHERE run_id = r.id AND status = 2 AND report > 0 AND (NOT retried OR retry <> own_retry)), 0)
		FROM runs r WHERE id = $1`, run.ID).Scan(&facts.Unfinished, &q.EmptySuites, &q.StoppedSuites, &fingerprint, &ranSet, &skippedSet, &facts.AllSkipped, &q.Failed)
	facts.PartCancelled = len(upload.CancellationsOf(fingerprint)) > 0
	if err != nil || q.Failed == 0 || skippedSet == nil && len(q.EmptySuites)+len(q.StoppedSuites) == 0 {
		return facts, err
	}
	sets, err := readSets(ctx, s.pool, []*int64{ranSet, skippedSet})
	if err != nil {
		return facts, err
	}
	early, err := s.earlySkips(ctx, run.ID)
	if err != nil {
		return facts, err
	}
	q.Ran, q.Skipped = sortedSet(slices.Concat(sets.members(ranSet), early)), sets.members(skippedSet)
	facts.Gaps, err = s.Gaps(ctx, projectID, q)
	return facts, err
}

// showsUnfinished is true of the reports p that show a run r to be unfinished. A green job's log may also hold
// a try that was killed, and then the CI knows better.
const showsUnfinished = `p.run_id = r.id AND p.unfinished <> '' AND NOT (p.from_log AND r.result = 'success')`

// allSkipped is true of a run r that lists tests, and executed none.
const allSkipped = `(r.skipped > 0 AND r.passed + r.failed = 0 AND NOT r.passes_unlisted)`

// RedRun is a run that failed, or that does not pass though its CI is content.
type RedRun struct {
	Run
	Verdict RunVerdict
}

// RedRuns picks those from runs, in their order. It judges so many at once.
func (s *Store) RedRuns(ctx context.Context, projectID int32, runs []Run, atOnce int) ([]RedRun, error) {
	ids := make([]int64, len(runs))
	for i, run := range runs {
		ids[i] = run.ID
	}
	ids, err := queryColumn[int64](ctx, s.pool, `SELECT id FROM runs r WHERE id = ANY($1) AND `+mayBeRed, ids)
	if err != nil {
		return nil, err
	}
	var red []RedRun
	for _, run := range runs {
		if slices.Contains(ids, run.ID) {
			red = append(red, RedRun{Run: run})
		}
	}
	group, ctx := contain.NewGroup(ctx, atOnce)
	for i := range red {
		group.Go(func() (err error) {
			red[i].Verdict, err = s.RunVerdict(ctx, projectID, red[i].Run)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(red, func(r RedRun) bool { return r.Result == ci.Success && r.Verdict.Passes }), nil
}

// mayBeRed spares the many runs r that are plainly green a verdict.
const mayBeRed = `(r.result = 'failure' OR r.result = 'success' AND (r.try > 1 OR r.unreadable > 0 OR ` + allSkipped + ` OR EXISTS (SELECT FROM reports p WHERE ` + showsUnfinished + `)
	OR r.failed > 0 AND EXISTS (SELECT FROM attempts WHERE run_id = r.id AND status = 2 AND (NOT retried OR retry <> own_retry))))`
