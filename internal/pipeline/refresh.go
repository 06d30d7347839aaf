package pipeline

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/contain"
	"github.com/flakeline/flakeline/internal/util/pause"
	"github.com/flakeline/flakeline/internal/util/throttle"
)

// Each upload asks for triage and new drafts, which take seconds in a large project. This pause
// keeps each of them under a tenth of the time. The server's next round makes up for a skipped run.
const refreshPause = 10

func (r *Runner) throttledTriage(ctx context.Context, project store.Project) error {
	task := throttle.Task{Name: fmt.Sprint("triage ", project.ID), Pause: refreshPause, Optional: true}
	if err := r.Throttle.Do(ctx, task, func() error { return r.Triage(ctx, project) }); !errors.Is(err, throttle.ErrSkipped) {
		return err
	}
	return nil
}

// throttledRedraft makes the drafts anew if that is wanted now, or was wanted and skipped earlier.
func (r *Runner) throttledRedraft(ctx context.Context, project Project, wanted bool) error {
	if _, skipped := r.skippedRedrafts.LoadAndDelete(project.ID); r.BotOff || !wanted && !skipped {
		return nil
	}
	summary, err := r.Query().Summary(ctx, project.ID)
	if err != nil {
		return err
	}
	// It may wait for the bot's lock. In a small project that is all that can make it slow, so it never pauses there.
	const largeProject = 50_000
	task := throttle.Task{Name: fmt.Sprint("redraft ", project.ID), Optional: true, Blocks: true}
	if summary.Failed >= largeProject {
		task.Pause = refreshPause
	}
	if err := r.Throttle.Do(ctx, task, func() error { return r.Redraft(ctx, project.Project, project.Bot) }); !errors.Is(err, throttle.ErrSkipped) {
		return err
	}
	r.skippedRedrafts.Store(project.ID, true)
	return nil
}

// keepWarm updates the read caches with new results until ctx ends. It ignores errors: a request
// would meet the same one, and report it.
func (r *Runner) keepWarm(ctx context.Context) {
	for pause.For(ctx, time.Second) == nil {
		_ = r.Throttle.Do(ctx, throttle.Task{Name: "warm caches", Pause: 3, Optional: true}, func() error {
			return contain.Panic(func() error { return r.Query().KeepWarm(ctx) })
		})
	}
}
