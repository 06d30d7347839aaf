package auth

import (
	"cmp"
	"context"
)

// These actors are no person or token. Their names are stored, so they never change.
const (
	// System is Flakeline itself, which ends a quarantine or starts one by its policy.
	System = "flakeline"
	// ConfigFile is whoever edited that file.
	ConfigFile = "config file"
)

type actorKey struct{}

// As names who makes the changes under a context, for the audit log.
func As(ctx context.Context, actor string) context.Context {
	return context.WithValue(ctx, actorKey{}, actor)
}

// ActorOf is System unless As has named another.
func ActorOf(ctx context.Context) string {
	actor, _ := ctx.Value(actorKey{}).(string)
	return cmp.Or(actor, System)
}
