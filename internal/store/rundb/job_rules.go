package rundb

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/verdict/identity"
)

// SetJobRules replaces the project's job rules, and moves the stored runs to where the new ones put
// them. A run keeps its CI's own job and branch, so any change can be undone. Analysis must follow.
func SetJobRules(ctx context.Context, s *store.Store, projectID int32, rules []identity.JobRule) error {
	if _, err := identity.CompileJobs(rules); err != nil {
		return err
	}
	return s.ChangeResults(ctx, projectID, func(tx pgx.Tx) error {
		stored, err := store.ReadSetting[[]identity.JobRule](ctx, tx, projectID, store.JobRulesSetting)
		if err != nil || slices.Equal(stored, rules) {
			return err
		}
		if err := store.WriteSetting(ctx, tx, projectID, store.JobRulesSetting, rules); err != nil {
			return err
		}
		return regroupJobs(ctx, tx, projectID)
	})
}

// regroupJobs follows a change to what decides a run's job.
func regroupJobs(ctx context.Context, tx pgx.Tx, projectID int32) error {
	if _, err := SortProject(ctx, tx, projectID); err != nil {
		return err
	}
	return store.InvalidateCachedIDs(ctx, tx, projectID)
}

// TestedBranch is the branch that the project's rules say a run really tests.
func TestedBranch(ctx context.Context, s *store.Store, projectID int32, run ci.Run) (string, error) {
	rules, err := JobRulesOf(ctx, s, projectID)
	_, branch := rules.Apply(run.Job, run.Branch)
	return branch, err
}

// JobRulesOf returns the project's job rules, compiled.
func JobRulesOf(ctx context.Context, db store.Querier, projectID int32) (identity.Jobs, error) {
	stored, err := store.ReadSetting[[]identity.JobRule](ctx, db, projectID, store.JobRulesSetting)
	if err != nil {
		return identity.Jobs{}, err
	}
	rules, err := identity.CompileJobs(stored)
	if err != nil {
		return rules, err
	}
	claims, err := tellingClaims(ctx, db, projectID)
	return rules.Among(claims), err
}
