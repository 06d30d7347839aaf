package query

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/flakeline/flakeline/internal/query/cache"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// TestsNamed lists the tests with a spelling that holds part: an exact one first, then those that have failed.
func (q *Reader) TestsNamed(ctx context.Context, projectID int32, part string, limit int) ([]triage.Test, error) {
	catalog, err := q.catalog(ctx, projectID)
	if err != nil {
		return nil, err
	}
	forms := q.Store.NamesOf(projectID).Forms(part)
	named := catalog.namedAny(forms)
	if len(named) == 0 {
		return []triage.Test{}, nil
	}
	scope, err := historydb.NewScope(ctx, q.Store, projectID, "", time.Time{}, time.Time{})
	if err != nil {
		return nil, err
	}
	selection, err := q.selection(ctx, scope)
	troubled, wanted := map[int32]int{}, compact.NewSet(named)
	selection.Spells(compact.Forever-1, compact.Forever-1, func(_ *tally.Part, state *compact.State) {
		if wanted.Has(state.Test) {
			troubled[state.Test] = 1
		}
	})
	// Inexact, then untroubled, then the name's length and the id share one integer.
	ranks := make([]uint64, len(named))
	for i, id := range named {
		name := catalog.test(id).Name
		if ranks[i] = uint64(1-troubled[id])<<62 | uint64(utf8.RuneCountInString(name))<<32 | uint64(id); !strings.EqualFold(name, forms[len(forms)-1]) {
			ranks[i] |= 1 << 63
		}
	}
	slices.Sort(ranks)
	tests := make([]triage.Test, min(len(ranks), limit))
	for i := range tests {
		test := catalog.test(int32(ranks[i]))
		tests[i] = triage.Test{ID: int32(ranks[i]), Suite: test.Suite, Name: test.Name, Origin: test.Origin, JobLevel: test.JobLevel}
	}
	return tests, err
}

// ClustersContaining lists the ids of the clusters whose title or an example holds part, newest first.
func (q *Reader) ClustersContaining(ctx context.Context, projectID int32, part string, limit int) ([]int64, error) {
	ids, err := q.clustersContaining(ctx, projectID, part, false)
	slices.Sort(ids)
	slices.Reverse(ids)
	return ids[:min(len(ids), limit)], err
}

// ClustersLike lists the clusters that most of a pasted text's error could be, the likeliest first.
func (q *Reader) ClustersLike(ctx context.Context, projectID int32, text string) ([]int64, error) {
	patterns, err := q.cachesOf(projectID).patterns.Current(ctx, cache.Loader[string, *triage.Patterns]{
		Version: func(ctx context.Context) (string, error) { return clusterdb.PatternsVersion(ctx, q.Store, projectID) },
		Update: func(ctx context.Context, _ *triage.Patterns, _, _ string) (*triage.Patterns, error) {
			clusters, err := clusterdb.Patterns(ctx, q.Store, projectID)
			return triage.NewPatterns(clusters), err
		},
	})
	if err != nil {
		return nil, err
	}
	return patterns.Like(text), nil
}
