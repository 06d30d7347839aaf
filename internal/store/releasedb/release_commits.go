package releasedb

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/release"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Tag is a release on GitHub. ReadSince is the tag since which its commits are stored, or empty.
type Tag struct {
	Name, Target, ReadSince string
	Published               *time.Time
}

// Tags lists a repository's releases on GitHub, the latest first.
func Tags(ctx context.Context, s *store.Store, repoID int32) ([]Tag, error) {
	return store.All[Tag](ctx, s, `
		SELECT tag, g.target, coalesce(r.previous, ''), g.published FROM github_releases g LEFT JOIN release_ranges r USING (repo_id, tag)
		WHERE repo_id = $1 ORDER BY g.published DESC NULLS LAST, tag`, repoID)
}

// SaveReleaseCommits replaces the commits that a release has since the one before.
func SaveReleaseCommits(ctx context.Context, s *store.Store, repoID int32, previous, tag string, commits []release.Commit) error {
	return issuedb.WriteRepo(ctx, s, repoID, func(statements *pgx.Batch) {
		statements.Queue(`DELETE FROM release_ranges WHERE repo_id = $1 AND tag = $2`, repoID, tag)
		statements.Queue(`INSERT INTO release_ranges SELECT repo_id, tag, $3 FROM github_releases WHERE repo_id = $1 AND tag = $2`, repoID, tag, previous)
		statements.Queue(`
			INSERT INTO release_commits SELECT repo_id, tag, c."SHA", c."Merge", c."Pull", coalesce(c."Picked", '{}'), coalesce(c."Reverted", '{}'), c."Committed"
			FROM release_ranges, jsonb_to_recordset($3) AS c ("SHA" text, "Merge" text, "Pull" int, "Picked" text[], "Reverted" text[], "Committed" timestamptz)
			WHERE repo_id = $1 AND tag = $2`,
			repoID, tag, append([]release.Commit{}, commits...))
	})
}

// commitColumns are a release.Commit.
const commitColumns = `sha, merge, pull, picked, reverted, coalesce(committed, 'epoch')`

// ReleaseCommits returns what SaveReleaseCommits stored.
func ReleaseCommits(ctx context.Context, s *store.Store, repoID int32, tag string) ([]release.Commit, error) {
	return store.All[release.Commit](ctx, s, `SELECT `+commitColumns+` FROM release_commits WHERE repo_id = $1 AND tag = $2`, repoID, tag)
}

// PullsOfCommits finds the pull request behind each merge: by its commit, else by its subject, else by
// the commit that it was picked from. It also counts the merges that have none.
func PullsOfCommits(ctx context.Context, s *store.Store, repoID int32, commits []release.Commit) (numbers []int, unexplained int, err error) {
	merges := slices.DeleteFunc(append([]release.Commit{}, commits...), func(c release.Commit) bool { return c.SHA != c.Merge })
	found, err := store.Column[int](ctx, s, `
		SELECT coalesce((SELECT min(number) FROM pulls WHERE repo_id = $1 AND merge_commit = c."SHA" AND merged IS NOT NULL),
		                (SELECT number FROM issues WHERE repo_id = $1 AND number = c."Pull" AND pull_request),
		                (SELECT min(number) FROM pulls WHERE repo_id = $1 AND merge_commit = ANY(c."Picked") AND merged IS NOT NULL), 0)
		FROM jsonb_to_recordset($2) AS c ("SHA" text, "Pull" int, "Picked" text[])`, repoID, merges)
	numbers = slices.DeleteFunc(slices.Clone(found), func(n int) bool { return n == 0 })
	return numbers, len(found) - len(numbers), err
}

// PullsMerged lists those merged into a branch after one time, up to another, which may be nil for now.
func PullsMerged(ctx context.Context, s *store.Store, repoID int32, branch string, after time.Time, until *time.Time) ([]int, error) {
	return store.Column[int](ctx, s, `
		SELECT number FROM pulls WHERE repo_id = $1 AND base = $2 AND merged > $3 AND merged <= coalesce($4::timestamptz, 'infinity')`, repoID, store.Storable(branch), after, until)
}

// Shipped returns pull requests by number, with the originals of those that are backports.
func Shipped(ctx context.Context, s *store.Store, repoID int32, numbers []int) (shipped []release.Shipped, err error) {
	backports, err := store.All[release.Backport](ctx, s, `
		SELECT pull, original, evidence FROM backports WHERE repo_id = $1 AND pull = ANY($2) ORDER BY original`, repoID, numbers)
	if err != nil {
		return nil, err
	}
	all, originals := slices.Clone(numbers), map[int][]int{}
	for _, b := range backports {
		all, originals[b.Pull] = append(all, b.Original), append(originals[b.Pull], b.Original)
	}
	pulls, err := pullsNumbered(ctx, s, repoID, all)
	for _, number := range slices.Compact(slices.Sorted(slices.Values(numbers))) {
		one := release.Shipped{Pull: pulls[number].resolved(pulls)}
		one.Number = number
		for _, first := range originals[number] {
			original := pulls[first].resolved(pulls)
			original.Number = first
			one.Originals = append(one.Originals, original)
		}
		shipped = append(shipped, one)
	}
	return shipped, err
}

// KnownTests lists the tests that were broken or flaky on a branch at a time, in jobs that ran in the two weeks before.
// Runs that name no branch count for the main one.
func KnownTests(ctx context.Context, s *store.Store, projectID int32, branch string, isMain bool, at time.Time) ([]release.KnownTest, error) {
	return store.All[release.KnownTest](ctx, s, `
		SELECT s.state, t.name, array_agg(DISTINCT j.name) FROM histories h JOIN jobs j ON j.id = h.job_id
		JOIN states s ON s.history_id = h.id AND s.since <= $4 AND s.until > $4 AND s.state IN ('broken', 'flaky') JOIN tests t ON t.id = s.test_id AND NOT t.job_level
		WHERE h.project_id = $1 AND NOT h.presubmit AND (h.branch = $2 OR h.branch = '' AND $3)
		  AND EXISTS (SELECT FROM runs WHERE history_id = h.id AND started BETWEEN $5 AND $4)
		GROUP BY s.state, t.id ORDER BY s.state, t.name`, projectID, store.Storable(branch), isMain, at, at.Add(-historydb.DefaultWindow))
}

// TagNames lists the names of tags.
func TagNames(tags []Tag) []string {
	return lists.Map(tags, func(tag Tag) string { return tag.Name })
}
