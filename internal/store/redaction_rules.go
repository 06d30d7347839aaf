package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/text/redact"
)

// ruleOfPattern finds the rule whose condition a cluster t has as its pattern, which is then no plain text. See describe.
const ruleOfPattern = `SELECT FROM rules r WHERE r.cluster_id = t.id
	AND t.pattern = concat_ws(E'\n', 'text: ' || nullif(r.text, ''), 'test: ' || nullif(r.test, ''), 'job: ' || nullif(r.job, ''))`

// StoredCondition is a rule's condition as the project stores it, which matches redacted names and texts.
func (s *Store) StoredCondition(projectID int32, c curation.Condition) curation.Condition {
	return s.NamesOf(projectID).condition(c)
}

func (n Names) condition(c curation.Condition) curation.Condition {
	return curation.Condition{Text: redact.Regexp(c.Text), Test: n.Key.Glob(c.Test), Job: n.Key.Glob(c.Job)}
}

// conditionFor is condition, given failures that it matched before they were redacted. Those show the secrets that
// it names without a key. These are replaced only if it then matches all of the failures again.
func (n Names) conditionFor(c curation.Condition, failures []curation.Failure) curation.Condition {
	stored := mapped(failures, func(f curation.Failure) curation.Failure {
		return curation.Failure{Job: n.Of(f.Job), Suite: n.Of(f.Suite), Test: n.Of(f.Test), Text: redact.Text(f.Text)}
	})
	c = n.condition(c)
	matcher, _ := c.Compile() // It was checked before it was stored.
	mended := c
	for i, f := range stored {
		if !matcher.MatchesJob(f.Job) {
			mended.Job = n.Key.GlobFor(mended.Job, failures[i].Job)
		}
		if !matcher.MatchesTest(f.Suite, f.Test) {
			mended.Test = n.Key.GlobFor(n.Key.GlobFor(mended.Test, failures[i].Suite), failures[i].Test)
		}
		if !matcher.MatchesText(f.Text) {
			mended.Text = redact.RegexpFor(mended.Text, failures[i].Text)
		}
	}
	matcher, err := mended.Compile()
	if err != nil || slices.ContainsFunc(stored, func(f curation.Failure) bool { return !matcher.Matches(f) }) {
		return c
	}
	return mended
}

// redactRules rewrites stored conditions, and the patterns of the rules' own clusters.
func (s *Store) redactRules(ctx context.Context) error {
	rules, err := queryAll[struct {
		ID, ProjectID int32
		curation.Condition
	}](ctx, s, `SELECT id, project_id, text, test, job FROM rules`)
	if err != nil {
		return err
	}
	var statements pgx.Batch
	for _, rule := range rules {
		claimed, err := scanFailures(ctx, s, `f.rule_id = @rule`, pgx.NamedArgs{"rule": rule.ID, "after": 0})
		if err != nil {
			return err
		}
		failures := make([]curation.Failure, len(claimed))
		for i, f := range claimed {
			failures[i] = f.Failure
		}
		c := s.NamesOf(rule.ProjectID).conditionFor(rule.Condition, failures)
		statements.Queue(`
			WITH rule AS (UPDATE rules SET (text, test, job) = ($2, $3, $4) WHERE id = $1 RETURNING cluster_id)
			UPDATE clusters SET pattern = $6 WHERE id = (TABLE rule) AND pattern = $5`,
			rule.ID, c.Text, c.Test, c.Job, describe(rule.Condition), describe(c))
	}
	return s.SendBatch(ctx, &statements).Close()
}
