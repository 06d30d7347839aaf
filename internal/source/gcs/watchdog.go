package gcs

import (
	"context"
	"fmt"
	"time"

	"github.com/flakeline/flakeline/internal/util/fault"
)

// watchdog ends a request that makes no progress. A deadline would also end a large download that does.
type watchdog struct {
	ctx         context.Context
	cancel      context.CancelCauseFunc
	timer       *time.Timer
	idleTimeout time.Duration
}

func newWatchdog(ctx context.Context, idleTimeout time.Duration) *watchdog {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(idleTimeout, func() { cancel(fault.Network.Mark(fmt.Errorf("no answer for %v", idleTimeout))) })
	return &watchdog{ctx: ctx, cancel: cancel, timer: timer, idleTimeout: idleTimeout}
}

func (w *watchdog) feed() { w.timer.Reset(w.idleTimeout) }

func (w *watchdog) stop() {
	w.timer.Stop()
	w.cancel(nil)
}

// cause is why the request was ended, or else err.
func (w *watchdog) cause(err error) error {
	if cause := context.Cause(w.ctx); cause != nil {
		return cause
	}
	return err
}
