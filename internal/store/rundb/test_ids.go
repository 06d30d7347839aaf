package rundb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/identity"
)

// testIDs finds or stores tests by the hash of their names, so that a name is examined only the
// first time it is ever seen.
type testIDs struct {
	projectID int32
	stored    store.Names
	byHash    map[xxh3.Uint128]*testName
	byTest    map[int32]*lastShown
	jobLevels map[string]int32
	// report counts the reports named, to tell which tests the present one has shown.
	report int
}

// testName is a stored name. Its test changes when that is split.
type testName struct {
	id, test int32
	hash     xxh3.Uint128
	// next followed it in the last report that had it.
	next  *testName
	shown *lastShown
	// exempt is the report that brought it, unless that report cast doubt on its test.
	exempt int
}

// lastShown is the last report that showed a test, and by which name.
type lastShown struct {
	report int
	as     *testName
	// evidence means that a report not yet reviewed could show the test to be two.
	evidence bool
}

func newTestIDs(projectID int32, stored store.Names) testIDs {
	return testIDs{projectID: projectID, stored: stored, byHash: map[xxh3.Uint128]*testName{}, byTest: map[int32]*lastShown{}, jobLevels: map[string]int32{}}
}

// namer hashes the names in one report, as they are written. So a test keeps its history when more of its name is redacted.
type namer struct {
	stored store.Names
	places *identity.Places
	// These are the last attempt's, which most often serve the next.
	origin *ci.Origin
	place  identity.Place
	seed   uint64
}

func newNamer(run ci.Run, stored store.Names) *namer {
	n := &namer{stored: stored, places: identity.NewPlaces(store.Storable(run.Namespace()), run.Build)}
	n.moveTo(nil)
	return n
}

func (n *namer) moveTo(origin *ci.Origin) {
	n.origin, n.place, n.seed = origin, n.places.Of(origin), 0
	if p := n.place; p != (identity.Place{}) {
		n.seed = xxh3.HashString(p.Repo + "\x00" + p.File + "\x00" + p.Suites + "\x00" + p.Target)
	}
}

// hash equals SpellingHash for a name without a place.
func (n *namer) hash(a *ci.Attempt) xxh3.Uint128 {
	if a.Origin != n.origin {
		n.moveTo(a.Origin)
	}
	return xxh3.HashString128Seed(a.Test, xxh3.HashString(a.Suite)^n.seed)
}

// wanted is the name of the attempt that was hashed last.
func (n *namer) wanted(a *ci.Attempt, hash xxh3.Uint128) *wantedName {
	place := identity.Place{Repo: n.place.Repo, File: n.stored.Of(n.place.File), Suites: n.stored.Of(n.place.Suites), Target: n.stored.Of(n.place.Target)}
	return &wantedName{Member: identity.Member{Name: identity.Name{Suite: n.stored.Of(a.Suite), Test: n.stored.Of(a.Test), Place: place}},
		hash: hash, spelling: clusterdb.SpellingHash(a), setup: a.Setup}
}

// names gives each attempt of a report its stored name, or nil if it was replayed from a cache.
func (c *testIDs) names(ctx context.Context, db pgx.Tx, attempts []ci.Attempt, run ci.Run) ([]*testName, error) {
	c.report++
	names, namer := make([]*testName, len(attempts)), newNamer(run, c.stored)
	var unknown []*wantedName
	last := &testName{}
	for i := range attempts {
		a := &attempts[i]
		if a.Cached {
			continue
		}
		// Most reports keep their order, and a look-up in so large a map misses the processor's cache.
		hash := namer.hash(a)
		if last.next == nil || last.next.hash != hash {
			last.next = c.byHash[hash]
		}
		if last.next == nil {
			last.next = &testName{hash: hash}
			c.byHash[hash], unknown = last.next, append(unknown, namer.wanted(a, hash))
		}
		names[i], last = last.next, last.next
	}
	if len(unknown) == 0 {
		return names, nil
	}
	taken := map[int32]bool{}
	for _, name := range names {
		if name != nil && name.test != 0 {
			taken[name.test] = true
		}
	}
	return names, c.learn(ctx, db, unknown, taken, run.Started)
}

// learn looks up names that this writer has not met, and stores those that nobody has.
func (c *testIDs) learn(ctx context.Context, db pgx.Tx, names []*wantedName, taken map[int32]bool, started time.Time) error {
	missing, err := findNames(ctx, db, c.projectID, names, taken)
	if err == nil && len(missing) > 0 {
		err = c.add(ctx, db, missing, taken, started)
	}
	if err != nil {
		return err
	}
	for _, name := range names {
		c.byHash[name.hash].id = name.ID
		c.assign(c.byHash[name.hash], name.TestID)
	}
	return nil
}

// add looks for the names again once it has the lock, since another job may just have brought them.
func (c *testIDs) add(ctx context.Context, db pgx.Tx, names []*wantedName, taken map[int32]bool, started time.Time) error {
	if _, err := db.Exec(ctx, `SELECT `+store.DictionaryLock, c.projectID); err != nil {
		return err
	}
	missing, families, err := matchNames(ctx, db, c.projectID, names, taken)
	if err != nil {
		return err
	}
	doubted, err := addNames(ctx, db, c.projectID, missing, families, started)
	if err != nil {
		return err
	}
	// A name that changes with each run would otherwise have its test looked at after each.
	for _, name := range missing {
		if !doubted[name.TestID] {
			c.byHash[name.hash].exempt = c.report
		}
	}
	return nil
}

func (c *testIDs) assign(name *testName, test int32) {
	if c.byTest[test] == nil {
		c.byTest[test] = &lastShown{}
	}
	name.test, name.shown = test, c.byTest[test]
}

// collisions notes that the last report has shown these names, and returns the tests that it shows by two.
func (c *testIDs) collisions(names []*testName) []int32 {
	var tests []int32
	for _, name := range names {
		if name == nil {
			continue
		}
		shown := name.shown
		if shown.report != c.report {
			shown.report, shown.as = c.report, name
		} else if shown.as != name {
			tests = append(tests, name.test)
		}
		shown.evidence = shown.evidence || name.exempt != c.report
	}
	return lists.SortedSet(tests)
}

// jobLevel returns the stand-in test of a job. Its key is apart from those of real tests, one of
// which may have the same name.
func (c *testIDs) jobLevel(ctx context.Context, db store.Querier, job string) (int32, error) {
	id, known := c.jobLevels[job]
	if known {
		return id, nil
	}
	err := db.QueryRow(ctx, `
		WITH found AS (SELECT id FROM tests WHERE project_id = $1 AND key = $2 AND job_level),
		     added AS (INSERT INTO tests (project_id, key, key_version, suite, name, job_level)
		               SELECT $1, $2, $3, $4, $5, true WHERE NOT EXISTS (SELECT FROM found) RETURNING id)
		SELECT id FROM found UNION ALL SELECT id FROM added`,
		c.projectID, JobLevelKey(job), ci.TestKeyVersion, job, ci.JobLevelTest).Scan(&id)
	c.jobLevels[job] = id
	return id, err
}

// JobLevelKey is the key of the stand-in test for a job's failures outside any test.
func JobLevelKey(job string) []byte { return KeyHash("job\x00" + job) }

// KeyHash is a test's key as it is stored.
func KeyHash(key string) []byte { return hashBytes(xxh3.HashString128(key)) }

func hashBytes(hash xxh3.Uint128) []byte {
	bytes := hash.Bytes()
	return bytes[:]
}
