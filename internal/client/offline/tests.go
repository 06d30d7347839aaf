package offline

import (
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/identity"
)

// listing is the names that one report showed.
type listing struct {
	format        string
	names, failed []int32
}

// idOf numbers a name. Runs hold these numbers until groupNames replaces them by the ids of tests.
func (p *Project) idOf(test verdict.Test, place identity.Place, r *run) int32 {
	name := identity.Name{Suite: test.Suite, Test: test.Name, Place: place}
	id := p.nameIDs[name]
	if id == 0 {
		name.Suite, name.Test = strings.Clone(name.Suite), strings.Clone(name.Test)
		id, test.Suite, test.Name = int32(len(p.names)+1), name.Suite, name.Test
		p.nameIDs[name], p.tests[id], p.names = id, test, append(p.names, identity.Member{Name: name, ID: id, TestID: id, First: r.Started})
	}
	return id
}

// groupNames makes tests of the names, as the server does. A test has the number of its first name.
func (p *Project) groupNames() {
	families := map[[2]string][]identity.Member{}
	for _, m := range p.names {
		key := [2]string{m.Repo, ci.TestFamily(m.Suite, m.Test)}
		families[key] = append(families[key], m)
	}
	seen := map[int32][]*identity.Sighting{}
	for key, members := range families {
		if len(members) == 1 {
			delete(families, key)
			continue
		}
		for _, m := range members {
			seen[m.ID] = nil
		}
	}
	p.addSightings(seen)
	for _, members := range families {
		var grouped []identity.Member
		for _, group := range identity.Split(members, seen) {
			for _, m := range group {
				p.names[m.ID-1].TestID = group[0].ID
				grouped = append(grouped, p.names[m.ID-1])
			}
		}
		for id, d := range identity.Describe(grouped) {
			p.tests[id] = verdict.Test{Suite: d.Suite, Name: d.Name, File: d.File, Origin: d.Origin, JobLevel: p.tests[id].JobLevel, Setup: p.tests[id].Setup}
		}
	}
	for _, r := range p.runs {
		r.replaceNames(func(name int32) int32 { return p.names[name-1].TestID })
	}
}

// addSightings adds, to each name that is a key of seen, the reports that showed it.
func (p *Project) addSightings(seen map[int32][]*identity.Sighting) {
	keys, histories := p.histories()
	var number int64
	for history, key := range keys {
		for _, r := range histories[key] {
			number++
			for _, l := range r.listings {
				sighting := &identity.Sighting{Run: number, Format: l.format, Build: r.Build, Started: r.Started, History: int32(history),
					Branch: key.Branch, OnChange: key.Presubmit, Code: r.Code(), Commit: r.Commit, Failed: l.failed}
				for _, name := range l.names {
					if earlier, wanted := seen[name]; wanted {
						seen[name] = append(earlier, sighting)
					}
				}
			}
			r.listings = nil
		}
	}
}

func (r *run) replaceNames(testOf func(name int32) int32) {
	failed, passed := map[int32]bool{}, map[int32]bool{}
	for _, failure := range r.judged.Failures {
		failed[failure.Test] = true
	}
	for i, name := range r.judged.Ran {
		if r.judged.Ran[i] = testOf(name); !failed[name] && len(failed) > 0 {
			passed[testOf(name)] = true
		}
	}
	for i, name := range r.judged.Skipped {
		r.judged.Skipped[i] = testOf(name)
	}
	for i, failure := range r.judged.Failures {
		r.judged.Failures[i].Test, r.judged.Failures[i].Flaked = testOf(failure.Test), failure.Flaked || passed[testOf(failure.Test)]
	}
	slices.Sort(r.judged.Skipped)
	slices.Sort(r.judged.Ran)
	r.judged.Ran = slices.Compact(r.judged.Ran)
	r.judged.Size = len(r.judged.Ran)
}
