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
)

// A source's CI jobs are dealt into this many shares, which is the most processes that one source keeps busy.
const sharesOfASource = 32

type (
	// readJob lists a source's CI jobs, and queues a shareJob for each share of them.
	readJob struct {
		Project  string `json:"project"`
		Location string `json:"location"`
		// Rest is how long another server's pass stands for this one.
		Rest time.Duration `json:"rest"`
	}
	shareJob struct {
		Project  string `json:"project"`
		Location string `json:"location"`
		Share    int    `json:"share"`
	}
)

// asideShare holds the CI jobs that keep failing. It has a queue of its own, so that they hold up no others.
const asideShare = -1

func (readJob) Kind() string  { return "read_source" }
func (shareJob) Kind() string { return "read_share" }

func (j readJob) InsertOpts() river.InsertOpts { return queueOf("read", j.Project, j.Location) }

func (j shareJob) InsertOpts() river.InsertOpts {
	if j.Share == asideShare {
		return queueOf("aside", j.Project, j.Location)
	}
	return queueOf("read", j.Project, j.Location)
}

func shareOf(job store.SourceJob) int {
	if job.SetAside {
		return asideShare
	}
	return int(xxh3.HashString(job.Name) % sharesOfASource)
}

func (q *Queue) readSource(ctx context.Context, job *river.Job[readJob]) error {
	r, st := q.readers[job.Queue], q.runner.Store
	row, err := q.rowOf(ctx, r)
	if err != nil {
		return q.readFault(ctx, r, err)
	}
	// ingest holds this lock for its whole pass, which then stands for ours.
	err = st.TryLock(ctx, sourceLock(row), func() error {
		if lately, err := st.ListedLately(ctx, row.ID, job.Args.Rest); err != nil || lately {
			return err
		}
		if job.Args.Rest > 0 {
			if underWay, err := q.resume(ctx, r, row, job.Queue); err != nil || underWay {
				return err
			}
		}
		jobs, err := q.open(ctx, r, row)
		if err != nil && ctx.Err() == nil {
			return errors.Join(err, st.BeginPass(ctx, row.ID), st.RecordPass(ctx, row.ID, err), q.insert(ctx, tendJob{r.project.Name}))
		} else if err != nil {
			return err
		}
		if r.listed, err = st.MarkJobsDue(ctx, row.ID, jobs); err != nil {
			return err
		}
		return q.queueShares(ctx, r, row)
	})
	return q.readFault(ctx, r, err)
}

// resume lets a pass end before the next begins. It queues its shares again once all were taken, as a taker may have died.
func (q *Queue) resume(ctx context.Context, r *reader, row store.Source, queue string) (underWay bool, err error) {
	due, err := q.runner.Store.DueJobs(ctx, row.ID)
	if err != nil || !slices.ContainsFunc(due, func(j store.SourceJob) bool { return !j.SetAside }) {
		return false, err
	}
	if wait, err := q.runner.Store.SharesWait(ctx, queue); err != nil || wait {
		return true, err
	}
	return true, q.queueShares(ctx, r, row)
}

func (q *Queue) queueShares(ctx context.Context, r *reader, row store.Source) error {
	due, err := q.runner.Store.DueJobs(ctx, row.ID)
	if err != nil {
		return err
	}
	if len(due) == 0 {
		return q.endPass(ctx, r, row)
	}
	var shares []river.InsertManyParams
	queued := map[int]bool{}
	for _, job := range due {
		if share := shareOf(job); !queued[share] {
			queued[share], shares = true, append(shares, river.InsertManyParams{Args: shareJob{r.project.Name, r.source.Location, share}})
		}
	}
	_, err = q.client.InsertMany(ctx, shares)
	return err
}

func (q *Queue) readShare(ctx context.Context, job *river.Job[shareJob]) error {
	r := q.readers[job.Queue]
	row, err := q.rowOf(ctx, r)
	if err != nil {
		return q.readFault(ctx, r, err)
	}
	err = q.runner.Store.TryLock(ctx, fmt.Sprint(sourceLock(row), " share ", job.Args.Share), func() error { return q.readDue(ctx, r, row, job.Args.Share) })
	return q.readFault(ctx, r, err)
}

// readDue goes on until none of a share's jobs is due. A server that starts meanwhile makes them all due again,
// and whoever takes that share then finds it locked and drops it.
func (q *Queue) readDue(ctx context.Context, r *reader, row store.Source, share int) error {
	for {
		due, err := q.runner.Store.DueJobs(ctx, row.ID)
		if due = slices.DeleteFunc(due, func(j store.SourceJob) bool { return shareOf(j) != share }); err != nil || len(due) == 0 {
			return err
		}
		if !r.listed.Equal(due[0].Listed) {
			if _, err := q.open(ctx, r, row); err != nil {
				return errors.Join(err, q.runner.Store.RecordPass(ctx, row.ID, err))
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

func (q *Queue) endPass(ctx context.Context, r *reader, row store.Source) error {
	if ended, err := q.runner.Store.EndSharedPass(ctx, row.ID); err != nil || !ended {
		return err
	}
	r.close()
	return q.insert(ctx, tendJob{r.project.Name})
}

// readFault ends a job. One that found its work under way elsewhere has no fault.
func (q *Queue) readFault(ctx context.Context, r *reader, err error) error {
	if err == nil || errors.Is(err, store.ErrLocked) {
		return nil
	}
	r.close()
	return q.logged(ctx, err, "cannot read a source", "project", r.project.Name, "source", r.source.Location)
}
