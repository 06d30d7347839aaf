// Package signal decides whether a named set of jobs is fit to release from.
package signal

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/text/glob"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// AllJobs names the set of every job that is not a presubmit.
const AllJobs = "all"

// Settings are what a config file says of the signal. They are stored, so their JSON never changes.
type Settings struct {
	Limits Limits `json:"limits,omitzero"`
	Sets   []Set  `json:"sets,omitempty"`
}

// Set is a named choice of jobs.
type Set struct {
	Name string `json:"name"`
	// Blocking and Informing hold jobs' names, aliases and globs.
	Blocking            []string `json:"blocking,omitempty"`
	Informing           []string `json:"informing,omitempty"`
	BlockingDashboards  []string `json:"blocking_dashboards,omitempty"`
	InformingDashboards []string `json:"informing_dashboards,omitempty"`
	// Branch, if set, leaves out the jobs' other branches.
	Branch string `json:"branch,omitempty"`
	Limits Limits `json:"limits,omitzero"`
}

// Limits are what a job is held to. Zero fields take their defaults.
type Limits struct {
	MinPassPercent int           `json:"min_pass_percent,omitempty"`
	MaxDuration    time.Duration `json:"max_duration,omitempty"`
	MaxInterval    time.Duration `json:"max_interval,omitempty"`
	StaleAfter     time.Duration `json:"stale_after,omitempty"`
}

func (l Limits) or(other Limits) Limits {
	return Limits{cmp.Or(l.MinPassPercent, other.MinPassPercent), cmp.Or(l.MaxDuration, other.MaxDuration),
		cmp.Or(l.MaxInterval, other.MaxInterval), cmp.Or(l.StaleAfter, other.StaleAfter)}
}

// The pass rate and duration are what Kubernetes asks of a release-blocking job. The interval lets a nightly job pass.
func defaultLimits() Limits {
	return Limits{MinPassPercent: 75, MaxDuration: 2 * time.Hour, MaxInterval: 24 * time.Hour}
}

// Listing is a job's place on dashboards.
type Listing struct {
	Job string
	ci.Boards
	// Declared means that job YAML says so, and not only a build that once ran.
	Declared bool
}

// AllSets lists the configured sets, then one for each dashboard and each pair of a blocking and an
// informing dashboard, then that of all jobs. The first of a name wins.
func (s Settings) AllSets(listings []Listing) []Set {
	dashboards := map[string]bool{}
	for _, listing := range listings {
		for _, name := range listing.Dashboards {
			dashboards[name] = true
		}
	}
	sets := slices.Clone(s.Sets)
	for _, name := range slices.Sorted(maps.Keys(dashboards)) {
		if stem, blocks := strings.CutSuffix(name, "-blocking"); blocks && dashboards[stem+"-informing"] {
			sets = append(sets, Set{Name: stem, BlockingDashboards: []string{name}, InformingDashboards: []string{stem + "-informing"}})
		}
		if strings.HasSuffix(name, "-informing") {
			sets = append(sets, Set{Name: name, InformingDashboards: []string{name}})
		} else {
			sets = append(sets, Set{Name: name, BlockingDashboards: []string{name}})
		}
	}
	var distinct []Set
	named := map[string]bool{}
	for _, set := range append(sets, Set{Name: AllJobs, Blocking: []string{"*"}}) {
		if set.Limits = set.Limits.or(s.Limits).or(defaultLimits()); !named[set.Name] {
			distinct, named[set.Name] = append(distinct, set), true
		}
	}
	return distinct
}

// Choose finds a set by name. Without a name it is the first configured one, or else that of all jobs.
func (s Settings) Choose(name string, listings []Listing) (Set, bool) {
	if name == "" && len(s.Sets) > 0 {
		name = s.Sets[0].Name
	}
	for _, set := range s.AllSets(listings) {
		if set.Name == cmp.Or(name, AllJobs) {
			return set, true
		}
	}
	return Set{}, false
}

// Patterns are the names and globs of the set's jobs as their CI knows them, for a source to read.
func (s Set) Patterns(listings []Listing) []string {
	patterns := slices.Concat(s.Blocking, s.Informing)
	dashboards := slices.Concat(s.BlockingDashboards, s.InformingDashboards)
	for _, pattern := range slices.Clone(patterns) {
		compiled := glob.Compile(pattern)
		for _, listing := range listings {
			if listing.Tab != "" && slices.ContainsFunc(listing.TabNames(), compiled.Match) {
				patterns = append(patterns, listing.Job)
			}
		}
	}
	for _, listing := range listings {
		if listing.isOn(dashboards) {
			patterns = append(patterns, listing.Job)
		}
	}
	return lists.SortedSet(patterns)
}

// TabNames are the ways in which people write the job's tab: alone, and as DASHBOARD#TAB.
func (l Listing) TabNames() []string {
	tab := cmp.Or(l.Tab, l.Job)
	names := []string{tab}
	for _, dashboard := range l.Dashboards {
		names = append(names, dashboard+"#"+tab)
	}
	return names
}

func (l Listing) isOn(dashboards []string) bool {
	return slices.ContainsFunc(l.Dashboards, func(name string) bool { return slices.Contains(dashboards, name) })
}
