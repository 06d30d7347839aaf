// Command server serves the dashboard and the API, and keeps its sources up to date in the background.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/flakeline/flakeline/internal/api"
	"github.com/flakeline/flakeline/internal/app"
	"github.com/flakeline/flakeline/internal/config"
	"github.com/flakeline/flakeline/internal/demo"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/util/throttle"
	"github.com/flakeline/flakeline/web"
)

// Few builds end more often than this, and an idle pass over a large bucket stays cheap.
const defaultInterval = 5 * time.Minute

type flags struct {
	app.Versioned
	app.Flags
	accessFlags
	Listen    string          `default:"127.0.0.1:8080" placeholder:"ADDR" help:"The address to serve on. The default is 127.0.0.1:8080."`
	Demo      bool            `help:"Load a simulated project, to look around."`
	LogFormat string          `enum:"text,json" default:"text" placeholder:"text|json" help:"How the log is written to standard error."`
	Interval  config.Duration `placeholder:"5m" help:"The time between passes over a source."`

	WebhookSecret string `group:"GitHub" placeholder:"SECRET" help:"The secret of GitHub's webhook, which delivers to /api/v1/webhooks/github."`
}

func main() {
	var f flags
	os.Exit(app.Main("server", "Serves Flakeline's dashboard and API, and keeps its sources up to date.", &f,
		func(ctx context.Context) error { return run(ctx, f, newLog(f.LogFormat)) }))
}

func newLog(format string) *slog.Logger {
	if format == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, nil))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, nil))
}

func run(ctx context.Context, f flags, log *slog.Logger) (err error) {
	// Panics are logged there.
	slog.SetDefault(log)
	stamp := stampOf(f.Config)
	settings, err := f.Settings(time.Now())
	if err != nil {
		return err
	}
	observer := &logObserver{log: log}
	settings.Warn(observer)
	if f.Demo && (len(settings.Projects) > 0 || f.BotRepo != "") {
		return app.Usage(errors.New("--demo takes no source, config file or --bot-repo: it reads only what it simulates"))
	}
	// Before the database, so that an address in use is known at once.
	listener, err := listen(f.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	admission, err := f.admission(settings)
	if err != nil {
		return err
	}
	a, err := f.Open(ctx, settings, observer)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.Close()) }()
	home, err := prepareProjects(ctx, a, f, settings.Projects)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	a.Throttle = throttle.New(runtime.GOMAXPROCS(0))
	configured := &service{flags: f, app: a, log: log}
	if err := configured.start(ctx, settings); err != nil {
		return err
	}
	var watching sync.WaitGroup
	watching.Go(func() { configured.watch(ctx, stamp) })
	admission.OwnerToken, admission.Policy, admission.GitHub = ownerToken(f.Database, log), configured.policy, a.GitHub
	if f.Demo {
		admission.Demo = home
	}
	link := announce(addressOf(listener), admission)
	router := newRouter(a.Runner, api.Options{Home: home, Log: log, Changed: configured.changed, GitHub: a.GitHub,
		WebhookSecret: strings.TrimSpace(f.WebhookSecret), Wake: configured.wake, QueryTimeout: time.Duration(f.QueryTimeout)},
		admission, web.Options{Link: link, ConfigProblem: configured.configProblem})
	err = serve(ctx, listener, prioritise(a.Throttle, router), log)
	stop()
	watching.Wait()
	configured.stop()
	return err
}

// prepareProjects returns the project that the home page leads to, if one stands out.
func prepareProjects(ctx context.Context, a *app.App, f flags, projects []pipeline.Project) (home string, err error) {
	if f.Demo {
		home = cmp.Or(f.Project, demo.Project)
		return home, demo.Load(ctx, a.Store, home, a.Observer, time.Now())
	}
	if len(projects) == 1 {
		return projects[0].Name, a.EnsureProjects(ctx, projects)
	}
	if err := a.EnsureProjects(ctx, projects); err != nil {
		return "", err
	}
	stored, err := a.Store.Projects(ctx)
	if err == nil && (len(stored) == 0 || f.Project != "") {
		_, err = a.Store.EnsureProject(ctx, cmp.Or(f.Project, app.DefaultProject))
	}
	return f.Project, err
}

func listen(address string) (net.Listener, error) {
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = net.LookupPort("tcp", port)
	}
	if err != nil {
		return nil, app.Usage(fmt.Errorf("--listen %s: write it as HOST:PORT, such as 127.0.0.1:8080", address))
	}
	listener, err := net.Listen("tcp", address)
	var failure *net.OpError
	if errors.As(err, &failure) {
		return nil, fmt.Errorf("cannot listen on %s (%w): choose another address with --listen", address, failure.Err)
	}
	return listener, err
}

// addressOf is where a browser on this machine finds the listener.
func addressOf(listener net.Listener) string {
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + address.String() + "/"
}
