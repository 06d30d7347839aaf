package localpg

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestLastCloseStopsPostgresAndTheFolderCanBeCopied(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first, second := mustStart(t, dir), mustStart(t, dir)
	const shown = `SELECT concat_ws('|', current_setting('fsync'), current_setting('jit'),
		current_setting('listen_addresses'), current_setting('server_encoding'), lower('Ä'))`
	if got, want := query(t, first, shown), "on|off||UTF8|ä"; got != want {
		t.Errorf("settings are %q, want %q", got, want)
	}
	writeNote(t, first)
	must(t, first.Close())
	checkNote(t, second)
	must(t, second.Close())
	if !unheld(t, dir, runningLock) {
		t.Fatal("Postgres outlived the last Close")
	}

	copied := t.TempDir()
	must(t, os.CopyFS(copied, os.DirFS(dir))) // This loses owners and modes.
	checkNote(t, mustStart(t, copied))
}

func TestAwkwardPaths(t *testing.T) {
	t.Parallel()
	for name, below := range map[string]string{
		"short with spaces": `a b'$c%+`,
		"long with quotes":  filepath.Join(strings.Repeat("long name ", 20), `é, "x"`),
	} {
		t.Run(name, func(t *testing.T) {
			closed, err := os.MkdirTemp("/tmp", "pg")
			must(t, err)
			t.Cleanup(func() { must(t, os.RemoveAll(closed)) })
			if isRoot() && runtime.GOOS != "linux" {
				must(t, os.Chmod(closed, 0o711))
			}
			before, err := os.Stat(closed)
			must(t, err)
			p := mustStart(t, filepath.Join(closed, below))
			writeNote(t, p)
			sockets, err := os.Stat(p.folder.socketDir)
			must(t, err)
			after, err := os.Stat(closed)
			must(t, err)
			if after.Mode() != before.Mode() || sockets.Mode().Perm() != 0o700 {
				t.Errorf("the parent went from %v to %v, and the socket's folder is %v", before.Mode(), after.Mode(), sockets.Mode())
			}
			must(t, p.Close())
			if _, err := os.Stat(p.folder.socketDir); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("the socket's folder is left: %v", err)
			}
		})
	}
}

func TestProcessesStartedAtOnceShareOnePostgres(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	users := []otherUser{startUser(t, dir), startUser(t, dir), startUser(t, dir)}
	for _, u := range users {
		u.awaitReady(t)
	}
	log, err := os.ReadFile(filepath.Join(dir, folderName, logName))
	must(t, err)
	if starts := strings.Count(string(log), "ready to accept connections"); starts != 1 {
		t.Errorf("Postgres started %d times", starts)
	}
	for _, u := range users {
		u.input.Close()
	}
	for _, u := range users {
		must(t, u.Wait())
	}
	if !unheld(t, dir, runningLock) {
		t.Error("Postgres outlived users who left at once")
	}
}

func TestUsersComingAndGoingAlwaysFindItRunning(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var users sync.WaitGroup
	for range 3 {
		users.Go(func() {
			for range 5 {
				p, err := Start(t.Context(), dir)
				if err == nil {
					err = errors.Join(ping(t.Context(), p.folder.socketDir), p.Close())
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	users.Wait()
	awaitAllStopped(t, dir)
}

func TestCtrlCAndPipesStayWithTheUser(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	read, write, err := os.Pipe()
	must(t, err)
	defer read.Close()
	starter := startUser(t, dir, nil, nil, nil, nil, nil, write)
	write.Close()
	starter.awaitReady(t)
	p, pid := mustStart(t, dir), childPid(dir)

	starter.signal(syscall.SIGINT)
	_, err = io.ReadAll(read) // It ends only if neither Postgres nor the keeper has the pipe.
	must(t, err)
	writeNote(t, p)
	if childPid(dir) != pid {
		t.Error("Postgres was restarted")
	}
}

func TestCloseAfterTheFolderWasDeleted(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p, pid := mustStart(t, dir), childPid(dir)
	eventually(t, "the folder is deleted", func() bool { return os.RemoveAll(dir) == nil })
	must(t, p.Close())
	eventually(t, "Postgres ends", func() bool { return !isPostgres(pid) })
}

func TestCancelledStartLeavesNothingRunning(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Start(ctx, dir); !errors.Is(err, context.Canceled) {
		t.Fatalf("Start: %v, want that it was cancelled", err)
	}
	awaitAllStopped(t, dir)
}

func TestForeignFoldersAreLeftUntouched(t *testing.T) {
	for _, c := range []struct{ file, content, want string }{
		{"postgres/data/PG_VERSION", "99\n", "written by Postgres 99, which is not installed"},
		{"postgres/data/PG_VERSION", "9.6\n", "pg_upgrade"},
		{"postgres/data/PG_VERSION", "", "no readable PG_VERSION"},
		{"postgres/data/base", "", "no readable PG_VERSION"},
		{"PG_VERSION", "15\n", "--database-url"},
		{"postgres", "", "a file is in the way"},
	} {
		dir := t.TempDir()
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, c.file)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, c.file), []byte(c.content), 0o644))
		before := listing(t, dir)
		_, err := Start(t.Context(), dir)
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), dir) {
			t.Errorf("%s holding %q: %v, want the folder and %q", c.file, c.content, err, c.want)
		}
		if diff := cmp.Diff(before, listing(t, dir)); diff != "" {
			t.Errorf("%s holding %q: the folder changed:\n%s", c.file, c.content, diff)
		}
	}
}

func listing(t *testing.T, dir string) (entries []string) {
	must(t, filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			entries = append(entries, fs.FormatFileInfo(info))
		}
		return err
	}))
	return entries
}

func BenchmarkStart(b *testing.B) {
	run := func(b *testing.B, dir func() string) {
		for b.Loop() {
			p, err := Start(b.Context(), dir())
			if err != nil {
				b.Fatal(err)
			}
			if err := p.Close(); err != nil {
				b.Fatal(err)
			}
		}
	}
	last := b.TempDir()
	b.Run("new folder", func(sub *testing.B) { run(sub, func() string { last = b.TempDir(); return last }) })
	b.Run("same folder", func(sub *testing.B) { run(sub, func() string { return last }) })
}
