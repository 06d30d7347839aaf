package query

import (
	"context"
	"time"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/verdict/compact"
	"github.com/flakeline/flakeline/internal/verdict/signal"
)

// Sets lists the project's sets of jobs.
func (q *Reader) Sets(ctx context.Context, projectID int32) ([]signal.Set, error) {
	settings, listings, err := historydb.SignalSettings(ctx, q.Store, projectID)
	return settings.AllSets(listings), err
}

// Signal judges a set, or returns ErrNotFound. An empty name is the default set.
//
// Without a to, the figures end at the newest run. Staleness is then judged at now if that run was
// stored within a day of its start, which an archive's never is.
func (q *Reader) Signal(ctx context.Context, project store.Project, name string, to, now time.Time) (signal.Report, error) {
	return q.signal(ctx, project, name, to, now, compact.Flaky)
}

// SignalVerdict is the set and the verdict of a Signal as of now. Flaky tests have no say in that, and are not read.
func (q *Reader) SignalVerdict(ctx context.Context, project store.Project, name string, now time.Time) (signal.Report, error) {
	report, err := q.signal(ctx, project, name, time.Time{}, now, compact.Broken)
	return signal.Report{Set: report.Set, Go: report.Go}, err
}

func (q *Reader) signal(ctx context.Context, project store.Project, name string, to, now time.Time, mildest compact.Level) (signal.Report, error) {
	settings, listings, err := historydb.SignalSettings(ctx, q.Store, project.ID)
	if err != nil {
		return signal.Report{}, err
	}
	set, found := settings.Choose(name, listings)
	if !found {
		return signal.Report{}, store.ErrNotFound
	}
	to = store.StorableTime(to)
	asOf := to
	if to.IsZero() {
		var live bool
		to, live, err = historydb.NewestRun(ctx, q.Store, project.ID, now)
		if err != nil {
			return signal.Report{}, err
		}
		if asOf = to; live && !project.Simulated && now.After(to) {
			asOf = now
		}
	}
	histories, err := historydb.SignalHistories(ctx, q.Store, project.ID, to)
	if err != nil {
		return signal.Report{}, err
	}
	evidence, err := q.signalEvidence(ctx, historydb.Scope{ProjectID: project.ID, From: to.Add(-signal.Week), To: to}, set.Members(histories, listings, to), mildest)
	return signal.Decide(set, evidence, to.UTC(), asOf.UTC().Truncate(time.Second)), err
}

func (q *Reader) signalEvidence(ctx context.Context, week historydb.Scope, members []signal.Member, mildest compact.Level) ([]signal.Evidence, error) {
	evidence, byHistory := make([]signal.Evidence, len(members)), map[int32]*signal.Evidence{}
	week.Histories = []int32{}
	for i, member := range members {
		evidence[i].Member, byHistory[member.ID], week.Histories = member, &evidence[i], append(week.Histories, member.ID)
	}
	selection, err := q.selection(ctx, week)
	if err != nil {
		return nil, err
	}
	if err := q.signalRuns(ctx, selection, byHistory); err != nil {
		return nil, err
	}
	collapsed, err := historydb.Collapsed(ctx, q.Store, week)
	if err != nil {
		return nil, err
	}
	for _, id := range collapsed {
		byHistory[id].Collapsed = true
	}
	return evidence, q.signalTests(ctx, week.ProjectID, selection, mildest, byHistory)
}

// signalRuns gives each job its finished runs of the week, and earlier ones if those are too few to show its cadence.
func (q *Reader) signalRuns(ctx context.Context, week tally.Selection, byHistory map[int32]*signal.Evidence) error {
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
	return historydb.EachRecentRun(ctx, q.Store, sparse, week.To.UTC(), func(id int32, run signal.Run) { byHistory[id].Runs = append(byHistory[id].Runs, run) })
}

// SetStates has the state of each set that has jobs.
func (q *Reader) SetStates(ctx context.Context, project store.Project, now time.Time) (states []bot.SetState, err error) {
	sets, err := q.Sets(ctx, project.ID)
	for _, set := range sets {
		report, err := q.Signal(ctx, project, set.Name, time.Time{}, now)
		if err != nil {
			return nil, err
		}
		if len(report.Jobs) > 0 {
			states = append(states, report.Alert())
		}
	}
	return states, err
}
