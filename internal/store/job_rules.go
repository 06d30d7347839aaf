package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/verdict/identity"
)

// SetJobRules replaces the project's job rules, and moves the stored runs to where the new ones put
// them. A run keeps its CI's own job and branch, so any change can be undone. Analysis must follow.
func (s *Store) SetJobRules(ctx context.Context, projectID int32, rules []identity.JobRule) error {
	if _, err := identity.CompileJobs(rules); err != nil {
		return err
	}
	return s.changeResults(ctx, projectID, func(tx pgx.Tx) error {
		stored, err := readSetting[[]identity.JobRule](ctx, tx, projectID, jobRulesSetting)
		if err != nil || slices.Equal(stored, rules) {
			return err
		}
		if err := writeSetting(ctx, tx, projectID, jobRulesSetting, rules); err != nil {
			return err
		}
		return regroupJobs(ctx, tx, projectID)
	})
}

// regroupJobs follows a change to what decides a run's job.
func regroupJobs(ctx context.Context, tx pgx.Tx, projectID int32) error {
	if _, err := sortProject(ctx, tx, projectID); err != nil {
		return err
	}
	return voidRememberedIDs(ctx, tx, projectID)
}

// TestedBranch is the branch that the project's rules say a run really tests.
func (s *Store) TestedBranch(ctx context.Context, projectID int32, run ci.Run) (string, error) {
	rules, err := JobRulesOf(ctx, s, projectID)
	_, branch := rules.Apply(run.Job, run.Branch)
	return branch, err
}

func JobRulesOf(ctx context.Context, db querier, projectID int32) (identity.Jobs, error) {
	stored, err := readSetting[[]identity.JobRule](ctx, db, projectID, jobRulesSetting)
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
