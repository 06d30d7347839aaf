package pipeline

import (
	"context"
	"errors"
	"time"

	"github.com/riverqueue/river"

	"github.com/flakeline/flakeline/internal/store"
)

// The kinds, fields and queues of jobs are stored, and a server may find an older release's. So they never change.
type (
	// fileJob and repoJob read an input, and then queue a stepsJob.
	fileJob struct {
		Project  string `json:"project"`
		Location string `json:"location"`
	}
	repoJob struct {
		Project string `json:"project"`
		Repo    string `json:"repo"`
		// FromWebhook means that there is news which a pass under way may already have missed.
		FromWebhook bool `json:"woken"`
	}
	// stepsJob runs all the steps.
	stepsJob struct {
		Project string `json:"project"`
	}
	// changeJob runs each step's afterChange. Any server may take it.
	changeJob struct {
		Project string `json:"project"`
		// Redraft is set where no stepsJob follows to update the bot's drafts.
		Redraft bool `json:"redraft"`
	}
)

func (fileJob) Kind() string   { return "read_file" }
func (repoJob) Kind() string   { return "mirror_repo" }
func (stepsJob) Kind() string  { return "tend_issues" }
func (changeJob) Kind() string { return "analyse" }

func (j fileJob) InsertOpts() river.InsertOpts  { return queueOf("file", j.Project, j.Location) }
func (j repoJob) InsertOpts() river.InsertOpts  { return queueOf("mirror", j.Project, j.Repo) }
func (j stepsJob) InsertOpts() river.InsertOpts { return queueOf("bot", j.Project, "") }

const (
	// During a long pass the dashboard is brought up to date this often.
	analysisInterval = 10 * time.Second
	// This many old workflow runs take some minutes, and twelve rounds of them more than an hour's quota.
	maxOldRunsInARound = 500
	// A webhook's job that finds a pass under way tries again after this.
	webhookRetry = 2 * time.Second
)

func (q *Queue) workFile(ctx context.Context, job *river.Job[fileJob]) error {
	if err := q.readInput(ctx, job.Args.Project, job.Queue); !errors.Is(err, store.ErrLocked) {
		return err
	}
	return nil
}

func (q *Queue) workRepo(ctx context.Context, job *river.Job[repoJob]) error {
	if err := q.readInput(ctx, job.Args.Project, job.Queue); !errors.Is(err, store.ErrLocked) {
		return err
	} else if job.Args.FromWebhook {
		return river.JobSnooze(webhookRetry)
	}
	return nil
}

// readInput returns store.ErrLocked if the queue's input is being read already.
func (q *Queue) readInput(ctx context.Context, project, queue string) error {
	input, schedule := q.inputs[queue], Schedule{OnStored: q.analysePeriodically(ctx, project, new(time.Time))}
	schedule.MaxOldRuns = maxOldRunsInARound
	schedule.OnCaughtUp = func() { _ = q.insert(ctx, stepsJob{project}) } // The end of the pass queues it too.
	var result PassResult
	err := q.runner.Store.TryLock(ctx, "queue "+queue, func() (err error) {
		result, err = input.read(ctx, schedule)
		return err
	})
	if errors.Is(err, store.ErrLocked) {
		return err
	}
	for _, summary := range result.Files {
		q.log.Info(summary, "project", project)
	}
	for _, mirror := range result.Mirrors {
		if mirror.Changed > 0 {
			q.log.Info("mirrored issues", "project", project, "repo", mirror.Repo.GitHub.Name, "changed", mirror.Changed)
		}
	}
	if job, isRepo := input.job.(repoJob); isRepo {
		location := ActionsLocation(job.Repo)
		q.logStored(project, location, result.Read, "workflow_runs_left", result.Left[location].RunsLeft)
	}
	// Even a read that failed may have stored something.
	return errors.Join(q.logged(ctx, err, "cannot read a source", "project", project, "source", input.location), q.insert(ctx, stepsJob{project}))
}

// analysePeriodically returns a Schedule.OnStored that queues an analysis, unless the last was a moment ago.
func (q *Queue) analysePeriodically(ctx context.Context, project string, last *time.Time) func() {
	return func() {
		if time.Since(*last) >= analysisInterval {
			*last = time.Now()
			_ = q.insert(ctx, changeJob{Project: project}) // The end of the pass analyses in any case.
		}
	}
}

func (q *Queue) workSteps(ctx context.Context, job *river.Job[stepsJob]) error {
	var result PassResult
	name := job.Args.Project
	err := runSteps(q.runner.steps(ctx, q.projects[name], &result), func(s step) error {
		return q.logged(ctx, s.run(), s.failure, "project", name)
	})
	for _, entry := range result.Bot.Done {
		q.log.Info("the bot wrote", "project", name, "action", entry.Action, "repo", result.Bot.Repo, "number", entry.Issue, "title", entry.Title)
	}
	return err
}

func (q *Queue) workChange(ctx context.Context, job *river.Job[changeJob]) (err error) {
	// This server may have been told nothing of the project.
	name, project := job.Args.Project, q.projects[job.Args.Project]
	if project.Project, err = q.runner.Store.Project(ctx, name); errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return q.logged(ctx, err, "cannot analyse", "project", name)
	}
	return runSteps(q.runner.steps(ctx, project, &PassResult{}), func(s step) error {
		if s.afterChange == nil {
			return nil
		}
		return q.logged(ctx, s.afterChange(job.Args.Redraft), s.failure, "project", name)
	})
}

func (q *Queue) logStored(project, source string, result ReadResult, more ...any) {
	if result.New+result.Updated > 0 {
		q.log.Info("stored runs", append([]any{"project", project, "source", source, "new", result.New, "updated", result.Updated}, more...)...)
	}
}

// logged logs a job's error, unless that is only the server stopping, and returns it.
func (q *Queue) logged(ctx context.Context, err error, message string, about ...any) error {
	if err != nil && ctx.Err() == nil {
		q.log.Error(message, append(about, "error", err)...)
	}
	return err
}
