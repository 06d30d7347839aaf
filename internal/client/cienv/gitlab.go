package cienv

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/verdict/mainline"
)

// GitLab calls the copies of a parallel job "test 1/3".
var gitLabCopy = regexp.MustCompile(` \d+/\d+$`)

// gitLab takes the pipeline for the build, so that shards join. A retried job has no count,
// but keeps its name, which no other job of the pipeline has, and gets a higher id.
func gitLab(env Env) Build {
	build := Build{CI: "GitLab", Shard: env("CI_JOB_NAME"), Run: ci.Run{
		Job: gitLabCopy.ReplaceAllString(env("CI_JOB_NAME"), ""), Build: env("CI_PIPELINE_ID"), Repo: ci.RepoOfRemote("gitlab:" + env("CI_PROJECT_PATH")),
		Branch: cmp.Or(env("CI_COMMIT_REF_NAME"), env("CI_COMMIT_BRANCH")), Commit: env("CI_COMMIT_SHA"), URL: env("CI_JOB_URL"), Started: timeOf(env("CI_JOB_STARTED_AT")),
		DefaultBranch: env("CI_DEFAULT_BRANCH"),
	}}
	if copyNumber := env("CI_NODE_INDEX"); copyNumber != "" && !gitLabCopy.MatchString(build.Shard) {
		build.Shard += " " + copyNumber
	}
	if id, err := strconv.ParseInt(env("CI_JOB_ID"), 10, 64); err == nil && id > 0 {
		build.ShardAttempt = id
	}
	switch env("CI_JOB_STATUS") {
	case "canceled":
		build.Result = ci.Aborted
	case "failed", "timedout":
		build.Result = ci.Failure
	}
	if env("CI_PIPELINE_SOURCE") == "schedule" {
		build.Kind = ci.Periodic
	}
	switch branch := build.Branch; {
	case env("CI_MERGE_REQUEST_IID") != "":
		// A fork's pipeline runs in the fork, and its merge request is the target's.
		build.Repo = cmp.Or(ci.RepoOfRemote("gitlab:"+env("CI_MERGE_REQUEST_PROJECT_PATH")), build.Repo)
		build.ofPull(env("CI_MERGE_REQUEST_IID"), cmp.Or(env("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA"), build.Commit),
			env("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"), cmp.Or(env("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"), env("CI_MERGE_REQUEST_DIFF_BASE_SHA")))
		build.ofBranch(ci.ForkOwner(env("CI_MERGE_REQUEST_SOURCE_PROJECT_PATH"), env("CI_MERGE_REQUEST_PROJECT_PATH")), cmp.Or(env("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"), branch))
		if env("CI_MERGE_REQUEST_EVENT_TYPE") == "merge_train" {
			build.Kind = ci.Batch
		}
	case env("CI_EXTERNAL_PULL_REQUEST_IID") != "":
		build.ofPull(env("CI_EXTERNAL_PULL_REQUEST_IID"), cmp.Or(env("CI_EXTERNAL_PULL_REQUEST_SOURCE_BRANCH_SHA"), build.Commit),
			env("CI_EXTERNAL_PULL_REQUEST_TARGET_BRANCH_NAME"), env("CI_EXTERNAL_PULL_REQUEST_TARGET_BRANCH_SHA"))
		build.ofBranch(ci.ForkOwner(env("CI_EXTERNAL_PULL_REQUEST_SOURCE_REPOSITORY"), env("CI_EXTERNAL_PULL_REQUEST_TARGET_REPOSITORY")),
			cmp.Or(env("CI_EXTERNAL_PULL_REQUEST_SOURCE_BRANCH_NAME"), branch))
	case env("CI_COMMIT_TAG") != "":
		build.ofTag(env("CI_COMMIT_TAG"))
	case build.Kind == ci.Periodic || branch == build.DefaultBranch || env("CI_COMMIT_REF_PROTECTED") == "true" || mainline.Likely(branch, build.Repo):
		// A mainline stays one while a merge request is open from it.
	default:
		build.ofPull(openMergeRequest(env("CI_OPEN_MERGE_REQUESTS"), env("CI_PROJECT_PATH")), build.Commit, "", "")
		build.ofBranch("", branch)
	}
	return build
}

// openMergeRequest is the number of the first into the project itself, in a list such as "acme/shop!333,other/shop!11".
func openMergeRequest(list, project string) string {
	for request := range strings.SplitSeq(list, ",") {
		if into, number, _ := strings.Cut(request, "!"); project == "" || strings.EqualFold(into, project) {
			return number
		}
	}
	return ""
}
