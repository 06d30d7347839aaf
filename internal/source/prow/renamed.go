package prow

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/source"
)

// renames finds a job's stored builds whose folders have other names now.
type renames struct {
	*deduplicator
	job  string
	dirs map[string]string
	// byStart has the ids of the stored builds that have not been found yet.
	byStart map[int64][]string
	moves   []sourcestate.Move
}

// followRenames lets stored builds follow their folders, so that the listing has them as stored under the new names.
func (s *tree) followRenames(ctx context.Context, job string, all []address, receipts map[string]ci.Receipt, listing *source.Listing) error {
	r := &renames{deduplicator: &deduplicator{tree: s, stored: receipts, starts: map[string]time.Time{}}, job: job, dirs: map[string]string{}, byStart: map[int64][]string{}}
	if len(receipts) == 0 {
		return nil
	}
	for _, at := range all {
		r.dirs[at.id] = at.dir
	}
	for _, id := range slices.Sorted(maps.Keys(receipts)) {
		r.byStart[receipts[id].Started.Unix()] = append(r.byStart[receipts[id].Started.Unix()], id)
	}
	var displaced []string
	for i := range listing.Builds {
		build := &listing.Builds[i]
		if r.dirs[build.ID] == "" || build.Stored != nil && isNumber(build.ID) {
			continue
		}
		start, err := r.statedStart(ctx, r.dirs[build.ID])
		if err != nil {
			return err
		}
		if start.IsZero() || build.Stored != nil && !isLater(start, *build.Stored, s.options.Now) {
			continue
		}
		if build.Stored != nil {
			displaced = append(displaced, build.ID)
		}
		if build.Stored, err = r.origin(ctx, *build, start); err != nil {
			return err
		}
	}
	return r.vacate(ctx, all, displaced, listing)
}

// isLater reports whether a later build has taken a name such as "previous". A start in the future is not stored as it is stated.
func isLater(start time.Time, stored ci.Receipt, now time.Time) bool {
	return !stored.Unfinished && start.Unix() > stored.Started.Unix() && (now.IsZero() || start.Before(now))
}

// origin moves to the build the stored one that has its start and its reports, and has left its own folder. It is nil if there is none.
func (r *renames) origin(ctx context.Context, build source.Build, start time.Time) (*ci.Receipt, error) {
	ids, dir := r.byStart[start.Unix()], r.dirs[build.ID]
	for i, id := range ids {
		records, err := r.memory.Records(ctx, r.job, sourcestate.Wanted{Builds: []string{id}})
		if err != nil {
			return nil, err
		}
		if len(records) == 0 || sourcestate.FolderFingerprint.MatchString(records[0].Fingerprint) {
			continue
		}
		if left, err := r.hasLeft(ctx, records[0], dir); err != nil {
			return nil, err
		} else if !left {
			continue
		}
		reports, err := r.reportsAt(ctx, dir)
		if err != nil {
			return nil, err
		}
		if sharesReports(reports, records[0].Reports, isNumber(id) && isNumber(build.ID)) {
			r.byStart[start.Unix()] = slices.Delete(ids, i, i+1)
			r.moves = append(r.moves, sourcestate.Move{From: id, To: build.ID, Location: build.Location})
			return new(r.stored[id]), nil
		}
	}
	return nil, nil
}

// hasLeft reports whether a stored build is no longer in its folder, and may be in dir.
func (r *renames) hasLeft(ctx context.Context, record sourcestate.Record, dir string) (bool, error) {
	if !record.Deleted && (!filepath.IsAbs(record.Location) || pullOf(path.Dir(filepath.ToSlash(record.Location))) != pullOf(path.Dir(dir))) {
		return false, nil
	}
	if own, listed := r.dirs[record.Build]; listed && own != "" {
		start, err := r.statedStart(ctx, own)
		return !start.IsZero() && start.Unix() != record.Started.Unix(), err
	} else if listed {
		return false, nil
	}
	_, err := os.Stat(record.Location)
	return errors.Is(err, fs.ErrNotExist), nil
}

// sharesReports reports whether a folder has any of a stored build's own reports. Two of Prow's numbers are two builds
// even with equal bytes, so there it takes the very files.
func sharesReports(reports []ci.Report, stored []sourcestate.StoredReport, sameFiles bool) bool {
	own := slices.DeleteFunc(slices.Clone(stored), func(old sourcestate.StoredReport) bool { return isUploaded(old) || old.FromLog || old.Damaged })
	return len(own) == 0 && !sameFiles || slices.ContainsFunc(own, func(old sourcestate.StoredReport) bool {
		return slices.ContainsFunc(reports, func(now ci.Report) bool {
			return bytes.Equal(now.Hash[:], old.Hash) && (!sameFiles || now.Version == old.Version)
		})
	})
}

// vacate frees the names that stored builds have left or lost. One whose folder is gone gets its start time appended to its name.
func (r *renames) vacate(ctx context.Context, all []address, displaced []string, listing *source.Listing) error {
	left, taken := map[string]bool{}, map[string]bool{}
	for _, move := range r.moves {
		left[move.From], taken[move.To] = true, true
	}
	for _, id := range displaced {
		if !left[id] {
			left[id], r.moves = true, append(r.moves, sourcestate.Move{From: id, To: longID(id, r.dirs[id], r.stored[id].Started)})
		}
	}
	numbered := slices.DeleteFunc(slices.Clone(all), func(at address) bool { return !isNumber(at.id) || at.dir == "" })
	var builds []source.Build
	for _, build := range listing.Builds {
		if left[build.ID] && !taken[build.ID] {
			build.Stored = nil
			if at := (address{id: build.ID, dir: r.dirs[build.ID]}); mayRepeat(at, numbered) {
				if isCopy, err := r.repeats(ctx, at, numbered); err != nil {
					return err
				} else if isCopy {
					continue
				}
			}
		}
		builds = append(builds, build)
	}
	listing.Builds, listing.Moves = builds, r.moves
	return nil
}
