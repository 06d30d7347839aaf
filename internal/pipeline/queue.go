package pipeline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
	"github.com/flakeline/flakeline/internal/store/statedb"
	"github.com/flakeline/flakeline/internal/util/contain"
)

const (
	// Each round queues everything anew, so a job is tried just enough to ride out a passing fault.
	jobAttempts = 3
	// Finished jobs are only a record. A round every few minutes makes many.
	jobRetention = time.Hour
	// A stop waits this long for the jobs under way, and then cancels them: every step resumes from what is stored.
	drainTimeout, stopTimeout = 5 * time.Second, 10 * time.Second
	// River's default of 100 ms would be most of the time from an upload to its verdict.
	fetchCooldown = 5 * time.Millisecond
)

// Queue keeps projects up to date in the background, as River jobs.
//
// Each source and each bot has a queue of its own, which only the processes that were given it work
// on: a folder exists on one machine only. We do not use River's unique jobs, because one that a
// killed process left would block all later ones. A job that finds its work under way just ends.
type Queue struct {
	runner   *Runner
	client   *river.Client[pgx.Tx]
	log      *slog.Logger
	projects map[string]Project
	// inputs and readers are by the name of their queue.
	inputs  map[string]input
	readers map[string]*partitionReader
	stopped chan struct{}
}

// StartQueue queues a round of passes now and after every interval, and works on them until ctx
// ends.
func StartQueue(ctx context.Context, runner *Runner, projects []Project, interval time.Duration, log *slog.Logger) (_ *Queue, err error) {
	q := &Queue{runner: runner, log: log, projects: map[string]Project{}, inputs: map[string]input{}, readers: map[string]*partitionReader{}, stopped: make(chan struct{})}
	// A second worker is there to drop the jobs that arrive during a long pass.
	queues := map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 2}}
	for _, project := range projects {
		q.projects[project.Name] = project
		queues[stepsJob{project.Name}.InsertOpts().Queue] = river.QueueConfig{MaxWorkers: 2}
		for _, input := range runner.inputs(project) {
			name := input.job.InsertOpts().Queue
			queues[name], q.inputs[name] = river.QueueConfig{MaxWorkers: 2}, input
		}
		for _, source := range slices.DeleteFunc(slices.Clone(project.Sources), Source.IsActions) {
			for _, partition := range []int{0, failingPartition} {
				// One worker reads many builds at once, and bounds the memory that they take.
				name := partitionJob{project.Name, source.Location, partition}.InsertOpts().Queue
				queues[name], q.readers[name] = river.QueueConfig{MaxWorkers: 1}, &partitionReader{project: project, source: source}
			}
		}
	}
	runner.served.Store(&q.projects)
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(q.workList))
	river.AddWorker(workers, river.WorkFunc(q.workPartition))
	river.AddWorker(workers, river.WorkFunc(q.workFile))
	river.AddWorker(workers, river.WorkFunc(q.workRepo))
	river.AddWorker(workers, river.WorkFunc(q.workSteps))
	river.AddWorker(workers, river.WorkFunc(q.workChange))
	q.client, err = river.NewClient(riverpgxv5.New(runner.Store.Pool), &river.Config{
		Queues: queues, Workers: workers, MaxAttempts: jobAttempts, FetchCooldown: fetchCooldown,
		CompletedJobRetentionPeriod: jobRetention, DiscardedJobRetentionPeriod: jobRetention,
		// A first pass over a large bucket takes hours. Its requests have time-outs of their own.
		JobTimeout: -1,
		// LISTEN needs a session.
		PollOnly: runner.Store.Pooled(),
		Logger:   slog.New(atLeast{log.Handler(), slog.LevelError}),
	})
	if err != nil {
		return nil, err
	}
	if err := q.client.Start(context.WithoutCancel(ctx)); err != nil {
		return nil, err
	}
	keepLeases := q.takeLeases(ctx)
	go func() {
		defer close(q.stopped)
		var beside sync.WaitGroup
		defer beside.Wait()
		beside.Go(func() { q.runner.keepWarm(ctx) })
		beside.Go(keepLeases)
		beside.Go(func() { q.keepNotifying(ctx) })
		q.queueRounds(ctx, interval)
		q.stop(context.WithoutCancel(ctx))
	}()
	return q, nil
}

func (q *Queue) stop(ctx context.Context) {
	draining, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	if q.client.Stop(draining) == nil {
		return
	}
	stopping, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	if err := q.client.StopAndCancel(stopping); err != nil {
		q.log.Warn("background work did not stop in time", "error", err)
	}
}

// Wait returns when the work has stopped.
func (q *Queue) Wait() { <-q.stopped }

// Changed has a project analysed and its drafts made anew, soon. If that fails, the next round analyses it.
func (q *Queue) Changed(ctx context.Context, project store.Project) {
	// One that has not begun will see this change too.
	waits, err := sourcedb.AnalysisWaits(ctx, q.runner.Store, project.Name)
	if err == nil && !waits {
		err = q.insert(ctx, changeJob{Project: project.Name, Redraft: true})
	}
	_ = q.logged(ctx, err, "cannot queue background work")
}

// queueRounds does not use River's periodic jobs: only its leader would queue them, and the leader
// may have been given other sources.
func (q *Queue) queueRounds(ctx context.Context, interval time.Duration) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	// The first round reads in any case, as this process may have been given other flags.
	for maxAge := time.Duration(0); ; maxAge = interval * 3 / 4 {
		if err := q.queueRound(ctx, maxAge); err != nil && ctx.Err() == nil {
			q.log.Error("cannot queue background work", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func (q *Queue) queueRound(ctx context.Context, maxAge time.Duration) error {
	// Any project may have been left half analysed by a process that was killed.
	stored, err := q.runner.Store.Projects(ctx)
	errs := []error{err, sourcedb.DropForgottenWork(ctx, q.runner.Store)}
	for _, project := range stored {
		analysis := changeJob{Project: project.Name}
		if maxAge == 0 {
			// An upgrade or a new config has runs judged again, and the drafts must follow without a new upload.
			vitals, err := statedb.AnalysisLag(ctx, q.runner.Store, project.ID)
			analysis.Redraft, errs = vitals.Unjudged > 0, append(errs, err)
		}
		errs = append(errs, q.insert(ctx, analysis), contain.Panic(func() error { return q.runner.Query().Warm(ctx, project) }))
		given, known := q.projects[project.Name]
		if known && given.ID != project.ID {
			q.runner.Observer.Note(project.Name, "The project was deleted and made anew. Restart this server to read its sources again.")
			continue
		}
		// A process with another config file may have removed them, and nobody would notice the silence.
		errs = append(errs, q.runner.adoptRoutes(ctx, given, false))
		for _, job := range q.firstJobs(given, maxAge) {
			errs = append(errs, q.insert(ctx, job))
		}
	}
	return errors.Join(errs...)
}

func (q *Queue) insert(ctx context.Context, job river.JobArgs) error {
	_, err := q.client.Insert(ctx, job, nil)
	return err
}

// queuedJob is a job that names its queue.
type queuedJob interface {
	river.JobArgs
	river.JobArgsWithInsertOpts
}

// firstJobs begin a project's round. Those that read queue the steps when they are done.
func (q *Queue) firstJobs(project Project, maxAge time.Duration) (jobs []queuedJob) {
	for _, input := range q.runner.inputs(project) {
		if job, is := input.job.(listJob); is {
			job.MaxAge = maxAge
			input.job = job
		}
		jobs = append(jobs, input.job)
	}
	if len(jobs) == 0 && (project.Retention > 0 || project.Bot.Repo != "" && project.Bot.Mode != bot.ModeOff) {
		jobs = append(jobs, stepsJob{project.Name})
	}
	return jobs
}

// queueOf names a queue within River's limits on length and characters.
func queueOf(kind, project, subject string) river.InsertOpts {
	return river.InsertOpts{Queue: fmt.Sprintf("%s_%016x", kind, xxh3.HashString(project+" "+subject))}
}

// atLeast drops the records below a level. River's own chatter repeats what the steps log.
type atLeast struct {
	slog.Handler
	level slog.Level
}

func (h atLeast) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= h.level && h.Handler.Enabled(ctx, level)
}
