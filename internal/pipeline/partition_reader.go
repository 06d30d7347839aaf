package pipeline

import (
	"context"
	"errors"
	"time"

	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
)

// partitionReader is a process's one worker on a source's queue. It keeps the source open from one
// partition of a pass to the next.
type partitionReader struct {
	project Project
	source  Source

	// listed is when the pass began that the other fields belong to.
	listed time.Time
	pass   *sourcePass
	opened source.Source
	// jobs maps each job's stored name, which has no secrets, to the name that the source knows.
	jobs     map[string]string
	analysed time.Time
}

// open returns the stored names of the source's jobs.
func (r *partitionReader) open(ctx context.Context, runner *Runner, row sourcedb.Source) (jobs []string, err error) {
	r.close()
	r.pass, r.jobs, r.analysed = runner.newSourcePass(row), map[string]string{}, time.Now()
	if r.opened, err = r.pass.open(ctx, r.source, sourcedb.Memory(runner.Store, row), source.SharedQuota{}); err != nil {
		return nil, err
	}
	for _, job := range r.opened.Jobs() {
		stored := runner.Store.StoredName(r.project.ID, job)
		jobs, r.jobs[stored] = append(jobs, stored), job
	}
	return jobs, r.pass.recordJobsLeft(ctx, r.source, r.opened)
}

func (r *partitionReader) close() {
	closeSource(r.opened)
	*r = partitionReader{project: r.project, source: r.source}
}

// readJobs reads the jobs together, which is quickest. If that fails, or they have failed before,
// it reads them one by one to learn which is at fault.
func (q *Queue) readJobs(ctx context.Context, r *partitionReader, jobs []sourcedb.SourceJob) error {
	if len(jobs) > 1 && !jobs[0].SetAside && q.readTogether(ctx, r, jobs) == nil {
		for _, job := range jobs {
			if err := sourcedb.RecordJob(ctx, q.runner.Store, r.pass.row.ID, job.Name, nil); err != nil {
				return err
			}
		}
		return nil
	}
	for i, job := range jobs {
		failure := q.readTogether(ctx, r, jobs[i:i+1])
		// A source that hangs is the job's fault. A database that is away is not.
		if ctx.Err() != nil || !errors.As(failure, new(source.Failures)) && store.Outage(failure) != "" {
			return errors.Join(failure, ctx.Err())
		}
		_ = q.logged(ctx, failure, "cannot read a job", "project", r.project.Name, "source", r.source.Location, "job", r.jobs[job.Name])
		if err := sourcedb.RecordJob(ctx, q.runner.Store, r.pass.row.ID, job.Name, failure); err != nil {
			return err
		}
	}
	return nil
}

func (q *Queue) readTogether(ctx context.Context, r *partitionReader, jobs []sourcedb.SourceJob) error {
	var names []string
	for _, job := range jobs {
		if name, exists := r.jobs[job.Name]; exists { // It may have gone since the listing.
			names = append(names, name)
		}
	}
	r.pass.result, r.pass.onStored = ReadResult{}, q.analysePeriodically(ctx, r.project.Name, &r.analysed)
	err := r.opened.Read(ctx, names, r.pass.save)
	q.logStored(r.project.Name, r.source.Location, r.pass.result)
	return err
}
