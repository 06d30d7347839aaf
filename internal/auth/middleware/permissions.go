package middleware

import (
	"context"
	"log/slog"
	"strconv"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/github"
)

const (
	// GitHub is asked again after permissionLife, or after permissionRetry if it gave no answer.
	permissionLife, permissionRetry = 5 * time.Minute, 30 * time.Second
	// While it gives none, its last one holds for this long, so that a short outage locks nobody out.
	permissionGrace = time.Hour
	// A page is waiting.
	permissionTimeout = 5 * time.Second
	maxPermissions    = 10_000
)

// permissions caches what people's permissions on repositories give.
type permissions struct {
	ask   func(ctx context.Context, repo string, person auth.Person) (auth.Scope, error)
	log   *slog.Logger
	known *lru.Cache[[2]string, permission]
}

type permission struct {
	scope              auth.Scope
	answered, askAgain time.Time
}

func newPermissions(client *github.Client, log *slog.Logger) *permissions {
	known, _ := lru.New[[2]string, permission](maxPermissions) // It refuses only a size below 1.
	return &permissions{known: known, log: log, ask: func(ctx context.Context, repo string, person auth.Person) (auth.Scope, error) {
		status, err := client.RepoStatus(ctx, repo)
		if err != nil {
			return "", err
		}
		id, _ := strconv.ParseInt(person.Subject, 10, 64) // With 0 it is nobody's account.
		level, err := client.Permission(ctx, status.Repo, ci.Account{ID: id, Login: person.Login})
		return auth.ScopeOnRepo(level, status.Private), err
	}}
}

// scopeOf also reports whether GitHub has told.
func (p *permissions) scopeOf(ctx context.Context, repo string, person auth.Person) (scope auth.Scope, told bool) {
	key := [2]string{repo, person.Subject + " " + person.Login}
	last, _ := p.known.Get(key)
	if now := time.Now(); !now.Before(last.askAgain) {
		// A browser that leaves must not make the answer count as missing.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), permissionTimeout)
		defer cancel()
		if scope, err := p.ask(ctx, repo, person); err == nil {
			last = permission{scope, now, now.Add(permissionLife)}
		} else {
			p.log.Warn("cannot learn a person's role from GitHub", "login", person.Login, "repo", repo, "error", err)
			last.askAgain = time.Now().Add(permissionRetry)
		}
		p.known.Add(key, last)
	}
	if time.Since(last.answered) > permissionGrace {
		return "", false
	}
	return last.scope, true
}
