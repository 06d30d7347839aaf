package actions

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/github"
)

// execution is a job that really ran in an attempt.
type execution struct {
	github.Job
	try int
	// label is the job's name, made unique within the attempt.
	label string
}

// executions lists those of all attempts, oldest first, and the pages of the check runs that GitHub lists among them.
func (s *Source) executions(ctx context.Context, entry entry) (_ []execution, checkRuns []string, err error) {
	attempts := make([][]github.Job, entry.Attempts)
	for i := range attempts {
		// A run or an attempt can be deleted at any time.
		if attempts[i], err = s.client.Jobs(ctx, s.repo.Name, entry.Run.ID, i+1); err != nil && !github.IsMissing(err) {
			return nil, nil, err
		}
		for _, job := range attempts[i] {
			if job.IsCheckRun() && resultOf(job) != "" {
				checkRuns = append(checkRuns, job.URL)
			}
		}
		attempts[i] = slices.DeleteFunc(attempts[i], github.Job.IsCheckRun)
	}
	return executionsOf(attempts), checkRuns, nil
}

// executionsOf leaves out the jobs that never ran, and those that an attempt only repeats in its
// list. A repeated job may have a new id, but keeps its times.
func executionsOf(attempts [][]github.Job) (all []execution) {
	type identity struct {
		name, conclusion   string
		started, completed int64
	}
	labelOf := map[identity]string{}
	for i, jobs := range attempts {
		jobs = slices.SortedStableFunc(slices.Values(jobs), func(a, b github.Job) int { return cmp.Compare(a.ID, b.ID) })
		taken, fresh := map[string]bool{}, []github.Job{}
		for _, job := range jobs {
			label, repeated := labelOf[identity{job.Name, job.Conclusion, job.Started.Unix(), job.Completed.Unix()}]
			if repeated {
				taken[label] = true
			} else if resultOf(job) != "" && (job.Attempt == 0 || job.Attempt > i) {
				fresh = append(fresh, job)
			}
		}
		for _, job := range fresh {
			// The legs of a matrix share a name if that is fixed in the workflow.
			label := job.Name
			for n := 2; taken[label]; n++ {
				label = fmt.Sprintf("%s #%d", job.Name, n)
			}
			taken[label], labelOf[identity{job.Name, job.Conclusion, job.Started.Unix(), job.Completed.Unix()}] = true, label
			all = append(all, execution{job, i + 1, label})
		}
	}
	slices.SortStableFunc(all, func(a, b execution) int { return a.Started.Compare(b.Started) })
	return all
}

// wantedExecution is one that the filters allow, with our name for its job and what is stored of it.
type wantedExecution struct {
	execution
	name string
	// job has the job and the repository under which it is stored.
	job     ci.Run
	earlier sourcestate.StoredRun
}

func (s *Source) wanted(ctx context.Context, run github.WorkflowRun, all []execution) (wanted []wantedExecution, err error) {
	var names []string
	for _, e := range all {
		name := github.JobName(s.workflowName(run), e.label)
		if !s.options.Jobs.Allows(name, e.label) {
			continue
		}
		job, err := s.memory.ClaimJob(ctx, ci.Run{Job: name, Repo: s.repo.Name})
		if err != nil {
			return nil, err
		}
		wanted, names = append(wanted, wantedExecution{execution: e, name: name, job: job}), append(names, job.Job)
	}
	stored, err := s.memory.StoredRuns(ctx, strconv.FormatInt(run.ID, 10), names)
	for i, w := range wanted {
		if at := slices.IndexFunc(stored, func(s sourcestate.StoredRun) bool { return s.Job == w.job.Job && s.Try == w.try }); at >= 0 {
			wanted[i].earlier = stored[at]
		}
	}
	return wanted, err
}

// resultOf is empty for a job that did not run, or has not ended.
func resultOf(job github.Job) ci.Result {
	switch job.Conclusion {
	case "success":
		return ci.Success
	case "failure", "timed_out":
		return ci.Failure
	case "cancelled":
		// One that was cancelled in the queue may still have its matrix expressions in its name.
		if job.Began() || job.Completed.Sub(job.Started) > time.Second && !strings.Contains(job.Name, "${{") {
			return ci.Aborted
		}
	}
	return ""
}
