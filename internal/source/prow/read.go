package prow

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/source/blob"
)

func (s *tree) readBuild(ctx context.Context, build source.Build) (*ci.Delivery, error) {
	at, ok := build.Handle.(address)
	if !ok {
		return nil, fmt.Errorf("build %s of %s was not listed by this source", build.ID, build.Job)
	}
	dir, err := s.locate(ctx, at)
	if err != nil {
		return nil, err
	}
	if dir == "" {
		return s.badPointer(build, at), nil
	}
	all, err := s.store.Walk(ctx, dir)
	if err != nil {
		return nil, err
	}
	oldest, newest := timeSpan(all)
	files := blob.WithoutGzipTwins(slices.DeleteFunc(all, func(file blob.Object) bool {
		return !isMetadata(file) && !isCustomMetadata(file) && !isReport(file) && !mayBeReport(file) && !isLog(file)
	}))
	delivery := newDelivery(files, build.Stored)
	unchanged := build.Stored != nil && build.Stored.Fingerprint == delivery.Fingerprint
	hasEnding := slices.ContainsFunc(files, func(file blob.Object) bool { return blob.PlainName(file) == finishedFile })
	exists := len(files) > 0 && (isNumber(path.Base(dir)) || slices.ContainsFunc(files, isMetadata))
	if !exists || unchanged && !s.settled(hasEnding, newest, build.Stored) {
		return nil, nil
	}

	described, problems, err := s.readMetadata(ctx, dir, files)
	if err != nil {
		return nil, err
	}
	if other, found, err := s.underLongID(ctx, build, dir, described.began()); err != nil {
		return nil, err
	} else if found {
		return s.readBuild(ctx, other)
	}
	run := described.describe(dir)
	finished := run.Result != ci.Unfinished
	delivery.Settled = s.settled(finished, newest, build.Stored) && (finished || !s.mayStillRun(described, build.Stored))
	if unchanged && delivery.Settled == build.Stored.Settled {
		return nil, nil
	}
	found := &buildFiles{store: s.store, dir: dir, files: files}
	reported, err := s.readReports(ctx, build, found, problems, delivery)
	if err != nil {
		return nil, err
	}
	if build.Stored != nil {
		if build.Stored.Fingerprint == delivery.Fingerprint && build.Stored.Settled == delivery.Settled {
			return nil, nil // Nothing has changed, and we may still not read that file.
		}
		run.Started = firstTime(run.Started, build.Stored.Started)
	}
	run.Started = firstTime(run.Started, reported, oldest, s.options.Now)
	run.Job, run.Build, run.Prow = build.Job, build.ID, true
	run.URL, run.Location = s.link(described, dir), report.CleanName(s.store.Address(dir))
	delivery.Run = run
	if run.Result == ci.Failure {
		if err := s.explain(ctx, found, described, delivery); err != nil {
			return nil, err
		}
	}
	return delivery, nil
}

// versionMark splits a fingerprint in two. After it comes the version of metadata.json, which tells only of the tested code.
// A stored one without it is from before that file was read, so the build is described again.
const versionMark = "@"

func newDelivery(files []blob.Object, stored *ci.Receipt) *ci.Delivery {
	results := blob.Fingerprint(slices.DeleteFunc(slices.Clone(files), isCustomMetadata))
	delivery := &ci.Delivery{Fingerprint: results + versionMark}
	if at := slices.IndexFunc(files, isCustomMetadata); at >= 0 {
		delivery.Fingerprint += files[at].Version
	}
	if stored != nil {
		earlier, _, _ := strings.Cut(stored.Fingerprint, versionMark)
		delivery.SameResults = earlier == results && !strings.HasSuffix(stored.Fingerprint, blob.DeniedVersion)
	}
	return delivery
}

// badPointer is a build of which nothing is known but that its pointer leads nowhere.
func (s *tree) badPointer(build source.Build, at address) *ci.Delivery {
	file := at.pointerFile
	delivery := &ci.Delivery{
		Run:         ci.Run{Job: build.Job, Build: build.ID, Kind: ci.Presubmit, Started: file.Modified, Result: ci.Unfinished, Location: build.Location},
		Reports:     []ci.Report{{Path: blob.ReportPath(file), Version: file.Version, Problem: "the pointer holds no link to a build under pr-logs/pull"}},
		Fingerprint: blob.Fingerprint([]blob.Object{file}),
		Settled:     s.settled(false, file.Modified, build.Stored),
	}
	if build.Stored != nil && build.Stored.Fingerprint == delivery.Fingerprint && !delivery.Settled {
		return nil
	}
	return delivery
}
