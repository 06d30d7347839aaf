package source

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
)

const (
	// FewBuilds is the most that a folder holds whose every build is looked at in each pass.
	FewBuilds = 500
	// A look is a check of one stored build's files for changes. A source's jobs divide this many
	// among themselves for each reason to look, and no job gets fewer than minLooks.
	looksPerSource, minLooks = 100, 10
	// A build that began within this time may well be running still, however many began after it.
	runningTime = 24 * time.Hour
	// maxRunning limits those, since reports that state no time all seem to begin when they were copied.
	maxRunning = 200
)

// PartialLook is the note of a pass that does not look at every build of a folder.
const PartialLook = "It holds many builds, so a pass looks at the new and the recent ones and at a slice of the rest. ingest --recheck looks at all."

// Survey chooses the builds of a job in a folder whose files are worth a look in this pass.
type Survey struct {
	// Receipts has those of the chosen builds. It has all of the job's if Complete.
	Receipts map[string]ci.Receipt
	Complete bool

	// chosen is nil for all.
	chosen map[string]bool
	// The next pass looks at watched again, and at those of unstored that are not too old.
	watched, unstored []string
	names, sweep      string
}

// LooksPerJob is how many looks each of that many jobs gets for each reason.
func LooksPerJob(jobs int) int { return max(minLooks, looksPerSource/max(jobs, 1)) }

// NewSurvey chooses among ids, given in natural order: those not stored, the recent, the unfinished and the next
// slice of all. Without a mark it chooses every one. While no id has come or gone, it reads only their receipts.
func NewSurvey(ctx context.Context, memory Memory, job string, ids []string, mark sourcestate.Mark, looks int, now time.Time) (s Survey, err error) {
	s.names = strconv.FormatUint(xxh3.HashString(strings.Join(ids, "\x00")), 16)
	swept := sweepDown(ids, mark.Folder.Sweep, 2*looks)
	candidates := ids
	if s.Complete = s.names != mark.Names; s.Complete {
		s.Receipts, err = memory.Receipts(ctx, job)
	} else {
		candidates = slices.Compact(slices.SortedFunc(slices.Values(slices.Concat(mark.Folder.Builds, swept)), CompareNames))
		s.Receipts, err = memory.ReceiptsOf(ctx, job, candidates)
	}
	if err != nil {
		return Survey{}, err
	}
	var stored []string
	for _, id := range candidates {
		if _, is := s.Receipts[id]; is {
			stored = append(stored, id)
		} else {
			s.unstored = append(s.unstored, id)
		}
	}
	s.watched = mayChange(stored, s.Receipts, looks, now)
	if mark.Names == "" || len(swept) == 0 {
		return s, nil
	}
	s.chosen, s.sweep = map[string]bool{}, swept[0]
	for _, id := range slices.Concat(s.unstored, s.watched, swept) {
		s.chosen[id] = true
	}
	return s, nil
}

// Chose reports whether a build gets a look.
func (s Survey) Chose(id string) bool { return s.chosen == nil || s.chosen[id] }

// Mark is for the next pass. A build that is still not stored then gets a look again, unless it is tooOld.
func (s Survey) Mark(tooOld map[string]bool) sourcestate.Mark {
	awaited := slices.DeleteFunc(slices.Clone(s.unstored), func(id string) bool { return tooOld[id] })
	return sourcestate.Mark{Names: s.names, Folder: sourcestate.Watch{Builds: slices.Concat(s.watched, awaited), Sweep: s.sweep}}
}

// sweepDown returns the next count ids below where the last pass stopped, and starts again at the top when
// none is left. It goes down so that new builds cannot make a round longer.
func sweepDown(ids []string, below string, count int) []string {
	end, _ := slices.BinarySearchFunc(ids, below, CompareNames)
	if end == 0 {
		end = len(ids)
	}
	return ids[max(0, end-count):end]
}

// mayChange picks from stored builds, given in natural order, those that began last, that were stored last,
// as a copy may be under way, and the unfinished that were stored last.
func mayChange(ids []string, receipts map[string]ci.Receipt, looks int, now time.Time) []string {
	latestFirst := func(at func(ci.Receipt) time.Time) []string {
		sorted := slices.Clone(ids)
		slices.SortStableFunc(sorted, func(a, b string) int { return at(receipts[a]).Compare(at(receipts[b])) })
		slices.Reverse(sorted)
		return sorted
	}
	picked := map[string]bool{}
	for place, id := range latestFirst(func(r ci.Receipt) time.Time { return r.Started }) {
		if place < looks || place < maxRunning && now.Sub(receipts[id].Started) < runningTime {
			picked[id] = true
		}
	}
	unfinished := 0
	for place, id := range latestFirst(func(r ci.Receipt) time.Time { return r.FirstSeen }) {
		if receipts[id].Unfinished {
			unfinished++
		}
		if place < looks || receipts[id].Unfinished && unfinished <= looks {
			picked[id] = true
		}
	}
	return slices.SortedFunc(maps.Keys(picked), CompareNames)
}
