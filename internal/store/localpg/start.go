package localpg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/util/pause"
)

// silenceLimit is how long a Postgres may neither answer nor exit. One that says
// it is recovering from a crash is given all the time it needs.
const silenceLimit = 2 * time.Minute

// ensureRunning starts the keeper and Postgres, whichever is missing. Only a user who is joining may
// create the database, since an empty one must not take the place of one that vanished while in use.
func (p *Postgres) ensureRunning(ctx context.Context, joining bool) error {
	if err := p.order.wait(ctx, exclusive); err != nil {
		return fmt.Errorf("waiting for another process to start the private Postgres: %w", err)
	}
	defer p.order.release()
	// The keeper comes first, so that Postgres is never without one.
	if err := p.folder.ensureKeeper(); err != nil {
		return fmt.Errorf("starting the keeper of the private Postgres: %w", err)
	}
	var server *child
	for deadline := time.Now().Add(silenceLimit); ; {
		stopped, err := p.running.free()
		switch {
		case err != nil:
			return err
		case stopped && server != nil:
			return server.failure()
		case stopped:
			if server, err = p.launch(ctx, joining); err != nil {
				return err
			}
			deadline = time.Now().Add(silenceLimit)
		case server == nil && !joining:
			return nil
		}
		// The holder of the lock may also be an orphaned initdb, or a Postgres on its way out.
		switch err := ping(ctx, p.folder.socketDir); {
		case err == nil:
			return nil
		case isRecovering(err):
			deadline = time.Now().Add(silenceLimit)
		case time.Now().After(deadline):
			return fmt.Errorf("the private Postgres runs but does not answer (see %s): %w", filepath.Join(p.folder.path, logName), err)
		}
		if err := pause.For(ctx, pollInterval); err != nil {
			return fmt.Errorf("starting the private Postgres: %w", err)
		}
	}
}

// launch starts Postgres. No process of an earlier one is left.
func (p *Postgres) launch(ctx context.Context, joining bool) (*child, error) {
	f := p.folder
	if joining && p.disposable {
		if err := f.root.RemoveAll(clusterName); err != nil {
			return nil, err
		}
	}
	l, err := newLauncher(f)
	if err != nil {
		return nil, err
	}
	if _, err := f.root.Stat(filepath.Join(clusterName, "PG_VERSION")); joining && errors.Is(err, fs.ErrNotExist) {
		if err := l.createCluster(ctx, p.disposable); err != nil {
			return nil, err
		}
	}
	if err := f.removeStalePidFile(); err != nil {
		return nil, err
	}
	if err := f.handOver(clusterName, l.owner); err != nil {
		return nil, err
	}
	if err := makeSocketDir(f.socketDir, l.owner); err != nil {
		return nil, err
	}
	socketDir := f.socketDir
	if socketDir == filepath.Join(f.path, socketsDir) {
		socketDir = filepath.Join(l.path, socketsDir)
	}
	args := []string{"-D", filepath.Join(l.path, clusterName), "-p", port, "-k", `"` + socketDir + `"`}
	for _, setting := range settings(p.disposable) {
		args = append(args, "-c", setting)
	}
	return l.start(ctx, "postgres", args)
}

func settings(disposable bool) []string {
	all := []string{
		"listen_addresses=",
		// Compiling takes longer than our queries run.
		"jit=off",
		// These suit a machine with 2 GB. Memory is taken only as it is used.
		"shared_buffers=256MB", "work_mem=16MB", "maintenance_work_mem=128MB", "effective_cache_size=1GB",
		// The default assumes spinning disks, and so shuns indexes.
		"random_page_cost=1.1",
		"timezone=UTC", "log_checkpoints=off",
		// Ends the query of a user who was killed, and with it that user's locks.
		"client_connection_check_interval=1s",
	}
	if disposable {
		// Many test binaries share the server, each with pools of its own.
		return append(all, "fsync=off", "synchronous_commit=off", "full_page_writes=off", "max_connections=300")
	}
	return append(all, "fsync=on")
}

func (l launcher) createCluster(ctx context.Context, disposable bool) error {
	root := l.folder.root
	if err := root.RemoveAll(draftName); err != nil {
		return err
	}
	if err := root.Mkdir(draftName, 0o700); err != nil {
		return err
	}
	if err := l.folder.handOver(draftName, l.owner); err != nil {
		return err
	}
	args := []string{"-D", filepath.Join(l.path, draftName), "--username", role, "--encoding=UTF8",
		"--auth-local=trust", "--auth-host=reject", "--locale=C.UTF-8"}
	if runtime.GOOS == "darwin" {
		// Older macOS lacks C.UTF-8. This pair sorts and folds case in the same way.
		args = append(args[:len(args)-1], "--locale=C", "--lc-ctype=en_US.UTF-8")
	}
	if disposable {
		args = append(args, "--no-sync")
	}
	initdb, err := l.start(ctx, "initdb", args)
	if err != nil {
		return err
	}
	if err := initdb.wait(ctx); err != nil {
		return err
	}
	// An empty folder may stand in the cluster's place. Remove fails on any other.
	if err := root.Remove(clusterName); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := root.Rename(draftName, clusterName); err != nil {
		return err
	}
	dir, err := root.Open(".")
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}

// removeStalePidFile clears what a killed Postgres left. Postgres itself refuses to
// when the process id has passed to another process, as it does after a reboot.
func (f *folder) removeStalePidFile() error {
	name := filepath.Join(clusterName, "postmaster.pid")
	content, err := f.root.ReadFile(name)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	firstLine, _, _ := strings.Cut(string(content), "\n")
	cluster := filepath.Join(f.path, clusterName)
	if pid := parsePid(firstLine); isPostgres(pid) && mayWorkIn(pid, cluster) {
		return fmt.Errorf("a Postgres that Flakeline did not start (process %d) is using %s: stop it, or give --database-url", pid, cluster)
	}
	return f.root.Remove(name)
}
