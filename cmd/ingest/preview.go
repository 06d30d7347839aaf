package main

import (
	"context"
	"fmt"
	"io"

	"github.com/flakeline/flakeline/internal/app"
	"github.com/flakeline/flakeline/internal/pipeline"
)

// preview prints a line for each build that a pass would read: its job, id and location.
func preview(ctx context.Context, out io.Writer, runner *pipeline.Runner, projects []pipeline.Project) error {
	for _, project := range projects {
		for _, source := range project.Sources {
			would, err := runner.Preview(ctx, project.Name, source)
			if err != nil {
				return err
			}
			for _, build := range would.Builds {
				fmt.Fprintf(out, "%s\t%s\t%s\n", app.Printable(build.Job), app.Printable(build.ID), app.Printable(build.Location))
			}
			fmt.Fprintf(out, "%s: would read %s.\n", app.Printable(source.Location), would.Summary)
		}
		for _, file := range project.Files {
			fmt.Fprintf(out, "%s: would read it as %s.\n", app.Printable(file.Location), file.Kind.Name)
		}
		for _, repo := range project.Repos {
			fmt.Fprintf(out, "github:%s: would mirror its issues.\n", repo)
		}
	}
	fmt.Fprintln(out, "Nothing was stored.")
	return nil
}
