package query

import (
	"context"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/cache"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/rundb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict"
	"github.com/flakeline/flakeline/internal/verdict/compact"
	"github.com/flakeline/flakeline/internal/verdict/identity"
	"github.com/flakeline/flakeline/internal/verdict/mainline"
)

// Blame reads about this many recent runs, shared among the histories that matter.
const trialsInAll, minTrialsOfAHistory, maxTrialsOfAHistory = 1200, 20, 200

// inquiry is the blaming of one run. It loads the other runs that are evidence, each once.
type inquiry struct {
	reader    *Reader
	projectID int32
	rules     identity.Jobs
	view      verdict.Viewpoint
	run       *verdict.Trial
	// moment is zero unless the run is replayed.
	moment historydb.Moment
	// trials are by run, and recent holds the latest earlier runs of each history that has been read.
	trials map[int64]*trial
	recent map[int32][]*trial
}

type trial struct {
	historydb.TrialRow
	subject verdict.Subject
	// namesBranch is false if neither its CI nor a job rule does.
	namesBranch bool
}

type blameSettingsKey int32

type blameSettings struct {
	mainlines mainline.Set
	rules     identity.Jobs
}

func (q *Reader) newInquiry(ctx context.Context, projectID int32) (*inquiry, error) {
	settings, err := cache.Pinned(ctx, blameSettingsKey(projectID), func() (s blameSettings, err error) {
		if s.mainlines, err = rundb.Mainlines(ctx, q.Store, projectID); err == nil {
			s.rules, err = rundb.JobRulesOf(ctx, q.Store, projectID)
		}
		return s, err
	})
	return &inquiry{reader: q, projectID: projectID, rules: settings.rules, view: verdict.Viewpoint{Mainlines: settings.mainlines},
		trials: map[int64]*trial{}, recent: map[int32][]*trial{}}, err
}

func (in *inquiry) ofStoredRun(ctx context.Context, runID int64) error {
	found, err := historydb.Trials(ctx, in.reader.Store, []int64{runID})
	if err != nil {
		return err
	} else if len(found) == 0 {
		return store.ErrNotFound
	}
	own := in.trialOf(found[0])
	in.view.Subject, in.view.NamesBase = own.subject, own.subject.Presubmit && !own.subject.Pushed && own.namesBranch
	in.run, own.Side = &own.Trial, in.view.Own()
	return nil
}

// loadRecent reads the latest runs of those histories that it has not read yet.
func (in *inquiry) loadRecent(ctx context.Context, histories []int32) error {
	histories = slices.DeleteFunc(lists.SortedSet(histories), func(id int32) bool { return in.recent[id] != nil })
	if len(histories) == 0 {
		return nil
	}
	for _, id := range histories {
		in.recent[id] = []*trial{}
	}
	found, err := historydb.TrialsBefore(ctx, in.reader.Store, in.run.Link, histories, min(maxTrialsOfAHistory, max(minTrialsOfAHistory, trialsInAll/len(in.recent))), in.moment)
	for _, t := range found {
		in.recent[t.History] = append(in.recent[t.History], in.intern(t))
	}
	return err
}

// loadRuns reads those runs that it has not read yet.
func (in *inquiry) loadRuns(ctx context.Context, ids []int64) error {
	if ids = slices.DeleteFunc(lists.SortedSet(ids), func(id int64) bool { return in.trials[id] != nil }); len(ids) == 0 {
		return nil
	}
	found, err := historydb.Trials(ctx, in.reader.Store, ids)
	for _, t := range found {
		in.intern(t)
	}
	return err
}

// intern returns the same trial for a run every time, as blame compares runs by pointer.
func (in *inquiry) intern(row historydb.TrialRow) *trial {
	if in.trials[row.Link.RunID] == nil {
		t := in.trialOf(row)
		t.Side = in.view.SideOf(t.subject)
		t.Nearest, in.trials[t.Link.RunID] = in.view.IsNearest(t.subject), t
	}
	return in.trials[row.Link.RunID]
}

func (in *inquiry) trialOf(row historydb.TrialRow) *trial {
	if row.CIBranch == "" {
		_, row.CIBranch = in.rules.Apply(row.CIJob, "")
	}
	row.Batch = row.Kind == ci.Batch
	return &trial{TrialRow: row, namesBranch: row.CIBranch != "", subject: verdict.Subject{Job: row.Link.Job, Repo: row.Link.Repo, Commit: row.Link.Commit,
		Change: row.Change, Place: row.Place, Unnamed: !row.Place.Presubmit && row.CIBranch == "", Pushed: row.Place.Presubmit && !row.Kind.TestsUnmergedCode()}}
}

func (in *inquiry) ownRuns() (ids []int64) {
	for id, t := range in.trials {
		if t.Side == verdict.OwnChange {
			ids = append(ids, id)
		}
	}
	return ids
}

// evidence is what is stored of some suspects.
type evidence struct {
	*inquiry
	histories []historydb.TestHistory
	ofTest    map[int32][]verdict.Sighting
	ofCluster map[int64][]verdict.Sighting
	tests     map[int32]verdict.Test
	sets      compact.Sets
	// tested are the recent runs that got as far as their tests.
	tested []*verdict.Trial
}

func (in *inquiry) gather(ctx context.Context, suspects []verdict.Accused) (e evidence, err error) {
	var tests []int32
	var clusters []int64
	for _, suspect := range suspects {
		tests, clusters = append(tests, suspect.Test), append(clusters, suspect.ClusterID)
	}
	tests, clusters = lists.SortedSet(tests), lists.SortedSet(clusters)
	e = evidence{inquiry: in, ofTest: map[int32][]verdict.Sighting{}, ofCluster: map[int64][]verdict.Sighting{}}
	if e.histories, err = historydb.HistoriesOfTests(ctx, in.reader.Store, in.projectID, in.view.Job, tests); err != nil {
		return e, err
	}
	var near []int32
	for _, h := range e.histories {
		if slices.Contains(in.view.Bases(), h.Branch) {
			near = append(near, h.ID)
		}
	}
	if err := in.loadRecent(ctx, slices.Clone(near)); err != nil {
		return e, err
	}
	rows, err := historydb.Sightings(ctx, in.reader.Store, in.run.Link, tests, clusters, near, in.ownRuns(), in.moment)
	if err == nil {
		err = in.rewindSightings(ctx, rows)
	}
	if err != nil {
		return e, err
	}
	if err := e.add(ctx, rows); err != nil {
		return e, err
	}
	if e.tests, err = historydb.DescribeTests(ctx, in.reader.Store, tests); err != nil {
		return e, err
	}
	var setIDs []int64
	for _, runs := range in.recent {
		for _, t := range runs {
			if setIDs = append(setIDs, t.RanSet); !t.JobFailure {
				e.tested = append(e.tested, &t.Trial)
			}
		}
	}
	e.sets, err = in.reader.testSets(ctx, in.projectID, lists.SortedSet(setIDs))
	return e, err
}

// add makes sightings of rows, and reads the recent runs around those in histories that the tests are not in.
func (e *evidence) add(ctx context.Context, rows []historydb.Sighting) error {
	runIDs := lists.Map(rows, func(row historydb.Sighting) int64 { return row.RunID })
	if err := e.loadRuns(ctx, runIDs); err != nil {
		return err
	}
	symptoms, err := e.reader.symptomsOf(ctx, e.projectID, rows)
	if err != nil {
		return err
	}
	var struck []int32
	for i, row := range rows {
		t := e.trials[row.RunID]
		if t == nil || symptoms[i] == nil {
			continue
		}
		seen := verdict.Sighting{Trial: &t.Trial, Occurrence: verdict.Occurrence{
			Test: row.Test, JobLevel: row.JobLevel, Finding: row.Finding, Collision: row.Collision, Symptom: symptoms[i], Group: row.Group}}
		if !row.Claimed {
			seen.Signature = row.SignatureID
		}
		if row.ClusterID == 0 {
			e.ofTest[row.Test] = append(e.ofTest[row.Test], seen)
			continue
		}
		if e.ofCluster[row.ClusterID] = append(e.ofCluster[row.ClusterID], seen); t.Side > verdict.OwnChange {
			struck = append(struck, t.History)
		}
	}
	return e.loadRecent(ctx, struck)
}

// on picks what bears on one suspect.
func (e *evidence) on(s verdict.Accused) verdict.Suspect {
	suspect := verdict.Suspect{Occurrence: s.Occurrence, Sightings: slices.Clone(e.ofTest[s.Test]), Recent: e.tested}
	var histories []int32
	for _, seen := range e.ofCluster[s.ClusterID] {
		if seen.Test != s.Test {
			suspect.Sightings = append(suspect.Sightings, seen)
		}
		// Any job's build can fail outside its tests.
		if s.JobLevel && seen.JobLevel {
			histories = append(histories, seen.History)
		}
	}
	for _, h := range e.histories {
		if h.IsOwn || lists.Has(h.Tests, s.Test) {
			histories = append(histories, h.ID)
		}
	}
	horizon := e.horizons(s.Test)
	for _, id := range lists.SortedSet(histories) {
		for _, t := range e.recent[id] {
			isRead := t.Side == verdict.OwnChange || !t.Link.Started.Before(horizon[t.subject.Presubmit])
			if isRead && (e.sets[t.RanSet].Has(s.Test) || t.Implies(e.tests[s.Test])) {
				suspect.Trials = append(suspect.Trials, &t.Trial)
			}
		}
	}
	return suspect
}

// horizons says how far back a test's failures were read, on changes (true) and on mainlines.
// An older run may have failed it too, and must not count as a pass.
func (e *evidence) horizons(test int32) map[bool]time.Time {
	starts, horizons := map[bool][]time.Time{}, map[bool]time.Time{}
	for _, seen := range e.ofTest[test] {
		run := e.trials[seen.Link.RunID].subject
		if seen.Side != verdict.OwnChange && slices.Contains(e.view.Bases(), run.Branch) && !seen.Link.Started.After(e.run.Link.Started) {
			starts[run.Presubmit] = append(starts[run.Presubmit], seen.Link.Started)
		}
	}
	for presubmit, times := range starts {
		if len(times) >= historydb.SightingsOfTest {
			horizons[presubmit] = slices.MinFunc(times, time.Time.Compare)
		}
	}
	return horizons
}
