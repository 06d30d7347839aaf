// Package tracker reads what has changed in a GitHub repository's lists, so that nothing is missed
// when they change meanwhile or the reading is interrupted.
package tracker

import (
	"context"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/github"
)

// overlap is read again on each pass, as an update can show up in the list after a later one.
// Replicas lag by seconds.
const overlap = 5 * time.Minute

// Save stores a page of items together with the mark to resume from. An item may come more than once.
// An error ends the reading.
type Save[T, Mark any] func(items []T, mark Mark) error

// Issues passes to save every issue and pull request that was updated since the mark. If it is
// interrupted, a call with the last mark saved misses nothing.
func Issues(ctx context.Context, client *github.Client, repo string, from ci.MirrorMark, save Save[ci.Issue, ci.MirrorMark]) error {
	w := walk[ci.Issue]{save: save,
		since:   func(since time.Time) github.List[ci.Issue] { return client.Issues(repo, since) },
		version: func(issue ci.Issue) (int64, time.Time) { return int64(issue.Number), issue.Updated }}
	return w.from(ctx, from)
}

// Comments is Issues for comments.
func Comments(ctx context.Context, client *github.Client, repo string, from ci.MirrorMark, save Save[ci.Comment, ci.MirrorMark]) error {
	w := walk[ci.Comment]{save: save,
		since:   func(since time.Time) github.List[ci.Comment] { return client.Comments(repo, since) },
		version: func(comment ci.Comment) (int64, time.Time) { return comment.ID, comment.Updated }}
	return w.from(ctx, from)
}

// walk reads a list that is sorted by update, oldest first, and can begin at any time.
type walk[T any] struct {
	since   func(time.Time) github.List[T]
	version func(T) (key int64, updated time.Time)
	save    Save[T, ci.MirrorMark]
	through time.Time
}

func (w *walk[T]) from(ctx context.Context, from ci.MirrorMark) error {
	if inFuture(from.Through) {
		from = ci.MirrorMark{}
	}
	w.through = from.Through
	var since time.Time
	if !from.Through.IsZero() {
		since = from.Through.Add(-overlap)
	}
	page, err := w.since(since).First(ctx, from.ETag)
	switch {
	case err != nil:
		return err
	case page.Unchanged:
		from.Complete = true
		return w.save(nil, from)
	case page.IsOpenEnded() && !w.lastUpdate(page).After(from.Through):
		return w.save(page.Items, ci.MirrorMark{Through: from.Through, ETag: page.ETag, Complete: true})
	}
	for page.HasNext() {
		switch last := w.lastUpdate(page); {
		case !page.NextIsNumbered() || last.Before(since):
			// The second is a page that holds nothing we asked for, and so gives no place to list from.
			if err = w.advance(page, false); err == nil {
				page, err = w.since(since).Next(ctx, page)
			}
		case last.After(since):
			// Page numbers shift under us, and run out at 10,000 items. A new listing does neither.
			if err = w.advance(page, false); err == nil {
				since = last
				page, err = w.since(since).First(ctx, "")
			}
		default:
			if err = w.crossTies(ctx, page, since); err == nil {
				since = since.Add(time.Second)
				page, err = w.since(since).First(ctx, "")
			}
		}
		if err != nil {
			return err
		}
	}
	return w.advance(page, true)
}

// inFuture is true of a date that must not become a mark, which would hide every change until then.
func inFuture(t time.Time) bool { return time.Until(t) > 24*time.Hour }

// advance saves a page before which nothing is missing.
func (w *walk[T]) advance(page github.Page[T], complete bool) error {
	for _, item := range page.Items {
		if _, updated := w.version(item); updated.After(w.through) && !inFuture(updated) {
			w.through = updated
		}
	}
	return w.save(page.Items, ci.MirrorMark{Through: w.through, Complete: complete})
}

// crossTies reads items that were all updated in the same second and fill more than a page. One can be
// missed only if an item on an earlier page is updated meanwhile, so it reads them again until none was.
func (w *walk[T]) crossTies(ctx context.Context, first github.Page[T], tie time.Time) error {
	var before map[int64]bool
	for {
		tied, err := w.readTies(ctx, first, tie)
		if err != nil || (before != nil && containsAll(tied, before)) {
			return err
		}
		before = tied
		if first, err = w.since(tie).First(ctx, ""); err != nil {
			return err
		}
	}
}

// readTies follows page numbers to the end of the tie, and returns the items that were in it.
func (w *walk[T]) readTies(ctx context.Context, page github.Page[T], tie time.Time) (map[int64]bool, error) {
	tied := map[int64]bool{}
	for {
		for _, item := range page.Items {
			if key, updated := w.version(item); !updated.After(tie) {
				tied[key] = true
			}
		}
		err := w.save(page.Items, ci.MirrorMark{Through: w.through})
		if err != nil || !page.HasNext() || w.lastUpdate(page).After(tie) {
			return tied, err
		}
		if page, err = w.since(tie).Next(ctx, page); err != nil {
			return nil, err
		}
	}
}

func containsAll(set, members map[int64]bool) bool {
	for member := range members {
		if !set[member] {
			return false
		}
	}
	return true
}

func (w *walk[T]) lastUpdate(page github.Page[T]) (last time.Time) {
	for _, item := range page.Items {
		if _, updated := w.version(item); updated.After(last) {
			last = updated
		}
	}
	return last
}
