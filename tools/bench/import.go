package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/flakeline/flakeline/internal/store/localpg"
)

// importIssues takes the processor time of a whole ingest of the file into an empty database. It is the median of three.
func (b *bench) importIssues(ctx context.Context) error {
	if b.issues == "" {
		fmt.Println("\nThe import of issues is not measured: -issues names no file.")
		return nil
	}
	dir, remove, err := b.scratch("import")
	if err != nil {
		return err
	}
	defer remove()
	postgres, err := localpg.Start(ctx, dir)
	if err != nil {
		return err
	}
	defer postgres.Close()
	heading("Importing a file of issues, in seconds", "", "Issues", "Elapsed", "Processor time: ingest", "Postgres")
	anIssue := map[*side]samples{}
	for range repeats {
		for _, s := range b.sides {
			took, err := b.importOnce(ctx, s, postgres)
			if err != nil {
				return err
			}
			anIssue[s] = append(anIssue[s], took)
			s.figures[importCPU] = anIssue[s].millis(50)
		}
	}
	return nil
}

// importOnce returns the processor time for an issue.
func (b *bench) importOnce(ctx context.Context, s *side, postgres *localpg.Postgres) (time.Duration, error) {
	database, err := newDatabase(ctx, postgres, "import", "template0")
	if err != nil {
		return 0, err
	}
	used, err := s.run(ctx, "ingest", database, b.issues)
	if err != nil {
		return 0, err
	}
	issues, err := queryOne[int](ctx, database, `SELECT count(*) FROM issues`)
	if err != nil {
		return 0, err
	}
	if issues == 0 {
		return 0, errors.New(b.issues + " holds no issues")
	}
	row("%s | %d | %.1f | %.1f | %.1f", s.name, issues, used.took.Seconds(), used.cpu.Seconds(), used.postgresCPU.Seconds())
	return (used.cpu + used.postgresCPU) / time.Duration(issues), nil
}
