package issuedb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
)

// UnreviewedPull is an open pull request whose reviews are due to be read.
type UnreviewedPull struct {
	Number  int
	Updated time.Time
	// Partial means that it was mirrored without its requests for review.
	Partial bool
}

// PullsWithUnreadReviews lists the open pull requests that have changed since their reviews were read, the latest first,
// and then those that were last read before a time.
func PullsWithUnreadReviews(ctx context.Context, s *store.Store, repoID int32, before time.Time, limit int) ([]UnreviewedPull, error) {
	return store.All[UnreviewedPull](ctx, s, `
		SELECT p.number, p.updated, p.requested IS NULL FROM issues i JOIN pulls p USING (repo_id, number)
		WHERE i.repo_id = $1 AND i.pull_request AND i.state IS DISTINCT FROM 'closed' AND p.updated IS NOT NULL AND (NOT p.reviews_current OR p.reviews_read < $2)
		ORDER BY p.reviews_current, p.updated DESC LIMIT $3`, repoID, before, limit)
}

// SaveReviews stores all of a pull request's reviews. If it has changed meanwhile, they are still due.
func SaveReviews(ctx context.Context, s *store.Store, repoID int32, pull UnreviewedPull, reviews []ci.Review, decision ci.ReviewState, now time.Time) error {
	return WriteRepo(ctx, s, repoID, func(statements *pgx.Batch) {
		for _, review := range reviews {
			queueReview(statements, repoID, pull.Number, review, ReplaceStored)
		}
		statements.Queue(`
			UPDATE pulls SET decision = $3, reviews_read = $4, reviews_current = updated = $5, requested = coalesce(requested, '{}')
			WHERE repo_id = $1 AND number = $2`, repoID, pull.Number, store.Storable(string(decision)), now, pull.Updated)
	})
}

// queueReview stores a review, which can only change by being dismissed. One that is news puts the pull request's decision in doubt.
func queueReview(statements *pgx.Batch, repoID int32, number int, r ci.Review, tie onTie) *pgx.QueuedQuery {
	return statements.Queue(`
		WITH changed AS (
			INSERT INTO pull_reviews AS v (repo_id, number, github_id, author, state, commit, submitted, counts)
			SELECT repo_id, number, $3, $4, $5::text, $6, $7, $8 FROM pulls WHERE repo_id = $1 AND number = $2
			ON CONFLICT (repo_id, number, github_id) DO UPDATE
			SET state = CASE WHEN $5 = 'dismissed' THEN $5 ELSE v.state END, author = $4, counts = CASE WHEN $9 THEN $8 ELSE v.counts END
			WHERE $9 OR $5 = 'dismissed' AND v.state <> $5
			RETURNING number)
		UPDATE pulls SET decision = '', reviews_current = false WHERE repo_id = $1 AND number IN (TABLE changed)`,
		repoID, number, r.ID, store.Storable(r.Author), r.State, store.Storable(r.Commit), r.Submitted, r.Counts, bool(tie))
}
