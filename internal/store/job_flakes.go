package store

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/query/tally"
)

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
func (s *Store) JobFlakes(ctx context.Context, scope Scope) ([]JobFlakes, error) {
	selection, err := s.selection(ctx, scope)
	if err != nil {
		return nil, err
	}
	book, err := s.testBook(ctx, scope.ProjectID)
	if err != nil {
		return nil, err
	}
	byJob := map[tally.Job][]*tally.Part{}
	for i, p := range selection.Parts {
		job := tally.Job{Name: p.Name, Presubmit: p.Presubmit}
		byJob[job] = append(byJob[job], &selection.Parts[i])
	}
	var jobs []JobFlakes
	for job, parts := range byJob {
		if counted := tally.FlakinessOf(parts); counted.Commits > 0 {
			jobs = append(jobs, JobFlakes{job.Name, job.Presubmit, counted.Commits, counted.Flakes, flakiest(counted.Tests, book)})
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
func flakiest(commitsByTest map[int32][]int32, book testBook) map[string]int {
	const most = 10
	type flakyTest struct {
		name    string
		commits []int32
	}
	tests, places := make([]flakyTest, 0, len(commitsByTest)), make(map[string]int, len(commitsByTest))
	for id, commits := range commitsByTest {
		name := book.test(id).Name
		if at, shared := places[name]; shared {
			tests[at].commits = sortedSet(append(tests[at].commits, commits...))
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
	for _, test := range tests[:min(len(tests), most)] {
		counts[test.name] = len(test.commits)
	}
	return counts
}
