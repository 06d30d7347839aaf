package clusterdb

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/packed"
	"github.com/flakeline/flakeline/internal/store/statedb"
)

// ScanBatch is how many failures are read at once. Their texts and examples can each be 64 kB.
const ScanBatch = 500

// ScannedFailure is a failure as a pass over many of them sees it.
type ScannedFailure struct {
	ID, RunID         int64
	HistoryID, TestID int32
	Started           time.Time
	SignatureID       int64
	// Hash, in hex, and Home are those of its signature and the signature's cluster.
	Hash      string
	Home      int64
	ClusterID int64
	RuleID    int32
	curation.Failure
}

func (f ScannedFailure) part() part { return part{f.Hash, f.RuleID} }

// ScanFailures returns the next batch, by id, of the failures f that meet an SQL condition, in which
// s is their signature. The arguments must hold @after.
func ScanFailures(ctx context.Context, db store.Querier, condition string, args pgx.NamedArgs) ([]ScannedFailure, error) {
	type packedFailure struct {
		ScannedFailure
		Packed []byte
	}
	args["batch"] = ScanBatch
	rows, err := store.All[packedFailure](ctx, db, `
		SELECT f.id, f.run_id, f.history_id, f.test_id, f.started, f.signature_id, encode(s.hash, 'hex'), coalesce(s.cluster_id, 0),
		       coalesce(f.cluster_id, 0), coalesce(f.rule_id, 0), j.name, t.suite, t.name, s.example, f.text
		FROM failed_attempts f
		JOIN signatures s ON s.id = f.signature_id
		JOIN tests t ON t.id = f.test_id
		JOIN histories h ON h.id = f.history_id
		JOIN jobs j ON j.id = h.job_id
		WHERE f.id > @after AND `+condition+` ORDER BY f.id LIMIT @batch`, args)
	failures := make([]ScannedFailure, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		failures[i] = rows[i].ScannedFailure
		failures[i].Text, err = packed.ReadText(rows[i].Packed, rows[i].Text)
	}
	return failures, err
}

// Claimer returns a function that finds the first rule to match a failure, or the zero rule.
func Claimer(rules []Rule) func(curation.Failure) Rule {
	matchers := make([]curation.Matcher, len(rules))
	for i, rule := range rules {
		matchers[i], _ = rule.Compile() // It was checked before it was stored.
	}
	return func(failure curation.Failure) Rule {
		if at := slices.IndexFunc(matchers, func(m curation.Matcher) bool { return m.Matches(failure) }); at >= 0 {
			return rules[at]
		}
		return Rule{}
	}
}

// ApplyRules gives the next batch of failures that the rules have not seen to the first rule that
// matches each. It reports whether there may be more.
func ApplyRules(ctx context.Context, s *store.Store, projectID int32) (more bool, err error) {
	if pending, err := RulesPending(ctx, s, projectID); err != nil || !pending {
		return false, err
	}
	// Having the project alone also means that no failure with a lower id is still to be committed.
	err = s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error {
		rules, err := Rules(ctx, tx, projectID)
		if err != nil || len(rules) == 0 {
			return err
		}
		var after, seen int64
		if err := tx.QueryRow(ctx, `SELECT rules_applied_through, rules_seen_through FROM projects WHERE id = $1`, projectID).Scan(&after, &seen); err != nil {
			return err
		}
		failures, err := ScanFailures(ctx, tx, `f.project_id = @project`, pgx.NamedArgs{"project": projectID, "after": after})
		if err != nil || len(failures) == 0 {
			return err
		}
		more = len(failures) == ScanBatch
		_, err = tx.Exec(ctx, `UPDATE projects SET rules_applied_through = $2, rules_seen_through = greatest(rules_seen_through, $2) WHERE id = $1`,
			projectID, failures[len(failures)-1].ID)
		if err != nil {
			return err
		}
		return reclaim(ctx, tx, projectID, failures, Claimer(rules), seen)
	})
	return more, err
}

// reclaim gives failures to the rules that claim them now. Those up to the id seen take their decisions along.
// The later ones are new, and come under the decisions on the rule's cluster.
func reclaim(ctx context.Context, tx pgx.Tx, projectID int32, failures []ScannedFailure, claim func(curation.Failure) Rule, seen int64) error {
	var ids []int64
	var claimants []int32
	var marks statedb.JudgeMarks
	moved, entered := moves{}, map[part]int64{}
	for _, f := range failures {
		claimant := claim(f.Failure)
		if claimant.ID == f.RuleID {
			continue
		}
		ids, claimants = append(ids, f.ID), append(claimants, claimant.ID)
		marks.Mark(f.HistoryID, f.Started)
		if to := (part{f.Hash, claimant.ID}); f.ID <= seen {
			moved.add(f.part(), to)
		} else {
			entered[to] = claimant.ClusterID
		}
	}
	if len(ids) == 0 {
		return nil
	}
	book, err := openDecisions(ctx, tx, projectID)
	if err != nil {
		return err
	}
	if err := book.admit(ctx, entered); err != nil {
		return err
	}
	err = book.carry(ctx, moved, func() error {
		_, err := tx.Exec(ctx, `UPDATE attempts a SET rule_id = nullif(c.rule_id, 0) FROM unnest($1::bigint[], $2::int[]) AS c (id, rule_id) WHERE a.id = c.id`, ids, claimants)
		return err
	})
	if err != nil {
		return err
	}
	if err := marks.Flush(ctx, tx); err != nil {
		return err
	} else if len(moved) == 0 {
		return book.save(ctx)
	}
	return book.saveRegrouping(ctx)
}

// RulesPending reports whether some failure has yet to be seen by the rules.
func RulesPending(ctx context.Context, s *store.Store, projectID int32) (bool, error) {
	return store.Value[bool](ctx, s, `
		SELECT EXISTS (SELECT FROM rules WHERE project_id = p.id)
		   AND EXISTS (SELECT FROM attempts WHERE project_id = p.id AND status = 2 AND id > p.rules_applied_through)
		FROM projects p WHERE id = $1`, projectID)
}

// Claim is how many failures of a cluster's signatures, or for the cluster, a rule holds.
type Claim struct {
	Rule      string
	ClusterID int64
	Failures  int
}

// Claims lists the rules that take failures to a cluster or away from it.
func Claims(ctx context.Context, s *store.Store, projectID int32, clusterID int64) ([]Claim, error) {
	return store.All[Claim](ctx, s, `
		SELECT r.name, r.cluster_id, n.failures
		FROM rules r CROSS JOIN LATERAL (
			SELECT count(*) AS failures FROM attempts a JOIN signatures s ON s.id = a.signature_id
			WHERE a.rule_id = r.id AND $2 IN (r.cluster_id, s.cluster_id)) n
		WHERE r.project_id = $1 AND (r.cluster_id = $2 OR n.failures > 0) ORDER BY r.config_place NULLS LAST, r.id`, projectID, clusterID)
}
