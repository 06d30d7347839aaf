package store

import (
	"context"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/upload"
)

// emptied is a report whose results another has. It stays listed, so that sending it again changes nothing.
func (r *resolvedReport) emptied(why string) resolvedReport {
	return resolvedReport{reportFacts: reportFacts{Shard: r.Shard, Leg: r.Leg, ShardAttempt: r.ShardAttempt, Path: r.Path,
		Version: r.Version, Hash: r.Hash, Format: r.Format, Warnings: []string{why}}}
}

// dropUnshardedCopies empties what was uploaded with no shard, if a shard has sent the same bytes.
// Two shards that do so have each run those tests.
func dropUnshardedCopies(reports []resolvedReport) {
	isSharded := func(r *resolvedReport) bool { return upload.ShardOf(r.Shard) != "" || r.ShardAttempt > 0 }
	sharded := map[string]bool{}
	for i := range reports {
		if r := &reports[i]; isSharded(r) {
			sharded[string(r.Hash)] = true
		}
	}
	for i := range reports {
		if r := &reports[i]; len(r.entries) > 0 && sharded[string(r.Hash)] && !isSharded(r) && strings.HasPrefix(r.Version, upload.Mark) {
			// That may come from the exit status that it was sent with.
			unfinished := r.Unfinished
			*r = r.emptied("A shard has sent the same report, so it counts once.")
			r.Unfinished = unfinished
		}
	}
}

// dropFragments empties a damaged or broken-off upload whose every result is in a fuller file of its name.
func (b *batch) dropFragments(ctx context.Context, reports []resolvedReport) error {
	for i := range reports {
		fragment := &reports[i]
		if !upload.IsFragment(fragment.Version) {
			continue
		}
		for j := 0; j < len(reports) && len(fragment.entries) > 0; j++ {
			if i == j || !fragment.mayBegin(&reports[j]) {
				continue
			}
			// Go's output names a test's package only at that package's end, so ids do not compare.
			named, err := b.withNames(ctx, []*resolvedReport{fragment, &reports[j]})
			if err != nil {
				return err
			}
			if holdsAll(resultsOf(&reports[j], named[1]), resultsOf(fragment, named[0])) {
				*fragment = fragment.emptied("It is the beginning of another file of this name, so its results count once.")
			}
		}
	}
	return nil
}

// mayBegin reports whether other could be the same file, with more of it.
func (r *resolvedReport) mayBegin(other *resolvedReport) bool {
	sameFile := upload.ShardOf(r.Shard) == upload.ShardOf(other.Shard) && r.ShardAttempt == other.ShardAttempt && r.Leg == other.Leg &&
		r.Path == other.Path && r.Format == other.Format && (r.Stated == nil || other.Stated == nil || r.Stated.Equal(*other.Stated))
	ended := len(r.entries)
	if slices.ContainsFunc(r.entries, func(e entry) bool { return e.cutOff }) {
		ended--
	}
	// Output that broke off must go on, or else this is only the same tests on another platform.
	return sameFile && (len(other.entries) > ended && !upload.IsFragment(other.Version) || len(other.entries) > len(r.entries) || r.Problem != "" && other.Problem == "")
}

type namedResult struct {
	test   string
	status ci.Status
	millis int32
}

// resultsOf counts a report's results. A test that was cut off has none.
func resultsOf(r *resolvedReport, named ci.Report) map[namedResult]int {
	results := map[namedResult]int{}
	for i, e := range r.entries {
		if e.status == ci.Skipped {
			e = skipOf(e.test)
		}
		if !e.cutOff {
			results[namedResult{named.Attempts[i].Test, e.status, e.millis}]++
		}
	}
	return results
}

// holdsAll is false for an empty part, which shows nothing of where it came from.
func holdsAll(whole, part map[namedResult]int) bool {
	for result, count := range part {
		if whole[result] < count {
			return false
		}
	}
	return len(part) > 0
}
