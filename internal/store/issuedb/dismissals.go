package issuedb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Dismissal is a suggestion that a triager has turned down: a label, or else an earlier issue as the original.
type Dismissal struct {
	Label    string
	Original int
}

func (d Dismissal) String() string {
	if d.Label != "" {
		return "the label " + d.Label
	}
	return fmt.Sprintf("#%d as the original", d.Original)
}

// Dismissals are those of one issue, oldest first.
type Dismissals []Dismissal

// HasLabel ignores case, as GitHub does.
func (all Dismissals) HasLabel(label string) bool {
	return slices.ContainsFunc(all, func(d Dismissal) bool { return strings.EqualFold(d.Label, label) })
}

// HasOriginal reports whether the issue was said to be no duplicate of another.
func (all Dismissals) HasOriginal(number int) bool {
	return slices.Contains(all, Dismissal{Original: number})
}

// Undismissed is true unless a triager has dismissed the likely duplicate d of the issue i.
const Undismissed = `NOT EXISTS (
	SELECT FROM dismissals x WHERE (x.repo_id, x.number) = (i.repo_id, i.number) AND x.original = (SELECT number FROM issues WHERE id = d.earlier_id))`

// DismissalsOf has the dismissals of issues by their Cursor.
func DismissalsOf(ctx context.Context, s *store.Store, issues ...Issue) (map[int64]Dismissals, error) {
	rows, _ := s.Query(ctx, `
		SELECT i.id, x.label, x.original FROM issues i JOIN dismissals x USING (repo_id, number) WHERE i.id = ANY($1) ORDER BY x.dismissed`,
		lists.Map(issues, func(issue Issue) int64 { return issue.Cursor }))
	found := map[int64]Dismissals{}
	var id int64
	var d Dismissal
	_, err := pgx.ForEachRow(rows, []any{&id, &d.Label, &d.Original}, func() error {
		found[id] = append(found[id], d)
		return nil
	})
	return found, err
}

// ErrNoSuggestion is for a Dismissal that names both a label and an original, or neither.
var ErrNoSuggestion = errors.New("name either a label of up to 50 characters or the number of an original")

// DismissalChange is Dismiss or Restore.
type DismissalChange func(ctx context.Context, s *store.Store, projectID int32, issue Issue, d Dismissal) error

// Dismiss stores and audits a dismissal, unless it is there.
func Dismiss(ctx context.Context, s *store.Store, projectID int32, issue Issue, d Dismissal) error {
	return changeDismissal(ctx, s, projectID, issue, d, "dismiss_suggestion", `
		INSERT INTO dismissals (repo_id, number, label, original) SELECT repo_id, number, $2, $3 FROM issues WHERE id = $1
		ON CONFLICT DO NOTHING RETURNING repo_id`)
}

// Restore undoes Dismiss.
func Restore(ctx context.Context, s *store.Store, projectID int32, issue Issue, d Dismissal) error {
	return changeDismissal(ctx, s, projectID, issue, d, "restore_suggestion", `
		DELETE FROM dismissals x USING issues i
		WHERE i.id = $1 AND (x.repo_id, x.number, lower(x.label), x.original) = (i.repo_id, i.number, lower($2), $3) RETURNING x.repo_id`)
}

func changeDismissal(ctx context.Context, s *store.Store, projectID int32, issue Issue, d Dismissal, action, statement string) error {
	if d.Label = strings.TrimSpace(d.Label); (d.Label == "") == (d.Original == 0) || utf8.RuneCountInString(d.Label) > ci.LongestLabel {
		return ErrNoSuggestion
	}
	return pgx.BeginFunc(ctx, s, func(tx pgx.Tx) error {
		changed, err := store.Column[int32](ctx, tx, statement, issue.Cursor, store.Redacted(d.Label), d.Original)
		if err != nil || len(changed) == 0 {
			return err
		}
		return store.Audit(ctx, tx, projectID, store.Change{Action: action, Target: issue.AuditTarget(), Detail: d.String(), RepoID: changed[0], Issue: issue.Number})
	})
}

// AuditTarget names the issue in the audit log.
func (i Issue) AuditTarget() string { return fmt.Sprintf("issue %s#%d", i.Repo, i.Number) }
