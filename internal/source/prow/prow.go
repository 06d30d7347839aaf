// Package prow reads the builds that Prow uploads, from a bucket or a copy of any part of one.
package prow

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/source/blob"
	"github.com/flakeline/flakeline/internal/text/glob"
)

// Options are the settings of one pass.
type Options struct {
	Filter glob.Filter
	// Since leaves unread the builds that began before it, unless it is zero.
	Since time.Time
	// Now decides which builds of a bucket have settled.
	Now time.Time
	// ProwURL is the address of Deck.
	ProwURL string
	// Recheck goes through every build, whatever the marks of earlier passes say.
	Recheck bool
}

// Source is a tree of Prow builds.
type Source struct {
	store   blob.Store
	options Options
	memory  source.Memory
	jobs    map[string][]place
	// notes are about the whole tree, and go with the listing of firstJob.
	notes    []string
	firstJob string
	// small is set for a folder of few builds.
	small       bool
	saidPartial atomic.Bool
	// versions is set for a large bucket, which is polled.
	versions blob.Versioner
}

// ErrNoBuilds means that a directory holds nothing of Prow's.
var ErrNoBuilds = errors.New("no Prow builds")

// Open finds the jobs under dir.
func Open(ctx context.Context, store blob.Store, dir string, options Options, memory source.Memory) (*Source, error) {
	found, err := findJobs(ctx, store, dir, options, memory)
	if err != nil {
		return nil, err
	}
	s := &Source{store: store, options: options, memory: memory, jobs: found.jobs, notes: found.notes}
	s.small = !s.inBucket() && found.builds <= source.FewBuilds
	if found.folders > fewFolders {
		s.versions = found.versions
	}
	if len(s.jobs) > 0 {
		s.firstJob = slices.Min(slices.Collect(maps.Keys(s.jobs)))
	}
	return s, nil
}

func (s *Source) Jobs(context.Context) ([]string, error) {
	return slices.Sorted(maps.Keys(s.jobs)), nil
}

// inBucket reports whether requests are slow and paid for, and files carry the time of their upload.
func (s *Source) inBucket() bool { return s.store.Bucket() != "" }
