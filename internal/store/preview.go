package store

import (
	"context"
	"runtime"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store/packed"
	"github.com/flakeline/flakeline/internal/util/contain"
)

// Preview is what a condition matches.
type Preview struct {
	// Scanned counts all failures in the scope, and Failures those that match.
	Scanned, Failures int
	Runs, Tests, Jobs int
	// Unread are the older failures whose text was not tried.
	Unread int
	// Clusters are those that hold the most matches now.
	Clusters []MatchedCluster
	// Examples are the latest matches.
	Examples []Failure
}

// MatchedCluster is a cluster that a rule would take failures from.
type MatchedCluster struct {
	ID       int64
	Title    string
	Failures int
}

// QuickPreview is how many texts can be unpacked while one waits for a page.
const QuickPreview = 2000

// PreviewRule tries a condition on the failures in a scope, and changes nothing. Without all, it reads only the newest QuickPreview texts.
func (s *Store) PreviewRule(ctx context.Context, scope Scope, matcher curation.Matcher, clusters, examples int, all bool) (Preview, error) {
	scope.tests, scope.through = nil, 0
	selection, err := s.selection(ctx, scope)
	if err != nil {
		return Preview{}, err
	}
	book, err := s.testBook(ctx, scope.ProjectID)
	if err != nil {
		return Preview{}, err
	}
	preview := Preview{Scanned: selection.CountFailures()}
	selection.Parts = slices.DeleteFunc(selection.Parts, func(p tally.Part) bool { return !matcher.MatchesJob(p.Name) })
	failed := selection.FailedTests()
	if kept := slices.DeleteFunc(failed, func(id int32) bool { return !matcher.MatchesTest(book.test(id).Suite, book.test(id).Name) }); len(kept) < len(failed) {
		tests := tally.NewSet(kept)
		selection = selection.Where(func(f *tally.Failure) bool { return tests.Has(f.Test) })
	}
	if matcher.ReadsText() {
		candidates := selection.CountFailures()
		if !all {
			preview.Unread = max(0, candidates-QuickPreview)
		}
		matched, err := s.whereText(ctx, selection.NewestFailures(candidates-preview.Unread), matcher.MatchesText)
		if err != nil {
			return preview, err
		}
		selection = selection.Where(func(f *tally.Failure) bool { return len(matched) > 0 && f.ID >= matched[0] && has(matched, f.ID) })
	} else {
		selection = selection.Where(func(*tally.Failure) bool { return true })
	}
	runs, jobs := map[int64]bool{}, map[int32]bool{}
	selection.Each(func(p *tally.Part, run *tally.Run, _ *tally.Failure) {
		runs[run.ID], jobs[p.JobID] = true, true
		preview.Failures++
	})
	preview.Runs, preview.Tests, preview.Jobs = len(runs), len(selection.FailedTests()), len(jobs)
	counts := selection.CountClusters(tally.ClusterQuery{Limit: clusters})
	described, err := s.clustersByID(ctx, counts)
	if err != nil {
		return preview, err
	}
	for _, c := range counts {
		preview.Clusters = append(preview.Clusters, MatchedCluster{c.ID, described[c.ID].Title, c.Failures})
	}
	preview.Examples, err = s.failuresByID(ctx, selection.NewestFailures(examples))
	return preview, err
}

// whereText keeps the failures whose text matches, and sorts them. It has to unpack each, and so uses every core.
func (s *Store) whereText(ctx context.Context, ids []int64, matches func(string) bool) ([]int64, error) {
	slices.Sort(ids)
	matched := make([]bool, len(ids))
	// One request must not take all connections.
	group, ctx := contain.NewGroup(ctx, min(runtime.GOMAXPROCS(0), 4))
	for from := 0; from < len(ids); from += scanBatch {
		group.Go(func() error {
			rows, _ := s.pool.Query(ctx, `
				SELECT s.example, array_agg(a.id), array_agg(a.text) FROM attempts a JOIN signatures s ON s.id = a.signature_id
				WHERE a.id = ANY($1) GROUP BY s.id`, ids[from:min(from+scanBatch, len(ids))])
			var example string
			var own []int64
			var texts [][]byte
			_, err := pgx.ForEachRow(rows, []any{&example, &own, &texts}, func() error {
				for i, id := range own {
					text, err := packed.ReadText(texts[i], example)
					if err != nil {
						return err
					}
					at, _ := slices.BinarySearch(ids, id)
					matched[at] = matches(text)
				}
				return nil
			})
			return err
		})
	}
	err := group.Wait()
	kept := ids[:0]
	for i, id := range ids {
		if matched[i] {
			kept = append(kept, id)
		}
	}
	return kept, err
}
