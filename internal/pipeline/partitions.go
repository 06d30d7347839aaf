package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/riverqueue/river"
	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
)

// A server reads a source in partitions, so that several servers can read it at once. A CI job's
// partition follows from its name. This many is the most processes that one source keeps busy.
const partitionsPerSource = 32

// failingPartition holds the CI jobs that keep failing. It has a queue of its own, so that they hold up no others.
const failingPartition = -1

// As with the other jobs, what is stored of these never changes.
type (
	// listJob finds a source's CI jobs, marks them due, and queues a partitionJob for each partition of them.
	listJob struct {
		Project  string `json:"project"`
		Location string `json:"location"`
		// MaxAge lets it do nothing if any server has listed the source within that time.
		MaxAge time.Duration `json:"rest"`
	}
	// partitionJob reads the due CI jobs of one partition. The last to end queues a stepsJob.
	partitionJob struct {
		Project   string `json:"project"`
		Location  string `json:"location"`
		Partition int    `json:"share"`
	}
)

func (listJob) Kind() string      { return "read_source" }
func (partitionJob) Kind() string { return "read_share" }

func (j listJob) InsertOpts() river.InsertOpts { return queueOf("read", j.Project, j.Location) }

func (j partitionJob) InsertOpts() river.InsertOpts {
	if j.Partition == failingPartition {
		return queueOf("aside", j.Project, j.Location)
	}
	return queueOf("read", j.Project, j.Location)
}

func partitionOf(job sourcedb.SourceJob) int {
	if job.SetAside {
		return failingPartition
	}
	return int(xxh3.HashString(job.Name) % partitionsPerSource)
}

func (q *Queue) workList(ctx context.Context, job *river.Job[listJob]) error {
	r, st := q.readers[job.Queue], q.runner.Store
	row, err := q.runner.ensureSource(ctx, r.project.Project, r.source)
	if err != nil {
		return q.finishJob(ctx, r, err)
	}
	// ingest holds this lock for its whole pass, which makes ours needless.
	err = st.TryLock(ctx, row.LockName(), func() error {
		if lately, err := sourcedb.ListedLately(ctx, st, row.ID, job.Args.MaxAge); err != nil || lately {
			return err
		}
		if job.Args.MaxAge > 0 {
			if underWay, err := q.resume(ctx, r, row, job.Queue); err != nil || underWay {
				return err
			}
		}
		jobs, err := r.open(ctx, q.runner, row)
		if err != nil && ctx.Err() == nil {
			return errors.Join(err, sourcedb.BeginPass(ctx, st, row.ID), sourcedb.RecordPass(ctx, st, row.ID, err), q.insert(ctx, stepsJob{r.project.Name}))
		} else if err != nil {
			return err
		}
		if r.listed, err = sourcedb.MarkJobsDue(ctx, st, row.ID, jobs); err != nil {
			return err
		}
		return q.queuePartitions(ctx, r, row)
	})
	return q.finishJob(ctx, r, err)
}

// resume lets a pass end before the next begins. If none of its partitions is waiting, it queues
// the unfinished ones again, since the server that took one may have died.
func (q *Queue) resume(ctx context.Context, r *partitionReader, row sourcedb.Source, queue string) (underWay bool, err error) {
	due, err := sourcedb.DueJobs(ctx, q.runner.Store, row.ID)
	if err != nil || !slices.ContainsFunc(due, func(j sourcedb.SourceJob) bool { return !j.SetAside }) {
		return false, err
	}
	if wait, err := sourcedb.SharesWait(ctx, q.runner.Store, queue); err != nil || wait {
		return true, err
	}
	return true, q.queuePartitions(ctx, r, row)
}

func (q *Queue) queuePartitions(ctx context.Context, r *partitionReader, row sourcedb.Source) error {
	due, err := sourcedb.DueJobs(ctx, q.runner.Store, row.ID)
	if err != nil {
		return err
	}
	if len(due) == 0 {
		return q.endPass(ctx, r, row)
	}
	var partitions []river.InsertManyParams
	queued := map[int]bool{}
	for _, job := range due {
		if partition := partitionOf(job); !queued[partition] {
			queued[partition], partitions = true, append(partitions, river.InsertManyParams{Args: partitionJob{r.project.Name, r.source.Location, partition}})
		}
	}
	_, err = q.client.InsertMany(ctx, partitions)
	return err
}

func (q *Queue) workPartition(ctx context.Context, job *river.Job[partitionJob]) error {
	r := q.readers[job.Queue]
	row, err := q.runner.ensureSource(ctx, r.project.Project, r.source)
	if err != nil {
		return q.finishJob(ctx, r, err)
	}
	err = q.runner.Store.TryLock(ctx, fmt.Sprint(row.LockName(), " share ", job.Args.Partition), func() error { return q.readDue(ctx, r, row, job.Args.Partition) })
	return q.finishJob(ctx, r, err)
}

// readDue goes on until none of a partition's jobs is due. A server that starts meanwhile makes them all due again,
// and whoever takes that partition then finds it locked and drops it.
func (q *Queue) readDue(ctx context.Context, r *partitionReader, row sourcedb.Source, partition int) error {
	for {
		due, err := sourcedb.DueJobs(ctx, q.runner.Store, row.ID)
		if due = slices.DeleteFunc(due, func(j sourcedb.SourceJob) bool { return partitionOf(j) != partition }); err != nil || len(due) == 0 {
			return err
		}
		if !r.listed.Equal(due[0].Listed) {
			if _, err := r.open(ctx, q.runner, row); err != nil {
				return errors.Join(err, sourcedb.RecordPass(ctx, q.runner.Store, row.ID, err))
			}
			r.listed = due[0].Listed
		}
		if err := q.readJobs(ctx, r, due); err != nil {
			return err
		}
		if err := q.endPass(ctx, r, row); err != nil {
			return err
		}
	}
}

func (q *Queue) endPass(ctx context.Context, r *partitionReader, row sourcedb.Source) error {
	if ended, err := sourcedb.EndSharedPass(ctx, q.runner.Store, row.ID); err != nil || !ended {
		return err
	}
	r.close()
	return q.insert(ctx, stepsJob{r.project.Name})
}

// finishJob logs a job's error and closes the source. Finding the work under way elsewhere is no error.
func (q *Queue) finishJob(ctx context.Context, r *partitionReader, err error) error {
	if err == nil || errors.Is(err, store.ErrLocked) {
		return nil
	}
	r.close()
	return q.logged(ctx, err, "cannot read a source", "project", r.project.Name, "source", r.source.Location)
}
