package query

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/advice"
	"github.com/flakeline/flakeline/internal/verdict/owners"
)

// testCatalog has a project's tests in memory, by block. It never changes.
type testCatalog map[int32]*testBlock

type testBlock struct {
	// tests are by id.
	tests []catalogTest
	// owners are parallel to tests, and were found from the setting whose hash is ownersFrom.
	mutex      sync.Mutex
	owners     [][]string
	ownersFrom string
}

type catalogTest struct {
	ID int32
	verdict.Test
	// spellings are all of its suites and names, in lower case.
	spellings [][2]string
	// lower is its present suite, a space and its name, in lower case. lowerName is the end of that.
	lower, lowerName string
	quarantined      bool
}

func (q *Reader) catalog(ctx context.Context, projectID int32) (testCatalog, error) {
	return q.cachesOf(projectID).tests.Current(ctx, following(q, historydb.TestRevisions, projectID, func(ctx context.Context, old testCatalog, since int64) (_ testCatalog, err error) {
		catalog := testCatalog{}
		var changed []int32
		if since != historydb.AllRevisions {
			if changed, err = historydb.ChangedTestBlocks(ctx, q.Store, projectID, since); err != nil {
				return nil, err
			}
			maps.Copy(catalog, old)
			for _, block := range changed {
				delete(catalog, block)
			}
		}
		return catalog, historydb.EachTestName(ctx, q.Store, projectID, changed, catalog.adder())
	}))
}

var quarantineTag = regexp.MustCompile(advice.QuarantineTag)

// adder returns a function that adds a spelling of a test. Tests must come by rising id.
func (b testCatalog) adder() func(int32, verdict.Test, string, string) {
	suites := map[string]string{}
	shared := func(text string) string {
		suites[text] = cmp.Or(suites[text], text)
		return suites[text]
	}
	return func(id int32, test verdict.Test, suite, name string) {
		t := catalogTest{ID: id, Test: test}
		block := b[t.ID/historydb.TestsInBlock]
		if block == nil {
			block = &testBlock{}
			b[t.ID/historydb.TestsInBlock] = block
		}
		if len(block.tests) == 0 || block.tests[len(block.tests)-1].ID != t.ID {
			lower := strings.ToLower(t.Name)
			t.lower = strings.ToLower(t.Suite) + " " + lower
			t.lowerName = t.lower[len(t.lower)-len(lower):]
			t.Suite, t.File, t.quarantined = shared(t.Suite), shared(t.File), (strings.Contains(lower, "flaky") || strings.Contains(lower, "quarantine")) && quarantineTag.MatchString(t.Name)
			block.tests = append(block.tests, t)
		}
		last := &block.tests[len(block.tests)-1]
		if name == last.Name {
			name = last.lowerName
		}
		// Names that differ only in their place are spelt alike.
		if spelling := [2]string{shared(strings.ToLower(suite)), strings.ToLower(name)}; len(last.spellings) == 0 || spelling != last.spellings[0] {
			last.spellings = append(last.spellings, spelling)
		}
	}
}

func (b testCatalog) find(id int32) (block *testBlock, at int, found bool) {
	if block = b[id/historydb.TestsInBlock]; block != nil {
		// The ids of one project mostly follow one another.
		if at = int(id - block.tests[0].ID); at >= 0 && at < len(block.tests) && block.tests[at].ID == id {
			return block, at, true
		}
		at, found = slices.BinarySearchFunc(block.tests, id, func(t catalogTest, id int32) int { return cmp.Compare(t.ID, id) })
	}
	return block, at, found
}

func (b testCatalog) size() (tests int) {
	for _, block := range b {
		tests += len(block.tests)
	}
	return tests
}

// test is zero for one that is gone.
func (b testCatalog) test(id int32) verdict.Test {
	if block, at, found := b.find(id); found {
		return block.tests[at].Test
	}
	return verdict.Test{}
}

// lowerNames are a test's name, without and with its suite.
func (b testCatalog) lowerNames(id int32) (name, withSuite string) {
	if block, at, found := b.find(id); found {
		return block.tests[at].lowerName, block.tests[at].lower
	}
	return "", ""
}

// filter returns sorted ids, and never nil.
func (b testCatalog) filter(keep func(*catalogTest) bool) []int32 {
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
func (b testCatalog) namedAny(parts []string) []int32 {
	ids := []int32{}
	for _, part := range parts {
		ids = append(ids, b.named(part)...)
	}
	return lists.SortedSet(ids)
}

// named lists the tests with a spelling or origin that holds part, in any letter case. A dot, a space, or a colon and a space, joins its suite and name.
func (b testCatalog) named(part string) []int32 {
	part = strings.ToLower(store.Storable(part))
	var joints [][2]string
	for i := range len(part) {
		if part[i] == '.' || part[i] == ' ' {
			joints = append(joints, [2]string{strings.TrimSuffix(part[:i], ":"), part[i+1:]})
		}
	}
	return b.filter(func(t *catalogTest) bool {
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

// testOwners returns a function that finds a test's owners, or Unowned. It is for one goroutine.
func (q *Reader) testOwners(ctx context.Context, projectID int32, catalog testCatalog) (func(int32) []string, error) {
	setting, from, err := q.Store.OwnersSetting(ctx, projectID)
	if err != nil {
		return nil, err
	}
	finder := sync.OnceValue(func() *owners.Finder { return owners.NewFinder(setting) })
	return func(id int32) []string {
		block, at, found := catalog.find(id)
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

// testDescriber returns a function that looks up the given tests. For a few it does not load the project's whole catalog.
func (q *Reader) testDescriber(ctx context.Context, projectID int32, ids []int32) (func(int32) verdict.Test, error) {
	const few = 1000
	if len(ids) <= few && !q.cachesOf(projectID).tests.Loaded() {
		tests, err := historydb.DescribeTests(ctx, q.Store, ids)
		return func(id int32) verdict.Test { return tests[id] }, err
	}
	catalog, err := q.catalog(ctx, projectID)
	return catalog.test, err
}
