package identity

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
)

// TestAlias says that a test was renamed or moved. It is stored, so its JSON never changes.
type TestAlias struct {
	// Suite and Name are the old ones. An empty one matches any.
	Suite string `json:"suite,omitempty" yaml:"suite"`
	Name  string `json:"name,omitempty" yaml:"name"`
	// An empty new one stays as it was.
	NewSuite string `json:"new_suite,omitempty" yaml:"new_suite"`
	NewName  string `json:"new_name,omitempty" yaml:"new_name"`
}

// Tests are aliases ready for use. The zero value changes nothing.
type Tests struct {
	aliases []TestAlias
	// old holds each alias's suite and name as they are compared.
	old [][2]string
}

// CompileTests names the first alias that is at fault.
func CompileTests(aliases []TestAlias) (Tests, error) {
	tests := Tests{aliases: aliases}
	for _, alias := range aliases {
		tests.old = append(tests.old, [2]string{plainSuite(alias.Suite), plainName(alias.Name)})
	}
	for i, a := range aliases {
		if a.Suite+a.Name == "" || a.NewSuite+a.NewName == "" || a.NewName != "" && a.Name == "" {
			return Tests{}, fmt.Errorf("test alias %d: it needs name and new_name, or suite and new_suite", i+1)
		}
		if _, _, settled := tests.follow(a.Suite, a.Name); !settled {
			return Tests{}, fmt.Errorf("test alias %d: the aliases lead round in a circle", i+1)
		}
	}
	return tests, nil
}

// Family is ci.TestFamily of the name that the test has now.
func (t Tests) Family(suite, name string) string {
	now := t.Renamed(Name{Suite: suite, Test: name})
	return ci.TestFamily(now.Suite, now.Test)
}

// Renamed is the name that the test has now.
func (t Tests) Renamed(name Name) Name {
	if len(t.aliases) > 0 {
		name.Suite, name.Test, _ = t.follow(name.Suite, name.Test)
	}
	return name
}

// Renames takes the members of each test. It returns the family of each test that is renamed, or no longer is, and the
// old names that an alias joined to another and no longer does.
func Renames(tests map[int32][]Member, before, after Tests) (families map[int32]string, stillJoined []string) {
	families = map[int32]string{}
	for id, members := range tests {
		for _, m := range members {
			own, was, now := ci.TestFamily(m.Suite, m.Test), before.Family(m.Suite, m.Test), after.Family(m.Suite, m.Test)
			if own == was && own == now {
				continue
			}
			parts := slices.ContainsFunc(members, func(other Member) bool { return after.Family(other.Suite, other.Test) != now })
			switch {
			case parts && own != was && was != now:
				stillJoined = append(stillJoined, m.Test)
			case families[id] == "":
				families[id] = now
			}
		}
	}
	slices.Sort(stillJoined)
	return families, slices.Compact(stillJoined)
}

// follow applies aliases until none applies. A chain can use each only once.
func (t Tests) follow(suite, name string) (_, _ string, settled bool) {
	for range len(t.aliases) + 1 {
		newSuite, newName := t.step(suite, name)
		if newSuite == suite && newName == name {
			return suite, name, true
		}
		suite, name = newSuite, newName
	}
	return suite, name, false
}

func (t Tests) step(suite, name string) (_, _ string) {
	ownSuite, ownName := plainSuite(suite), plainName(name)
	for i, alias := range t.aliases {
		// A Go test takes its subtests along.
		rest, begins := strings.CutPrefix(ownName, t.old[i][1])
		if alias.Suite != "" && ownSuite != t.old[i][0] || alias.Name != "" && (!begins || rest != "" && rest[0] != '/') {
			continue
		}
		newSuite, newName := cmp.Or(alias.NewSuite, suite), name
		if alias.NewName != "" {
			newName = alias.NewName + rest
		}
		if newSuite != suite || newName != name {
			return newSuite, newName
		}
	}
	return suite, name
}

func plainName(name string) string { return ci.TestKey("", name) }

// plainSuite is alike for a Go package with and without its module.
func plainSuite(suite string) string { return ci.TestKey(suite, "Test") }
