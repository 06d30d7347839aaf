package gcs

import (
	"context"
	"fmt"
	"time"
)

// watchdog ends a request that makes no progress. A deadline would also end a large download that does.
type watchdog struct {
	ctx      context.Context
	cancel   context.CancelCauseFunc
	timer    *time.Timer
	patience time.Duration
}

func newWatchdog(ctx context.Context, patience time.Duration) *watchdog {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(patience, func() { cancel(fmt.Errorf("no answer for %v", patience)) })
	return &watchdog{ctx: ctx, cancel: cancel, timer: timer, patience: patience}
}

func (w *watchdog) feed() { w.timer.Reset(w.patience) }

func (w *watchdog) stop() {
	w.timer.Stop()
	w.cancel(nil)
}

// blame is why the request was ended, or else err.
func (w *watchdog) blame(err error) error {
	if cause := context.Cause(w.ctx); cause != nil {
		return cause
	}
	return err
}
