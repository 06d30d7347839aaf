package pipeline

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
	"github.com/flakeline/flakeline/internal/text/words"
)

// Expire applies a project's retention, if it has one. Its runs must have been analysed, and its issues triaged.
func (r *Runner) Expire(ctx context.Context, project Project) error {
	if project.Retention == 0 {
		return nil
	}
	before := r.Now().Add(-project.Retention).UTC().Truncate(24 * time.Hour)
	if done, err := rundb.HasExpired(ctx, r.Store, project.ID, before); err != nil || done {
		return err
	}
	sources, err := sourcedb.Sources(ctx, r.Store, project.ID)
	if err != nil {
		return err
	}
	var trackers []string
	for _, repo := range project.Repos {
		trackers = append(trackers, IssuesLocation(repo))
	}
	for _, file := range project.Files {
		trackers = append(trackers, r.Store.StoredName(project.ID, file.Location))
	}
	for _, tracker := range trackers {
		if !slices.ContainsFunc(sources, func(s sourcedb.Source) bool { return s.Location == tracker && s.LastSuccess != nil }) {
			r.Observer.Note(tracker, "No run expires until this source has been read once, as its issues may need them.")
			return nil
		}
	}
	expired, err := rundb.Expire(ctx, r.Store, project.ID, before)
	if err != nil {
		return fmt.Errorf("cannot expire old runs: %w", err)
	}
	if expired == 0 {
		return nil
	}
	r.Observer.Note(project.Name, fmt.Sprintf("%s from before %s expired.", words.Count(expired, "run"), before.Format(time.DateOnly)))
	return r.Refresh(ctx, project.Project)
}
