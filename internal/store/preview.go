package store

import (
	"context"
	"runtime"
	"slices"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/flakeline/flakeline/internal/curation"
	"github.com/flakeline/flakeline/internal/packed"
	"github.com/flakeline/flakeline/internal/tally"
)

// Preview is what a condition matches.
type Preview struct {
	// Scanned counts all failures in the scope, and Failures those that match.
	Scanned, Failures int
	Runs, Tests, Jobs int
	// Clusters counts the matches by the cluster that they are in now.
	Clusters map[int64]int
	// Examples are the latest matches.
	Examples []Failure
}

// PreviewRule tries a condition on the failures in a scope, and changes nothing.
func (s *Store) PreviewRule(ctx context.Context, scope Scope, matcher curation.Matcher, examples int) (Preview, error) {
	scope.tests, scope.through = nil, 0
	selection, err := s.selection(ctx, scope)
	if err != nil {
		return Preview{}, err
	}
	book, err := s.testBook(ctx, scope.ProjectID)
	if err != nil {
		return Preview{}, err
	}
	preview := Preview{Clusters: map[int64]int{}}
	selection.Each(func(*tally.Part, *tally.Run, *tally.Failure) { preview.Scanned++ })
	selection.Parts = slices.DeleteFunc(selection.Parts, func(p tally.Part) bool { return !matcher.MatchesJob(p.Name) })
	tests := tally.NewSet(slices.DeleteFunc(selection.FailedTests(), func(id int32) bool { return !matcher.MatchesTest(book.test(id).Suite, book.test(id).Name) }))
	if selection = selection.Where(func(f *tally.Failure) bool { return tests.Has(f.Test) }); matcher.ReadsText() {
		if selection, err = s.whereText(ctx, selection, matcher.MatchesText); err != nil {
			return preview, err
		}
	}
	runs, jobs := map[int64]bool{}, map[int32]bool{}
	selection.Each(func(p *tally.Part, run *tally.Run, f *tally.Failure) {
		runs[run.ID], jobs[p.JobID] = true, true
		preview.Failures++
		preview.Clusters[selection.Clusters[f.Cluster]]++
	})
	preview.Runs, preview.Tests, preview.Jobs = len(runs), len(selection.FailedTests()), len(jobs)
	preview.Examples, err = s.failuresByID(ctx, selection.NewestFailures(examples))
	return preview, err
}

// whereText keeps the failures whose text matches. It has to unpack each, and so uses every core.
func (s *Store) whereText(ctx context.Context, selection tally.Selection, matches func(string) bool) (tally.Selection, error) {
	var ids []int64
	selection.Each(func(_ *tally.Part, _ *tally.Run, f *tally.Failure) { ids = append(ids, f.ID) })
	slices.Sort(ids)
	matched := make([]bool, len(ids))
	group, ctx := errgroup.WithContext(ctx)
	// One request must not take all connections.
	group.SetLimit(min(runtime.GOMAXPROCS(0), 4))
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
	return selection.Where(func(f *tally.Failure) bool {
		at, _ := slices.BinarySearch(ids, f.ID)
		return matched[at]
	}), err
}
