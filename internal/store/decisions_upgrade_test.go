package store_test

import (
	"database/sql"
	"testing"

	"github.com/pressly/goose/v3"

	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/schema"
	"github.com/flakeline/flakeline/internal/testkit/pgtest"
	"github.com/flakeline/flakeline/internal/testkit/storetest"
	"github.com/flakeline/flakeline/migrations"
)

// Cluster 2 was muted, and then merged into 1. Cluster 3 was approved and later dismissed, and 4 approved.
const decisionsOfSchema19 = `
	INSERT INTO projects (name) VALUES ('default');
	INSERT INTO clusters (project_id, title, pattern, generic, successor_id, muted_until)
	VALUES (1, 'a', 'a', false, NULL, NULL), (1, 'b', 'b', false, 1, '2999-01-01'), (1, 'c', 'c', false, NULL, NULL), (1, 'd', 'd', false, NULL, NULL);
	INSERT INTO signatures (project_id, version, hash, test, example, first_seen, cluster_id, reason)
	SELECT 1, 1, decode(md5(example), 'hex'), 'T', example, now(), cluster, reason
	FROM (VALUES ('a', 1, ''), ('b', 1, 'Its cluster, 2, was merged into this one.'), ('c', 3, ''), ('d', 4, '')) s (example, cluster, reason);
	INSERT INTO bot_log (project_id, at, action, outcome, signatures, title, reason, detail)
	SELECT 1, now(), 'file', outcome, ARRAY[decode(md5(example), 'hex')], '', '', ''
	FROM (VALUES ('c', 'approved'), ('d', 'approved'), ('c', 'dismissed')) l (example, outcome)`

func TestAnUpgradeKeepsDecisionsAndLetsEarlierMergesBeUndone(t *testing.T) {
	url := pgtest.URL(t)
	db := storetest.Must(sql.Open("pgx", url))
	defer func() { _ = db.Close() }()
	old := storetest.Must(goose.NewProvider(goose.DialectPostgres, db, migrations.Files, goose.WithTableName("flakeline_migrations")))
	storetest.Must(old.UpTo(t.Context(), 19))
	storetest.Must(db.ExecContext(t.Context(), decisionsOfSchema19))

	st := storetest.Must(schema.Open(t.Context(), url))
	defer st.Close()
	r := results{t: t, st: st, project: storetest.Must(st.Project(t.Context(), "default"))}
	wantEqual(t, r.leadsTo(1).MutedUntil != nil, true)
	// This sums up every cluster's decisions anew.
	r.must(clusterdb.UnmergeCluster(t.Context(), st, r.project.ID, 2))
	wantEqual(t, r.leadsTo(2).ID == 2 && r.leadsTo(2).MutedUntil != nil, true)
	wantEqual(t, []curation.Review{r.leadsTo(1).Review, r.leadsTo(3).Review, r.leadsTo(4).Review}, []curation.Review{"", curation.Dismissed, curation.Approved})
}
