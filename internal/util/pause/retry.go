package pause

import (
	"cmp"
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Retry calls try up to tries times, while it fails with a transient error. Between tries it calls wait with
// 1, 2, 4… seconds. The caller waits, as backoff's timer cannot be replaced in tests.
func Retry(ctx context.Context, tries uint, try func() error, transient func(error) bool, wait func(fault error, d time.Duration) error) error {
	delays := backoff.ExponentialBackOff{InitialInterval: time.Second, Multiplier: 2, MaxInterval: time.Minute}
	_, err := backoff.Retry(ctx, func() (any, error) {
		err := try()
		if !transient(err) {
			err = backoff.Permanent(err)
		}
		return nil, err
	}, backoff.WithMaxTries(tries), backoff.WithMaxElapsedTime(0), backoff.WithBackOff(&backoff.ZeroBackOff{}),
		backoff.WithNotify(func(fault error, _ time.Duration) {
			_ = wait(fault, delays.NextBackOff()) // It fails only when ctx ends, which backoff sees too.
		}))
	if err == nil {
		return nil
	}
	return cmp.Or(ctx.Err(), err)
}
