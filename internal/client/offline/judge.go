package offline

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/group"
	"github.com/flakeline/flakeline/internal/verdict/mainline"
)

// Test is a test in a job on a branch.
type Test struct {
	Job, Branch string
	// Presubmit means that it is of the changes that are judged against the branch.
	Presubmit bool
	verdict.Test
	verdict.Standing
}

// Cluster is a group of failures with one cause.
type Cluster struct {
	ID                    int64
	Title                 string
	State                 ci.State
	Failures, Tests, Jobs int
	LastSeen              time.Time
	// Group is nil if it is in none.
	Group *group.Group
}

type historyKey struct {
	job string
	mainline.Place
}

// hit is a failure that counts towards a cluster. Its state is the test's present one if the failure is part of it.
type hit struct {
	cluster int64
	test    int32
	job     string
	at      time.Time
	state   ci.State
}

// Judge returns the tests that failed at some time and are broken or ran within a window before the newest run, and the window's clusters, the largest first.
func (p *Project) Judge(window time.Duration) (tests []Test, clusters []Cluster) {
	if len(p.runs) == 0 {
		return nil, nil
	}
	from := p.runs[len(p.runs)-1].Started.Add(-window)
	keys, histories := p.histories()
	var hits []hit
	together := newGrouper(from)
	for _, key := range keys {
		runs, h := histories[key], verdict.History{Presubmit: key.Presubmit, Tests: map[int32]verdict.Test{}}
		for _, r := range runs {
			h.Runs = append(h.Runs, r.judged)
			for _, failure := range r.judged.Failures {
				h.Tests[failure.Test] = p.tests[failure.Test]
			}
		}
		h.Describe = p.describe
		judgement := verdict.Judge(h)
		together.add(runs, judgement)
		for _, id := range slices.Sorted(maps.Keys(h.Tests)) {
			standing, own := standingOf(id, h.Tests[id], runs, judgement, from)
			if standing.State == ci.Broken && from.Add(window).Sub(runs[len(runs)-1].Started) >= ci.RetiredAfter {
				standing.State = ci.Unknown
			}
			if hits = append(hits, own...); standing.Runs > 0 || standing.State == ci.Broken {
				tests = append(tests, Test{key.job, key.Branch, key.Presubmit, h.Tests[id], standing})
			}
		}
	}
	clusters = p.clustersOf(hits)
	groups := together.find(p)
	for i := range clusters {
		clusters[i].Group = groups[clusters[i].ID]
	}
	return tests, clusters
}

func (p *Project) describe(ids []int32) map[int32]verdict.Test {
	tests := make(map[int32]verdict.Test, len(ids))
	for _, id := range ids {
		tests[id] = p.tests[id]
	}
	return tests
}

// histories sorts the runs by branch as the server does.
func (p *Project) histories() (keys []historyKey, runs map[historyKey][]*run) {
	groups, origins := make([]mainline.Group, len(p.runs)), map[string][]mainline.Origin{}
	for i, r := range p.runs {
		groups[i] = mainline.GroupOf(r.Run, r.judged.Size == 0 && !r.judged.PassesUnlisted)
		origins[r.Job] = lists.AppendNew(origins[r.Job], groups[i].Origin)
	}
	set, places := mainline.Choose(mainline.Facts{Groups: groups}), map[string][]mainline.Place{}
	for job := range origins {
		places[job] = set.Sort(origins[job], nil)
	}
	runs = map[historyKey][]*run{}
	for i, r := range p.runs {
		key := historyKey{r.Job, places[r.Job][slices.Index(origins[r.Job], groups[i].Origin)]}
		if runs[key] == nil {
			keys = append(keys, key)
		}
		runs[key] = append(runs[key], r)
	}
	return keys, runs
}

func unprovenPasses(id int32, test verdict.Test, runs []*run, judgement verdict.Judgement) []int {
	var failed []int
	for i := range runs {
		if _, did := judgement.Findings[verdict.Result{Run: i, Test: id}]; did {
			failed = append(failed, i)
		}
	}
	return verdict.UnprovenPasses(test, failed, len(runs), func(i int) (verdict.Coverage, bool) {
		_, named := slices.BinarySearch(runs[i].judged.Ran, id)
		return runs[i].judged.Coverage, named
	})
}

func standingOf(id int32, test verdict.Test, runs []*run, judgement verdict.Judgement, from time.Time) (s verdict.Standing, hits []hit) {
	link := func(place int) ci.BuildLink {
		if place == verdict.NoRun {
			return ci.BuildLink{}
		}
		r := runs[place]
		return ci.BuildLink{Job: r.Job, Build: r.Build, Repo: r.Repo, Commit: r.Commit, Started: r.Started, URL: r.URL}
	}
	s.State = ci.Passing
	var onset time.Time
	onlyFails := slices.Contains(judgement.OnlyFailing, id)
	if changes := judgement.Changes[id]; len(changes) > 0 {
		last := changes[len(changes)-1]
		s.State, s.LastGood, s.FirstBad = last.State, link(last.LastGood), link(last.FirstBad)
		onset = cmp.Or(s.FirstBad.Started, runs[last.At].Started)
	}
	unproven := unprovenPasses(id, test, runs, judgement)
	for i, r := range runs {
		_, doubted := slices.BinarySearch(unproven, i)
		if _, ran := slices.BinarySearch(r.judged.Ran, id); r.Started.Before(from) || doubted || !ran && !r.judged.Implies(test) && (!onlyFails || !r.judged.IsClean()) {
			continue
		}
		s.Runs++
		finding, failed := judgement.Findings[verdict.Result{Run: i, Test: id}]
		if !failed {
			continue
		}
		if s.Failures++; !finding.Counts() {
			s.Excused++
		}
		own := slices.DeleteFunc(slices.Clone(r.judged.Failures), func(f verdict.Failure) bool { return f.Test != id })
		if own[0].Flaked {
			s.Flakes++
		}
		state := ci.Passing
		if !finding.Counts() {
			state = ""
		} else if !r.Started.Before(onset) {
			state = s.State
		}
		for _, failure := range own {
			if finding != ci.Folded {
				hits = append(hits, hit{failure.Cluster, id, r.Job, r.Started, state})
			}
		}
	}
	return s, hits
}

func (p *Project) clustersOf(hits []hit) (clusters []Cluster) {
	byCluster := map[int64][]hit{}
	for _, h := range hits {
		byCluster[h.cluster] = append(byCluster[h.cluster], h)
	}
	for id, own := range byCluster {
		c, tests, jobs := Cluster{ID: id, Title: p.founders[id].TitleFor(p.spread[id]), Failures: len(own)}, map[int32]bool{}, map[string]bool{}
		for _, h := range own {
			if tests[h.test], jobs[h.job] = true, true; h.at.After(c.LastSeen) {
				c.LastSeen = h.at
			}
			if h.state != "" && (c.State == "" || ci.WorseFirst(h.state, c.State) < 0) {
				c.State = h.state
			}
		}
		c.State, c.Tests, c.Jobs = cmp.Or(c.State, ci.Unknown), len(tests), len(jobs)
		clusters = append(clusters, c)
	}
	slices.SortFunc(clusters, func(a, b Cluster) int { return cmp.Or(b.Failures-a.Failures, cmp.Compare(a.ID, b.ID)) })
	return clusters
}
