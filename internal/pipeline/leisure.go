package pipeline

import (
	"context"
	"sync"
	"time"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/contain"
	"github.com/flakeline/flakeline/internal/util/pause"
)

// leisure paces a step that a stream of uploads asks for again and again, and that takes seconds in a large project.
type leisure struct {
	mutex sync.Mutex
	// owed means that it was asked for and has not begun since. It rests until a time.
	owed  bool
	until time.Time
}

type leisureKey struct {
	step      string
	projectID int32
}

// atLeisure does a step if that is wanted or owed, but rests ten times as long as it worked. Each round catches up.
func (r *Runner) atLeisure(step string, project store.Project, wanted bool, work func() error) error {
	const rests, worthResting = 10, 200 * time.Millisecond
	held, _ := r.leisures.LoadOrStore(leisureKey{step, project.ID}, &leisure{})
	l, began := held.(*leisure), time.Now()
	l.mutex.Lock()
	due := (l.owed || wanted) && !began.Before(l.until)
	l.owed = (l.owed || wanted) && !due
	if l.mutex.Unlock(); !due {
		return nil
	}
	// Once it proves slow, no other should wait to do the same again.
	resting := make(chan struct{})
	slow := time.AfterFunc(worthResting, func() {
		l.restUntil(began.Add(time.Hour))
		close(resting)
	})
	// Deferred, or a panic would leave the step resting for that hour.
	defer func() {
		if !slow.Stop() {
			<-resting
			l.restUntil(time.Now().Add(rests * time.Since(began)))
		}
	}()
	return work()
}

func (l *leisure) restUntil(until time.Time) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.until = until
}

func (r *Runner) triageAtLeisure(ctx context.Context, project store.Project) error {
	return r.atLeisure("triage", project, true, func() error {
		return r.Lane.Do(ctx, func() error { return r.Triage(ctx, project) })
	})
}

// redraftAtLeisure may also make up for a redraft that was put off. In a small project it never rests.
func (r *Runner) redraftAtLeisure(ctx context.Context, project store.Project, settings BotSettings, wanted bool) error {
	const largeProject = 50_000
	summary, err := r.Store.Summary(ctx, project.ID)
	if err != nil || summary.Failed < largeProject && !wanted {
		return err
	}
	redraft := func() error { return r.Redraft(ctx, project, settings) }
	if summary.Failed < largeProject {
		return redraft()
	}
	return r.atLeisure("redraft", project, wanted, redraft)
}

// keepWarm follows new results until ctx ends, with a quarter of a core at most. A request meets any fault again, and reports it.
func (r *Runner) keepWarm(ctx context.Context) {
	const rests = 3
	for worked := time.Duration(0); pause.For(ctx, max(time.Second, rests*worked)) == nil; {
		_ = r.Lane.Do(ctx, func() error {
			began := time.Now()
			defer func() { worked = time.Since(began) }()
			return contain.Panic(func() error { return r.Store.KeepWarm(ctx) })
		})
	}
}
