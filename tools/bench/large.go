package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/flakeline/flakeline/internal/store/localpg"
)

// openLarge starts the Postgres that holds a side's database "large", and stores the set in it unless it was kept.
func (b *bench) openLarge(ctx context.Context, s *side) (*localpg.Postgres, error) {
	data := filepath.Join(s.dir, fmt.Sprintf("large-%g-%d", b.size, b.seed))
	if s.other && !exists(data+".done") {
		// Only a commit's own code can write its schema. A seed gives every commit the same data.
		err := runTool(ctx, "", filepath.Join(s.bin, "bench"), "-only", "store", "-keep", s.dir, "-size", fmt.Sprint(b.size), "-seed", fmt.Sprint(b.seed))
		// It also fails if the stored set misses that commit's targets.
		if !exists(data + ".done") {
			return nil, errors.Join(fmt.Errorf("%s did not store its large set", s.name), err)
		}
	}
	postgres, err := localpg.Start(ctx, data)
	if err != nil || exists(data+".done") {
		return postgres, err
	}
	// An earlier run may have stored a part of it.
	begun, err := queryOne[bool](ctx, postgres.URL(), `SELECT EXISTS (SELECT FROM pg_database WHERE datname = 'large')`)
	if err == nil && !begun {
		_, err = newDatabase(ctx, postgres, "large", "template0")
	}
	if err == nil {
		err = fill(ctx, databaseURL(postgres, "large"), s.fleet)
	}
	if err == nil {
		err = os.WriteFile(data+".done", nil, 0o644)
	}
	if err != nil {
		return nil, errors.Join(err, postgres.Close())
	}
	return postgres, nil
}

// onLarge measures each side in turn. Only that side's Postgres runs meanwhile.
func (b *bench) onLarge(ctx context.Context, measure func(*side, *localpg.Postgres) error) error {
	for _, s := range b.sides {
		postgres, err := b.openLarge(ctx, s)
		if err == nil {
			err = errors.Join(measure(s, postgres), postgres.Close())
		}
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

// onCopy is onLarge for a measure that changes the database.
func (b *bench) onCopy(ctx context.Context, measure func(s *side, database string) error) error {
	return b.onLarge(ctx, func(s *side, postgres *localpg.Postgres) error {
		database, err := newDatabase(ctx, postgres, "served", "large")
		if err != nil {
			return err
		}
		flushDisks()
		return errors.Join(measure(s, database), dropDatabase(ctx, postgres, "served"))
	})
}

// store measures what the large set takes on disk.
func (b *bench) store(ctx context.Context) error {
	return b.onLarge(ctx, func(s *side, postgres *localpg.Postgres) error {
		size, err := measureSize(ctx, databaseURL(postgres, "large"))
		if err != nil {
			return err
		}
		s.figures[bytesAResult], s.figures[databaseMegabytes] = size.perResult(size.bytes), float64(size.bytes)/1e6
		heading(fmt.Sprintf("The large set of %s: %d results (%d executed, %d failed) in %d runs of %d jobs; %d tests, %d signatures, %d clusters",
			s.name, size.results, size.executed, size.failed, size.runs, size.jobs, size.tests, size.signatures, size.clusters), "", "MB", "Bytes a result")
		row("The whole database | %d | %.2f", size.bytes/1e6, size.perResult(size.bytes))
		for _, table := range size.tables {
			row("`%s` | %d | %.2f", table.Name, table.Bytes/1e6, size.perResult(table.Bytes))
		}
		row("Baseline: a row a result, indexed by test | | %.0f", size.asRows)
		return nil
	})
}
