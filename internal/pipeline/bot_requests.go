package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/botdb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
)

// Enough to look for a write that got no answer and to send it again, and less than a proxy usually waits.
const requestTimeout = 50 * time.Second

// RequestError tells a triager why the write that they asked for was not made, or may not have been.
type RequestError struct {
	// Status is that of an HTTP answer: one of the three below.
	Status int
	Why    string
}

const (
	// The bot may not make the write, it cannot be made as it was asked for, or GitHub refused the token or gave no answer.
	statusBarred, statusInvalid, statusFailed = http.StatusConflict, http.StatusUnprocessableEntity, http.StatusBadGateway
)

func (e *RequestError) Error() string { return e.Why }

func invalidRequest(format string, args ...any) error {
	return &RequestError{statusInvalid, fmt.Sprintf(format, args...)}
}

// failedRequest words an error of GitHub's. It is nil for nil.
func failedRequest(err error) error {
	if err == nil {
		return nil
	}
	return &RequestError{statusFailed, store.Redacted(err.Error())}
}

// errorOf is nil for an entry that is done.
func errorOf(entry bot.Entry) error {
	switch detail := store.Redacted(entry.Detail); entry.Outcome {
	case bot.Done:
		return nil
	case bot.Invalid:
		return &RequestError{statusInvalid, detail}
	case bot.Refused:
		return &RequestError{statusFailed, detail}
	default:
		return &RequestError{statusFailed, "GitHub gave no clear answer, and does not show the change yet. It is safe to ask again. " + detail}
	}
}

// botSetup is that of the latest Queue, if it was given the project, and otherwise how the bot last ran.
// So a stray ingest with other flags neither stops a server's triagers, nor lets them write to what the server only reads.
func (r *Runner) botSetup(ctx context.Context, project store.Project) (botdb.Setup, error) {
	if r.BotOff {
		return botdb.Setup{Mode: bot.ModeOff}, nil
	}
	if served := r.served.Load(); served != nil && (*served)[project.Name].ID == project.ID {
		return (*served)[project.Name].Bot.setup(), nil
	}
	return botdb.GetSetup(ctx, r.Store, project.ID)
}

// BotAccess says where this process may write for a project's triagers.
func (r *Runner) BotAccess(ctx context.Context, project store.Project) (bot.Access, error) {
	setup, err := r.botSetup(ctx, project)
	return bot.Access{Mode: setup.Mode, Repo: setup.Repo, HasToken: r.GitHub != nil && r.GitHub.HasToken(), Simulated: project.Simulated}, err
}

// writableRepo returns the named repository, or with "" the bot's own, if a triager's request may write to it.
func (r *Runner) writableRepo(ctx context.Context, project store.Project, name string) (issuedb.Repo, error) {
	access, accessErr := r.BotAccess(ctx, project)
	repos, err := issuedb.Repos(ctx, r.Store, project.ID)
	if err := cmp.Or(accessErr, err); err != nil {
		return issuedb.Repo{}, err
	}
	repo := issuedb.FindRepo(repos, cmp.Or(name, access.Repo))
	if why := access.Barred(repo.GitHub); why != "" {
		return repo, &RequestError{statusBarred, why}
	}
	return repo, nil
}

// serveRequest runs a triager's request under a lock. It goes on if they leave, as a browser does on a second click.
func (r *Runner) serveRequest(ctx context.Context, lock string, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(github.Interactive(context.WithoutCancel(ctx)), requestTimeout)
	defer cancel()
	err := r.Store.WithLock(ctx, lock, func() error { return work(ctx) })
	if errors.Is(err, context.DeadlineExceeded) {
		return &RequestError{statusFailed, "It was not finished in time. It is safe to ask again."}
	}
	return err
}
