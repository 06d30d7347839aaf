package clusterdb

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/layout"
)

// NeedsReclustering reports whether an earlier algorithm made some of the project's signatures.
func NeedsReclustering(ctx context.Context, s *store.Store, projectID int32) (bool, error) {
	return store.Value[bool](ctx, s, `SELECT EXISTS (SELECT FROM signatures WHERE project_id = $1 AND version < $2 AND NOT retired)`,
		projectID, cluster.Version)
}

// Resign gives the next batch of failures after an id their signatures by the present algorithm, and
// returns the last one's id, or 0 if none was left. Until FinishReclustering, each new signature
// stays in the cluster of its first failure, so pages go on working.
func Resign(ctx context.Context, s *store.Store, projectID int32, after int64) (last int64, err error) {
	err = s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error {
		stale, err := ScanFailures(ctx, tx, `f.project_id = @project AND s.version < @version`,
			pgx.NamedArgs{"project": projectID, "version": cluster.Version, "after": after})
		if err != nil || len(stale) == 0 {
			return err
		}
		signed, failures := make([]layout.Failure, len(stale)), make([]failureToSign, len(stale))
		for i, f := range stale {
			test := ci.TestFamily(f.Suite, f.Test)
			failures[i] = failureToSign{test: test, text: f.Text, started: f.Started, hash: cluster.HashOf(test, f.Text), into: &signed[i]}
		}
		signatures := NewSignatureIDs(projectID, s.NamesOf(projectID))
		if err := signatures.resolve(ctx, tx, failures); err != nil {
			return err
		}
		ids, was, is, texts := make([]int64, len(stale)), make([]int64, len(stale)), make([]int64, len(stale)), make([][]byte, len(stale))
		for i, f := range stale {
			ids[i], was[i], is[i], texts[i], last = f.ID, f.SignatureID, signed[i].Signature, signed[i].Text, f.ID
		}
		hashes, err := store.Map[int64, string](ctx, tx, `SELECT id, encode(hash, 'hex') FROM signatures WHERE id = ANY($1)`, is)
		if err != nil {
			return err
		}
		moved := moves{}
		for i, f := range stale {
			moved.add(f.part(), part{hashes[is[i]], f.RuleID})
		}
		if err := followWithIssues(ctx, tx, projectID, moved); err != nil {
			return err
		}
		book, err := openDecisions(ctx, tx, projectID)
		if err != nil {
			return err
		}
		err = book.carry(ctx, moved, func() error {
			_, err := tx.Exec(ctx, moveToNewSignatures, projectID, ids, was, is, texts)
			return err
		})
		if err != nil {
			return err
		}
		return book.saveRegrouping(ctx)
	})
	return last, err
}

// followWithIssues adds the new hashes of claimed failures to the bot's issues about them.
// An old hash only follows them to their signature's cluster, and not to their rule's.
func followWithIssues(ctx context.Context, tx pgx.Tx, projectID int32, moved moves) error {
	var statements pgx.Batch
	for to, from := range moved {
		if to.Rule != 0 {
			statements.Queue(`
				UPDATE bot_log SET signatures = signatures || decode($2, 'hex') WHERE project_id = $1 AND key IS NOT NULL AND action = 'file'
				AND signatures && ARRAY(SELECT decode(hash, 'hex') FROM unnest($3::text[]) hash) AND decode($2, 'hex') <> ALL(signatures)`,
				projectID, to.Hash, lists.Map(from, func(p part) string { return p.Hash }))
		}
	}
	return tx.SendBatch(ctx, &statements).Close()
}

const moveToNewSignatures = `
	WITH moved AS (
		SELECT * FROM unnest($2::bigint[], $3::bigint[], $4::bigint[], $5::bytea[]) AS m (id, old_signature, new_signature, text)
	), counted AS (
		INSERT INTO resignings AS r SELECT $1, old_signature, new_signature, count(*) FROM moved GROUP BY 2, 3
		ON CONFLICT (project_id, old_signature, new_signature) DO UPDATE SET failures = r.failures + excluded.failures
	), housed AS (
		UPDATE signatures s SET cluster_id = old.cluster_id, origin_id = old.origin_id, reason = old.reason
		FROM moved JOIN signatures old ON old.id = moved.old_signature WHERE s.id = moved.new_signature AND s.cluster_id IS NULL
	)
	UPDATE attempts a SET signature_id = moved.new_signature, text = moved.text FROM moved WHERE a.id = moved.id`

// Regrouped is the present algorithm's decision on a signature during re-clustering.
type Regrouped struct {
	ID, Position int64
	Leader       cluster.Hash
	Reason       string
}

// FinishReclustering puts the regrouped signatures in their clusters, hands each old id to the
// cluster that took most of its failures, and retires the old signatures, all at once.
func FinishReclustering(ctx context.Context, s *store.Store, projectID int32, regrouped []Regrouped) error {
	return s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error { return finishReclustering(ctx, tx, projectID, regrouped) })
}

func finishReclustering(ctx context.Context, tx pgx.Tx, projectID int32, regrouped []Regrouped) error {
	leaders, err := recordOrder(ctx, tx, projectID, regrouped)
	if err != nil {
		return err
	}
	flows, err := store.All[curation.Move](ctx, tx, `
		SELECT c.id, c.curated, r.new_signature, r.failures
		FROM resignings r JOIN signatures old ON old.id = r.old_signature JOIN clusters c ON c.id = old.cluster_id
		WHERE r.project_id = $1`, projectID)
	if err != nil {
		return err
	}
	// Nobody can be asked about a conflict here, so the clusters that people have decided on keep their members.
	decided, err := decidedClusters(ctx, tx, projectID)
	if err != nil {
		return err
	}
	succession := curation.Succeed(leaders, flows, decided)
	founded, err := rehouse(ctx, tx, projectID, regrouped, leaders, succession)
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `
		UPDATE signatures s SET curated = true FROM resignings r JOIN signatures old ON old.id = r.old_signature
		WHERE r.project_id = $1 AND s.id = r.new_signature AND old.curated AND NOT s.curated`, projectID)
	if err != nil {
		return err
	}
	if err := retireSignatures(ctx, tx, projectID); err != nil {
		return err
	}
	for _, gone := range slices.Sorted(maps.Keys(succession.Successors)) {
		successor := succession.Successors[gone]
		if err := succeedCluster(ctx, tx, gone, cmp.Or(founded[successor], successor)); err != nil {
			return err
		}
	}
	_, err = tx.Exec(ctx, `
		WITH strayed AS (
			UPDATE signatures s SET origin_id = NULL FROM clusters c WHERE s.project_id = $1 AND c.id = s.origin_id AND c.successor_id IS DISTINCT FROM s.cluster_id)
		UPDATE histories SET verdict_version = 0 WHERE project_id = $1 AND presubmit`, projectID)
	if err != nil {
		return err
	}
	if err := retitleKept(ctx, tx, slices.Collect(maps.Keys(succession.Kept))); err != nil {
		return err
	}
	return settleRegrouping(ctx, tx, projectID)
}

// retitleKept words each cluster that has kept its signatures after the first of its own, unless it is a rule's.
func retitleKept(ctx context.Context, tx pgx.Tx, kept []int64) error {
	firsts, err := store.Map[int64, int64](ctx, tx, `
		SELECT DISTINCT ON (cluster_id) cluster_id, id FROM signatures s WHERE id = ANY($1)
		AND NOT EXISTS (SELECT FROM rules WHERE cluster_id = s.cluster_id AND named_cluster = 0 AND origin_id IS NULL)
		AND (origin_id IS NULL OR NOT EXISTS (SELECT FROM signatures WHERE cluster_id = s.cluster_id AND origin_id IS NULL))
		ORDER BY cluster_id, origin_id IS NOT NULL, placed`, kept)
	if err != nil {
		return err
	}
	for id, signatureID := range firsts {
		if err := retitleCluster(ctx, tx, id, signatureID); err != nil {
			return err
		}
	}
	return nil
}

// recordOrder stores the order of placing, and returns each placed signature's leader by id.
func recordOrder(ctx context.Context, tx pgx.Tx, projectID int32, regrouped []Regrouped) (map[int64]int64, error) {
	ids, positions, hashes := make([]int64, len(regrouped)), make([]int64, len(regrouped)), make([][]byte, len(regrouped))
	for i, r := range regrouped {
		ids[i], positions[i], hashes[i] = r.ID, r.Position, r.Leader[:]
	}
	_, err := tx.Exec(ctx, `
		UPDATE signatures s SET placed = r.placed, leader = r.leader
		FROM unnest($1::bigint[], $2::bigint[], $3::bytea[]) AS r (id, placed, leader) WHERE s.id = r.id`, ids, positions, hashes)
	if err != nil {
		return nil, err
	}
	return store.Map[int64, int64](ctx, tx, `
		SELECT s.id, l.id FROM signatures s JOIN signatures l ON (l.project_id, l.hash, l.version) = (s.project_id, s.leader, s.version)
		WHERE s.project_id = $1 AND s.version = $2`, projectID, cluster.Version)
}

// movedByAPerson matches the reasons that a merge, its undoing and a split give a signature.
const movedByAPerson = `^(Its cluster, |Its merge into |A person split )`

// rehouse moves the regrouped signatures to their homes. It returns the clusters that it founded,
// by the negative ids that stood for them.
func rehouse(ctx context.Context, tx pgx.Tx, projectID int32, regrouped []Regrouped, leaders map[int64]int64, succession curation.Succession) (map[int64]int64, error) {
	founded := map[int64]int64{}
	ids, homes, reasons := make([]int64, len(regrouped)), make([]int64, len(regrouped)), make([]*string, len(regrouped))
	moved, err := store.Column[int64](ctx, tx, `SELECT id FROM signatures WHERE project_id = $1 AND reason ~ $2 ORDER BY id`, projectID, movedByAPerson)
	if err != nil {
		return nil, err
	}
	for i, r := range regrouped {
		home := succession.Homes[r.ID]
		switch {
		case home < 0 && founded[home] == 0:
			founded[home], err = foundCluster(ctx, tx, projectID, -home)
		case leaders[r.ID] == r.ID && !succession.Kept[r.ID]:
			err = retitleCluster(ctx, tx, home, r.ID)
		}
		if err != nil {
			return nil, err
		}
		// The algorithm's reason holds for a kept signature too, if it is with its leader and nobody has moved it.
		agrees := succession.Homes[leaders[r.ID]] == home && !lists.Has(moved, r.ID)
		if ids[i], homes[i] = r.ID, cmp.Or(founded[home], home); !succession.Kept[r.ID] || agrees {
			reasons[i] = store.OrNull(store.Storable(r.Reason))
		}
	}
	_, err = tx.Exec(ctx, `
		UPDATE signatures s SET cluster_id = r.home, reason = coalesce(r.reason, s.reason)
		FROM unnest($1::bigint[], $2::bigint[], $3::text[]) AS r (id, home, reason) WHERE s.id = r.id`, ids, homes, reasons)
	return founded, err
}

// retireSignatures sends each old signature after most of its failures, so that the issue that
// carries its hash follows them.
func retireSignatures(ctx context.Context, tx pgx.Tx, projectID int32) error {
	_, err := tx.Exec(ctx, `
		WITH done AS (DELETE FROM resignings WHERE project_id = $1 RETURNING *),
		     heirs AS (SELECT DISTINCT ON (old_signature) old_signature, cluster_id FROM done JOIN signatures ON id = new_signature
		               ORDER BY old_signature, failures DESC, id)
		UPDATE signatures s SET retired = true, cluster_id = coalesce(heirs.cluster_id, s.cluster_id)
		FROM signatures old LEFT JOIN heirs ON heirs.old_signature = old.id
		WHERE s.id = old.id AND old.project_id = $1 AND old.version < $2 AND NOT old.retired
		  AND NOT EXISTS (SELECT FROM attempts WHERE signature_id = old.id AND status = 2)`, projectID, cluster.Version)
	return err
}

// Regroup is FinishReclustering for signatures that the same algorithm has placed again.
func Regroup(ctx context.Context, s *store.Store, projectID int32, regrouped []Regrouped) error {
	return s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error {
		// Counting each signature once more gives a cluster whose failures have expired a claim to its id.
		_, err := tx.Exec(ctx, `
			INSERT INTO resignings SELECT project_id, id, id, 1 + (SELECT count(*) FROM attempts WHERE signature_id = s.id AND status = 2)
			FROM signatures s WHERE project_id = $1 AND version = $2 AND placed IS NOT NULL`, projectID, cluster.Version)
		if err != nil {
			return err
		}
		if err := finishReclustering(ctx, tx, projectID, regrouped); err != nil {
			return err
		}
		return store.InvalidateCachedIDs(ctx, tx, projectID)
	})
}
