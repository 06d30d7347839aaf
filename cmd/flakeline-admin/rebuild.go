package main

import (
	"context"
	"fmt"

	"github.com/flakeline/flakeline/internal/app"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/auditdb"
)

type rebuildCommand struct{ ofProject }

func (c *rebuildCommand) Run(ctx context.Context) error {
	return inProject(ctx, c.Database, c.Project, func(a *app.App, project store.Project) error {
		err := auditdb.Note(ctx, a.Store, project.ID, store.Change{Action: "rebuild", Target: "project " + project.Name})
		if err == nil {
			err = a.Rebuild(ctx, project)
		}
		if err == nil {
			err = catchUp(ctx, a, project)
		}
		if err == nil {
			fmt.Printf("Rebuilt project %s.\n", project.Name)
		}
		return err
	})
}
