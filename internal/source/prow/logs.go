package prow

import (
	"context"
	"errors"
	"io/fs"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/source/blob"
	"github.com/flakeline/flakeline/internal/text/redact"
)

// buildFiles are the files of a build that matter. Its logs, of which a pod has one for each container, are downloaded at most once.
type buildFiles struct {
	store blob.Store
	dir   string
	files []blob.Object

	logsRead bool
	excerpts []report.Excerpt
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
		b.excerpts = append(b.excerpts, log.Excerpt)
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

// whyFailed is the telling lines of the log that tells most. A pod that never ran has none, and then Prow's own word stands in.
func (b *buildFiles) whyFailed(ctx context.Context, described metadata) (string, error) {
	if err := b.readLogs(ctx); err != nil {
		return "", err
	}
	var best report.Excerpt
	for _, excerpt := range b.excerpts {
		if best.Lines == "" || excerpt.Evidence > best.Evidence {
			best = excerpt
		}
	}
	if status := described.job.Status; best.Lines == "" || best.Evidence == report.LastWords && status.State == "error" && status.Description != "" {
		return redact.Text(string(status.Description)), nil
	}
	return best.Lines, nil
}
