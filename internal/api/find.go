package api

import (
	"context"

	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Found is what a search leads to: at most ten of each, the likeliest first.
type Found struct {
	Runs     []Run          `json:"runs" nullable:"false"`
	Issues   []IssueLink    `json:"issues" nullable:"false" doc:"Pull requests too."`
	Pull     *int           `json:"pull" doc:"A pull request that is known only from its runs."`
	Clusters []FoundCluster `json:"clusters" nullable:"false"`
	Tests    []NamedTest    `json:"tests" nullable:"false"`
	Jobs     []FoundJob     `json:"jobs" nullable:"false"`
}

// FoundCluster names a cluster.
type FoundCluster struct {
	ID    int64  `json:"id"`
	Title string `json:"title"`
}

// FoundJob names a job.
type FoundJob struct {
	ID        int32  `json:"id"`
	Name      string `json:"name"`
	Branch    string `json:"branch"`
	Presubmit bool   `json:"presubmit"`
}

type findRequest struct {
	InProject
	Query string `query:"q" required:"true" maxLength:"100000" doc:"A test's or a job's name, an error, a build's address or id, or an issue's number or address."`
}

func (s *server) addFind() {
	handle(s, get("search", "search", "Find whatever a text names"), func(ctx context.Context, project store.Project, in findRequest) (Found, error) {
		found, err := s.query.Find(ctx, project, in.Query)
		return Found{lists.Map(found.Runs, runOf), lists.Map(found.Issues, issueLinkOf), orNull(found.Pull),
			lists.Map(found.Clusters, func(c clusterdb.Cluster) FoundCluster { return FoundCluster{c.ID, c.Title} }),
			lists.Map(found.Tests, func(t triage.Test) NamedTest { return NamedTest{t.ID, t.Suite, t.Name, orNull(t.Origin)} }),
			lists.Map(found.Jobs, func(j historydb.Job) FoundJob { return FoundJob(j) })}, err
	})
}
