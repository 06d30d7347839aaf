package bot

import (
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/verdict/group"
	"github.com/flakeline/flakeline/internal/verdict/proof"
)

// Facts are all that a plan depends on.
type Facts struct {
	Project string
	// PublicURL is where readers of an issue can reach the dashboard. It may be empty.
	PublicURL string
	Causes    []ci.Cause
	// Groups has the group of each cluster that is in one, and Apart the clusters that people keep out of groups.
	Groups    map[int64]*group.Group
	Apart     []int64
	NewestRun time.Time
	// Clusters has the clusters that each signature in Log and in the markers is in now.
	Clusters map[string][]int64
	// Proofs and Founders, which has a cluster's first signature, cover the clusters that Watched names.
	Proofs   map[int64]proof.Proof
	Founders map[int64][]string
	// Decisions has the mutes and reviews of the clusters.
	Decisions map[int64]curation.Decisions
	// Quarantines are those in force.
	Quarantines []ci.Quarantine

	// Repo is where to write. It is zero if there is none.
	Repo           ci.Repo
	MirrorComplete bool
	// Issues are those of Repo that carry a marker, are in Log, or that such a one duplicates.
	Issues []ci.Issue
	// Comments are those of Repo that carry a marker, oldest first.
	Comments []ci.Comment
	// Links are to the clusters of Causes and of open issues, the best first.
	Links []Link
	// Rejected has, by an issue's number, the clusters that a person has said it is not about.
	Rejected map[int][]int64
	// Log holds the writes to Repo and maintainers' decisions, oldest first.
	Log []Entry
	// Self is the token's account, where GitHub says. Where it does not, it may still be known to be an app.
	Self      ci.Account
	SelfIsApp bool
	// Obstacle is any other reason, as a sentence, that nothing can be written now.
	Obstacle string
	// Asked is the cluster that a triager wants an issue for, or 0. It is among Causes if it has failed lately at all.
	Asked int64

	// These are empty unless the policy asks for them.
	Pulls     []Pull
	Newcomers []Newcomer
	Idle      []Idle
}

// Link ties an issue, perhaps of another repository, to a cluster.
type Link struct {
	ClusterID        int64
	Repo             string
	Issue            ci.Issue
	Covers, Umbrella bool
}

// Pull is an open pull request that ran lately, with the failures of each job's newest run.
type Pull struct {
	Issue     ci.Issue
	Failures  []PullFailure
	Obstacles []PullObstacle
	// Green means that every job's newest run passed.
	Green bool
}

// PullObstacle is why a run does not pass, whatever the blame of its failures.
type PullObstacle struct {
	Build ci.BuildLink
	Text  string
}

// PullFailure is a failed test with its blame.
type PullFailure struct {
	// Test is empty for the build itself.
	Test      string
	Build     ci.BuildLink
	ClusterID int64
	Blame     ci.Blame
	// Quarantined means that a quarantine in force covers it.
	Quarantined bool
}

// Newcomer is an open issue that a person wrote lately.
type Newcomer struct {
	Issue ci.Issue
	// Labels are confident suggestions, in groups where nobody has added or removed a label.
	Labels []string
	// Like is the number of an earlier issue that it likely duplicates, or 0.
	Like int
}

// Idle is an issue of the stale queue.
type Idle struct {
	Issue ci.Issue
	// Since is when a person last wrote.
	Since time.Time
}
