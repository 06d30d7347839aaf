package pipeline

import (
	"context"
	"errors"
	"time"

	"github.com/riverqueue/river"

	"github.com/flakeline/flakeline/internal/store"
)

// The kinds and fields of jobs are stored in the queue, so they never change.
type (
	mirrorJob struct {
		Project string `json:"project"`
		Repo    string `json:"repo"`
		// Woken is set by a webhook, whose news a pass under way may already have missed.
		Woken bool `json:"woken"`
	}
	analyseJob struct {
		Project string `json:"project"`
		// Redraft is set after a write, which no pass with its bot may follow.
		Redraft bool `json:"redraft"`
	}
	tendJob struct {
		Project string `json:"project"`
	}
)

func (mirrorJob) Kind() string  { return "mirror_repo" }
func (analyseJob) Kind() string { return "analyse" }
func (tendJob) Kind() string    { return "tend_issues" }

func (j mirrorJob) InsertOpts() river.InsertOpts { return queueOf("mirror", j.Project, j.Repo) }
func (j tendJob) InsertOpts() river.InsertOpts   { return queueOf("bot", j.Project, "") }

// analyseNowAndThen returns what a pass calls when it has stored something.
func (q *Queue) analyseNowAndThen(ctx context.Context, project Project, analysed time.Time) func() {
	return func() {
		if time.Since(analysed) >= analysisInterval {
			analysed = time.Now()
			_ = q.insert(ctx, analyseJob{Project: project.Name}) // The end of the pass analyses in any case.
		}
	}
}

func (q *Queue) logRead(project Project, source string, result ReadResult, more ...any) {
	if result.New+result.Updated > 0 {
		q.log.Info("stored runs", append([]any{"project", project.Name, "source", source, "new", result.New, "updated", result.Updated}, more...)...)
	}
}

func (q *Queue) mirrorRepo(ctx context.Context, job *river.Job[mirrorJob]) error {
	project := q.projects[job.Args.Project]
	if job.Args.Woken && errors.Is(q.runner.Store.TryLock(ctx, "queue "+job.Queue, func() error { return nil }), store.ErrLocked) {
		return river.JobSnooze(wakeRetry)
	}
	return q.passThenTend(ctx, job.Queue, project, "github:"+job.Args.Repo, func() error {
		result, err := q.runner.ReadRepo(ctx, project, job.Args.Repo, Pace{
			Stored:      q.analyseNowAndThen(ctx, project, time.Time{}),
			CaughtUp:    func() { _ = q.insert(ctx, tendJob{project.Name}) }, // The end of the pass does so too.
			MostHistory: mostHistoryInARound,
		})
		if result.Mirror != nil && result.Mirror.Changed > 0 {
			q.log.Info("mirrored issues", "project", project.Name, "repo", job.Args.Repo, "changed", result.Mirror.Changed)
		}
		q.logRead(project, ActionsLocation(job.Args.Repo), result.Read, "workflow_runs_left", result.Left.RunsLeft)
		return err
	})
}

// passThenTend runs a pass unless one is under way. Even one that fails may have stored something.
func (q *Queue) passThenTend(ctx context.Context, lock string, project Project, source string, pass func() error) error {
	err := q.runner.Store.TryLock(ctx, "queue "+lock, pass)
	if errors.Is(err, store.ErrLocked) {
		return nil
	}
	return errors.Join(q.logged(ctx, err, "cannot read a source", "project", project.Name, "source", source), q.insert(ctx, tendJob{project.Name}))
}

func (q *Queue) analyse(ctx context.Context, job *river.Job[analyseJob]) error {
	project, err := q.runner.Store.Project(ctx, job.Args.Project)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err == nil {
		err = q.runner.Analyse(ctx, project)
	}
	if err == nil {
		err = q.runner.throttledTriage(ctx, project)
	}
	if err == nil && !q.runner.BotOff {
		err = q.runner.throttledRedraft(ctx, project, q.projects[project.Name].Bot, job.Args.Redraft)
	}
	return q.logged(ctx, err, "cannot analyse", "project", job.Args.Project)
}

func (q *Queue) tend(ctx context.Context, job *river.Job[tendJob]) error {
	project := q.projects[job.Args.Project]
	if err := q.runner.Refresh(ctx, project.Project); err != nil {
		return q.logged(ctx, err, "cannot analyse", "project", project.Name)
	}
	result, err := q.runner.Tend(ctx, project)
	for _, entry := range result.Done {
		q.log.Info("the bot wrote", "project", project.Name, "action", entry.Action, "repo", result.Repo, "number", entry.Issue, "title", entry.Title)
	}
	return errors.Join(q.logged(ctx, err, "the bot could not finish", "project", project.Name),
		q.logged(ctx, q.runner.Triage(ctx, project.Project), "cannot analyse", "project", project.Name),
		q.logged(ctx, q.runner.ReadRanges(ctx, project), "cannot store a commit range", "project", project.Name),
		q.logged(ctx, q.runner.ReadReleaseCommits(ctx, project), "cannot store the commits of a release", "project", project.Name),
		q.logged(ctx, q.runner.Expire(ctx, project), "cannot apply the retention", "project", project.Name))
}

// logged logs a job's fault, unless that is only the server stopping, and returns it.
func (q *Queue) logged(ctx context.Context, fault error, message string, about ...any) error {
	if fault != nil && ctx.Err() == nil {
		q.log.Error(message, append(about, "error", fault)...)
	}
	return fault
}
