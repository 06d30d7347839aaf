package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/signal"
	"github.com/flakeline/flakeline/internal/tally"
)

// A test's issues are those about this many of its latest failures.
const recentFailures = 10

type recentCause struct {
	last   time.Time
	issues []signal.Issue
}

// datedFailure has a cluster only if it counts.
type datedFailure struct {
	started   tally.Time
	clusterID int64
}

// recentCauses finds when each test last failed, and the issues about its latest failures: for a
// broken test, those since it broke.
func (s *Store) recentCauses(ctx context.Context, projectID int32, selection tally.Selection, tests []JobTest) ([]recentCause, error) {
	latest, err := s.latestFailures(ctx, selection, tests)
	if err != nil {
		return nil, err
	}
	clusters, causes, all := make([][]int64, len(tests)), make([]recentCause, len(tests)), map[int64]bool{}
	for i, test := range tests {
		for _, f := range latest[i] {
			if test.State == ci.Broken && f.started < tally.At(test.FirstBad.Started) {
				break
			}
			if f.clusterID != 0 && !slices.Contains(clusters[i], f.clusterID) {
				clusters[i], all[f.clusterID] = append(clusters[i], f.clusterID), true
			}
		}
	}
	issues, err := s.ClusterIssues(ctx, projectID, slices.Collect(maps.Keys(all)))
	for i := range tests {
		if len(latest[i]) == 0 {
			continue
		}
		cause := recentCause{last: latest[i][0].started.UTC()}
		for _, cluster := range clusters[i] {
			for _, issue := range issues[cluster] {
				cause.issues = append(cause.issues, signal.Issue{Repo: issue.Repo, Number: issue.Number, URL: issue.URL, Closed: issue.State == ci.IssueClosed})
			}
		}
		slices.SortFunc(cause.issues, func(a, b signal.Issue) int { return cmp.Or(cmp.Compare(a.Repo, b.Repo), a.Number-b.Number) })
		cause.issues = slices.Compact(cause.issues)
		causes[i] = cause
	}
	return causes, err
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
