package store_test

import (
	"database/sql"
	"testing"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store/schema"
	"github.com/flakeline/flakeline/internal/testkit/pgtest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/migrations"
)

// Two repositories from files, one of them with comments. All issues were read as waiting for a maintainer.
const importsOfSchema19 = `
	INSERT INTO projects (name) VALUES ('default');
	INSERT INTO repos (project_id, name) VALUES (1, 'example/bare'), (1, 'example/whole');
	INSERT INTO issues (repo_id, number, pull_request, title, body, author, closed)
	VALUES (1, 1, false, 'a', '', 'fig', NULL), (1, 2, false, 'b', '', 'fig', now()), (2, 1, false, 'c', '', 'fig', NULL), (2, 2, false, 'd', '', 'fig', NULL),
	       (2, 3, false, 'e', '', 'fig', NULL);
	INSERT INTO comments (repo_id, github_id, number, author, association, body) VALUES (2, 1, 1, 'plum', 'MEMBER', 'Seen.'), (2, 2, 3, 'passer-by', NULL, 'Me too.');
	INSERT INTO issue_facts (issue_id, jobs, tests, labels, waiting) SELECT id, '{}', '{}', '{}', 'maintainer' FROM issues;
	UPDATE issues SET read_revision = revision;
	INSERT INTO project_settings (project_id, name, value) VALUES (1, 'triage_reading', '{"Of": "1 [] []"}')`

func TestAnUpgradeStopsCallingIssuesWithoutCommentsUnanswered(t *testing.T) {
	url := pgtest.URL(t)
	db := storetest.Must(sql.Open("pgx", url))
	defer func() { _ = db.Close() }()
	storetest.Must(storetest.Must(goose.NewProvider(goose.DialectPostgres, db, migrations.Files, goose.WithTableName("flakeline_migrations"))).UpTo(t.Context(), 19))
	storetest.Must(db.ExecContext(t.Context(), importsOfSchema19))
	st := storetest.Must(schema.Open(t.Context(), url))
	defer st.Close()
	project := storetest.Must(st.Project(t.Context(), "default"))
	if err := storetest.Runner(st).Triage(t.Context(), project); err != nil {
		t.Fatal(err)
	}
	wanted := query.IssueSearch{Queue: "waiting-for-maintainer"}
	titles := func(issues []query.DescribedIssue) (all string) {
		for _, issue := range issues {
			all += issue.Title
		}
		return all
	}
	wantEqual(t, titles(storetest.Must(storetest.Query(st).SearchIssues(t.Context(), project.ID, wanted, time.Now())).Issues), "de")
	_, unknown, err := storetest.Query(st).UnknownInQueue(t.Context(), project.ID, wanted, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, titles(unknown), "a")
}
