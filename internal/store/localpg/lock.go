package localpg

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/flakeline/flakeline/internal/util/pause"
)

const (
	usersLock   = "users.lock"
	orderLock   = "order.lock"
	runningLock = "running.lock"
	keeperLock  = "keeper.lock"

	shared    = syscall.LOCK_SH
	exclusive = syscall.LOCK_EX

	// pollInterval is short beside the tenth of a second that Postgres needs to start.
	pollInterval = 10 * time.Millisecond
)

// lock is an open file to flock. The lock belongs to the opening, so a child can inherit it.
type lock struct{ *os.File }

func (l lock) try(mode int) (bool, error) {
	err := syscall.Flock(int(l.Fd()), mode|syscall.LOCK_NB)
	switch {
	case err == nil:
		return true, nil
	case errors.Is(err, syscall.EWOULDBLOCK), errors.Is(err, syscall.EINTR):
		return false, nil
	}
	return false, fmt.Errorf("locking %s: %w", l.Name(), err)
}

// wait polls, because a blocked flock cannot be cancelled.
func (l lock) wait(ctx context.Context, mode int) error {
	for {
		if got, err := l.try(mode); got || err != nil {
			return err
		}
		if err := pause.For(ctx, pollInterval); err != nil {
			return err
		}
	}
}

// free reports whether nobody holds the lock.
func (l lock) free() (bool, error) {
	got, err := l.try(exclusive)
	if got {
		l.release()
	}
	return got, err
}

func (l lock) release() {
	// Unlocking fails only for a closed file, which holds no lock.
	_ = syscall.Flock(int(l.Fd()), syscall.LOCK_UN)
}
