package source

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/text/words"
	"github.com/flakeline/flakeline/internal/util/contain"
	"github.com/flakeline/flakeline/internal/util/throttle"
)

const (
	// Listing a job is one or a few requests. This many at once keep a bucket of a thousand jobs quick.
	listers = 8
	// This many builds are read ahead. It hides a bucket's latency and bounds memory.
	buildsInFlight = 16
	// After this many errors in a row the source is down, and not just one of its builds.
	maxErrorsInARow = 20
)

// Build is a build that needs a look.
type Build struct {
	Job, ID string
	// Location is where its files are, for people.
	Location string
	// Stored is nil for a build that no pass has stored.
	Stored *ci.Receipt
	// Handle is the source's own note on how to read the build.
	Handle any
}

// Listing is what a pass has to do for one job.
type Listing struct {
	// Builds are oldest first, as far as that is known before reading them.
	Builds []Build
	// PassedOver replaces what Memory holds for the job. It is nil when that has not changed.
	PassedOver *sourcestate.PassedOver
	// Mark replaces what Memory holds for the job, once all of Builds have been read. It is nil for a short history.
	Mark *sourcestate.Mark
	sourcestate.Changes
	// Notes are guesses and omissions that the user should hear of, a sentence each.
	Notes []string
}

// ByJob is the Source of a place that can list each job's builds. It lists and reads in parallel,
// saves in batches, and goes on past a job or a build that fails.
type ByJob struct {
	Env
	// Names are the jobs, sorted and with the filters applied.
	Names []string
	// ListBuilds lists the builds of a job that need a look. It stores nothing.
	ListBuilds func(ctx context.Context, job string) (Listing, error)
	// ReadBuild returns nil if all is as stored. An error means that a later pass may succeed.
	ReadBuild func(ctx context.Context, build Build) (*ci.Delivery, error)
	// Remote means that ReadBuild mostly waits for the network, and so needs no core.
	Remote bool
}

func (s ByJob) Jobs() []string { return s.Names }

func (s ByJob) Preview(ctx context.Context) (preview Preview, err error) {
	listings, failures := s.list(ctx, s.Names)
	if len(failures) > 0 {
		return preview, failures[0]
	}
	jobs, stored := map[string]bool{}, 0
	for _, listing := range listings {
		for _, build := range listing.Builds {
			if build.Stored != nil {
				stored++
			} else {
				jobs[build.Job], preview.Builds = true, append(preview.Builds, build)
			}
		}
	}
	preview.Summary = fmt.Sprintf("%s of %s, and look for late files in %s",
		words.Count(len(preview.Builds), "new build"), words.Count(len(jobs), "job"), words.Count(stored, "stored build"))
	return preview, nil
}

func (s ByJob) Read(ctx context.Context, jobs []string, save SaveFunc) error {
	listings, failures := s.list(ctx, jobs)
	var builds []Build
	marks := map[string]sourcestate.Mark{}
	for i, listing := range listings {
		if err := s.applyListing(ctx, jobs[i], listing); err != nil {
			return err
		}
		if builds = append(builds, listing.Builds...); listing.Mark != nil {
			marks[jobs[i]] = *listing.Mark
		}
	}
	missed, err := s.saveBuilds(ctx, builds, save, &failures)
	if err != nil {
		return err
	}
	// A job with a missed build starts afresh. A new mark could pass that build by, and the old one
	// would hold up the sweep for as long as the build fails.
	for _, build := range missed {
		if _, marked := marks[build.Job]; marked {
			marks[build.Job] = sourcestate.Mark{}
		}
	}
	if len(marks) > 0 {
		if err := s.Memory.SetMarks(ctx, marks); err != nil {
			return err
		}
	}
	return failures.Err()
}

// list returns a listing for each job, which is empty if that job failed.
func (s ByJob) list(ctx context.Context, jobs []string) (listings []Listing, failures Failures) {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	listings, errs := make([]Listing, len(jobs)), make([]error, len(jobs))
	var streak errorStreak
	var group errgroup.Group
	group.SetLimit(listers)
	for i, job := range jobs {
		group.Go(func() error {
			errs[i] = contain.Panic(func() (err error) {
				listings[i], err = s.ListBuilds(ctx, job)
				return err
			})
			if errors.Is(errs[i], context.Canceled) {
				errs[i] = context.Cause(ctx)
			}
			if streak.tooLong(errs[i]) {
				giveUp(errs[i])
			}
			return nil
		})
	}
	_ = group.Wait() // The errors are in errs.
	for i, err := range errs {
		for _, note := range listings[i].Notes {
			s.Note(note)
		}
		if err != nil {
			listings[i], failures = Listing{}, append(failures, fmt.Errorf("cannot list job %s: %w", jobs[i], err))
		}
	}
	return listings, failures
}

// applyListing stores what a listing decided about builds that will not be read.
func (s ByJob) applyListing(ctx context.Context, job string, listing Listing) error {
	if listing.PassedOver != nil {
		if err := s.Memory.SetPassedOver(ctx, job, *listing.PassedOver); err != nil {
			return err
		}
	}
	if !listing.Any() {
		return nil
	}
	return s.Memory.ChangeBuilds(ctx, job, listing.Changes)
}

// saveBuilds returns the builds that it could not read, or did not get to.
func (s ByJob) saveBuilds(ctx context.Context, builds []Build, save SaveFunc, failures *Failures) (missed []Build, err error) {
	var streak errorStreak
	var pending batch
	done := 0
	for delivery, err := range s.readInOrder(ctx, builds) {
		if err != nil {
			*failures = append(*failures, fmt.Errorf("cannot read build %s of %s: %w", builds[done].ID, builds[done].Job, err))
			missed = append(missed, builds[done])
		}
		if ctx.Err() != nil || streak.tooLong(err) {
			break
		}
		if delivery != nil && pending.add(delivery) {
			if err := save(ctx, pending.runs); err != nil {
				return nil, err
			}
			pending = batch{}
		}
		if done++; s.Progress != nil {
			s.Progress("builds", done, len(builds))
		}
	}
	if err = ctx.Err(); err == nil && len(pending.runs) > 0 {
		err = save(ctx, pending.runs)
	}
	return append(missed, builds[done:]...), err
}

// readInOrder reads several builds at once and yields them in the order given, so that ids and
// clusters come out the same on any number of cores.
func (s ByJob) readInOrder(ctx context.Context, builds []Build) iter.Seq2[*ci.Delivery, error] {
	type result struct {
		delivery *ci.Delivery
		err      error
	}
	return func(yield func(*ci.Delivery, error) bool) {
		var readers sync.WaitGroup
		defer readers.Wait()
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		read := func(build Build) (r result) {
			r.err = s.Throttle.Do(ctx, throttle.Task{Blocks: s.Remote}, func() error {
				return contain.Panic(func() (err error) {
					r.delivery, err = s.ReadBuild(ctx, build)
					return err
				})
			})
			return r
		}
		for inFlight := []chan result{}; len(builds)+len(inFlight) > 0; inFlight = inFlight[1:] {
			for len(builds) > 0 && len(inFlight) < buildsInFlight {
				build, done := builds[0], make(chan result, 1)
				builds, inFlight = builds[1:], append(inFlight, done)
				readers.Go(func() { done <- read(build) })
			}
			if r := <-inFlight[0]; !yield(r.delivery, r.err) {
				return
			}
		}
	}
}

// batch is the runs of one transaction.
type batch struct {
	runs     []*ci.Delivery
	attempts int
	began    time.Time
}

// add reports whether the batch is now full.
func (b *batch) add(run *ci.Delivery) bool {
	const maxRuns, maxAttempts, maxAge = 200, 50_000, time.Second
	if b.runs = append(b.runs, run); len(b.runs) == 1 {
		b.began = time.Now()
	}
	for _, report := range run.Reports {
		b.attempts += len(report.Attempts)
	}
	return len(b.runs) >= maxRuns || b.attempts >= maxAttempts || time.Since(b.began) >= maxAge
}

// errorStreak counts errors in a row.
type errorStreak struct{ length atomic.Int32 }

func (s *errorStreak) tooLong(err error) bool {
	if err == nil {
		s.length.Store(0)
		return false
	}
	return s.length.Add(1) >= maxErrorsInARow
}
