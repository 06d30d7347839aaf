package triage

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// The shares of words in common that make two errors one. docs/triage.md says how they were chosen.
const (
	sameTestNeeds  = 0.75
	otherTestNeeds = 0.9
	// Without a test in common, the shared words must also weigh as much as this many rare ones.
	otherTestWeight = 4
)

func (l *Linker) hitsNamedTest(c *Case, cluster int64) bool {
	return slices.ContainsFunc(l.byCluster[cluster], func(h *Hit) bool { return c.names(h.Test) })
}

func (l *Linker) linkErrors(c *Case) {
	for _, id := range c.Placed {
		switch named := l.hitsNamedTest(c, id); {
		case id == 0:
		case named && !l.generic[id]:
			c.addLink(id, Strong, 3, "It names the test, and has the same error.")
		case named:
			c.addLink(id, Likely, 2, "It names the test, and has the same error, though one that says little.")
		case !l.generic[id]:
			c.addLink(id, Strong, 1, "It has the same error.")
		}
	}
	for _, paste := range c.pastes {
		for _, id := range l.errors.candidates(paste) {
			if share, weight := l.errors.similarity(id, paste); share >= otherTestNeeds && weight >= otherTestWeight && !l.generic[id] {
				c.addLink(id, Likely, share, "Its error has %.0f%% of this one's words.", 100*share)
			}
		}
	}
}

// linkBuilds links the failures of the builds that an issue links to. If the issue names a test or shows an
// error, or the build has many causes, the failures that it does not single out are only Related.
func (l *Linker) linkBuilds(c *Case) {
	const fewCauses = 3
	causes, singledOut := map[[2]string][]int64{}, map[[2]string]bool{}
	for _, f := range c.BuildFailures {
		build := [2]string{f.Job, f.Build}
		causes[build] = lists.AppendNew(causes[build], f.Cluster)
		singledOut[build] = singledOut[build] || c.names(f.Test) || c.covers(f.Cluster)
	}
	saysWhich := len(c.tests) > 0 || c.coversAny()
	for _, f := range c.BuildFailures {
		switch build := [2]string{f.Job, f.Build}; {
		case c.names(f.Test):
			c.addLink(f.Cluster, Strong, 4, "It links to build %s of %s, in which the test that it names failed this way.", f.Build, f.Job)
		case c.covers(f.Cluster):
			c.addLink(f.Cluster, Strong, 4, "It links to build %s of %s, and has its error.", f.Build, f.Job)
		case singledOut[build] || saysWhich || !c.clues.Reports || len(causes[build]) > fewCauses:
			c.addLink(f.Cluster, Related, 0, "This also failed in build %s of %s, which it links to.", f.Build, f.Job)
		case len(causes[build]) == 1:
			c.addLink(f.Cluster, Strong, 2, "It links to build %s of %s, in which nothing else failed.", f.Build, f.Job)
		default:
			c.addLink(f.Cluster, Likely, 0, "It links to build %s of %s, in which this was one of %d causes.", f.Build, f.Job, len(causes[build]))
		}
	}
}

func (l *Linker) linkTests(c *Case) {
	for _, test := range c.tests {
		hits, name := l.byTest[test.id], clip(l.tests.tests[test.id].Name, 120)
		pastes := slices.DeleteFunc(slices.Clone(c.pastes), func(p readPaste) bool { return !slices.Contains(p.tests, test.id) })
		hasError := slices.ContainsFunc(pastes, func(p readPaste) bool { return !p.Prose && len(p.message) > 0 })
		for _, hit := range hits {
			best := 0.0
			for _, paste := range pastes {
				share, _ := l.errors.similarity(hit.Cluster, paste)
				best = max(best, share)
			}
			switch {
			case best >= sameTestNeeds && hasError || best >= otherTestNeeds:
				c.addLink(hit.Cluster, Likely, 1+best, "It names %s, and its error has %.0f%% of this one's words.", name, 100*best)
			case hasError:
				c.addLink(hit.Cluster, Related, best, "It names %s, but its error is another.", name)
			default:
				c.addLink(hit.Cluster, Related, 0, "It names %s.", name)
			}
		}
		if !hasError && c.clues.Reports && !slices.ContainsFunc(hits, func(h *Hit) bool { return c.covers(h.Cluster) }) {
			l.linkByName(c, test, name)
		}
	}
}

// linkByName is for an issue that shows no error. It links the clusters in which the named test failed when the issue was written.
func (l *Linker) linkByName(c *Case, test namedTest, name string) {
	hits := slices.DeleteFunc(slices.Clone(l.byTest[test.id]), func(h *Hit) bool { return !l.failedAroundThen(c, h) })
	inJob := func(h *Hit) bool { return slices.Contains(c.jobs, h.Job) }
	job := ""
	if at := slices.IndexFunc(hits, inJob); at >= 0 {
		job = hits[at].Job
		hits = slices.DeleteFunc(hits, func(h *Hit) bool { return !inJob(h) })
	}
	failures, total := map[int64]int{}, 0
	for _, hit := range hits {
		failures[hit.Cluster] += hit.Failures
		total += hit.Failures
	}
	for _, id := range slices.Sorted(maps.Keys(failures)) {
		switch share := float64(failures[id]) / float64(total); {
		case share < 0.25:
		case job != "" && test.exact && share >= 0.75:
			c.addLink(id, Strong, share, "It names %s and %s, which failed this way at the time.", name, job)
		default:
			c.addLink(id, Likely, share, "It names %s, which failed this way at the time.", name)
		}
	}
}

// failedAroundThen reports whether a hit is near the day on which the issue was written. An open issue that is
// older than all runs matches any hit, unless the runs show the test breaking later.
func (l *Linker) failedAroundThen(c *Case, hit *Hit) bool {
	const before, after = 14 * day, 3 * day
	written := c.issue.Created
	if written.IsZero() {
		return true
	}
	brokeLater := func(o Onset) bool { return o.Broken && o.Cluster == hit.Cluster && o.At.Sub(l.catalog.Began) > after }
	if written.Before(l.catalog.Began) && (c.issue.State != ci.IssueClosed || c.issue.Closed.After(hit.First)) && !slices.ContainsFunc(l.catalog.Onsets, brokeLater) {
		return true
	}
	return hit.Last.After(written.Add(-before)) && hit.First.Before(written.Add(after))
}

// showsAnotherError reports whether the issue's pasted errors are all unlike the cluster's. It is false for a
// job-level failure, since people paste another part of the log than we keep.
func (l *Linker) showsAnotherError(c *Case, cluster int64) bool {
	const fewWordsInCommon = 0.3
	if l.generic[cluster] || slices.ContainsFunc(l.byCluster[cluster], func(h *Hit) bool { return l.tests.tests[h.Test].JobLevel }) {
		return false
	}
	shows := false
	for _, paste := range c.pastes {
		if share, _ := l.errors.similarity(cluster, paste); share >= fewWordsInCommon {
			return false
		}
		shows = shows || !paste.Prose && len(paste.message) > 0
	}
	return shows
}

// linkJobs links an issue that names only a job to what broke that job nearest to the day that it gives.
func (l *Linker) linkJobs(c *Case) {
	const nearEnough, sameEvent = 3 * day, time.Hour
	written := c.issue.Created
	if written.IsZero() || slices.ContainsFunc(c.pastes, func(p readPaste) bool { return p.Test != "" }) {
		return
	}
	distance := func(o Onset) time.Duration { return o.At.Sub(cmp.Or(c.clues.Since, written).Add(day / 2)).Abs() }
	for _, job := range c.jobs {
		onsets := slices.DeleteFunc(slices.Clone(l.catalog.Onsets), func(o Onset) bool {
			current := o.At.Before(written.Add(sameEvent)) && (o.Until.IsZero() || o.Until.After(written.Add(-day)))
			if !c.clues.Since.IsZero() {
				return o.Job != job || o.At.After(written.Add(sameEvent)) || distance(o) > nearEnough
			}
			// Nearly every job has some old flake, so only a recent one can be meant.
			return o.Job != job || !current || !o.Broken && written.Sub(o.At) > nearEnough
		})
		if slices.ContainsFunc(onsets, func(o Onset) bool { return o.Broken }) {
			onsets = slices.DeleteFunc(onsets, func(o Onset) bool { return !o.Broken })
		}
		if len(onsets) == 0 {
			continue
		}
		nearest := slices.MinFunc(onsets, func(a, b Onset) int { return cmp.Compare(distance(a), distance(b)) })
		for _, onset := range onsets {
			strength := Related
			if onset.At.Sub(nearest.At).Abs() < sameEvent && !l.showsAnotherError(c, onset.Cluster) {
				strength = Likely
			}
			c.addLink(onset.Cluster, strength, 0, "It names %s, where this began on %s.", job, onset.At.UTC().Format(time.DateOnly))
		}
	}
}
