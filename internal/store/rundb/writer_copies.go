package rundb

import (
	"context"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/report/upload"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/layout"
)

// dropUploadedCopies does for all the uploads of a shard what report.DropCopies does within one, so that
// it does not matter how the files were sent.
func (b *batch) dropUploadedCopies(ctx context.Context, reports []layout.Report) error {
	type shard struct {
		name    string
		attempt int64
	}
	shards := map[shard][]*layout.Report{}
	for i, r := range reports {
		if key := (shard{upload.ShardOf(r.Shard), r.ShardAttempt}); strings.HasPrefix(r.Version, upload.Mark) && len(r.Entries) > 0 {
			shards[key] = append(shards[key], &reports[i])
		}
	}
	for _, uploaded := range shards {
		if !slices.ContainsFunc(uploaded, func(r *layout.Report) bool { return r.Format != uploaded[0].Format }) {
			continue
		}
		named, err := b.withNames(ctx, uploaded)
		if err != nil {
			return err
		}
		for i, found := range report.FindCopies(named) {
			r, own := uploaded[i], make([]layout.Entry, len(found.Own))
			for j, at := range found.Own {
				own[j] = r.Entries[at]
			}
			r.Entries, r.PassesUnlisted, r.Warnings, r.RetryKeys = own, false, []string{found.Warning}, nil
		}
	}
	return nil
}

// withNames gives reports whose attempts have a name and a status.
func (b *batch) withNames(ctx context.Context, reports []*layout.Report) ([]ci.Report, error) {
	var ids []int32
	for _, r := range reports {
		for _, e := range r.Entries {
			ids = append(ids, e.Test)
		}
	}
	tests, err := historydb.DescribeTests(ctx, b.tx, lists.SortedSet(ids))
	named := make([]ci.Report, len(reports))
	for i, r := range reports {
		named[i] = ci.Report{Format: r.Format, Warnings: r.Warnings, Attempts: make([]ci.Attempt, len(r.Entries))}
		for j, e := range r.Entries {
			named[i].Attempts[j] = ci.Attempt{Suite: tests[e.Test].Suite, Test: tests[e.Test].Name, Status: e.Status}
		}
	}
	return named, err
}

// dropFragments empties a damaged or broken-off upload whose every result is in a fuller file of its name.
func (b *batch) dropFragments(ctx context.Context, reports []layout.Report) error {
	for i := range reports {
		fragment := &reports[i]
		if !upload.IsFragment(fragment.Version) {
			continue
		}
		for j := 0; j < len(reports) && len(fragment.Entries) > 0; j++ {
			if i == j || !fragment.MayBegin(&reports[j]) {
				continue
			}
			// Go's output names a test's package only at that package's end, so ids do not compare.
			named, err := b.withNames(ctx, []*layout.Report{fragment, &reports[j]})
			if err != nil {
				return err
			}
			if layout.HoldsAll(layout.ResultsOf(&reports[j], named[1]), layout.ResultsOf(fragment, named[0])) {
				*fragment = fragment.Emptied("It is the beginning of another file of this name, so its results count once.")
			}
		}
	}
	return nil
}
