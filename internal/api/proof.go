package api

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/flakeline/flakeline/internal/api/wire"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/proof"
)

func fixProofOf(p proof.Proof) *wire.FixProof {
	if p.Failed == 0 {
		return nil
	}
	fix := &wire.FixProof{Clean: p.Clean, Needed: p.Needed, Proven: p.Proven(), Lacking: orNull(p.Lacking(nil)),
		Failed: p.Failed, Runs: p.Runs, LastFailure: p.Last, Repeats: p.Repeats, FromRepeats: p.FromRepeats}
	if v := p.Verification; v != nil {
		fix.Verification = &wire.Verification{At: v.At, Passes: v.Passes, Outcome: string(v.Outcome), Commit: orNull(v.Commit)}
	}
	return fix
}

type verificationRequest struct {
	OfCluster
	Body wire.VerificationReport
}

func (s *server) addVerifications() {
	handle(s, get("clusters/{id}/verification-plan", "plan-verification", "Ask which tests to repeat, and how often, to verify a cluster's fix"), s.verificationPlan)
	handleWith(s, route{http.MethodPost, "clusters/{id}/verifications", "add-verification", "Report repeats of a cluster's tests. It takes the scope upload"},
		func(operation *huma.Operation) { operation.MaxBodyBytes = maxCheckBytes }, s.addVerification)
}

func (s *server) verificationPlan(ctx context.Context, project store.Project, in OfCluster) (plan wire.VerificationPlan, err error) {
	cluster, err := clusterdb.GetCluster(ctx, s.store, project.ID, in.ID)
	if err != nil {
		return plan, err
	}
	fix, err := s.query.Proof(ctx, project.ID, cluster.ID, time.Time{})
	if err != nil {
		return plan, err
	} else if fix.Failed == 0 {
		return plan, huma.Error409Conflict(fmt.Sprintf("no failure of cluster %d is stored, so it has no rate to rule out", cluster.ID))
	}
	tests, err := s.query.RepeatableTests(ctx, project.ID, fix)
	return wire.VerificationPlan{Project: project.Name, Cluster: cluster.ID, Title: cluster.Title, Repeats: proof.Trials(fix.Failed, fix.Runs), Fix: *fixProofOf(fix),
		Tests: lists.Map(tests, func(t query.RepeatableTest) wire.RepeatedTest {
			return wire.RepeatedTest{TestName: wire.TestName{Suite: t.Suite, Test: t.Name, File: t.File}, Failures: t.Failures}
		})}, err
}

func (s *server) addVerification(ctx context.Context, project store.Project, in verificationRequest) (result wire.VerificationResult, err error) {
	if in.Body.Passes == 0 && len(in.Body.Failures) == 0 {
		return result, huma.Error422UnprocessableEntity("a verification needs passes or failures")
	}
	cluster, err := clusterdb.GetCluster(ctx, s.store, project.ID, in.ID)
	if err != nil {
		return result, err
	}
	outcome, other, err := s.query.VerificationOutcome(ctx, project, cluster.ID, lists.Map(in.Body.Failures, wire.FailedAttempt.Failure))
	if err != nil {
		return result, err
	}
	if err := clusterdb.AddVerification(ctx, s.store, project.ID, cluster.ID, proof.Verification{At: time.Now(), Passes: in.Body.Passes, Outcome: outcome, Commit: in.Body.Commit}); err != nil {
		return result, err
	}
	s.options.Changed(ctx, project)
	fix, err := s.query.Proof(ctx, project.ID, cluster.ID, time.Time{})
	return wire.VerificationResult{Outcome: string(outcome), OtherCluster: orNull(other), Fix: fixProofOf(fix)}, err
}
