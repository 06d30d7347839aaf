package actions

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/report/buildlog"
)

// explain adds to a failed execution what the end of its log says. That is nil if the log is gone.
func (r *runReader) explain(ctx context.Context, w wantedExecution, end *buildlog.Reader, delivery *ci.Delivery) (err error) {
	if delivery.Run.Result != ci.Failure {
		return nil
	}
	var green buildlog.Shapes
	needsReason := !ci.AnyTestFailed(delivery.Reports)
	if end == nil {
		end = new(buildlog.Reader)
	} else if needsReason {
		if green, err = r.greenLines(ctx, w); err != nil {
			return err
		}
	}
	if delivery.Clues = new(whyFailed(w.Job, end, green)); needsReason {
		delivery.LogExcerpt = buildlog.Explain(*delivery.Clues, nil)
	}
	return nil
}

// whyFailed is the clues of the step that failed a job.
func whyFailed(job github.Job, end *buildlog.Reader, green buildlog.Shapes) ci.Clues {
	timedOut := job.Conclusion == "timed_out"
	var step github.Step
	if at := slices.IndexFunc(job.Steps, func(s github.Step) bool {
		return s.Conclusion == "failure" || s.Conclusion == "timed_out" || timedOut && s.Conclusion == "cancelled"
	}); at >= 0 {
		step = job.Steps[at]
	}
	// A step that may fail prints the same error as one that may not, so only its time tells.
	clues := end.Clues(green, step.Started.Truncate(time.Second))
	switch {
	case timedOut && step.Name == "":
		clues.Heading = "The job ran out of time"
	case timedOut:
		clues.Heading = `The job ran out of time in step "` + step.Name + `"`
	case step.Name != "":
		clues.Heading = ci.InStep + `"` + step.Name + `":`
	}
	return clues
}

// greenLines are what a job prints when it passes. They cost a download, once a pass, and only for a job that needs a reason.
func (r *runReader) greenLines(ctx context.Context, w wantedExecution) (buildlog.Shapes, error) {
	if shapes, read := r.green[w.name]; read {
		return shapes, nil
	}
	id, err := r.greenExecution(ctx, w)
	shapes := buildlog.Shapes{}
	if err == nil && id != 0 {
		err = r.client.JobLog(ctx, r.repo.Name, id, func(content io.Reader) error { return report.ReadGreenLog(content, shapes) })
	}
	if err != nil && !github.IsMissing(err) {
		return nil, err
	}
	r.green[w.name] = shapes
	return shapes, nil
}

// greenExecution is the id of one in which the job passed, or 0. Failed runs are read first, so none may have been read yet.
func (r *runReader) greenExecution(ctx context.Context, w wantedExecution) (int64, error) {
	passed := func(all []execution) int64 {
		if at := slices.IndexFunc(all, func(e execution) bool { return e.label == w.label && resultOf(e.Job) == ci.Success }); at >= 0 {
			return all[at].ID
		}
		return 0
	}
	if id := max(passed(r.all), hint[jobHint](r.Source, jobKey+w.name).Green); id != 0 {
		return id, nil
	}
	if r.greenRuns == nil {
		page, err := r.client.Runs(ctx, r.client.RunsAddress(r.repo.Name, r.now.Add(-rerunWindow), r.now, "success"), "")
		if err != nil {
			return 0, err
		}
		r.greenRuns = page.Runs
	}
	at := slices.IndexFunc(r.greenRuns, func(run github.WorkflowRun) bool { return run.WorkflowID == r.entry.Run.WorkflowID })
	if at < 0 {
		return 0, nil
	}
	jobs, err := r.client.Jobs(ctx, r.repo.Name, r.greenRuns[at].ID, r.greenRuns[at].Attempt)
	return passed(executionsOf([][]github.Job{jobs})), err
}
