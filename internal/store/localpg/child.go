package localpg

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// folderDescriptor is the first of a child's extra files. running.lock is the next.
const folderDescriptor = 3

// recordPid has the child write its own id to running.lock, so that
// it can be stopped even if its parent is killed the moment it starts.
const recordPid = `echo $$ >&4 && exec "$0" "$@"`

// launcher starts Postgres's programs on a folder.
type launcher struct {
	folder   *folder
	programs programs
	owner    account
	// path is the folder as the children see it.
	path string
}

func newLauncher(f *folder) (l launcher, err error) {
	l.folder = f
	if l.programs, err = programsFor(f.dataDir); err != nil {
		return l, err
	}
	if l.owner, err = f.account(); err != nil {
		return l, err
	}
	l.path, err = f.pathFor(l.owner)
	return l, err
}

// child is initdb or postgres.
type child struct {
	program string
	pid     int
	logPath string
	// logStart is where its own lines begin.
	logStart int64
	exited   chan struct{}
	exitErr  error
}

func (l launcher) start(ctx context.Context, program string, args []string) (*child, error) {
	running, err := l.folder.openLock(runningLock)
	if err != nil {
		return nil, err
	}
	defer running.Close()
	if err := running.wait(ctx, exclusive); err != nil {
		return nil, err
	}
	if err := running.Truncate(0); err != nil {
		return nil, err
	}
	dir, err := l.folder.root.Open(".")
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	log, err := l.folder.openLog()
	if err != nil {
		return nil, err
	}
	defer log.Close()
	c := &child{program: program, logPath: filepath.Join(l.folder.path, logName), exited: make(chan struct{})}
	if c.logStart, err = log.Seek(0, io.SeekEnd); err != nil {
		return nil, err
	}

	cmd := exec.Command("/bin/sh", append([]string{"-c", recordPid, filepath.Join(l.programs.dir, program)}, args...)...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.ExtraFiles = []*os.File{dir, running.File}
	if err := startDetached(cmd, l.owner.credential()); err != nil {
		return nil, fmt.Errorf("starting %s as user %d: %w", program, l.owner.uid, err)
	}
	c.pid = cmd.Process.Pid
	go func() {
		c.exitErr = cmd.Wait()
		close(c.exited)
	}()
	return c, nil
}

// wait waits for the child to succeed, and kills it if ctx ends first.
func (c *child) wait(ctx context.Context) error {
	select {
	case <-c.exited:
	case <-ctx.Done():
		_ = syscall.Kill(-c.pid, syscall.SIGKILL) // It fails only if the child has just ended.
		<-c.exited
		return fmt.Errorf("starting the private Postgres: %w", ctx.Err())
	}
	if c.exitErr != nil {
		return c.failure()
	}
	return nil
}

// failure explains, in the child's own words, why it ended.
func (c *child) failure() error {
	<-c.exited
	reason := fmt.Sprint(c.exitErr)
	if log, err := os.ReadFile(c.logPath); err == nil && int64(len(log)) > c.logStart {
		if line := tellingLine(string(log[c.logStart:])); line != "" {
			reason = line
		}
	}
	return fmt.Errorf("the private Postgres did not start: %s: %s (see %s)", c.program, reason, c.logPath)
}

// tellingLine is the first line of a log that reports an error, or else its last line.
func tellingLine(log string) string {
	lines := strings.Split(strings.TrimSpace(log), "\n")
	for _, line := range lines {
		for _, level := range []string{"PANIC:", "FATAL:", "error:"} {
			if _, message, found := strings.Cut(line, level); found {
				return strings.TrimSpace(message)
			}
		}
	}
	return lines[len(lines)-1]
}
