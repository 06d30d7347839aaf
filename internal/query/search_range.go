package query

import (
	"context"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/query/cache"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/triage/pasted"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// searchRange is the failures that one search goes through.
type searchRange struct {
	projectID int32
	examples  examples
	// older means that it also goes through the signatures that examples lack.
	older bool
	// clusters are those whose titles it looks at, or nil for all.
	clusters []int64
}

// wholeRange is all of a project's history.
func (q *Reader) wholeRange(ctx context.Context, projectID int32) (searchRange, error) {
	examples, err := q.examples(ctx, projectID)
	return searchRange{projectID: projectID, examples: examples, older: examples.partial}, err
}

// rangeOf has at least the failures of a scope. It is all history where that is in memory anyway.
func (q *Reader) rangeOf(ctx context.Context, scope historydb.Scope) (searchRange, error) {
	r, err := q.wholeRange(ctx, scope.ProjectID)
	if err != nil || !r.older || !r.examples.cover(scope.From) {
		return r, err
	}
	selection, err := q.selection(ctx, scope)
	if err == nil {
		r.older, r.clusters = false, selection.Clusters
	}
	return r, err
}

// recentRange is rangeOf the default window.
func (q *Reader) recentRange(ctx context.Context, projectID int32) (searchRange, error) {
	r, err := q.wholeRange(ctx, projectID)
	if err != nil || !r.older {
		return r, err
	}
	scope, err := historydb.NewScope(ctx, q.Store, projectID, "", time.Time{}, time.Time{})
	if err != nil {
		return r, err
	}
	return q.rangeOf(ctx, scope)
}

// since is zero if it is all history.
func (r searchRange) since() time.Time {
	if r.older {
		return time.Time{}
	}
	return r.examples.since
}

func (q *Reader) clustersWithText(ctx context.Context, r searchRange, part string, found []example) ([]int64, error) {
	search := clusterdb.TextSearch{Part: part, Titled: r.clusters, Signatures: signaturesOf(found)}
	if r.older {
		search.Searched = append([]int64{}, signaturesOf(r.examples.all)...)
	}
	return clusterdb.ClustersWithText(ctx, q.Store, r.projectID, search)
}

// clustersContaining lists those whose title or an example holds part. A part that finds nothing as it is written is tried without its secrets.
func (q *Reader) clustersContaining(ctx context.Context, r searchRange, part string) (ids []int64, err error) {
	for _, form := range slices.Compact([]string{part, store.Redacted(part)}) {
		if err == nil && len(ids) == 0 {
			ids, err = q.clustersWithText(ctx, r, form, r.examples.containing(form))
		}
	}
	return ids, err
}

// failuresIn has the range's examples as a paste is compared with them.
func (q *Reader) failuresIn(ctx context.Context, r searchRange) ([]pasted.Failure, error) {
	recent, err := q.knownFailures(ctx, r.projectID)
	if err != nil || !r.older {
		return recent.all, err
	}
	older, err := q.tellingLines(ctx, r.projectID)
	whole := lists.SortedSet(lists.Map(recent.all, func(f pasted.Failure) int64 { return f.Signature }))
	return append(slices.DeleteFunc(slices.Clone(older), func(f pasted.Failure) bool { return lists.Has(whole, f.Signature) }), recent.all...), err
}

// knownFailures are made from the first examples of a list.
type knownFailures struct {
	all   []pasted.Failure
	began time.Time
	read  int
}

func (q *Reader) knownFailures(ctx context.Context, projectID int32) (knownFailures, error) {
	return q.cachesOf(projectID).knownFailures.Current(ctx, cache.Loader[clusterdb.ExamplesVersion, knownFailures]{
		Version: q.examplesVersion(projectID),
		Update: func(ctx context.Context, known knownFailures, _, _ clusterdb.ExamplesVersion) (knownFailures, error) {
			examples, err := q.examples(ctx, projectID)
			if err != nil {
				return known, err
			}
			if known.began != examples.began {
				known = knownFailures{began: examples.began}
			}
			for some := range slices.Chunk(examples.all[known.read:], examplesAtOnce) {
				// Signing needs their letter case.
				batch, err := clusterdb.ExamplesByID(ctx, q.Store, signaturesOf(some))
				if err != nil {
					return known, err
				}
				lower := lists.ByKey(some, func(one example) int64 { return one.signature })
				for _, one := range batch {
					known.all = append(known.all, pasted.NewFailure(one.ID, one.Test, one.Text, lower[one.ID].text))
				}
			}
			known.read = len(examples.all)
			return known, nil
		},
	})
}

// tellingLines has those of all signatures, by id.
func (q *Reader) tellingLines(ctx context.Context, projectID int32) ([]pasted.Failure, error) {
	return q.cachesOf(projectID).tellingLines.Current(ctx, cache.Loader[clusterdb.ExamplesVersion, []pasted.Failure]{
		Version: q.examplesVersion(projectID),
		Update: func(ctx context.Context, all []pasted.Failure, was, now clusterdb.ExamplesVersion) ([]pasted.Failure, error) {
			if was.Identity != now.Identity {
				all = nil
			}
			for {
				var through int64
				if len(all) > 0 {
					through = all[len(all)-1].Signature
				}
				batch, err := clusterdb.ExamplesAfter(ctx, q.Store, projectID, through, examplesAtOnce)
				if err != nil || len(batch) == 0 {
					return all, err
				}
				for _, one := range batch {
					all = append(all, pasted.NewFailure(one.ID, one.Test, one.Text, ""))
				}
			}
		},
	})
}
