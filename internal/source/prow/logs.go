package prow

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/report/buildlog"
	"github.com/flakeline/flakeline/internal/source/blob"
)

// buildFiles are the files of a build that matter. Its logs, of which a pod has one for each container, are downloaded at most once.
type buildFiles struct {
	store blob.Store
	dir   string
	files []blob.Object

	logsRead bool
	ends     []*buildlog.Reader
	tests    []ci.Report
}

func (b *buildFiles) readLogs(ctx context.Context) error {
	if b.logsRead {
		return nil
	}
	b.logsRead = true
	for _, file := range b.files {
		if !isLog(file) {
			continue
		}
		content, err := b.store.Open(ctx, blob.Join(b.dir, file.Name))
		if errors.Is(err, fs.ErrPermission) {
			continue
		}
		if err != nil {
			return err
		}
		log, err := report.ReadJobLog(content)
		content.Close()
		if err != nil && !report.IsBadContent(err) {
			return err
		}
		b.ends = append(b.ends, &log.End)
		if len(log.Attempts) > 0 || log.PassesUnlisted {
			tests := log.Report(file.Name, err)
			tests.Version = file.Version
			b.tests = append(b.tests, tests)
		}
	}
	return nil
}

// testsInLogs has a report for each log that a test tool printed to.
func (b *buildFiles) testsInLogs(ctx context.Context) ([]ci.Report, error) {
	err := b.readLogs(ctx)
	return b.tests, err
}

// explain adds to a failed build what its logs say. Where a test failed, that is the reason, and they are not downloaded for more.
func (s *tree) explain(ctx context.Context, found *buildFiles, described metadata, delivery *ci.Delivery) (err error) {
	if ci.AnyTestFailed(delivery.Reports) {
		delivery.Clues = found.clues(nil)
		return nil
	}
	if err := found.readLogs(ctx); err != nil {
		return err
	}
	var green buildlog.Shapes
	if len(found.ends) > 0 {
		if green, err = s.greenLinesOf(ctx, delivery.Run.Job); err != nil {
			return err
		}
	}
	clues := found.clues(green)
	// A pod that never ran has no log, and one that was evicted has no error in it.
	if status := described.job.Status; status.Description != "" && (clues == nil || status.State == "error" && !buildlog.IsSure(*clues)) {
		clues = new(buildlog.Stated(string(status.Description)))
	}
	if delivery.Clues = clues; clues != nil {
		delivery.LogExcerpt = buildlog.Explain(*clues, nil)
	}
	return nil
}

// clues are those of the log that tells most, or nil if none that was read says anything.
func (b *buildFiles) clues(green buildlog.Shapes) (best *ci.Clues) {
	for _, end := range b.ends {
		clues := end.Clues(green, time.Time{})
		if len(clues.Passages)+len(clues.Ending) > 0 && (best == nil || buildlog.TellsMore(clues, *best)) {
			best = &clues
		}
	}
	return best
}
