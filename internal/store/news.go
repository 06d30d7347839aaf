package store

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query/tally"
)

// The kinds of Trouble.
const (
	Broke       = "broke"
	Worsened    = "worsened"
	Recovered   = "recovered"
	StillBroken = "still_broken"
)

// Trouble is a cause that keeps tests broken, or whose tests changed state in the last day of a scope.
type Trouble struct {
	Kind        string
	ClusterID   int64
	Title       string
	Tests, Jobs int
	// TestID, Suite, Name, Job and Origin are those of its earliest onset, which lies between LastGood and FirstBad.
	TestID             int32
	Suite, Name, Job   string
	Origin             string
	LastGood, FirstBad ci.BuildLink
	Owners             []string
}

// Troubles compares the states at the end of a scope with those a day before, and groups them by each
// test's latest failure. What broke comes first, then what is still broken, what worsened and what recovered.
func (s *Store) Troubles(ctx context.Context, scope Scope) ([]Trouble, error) {
	selection, groups, err := s.changeGroups(ctx, scope)
	if err != nil {
		return nil, err
	}
	return s.describeTroubles(ctx, scope, selection, groups)
}

// SomeTroubles is the start of a list of troubles.
type SomeTroubles struct {
	First []Trouble
	Total int
}

// FirstTroubles has so many of the Troubles that are broken, and of the others.
func (s *Store) FirstTroubles(ctx context.Context, scope Scope, most int) (broken, others SomeTroubles, err error) {
	selection, groups, err := s.changeGroups(ctx, scope)
	if err != nil {
		return broken, others, err
	}
	broken.Total = sort.Search(len(groups), func(i int) bool { return groups[i].Turn > tally.StillBroken })
	others.Total = len(groups) - broken.Total
	shown := min(most, broken.Total)
	troubles, err := s.describeTroubles(ctx, scope, selection, slices.Concat(groups[:shown], groups[broken.Total:][:min(most, others.Total)]))
	if err == nil {
		broken.First, others.First = troubles[:shown], troubles[shown:]
	}
	return broken, others, err
}

func (s *Store) changeGroups(ctx context.Context, scope Scope) (tally.Selection, []tally.ChangeGroup, error) {
	selection, err := s.selection(ctx, scope)
	if err != nil {
		return selection, nil, err
	}
	changes := selection.Changes()
	err = s.findOldCauses(ctx, changes, scope.To)
	return selection, selection.GroupChanges(changes), err
}

func (s *Store) describeTroubles(ctx context.Context, scope Scope, selection tally.Selection, groups []tally.ChangeGroup) ([]Trouble, error) {
	clusters, testIDs := make([]tally.ClusterCounts, len(groups)), make([]int32, len(groups))
	for i, g := range groups {
		clusters[i].ID, testIDs[i] = g.ClusterID, g.TestID
	}
	titles, titlesFault := s.clustersByID(ctx, clusters)
	describe, testsFault := s.testDescriber(ctx, scope.ProjectID, testIDs)
	locate, reposFault := s.repoLocator(ctx, scope.ProjectID)
	finder, err := s.Owners(ctx, scope.ProjectID)
	if err := cmp.Or(titlesFault, testsFault, reposFault, err); err != nil {
		return nil, err
	}
	troubles, links := make([]Trouble, len(groups)), map[*ci.BuildLink]int64{}
	for i, g := range groups {
		p, test, t := selection.Part(g.HistoryID), describe(g.TestID), &troubles[i]
		*t = Trouble{Kind: troubleKinds[g.Turn], ClusterID: g.ClusterID, Title: titles[g.ClusterID].Title, Tests: g.Tests, Jobs: g.Jobs,
			TestID: g.TestID, Suite: test.Suite, Name: test.Name, Origin: test.Origin, Job: p.Name, Owners: finder.Of(test.Suite, test.Name, test.File).Owners}
		linkOnset(p, &tally.State{Onset: g.Onset, LastGood: g.LastGood, FirstBad: g.FirstBad}, &t.LastGood, &t.FirstBad, links)
	}
	err = s.fillLinks(ctx, links)
	for i := range troubles {
		locate(&troubles[i].FirstBad)
	}
	return troubles, err
}

var troubleKinds = [...]string{tally.Broke: Broke, tally.StillBroken: StillBroken, tally.Worsened: Worsened, tally.Recovered: Recovered}

// findOldCauses gives a cluster to the tests that last failed before what is held in memory.
func (s *Store) findOldCauses(ctx context.Context, changes []tally.Change, to time.Time) error {
	var places, histories, tests []int32
	for i, c := range changes {
		if !c.Held {
			places, histories, tests = append(places, int32(i)), append(histories, c.HistoryID), append(tests, c.TestID)
		}
	}
	if len(places) == 0 {
		return nil
	}
	rows, _ := s.pool.Query(ctx, `
		SELECT place, coalesce((SELECT cluster_id FROM failures f WHERE (f.history_id, f.test_id) = (c.history_id, c.test_id) AND f.counted AND f.started <= $4
		                        ORDER BY f.started DESC LIMIT 1), 0)
		FROM unnest($1::int[], $2::int[], $3::int[]) c (place, history_id, test_id)`, places, histories, tests, to)
	var place int
	var clusterID int64
	_, err := pgx.ForEachRow(rows, []any{&place, &clusterID}, func() error {
		changes[place].ClusterID = clusterID
		return nil
	})
	return err
}

// StateDay counts the tests, in each job, that were broken and flaky at the end of a UTC day.
type StateDay struct {
	Day           time.Time
	Broken, Flaky int
}

// StatesByDay covers the broken tests, and the flaky ones that failed in a scope. Days without any are left out.
func (s *Store) StatesByDay(ctx context.Context, scope Scope) ([]StateDay, error) {
	selection, err := s.selection(ctx, scope)
	if err != nil {
		return nil, err
	}
	firstLive, err := s.endsOfPast(ctx, scope)
	if err != nil {
		return nil, err
	}
	// A state that still holds has no end. It is not counted for days yet to come, nor once the project has long stopped running.
	var lastDay time.Time
	err = s.pool.QueryRow(ctx, `SELECT coalesce(greatest(max(started), least(now(), max(started) + $2::interval)), now()) FROM runs WHERE project_id = $1`,
		scope.ProjectID, ci.RetiredAfter).Scan(&lastDay)
	if err != nil {
		return nil, err
	}
	var days []StateDay
	for _, d := range selection.StatesByDay(firstLive, tally.At(lastDay).Day()) {
		days = append(days, StateDay{d.Day.UTC(), d.Broken, d.Flaky})
	}
	return s.withPastStates(ctx, scope, days)
}
