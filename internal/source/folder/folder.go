// Package folder reads a plain folder of reports, and guesses which of them make up a run.
//
// People rename, copy and overwrite such files, so a run is recognised by its reports and not by its name.
// These words recur:
//
//   - A loose file lies directly in the folder, and not in a subfolder.
//   - A stored run is retired when a later run takes its name. It is then called NAME@START.
//   - A vacancy is a name that is remembered without a run, because its files are a copy or its run has moved.
//   - A leftover is an earlier run's file that a later run has not overwritten.
package folder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/source/blob"
)

// The layouts say which reports make up a run.
const (
	// Auto takes each subfolder for a run, and guesses about the loose files from their tests.
	Auto = "auto"
	// Runs takes each subfolder and each loose file for a run.
	Runs = "runs"
	// Shards takes the whole folder, with its subfolders, for one run.
	Shards = "shards"
)

// reader reads a folder that holds the runs of one job.
type reader struct {
	store   blob.Folder
	dir     string
	files   []blob.Object
	options source.Options
	memory  source.Memory
	// oneFile is set when files are not all that the folder holds.
	oneFile bool
	// resumed is set when files are left to be chosen, in a folder of many runs.
	resumed *resumed
	// job is options.JobName as it is stored, which may be with its repository.
	job string
	// former is its formerJob, if it has one.
	former sourcestate.Changes
}

// ErrNoReports means that there is nothing to read.
var ErrNoReports = errors.New("no test reports")

// Open reads the names of the files under dir.
func Open(ctx context.Context, store blob.Folder, dir string, options source.Options, env source.Env) (source.Source, error) {
	files, err := store.Walk(ctx, dir)
	if err != nil {
		return nil, err
	}
	s := &reader{store: store, dir: dir, files: blob.WithoutGzipTwins(files), options: options, memory: env.Memory}
	return s.open(ctx, env)
}

// OpenFile is a source of the one file in dir.
func OpenFile(ctx context.Context, store blob.Folder, dir string, file blob.Object, options source.Options, env source.Env) (source.Source, error) {
	options.Layout = Runs
	s := &reader{store: store, dir: dir, files: []blob.Object{file}, options: options, memory: env.Memory, oneFile: true}
	return s.open(ctx, env)
}

func (s *reader) expectFiles() {
	for _, file := range s.files {
		s.memory.Expect(report.CleanName(file.Name), s.store.Address(blob.Join(s.dir, ownID(file))))
	}
}

func (s *reader) open(ctx context.Context, env source.Env) (source.Source, error) {
	if err := s.requireReport(ctx); err != nil {
		return nil, err
	}
	s.expectFiles()
	if err := s.claimJob(ctx); err != nil {
		return nil, err
	}
	return s.asSource(env), nil
}

func (s *reader) claimJob(ctx context.Context) error {
	claimed, err := s.memory.ClaimJob(ctx, ci.Run{Job: s.options.JobName, Repo: s.options.Repo})
	s.job, s.options.Repo = claimed.Job, claimed.Repo
	return err
}

func (s *reader) requireReport(ctx context.Context) error {
	for _, file := range s.files {
		if _, isReport, err := s.peek(ctx, file); isReport || err != nil {
			return err
		}
	}
	return ErrNoReports
}

func (s *reader) asSource(env source.Env) source.Source {
	byJob := source.ByJob{Env: env, ListBuilds: s.listBuilds, ReadBuild: s.readBuild}
	if s.options.Jobs.Allows(s.options.JobName) {
		byJob.Names = []string{s.job}
	}
	return byJob
}

// peek tells from its first bytes whether file counts as a report, and the time that it states.
func (s *reader) peek(ctx context.Context, file blob.Object) (stated time.Time, isReport bool, err error) {
	if file.Closed {
		return time.Time{}, true, nil
	}
	content, err := s.store.Open(ctx, blob.Join(s.dir, file.Name))
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
		return time.Time{}, errors.Is(err, fs.ErrPermission) && counts(file, "", err), nil
	}
	if err != nil {
		return time.Time{}, false, err
	}
	defer content.Close()
	format, stated, err := report.Peek(content)
	if err != nil && !report.IsBadContent(err) {
		return time.Time{}, false, fmt.Errorf("%s: %w", s.store.Address(blob.Join(s.dir, file.Name)), err)
	}
	return stated, counts(file, format, err), nil
}

// counts is true of a report, of a file that may have been meant for one, and of a damaged archive.
func counts(file blob.Object, format report.Format, fault error) bool {
	return file.Closed || report.Counts(file.Name, format, fault) || blob.IsArchive(file) && fault != nil && !errors.Is(fault, report.ErrNoReport)
}
