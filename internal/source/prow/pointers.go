package prow

import (
	"context"
	"io"
	"path"
	"slices"

	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/source/blob"
	"github.com/flakeline/flakeline/internal/util/contain"
)

// visitPointers finds presubmit jobs through pr-logs/directory, which spares a listing for each pull
// request, and reports whether that covers dir. A folder is walked instead, as a copy may lack pointers.
func (f *finder) visitPointers(ctx context.Context, dir string, depth int) (done bool, err error) {
	prLogs, rest, ok := underPRLogs(dir)
	inDirectory := len(rest) > 0 && rest[0] == "directory"
	switch {
	case inDirectory && depth > 0:
		return true, nil
	case inDirectory && len(rest) == 2:
		entries, err := firstPage(ctx, f.store, dir)
		if len(entries.Files) > 0 {
			f.add(rest[1], place{dir: dir, kind: pointers})
		}
		return true, err
	case inDirectory && len(rest) == 1:
	case !ok, f.store.Bucket() == "", len(rest) > 1, len(rest) == 1 && (rest[0] != "pull" || depth > 0):
		return false, nil
	}
	directory, err := f.store.List(ctx, prLogs+"/directory", "")
	if err != nil || len(directory.Dirs) == 0 {
		return false, err
	}
	for _, job := range directory.Dirs {
		f.add(job, place{dir: prLogs + "/directory/" + job, kind: pointers})
	}
	if inDirectory {
		return true, nil
	}
	return true, f.visitBatches(ctx, prLogs+"/pull")
}

// visitBatches finds the jobs in pull/batch and pull/REPO/batch, which have no pointers.
func (f *finder) visitBatches(ctx context.Context, pull string) error {
	// A colon sorts right after the digits, so this skips the default repository's pull requests.
	repos, err := f.store.List(ctx, pull, ":")
	if err != nil {
		return err
	}
	var dirs []string
	for _, repo := range slices.DeleteFunc(repos.Dirs, func(name string) bool { return name == "batch" || isNumber(name) }) {
		dirs = append(dirs, pull+"/"+repo+"/batch")
	}
	ofRepos, err := f.batchesOfRepos(ctx, pull, dirs)
	if err != nil {
		return err
	}
	jobs, err := f.subdirs(ctx, []string{pull + "/batch"})
	for _, dir := range append(jobs, ofRepos...) {
		f.add(path.Base(dir), place{dir: dir})
	}
	return err
}

// batchesOfRepos gives the jobs' directories in dirs. If those are many, an earlier pass's answer stands for a while.
func (f *finder) batchesOfRepos(ctx context.Context, pull string, dirs []string) ([]string, error) {
	f.mu.Lock()
	f.folders += len(dirs)
	f.mu.Unlock()
	if f.versions == nil || len(dirs) <= fewFolders {
		return f.subdirs(ctx, dirs)
	}
	// The path serves as the mark's key. It has a slash, so it cannot be the name of a job.
	mark, err := f.memory.Mark(ctx, pull)
	if err != nil || !f.options.Recheck && !listingIsDue(f.options, mark, batchInterval) {
		return mark.Batches, err
	}
	jobs, err := f.subdirs(ctx, dirs)
	if err != nil {
		return nil, err
	}
	return jobs, f.memory.SetMarks(ctx, map[string]sourcestate.Mark{pull: {Listed: f.options.Now, Batches: jobs}})
}

// subdirs gives the paths of the directories in dirs.
func (f *finder) subdirs(ctx context.Context, dirs []string) ([]string, error) {
	found := make([][]string, len(dirs))
	group, ctx := contain.NewGroup(ctx, parallelRequests)
	for i, dir := range dirs {
		group.Go(func() error {
			entries, err := f.store.List(ctx, dir, "")
			for _, name := range entries.Dirs {
				found[i] = append(found[i], dir+"/"+name)
			}
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(found...), err
}

// maxPointer is well over the longest name of an object.
const maxPointer = 4 << 10

// locate is the directory of a build, or "" if its pointer holds no link to one.
func (s *tree) locate(ctx context.Context, at address) (string, error) {
	if at.dir != "" {
		return at.dir, nil
	}
	content, err := s.store.Open(ctx, at.pointer)
	if err != nil {
		return "", err
	}
	defer content.Close()
	link, err := io.ReadAll(io.LimitReader(report.Unpack(content), maxPointer))
	if err != nil && !report.IsBadContent(err) {
		return "", err
	}
	prLogs, _, _ := underPRLogs(at.pointer)
	return pointedDir(prLogs, string(link)), nil
}

// pointerAddress is the build that file in dir points to. Its id is empty if file is no pointer.
func pointerAddress(dir string, file blob.Object) address {
	if path.Ext(file.Name) != ".txt" || file.Name == latestFile {
		return address{}
	}
	prLogs, _, _ := underPRLogs(dir)
	return address{
		id:          file.Name[:len(file.Name)-len(".txt")],
		dir:         pointedDir(prLogs, file.Link),
		pointer:     blob.Join(dir, file.Name),
		pointerFile: file,
	}
}
