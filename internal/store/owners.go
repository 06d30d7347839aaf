package store

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
)

// OwnerLoad is what is on one owner's plate. Tests are counted in each job.
type OwnerLoad struct {
	Owner                     string
	Broken, Flaky, OpenIssues int
}

// OwnerLoads lists the owners of the tests that failed in a scope and of the open issues, the most troubled first.
func (s *Store) OwnerLoads(ctx context.Context, scope Scope) ([]OwnerLoad, error) {
	tests, err := queryAll[struct {
		Suite, Name string
		State       ci.State
		Jobs        int
	}](ctx, s.pool, `
		SELECT t.suite, t.name, n.state, n.jobs FROM tests t JOIN (
			SELECT test_id, coalesce(s.state, 'passing') AS state, count(*) AS jobs
			FROM (SELECT DISTINCT history_id, test_id FROM attempts a WHERE a.status = 2 AND a.counted AND `+failedInScope("a")+`) failed
			LEFT JOIN (SELECT * FROM states WHERE since <= @to AND until > @to) s USING (history_id, test_id) GROUP BY 1, 2) n ON n.test_id = t.id`, scope.args(nil))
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
	finder, err := s.Owners(ctx, scope.ProjectID)
	for _, test := range tests {
		for _, owner := range ownersOrNone(finder, test.Suite, test.Name) {
			load := loads[owner]
			switch load.Owner = owner; test.State {
			case ci.Broken:
				load.Broken += test.Jobs
			case ci.Flaky:
				load.Flaky += test.Jobs
			}
			loads[owner] = load
		}
	}
	return slices.SortedFunc(maps.Values(loads), func(a, b OwnerLoad) int {
		return cmp.Or(b.Broken-a.Broken, b.Flaky-a.Flaky, b.OpenIssues-a.OpenIssues, cmp.Compare(a.Owner, b.Owner))
	}), err
}
