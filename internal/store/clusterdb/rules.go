package clusterdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/store"
)

// ErrConfigRule means that a rule can be changed only in the config file that it came from.
var ErrConfigRule = errors.New("the rule comes from the config file, and can be changed only there")

// ErrRuleExists means that a new rule has the name of another.
var ErrRuleExists = errors.New("the project already has a rule of that name")

// Rule is a stored rule.
type Rule struct {
	ID int32
	curation.Rule
	// ConfigPlace is 0 for a rule made through the API.
	ConfigPlace int
	// ClusterID is the cluster that holds what it claims.
	ClusterID int64
}

// Rules lists the project's rules in the order in which they are tried.
func Rules(ctx context.Context, db store.Querier, projectID int32) ([]Rule, error) {
	return store.All[Rule](ctx, db, `
		SELECT id, name, text, test, job, named_cluster, title, CASE WHEN issue_number > 0 THEN issue_repo || '#' || issue_number ELSE '' END,
		       infrastructure, coalesce(config_place, 0), cluster_id
		FROM rules WHERE project_id = $1 ORDER BY config_place NULLS LAST, id`, projectID)
}

// changeRules runs change on the project's rules. Without enough consent it returns a *curation.ConflictError.
func changeRules(ctx context.Context, s *store.Store, projectID int32, consent curation.Consent, change func(*ruleChange) error) error {
	// Reading the texts takes time, so it is done before ingests are made to wait.
	var sample []ScannedFailure
	decided, err := decidedClusters(ctx, s, projectID)
	if err == nil && len(decided) > 0 && consent != curation.AnyChange {
		sample, err = sampleFailures(ctx, s, projectID, decided)
	}
	if err != nil {
		return err
	}
	return s.ChangeResults(ctx, projectID, func(tx pgx.Tx) (err error) {
		c := &ruleChange{tx: tx, projectID: projectID, names: s.NamesOf(projectID)}
		if c.rules, err = Rules(ctx, tx, projectID); err != nil {
			return err
		}
		if c.book, err = openDecisions(ctx, tx, projectID); err != nil {
			return err
		}
		before := &decisionBook{db: tx, projectID: projectID, of: maps.Clone(c.book.of)}
		if err := change(c); err != nil || !c.changed {
			return err
		}
		effects, err := ruleEffects(ctx, before, sample, c.reworded)
		if err = cmp.Or(err, consent.Check(append(c.ended, effects...))); err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `UPDATE projects SET rules_applied_through = 0, rules_seen_through = (SELECT coalesce(max(id), 0) FROM attempts) WHERE id = $1`, projectID)
		if err != nil {
			return err
		}
		return c.book.saveRegrouping(ctx)
	})
}

// AddRule is PutRule that returns ErrRuleExists if the name is taken.
func AddRule(ctx context.Context, s *store.Store, projectID int32, rule curation.Rule, consent curation.Consent) error {
	return changeRules(ctx, s, projectID, consent, func(c *ruleChange) error {
		if c.find(rule.Name).ID != 0 {
			return ErrRuleExists
		}
		return c.put(ctx, rule, 0)
	})
}

// PutRule adds or replaces a rule. ApplyRules then brings the failures into line.
func PutRule(ctx context.Context, s *store.Store, projectID int32, rule curation.Rule, consent curation.Consent) error {
	return changeRules(ctx, s, projectID, consent, func(c *ruleChange) error {
		if c.find(rule.Name).ConfigPlace != 0 {
			return ErrConfigRule
		}
		return c.put(ctx, rule, 0)
	})
}

// DeleteRule gives a rule's failures back to their signatures' clusters, or to later rules.
func DeleteRule(ctx context.Context, s *store.Store, projectID int32, name string, consent curation.Consent) error {
	return changeRules(ctx, s, projectID, consent, func(c *ruleChange) error {
		switch rule := c.find(name); {
		case rule.ID == 0:
			return store.ErrNotFound
		case rule.ConfigPlace != 0:
			return ErrConfigRule
		default:
			return c.remove(ctx, rule)
		}
	})
}

// SetConfigRules makes the config file's rules the given ones. If they already are, nothing changes.
// A rule that was made otherwise, and has the name of one but other conditions, stays under a new name.
func SetConfigRules(ctx context.Context, s *store.Store, projectID int32, rules []curation.Rule, consent curation.Consent) error {
	return changeRules(ctx, s, projectID, consent, func(c *ruleChange) error {
		for _, stored := range c.rules {
			if stored.ConfigPlace != 0 && !slices.ContainsFunc(rules, func(r curation.Rule) bool { return r.Name == stored.Name }) {
				if err := c.remove(ctx, stored); err != nil {
					return err
				}
			}
		}
		for i, rule := range rules {
			if err := c.makeRoomFor(ctx, rule); err != nil {
				return err
			}
			if err := c.put(ctx, rule, i+1); err != nil {
				return fmt.Errorf("rule %s: %w", rule.Name, err)
			}
		}
		return nil
	})
}

type ruleChange struct {
	tx        pgx.Tx
	projectID int32
	names     store.Names
	rules     []Rule
	book      *decisionBook
	changed   bool
	// reworded are the clusters whose rule has got other conditions, and ended the decisions that no failure carries on.
	reworded []int64
	ended    []curation.Effect
}

func (c *ruleChange) makeRoomFor(ctx context.Context, rule curation.Rule) error {
	at := slices.IndexFunc(c.rules, func(r Rule) bool { return r.Name == rule.Name && r.ConfigPlace == 0 })
	if at < 0 || c.rules[at].Condition == c.names.Condition(rule.Condition) {
		return nil
	}
	c.rules[at].Name = fmt.Sprintf("%.50s.%d", rule.Name, c.rules[at].ID)
	_, err := c.tx.Exec(ctx, `UPDATE rules SET name = $2 WHERE id = $1`, c.rules[at].ID, c.rules[at].Name)
	return err
}

// find returns the zero Rule if there is none of that name.
func (c *ruleChange) find(name string) Rule {
	if at := slices.IndexFunc(c.rules, func(r Rule) bool { return r.Name == name }); at >= 0 {
		return c.rules[at]
	}
	return Rule{}
}

func (c *ruleChange) put(ctx context.Context, rule curation.Rule, configPlace int) error {
	if err := rule.Check(); err != nil {
		return err
	}
	rule.Condition, rule.Title = c.names.Condition(rule.Condition), store.Redacted(rule.Title)
	old := c.find(rule.Name)
	if old.Rule == rule && old.ConfigPlace == configPlace {
		return nil
	}
	c.changed = true
	if old.ID != 0 && (old.Cluster != rule.Cluster || old.Infrastructure != rule.Infrastructure) {
		if err := c.rejudge(ctx, old); err != nil {
			return err
		}
	}
	clusterID, err := c.clusterFor(ctx, rule, old)
	if err != nil {
		return err
	}
	if old.ID != 0 && (old.Condition != rule.Condition || old.ClusterID != clusterID) {
		if err := c.dropStandingDecisions(ctx, old); err != nil {
			return err
		}
		if old.ClusterID == clusterID {
			c.reworded = append(c.reworded, clusterID)
		}
	}
	repo, number := rule.IssueParts()
	_, err = c.tx.Exec(ctx, `
		INSERT INTO rules (project_id, name, config_place, text, test, job, title, named_cluster, cluster_id, issue_repo, issue_number, infrastructure, origin_id)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, (SELECT id FROM clusters WHERE id = $8 AND merged_into IS NOT NULL))
		ON CONFLICT (project_id, name) DO UPDATE
		SET (config_place, text, test, job, title, named_cluster, cluster_id, issue_repo, issue_number, infrastructure) = ($3, $4, $5, $6, $7, $8, $9, $10, $11, $12),
		    origin_id = CASE WHEN rules.cluster_id = $9 THEN rules.origin_id ELSE excluded.origin_id END`,
		c.projectID, rule.Name, store.OrNull(configPlace), rule.Text, rule.Test, rule.Job, rule.Title, rule.Cluster, clusterID, repo, number, rule.Infrastructure)
	if err == nil {
		err = c.audit(ctx, map[bool]string{true: "add_rule", false: "edit_rule"}[old.ID == 0], rule.Name, clusterID)
	}
	if err != nil || old.ID == 0 || old.ClusterID == clusterID {
		return err
	}
	return retireIfEmpty(ctx, c.tx, old.ClusterID, clusterID)
}

// dropStandingDecisions leaves of the decisions on a rule only those that its failures carry.
// The others awaited what it matched before an edit, and must not fall on what it matches after.
func (c *ruleChange) dropStandingDecisions(ctx context.Context, rule Rule) error {
	parts, err := c.book.parts(ctx, []int64{rule.ClusterID})
	if err != nil {
		return err
	}
	all := parts[rule.ClusterID]
	occupied, err := c.book.occupied(ctx, all)
	if err != nil {
		return err
	}
	was := c.book.join(all)
	for _, p := range all {
		if p.Rule == rule.ID && !occupied[p] {
			c.book.set(p, curation.Decisions{})
		}
	}
	if len(occupied) == 0 && c.book.join(all).IsZero() {
		c.ended = append(c.ended, curation.Ended(rule.ClusterID, was, time.Now())...)
	}
	return nil
}

// clusterFor finds the cluster that a rule names, or makes or retitles its own.
func (c *ruleChange) clusterFor(ctx context.Context, rule curation.Rule, old Rule) (id int64, err error) {
	if rule.Cluster != 0 {
		return namedCluster(ctx, c.tx, c.projectID, "cluster", rule.Cluster)
	}
	title, pattern := cmp.Or(rule.Title, rule.Name), DescribeCondition(rule.Condition)
	if old.ID == 0 || old.Cluster != 0 {
		err = c.tx.QueryRow(ctx, `INSERT INTO clusters (project_id, title, pattern, generic) VALUES ($1, $2, $3, false) RETURNING id`,
			c.projectID, title, pattern).Scan(&id)
		return id, err
	}
	// If its own was merged into another, that one keeps its title.
	_, err = c.tx.Exec(ctx, `UPDATE clusters SET title = $2, pattern = $3 WHERE id = $1 AND pattern = $4`, old.ClusterID, title, pattern, DescribeCondition(old.Condition))
	return old.ClusterID, err
}

// DescribeCondition is the pattern that a rule's own cluster shows.
func DescribeCondition(condition curation.Condition) string {
	var lines []string
	for _, part := range [][2]string{{"text", condition.Text}, {"test", condition.Test}, {"job", condition.Job}} {
		if part[1] != "" {
			lines = append(lines, part[0]+": "+part[1])
		}
	}
	return strings.Join(lines, "\n")
}

func (c *ruleChange) rejudge(ctx context.Context, rule Rule) error {
	_, err := c.tx.Exec(ctx, `
		UPDATE histories h SET judge_from = least(h.judge_from, hit.started)
		FROM (SELECT history_id, min(started) AS started FROM attempts WHERE rule_id = $1 GROUP BY 1) hit WHERE h.id = hit.history_id`, rule.ID)
	return err
}

// audit leaves out the rule's conditions, which may quote a run.
func (c *ruleChange) audit(ctx context.Context, action, name string, clusterID int64) error {
	return store.Audit(ctx, c.tx, c.projectID, store.Change{Action: action, Target: "rule " + name, Detail: "for " + store.ClusterNames(clusterID), Clusters: []int64{clusterID}})
}

func (c *ruleChange) remove(ctx context.Context, rule Rule) error {
	if err := c.audit(ctx, "delete_rule", rule.Name, rule.ClusterID); err != nil {
		return err
	}
	if err := c.rejudge(ctx, rule); err != nil {
		return err
	}
	hashes, err := store.Column[string](ctx, c.tx, `
		SELECT encode(hash, 'hex') FROM signatures WHERE id IN (SELECT signature_id FROM attempts WHERE rule_id = $1)`, rule.ID)
	if err != nil {
		return err
	}
	freed := moves{}
	for _, hash := range hashes {
		freed.add(part{hash, rule.ID}, part{Hash: hash})
	}
	var largest *int64
	err = c.book.carry(ctx, freed, func() error {
		return c.tx.QueryRow(ctx, `
			WITH removed AS (DELETE FROM rules WHERE id = $1),
			     freed AS (UPDATE attempts SET rule_id = NULL WHERE rule_id = $1 RETURNING signature_id)
			SELECT mode() WITHIN GROUP (ORDER BY s.cluster_id) FROM freed JOIN signatures s ON s.id = freed.signature_id`, rule.ID).Scan(&largest)
	})
	for p := range c.book.of {
		if p.Rule == rule.ID {
			c.book.set(p, curation.Decisions{})
		}
	}
	if c.changed = true; err != nil || largest == nil {
		return err
	}
	return retireIfEmpty(ctx, c.tx, rule.ClusterID, *largest)
}
