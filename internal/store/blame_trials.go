package store

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/identity"
)

// Blame reads about this many recent runs, shared among the histories that matter.
const trialsInAll, fewestTrialsOfAHistory, mostTrialsOfAHistory = 1200, 20, 200

// inquiry loads other runs as evidence on one.
type inquiry struct {
	store     *Store
	projectID int32
	rules     identity.Jobs
	view      verdict.Viewpoint
	run       *verdict.Trial
	// trials are by run, and recent holds the latest earlier runs of each history that has been read.
	trials map[int64]*trial
	recent map[int32][]*trial
}

type trial struct {
	verdict.Trial
	verdict.Coverage
	subject verdict.Subject
	// namesBranch is false if neither its CI nor a job rule does.
	namesBranch bool
	// ranSet is 0 for none.
	ranSet int64
}

func (s *Store) newInquiry(ctx context.Context, projectID int32) (q *inquiry, err error) {
	q = &inquiry{store: s, projectID: projectID, trials: map[int64]*trial{}, recent: map[int32][]*trial{}}
	if q.view.Mainlines, err = s.Mainlines(ctx, projectID); err != nil {
		return nil, err
	}
	q.rules, err = jobRulesOf(ctx, s.pool, projectID)
	return q, err
}

func (q *inquiry) ofStoredRun(ctx context.Context, runID int64) error {
	found, err := q.readTrials(ctx, `runs r`, `r.id = @id`, pgx.NamedArgs{"id": runID})
	if err != nil {
		return err
	} else if len(found) == 0 {
		return ErrNotFound
	}
	own := found[0]
	q.view.Subject, q.view.NamesBase = own.subject, own.subject.Presubmit && !own.subject.Pushed && own.namesBranch
	q.run, own.Side = &own.Trial, q.view.Own()
	return nil
}

// loadRecent reads the latest runs of those histories that it has not read yet.
func (q *inquiry) loadRecent(ctx context.Context, histories []int32) error {
	histories = slices.DeleteFunc(sortedSet(histories), func(id int32) bool { return q.recent[id] != nil })
	if len(histories) == 0 {
		return nil
	}
	for _, id := range histories {
		q.recent[id] = []*trial{}
	}
	at := q.run.Link.Started
	found, err := q.readTrials(ctx, `unnest(@histories::int[]) w (id) CROSS JOIN LATERAL (
		SELECT * FROM runs WHERE history_id = w.id AND started BETWEEN @from AND @at AND result IN ('success', 'failure') AND id <> @run
		ORDER BY started DESC LIMIT @limit) r`, `true`, pgx.NamedArgs{"histories": histories, "from": at.Add(-verdict.BlameLookBack), "at": at,
		"run": q.run.Link.RunID, "limit": min(mostTrialsOfAHistory, max(fewestTrialsOfAHistory, trialsInAll/len(q.recent)))})
	for _, t := range found {
		q.recent[t.History] = append(q.recent[t.History], q.keep(t))
	}
	return err
}

// loadRuns reads those runs that it has not read yet.
func (q *inquiry) loadRuns(ctx context.Context, ids []int64) error {
	slices.Sort(ids)
	if ids = slices.DeleteFunc(slices.Compact(ids), func(id int64) bool { return q.trials[id] != nil }); len(ids) == 0 {
		return nil
	}
	found, err := q.readTrials(ctx, `runs r`, `r.id = ANY(@ids)`, pgx.NamedArgs{"ids": ids})
	for _, t := range found {
		q.keep(t)
	}
	return err
}

// keep returns the one trial of a run, as blame tells runs apart by their addresses.
func (q *inquiry) keep(t *trial) *trial {
	if q.trials[t.Link.RunID] == nil {
		t.Side = q.view.SideOf(t.subject)
		t.Nearest, q.trials[t.Link.RunID] = q.view.IsNearest(t.subject), t
	}
	return q.trials[t.Link.RunID]
}

func (q *inquiry) ownRuns() (ids []int64) {
	for id, t := range q.trials {
		if t.Side == verdict.OwnChange {
			ids = append(ids, id)
		}
	}
	return ids
}

// readTrials takes SQL that gives runs as r.
func (q *inquiry) readTrials(ctx context.Context, from, where string, args pgx.NamedArgs) (trials []*trial, err error) {
	batch := lookUps()
	batch.Queue(`
		SELECT r.id, j.name, r.build, r.repo, r.url, r.started, r.commit, r.outage, h.id, h.presubmit, h.branch, `+changeColumns+`,
		       r.kind, r.ci_job, r.branch, r.result, r.job_failure, r.passes_unlisted, r.shown, coalesce(r.ran_set, 0)
		FROM `+from+` JOIN histories h ON h.id = r.history_id JOIN jobs j ON j.id = h.job_id WHERE `+where, args).Query(func(rows pgx.Rows) error {
		var t trial
		var started time.Time
		var kind, ciJob, ciBranch, result string
		_, err := pgx.ForEachRow(rows, []any{&t.Link.RunID, &t.Link.Job, &t.Link.Build, &t.Link.Repo, &t.Link.URL, &started, &t.Link.Commit, &t.Outage,
			&t.History, &t.subject.Presubmit, &t.subject.Branch, &t.Change.Pulls, &t.Change.Branch, &t.Change.Heads,
			&kind, &ciJob, &ciBranch, &result, &t.JobFailure, &t.PassesUnlisted, (*string)(&t.Shown), &t.ranSet}, func() error {
			if ciBranch == "" {
				_, ciBranch = q.rules.Apply(ciJob, "")
			}
			t.Link.Started, t.Result, t.Batch, t.namesBranch = started, ci.Result(result), ci.Kind(kind) == ci.Batch, ciBranch != ""
			t.subject.Job, t.subject.Repo, t.subject.Commit, t.subject.Change = t.Link.Job, t.Link.Repo, t.Link.Commit, t.Change
			t.subject.Unnamed, t.subject.Pushed = !t.subject.Presubmit && !t.namesBranch, t.subject.Presubmit && !ci.Kind(kind).TestsUnmergedCode()
			trials = append(trials, new(t))
			return nil
		})
		return err
	})
	return trials, q.store.pool.SendBatch(ctx, batch).Close()
}
