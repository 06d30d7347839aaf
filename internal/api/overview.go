package api

import (
	"context"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Trouble is a cause that keeps tests broken, or whose tests changed state in the last day of a window.
type Trouble struct {
	Kind          string      `json:"kind" enum:"broke,still_broken,worsened,recovered"`
	Cluster       int64       `json:"cluster"`
	Title         string      `json:"title"`
	Tests         int         `json:"tests"`
	Jobs          int         `json:"jobs"`
	Test          NamedTest   `json:"test" doc:"The test and job in which it began."`
	Job           string      `json:"job"`
	Since         *time.Time  `json:"since"`
	LastGoodBuild *string     `json:"last_good_build" doc:"Null if the test was already failing for another cause."`
	FirstBadBuild *string     `json:"first_bad_build"`
	CompareURL    *string     `json:"compare_url"`
	Owners        []string    `json:"owners" nullable:"false"`
	Issues        []IssueLink `json:"issues" nullable:"false"`
}

// TrendDay sums up one UTC day.
type TrendDay struct {
	Day         string `json:"day" format:"date"`
	Failures    int    `json:"failures" doc:"Failed attempts."`
	Flaked      int    `json:"flaked" doc:"Those of failures whose test also passed in the run."`
	NotCounted  int    `json:"not_counted" doc:"Other failures that do not count against their test."`
	BrokenTests int    `json:"broken_tests" doc:"At the end of the day, in each job. 0 for one cluster."`
	FlakyTests  int    `json:"flaky_tests"`
	BrokenOnce  int    `json:"distinct_broken_tests" doc:"As the dashboard counts them: a test once, in however many jobs."`
	FlakyOnce   int    `json:"distinct_flaky_tests"`
}

// OwnerLoad is what is on one owner's plate.
type OwnerLoad struct {
	Owner      string `json:"owner" doc:"none stands for what has no owner, and unknown for issues of which too little is stored to tell."`
	Broken     int    `json:"broken" doc:"Tests, in each job."`
	Flaky      int    `json:"flaky"`
	BrokenOnce int    `json:"distinct_broken" doc:"As the dashboard counts them: a test once, in however many jobs."`
	FlakyOnce  int    `json:"distinct_flaky"`
	OpenIssues int    `json:"open_issues"`
}

type trendRequest struct {
	InProject
	Windowed
	Narrowed
	Cluster int64 `query:"cluster" doc:"Count only this cluster's failures."`
}

func (s *server) addOverview() {
	handle(s, get("troubles", "list-troubles", "List what is broken, and what broke, worsened or recovered in the last day"), s.troubles)
	handle(s, get("trend", "list-trend", "Count failures, and broken and flaky tests, by day. Days with none are left out"), s.trend)
	handle(s, get("owners", "list-owners", "List the owners with their broken and flaky tests and open issues"),
		func(ctx context.Context, project store.Project, in narrowedRequest) (List[OwnerLoad], error) {
			scope, err := s.narrowedScope(ctx, project, in)
			if err != nil {
				return List[OwnerLoad]{}, err
			}
			loads, err := s.query.OwnerLoads(ctx, scope)
			return List[OwnerLoad]{Items: lists.Map(loads, func(l query.OwnerLoad) OwnerLoad {
				return OwnerLoad{l.Owner, l.BrokenInEachJob, l.FlakyInEachJob, l.Broken, l.Flaky, l.OpenIssues}
			})}, err
		})
}

func (s *server) troubles(ctx context.Context, project store.Project, in narrowedRequest) (List[Trouble], error) {
	scope, err := s.narrowedScope(ctx, project, in)
	if err != nil {
		return List[Trouble]{}, err
	}
	troubles, err := s.query.Troubles(ctx, scope)
	return List[Trouble]{Items: lists.Map(troubles, func(t query.Trouble) Trouble {
		return Trouble{t.Kind, t.ClusterID, t.Title, t.Tests, t.Jobs, NamedTest{t.TestID, t.Suite, t.Name, orNull(t.Origin)}, t.Job, utcOrNull(&t.FirstBad.Started),
			orNull(t.LastGood.Build), orNull(t.FirstBad.Build), orNull(ci.CompareURL(t.LastGood, t.FirstBad)), listOrEmpty(t.Owners), lists.Map(t.Issues, issueLinkOf)}
	})}, err
}

func (s *server) trend(ctx context.Context, project store.Project, in trendRequest) (List[TrendDay], error) {
	scope, err := s.narrowedScope(ctx, project, narrowedRequest{in.InProject, in.Windowed, in.Narrowed})
	if err != nil {
		return List[TrendDay]{}, err
	}
	days, err := s.query.Trend(ctx, scope, in.Cluster)
	return List[TrendDay]{Items: lists.Map(days, func(d query.TrendDay) TrendDay {
		return TrendDay{dateOf(d.Day.Day), d.Failures, d.Flaked, d.Excused, d.States.BrokenInEachJob, d.States.FlakyInEachJob, d.States.Broken, d.States.Flaky}
	})}, err
}

func dateOf(t time.Time) string { return t.UTC().Format(time.DateOnly) }
