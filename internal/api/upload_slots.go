package api

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// An upload holds its parsed reports in memory, and a connection to the database while it is stored.
	maxUploads        = 16
	longestUploadWait = 30 * time.Second
)

// uploadSlots bound the uploads under way. A sender sets the pace of receiving, so each project has its own slots for that.
type uploadSlots struct {
	// receiving has a *semaphore.Weighted by a project's name.
	receiving sync.Map
	storing   *semaphore.Weighted
}

func newUploadSlots() *uploadSlots { return &uploadSlots{storing: semaphore.NewWeighted(maxUploads)} }

func (u *uploadSlots) receive(ctx context.Context, project string) (release func(), err error) {
	slots, _ := u.receiving.LoadOrStore(project, semaphore.NewWeighted(maxUploads))
	return takeSlot(ctx, slots.(*semaphore.Weighted))
}

func (u *uploadSlots) store(ctx context.Context) (release func(), err error) {
	return takeSlot(ctx, u.storing)
}

func takeSlot(ctx context.Context, slots *semaphore.Weighted) (release func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, longestUploadWait)
	defer cancel()
	if slots.Acquire(ctx, 1) != nil {
		return nil, unavailable("the server is busy with other uploads; try again soon")
	}
	return func() { slots.Release(1) }, nil
}
