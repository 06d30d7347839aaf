package prow

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/source/blob"
)

// distinct gives each of a job's builds once, by rising id, and the folders that are copies of one.
func (s *tree) distinct(ctx context.Context, job string, places []listed) (all, copies []address, err error) {
	byID := map[string][]address{}
	for _, place := range places {
		for _, at := range place.builds {
			// A pointer and its folder are one build.
			at.id = report.CleanName(at.id)
			if same := byID[at.id]; at.id != "" && (len(same) == 0 || same[0].pointer == "" && at.pointer == "") {
				byID[at.id] = append(same, at)
			}
		}
	}
	for _, same := range byID {
		all = append(all, same[0])
	}
	sortByID(all)
	numbered := slices.DeleteFunc(slices.Clone(all), func(at address) bool { return !isNumber(at.id) || at.dir == "" })
	var doubtful []string
	for _, at := range all {
		if len(byID[at.id]) > 1 || mayRepeat(at, numbered) {
			doubtful = append(doubtful, at.id)
		}
	}
	if len(doubtful) == 0 {
		return all, nil, nil
	}
	d := &deduplicator{tree: s, starts: map[string]time.Time{}}
	if d.stored, err = s.memory.ReceiptsOf(ctx, job, doubtful); err != nil {
		return nil, nil, err
	}
	for _, at := range all {
		if err := d.add(ctx, byID[at.id], numbered); err != nil {
			return nil, nil, err
		}
	}
	sortByID(d.builds)
	return d.builds, d.copies, nil
}

func sortByID(builds []address) {
	slices.SortFunc(builds, func(a, b address) int { return source.CompareNames(a.id, b.id) })
}

func mayRepeat(at address, numbered []address) bool {
	return !isNumber(at.id) && at.pointer == "" && len(numbered) > 0
}

// longID tells a build from the others with its id.
func longID(id, dir string, start time.Time) string {
	if !start.IsZero() {
		id += fmt.Sprint("@", start.Unix())
	}
	if pull := pullOf(path.Dir(dir)); pull != "" {
		id += "-" + pull
	}
	return id
}

// underLongID is the build as it was stored while another had its id, if it was. That one may since have been removed.
func (s *tree) underLongID(ctx context.Context, build source.Build, dir string, start time.Time) (_ source.Build, found bool, err error) {
	if build.Stored == nil || start.IsZero() || start.Unix() == build.Stored.Started.Unix() {
		return build, false, nil
	}
	build.ID = longID(build.ID, dir, start)
	receipts, err := s.memory.ReceiptsOf(ctx, build.Job, []string{build.ID})
	receipt, found := receipts[build.ID]
	build.Stored = &receipt
	return build, found, err
}

// deduplicator tells a copy of a build from a different build, where their ids do not show which it is.
type deduplicator struct {
	*tree
	stored map[string]ci.Receipt
	// starts are by folder.
	starts         map[string]time.Time
	builds, copies []address
}

// add sorts the folders that have one id into builds and copies.
func (d *deduplicator) add(ctx context.Context, same, numbered []address) error {
	if len(same) > 1 {
		return d.addCollisions(ctx, same)
	}
	at := same[0]
	if _, stored := d.stored[at.id]; !stored && mayRepeat(at, numbered) {
		if isCopy, err := d.repeats(ctx, at, numbered); err != nil || isCopy {
			d.copies = append(d.copies, at)
			return err
		}
	}
	d.builds = append(d.builds, at)
	return nil
}

// addCollisions takes folders that have the same id. They are different builds if they began at different
// times or for different pull requests, as when two installations both count from 1. The stored one keeps
// the id, and the others get their start time appended to it.
func (d *deduplicator) addCollisions(ctx context.Context, same []address) error {
	var distinct []address
	owner, stored := -1, d.stored[same[0].id]
	for _, at := range same {
		start, err := d.statedStart(ctx, at.dir)
		if err != nil {
			return err
		}
		at.id = longID(at.id, at.dir, start)
		pull := pullOf(path.Dir(at.dir))
		if slices.ContainsFunc(distinct, func(other address) bool {
			otherPull := pullOf(path.Dir(other.dir))
			return (start.IsZero() || d.starts[other.dir].IsZero() || start.Equal(d.starts[other.dir])) && (pull == otherPull || pull == "" || otherPull == "")
		}) {
			d.copies = append(d.copies, at)
			continue
		}
		if owner < 0 && start.Unix() == stored.Started.Unix() {
			owner = len(distinct)
		}
		distinct = append(distinct, at)
	}
	// If the stored one is gone, none takes its id.
	if _, isStored := d.stored[same[0].id]; owner >= 0 || !isStored || len(distinct) == 1 || d.starts[distinct[0].dir].IsZero() {
		distinct[max(owner, 0)].id = same[0].id
	}
	d.builds = append(d.builds, distinct...)
	return nil
}

// repeats reports whether a folder with no number, such as "latest", has the start and the reports of a numbered build.
func (d *deduplicator) repeats(ctx context.Context, at address, numbered []address) (bool, error) {
	start, err := d.statedStart(ctx, at.dir)
	if err != nil || start.IsZero() {
		return false, err
	}
	older := 0
	for _, other := range slices.Backward(numbered) {
		otherStart, err := d.statedStart(ctx, other.dir)
		if err != nil {
			return false, err
		}
		if otherStart.Equal(start) {
			if same, err := d.sameReports(ctx, at.dir, other.dir); same || err != nil {
				return same, err
			}
		} else if otherStart.Before(start) {
			if older++; older == oldStreak {
				break
			}
		}
	}
	return false, nil
}

func (d *deduplicator) sameReports(ctx context.Context, a, b string) (bool, error) {
	var reports [2][]ci.Report
	for i, dir := range []string{a, b} {
		var err error
		if reports[i], err = d.reportsAt(ctx, dir); err != nil {
			return false, err
		}
	}
	return slices.EqualFunc(reports[0], reports[1], func(x, y ci.Report) bool { return x.Hash == y.Hash }), nil
}

func (d *deduplicator) reportsAt(ctx context.Context, dir string) ([]ci.Report, error) {
	files, err := d.store.Walk(ctx, dir)
	if err != nil {
		return nil, err
	}
	return d.download(ctx, dir, slices.DeleteFunc(files, func(file blob.Object) bool { return !isReport(file) && !mayBeReport(file) }))
}

// statedStart is zero unless the build's metadata has one. The times of files differ between copies.
func (d *deduplicator) statedStart(ctx context.Context, dir string) (time.Time, error) {
	if start, known := d.starts[dir]; known {
		return start, nil
	}
	entries, err := d.store.List(ctx, dir, "")
	var described metadata
	if err == nil {
		described, _, err = d.readMetadata(ctx, dir, entries.Files)
	}
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
		err = nil // Reading the build will tell.
	}
	d.starts[dir] = described.began()
	return d.starts[dir], err
}
