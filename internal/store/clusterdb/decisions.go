package clusterdb

import (
	"context"
	"encoding/hex"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// part is the failures of one signature that one rule claims, or with 0 that none does. A part is never spread over
// clusters, so decisions are stored by part. Merges and splits move whole parts, and only rules and a new algorithm
// move failures from one part to another.
type part struct {
	// Hash is in hex. It is empty for the part that stands for a rule itself.
	Hash string
	Rule int32
}

// decisionBook is all of a project's decisions, for a transaction that changes its results.
type decisionBook struct {
	db        store.Querier
	projectID int32
	of        map[part]curation.Decisions
	changed   map[part]bool
}

func openDecisions(ctx context.Context, db store.Querier, projectID int32) (*decisionBook, error) {
	b := &decisionBook{db, projectID, map[part]curation.Decisions{}, map[part]bool{}}
	rows, _ := db.Query(ctx, `
		SELECT encode(hash, 'hex'), rule_id, muted_until, review, reviewed, confirmed, rejected FROM decisions WHERE project_id = $1`, projectID)
	var p part
	var d curation.Decisions
	_, err := pgx.ForEachRow(rows, []any{&p.Hash, &p.Rule, store.UTC(&d.MutedUntil), &d.Review, store.UTC(&d.Reviewed), &d.Confirmed, &d.Rejected}, func() error {
		b.of[p], d = d, curation.Decisions{}
		return nil
	})
	return b, err
}

func (b *decisionBook) set(p part, d curation.Decisions) {
	if _, had := b.of[p]; !d.IsZero() {
		b.of[p], b.changed[p] = d, true
	} else if had {
		delete(b.of, p)
		b.changed[p] = true
	}
}

// parts lists the parts of each of some clusters.
func (b *decisionBook) parts(ctx context.Context, clusterIDs []int64) (map[int64][]part, error) {
	rows, _ := b.db.Query(ctx, `SELECT cluster_id, encode(hash, 'hex'), rule_id FROM cluster_parts WHERE cluster_id = ANY($1)`, clusterIDs)
	parts := map[int64][]part{}
	var id int64
	var p part
	_, err := pgx.ForEachRow(rows, []any{&id, &p.Hash, &p.Rule}, func() error {
		parts[id] = append(parts[id], p)
		return nil
	})
	return parts, err
}

func (b *decisionBook) join(parts []part) curation.Decisions {
	return curation.Join(lists.Map(parts, func(p part) curation.Decisions { return b.of[p] })...)
}

// occupied picks the parts that have a failure.
func (b *decisionBook) occupied(ctx context.Context, parts []part) (map[part]bool, error) {
	found, err := store.All[part](ctx, b.db, `
		SELECT * FROM unnest($2::text[], $3::int[]) p (hash, rule_id) WHERE EXISTS (
			SELECT FROM signatures s JOIN attempts a ON a.signature_id = s.id
			WHERE s.project_id = $1 AND s.hash = decode(p.hash, 'hex') AND a.status = 2 AND coalesce(a.rule_id, 0) = p.rule_id)`,
		b.projectID, lists.Map(parts, func(p part) string { return p.Hash }), lists.Map(parts, func(p part) int32 { return p.Rule }))
	occupied := map[part]bool{}
	for _, p := range found {
		occupied[p] = true
	}
	return occupied, err
}

// moves has, for each part that failures go to, the parts that they come from.
type moves map[part][]part

func (m moves) add(from, to part) {
	if from != to {
		m[to] = lists.AppendNew(m[to], from)
	}
}

// carry calls move, which moves failures between parts, and has their decisions go with them.
func (b *decisionBook) carry(ctx context.Context, m moves, move func() error) error {
	if len(b.of) == 0 || len(m) == 0 {
		return move()
	}
	occupied, err := b.occupied(ctx, slices.Collect(maps.Keys(m)))
	if err != nil {
		return err
	}
	var left []part
	arrived := map[part]curation.Decisions{}
	for to, from := range m {
		// A signature that a rule has emptied keeps its decisions, for the failures that the rule may not claim.
		left = append(left, slices.DeleteFunc(slices.Clone(from), func(p part) bool { return p.Rule == 0 && p.Hash == to.Hash })...)
		if arrived[to] = b.join(from); occupied[to] {
			arrived[to] = curation.Join(arrived[to], b.of[to])
		}
	}
	if err := move(); err != nil {
		return err
	}
	for to, d := range arrived {
		b.set(to, d)
	}
	occupied, err = b.occupied(ctx, left)
	for _, p := range left {
		if !occupied[p] {
			b.set(p, curation.Decisions{})
		}
	}
	return err
}

// inherit gives a new part the decisions on the failures that it comes to be with, unless it has been decided on before.
func (b *decisionBook) inherit(p part, d curation.Decisions) {
	if _, decided := b.of[p]; !decided {
		b.set(p, d)
	}
}

// admit has those of some parts that have no failure yet inherit from the cluster that each is in.
func (b *decisionBook) admit(ctx context.Context, clusters map[part]int64) error {
	if len(b.of) == 0 || len(clusters) == 0 {
		return nil
	}
	occupied, err := b.occupied(ctx, slices.Collect(maps.Keys(clusters)))
	if err != nil {
		return err
	}
	decisions, err := ClusterDecisions(ctx, b.db, b.projectID)
	for p, id := range clusters {
		if !occupied[p] {
			b.inherit(p, decisions[id])
		}
	}
	return err
}

func (b *decisionBook) write(ctx context.Context) error {
	var statements pgx.Batch
	for p := range b.changed {
		hash, _ := hex.DecodeString(p.Hash)
		statements.Queue(`DELETE FROM decisions WHERE (project_id, hash, rule_id) = ($1, $2, $3)`, b.projectID, hash, p.Rule)
		if d, decided := b.of[p]; decided {
			statements.Queue(`INSERT INTO decisions VALUES ($1, $2, $3, $4, $5, $6, coalesce($7::bigint[], '{}'), coalesce($8::bigint[], '{}'))`,
				b.projectID, hash, p.Rule, store.OrNull(d.MutedUntil), d.Review, store.OrNull(d.Reviewed), d.Confirmed, d.Rejected)
		}
	}
	clear(b.changed)
	return b.db.SendBatch(ctx, &statements).Close()
}

// save stores the changes, and sums up each cluster's decisions where lists, queues and the bot read them.
func (b *decisionBook) save(ctx context.Context) error {
	if len(b.of)+len(b.changed) == 0 {
		return nil
	}
	if err := b.write(ctx); err != nil {
		return err
	}
	was, err := ClusterDecisions(ctx, b.db, b.projectID)
	if err != nil {
		return err
	}
	ids, err := store.Column[int64](ctx, b.db, `
		SELECT s.cluster_id FROM decisions d JOIN signatures s USING (project_id, hash) WHERE d.project_id = $1 AND d.rule_id = 0 AND s.cluster_id IS NOT NULL
		UNION SELECT r.cluster_id FROM decisions d JOIN rules r ON r.id = d.rule_id WHERE d.project_id = $1`, b.projectID)
	if err != nil {
		return err
	}
	ids = lists.SortedSet(slices.AppendSeq(ids, maps.Keys(was)))
	parts, err := b.parts(ctx, ids)
	if err != nil {
		return err
	}
	var statements pgx.Batch
	for _, id := range ids {
		queueSummary(&statements, id, was[id], b.join(parts[id]))
	}
	return b.db.SendBatch(ctx, &statements).Close()
}

// queueSummary changes what is stored of a cluster's decisions as a whole.
func queueSummary(statements *pgx.Batch, id int64, was, is curation.Decisions) {
	if !was.MutedUntil.Equal(is.MutedUntil) || was.Review != is.Review || !was.Reviewed.Equal(is.Reviewed) {
		statements.Queue(`UPDATE clusters SET (muted_until, review, reviewed) = ($2, $3, $4) WHERE id = $1`, id, store.OrNull(is.MutedUntil), is.Review, store.OrNull(is.Reviewed))
	}
	if slices.Equal(was.Confirmed, is.Confirmed) && slices.Equal(was.Rejected, is.Rejected) {
		return
	}
	// Linking takes the same locks, so it cannot put back what it had read before.
	statements.Queue(`SELECT FROM issue_facts WHERE issue_id = ANY($1) ORDER BY issue_id FOR UPDATE`, slices.Concat(was.Confirmed, was.Rejected, is.Confirmed, is.Rejected))
	statements.Queue(`DELETE FROM link_decisions WHERE cluster_id = $1`, id)
	statements.Queue(`DELETE FROM issue_links WHERE cluster_id = $1 AND found IS NULL`, id)
	statements.Queue(`UPDATE issue_links SET strength = found WHERE cluster_id = $1 AND strength <> found`, id)
	statements.Queue(`
		INSERT INTO link_decisions (issue_id, cluster_id, confirmed)
		SELECT id, $1, coalesce(id = ANY($2), false) FROM issues WHERE id = ANY($2) OR id = ANY($3)`, id, is.Confirmed, is.Rejected)
	statements.Queue(LinkAsDecided(`cluster_id = $1`), id)
}

// LinkAsDecided is the statement that lays the link_decisions that meet a condition over the links that were found.
func LinkAsDecided(condition string) string {
	return `
		INSERT INTO issue_links (issue_id, cluster_id, strength, reason)
		SELECT issue_id, cluster_id, CASE WHEN confirmed THEN 'confirmed' ELSE 'rejected' END, 'A person decided.' FROM link_decisions WHERE ` + condition + `
		ON CONFLICT (issue_id, cluster_id) DO UPDATE SET strength = excluded.strength`
}

// ClusterDecisions has what holds for each of the project's clusters that people have decided on. A mute may have ended.
func ClusterDecisions(ctx context.Context, db store.Querier, projectID int32) (map[int64]curation.Decisions, error) {
	rows, _ := db.Query(ctx, `
		WITH links AS (
			SELECT cluster_id AS id, array_agg(issue_id ORDER BY issue_id) FILTER (WHERE confirmed) AS confirmed,
			       array_agg(issue_id ORDER BY issue_id) FILTER (WHERE NOT confirmed) AS rejected FROM link_decisions GROUP BY 1)
		SELECT id, muted_until, review, reviewed, confirmed, rejected FROM clusters LEFT JOIN links USING (id)
		WHERE project_id = $1 AND id IN (
			SELECT id FROM clusters WHERE project_id = $1 AND muted_until IS NOT NULL
			UNION SELECT id FROM clusters WHERE project_id = $1 AND review <> '' UNION SELECT id FROM links)`, projectID)
	all := map[int64]curation.Decisions{}
	var id int64
	var d curation.Decisions
	_, err := pgx.ForEachRow(rows, []any{&id, store.UTC(&d.MutedUntil), &d.Review, store.UTC(&d.Reviewed), &d.Confirmed, &d.Rejected}, func() error {
		all[id], d = d, curation.Decisions{}
		return nil
	})
	return all, err
}

// settleRegrouping ends a transaction in which failures have changed their cluster.
func settleRegrouping(ctx context.Context, tx pgx.Tx, projectID int32) error {
	book, err := openDecisions(ctx, tx, projectID)
	if err != nil {
		return err
	}
	return book.saveRegrouping(ctx)
}

func (b *decisionBook) saveRegrouping(ctx context.Context) error {
	if _, err := b.db.Exec(ctx, `UPDATE projects SET regroupings = regroupings + 1 WHERE id = $1`, b.projectID); err != nil {
		return err
	}
	return b.save(ctx)
}

// Regroupings rises whenever failures change their cluster.
func Regroupings(ctx context.Context, s *store.Store, projectID int32) (int64, error) {
	return store.Value[int64](ctx, s, `SELECT regroupings FROM projects WHERE id = $1`, projectID)
}

// Decide changes the decisions on all that some clusters hold now. The transaction must be one of ChangeResults.
func Decide(ctx context.Context, tx pgx.Tx, projectID int32, clusterIDs []int64, change func(*curation.Decisions)) error {
	ids := make([]int64, len(clusterIDs))
	book, err := openDecisions(ctx, tx, projectID)
	for i := 0; i < len(ids) && err == nil; i++ {
		ids[i], err = CurrentCluster(ctx, tx, projectID, clusterIDs[i])
	}
	if err != nil {
		return err
	}
	// A cluster whose runs are all gone has only retired signatures, by which its failures would come back.
	parts, err := store.All[part](ctx, tx, `
		SELECT encode(hash, 'hex'), rule_id FROM cluster_parts WHERE cluster_id = ANY($1)
		UNION SELECT '', id FROM rules WHERE cluster_id = ANY($1)
		UNION SELECT encode(hash, 'hex'), 0 FROM signatures s WHERE cluster_id = ANY($1)
			AND NOT EXISTS (SELECT FROM signatures WHERE cluster_id = s.cluster_id AND NOT retired)
			AND NOT EXISTS (SELECT FROM signatures WHERE (project_id, hash) = (s.project_id, s.hash) AND NOT retired)`, ids)
	if err != nil {
		return err
	}
	for _, p := range parts {
		d := book.of[p]
		change(&d)
		book.set(p, d)
	}
	return book.save(ctx)
}

// MuteCluster keeps the bot and the queues from a cluster's failures until a time. The zero time ends that.
func MuteCluster(ctx context.Context, s *store.Store, projectID int32, id int64, until time.Time) error {
	return s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error {
		return Decide(ctx, tx, projectID, []int64{id}, func(d *curation.Decisions) { d.MutedUntil = until })
	})
}
