package api

import (
	"context"
	"sync"
	"time"

	"github.com/flakeline/flakeline/internal/query/cache"
	"github.com/flakeline/flakeline/internal/report/upload"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/rundb"
)

// This holds the ids of about 100,000 tests.
const maxWriterBytes = 16 << 20

// uploadWriters keeps a writer for each job that has uploaded of late, which spares looking up all of its tests again.
type uploadWriters struct {
	store *store.Store
	byJob *cache.LRU[uploadingJob, *jobWriter]
}

type uploadingJob struct {
	projectID  int32
	repo, name string
}

// jobWriter also has the shards of a job wait here, where they take no connection from other jobs.
type jobWriter struct {
	sync.Mutex
	*rundb.Writer
}

func newUploadWriters(s *store.Store) uploadWriters {
	return uploadWriters{s, cache.NewLRU[uploadingJob, *jobWriter](maxWriterBytes)}
}

func (u uploadWriters) save(ctx context.Context, projectID int32, sent upload.Upload) (runID int64, changed bool, err error) {
	job := uploadingJob{projectID, sent.Run.Repo, sent.Run.Job}
	w, found := u.byJob.Get(job)
	if !found {
		w = &jobWriter{Writer: rundb.NewWriter(u.store, projectID)}
	}
	w.Lock()
	defer w.Unlock()
	runID, changed, err = w.SaveUpload(ctx, sent, time.Now())
	if w.CachedBytes() > maxWriterBytes {
		w.Writer = rundb.NewWriter(u.store, projectID)
	}
	u.byJob.Put(job, w, w.CachedBytes())
	return runID, changed, err
}
