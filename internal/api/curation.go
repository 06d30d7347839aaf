package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/util/lists"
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
	Accepting
}

// Accepting is the part of an edit that lets it overrule people's decisions.
type Accepting struct {
	AcceptConflicts bool `json:"accept_conflicts,omitempty" doc:"Go ahead, although the answer would be a 409 that lists conflicting decisions."`
}

func (a Accepting) consent() curation.Consent {
	if a.AcceptConflicts {
		return curation.AnyChange
	}
	return curation.NoConflict
}

// conflict lists all that an edit would change. The value of each is the cluster that it would change for.
func conflict(refused *curation.ConflictError) error {
	return huma.Error409Conflict("this would overrule a decision; send accept_conflicts to go ahead",
		lists.Map(refused.Effects, func(e curation.Effect) error {
			return &huma.ErrorDetail{Message: e.Text, Location: "decisions." + e.Kind, Value: e.Cluster}
		})...)
}

// ClusterDecisions is what people have decided about a cluster.
type ClusterDecisions struct {
	ID         int64           `json:"id"`
	MutedUntil *time.Time      `json:"muted_until"`
	Review     *string         `json:"review" doc:"Of the bot's drafts: approved, dismissed, or mixed if only some of its failures are approved."`
	Merged     []MergedCluster `json:"merged" nullable:"false" doc:"The clusters whose merge into it can be undone."`
}

// MergedCluster is a cluster that has been merged into another.
type MergedCluster struct {
	ID    int64  `json:"id"`
	Title string `json:"title"`
}

type unmergeRequest struct {
	InProject
	ID int64 `path:"id" doc:"The cluster that was merged into another."`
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
			return s.edited(ctx, project, in.ID, clusterdb.MergeClusters(ctx, s.store, project.ID, in.ID, in.Body.Clusters, in.Body.consent()))
		})
	handle(s, route{http.MethodPost, "clusters/{id}/unmerge", "unmerge-cluster", "Undo this cluster's merge into another, and describe it"},
		func(ctx context.Context, project store.Project, in unmergeRequest) (ClusterDetail, error) {
			return s.edited(ctx, project, in.ID, clusterdb.UnmergeCluster(ctx, s.store, project.ID, in.ID))
		})
	handle(s, get("clusters/{id}/decisions", "get-cluster-decisions", "Give a cluster's mute, review and merges"), s.clusterDecisions)
	handle(s, route{http.MethodPost, "clusters/{id}/split", "split-cluster", "Move signatures to a cluster of their own, and describe that"},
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

func (s *server) clusterDecisions(ctx context.Context, project store.Project, in OfCluster) (ClusterDecisions, error) {
	c, err := clusterdb.GetCluster(ctx, s.store, project.ID, in.ID)
	if err != nil {
		return ClusterDecisions{}, err
	}
	merged, err := clusterdb.MergedClusters(ctx, s.store, c.ID)
	return ClusterDecisions{c.ID, utcOrNull(c.MutedUntil), orNull(string(c.Review)),
		lists.Map(merged, func(m clusterdb.Cluster) MergedCluster { return MergedCluster{m.ID, m.Title} })}, err
}
