// Package rundb writes runs, gives them their jobs, histories and tests, and deletes them.
package rundb

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/upload"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/text/words"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/layout"
)

// Writer stores runs in one project. It remembers the ids that it has looked up, so it should
// serve a whole pass, and only one goroutine.
type Writer struct {
	store     *store.Store
	projectID int32
	ids       *idCaches
}

type idCaches struct {
	names      store.Names
	tests      testIDs
	signatures clusterdb.SignatureIDs
	sets       setIDs
	nameSets   setIDs
	histories  historyIDs
}

func newIDCaches(projectID int32, names store.Names) *idCaches {
	return &idCaches{names, newTestIDs(projectID, names), clusterdb.NewSignatureIDs(projectID, names), newSetIDs(historydb.TestSetTable, projectID), newSetIDs(historydb.NameSetTable, projectID), newHistoryIDs(projectID)}
}

// NewWriter returns a Writer for the project.
func NewWriter(s *store.Store, projectID int32) *Writer {
	return &Writer{store: s, projectID: projectID}
}

// CachedBytes estimates the memory that it holds.
func (w *Writer) CachedBytes() int {
	const writerBytes, nameBytes, setBytes = 4096, 170, 50
	if w.ids == nil {
		return writerBytes
	}
	return writerBytes + nameBytes*len(w.ids.tests.byHash) + setBytes*(len(w.ids.sets.byHash)+len(w.ids.nameSets.byHash)) +
		4*w.ids.histories.listings + w.ids.signatures.CachedBytes()
}

// Saved is what storing one delivery did.
type Saved struct {
	// New is false for a run that was stored before, and Changed false if nothing in it changed.
	New, Changed bool
	// Totals are the whole run's, if it changed.
	Totals ci.Totals
}

// Save stores deliveries in one transaction. Saving the same one again changes nothing.
func (w *Writer) Save(ctx context.Context, deliveries []*ci.Delivery) ([]Saved, error) {
	names, saved := w.store.NamesOf(w.projectID), make([]Saved, len(deliveries))
	runs := lists.Map(deliveries, func(d *ci.Delivery) ci.Run { return names.StorableRun(d.Run) })
	err := w.change(ctx, runs, func(b *batch) (err error) {
		b.reserveIDs(runs)
		if err := b.flush(ctx); err != nil {
			return err
		}
		for i, delivery := range deliveries {
			if saved[i], err = b.save(ctx, runs[i], delivery); err != nil {
				return fmt.Errorf("cannot store build %s of %s: %w", runs[i].Build, runs[i].Job, err)
			}
			if err := b.sort(ctx, i == len(deliveries)-1); err != nil {
				return err
			}
		}
		if err = b.finish(ctx); err != nil && len(runs) > 0 {
			return fmt.Errorf("cannot store %s, beginning with %s: %w", words.Count(len(runs), "build"), runName(runs[0].Job, runs[0].Build), err)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return saved, nil
}

// change runs work in a transaction whose first flush locks the jobs of some runs. Work may be run twice.
func (w *Writer) change(ctx context.Context, runs []ci.Run, work func(*batch) error) error {
	// The caches are kept only after a commit, or they would hold ids of rows that were rolled back.
	var b *batch
	err := w.store.ChangeJobs(ctx, w.projectID, func(tx pgx.Tx) error {
		b = &batch{tx: tx, projectID: w.projectID, idCaches: w.ids}
		if w.ids = nil; b.idCaches == nil {
			b.idCaches = newIDCaches(w.projectID, w.store.NamesOf(w.projectID))
		}
		if err := b.refreshIDs(ctx); err != nil {
			return err
		}
		if err := b.lockJobs(ctx, runs); err != nil {
			return err
		}
		if err := work(b); err != nil {
			return err
		}
		return b.flush(ctx)
	})
	if err == nil {
		w.ids = b.idCaches
	}
	return err
}

// save takes a delivery, and its run as it is stored.
func (b *batch) save(ctx context.Context, run ci.Run, delivery *ci.Delivery) (_ Saved, err error) {
	var earlier storedRun
	isNew, deleted := b.newIDs[keyOf(run)] != 0, false
	if !isNew {
		earlier, err = b.findRun(ctx, run)
	} else if b.anyDeleted {
		deleted, err = b.wasDeleted(ctx, run, delivery.Fingerprint)
	}
	if err != nil || deleted {
		return Saved{}, err
	}
	b.noteRepoURL(run)
	same := earlier.Fingerprint == delivery.Fingerprint ||
		delivery.SameResults && earlier.Repo == run.Repo && earlier.Branch == run.Branch && earlier.Commit == run.Commit
	if !isNew && same && len(delivery.Reports)+len(delivery.Dropped) == 0 {
		b.statements.Queue(`UPDATE runs SET settled = $2, fingerprint = $3 WHERE id = $1 AND (settled, fingerprint) <> ($2, $3)`, earlier.ID, delivery.Settled, delivery.Fingerprint)
		return Saved{}, nil
	}
	names, split, err := b.nameReports(ctx, delivery)
	if err == nil && split && !isNew {
		earlier, err = b.findRun(ctx, run)
	}
	if err != nil {
		return Saved{}, err
	}
	var reports []layout.Report
	if !isNew {
		if reports, err = b.takeReports(ctx, earlier); err != nil {
			return Saved{}, err
		}
		b.judgeFrom.Mark(earlier.HistoryID, earlier.Started)
	}
	if reports, err = b.mergeReports(ctx, reports, delivery, names); err != nil {
		return Saved{}, err
	}
	l := layout.Of(reports)
	l.JudgeRetries(reports, run.Result == ci.Success)
	h, err := b.place(ctx, run, len(l.Ran) == 0 && !l.PassesUnlisted && !delivery.Inferred)
	if err != nil {
		return Saved{}, err
	}
	if !isNew {
		b.noteRewrite(earlier, run, h)
	}
	if err := b.writeRun(ctx, h, earlier.ID, run, delivery, reports, &l); err != nil {
		return Saved{}, err
	}
	return Saved{New: isNew, Changed: true, Totals: l.Totals}, nil
}

// mergeReports applies a delivery's additions, replacements and drops to a run's stored reports.
func (b *batch) mergeReports(ctx context.Context, reports []layout.Report, delivery *ci.Delivery, names [][]*testName) ([]layout.Report, error) {
	for _, path := range delivery.Dropped {
		reports = slices.DeleteFunc(reports, func(r layout.Report) bool { return r.Path == b.names.Of(path) })
	}
	overwritten := b.names.List(delivery.Overwritten)
	for i, r := range reports {
		if slices.Contains(overwritten, r.Path) && r.Shard == "" {
			reports[i].Path = fmt.Sprintf("%s (overwritten, %x)", r.Path, r.Hash[:4])
		}
	}
	byName := func(a, b layout.Report) int {
		return cmp.Or(cmp.Compare(a.Shard, b.Shard), cmp.Compare(a.Path, b.Path))
	}
	slices.SortStableFunc(reports, byName) // Their files may have been renamed.
	for i, report := range delivery.Reports {
		resolved, err := b.resolve(ctx, report, names[i], delivery.Run)
		if err != nil {
			return nil, err
		}
		at, found := slices.BinarySearchFunc(reports, resolved, byName)
		if found {
			reports[at] = resolved
		} else {
			reports = slices.Insert(reports, at, resolved)
		}
	}
	layout.SupersedeLogs(reports)
	layout.DropUnshardedCopies(reports)
	if err := b.dropFragments(ctx, reports); err != nil {
		return nil, err
	}
	if err := b.dropUploadedCopies(ctx, reports); err != nil {
		return nil, err
	}
	layout.SupersedeAttempts(reports, upload.CancellationsOf(delivery.Fingerprint))
	return reports, nil
}

// jobLevelFailure is the row for a build that failed outside its tests.
func (b *batch) jobLevelFailure(ctx context.Context, h history, run ci.Run, delivery *ci.Delivery) (layout.Row, error) {
	test, err := b.tests.jobLevel(ctx, b.tx, h.JobName)
	if err != nil {
		return layout.Row{}, err
	}
	text, err := b.explain(ctx, run, delivery)
	if err != nil {
		return layout.Row{}, err
	}
	attempts := []ci.Attempt{{Suite: h.JobName, Test: ci.JobLevelTest, Status: ci.Failed, Text: text}}
	entries := []layout.Entry{{Test: test, Status: ci.Failed, Millis: -1}}
	b.signatures.Queue(attempts, entries, run.Started)
	return layout.Row{Entry: entries[0]}, b.histories.list(ctx, b.tx, h.ID, []int32{test})
}
