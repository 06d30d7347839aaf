package schema

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/bot"
	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/releasedb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/text/redact"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/identity"
)

// The project of a row t.
const (
	ownProject    = `t.project_id`
	runsProject   = `(SELECT project_id FROM runs WHERE id = t.run_id)`
	sourceProject = `(SELECT project_id FROM sources WHERE id = t.source_id)`
	reposProject  = `(SELECT project_id FROM repos WHERE id = t.repo_id)`
	issuesProject = `(SELECT project_id FROM issues i JOIN repos r ON r.id = i.repo_id WHERE i.id = t.issue_id)`
)

// usersColumns hold users' text: names, which get marks, and texts. Failures have a step of their own.
// A change to this list needs a new redact.Version, as the steps are counted.
var usersColumns = []struct{ table, project, names, texts string }{
	{"tests", ownProject, "suite name file origin", ""},
	{"test_names", ownProject, "suite name file suites target", ""},
	{"jobs", ownProject, "name", ""},
	{"job_names", ownProject, "name", ""},
	{"job_claims", ownProject, "name ci_job", ""},
	{"job_boards", ownProject, "ci_job tab dashboards", ""},
	{"histories", ownProject, "branch", ""},
	{"runs", ownProject, "ci_job build commit pull_heads branch head_branch default_branch url location runner platform", ""},
	{"deleted_runs", ownProject, "ci_job build reports contents", ""},
	{"reports", runsProject, "path leg runner platform empty_suites stops", "problem warnings unfinished"},
	{"project_settings", `CASE WHEN t.name IN ('` + store.MainlinesSetting + `', '` + rundb.SuiteHomesSetting + `') THEN t.project_id END`, "value", ""},
	{"sources", ownProject, "location", "last_error notice refusals"},
	{"source_leases", ownProject, "location", ""},
	{"source_jobs", sourceProject, "job", "last_error"},
	{"source_marks", sourceProject, "job mark", ""},
	{"passed_over_builds", sourceProject, "job builds", ""},
	{"source_hints", sourceProject, "key value", ""},
	{"workflow_runs", sourceProject, "description", ""},
	{"clusters", ownProject, "", "title name"},
	{"clusters", `CASE WHEN NOT EXISTS (` + ruleOfPattern + `) THEN t.project_id END`, "", "pattern"},
	{"rules", ownProject, "", "title"},
	{"commit_ranges", ownProject, "base head", "merges problem"},
	{"issues", reposProject, "", "title body labels milestone url"},
	{"comments", reposProject, "", "body url"},
	{"issue_events", reposProject, "", "subject"},
	{"issue_links", issuesProject, "", "reason"},
	{"pulls", reposProject, "", "base"},
	{"repo_labels", reposProject, "", "description"},
	{"milestones", reposProject, "", "title description"},
	{"github_releases", reposProject, "", "name body url"},
	{"changelogs", ownProject, "location", "text"},
	{"releases", reposProject, "", "url"},
	{"bot_log", ownProject, "", "title reason detail"},
	{"drafts", ownProject, "", "title body reason held"},
	{"quarantines", ownProject, "", "reason owner"},
	{"deliveries", ownProject, "", "title lines detail"},
	{"dismissals", reposProject, "", "label"},
}

// RedactStored applies the present redactor to what an earlier one let through. It is part of opening the database,
// so nothing is answered before it ends. Each step can be repeated, and after an interruption it goes on from the last.
func RedactStored(ctx context.Context, s *store.Store) error {
	var version int
	var done *int
	err := s.QueryRow(ctx, `
		WITH added AS (INSERT INTO redaction (key, version, steps) SELECT $1, $2, CASE WHEN EXISTS (SELECT FROM projects) THEN 0 END
		               WHERE NOT EXISTS (SELECT FROM redaction) RETURNING *)
		SELECT key, version, steps FROM (TABLE added UNION ALL TABLE redaction) r`, []byte(rand.Text()), redact.Version).Scan(&s.RedactionKey, &version, &done)
	if version < redact.Version {
		done = new(0)
	}
	if err != nil || done == nil || version > redact.Version {
		return err
	}
	steps := redactionSteps()
	for i := *done; i < len(steps); i++ {
		if err := steps[i](ctx, s); err != nil {
			return fmt.Errorf("cannot take the secrets out of what is stored: %w", err)
		}
		if _, err := s.Exec(ctx, `UPDATE redaction SET version = $1, steps = nullif($2::int, $3::int)`, redact.Version, i+1, len(steps)); err != nil {
			return err
		}
	}
	return nil
}

func redactionSteps() []func(context.Context, *store.Store) error {
	// Rules come first, as they need their failures' secrets. Then failures, as their clusters are found by the titles that they had.
	steps := []func(context.Context, *store.Store) error{redactRules, eraseEarlierDeletions, redactFailures}
	for _, of := range usersColumns {
		add := func(columns string, change func(store.Names, string) string) {
			for column := range strings.FieldsSeq(columns) {
				steps = append(steps, func(ctx context.Context, s *store.Store) error {
					return redactColumn(ctx, s, of.table, column, of.project, change)
				})
			}
		}
		add(of.names, store.Names.Of)
		add(of.texts, func(_ store.Names, text string) string { return bot.Redact(text) })
	}
	shards := func(ctx context.Context, s *store.Store) error {
		return redactColumn(ctx, s, "reports", "shard", runsProject, store.Names.Shard)
	}
	return append(steps, shards, rekeyRedactedTests, dropStaleIssueFacts, dropStaleChanges)
}

// redactColumn rewrites a column of text, of lists of text or of JSON. It passes over rows whose project is null.
func redactColumn(ctx context.Context, s *store.Store, table, column, project string, change func(store.Names, string) string) error {
	var kind string
	if err := s.QueryRow(ctx, `SELECT pg_typeof((NULL::`+table+`).`+column+`)::text`).Scan(&kind); err != nil {
		return err
	}
	read, write := `t.`+column+`::text`, `c.new::`+kind
	if kind == "text[]" {
		read, write = `to_json(t.`+column+`)::text`, `ARRAY(SELECT json_array_elements_text(c.new::json))`
	}
	// A run's code is made of these.
	switch table + "." + column {
	case "runs.ci_job", "runs.build", "runs.commit":
		write += `, code = replace(code, c.old, c.new)`
	case "runs.pull_heads":
		write += `, code = replace(code, array_to_string(pull_heads, ' '), array_to_string(` + write + `, ' '))`
	}
	var olds, news []string
	var projects []int32
	var projectID int32
	var old string
	rows, _ := s.Query(ctx, `SELECT * FROM (SELECT `+project+`, `+read+` FROM `+table+` t) t (project, text) WHERE project IS NOT NULL AND text <> ''`)
	listed := map[[2]any]bool{}
	_, err := pgx.ForEachRow(rows, []any{&projectID, &old}, func() error {
		clean := func(text string) string { return change(s.NamesOf(projectID), text) }
		cleaned := ""
		if kind == "text" {
			cleaned = clean(old)
		} else {
			cleaned = redact.InJSON(old, clean)
		}
		if key := [2]any{projectID, old}; cleaned != old && !listed[key] {
			projects, olds, news, listed[key] = append(projects, projectID), append(olds, old), append(news, cleaned), true
		}
		return nil
	})
	if err != nil || len(olds) == 0 {
		return err
	}
	var statements pgx.Batch
	statements.Queue(`
		UPDATE `+table+` t SET `+column+` = `+write+` FROM unnest($1::int[], $2::text[], $3::text[]) c (project, old, new)
		WHERE `+read+` = c.old AND `+project+` = c.project`, projects, olds, news)
	// A draft may hold a part of a secret that is too short to know. The next plan writes it again.
	statements.Queue(`DELETE FROM drafts WHERE project_id = ANY($1)`, projects)
	return s.SendBatch(ctx, &statements).Close()
}

// eraseEarlierDeletions removes the examples that releases before redaction kept of deleted runs.
func eraseEarlierDeletions(ctx context.Context, s *store.Store) error {
	projects, err := store.Column[int32](ctx, s, `SELECT DISTINCT project_id FROM deleted_runs`)
	for i := 0; i < len(projects) && err == nil; i++ {
		err = s.ChangeResults(ctx, projects[i], func(tx pgx.Tx) error {
			if err := clusterdb.EraseTexts(ctx, tx, projects[i], nil); err != nil {
				return err
			}
			return store.RaiseIdentityVersion(ctx, tx, projects[i])
		})
	}
	return err
}

// redactFailures rewrites examples and failures' texts. Where that changes a signature, its project is clustered
// again as after a change of algorithm, which keeps ids and people's decisions.
func redactFailures(ctx context.Context, s *store.Store) error {
	for after := int64(0); ; {
		batch, err := store.All[clusterdb.StoredExample](ctx, s, clusterdb.SelectExamples+` WHERE id > $1 ORDER BY id LIMIT $2`, after, clusterdb.ScanBatch)
		if err != nil || len(batch) == 0 {
			return err
		}
		err = pgx.BeginFunc(ctx, s, func(tx pgx.Tx) error {
			changes := make([]clusterdb.ExampleChange, len(batch))
			for i, e := range batch {
				changes[i], after = clusterdb.ExampleChange{Old: e, Test: s.StoredName(e.ProjectID, e.Test), Text: redact.Text(e.Text)}, e.ID
			}
			if err := clusterdb.ReplaceExamples(ctx, tx, changes, redact.Text); err != nil {
				return err
			}
			return clusterdb.OutdateSignatures(ctx, tx, changes)
		})
		if err != nil {
			return err
		}
	}
}

// rekeyRedactedTests puts each test in the family of its new name. Its old names still lead to it, by their hashes.
func rekeyRedactedTests(ctx context.Context, s *store.Store) error {
	tests, err := store.All[struct {
		ID, ProjectID int32
		Suite, Name   string
		JobLevel      bool
	}](ctx, s, `SELECT id, project_id, suite, name, job_level FROM tests WHERE suite || name LIKE '%REDACTED%' ORDER BY project_id`)
	var statements pgx.Batch
	var aliases identity.Tests
	for i, test := range tests {
		if i == 0 || test.ProjectID != tests[i-1].ProjectID {
			if aliases, err = rundb.TestAliasesOf(ctx, s, test.ProjectID); err != nil {
				return err
			}
		}
		key := rundb.KeyHash(aliases.Family(test.Suite, test.Name))
		if test.JobLevel {
			key = rundb.JobLevelKey(test.Suite)
		}
		statements.Queue(`UPDATE tests SET key = $2 WHERE id = $1`, test.ID, key)
	}
	if err != nil {
		return err
	}
	return s.SendBatch(ctx, &statements).Close()
}

// dropStaleIssueFacts removes what was read from issues that have changed since. Triage reads them again.
func dropStaleIssueFacts(ctx context.Context, s *store.Store) error {
	_, err := s.Exec(ctx, `
		WITH stale AS (SELECT id, repo_id, number FROM issues WHERE read_revision <> revision),
		     search AS (DELETE FROM issue_search WHERE issue_id IN (TABLE unindexed_issues)),
		     facts AS (DELETE FROM issue_facts WHERE issue_id IN (SELECT id FROM stale)),
		     pulls AS (DELETE FROM pull_facts WHERE (repo_id, number) IN (SELECT repo_id, number FROM stale))
		DELETE FROM issue_duplicates WHERE issue_id IN (SELECT id FROM stale) OR earlier_id IN (SELECT id FROM stale)`)
	return err
}

// dropStaleChanges removes the entries that were read from documents with a secret, as an entry's parts may no longer
// show it for one. Triage reads them again.
func dropStaleChanges(ctx context.Context, s *store.Store) error {
	_, err := s.Exec(ctx, `
		WITH stale AS (SELECT repo_id FROM changelogs WHERE text LIKE '%REDACTED%' UNION SELECT repo_id FROM github_releases WHERE body LIKE '%REDACTED%'),
		     inputs AS (DELETE FROM project_settings WHERE name IN (SELECT $1::text || repo_id FROM stale))
		DELETE FROM changes WHERE repo_id IN (TABLE stale)`, releasedb.ReleasesSetting)
	return err
}

// ruleOfPattern finds the rule whose condition a cluster t has as its pattern, which is then no plain text. See clusterdb.DescribeCondition.
const ruleOfPattern = `SELECT FROM rules r WHERE r.cluster_id = t.id
	AND t.pattern = concat_ws(E'\n', 'text: ' || nullif(r.text, ''), 'test: ' || nullif(r.test, ''), 'job: ' || nullif(r.job, ''))`

// redactRules rewrites stored conditions, and the patterns of the rules' own clusters.
func redactRules(ctx context.Context, s *store.Store) error {
	rules, err := store.All[struct {
		ID, ProjectID int32
		curation.Condition
	}](ctx, s, `SELECT id, project_id, text, test, job FROM rules`)
	if err != nil {
		return err
	}
	var statements pgx.Batch
	for _, rule := range rules {
		claimed, err := clusterdb.ScanFailures(ctx, s, `f.rule_id = @rule`, pgx.NamedArgs{"rule": rule.ID, "after": 0})
		if err != nil {
			return err
		}
		failures := lists.Map(claimed, func(f clusterdb.ScannedFailure) curation.Failure { return f.Failure })
		c := s.NamesOf(rule.ProjectID).ConditionFor(rule.Condition, failures)
		statements.Queue(`
			WITH rule AS (UPDATE rules SET (text, test, job) = ($2, $3, $4) WHERE id = $1 RETURNING cluster_id)
			UPDATE clusters SET pattern = $6 WHERE id = (TABLE rule) AND pattern = $5`,
			rule.ID, c.Text, c.Test, c.Job, clusterdb.DescribeCondition(rule.Condition), clusterdb.DescribeCondition(c))
	}
	return s.SendBatch(ctx, &statements).Close()
}
