package folder

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/source/blob"
)

// shardsID is the build id of the run that many files make up. Other runs are named after their file or subfolder.
const shardsID = sourcestate.ShardsID

// run is a build's Handle.
type run struct {
	id string
	// name is the file or subfolder; it is empty for shardsID.
	name        string
	files       []blob.Object
	fingerprint string
	stored      *ci.Receipt
	// stated is the earliest time in its reports, and modified that of its newest report file.
	stated, modified time.Time
	started          time.Time

	// The rest is known only of a run that was compared with the stored ones.
	seen []*seenReport
	// underName is the stored run that has its name. origin is the stored run that it really is, whatever that was called.
	underName, origin *oldRun
	isCopy            bool
	// done means that it has nothing to be read.
	done    bool
	refusal error
}

func (r *run) changed() bool { return r.stored == nil || r.stored.Fingerprint != r.fingerprint }

func (r *run) isLoose() bool { return r.files[0].Name == r.name && !r.files[0].Closed }

func (s *reader) listBuilds(ctx context.Context, job string) (source.Listing, error) {
	if s.resumed != nil {
		return s.someBuilds(ctx, job)
	}
	return s.allBuilds(ctx, job)
}

func (s *reader) allBuilds(ctx context.Context, job string) (source.Listing, error) {
	ids := []string{shardsID}
	for _, file := range s.files {
		ids = append(ids, ownID(file))
	}
	// Load only these at first. A name that each run overwrites has many retired runs, which matter only after a change.
	receipts, err := s.memory.ReceiptsOf(ctx, s.storedJob(), slices.Compact(ids))
	if err != nil {
		return source.Listing{}, err
	}
	sharded, err := s.storedShards(ctx, receipts)
	if err != nil {
		return source.Listing{}, err
	}
	if s.oneFile && blob.StoredVersion(sharded, s.files[0]) != "" {
		return source.Listing{Notes: []string{"The file is already stored as a shard of its folder's run; name the folder to read it again."}}, nil
	}
	runs, err := s.group(ctx, receipts, sharded)
	if err != nil {
		return source.Listing{}, err
	}
	if runs, err = s.peekChanged(ctx, runs); err != nil {
		return source.Listing{}, err
	}
	if s.anyChanged(runs) {
		if receipts, err = s.memory.Receipts(ctx, s.storedJob()); err != nil {
			return source.Listing{}, err
		}
	}
	if len(receipts) == 0 && s.former.FormerJob == "" {
		if s.former, err = s.formerJob(ctx, runs); err != nil {
			return source.Listing{}, err
		} else if s.former.FormerJob != "" {
			return s.allBuilds(ctx, job)
		}
	}
	var listing source.Listing
	if listing.Changes, err = s.recognise(ctx, runs, receipts); err != nil {
		return source.Listing{}, err
	}
	assignStarts(runs, receipts)
	if !s.oneFile {
		listing.Notes = []string{s.note(runs)}
	}
	if listing.FormerJob, listing.OnlyFrom = s.former.FormerJob, s.former.OnlyFrom; listing.FormerJob != "" {
		listing.Notes = append(listing.Notes, fmt.Sprintf("It was read as job %q before, so its runs there are now this job's.", listing.FormerJob))
	}
	if tooOld := s.list(&listing, job, runs); tooOld > 0 {
		listing.Notes = append(listing.Notes, fmt.Sprintf("Runs from before %s were left out (%d).", s.options.Since.Format(time.DateOnly), tooOld))
	}
	listing.Mark, err = s.firstMark(ctx, s.storedJob(), runs)
	return listing, err
}

func (s *reader) anyChanged(runs []*run) bool {
	return slices.ContainsFunc(runs, func(r *run) bool { return r.changed() && !s.statesTooOld(r) })
}

func (s *reader) locationOf(r *run) string {
	return report.CleanName(s.store.Address(strings.TrimSuffix(blob.Join(s.dir, r.name), "/")))
}

// list adds the runs that are new or have changed, oldest first, and counts those that are too old.
func (s *reader) list(listing *source.Listing, job string, runs []*run) (tooOld int) {
	slices.SortStableFunc(runs, func(a, b *run) int { return a.started.Compare(b.started) })
	for _, r := range runs {
		switch {
		case r.done:
		case r.stored == nil && r.started.Before(s.options.Since):
			tooOld++
		case r.changed():
			listing.Builds = append(listing.Builds, source.Build{Job: job, ID: r.id, Location: s.locationOf(r), Stored: r.stored, Handle: r})
		}
	}
	return tooOld
}

// storedShards are the versions of the reports that are stored under shardsID.
func (s *reader) storedShards(ctx context.Context, receipts map[string]ci.Receipt) (map[string]string, error) {
	if _, stored := receipts[shardsID]; !stored {
		return nil, nil
	}
	return s.memory.ReportVersions(ctx, s.storedJob(), shardsID)
}

// group sorts the files into runs, in natural name order.
func (s *reader) group(ctx context.Context, receipts map[string]ci.Receipt, sharded map[string]string) ([]*run, error) {
	layout, loose := s.options.Layout, []blob.Object(nil)
	byName := map[string][]blob.Object{}
	for _, file := range s.files {
		switch top, _, nested := strings.Cut(file.Name, "/"); {
		case layout == Shards:
			byName[""] = append(byName[""], file)
		case nested || file.Closed:
			byName[top] = append(byName[top], file)
		default:
			loose = append(loose, file)
		}
	}
	if s.resumed != nil && s.resumed.mark.LooseRuns {
		layout = Runs
	} else if layout == Auto {
		var err error
		if layout, err = s.guess(ctx, loose, receipts, sharded); err != nil {
			return nil, err
		}
	}
	for _, file := range loose {
		if layout == Shards {
			byName[""] = append(byName[""], file)
		} else {
			byName[file.Name] = []blob.Object{file}
		}
	}
	var runs []*run
	for _, name := range slices.SortedFunc(maps.Keys(byName), source.CompareNames) {
		files := withoutDeleted(idOf(name), byName[name], receipts, sharded)
		if len(files) == 0 {
			continue
		}
		r := &run{id: idOf(name), name: name, files: files, fingerprint: s.fingerprint(files)}
		if receipt, stored := receipts[r.id]; stored {
			r.stored = &receipt
		}
		runs = append(runs, r)
	}
	return runs, nil
}

func idOf(name string) string {
	if name == "" {
		return shardsID
	}
	return report.CleanName(name)
}

// fingerprint begins with the layout that was asked for, so that a later pass can tell a guess from the user's choice.
func (s *reader) fingerprint(files []blob.Object) string {
	if s.oneFile {
		return "file:" + blob.Fingerprint(files)
	}
	return s.options.Layout + ":" + blob.Fingerprint(files)
}

func (s *reader) readAs() string {
	return fmt.Sprintf("job %q", s.job) + when(s.options.Repo != "", " of "+s.options.Repo)
}

// note says how the folder was read.
func (s *reader) note(runs []*run) string {
	var subfolders, files int
	var parts []string
	for _, r := range runs {
		switch {
		case r.id == shardsID && s.options.Layout == Shards:
			parts = append(parts, "all reports are shards of one run")
		case r.id == shardsID:
			parts = append(parts, "the loose reports hold different tests, so they are shards of one run")
		case r.isLoose():
			files++
		default:
			subfolders++
		}
	}
	if subfolders > 0 {
		parts = append(parts, fmt.Sprintf("each subfolder with reports is a run (%d)", subfolders))
	}
	if files > 1 && s.options.Layout == Auto {
		parts = append(parts, fmt.Sprintf("the loose reports repeat the same tests, so each is a run (%d)", files))
	} else if files > 0 {
		parts = append(parts, fmt.Sprintf("each loose report is a run (%d)", files))
	}
	if len(runs) > 1 {
		parts = append(parts, "runs are ordered by report time, else by name")
	}
	note := fmt.Sprintf("It is a plain folder, read as %s: %s.", s.readAs(), strings.Join(parts, "; "))
	if s.options.Layout == Auto {
		note += " --layout runs or --layout shards overrides this guess."
	}
	return note
}
