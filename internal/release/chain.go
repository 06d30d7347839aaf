package release

import (
	"cmp"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Carrier is a pull request that carries a fix, with what shows that.
type Carrier struct {
	Pull
	By Evidence
}

// Shipment says that a release holds a fix.
type Shipment struct {
	Version string
	// Pull is the one that brought it there, or 0.
	Pull int
	By   Evidence
	// Listed means that the release's notes say so. Otherwise its commits do.
	Listed bool
	Date   time.Time
}

// Facts are all that is known of one fix.
type Facts struct {
	Original  Pull
	Backports []Carrier
	Shipments []Shipment
	// Reverts are those of the repository, whatever they undo.
	Reverts []Pull
	// Traces are those of the failures that it is meant to end, by branch. Newest is the start of the project's newest run.
	Traces map[string][]triage.Trace
	Newest time.Time
	// Branches are all that the repository is known to have.
	Branches []string
}

// Why a backport is missing.
const (
	Requested    = "requested"
	StillFailing = "still_failing"
)

// Branch is how far a fix has come on one branch.
type Branch struct {
	// Name is such as "1.2.x" where only a changelog tells of it, and empty for a request that names none.
	Name string
	// Carrier has the number 0 if no pull request brings the fix here.
	Carrier Carrier
	// Has means that the fix is on the branch. Inherited means that the branch was cut after it.
	Has, Inherited bool
	// RevertedBy is the pull request that took the fix off the branch again, or 0. RevertedIn is the commit that did so without one.
	RevertedBy int
	RevertedIn string
	// Releases are the oldest first.
	Releases []Shipment
	// Request is nil unless a backport was asked for.
	Request *Request
	// Course is empty if the failure was never seen here. Returned means that it went on after the fix.
	Course      triage.Course
	LastFailure time.Time
	// Missing has Requested, StillFailing, both or neither.
	Missing []string
}

type branches struct {
	rows  []*Branch
	known []string
}

// named finds or adds the row of a branch, under the name that the repository has for it.
func (b *branches) named(name string) *Branch {
	if at := slices.IndexFunc(b.rows, func(row *Branch) bool { return sameBranch(row.Name, name) }); at >= 0 {
		return b.rows[at]
	}
	if at := slices.IndexFunc(b.known, func(known string) bool { return sameBranch(known, name) }); at >= 0 && !slices.Contains(b.known, name) {
		name = b.known[at]
	}
	b.rows = append(b.rows, &Branch{Name: name})
	return b.rows[len(b.rows)-1]
}

// Follow says where a fix has come to: its own branch first, then the others from the newest.
func Follow(f Facts) []Branch {
	b := branches{known: f.Branches}
	f.Shipments = f.unreverted()
	carriers := append([]Carrier{{f.Original, SamePull}}, f.Backports...)
	progress := map[PullState]int{Closed: 1, Open: 2, Merged: 3}
	for _, c := range carriers {
		if c.Base == "" {
			continue
		}
		if row := b.named(c.Base); progress[c.State] > progress[row.Carrier.State] ||
			c.State == Merged && len(Undoing(f.Reverts, []int{row.Carrier.Number})) > 0 {
			row.Carrier, row.Has = c, c.State == Merged
		}
	}
	b.addReleases(f.Shipments, carriers)
	for _, row := range b.rows {
		row.Has = row.Has && !f.isRevertedOn(row.Name)
	}
	for _, c := range carriers {
		for _, request := range c.Requests {
			if request.Branch != "" || !slices.ContainsFunc(b.rows, func(row *Branch) bool { return row.Name != f.Original.Base && row.Has }) {
				row := b.named(request.Branch)
				row.Request = cmp.Or(row.Request, &request)
			}
		}
	}
	for name, traces := range f.Traces {
		if name = cmp.Or(name, f.Original.Base); name != "" && (name == f.Original.Base || IsReleaseBranch(name)) && len(traces) > 0 {
			b.named(name)
		}
	}
	var rows []Branch
	abandoned := f.Original.State == Closed || f.isRevertedOn(f.Original.Base)
	ended := f.Original.State == Merged && !abandoned && !IsReleaseBranch(f.Original.Base)
	for _, row := range b.rows {
		row.judge(f)
		ended = ended && (row.Name != f.Original.Base || row.Course != triage.Returned)
	}
	for _, row := range b.rows {
		if lacks := !row.Has && !abandoned && (row.Name != f.Original.Base || row.Name == ""); lacks && row.Request != nil {
			row.Missing = append(row.Missing, Requested)
		}
		if !row.Has && ended && row.Course == triage.Happening {
			row.Missing = append(row.Missing, StillFailing)
		}
		rows = append(rows, *row)
	}
	slices.SortFunc(rows, func(x, y Branch) int {
		return cmp.Or(lists.CompareBools(y.Name == f.Original.Base, x.Name == f.Original.Base), Compare(LineOf(y.Name), LineOf(x.Name)), cmp.Compare(x.Name, y.Name))
	})
	return rows
}

// addReleases puts each release on its branch. A patch release such as 1.2.3 goes on the 1.2 branch, even if
// its notes give the number of the original pull request and not of the backport.
func (b *branches) addReleases(shipments []Shipment, carriers []Carrier) {
	shipments = slices.Clone(shipments)
	slices.SortStableFunc(shipments, func(x, y Shipment) int {
		return cmp.Or(Compare(x.Version, y.Version), lists.CompareBools(y.Listed, x.Listed))
	})
	for _, s := range slices.CompactFunc(shipments, func(x, y Shipment) bool { return Key(x.Version) == Key(y.Version) }) {
		if s.Version == Unreleased {
			continue
		}
		v, carrier := ParseVersion(s.Version), Carrier{Pull{Number: s.Pull}, s.By}
		if at := slices.IndexFunc(carriers, func(c Carrier) bool { return c.Number == s.Pull }); at >= 0 {
			carrier = carriers[at]
		}
		name := carrier.Base
		if v.Numbered && (name == "" || v.Patch > 0 && slices.ContainsFunc(b.known, func(known string) bool { return LineOf(known) == v.Line() })) {
			name = v.Line() + ".x"
		}
		row := b.named(cmp.Or(name, s.Version))
		if row.Releases, row.Has = append(row.Releases, s), true; row.Carrier.Number == 0 {
			row.Carrier = carrier
		}
	}
}

func (row *Branch) judge(f Facts) {
	revert := f.revertOn(row.Name)
	row.RevertedBy, row.RevertedIn = revert.Number, revert.Pushed
	if line := ParseVersion(LineOf(row.Name)); !row.Has && revert.State != Merged && line.Numbered {
		lasted := !f.isRevertedOn(f.Original.Base)
		row.Inherited = slices.ContainsFunc(f.Shipments, func(s Shipment) bool {
			v := ParseVersion(s.Version)
			return v.Numbered && v.Prefix == "" && v.Patch == 0 && (compareLines(v, line) == 0 || lasted && compareLines(v, line) < 0)
		})
		row.Has = row.Inherited
	}
	var traces []triage.Trace
	for name, some := range f.Traces {
		if row.Name != "" && sameBranch(cmp.Or(name, f.Original.Base), row.Name) {
			traces = append(traces, some...)
		}
	}
	fixed := row.Carrier.Merged
	if revert.State == Merged {
		fixed = time.Time{}
	} else if row.Has && fixed.IsZero() && len(row.Releases) > 0 {
		fixed = row.Releases[0].Date
	} else if row.Inherited {
		fixed = f.Original.Merged
	}
	// A failure from before the fix does not show that it still happens.
	if row.Course, row.LastFailure = triage.CourseOf(traces, fixed, f.Newest); row.Course == triage.Happening && !fixed.IsZero() {
		row.Course = triage.Unclear
	}
}
