package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/flakeline/flakeline/internal/app"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/text/words"
)

type deleteCommand struct {
	Build   deleteRun     `cmd:"" name:"run" help:"Delete a build, with its re-runs. Its source does not bring it back."`
	Job     deleteJob     `cmd:"" help:"Delete all of a job's runs. Later builds still arrive, unless their source excludes the job."`
	Source  deleteSource  `cmd:"" help:"Forget a source that is no longer read, so that its lag alerts nobody. Its runs and issues stay."`
	Project deleteProject `cmd:"" help:"Delete a project with all that is stored of it."`
}

type ofProject struct {
	app.Database
	Project string `default:"default" placeholder:"NAME" help:"The project. The default is \"default\"."`
}

type deleteRun struct {
	ofProject
	Job   string `arg:""`
	Build string `arg:""`
}

func (c *deleteRun) Run(ctx context.Context) error {
	return inProject(ctx, c.Database, c.Project, func(a *app.App, project store.Project) error {
		ids, err := rundb.FindRuns(ctx, a.Store, project.ID, c.Job, c.Build)
		if err == nil && len(ids) == 0 {
			err = fmt.Errorf("project %s has no build %s of %s", project.Name, c.Build, c.Job)
		}
		for i := 0; i < len(ids) && err == nil; i++ {
			err = rundb.DeleteRun(ctx, a.Store, project.ID, ids[i])
		}
		if err != nil {
			return err
		}
		fmt.Printf("Deleted %s.\n", words.Count(len(ids), "run"))
		return catchUp(ctx, a, project)
	})
}

type deleteJob struct {
	ofProject
	Job string `arg:""`
}

func (c *deleteJob) Run(ctx context.Context) error {
	return inProject(ctx, c.Database, c.Project, func(a *app.App, project store.Project) error {
		runs, err := rundb.DeleteJob(ctx, a.Store, project.ID, c.Job)
		if err != nil {
			return missing(err, "project %s has no job %s", project.Name, c.Job)
		}
		fmt.Printf("Deleted the job and its %s.\n", words.Count(runs, "run"))
		return catchUp(ctx, a, project)
	})
}

func catchUp(ctx context.Context, a *app.App, project store.Project) error {
	if err := a.Refresh(ctx, project); err != nil {
		return err
	}
	return a.Redraft(ctx, project, pipeline.BotSettings{})
}

type deleteSource struct {
	ofProject
	Location string `arg:"" help:"As the Sources page shows it."`
}

func (c *deleteSource) Run(ctx context.Context) error {
	return inProject(ctx, c.Database, c.Project, func(a *app.App, project store.Project) error {
		locations := []string{strings.TrimRight(c.Location, "/")}
		if repo, isRepo := strings.CutPrefix(c.Location, "github:"); isRepo {
			locations = append(locations, pipeline.ActionsLocation(repo))
		}
		if err := rundb.DeleteSource(ctx, a.Store, project.ID, locations...); err != nil {
			return missing(err, "project %s has no source %s: write it as the Sources page does", project.Name, c.Location)
		}
		fmt.Println("Forgot the source. Its runs and issues stay.")
		return nil
	})
}

type deleteProject struct {
	app.Database
	Project string `arg:""`
	Yes     bool   `env:"-" help:"Really do it."`
}

func (c *deleteProject) Run(ctx context.Context) error {
	return inProject(ctx, c.Database, c.Project, func(a *app.App, project store.Project) error {
		total, counting := a.Query().Summary(ctx, project.ID)
		issues, err := issuedb.CountIssues(ctx, a.Store, project.ID)
		if err := errors.Join(counting, err); err != nil {
			return err
		}
		what := fmt.Sprintf("project %s with %s and %s, its tokens and the bot's log", project.Name, words.Count(total.Runs, "run"), words.Count(issues, "issue"))
		if !c.Yes {
			return app.Usage(fmt.Errorf("this would delete %s: add --yes", what))
		}
		if err := a.Store.DeleteProject(ctx, project); err != nil {
			return err
		}
		fmt.Printf("Deleted %s.\n", what)
		return nil
	})
}
