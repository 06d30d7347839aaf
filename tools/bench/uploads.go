package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flakeline/flakeline/internal/demo/simulate"
)

const (
	senders       = 16
	databaseDelay = 2 * time.Millisecond
)

// uploads has each of the busiest jobs send its next builds, one after the other, to servers whose Postgres is a hop away.
func (b *bench) uploads(ctx context.Context, servers int, rate figure) error {
	queues := make([][]upload, senders)
	for sender := range queues {
		job := sender % len(b.fleet.Jobs)
		// In a tiny fleet senders share jobs, but never builds.
		for number := b.fleet.Jobs[job].Runs + sender/len(b.fleet.Jobs); len(queues[sender]) < 1+3*b.rounds; number += 2 {
			if build := b.fleet.Build(simulate.Slot{Job: job, Number: number}); len(build.Attempts) > 0 {
				queues[sender] = append(queues[sender], uploadOf(build))
			}
		}
	}
	heading(fmt.Sprintf("Uploads from %d senders to %d server(s)", senders, servers), "", "Added to a round trip", "Uploads", "A second", "Median", "p95",
		"Round trips each", "Processor time each: servers", "Postgres", "Work left at the end")
	return b.onCopy(ctx, func(s *side, database string) error {
		line, err := newDelayLine(database, databaseDelay)
		if err != nil {
			return err
		}
		defer line.close()
		running := make([]*server, servers)
		for i := range running {
			if running[i], err = s.startServer(ctx, anyPort, line.url); err != nil {
				return err
			}
			defer running[i].stop()
			if err := running[i].settle(database); err != nil {
				return err
			}
		}
		f, err := measureUploads(ctx, database, line, running, queues, time.Duration(b.rounds)*time.Second*3/4)
		if err != nil {
			return err
		}
		count := float64(len(f.took))
		s.figures[rate] = count / f.sending.Seconds()
		row("%s | %.2f ms | %.0f | %.1f | %.0f ms | %.0f ms | %.1f | %.1f ms | %.1f ms | %.1f s", s.name, f.added, count, s.figures[rate], f.took.millis(50), f.took.millis(95),
			float64(f.sends)/count, 1000*f.serverCPU.Seconds()/count, 1000*f.postgresCPU.Seconds()/count, f.catchingUp.Seconds())
		return nil
	})
}

// uploadFigures count what the servers did in the background while the uploads came, too.
type uploadFigures struct {
	// added is the line's real delay on an idle machine, in milliseconds.
	added                  float64
	took                   samples
	sends                  int64
	sending, catchingUp    time.Duration
	serverCPU, postgresCPU time.Duration
}

func measureUploads(ctx context.Context, database string, line *delayLine, servers []*server, queues [][]upload, limit time.Duration) (f uploadFigures, err error) {
	near, nearErr := roundTrip(ctx, database)
	far, farErr := roundTrip(ctx, line.url)
	postmaster, postmasterErr := postmasterOf(ctx, database)
	if err := errors.Join(nearErr, farErr, postmasterErr); err != nil {
		return f, err
	}
	serverCPU := func() (sum time.Duration) {
		for _, s := range servers {
			sum += processorTime(s.Process.Pid)
		}
		return sum
	}
	// The first upload of each sender opens the connections, and is not timed.
	var firsts, rests [][]upload
	for _, queue := range queues {
		firsts, rests = append(firsts, queue[:1]), append(rests, queue[1:])
	}
	warming, _, err := sendAll(servers, firsts, limit)
	if err != nil {
		return f, err
	}
	f = uploadFigures{added: far - near, sends: line.sends.Load(), serverCPU: serverCPU(), postgresCPU: processorTime(postmaster)}
	began := time.Now()
	sent, took, err := sendAll(servers, rests, limit)
	if err != nil {
		return f, err
	}
	f.took, f.sending = took, time.Since(began)
	f.sends, f.serverCPU, f.postgresCPU = line.sends.Load()-f.sends, serverCPU()-f.serverCPU, processorTime(postmaster)-f.postgresCPU
	if err := servers[0].awaitAnalysis(); err != nil {
		return f, err
	}
	f.catchingUp = time.Since(began) - f.sending
	return f, checkStored(ctx, database, append(sent, warming...))
}

// sendAll sends from all queues at once. All stop when the time is up or one has run out, so all are busy throughout.
func sendAll(servers []*server, queues [][]upload, limit time.Duration) ([]upload, samples, error) {
	var group errgroup.Group
	var over atomic.Bool
	defer time.AfterFunc(limit, func() { over.Store(true) }).Stop()
	sent, took := make([][]upload, len(queues)), make([]samples, len(queues))
	for sender, queue := range queues {
		group.Go(func() error {
			defer over.Store(true)
			for i := 0; i < len(queue) && (i == 0 || !over.Load()); i++ {
				began := time.Now()
				if _, err := servers[sender%len(servers)].upload(queue[i]); err != nil {
					return err
				}
				sent[sender], took[sender] = queue[:i+1], append(took[sender], time.Since(began))
			}
			return nil
		})
	}
	err := group.Wait()
	return slices.Concat(sent...), slices.Concat(took...), err
}

func checkStored(ctx context.Context, database string, sent []upload) error {
	results := 0
	for _, u := range sent {
		results += u.results
	}
	stored, err := queryOne[[]int](ctx, database, `SELECT ARRAY[count(*), sum(passed + failed + skipped)] FROM runs WHERE starts_with(build, '`+uploadPrefix+`')`)
	if err == nil && !slices.Equal(stored, []int{len(sent), results}) {
		err = fmt.Errorf("%d uploads with %d results were acknowledged, but %d with %d are stored", len(sent), results, stored[0], stored[1])
	}
	return err
}
