package query

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/compact"
	"github.com/flakeline/flakeline/internal/verdict/proof"
)

// Proof is Proofs for one cluster.
func (q *Reader) Proof(ctx context.Context, projectID int32, clusterID int64, at time.Time) (proof.Proof, error) {
	proofs, err := q.Proofs(ctx, projectID, []int64{clusterID}, at)
	return proofs[clusterID], err
}

// Proofs says how far the proof of each cluster's fix had come at a time, in all jobs. The zero time takes all
// that is stored. A cluster with no stored failure is left out.
func (q *Reader) Proofs(ctx context.Context, projectID int32, clusterIDs []int64, at time.Time) (map[int64]proof.Proof, error) {
	if at.IsZero() {
		at = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	lasts, err := historydb.LastFailures(ctx, q.Store, lists.SortedSet(slices.Clone(clusterIDs)), at)
	if err != nil || len(lasts) == 0 {
		return nil, err
	}
	scope, err := q.proofScope(ctx, projectID, lasts, at)
	if err != nil {
		return nil, err
	}
	verifications, err := clusterdb.Verifications(ctx, q.Store, clusterIDs, at)
	if err != nil {
		return nil, err
	}
	// The evidence lists each clean run, so that of all of a large project's causes would take tens of megabytes.
	const clustersAtOnce = 800
	proofs := make(map[int64]proof.Proof, len(lasts))
	for some := range slices.Chunk(lasts, clustersAtOnce) {
		all, err := q.proofEvidence(ctx, scope, some)
		if err != nil {
			return nil, err
		}
		for id, evidence := range all {
			evidence.Verifications = verifications[id]
			proofs[id] = proof.Of(evidence)
		}
	}
	return proofs, nil
}

// proofScope reaches from the earliest of the old rates to the newest run. Unless that is in memory already, it has only the jobs that were struck.
func (q *Reader) proofScope(ctx context.Context, projectID int32, lasts []historydb.LastFailure, at time.Time) (scope historydb.Scope, err error) {
	earliest := slices.MinFunc(lasts, func(a, b historydb.LastFailure) int { return a.Started.Compare(b.Started) })
	scope = historydb.Scope{ProjectID: projectID, From: earliest.Started.Add(-proof.RateWindow)}
	first, _, err := historydb.RunSpan(ctx, q.Store, projectID)
	if err != nil {
		return scope, err
	} else if first.After(scope.From) {
		scope.From = first
	}
	if scope.To, err = historydb.NewestRunBefore(ctx, q.Store, projectID, at.Add(time.Microsecond)); err == nil && q.findView(scope, nil) == nil {
		scope.Histories, err = historydb.StruckHistories(ctx, q.Store, scope, lists.Map(lasts, func(last historydb.LastFailure) int64 { return last.ClusterID }))
	}
	return scope, err
}

// proofEvidence counts the runs before and after each cluster's last failure.
func (q *Reader) proofEvidence(ctx context.Context, scope historydb.Scope, lasts []historydb.LastFailure) (map[int64]proof.Evidence, error) {
	selection, err := q.selection(ctx, scope)
	if err != nil {
		return nil, err
	}
	spans := make(map[int64]tally.Span, len(lasts))
	for _, last := range lasts {
		spans[last.ClusterID] = tally.Span{From: compact.At(last.Started.Add(-proof.RateWindow)), To: compact.At(last.Started), Unexplained: last.Unexplained}
	}
	strikes, refs := selection.Strikes(spans), []compact.TestRef{}
	struck := map[int32]bool{}
	for _, in := range strikes {
		struck[in.Part.ID] = true
		refs = append(refs, lists.Map(in.Tests, func(test tally.StruckTest) compact.TestRef { return test.TestRef })...)
	}
	slices.SortFunc(refs, compact.TestRef.Compare)
	refs = slices.Compact(refs)
	selection.Parts = slices.DeleteFunc(slices.Clone(selection.Parts), func(p tally.Part) bool { return !struck[p.ID] })
	sets, setsErr := q.ranSets(ctx, scope.ProjectID, selection)
	describe, testsErr := q.testDescriber(ctx, scope.ProjectID, lists.Map(refs, func(ref compact.TestRef) int32 { return ref.TestID }))
	expired, expiredErr := q.expiredDays(ctx, slices.Collect(maps.Keys(struck)), lasts)
	repeated, err := historydb.RepeatedPasses(ctx, q.Store, scope, refs)
	if err := cmp.Or(setsErr, testsErr, expiredErr, err); err != nil {
		return nil, err
	}
	evidence, counter := make(map[int64]proof.Evidence, len(lasts)), tally.JobCounter{Describe: describe, Sets: sets, Repeated: repeated}
	for _, in := range strikes {
		e, begun := evidence[in.ClusterID]
		if !begun {
			e = proof.Evidence{Last: spans[in.ClusterID].To.UTC(), NewestRun: scope.To, Tests: map[int32]int{}}
		}
		job := counter.Job(in)
		job.AddExpired(expired[clusterInHistory{in.ClusterID, in.Part.ID}], in.RateFrom().UTC())
		e.Jobs, e.LastStored = append(e.Jobs, job), max(e.LastStored, in.LastStored())
		for _, test := range in.Tests {
			e.Tests[test.TestID] += test.Runs
		}
		evidence[in.ClusterID] = e
	}
	return evidence, nil
}

type clusterInHistory struct {
	cluster int64
	history int32
}

func (q *Reader) expiredDays(ctx context.Context, histories []int32, lasts []historydb.LastFailure) (map[clusterInHistory][]proof.ExpiredDay, error) {
	rows, err := historydb.ExpiredDays(ctx, q.Store, histories, lasts, proof.RateWindow)
	days := map[clusterInHistory][]proof.ExpiredDay{}
	for _, row := range rows {
		key := clusterInHistory{row.ClusterID, row.HistoryID}
		days[key] = append(days[key], proof.ExpiredDay{Day: row.Day, Runs: row.Runs, Struck: row.Struck})
	}
	return days, err
}
