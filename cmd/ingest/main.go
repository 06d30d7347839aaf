// Command ingest makes one pass: it reads the sources, stores and analyses them, runs the bot and exits.
package main

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/flakeline/flakeline/internal/app"
	"github.com/flakeline/flakeline/internal/pipeline"
)

type flags struct {
	app.Versioned
	app.Flags
	DryRun  bool `help:"Print what would be read, and store nothing."`
	Recheck bool `help:"Look at every build of a large folder or bucket, and not just the new, the recent and a slice of the rest."`
}

func main() {
	var f flags
	os.Exit(app.Main("ingest", "Reads CI results and issues into Flakeline once, and says what is broken.", &f,
		func(ctx context.Context) error { return run(ctx, f) }))
}

func run(ctx context.Context, f flags) (err error) {
	settings, err := f.Settings(time.Now())
	if err != nil {
		return err
	}
	progress := newProgress(os.Stderr)
	settings.Warn(progress)
	if len(settings.Projects) == 0 {
		return app.Usage(errors.New("give a source: a folder, gs://BUCKET/PREFIX, github:OWNER/REPO or a file of issues (see ingest --help)"))
	}
	for _, project := range settings.Projects {
		for i := range project.Sources {
			project.Sources[i].Options.Recheck = f.Recheck
		}
	}
	a, err := f.Open(ctx, settings, progress)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.Close()) }()
	if f.DryRun {
		return preview(ctx, os.Stdout, a.Runner, settings.Projects)
	}
	if err := a.EnsureProjects(ctx, settings.Projects); err != nil {
		return err
	}
	return passOver(ctx, a.Runner, settings.Projects, progress)
}

func passOver(ctx context.Context, runner *pipeline.Runner, projects []pipeline.Project, progress *progress) error {
	var faults []error
	unreadable := 0
	for _, project := range projects {
		began := time.Now()
		result, fault := runner.Pass(ctx, project)
		progress.finish()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		unreadable += result.Read.Unreadable
		faults = append(faults, fault)
		// A pass that got nothing has only its fault to tell.
		if fault == nil || result.Read.New+result.Read.Updated+len(result.Mirrors)+len(result.Files)+len(result.Bot.Done) > 0 {
			faults = append(faults, summarise(ctx, os.Stdout, runner.Query(), project, result, time.Since(began)))
		}
	}
	if err := errors.Join(faults...); err != nil || unreadable == 0 {
		return err
	}
	return app.ErrUnreadable
}
