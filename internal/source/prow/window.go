package prow

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/source/blob"
)

const (
	// A directory with up to this many entries is listed whole. That is two pages, and a window would take no fewer.
	fewInABucket = 2000
	// The listing covers this many of the highest ids, so a build that starts a little out of order is found at once.
	highestIDs = 100
)

// window is the part of a long directory in a bucket that a pass lists.
//
// A bucket sorts by bytes, so 10000 comes before 9999, and between 10019 and 10020 lies 1002. No single
// offset separates new from old. A page is therefore listed from each watched build that no other page covers.
type window struct {
	pager blob.Pager
	at    place
	found map[string]address
	// covered are the first and last key of each page. The last is empty at the directory's end.
	covered [][2]string
}

// listWindow gives the builds around the watched ones, all that follow the highest, and the sweep's next page.
func listWindow(ctx context.Context, pager blob.Pager, at place, watch sourcestate.Watch) (_ []address, sweep string, err error) {
	w := &window{pager: pager, at: at, found: map[string]address{}}
	highest := highestNumber(watch.Builds)
	for _, id := range slices.Sorted(slices.Values(watch.Builds)) {
		if err := w.cover(ctx, id, highest); err != nil {
			return nil, "", err
		}
	}
	for longer := ""; ; {
		// Ids are about to gain a digit, or have.
		top := highestNumber(w.ids())
		if !strings.HasPrefix(top, "9") || len(top) < len(longer) {
			break
		}
		longer = "1" + strings.Repeat("0", len(top))
		if err := w.cover(ctx, longer, highest); err != nil {
			return nil, "", err
		}
	}
	if _, sweep, err = w.page(ctx, watch.Sweep); err != nil {
		return nil, "", err
	}
	var all []address
	for _, id := range w.ids() {
		all = append(all, w.found[id])
	}
	return all, sweep, nil
}

// cover lists a page from id on, and further pages while they hold builds from highest on.
func (w *window) cover(ctx context.Context, id, highest string) error {
	from := id + "/"
	if w.at.kind == pointers {
		from = id + ".txt"
	}
	if slices.ContainsFunc(w.covered, func(page [2]string) bool { return page[0] <= from && (page[1] == "" || from <= page[1]) }) {
		return nil
	}
	for {
		ids, next, err := w.page(ctx, from)
		if err != nil {
			return err
		}
		w.covered = append(w.covered, [2]string{from, next})
		if from = next; next == "" || source.CompareNames(highestNumber(ids), highest) < 0 {
			return nil
		}
	}
}

func (w *window) page(ctx context.Context, from string) (ids []string, next string, err error) {
	entries, next, err := w.pager.Page(ctx, w.at.dir, from)
	for _, build := range addressesAmong(w.at, entries) {
		w.found[build.id], ids = build, append(ids, build.id)
	}
	return ids, next, err
}

func (w *window) ids() []string { return slices.Sorted(maps.Keys(w.found)) }

func highestNumber(ids []string) (highest string) {
	for _, id := range ids {
		if isNumber(id) && source.CompareNames(id, highest) > 0 {
			highest = id
		}
	}
	return highest
}

// watchOver picks from the listed builds the highest, and those that get a look and may need another. One that was
// watched and is still not stored holds nothing, and is left to the sweep. It picks none where ids tell no order.
func watchOver(listed []address, looks map[string]source.Build, earlier sourcestate.Watch) []string {
	var numbers, watched []string
	wasWatched := map[string]bool{}
	for _, id := range earlier.Builds {
		wasWatched[id] = true
	}
	for _, at := range listed {
		if isNumber(at.id) {
			numbers = append(numbers, at.id)
		}
		if build, looked := looks[at.id]; looked && (build.Stored != nil || !wasWatched[at.id]) {
			watched = append(watched, at.id)
		}
	}
	if len(numbers) == 0 || len(listed)-len(numbers) > highestIDs {
		return nil
	}
	slices.SortFunc(numbers, source.CompareNames)
	watched = append(watched, numbers[max(0, len(numbers)-highestIDs):]...)
	slices.Sort(watched)
	return slices.Compact(watched)
}

// firstPage lists a directory to tell what it is. For a job in a bucket, which may have years of builds, one page does.
func firstPage(ctx context.Context, store blob.Store, dir string) (blob.Entries, error) {
	_, rest, _ := underPRLogs(dir)
	if pager, pages := store.(blob.Pager); pages && (isJobPath(dir) || len(rest) == 2 && rest[0] == "directory") {
		entries, _, err := pager.Page(ctx, dir, "")
		return entries, err
	}
	return store.List(ctx, dir, "")
}
