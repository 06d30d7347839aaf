package localpg

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// The cases share one folder, so each also shows that the one before lost nothing.
func TestRecoveryFromKills(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := mustStart(t, dir)
	socketDir := p.folder.socketDir
	writeNote(t, p)
	must(t, p.Close())
	ready := func(t *testing.T) otherUser {
		awaitAllStopped(t, dir)
		u := startUser(t, dir)
		u.awaitReady(t)
		return u
	}
	// A frozen user cannot replace what the test kills.
	freeze := func(t *testing.T, u otherUser) { must(t, u.Process.Signal(syscall.SIGSTOP)) }

	t.Run("last user", func(t *testing.T) {
		ready(t).signal(syscall.SIGKILL)
		awaitAllStopped(t, dir)
		checkNote(t, mustStart(t, dir))
	})
	t.Run("Postgres while in use", func(t *testing.T) {
		p, pid := mustStart(t, dir), childPid(dir)
		kill(t, pid)
		eventually(t, "Postgres is back", func() bool { return childPid(dir) != pid && ping(t.Context(), socketDir) == nil })
		checkNote(t, p)
	})
	t.Run("keeper, and later the user", func(t *testing.T) {
		u := ready(t)
		keeper := keeperPid(t, u.Process.Pid, socketDir)
		kill(t, keeper)
		eventually(t, "the keeper is replaced", func() bool {
			pid := keeperPid(t, u.Process.Pid, socketDir)
			return pid != 0 && pid != keeper
		})
		u.signal(syscall.SIGKILL)
		awaitAllStopped(t, dir)
	})
	t.Run("keeper and user at once", func(t *testing.T) {
		u := ready(t)
		orphan := childPid(dir)
		freeze(t, u)
		kill(t, keeperPid(t, u.Process.Pid, socketDir))
		u.signal(syscall.SIGKILL)
		p := mustStart(t, dir)
		checkNote(t, p)
		must(t, p.Close())
		eventually(t, "the orphan ends", func() bool { return !isPostgres(orphan) })
	})
	t.Run("everything, and the process id is reused", func(t *testing.T) {
		u := ready(t)
		freeze(t, u)
		kill(t, keeperPid(t, u.Process.Pid, socketDir))
		kill(t, childPid(dir))
		u.signal(syscall.SIGKILL)
		awaitAllStopped(t, dir)
		pidFile := filepath.Join(dir, folderName, clusterName, "postmaster.pid")
		stale, err := os.ReadFile(pidFile)
		must(t, err)
		_, rest, _ := strings.Cut(string(stale), "\n")
		bystander := startUser(t, t.TempDir())
		bystander.awaitReady(t)
		must(t, os.WriteFile(pidFile, fmt.Appendf(nil, "%d\n%s", bystander.Process.Pid, rest), 0o600))
		checkNote(t, mustStart(t, dir))
		bystander.input.Close()
		must(t, bystander.Wait())
	})
}

func TestRecoveryFromKillsDuringInitdb(t *testing.T) {
	t.Parallel()
	for name, initdbToo := range map[string]bool{"user": false, "user and initdb": true} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			u := startUser(t, dir)
			eventually(t, "initdb is under way", func() bool {
				begun, _ := filepath.Glob(filepath.Join(dir, folderName, "*", "global", "pg_control"))
				return len(begun) > 0
			})
			u.signal(syscall.SIGKILL)
			if pid := childPid(dir); initdbToo && pid != 0 {
				_ = syscall.Kill(-pid, syscall.SIGKILL) // On a busy machine it may have finished.
			}
			writeNote(t, mustStart(t, dir))
		})
	}
}

func TestPostgresOwnReasonIsReported(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, mustStart(t, dir).Close())
	must(t, os.Remove(filepath.Join(dir, folderName, clusterName, "pg_hba.conf")))
	_, err := Start(t.Context(), dir)
	if err == nil || !strings.Contains(err.Error(), "pg_hba.conf") || strings.Contains(err.Error(), "\n") {
		t.Errorf("Start: %v, want one line that names pg_hba.conf", err)
	}
	awaitAllStopped(t, dir)
}
