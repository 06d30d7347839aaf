package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/source/location"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/contain"
)

// Listing a job is one or a few requests. This many at once keep a bucket of a thousand jobs quick.
const listers = 8

// jobListing is what a pass has to do for a job, or why that is not known.
type jobListing struct {
	job string
	source.Listing
	fault error
}

// firstSince is the bound of a source that was given none. A bucket can hold years of builds.
func (r *Runner) firstSince(s Source) time.Time {
	if location.IsBucket(s.Location) {
		return r.defaultSince()
	}
	return time.Time{}
}

// withListing opens a source, lists its jobs and hands both to use.
func (r *Runner) withListing(ctx context.Context, s Source, stored store.Source, memory source.Memory, use func(source.Source, []jobListing) error) error {
	opened, jobs, err := r.openSource(ctx, s, stored, memory)
	if closer, ok := opened.(io.Closer); ok {
		defer closer.Close()
	}
	if err != nil {
		return err
	}
	return use(opened, r.listAndNote(ctx, s, opened, jobs))
}

// openSource returns a source and its jobs. The caller closes the source, also after an error.
func (r *Runner) openSource(ctx context.Context, s Source, stored store.Source, memory source.Memory) (source.Source, []string, error) {
	options := s.Options
	options.Now = r.Now()
	if location.IsBucket(s.Location) && stored.Since != nil {
		options.Since = *stored.Since
	}
	switch since := options.Since.UTC().Format("2006-01-02 15:04 UTC"); {
	case options.Since.Unix() <= 0:
		options.Since = time.Time{}
	case s.Options.Since.IsZero() && stored.LastSuccess == nil:
		r.Observer.Note(s.Location, "Reading builds since "+since+". The first pass over a bucket goes back 14 days unless --since says otherwise.")
	case stored.LastSuccess == nil || !s.Options.Since.IsZero():
		r.Observer.Note(s.Location, "Reading builds since "+since+".")
	}
	opened, err := location.Open(ctx, s.Location, options, memory)
	if err != nil {
		return nil, nil, err
	}
	jobs, err := opened.Jobs(ctx)
	if err == nil && len(jobs) == 0 {
		r.Observer.Note(s.Location, "No job is left after --job and --exclude-job.")
	}
	return opened, jobs, err
}

func (r *Runner) listAndNote(ctx context.Context, s Source, from source.Source, jobs []string) []jobListing {
	listings := listJobs(ctx, from, jobs)
	for _, listing := range listings {
		for _, note := range listing.Notes {
			r.Observer.Note(s.Location, note)
		}
	}
	return listings
}

func listJobs(ctx context.Context, from source.Source, jobs []string) []jobListing {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	listings := make([]jobListing, len(jobs))
	var streak faultStreak
	var group errgroup.Group
	group.SetLimit(listers)
	for i, job := range jobs {
		group.Go(func() error {
			var listing source.Listing
			err := contain.Panic(func() (err error) {
				listing, err = from.Builds(ctx, job)
				return err
			})
			if errors.Is(err, context.Canceled) {
				err = context.Cause(ctx)
			}
			if listings[i] = (jobListing{job, listing, err}); streak.tooLong(err) {
				giveUp(err)
			}
			return nil
		})
	}
	_ = group.Wait() // Each fault is in its listing.
	return listings
}

// Preview returns the builds that a pass would look at. It stores nothing.
func (r *Runner) Preview(ctx context.Context, projectName string, s Source) ([]source.Build, error) {
	stored, err := r.Store.FindSource(ctx, projectName, s.Location)
	if err != nil {
		return nil, err
	}
	if first := r.firstSince(s); !s.Options.Since.IsZero() {
		stored.Since = &s.Options.Since
	} else if stored.ID == 0 {
		stored.Since = &first
	}
	var builds []source.Build
	err = r.withListing(ctx, s, stored, r.Store.Memory(stored).ForPreview(), func(_ source.Source, listings []jobListing) error {
		for _, listing := range listings {
			if listing.fault != nil {
				return fmt.Errorf("cannot list job %s: %w", listing.job, listing.fault)
			}
			builds = append(builds, listing.Builds...)
		}
		return nil
	})
	return builds, err
}
