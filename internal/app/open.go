package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/app/datadir"
	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/localpg"
	"github.com/flakeline/flakeline/internal/store/schema"
)

// App is a runner on an open database.
type App struct {
	*pipeline.Runner
	// private is nil with --database-url.
	private *localpg.Postgres
}

// Open checks what is left to check, then connects to the database, starting the private one if need be.
func (f Flags) Open(ctx context.Context, settings Settings, observer pipeline.Observer) (*App, error) {
	client, err := f.GitHub(settings, observer)
	if err != nil {
		return nil, err
	}
	app, err := f.Connect(ctx, schema.Open)
	if err == nil {
		app.GitHub, app.Observer, app.BotOff = client, observer, f.Bot == string(bot.ModeOff)
	}
	return app, err
}

// GitHub returns the client that the flags describe. It sends nothing.
func (f Flags) GitHub(settings Settings, observer pipeline.Observer) (*github.Client, error) {
	githubApp, err := f.githubApp()
	if err != nil {
		return nil, Usage(err)
	}
	client, err := github.New(github.Options{
		BaseURL: cmp.Or(f.GitHubURL, github.DefaultURL), Token: strings.TrimSpace(os.Getenv("GITHUB_TOKEN")), App: githubApp,
		Announce: func(message string) { observer.Note("GitHub", message) },
	})
	if err != nil {
		return nil, Usage(err)
	}
	return client, CheckBots(client, settings)
}

// CheckBots returns a UsageError if a live bot has nothing to write with.
func CheckBots(client *github.Client, settings Settings) error {
	if !client.HasToken() && slices.ContainsFunc(settings.Projects, func(p pipeline.Project) bool { return p.Bot.Mode == bot.ModeLive }) {
		return Usage(errors.New("a live bot needs a token: set GITHUB_TOKEN, or give --github-app-id"))
	}
	return nil
}

// Connect calls store.Open or store.Connect on the database that the flags name.
func (f Database) Connect(ctx context.Context, open func(context.Context, string) (*store.Store, error)) (_ *App, err error) {
	app := &App{Runner: &pipeline.Runner{Now: time.Now}}
	url := f.DatabaseURL
	if url == "" {
		if app.private, err = f.startPrivate(ctx); err != nil {
			return nil, err
		}
		url = app.private.URL()
	}
	if app.Store, err = open(ctx, url); errors.Is(err, store.ErrMalformedURL) {
		err = Usage(err)
	}
	if err != nil {
		return nil, errors.Join(err, app.Close())
	}
	return app, nil
}

// Folder is the data folder, as given or by default.
func (f Database) Folder() (string, error) { return datadir.Path(f.DataDir) }

func (f Database) startPrivate(ctx context.Context) (*localpg.Postgres, error) {
	dataDir, err := f.Folder()
	if err != nil {
		return nil, err
	}
	return localpg.Start(ctx, dataDir)
}

// Close disconnects, and stops the private Postgres if nobody else uses it.
func (a *App) Close() error {
	if a.Store != nil {
		a.Store.Close()
	}
	if a.private == nil {
		return nil
	}
	return a.private.Close()
}

// EnsureProjects gives the projects their ids, creating those that are new, and applies what the
// config file says of their clusters.
func (a *App) EnsureProjects(ctx context.Context, projects []pipeline.Project) (err error) {
	for i := range projects {
		project := &projects[i]
		if project.Project, err = a.Store.EnsureProject(ctx, project.Name); err != nil {
			return err
		}
		if project.Simulated {
			return Usage(fmt.Errorf("project %s holds the simulated demo: choose another with --project", project.Name))
		}
	}
	// Only now, since some of it cannot be undone if a later project is refused.
	for _, project := range projects {
		if err := a.Adopt(ctx, project); err != nil {
			return err
		}
		if err := a.Curate(ctx, project); errors.As(err, new(*curation.FieldError)) {
			return Usage(fmt.Errorf("config file: project %s: %w", project.Name, err))
		} else if err != nil {
			return err
		}
	}
	return nil
}
