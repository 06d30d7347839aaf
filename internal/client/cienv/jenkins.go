package cienv

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/verdict/mainline"
)

// The Git plugin names a branch by its remote, and has these words for none.
var gitPluginPrefix = regexp.MustCompile(`^(?:(?:refs/)?(?:remotes/)?(?:origin|upstream|\*)/)?(?:HEAD$|detached$)?`)

func jenkins(env Env) Build {
	build := Build{CI: "Jenkins", Run: ci.Run{
		Job: env("JOB_NAME"), Build: env("BUILD_NUMBER"), Repo: ci.RepoOfRemote(env("GIT_URL")), Commit: env("GIT_COMMIT"), URL: env("BUILD_URL"),
		Branch: cmp.Or(env("BRANCH_NAME"), gitPluginPrefix.ReplaceAllString(env("GIT_BRANCH"), "")),
	}}
	// A multibranch pipeline has a job for each branch and pull request, and each counts its builds from 1.
	if folder, _ := path.Split(build.Job); folder != "" && env("BRANCH_NAME") != "" {
		build.Job, build.Build = path.Clean(folder), env("BRANCH_NAME")+"/"+build.Build
	}
	// GIT_BRANCH may only say where the Jenkinsfile came from. If GitLab's push names another branch, prefer the
	// one that is no mainline, so that a change's failures are not counted against a mainline.
	if pushed := env("gitlabBranch"); pushed != "" && pushed != build.Branch && env("BRANCH_NAME") == "" && env("gitlabMergeRequestIid") == "" &&
		(build.Branch == "" || mainline.Likely(build.Branch, build.Repo) || !mainline.Likely(pushed, build.Repo)) {
		build.Branch, build.Commit = pushed, cmp.Or(env("gitlabAfter"), build.Commit)
	}
	if env("BRANCH_IS_PRIMARY") == "true" {
		build.DefaultBranch = env("BRANCH_NAME")
	}
	if build.ofTag(env("TAG_NAME")); env("gitlabActionType") == "TAG_PUSH" {
		build.ofTag(strings.TrimPrefix(env("gitlabBranch"), ci.TagPrefix))
	}
	switch {
	case env("GERRIT_EVENT_TYPE") == "change-merged":
		build.Branch, build.Commit = env("GERRIT_BRANCH"), cmp.Or(env("GERRIT_NEWREV"), build.Commit)
	case env("GERRIT_CHANGE_NUMBER") != "":
		build.ofPull(env("GERRIT_CHANGE_NUMBER"), cmp.Or(env("GERRIT_PATCHSET_REVISION"), build.Commit), env("GERRIT_BRANCH"), "")
	case env("GERRIT_REFNAME") != "":
		build.Branch, build.Commit = env("GERRIT_REFNAME"), cmp.Or(env("GERRIT_NEWREV"), build.Commit)
	case env("CHANGE_ID") != "":
		fork, _, _ := strings.Cut(env("CHANGE_FORK"), "/")
		build.ofPull(env("CHANGE_ID"), build.Commit, env("CHANGE_TARGET"), "")
		build.ofBranch(fork, env("CHANGE_BRANCH"))
	case env("ghprbPullId") != "":
		build.ofPull(env("ghprbPullId"), cmp.Or(env("ghprbActualCommit"), build.Commit), env("ghprbTargetBranch"), "")
		build.ofBranch(ci.ForkOwner(ci.RepoOfRemote(env("ghprbAuthorRepoGitUrl")), cmp.Or(env("ghprbGhRepository"), build.Repo)), env("ghprbSourceBranch"))
	case env("gitlabMergeRequestState") == "merged" && env("gitlabActionType") == "MERGE" && build.Branch == env("gitlabTargetBranch"):
		// The job that an accepted merge request starts has checked out its target.
	case env("gitlabMergeRequestIid") != "":
		build.ofPull(env("gitlabMergeRequestIid"), cmp.Or(env("gitlabMergeRequestLastCommit"), build.Commit), env("gitlabTargetBranch"), "")
		build.ofBranch(ci.ForkOwner(env("gitlabSourceNamespace"), env("gitlabTargetNamespace")), env("gitlabSourceBranch"))
	}
	return build
}
