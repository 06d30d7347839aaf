package web

import (
	"context"
	"net/http"
	"time"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// A window of the grid in which every cell has failed still makes a page of under 500 kB.
const gridRuns, gridRows = 50, 50

type jobRow struct {
	query.JobCounts
	Strip strip
}

func (s *site) jobs(r *http.Request, p *page) (any, error) {
	p.Title, p.Section = "Jobs", "jobs"
	skip, err := p.skip()
	if err != nil {
		return nil, err
	}
	jobs, err := s.query.Jobs(r.Context(), p.Scope)
	if err != nil {
		return nil, err
	}
	jobs = first(jobs[min(skip, len(jobs)):], pageSize+1).Rows
	results, err := historydb.LatestResults(r.Context(), s.store, p.Scope, lists.Map(jobs, func(j query.JobCounts) int32 { return j.ID }), listStripRuns)
	return skipping(p, lists.Map(jobs, func(j query.JobCounts) jobRow { return jobRow{j, newStrip(results[j.ID], 0, listStripRuns)} }), skip), err
}

type jobData struct {
	historydb.Job
	// Counts is nil if it did not run in the window.
	Counts  *query.JobCounts
	Runs    chart
	Lengths *chart
	Grid    query.Grid
	// First and Last number the grid's rows. The rest are the addresses of its other windows, or empty.
	First, Last                 int
	Newest, Older, Above, Below string
}

func (s *site) job(r *http.Request, p *page) (any, error) {
	id, err := idOf(r, 32)
	if err != nil {
		return nil, err
	}
	var d jobData
	if d.Job, err = historydb.GetJob(r.Context(), s.store, p.Project.ID, int32(id)); err != nil {
		return nil, err
	}
	p.Title, p.Section, p.Scope = d.Name, "jobs", p.Scope.OfJob(d.ID)
	err = query.Together(r.Context(),
		func(ctx context.Context) error { return s.grid(ctx, p, &d) },
		func(ctx context.Context) error { return s.noteIfIdle(ctx, p) },
		func(ctx context.Context) error {
			counts, err := s.query.Jobs(ctx, p.Scope)
			if len(counts) > 0 {
				d.Counts = &counts[0]
			}
			return err
		},
		func(ctx context.Context) error {
			days, err := historydb.RunsByDay(ctx, s.store, p.Scope)
			d.Runs, d.Lengths = runChart(p.Scope, days), runLengthChart(p.Scope, days)
			return err
		})
	return d, err
}

func (s *site) grid(ctx context.Context, p *page, d *jobData) error {
	skip, err := p.skip()
	if err != nil {
		return err
	}
	before, err := p.after()
	if err != nil {
		return err
	}
	if d.Grid, err = s.query.Grid(ctx, p.Scope, d.Job, historydb.GridWindow{Query: p.Query.Get("q"), BeforeRun: before, Runs: gridRuns, Skip: skip, Rows: gridRows}); err != nil {
		return err
	}
	d.First, d.Last = skip+1, skip+len(d.Grid.Rows)
	if before != 0 {
		d.Newest = p.With("after", "", "skip", "")
	}
	if d.Grid.OlderRuns {
		d.Older = p.With("after", d.Grid.Runs[gridRuns-1].ID, "skip", "")
	}
	if skip > 0 {
		d.Above = p.With("skip", max(0, skip-gridRows))
	}
	if d.Last < d.Grid.Tests {
		d.Below = p.With("skip", d.Last)
	}
	return nil
}

// dayOfRuns heads the columns of one day.
type dayOfRuns struct {
	Day  time.Time
	Runs int
}

// Days groups the grid's runs by the day on which they began.
func (d jobData) Days() (days []dayOfRuns) {
	for _, run := range d.Grid.Runs {
		if on := run.Started.UTC().Truncate(day); len(days) == 0 || !days[len(days)-1].Day.Equal(on) {
			days = append(days, dayOfRuns{Day: on})
		}
		days[len(days)-1].Runs++
	}
	return days
}
