package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/flakeline/flakeline/internal/demo/simulate"
)

// upkeep times what is done whether or not anything happens: a start, a pass with nothing new, a backup and a day's retention.
func (b *bench) upkeep(ctx context.Context) error {
	dir, remove, err := b.scratch("upkeep")
	if err != nil {
		return err
	}
	defer remove()
	// The stored builds would take too much disk as files, so the source has only the latest of each job.
	bucket := filepath.Join(dir, "bucket")
	if _, err := writeBacklog(bucket, b.fleet, 2); err != nil {
		return err
	}
	heading("Upkeep, in seconds", "", "", "Elapsed", "Processor time: the command", "Postgres", "Peak MB")
	return b.onCopy(ctx, func(s *side, database string) error {
		// The second pass looks at all of the first one's builds once more.
		for range 2 {
			if _, err := s.run(ctx, "ingest", database, bucket); err != nil {
				return err
			}
		}
		if err := timeStart(ctx, s, database); err != nil {
			return err
		}
		if err := timeLongWindow(ctx, s, database); err != nil {
			return err
		}
		if err := timeCommand(ctx, s, idlePass, "ingest", database, bucket); err != nil {
			return err
		}
		if err := timeBackup(ctx, s, database, filepath.Join(dir, "backup.zip")); err != nil {
			return err
		}
		return timeRetention(ctx, s, database, bucket, filepath.Join(dir, "config.yaml"))
	})
}

func noteUsage(s *side, f figure, used usage) {
	s.figures[f] = used.took.Seconds()
	row("%s | %s | %.2f | %.2f | %.2f | %.0f", s.name, f, used.took.Seconds(), used.cpu.Seconds(), used.postgresCPU.Seconds(), used.megabytes)
}

func timeCommand(ctx context.Context, s *side, f figure, name, database string, args ...string) error {
	used, err := s.run(ctx, name, database, args...)
	if err == nil {
		noteUsage(s, f, used)
	}
	return err
}

func timeStart(ctx context.Context, s *side, database string) error {
	postmaster, err := postmasterOf(ctx, database)
	if err != nil {
		return err
	}
	before := processorTime(postmaster)
	server, err := s.startServer(ctx, anyPort, database)
	if err != nil {
		return err
	}
	defer server.stop()
	s.figures[startToListen] = time.Since(server.began).Seconds()
	if _, err := server.send(http.MethodGet, pageRoot, nil); err != nil {
		return err
	}
	s.figures[startToPage] = time.Since(server.began).Seconds()
	if err := awaitQueue(ctx, database); err != nil {
		return err
	}
	used := server.stop()
	used.postgresCPU = processorTime(postmaster) - before
	noteUsage(s, startToRest, used)
	return nil
}

// timeLongWindow has a server of its own, so that the memory is that of this page.
func timeLongWindow(ctx context.Context, s *side, database string) error {
	server, err := s.startServer(ctx, anyPort, database, "--bot", "off", "--query-timeout", "30m")
	if err != nil {
		return err
	}
	defer server.stop()
	if _, err := server.send(http.MethodGet, longWindow, nil); err != nil {
		return err
	}
	s.figures[startToLongPage] = time.Since(server.began).Seconds()
	s.figures[longPageMemory] = server.stop().megabytes
	return nil
}

func timeBackup(ctx context.Context, s *side, database, file string) error {
	if err := timeCommand(ctx, s, backupTime, "flakeline-admin", database, "backup", file); err != nil {
		return err
	}
	info, err := os.Stat(file)
	if err != nil {
		return err
	}
	s.figures[backupSize] = float64(info.Size()) / 1e6
	return os.Remove(file)
}

// timeRetention expires the oldest day and then the next. The first also keeps the trends of all days; the second is what each day brings.
func timeRetention(ctx context.Context, s *side, database, bucket, config string) error {
	const day = 24 * time.Hour
	cutoff := simulate.FleetEnd.Add(-s.fleet.Span - s.fleet.Earlier).Truncate(day)
	for _, f := range []figure{firstExpiry, dailyExpiry} {
		cutoff = cutoff.Add(day)
		countOlder := fmt.Sprintf(`SELECT count(*) FROM runs WHERE started < to_timestamp(%d)`, cutoff.Unix())
		before, err := queryOne[int](ctx, database, countOlder)
		if err != nil {
			return err
		}
		settings := fmt.Sprintf("projects:\n  - name: default\n    retention: %dd\n    sources: [%q]\n", time.Since(cutoff)/day, bucket)
		if err := os.WriteFile(config, []byte(settings), 0o644); err != nil {
			return err
		}
		if err := timeCommand(ctx, s, f, "ingest", database, "--config", config); err != nil {
			return err
		}
		after, err := queryOne[int](ctx, database, countOlder)
		if err != nil {
			return err
		}
		// A few runs may all be evidence.
		if after == before && before > 500 {
			return fmt.Errorf("none of the %d runs before %s expired", before, cutoff.Format(time.DateOnly))
		}
		row("%s | It expired %d runs, and kept %d as evidence | | | |", s.name, before-after, after)
	}
	return nil
}
