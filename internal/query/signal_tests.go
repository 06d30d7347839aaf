package query

import (
	"cmp"
	"context"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/verdict/compact"
	"github.com/flakeline/flakeline/internal/verdict/signal"
)

// A test's issues are those about this many of its latest failures.
const recentFailures = 10

// failingTest is a broken or flaky test as far as its history tells. Its name and issues can change without that.
type failingTest struct {
	id             int32
	state          ci.State
	runs, failures int
	firstBadBuild  string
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
	issues, err := issuedb.ClusterIssues(ctx, q.Store, projectID, clusters)
	if err := cmp.Or(describeErr, err); err != nil {
		return err
	}
	for i, tests := range byPart {
		e := byHistory[selection.Parts[i].ID]
		e.Tests = make([]signal.Test, len(tests))
		for k, t := range tests {
			test := describe(t.id)
			e.Tests[k] = signal.Test{ID: t.id, Name: test.Label(), State: t.state, Runs: t.runs, Failures: t.failures,
				Step: test.IsStep(), FirstBadBuild: t.firstBadBuild, Issues: signalIssues(t.clusters, issues)}
		}
	}
	return nil
}

func signalIssues(clusters []int64, byCluster map[int64][]issuedb.Issue) (issues []signal.Issue) {
	for _, cluster := range clusters {
		for _, issue := range byCluster[cluster] {
			issues = append(issues, signal.Issue{Repo: issue.Repo, Number: issue.Number, URL: issue.URL, Closed: issue.State == ci.IssueClosed})
		}
	}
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
	t := failingTest{id: test.TestID, state: test.State, runs: test.Runs, failures: test.Failures, firstBadBuild: test.FirstBad.Build}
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
