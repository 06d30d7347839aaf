package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/source/location"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/contain"
	"github.com/flakeline/flakeline/internal/util/throttle"
)

const (
	// Builds being read or waiting to be stored. It hides a bucket's latency and bounds memory.
	buildsInFlight = 16
	// A transaction takes builds until it has this many, or this many attempts, or is this old.
	batchBuilds, batchAttempts, batchAge = 200, 50_000, time.Second
	// While requests contend for the cores it takes fewer, so that it is shorter than a slow request.
	contendedBatchAttempts = 10_000
	// After this many faults in a row the source is down, and not just one of its builds.
	mostFaultsInARow = 20
	// A pass tells of so many different warnings. Each run's page has all of its own.
	mostWarnings = 20
)

// ReadResult is what reading a source stored.
type ReadResult struct {
	// Updated runs were stored before and have changed since.
	New, Updated int
	// Totals are the attempts of the new and updated runs.
	Totals ci.Totals
	// Unreadable counts the files that were named as such.
	Unreadable int
}

func (r *ReadResult) add(other ReadResult) {
	r.New, r.Updated, r.Unreadable = r.New+other.New, r.Updated+other.Updated, r.Unreadable+other.Unreadable
	r.Totals.Add(other.Totals)
}

// ReadSource stores what is new in a folder or bucket. Stored, if not nil, is called after each
// transaction that changed something. After an error what was read is kept, and the next pass resumes.
func (r *Runner) ReadSource(ctx context.Context, project store.Project, s Source, stored func()) (ReadResult, error) {
	row, err := r.Store.EnsureSource(ctx, project.ID, s.Location, s.Options.Since, r.firstSince(s))
	if err != nil {
		return ReadResult{}, err
	}
	pass := &readPass{Runner: r, source: row, writer: r.Store.NewWriter(project.ID), stored: stored}
	// Two passes at once would do no harm, but each would read everything.
	err = r.inTurn(ctx, row, func() error {
		return r.recorded(ctx, row, func() error {
			return r.withListing(ctx, s, row, r.Store.Memory(row), func(from source.Source, listings []jobListing) error {
				return pass.run(ctx, from, listings)
			})
		})
	})
	return pass.result, err
}

// inTurn runs a pass once no other is under way on its source. That can take hours, so it says why it waits.
func (r *Runner) inTurn(ctx context.Context, source store.Source, pass func() error) error {
	lock := sourceLock(source)
	if err := r.Store.TryLock(ctx, lock, pass); !errors.Is(err, store.ErrLocked) {
		return err
	}
	r.Observer.Note(source.Location, "Another process is reading this source. Waiting for its pass to end.")
	return r.Store.WithLock(ctx, lock, pass)
}

func sourceLock(source store.Source) string { return fmt.Sprint("source ", source.ID) }

// readPass is one pass over one source.
type readPass struct {
	*Runner
	source store.Source
	writer *store.Writer
	stored func()
	result ReadResult
	// faults are those of single jobs and builds, which do not stop the pass.
	faults []error
	warned []string

	waiting         []*ci.Delivery
	waitingAttempts int
	waitingSince    time.Time
}

func (p *readPass) run(ctx context.Context, from source.Source, listings []jobListing) error {
	var builds []source.Build
	for _, listing := range listings {
		if listing.fault != nil {
			p.faults = append(p.faults, fmt.Errorf("cannot list job %s: %w", listing.job, listing.fault))
			continue
		}
		if err := p.tidy(ctx, listing); err != nil {
			return err
		}
		builds = append(builds, listing.Builds...)
	}
	missed, err := p.storeBuilds(ctx, from, builds)
	if err != nil {
		return err
	}
	if err := p.mark(ctx, listings, missed); err != nil {
		return err
	}
	return p.fault()
}

// mark stores where the pass leaves each job. One with a missed build starts afresh: a new mark
// could pass that build by, and the old one would hold up the sweep for as long as it fails.
func (p *readPass) mark(ctx context.Context, listings []jobListing, missed []source.Build) error {
	marks := map[string]sourcestate.Mark{}
	for _, listing := range listings {
		if listing.fault == nil && listing.Mark != nil {
			marks[listing.job] = *listing.Mark
		}
	}
	for _, build := range missed {
		if _, marked := marks[build.Job]; marked {
			marks[build.Job] = sourcestate.Mark{}
		}
	}
	if len(marks) == 0 {
		return nil
	}
	return p.Store.Memory(p.source).SetMarks(ctx, marks)
}

// fault sums up the faults in one.
func (p *readPass) fault() error {
	switch len(p.faults) {
	case 0:
		return nil
	case 1:
		return p.faults[0]
	}
	return fmt.Errorf("%w (and %d more faults; the next pass tries again)", p.faults[0], len(p.faults)-1)
}

// tidy stores what a listing decided about builds that will not be read.
func (p *readPass) tidy(ctx context.Context, listing jobListing) error {
	if listing.PassedOver != nil {
		if err := p.Store.Memory(p.source).SetPassedOver(ctx, listing.job, *listing.PassedOver); err != nil {
			return err
		}
	}
	if !listing.Any() {
		return nil
	}
	return p.Store.ChangeBuilds(ctx, p.source.ProjectID, listing.job, listing.Changes)
}

// storeBuilds returns the builds that it could not read, or did not get to.
func (p *readPass) storeBuilds(ctx context.Context, from source.Source, builds []source.Build) (missed []source.Build, err error) {
	var streak faultStreak
	done := 0
	for read := range readInOrder(ctx, p.readerOf(from), builds) {
		if ctx.Err() != nil {
			break
		}
		if read.fault != nil {
			p.faults = append(p.faults, fmt.Errorf("cannot read build %s of %s: %w", builds[done].ID, builds[done].Job, read.fault))
			missed = append(missed, builds[done])
		}
		if streak.tooLong(read.fault) {
			break
		}
		if err := p.take(ctx, read.delivery); err != nil {
			return nil, err
		}
		done++
		p.Observer.Progress(p.source.Location, "builds", done, len(builds))
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return append(missed, builds[done:]...), p.save(ctx)
}

func (p *readPass) take(ctx context.Context, delivery *ci.Delivery) error {
	if delivery == nil {
		return nil
	}
	if len(p.waiting) == 0 {
		p.waitingSince = time.Now()
	}
	p.waiting = append(p.waiting, delivery)
	for _, report := range delivery.Reports {
		p.waitingAttempts += len(report.Attempts)
	}
	mostAttempts := batchAttempts
	if p.Throttle.Contended() {
		mostAttempts = contendedBatchAttempts
	}
	if len(p.waiting) < batchBuilds && p.waitingAttempts < mostAttempts && time.Since(p.waitingSince) < batchAge {
		return nil
	}
	return p.save(ctx)
}

func (p *readPass) save(ctx context.Context) error {
	if len(p.waiting) == 0 {
		return nil
	}
	var saved []store.Saved
	task := throttle.Task{Name: fmt.Sprint("save ", p.source.ID)}
	if p.Throttle.Contended() {
		task.Pause = 1
	}
	err := p.Throttle.Do(ctx, task, func() (err error) {
		saved, err = p.writer.Save(ctx, p.waiting)
		return err
	})
	if err != nil {
		return err
	}
	before := p.result
	for i, delivery := range p.waiting {
		if saved[i].New {
			p.result.New++
		} else if saved[i].Changed {
			p.result.Updated++
		}
		p.result.Totals.Add(saved[i].Totals)
		for _, report := range delivery.Reports {
			if report.Problem != "" {
				p.result.Unreadable++
				p.Observer.Unreadable(fileAddress(delivery.Run, report), report.Problem)
			}
			p.warnOf(delivery.Run, report)
		}
	}
	p.waiting, p.waitingAttempts = nil, 0
	if p.stored != nil && p.result != before {
		p.stored()
	}
	return nil
}

// warnOf tells of each warning once, as a runner's habit shows in all of its reports.
func (p *readPass) warnOf(run ci.Run, report ci.Report) {
	for _, warning := range report.Warnings {
		if len(p.warned) > mostWarnings || slices.Contains(p.warned, warning) {
			continue
		}
		if p.warned = append(p.warned, warning); len(p.warned) > mostWarnings {
			p.Observer.Note(p.source.Location, "Further warnings are shown only on their runs' pages.")
		} else {
			p.Observer.Note(fileAddress(run, report), "warning: "+warning)
		}
	}
}

// fileAddress names a report so that a person can open it. In a plain folder its path begins with
// the name of its run's own file or subfolder.
func fileAddress(run ci.Run, report ci.Report) string {
	if run.Location == run.URL {
		return report.Path + " of " + run.URL
	}
	if first, _, _ := strings.Cut(report.Path, "/"); strings.HasSuffix(run.Location, "/"+first) {
		return strings.TrimSuffix(run.Location, first) + report.Path
	}
	return run.Location + "/" + report.Path
}

type readBuild struct {
	delivery *ci.Delivery
	fault    error
}

// readerOf needs a core in a folder. In a bucket, reading is mostly waiting.
func (p *readPass) readerOf(from source.Source) func(context.Context, source.Build) readBuild {
	task := throttle.Task{Blocks: location.IsBucket(p.source.Location)}
	return func(ctx context.Context, build source.Build) (read readBuild) {
		read.fault = p.Throttle.Do(ctx, task, func() error {
			return contain.Panic(func() (err error) {
				read.delivery, err = from.Read(ctx, build)
				return err
			})
		})
		return read
	}
}

// readInOrder reads several builds at once and yields them in the order given, so that ids and
// clusters come out the same on any number of cores.
func readInOrder(ctx context.Context, read func(context.Context, source.Build) readBuild, builds []source.Build) func(yield func(readBuild) bool) {
	return func(yield func(readBuild) bool) {
		var readers sync.WaitGroup
		defer readers.Wait()
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		var underWay []chan readBuild
		for len(builds)+len(underWay) > 0 {
			for len(builds) > 0 && len(underWay) < buildsInFlight {
				build, done := builds[0], make(chan readBuild, 1)
				builds, underWay = builds[1:], append(underWay, done)
				readers.Go(func() { done <- read(ctx, build) })
			}
			if !yield(<-underWay[0]) {
				return
			}
			underWay = underWay[1:]
		}
	}
}

// faultStreak counts faults in a row.
type faultStreak struct{ length atomic.Int32 }

func (s *faultStreak) tooLong(fault error) bool {
	if fault == nil {
		s.length.Store(0)
		return false
	}
	return s.length.Add(1) >= mostFaultsInARow
}
