package prow

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/report/buildlog"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/source/blob"
)

const (
	// One green build may have skipped most of its work, so two are read.
	greenLogs = 2
	// A job with no green build among this many is broken, and is not searched further.
	maxGreenLooks = 30
)

// greenLines are what one job prints when it passes. They are read at most once a pass, and only for a build that needs a reason.
type greenLines struct {
	listed []source.Build
	mu     sync.Mutex
	shapes buildlog.Shapes
}

func (s *tree) greenLinesOf(ctx context.Context, job string) (buildlog.Shapes, error) {
	value, _ := s.green.LoadOrStore(job, new(greenLines))
	green := value.(*greenLines)
	green.mu.Lock()
	defer green.mu.Unlock()
	if green.shapes != nil {
		return green.shapes, nil
	}
	candidates, err := s.mayBeGreen(ctx, job, green.listed)
	if err != nil {
		return nil, err
	}
	shapes, read := buildlog.Shapes{}, 0
	for _, at := range candidates {
		isGreen, err := s.readIfGreen(ctx, at, shapes)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return nil, err
		}
		if isGreen {
			if read++; read == greenLogs {
				break
			}
		}
	}
	green.shapes = shapes
	return shapes, nil
}

// mayBeGreen is the newest of the listed builds, and then the job's last stored pass: a bucket's listing leaves out what has settled.
func (s *tree) mayBeGreen(ctx context.Context, job string, listed []source.Build) (candidates []address, _ error) {
	for _, build := range slices.Backward(listed[max(0, len(listed)-maxGreenLooks):]) {
		if at, ok := build.Handle.(address); ok {
			candidates = append(candidates, at)
		}
	}
	if !s.inBucket() {
		return candidates, nil
	}
	records, err := s.memory.Records(ctx, job, sourcestate.Wanted{LastGreen: true})
	for _, record := range records {
		dir, isHere := strings.CutPrefix(record.Location, strings.TrimSuffix(s.store.Address(""), "/")+"/")
		if isHere && !slices.ContainsFunc(candidates, func(at address) bool { return at.id == record.Build }) {
			candidates = append(candidates, address{id: record.Build, dir: dir})
		}
	}
	return candidates, err
}

// readIfGreen adds the lines of a build's logs to shapes if it passed, and reports whether it had any.
func (s *tree) readIfGreen(ctx context.Context, at address, shapes buildlog.Shapes) (bool, error) {
	dir, err := s.locate(ctx, at)
	if err != nil || dir == "" {
		return false, err
	}
	entries, err := s.store.List(ctx, dir, "")
	if err != nil || !slices.ContainsFunc(entries.Files, isLog) {
		return false, err
	}
	described, _, err := s.readMetadata(ctx, dir, entries.Files)
	if err != nil || described.describe(dir).Result != ci.Success {
		return false, err
	}
	for _, file := range slices.DeleteFunc(entries.Files, func(file blob.Object) bool { return !isLog(file) }) {
		content, err := s.store.Open(ctx, blob.Join(dir, file.Name))
		if err != nil {
			return false, err
		}
		if err = errors.Join(report.ReadGreenLog(content, shapes), content.Close()); err != nil {
			return false, err
		}
	}
	return true, nil
}
