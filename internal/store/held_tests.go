package store

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/advice"
	"github.com/flakeline/flakeline/internal/verdict/owners"
)

// testsInBlock is the divisor of test_revisions.
const testsInBlock = 1024

// testBook has a project's tests in memory, by block. It never changes.
type testBook map[int32]*testBlock

type testBlock struct {
	// tests are by id.
	tests []bookedTest
	// owners are parallel to tests, and were found from the setting whose hash is ownersFrom.
	mutex      sync.Mutex
	owners     [][]string
	ownersFrom string
}

type bookedTest struct {
	ID int32
	verdict.Test
	// spellings are all of its suites and names, in lower case.
	spellings   [][2]string
	quarantined bool
}

type testBookKey int32

func (s *Store) heldBook(projectID int32) *revised[testBook] {
	return s.Shared(testBookKey(projectID), func() any { return &revised[testBook]{} }).(*revised[testBook])
}

func (s *Store) testBook(ctx context.Context, projectID int32) (testBook, error) {
	return s.heldBook(projectID).get(ctx, s.pool, "test_revisions", projectID, func(ctx context.Context, db querier, old testBook, since int64) (testBook, error) {
		book, chosen := testBook{}, `tests t`
		if old != nil {
			changed, err := queryColumn[int32](ctx, db, `SELECT block FROM test_revisions WHERE project_id = $1 AND revision > $2`, projectID, since)
			if err != nil {
				return nil, err
			}
			book, chosen = maps.Clone(old), `test_revisions b JOIN tests t ON b.project_id = @project AND b.revision > @since
				AND t.id BETWEEN b.block * @size AND b.block * @size + (@size - 1)`
			for _, block := range changed {
				delete(book, block)
			}
		}
		rows, _ := db.Query(ctx, `
			SELECT t.id, t.suite, t.name, t.file, t.origin, t.job_level, t.setup, coalesce(n.suite, t.suite), coalesce(n.name, t.name)
			FROM `+chosen+` LEFT JOIN test_names n ON n.test_id = t.id WHERE t.project_id = @project ORDER BY t.id`,
			pgx.NamedArgs{"project": projectID, "since": since, "size": testsInBlock})
		return book, book.read(rows)
	})
}

var quarantineTag = regexp.MustCompile(advice.QuarantineTag)

func (b testBook) read(rows pgx.Rows) error {
	var t bookedTest
	var suite, name string
	suites := map[string]string{}
	shared := func(text string) string {
		suites[text] = cmp.Or(suites[text], text)
		return suites[text]
	}
	_, err := pgx.ForEachRow(rows, []any{&t.ID, &t.Suite, &t.Name, &t.File, &t.Origin, &t.JobLevel, &t.Setup, &suite, &name}, func() error {
		block := b[t.ID/testsInBlock]
		if block == nil {
			block = &testBlock{}
			b[t.ID/testsInBlock] = block
		}
		if len(block.tests) == 0 || block.tests[len(block.tests)-1].ID != t.ID {
			lower := strings.ToLower(t.Name)
			t.Suite, t.File, t.quarantined = shared(t.Suite), shared(t.File), (strings.Contains(lower, "flaky") || strings.Contains(lower, "quarantine")) && quarantineTag.MatchString(t.Name)
			block.tests = append(block.tests, t)
		}
		last := &block.tests[len(block.tests)-1]
		if name == last.Name {
			name = last.Name
		}
		// Names that differ only in their place are spelt alike.
		if spelling := [2]string{shared(strings.ToLower(suite)), strings.ToLower(name)}; len(last.spellings) == 0 || spelling != last.spellings[0] {
			last.spellings = append(last.spellings, spelling)
		}
		return nil
	})
	return err
}

func (b testBook) find(id int32) (block *testBlock, at int, found bool) {
	if block = b[id/testsInBlock]; block != nil {
		// The ids of one project mostly follow one another.
		if at = int(id - block.tests[0].ID); at >= 0 && at < len(block.tests) && block.tests[at].ID == id {
			return block, at, true
		}
		at, found = slices.BinarySearchFunc(block.tests, id, func(t bookedTest, id int32) int { return cmp.Compare(t.ID, id) })
	}
	return block, at, found
}

// test is zero for one that is gone.
func (b testBook) test(id int32) verdict.Test {
	if block, at, found := b.find(id); found {
		return block.tests[at].Test
	}
	return verdict.Test{}
}

// filter returns sorted ids, and never nil.
func (b testBook) filter(keep func(*bookedTest) bool) []int32 {
	ids := []int32{}
	for _, number := range slices.Sorted(maps.Keys(b)) {
		for tests, i := b[number].tests, 0; i < len(tests); i++ {
			if keep(&tests[i]) {
				ids = append(ids, tests[i].ID)
			}
		}
	}
	return ids
}

// namedAny is named for each of some parts. It is never nil.
func (b testBook) namedAny(parts []string) []int32 {
	ids := []int32{}
	for _, part := range parts {
		ids = append(ids, b.named(part)...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// named lists the tests with a spelling or origin that holds part, in any letter case. A dot, a space, or a colon and a space, joins its suite and name.
func (b testBook) named(part string) []int32 {
	part = strings.ToLower(storable(part))
	var joints [][2]string
	for i := range len(part) {
		if part[i] == '.' || part[i] == ' ' {
			joints = append(joints, [2]string{strings.TrimSuffix(part[:i], ":"), part[i+1:]})
		}
	}
	return b.filter(func(t *bookedTest) bool {
		if t.Origin != "" && strings.Contains(strings.ToLower(t.Origin), part) {
			return true
		}
		for _, s := range t.spellings {
			if strings.Contains(s[1], part) || strings.Contains(s[0], part) ||
				slices.ContainsFunc(joints, func(j [2]string) bool { return strings.HasSuffix(s[0], j[0]) && strings.HasPrefix(s[1], j[1]) }) {
				return true
			}
		}
		return false
	})
}

// testOwners returns what gives a test of the book its owners, or Unowned. It serves one goroutine.
func (s *Store) testOwners(ctx context.Context, projectID int32, book testBook) (func(int32) []string, error) {
	var from string
	var setting owners.Book
	err := s.pool.QueryRow(ctx, `
		SELECT md5(value::text), value FROM coalesce((SELECT nullif(value, 'null') FROM project_settings WHERE project_id = $1 AND name = $2), '{}') value`,
		projectID, ownersSetting).Scan(&from, &setting)
	if err != nil {
		return nil, err
	}
	finder := sync.OnceValue(func() *owners.Finder { return owners.NewFinder(setting) })
	return func(id int32) []string {
		block, at, found := book.find(id)
		if !found {
			return nil
		}
		block.mutex.Lock()
		defer block.mutex.Unlock()
		if block.ownersFrom != from {
			block.owners, block.ownersFrom = make([][]string, len(block.tests)), from
		}
		if block.owners[at] == nil {
			block.owners[at] = ownersOrNone(finder(), block.tests[at].Test)
		}
		return block.owners[at]
	}, nil
}

// testDescriber returns what describes some tests. For a few it does not load the project's whole book.
func (s *Store) testDescriber(ctx context.Context, projectID int32, ids []int32) (func(int32) verdict.Test, error) {
	const few = 1000
	if len(ids) <= few && !s.heldBook(projectID).isLoaded() {
		tests, err := describeTests(ctx, s.pool, ids)
		return func(id int32) verdict.Test { return tests[id] }, err
	}
	book, err := s.testBook(ctx, projectID)
	return book.test, err
}
