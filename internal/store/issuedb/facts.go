package issuedb

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/util/lists"
)

const (
	triageSetting = "triage"
	// How issues were last read, and what was known of failures when they were last linked.
	readingSetting, linkingSetting = "triage_reading", "triage_linking"
)

// Fingerprint is a setting that is only ever compared.
type Fingerprint struct{ Of string }

// SetTriage replaces the project's forms, maintainers and queues.
func SetTriage(ctx context.Context, s *store.Store, projectID int32, settings triage.Settings) error {
	return store.WriteSetting(ctx, s, projectID, triageSetting, settings)
}

// TriageSettings returns what SetTriage stored.
func TriageSettings(ctx context.Context, s *store.Store, projectID int32) (triage.Settings, error) {
	return store.ReadSetting[triage.Settings](ctx, s, projectID, triageSetting)
}

// NoteReading marks every issue as unread if the way to read them has changed.
func NoteReading(ctx context.Context, s *store.Store, projectID int32, settings triage.Settings) error {
	reading := Fingerprint{fmt.Sprintf("%d %q %q", triage.Version, settings.Forms, settings.Maintainers)}
	last, err := store.ReadSetting[Fingerprint](ctx, s, projectID, readingSetting)
	if err != nil || last == reading {
		return err
	}
	return pgx.BeginFunc(ctx, s, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `
			UPDATE issues SET read_revision = 0 WHERE read_revision <> 0 AND NOT pull_request AND repo_id IN (SELECT id FROM repos WHERE project_id = $1)`, projectID)
		if err != nil {
			return err
		}
		return store.WriteSetting(ctx, tx, projectID, readingSetting, reading)
	})
}

// Thread is a stored issue with its comments.
type Thread struct {
	triage.Thread
	id, revision int64
}

const (
	lastChange = `coalesce(i.updated, i.created, '-infinity')`
	// commentsKnown is true if all comments of the issue i, in the repository r, are stored. Its count tells, unless the mirror
	// has found that GitHub counts some that it hides. Without a count, an export that has any of its comments has them all.
	commentsKnown = `(i.swept IS NOT NULL AND i.comments_checked OR (
		SELECT coalesce(count(*) >= i.comment_count, count(*) > 0 OR ` + lastChange + ` <= r.comments_exported, false)
		FROM comments c WHERE (c.repo_id, c.number) = (i.repo_id, i.number)))`
)

// UnreadThreads returns some of the issues that have changed since their facts were read.
func UnreadThreads(ctx context.Context, s *store.Store, projectID int32, limit int) ([]Thread, error) {
	return unreadThreads(ctx, s, `r.project_id = $1 LIMIT $2`, projectID, limit)
}

// UnreadThread is UnreadThreads for one issue.
func UnreadThread(ctx context.Context, s *store.Store, issue Issue) ([]Thread, error) {
	return unreadThreads(ctx, s, `i.id = $1`, issue.Cursor)
}

func unreadThreads(ctx context.Context, s *store.Store, condition string, args ...any) ([]Thread, error) {
	rows, _ := s.Query(ctx, `
		SELECT `+IssueColumns+`, i.revision, i.labels IS NOT NULL, i.assignees IS NOT NULL, i.swept IS NOT NULL, NOT `+commentsKnown+`
		FROM issues i JOIN repos r ON r.id = i.repo_id
		WHERE i.read_revision <> i.revision AND NOT i.pull_request AND `+condition, args...)
	var ids []int64
	threads, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (t Thread, err error) {
		issue, err := ScanIssue(row, &t.revision, &t.LabelsKnown, &t.AssigneesKnown, &t.Mirrored, &t.CommentsMissing)
		t.Issue, t.id, ids = issue.Issue, issue.Cursor, append(ids, issue.Cursor)
		return t, err
	})
	if err != nil || len(threads) == 0 {
		return nil, err
	}
	comments, err := Comments(ctx, s, ids)
	for i := range threads {
		threads[i].Comments = comments[threads[i].id]
	}
	return threads, err
}

// Comments returns the comments of issues or pull requests, oldest first, by their Cursor.
func Comments(ctx context.Context, s *store.Store, issueIDs []int64) (map[int64][]ci.Comment, error) {
	rows, _ := s.Query(ctx, `
		SELECT i.id, c.github_id, c.number, coalesce(c.author_id, 0), coalesce(c.author, ''), coalesce(c.association, ''), c.body, c.created, c.updated, coalesce(c.url, '')
		FROM issues i JOIN comments c USING (repo_id, number) WHERE i.id = ANY($1) ORDER BY c.created, c.github_id`, issueIDs)
	comments := map[int64][]ci.Comment{}
	var issueID int64
	var c ci.Comment
	_, err := pgx.ForEachRow(rows, []any{&issueID, &c.ID, &c.Number, &c.Author.ID, &c.Author.Login, &c.Association, &c.Body, store.UTC(&c.Created), store.UTC(&c.Updated), &c.URL}, func() error {
		comments[issueID] = append(comments[issueID], c)
		return nil
	})
	return comments, err
}

// SaveFacts stores what was read from each thread. One that has changed meanwhile stays unread.
func SaveFacts(ctx context.Context, s *store.Store, threads []Thread, facts []triage.Facts) error {
	var rows columns
	ids, revisions := make([]int64, len(threads)), make([]int64, len(threads))
	for i, f := range facts {
		ids[i], revisions[i] = threads[i].id, threads[i].revision
		var kind *string
		if f.Form != nil {
			kind = &f.Form.Kind
		}
		var clues *triage.Clues
		if !f.Clues.IsEmpty() {
			clues = &f.Clues
		}
		rows.add(ids[i], f.Form, kind, store.StorableList(triage.ResolveJobs(f.Clues.Jobs, nil)), store.StorableList(f.Clues.Tests), store.StorableList(f.Labels),
			store.StorableList(f.Assignees), store.StorableList(f.Owners), f.Triaged, f.Waiting, store.OrNull(f.Responded), store.OrNull(f.Active), clues,
			append([]triage.Gap{}, f.Unknown...), f.Answered, store.OrNull(f.DuplicateOf))
	}
	statements := store.LookUps()
	rows.queue(statements, `
		INSERT INTO issue_facts AS f (issue_id, form, form_kind, jobs, tests, labels, assignees, owners, triaged, waiting, responded, active, clues, unlinked,
		                              unknown, answered, duplicate_of)
		SELECT issue_id, form, kind, `+textList("jobs")+`, `+textList("tests")+`, `+textList("labels")+`, `+textList("assignees")+`, `+textList("owners")+`,
		       triaged, waiting, responded, active, clues, clues IS NOT NULL, `+textList("unknown")+`, answered, duplicate_of
		FROM unnest($1::bigint[], $2::jsonb[], $3::text[], $4::jsonb[], $5::jsonb[], $6::jsonb[], $7::jsonb[], $8::jsonb[], $9::bool[], $10::text[],
		            $11::timestamptz[], $12::timestamptz[], $13::jsonb[], $14::jsonb[], $15::bool[], $16::int[])
			AS read (issue_id, form, kind, jobs, tests, labels, assignees, owners, triaged, waiting, responded, active, clues, unknown, answered, duplicate_of),
			LATERAL (SELECT FROM issues WHERE id = read.issue_id OFFSET 0) still_there
		ON CONFLICT (issue_id) DO UPDATE
		SET (form, form_kind, jobs, tests, labels, assignees, owners, triaged, waiting, responded, active, clues, unknown, answered, duplicate_of)
		  = (SELECT form, form_kind, jobs, tests, labels, assignees, owners, triaged, waiting, responded, active, clues, unknown, answered, duplicate_of FROM (SELECT excluded.*) read),
		    unlinked = excluded.unlinked OR f.clues IS NOT NULL OR f.course <> ''`)
	if err := s.SendBatch(ctx, statements).Close(); err != nil {
		return err
	}
	// It never waits for the mirror, which may hold these rows in another order. Those are read again.
	_, err := s.Exec(ctx, `
		UPDATE issues i SET read_revision = seen.revision FROM unnest($1::bigint[], $2::bigint[]) AS seen (id, revision)
		WHERE i.id = seen.id AND i.id IN (SELECT id FROM issues WHERE id = ANY($1) FOR NO KEY UPDATE SKIP LOCKED)`, ids, revisions)
	return err
}

// IssueFacts are what was read from an issue, and what linking made of it.
type IssueFacts struct {
	// Form has its jobs under their stable names, where those are known. It may be nil.
	Form                            *triage.Form
	Labels, Assignees, Owners, Jobs []string
	Waiting                         string
	Umbrella                        bool
	Course                          triage.Course
	LastFailure, Active             *time.Time
	Unknown                         []triage.Gap
}

// Lacks reports whether a fact cannot be told.
func (f IssueFacts) Lacks(gap triage.Gap) bool { return slices.Contains(f.Unknown, gap) }

// FactsOf returns the facts of issues by their Cursor. One that is not read yet has none.
func FactsOf(ctx context.Context, s *store.Store, projectID int32, issues []Issue) (map[int64]IssueFacts, error) {
	type row struct {
		ID int64
		IssueFacts
	}
	ids := lists.Map(issues, func(issue Issue) int64 { return issue.Cursor })
	rows, err := store.All[row](ctx, s, `
		SELECT issue_id, form, labels, assignees, owners, linked_jobs, waiting, umbrella, course, last_failure, active, unknown
		FROM issue_facts WHERE issue_id = ANY($1)`, ids)
	var stable map[string]string
	if err == nil && slices.ContainsFunc(rows, func(r row) bool { return r.Form != nil }) {
		stable, err = stableJobNames(ctx, s, projectID)
	}
	facts := map[int64]IssueFacts{}
	for _, r := range rows {
		if r.Form != nil {
			r.Form.Jobs = triage.ResolveJobs(r.Form.Jobs, stable)
		}
		facts[r.ID] = r.IssueFacts
	}
	return facts, err
}

// stableJobNames also knows the tabs of jobs that job YAML declares and that have no run here.
func stableJobNames(ctx context.Context, s *store.Store, projectID int32) (map[string]string, error) {
	return store.Map[string, string](ctx, s, `
		(SELECT alias, min(b.ci_job) FROM `+historydb.EffectiveBoards+` b
		 CROSS JOIN LATERAL (SELECT b.tab UNION SELECT d || '#' || b.tab FROM unnest(b.dashboards) d) aliases (alias)
		 WHERE b.tab <> '' GROUP BY 1 HAVING min(b.ci_job) = max(b.ci_job))
		UNION ALL SELECT n.name, j.name FROM job_names n JOIN jobs j ON j.id = n.job_id WHERE n.project_id = $1`, projectID)
}

// IssueByNumber returns an issue or a pull request, or ErrNotFound.
func IssueByNumber(ctx context.Context, s *store.Store, projectID int32, repo string, number int) (Issue, error) {
	issues, err := SelectIssues(ctx, s, `
		FROM issues i JOIN repos r ON r.id = i.repo_id
		WHERE r.project_id = $1 AND NOT r.superseded AND lower(r.name) = lower($2) AND i.number = $3::bigint`, projectID, store.Storable(repo), number)
	if err == nil && len(issues) == 0 {
		err = store.ErrNotFound
	}
	if err != nil {
		return Issue{}, err
	}
	return issues[0], nil
}
