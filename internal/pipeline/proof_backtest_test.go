package pipeline_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
)

// BenchmarkProofs asks each day which fixes are proven, and counts the causes that then failed again.
func BenchmarkProofs(b *testing.B) {
	const day, watched = 24 * time.Hour, 14 * 24 * time.Hour
	st, project := loadBacktest(b)
	ctx, reader := b.Context(), storetest.Query(st)
	summary := storetest.Must(reader.Summary(ctx, project.ID))
	clusters := storetest.Must(store.Column[int64](ctx, st, `SELECT DISTINCT cluster_id FROM failures WHERE project_id = $1 AND cluster_id IS NOT NULL`, project.ID))
	for b.Loop() {
		soon, ever, counted := map[string]*share{}, map[string]*share{}, map[int64]time.Time{}
		atEnd := storetest.Must(reader.Proofs(ctx, project.ID, clusters, time.Time{}))
		// A proof in the last days has had no time to be wrong.
		for now := *summary.First; now.Add(watched).Before(*summary.Last); now = now.Add(day) {
			later := storetest.Must(reader.Proofs(ctx, project.ID, clusters, now.Add(watched)))
			for id, fix := range storetest.Must(reader.Proofs(ctx, project.ID, clusters, now)) {
				if !fix.Proven() || counted[id].Equal(fix.Last) {
					continue
				}
				kind := "flakes"
				if counted[id] = fix.Last; fix.Failed == 1 {
					kind = "seen once"
				} else if 10*fix.Failed >= 9*fix.Runs {
					kind = "failed in 90% of runs"
				}
				if soon[kind] == nil {
					soon[kind], ever[kind] = &share{}, &share{}
				}
				soon[kind].add(later[id].Last.After(fix.Last))
				ever[kind].add(atEnd[id].Last.After(fix.Last))
			}
		}
		fmt.Printf("%-26s %-26s %s\n", "Came back after its proof", "within 14 days", "ever")
		for _, kind := range slices.Sorted(maps.Keys(soon)) {
			fmt.Printf("%-26s %-26v %v\n", kind, soon[kind], ever[kind])
		}
	}
}
