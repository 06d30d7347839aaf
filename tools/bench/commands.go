package main

import (
	"bufio"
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
func (b *bench) command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(b.bin, name), append([]string{"--github-url", "http://127.0.0.1:1"}, args...)...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "FLAKELINE_") || strings.HasPrefix(v, "GITHUB_") })
	cmd.Env = append(cmd.Env, "FLAKELINE_TOKEN="+token, "FLAKELINE_DATA_DIR="+filepath.Join(b.dir, "owner"))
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
	took      time.Duration
	megabytes float64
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
	if close(p.ended); runtime.GOOS == "linux" {
		used.megabytes = <-p.peak
	} else if p.ProcessState != nil {
		used.megabytes = float64(p.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1e6
	}
	return used, err
}

func (b *bench) runIngest(ctx context.Context, args ...string) (usage, error) {
	var output strings.Builder
	cmd := b.command(ctx, "ingest", args...)
	cmd.Stdout, cmd.Stderr = &output, &output
	p, err := start(cmd)
	if err != nil {
		return usage{}, err
	}
	used, err := p.wait()
	if err != nil {
		err = fmt.Errorf("ingest: %w: %s", err, &output)
	}
	return used, err
}

// withServer runs a server for as long as use does, and hands use its address.
func (b *bench) withServer(ctx context.Context, args []string, use func(address string) error) (usage, error) {
	log, err := os.Create(filepath.Join(b.dir, "server.log"))
	if err != nil {
		return usage{}, err
	}
	defer log.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd := b.command(ctx, "server", append([]string{"--listen", b.listen, "--rate-limit", "0"}, args...)...)
	cmd.Stderr = log
	output, err := cmd.StdoutPipe()
	if err != nil {
		return usage{}, err
	}
	p, err := start(cmd)
	if err != nil {
		return usage{}, err
	}
	line, _ := bufio.NewReader(output).ReadString('\n')
	if _, address, ready := strings.Cut(line, "http://"); ready {
		err = use("http://" + strings.TrimRight(address, "/\n"))
	} else {
		said, _ := os.ReadFile(log.Name())
		err = fmt.Errorf("the server did not start: %s", said)
	}
	stop()
	used, _ := p.wait() // It was told to stop.
	return used, err
}
