// Package contain keeps a panic within the piece of work that raised it.
// net/http and River do that only on their own goroutines; on any other, a panic ends the process.
package contain

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"

	"golang.org/x/sync/errgroup"
)

// Panic returns a panic of work as an error. The stack goes only to the log, as an error may be shown on a page.
func Panic(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a fault in Flakeline itself: %v", cause)
			slog.Error("panic", "cause", cause, "stack", string(debug.Stack()))
		}
	}()
	return work()
}

// Group runs pieces of work side by side, and ends at the first error or panic.
type Group struct{ group *errgroup.Group }

// NewGroup runs so many at once. The context ends with the group.
func NewGroup(ctx context.Context, atOnce int) (Group, context.Context) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	return Group{group}, ctx
}

// Go waits for a free place, and starts work.
func (g Group) Go(work func() error) { g.group.Go(func() error { return Panic(work) }) }

// Wait returns the first error, when all work has ended.
func (g Group) Wait() error { return g.group.Wait() }
