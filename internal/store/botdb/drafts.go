package botdb

import (
	"context"
	"encoding/hex"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Setup is how the bot last ran, for pages, replays and processes without the config file.
type Setup struct {
	Mode      bot.Mode   `json:"mode"`
	Repo      string     `json:"repo"`
	Policy    bot.Policy `json:"policy"`
	PublicURL string     `json:"public_url"`
}

const botSetting = "bot"

// SetSetup stores how the bot runs.
func SetSetup(ctx context.Context, s *store.Store, projectID int32, setup Setup) error {
	return store.WriteSetting(ctx, s, projectID, botSetting, setup)
}

// GetSetup is zero if the bot has never run.
func GetSetup(ctx context.Context, s *store.Store, projectID int32) (Setup, error) {
	return store.ReadSetting[Setup](ctx, s, projectID, botSetting)
}

const lastPassSetting = "bot_last_pass"

// SetLastPass stores how the bot's pass has ended.
func SetLastPass(ctx context.Context, s *store.Store, projectID int32, pass bot.LastPass) error {
	pass.Fault = store.Redacted(pass.Fault)
	return store.WriteSetting(ctx, s, projectID, lastPassSetting, pass)
}

// GetLastPass is zero if the bot has never ended a pass.
func GetLastPass(ctx context.Context, s *store.Store, projectID int32) (bot.LastPass, error) {
	return store.ReadSetting[bot.LastPass](ctx, s, projectID, lastPassSetting)
}

// Drafts returns the issues that the last plan would file and has not, in the order of filing.
func Drafts(ctx context.Context, s *store.Store, projectID int32) ([]bot.Draft, error) {
	return draftsWhere(ctx, s, projectID, `action = 'file'`)
}

// Upkeep returns what the last plan would write to issues that exist, and has not.
func Upkeep(ctx context.Context, s *store.Store, projectID int32) ([]bot.Draft, error) {
	return draftsWhere(ctx, s, projectID, `action <> 'file'`)
}

// issuesFirst orders Drafts and then Upkeep.
const issuesFirst = ` ORDER BY action <> 'file', rank`

// DraftOutlines lists Drafts and then Upkeep, with only the Action, ClusterID and Held of each.
func DraftOutlines(ctx context.Context, s *store.Store, projectID int32) ([]bot.Draft, error) {
	rows, _ := s.Query(ctx, `SELECT action, coalesce(cluster_id, 0), held FROM drafts WHERE project_id = $1`+issuesFirst, projectID)
	return store.Scan(rows, func(d *bot.Draft) []any { return []any{&d.Action, &d.ClusterID, &d.Held} })
}

// DraftsPage returns some of DraftOutlines in full.
func DraftsPage(ctx context.Context, s *store.Store, projectID int32, skip, limit int) ([]bot.Draft, error) {
	rows, _ := s.Query(ctx, `SELECT `+draftColumns+` FROM drafts WHERE project_id = $1`+issuesFirst+` OFFSET $2 LIMIT $3`, projectID, skip, limit)
	return pgx.CollectRows(rows, scanDraft)
}

// DraftOf is the one of Drafts that stands for a cluster, alone or with others, or nil.
func DraftOf(ctx context.Context, s *store.Store, projectID int32, clusterID int64) (*bot.Draft, error) {
	drafts, err := draftsWhere(ctx, s, projectID, `action = 'file' AND (cluster_id = $2 OR $2 = ANY(clusters))`, clusterID)
	if len(drafts) == 0 {
		return nil, err
	}
	return &drafts[0], err
}

func draftsWhere(ctx context.Context, s *store.Store, projectID int32, condition string, args ...any) ([]bot.Draft, error) {
	rows, _ := s.Query(ctx, `SELECT `+draftColumns+` FROM drafts WHERE project_id = $1 AND `+condition+` ORDER BY rank`, append([]any{projectID}, args...)...)
	return pgx.CollectRows(rows, scanDraft)
}

const draftColumns = `action, coalesce(cluster_id, 0), clusters, signatures, repo, issue_number, title, body, labels, reason, held, review`

func scanDraft(row pgx.CollectableRow) (d bot.Draft, err error) {
	var hashes [][]byte
	err = row.Scan(&d.Action, &d.ClusterID, &d.Clusters, &hashes, &d.Repo, &d.Issue, &d.Title, &d.Body, &d.Labels, &d.Reason, &d.Held, &d.Review)
	d.Signatures = lists.Map(hashes, hex.EncodeToString)
	return d, err
}

// ReplaceDrafts stores a plan's drafts. It logs those that are new, or are held for a new reason.
// Most plans repeat the last one, so a draft that is unchanged is not written again.
func ReplaceDrafts(ctx context.Context, s *store.Store, projectID int32, drafts []bot.Draft, now time.Time) error {
	stored, err := store.All[draftIdentity](ctx, s, `SELECT action, held, coalesce(cluster_id, 0), issue_number FROM drafts WHERE project_id = $1`, projectID)
	if err != nil {
		return err
	}
	logged := map[draftIdentity]bool{}
	for _, d := range stored {
		logged[d] = true
	}
	statements := store.LookUps()
	for i, d := range drafts {
		if !logged[draftIdentity{d.Action, store.Storable(d.Held), d.ClusterID, d.Issue}] {
			queueDraftLog(statements, projectID, d, now)
		}
		statements.Queue(`
			INSERT INTO drafts AS d (project_id, rank, cluster_id, signatures, repo, title, body, labels, reason, held, action, issue_number, review, clusters)
			VALUES ($1, $2, (SELECT id FROM clusters WHERE id = $3), `+signaturesFromHex("$4")+`, $5, $6, $7, $8, $9, $10, $11, $12, $13, coalesce($14::bigint[], '{}'))
			ON CONFLICT (project_id, rank) DO UPDATE SET cluster_id = excluded.cluster_id, signatures = excluded.signatures, repo = excluded.repo,
				title = excluded.title, body = excluded.body, labels = excluded.labels, reason = excluded.reason, held = excluded.held,
				action = excluded.action, issue_number = excluded.issue_number, review = excluded.review, clusters = excluded.clusters
			WHERE d IS DISTINCT FROM excluded`,
			projectID, i+1, d.ClusterID, d.Signatures, store.Storable(d.Repo), store.Storable(d.Title), store.Storable(d.Body),
			store.StorableList(d.Labels), store.Storable(d.Reason), store.Storable(d.Held), d.Action, d.Issue, d.Review, d.Clusters)
	}
	statements.Queue(`DELETE FROM drafts WHERE project_id = $1 AND rank > $2`, projectID, len(drafts))
	return s.SendBatch(ctx, statements).Close()
}

// DropDraft takes the draft of an issue that has just been filed off the pages, until the next plan.
func DropDraft(ctx context.Context, s *store.Store, projectID int32, clusters []int64) error {
	_, err := s.Exec(ctx, `DELETE FROM drafts WHERE project_id = $1 AND action = 'file' AND cluster_id = ANY($2)`, projectID, clusters)
	return err
}

// draftIdentity is what makes a draft worth a line of its own in the log.
type draftIdentity struct {
	Action    bot.Action
	Held      string
	ClusterID int64
	Issue     int
}

func queueDraftLog(statements *pgx.Batch, projectID int32, d bot.Draft, now time.Time) {
	outcome := bot.Held
	if d.Held == "" {
		outcome = bot.Drafted
	}
	statements.Queue(`
		INSERT INTO bot_log (project_id, at, action, outcome, signatures, title, reason, detail, issue_number, repo_id)
		VALUES ($1, $2, $3, $4, `+signaturesFromHex("$5")+`, $6, $7, $8, nullif($9::int, 0),
		        (SELECT id FROM repos WHERE $9 > 0 AND project_id = $1 AND name = $10 AND NOT superseded))`,
		projectID, now, d.Action, outcome, d.Signatures[:min(len(d.Signatures), 1)], store.Storable(d.Title), store.Storable(d.Reason), store.Storable(d.Held),
		d.Issue, store.Storable(d.Repo))
}

// ReviewDraft records that a maintainer has approved or dismissed a cluster's draft, or withdrawn that, and shows it on the draft
// until the next plan. It returns ErrNotFound if the cluster has no draft, unless there is a decision to withdraw.
func ReviewDraft(ctx context.Context, s *store.Store, projectID int32, clusterID int64, decision bot.Outcome, now time.Time) (draft bot.Draft, err error) {
	setup, err := GetSetup(ctx, s, projectID)
	if err != nil {
		return draft, err
	}
	cluster, err := clusterdb.GetCluster(ctx, s, projectID, clusterID)
	if err != nil {
		return draft, err
	}
	var review curation.Review
	var reviewed time.Time
	if decision != bot.Withdrawn {
		review, reviewed = curation.Review(decision), now
	}
	standing, held := bot.Reviewed(review, setup.Policy)
	err = s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `
			UPDATE drafts SET review = $3, held = CASE WHEN $4 <> '' OR held = ANY($5) THEN $4 ELSE held END
			WHERE project_id = $1 AND (cluster_id = $2 OR $2 = ANY(clusters) AND $6) AND review <> '' RETURNING `+draftColumns,
			projectID, clusterID, standing, held, bot.ReviewHolds, decision == bot.Withdrawn)
		if draft, err = pgx.CollectOneRow(rows, scanDraft); errors.Is(err, pgx.ErrNoRows) {
			if decision != bot.Withdrawn || cluster.Review == "" || cluster.ID != clusterID {
				return store.ErrNotFound
			}
			draft = bot.Draft{Action: bot.File, ClusterID: clusterID, Title: cluster.Title}
			draft.Signatures, err = store.Column[string](ctx, tx, `SELECT encode(hash, 'hex') FROM cluster_signatures WHERE cluster_id = $1`, clusterID)
		}
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `
			INSERT INTO bot_log (project_id, at, action, outcome, signatures, title, reason, detail)
			VALUES ($1, $2, 'file', $3, `+signaturesFromHex("$4")+`, $5, 'A maintainer decided.', '')`, projectID, now, decision, draft.Signatures, draft.Title)
		if err != nil {
			return err
		}
		if err := store.Audit(ctx, tx, projectID, store.ClusterChange("review_draft", clusterID, string(decision), draft.Clusters...)); err != nil {
			return err
		}
		return clusterdb.Decide(ctx, tx, projectID, append(draft.Clusters, clusterID), func(d *curation.Decisions) { d.Review, d.Reviewed = review, reviewed })
	})
	return draft, err
}

func signaturesFromHex(parameter string) string {
	return `ARRAY(SELECT decode(hash, 'hex') FROM unnest(` + parameter + `::text[]) AS hash)`
}
