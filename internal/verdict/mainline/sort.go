package mainline

import (
	"cmp"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Place names one of a job's histories.
type Place struct {
	// Branch is a mainline, or the branch that changes are judged against.
	Branch string
	// Presubmit means that its runs test changes.
	Presubmit bool
}

// Place is where a run belongs. It is not sure if the run names no branch: see Join.
func (s Set) Place(o Origin) (_ Place, sure bool) {
	switch {
	case o.Kind.TestsUnmergedCode():
		return Place{cmp.Or(o.Branch, s.Default(o.Repo)), true}, o.Branch != "" || !o.Empty
	case o.Branch == "":
		return Place{}, false
	case s.Has(o.Branch) || o.Branch == s.Guess:
		return Place{Branch: o.Branch}, true
	}
	return Place{s.Default(o.Repo), true}, true
}

// Join is Place, given the job's other histories. Builds that die early often name no branch, and alone
// they would make a history in which everything fails. So such a run joins one that is there.
func (s Set) Join(o Origin, others []Place) Place {
	own, sure := s.Place(o)
	if sure {
		return own
	}
	among := func(presubmit bool) (Place, bool) {
		if usual := (Place{s.Default(o.Repo), presubmit}); usual.Branch != "" && slices.Contains(others, usual) {
			return usual, true
		}
		fitting := slices.DeleteFunc(slices.Clone(others), func(p Place) bool { return p.Presubmit != presubmit })
		if len(fitting) == 0 {
			return own, false
		}
		// A history with no branch comes last.
		return slices.MinFunc(fitting, func(a, b Place) int {
			if a.Branch == "" || b.Branch == "" {
				return cmp.Compare(b.Branch, a.Branch)
			}
			return cmp.Compare(a.Branch, b.Branch)
		}), true
	}
	place, found := among(own.Presubmit)
	if !found && o.mayBeOfAChange() {
		place, _ = among(true)
	}
	return place
}

// mayBeOfAChange is true of a run that died before it could say which change it tested.
func (o Origin) mayBeOfAChange() bool { return o.Empty && o.Kind != ci.Periodic }

// Sort gives the place of each of one job's origins, whatever their order. Kept are its histories whose runs have all expired.
func (s Set) Sort(origins []Origin, kept []Place) []Place {
	others := slices.Clone(kept)
	for _, o := range origins {
		if place, sure := s.Place(o); (sure || !o.mayBeOfAChange() && !place.Presubmit) && !slices.Contains(others, place) {
			others = append(others, place)
		}
	}
	return lists.Map(origins, func(o Origin) Place { return s.Join(o, others) })
}
