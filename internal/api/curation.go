package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
)

// Signature is a member of a cluster: failures that read the same once what varies is masked.
type Signature struct {
	Hash     string `json:"hash"`
	Title    string `json:"title"`
	Pattern  string `json:"pattern"`
	Example  string `json:"example" doc:"The text of the first failure that had it."`
	Reason   string `json:"reason" doc:"Why it is in the cluster."`
	Failures int    `json:"failures" doc:"For all time."`
	Claimed  int    `json:"claimed" doc:"Those of failures that rules have taken to other clusters."`
}

// OfCluster is the part of a request that names a cluster.
type OfCluster struct {
	InProject
	ID int64 `path:"id" doc:"The id of a cluster that is gone stands for its successor."`
}

type signaturesRequest struct {
	OfCluster
	Paged
}

// Rename is a person's title for a cluster.
type Rename struct {
	Title string `json:"title" doc:"Empty to go back to the cluster's own."`
}

// Merge names the clusters to merge into another.
type Merge struct {
	Clusters []int64 `json:"clusters" minItems:"1" maxItems:"1000" nullable:"false"`
}

// Split names the signatures to move to a new cluster.
type Split struct {
	Signatures []string `json:"signatures" minItems:"1" maxItems:"1000" nullable:"false" doc:"Their hashes."`
}

// Mute is how long the bot and the queues leave a cluster alone.
type Mute struct {
	Until *time.Time `json:"until" doc:"Null to end it."`
}

type muteRequest struct {
	OfCluster
	Body Mute
}

type renameRequest struct {
	OfCluster
	Body Rename
}

type mergeRequest struct {
	OfCluster
	Body Merge
}

type splitRequest struct {
	OfCluster
	Body Split
}

func (s *server) addCuration() {
	handle(s, get("clusters/{id}/signatures", "list-signatures", "List a cluster's members, and why each is there"), s.signatures)
	handle(s, route{http.MethodPatch, "clusters/{id}", "rename-cluster", "Rename a cluster"},
		func(ctx context.Context, project store.Project, in renameRequest) (ClusterDetail, error) {
			return s.edited(ctx, project, in.ID, clusterdb.RenameCluster(ctx, s.store, project.ID, in.ID, in.Body.Title))
		})
	handle(s, route{http.MethodPut, "clusters/{id}/mute", "mute-cluster", "Mute a cluster until a time"},
		func(ctx context.Context, project store.Project, in muteRequest) (ClusterDetail, error) {
			return s.edited(ctx, project, in.ID, clusterdb.MuteCluster(ctx, s.store, project.ID, in.ID, *cmp.Or(in.Body.Until, &time.Time{})))
		})
	handle(s, route{http.MethodPost, "clusters/{id}/merge", "merge-clusters", "Merge other clusters into this one"},
		func(ctx context.Context, project store.Project, in mergeRequest) (ClusterDetail, error) {
			return s.edited(ctx, project, in.ID, clusterdb.MergeClusters(ctx, s.store, project.ID, in.ID, in.Body.Clusters))
		})
	handle(s, route{http.MethodPost, "clusters/{id}/split", "split-cluster", "Move signatures to a new cluster, and describe that"},
		func(ctx context.Context, project store.Project, in splitRequest) (ClusterDetail, error) {
			founded, err := clusterdb.SplitCluster(ctx, s.store, project.ID, in.ID, in.Body.Signatures)
			return s.edited(ctx, project, founded, err)
		})
}

// edited describes a cluster after an edit, unless that failed.
func (s *server) edited(ctx context.Context, project store.Project, id int64, err error) (ClusterDetail, error) {
	if err != nil {
		return ClusterDetail{}, err
	}
	s.options.Changed(ctx, project)
	return s.cluster(ctx, project, clusterRequest{OfCluster: OfCluster{ID: id}})
}

func (s *server) signatures(ctx context.Context, project store.Project, in signaturesRequest) (List[Signature], error) {
	c, err := in.cursor()
	if err != nil {
		return List[Signature]{}, err
	}
	variants, err := s.query.Variants(ctx, project.ID, in.ID, c.ID, in.Limit+1)
	return pageOf(variants, in.Paged, func(v query.Variant) Signature {
		return Signature{v.Hash, v.Signature.Title, v.Signature.Pattern, v.Example, v.Reason, v.Failures, v.Claimed}
	}, func(last query.Variant) cursor { return cursor{ID: last.ID} }), err
}
