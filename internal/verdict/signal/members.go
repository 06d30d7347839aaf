package signal

import (
	"cmp"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/text/glob"
)

// History is a job on a branch that has run.
type History struct {
	ID          int32
	Job, Branch string
	Presubmit   bool
	// Names are all that the job goes by.
	Names   []string
	LastRun time.Time
}

// Member is a job of a set. Its ID is 0 if no run of it is stored.
type Member struct {
	History
	Blocking bool
	// StaleAfter is the job's own limit, or 0.
	StaleAfter time.Duration
}

// Members finds a set's jobs among those that had run by a time: blocking ones first, then by name.
// A job that is named as informing is so even where a glob or a dashboard makes it blocking.
func (s Set) Members(histories []History, listings []Listing, at time.Time) []Member {
	r := roster{at: at, byName: map[string][]History{}, members: map[memberKey]Member{}, staleAfter: map[string]time.Duration{}}
	for _, h := range histories {
		for _, name := range h.Names {
			if s.Branch == "" || h.Branch == s.Branch || h.Branch == "" {
				r.byName[name] = append(r.byName[name], h)
			}
		}
	}
	for _, listing := range listings {
		r.staleAfter[listing.Job] = time.Duration(listing.StaleHours) * time.Hour
	}
	r.addDashboards(s.InformingDashboards, listings, false)
	r.addGlobs(s.Informing, false)
	r.addDashboards(s.BlockingDashboards, listings, true)
	r.addGlobs(s.Blocking, true)
	r.addNames(s.Informing, false)
	r.addNames(s.Blocking, true)
	var members []Member
	for _, member := range r.members {
		members = append(members, member)
	}
	slices.SortFunc(members, func(a, b Member) int {
		if a.Blocking != b.Blocking {
			return map[bool]int{true: -1, false: 1}[a.Blocking]
		}
		return cmp.Or(cmp.Compare(a.Job, b.Job), cmp.Compare(a.Branch, b.Branch))
	})
	return members
}

type memberKey struct{ job, branch string }

type roster struct {
	at         time.Time
	byName     map[string][]History
	staleAfter map[string]time.Duration
	members    map[memberKey]Member
}

func (r roster) addDashboards(dashboards []string, listings []Listing, blocking bool) {
	for _, dashboard := range dashboards {
		found := false
		for _, listing := range listings {
			if slices.Contains(listing.Dashboards, dashboard) {
				found = true
				r.addJob(listing.Job, blocking, listing.Declared)
			}
		}
		if !found {
			r.add(History{Job: dashboard + "#*"}, blocking)
		}
	}
}

// addGlobs leaves presubmits out. A glob that finds nothing stands for a job with no runs, so that a
// slip of the pen is never a go.
func (r roster) addGlobs(patterns []string, blocking bool) {
	for _, pattern := range patterns {
		if !glob.HasWildcard(pattern) {
			continue
		}
		compiled, found := glob.Compile(pattern), false
		for name, histories := range r.byName {
			for _, h := range histories {
				if !h.Presubmit && !r.isRetired(h) && compiled.Match(name) {
					found = true
					r.add(h, blocking)
				}
			}
		}
		if !found && pattern != "*" {
			r.add(History{Job: pattern}, blocking)
		}
	}
}

func (r roster) addNames(patterns []string, blocking bool) {
	for _, name := range patterns {
		if !glob.HasWildcard(name) {
			r.addJob(name, blocking, true)
		}
	}
}

// addJob adds a job's live branches. Its runs for pull requests count only if it has no others.
func (r roster) addJob(name string, blocking, expected bool) {
	histories := r.byName[name]
	if merged := slices.DeleteFunc(slices.Clone(histories), func(h History) bool { return h.Presubmit }); len(merged) > 0 {
		histories = merged
	}
	live := slices.DeleteFunc(slices.Clone(histories), r.isRetired)
	if len(live) == 0 && expected {
		if live = []History{{Job: name}}; len(histories) > 0 {
			live[0] = slices.MaxFunc(histories, func(a, b History) int { return a.LastRun.Compare(b.LastRun) })
		}
	}
	for _, h := range live {
		r.add(h, blocking)
	}
}

func (r roster) add(h History, blocking bool) {
	member := Member{History: h, Blocking: blocking}
	for _, name := range h.Names {
		member.StaleAfter = max(member.StaleAfter, r.staleAfter[name])
	}
	r.members[memberKey{h.Job, h.Branch}] = member
}

func (r roster) isRetired(h History) bool { return r.at.Sub(h.LastRun) > ci.RetiredAfter }
