package prow

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/source/blob"
	"github.com/flakeline/flakeline/internal/util/contain"
)

// oldStreak is how many builds in a row must be too old before all lower ids are taken to be.
// Ids are out of order only among builds that began close together.
const oldStreak = 20

// passOver finds which of the unstored builds, given by rising id, began before Since.
// It also gives what to remember of them, if that has changed.
func (s *tree) passOver(ctx context.Context, job string, unstored []address) (map[string]bool, *sourcestate.PassedOver, error) {
	earlier, err := s.memory.PassedOver(ctx, job)
	since := s.options.Since
	switch {
	case err != nil:
		return nil, nil, err
	case since.IsZero() && earlier.Since.IsZero():
		return nil, nil, nil
	case since.IsZero():
		return nil, &sourcestate.PassedOver{}, nil
	}
	// Postgres rounds times to microseconds.
	afresh := earlier.Since.IsZero() || since.Before(earlier.Since.Add(-time.Second))
	tooOld := map[string]bool{}
	if !afresh {
		for _, id := range earlier.Builds {
			tooOld[id] = true
		}
	}
	known := len(tooOld)
	unseen := slices.DeleteFunc(unstored, func(at address) bool { return tooOld[at.id] })
	slices.Reverse(unseen)
	// After the first pass each id never seen before gets a look, whatever its number.
	if err := s.markOld(ctx, unseen, tooOld, afresh && s.inBucket()); err != nil {
		return nil, nil, err
	}
	if !afresh && len(tooOld) == known {
		return tooOld, nil, nil
	}
	return tooOld, &sourcestate.PassedOver{Since: since, Builds: slices.SortedFunc(maps.Keys(tooOld), source.CompareNames)}, nil
}

// markOld adds to tooOld the builds, given newest first, that began before Since.
func (s *tree) markOld(ctx context.Context, builds []address, tooOld map[string]bool, trustStreak bool) error {
	streak := 0
	for batch := range slices.Chunk(builds, parallelRequests) {
		old := make([]bool, len(batch))
		group, ctx := contain.NewGroup(ctx, parallelRequests)
		for i, at := range batch {
			if old[i] = trustStreak && streak >= oldStreak; !old[i] {
				group.Go(func() (err error) {
					old[i], err = s.beganTooEarly(ctx, at)
					return err
				})
			}
		}
		if err := group.Wait(); err != nil {
			return err
		}
		for i, at := range batch {
			if streak++; old[i] {
				tooOld[at.id] = true
			} else {
				streak = 0
			}
		}
	}
	return nil
}

func (s *tree) beganTooEarly(ctx context.Context, at address) (bool, error) {
	// A pointer is written no earlier than its build begins. A recent one proves nothing: it may be a copy.
	if written := at.pointerFile.Modified; s.inBucket() && !written.IsZero() && written.Before(s.options.Since) {
		return true, nil
	}
	began, err := s.began(ctx, at)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
		return false, nil // Reading the build will tell.
	}
	return !began.IsZero() && began.Before(s.options.Since), err
}

// began is when a build began, found with as few requests as may be, or zero.
func (s *tree) began(ctx context.Context, at address) (time.Time, error) {
	dir, err := s.locate(ctx, at)
	if dir == "" {
		return time.Time{}, err
	}
	var start started
	if _, err := readJSON(ctx, s.store, blob.Join(dir, startedFile), &start); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return time.Time{}, err
	}
	if began := start.Timestamp.time(); !began.IsZero() {
		return began, nil
	}
	files, err := s.store.Walk(ctx, dir)
	if err != nil {
		return time.Time{}, err
	}
	described, _, err := s.readMetadata(ctx, dir, files)
	oldest, _ := timeSpan(files)
	return firstTime(described.began(), oldest), err
}
