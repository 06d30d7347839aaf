// Package prow reads the builds that Prow uploads, from a bucket or a copy of any part of one.
package prow

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/source/blob"
)

// tree is a tree of Prow builds.
type tree struct {
	store   blob.Store
	options source.Options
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
	// green holds the *greenLines of each job that was listed.
	green sync.Map
}

// ErrNoBuilds means that a directory holds nothing of Prow's.
var ErrNoBuilds = errors.New("no Prow builds")

// Open finds the jobs under dir.
func Open(ctx context.Context, store blob.Store, dir string, options source.Options, env source.Env) (source.Source, error) {
	found, err := findJobs(ctx, store, dir, options, env.Memory)
	if err != nil {
		return nil, err
	}
	s := &tree{store: store, options: options, memory: env.Memory, jobs: found.jobs, notes: found.notes}
	s.small = !s.inBucket() && found.builds <= source.FewBuilds
	if found.folders > fewFolders {
		s.versions = found.versions
	}
	names := slices.Sorted(maps.Keys(s.jobs))
	if len(names) > 0 {
		s.firstJob = names[0]
	}
	return source.ByJob{Env: env, Names: names, ListBuilds: s.listBuilds, ReadBuild: s.readBuild, Remote: s.inBucket()}, nil
}

// inBucket reports whether requests are slow and paid for, and files carry the time of their upload.
func (s *tree) inBucket() bool { return s.store.Bucket() != "" }
