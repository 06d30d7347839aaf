package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/verdict/signal"
)

// notPushed leaves out a run r of a pushed branch that is no mainline. A set may name a job of pull requests, but those have no say.
const notPushed = `(NOT h.presubmit OR r.kind IN ('presubmit', 'batch'))`

// Sets lists the project's sets of jobs.
func (s *Store) Sets(ctx context.Context, projectID int32) ([]signal.Set, error) {
	settings, listings, err := s.signalSettings(ctx, projectID)
	return settings.AllSets(listings), err
}

func (s *Store) signalSettings(ctx context.Context, projectID int32) (signal.Settings, []signal.Listing, error) {
	settings, err := readSetting[signal.Settings](ctx, s.pool, projectID, signalSetting)
	if err != nil {
		return settings, nil, err
	}
	listings, err := s.listings(ctx, projectID)
	return settings, listings, err
}

// Signal judges a set, or returns ErrNotFound. An empty name is the default set.
//
// Without a to, the figures end at the newest run. Staleness is then judged at now if that run was
// stored within a day of its start, which an archive's never is.
func (s *Store) Signal(ctx context.Context, project Project, name string, to, now time.Time) (signal.Report, error) {
	return s.signal(ctx, project, name, to, now, tally.Flaky)
}

// SignalVerdict is the set and the verdict of a Signal as of now. Flaky tests have no say in that, and are not read.
func (s *Store) SignalVerdict(ctx context.Context, project Project, name string, now time.Time) (signal.Report, error) {
	report, err := s.signal(ctx, project, name, time.Time{}, now, tally.Broken)
	return signal.Report{Set: report.Set, Go: report.Go}, err
}

func (s *Store) signal(ctx context.Context, project Project, name string, to, now time.Time, mildest tally.Level) (signal.Report, error) {
	settings, listings, err := s.signalSettings(ctx, project.ID)
	if err != nil {
		return signal.Report{}, err
	}
	set, found := settings.Choose(name, listings)
	if !found {
		return signal.Report{}, ErrNotFound
	}
	to = storableTime(to)
	asOf := to
	if to.IsZero() {
		var live bool
		err := s.pool.QueryRow(ctx, `
			SELECT coalesce(max(started), $2), coalesce(bool_or(first_seen < started + interval '1 day'), true)
			FROM (SELECT started, first_seen FROM runs WHERE project_id = $1 ORDER BY started DESC LIMIT 1) newest`, project.ID, now).Scan(&to, &live)
		if err != nil {
			return signal.Report{}, err
		}
		if asOf = to; live && !project.Simulated && now.After(to) {
			asOf = now
		}
	}
	histories, err := queryAll[signal.History](ctx, s.pool, `
		SELECT h.id, j.name, h.branch, h.presubmit, names, last.started
		FROM histories h JOIN jobs j ON j.id = h.job_id
		JOIN (SELECT job_id, array_agg(name) AS names FROM job_names WHERE project_id = $1 GROUP BY 1) n ON n.job_id = j.id
		CROSS JOIN LATERAL (SELECT started FROM runs r WHERE history_id = h.id AND started <= $2 AND `+notPushed+` ORDER BY started DESC LIMIT 1) last
		WHERE h.project_id = $1 ORDER BY h.id`, project.ID, to)
	if err != nil {
		return signal.Report{}, err
	}
	evidence, err := s.signalEvidence(ctx, Scope{ProjectID: project.ID, From: to.Add(-signal.Week), To: to}, set.Members(histories, listings, to), mildest)
	return signal.Decide(set, evidence, to.UTC(), asOf.UTC().Truncate(time.Second)), err
}

func (s *Store) signalEvidence(ctx context.Context, week Scope, members []signal.Member, mildest tally.Level) ([]signal.Evidence, error) {
	evidence, byHistory := make([]signal.Evidence, len(members)), map[int32]*signal.Evidence{}
	week.histories = []int32{}
	for i, member := range members {
		evidence[i].Member, byHistory[member.ID], week.histories = member, &evidence[i], append(week.histories, member.ID)
	}
	selection, err := s.selection(ctx, week)
	if err != nil {
		return nil, err
	}
	if err := s.signalRuns(ctx, selection, byHistory); err != nil {
		return nil, err
	}
	if err := s.signalCollapses(ctx, week, byHistory); err != nil {
		return nil, err
	}
	return evidence, s.signalTests(ctx, week.ProjectID, selection, mildest, byHistory)
}

// signalCollapses marks the jobs whose newest finished run was an outage, or failed every test. One failure alone may be a flake, so that takes two such runs.
func (s *Store) signalCollapses(ctx context.Context, week Scope, byHistory map[int32]*signal.Evidence) error {
	collapsed, err := queryColumn[int32](ctx, s.pool, `
		SELECT h.id FROM unnest($1::int[]) h (id) WHERE (
			SELECT bool_or(place = 1 AND (outage OR all_failed AND (SELECT count(DISTINCT test_id) FROM failures WHERE run_id = r.id) > 1)) OR count(*) FILTER (WHERE all_failed) = 2
			FROM (SELECT id, outage, passed = 0 AND failed > 0 AND NOT passes_unlisted AS all_failed, row_number() OVER (ORDER BY started DESC, id DESC) AS place
			      FROM (SELECT * FROM runs WHERE history_id = h.id AND result IN ('success', 'failure') AND started <= $2 ORDER BY started DESC, id DESC LIMIT 2) r) r)`,
		week.histories, week.To)
	for _, id := range collapsed {
		byHistory[id].Collapsed = true
	}
	return err
}

// signalRuns gives each job its finished runs of the week, and earlier ones if those are too few to show its cadence.
func (s *Store) signalRuns(ctx context.Context, week tally.Selection, byHistory map[int32]*signal.Evidence) error {
	var sparse []int32
	for _, p := range week.Parts {
		runs := make([]signal.Run, 0, len(p.SelectedRuns()))
		for i := p.FirstRun; i < p.EndRun; i++ {
			if r := &p.Runs[i]; r.Result.Conclusive() && (!p.Presubmit || r.Kind.TestsUnmergedCode()) {
				runs = append(runs, signal.Run{Started: r.Started.UTC(), Took: time.Duration(r.Length) * time.Microsecond, Passed: r.Result == ci.Success, Periodic: r.Kind == ci.Periodic})
			}
		}
		if len(runs) < signal.RunsForCadence {
			sparse = append(sparse, p.ID)
		} else {
			byHistory[p.ID].Runs = runs
		}
	}
	const finished = `r.history_id = h.id AND r.result IN ('success', 'failure') AND r.started <= $2 AND ` + notPushed
	rows, _ := s.pool.Query(ctx, `
		SELECT h.id, r.started, greatest(r.finished, r.started), r.result = 'success', r.kind = 'periodic'
		FROM unnest($1::int[]) sparse (id) JOIN histories h USING (id)
		CROSS JOIN LATERAL (SELECT min(started) AS started FROM (SELECT started FROM runs r WHERE `+finished+` ORDER BY started DESC LIMIT $3) r) recent
		JOIN runs r ON `+finished+` AND r.started >= recent.started
		ORDER BY r.started, r.id`, sparse, week.To.UTC(), signal.RunsForCadence)
	var historyID int32
	var run signal.Run
	var ended time.Time
	_, err := pgx.ForEachRow(rows, []any{&historyID, &run.Started, &ended, &run.Passed, &run.Periodic}, func() error {
		run.Took = ended.Sub(run.Started)
		byHistory[historyID].Runs = append(byHistory[historyID].Runs, run)
		return nil
	})
	return err
}
