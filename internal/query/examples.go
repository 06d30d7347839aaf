package query

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/query/cache"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

const (
	// Examples beyond this much are searched by Postgres, which is some twenty times slower.
	defaultExampleBytes = 48 << 20
	examplesAtOnce      = 200
)

// example is the text of a signature's first failure, in lower case.
type example struct {
	signature int64
	text      string
}

func signaturesOf(examples []example) []int64 {
	return lists.Map(examples, func(one example) int64 { return one.signature })
}

// examples are those of all of a project's signatures if they fit in memory, and else of those that have failed lately.
// A later value only appends to the list, unless it begins another.
type examples struct {
	// began tells one list from another.
	began time.Time
	all   []example
	bytes int
	// uses counts each byte in them.
	uses [256]int
	// partial means that some are missing. They then have all that failed since a time, unless even those overflow.
	partial, overflow bool
	since             time.Time
}

func (e *examples) add(batch []clusterdb.StoredExample) {
	for _, one := range batch {
		text := strings.ToLower(one.Text)
		e.all, e.bytes = append(e.all, example{one.ID, text}), e.bytes+len(text)
		for _, b := range []byte(text) {
			e.uses[b]++
		}
	}
}

// cover reports whether they have the example of every failure from a time on.
func (e *examples) cover(from time.Time) bool {
	return !e.partial || !e.overflow && !from.Before(e.since)
}

func (q *Reader) examplesVersion(projectID int32) func(context.Context) (clusterdb.ExamplesVersion, error) {
	return func(ctx context.Context) (clusterdb.ExamplesVersion, error) {
		return clusterdb.VersionOfExamples(ctx, q.Store, projectID)
	}
}

func (q *Reader) examples(ctx context.Context, projectID int32) (examples, error) {
	return q.cachesOf(projectID).examples.Current(ctx, cache.Loader[clusterdb.ExamplesVersion, examples]{
		Version: q.examplesVersion(projectID),
		Update: func(ctx context.Context, e examples, was, now clusterdb.ExamplesVersion) (_ examples, err error) {
			if e.began.IsZero() || was.Identity != now.Identity || now.Revision < was.Revision {
				e = examples{began: time.Now()}
			}
			if !e.partial && (e.all == nil || was.LastSignature != now.LastSignature) {
				e, err = q.withNewExamples(ctx, projectID, e)
			}
			if e.partial && err == nil {
				e, err = q.withRecentExamples(ctx, projectID, e, was.Revision)
			}
			return e, err
		},
	})
}

// withNewExamples adds those of newer signatures. If they no longer fit, it returns none.
func (q *Reader) withNewExamples(ctx context.Context, projectID int32, e examples) (examples, error) {
	for e.bytes <= q.exampleBytes {
		var through int64
		if len(e.all) > 0 {
			through = e.all[len(e.all)-1].signature
		}
		batch, err := clusterdb.ExamplesAfter(ctx, q.Store, projectID, through, examplesAtOnce)
		if err != nil || len(batch) == 0 {
			return e, err
		}
		e.add(batch)
	}
	return examples{partial: true}, nil
}

// withRecentExamples adds those that have failed after a revision. It begins again once the default window has moved on.
func (q *Reader) withRecentExamples(ctx context.Context, projectID int32, e examples, revision int64) (examples, error) {
	scope, err := historydb.NewScope(ctx, q.Store, projectID, "", time.Time{}, time.Time{})
	if err != nil {
		return e, err
	}
	if since := (compact.At(scope.From).Day() - viewMargin).UTC(); e.began.IsZero() || (compact.At(since)-compact.At(e.since)) > viewMargin {
		e, revision = examples{began: time.Now(), partial: true, since: since}, historydb.AllRevisions
	}
	ids, err := clusterdb.SignaturesFailing(ctx, q.Store, projectID, e.since, revision)
	known := lists.SortedSet(signaturesOf(e.all))
	for some := range slices.Chunk(slices.DeleteFunc(ids, func(id int64) bool { return lists.Has(known, id) }), examplesAtOnce) {
		if e.overflow = e.bytes > q.exampleBytes; e.overflow {
			break
		}
		batch, err := clusterdb.ExamplesByID(ctx, q.Store, some)
		if err != nil {
			return e, err
		}
		e.add(batch)
	}
	return e, err
}

// containing lists those that hold part, in any letter case.
func (e *examples) containing(part string) (found []example) {
	// A search stops wherever its first byte occurs, so the end of part from its rarest byte on is tried first.
	part, rarest := strings.ToLower(store.Storable(part)), 0
	for i := range len(part) {
		if e.uses[part[i]] < e.uses[part[rarest]] {
			rarest = i
		}
	}
	for _, one := range e.all {
		if strings.Contains(one.text, part[rarest:]) && (rarest == 0 || strings.Contains(one.text, part)) {
			found = append(found, one)
		}
	}
	return found
}
