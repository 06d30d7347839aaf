package identity

import (
	"maps"
	"slices"

	"github.com/flakeline/flakeline/internal/util/lists"
)

// family is the known tests whose names have one ci.TestFamily.
type family struct {
	// tests are by id, so the oldest is first.
	tests     []*candidate
	bySpelled map[[2]string][]*candidate
	closest   map[likeness][]*candidate
}

// candidate is a test, with the values that its names have in each trait.
type candidate struct {
	id     int32
	repos  []string
	values [traitCount][]string
	fixed  bool
}

type likeness struct {
	repo string
	traits
}

func newFamily(members []Member) *family {
	f := &family{bySpelled: map[[2]string][]*candidate{}, closest: map[likeness][]*candidate{}}
	byID := map[int32]*candidate{}
	for _, m := range members {
		c := byID[m.TestID]
		if c == nil {
			c = &candidate{id: m.TestID}
			byID[m.TestID] = c
		}
		if c.fixed = c.fixed || m.Fixed; m.Repo != "" {
			c.repos = lists.AppendNew(c.repos, m.Repo)
		}
		for t, value := range m.traits() {
			if value != "" {
				c.values[t] = lists.AppendNew(c.values[t], value)
			}
		}
		spelled := [2]string{m.Suite, m.Test}
		f.bySpelled[spelled] = append(f.bySpelled[spelled], c)
	}
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		f.tests = append(f.tests, byID[id])
	}
	return f
}

// Match gives one report's new names their tests among the members of their family, or 0 where one needs a test of
// its own. taken holds the tests of the report's other names, and gains these.
//
// A name joins the only test that it could be, even if its file or suite is new: that is how a test keeps its history
// when it moves. If the two names turn out to run side by side, Split parts them again.
func Match(members []Member, names []Name, taken map[int32]bool) []int32 {
	f := newFamily(members)
	tests, keys := make([]int32, len(names)), make([]likeness, len(names))
	for i, name := range names {
		keys[i] = likeness{name.Repo, name.traits()}
		closest := f.closestTo(keys[i])
		for _, c := range f.bySpelled[[2]string{name.Suite, name.Test}] {
			_, found := slices.BinarySearchFunc(closest, c.id, func(c *candidate, id int32) int { return int(c.id - id) })
			if found && (tests[i] == 0 || taken[tests[i]] && !taken[c.id]) {
				tests[i] = c.id
			}
		}
		taken[tests[i]] = tests[i] != 0
	}
	// Names that change with each run are paired with such tests in their order.
	for i := range names {
		free := f.closest[keys[i]]
		for ; tests[i] == 0 && len(free) > 0; free = free[1:] {
			if c := free[0]; !c.fixed && !taken[c.id] {
				tests[i], taken[c.id] = c.id, true
			}
		}
		f.closest[keys[i]] = free
	}
	return tests
}

// closestTo lists the tests that fit best, if they differ among themselves only in their parameters.
func (f *family) closestTo(name likeness) []*candidate {
	closest, known := f.closest[name]
	if known {
		return closest
	}
	candidates := inRepo(f.tests, name.repo)
	telling, best := tellingTraits(candidates), 1
	if len(telling) == 0 {
		best = 0
	}
	for _, c := range candidates {
		switch score := c.score(name.traits, telling); {
		case score > best:
			best, closest = score, []*candidate{c}
		case score == best:
			closest = append(closest, c)
		}
	}
	if len(tellingTraits(closest)) > 0 {
		closest = nil
	}
	f.closest[name] = closest
	return closest
}

// inRepo keeps a repository's own tests, or else those of none. A name that states none goes with the first that had it.
func inRepo(tests []*candidate, repo string) []*candidate {
	if repo == "" && len(tests) > 0 && len(tests[0].repos) > 0 {
		repo = tests[0].repos[0]
	}
	if own := slices.DeleteFunc(slices.Clone(tests), func(c *candidate) bool { return !slices.Contains(c.repos, repo) }); len(own) > 0 {
		return own
	}
	return slices.DeleteFunc(slices.Clone(tests), func(c *candidate) bool { return len(c.repos) > 0 })
}

// tellingTraits are those that two or more of the tests have, without a value in common.
func tellingTraits(tests []*candidate) (telling []trait) {
	for t := range traitCount {
		var common []string
		told := 0
		for _, c := range tests {
			if len(c.values[t]) == 0 {
				continue
			}
			if told++; told == 1 {
				common = slices.Clone(c.values[t])
			}
			common = slices.DeleteFunc(common, func(value string) bool { return !slices.Contains(c.values[t], value) })
		}
		if told > 1 && len(common) == 0 {
			telling = append(telling, t)
		}
	}
	return telling
}

// score counts the telling traits in which a name agrees with the test. It is -1 if it differs in one.
func (c *candidate) score(name traits, telling []trait) (agreed int) {
	for _, t := range telling {
		switch told := len(c.values[t]) > 0; {
		case slices.Contains(c.values[t], name[t]), !told && name[t] == "":
			agreed++
		case told && name[t] != "":
			return -1
		}
	}
	return agreed
}
