package main

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/flakeline/flakeline/internal/util/pause"
)

const anyPort = "127.0.0.1:0"

// server is a running server, and a client of it.
type server struct {
	client
	*process
	// stop may be called again, and gives the same.
	stop func() usage
}

// startServer returns once the server listens. The side's servers share one log.
func (s *side) startServer(ctx context.Context, listen, database string, args ...string) (*server, error) {
	log, err := os.OpenFile(filepath.Join(s.dir, "server.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := s.command(ctx, "server", append([]string{"--listen", listen, "--database-url", database, "--rate-limit", "0"}, args...)...)
	cmd.Stderr = log
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p, err := start(cmd)
	if err != nil {
		return nil, err
	}
	stop := sync.OnceValue(func() usage {
		_ = cmd.Cancel()    // It may have ended already.
		used, _ := p.wait() // It was told to stop.
		return used
	})
	line, _ := bufio.NewReader(output).ReadString('\n')
	_, address, ready := strings.Cut(line, "http://")
	if !ready {
		stop()
		said, _ := os.ReadFile(log.Name())
		return nil, fmt.Errorf("the server of %s did not start: %s", s.name, said[max(0, len(said)-2000):])
	}
	return &server{client{ctx, "http://" + strings.TrimRight(address, "/\n")}, p, stop}, nil
}

// settle waits until the server has loaded its window, and has done the work that it queued at its start.
func (s *server) settle(database string) error {
	if _, err := s.send(http.MethodGet, pageRoot, nil); err != nil {
		return err
	}
	return awaitQueue(s.ctx, database)
}

// awaitQueue waits until no job runs or is about to. One job may queue the next, so it looks several times.
func awaitQueue(ctx context.Context, database string) error {
	for calm := 0; calm < 4; calm++ {
		busy, err := queryOne[bool](ctx, database, `SELECT EXISTS (SELECT FROM river_job WHERE state IN ('available', 'running') AND scheduled_at <= now())`)
		if err != nil {
			return err
		}
		if busy {
			calm = -1
		}
		if err := pause.For(ctx, 250*time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}
