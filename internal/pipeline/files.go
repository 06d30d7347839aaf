package pipeline

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/riverqueue/river"

	"github.com/flakeline/flakeline/internal/source/issuefile"
	"github.com/flakeline/flakeline/internal/store"
)

// FileSource is a file that holds something other than runs.
type FileSource struct {
	// Location is absolute.
	Location string
	// Repo is OWNER/REPO, for a file that does not say whose it is. It may be empty.
	Repo string
	// Version is that of a changelog that names none. It may be empty.
	Version string
	Kind    *FileKind
}

// FileKind is a kind of FileSource.
type FileKind struct {
	// Name completes "would read it as".
	Name   string
	detect func(path string) bool
	// read names what it cannot read to the Observer, and counts it in the result.
	read func(*Runner, context.Context, store.Project, FileSource) (FileResult, error)
	// try is read that stores nothing.
	try func(Observer, FileSource) (FileResult, error)
}

// Try reads the file as a pass would, and stores nothing.
func (f FileSource) Try(observer Observer) (FileResult, error) { return f.Kind.try(observer, f) }

// fileKinds are tried in order. A file of none of them is read as a test report.
var fileKinds = []*FileKind{
	{"a file of issues", issuefile.Detect, (*Runner).importIssues, tryIssues},
	{"a changelog", isChangelog, (*Runner).importChangelog, tryChangelog},
}

// KindOfFile is nil for a folder, a bucket or a test report.
func KindOfFile(location string) *FileKind {
	if at := slices.IndexFunc(fileKinds, func(kind *FileKind) bool { return kind.detect(location) }); at >= 0 {
		return fileKinds[at]
	}
	return nil
}

// FileResult is what reading a FileSource did.
type FileResult struct {
	// Summary is a sentence on what was stored. It is empty if the file was passed over as unchanged.
	Summary string
	// Unreadable counts the rows, or the whole file, that were named as such.
	Unreadable int
}

// ReadFile stores a file's content, unless this process has done so since the file last changed.
func (r *Runner) ReadFile(ctx context.Context, project store.Project, file FileSource) (result FileResult, err error) {
	source, err := r.Store.EnsureSource(ctx, project.ID, file.Location, time.Time{}, time.Time{})
	if err != nil {
		return result, err
	}
	err = r.inTurn(ctx, source, func() error {
		return r.recorded(ctx, source, func() error {
			info, err := os.Stat(file.Location)
			if err != nil {
				return err
			}
			version := fmt.Sprint(info.Size(), info.ModTime().UnixNano(), file.Repo, file.Version)
			if last, _ := r.fileVersions.Load(source.ID); last == version {
				return nil
			}
			if result, err = file.Kind.read(r, ctx, project, file); err == nil {
				r.fileVersions.Store(source.ID, version)
			}
			return err
		})
	})
	return result, err
}

func (r *Runner) readFiles(ctx context.Context, project Project, result *PassResult) error {
	var faults []error
	for _, file := range project.Files {
		read, err := r.ReadFile(ctx, project.Project, file)
		if result.Read.Unreadable += read.Unreadable; read.Summary != "" {
			result.Files = append(result.Files, read.Summary)
		}
		faults = append(faults, err)
	}
	return errors.Join(faults...)
}

type fileJob struct {
	Project  string `json:"project"`
	Location string `json:"location"`
}

func (fileJob) Kind() string                   { return "read_file" }
func (j fileJob) InsertOpts() river.InsertOpts { return queueOf("file", j.Project, j.Location) }

func (q *Queue) readFile(ctx context.Context, job *river.Job[fileJob]) error {
	project := q.projects[job.Args.Project]
	file := project.Files[slices.IndexFunc(project.Files, func(f FileSource) bool { return f.Location == job.Args.Location })]
	return q.passThenTend(ctx, job.Queue, project, file.Location, func() error {
		result, err := q.runner.ReadFile(ctx, project.Project, file)
		if result.Summary != "" {
			q.log.Info(result.Summary, "project", project.Name)
		}
		return err
	})
}
