package historydb

import (
	"context"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/packed"
)

// Failure is a failed attempt with its text.
type Failure struct {
	ID              int64
	RunID           int64
	TestID          int32
	Suite, Name     string
	Origin          string
	JobLevel        bool
	Flaked, Counted bool
	// Retried means that a pass followed that is truly its retry, so it needs no excuse.
	Retried bool
	// Retry is what the reports alone show of that.
	Retry   ci.Retry
	Finding ci.Finding
	// ClusterID is 0 for the moment between storing a failure and placing it.
	ClusterID    int64
	ClusterTitle string
	Generic      bool
	// Group and Signature are as in verdict.Occurrence.
	Group, Signature int64
	// Reason is why it is in that cluster.
	Reason string
	Text   string
	Run    Run
}

// NoRetry says why a pass of its name is not its retry. It is empty if one is, or there is none.
func (f Failure) NoRetry() string {
	if f.Retried {
		return ""
	}
	return f.Retry.Objection()
}

// RunFailures lists a run's failures after an id, of one test or, with 0, of all.
func RunFailures(ctx context.Context, s *store.Store, runID int64, testID int32, afterID int64, limit int) ([]Failure, error) {
	// Without the offset, Postgres looks for those of a large outage by going through all attempts in the order of their ids.
	ids, err := store.Column[int64](ctx, s, `
		SELECT id FROM (SELECT id FROM attempts a WHERE run_id = $1 AND status = 2 AND `+Unfolded("a")+` AND $2::int IN (0, test_id) OFFSET 0) a
		WHERE id > $3 ORDER BY id LIMIT $4`, runID, testID, afterID, limit)
	if err != nil {
		return nil, err
	}
	return FailuresByID(ctx, s, ids)
}

// FailuresByID returns failures with their texts, the newest first. It reads each run and signature once,
// as the thousands of failures of an outage share a few.
func FailuresByID(ctx context.Context, s *store.Store, ids []int64) ([]Failure, error) {
	rows, err := store.LookUpAll[storedFailure](ctx, s, `
		SELECT a.id, a.run_id, a.test_id, t.suite, t.name, t.origin, t.job_level, a.flaked, a.counted, a.retried, a.retry, a.finding, a.signature_id, coalesce(a.rule_id, 0), a.text
		FROM unnest($1::bigint[]) wanted (id), LATERAL (SELECT * FROM attempts WHERE id = wanted.id LIMIT 1) a,
			LATERAL (SELECT * FROM tests WHERE id = a.test_id LIMIT 1) t
		WHERE a.status = 2 AND `+Unfolded("a")+` ORDER BY a.started DESC, a.id`, ids)
	if err != nil {
		return nil, err
	}
	runIDs, causes := make([]int64, len(rows)), map[causeKey]failureCause{}
	for i, row := range rows {
		runIDs[i], causes[row.causeKey] = row.RunID, failureCause{}
	}
	runs, err := RunsByID(ctx, s, slices.Compact(runIDs))
	if err == nil {
		err = describeCauses(ctx, s, causes)
	}
	failures := make([]Failure, 0, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		row := &rows[i]
		// Its signature may have gone with its run since.
		if c := causes[row.causeKey]; c.SignatureID != 0 {
			f := Failure{row.ID, row.RunID, row.TestID, row.Suite, row.Name, row.Origin, row.JobLevel, row.Flaked, row.Counted, row.Retried, row.Retry, row.Finding, c.ClusterID, c.Title, c.Generic, c.Group, c.Signature, c.Reason, "", runs[row.RunID]}
			f.Text, err = packed.ReadText(row.Packed, c.Example)
			failures = append(failures, f)
		}
	}
	return failures, err
}

type storedFailure struct {
	ID, RunID                 int64
	TestID                    int32
	Suite, Name               string
	Origin                    string
	JobLevel, Flaked, Counted bool
	Retried                   bool
	Retry                     ci.Retry
	Finding                   ci.Finding
	causeKey
	Packed []byte
}

// causeKey decides a failure's cluster. Its RuleID is 0 unless a rule has claimed it.
type causeKey struct{ SignatureID, RuleID int64 }

type failureCause struct {
	causeKey
	ClusterID        int64
	Title            string
	Generic          bool
	Group, Signature int64
	Reason, Example  string
}

func describeCauses(ctx context.Context, s *store.Store, causes map[causeKey]failureCause) error {
	var signatures, rules []int64
	for key := range causes {
		signatures, rules = append(signatures, key.SignatureID), append(rules, key.RuleID)
	}
	found, err := store.LookUpAll[failureCause](ctx, s, `
		SELECT w.signature_id, w.rule_id, coalesce(c.id, 0), coalesce(c.name, c.title, ''), coalesce(c.generic, true),
		       coalesce(r.cluster_id, CASE WHEN s.curated THEN s.cluster_id END, 0), CASE WHEN r.id IS NULL THEN s.id ELSE 0 END,
		       coalesce('The rule ' || r.name || ' claims it.', s.reason), s.example
		FROM unnest($1::bigint[], $2::bigint[]) w (signature_id, rule_id)
		CROSS JOIN LATERAL (SELECT * FROM signatures WHERE id = w.signature_id LIMIT 1) s
		LEFT JOIN rules r ON r.id = w.rule_id LEFT JOIN clusters c ON c.id = coalesce(r.cluster_id, s.cluster_id)`, signatures, rules)
	for _, cause := range found {
		causes[cause.causeKey] = cause
	}
	return err
}

// FoldedTests names the tests whose failures in a run only repeat another's.
func FoldedTests(ctx context.Context, s *store.Store, runID int64) ([]string, error) {
	return store.Column[string](ctx, s, `
		SELECT name FROM tests WHERE id IN (SELECT test_id FROM attempts a WHERE run_id = $1 AND NOT `+Unfolded("a")+`) ORDER BY name`, runID)
}
