package web

import (
	"fmt"
	"math"
	"net/http"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/verdict"
)

type runsData struct {
	list[historydb.Run]
	Counts query.RunCounts
}

var runResults = map[string][]ci.Result{"": nil, "finished": {ci.Success, ci.Failure}, "passed": {ci.Success}, "failed": {ci.Failure}}

// Results words the choices of runResults.
func (runsData) Results() map[string]string {
	return map[string]string{"finished": "Passed or failed", "passed": "Passed", "failed": "Failed"}
}

func (s *site) runs(r *http.Request, p *page) (any, error) {
	ctx := r.Context()
	p.Title, p.Section = "Runs", "jobs"
	results, known := runResults[p.Query.Get("result")]
	if !known {
		return nil, badRequest(fmt.Sprintf("result=%s is none of finished, passed and failed.", p.Query.Get("result")))
	}
	filter := historydb.RunFilter{Incomplete: p.Query.Get("incomplete") != "", Branch: p.Query.Get("change"), Results: results, Limit: pageSize + 1}
	after, err := p.after()
	if err != nil {
		return nil, err
	}
	if after != 0 {
		last, err := historydb.GetRun(ctx, s.store, p.Project.ID, after)
		if err != nil {
			return nil, err
		}
		filter.AfterStarted, filter.AfterID = last.Started, last.ID
	}
	var d runsData
	if d.Counts, err = s.query.CountRuns(ctx, p.Scope, filter); err != nil {
		return nil, err
	}
	runs, err := historydb.Runs(ctx, s.store, p.Scope, filter)
	d.list = following(p, runs, func(row historydb.Run) int64 { return row.ID })
	return d, err
}

type runData struct {
	list[query.DetailedFailure]
	SameCode []historydb.Run
	Folded   firstOf[string]
	Run      historydb.Run
	Files    firstOf[historydb.ReportFile]
	JobID    int32
	Verdict  verdict.Gate
}

func (s *site) run(r *http.Request, p *page) (any, error) {
	ctx := r.Context()
	id, err := idOf(r, 64)
	if err != nil {
		return nil, err
	}
	skip, err := p.skip()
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
	d.Verdict = v.Gate
	rows := v.UnexcusedFirst()
	if test != 0 {
		if rows, err = s.query.BlamedFailures(ctx, p.Project.ID, v.Failures, id, int32(test), 0, verdict.MaxCheckedFailures); err != nil {
			return nil, err
		}
	}
	if skip+shownRows < len(rows) {
		d.Next = p.With("skip", skip+shownRows) + "#failures"
	}
	d.Rows, err = s.query.DetailFailures(ctx, p.Project.ID, first(rows[min(skip, len(rows)):], shownRows).Rows, shownFailures)
	return d, err
}
