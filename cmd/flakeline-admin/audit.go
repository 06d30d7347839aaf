package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"github.com/flakeline/flakeline/internal/app"
	"github.com/flakeline/flakeline/internal/store/auditdb"
	"github.com/flakeline/flakeline/internal/store/schema"
)

type auditCommand struct {
	app.Database
	Actor   string `env:"-" placeholder:"TEXT" help:"Only the changes of actors whose name holds this."`
	Uploads bool   `env:"-" help:"List uploads too."`
	Limit   uint16 `env:"-" default:"100" placeholder:"100" help:"The most entries to list."`
}

func (c *auditCommand) Run(ctx context.Context) error {
	return using(ctx, c.Database, schema.Open, func(a *app.App) error {
		entries, err := auditdb.List(ctx, a.Store, auditdb.Filter{Actor: c.Actor, WithoutUploads: !c.Uploads}, int(c.Limit))
		if err != nil {
			return err
		}
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "AT\tPROJECT\tACTOR\tACTION\tTARGET\tDETAIL")
		for _, e := range entries {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", e.At.UTC().Format(time.RFC3339), cmp.Or(e.Project, "-"), app.Printable(e.Actor), e.Action, app.Printable(e.Target), app.Printable(e.Detail))
		}
		return table.Flush()
	})
}
