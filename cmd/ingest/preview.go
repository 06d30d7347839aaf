package main

import (
	"context"
	"fmt"
	"io"

	"github.com/flakeline/flakeline/internal/app"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/text/words"
)

// preview prints a line for each build that a pass would read: its job, id and location.
func preview(ctx context.Context, out io.Writer, runner *pipeline.Runner, projects []pipeline.Project) error {
	for _, project := range projects {
		for _, source := range project.Sources {
			builds, err := runner.Preview(ctx, project.Name, source)
			if err != nil {
				return err
			}
			jobs, fresh := map[string]bool{}, 0
			for _, build := range builds {
				if build.Stored == nil {
					jobs[build.Job] = true
					fresh++
					printBuild(out, build)
				}
			}
			fmt.Fprintf(out, "%s: would read %s of %s, and look for late files in %s.\n",
				app.Printable(source.Location), words.Count(fresh, "new build"), words.Count(len(jobs), "job"), words.Count(len(builds)-fresh, "stored build"))
		}
		for _, file := range project.Files {
			fmt.Fprintf(out, "%s: would read it as %s.\n", app.Printable(file.Location), file.Kind.Name)
		}
		for _, repo := range project.Repos {
			fmt.Fprintf(out, "github:%s: would mirror its issues.\n", repo)
			if _, read := project.Actions[repo]; read {
				if err := previewActions(ctx, out, runner, project, repo); err != nil {
					return err
				}
			}
		}
	}
	fmt.Fprintln(out, "Nothing was stored.")
	return nil
}

func previewActions(ctx context.Context, out io.Writer, runner *pipeline.Runner, project pipeline.Project, repo string) error {
	preview, err := runner.PreviewActions(ctx, project, repo)
	if err != nil {
		return err
	}
	for _, build := range preview.Builds {
		printBuild(out, build)
	}
	fmt.Fprintf(out, "%s: would read %s in %s", pipeline.ActionsLocation(repo), words.Count(len(preview.Builds), "job"), words.Count(preview.Named, "workflow run"))
	if rest := preview.Runs - preview.Named; rest > 0 {
		fmt.Fprintf(out, ", and then the jobs of %s more", words.Number(rest))
	}
	fmt.Fprintln(out, ".")
	return nil
}

func printBuild(out io.Writer, build source.Build) {
	fmt.Fprintf(out, "%s\t%s\t%s\n", app.Printable(build.Job), app.Printable(build.ID), app.Printable(build.Location))
}
