package store

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Change is what the audit log keeps of a write. It quotes no failure, and no title made from one, which a deletion would have to clear.
type Change struct {
	// Action is a verb, such as "merge". It is stored, and programs filter by it.
	Action string
	// Target is what it was done to, such as "cluster 12". Detail may be empty.
	Target, Detail string
	// Clusters, and the issue of RepoID, show it on their pages.
	Clusters []int64
	RepoID   int32
	Issue    int
}

// UploadAction is the one action that machines take all day. An index of the table names it.
const UploadAction = "upload"

// ClusterChange is a change to a cluster, which concerns the others too.
func ClusterChange(action string, id int64, detail string, others ...int64) Change {
	return Change{Action: action, Target: ClusterNames(id), Detail: detail, Clusters: lists.AppendNew([]int64{id}, others...)}
}

// ClusterNames reads "cluster 3, cluster 7".
func ClusterNames(ids ...int64) string {
	return strings.Join(lists.Map(ids, func(id int64) string { return fmt.Sprint("cluster ", id) }), ", ")
}

// Audit records a change under the context's actor. It takes the transaction that makes the change, so that both are stored or neither.
// The project is 0 for a change that belongs to none.
func Audit(ctx context.Context, tx pgx.Tx, projectID int32, c Change) error {
	var statements pgx.Batch
	QueueAudit(ctx, &statements, projectID, c)
	return tx.SendBatch(ctx, &statements).Close()
}

// QueueAudit is Audit for a transaction that sends its statements together.
func QueueAudit(ctx context.Context, statements *pgx.Batch, projectID int32, c Change) {
	statements.Queue(`
		INSERT INTO audit (project_id, actor, action, target, detail, clusters, repo_id, issue_number)
		VALUES ($1, $2, $3, $4, $5, coalesce($6::bigint[], '{}'), $7, $8)`,
		OrNull(projectID), Storable(auth.ActorOf(ctx)), c.Action, Redacted(c.Target), Redacted(c.Detail), c.Clusters, OrNull(c.RepoID), OrNull(c.Issue))
}
