package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/identity"
	"github.com/flakeline/flakeline/internal/packed"
)

// testIDs finds or stores tests by the hash of their spelling, so that a name is normalised only
// the first time it is ever seen.
type testIDs struct {
	projectID  int32
	bySpelling map[xxh3.Uint128]*spelling
	byTest     map[int32]*sighting
	jobLevels  map[string]int32
	// aliases are nil until they are needed.
	aliases *identity.Tests
	// report counts the reports resolved, to tell which tests the present one has shown.
	report int
}

type spelling struct {
	test int32
	seen *sighting
}

// sighting is the last report that showed a test, and how it was spelt there.
type sighting struct {
	report int
	as     *spelling
}

// newName is a spelling on its way into the database.
type newName struct {
	hash        xxh3.Uint128
	suite, name string
	key         string
	setup       bool
}

func newTestIDs(projectID int32) testIDs {
	return testIDs{projectID: projectID, bySpelling: map[xxh3.Uint128]*spelling{}, byTest: map[int32]*sighting{}, jobLevels: map[string]int32{}}
}

func spellingHash(a *ci.Attempt) xxh3.Uint128 {
	return xxh3.HashString128Seed(a.Test, xxh3.HashString(a.Suite))
}

// entries turns a report's attempts into entries, without their failures' signatures.
func (c *testIDs) entries(ctx context.Context, db querier, attempts []ci.Attempt, started time.Time) ([]entry, error) {
	spellings := make([]*spelling, len(attempts))
	var unknown []newName
	for i := range attempts {
		hash := spellingHash(&attempts[i])
		if spellings[i] = c.bySpelling[hash]; spellings[i] == nil {
			spellings[i] = &spelling{}
			c.bySpelling[hash] = spellings[i]
			unknown = append(unknown, newName{hash: hash, suite: storable(attempts[i].Suite), name: storable(attempts[i].Test), setup: attempts[i].Setup})
		}
	}
	if err := c.learn(ctx, db, unknown, started); err != nil {
		return nil, err
	}
	if err := c.separateNamesakes(ctx, db, attempts, spellings, started); err != nil {
		return nil, err
	}
	entries := make([]entry, len(attempts))
	for i := range attempts {
		entries[i] = entry{test: spellings[i].test, status: attempts[i].Status, millis: packed.Millis(attempts[i].Duration), cutOff: attempts[i].CutOff}
	}
	return entries, nil
}

// learn looks up spellings that this writer has not met, and stores those that nobody has.
func (c *testIDs) learn(ctx context.Context, db querier, names []newName, started time.Time) error {
	if len(names) == 0 {
		return nil
	}
	if err := c.loadAliases(ctx, db); err != nil {
		return err
	}
	hashes := make([][]byte, len(names))
	for i, name := range names {
		hashes[i] = hashBytes(name.hash)
	}
	rows, _ := db.Query(ctx, `
		SELECT place - 1, (SELECT test_id FROM test_names WHERE project_id = $1 AND hash = wanted)
		FROM unnest($2::bytea[]) WITH ORDINALITY AS w (wanted, place)`, c.projectID, hashes)
	var missing []newName
	var place int
	var test *int32
	_, err := pgx.ForEachRow(rows, []any{&place, &test}, func() error {
		name := names[place]
		if test == nil {
			name.key = c.aliases.Key(name.suite, name.name)
			missing = append(missing, name)
		} else {
			c.remember(name.hash, *test)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return inBulk(ctx, db, len(missing), func() error { return c.add(ctx, db, missing, started) })
}

func (c *testIDs) loadAliases(ctx context.Context, db querier) error {
	if c.aliases != nil {
		return nil
	}
	stored, err := readSetting[[]identity.TestAlias](ctx, db, c.projectID, testAliasesSetting)
	if err != nil {
		return err
	}
	aliases, err := identity.CompileTests(stored)
	c.aliases = &aliases
	return err
}

// separateNamesakes gives a test of its own to each further spelling of one key within a report.
// Such cases are different tests, and would otherwise pass for retries of one.
func (c *testIDs) separateNamesakes(ctx context.Context, db querier, attempts []ci.Attempt, spellings []*spelling, started time.Time) error {
	c.report++
	var namesakes []newName
	listed := map[*spelling]bool{}
	for i, s := range spellings {
		if s.seen.report != c.report {
			*s.seen = sighting{c.report, s}
		}
		if s.seen.as != s && !listed[s] {
			listed[s] = true
			suite, name := storable(attempts[i].Suite), storable(attempts[i].Test)
			namesakes = append(namesakes, newName{spellingHash(&attempts[i]), suite, name, "\x00" + suite + "\x00" + name, attempts[i].Setup})
		}
	}
	if len(namesakes) == 0 {
		return nil
	}
	shared := make([]int32, len(namesakes))
	for i, name := range namesakes {
		shared[i] = c.bySpelling[name.hash].test
	}
	if err := c.add(ctx, db, namesakes, started); err != nil {
		return err
	}
	// A test may have been showing the spelling that just left it.
	_, err := db.Exec(ctx, `
		UPDATE tests t SET suite = kept.suite, name = kept.name
		FROM (SELECT DISTINCT ON (test_id) * FROM test_names WHERE test_id = ANY($1) ORDER BY test_id, name, suite) kept
		WHERE t.id = kept.test_id AND NOT EXISTS (SELECT FROM test_names n WHERE n.test_id = t.id AND (n.suite, n.name) = (t.suite, t.name))`, shared)
	return err
}

// add ties each spelling to the test with its key. Tests get their ids in the report's order,
// which keeps the gaps in a set small.
func (c *testIDs) add(ctx context.Context, db querier, names []newName, started time.Time) error {
	if len(names) == 0 {
		return nil
	}
	hashes, keys := make([][]byte, len(names)), make([][]byte, len(names))
	suites, tests, setups := make([]string, len(names)), make([]string, len(names)), make([]bool, len(names))
	for i, name := range names {
		hashes[i], keys[i], suites[i], tests[i] = hashBytes(name.hash), hashBytes(xxh3.HashString128(name.key)), name.suite, name.name
		setups[i] = name.setup
	}
	_, err := db.Exec(ctx, `
		INSERT INTO tests (project_id, key, key_version, suite, name, named_at, job_level, setup)
		SELECT $1, key, $5, suite, name, $6, false, setup
		FROM (SELECT DISTINCT ON (key) * FROM unnest($2::bytea[], $3::text[], $4::text[], $7::bool[]) WITH ORDINALITY AS n (key, suite, name, setup, place)
		      ORDER BY key, place) firsts
		ORDER BY place
		ON CONFLICT (project_id, key) DO UPDATE SET suite = excluded.suite, name = excluded.name, named_at = excluded.named_at
		WHERE excluded.named_at > tests.named_at`, c.projectID, keys, suites, tests, ci.TestKeyVersion, started, setups)
	if err != nil {
		return err
	}
	ids, err := queryColumn[int32](ctx, db, `
		WITH named AS MATERIALIZED (
			SELECT n.*, (SELECT id FROM tests t WHERE t.project_id = $1 AND t.key = n.key) AS test_id
			FROM unnest($2::bytea[], $3::bytea[], $4::text[], $5::text[]) WITH ORDINALITY AS n (hash, key, suite, name, place)
		), stored AS (
			INSERT INTO test_names (project_id, hash, test_id, suite, name) SELECT $1, hash, test_id, suite, name FROM named
			ON CONFLICT (project_id, hash) DO UPDATE SET test_id = excluded.test_id
		)
		SELECT test_id FROM named ORDER BY place`, c.projectID, hashes, keys, suites, tests)
	for i, id := range ids {
		c.remember(names[i].hash, id)
	}
	return err
}

func (c *testIDs) remember(hash xxh3.Uint128, test int32) {
	if c.byTest[test] == nil {
		c.byTest[test] = &sighting{}
	}
	*c.bySpelling[hash] = spelling{test, c.byTest[test]}
}

// jobLevel returns the stand-in test of a job. Its key is apart from those of real tests, one of
// which may have the same name.
func (c *testIDs) jobLevel(ctx context.Context, db querier, job string, started time.Time) (int32, error) {
	id, known := c.jobLevels[job]
	if known {
		return id, nil
	}
	err := db.QueryRow(ctx, `
		INSERT INTO tests (project_id, key, key_version, suite, name, named_at, job_level) VALUES ($1, $2, $3, $4, $5, $6, true)
		ON CONFLICT (project_id, key) DO UPDATE SET job_level = true RETURNING id`,
		c.projectID, hashBytes(xxh3.HashString128("job\x00"+job)), ci.TestKeyVersion, job, ci.JobLevelTest, started).Scan(&id)
	c.jobLevels[job] = id
	return id, err
}

func hashBytes(hash xxh3.Uint128) []byte {
	bytes := hash.Bytes()
	return bytes[:]
}
