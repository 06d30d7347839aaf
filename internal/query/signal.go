package query

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/compact"
	"github.com/flakeline/flakeline/internal/verdict/signal"
)

// Sets lists the project's sets of jobs.
func (q *Reader) Sets(ctx context.Context, projectID int32) ([]signal.Set, error) {
	settings, listings, err := historydb.SignalSettings(ctx, q.Store, projectID)
	return settings.AllSets(listings), err
}

// Signal judges a set, or returns ErrNotFound. An empty name is the default set.
//
// Without a to, the figures end at the newest run. Staleness is then judged at now if that run was
// stored within a day of its start, which an archive's never is.
func (q *Reader) Signal(ctx context.Context, project store.Project, name string, to, now time.Time) (signal.Report, error) {
	return q.signal(ctx, project, name, to, now, compact.Flaky)
}

// SignalVerdict is the set and the verdict of a Signal as of now. Flaky tests have no say in that, and are not read.
func (q *Reader) SignalVerdict(ctx context.Context, project store.Project, name string, now time.Time) (signal.Report, error) {
	report, err := q.signal(ctx, project, name, time.Time{}, now, compact.Broken)
	return signal.Report{Set: report.Set, Go: report.Go}, err
}

func (q *Reader) signal(ctx context.Context, project store.Project, name string, to, now time.Time, mildest compact.Level) (signal.Report, error) {
	settings, listings, err := historydb.SignalSettings(ctx, q.Store, project.ID)
	if err != nil {
		return signal.Report{}, err
	}
	set, found := settings.Choose(name, listings)
	if !found {
		return signal.Report{}, store.ErrNotFound
	}
	to = store.StorableTime(to)
	asOf := to
	if to.IsZero() {
		var live bool
		to, live, err = historydb.NewestRun(ctx, q.Store, project.ID, now)
		if err != nil {
			return signal.Report{}, err
		}
		if asOf = to; live && !project.Simulated && now.After(to) {
			asOf = now
		}
	}
	histories, err := historydb.SignalHistories(ctx, q.Store, project.ID, to)
	if err != nil {
		return signal.Report{}, err
	}
	evidence, err := q.signalEvidence(ctx, historydb.Scope{ProjectID: project.ID, From: to.Add(-signal.Week), To: to}, set.Members(histories, listings, to), mildest)
	return signal.Decide(set, evidence, to.UTC(), asOf.UTC().Truncate(time.Second)), err
}

func (q *Reader) signalEvidence(ctx context.Context, week historydb.Scope, members []signal.Member, mildest compact.Level) ([]signal.Evidence, error) {
	evidence, byHistory := make([]signal.Evidence, len(members)), map[int32]*signal.Evidence{}
	week.Histories = []int32{}
	for i, member := range members {
		evidence[i].Member, byHistory[member.ID], week.Histories = member, &evidence[i], append(week.Histories, member.ID)
	}
	selection, err := q.selection(ctx, week)
	if err != nil {
		return nil, err
	}
	if err := q.signalRuns(ctx, selection, byHistory); err != nil {
		return nil, err
	}
	collapsed, err := historydb.Collapsed(ctx, q.Store, week)
	if err != nil {
		return nil, err
	}
	for _, id := range collapsed {
		byHistory[id].Collapsed = true
	}
	return evidence, q.signalTests(ctx, week.ProjectID, selection, mildest, byHistory)
}

// signalRuns gives each job its finished runs of the week, and earlier ones if those are too few to show its cadence.
func (q *Reader) signalRuns(ctx context.Context, week tally.Selection, byHistory map[int32]*signal.Evidence) error {
	var sparse []int32
	for _, p := range week.Parts {
		runs := make([]signal.Run, 0, len(p.SelectedRuns()))
		for i := p.FirstRun; i < p.EndRun; i++ {
			if r := &p.Runs[i]; r.Result.Conclusive() && (!p.Presubmit || r.Kind.TestsUnmergedCode()) {
				runs = append(runs, signal.Run{Started: r.Started.UTC(), Took: time.Duration(r.Length) * time.Microsecond, Passed: r.Result == ci.Success, Periodic: r.Kind == ci.Periodic})
			}
		}
		if len(runs) < signal.RunsForCadence {
			sparse = append(sparse, p.ID)
		} else {
			byHistory[p.ID].Runs = runs
		}
	}
	return historydb.EachRecentRun(ctx, q.Store, sparse, week.To.UTC(), func(id int32, run signal.Run) { byHistory[id].Runs = append(byHistory[id].Runs, run) })
}

// SetStates has the state of each set that has jobs.
func (q *Reader) SetStates(ctx context.Context, project store.Project, now time.Time) (states []signal.SetState, err error) {
	sets, err := q.Sets(ctx, project.ID)
	for _, set := range sets {
		report, err := q.Signal(ctx, project, set.Name, time.Time{}, now)
		if err != nil {
			return nil, err
		}
		if len(report.Jobs) > 0 {
			states = append(states, report.Alert())
		}
	}
	return states, err
}

// A test's issues are those about this many of its latest failures.
const recentFailures = 10

// failingTest is a broken or flaky test as far as its history tells. Its name and issues can change without that.
type failingTest struct {
	id                      int32
	state                   ci.State
	runs, failures, excused int
	firstBadBuild           string
	// clusters are those of its latest failures: for a broken test, of those since it broke.
	clusters []int64
}

// signalTests gives each job its tests that are broken or, unless mildest excludes them, flaky.
func (q *Reader) signalTests(ctx context.Context, projectID int32, selection tally.Selection, mildest compact.Level, byHistory map[int32]*signal.Evidence) error {
	byPart, err := q.failingTests(ctx, projectID, selection)
	if err != nil {
		return err
	}
	var ids []int32
	var clusters []int64
	for i, tests := range byPart {
		if mildest == compact.Broken {
			byPart[i] = slices.DeleteFunc(slices.Clone(tests), func(t failingTest) bool { return t.state != ci.Broken })
		}
		for _, test := range byPart[i] {
			ids, clusters = append(ids, test.id), append(clusters, test.clusters...)
		}
	}
	describe, describeErr := q.testDescriber(ctx, projectID, ids)
	linked, err := issuedb.ClusterIssues(ctx, q.Store, projectID, lists.SortedSet(clusters))
	if err := cmp.Or(describeErr, err); err != nil {
		return err
	}
	issues := make(map[int64][]signal.Issue, len(linked))
	for cluster, own := range linked {
		issues[cluster] = sortedIssues(lists.Map(own, func(issue issuedb.Issue) signal.Issue {
			return signal.Issue{Repo: issue.Repo, Number: issue.Number, URL: issue.URL, Closed: issue.State == ci.IssueClosed}
		}))
	}
	for i, tests := range byPart {
		e := byHistory[selection.Parts[i].ID]
		e.Tests = make([]signal.Test, len(tests))
		for k, t := range tests {
			test := describe(t.id)
			e.Tests[k] = signal.Test{ID: t.id, Name: test.Label(), State: t.state, Runs: t.runs, Failures: t.failures, Excused: t.excused,
				Step: test.IsStep(), FirstBadBuild: t.firstBadBuild, Issues: signalIssues(t.clusters, issues)}
		}
	}
	return nil
}

// signalIssues shares a cluster's own list where that is all.
func signalIssues(clusters []int64, byCluster map[int64][]signal.Issue) (issues []signal.Issue) {
	for _, cluster := range clusters {
		if more := byCluster[cluster]; issues == nil {
			issues = more
		} else if more != nil {
			issues = sortedIssues(slices.Concat(issues, more))
		}
	}
	return issues
}

func sortedIssues(issues []signal.Issue) []signal.Issue {
	slices.SortFunc(issues, func(a, b signal.Issue) int { return cmp.Or(cmp.Compare(a.Repo, b.Repo), a.Number-b.Number) })
	return slices.Compact(issues)
}

// failingTests lists the broken and flaky tests of each part, the worst first. Each part caches its list.
func (q *Reader) failingTests(ctx context.Context, projectID int32, selection tally.Selection) ([][]failingTest, error) {
	byPart, fresh := make([][]failingTest, len(selection.Parts)), map[int32]int{}
	var refs []compact.TestRef
	for i := range selection.Parts {
		p := &selection.Parts[i]
		var known bool
		if byPart[i], known = tally.Recall[[]failingTest](p); known {
			continue
		}
		fresh[p.ID] = i
		for state := range p.StatesAt(selection.To) {
			if state.Level <= compact.Flaky {
				refs = append(refs, compact.TestRef{HistoryID: p.ID, TestID: state.Test})
			}
		}
	}
	tests, err := q.describeSelected(ctx, projectID, selection, refs)
	if err != nil {
		return nil, err
	}
	latest, err := q.latestFailures(ctx, selection, tests)
	if err != nil {
		return nil, err
	}
	for i, test := range tests {
		// A flake that has left the job keeps its state for good.
		if at := fresh[test.HistoryID]; test.State == ci.Broken || test.Runs > 0 {
			byPart[at] = append(byPart[at], failingTestOf(test, latest[i]))
		}
	}
	for _, at := range fresh {
		slices.SortFunc(byPart[at], func(a, b failingTest) int {
			return cmp.Or(ci.WorseFirst(a.state, b.state), b.failures-a.failures, int(a.id-b.id))
		})
		tally.Keep(&selection.Parts[at], byPart[at])
	}
	return byPart, nil
}

func failingTestOf(test JobTest, latest []historydb.DatedFailure) failingTest {
	t := failingTest{id: test.TestID, state: test.State, runs: test.Runs, failures: test.Failures, excused: test.Excused, firstBadBuild: test.FirstBad.Build}
	for _, f := range latest {
		isRecent := test.State != ci.Broken || f.Started >= compact.At(test.FirstBad.Started)
		if isRecent && f.ClusterID != 0 && !slices.Contains(t.clusters, f.ClusterID) {
			t.clusters = append(t.clusters, f.ClusterID)
		}
	}
	return t
}

// latestFailures returns each test's latest failures, the newest first. Those from before the view are looked up once, and cached with their history.
func (q *Reader) latestFailures(ctx context.Context, selection tally.Selection, tests []JobTest) ([][]historydb.DatedFailure, error) {
	latest, room := make([][]historydb.DatedFailure, len(tests)), make([]historydb.DatedFailure, len(tests)*recentFailures)
	var places []int
	var refs []compact.TestRef
	for i, test := range tests {
		p := selection.Part(test.HistoryID)
		if p == nil {
			continue
		}
		latest[i] = room[i*recentFailures:][:0:recentFailures]
		for f, started := range p.LatestFailures(test.TestID, selection.To) {
			failure := historydb.DatedFailure{Started: started}
			if f.Finding.Counts() {
				failure.ClusterID = selection.Clusters[f.Cluster]
			}
			if latest[i] = append(latest[i], failure); len(latest[i]) == recentFailures {
				break
			}
		}
		if earlier, known := p.Earlier.Load(test.TestID); known {
			latest[i] = append(latest[i], earlier.([]historydb.DatedFailure)...)
		} else if len(latest[i]) < recentFailures {
			places, refs = append(places, i), append(refs, test.TestRef)
		}
	}
	earlier, err := historydb.FailuresBefore(ctx, q.Store, refs, selection.Began.UTC(), recentFailures)
	if err != nil {
		return nil, err
	}
	for k, i := range places {
		selection.Part(tests[i].HistoryID).Earlier.Store(tests[i].TestID, earlier[k])
		latest[i] = append(latest[i], earlier[k]...)
	}
	for i := range latest {
		latest[i] = latest[i][:min(len(latest[i]), recentFailures)]
	}
	return latest, nil
}
