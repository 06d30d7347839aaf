package rundb

import (
	"context"
	"fmt"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/verdict/mainline"
)

// unsorted is what the runs of a batch may have put out of place. It is sorted before the batch ends,
// so that no reader sees a feature branch as a mainline.
type unsorted struct {
	// project means that the mainlines may have changed, and guess that only the busiest branch may have.
	project, guess bool
	// job is one that gained or lost a history, or 0.
	job int32
}

// refreshIDs loads what a batch needs to know of the project, and forgets the ids that a regrouping or a deletion has made void.
func (b *batch) refreshIDs(ctx context.Context) error {
	var version int
	var set mainline.Set
	err := b.tx.QueryRow(ctx, `
		SELECT identity_version, coalesce((SELECT value FROM project_settings WHERE project_id = $1 AND name = $2), '{}'),
		       EXISTS (SELECT FROM deleted_runs WHERE project_id = $1), (SELECT coalesce(jsonb_object_agg(repo, url), '{}') FROM repo_urls WHERE project_id = $1)
		FROM projects WHERE id = $1`, b.projectID, store.MainlinesSetting).Scan(&version, &set, &b.anyDeleted, &b.repoURLs)
	if err != nil {
		return err
	}
	if set.Version != mainline.Version {
		if err := store.TakeProject(ctx, b.tx, b.projectID); err != nil {
			return err
		}
		if _, err := SortProject(ctx, b.tx, b.projectID); err != nil {
			return err
		}
		return b.refreshIDs(ctx)
	}
	if version != b.histories.version {
		*b.idCaches = *newIDCaches(b.projectID, b.names)
	}
	b.histories.version, b.histories.mainlines = version, set
	return nil
}

// place finds a run's history by the mainlines as they were before it.
func (b *batch) place(ctx context.Context, run ci.Run, empty bool) (h history, err error) {
	b.histories.noteBoards(&b.statements, run)
	if _, run.Branch, err = b.histories.applyRules(ctx, b.tx, run.Job, run.Branch); err != nil {
		return h, err
	}
	group, set := mainline.GroupOf(run, empty), b.histories.mainlines
	b.unsorted.project, b.unsorted.guess = b.unsorted.project || set.Outdated(group), b.unsorted.guess || set.Contested(group)
	h, added, err := b.histories.of(ctx, b.tx, run.Job, group.Origin)
	if added {
		b.unsorted.job = h.JobID
	}
	return h, err
}

// sort follows each run, so that ids do not depend on where batches end. A new guess can wait for the last.
func (b *batch) sort(ctx context.Context, last bool) (err error) {
	project := b.unsorted.project || last && b.unsorted.guess
	if !project && b.unsorted.job == 0 {
		return nil
	}
	if err := store.TakeProject(ctx, b.tx, b.projectID); err != nil {
		return err
	}
	if err := b.flush(ctx); err != nil {
		return err
	}
	if project {
		_, err = SortProject(ctx, b.tx, b.projectID)
	} else {
		err = sortJob(ctx, b.tx, b.projectID, b.unsorted.job, b.histories.mainlines)
	}
	if b.unsorted = (unsorted{guess: b.unsorted.guess && !project}); err != nil {
		return fmt.Errorf("cannot sort the runs by branch: %w", err)
	}
	clear(b.histories.byKey)
	// Sorting changes no name, and what the batch has shown of them is yet to be reviewed.
	tests := b.tests
	clear(tests.jobLevels)
	err = b.refreshIDs(ctx)
	b.tests = tests
	return err
}

// noteRewrite is told that a stored run was written again. What it no longer says may have made a mainline,
// and the history that it left may be empty.
func (b *batch) noteRewrite(earlier storedRun, run ci.Run, h history) {
	if earlier.Branch != "" && (earlier.Branch != run.Branch || earlier.Kind != run.Kind) || earlier.Repo != run.Repo {
		b.unsorted.project = true
	}
	if earlier.HistoryID != h.ID {
		b.unsorted.job = h.JobID
	}
}
