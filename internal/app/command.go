package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/flakeline/flakeline/internal/app/heaplimit"
	"github.com/flakeline/flakeline/internal/app/version"
	"github.com/flakeline/flakeline/internal/text/words"
)

// The exit statuses.
const (
	ExitDone       = 0
	ExitFailed     = 1
	ExitUsage      = 2
	ExitUnreadable = 3
)

// UsageError is a mistake in the flags, the sources or the config file.
type UsageError struct{ error }

// Usage marks err, unless it is nil, as a UsageError.
func Usage(err error) error {
	if err == nil {
		return nil
	}
	return UsageError{err}
}

// Versioned gives a program the flag --version.
type Versioned struct {
	Version kong.VersionFlag `env:"-" help:"Print the version."`
}

// ErrUnreadable ends a command that finished, and has named files that it could not read.
var ErrUnreadable = errors.New("some files were unreadable")

// Main parses the command line into flags, calls run with a context that a signal ends, and returns
// the exit status. Each fault is printed as one line.
func Main(name, description string, flags any, run func(context.Context) error) int {
	return MainOfCommands(name, description, flags, func(ctx context.Context, _ *kong.Context) error { return run(ctx) })
}

// MainOfCommands is Main for a program with several commands, of which run is given the chosen one.
func MainOfCommands(name, description string, flags any, run func(context.Context, *kong.Context) error) int {
	helped := false
	parser := kong.Must(flags, kong.Name(name), kong.Description(description), kong.DefaultEnvars("FLAKELINE"),
		kong.Vars{"version": name + " " + version.String()}, kong.Exit(func(int) { helped = true }))
	chosen, err := parser.Parse(os.Args[1:])
	if helped {
		return ExitDone
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %s (see %[1]s --help)\n", name, Printable(err.Error()))
		return ExitUsage
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	go heaplimit.Follow(ctx)
	err = run(ctx, chosen)
	switch {
	case err == nil:
		return ExitDone
	case errors.Is(err, ErrUnreadable):
		return ExitUnreadable
	case ctx.Err() != nil:
		fmt.Fprintf(os.Stderr, "%s: interrupted; what was stored is kept, and the next run resumes\n", name)
		return ExitFailed
	}
	for line := range strings.Lines(err.Error()) {
		fmt.Fprintf(os.Stderr, "%s: %s\n", name, Printable(strings.TrimSpace(line)))
	}
	if errors.As(err, &UsageError{}) {
		return ExitUsage
	}
	return ExitFailed
}

// Printable keeps a user's text on one line, and from steering a terminal or a CI.
func Printable(text string) string {
	return words.Inert(strings.Map(func(r rune) rune {
		if r < ' ' || r >= 0x7f && r < 0xa0 {
			return ' '
		}
		return r
	}, text))
}
