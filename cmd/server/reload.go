package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/flakeline/flakeline/internal/app"
	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/pause"
)

const (
	// The config file is looked at this often, and read once it has stayed the same for as long, so that half a file is not.
	watchInterval = time.Second
	// A checkout or a folder of Prow jobs has too many files to watch, so all is read again this often.
	rereadInterval = 5 * time.Minute
	// What failed for the database's sake is tried again after this.
	applyRetry = 10 * time.Second
)

// service is what follows from the config file: the background work, and who has which role. A new file replaces both.
type service struct {
	flags flags
	app   *app.App
	log   *slog.Logger

	current atomic.Pointer[generation]
	// problem says why the file, as it is now, is not in force.
	problem atomic.Pointer[string]
}

// generation is one reading of the config file, in force.
type generation struct {
	settings app.Settings
	policy   auth.Policy
	queue    *pipeline.Queue
	wake     func(store.Project, string)
	stop     context.CancelFunc
}

// start puts settings in force whose projects are stored.
func (s *service) start(ctx context.Context, settings app.Settings) error {
	ctx, stop := context.WithCancel(ctx)
	queue, err := pipeline.StartQueue(ctx, s.app.Runner, settings.Projects, cmp.Or(time.Duration(s.flags.Interval), settings.Interval, defaultInterval), s.log)
	if err != nil {
		stop()
		return err
	}
	s.current.Store(&generation{settings, s.flags.policy(settings), queue, queue.Waker(ctx), stop})
	return nil
}

// stop returns when the background work has ended. Its queue still takes jobs, which the next one finds.
func (s *service) stop() {
	current := s.current.Load()
	current.stop()
	current.queue.Wait()
}

func (s *service) policy() auth.Policy { return s.current.Load().policy }

func (s *service) changed(ctx context.Context, project store.Project) {
	s.current.Load().queue.Changed(ctx, project)
}

func (s *service) wake(project store.Project, repo string) { s.current.Load().wake(project, repo) }

// configProblem gives the cause only to an admin of every project in the file, since it may quote any of them.
func (s *service) configProblem(rights auth.Rights) string {
	problem := s.problem.Load()
	switch {
	case problem == nil:
		return ""
	case slices.ContainsFunc(s.policy().Access, func(a auth.Access) bool { return !rights.May(a.Project, auth.Admin) }):
		return "The server's log has the cause."
	}
	return *problem
}

// watch reloads the config file whenever it changes, until ctx ends. It was last read when the files had that stamp.
func (s *service) watch(ctx context.Context, read string) {
	// A pipe can be read only once.
	if info, err := os.Stat(s.flags.Config); err != nil || !info.Mode().IsRegular() {
		return
	}
	last, due := read, time.Now().Add(rereadInterval)
	for pause.For(ctx, watchInterval) == nil {
		stamp := stampOf(s.flags.Config)
		settled := stamp == last
		if last = stamp; !settled || stamp == read && time.Now().Before(due) {
			continue
		}
		read, due = stamp, time.Now().Add(rereadInterval)
		switch err := s.reload(ctx); {
		case err == nil:
			s.problem.Store(nil)
		case ctx.Err() == nil:
			s.log.Error("the config file cannot be used, so the last good one stays in force", "error", err)
			s.problem.Store(new(err.Error()))
			if !errors.As(err, &app.UsageError{}) {
				due = time.Now().Add(applyRetry)
			}
		}
	}
}

// stampOf changes when a file is written, touched or replaced.
func stampOf(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

// reload does what a restart would, if anything has changed.
func (s *service) reload(ctx context.Context) error {
	old := *s.current.Load()
	settings, err := s.flags.Settings(time.Now())
	switch {
	case err != nil:
		return err
	// After a failure, part of a bad file may have been stored.
	case settings.SameAs(old.settings) && s.problem.Load() == nil:
		return nil
	case settings.IsEmpty() && !old.settings.IsEmpty():
		return app.Usage(fmt.Errorf("config file %s: it is empty; to drop all projects, restart the server", s.flags.Config))
	case settings.PublicURL != old.settings.PublicURL:
		return app.Usage(fmt.Errorf("config file %s: a new public_url takes a restart", s.flags.Config))
	}
	if err := app.CheckBots(s.app.GitHub, settings); err != nil {
		return err
	}
	if err := s.app.EnsureProjects(ctx, settings.Projects); err != nil {
		return errors.Join(err, s.app.EnsureProjects(ctx, slices.Clone(old.settings.Projects)))
	}
	s.app.ForgetCuration(settings.Projects)
	// A role that was taken away must not wait for the work under way.
	old.policy = s.flags.policy(settings)
	s.current.Store(&old)
	s.stop()
	if err := s.start(ctx, settings); err != nil {
		return err
	}
	s.log.Info("the config file was read again, and is in force", "file", s.flags.Config)
	return nil
}
