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

// ingestFigures are those of one size of the dense set. Times are medians.
type ingestFigures struct {
	runs                     int
	decoding, whole, idle    samples
	fresh                    usage
	megabytes, bytes, asRows float64
}

// ingest measures the whole ingest of dense JUnit, at the size and at a tenth of it.
func (b *bench) ingest(ctx context.Context) error {
	runs := max(10, int(1000*b.size))
	tenth, err := b.ingestDense(ctx, runs/10)
	if err != nil {
		return err
	}
	full, err := b.ingestDense(ctx, runs)
	if err != nil {
		return err
	}
	heading(fmt.Sprintf("Ingest of runs of %d tests", simulate.DenseTests), "", fmt.Sprint(tenth.runs, " runs"), fmt.Sprint(full.runs, " runs"), "Target")
	seconds := func(s samples) float64 { return s.millis(50) / 1000 }
	speedup := func(f ingestFigures) float64 { return seconds(f.decoding) / seconds(f.whole) }
	growth := seconds(full.whole) / seconds(tenth.whole)
	row("Baseline: `encoding/xml` only decodes | %.2f s | %.2f s |", seconds(tenth.decoding), seconds(full.decoding))
	row("Whole ingest | %.2f s | %.2f s | grows %.1f times: %s", seconds(tenth.whole), seconds(full.whole), growth, b.judge("growth of time", growth, 10, 0))
	row("Times faster | %.1f | %.1f | %s", speedup(tenth), speedup(full), b.judge("ingest speed", 1/speedup(full), 1.0/2, 1.0/5))
	row("Whole ingest, creating the private Postgres too | %.2f s | %.2f s |", tenth.fresh.took.Seconds(), full.fresh.took.Seconds())
	row("Peak memory | %.0f MB | %.0f MB | %s", tenth.megabytes, full.megabytes, b.judge("memory of ingest", full.megabytes, 500, 0))
	row("A pass with nothing new | %.2f s | %.2f s |", seconds(tenth.idle), seconds(full.idle))
	row("Database bytes a result | %.1f | %.1f | %s", tenth.bytes, full.bytes, b.judge("bytes a dense result", full.bytes, 10, 4))
	row("Baseline: a row a result, indexed by test | %.0f | %.0f |", tenth.asRows, full.asRows)
	return nil
}

func (b *bench) ingestDense(ctx context.Context, runs int) (f ingestFigures, err error) {
	const repeats = 3
	dir, remove, err := b.scratch("dense")
	if err != nil {
		return f, err
	}
	defer remove()
	fleet, bucket, data := simulate.DenseFleet(b.seed, runs), filepath.Join(dir, "bucket"), filepath.Join(dir, "data")
	for _, slot := range fleet.Slots() {
		if err := simulate.WriteBucket(bucket, []simulate.Build{fleet.Build(slot)}); err != nil {
			return f, err
		}
	}
	// Otherwise writing these files back would hold up Postgres's commits.
	flushDisks()
	f.runs = runs
	if f.fresh, err = b.runIngest(ctx, "--data-dir", data, bucket); err != nil {
		return f, err
	}
	postgres, err := localpg.Start(ctx, data)
	if err != nil {
		return f, err
	}
	defer postgres.Close()
	decoding, err := decodeAll(bucket)
	if err != nil {
		return f, err
	}
	f.decoding = samples{decoding}
	var url string
	for range repeats {
		if url, err = newDatabase(ctx, postgres, "dense", "template0"); err != nil {
			return f, err
		}
		whole, err := b.runIngest(ctx, "--database-url", url, bucket)
		if err != nil {
			return f, err
		}
		// The first pass after an import looks at all of its builds once more.
		var idle usage
		for range 2 {
			if idle, err = b.runIngest(ctx, "--database-url", url, bucket); err != nil {
				return f, err
			}
		}
		f.whole, f.idle = append(f.whole, whole.took), append(f.idle, idle.took)
		f.megabytes = max(f.megabytes, whole.megabytes)
	}
	size, err := measureSize(ctx, url)
	if err == nil && size.runs != runs {
		err = fmt.Errorf("ingest stored %d of %d runs", size.runs, runs)
	}
	f.bytes, f.asRows = size.perResult(size.bytes), size.asRows
	return f, err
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
