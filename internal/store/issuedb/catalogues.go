package issuedb

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
)

// ReplaceReleases makes these the repository's only releases.
func ReplaceReleases(ctx context.Context, s *store.Store, repoID int32, releases []ci.Release) error {
	return WriteRepo(ctx, s, repoID, func(statements *pgx.Batch) {
		tags := make([]string, len(releases))
		for i, release := range releases {
			tags[i] = store.Storable(release.Tag)
			queueRelease(statements, repoID, release)
		}
		statements.Queue(`DELETE FROM github_releases WHERE repo_id = $1 AND tag <> ALL($2)`, repoID, tags)
	})
}

func queueRelease(statements *pgx.Batch, repoID int32, r ci.Release) {
	statements.Queue(`
		INSERT INTO github_releases AS r (repo_id, tag, name, target, body, prerelease, published, url) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (repo_id, tag) DO UPDATE SET (name, target, body, prerelease, published, url) = ($3, $4, $5, $6, $7, $8)
		WHERE (r.name, r.target, r.body, r.prerelease, r.published, r.url) IS DISTINCT FROM ($3, $4, $5, $6, $7, $8)`,
		repoID, store.Storable(r.Tag), store.Redacted(r.Name), store.Storable(r.Target), store.Redacted(r.Body), r.Prerelease, store.OrNull(r.Published), store.Redacted(r.URL))
}

// ReplaceRepoLabels makes these the labels that the repository offers.
func ReplaceRepoLabels(ctx context.Context, s *store.Store, repoID int32, labels []ci.Label) error {
	return WriteRepo(ctx, s, repoID, func(statements *pgx.Batch) {
		statements.Queue(`DELETE FROM repo_labels WHERE repo_id = $1`, repoID)
		for _, l := range labels {
			statements.Queue(`INSERT INTO repo_labels (repo_id, name, color, description) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
				repoID, store.Storable(l.Name), store.Storable(l.Color), store.Redacted(l.Description))
		}
	})
}

// ReplaceMilestones makes these the repository's only milestones.
func ReplaceMilestones(ctx context.Context, s *store.Store, repoID int32, milestones []ci.Milestone) error {
	return WriteRepo(ctx, s, repoID, func(statements *pgx.Batch) {
		statements.Queue(`DELETE FROM milestones WHERE repo_id = $1`, repoID)
		for _, m := range milestones {
			statements.Queue(`INSERT INTO milestones (repo_id, number, title, description, state, due) VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
				repoID, m.Number, store.Redacted(m.Title), store.Redacted(m.Description), store.Storable(string(m.State)), store.OrNull(m.Due))
		}
	})
}
