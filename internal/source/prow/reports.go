package prow

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/source/blob"
	"github.com/flakeline/flakeline/internal/util/contain"
)

// readReports adds to delivery the problems and the reports that are not stored as they now are,
// and gives the earliest time that those reports state.
func (s *tree) readReports(ctx context.Context, build source.Build, found *buildFiles, problems []ci.Report, delivery *ci.Delivery) (time.Time, error) {
	var stored storedReports
	if build.Stored != nil {
		records, err := s.memory.Records(ctx, build.Job, sourcestate.Wanted{Builds: []string{build.ID}})
		if err != nil {
			return time.Time{}, err
		}
		for _, record := range records {
			stored = append(stored, record.Reports...)
		}
	}
	versions := stored.versions()
	// Reports in two formats may be copies, which only all of them together show.
	readAll := slices.ContainsFunc(found.files, mayBeReport)
	kept := map[string]bool{}
	var changed []blob.Object
	for _, file := range found.files {
		if name := blob.ReportPath(file); isReport(file) && !readAll && versions[name] == file.Version {
			kept[name] = true
		} else if isReport(file) || mayBeReport(file) {
			changed = append(changed, file)
		}
	}
	reports, err := s.download(ctx, found.dir, changed)
	if err == nil && len(reports)+len(kept) == 0 && !stored.outliveTheirFiles(found.files) {
		reports, err = found.testsInLogs(ctx)
	}
	if err != nil {
		return time.Time{}, err
	}
	var doubtful []string
	for _, file := range changed {
		if !isReport(file) {
			doubtful = append(doubtful, blob.ReportPath(file))
		}
	}
	report.DropCopies(reports, doubtful...)
	var earliest time.Time
	for _, read := range reports {
		if !read.Time.IsZero() && (earliest.IsZero() || read.Time.Before(earliest)) {
			earliest = read.Time
		}
	}
	stored.deliver(delivery, append(problems, reports...), kept, found.files)
	return earliest, nil
}

// download reads files, and leaves out those that were only a guess and are no report.
func (s *tree) download(ctx context.Context, dir string, files []blob.Object) ([]ci.Report, error) {
	readings := make([][]blob.Reading, len(files))
	group, ctx := contain.NewGroup(ctx, s.parallelReports())
	for i, file := range files {
		group.Go(func() (err error) {
			readings[i], err = blob.ReadReports(ctx, s.store, dir, file)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var reports []ci.Report
	for i, file := range files {
		for _, reading := range readings[i] {
			switch {
			case blob.PlainName(file) == "test.xml" && errors.Is(reading.Fault, report.ErrOtherXML):
				// That is also a common name for test data.
			case !isReport(file) && reading.Report.Format == "":
			default:
				reports = append(reports, reading.Report)
			}
		}
	}
	return reports, nil
}

// bucketReports is how many reports of one build are downloaded at once. A parallel suite leaves about thirty.
const bucketReports = 8

func (s *tree) parallelReports() int {
	if s.inBucket() {
		return bucketReports
	}
	return 1
}
