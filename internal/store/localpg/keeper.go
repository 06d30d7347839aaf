package localpg

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"github.com/flakeline/flakeline/internal/util/pause"
)

const (
	// keeperName is the name that this program is given when it is run as the keeper.
	keeperName = "flakeline-postgres-keeper"

	// A clean stop writes out at most shared_buffers, which even a slow disk does in a minute.
	// After that Postgres is told to quit at once, and the next start replays its log.
	cleanStopTimeout = time.Minute
	stopTimeout      = 2 * cleanStopTimeout
	// A Postgres that has only just started can miss a signal: a shell's background job ignores SIGINT.
	resendInterval = time.Second
)

// The keeper takes over before main, so that any binary that links this package can be one, a test's too.
func init() {
	if len(os.Args) != 2 || os.Args[0] != keeperName {
		return
	}
	inherited := func(fd uintptr, name string) lock { return lock{os.NewFile(fd, name)} }
	if keep(inherited(3, keeperLock), inherited(4, usersLock), inherited(5, runningLock), os.Args[1]) != nil {
		os.Exit(1)
	}
	// os.Exit would run the exit hooks of a binary built for coverage or the race detector.
	syscall.Exit(0)
}

// keep waits until no user is left, and stops Postgres.
func keep(keeper, users, running lock, socketDir string) error {
	var err error = syscall.EINTR
	for errors.Is(err, syscall.EINTR) {
		err = syscall.Flock(int(users.Fd()), exclusive)
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	err = stop(ctx, running, socketDir)
	// In this order, the next user cannot take us for a keeper that will stay.
	keeper.release()
	users.release()
	return err
}

func (f *folder) ensureKeeper() error {
	keeper, err := f.openLock(keeperLock)
	if err != nil {
		return err
	}
	defer keeper.Close()
	if vacant, err := keeper.try(exclusive); !vacant {
		return err
	}
	files := []*os.File{keeper.File}
	for _, name := range []string{usersLock, runningLock} {
		l, err := f.openLock(name)
		if err != nil {
			return err
		}
		defer l.Close()
		files = append(files, l.File)
	}
	self := "/proc/self/exe" // It works even after an upgrade has replaced the binary.
	if runtime.GOOS != "linux" {
		if self, err = os.Executable(); err != nil {
			return err
		}
	}
	cmd := &exec.Cmd{Path: self, Args: []string{keeperName, f.socketDir}, ExtraFiles: files}
	if err := startDetached(cmd, nil); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // A keeper that died is replaced by the next watch.
	return nil
}

// stop ends Postgres and waits for its last process. The caller holds users.lock exclusively.
func stop(ctx context.Context, running lock, socketDir string) error {
	began := time.Now()
	var sent time.Time
	for {
		if stopped, err := running.free(); err != nil {
			return err
		} else if stopped {
			removeSocketDir(socketDir)
			return nil
		}
		signal := syscall.SIGINT
		if time.Since(began) > cleanStopTimeout {
			signal = syscall.SIGQUIT
		}
		// Anything but Postgres is an initdb, which ends by itself, or the shell that is about to become Postgres.
		if pid := recordedPid(running); time.Since(sent) > resendInterval && isPostgres(pid) && syscall.Kill(pid, signal) == nil {
			sent = time.Now()
		}
		if err := pause.For(ctx, pollInterval); err != nil {
			return err
		}
	}
}

func recordedPid(running lock) int {
	var text [32]byte
	n, _ := running.ReadAt(text[:], 0) // A short read is the rule.
	return parsePid(string(text[:n]))
}
