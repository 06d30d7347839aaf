package prow

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/source/blob"
)

// In a large bucket, a pass polls single files such as latest-build.txt, which costs far less than a
// listing. It lists a job when those have changed, and also now and then, since they miss some changes.
const (
	// A bucket is large if it has more than this many folders of jobs and repositories, whatever the filter.
	fewFolders = 50
	// jobInterval is how long a job may go unlisted. A build that never got a pod leaves no sign.
	jobInterval = 2 * time.Hour
	// batchInterval is the same for the repositories' own batch folders, which only Prow's older scripts write.
	batchInterval = 6 * time.Hour
	// A finished build is left alone for intervalGrowth times as long as it has been finished, within these bounds.
	// With a pass every five minutes it is listed after 5, 30 and 180 minutes, and has then settled.
	minInterval, maxInterval = 4 * time.Minute, 150 * time.Minute
	intervalGrowth           = 5
)

// elapsed reports whether a span has passed since a time. A clock that was set back does not put that off.
func elapsed(since, now time.Time, span time.Duration) bool {
	return now.Sub(since).Abs() >= span
}

// listingIsDue shortens the interval if Since is so recent that new builds would be too old by the next listing.
func listingIsDue(o source.Options, mark sourcestate.Mark, interval time.Duration) bool {
	return elapsed(mark.Listed, o.Now, min(interval, o.Now.Sub(o.Since)/2))
}

// poll is listBuilds for a large bucket.
func (s *tree) poll(ctx context.Context, job string, mark sourcestate.Mark) (listing source.Listing, err error) {
	// This comes before the listing, so that a build that begins between the two is seen on the next pass.
	latest := s.latestVersions(ctx, job)
	next := mark
	if latest != "" && latest == mark.Latest && !listingIsDue(s.options, mark, jobInterval) {
		listing.Builds, err = s.openBuilds(ctx, job, mark)
	} else if listing, err = s.list(ctx, job, mark); err == nil {
		next = *listing.Mark
		next.Latest, next.Listed = latest, s.options.Now
	}
	if err != nil {
		return source.Listing{}, err
	}
	next.Open = map[string]sourcestate.OpenBuild{}
	var due []source.Build
	for _, build := range listing.Builds {
		at, _ := build.Handle.(address)
		open := mark.Open[build.ID]
		if open.Ended.IsZero() && build.Stored != nil && !build.Stored.Unfinished {
			open.Ended = open.Looked
		}
		if open.Dir = at.dir; s.isDue(ctx, build, open) {
			open.Looked, due = s.options.Now, append(due, build)
		}
		if at.dir == "" {
			next.Latest = "" // Only a listing leads to it.
		}
		next.Open[build.ID] = open
	}
	listing.Builds, listing.Mark = due, &next
	return listing, nil
}

// latestVersions changes whenever a build of the job begins or ends, as Prow then writes latest-build.txt. It is empty if that is not known.
func (s *tree) latestVersions(ctx context.Context, job string) string {
	versions := map[string]string{}
	var all []string
	for _, at := range s.jobs[job] {
		file := blob.Join(at.dir, latestFile)
		if prLogs, _, _ := underPRLogs(at.dir); pullOf(at.dir) == "batch" {
			file = path.Join(prLogs, "directory", path.Base(at.dir), latestFile)
		}
		if versions[file] == "" {
			version, err := s.versions.Version(ctx, file)
			if err != nil {
				return "" // If the bucket is at fault, the listing says so.
			}
			versions[file] = version
		}
		all = append(all, versions[file])
	}
	return strings.Join(all, " ")
}

// openBuilds are those of the mark that have not settled since.
func (s *tree) openBuilds(ctx context.Context, job string, mark sourcestate.Mark) (builds []source.Build, err error) {
	var open []address
	for id, build := range mark.Open {
		open = append(open, address{id: id, dir: build.Dir})
	}
	if len(open) == 0 {
		return nil, nil
	}
	sortByID(open)
	receipts, err := s.memory.ReceiptsOf(ctx, job, idsOf(open))
	return s.toLookAt(job, open, receipts), err
}

func (s *tree) isDue(ctx context.Context, build source.Build, open sourcestate.OpenBuild) bool {
	if open.Dir == "" || elapsed(open.Looked, s.options.Now, maxInterval) {
		return true
	}
	if !open.Ended.IsZero() {
		return elapsed(open.Looked, s.options.Now, max(minInterval, intervalGrowth*open.Looked.Sub(open.Ended)))
	}
	signs := []string{finishedFile}
	if build.Stored == nil {
		signs = append(signs, startedFile)
	}
	return slices.ContainsFunc(signs, func(name string) bool {
		_, err := s.versions.Version(ctx, blob.Join(open.Dir, name))
		return !errors.Is(err, fs.ErrNotExist)
	})
}
