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
		if err := Decide(ctx, tx, projectID, []int64{id}, func(d *curation.Decisions) { d.MutedUntil = until }); err != nil {
			return err
		} else if until.IsZero() {
			return store.Audit(ctx, tx, projectID, store.ClusterChange("unmute", id, ""))
		}
		return store.Audit(ctx, tx, projectID, store.ClusterChange("mute", id, "until "+until.UTC().Format(time.DateOnly)))
	})
}
