package api

import (
	"context"
	"net/http"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/util/lists"
	"github.com/flakeline/flakeline/internal/verdict/factor"
	"github.com/flakeline/flakeline/internal/verdict/group"
)

// ClusterGroup is clusters that fail in the same runs of a window, and so are probably one cause.
type ClusterGroup struct {
	_        struct{} `nullable:"true"`
	ID       int64    `json:"id" doc:"That of its oldest cluster."`
	Clusters []int64  `json:"clusters" nullable:"false"`
	Evidence string   `json:"evidence"`
	Runs     int      `json:"runs" doc:"Those in which any of its clusters failed, and the tests of two or more ran."`
	Together int      `json:"together" doc:"Those of runs that had all of its clusters whose tests ran."`
	FirstRun *int64   `json:"first_run" doc:"The run in which all of them broke, if there is one. It may be before the window."`
}

func groupOf(g group.Group) ClusterGroup {
	return ClusterGroup{ID: g.ID(), Clusters: g.Clusters, Evidence: g.Evidence(), Runs: g.Runs, Together: g.Together, FirstRun: orNull(g.Began.RunID)}
}

// Factor is something that the runs with a cluster have in common, beyond chance.
type Factor struct {
	Kind        factor.Kind `json:"kind" enum:"shard,runner,platform,time_of_day,time_limit,other_test"`
	Value       string      `json:"value"`
	Test        *int32      `json:"test" doc:"The id of the other test."`
	Text        string      `json:"text" doc:"The finding as a sentence."`
	Runs        int         `json:"runs" doc:"The runs of the cluster's tests that have it. Each shard counts for shard, runner and platform, and each attempt for time_limit."`
	Struck      int         `json:"struck" doc:"Those of runs that show the cluster."`
	OtherRuns   int         `json:"other_runs" doc:"The runs that they were compared with."`
	OtherStruck int         `json:"other_struck"`
}

func factorOf(f factor.Factor) Factor {
	return Factor{f.Kind, f.Value, orNull(f.Test), f.String(), f.Runs, f.Failed, f.OtherRuns, f.OtherFailed}
}

// Apart is a person's word on whether a cluster may be in a group.
type Apart struct {
	Apart bool `json:"apart" doc:"True keeps it out of every group, and false withdraws that."`
}

type apartRequest struct {
	OfCluster
	Body Apart
}

func (s *server) addGroups() {
	handle(s, get("groups", "list-groups", "List the groups of clusters that fail together in a window, the largest first"), s.groups)
	handle(s, route{http.MethodPut, "clusters/{id}/apart", "keep-cluster-apart", "Say that a cluster does not belong in a group"},
		func(ctx context.Context, project store.Project, in apartRequest) (ClusterDetail, error) {
			return s.edited(ctx, project, in.ID, clusterdb.KeepApart(ctx, s.store, project.ID, in.ID, in.Body.Apart))
		})
}

func (s *server) groups(ctx context.Context, project store.Project, in windowRequest) (List[ClusterGroup], error) {
	scope, err := s.scope(ctx, project, in.Windowed)
	if err != nil {
		return List[ClusterGroup]{}, err
	}
	groups, err := s.query.GroupsIn(ctx, scope)
	return List[ClusterGroup]{Items: lists.Map(groups, groupOf)}, err
}
