package prow

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/source/blob"
	"github.com/flakeline/flakeline/internal/util/contain"
)

// place is somewhere that a job has builds.
type place struct {
	dir  string
	kind placeKind
	// id is set for oneBuild.
	id string
	// builds is how many it holds, if it has been listed.
	builds int
}

type placeKind int

const (
	buildDirs placeKind = iota
	pointers
	oneBuild
)

const (
	// maxPrefixDepth is how far under a bucket's given prefix jobs are sought: room for an
	// installation's own prefix, without crawling a bucket that holds something else.
	maxPrefixDepth = 4
	// bucketProbes is how many numbered directories are opened to tell a job from, say, a year.
	bucketProbes = 3
	// parallelRequests hides a bucket's latency without nearing its rate limits.
	parallelRequests = 20
)

// finder walks a tree down to its jobs. In a bucket it goes by paths where it can, and in a folder by content.
type finder struct {
	store   blob.Store
	options source.Options
	memory  source.Memory
	// versions is nil if the store cannot be polled.
	versions blob.Versioner

	mu   sync.Mutex
	jobs map[string][]place
	// builds counts those of the jobs whose directories were listed, as all are in a folder.
	builds int
	// folders counts those of jobs and repositories, also the ones that the filter leaves out.
	folders int
	// sawJob is set even if the filter left the job out.
	sawJob bool
	// strays hold a build's metadata, but are neither numbered nor where Prow puts builds.
	strays []string
	notes  []string
}

func findJobs(ctx context.Context, store blob.Store, dir string, options source.Options, memory source.Memory) (*finder, error) {
	f := &finder{store: store, options: options, memory: memory, jobs: map[string][]place{}}
	if !options.Now.IsZero() {
		f.versions, _ = store.(blob.Versioner)
	}
	if err := f.visit(ctx, dir, 0); err != nil {
		return nil, err
	}
	slices.Sort(f.strays)
	if !f.sawJob && len(f.strays) > 0 {
		f.notes = append(f.notes, fmt.Sprintf("Only the folders that have started.json, finished.json or prowjob.json were read, as Prow builds (%d).", len(f.strays)))
	}
	for _, stray := range f.strays {
		if err := f.addBuild(ctx, stray); err != nil {
			return nil, err
		}
	}
	if !f.sawJob {
		return nil, ErrNoBuilds
	}
	slices.Sort(f.notes)
	for _, places := range f.jobs {
		slices.SortFunc(places, func(a, b place) int { return strings.Compare(a.dir, b.dir) })
	}
	return f, nil
}

func (f *finder) add(job string, at place) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.sawJob = true
	f.folders++
	if job = report.CleanName(job); f.options.Jobs.Allows(job) {
		f.jobs[job], f.builds = append(f.jobs[job], at), f.builds+at.builds
	}
}

// addBuild adds a build on its own. One that was copied out of its tree may still know its names.
func (f *finder) addBuild(ctx context.Context, dir string) error {
	job, id := path.Base(path.Dir(dir)), path.Base(dir)
	if !isJobPath(path.Dir(dir)) {
		var described prowJob
		if _, err := readJSON(ctx, f.store, blob.Join(dir, prowJobFile), &described); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if described.Spec.Job != "" && described.Status.BuildID != "" {
			job, id = string(described.Spec.Job), string(described.Status.BuildID)
		}
	}
	f.add(job, place{dir: dir, kind: oneBuild, id: id})
	return nil
}

func (f *finder) visit(ctx context.Context, dir string, depth int) error {
	inBucket := f.store.Bucket() != ""
	if done, err := f.visitPointers(ctx, dir, depth); done || err != nil {
		return err
	}
	if depth > 0 && isJobPath(dir) && (inBucket || f.sawAnyJob() && !f.options.Jobs.Allows(path.Base(dir))) {
		f.add(path.Base(dir), place{dir: dir})
		return nil
	}
	entries, err := f.list(ctx, dir, depth)
	if err != nil {
		return err
	}
	if isBuild(dir, entries) {
		if depth == 0 {
			return f.addBuild(ctx, dir)
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		f.strays = append(f.strays, dir)
		return nil
	}
	trees := slices.DeleteFunc(slices.Clone(entries.Dirs), func(name string) bool { return name != "logs" && name != "pr-logs" })
	if inBucket && len(trees) > 0 {
		return f.visitAll(ctx, dir, trees, depth)
	}
	isJob, err := f.holdsBuilds(ctx, dir, entries.Dirs)
	if err != nil {
		return err
	}
	if isJob {
		all := len(entries.Dirs)
		entries.Dirs = slices.DeleteFunc(entries.Dirs, func(name string) bool { return mayBeBuild(dir, name) })
		f.add(path.Base(f.store.Address(dir)), place{dir: dir, builds: all - len(entries.Dirs)})
	}
	if _, _, inPRLogs := underPRLogs(dir); inBucket && depth >= maxPrefixDepth && !inPRLogs && path.Base(dir) != "logs" {
		return nil
	}
	return f.visitAll(ctx, dir, entries.Dirs, depth)
}

// sawAnyJob tells a tree of Prow's from a plain folder that happens to have a logs directory.
func (f *finder) sawAnyJob() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.sawJob
}

func (f *finder) sawManyBuilds() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.builds > source.FewBuilds
}

// list passes over a folder that we may not enter, unless it is the one that was asked for.
func (f *finder) list(ctx context.Context, dir string, depth int) (blob.Entries, error) {
	entries, err := firstPage(ctx, f.store, dir)
	if depth == 0 || !errors.Is(err, fs.ErrPermission) {
		return entries, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.notes = append(f.notes, fmt.Sprintf("%s was left out: permission denied.", f.store.Address(dir)))
	return blob.Entries{}, nil
}

func (f *finder) visitAll(ctx context.Context, dir string, names []string, depth int) error {
	atOnce := 1
	// Only one level fans out, or the requests in flight would multiply.
	if _, rest, _ := underPRLogs(dir); f.store.Bucket() != "" && (len(rest) == 1 || depth == 0) {
		atOnce = parallelRequests
	}
	group, ctx := contain.NewGroup(ctx, atOnce)
	for _, name := range names {
		group.Go(func() error { return f.visit(ctx, blob.Join(dir, name), depth+1) })
	}
	return group.Wait()
}

// holdsBuilds reports whether some of the directories in dir are builds.
func (f *finder) holdsBuilds(ctx context.Context, dir string, names []string) (bool, error) {
	if _, rest, ok := underPRLogs(dir); ok && !isJobPath(dir) && len(rest) <= 2 {
		return false, nil // Numbers here are pull requests.
	}
	if pullOf(dir) != "" && f.sawManyBuilds() && slices.ContainsFunc(names, isNumber) {
		return true, nil // A look into a build of each pull request would grow with history.
	}
	probes := 0
	for _, name := range slices.Backward(names) {
		if !mayBeBuild(dir, name) {
			continue
		}
		if probes++; probes > bucketProbes && f.store.Bucket() != "" {
			return isJobPath(dir), nil
		}
		entries, err := f.store.List(ctx, blob.Join(dir, name), "")
		if err != nil && !errors.Is(err, fs.ErrPermission) {
			return false, err
		}
		if isBuild(blob.Join(dir, name), entries) {
			return true, nil
		}
	}
	return false, nil
}
