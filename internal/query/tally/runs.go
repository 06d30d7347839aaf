package tally

import (
	"cmp"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// JobCounts is how a job did.
type JobCounts struct {
	// Runs went on until they succeeded or failed.
	Runs, Passed int
	// MedianSeconds is nil if no run has a length.
	MedianSeconds *float64
	LastStarted   compact.Time
}

// Count leaves LastStarted 0 if the part has no run.
func (p *Part) Count() JobCounts { return remembered(p, p.count) }

func (p *Part) count() JobCounts {
	runs := p.SelectedRuns()
	c, lengths := JobCounts{}, make([]compact.Time, 0, len(runs))
	for i := range runs {
		if c.LastStarted = runs[i].Started; !runs[i].Result.Conclusive() {
			continue
		}
		if c.Runs++; runs[i].Result == ci.Success {
			c.Passed++
		}
		if runs[i].Length > 0 {
			lengths = append(lengths, runs[i].Length)
		}
	}
	if len(lengths) > 0 {
		c.MedianSeconds = new(float64(lists.Median(lengths)) / 1e6)
	}
	return c
}

// Pull is a pull request, with the newest run of each job that tested it.
type Pull struct {
	Repo                string
	Number              int32
	Jobs, Failing, Runs int
	LastStarted         compact.Time
}

// Pulls lists the pull requests that ran, the latest first. With failing, only those with a red job.
func (s Selection) Pulls(failing bool, offset, limit int) []Pull {
	type key struct {
		repo   string
		number int32
	}
	var pulls []Pull
	// counted holds the job that each was last counted in.
	var counted []int32
	var standings []ci.Standing
	places := map[key]int{}
	for job, runs := range s.pullRuns() {
		for _, run := range slices.Backward(runs) {
			at, known := places[key{run.Repo, run.Pull}]
			if !known {
				at, pulls, counted = len(pulls), append(pulls, Pull{Repo: run.Repo, Number: run.Pull, LastStarted: run.Started}), append(counted, 0)
				places[key{run.Repo, run.Pull}], standings = at, append(standings, ci.Standing{})
			}
			pull := &pulls[at]
			if pull.Runs++; counted[at] != job {
				counted[at], standings[at], pull.Jobs, pull.LastStarted = job, ci.Standing{}, pull.Jobs+1, max(pull.LastStarted, run.Started)
			}
			if standings[at].Speaks(run.Result) && run.Result == ci.Failure {
				pull.Failing++
			}
		}
	}
	latest := topN[Pull]{limit: offset + limit, compare: func(a, b Pull) int {
		return cmp.Or(cmp.Compare(b.LastStarted, a.LastStarted), cmp.Compare(a.Number, b.Number), cmp.Compare(a.Repo, b.Repo))
	}}
	for _, pull := range pulls {
		if !failing || pull.Failing > 0 {
			latest.add(pull)
		}
	}
	return latest.page(offset)
}

// pullRuns has each job's runs of single pull requests, oldest first. A pull request whose base was changed has runs in two of a job's histories.
func (s Selection) pullRuns() map[int32][]*compact.Run {
	byJob := map[int32][]*compact.Run{}
	for _, p := range s.Parts {
		runs := byJob[p.JobID]
		for i := p.FirstRun; i < p.EndRun && p.Presubmit; i++ {
			if run := &p.Runs[i]; run.Kind == ci.Presubmit && run.Pull != 0 {
				runs = append(runs, run)
			}
		}
		if len(byJob[p.JobID]) > 0 {
			slices.SortStableFunc(runs, func(a, b *compact.Run) int { return cmp.Compare(a.Started, b.Started) })
		}
		byJob[p.JobID] = runs
	}
	return byJob
}

// Flakiness is how often a job gave different results for one commit.
type Flakiness struct {
	// Flakes are those of Commits on which it both passed and failed.
	Commits, Flakes int
	// Tests holds, for each test, the numbers of the commits on which it failed in some runs but not in all.
	Tests map[int32][]int32
}

// FlakinessOf takes the parts of one job. Batches, and runs of an unknown commit, are left out.
func FlakinessOf(parts []*Part) Flakiness {
	type commit struct{ runs, passed int }
	var commits []commit
	numbers := map[int64]int32{}
	eachRun := func(visit func(p *Part, place int, run *compact.Run)) {
		for _, p := range parts {
			for i := p.FirstRun; i < p.EndRun; i++ {
				if run := &p.Runs[i]; run.Result.Conclusive() && run.Kind != ci.Batch && run.Tested != 0 {
					visit(p, i, run)
				}
			}
		}
	}
	eachRun(func(_ *Part, _ int, run *compact.Run) {
		if _, known := numbers[run.Tested]; !known {
			numbers[run.Tested], commits = int32(len(commits)), append(commits, commit{})
		}
		c := &commits[numbers[run.Tested]]
		if c.runs++; run.Result == ci.Success {
			c.passed++
		}
	})
	// A test and a commit share one integer, once for each run in which the test failed.
	var failed []uint64
	eachRun(func(p *Part, place int, run *compact.Run) {
		number, from := numbers[run.Tested], len(failed)
		if commits[number].runs == 1 {
			return
		}
		for _, f := range p.FailuresIn(place) {
			if f.InReport && !f.Folded() {
				failed = append(failed, uint64(f.Test)<<32|uint64(number))
			}
		}
		slices.Sort(failed[from:])
		failed = failed[:from+len(slices.Compact(failed[from:]))]
	})
	slices.Sort(failed)
	result := Flakiness{Commits: len(commits), Tests: map[int32][]int32{}}
	for from, to := 0, 0; from < len(failed); from = to {
		for to < len(failed) && failed[to] == failed[from] {
			to++
		}
		if test, number := int32(failed[from]>>32), int32(failed[from]); to-from < commits[number].runs {
			result.Tests[test] = append(result.Tests[test], number)
		}
	}
	for _, c := range commits {
		if c.passed > 0 && c.passed < c.runs {
			result.Flakes++
		}
	}
	return result
}
