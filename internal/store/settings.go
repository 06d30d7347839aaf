package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/verdict/owners"
)

// The names of a project's settings are stored, so they never change.
const (
	SignalSetting      = "signal"
	JobRulesSetting    = "job_rules"
	TestAliasesSetting = "test_aliases"
	ExpirySetting      = "expired_before"
	ownersSetting      = "owners"
	// The first is what the config lists, and the second what was chosen.
	MainlinePatternsSetting = "mainline_patterns"
	MainlinesSetting        = "mainlines"
	// The first is what the config lists, and the second what GitHub has shown.
	RenamedReposSetting  = "renamed_repos"
	GitHubRenamesSetting = "github_renames"
)

// ReadSetting returns the zero value for a setting that was never stored.
func ReadSetting[T any](ctx context.Context, db Querier, projectID int32, name string) (value T, err error) {
	err = db.QueryRow(ctx, `SELECT value FROM project_settings WHERE project_id = $1 AND name = $2 AND value <> 'null'`, projectID, name).Scan(&value)
	if errors.Is(err, pgx.ErrNoRows) {
		err = nil
	}
	return value, err
}

// WriteSetting stores a project's setting as JSON.
func WriteSetting(ctx context.Context, db Querier, projectID int32, name string, value any) error {
	_, err := db.Exec(ctx, `
		INSERT INTO project_settings (project_id, name, value) VALUES ($1, $2, coalesce($3::jsonb, 'null'))
		ON CONFLICT (project_id, name) DO UPDATE SET value = excluded.value WHERE project_settings.value <> excluded.value`, projectID, name, value)
	return err
}

// SetOwners replaces what is known of who owns the project's tests.
func (s *Store) SetOwners(ctx context.Context, projectID int32, ownership owners.Ownership) error {
	return WriteSetting(ctx, s, projectID, ownersSetting, ownership)
}

// OwnersSetting returns what SetOwners stored, and a hash of it.
func (s *Store) OwnersSetting(ctx context.Context, projectID int32) (ownership owners.Ownership, hash string, err error) {
	err = s.QueryRow(ctx, `
		SELECT md5(value::text), value FROM coalesce((SELECT nullif(value, 'null') FROM project_settings WHERE project_id = $1 AND name = $2), '{}') value`,
		projectID, ownersSetting).Scan(&hash, &ownership)
	return ownership, hash, err
}

// InvalidateCachedIDs tells every process that jobs or tests were regrouped, so the ids that it has cached are stale.
// The rules on failures match their names, so those are applied again.
func InvalidateCachedIDs(ctx context.Context, tx pgx.Tx, projectID int32) error {
	_, err := tx.Exec(ctx, `UPDATE projects SET identity_version = identity_version + 1, rules_applied_through = 0 WHERE id = $1`, projectID)
	return err
}

// RaiseIdentityVersion is InvalidateCachedIDs for a deletion, which changes no name.
func RaiseIdentityVersion(ctx context.Context, tx pgx.Tx, projectID int32) error {
	_, err := tx.Exec(ctx, `UPDATE projects SET identity_version = identity_version + 1 WHERE id = $1`, projectID)
	return err
}

// IdentityVersion rises whenever ids that a process has cached may have gone stale.
func (s *Store) IdentityVersion(ctx context.Context, projectID int32) (int, error) {
	return Value[int](ctx, s, `SELECT identity_version FROM projects WHERE id = $1`, projectID)
}
