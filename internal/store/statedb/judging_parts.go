package statedb

import (
	"context"
	"sort"
	"time"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
)

// part is some runs of a history that are judged together.
type part struct {
	// runs begins with so many of context, unless it is the history's first part.
	runs    []judgedRun
	context int
	// It decides the findings of runs[settleFrom:settleTo]. That lags half a horizon behind its
	// own runs, as a later pass of the same code explains a failure.
	settleFrom, settleTo int
}

// partsFrom returns the parts of a history that a change at a time can affect, oldest first.
func partsFrom(ctx context.Context, db store.Querier, historyID int32, from time.Time, horizon int) ([]part, error) {
	// At a steady pace the first try reaches a cut and its context.
	for reach := 2*horizon + horizon/4; ; reach *= 2 {
		runs, err := store.All[judgedRun](ctx, db, `
			SELECT r.id, started, result, job_failure, passes_unlisted, shown, ran_set, skipped_set, code, `+historydb.ChangeColumns+`, outage, kept_for,
			       kind = 'periodic', inferred, unreadable > 0, EXISTS (SELECT FROM reports WHERE run_id = r.id AND replayed IS NOT NULL)
			FROM runs r JOIN histories h ON h.id = r.history_id
			WHERE history_id = $1 AND started >= coalesce(
				(SELECT started FROM runs WHERE history_id = $1 AND started < $2 ORDER BY started DESC OFFSET $3 LIMIT 1), '-infinity')
			ORDER BY `+historydb.RunOrder, historyID, from, reach)
		if err != nil {
			return nil, err
		}
		starts := lists.Map(runs, func(run judgedRun) time.Time { return run.Started })
		unchanged := sort.Search(len(runs), func(i int) bool { return !starts[i].Before(from) })
		cuts := verdict.Cuts(starts, horizon)
		// A cut at the change itself may be new, and then the part before it settles fewer findings than it did.
		if standing := sort.SearchInts(cuts, unchanged); standing > 0 {
			return partsAt(runs, cuts[standing-1:], horizon), nil
		}
		if unchanged <= reach {
			return partsAt(runs, append([]int{0}, cuts...), horizon), nil
		}
	}
}

func partsAt(runs []judgedRun, cuts []int, horizon int) []part {
	parts := make([]part, len(cuts))
	for i, cut := range cuts {
		first, end, settled := max(0, cut-horizon), len(runs), len(runs)
		if i+1 < len(cuts) {
			end, settled = cuts[i+1], cuts[i+1]-horizon/2
		}
		parts[i] = part{runs[first:end], cut - first, max(0, cut-horizon/2) - first, settled - first}
	}
	return parts
}
