package prow

import (
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/source/blob"
)

const (
	// quietTime is how long after its last upload a finished build may still gain files.
	// finished.json can land before the artifacts, which take minutes; the rest is for retried uploads.
	quietTime = 3 * time.Hour
	// unfinishedDeadline is how long a build is watched for an end that may never come. TestGrid waits as long.
	unfinishedDeadline = 24 * time.Hour
)

// settled reports whether a build need never be looked at again. In a folder none is,
// since a file that is copied in late may carry an old time.
func (s *tree) settled(finished bool, newest time.Time, stored *ci.Receipt) bool {
	switch {
	case !s.inBucket():
		return false
	case finished:
		return s.options.Now.Sub(newest) >= quietTime
	}
	return stored != nil && !stored.FirstSeen.IsZero() && s.options.Now.Sub(stored.FirstSeen) >= unfinishedDeadline
}

// mayStillRun reports whether an unfinished build's own time limit calls for a longer watch, as a soak test's does.
func (s *tree) mayStillRun(m metadata, stored *ci.Receipt) bool {
	timeout, err := time.ParseDuration(string(m.job.Spec.Decoration.Timeout))
	return err == nil && stored != nil && s.options.Now.Sub(stored.FirstSeen)-unfinishedDeadline < timeout
}

// timeSpan is when the first and the last of files were written.
func timeSpan(files []blob.Object) (oldest, newest time.Time) {
	for _, file := range files {
		if !file.Modified.IsZero() && (oldest.IsZero() || file.Modified.Before(oldest)) {
			oldest = file.Modified
		}
		if file.Modified.After(newest) {
			newest = file.Modified
		}
	}
	return oldest, newest
}
