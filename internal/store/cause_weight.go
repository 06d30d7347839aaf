package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// weigher returns what gives a cause its harm, owners, witnesses and newest code, from the ids of its runs.
func (s *Store) weigher(ctx context.Context, scope Scope, runs map[int64]Run) (func(*ci.Cause, []int64), error) {
	harms, err := s.harms(ctx, scope)
	if err != nil {
		return nil, err
	}
	finder, err := s.Owners(ctx, scope.ProjectID)
	if err != nil {
		return nil, err
	}
	firstRan, err := s.firstRuns(ctx, scope, runs)
	return func(cause *ci.Cause, runIDs []int64) {
		harm := harms[cause.ClusterID]
		cause.PullsBlocked, cause.Reruns, cause.Hours = harm.PullsBlocked, harm.Reruns, harm.Hours
		for _, test := range cause.Tests {
			cause.Owners = lists.AppendNew(cause.Owners, finder.Of(test.Suite, test.Name, test.File).Owners...)
		}
		var changes []ci.Change
		for _, id := range runIDs {
			run := runs[id]
			code, known := firstRan[run.Commit]
			if !known {
				code = run.Started
			}
			if code.After(cause.NewestCode) {
				cause.NewestCode = code
			}
			if run.Presubmit {
				changes = append(changes, run.Change())
			} else {
				cause.Witnesses++
			}
		}
		cause.Witnesses += ci.Unrelated(changes)
	}, err
}

// firstRuns gives when each of the runs' commits was first tested, under a longer or shorter hash too.
func (s *Store) firstRuns(ctx context.Context, scope Scope, runs map[int64]Run) (map[string]time.Time, error) {
	byStart := map[string][]string{}
	for _, run := range runs {
		start := fmt.Sprintf("%.*s", ci.ShortestHash, run.Commit)
		byStart[start] = lists.AppendNew(byStart[start], run.Commit)
	}
	rows, _ := s.pool.Query(ctx, `
		SELECT left(commit, @length), commit, min(started) FROM runs
		WHERE project_id = @project AND started <= @to AND commit <> '' AND left(commit, @length) = ANY(@starts) GROUP BY 2`,
		scope.args(pgx.NamedArgs{"length": ci.ShortestHash, "starts": slices.Collect(maps.Keys(byStart))}))
	first := map[string]time.Time{}
	var start, tested string
	var at time.Time
	_, err := pgx.ForEachRow(rows, []any{&start, &tested, &at}, func() error {
		for _, commit := range byStart[start] {
			if earlier, known := first[commit]; ci.SameCommit(commit, tested) && (!known || at.Before(earlier)) {
				first[commit] = at
			}
		}
		return nil
	})
	return first, err
}
