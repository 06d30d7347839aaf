package main

import (
	"context"
	"encoding/xml"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/flakeline/flakeline/internal/demo/simulate"
	"github.com/flakeline/flakeline/internal/store/localpg"
)

// denseFigures are those of one side on one size of the dense set.
type denseFigures struct {
	decoding, whole, idle, cpu, postgresCPU samples
	megabytes, bytes                        float64
}

// ingest measures the whole ingest of dense JUnit, at a tenth of the size and at the size.
func (b *bench) ingest(ctx context.Context) error {
	runs := max(10, int(1000*b.size))
	heading(fmt.Sprintf("Ingest of runs of %d tests, in seconds", simulate.DenseTests), "", "Runs", "`encoding/xml` only decodes", "Whole ingest", "Processor time: ingest", "Postgres",
		"Creating the private Postgres too", "A pass with nothing new", "Peak MB", "Bytes a result")
	tenth, err := b.ingestDense(ctx, runs/10)
	if err != nil {
		return err
	}
	full, err := b.ingestDense(ctx, runs)
	if err != nil {
		return err
	}
	for i, s := range b.sides {
		s.figures[denseSpeed] = full[i].decoding.seconds() / full[i].whole.seconds()
		s.figures[denseGrowth] = full[i].whole.seconds() / tenth[i].whole.seconds()
		s.figures[denseMemory] = full[i].megabytes
	}
	return nil
}

// ingestDense has the baseline and the sides take turns, so that a slow spell of the machine falls on all of them.
func (b *bench) ingestDense(ctx context.Context, runs int) ([]denseFigures, error) {
	dir, remove, err := b.scratch("dense")
	if err != nil {
		return nil, err
	}
	defer remove()
	fleet, bucket := simulate.DenseFleet(b.seed, runs), filepath.Join(dir, "bucket")
	for _, slot := range fleet.Slots() {
		if err := simulate.WriteBucket(bucket, []simulate.Build{fleet.Build(slot)}); err != nil {
			return nil, err
		}
	}
	// Otherwise writing these files back would hold up Postgres's commits.
	flushDisks()
	postgres, err := localpg.Start(ctx, filepath.Join(dir, "data"))
	if err != nil {
		return nil, err
	}
	defer postgres.Close()
	figures := make([]denseFigures, len(b.sides))
	for range repeats {
		decoding, err := decodeAll(bucket)
		if err != nil {
			return nil, err
		}
		for i, s := range b.sides {
			figures[i].decoding = append(figures[i].decoding, decoding)
			if err := figures[i].measure(ctx, s, postgres, bucket, runs); err != nil {
				return nil, err
			}
		}
	}
	for i, s := range b.sides {
		fresh, err := finish(s.command(ctx, "ingest", "--data-dir", filepath.Join(dir, fmt.Sprint("fresh", i)), bucket))
		if err != nil {
			return nil, err
		}
		f := figures[i]
		row("%s | %d | %.2f | %.2f | %.2f | %.2f | %.2f | %.2f | %.0f | %.1f", s.name, runs, f.decoding.seconds(), f.whole.seconds(), f.cpu.seconds(), f.postgresCPU.seconds(),
			fresh.took.Seconds(), f.idle.seconds(), f.megabytes, f.bytes)
	}
	return figures, nil
}

func (f *denseFigures) measure(ctx context.Context, s *side, postgres *localpg.Postgres, bucket string, runs int) error {
	database, err := newDatabase(ctx, postgres, "dense", "template0")
	if err != nil {
		return err
	}
	// The second pass looks at all of the first one's builds once more, so the third is the one with nothing to do.
	var passes [3]usage
	for i := range passes {
		if passes[i], err = s.run(ctx, "ingest", database, bucket); err != nil {
			return err
		}
	}
	whole := passes[0]
	f.whole, f.cpu, f.postgresCPU = append(f.whole, whole.took), append(f.cpu, whole.cpu), append(f.postgresCPU, whole.postgresCPU)
	f.idle, f.megabytes = append(f.idle, passes[2].took), max(f.megabytes, whole.megabytes)
	size, err := measureSize(ctx, database)
	if f.bytes = size.perResult(size.bytes); err == nil && size.runs != runs {
		err = fmt.Errorf("%s stored %d of %d runs", s.name, size.runs, runs)
	}
	return err
}

// xmlSuite is the least that a reader of JUnit needs.
type xmlSuite struct {
	Suites []xmlSuite `xml:"testsuite"`
	Cases  []struct {
		Name    string  `xml:"name,attr"`
		Class   string  `xml:"classname,attr"`
		Time    string  `xml:"time,attr"`
		Failure *string `xml:"failure"`
	} `xml:"testcase"`
}

// decodeAll is the baseline. It uses one core.
func decodeAll(folder string) (time.Duration, error) {
	began := time.Now()
	err := filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".xml" {
			return err
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return xml.Unmarshal(content, &xmlSuite{})
	})
	return time.Since(began), err
}
