package rundb

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/identity"
)

// wantedName is a name that is being looked up or stored.
type wantedName struct {
	identity.Member
	// spelling is the hash that it would have without its place.
	hash, spelling xxh3.Uint128
	family         string
	setup          bool
}

// families hold the latest members of each test, by ci.TestFamily.
type families map[string][]identity.Member

// A name that changes with each run adds a member each time, and older ones tell nothing more.
const latestMembers = 20

// findNames fills in the ids of the names that are stored, adds their tests to taken, and returns the other names.
func findNames(ctx context.Context, db store.Querier, projectID int32, names []*wantedName, taken map[int32]bool) (missing []*wantedName, err error) {
	hashes := lists.Map(names, func(name *wantedName) []byte { return hashBytes(name.hash) })
	var ids, tests []int32
	err = db.QueryRow(ctx, `
		SELECT array_agg(coalesce(n.id, 0) ORDER BY place), array_agg(coalesce(n.test_id, 0) ORDER BY place)
		FROM unnest($2::bytea[]) WITH ORDINALITY AS w (hash, place)
		LEFT JOIN LATERAL (SELECT id, test_id FROM test_names WHERE project_id = $1 AND hash = w.hash LIMIT 1) n ON true`, projectID, hashes).Scan(&ids, &tests)
	for i, id := range ids {
		if names[i].ID, names[i].TestID, taken[tests[i]] = id, tests[i], true; id == 0 {
			missing = append(missing, names[i])
		}
	}
	return missing, err
}

// matchNames fills in the ids of the names that are stored, and the tests that the others would join. It returns those
// others, and their families. taken holds the tests of the report's other names.
func matchNames(ctx context.Context, db store.Querier, projectID int32, names []*wantedName, taken map[int32]bool) ([]*wantedName, families, error) {
	missing, err := findNames(ctx, db, projectID, names, taken)
	if err != nil || len(missing) == 0 {
		return nil, nil, err
	}
	found, err := familiesOf(ctx, db, projectID, missing)
	if err != nil {
		return nil, nil, err
	}
	repo := names[0].Repo
	inherited, err := testsOfRepo(ctx, db, projectID, repo, found)
	if err != nil {
		return nil, nil, err
	}
	byFamily := map[string][]*wantedName{}
	for _, name := range missing {
		if len(found[name.family]) > 0 {
			byFamily[name.family] = append(byFamily[name.family], name)
		}
	}
	for family, wanted := range byFamily {
		plain := lists.Map(wanted, func(name *wantedName) identity.Name { return name.Name })
		members := slices.Clone(found[family])
		for _, m := range found[family] {
			if m.Repo = repo; m.First.IsZero() && lists.Has(inherited, m.TestID) {
				members = append(members, m)
			}
		}
		for i, test := range identity.Match(members, plain, taken) {
			wanted[i].TestID = test
		}
	}
	return missing, found, nil
}

// testsOfRepo lists the tests from before repositories were told apart that a repository's jobs have run. It keeps
// them, with their histories, even if another repository has them too.
func testsOfRepo(ctx context.Context, db store.Querier, projectID int32, repo string, found families) ([]int32, error) {
	var tests []int32
	for _, members := range found {
		if !slices.ContainsFunc(members, func(m identity.Member) bool { return m.Repo != "" && m.Repo != repo }) {
			continue
		}
		for _, m := range members {
			if m.First.IsZero() {
				tests = append(tests, m.TestID)
			}
		}
	}
	if repo == "" || len(tests) == 0 {
		return nil, nil
	}
	return store.Column[int32](ctx, db, `
		SELECT DISTINCT t.test_id FROM job_claims c JOIN job_names n ON (n.project_id, n.name) = (c.project_id, c.ci_job)
		JOIN histories h USING (job_id) JOIN history_tests t ON t.history_id = h.id AND t.test_id = ANY($3)
		WHERE c.project_id = $1 AND c.repo = $2 ORDER BY 1`, projectID, repo, tests)
}

// familiesOf fills in the family of each name, and loads those that are stored. A test that an older version keyed
// otherwise is found by its spelling.
func familiesOf(ctx context.Context, db store.Querier, projectID int32, names []*wantedName) (families, error) {
	aliases, err := TestAliasesOf(ctx, db, projectID)
	if err != nil {
		return nil, err
	}
	keys, spellings, asked := make([][]byte, len(names)), make([][]byte, len(names)), map[string]bool{}
	for i, name := range names {
		if name.family, spellings[i] = aliases.Family(name.Suite, name.Test), hashBytes(name.spelling); !asked[name.family] {
			keys[i], asked[name.family] = KeyHash(name.family), true
		}
	}
	rows, err := store.All[struct{ Place, Test int32 }](ctx, db, `
		SELECT place - 1, t.id FROM unnest($2::bytea[], $3::bytea[]) WITH ORDINALITY AS w (key, spelling, place), LATERAL (
			SELECT id FROM tests WHERE project_id = $1 AND key = w.key
			UNION SELECT test_id FROM test_names WHERE project_id = $1 AND hash = w.spelling) t`, projectID, keys, spellings)
	if err != nil || len(rows) == 0 {
		return families{}, err
	}
	familyOf := map[int32]string{}
	for _, row := range rows {
		familyOf[row.Test] = names[row.Place].family
	}
	members, err := membersOf(ctx, db, slices.Sorted(maps.Keys(familyOf)), latestMembers)
	found := families{}
	for _, m := range members {
		found[familyOf[m.TestID]] = append(found[familyOf[m.TestID]], m)
	}
	return found, err
}

// TestAliasesOf returns the project's test aliases, compiled.
func TestAliasesOf(ctx context.Context, db store.Querier, projectID int32) (identity.Tests, error) {
	stored, err := store.ReadSetting[[]identity.TestAlias](ctx, db, projectID, store.TestAliasesSetting)
	if err != nil {
		return identity.Tests{}, err
	}
	return identity.CompileTests(stored)
}

const memberColumns = `n.id, n.test_id, n.suite, n.name, n.repo, n.file, n.suites, n.target, n.first_seen, n.fixed`

// membersOf returns each test's latest names, or all for a limit of 0.
func membersOf(ctx context.Context, db store.Querier, tests []int32, limit int) ([]identity.Member, error) {
	return queryMembers(ctx, db, `
		SELECT `+memberColumns+` FROM unnest($1::int[]) t, LATERAL (SELECT * FROM test_names WHERE test_id = t ORDER BY id DESC LIMIT $2) n`,
		tests, store.OrNull(limit))
}

func queryMembers(ctx context.Context, db store.Querier, sql string, args ...any) ([]identity.Member, error) {
	rows, _ := db.Query(ctx, sql, args...)
	return store.Scan(rows, func(m *identity.Member) []any {
		return []any{&m.ID, &m.TestID, &m.Suite, &m.Test, &m.Repo, &m.File, &m.Suites, &m.Target, store.UTC(&m.First), &m.Fixed}
	})
}

// addNames stores names, with a new test for each that has none. Tests get their ids in the report's order, which keeps
// the gaps in a set small. It returns the tests on which a name has cast a doubt that the earlier ones had not.
func addNames(ctx context.Context, db pgx.Tx, projectID int32, names []*wantedName, known families, started time.Time) (map[int32]bool, error) {
	if len(names) == 0 {
		return nil, nil
	}
	founders := slices.DeleteFunc(slices.Clone(names), func(name *wantedName) bool { return name.TestID != 0 })
	nameIDs, testIDs, err := nextIDs(ctx, db, len(names), len(founders))
	if err != nil {
		return nil, err
	}
	for i, name := range founders {
		name.TestID = testIDs[i]
	}
	earlier, grown, nameRows := map[int32][]identity.Member{}, families{}, make([][]any, len(names))
	for _, members := range known {
		for _, m := range members {
			earlier[m.TestID] = append(earlier[m.TestID], m)
		}
	}
	doubted := map[int32]bool{}
	for i, n := range names {
		n.ID, n.First = nameIDs[i], started
		if grown[n.family] == nil {
			grown[n.family] = known[n.family]
		}
		grown[n.family], doubted[n.TestID] = append(grown[n.family], n.Member), doubted[n.TestID] || identity.AddsDoubt(earlier[n.TestID], n.Member)
		nameRows[i] = []any{n.ID, projectID, hashBytes(n.hash), n.TestID, n.Suite, n.Test, n.Repo, n.File, n.Suites, n.Target, started}
	}
	described := grown.describe()
	testRows := make([][]any, len(founders))
	for i, n := range founders {
		d := described[n.TestID]
		testRows[i] = []any{n.TestID, projectID, KeyHash(n.family), ci.TestKeyVersion, d.Suite, d.Name, d.File, d.Origin, false, n.setup}
		delete(described, n.TestID)
	}
	err = store.AddRows(ctx, db, &pgx.Batch{},
		store.Rows{Table: "tests", Columns: []string{"id", "project_id", "key", "key_version", "suite", "name", "file", "origin", "job_level", "setup"}, Values: testRows},
		store.Rows{Table: "test_names", Columns: []string{"id", "project_id", "hash", "test_id", "suite", "name", "repo", "file", "suites", "target", "first_seen"}, Values: nameRows})
	if err != nil {
		return nil, err
	}
	return doubted, saveDescriptions(ctx, db, described)
}

// nextIDs reserves ascending ids for rows of test_names and tests.
func nextIDs(ctx context.Context, db store.Querier, names, tests int) (nameIDs, testIDs []int32, err error) {
	err = db.QueryRow(ctx, `
		SELECT ARRAY(SELECT nextval('test_names_id_seq')::int FROM generate_series(1, $1::int) ORDER BY 1),
		       ARRAY(SELECT nextval('tests_id_seq')::int FROM generate_series(1, $2::int) ORDER BY 1)`, names, tests).Scan(&nameIDs, &testIDs)
	return nameIDs, testIDs, err
}

func (f families) describe() map[int32]identity.Description {
	described := map[int32]identity.Description{}
	for _, members := range f {
		maps.Copy(described, identity.Describe(members))
	}
	return described
}

func saveDescriptions(ctx context.Context, db store.Querier, described map[int32]identity.Description) error {
	if len(described) == 0 {
		return nil
	}
	var ids []int32
	var suites, names, files, origins []string
	var doubts []identity.Doubt
	for id, d := range described {
		ids, suites, names = append(ids, id), append(suites, d.Suite), append(names, d.Name)
		files, origins, doubts = append(files, d.File), append(origins, d.Origin), append(doubts, d.Doubt)
	}
	_, err := db.Exec(ctx, `
		UPDATE tests t SET (suite, name, file, origin, doubt) = (d.suite, d.name, d.file, d.origin, d.doubt)
		FROM unnest($1::int[], $2::text[], $3::text[], $4::text[], $5::text[], $6::smallint[]) AS d (id, suite, name, file, origin, doubt)
		WHERE t.id = d.id AND (t.suite, t.name, t.file, t.origin, t.doubt) <> (d.suite, d.name, d.file, d.origin, d.doubt)`,
		ids, suites, names, files, origins, doubts)
	return err
}

// describeFamilies describes some tests anew, with the other tests of their names.
func describeFamilies(ctx context.Context, db store.Querier, tests []int32) error {
	keys, err := store.Map[int32, string](ctx, db, `
		SELECT DISTINCT o.id, encode(o.key, 'hex') FROM tests t JOIN tests o ON (o.project_id, o.key) = (t.project_id, t.key) WHERE t.id = ANY($1)`, tests)
	if err != nil {
		return err
	}
	members, err := membersOf(ctx, db, slices.Collect(maps.Keys(keys)), latestMembers)
	if err != nil {
		return err
	}
	found := families{}
	for _, m := range members {
		found[keys[m.TestID]] = append(found[keys[m.TestID]], m)
	}
	return saveDescriptions(ctx, db, found.describe())
}

// FoundTest is the test that an attempt would have if it were stored. ID is 0 where that would be a new one.
type FoundTest struct {
	ID int32
	// NewName means that no report has named it so before.
	NewName bool
}

// FindTests finds the test of each attempt of a run.
func FindTests(ctx context.Context, s *store.Store, projectID int32, run ci.Run, attempts []ci.Attempt) ([]FoundTest, error) {
	var names []*wantedName
	namer, places, placeOf := newNamer(run, s.NamesOf(projectID)), make([]int, len(attempts)), map[xxh3.Uint128]int{}
	for i := range attempts {
		hash := namer.hash(&attempts[i])
		if _, listed := placeOf[hash]; !listed {
			placeOf[hash], names = len(names), append(names, namer.wanted(&attempts[i], hash))
		}
		places[i] = placeOf[hash]
	}
	if _, _, err := matchNames(ctx, s, projectID, names, map[int32]bool{}); err != nil {
		return nil, err
	}
	// A new name that stands beside another name of its test belongs to a different test.
	shown := map[int32]int{}
	for _, name := range names {
		shown[name.TestID]++
	}
	found := make([]FoundTest, len(attempts))
	for i, place := range places {
		if name := names[place]; name.ID != 0 || shown[name.TestID] == 1 {
			found[i] = FoundTest{name.TestID, name.ID == 0}
		}
	}
	return found, nil
}
