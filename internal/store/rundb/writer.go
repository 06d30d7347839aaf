// Package rundb writes runs, gives them their jobs, histories and tests, and deletes them.
package rundb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/upload"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/statedb"
	"github.com/flakeline/flakeline/internal/verdict/layout"
)

// Writer stores runs in one project. It remembers the ids that it has looked up, so it should
// serve a whole pass, and only one goroutine.
type Writer struct {
	store     *store.Store
	projectID int32
	ids       *idCaches
	// unaudited, if not nil, goes into the audit log with the first transaction that changes a run.
	unaudited *store.Change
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

// Saved is what storing one delivery did.
type Saved struct {
	// New is false for a run that was stored before, and Changed false if nothing in it changed.
	New, Changed bool
	// Totals are the whole run's, if it changed.
	Totals ci.Totals
}

// Save stores deliveries in one transaction. Saving the same one again changes nothing.
func (w *Writer) Save(ctx context.Context, deliveries []*ci.Delivery) ([]Saved, error) {
	if w.ids == nil {
		w.ids = newIDCaches(w.projectID, w.store.NamesOf(w.projectID))
	}
	saved := make([]Saved, len(deliveries))
	err := w.store.ChangeResults(ctx, w.projectID, func(tx pgx.Tx) error {
		b := batch{tx: tx, projectID: w.projectID, idCaches: w.ids}
		if err := b.refreshIDs(ctx); err != nil {
			return err
		}
		if err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM deleted_runs WHERE project_id = $1)`, w.projectID).Scan(&b.anyDeleted); err != nil {
			return err
		}
		for i, delivery := range deliveries {
			var err error
			if saved[i], err = b.save(ctx, delivery); err != nil {
				return fmt.Errorf("cannot store build %s of %s: %w", b.names.Of(delivery.Run.Build), b.names.Of(delivery.Run.Job), err)
			}
			if err := b.sort(ctx, i == len(deliveries)-1); err != nil {
				return fmt.Errorf("cannot sort the runs by branch: %w", err)
			}
		}
		if err := b.flush(ctx); err != nil {
			return err
		}
		if err := redateRuns(ctx, tx, w.projectID); err != nil {
			return err
		}
		if err := b.reviewTests(ctx); err != nil {
			return err
		}
		if w.unaudited != nil && len(b.runIDs) > 0 {
			if err := store.Audit(ctx, tx, w.projectID, *w.unaudited); err != nil {
				return err
			}
			w.unaudited = nil
		}
		return b.doubtFailedTests(ctx)
	})
	if err != nil {
		// The caches hold ids of rows that were rolled back.
		w.ids = nil
		return nil, err
	}
	return saved, nil
}

// batch is one transaction of a Writer.
type batch struct {
	*idCaches
	tx        pgx.Tx
	projectID int32
	// anyDeleted is false where no run need be looked for among the deleted.
	anyDeleted bool
	// runIDs are the runs that it has written.
	runIDs []int64
	// These rows wait for one COPY each.
	reportRows, attemptRows, durationRows [][]any
	judgeFrom                             statedb.JudgeMarks
	unsorted                              unsorted
	// failedRuns are the written runs that have a failure.
	failedRuns  []int64
	lastRepoURL string
}

func (b *batch) save(ctx context.Context, delivery *ci.Delivery) (Saved, error) {
	run := b.names.StorableRun(delivery.Run)
	earlier, err := b.findRun(ctx, run)
	isNew := errors.Is(err, store.ErrNotFound)
	if err != nil && !isNew {
		return Saved{}, err
	}
	if isNew && b.anyDeleted {
		if deleted, err := b.wasDeleted(ctx, run, delivery.Fingerprint); err != nil || deleted {
			return Saved{}, err
		}
	}
	if err := b.noteRepoURL(ctx, run); err != nil {
		return Saved{}, err
	}
	same := earlier.Fingerprint == delivery.Fingerprint ||
		delivery.SameResults && earlier.Repo == run.Repo && earlier.Branch == run.Branch && earlier.Commit == run.Commit
	if !isNew && same && len(delivery.Reports)+len(delivery.Dropped) == 0 {
		_, err := b.tx.Exec(ctx, `UPDATE runs SET settled = $2, fingerprint = $3 WHERE id = $1`, earlier.ID, delivery.Settled, delivery.Fingerprint)
		return Saved{}, err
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
	if err := b.writeRun(ctx, h, run, delivery, reports, &l); err != nil {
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
	if err := b.signatures.Sign(ctx, b.tx, attempts, entries, run.Started); err != nil {
		return layout.Row{}, err
	}
	return layout.Row{Entry: entries[0]}, b.histories.list(ctx, b.tx, h.ID, []int32{test})
}

// dropStaleIDs forgets what was looked up before the last regrouping or deletion.
func (c *idCaches) dropStaleIDs(ctx context.Context, tx pgx.Tx) error {
	projectID := c.histories.projectID
	var version int
	if err := tx.QueryRow(ctx, `SELECT identity_version FROM projects WHERE id = $1`, projectID).Scan(&version); err != nil {
		return err
	}
	if version != c.histories.version {
		*c = *newIDCaches(projectID, c.names)
		c.histories.version = version
	}
	return nil
}

// doubtFailedTests makes unknown each test that has just failed for the first time. A test with no stored
// state reads as passing, and judging, which replaces these rows, comes later.
func (b *batch) doubtFailedTests(ctx context.Context) error {
	if len(b.failedRuns) == 0 {
		return nil
	}
	_, err := b.tx.Exec(ctx, `
		INSERT INTO states (history_id, test_id, since, until, state)
		SELECT history_id, test_id, first, 'infinity', 'unknown'
		FROM (SELECT history_id, test_id, min(started) AS first FROM attempts WHERE run_id = ANY($1) AND status = 2 GROUP BY 1, 2) f
		WHERE NOT EXISTS (SELECT FROM states s WHERE (s.history_id, s.test_id) = (f.history_id, f.test_id))`, b.failedRuns)
	return err
}
