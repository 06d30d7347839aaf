package layout

import (
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/upload"
)

// Emptied is a report whose results another has. It stays listed, so that sending it again changes nothing.
func (r *Report) Emptied(why string) Report {
	return Report{ReportFacts: ReportFacts{Shard: r.Shard, Leg: r.Leg, ShardAttempt: r.ShardAttempt, Path: r.Path,
		Version: r.Version, Hash: r.Hash, Format: r.Format, Warnings: []string{why}}}
}

// DropUnshardedCopies empties what was uploaded with no shard, if a shard has sent the same bytes.
// Two shards that do so have each run those tests.
func DropUnshardedCopies(reports []Report) {
	isSharded := func(r *Report) bool { return upload.ShardOf(r.Shard) != "" || r.ShardAttempt > 0 }
	sharded := map[string]bool{}
	for i := range reports {
		if r := &reports[i]; isSharded(r) {
			sharded[string(r.Hash)] = true
		}
	}
	for i := range reports {
		if r := &reports[i]; len(r.Entries) > 0 && sharded[string(r.Hash)] && !isSharded(r) && strings.HasPrefix(r.Version, upload.Mark) {
			// That may come from the exit status that it was sent with.
			unfinished := r.Unfinished
			*r = r.Emptied("A shard has sent the same report, so it counts once.")
			r.Unfinished = unfinished
		}
	}
}

// MayBegin reports whether other could be the same file, with more of it.
func (r *Report) MayBegin(other *Report) bool {
	sameFile := upload.ShardOf(r.Shard) == upload.ShardOf(other.Shard) && r.ShardAttempt == other.ShardAttempt && r.Leg == other.Leg &&
		r.Path == other.Path && r.Format == other.Format && (r.Stated == nil || other.Stated == nil || r.Stated.Equal(*other.Stated))
	ended := len(r.Entries)
	if slices.ContainsFunc(r.Entries, func(e Entry) bool { return e.CutOff }) {
		ended--
	}
	// Output that broke off must go on, or else this is only the same tests on another platform.
	return sameFile && (len(other.Entries) > ended && !upload.IsFragment(other.Version) || len(other.Entries) > len(r.Entries) || r.Problem != "" && other.Problem == "")
}

type namedResult struct {
	test   string
	status ci.Status
	millis int32
}

// ResultsOf counts a report's results. A test that was cut off has none.
func ResultsOf(r *Report, named ci.Report) map[namedResult]int {
	results := map[namedResult]int{}
	for i, e := range r.Entries {
		if e.Status == ci.Skipped {
			e = skipOf(e.Test)
		}
		if !e.CutOff {
			results[namedResult{named.Attempts[i].Test, e.Status, e.Millis}]++
		}
	}
	return results
}

// HoldsAll is false for an empty part, which shows nothing of where it came from.
func HoldsAll(whole, part map[namedResult]int) bool {
	for result, count := range part {
		if whole[result] < count {
			return false
		}
	}
	return len(part) > 0
}
