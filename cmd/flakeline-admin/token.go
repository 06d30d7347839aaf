package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"github.com/flakeline/flakeline/internal/app"
	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/config"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/schema"
)

type tokenCommand struct {
	Create createToken `cmd:"" help:"Make a token, and print it. It cannot be shown again."`
	List   listTokens  `cmd:"" help:"List the tokens of every project."`
	Revoke revokeToken `cmd:"" help:"End a token at once, in every server and browser."`
}

type createToken struct {
	app.Database
	Project string          `default:"default" placeholder:"NAME" help:"The project, which is created if need be. The default is \"default\"."`
	Scope   auth.Scope      `required:"" enum:"read,upload,triage,admin" env:"-" placeholder:"read|upload|triage|admin" help:"Each includes read, and admin all."`
	Name    string          `env:"-" placeholder:"TEXT" help:"Who or what it is for."`
	Expires config.Duration `env:"-" placeholder:"90d" help:"How long it works. The default is for ever."`
}

func (c *createToken) Run(ctx context.Context) error {
	if err := config.CheckProjectName(c.Project); err != nil {
		return app.Usage(err)
	}
	return using(ctx, c.Database, schema.Open, func(a *app.App) error {
		project, err := a.Store.Project(ctx, c.Project)
		if errors.Is(err, store.ErrNotFound) {
			fmt.Fprintf(os.Stderr, "There was no project %s, so it is created.\n", c.Project)
			project, err = a.Store.EnsureProject(ctx, c.Project)
		}
		if err != nil {
			return err
		}
		var expires time.Time
		if c.Expires != 0 {
			expires = time.Now().Add(time.Duration(c.Expires))
		}
		token, secret, err := a.Store.CreateToken(ctx, project.ID, c.Name, c.Scope, expires)
		if err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "Token %d has the scope %s in project %s. Keep it now: it cannot be shown again.\n", token.ID, c.Scope, project.Name)
		fmt.Println(secret)
		return nil
	})
}

type listTokens struct{ app.Database }

func (c *listTokens) Run(ctx context.Context) error {
	return using(ctx, c.Database, schema.Open, func(a *app.App) error {
		tokens, err := a.Store.Tokens(ctx, 0)
		if err != nil {
			return err
		}
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "ID\tPROJECT\tSCOPE\tMADE\tEXPIRES\tLAST USED\tNAME")
		for _, token := range tokens {
			fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\t%s\t%s\n", token.ID, token.Project, token.Scope, dateOr(&token.Created, ""),
				dateOr(token.Expires, "never"), dateOr(token.LastUsed, "-"), app.Printable(token.Name))
		}
		return table.Flush()
	})
}

func dateOr(t *time.Time, missing string) string {
	if t == nil {
		return missing
	}
	return t.UTC().Format(time.DateOnly)
}

type revokeToken struct {
	app.Database
	ID int32 `arg:"" help:"As token list shows it."`
}

func (c *revokeToken) Run(ctx context.Context) error {
	return using(ctx, c.Database, schema.Open, func(a *app.App) error {
		token, err := a.Store.RevokeToken(ctx, 0, c.ID)
		if err != nil {
			return missing(err, "there is no token %d: token list shows them", c.ID)
		}
		fmt.Printf("Revoked token %d, which had the scope %s in project %s.\n", token.ID, token.Scope, token.Project)
		return nil
	})
}
