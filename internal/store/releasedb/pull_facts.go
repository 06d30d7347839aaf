package releasedb

import (
	"cmp"
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/release"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

const (
	releaseMethodSetting = "release_method"
	// ReleasesSetting is followed by a repository's id.
	ReleasesSetting = "releases_of_"
)

// NoteReleaseMethod calls ForgetReleases if the way to read pull requests and changelogs has changed.
func NoteReleaseMethod(ctx context.Context, s *store.Store, projectID int32) error {
	now := issuedb.Fingerprint{Of: fmt.Sprint(release.Method)}
	last, err := store.ReadSetting[issuedb.Fingerprint](ctx, s, projectID, releaseMethodSetting)
	if err != nil || last == now {
		return err
	}
	if err := ForgetReleases(ctx, s, projectID); err != nil {
		return err
	}
	return store.WriteSetting(ctx, s, projectID, releaseMethodSetting, now)
}

// ForgetReleases has the next triage read every pull request and changelog again. What was derived stays until then.
func ForgetReleases(ctx context.Context, s *store.Store, projectID int32) error {
	_, err := s.Exec(ctx, `
		WITH forgotten AS (DELETE FROM project_settings WHERE project_id = $1 AND starts_with(name, $2))
		UPDATE issues SET read_revision = 0 WHERE read_revision <> 0 AND pull_request AND repo_id IN (SELECT id FROM repos WHERE project_id = $1)`,
		projectID, ReleasesSetting)
	return err
}

// PullThread is a stored pull request with its comments.
type PullThread struct {
	release.Thread
	id, revision int64
}

// UnreadPulls returns the next of a repository's pull requests that have changed since they were read, by number.
func UnreadPulls(ctx context.Context, s *store.Store, repoID int32, after, limit int) ([]PullThread, error) {
	rows, _ := s.Query(ctx, `
		SELECT `+issuedb.IssueColumns+`, i.revision FROM issues i JOIN repos r ON r.id = i.repo_id
		WHERE i.repo_id = $1 AND i.read_revision <> i.revision AND i.pull_request AND i.number > $2 ORDER BY i.number LIMIT $3`, repoID, after, limit)
	var ids []int64
	var numbers []int
	places := map[int]int{}
	threads, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (t PullThread, err error) {
		issue, err := issuedb.ScanIssue(row, &t.revision)
		t.Issue, t.Repo, t.id, places[issue.Number] = issue.Issue, issue.Repo, issue.Cursor, len(ids)
		ids, numbers = append(ids, issue.Cursor), append(numbers, issue.Number)
		return t, err
	})
	if err != nil || len(threads) == 0 {
		return nil, err
	}
	events, err := issuedb.RepoEvents(ctx, s, repoID, numbers...)
	if err != nil {
		return nil, err
	}
	for _, event := range events {
		threads[places[event.Number]].Events = append(threads[places[event.Number]].Events, event)
	}
	comments, err := issuedb.Comments(ctx, s, ids)
	for i := range threads {
		threads[i].Comments = comments[threads[i].id]
	}
	return threads, err
}

// SavePullFacts stores what was read from each thread. One that has changed meanwhile stays unread.
func SavePullFacts(ctx context.Context, s *store.Store, repoID int32, threads []PullThread, facts []release.PullFacts) error {
	return issuedb.WriteRepo(ctx, s, repoID, func(statements *pgx.Batch) {
		ids, revisions, numbers := make([]int64, len(threads)), make([]int64, len(threads)), make([]int, len(threads))
		for i, t := range threads {
			ids[i], revisions[i], numbers[i] = t.id, t.revision, t.Number
		}
		statements.Queue(`DELETE FROM pull_facts WHERE repo_id = $1 AND number = ANY($2)`, repoID, numbers)
		statements.Queue(`
			INSERT INTO pull_facts (repo_id, number, facts, prow, asks, picks)
			SELECT i.repo_id, i.number, f, f @> '{"Review": {"Prow": true}}', f ? 'Requests', f ?| '{PickOf,PickedCommits}'
			FROM jsonb_array_elements($2) WITH ORDINALITY AS given (f, place) JOIN issues i ON i.id = ($1::bigint[])[place]`, ids, facts)
		statements.Queue(`
			INSERT INTO pull_fixes (repo_id, number, issue_repo, issue_number)
			SELECT repo_id, number, lower(fixed->>'Repo'), (fixed->>'Number')::int FROM pull_facts, jsonb_array_elements(facts->'Fixes') fixed
			WHERE repo_id = $1 AND number = ANY($2) ON CONFLICT DO NOTHING`, repoID, numbers)
		statements.Queue(`
			UPDATE issues i SET read_revision = seen.revision FROM unnest($1::bigint[], $2::bigint[]) AS seen (id, revision)
			WHERE i.id = seen.id AND i.id IN (SELECT id FROM issues WHERE id = ANY($1) FOR NO KEY UPDATE SKIP LOCKED)`, ids, revisions)
	})
}

// Pull is a mirrored pull request.
type Pull struct {
	release.Pull
	Repo string
	// Prow means that its repository's reviews are given in Prow's commands.
	Prow    bool
	repoID  int32
	commits []string
}

// usesProw is true of the repository r if a third of its latest pull requests show Prow's commands, as a stray /lgtm proves nothing.
// Where GitHub's own reviews are not mirrored, any one will do.
const usesProw = `r.id IN (
	SELECT id FROM repos o WHERE EXISTS (SELECT FROM pull_facts WHERE repo_id = o.id AND prow) AND (o.github_id IS NULL OR (
		SELECT 3 * count(*) FILTER (WHERE prow) >= count(*) FROM (SELECT prow FROM pull_facts WHERE repo_id = o.id ORDER BY number DESC LIMIT 60) latest)))`

// pullsWhere lists those that a condition on i, r and p selects, by number.
func pullsWhere(ctx context.Context, s *store.Store, condition string, args ...any) ([]Pull, error) {
	rows, _ := s.Query(ctx, `
		SELECT r.id, r.name, `+usesProw+`,
		       i.number, i.title, coalesce(i.author, ''), coalesce(i.url, ''), i.state IS NOT DISTINCT FROM 'closed', i.created,
		       coalesce(p.merged, (SELECT min(created) FROM issue_events e WHERE (e.repo_id, e.number, e.kind) = (i.repo_id, i.number, 'merged') AND p.number IS NULL)),
		       coalesce(p.draft, false), coalesce(p.base, ''), array_remove(ARRAY[coalesce(p.merge_commit, ''), coalesce(p.head, '')], ''), coalesce(f.facts, '{}'),
		       p.reviews_read IS NOT NULL, p.requested, coalesce(p.head, ''), coalesce(p.decision, ''), (
		           SELECT jsonb_agg(jsonb_build_object('ID', github_id, 'Author', author, 'State', state, 'Commit', commit, 'Submitted', submitted, 'Counts', counts) ORDER BY submitted, github_id)
		           FROM pull_reviews v WHERE (v.repo_id, v.number) = (i.repo_id, i.number) AND p.reviews_read IS NOT NULL)
		FROM issues i JOIN repos r ON r.id = i.repo_id LEFT JOIN pulls p ON (p.repo_id, p.number) = (i.repo_id, i.number)
		LEFT JOIN pull_facts f ON (f.repo_id, f.number) = (i.repo_id, i.number)
		WHERE i.pull_request AND NOT r.superseded AND `+condition+` ORDER BY i.number, r.name`, args...)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (p Pull, err error) {
		var closed bool
		err = row.Scan(&p.repoID, &p.Repo, &p.Prow, &p.Number, &p.Title, &p.Author, &p.URL, &closed, store.UTC(&p.Created), store.UTC(&p.Merged), &p.Draft, &p.Base, &p.commits, &p.PullFacts,
			&p.Reviews.Known, &p.Reviews.Requested, &p.Reviews.Head, &p.Reviews.Decision, &p.Reviews.All)
		p.Base = cmp.Or(p.Base, p.Target)
		if p.State = release.Open; !p.Merged.IsZero() {
			p.State = release.Merged
		} else if closed {
			p.State = release.Closed
		}
		return p, err
	})
}

func pullsNumbered(ctx context.Context, s *store.Store, repoID int32, numbers []int) (map[int]Pull, error) {
	pulls, err := pullsWhere(ctx, s, `i.repo_id = $1 AND i.number = ANY($2)`, repoID, numbers)
	return lists.ByKey(pulls, func(p Pull) int { return p.Number }), err
}

// GetPull returns a mirrored pull request, or ErrNotFound.
func GetPull(ctx context.Context, s *store.Store, projectID int32, repo string, number int) (Pull, error) {
	pulls, err := pullsWhere(ctx, s, `r.project_id = $1 AND lower(r.name) = lower($2) AND i.number = $3::bigint`, projectID, store.Storable(repo), number)
	if err == nil && len(pulls) == 0 {
		err = store.ErrNotFound
	}
	if err != nil {
		return Pull{}, err
	}
	return pulls[0], nil
}

// OpenPulls lists the open pull requests of a repository, or with "" of all.
func OpenPulls(ctx context.Context, s *store.Store, projectID int32, repo string) ([]Pull, error) {
	return pullsWhere(ctx, s, `r.project_id = $1 AND lower($2) IN ('', lower(r.name)) AND i.state IS DISTINCT FROM 'closed'`, projectID, store.Storable(repo))

}
