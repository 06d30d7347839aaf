package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/flakeline/flakeline/internal/app"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/schema"
	"github.com/flakeline/flakeline/internal/text/words"
	"github.com/flakeline/flakeline/internal/util/lists"
)

type sessionCommand struct {
	List listSessions `cmd:"" help:"List the browsers that are signed in."`
	End  endSessions  `cmd:"" help:"Sign browsers out at once, in every server."`
}

type listSessions struct{ app.Database }

func (c *listSessions) Run(ctx context.Context) error {
	return using(ctx, c.Database, schema.Open, func(a *app.App) error {
		sessions, err := a.Store.Sessions(ctx)
		if err != nil {
			return err
		}
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "ID\tLAST USED\tEXPIRES\tWHO")
		for _, s := range sessions {
			fmt.Fprintf(table, "%d\t%s\t%s\t%s\n", s.ID, dateOr(&s.LastUsed, ""), dateOr(&s.Expires, ""), app.Printable(s.Actor))
		}
		return table.Flush()
	})
}

type endSessions struct {
	app.Database
	Who string `arg:"" help:"An id or a person, as session list shows them, or all."`
}

func (c *endSessions) Run(ctx context.Context) error {
	return using(ctx, c.Database, schema.Open, func(a *app.App) error {
		sessions, err := a.Store.Sessions(ctx)
		if err != nil {
			return err
		}
		sessions = slices.DeleteFunc(sessions, func(s store.Session) bool {
			return c.Who != "all" && c.Who != strconv.FormatInt(s.ID, 10) && !strings.EqualFold(c.Who, s.Actor)
		})
		if len(sessions) == 0 && c.Who != "all" {
			return errors.New("there is no session of " + c.Who + ": session list shows them")
		}
		ended, err := a.Store.EndSessions(ctx, 0, lists.Map(sessions, func(s store.Session) int64 { return s.ID })...)
		if err == nil {
			fmt.Printf("Ended %s.\n", words.Count(ended, "session"))
		}
		return err
	})
}
