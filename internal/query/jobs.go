package query

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/compact"
)

// JobCounts is how a job did within a scope.
type JobCounts struct {
	historydb.Job
	// Runs went on until they succeeded or failed.
	Runs, Passed int
	// MedianSeconds is nil if no run has a length.
	MedianSeconds *float64
	LastStarted   time.Time
	Broken, Flaky int
}

// Jobs lists the jobs that ran in a scope or have a broken test: those with broken tests first, then by pass rate.
func (q *Reader) Jobs(ctx context.Context, scope historydb.Scope) ([]JobCounts, error) {
	scope.Tests, scope.Through = nil, 0
	census, err := q.census(ctx, scope)
	if err != nil {
		return nil, err
	}
	levels := map[int32]*tally.StateCounts{}
	for _, p := range census.Parts {
		levels[p.ID] = &tally.StateCounts{}
	}
	for standing := range census.Standings() {
		if standing.Level <= compact.Flaky {
			levels[standing.HistoryID][standing.Level]++
		}
	}
	jobs := []JobCounts{}
	for _, p := range census.Parts {
		n, ran, broken := p.Count(), len(p.SelectedRuns()) > 0, levels[p.ID][compact.Broken]
		if !ran && broken > 0 {
			last, lastErr := historydb.LastStarted(ctx, q.Store, p.ID, scope.To)
			n.LastStarted, err = last, cmp.Or(err, lastErr)
		}
		if ran || broken > 0 {
			jobs = append(jobs, JobCounts{historydb.Job{ID: p.ID, Name: p.Name, Branch: p.Branch, Presubmit: p.Presubmit},
				n.Runs, n.Passed, n.MedianSeconds, n.LastStarted.UTC(), broken, levels[p.ID][compact.Flaky]})
		}
	}
	rate := func(j JobCounts) float64 {
		if j.Runs == 0 {
			return math.Inf(1)
		}
		return float64(j.Passed) / float64(j.Runs)
	}
	slices.SortStableFunc(jobs, func(a, b JobCounts) int {
		return cmp.Or(min(b.Broken, 1)-min(a.Broken, 1), cmp.Compare(rate(a), rate(b)), cmp.Compare(a.Name, b.Name))
	})
	return jobs, err
}

// JobFlakes is how often a job gave different results for one commit.
type JobFlakes struct {
	Job       string
	Presubmit bool
	// Flakes are those of Commits on which it both passed and failed.
	Commits, Flakes int
	// Tests counts, for the ten flakiest, the commits on which the test failed in some runs but not in all.
	Tests map[string]int
}

// JobFlakes follows Kubernetes' flakes metric. The commit of a presubmit is its pull request's head,
// whatever the base. Batches, and runs of an unknown commit, are left out.
func (q *Reader) JobFlakes(ctx context.Context, scope historydb.Scope) ([]JobFlakes, error) {
	selection, err := q.selection(ctx, scope)
	if err != nil {
		return nil, err
	}
	catalog, err := q.catalog(ctx, scope.ProjectID)
	if err != nil {
		return nil, err
	}
	byJob := map[compact.Job][]*tally.Part{}
	for i, p := range selection.Parts {
		job := compact.Job{Name: p.Name, Presubmit: p.Presubmit}
		byJob[job] = append(byJob[job], &selection.Parts[i])
	}
	var jobs []JobFlakes
	for job, parts := range byJob {
		if counted := tally.FlakinessOf(parts); counted.Commits > 0 {
			jobs = append(jobs, JobFlakes{job.Name, job.Presubmit, counted.Commits, counted.Flakes, flakiest(counted.Tests, catalog)})
		}
	}
	slices.SortFunc(jobs, func(a, b JobFlakes) int {
		if a.Job == b.Job && a.Flakes == b.Flakes && a.Presubmit {
			return 1
		}
		return cmp.Or(b.Flakes-a.Flakes, cmp.Compare(a.Job, b.Job), -1)
	})
	return jobs, nil
}

// flakiest goes by name, which tests of several suites may share.
func flakiest(commitsByTest map[int32][]int32, catalog testCatalog) map[string]int {
	const limit = 10
	type flakyTest struct {
		name    string
		commits []int32
	}
	tests, places := make([]flakyTest, 0, len(commitsByTest)), make(map[string]int, len(commitsByTest))
	for id, commits := range commitsByTest {
		name := catalog.test(id).Name
		if at, shared := places[name]; shared {
			tests[at].commits = lists.SortedSet(append(tests[at].commits, commits...))
		} else {
			places[name], tests = len(tests), append(tests, flakyTest{name, commits})
		}
	}
	slices.SortFunc(tests, func(a, b flakyTest) int {
		if more := len(b.commits) - len(a.commits); more != 0 {
			return more
		}
		return strings.Compare(a.name, b.name)
	})
	counts := map[string]int{}
	for _, test := range tests[:min(len(tests), limit)] {
		counts[test.name] = len(test.commits)
	}
	return counts
}
