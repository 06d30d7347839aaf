package store

import (
	"context"
	"sync"

	"github.com/flakeline/flakeline/internal/query/tally"
)

// A set of a few thousand tests takes under a kilobyte.
const mostHeldSetBytes = 32 << 20

// heldSets keeps sets of tests in memory. A stored set never changes.
type heldSets struct {
	mutex sync.Mutex
	sets  tally.Sets
	bytes int
}

// testSets returns sets by their ids, which may repeat.
func (s *Store) testSets(ctx context.Context, ids []int64) (tally.Sets, error) {
	held, sets := &s.sets, tally.Sets{}
	var missing []*int64
	held.mutex.Lock()
	for i, id := range ids {
		if set, known := held.sets[id]; known {
			sets[id] = set
		} else if id != 0 {
			missing = append(missing, &ids[i])
		}
	}
	held.mutex.Unlock()
	if len(missing) == 0 {
		return sets, nil
	}
	return sets, forEachSet(ctx, s.pool, missing, func(id int64, members []int32) {
		sets[id] = tally.NewSet(members)
		held.mutex.Lock()
		defer held.mutex.Unlock()
		if held.sets == nil || held.bytes > mostHeldSetBytes {
			held.sets, held.bytes = tally.Sets{}, 0
		}
		held.sets[id], held.bytes = sets[id], held.bytes+sets[id].Bytes()
	})
}
