package store

import (
	"context"
	"sync"

	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/verdict"
)

// Each takes about a kilobyte.
const mostHeldWordings = 4000

// heldWordings keeps the words of the signatures that blame has lately compared. A signature's example never changes.
type heldWordings struct {
	mutex sync.Mutex
	byID  map[int64]*verdict.Wording
}

// wordings takes ids that may repeat, and 0 for none.
func (s *Store) wordings(ctx context.Context, signatureIDs []int64) (map[int64]*verdict.Wording, error) {
	held, wordings := &s.words, map[int64]*verdict.Wording{0: nil}
	var missing []int64
	held.mutex.Lock()
	for _, id := range signatureIDs {
		if _, seen := wordings[id]; !seen {
			if wordings[id] = held.byID[id]; wordings[id] == nil {
				missing = append(missing, id)
			}
		}
	}
	held.mutex.Unlock()
	if len(missing) == 0 {
		return wordings, nil
	}
	examples, err := queryAll[struct {
		ID         int64
		Test, Text string
	}](ctx, s.pool, `SELECT id, test, example FROM signatures WHERE id = ANY($1)`, missing)
	for _, example := range examples {
		wordings[example.ID] = verdict.WordingOf(cluster.Sign(example.Test, example.Text).Pattern)
	}
	held.mutex.Lock()
	defer held.mutex.Unlock()
	if held.byID == nil || len(held.byID) > mostHeldWordings {
		held.byID = map[int64]*verdict.Wording{}
	}
	for _, id := range missing {
		held.byID[id] = wordings[id]
	}
	return wordings, err
}
