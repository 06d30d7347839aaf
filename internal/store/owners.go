package store

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/flakeline/flakeline/internal/query/tally"
)

// OwnerLoad is what is on one owner's plate. Tests are counted in each job.
type OwnerLoad struct {
	Owner                     string
	Broken, Flaky, OpenIssues int
}

// OwnerLoads lists the owners of the tests that failed in a scope and of the open issues, the most troubled first.
func (s *Store) OwnerLoads(ctx context.Context, scope Scope) ([]OwnerLoad, error) {
	selection, err := s.selection(ctx, scope)
	if err != nil {
		return nil, err
	}
	book, err := s.testBook(ctx, scope.ProjectID)
	if err != nil {
		return nil, err
	}
	issues, err := queryAll[struct {
		Owner string
		Open  int
	}](ctx, s.pool, `
		SELECT owner, count(*) FROM issues i JOIN repos r ON r.id = i.repo_id JOIN issue_facts f ON f.issue_id = i.id,
			unnest(CASE WHEN f.owners = '{}' THEN ARRAY[$2::text] ELSE f.owners END) owner
		WHERE r.project_id = $1 AND NOT r.superseded AND NOT i.pull_request AND i.state IS DISTINCT FROM 'closed' GROUP BY 1`, scope.ProjectID, Unowned)
	if err != nil {
		return nil, err
	}
	loads := map[string]OwnerLoad{}
	for _, row := range issues {
		loads[row.Owner] = OwnerLoad{Owner: row.Owner, OpenIssues: row.Open}
	}
	byTest := map[int32][tally.Passing + 1]int{}
	selection.Standings(func(ref TestRef, level tally.Level) {
		jobs := byTest[ref.TestID]
		jobs[level]++
		byTest[ref.TestID] = jobs
	})
	ownersOf, err := s.testOwners(ctx, scope.ProjectID, book)
	if err != nil {
		return nil, err
	}
	for test, jobs := range byTest {
		for _, owner := range ownersOf(test) {
			load := loads[owner]
			loads[owner] = OwnerLoad{owner, load.Broken + jobs[tally.Broken], load.Flaky + jobs[tally.Flaky], load.OpenIssues}
		}
	}
	return slices.SortedFunc(maps.Values(loads), func(a, b OwnerLoad) int {
		return cmp.Or(b.Broken-a.Broken, b.Flaky-a.Flaky, b.OpenIssues-a.OpenIssues, cmp.Compare(a.Owner, b.Owner))
	}), nil
}
