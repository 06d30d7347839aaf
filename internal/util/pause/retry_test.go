package pause_test

import (
	"context"
	"errors"
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flakeline/flakeline/internal/util/pause"
)

func isEOF(err error) bool { return errors.Is(err, io.EOF) }

func TestRetryEndsAtSuccessALastingFaultOrTheLastTry(t *testing.T) {
	for _, faults := range [][]error{{nil}, {io.EOF, nil}, {io.EOF, io.ErrClosedPipe}, {io.EOF, io.EOF, io.EOF, io.EOF}, {io.EOF, io.EOF, io.EOF, io.ErrClosedPipe}} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			var at []time.Duration
			err := pause.Retry(t.Context(), 4, func() error {
				time.Sleep(time.Hour) // A slow try does not use up the others.
				at = append(at, time.Since(began)%time.Hour/time.Second)
				return faults[len(at)-1]
			}, isEOF, func(_ error, d time.Duration) error { return pause.For(t.Context(), d) })
			if !errors.Is(err, faults[len(faults)-1]) || !slices.Equal(at, []time.Duration{0, 1, 3, 7}[:len(faults)]) {
				t.Errorf("%v: got %v after tries at %d", faults, err, at)
			}
		})
	}
}

func TestRetryGivesTheContextsErrorAndNotItsCause(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	err := pause.Retry(ctx, 4, func() error { return io.EOF }, isEOF, func(error, time.Duration) error {
		cancel(io.ErrClosedPipe)
		return ctx.Err()
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
