// Package failurefile reads lists of failures in JSON: an object on each line, an array of
// objects, or objects one after another. It parses on all cores and delivers in file order.
package failurefile

import (
	"fmt"
	"io"
	"runtime"
	"sync"
)

// Row is one object of the list. Its strings point into a buffer that is reused: clone what you keep.
type Row struct {
	// Test is "test" or "name"; Text is "text" or "failure_text". Keys match in any case.
	Suite, Test, Text string
	// Status is "status". Cause and Project are labels to score against; a number is given as it is written.
	Status, Cause, Project string
	// HasText tells an empty or null text from a missing one.
	HasText bool
	// Line is where the object starts, from 1.
	Line int
}

// Error is a fault in the content.
type Error struct {
	Line  int
	Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

// batch is a block on its way through a worker.
type batch[T any] struct {
	block
	rows    []Row
	results []T
	err     error
	done    chan struct{}
}

// Map reads every row of r. Each of several goroutines gets a function from newWorker and calls it on
// its share of the rows, in file order. Then emit gets all rows with their results, in file order, on
// the caller's goroutine. The rows before a fault are emitted, and the fault is returned.
func Map[T any](r io.Reader, newWorker func() func(*Row) T, emit func(*Row, *T) error) error {
	workers := min(runtime.GOMAXPROCS(0), maxWorkers)
	// Two batches a worker keep it busy while the reader fills one and emit drains another.
	inFlight := 2*workers + 2
	free, work, ordered := make(chan *batch[T], inFlight), make(chan *batch[T], inFlight), make(chan *batch[T], inFlight)
	for range inFlight {
		free <- &batch[T]{done: make(chan struct{}, 1)}
	}
	var running sync.WaitGroup
	for range workers {
		process := newWorker()
		running.Go(func() {
			for b := range work {
				b.process(process)
			}
		})
	}
	defer running.Wait()
	defer close(work)

	blocks := newSplitter(r)
	var readErr error
	for readErr == nil || len(ordered) > 0 {
		if readErr == nil && len(free) > 0 {
			b := <-free
			readErr = blocks.next(&b.block)
			work <- b
			ordered <- b
			continue
		}
		b := <-ordered
		<-b.done
		for i := range b.rows {
			if err := emit(&b.rows[i], &b.results[i]); err != nil {
				return err
			}
		}
		if b.err != nil {
			return b.err
		}
		free <- b
	}
	if readErr == io.EOF { //nolint:errorlint // next returns io.EOF itself
		return nil
	}
	return readErr
}

// maxWorkers is where the one goroutine that reads and emits can no longer keep up.
const maxWorkers = 8

func (b *batch[T]) process(process func(*Row) T) {
	b.rows, b.results = b.rows[:0], b.results[:0]
	p := parser{data: b.data, line: b.firstLine, oneALine: b.oneALine}
	for {
		b.rows = append(b.rows, Row{})
		row := &b.rows[len(b.rows)-1]
		var found bool
		if found, b.err = p.row(row); !found {
			b.rows = b.rows[:len(b.rows)-1]
			break
		}
		b.results = append(b.results, process(row))
	}
	b.done <- struct{}{}
}
