package folder

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/source/blob"
)

// guess decides whether loose files are Runs or Shards. It reads them only if what is stored does not tell.
func (s *reader) guess(ctx context.Context, loose []blob.Object, receipts map[string]ci.Receipt, sharded map[string]string) (layout string, err error) {
	guessed := func(id string) bool { return strings.HasPrefix(receipts[id].Fingerprint, string(Auto)+":") }
	if receipts[shardsID].Fingerprint == s.fingerprint(withoutDeleted(shardsID, loose, receipts, sharded)) {
		return Shards, nil
	}
	storedAsRuns := 0
	for _, file := range loose {
		if guessed(idOf(file.Name)) {
			storedAsRuns++
		}
	}
	if storedAsRuns >= sureRuns || storedAsRuns == len(loose) {
		return Runs, nil
	}
	var files []executed
	for _, file := range loose {
		readings, err := blob.ReadReports(ctx, s.store, s.dir, file)
		if err != nil {
			return "", err
		}
		if tests := executedIn(readings); len(tests) > 0 {
			files = append(files, tests)
		}
	}
	// One report tells nothing, so it stays what it was.
	if len(files) > 1 && !repeatTests(files) || len(files) <= 1 && len(sharded) > 0 && guessed(shardsID) {
		return Shards, nil
	}
	return Runs, nil
}

// sureRuns is the number of loose files, once guessed to be runs, from which later files no longer change the guess.
// Fewer may have been so for lack of a second readable report.
const sureRuns = 5

// executed are the tests that a report ran, by hash, and whether they failed.
type executed map[uint64]bool

// executedIn leaves out skips, since a shard may list the other shards' tests as skipped, and hooks, which
// every shard has. The same test in another format is no repeat: one run wrote both files.
func executedIn(readings []blob.Reading) executed {
	tests := executed{}
	for _, reading := range readings {
		format := xxh3.HashString(reading.Report.Format)
		for _, attempt := range reading.Report.Attempts {
			if attempt.Status != ci.Skipped && !attempt.Setup && attempt.Test != report.GoPackageFailure {
				key := xxh3.HashString(attempt.Test) + 31*xxh3.HashString(attempt.Suite) + format
				tests[key] = tests[key] || attempt.Status == ci.Failed
			}
		}
	}
	return tests
}

// repeatRatio means that one file in four must repeat others. A stray copy among
// the hundred files of one run's classes does not make a hundred runs.
const repeatRatio = 4

// repeatTests reports whether enough of the files mostly hold tests that another one holds too.
// A file with nothing but the failures of a larger one is a rerun within the same run.
func repeatTests(files []executed) bool {
	slices.SortStableFunc(files, func(a, b executed) int { return cmp.Compare(len(b), len(a)) })
	type sighting struct {
		failed bool
		// among is the size of the largest file that holds the test.
		among int
	}
	seen := map[uint64]sighting{}
	repeats := 0
	for _, tests := range files {
		shared, retried := 0, 0
		for key, failed := range tests {
			earlier, known := seen[key]
			if known {
				shared++
			}
			if earlier.failed && earlier.among > len(tests) {
				retried++
			}
			seen[key] = sighting{earlier.failed || failed, max(earlier.among, len(tests))}
		}
		if 2*shared > len(tests) && retried < len(tests) {
			repeats++
		}
	}
	return repeats > 0 && repeats*repeatRatio >= len(files)
}
