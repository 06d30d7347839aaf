package folder

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/source/blob"
)

// resumed is a folder of many runs that an earlier pass has marked.
type resumed struct {
	mark sourcestate.Mark
	// names are the subfolders and files that may go without a look, by the id of their run.
	names map[string]string
}

// Resume opens a folder of many runs by its names alone. It returns nil unless an earlier pass has marked it.
func Resume(ctx context.Context, disk blob.Folder, dir string, options source.Options, env source.Env) (source.Source, error) {
	if options.Recheck {
		return nil, nil
	}
	dirs, files, err := disk.Names(ctx, dir)
	if err != nil || len(dirs)+len(files) <= source.FewBuilds {
		return nil, err
	}
	s := &reader{store: disk, dir: dir, options: options, memory: env.Memory}
	if err := s.claimJob(ctx); err != nil {
		return nil, err
	}
	mark, err := s.memory.Mark(ctx, s.job)
	if err != nil || !mark.Serves(options.Since, options.Layout) {
		return nil, err
	}
	names := map[string]string{}
	for _, name := range dirs {
		names[idOf(name)] = name
	}
	if mark.LooseRuns {
		loose := make([]blob.Object, len(files))
		for i, name := range files {
			loose[i].Name = name
		}
		for _, file := range blob.WithoutGzipTwins(loose) {
			names[idOf(file.Name)] = file.Name
		}
	}
	s.resumed = &resumed{mark, names}
	return s.asSource(env), nil
}

// firstMark is the mark after a pass that looked at every run. It is nil for a folder of few runs.
func (s *reader) firstMark(ctx context.Context, job string, runs []*run) (*sourcestate.Mark, error) {
	looseRuns, ids := 0, map[string]bool{}
	for _, r := range runs {
		if r.id != shardsID && r.isLoose() {
			looseRuns++
		}
	}
	sure := s.options.Layout == Runs || looseRuns >= sureRuns
	for _, file := range s.files {
		if sure || file.Closed || strings.Contains(file.Name, "/") {
			ids[ownID(file)] = true
		}
	}
	switch {
	case len(s.files) <= source.FewBuilds:
		return nil, nil
	case s.options.Layout == Shards, len(ids) <= source.FewBuilds:
		return &sourcestate.Mark{}, nil
	}
	survey, err := s.survey(ctx, job, slices.Collect(maps.Keys(ids)), sourcestate.Mark{})
	return s.nextMark(survey, runs, sure), err
}

func (s *reader) survey(ctx context.Context, job string, ids []string, mark sourcestate.Mark) (source.Survey, error) {
	slices.SortFunc(ids, source.CompareNames)
	return source.NewSurvey(ctx, s.memory, job, ids, mark, source.LooksPerJob(1), s.options.Now)
}

func (s *reader) nextMark(survey source.Survey, runs []*run, looseRuns bool) *sourcestate.Mark {
	tooOld := map[string]bool{}
	for _, r := range runs {
		tooOld[r.id] = s.statesTooOld(r)
	}
	mark := survey.Mark(tooOld)
	mark.Since, mark.Layout, mark.LooseRuns = s.options.Since, s.options.Layout, looseRuns
	return &mark
}

// statesTooOld is true of a run that is left out whatever the runs beside it are.
func (s *reader) statesTooOld(r *run) bool {
	return r.stored == nil && !r.stated.IsZero() && r.stated.Before(s.options.Since)
}

// someBuilds is allBuilds with a look at only those runs that a survey chooses.
func (s *reader) someBuilds(ctx context.Context, job string) (source.Listing, error) {
	survey, err := s.survey(ctx, job, slices.Collect(maps.Keys(s.resumed.names)), s.resumed.mark)
	if err != nil {
		return source.Listing{}, err
	}
	receipts, err := s.lookAt(ctx, job, survey)
	if err != nil {
		return source.Listing{}, err
	}
	sharded, err := s.storedShards(ctx, receipts)
	if err != nil {
		return source.Listing{}, err
	}
	runs, err := s.group(ctx, receipts, sharded)
	if err != nil {
		return source.Listing{}, err
	}
	if runs, err = s.peekChanged(ctx, runs); err != nil {
		return source.Listing{}, err
	}
	// A start is fitted among those of all other runs.
	if !survey.Complete && s.anyChanged(runs) {
		if receipts, err = s.memory.Receipts(ctx, job); err != nil {
			return source.Listing{}, err
		}
	}
	changes, err := s.recognise(ctx, runs, receipts)
	if err != nil {
		return source.Listing{}, err
	}
	assignStarts(s.withUnseen(runs, receipts, survey), receipts)
	listing := source.Listing{
		Changes: changes,
		Mark:    s.nextMark(survey, runs, s.resumed.mark.LooseRuns),
		Notes:   []string{fmt.Sprintf("It is a plain folder, read as %s. %s", s.readAs(), source.PartialLook)},
	}
	s.list(&listing, job, runs)
	return listing, nil
}

// lookAt finds the files of the chosen runs and those that no survey covers, and gives their receipts.
func (s *reader) lookAt(ctx context.Context, job string, survey source.Survey) (map[string]ci.Receipt, error) {
	others := []string{shardsID}
	files, err := s.store.WalkSome(ctx, s.dir, func(name string) bool {
		if _, surveyed := s.resumed.names[idOf(name)]; surveyed {
			return survey.Chose(idOf(name))
		}
		if plain, gzipped := strings.CutSuffix(name, ".gz"); gzipped && s.resumed.mark.LooseRuns && s.resumed.names[idOf(plain)] == plain {
			return false
		}
		others = append(others, idOf(name))
		return true
	})
	s.files = blob.WithoutGzipTwins(files)
	if s.expectFiles(); err != nil || survey.Complete {
		return survey.Receipts, err
	}
	receipts, err := s.memory.ReceiptsOf(ctx, job, others)
	if err == nil {
		maps.Copy(receipts, survey.Receipts)
	}
	return receipts, err
}

// withUnseen puts the stored runs that got no look among the others, in natural name order.
func (s *reader) withUnseen(runs []*run, receipts map[string]ci.Receipt, survey source.Survey) []*run {
	all := slices.Clone(runs)
	for id, receipt := range receipts {
		if name, there := s.resumed.names[id]; there && !survey.Chose(id) && !isVacant(receipt) {
			all = append(all, &run{id: id, name: name, started: receipt.Started})
		}
	}
	slices.SortFunc(all, func(a, b *run) int { return source.CompareNames(a.name, b.name) })
	return all
}
