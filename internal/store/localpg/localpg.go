// Package localpg runs a private Postgres in a data folder, shared by every process that opens it.
//
// Four locks in the folder keep the processes in step. The kernel drops a dead process's locks,
// so nothing depends on a clean exit:
//
//	users.lock    shared by every user; whoever gets it exclusively stops Postgres
//	order.lock    held while one user starts Postgres or leaves
//	running.lock  inherited by initdb, Postgres and all their children; it holds the process id
//	keeper.lock   held by the keeper, a detached copy of this program that waits for users.lock
package localpg

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/flakeline/flakeline/internal/util/pause"
)

// watchInterval bounds how long a killed Postgres or keeper stays dead while it has users.
const watchInterval = time.Second

// Postgres is one user's hold on the private Postgres.
type Postgres struct {
	folder *folder
	// The locks stay open, so that Close works even if the folder was deleted meanwhile.
	users, order, running lock
	disposable            bool

	stopWatching context.CancelFunc
	watching     sync.WaitGroup
	closing      sync.Once
	closeErr     error
}

// Start joins the Postgres of dataDir, creating and starting it if need be. The context bounds
// only the start. Postgres runs until its last user has called Close or died.
func Start(ctx context.Context, dataDir string) (*Postgres, error) {
	return start(ctx, dataDir, false)
}

// StartDisposable is Start for tests. Nothing is synced to disk, and whatever a Postgres that
// has since stopped left in dataDir is deleted.
func StartDisposable(ctx context.Context, dataDir string) (*Postgres, error) {
	return start(ctx, dataDir, true)
}

func start(ctx context.Context, dataDir string, disposable bool) (*Postgres, error) {
	if !disposable {
		// A folder that we cannot serve is refused before anything is written to it.
		if _, err := programsFor(dataDir); err != nil {
			return nil, err
		}
	}
	folder, err := openFolder(dataDir)
	if err != nil {
		return nil, fmt.Errorf("cannot use the data folder %s: %w", dataDir, err)
	}
	p := &Postgres{folder: folder, disposable: disposable}
	if err := p.openLocks(); err != nil {
		p.closeFiles()
		return nil, fmt.Errorf("cannot use the data folder %s: %w", dataDir, err)
	}
	if err := p.users.wait(ctx, shared); err != nil {
		p.closeFiles()
		return nil, fmt.Errorf("waiting for the private Postgres in %s to stop: %w", dataDir, err)
	}
	if err := p.ensureRunning(ctx, true); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	watchCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	p.stopWatching = cancel
	p.watching.Go(func() { p.watch(watchCtx) })
	return p, nil
}

// URL is the address to give pgx or psql. It stays the same if Postgres has to be restarted.
func (p *Postgres) URL() string { return socketURL(p.folder.socketDir) }

// Close gives up this hold. If it was the last, Postgres has stopped when Close returns.
func (p *Postgres) Close() error {
	p.closing.Do(func() {
		if p.stopWatching != nil {
			p.stopWatching()
		}
		p.watching.Wait()
		if err := p.leave(); err != nil {
			p.closeErr = fmt.Errorf("stopping the private Postgres in %s: %w", p.folder.dataDir, err)
		}
		p.closeFiles()
	})
	return p.closeErr
}

func (p *Postgres) leave() error {
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	// Two users who left at once could each take the other for one who stays.
	if err := p.order.wait(ctx, exclusive); err != nil {
		return err
	}
	p.users.release()
	last, err := p.users.try(exclusive)
	if err != nil {
		return err
	}
	if last {
		return stop(ctx, p.running, p.folder.socketDir)
	}
	// Either others stay, and this returns at once, or the keeper was quicker and is stopping Postgres.
	return p.users.wait(ctx, shared)
}

// watch brings back a Postgres or a keeper that was killed.
func (p *Postgres) watch(ctx context.Context) {
	for pause.For(ctx, watchInterval) == nil {
		// A failure shows in the users' own queries and in Postgres's log, and the next round tries again.
		_ = p.ensureRunning(ctx, false)
	}
}

func (p *Postgres) openLocks() (err error) {
	if p.users, err = p.folder.openLock(usersLock); err != nil {
		return err
	}
	if p.order, err = p.folder.openLock(orderLock); err != nil {
		return err
	}
	p.running, err = p.folder.openLock(runningLock)
	return err
}

func (p *Postgres) closeFiles() {
	for _, l := range []lock{p.running, p.users, p.order} {
		if l.File != nil {
			l.release()
			l.Close()
		}
	}
	p.folder.root.Close()
}

func isRoot() bool { return os.Geteuid() == 0 }
