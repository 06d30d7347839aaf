package identity

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Description is how a test is shown.
type Description struct {
	// Suite and Name are those of its latest name, and File is the latest source file that one has told.
	Suite, Name, File string
	// Origin tells it from the other tests of its family, where Name does not.
	Origin string
	Doubt  Doubt
}

// Describe takes the members of a family's tests, and describes each test.
func Describe(family []Member) map[int32]Description {
	family = slices.SortedFunc(slices.Values(family), func(a, b Member) int { return cmp.Or(a.First.Compare(b.First), cmp.Compare(a.ID, b.ID)) })
	byTest, latest := map[int32][]Member{}, map[int32]Name{}
	for _, m := range family {
		p := latest[m.TestID].Place
		byTest[m.TestID] = append(byTest[m.TestID], m)
		latest[m.TestID] = Name{m.Suite, m.Test, Place{cmp.Or(m.Repo, p.Repo), cmp.Or(m.File, p.File), cmp.Or(m.Suites, p.Suites), cmp.Or(m.Target, p.Target)}}
	}
	sameName := map[[2]string][]int32{}
	for id, name := range latest {
		spelled := [2]string{strings.TrimPrefix(name.Suite, ci.GoModule(name.Suite, name.Test)), name.Test}
		sameName[spelled] = append(sameName[spelled], id)
	}
	described := map[int32]Description{}
	for _, ids := range sameName {
		var differs [5]bool
		for _, id := range ids {
			for i, part := range latest[id].parts() {
				differs[i] = differs[i] || part != latest[ids[0]].parts()[i]
			}
		}
		for _, id := range ids {
			name := latest[id]
			var origin []string
			for i, part := range name.parts() {
				if differs[i] && part != "" {
					origin = lists.AppendNew(origin, part)
				}
			}
			if isAssembly(name.File) {
				name.File = ""
			}
			described[id] = Description{name.Suite, name.Test, name.File, strings.Join(origin, ", "), DoubtOf(byTest[id])}
		}
	}
	return described
}

func (n Name) parts() [5]string {
	parts := [5]string{n.Repo, ci.GoModule(n.Suite, n.Test), n.File, "", n.Target}
	// Go's reports name each suite after its package.
	if parts[1] == "" || n.Suites != n.Suite {
		parts[3] = n.Suites
	}
	return parts
}
