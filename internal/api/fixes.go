package api

import (
	"context"
	"time"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/release"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/releasedb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Fix is a chain from failures to the releases that end them.
type Fix struct {
	Repo     string         `json:"repo"`
	Pull     FixPull        `json:"pull" doc:"The original."`
	Issues   []IssueLink    `json:"issues" nullable:"false"`
	Clusters []FoundCluster `json:"clusters" nullable:"false"`
	Releases []string       `json:"releases" nullable:"false" doc:"Those of all its branches. Later releases of a branch hold it too."`
	Branches []FixBranch    `json:"branches" nullable:"false"`
}

// FixPull is a pull request. Only its number is known unless it is mirrored.
type FixPull struct {
	Number int        `json:"number"`
	Title  *string    `json:"title"`
	Author *string    `json:"author"`
	State  *string    `json:"state" doc:"open, merged or closed."`
	Base   *string    `json:"base"`
	Merged *time.Time `json:"merged"`
	URL    *string    `json:"url"`
}

// FixBranch is how far a fix has come on one branch.
type FixBranch struct {
	Branch      *string          `json:"branch" doc:"Such as 1.2.x where only a changelog tells of it; null for a request that names none."`
	HasFix      bool             `json:"has_fix"`
	Inherited   bool             `json:"inherited" doc:"The branch was cut after the fix."`
	RevertedBy  *int             `json:"reverted_by" doc:"The pull request that took the fix off the branch again."`
	RevertedIn  *string          `json:"reverted_in" doc:"The commit that did so, if it was pushed without a pull request."`
	Pull        *FixPull         `json:"pull,omitempty" doc:"The one that brings the fix here."`
	JoinedBy    *string          `json:"joined_by" doc:"same_pull, cherry_pick_title, cherry_pick_trailer or similar_text."`
	Releases    []string         `json:"releases" nullable:"false" doc:"Oldest first."`
	Request     *BackportRequest `json:"request,omitempty"`
	Failure     *string          `json:"failure" doc:"stopped, happening, returned (after the fix) or unclear; null if it was never seen here."`
	LastFailure *time.Time       `json:"last_failure"`
	Missing     []string         `json:"missing" nullable:"false" doc:"Why a backport is missing: requested, still_failing, both or neither."`
}

// BackportRequest asks for a backport.
type BackportRequest struct {
	Branch *string `json:"branch" doc:"As it was written."`
	How    string  `json:"how" enum:"command,label,sentence"`
	Words  string  `json:"words"`
	By     *string `json:"by"`
}

// MissingBackport is a branch that lacks a fix.
type MissingBackport struct {
	Repo     string         `json:"repo"`
	Original FixPull        `json:"original"`
	Clusters []FoundCluster `json:"clusters" nullable:"false"`
	FixBranch
}

type fixesRequest struct {
	InRepo
	Pull    int32 `query:"pull" minimum:"1" doc:"The original or any of its backports."`
	Issue   int32 `query:"issue" minimum:"1"`
	Cluster int64 `query:"cluster" minimum:"1"`
}

func (s *server) addFixes() {
	handle(s, get("changes/fixes", "list-fixes", "Say which releases have the fix of a pull request, an issue or a cluster"), s.fixes)
	handle(s, get("changes/missing-backports", "list-missing-backports", "List the backports that were asked for and not made, or whose failure goes on"),
		func(ctx context.Context, project store.Project, in InRepo) (List[MissingBackport], error) {
			missing, err := s.query.MissingBackports(ctx, project.ID, in.Repo)
			return List[MissingBackport]{Items: lists.Map(missing, func(m query.MissingBackport) MissingBackport {
				return MissingBackport{m.Repo, fixPullOf(m.Original), lists.Map(m.Clusters, fixedClusterOf), fixBranchOf(m.Branch)}
			})}, err
		})
}

func (s *server) fixes(ctx context.Context, project store.Project, in fixesRequest) (List[Fix], error) {
	if min(1, int64(in.Pull))+min(1, int64(in.Issue))+min(1, in.Cluster) != 1 {
		return List[Fix]{}, invalid("query.pull", nil, "give one of pull, issue and cluster")
	}
	fixes, err := s.query.Fixes(ctx, project.ID, releasedb.FixFilter{Repo: in.Repo, Pull: int(in.Pull), Issue: int(in.Issue), ClusterID: in.Cluster})
	return List[Fix]{Items: lists.Map(fixes, fixOf)}, err
}

func fixOf(f query.Fix) Fix {
	fix := Fix{f.Repo, fixPullOf(f.Original), lists.Map(f.Issues, issueLinkOf), lists.Map(f.Clusters, fixedClusterOf), []string{}, lists.Map(f.Branches, fixBranchOf)}
	for _, branch := range fix.Branches {
		fix.Releases = append(fix.Releases, branch.Releases...)
	}
	return fix
}

func fixedClusterOf(c releasedb.FixedCluster) FoundCluster { return FoundCluster(c) }

func fixPullOf(p release.Pull) FixPull {
	return FixPull{p.Number, orNull(p.Title), orNull(p.Author), orNull(string(p.State)), orNull(p.Base), orNull(p.Merged), orNull(p.URL)}
}

func fixBranchOf(b release.Branch) FixBranch {
	branch := FixBranch{Branch: orNull(b.Name), HasFix: b.Has, Inherited: b.Inherited, RevertedBy: orNull(b.RevertedBy), RevertedIn: orNull(b.RevertedIn),
		JoinedBy: orNull(string(b.Carrier.By)),
		Releases: lists.Map(b.Releases, func(s release.Shipment) string { return s.Version }),
		Failure:  orNull(string(b.Course)), LastFailure: utcOrNull(&b.LastFailure), Missing: listOrEmpty(b.Missing)}
	if b.Carrier.Number != 0 {
		branch.Pull = new(fixPullOf(b.Carrier.Pull))
	}
	if b.Request != nil {
		branch.Request = new(requestOf(*b.Request))
	}
	return branch
}

func requestOf(r release.Request) BackportRequest {
	return BackportRequest{orNull(r.Branch), r.How, r.Words, orNull(r.By)}
}
