package store

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/report/upload"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// dropUploadedCopies does for all the uploads of a shard what report.DropCopies does within one, so that
// it does not matter how the files were sent.
func (b *batch) dropUploadedCopies(ctx context.Context, reports []resolvedReport) error {
	type shard struct {
		name    string
		attempt int64
	}
	shards := map[shard][]*resolvedReport{}
	for i, r := range reports {
		if key := (shard{upload.ShardOf(r.Shard), r.ShardAttempt}); strings.HasPrefix(r.Version, upload.Mark) && len(r.entries) > 0 {
			shards[key] = append(shards[key], &reports[i])
		}
	}
	for _, uploaded := range shards {
		if !slices.ContainsFunc(uploaded, func(r *resolvedReport) bool { return r.Format != uploaded[0].Format }) {
			continue
		}
		named, err := b.withNames(ctx, uploaded)
		if err != nil {
			return err
		}
		for i, found := range report.FindCopies(named) {
			r, own := uploaded[i], make([]entry, len(found.Own))
			for j, at := range found.Own {
				own[j] = r.entries[at]
			}
			r.entries, r.PassesUnlisted, r.Warnings, r.RetryKeys = own, false, []string{found.Warning}, nil
		}
	}
	return nil
}

// withNames gives reports whose attempts have a name and a status.
func (b *batch) withNames(ctx context.Context, reports []*resolvedReport) ([]ci.Report, error) {
	var ids []int32
	for _, r := range reports {
		for _, e := range r.entries {
			ids = append(ids, e.test)
		}
	}
	rows, _ := b.tx.Query(ctx, `SELECT id, suite, name FROM tests WHERE id = ANY($1)`, lists.SortedSet(ids))
	names := map[int32][2]string{}
	var id int32
	var name [2]string
	_, err := pgx.ForEachRow(rows, []any{&id, &name[0], &name[1]}, func() error {
		names[id] = name
		return nil
	})
	named := make([]ci.Report, len(reports))
	for i, r := range reports {
		named[i] = ci.Report{Format: r.Format, Warnings: r.Warnings, Attempts: make([]ci.Attempt, len(r.entries))}
		for j, e := range r.entries {
			named[i].Attempts[j] = ci.Attempt{Suite: names[e.test][0], Test: names[e.test][1], Status: e.status}
		}
	}
	return named, err
}
