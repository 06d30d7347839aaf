package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/flakeline/flakeline/internal/app"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/words"
)

type deleteCommand struct {
	Build   deleteRun     `cmd:"" name:"run" help:"Delete a build, with its re-runs. Its source does not bring it back."`
	Job     deleteJob     `cmd:"" help:"Delete all of a job's runs. Later builds still arrive, unless their source excludes the job."`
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
		ids, err := a.Store.FindRuns(ctx, project.ID, c.Job, c.Build)
		if err == nil && len(ids) == 0 {
			err = fmt.Errorf("project %s has no build %s of %s", project.Name, c.Build, c.Job)
		}
		for i := 0; i < len(ids) && err == nil; i++ {
			err = a.Store.DeleteRun(ctx, project.ID, ids[i])
		}
		if err != nil {
			return err
		}
		fmt.Printf("Deleted %s.\n", words.Count(len(ids), "run"))
		return a.Refresh(ctx, project)
	})
}

type deleteJob struct {
	ofProject
	Job string `arg:""`
}

func (c *deleteJob) Run(ctx context.Context) error {
	return inProject(ctx, c.Database, c.Project, func(a *app.App, project store.Project) error {
		runs, err := a.Store.DeleteJob(ctx, project.ID, c.Job)
		if err != nil {
			return missing(err, "project %s has no job %s", project.Name, c.Job)
		}
		fmt.Printf("Deleted the job and its %s.\n", words.Count(runs, "run"))
		return a.Refresh(ctx, project)
	})
}

type deleteProject struct {
	app.Database
	Project string `arg:""`
	Yes     bool   `env:"-" help:"Really do it."`
}

func (c *deleteProject) Run(ctx context.Context) error {
	return inProject(ctx, c.Database, c.Project, func(a *app.App, project store.Project) error {
		total, counting := a.Store.Summary(ctx, project.ID)
		issues, err := a.Store.CountIssues(ctx, project.ID)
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
