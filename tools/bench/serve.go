package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/util/pause"
)

// serve times every route: on an idle server, and then on one that is ingesting a backlog.
func (b *bench) serve(ctx context.Context) error {
	backlog, remove, err := b.scratch("backlog")
	if err != nil {
		return err
	}
	defer remove()
	waiting, err := writeBacklog(backlog, b.fleet, max(1, b.rounds*b.backlog/len(b.fleet.Jobs)))
	if err != nil {
		return err
	}
	return b.onCopy(ctx, func(s *side, database string) error {
		subjects, err := drawSubjects(ctx, database, b.fleet, 5*b.rounds)
		if err != nil {
			return err
		}
		idle := &visit{fleet: b.fleet, subjects: subjects, random: rand.New(rand.NewPCG(b.seed, 1))}
		if err := b.visitIdle(ctx, s, idle, database); err != nil {
			return err
		}
		busy := &visit{fleet: b.fleet, subjects: subjects, random: rand.New(rand.NewPCG(b.seed, 2))}
		ingested, err := b.visitBusy(ctx, s, busy, database, backlog, waiting)
		if err != nil {
			return err
		}
		reportVisits(s, idle, busy, ingested)
		if len(busy.judged) < b.rounds {
			return fmt.Errorf("the backlog ran out after %d of %d rounds: raise -backlog", len(busy.judged), b.rounds)
		}
		return nil
	})
}

func (b *bench) visitIdle(ctx context.Context, s *side, v *visit, database string) (err error) {
	if v.server, err = s.startServer(ctx, b.listen, database); err != nil {
		return err
	}
	defer v.stop()
	if err := v.furnish(s, v.subjects); err != nil {
		return err
	}
	err = v.begin(s, b.chosen)
	for round := 0; round < (b.rounds+1)/2 && err == nil; round++ {
		err = v.round()
	}
	return err
}

// ingested is what a server read while it was being asked.
type ingested struct {
	runs int
	took time.Duration
	// stolen is the percentage of processor time that the machine's host withheld.
	stolen float64
}

func (b *bench) visitBusy(ctx context.Context, s *side, v *visit, database, backlog string, waiting int) (in ingested, err error) {
	atStart, err := queryOne[int](ctx, database, `SELECT count(*) FROM runs`)
	if err != nil {
		return in, err
	}
	if v.server, err = s.startServer(ctx, b.listen, database, backlog); err != nil {
		return in, err
	}
	defer v.stop()
	err = v.begin(s, b.chosen)
	// The time of listing the backlog is left out.
	before := atStart
	for err == nil && before == atStart {
		if err = pause.For(ctx, 50*time.Millisecond); err == nil {
			before, err = v.storedRuns()
		}
	}
	after, began, cpu := before, time.Now(), readCPUTimes()
	for round := 0; round < b.rounds && err == nil && after < atStart+waiting; round++ {
		if err = v.round(); err == nil {
			after, err = v.storedRuns()
		}
	}
	return ingested{after - before - len(v.judged), time.Since(began), readCPUTimes().stolenSince(cpu)}, err
}

func reportVisits(s *side, idle, busy *visit, in ingested) {
	heading(fmt.Sprintf("Milliseconds of %s, from %d requests each while the server ingested %d runs in %.0f s, and its host withheld %.0f%% of the processor time",
		s.name, len(busy.judged), in.runs, in.took.Seconds(), in.stolen), "Route", "Idle, p95", "Ingesting, median", "Ingesting, p95", "Most kB")
	var empty []string
	for i, r := range busy.routes {
		row("`%s` | %.0f | %.0f | %.0f | %d", shortName.Replace(r.route), idle.routes[i].took.millis(95), r.took.millis(50), r.took.millis(95), r.largest/1000)
		if !r.shown {
			empty = append(empty, shortName.Replace(r.route))
		}
	}
	row("An upload is acknowledged | %.0f | %.0f | %.0f |", idle.acknowledged.millis(95), busy.acknowledged.millis(50), busy.acknowledged.millis(95))
	row("From an upload to its clusters, blame and state | %.0f | %.0f | %.0f |", idle.judged.millis(95), busy.judged.millis(50), busy.judged.millis(95))
	if len(empty) > 0 {
		fmt.Printf("\nThese had nothing to list: %s\n", strings.Join(empty, ", "))
	}
	if len(busy.lacking) > 0 {
		fmt.Printf("\nIt lacks these: %s\n", strings.Join(busy.lacking, ", "))
	}
	heading("The server of "+s.name, "", "Idle", "Ingesting")
	row("Peak memory | %.0f MB | %.0f MB", idle.stop().megabytes, busy.stop().megabytes)
	row("From its start until each route has answered once | %.1f s | %.1f s", idle.warming.Seconds(), busy.warming.Seconds())

	if len(busy.routes) > 0 {
		s.figures[slowestTen], s.figures[slowestTenIdle], s.figures[slowestRoute] = busy.slowest(10), idle.slowest(10), busy.slowest(1)
	}
	s.figures[ingestRate] = float64(in.runs) / in.took.Seconds()
	s.figures[uploadToVerdict] = busy.judged.millis(95)
	s.figures[serverMemory] = busy.stop().megabytes
}
