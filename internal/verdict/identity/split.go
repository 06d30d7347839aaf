package identity

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/util/lists"
)

// Sighting is a report that showed a name. Its names share it.
type Sighting struct {
	Run     int64
	Format  string
	Build   string
	Started time.Time
	History int32
	// Branch is the mainline that it ran on. OnChange means that it tested a change against that.
	Branch   string
	OnChange bool
	// Code is as in ci.Run, and Commit may be empty.
	Code, Commit string
	// Failed are the tests that failed in it, of those in doubt.
	Failed []int32
}

// Split parts the members of one test into the tests that their sightings show them to be. The group with the lowest id
// is first. Members of a fixed parameter come back marked.
func Split(members []Member, seen map[int32][]*Sighting) [][]Member {
	s := splitter{seen}
	groups := [][]Member{slices.SortedFunc(slices.Values(members), func(a, b Member) int { return cmp.Compare(a.ID, b.ID) })}
	refine := func(part func([]Member) [][]Member) {
		var finer [][]Member
		for _, group := range groups {
			if len(group) == 1 {
				finer = append(finer, group)
			} else {
				finer = append(finer, part(group)...)
			}
		}
		groups = finer
	}
	for t := range traitCount {
		refine(func(group []Member) [][]Member { return s.byTrait(group, t) })
	}
	refine(s.byParameters)
	refine(s.byReport)
	slices.SortFunc(groups, func(a, b []Member) int { return cmp.Compare(a[0].ID, b[0].ID) })
	return groups
}

type splitter struct{ seen map[int32][]*Sighting }

// byTrait parts the values that ran side by side.
func (s splitter) byTrait(members []Member, t trait) [][]Member {
	values, seen, first := make([]string, len(members)), map[string][]*Sighting{}, map[string]time.Time{}
	for i, m := range members {
		if values[i] = m.traits()[t]; values[i] == "" {
			continue
		}
		seen[values[i]] = append(seen[values[i]], s.seen[m.ID]...)
		if at, known := first[values[i]]; !known || m.First.Before(at) {
			first[values[i]] = m.First
		}
	}
	apart := inOneRun(seen, t)
	if len(apart) < len(seen) && t < byRoot {
		// A test from before repositories were told apart may be in several, each with its own file.
		for _, repo := range repos(members) {
			maps.Copy(apart, takingTurns(s.steady(members, values, repo, t), t))
		}
	}
	if len(apart) == 0 {
		return [][]Member{members}
	}
	// The test that was there before the others of its name keeps its former names. One of them keeps those that had no place.
	byAge := slices.SortedFunc(maps.Keys(apart), func(a, b string) int {
		return cmp.Or(first[a].Compare(first[b]), slices.Index(values, a)-slices.Index(values, b))
	})
	elder := byAge[0]
	for i, m := range members {
		former := values[i] != "" && m.First.Before(first[elder]) && first[elder].Before(first[byAge[1]])
		if !apart[values[i]] && (m.First.IsZero() || former) {
			values[i] = elder
		}
	}
	return grouped(members, values)
}

// repos lists the members' repositories, or one empty name.
func repos(members []Member) (names []string) {
	for _, m := range members {
		if m.Repo != "" {
			names = lists.AppendNew(names, m.Repo)
		}
	}
	if names == nil {
		return []string{""}
	}
	return names
}

const (
	// A port, path or time is a fixed parameter once it has come in so many builds, or in both that its job has had,
	fixedAfter = 3
	// and in one of so many, since a random port comes again now and then.
	fixedShare = 50
)

// byParameters takes out the names whose port, path or time stays the same from build to build.
func (s splitter) byParameters(members []Member) [][]Member {
	type build struct {
		history int32
		id      string
	}
	values, builds, all := make([]string, len(members)), map[string]map[build]bool{}, map[build]bool{}
	for i, m := range members {
		if values[i] = m.parameters(); builds[values[i]] == nil {
			builds[values[i]] = map[build]bool{}
		}
		for _, sighting := range s.seen[m.ID] {
			b := build{sighting.History, sighting.Build}
			builds[values[i]][b], all[b] = true, true
		}
	}
	if len(builds) == 1 {
		return [][]Member{members}
	}
	buildsOf := map[int32]int{}
	for b := range all {
		buildsOf[b.history]++
	}
	for i, value := range values {
		// Several jobs of one commit may share its time or path.
		perHistory, recurs := map[int32]int{}, false
		for b := range builds[value] {
			perHistory[b.history]++
			recurs = recurs || perHistory[b.history] >= min(fixedAfter, max(2, buildsOf[b.history]))
		}
		if members[i].Fixed = value != "" && recurs && len(builds[value])*fixedShare >= len(all); !members[i].Fixed {
			values[i] = ""
		}
	}
	return grouped(members, values)
}

// byReport parts names that stand in one report, whatever they differ in. The oldest stays with the rest.
func (s splitter) byReport(members []Member) [][]Member {
	var groups [][]Member
	var shown []map[*Sighting]bool
	for _, m := range members {
		at := slices.IndexFunc(shown, func(reports map[*Sighting]bool) bool {
			return !slices.ContainsFunc(s.seen[m.ID], func(report *Sighting) bool { return reports[report] })
		})
		if at < 0 {
			at, groups, shown = len(groups), append(groups, nil), append(shown, map[*Sighting]bool{})
		}
		groups[at] = append(groups[at], m)
		for _, report := range s.seen[m.ID] {
			shown[at][report] = true
		}
	}
	return groups
}

// grouped gathers members by their values, in their order.
func grouped(members []Member, values []string) (groups [][]Member) {
	places := map[string]int{}
	for i, m := range members {
		at, known := places[values[i]]
		if !known {
			at, places[values[i]], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], m)
	}
	return groups
}
