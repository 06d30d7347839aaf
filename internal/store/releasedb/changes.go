// Package releasedb stores changelogs, releases, pull requests and backports.
package releasedb

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/release"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Release is a version of a repository.
type Release struct {
	Repo, Version string
	Published     *time.Time
	URL           string
	Entries       int
}

// Releases lists them by repository, newest first. An empty repo stands for all.
func Releases(ctx context.Context, s *store.Store, projectID int32, repo string) ([]Release, error) {
	return store.All[Release](ctx, s, `
		SELECT r.name, v.version, v.published, v.url, v.entries FROM releases v JOIN repos r ON r.id = v.repo_id
		WHERE r.project_id = $1 AND NOT r.superseded AND lower($2) IN ('', lower(r.name)) ORDER BY lower(r.name), v.rank`, projectID, store.Storable(repo))
}

// Change is an entry of a release.
type Change struct {
	Repo string
	release.Placed
	// Twins are the other releases that list the same fix, newest first.
	Twins []Twin
}

// Twin is another release's entry for a fix.
type Twin struct {
	Version string
	Pulls   []int
	By      release.Evidence
}

// ChangeFilter selects a page of changes. Its zero fields select all.
type ChangeFilter struct {
	Repo, Version, Component string
	Kind                     release.Kind
	Pull                     int
	// Query has words that must all be in the text, the component or the authors.
	Query         string
	Offset, Limit int
}

// Changes lists entries by repository, the newest release first, and then as they are written.
func Changes(ctx context.Context, s *store.Store, projectID int32, filter ChangeFilter) ([]Change, error) {
	patterns := []string{}
	for _, word := range strings.Fields(filter.Query) {
		patterns = append(patterns, store.Containing(strings.Trim(word, "`\"")))
	}
	rows, _ := s.Query(ctx, `
		SELECT name, version, kind, section, component, text, pulls, mentions, authors, fixes, evidence, (
			SELECT jsonb_agg(jsonb_build_object('Version', o.version, 'Pulls', o.pulls, 'By', o.evidence) ORDER BY o.place)
			FROM changes o WHERE o.repo_id = page.repo_id AND o.fixes && page.fixes AND o.key <> page.key)
		FROM (SELECT r.name, c.* FROM changes c JOIN repos r ON r.id = c.repo_id
		      WHERE r.project_id = @project AND NOT r.superseded AND lower(@repo) IN ('', lower(r.name)) AND @key IN ('', c.key) AND @kind IN ('', c.kind)
		        AND (@pull::bigint = 0 OR @pull = ANY(c.pulls || c.mentions)) AND c.component ILIKE @component
		        AND concat_ws(' ', c.component, c.text, '@' || array_to_string(c.authors, ' @'), '#' || array_to_string(c.pulls, ' #')) ILIKE ALL(@words)
		      ORDER BY lower(r.name), c.place OFFSET @offset LIMIT @limit) page ORDER BY lower(name), place`,
		pgx.NamedArgs{"project": projectID, "repo": store.Storable(filter.Repo), "key": store.Storable(release.Key(filter.Version)), "kind": store.Storable(string(filter.Kind)), "pull": filter.Pull,
			"component": store.Containing(filter.Component), "words": patterns, "offset": filter.Offset, "limit": store.OrNull(filter.Limit)})
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (c Change, err error) {
		err = row.Scan(&c.Repo, &c.Version, &c.Kind, &c.Section, &c.Component, &c.Text, &c.Pulls, &c.Mentions, &c.Authors, &c.Fixes, &c.By, &c.Twins)
		c.Twins = slices.CompactFunc(c.Twins, func(a, b Twin) bool { return a.Version == b.Version })
		for i, twin := range c.Twins {
			if c.Twins[i].By = release.Weaker(c.By, twin.By); lists.Overlap(twin.Pulls, c.Pulls) {
				c.Twins[i].By = release.SamePull
			}
		}
		return c, err
	})
}
