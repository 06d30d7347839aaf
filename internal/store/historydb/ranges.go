package historydb

import (
	"context"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
)

// CommitRange is the commits after Base up to Head.
type CommitRange struct{ Repo, Base, Head string }

// UnreadRanges lists the commit ranges of present breakages in some repositories whose pull requests are
// not stored, the newest first. One that GitHub refused is due again after a day, as a token can change.
func UnreadRanges(ctx context.Context, s *store.Store, projectID int32, repos []string, now time.Time) ([]CommitRange, error) {
	return store.All[CommitRange](ctx, s, `
		SELECT bad.repo, good.commit, bad.commit
		FROM histories h JOIN states s ON s.history_id = h.id AND s.until = 'infinity' AND s.state = 'broken'
		JOIN runs good ON good.id = s.last_good_run JOIN runs bad ON bad.id = s.first_bad_run
		WHERE h.project_id = $1 AND good.repo = bad.repo AND lower(bad.repo) IN (SELECT lower(name) FROM unnest($2::text[]) name)
		  AND good.commit ~ $4 AND bad.commit ~ $4 AND good.commit <> bad.commit
		  AND (starts_with(bad.commit, 'v') OR NOT starts_with(good.commit, bad.commit) AND NOT starts_with(bad.commit, good.commit))
		  AND NOT EXISTS (SELECT FROM commit_ranges c WHERE (c.project_id, c.repo, c.base, c.head) = ($1, bad.repo, good.commit, bad.commit)
		                  AND (c.problem = '' OR c.fetched > $3::timestamptz - interval '1 day'))
		GROUP BY 1, 2, 3 ORDER BY max(bad.started) DESC, 1, 2, 3`, projectID, repos, now, `^[0-9a-f]{7,64}$|`+ci.ReleaseTag)
}

// SaveRange stores what was merged in a range, or why that cannot be known.
func SaveRange(ctx context.Context, s *store.Store, projectID int32, r CommitRange, merges ci.Merges, problem string, now time.Time) error {
	merges.Pulls = slices.Clone(merges.Pulls)
	for i, pull := range merges.Pulls {
		merges.Pulls[i].Title, merges.Pulls[i].Files = store.Redacted(pull.Title), store.StorableList(pull.Files)
	}
	_, err := s.Exec(ctx, `
		INSERT INTO commit_ranges (project_id, repo, base, head, merges, problem, fetched) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (project_id, repo, base, head) DO UPDATE SET (merges, problem, fetched) = ($5, $6, $7)`,
		projectID, r.Repo, r.Base, r.Head, merges, store.Redacted(problem), now)
	return err
}

// StoredRange is what SaveRange was given.
type StoredRange struct {
	Merges  ci.Merges
	Problem string
}

// GetRange returns what is stored of a range, or ErrNotFound.
func GetRange(ctx context.Context, s *store.Store, projectID int32, r CommitRange) (StoredRange, error) {
	return store.One[StoredRange](ctx, s, `SELECT merges, problem FROM commit_ranges WHERE (project_id, repo, base, head) = ($1, $2, $3, $4)`, projectID, r.Repo, r.Base, r.Head)
}
