package web

import (
	"math"
	"net/http"
	"slices"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/verdict"
)

func (s *site) runs(r *http.Request, p *page) (any, error) {
	p.Title, p.Section = "Runs", "jobs"
	filter := historydb.RunFilter{Incomplete: p.Query.Get("incomplete") != "", Branch: p.Query.Get("branch"), Limit: pageSize + 1}
	after, err := p.after()
	if err != nil {
		return nil, err
	}
	if after != 0 {
		last, err := historydb.GetRun(r.Context(), s.store, p.Project.ID, after)
		if err != nil {
			return nil, err
		}
		filter.AfterStarted, filter.AfterID = last.Started, last.ID
	}
	runs, err := historydb.Runs(r.Context(), s.store, p.Scope, filter)
	runs, more := trim(runs)
	d := list[historydb.Run]{Rows: runs}
	if more {
		d.Next = p.With("after", runs[pageSize-1].ID)
	}
	return d, err
}

// standingFirst puts what the author must look at before what is known.
func standingFirst(failures []query.BlamedFailure) []query.BlamedFailure {
	var standing, others []query.BlamedFailure
	for _, f := range failures {
		if f.Stands() {
			standing = append(standing, f)
		} else {
			others = append(others, f)
		}
	}
	return append(standing, others...)
}

type runData struct {
	list[query.DetailedFailure]
	SameCode []historydb.Run
	Folded   firstOf[string]
	Run      historydb.Run
	Files    firstOf[historydb.ReportFile]
	JobID    int32
	Verdict  verdict.Gate
	// Elsewhere are the failures that stand and are not on this page.
	Elsewhere firstOf[query.BlamedFailure]
}

func (s *site) run(r *http.Request, p *page) (any, error) {
	ctx := r.Context()
	id, err := idOf(r, 64)
	if err != nil {
		return nil, err
	}
	after, err := p.after()
	if err != nil {
		return nil, err
	}
	test, err := p.number("test", 0, 0, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	detail, err := s.query.RunDetail(ctx, p.Project.ID, id)
	if err != nil {
		return nil, err
	}
	d := runData{Run: detail.Run, SameCode: detail.SameCode, Files: first(detail.Files, pageSize), Folded: first(detail.Folded, pageSize)}
	p.Title, p.Section = d.Run.Job+" "+d.Run.Build, "jobs"
	if d.JobID, err = historydb.JobOfRun(ctx, s.store, id); err != nil {
		return nil, err
	}
	v, err := s.query.RunVerdict(ctx, p.Project.ID, d.Run)
	if err != nil {
		return nil, err
	}
	rows, err := s.query.BlamedFailures(ctx, p.Project.ID, v.Failures, id, int32(test), after, shownRows+1)
	if err != nil {
		return nil, err
	}
	if len(rows) > shownRows {
		rows, d.Next = rows[:shownRows], p.With("after", rows[shownRows-1].ID)
	}
	d.Verdict, d.Elsewhere = v.Gate, first(slices.DeleteFunc(standingFirst(v.Failures)[:v.Standing], func(f query.BlamedFailure) bool {
		return slices.ContainsFunc(rows, func(row query.BlamedFailure) bool { return row.TestID == f.TestID })
	}), shownFailures)
	d.Rows, err = s.query.DetailFailures(ctx, p.Project.ID, standingFirst(rows), shownFailures)
	return d, err
}
