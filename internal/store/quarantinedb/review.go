package quarantinedb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/verdict/quarantine"
)

// The names of these settings are stored.
const policySetting, reviewedSetting = "quarantine_policy", "quarantines_reviewed"

// SetPolicy replaces the project's policy.
func SetPolicy(ctx context.Context, s *store.Store, projectID int32, policy quarantine.Policy) error {
	policy.Owner = store.Redacted(policy.Owner)
	return store.WriteSetting(ctx, s, projectID, policySetting, policy)
}

// Policy is zero unless a config file has switched it on.
func Policy(ctx context.Context, s *store.Store, projectID int32) (quarantine.Policy, error) {
	return store.ReadSetting[quarantine.Policy](ctx, s, projectID, policySetting)
}

// Review says what the last review of a project's quarantines has seen, or what the next would.
type Review struct {
	// Inputs changes with the results, the verifications, the policy and people's edits.
	Inputs string `json:"inputs"`
	// InForce counts the quarantines, and so falls when one expires.
	InForce int `json:"in_force"`
}

// Reviews returns the last review and the next. They are equal if there is nothing to do.
func Reviews(ctx context.Context, s *store.Store, projectID int32, now time.Time) (last, next Review, err error) {
	policy, err := Policy(ctx, s, projectID)
	if err != nil {
		return last, next, err
	}
	next, err = store.One[Review](ctx, s, `
		SELECT concat_ws(' ', (SELECT max(revision) FROM history_revisions WHERE project_id = $1),
		                 (SELECT max(v.id) FROM verifications v JOIN clusters c ON c.id = v.cluster_id WHERE c.project_id = $1),
		                 (SELECT md5(value::text) FROM project_settings WHERE project_id = $1 AND name = $3),
		                 count(*), count(*) FILTER (WHERE ending <> ''), count(*) FILTER (WHERE by_policy)),
		       count(*) FILTER (WHERE ending = '' AND until > $2)
		FROM quarantines WHERE project_id = $1`, projectID, now, policySetting)
	if err != nil || next.InForce == 0 && policy.Max == 0 {
		return next, next, err
	}
	last, err = store.ReadSetting[Review](ctx, s, projectID, reviewedSetting)
	return last, next, err
}

// NoteReview records that a review is done.
func NoteReview(ctx context.Context, s *store.Store, projectID int32, done Review) error {
	return store.WriteSetting(ctx, s, projectID, reviewedSetting, done)
}

// SaveReviewed stores what quarantine.Review has made of a quarantine in one cluster, unless it has ended meanwhile.
func SaveReviewed(ctx context.Context, s *store.Store, projectID int32, q ci.Quarantine, now time.Time) error {
	return s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error {
		ids, err := isolate(ctx, tx, projectID, q.ClusterID, now)
		if err == nil {
			// Parting it from other clusters may have given it another id.
			_, err = tx.Exec(ctx, `
				UPDATE quarantines SET standing = $3, broke = $4, ending = $5, until = CASE WHEN $5 = '' THEN until ELSE $6 END WHERE since = $1 AND id = ANY($2)`,
				q.Since, ids, q.Standing, q.Broke, q.Ending, q.Until)
		}
		if err != nil || len(ids) == 0 || q.Ending != ci.EndedByFix {
			return err
		}
		return store.Audit(ctx, tx, projectID, store.ClusterChange("end_quarantine", q.ClusterID, "its fix is proven"))
	})
}
