package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/source/issuefile"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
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
	// Summary is a sentence on what was stored. It is empty if nothing was.
	Summary string
	sourcedb.FileContent
	// Taken means that it gave something to store.
	Taken bool
}

// refuse counts a part of a file that cannot be read, and names it unless many have been.
func (r *FileResult) refuse(observer Observer, file FileSource, problem string) {
	if r.Refused++; r.Refused <= sourcedb.RefusalsKept {
		r.Refusals = append(r.Refusals, problem)
		observer.Unreadable(file.Location, problem)
	}
}

// fileReading is what a version of a file gave.
type fileReading struct {
	version string
	FileResult
}

// readFile stores a file's content, unless this process has done so since the file last changed.
// Every pass records what was refused of it.
func (r *Runner) readFile(ctx context.Context, project store.Project, file FileSource) (result PassResult, err error) {
	row, err := sourcedb.EnsureSource(ctx, r.Store, project.ID, file.Location, time.Time{}, time.Time{})
	if err != nil {
		return result, err
	}
	err = r.newSourcePass(row).run(ctx, func() error {
		read, err := r.readChanged(ctx, project, file, row.ID, &result)
		if err := cmp.Or(err, sourcedb.RecordContent(ctx, r.Store, row.ID, read.FileContent)); err != nil {
			return err
		}
		if read.Refused > 0 && !read.Taken {
			return sourcedb.ErrAllRefused
		}
		return nil
	})
	if errors.Is(err, sourcedb.ErrAllRefused) {
		err = nil // The Observer has been told, and trying again would not help.
	}
	return result, err
}

// readChanged adds to result only if it reads the file anew.
func (r *Runner) readChanged(ctx context.Context, project store.Project, file FileSource, sourceID int32, result *PassResult) (FileResult, error) {
	info, err := os.Stat(file.Location)
	if err != nil {
		return FileResult{}, err
	}
	version := fmt.Sprint(info.Size(), info.ModTime().UnixNano(), file.Repo, file.Version)
	stored, _ := r.fileReadings.Load(sourceID)
	if last, _ := stored.(fileReading); last.version == version {
		return last.FileResult, nil
	}
	read, err := file.Kind.read(r, ctx, project, file)
	if result.Read.Unreadable = read.Refused; read.Summary != "" {
		result.Files = []string{read.Summary}
	}
	if err == nil {
		r.fileReadings.Store(sourceID, fileReading{version, read})
	}
	return read, err
}
