// Package auditdb reads the audit log, which store.Audit writes, and adds to it what no other table stores.
package auditdb

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Entry is a change, with who made it.
type Entry struct {
	ID int64
	At time.Time
	// Project is empty for a change that belongs to none.
	Project, Actor, Action, Target, Detail string
	Clusters                               []int64
	Repo                                   string
	Issue                                  int
}

// Filter narrows the log. Zero fields do not.
type Filter struct {
	ProjectID int32
	// Actor is part of one.
	Actor, Action  string
	WithoutUploads bool
	// Cluster also selects the entries of those that were merged into it.
	Cluster int64
	// Repo and Issue name one issue.
	Repo  string
	Issue int
	// Before is the id of the last entry of the page before.
	Before int64
}

// List returns the newest entries.
func List(ctx context.Context, s *store.Store, f Filter, limit int) ([]Entry, error) {
	return store.All[Entry](ctx, s, `
		SELECT a.id, a.at, coalesce(p.name, ''), actor, action, target, detail, clusters, coalesce(r.name, ''), coalesce(issue_number, 0)
		FROM audit a LEFT JOIN projects p ON p.id = a.project_id LEFT JOIN repos r ON r.id = a.repo_id
		WHERE ($1 = 0 OR a.project_id = $1) AND actor ILIKE $2 AND ($3 = '' OR action = $3) AND (NOT $4 OR action <> '`+store.UploadAction+`')
		AND ($5::bigint = 0 OR clusters <> '{}' AND clusters && (SELECT array_agg(id) || $5::bigint FROM clusters WHERE successor_id = $5))
		AND ($6 = '' OR a.repo_id IN (SELECT id FROM repos WHERE project_id = $1 AND lower(name) = lower($6))) AND ($7 = 0 OR issue_number = $7)
		AND ($8::bigint = 0 OR a.id < $8) ORDER BY a.id DESC LIMIT $9`,
		f.ProjectID, store.Containing(f.Actor), store.Storable(f.Action), f.WithoutUploads, f.Cluster, store.Storable(f.Repo), f.Issue, f.Before, limit)
}

// Actions lists those that the project's log has.
func Actions(ctx context.Context, s *store.Store, projectID int32) ([]string, error) {
	actions, err := store.Column[string](ctx, s, `SELECT DISTINCT action FROM audit WHERE project_id = $1 AND action <> '`+store.UploadAction+`'`, projectID)
	return lists.SortedSet(append(actions, store.UploadAction)), err
}

// configSetting has a checksum of each of the project's keys in the config file.
const configSetting = "config_checksums"

// NoteConfig records which of a project's keys in the config file have changed, if any has.
func NoteConfig(ctx context.Context, s *store.Store, projectID int32, checksums map[string]uint32) error {
	return s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error {
		last, err := store.ReadSetting[map[string]uint32](ctx, tx, projectID, configSetting)
		if err != nil || maps.Equal(last, checksums) {
			return err
		}
		keys := lists.SortedSet(slices.AppendSeq(slices.Collect(maps.Keys(last)), maps.Keys(checksums)))
		changed := slices.DeleteFunc(keys, func(key string) bool { return last[key] == checksums[key] })
		if err := store.WriteSetting(ctx, tx, projectID, configSetting, checksums); err != nil {
			return err
		}
		return store.Audit(ctx, tx, projectID, store.Change{Action: "configure", Target: "the project's settings", Detail: strings.Join(changed, ", ")})
	})
}

// Note records a chore that takes many transactions, and changes only what is derived.
func Note(ctx context.Context, s *store.Store, projectID int32, change store.Change) error {
	return pgx.BeginFunc(ctx, s, func(tx pgx.Tx) error { return store.Audit(ctx, tx, projectID, change) })
}
