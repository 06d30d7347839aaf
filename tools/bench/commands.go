package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// command ignores the user's own settings, and is pointed away from GitHub.
func (s *side) command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(s.bin, name), args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "FLAKELINE_") || strings.HasPrefix(v, "GITHUB_") })
	cmd.Env = append(cmd.Env, "FLAKELINE_GITHUB_URL=http://127.0.0.1:1", "FLAKELINE_TOKEN="+token, "FLAKELINE_DATA_DIR="+filepath.Join(s.dir, "owner"))
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, time.Minute
	return cmd
}

// process is a command under way.
type process struct {
	*exec.Cmd
	began time.Time
	ended chan struct{}
	peak  chan float64
}

// usage is what a process took.
type usage struct {
	took, cpu, postgresCPU time.Duration
	megabytes              float64
}

func start(cmd *exec.Cmd) (*process, error) {
	p := &process{cmd, time.Now(), make(chan struct{}), make(chan float64, 1)}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("%w (make build makes it)", err)
	}
	if runtime.GOOS == "linux" {
		go p.watchMemory()
	}
	return p, nil
}

// watchMemory follows the peak of resident memory. What Linux reports at the exit includes that of the parent.
func (p *process) watchMemory() {
	var kilobytes float64
	for ticks := time.Tick(20 * time.Millisecond); ; {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid)) // It is gone once the process ends.
		if _, rest, found := strings.Cut(string(status), "VmHWM:"); found {
			kilobytes, _ = strconv.ParseFloat(strings.Fields(rest)[0], 64)
		}
		select {
		case <-ticks:
		case <-p.ended:
			p.peak <- kilobytes * 1024 / 1e6
			return
		}
	}
}

func (p *process) wait() (usage, error) {
	err := p.Wait()
	used := usage{took: time.Since(p.began)}
	if p.ProcessState != nil {
		used.cpu = p.ProcessState.UserTime() + p.ProcessState.SystemTime()
	}
	if close(p.ended); runtime.GOOS == "linux" {
		used.megabytes = <-p.peak
	} else if p.ProcessState != nil {
		used.megabytes = float64(p.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1e6
	}
	return used, err
}

// finish runs a command to its end.
func finish(cmd *exec.Cmd) (usage, error) {
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	p, err := start(cmd)
	if err != nil {
		return usage{}, err
	}
	used, err := p.wait()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", cmd.Path, err, &output)
	}
	return used, err
}

// run finishes a command on a database, and also tells what Postgres took meanwhile.
func (s *side) run(ctx context.Context, name, database string, args ...string) (usage, error) {
	postmaster, err := postmasterOf(ctx, database)
	if err != nil {
		return usage{}, err
	}
	before := processorTime(postmaster)
	used, err := finish(s.command(ctx, name, append(args, "--database-url", database)...))
	used.postgresCPU = processorTime(postmaster) - before
	return used, err
}
