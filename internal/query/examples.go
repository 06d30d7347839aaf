package query

import (
	"context"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/query/cache"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
)

// Examples beyond this much are searched by Postgres, which is some twenty times slower.
const maxExampleBytes = 48 << 20

// examples are those of a project's signatures up to an id, in lower case.
type examples struct {
	all     []clusterdb.Example
	through int64
	bytes   int
	// uses counts each byte in them.
	uses [256]int
}

func (q *Reader) examples(ctx context.Context, projectID int32) (examples, error) {
	return q.cachesOf(projectID).examples.Current(ctx, cache.Loader[clusterdb.ExamplesVersion, examples]{
		Version: func(ctx context.Context) (clusterdb.ExamplesVersion, error) {
			return clusterdb.VersionOfExamples(ctx, q.Store, projectID)
		},
		Update: func(ctx context.Context, e examples, was, now clusterdb.ExamplesVersion) (examples, error) {
			if was.Identity != now.Identity {
				e = examples{}
			}
			for e.bytes < maxExampleBytes {
				batch, err := clusterdb.ExamplesAfter(ctx, q.Store, projectID, e.through, 200)
				if err != nil || len(batch) == 0 {
					return e, err
				}
				for _, one := range batch {
					one.Text = strings.ToLower(one.Text)
					e.all, e.through, e.bytes = append(e.all, one), one.Signature, e.bytes+len(one.Text)
					for _, b := range []byte(one.Text) {
						e.uses[b]++
					}
				}
			}
			return e, nil
		},
	})
}

// containing lists the signatures whose example holds part, in any letter case. It is never nil.
func (e *examples) containing(part string) []int64 {
	// A search stops wherever its first byte occurs, so the end of part from its rarest byte on is tried first.
	part, rarest := strings.ToLower(store.Storable(part)), 0
	for i := range len(part) {
		if e.uses[part[i]] < e.uses[part[rarest]] {
			rarest = i
		}
	}
	signatures := []int64{}
	for _, one := range e.all {
		if strings.Contains(one.Text, part[rarest:]) && strings.Contains(one.Text, part) {
			signatures = append(signatures, one.Signature)
		}
	}
	return signatures
}

// clustersContaining is clusterdb.ClustersWithText, with the cached examples searched here. A part that finds nothing as it is written is tried without its secrets.
func (q *Reader) clustersContaining(ctx context.Context, projectID int32, part string, claimed bool) (ids []int64, err error) {
	examples, err := q.examples(ctx, projectID)
	for _, form := range slices.Compact([]string{part, store.Redacted(part)}) {
		if err == nil && len(ids) == 0 {
			ids, err = clusterdb.ClustersWithText(ctx, q.Store, projectID, form, examples.containing(form), examples.through, claimed)
		}
	}
	return ids, err
}
