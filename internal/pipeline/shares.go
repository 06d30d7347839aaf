package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/riverqueue/river"
	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/source"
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

// reader is a process's one worker on a source's queue. It keeps the source open from one share of a pass to the next.
type reader struct {
	project Project
	source  Source

	// listed names the pass that the rest belongs to.
	listed time.Time
	opened source.Source
	// jobs has each job's own name by the one that is stored, which is valid UTF-8.
	jobs map[string]string
	pass *readPass
}

func (q *Queue) open(ctx context.Context, r *reader, row store.Source) (jobs []string, err error) {
	r.close()
	if r.opened, jobs, err = q.runner.openSource(ctx, r.source, row); err != nil {
		return nil, err
	}
	r.jobs = map[string]string{}
	for _, job := range jobs {
		r.jobs[strings.ToValidUTF8(job, "\uFFFD")] = job
	}
	r.pass = &readPass{Runner: q.runner, source: row, writer: q.runner.Store.NewWriter(r.project.ID), stored: q.analyseNowAndThen(ctx, r.project, time.Now())}
	return jobs, nil
}

func (r *reader) close() {
	if closer, is := r.opened.(io.Closer); is {
		closer.Close()
	}
	*r = reader{project: r.project, source: r.source}
}

func (q *Queue) rowOf(ctx context.Context, r *reader) (store.Source, error) {
	return q.runner.Store.EnsureSource(ctx, r.project.ID, r.source.Location, r.source.Options.Since, q.runner.firstSince(r.source))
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
	err = q.runner.Store.TryLock(ctx, fmt.Sprint(sourceLock(row), " share ", job.Args.Share), func() error {
		due, err := q.runner.Store.DueJobs(ctx, row.ID)
		if due = slices.DeleteFunc(due, func(j store.SourceJob) bool { return shareOf(j) != job.Args.Share }); err != nil || len(due) == 0 {
			return err
		}
		if !r.listed.Equal(due[0].Listed) {
			if _, err := q.open(ctx, r, row); err != nil {
				return err
			}
			r.listed = due[0].Listed
		}
		if err := q.readJobs(ctx, r, due); err != nil {
			return err
		}
		return q.endPass(ctx, r, row)
	})
	return q.readFault(ctx, r, err)
}

// readJobs lists the jobs together and reads them one by one, so that each answers for its own faults.
func (q *Queue) readJobs(ctx context.Context, r *reader, due []store.SourceJob) error {
	var names []string
	for _, job := range due {
		if name, known := r.jobs[job.Name]; known {
			names = append(names, name)
		} else if err := q.runner.Store.RecordJob(ctx, r.pass.source.ID, job.Name, nil); err != nil { // It has gone since the listing.
			return err
		}
	}
	r.pass.result = ReadResult{}
	defer func() { q.logRead(r.project, r.source.Location, r.pass.result) }()
	for _, listing := range q.runner.listAndNote(ctx, r.source, r.opened, names) {
		r.pass.faults = nil
		fault := r.pass.run(ctx, r.opened, []jobListing{listing})
		r.pass.waiting, r.pass.waitingAttempts = nil, 0
		// A source that hangs is the job's fault. A database that is away is not.
		if ctx.Err() != nil || len(r.pass.faults) == 0 && store.Outage(fault) != "" {
			return errors.Join(fault, ctx.Err())
		}
		_ = q.logged(ctx, fault, "cannot read a job", "project", r.project.Name, "source", r.source.Location, "job", listing.job)
		if err := q.runner.Store.RecordJob(ctx, r.pass.source.ID, listing.job, fault); err != nil {
			return err
		}
	}
	return nil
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
