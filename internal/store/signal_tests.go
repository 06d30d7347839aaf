package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/tally"
	"github.com/flakeline/flakeline/internal/verdict/signal"
)

// A test's issues are those about this many of its latest failures.
const recentFailures = 10

// unwellTest is a broken or flaky test as far as its history tells. Its name and issues can change without that.
type unwellTest struct {
	id             int32
	state          ci.State
	runs, failures int
	firstBadBuild  string
	// clusters are those of its latest failures: for a broken test, of those since it broke.
	clusters []int64
}

// datedFailure has a cluster only if it counts.
type datedFailure struct {
	started   tally.Time
	clusterID int64
}

// signalTests gives each job its tests that are broken or, unless mildest excludes them, flaky.
func (s *Store) signalTests(ctx context.Context, projectID int32, selection tally.Selection, mildest tally.Level, byHistory map[int32]*signal.Evidence) error {
	byPart, err := s.unwellTests(ctx, projectID, selection)
	if err != nil {
		return err
	}
	var ids []int32
	var clusters []int64
	for i, tests := range byPart {
		if mildest == tally.Broken {
			byPart[i] = slices.DeleteFunc(slices.Clone(tests), func(t unwellTest) bool { return t.state != ci.Broken })
		}
		for _, test := range byPart[i] {
			ids, clusters = append(ids, test.id), append(clusters, test.clusters...)
		}
	}
	describe, describing := s.testDescriber(ctx, projectID, ids)
	issues, err := s.ClusterIssues(ctx, projectID, clusters)
	if err := cmp.Or(describing, err); err != nil {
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

func signalIssues(clusters []int64, byCluster map[int64][]Issue) (issues []signal.Issue) {
	for _, cluster := range clusters {
		for _, issue := range byCluster[cluster] {
			issues = append(issues, signal.Issue{Repo: issue.Repo, Number: issue.Number, URL: issue.URL, Closed: issue.State == ci.IssueClosed})
		}
	}
	slices.SortFunc(issues, func(a, b signal.Issue) int { return cmp.Or(cmp.Compare(a.Repo, b.Repo), a.Number-b.Number) })
	return slices.Compact(issues)
}

// unwellTests lists each part's, the worst first. Those that the parts do not remember are found together.
func (s *Store) unwellTests(ctx context.Context, projectID int32, selection tally.Selection) ([][]unwellTest, error) {
	byPart, fresh := make([][]unwellTest, len(selection.Parts)), map[int32]int{}
	var refs []TestRef
	for i := range selection.Parts {
		p := &selection.Parts[i]
		var known bool
		if byPart[i], known = tally.Recall[[]unwellTest](p); known {
			continue
		}
		fresh[p.ID] = i
		for state := range p.StatesAt(selection.To) {
			if state.Level <= tally.Flaky {
				refs = append(refs, TestRef{HistoryID: p.ID, TestID: state.Test})
			}
		}
	}
	tests, err := s.describeSelected(ctx, projectID, selection, refs)
	if err != nil {
		return nil, err
	}
	latest, err := s.latestFailures(ctx, selection, tests)
	if err != nil {
		return nil, err
	}
	for i, test := range tests {
		// A flake that has left the job keeps its state for good.
		if at := fresh[test.HistoryID]; test.State == ci.Broken || test.Runs > 0 {
			byPart[at] = append(byPart[at], unwellTestOf(test, latest[i]))
		}
	}
	for _, at := range fresh {
		slices.SortFunc(byPart[at], func(a, b unwellTest) int {
			return cmp.Or(ci.WorseFirst(a.state, b.state), b.failures-a.failures, int(a.id-b.id))
		})
		tally.Keep(&selection.Parts[at], byPart[at])
	}
	return byPart, nil
}

func unwellTestOf(test JobTest, latest []datedFailure) unwellTest {
	t := unwellTest{id: test.TestID, state: test.State, runs: test.Runs, failures: test.Failures, firstBadBuild: test.FirstBad.Build}
	for _, f := range latest {
		isRecent := test.State != ci.Broken || f.started >= tally.At(test.FirstBad.Started)
		if isRecent && f.clusterID != 0 && !slices.Contains(t.clusters, f.clusterID) {
			t.clusters = append(t.clusters, f.clusterID)
		}
	}
	return t
}

// latestFailures returns each test's, the newest first. Those from before the view are looked up once, and kept with their history.
func (s *Store) latestFailures(ctx context.Context, selection tally.Selection, tests []JobTest) ([][]datedFailure, error) {
	latest, room := make([][]datedFailure, len(tests)), make([]datedFailure, len(tests)*recentFailures)
	var places, histories, ids []int32
	for i, test := range tests {
		p := selection.Part(test.HistoryID)
		if p == nil {
			continue
		}
		latest[i] = room[i*recentFailures:][:0:recentFailures]
		for f, started := range p.LatestFailures(test.TestID, selection.To) {
			failure := datedFailure{started: started}
			if f.Finding.Counts() {
				failure.clusterID = selection.Clusters[f.Cluster]
			}
			if latest[i] = append(latest[i], failure); len(latest[i]) == recentFailures {
				break
			}
		}
		if earlier, known := p.Earlier.Load(test.TestID); known {
			latest[i] = append(latest[i], earlier.([]datedFailure)...)
		} else if len(latest[i]) < recentFailures {
			places, histories, ids = append(places, int32(i)), append(histories, test.HistoryID), append(ids, test.TestID)
		}
	}
	rows, _ := s.pool.Query(ctx, `
		SELECT t.place, f.started, CASE WHEN f.counted THEN coalesce(f.cluster_id, 0) ELSE 0 END
		FROM unnest($1::int[], $2::int[], $3::int[]) t (place, history_id, test_id) CROSS JOIN LATERAL (
			SELECT started, cluster_id, counted FROM failed_attempts f
			WHERE (f.history_id, f.test_id) = (t.history_id, t.test_id) AND f.started < $4 ORDER BY f.started DESC LIMIT $5) f
		ORDER BY f.started DESC`, places, histories, ids, selection.Began.UTC(), recentFailures)
	earlier := map[int32][]datedFailure{}
	var place int32
	var f datedFailure
	if _, err := pgx.ForEachRow(rows, []any{&place, microseconds{&f.started}, &f.clusterID}, func() error {
		earlier[place] = append(earlier[place], f)
		return nil
	}); err != nil {
		return nil, err
	}
	for _, i := range places {
		selection.Part(tests[i].HistoryID).Earlier.Store(tests[i].TestID, earlier[i])
		latest[i] = append(latest[i], earlier[i]...)
	}
	for i := range latest {
		latest[i] = latest[i][:min(len(latest[i]), recentFailures)]
	}
	return latest, nil
}
