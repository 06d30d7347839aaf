package cienv

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/verdict/mainline"
)

// prowSpec is the part of JOB_SPEC that no other variable gives.
type prowSpec struct {
	Refs  *ci.ProwRefs
	Extra []extraRefs `json:"extra_refs"`
}

type extraRefs struct {
	ci.ProwRefs
	BaseRef   string `json:"base_ref"`
	PathAlias string `json:"path_alias"`
	Auxiliary bool   `json:"auxiliary"`
}

// prow also returns the git to ask for the rest. In the checkout of an auxiliary repository, which is
// not the one under test, that git answers nothing.
func prow(env Env, git Git) (Build, Git) {
	build := Build{CI: "Prow", Run: ci.Run{Job: env("JOB_NAME"), Build: env("BUILD_ID"), Kind: ci.Kind(env("JOB_TYPE")), Prow: true,
		Branch: env("PULL_BASE_REF"), Commit: env("PULL_BASE_SHA")}}
	if env("REPO_NAME") != "" {
		build.Repo = env("REPO_OWNER") + "/" + env("REPO_NAME")
	}
	var spec prowSpec
	if json.Unmarshal([]byte(env("JOB_SPEC")), &spec) != nil {
		spec = prowSpec{}
	}
	if spec.Refs != nil {
		build.RepoURL = spec.Refs.Remote()
	}
	// A batch names its pull requests only here, after the base: main:sha,12:sha,15:sha.
	for _, ref := range strings.Split(env("PULL_REFS"), ",")[1:] {
		if parts := append(strings.Split(ref, ":"), ""); count(parts[0]) > 0 {
			build.Pulls = append(build.Pulls, ci.Pull{Number: count(parts[0]), Head: parts[1]})
		}
	}
	if len(build.Pulls) == 0 {
		build.ofPull(env("PULL_NUMBER"), env("PULL_PULL_SHA"), build.Branch, build.Commit)
	}
	if len(build.Pulls) == 1 {
		build.HeadBranch = env("PULL_HEAD_REF")
	}
	if build.Repo != "" {
		return build, git
	}
	// Prow's checkouts need not have a remote, but lie in a folder of their name.
	folder := git("rev-parse", "--show-toplevel")
	if !slices.ContainsFunc(spec.Extra, func(r extraRefs) bool {
		return r.Auxiliary && strings.HasSuffix(folder, "/"+cmp.Or(r.PathAlias, r.Org+"/"+r.Repo))
	}) {
		return build, git
	}
	if at := slices.IndexFunc(spec.Extra, func(r extraRefs) bool { return !r.Auxiliary }); at >= 0 {
		tested := spec.Extra[at]
		build.Repo, build.RepoURL, build.Branch = tested.Org+"/"+tested.Repo, tested.Remote(), tested.BaseRef
	}
	return build, func(...string) string { return "" }
}

func buildkite(env Env) Build {
	// Only the job's id tells the legs of a matrix apart.
	build := Build{CI: "Buildkite", Shard: cmp.Or(env("BUILDKITE_JOB_ID"), env("BUILDKITE_PARALLEL_JOB")), Run: ci.Run{
		Job:   joined(env("BUILDKITE_PIPELINE_SLUG"), cmp.Or(env("BUILDKITE_STEP_KEY"), env("BUILDKITE_LABEL"))),
		Build: env("BUILDKITE_BUILD_NUMBER"), Try: count(env("BUILDKITE_RETRY_COUNT")) + 1,
		Repo: ci.RepoOfRemote(env("BUILDKITE_REPO")), Branch: env("BUILDKITE_BRANCH"), URL: env("BUILDKITE_BUILD_URL"),
		DefaultBranch: env("BUILDKITE_PIPELINE_DEFAULT_BRANCH"),
	}}
	if commit := env("BUILDKITE_COMMIT"); commit != "HEAD" {
		build.Commit = commit
	}
	// Only the hooks that follow the command have these.
	switch status := env("BUILDKITE_COMMAND_EXIT_STATUS"); {
	case env("BUILDKITE_JOB_CANCELLED") == "true" && env("BUILDKITE_JOB_TIMED_OUT") != "true":
		build.Result = ci.Aborted
	case status != "" && status != "0":
		build.Result = ci.Failure
	}
	if env("BUILDKITE_SOURCE") == "schedule" {
		build.Kind = ci.Periodic
	}
	build.ofTag(env("BUILDKITE_TAG"))
	if base := env("BUILDKITE_MERGE_QUEUE_BASE_BRANCH"); base != "" {
		queued := build.ResolveRef()
		build.Kind, build.Pulls, build.Branch, build.Commit = ci.Batch, queued.Pulls, base, env("BUILDKITE_MERGE_QUEUE_BASE_COMMIT")
		return build
	}
	build.ofPull(env("BUILDKITE_PULL_REQUEST"), build.Commit, env("BUILDKITE_PULL_REQUEST_BASE_BRANCH"), "")
	build.ofBranch(ci.ForkOwner(ci.RepoOfRemote(env("BUILDKITE_PULL_REQUEST_REPO")), build.Repo), env("BUILDKITE_BRANCH"))
	return build
}

func circleCI(env Env) Build {
	build := Build{CI: "CircleCI", Shard: env("CIRCLE_NODE_INDEX"), Run: ci.Run{
		Job: env("CIRCLE_JOB"), Build: env("CIRCLE_BUILD_NUM"), Repo: ci.RepoOfRemote(env("CIRCLE_REPOSITORY_URL")),
		Branch: env("CIRCLE_BRANCH"), Commit: env("CIRCLE_SHA1"), URL: env("CIRCLE_BUILD_URL"),
	}}
	switch branch := build.Branch; {
	case env("CIRCLE_TAG") != "":
		build.ofTag(env("CIRCLE_TAG"))
	case env("CIRCLE_PR_NUMBER") != "":
		// It is a fork's, whose branch CircleCI calls pull/NUMBER.
		build.ofPull(env("CIRCLE_PR_NUMBER"), build.Commit, "", "")
	case !mainline.Likely(branch, build.Repo):
		// A mainline stays one while a pull request is open from it.
		build.ofPull(path.Base(env("CIRCLE_PULL_REQUEST")), build.Commit, "", "")
		build.ofBranch("", branch)
	}
	return build
}

func joined(outer, inner string) string {
	if inner == "" {
		return outer
	}
	return outer + " / " + inner
}
