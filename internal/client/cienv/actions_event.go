package cienv

import (
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/github"
)

// event is what the payload of a workflow's event shows of the code under test.
type event struct {
	Repo struct {
		ID            int64  `json:"id"`
		DefaultBranch string `json:"default_branch"`
	} `json:"repository"`
	Pull  github.Pull `json:"pull_request"`
	Issue struct {
		Number int `json:"number"`
		// Pull is there if the issue is a pull request.
		Pull *struct{} `json:"pull_request"`
	} `json:"issue"`
	MergeGroup struct {
		Base       string `json:"base_ref"`
		BaseCommit string `json:"base_sha"`
	} `json:"merge_group"`
	// These are the run or the checks whose end started this one.
	WorkflowRun github.WorkflowRun `json:"workflow_run"`
	CheckSuite  github.WorkflowRun `json:"check_suite"`
	CheckRun    struct {
		Suite github.WorkflowRun `json:"check_suite"`
	} `json:"check_run"`
	Inputs        map[string]any `json:"inputs"`
	ClientPayload struct {
		Pull github.Pull `json:"pull_request"`
	} `json:"client_payload"`
}

// testedInActions is the kind, branch, commit and pull request of a workflow's run.
func testedInActions(env Env) ci.Run {
	var e event
	if content, err := os.ReadFile(env("GITHUB_EVENT_PATH")); err == nil {
		_ = json.Unmarshal(content, &e) // What cannot be read shows nothing, and the rest still counts.
	}
	name, repo := env("GITHUB_EVENT_NAME"), env("GITHUB_REPOSITORY")
	ref := cmp.Or(env("GITHUB_REF_NAME"), env("GITHUB_REF"))
	if env("GITHUB_REF_TYPE") == "tag" || strings.HasPrefix(env("GITHUB_REF"), ci.TagPrefix) {
		ref = ci.TagPrefix + strings.TrimPrefix(ref, ci.TagPrefix)
	}
	b := Build{Run: github.Tested(name, ref, env("GITHUB_SHA"))}
	switch {
	case strings.HasPrefix(name, "pull_request"):
		// The ref is the merge's or the base's, and never the pull request's own.
		b.Run = ci.Run{Kind: ci.Presubmit, Branch: env("GITHUB_BASE_REF"), HeadBranch: env("GITHUB_HEAD_REF")}
		if number, isMerge := strings.CutSuffix(strings.TrimPrefix(ref, "refs/pull/"), "/merge"); isMerge {
			b.ofPull(number, "", b.Branch, "")
		}
		b.ofGitHubPull(e.Pull, repo)
	case name == "merge_group":
		b.Branch, b.Commit = cmp.Or(e.MergeGroup.Base, b.Branch), cmp.Or(e.MergeGroup.BaseCommit, b.Commit)
	case name == "workflow_run":
		b.ofEarlierRun(e.WorkflowRun, repo, e.Repo.ID)
	case name == "check_suite":
		b.ofEarlierRun(e.CheckSuite, repo, e.Repo.ID)
	case name == "check_run":
		b.ofEarlierRun(e.CheckRun.Suite, repo, e.Repo.ID)
	case name == "workflow_dispatch":
		b.ofInputs(e.Inputs)
	case name == "repository_dispatch":
		b.ofGitHubPull(e.ClientPayload.Pull, repo)
	case e.Issue.Pull != nil:
		b.ofPull(strconv.Itoa(e.Issue.Number), "", "", "")
	}
	b.DefaultBranch = e.Repo.DefaultBranch
	return b.Run
}

func (b *Build) ofGitHubPull(pull github.Pull, repo string) {
	if pull.Number > 0 {
		b.ofPull(strconv.Itoa(pull.Number), pull.Head.Commit, pull.Base.Branch, pull.Base.Commit)
		b.ofBranch(ci.ForkOwner(pull.Head.Repo.Name, repo), cmp.Or(pull.Head.Branch, b.HeadBranch))
	}
}

// ofEarlierRun assumes that a workflow started by another run tests the same code as that run. A run
// started by a check has no event to go by, so it is never taken for a mainline's.
func (b *Build) ofEarlierRun(earlier github.WorkflowRun, repo string, repoID int64) {
	fork := ci.ForkOwner(earlier.HeadRepo.Name, repo)
	if b.Run = github.Tested(earlier.Event, earlier.Branch, earlier.Commit); earlier.Event == "" && b.Kind != ci.Batch || fork != "" {
		b.Run = ci.Run{Kind: ci.Presubmit, HeadBranch: earlier.Branch}
	}
	if b.HeadBranch == "" {
		return
	}
	b.ofBranch(fork, b.HeadBranch)
	// The list also has the pull requests from this branch into forks.
	if at := slices.IndexFunc(earlier.Pulls, func(pull github.Pull) bool { return pull.Base.Repo.ID == repoID }); at >= 0 && fork == "" {
		b.ofPull(strconv.Itoa(earlier.Pulls[at].Number), earlier.Commit, earlier.Pulls[at].Base.Branch, "")
	}
}
