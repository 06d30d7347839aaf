package store

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/flakeline/flakeline/internal/release"
	"github.com/flakeline/flakeline/internal/util/contain"
	"github.com/flakeline/flakeline/internal/util/pause"
)

const (
	// Blaming a pull request's red runs takes a tenth of a second, so a request waits for no more than these.
	fewRedPulls = 5
	// Other runs may excuse a failure later, so an answer is renewed at this age.
	blockersLife = 5 * time.Minute
)

// redPull is a pull request that only its runs block. Runs changes whenever one of the newest does.
type redPull struct {
	pull Pull
	runs string
}

type redPullKey struct {
	repo   string
	number int
	runs   string
}

func (r redPull) key() redPullKey { return redPullKey{r.pull.Repo, r.pull.Number, r.runs} }

// heldBlockers keeps what was last found of a project's red pull requests.
type heldBlockers struct {
	mutex   sync.Mutex
	found   map[redPullKey]datedBlockers
	working bool
}

type datedBlockers struct {
	blockers []release.Blocker
	at       time.Time
}

type blockersKey struct {
	projectID int32
	repo      string
}

// redBlockers returns each one's. Among many it returns what is known of their present runs, and has the rest found in the background.
func (s *Store) redBlockers(ctx context.Context, projectID int32, repo string, red []redPull) (blockers [][]release.Blocker, err error) {
	blockers = make([][]release.Blocker, len(red))
	if len(red) <= fewRedPulls {
		for i := 0; i < len(red) && err == nil; i++ {
			blockers[i], err = s.PullBlockers(ctx, projectID, red[i].pull)
		}
		return blockers, err
	}
	held := s.Shared(blockersKey{projectID, repo}, func() any { return &heldBlockers{} }).(*heldBlockers)
	held.mutex.Lock()
	defer held.mutex.Unlock()
	var unknown, old []redPull
	kept := map[redPullKey]datedBlockers{}
	for i, r := range red {
		found, known := held.found[r.key()]
		if !known {
			unknown = append(unknown, r)
			continue
		}
		if kept[r.key()], blockers[i] = found, found.blockers; time.Since(found.at) > blockersLife {
			old = append(old, r)
		}
	}
	if held.found = kept; !held.working && len(unknown)+len(old) > 0 {
		held.working = true
		go held.find(context.WithoutCancel(ctx), append(unknown, old...), func(ctx context.Context, pull Pull) ([]release.Blocker, error) {
			return s.pullBlockers(ctx, projectID, pull, 1)
		})
	}
	return blockers, nil
}

// find works at full speed only for a moment. The next request asks again for what it could not find.
func (held *heldBlockers) find(ctx context.Context, red []redPull, blockersOf func(context.Context, Pull) ([]release.Blocker, error)) {
	const eager, rests = 3 * time.Second, 5
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	first := time.Now()
	for _, r := range red {
		began := time.Now()
		var blockers []release.Blocker
		err := contain.Panic(func() (err error) {
			blockers, err = blockersOf(ctx, r.pull)
			return err
		})
		if err == nil {
			held.mutex.Lock()
			held.found[r.key()] = datedBlockers{blockers, began}
			held.mutex.Unlock()
		} else if ctx.Err() == nil {
			slog.Error("cannot find what blocks a pull request", "repo", r.pull.Repo, "number", r.pull.Number, "error", err)
		}
		// Only an outage would fail the others too.
		if Outage(err) != "" || time.Since(first) > eager && pause.For(ctx, rests*time.Since(began)) != nil {
			break
		}
	}
	held.mutex.Lock()
	defer held.mutex.Unlock()
	held.working = false
}
