// Package releasedb stores changelogs, releases, pull requests and backports.
package releasedb

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/release"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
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

// SaveChangelog stores a file's text in the place of what was last read from its location.
func SaveChangelog(ctx context.Context, s *store.Store, projectID, repoID int32, location string, d release.Document) error {
	_, err := s.Exec(ctx, `
		INSERT INTO changelogs AS c (project_id, location, repo_id, version, text) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (project_id, location) DO UPDATE SET (repo_id, version, text) = ($3, $4, $5) WHERE (c.repo_id, c.version, c.text) <> ($3, $4, $5)`,
		projectID, s.StoredName(projectID, location), repoID, store.Storable(d.Version), store.Redacted(d.Text))
	return err
}

// Changelogs returns the files of a repository.
func Changelogs(ctx context.Context, s *store.Store, repo issuedb.Repo) ([]release.Document, error) {
	rows, _ := s.Query(ctx, `SELECT location, version, text FROM changelogs WHERE repo_id = $1 ORDER BY location`, repo.ID)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (d release.Document, err error) {
		err = row.Scan(&d.Name, &d.Version, &d.Text)
		d.Name, d.Repo = filepath.Base(d.Name), repo.GitHub.Name
		return d, err
	})
}

// ReleaseInputs are fingerprints of all that a repository's changes and backports are derived from.
type ReleaseInputs struct{ Documents, Pulls string }

// Inputs returns the present ReleaseInputs, and those that SaveChanges was last given.
func Inputs(ctx context.Context, s *store.Store, projectID, repoID int32) (now, derived ReleaseInputs, err error) {
	now, err = store.One[ReleaseInputs](ctx, s, `
		SELECT md5(concat((SELECT name FROM repos WHERE id = $1), (SELECT string_agg(location || hash::text, ' ' ORDER BY location) FROM changelogs WHERE repo_id = $1),
		                  (SELECT sum(hashtextextended(concat(tag, published, url, body), 0)) FROM github_releases WHERE repo_id = $1))),
		       concat_ws(' ', (SELECT (count(*), count(merged), sum(hashtext(base))) FROM pulls WHERE repo_id = $1), (SELECT count(*) FROM pull_facts WHERE repo_id = $1),
		                 (SELECT sum(hashtext(concat(number, facts->'PickOf', facts->'PickedCommits'))) FROM pull_facts WHERE repo_id = $1 AND picks),
		                 (SELECT sum(hashtext(tag || previous)) FROM release_ranges WHERE repo_id = $1))`, repoID)
	if err == nil {
		derived, err = store.ReadSetting[ReleaseInputs](ctx, s, projectID, fmt.Sprint(ReleasesSetting, repoID))
	}
	return now, derived, err
}

// BackportCandidates lists a repository's pull requests, with the commits that releases show them to have brought.
func BackportCandidates(ctx context.Context, s *store.Store, repoID int32) ([]release.Candidate, error) {
	return store.All[release.Candidate](ctx, s, `
		SELECT i.number, i.title, coalesce(p.base, ''),
		       array_remove(ARRAY[CASE WHEN p.merged IS NOT NULL THEN nullif(p.merge_commit, '') END, nullif(p.head, '')], NULL) || c.shas,
		       ARRAY(SELECT jsonb_array_elements(f.facts->'PickOf')::int), ARRAY(SELECT jsonb_array_elements_text(f.facts->'PickedCommits')) || c.picked
		FROM issues i LEFT JOIN pulls p USING (repo_id, number) LEFT JOIN pull_facts f ON (f.repo_id, f.number) = (i.repo_id, i.number) AND f.picks
		LEFT JOIN (SELECT merge, array_agg(DISTINCT sha) AS shas, array_remove(array_agg(DISTINCT one), NULL) AS picked
		           FROM release_commits LEFT JOIN unnest(picked) one ON true WHERE repo_id = $1 AND merge <> '' GROUP BY merge) c ON c.merge = p.merge_commit
		WHERE i.repo_id = $1 AND i.pull_request ORDER BY i.number`, repoID)
}

// StoredReleases returns what SaveChanges was last given, which spares reading the same documents again.
func StoredReleases(ctx context.Context, s *store.Store, repoID int32) ([]release.Release, error) {
	return store.All[release.Release](ctx, s, `
		SELECT version, coalesce(published, '0001-01-01Z'), url, (
			SELECT jsonb_agg(jsonb_build_object('Kind', kind, 'Section', section, 'Component', component, 'Text', text,
				'Pulls', pulls, 'Mentions', mentions, 'Authors', authors) ORDER BY place) FROM changes c WHERE (c.repo_id, c.key) = (r.repo_id, r.key))
		FROM releases r WHERE repo_id = $1 ORDER BY rank`, repoID)
}

// SaveChanges replaces all that is derived of a repository's releases, and writes only the rows that differ.
func SaveChanges(ctx context.Context, s *store.Store, projectID, repoID int32, inputs ReleaseInputs, releases []release.Release, entries []release.Placed, backports []release.Backport) error {
	var releaseRows, changeRows, backportRows [][]any
	for i, r := range releases {
		releaseRows = append(releaseRows, []any{repoID, release.Key(r.Version), r.Version, i, store.OrNull(r.Date.UTC()), r.URL, len(r.Entries)})
	}
	for i, e := range entries {
		changeRows = append(changeRows, []any{repoID, i, release.Key(e.Version), e.Version, string(e.Kind), store.Storable(e.Section), store.Storable(e.Component), store.Storable(e.Text),
			append([]int{}, e.Pulls...), append([]int{}, e.Mentions...), store.StorableList(e.Authors), e.Fixes, string(e.By)})
	}
	for _, b := range backports {
		backportRows = append(backportRows, []any{repoID, b.Pull, b.Original, string(b.By)})
	}
	return pgx.BeginFunc(ctx, s, func(tx pgx.Tx) error {
		for _, table := range []struct {
			name    string
			columns []string
			rows    [][]any
		}{
			{"releases", []string{"repo_id", "key", "version", "rank", "published", "url", "entries"}, releaseRows},
			{"changes", []string{"repo_id", "place", "key", "version", "kind", "section", "component", "text", "pulls", "mentions", "authors", "fixes", "evidence"}, changeRows},
			{"backports", []string{"repo_id", "pull", "original", "evidence"}, backportRows},
		} {
			if err := replaceRepoRows(ctx, tx, repoID, table.name, table.columns, table.rows); err != nil {
				return err
			}
		}
		return store.WriteSetting(ctx, tx, projectID, fmt.Sprint(ReleasesSetting, repoID), inputs)
	})
}

func replaceRepoRows(ctx context.Context, tx pgx.Tx, repoID int32, table string, columns []string, rows [][]any) error {
	fresh := "fresh_" + table
	if _, err := tx.Exec(ctx, `CREATE TEMPORARY TABLE `+fresh+` (LIKE `+table+`) ON COMMIT DROP`); err != nil {
		return err
	}
	if _, err := tx.CopyFrom(ctx, pgx.Identifier{fresh}, columns, pgx.CopyFromRows(rows)); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `DELETE FROM `+table+` t WHERE repo_id = $1 AND NOT EXISTS (SELECT FROM `+fresh+` f WHERE md5(f::text) = md5(t::text))`, repoID)
	if err == nil {
		_, err = tx.Exec(ctx, `INSERT INTO `+table+` TABLE `+fresh+` ON CONFLICT DO NOTHING`)
	}
	return err
}
