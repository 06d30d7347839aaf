package folder

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/report/retry"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/source/blob"
)

// readBuild reads every report of a run that has changed, since its result follows from them all.
func (s *reader) readBuild(ctx context.Context, build source.Build) (*ci.Delivery, error) {
	r, ok := build.Handle.(*run)
	if !ok {
		return nil, fmt.Errorf("build %s of %s was not listed by this source", build.ID, build.Job)
	}
	if r.refusal != nil {
		return nil, r.refusal
	}
	reports, steady, err := s.ownReports(ctx, r)
	if err != nil || !steady {
		return nil, err
	}
	report.DropCopies(reports)
	delivery := &ci.Delivery{
		Run: ci.Run{Job: build.Job, Build: build.ID, Repo: s.options.Repo, Kind: ci.Periodic, Started: r.started,
			Result: retry.Findings{}.With(reports).Result(""), Location: build.Location},
		Fingerprint: r.fingerprint + when(slices.ContainsFunc(reports, blob.IsDenied), blob.DeniedVersion),
		Reports:     reports,
	}
	if r.origin != nil {
		r.keepStored(delivery)
	}
	return delivery, nil
}

// ownReports leaves out the files that earlier runs left. It is not steady if one has changed since the listing.
func (s *reader) ownReports(ctx context.Context, r *run) (own []ci.Report, steady bool, err error) {
	listed := r.seenByPath()
	for _, file := range r.files {
		reports, err := s.reportsIn(ctx, file)
		if err != nil {
			return nil, false, err
		}
		for _, read := range reports {
			seen := listed[read.Path]
			if len(listed) > 0 && (seen == nil || seen.Hash != read.Hash) {
				return nil, false, nil
			}
			if seen == nil || seen.same == nil || seen.same.of == r.origin {
				own = append(own, read)
			}
		}
	}
	return own, true, nil
}

func (r *run) seenByPath() map[string]*seenReport {
	byPath := make(map[string]*seenReport, len(r.seen))
	for _, seen := range r.seen {
		byPath[seen.Path] = seen
	}
	return byPath
}

func (s *reader) reportsIn(ctx context.Context, file blob.Object) (reports []ci.Report, err error) {
	readings, err := blob.ReadReports(ctx, s.store, s.dir, file)
	for _, reading := range readings {
		if reading.Report.Path != blob.ReportPath(file) || counts(file, report.Format(reading.Report.Format), reading.Fault) {
			reports = append(reports, reading.Report)
		}
	}
	return reports, err
}

// keepStored reduces a delivery to what its stored run lacks. A report whose file was removed stays, and so does a failure of its.
func (r *run) keepStored(delivery *ci.Delivery) {
	listed := r.seenByPath()
	delivery.Reports = slices.DeleteFunc(delivery.Reports, func(read ci.Report) bool {
		seen := listed[read.Path]
		becameCopy := seen.same != nil && !seen.same.uploaded() && strings.HasSuffix(read.Version, report.CopyVersion) && seen.same.Version == seen.same.fileVersion()
		return !seen.isFresh() && !becameCopy
	})
	delivery.Dropped = r.dropped()
	if r.origin.Result == ci.Failure && slices.ContainsFunc(r.origin.reports, func(old *oldReport) bool {
		return old.inFolder() == nil && (len(old.Failed) > 0 || old.CutOff)
	}) {
		delivery.Run.Result = ci.Failure
	}
}
