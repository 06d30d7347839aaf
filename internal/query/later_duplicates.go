package query

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/triage/similar"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// This many of the later issues that are most like an original are compared on demand.
const laterCandidates = 10

// LaterDuplicates lists the issues that repeat an original: the marked ones and then the likely ones, each by number.
// With cache.ErrNotReady it still returns those that are stored.
func (q *Reader) LaterDuplicates(ctx context.Context, project store.Project, original issuedb.Issue) ([]issuedb.LaterDuplicate, error) {
	found, err := issuedb.LaterDuplicates(ctx, q.Store, original)
	if err != nil {
		return nil, err
	}
	found, err = q.addUncompared(ctx, project, original, found)
	dismissed, dismissedErr := issuedb.DismissalsOf(ctx, q.Store, lists.Map(found, func(d issuedb.LaterDuplicate) issuedb.Issue { return d.Issue })...)
	found = slices.DeleteFunc(found, func(d issuedb.LaterDuplicate) bool {
		return !d.Marked && dismissed[d.Cursor].HasOriginal(original.Number)
	})
	slices.SortFunc(found, func(a, b issuedb.LaterDuplicate) int {
		return cmp.Or(lists.CompareBools(b.Marked, a.Marked), a.Number-b.Number)
	})
	return found, cmp.Or(dismissedErr, err)
}

// addUncompared judges the closest later issues as a pass would. No pass compares those that arrive closed, which most duplicates are.
func (q *Reader) addUncompared(ctx context.Context, project store.Project, original issuedb.Issue, found []issuedb.LaterDuplicate) ([]issuedb.LaterDuplicate, error) {
	index, err := q.recentTexts(ctx, project, original.Repo)
	if err != nil {
		return found, err
	}
	numbers := slices.DeleteFunc(index.Later(textOf(original), laterCandidates), func(number int) bool {
		return slices.ContainsFunc(found, func(d issuedb.LaterDuplicate) bool { return d.Number == number })
	})
	byNumber, err := issuedb.IssuesByNumber(ctx, q.Store, index.repoID, numbers)
	if err != nil {
		return found, err
	}
	candidates := slices.Collect(maps.Values(byNumber))
	duplicates, err := q.duplicatesIn(ctx, index, candidates, 1, similar.Likely)
	for i, likeliest := range duplicates {
		if len(likeliest) > 0 && likeliest[0].Number == original.Number {
			likeliest[0].Issue = candidates[i]
			found = append(found, issuedb.LaterDuplicate{Duplicate: likeliest[0]})
		}
	}
	return found, err
}
