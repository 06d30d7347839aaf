// Command flakeline-admin does the chores of whoever runs a server. It works on the database itself, also while servers run.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"

	"github.com/alecthomas/kong"

	"github.com/flakeline/flakeline/internal/app"
	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/schema"
)

type cli struct {
	app.Versioned

	Check   checkCommand   `cmd:"" help:"Check a config file, and the access to the database and to each source. Stores nothing."`
	Token   tokenCommand   `cmd:"" help:"Make, list and revoke tokens."`
	Session sessionCommand `cmd:"" help:"List and end browsers' sessions."`
	Audit   auditCommand   `cmd:"" help:"List who changed what in every project, and who signed in, newest first."`
	Delete  deleteCommand  `cmd:"" help:"Delete a run, a job, a source or a project."`
	Backup  backupCommand  `cmd:"" help:"Write all that is stored to a file."`
	Restore restoreCommand `cmd:"" help:"Load a backup into a new data folder or an empty database."`
	Rebuild rebuildCommand `cmd:"" help:"Derive clusters, states and links anew from the stored runs and issues."`
}

func main() {
	os.Exit(app.MainOfCommands("flakeline-admin", "Looks after Flakeline's database: tokens, deletions, backups and checks.", &cli{},
		func(ctx context.Context, command *kong.Context) error {
			command.BindTo(auth.As(ctx, actor()), (*context.Context)(nil))
			return command.Run()
		}))
}

// actor is taken on trust: whoever can run this command can also write to the database.
func actor() string {
	if account, err := user.Current(); err == nil {
		return "flakeline-admin (" + account.Username + ")"
	}
	return "flakeline-admin"
}

// using runs work on the database, which open is store.Open or store.Connect for.
func using(ctx context.Context, database app.Database, open func(context.Context, string) (*store.Store, error), work func(*app.App) error) error {
	a, err := database.Connect(ctx, open)
	if err != nil {
		return err
	}
	a.Observer = notes{}
	return errors.Join(work(a), a.Close())
}

// inProject is using for work on a project that exists.
func inProject(ctx context.Context, database app.Database, name string, work func(*app.App, store.Project) error) error {
	return using(ctx, database, schema.Open, func(a *app.App) error {
		project, err := a.Store.Project(ctx, name)
		if err != nil {
			return missing(err, "the database has no project %s: check --project, and --data-dir or --database-url", name)
		}
		return work(a, project)
	})
}

// missing words store.ErrNotFound, and passes on any other error.
func missing(err error, format string, args ...any) error {
	if errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf(format, args...)
	}
	return err
}

// notes prints what the steps have to say.
type notes struct{}

func (notes) Note(source, sentence string) {
	fmt.Fprintln(os.Stderr, app.Printable(source+": "+sentence))
}
func (n notes) Unreadable(file, problem string) { n.Note(file, problem) }
func (notes) Progress(string, string, int, int) {}
