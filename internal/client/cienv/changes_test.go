package cienv_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/client/cienv"
)

// tested describes what a build with these variables tests: kind, branch@commit, pull requests, own branch and default branch.
func tested(t *testing.T, env string) string {
	variables := map[string]string{}
	for pair := range strings.SplitSeq(env, ";") {
		name, value, _ := strings.Cut(pair, "=")
		variables[name] = value
	}
	b := cienv.Detect(t.Context(), func(name string) string { return variables[name] }, func(...string) string { return "" })
	return fmt.Sprintf("%s|%s@%s|%v|%s|%s", b.Kind, b.Branch, b.Commit, b.Pulls, b.HeadBranch, b.DefaultBranch)
}

func TestWhatEachCITests(t *testing.T) {
	const (
		gitLab    = "GITLAB_CI=true;CI_PROJECT_PATH=o/r;CI_DEFAULT_BRANCH=next;CI_COMMIT_SHA=sha;CI_COMMIT_REF_NAME="
		buildkite = "BUILDKITE=true;BUILDKITE_REPO=git@example.com:o/r.git;BUILDKITE_PIPELINE_DEFAULT_BRANCH=main;BUILDKITE_COMMIT=sha;BUILDKITE_BRANCH="
		circle    = "CIRCLECI=true;CIRCLE_SHA1=sha;CIRCLE_BRANCH="
		jenkins   = "JENKINS_URL=x;GIT_URL=https://example.com/o/r.git;GIT_COMMIT=sha;"
		queue     = "gh-readonly-queue/release/1.4/pr-9-abc"
	)
	for _, test := range [][2]string{
		{gitLab + "fix", "postsubmit|fix@sha|[]||next"},
		{gitLab + "fix;CI_OPEN_MERGE_REQUESTS=up/r!1,o/r!3", "presubmit|@|[{3 sha}]|fix|next"},
		{gitLab + "fix;CI_OPEN_MERGE_REQUESTS=up/r!1", "postsubmit|fix@sha|[]||next"},
		{gitLab + "next;CI_OPEN_MERGE_REQUESTS=o/r!3", "postsubmit|next@sha|[]||next"},
		{gitLab + "staging;CI_COMMIT_REF_PROTECTED=true;CI_OPEN_MERGE_REQUESTS=o/r!3", "postsubmit|staging@sha|[]||next"},
		{gitLab + "v1.4;CI_COMMIT_TAG=v1.4", "postsubmit|refs/tags/v1.4@sha|[]||next"},
		{gitLab + "fix;CI_EXTERNAL_PULL_REQUEST_IID=4;CI_EXTERNAL_PULL_REQUEST_TARGET_BRANCH_NAME=next;CI_EXTERNAL_PULL_REQUEST_TARGET_BRANCH_SHA=base",
			"presubmit|next@base|[{4 sha}]|fix|next"},
		{gitLab + "next;CI_MERGE_REQUEST_IID=3;CI_MERGE_REQUEST_TARGET_BRANCH_NAME=next;CI_MERGE_REQUEST_PROJECT_PATH=o/r;CI_MERGE_REQUEST_SOURCE_PROJECT_PATH=fork/r",
			"presubmit|next@|[{3 sha}]|fork:next|next"},
		{gitLab + "fix;CI_MERGE_REQUEST_IID=3;CI_MERGE_REQUEST_TARGET_BRANCH_NAME=next;CI_MERGE_REQUEST_EVENT_TYPE=merge_train", "batch|next@|[{3 sha}]|fix|next"},
		{gitLab + queue, "batch|release/1.4@abc|[{9 }]||next"},
		{buildkite + queue + ";BUILDKITE_PULL_REQUEST=false", "batch|release/1.4@abc|[{9 }]||main"},
		{buildkite + "queued;BUILDKITE_MERGE_QUEUE_BASE_BRANCH=main;BUILDKITE_MERGE_QUEUE_BASE_COMMIT=base", "batch|main@base|[]||main"},
		{buildkite + "main;BUILDKITE_PULL_REQUEST=5;BUILDKITE_PULL_REQUEST_BASE_BRANCH=main;BUILDKITE_PULL_REQUEST_REPO=https://example.com/fork/r.git",
			"presubmit|main@|[{5 sha}]|fork:main|main"},
		{buildkite + "mergify/merge-queue/1a2b;BUILDKITE_PULL_REQUEST=5;BUILDKITE_PULL_REQUEST_BASE_BRANCH=main", "batch|main@|[{5 sha}]|mergify/merge-queue/1a2b|main"},
		{buildkite + "v1.4;BUILDKITE_TAG=v1.4", "postsubmit|refs/tags/v1.4@sha|[]||main"},
		{circle + "fix;CIRCLE_PULL_REQUEST=https://example.com/o/r/pull/9", "presubmit|@|[{9 sha}]|fix|"},
		{circle + "main;CIRCLE_PULL_REQUEST=https://example.com/o/r/pull/9", "postsubmit|main@sha|[]||"},
		{circle + "pull/9;CIRCLE_PR_NUMBER=9", "presubmit|@|[{9 sha}]||"},
		{circle + ";CIRCLE_TAG=v1.4", "postsubmit|refs/tags/v1.4@sha|[]||"},
		{circle + queue, "batch|release/1.4@abc|[{9 }]||"},
		{jenkins + "BRANCH_NAME=next;BRANCH_IS_PRIMARY=true", "postsubmit|next@sha|[]||next"},
		{jenkins + "BRANCH_NAME=v1.4;TAG_NAME=v1.4", "postsubmit|refs/tags/v1.4@sha|[]||"},
		{jenkins + "BRANCH_NAME=PR-7;CHANGE_ID=7;CHANGE_TARGET=main;CHANGE_BRANCH=fix;CHANGE_FORK=fork", "presubmit|main@|[{7 sha}]|fork:fix|"},
		{jenkins + "GIT_BRANCH=refs/remotes/origin/main", "postsubmit|main@sha|[]||"},
		{jenkins + "GIT_BRANCH=detached", "postsubmit|@sha|[]||"},
		{jenkins + "GIT_BRANCH=origin/" + queue, "batch|release/1.4@abc|[{9 }]||"},
		{jenkins + "ghprbPullId=7;ghprbActualCommit=head;ghprbTargetBranch=main;ghprbSourceBranch=fix;ghprbAuthorRepoGitUrl=https://example.com/o/r.git",
			"presubmit|main@|[{7 head}]|fix|"},
		{jenkins + "GIT_BRANCH=main;GERRIT_EVENT_TYPE=patchset-created;GERRIT_CHANGE_NUMBER=812;GERRIT_BRANCH=main;GERRIT_PATCHSET_REVISION=head", "presubmit|main@|[{812 head}]||"},
		{jenkins + "GERRIT_EVENT_TYPE=change-merged;GERRIT_CHANGE_NUMBER=812;GERRIT_BRANCH=main;GERRIT_NEWREV=merged", "postsubmit|main@merged|[]||"},
		{jenkins + "GERRIT_EVENT_TYPE=ref-updated;GERRIT_REFNAME=refs/heads/main", "postsubmit|main@sha|[]||"},
		{jenkins + "GIT_BRANCH=origin/main;gitlabActionType=MERGE;gitlabMergeRequestIid=3;gitlabSourceBranch=fix;gitlabTargetBranch=main;gitlabMergeRequestLastCommit=head",
			"presubmit|main@|[{3 head}]|fix|"},
		{jenkins + "GIT_BRANCH=origin/main;gitlabActionType=MERGE;gitlabMergeRequestIid=3;gitlabTargetBranch=main;gitlabMergeRequestState=merged", "postsubmit|main@sha|[]||"},
		{jenkins + "gitlabActionType=PUSH;gitlabBranch=fix;gitlabTargetBranch=fix;gitlabMergeRequestIid=", "postsubmit|fix@sha|[]||"},
		{jenkins + "GIT_BRANCH=origin/main;gitlabActionType=PUSH;gitlabBranch=fix;gitlabAfter=pushed", "postsubmit|fix@pushed|[]||"},
		{jenkins + "GIT_BRANCH=origin/fix;gitlabActionType=PUSH;gitlabBranch=main;gitlabAfter=pushed", "postsubmit|fix@sha|[]||"},
		{"PROW_JOB_ID=x;JOB_TYPE=presubmit;PULL_BASE_REF=main;PULL_REFS=main:base,7:head;PULL_HEAD_REF=fix", "presubmit|main@|[{7 head}]|fix|"},
	} {
		if got := tested(t, test[0]); got != test[1] {
			t.Errorf("%s\ngot  %s\nwant %s", test[0], got, test[1])
		}
	}
}

func TestWhatEachGitHubEventTests(t *testing.T) {
	const pull = `"pull_request":{"number":7,"head":{"ref":"main","sha":"head","repo":{"full_name":"fork/r"}},"base":{"ref":"main","sha":"base"}}`
	earlier := func(event, repo, branch string) string {
		return fmt.Sprintf(`"workflow_run":{"event":%q,"head_repository":{"full_name":%q},"head_branch":%q,"head_sha":"head",
			"pull_requests":[{"number":1,"base":{"ref":"main","repo":{"id":6}}},{"number":7,"base":{"ref":"main","repo":{"id":5}}}]}`, event, repo, branch)
	}
	for _, test := range []struct{ event, payload, want string }{
		{"push", `"ref":""`, "postsubmit|main@sha|[]|"},
		{"push;GITHUB_REF_TYPE=tag;GITHUB_REF_NAME=v1.4", `"ref":""`, "postsubmit|refs/tags/v1.4@sha|[]|"},
		{"pull_request_target", pull, "presubmit|main@base|[{7 head}]|fork:main"},
		{"pull_request_review", pull, "presubmit|main@base|[{7 head}]|fork:main"},
		{"issue_comment", `"issue":{"number":7,"pull_request":{}}`, "presubmit|@|[{7 }]|"},
		{"issue_comment", `"issue":{"number":7}`, "presubmit|@|[]|"},
		{"some_future_event", `"ref":""`, "presubmit|@|[]|"},
		{"repository_dispatch", `"client_payload":{` + pull + `}`, "presubmit|main@base|[{7 head}]|fork:main"},
		{"workflow_run", earlier("push", "o/r", "main"), "postsubmit|main@head|[]|"},
		{"workflow_run", earlier("push", "o/r", "fix"), "postsubmit|fix@head|[]|"},
		{"workflow_run", earlier("pull_request", "o/r", "fix"), "presubmit|main@|[{7 head}]|fix"},
		{"workflow_run", earlier("pull_request", "fork/r", "main"), "presubmit|@|[]|fork:main"},
		{"workflow_run", earlier("issue_comment", "o/r", "main"), "presubmit|@|[]|"},
		{"workflow_run", `"workflow_run":7`, "presubmit|@|[]|"},
		{"check_run", `"check_run":{"check_suite":{"head_branch":"fix"}}`, "presubmit|@|[]|fix"},
		{"workflow_dispatch", `"inputs":{"ref":"main","debug":true}`, "postsubmit|main@sha|[]|"},
		{"workflow_dispatch", `"inputs":{"pr-number":"7"}`, "presubmit|@|[{7 }]|"},
		{"workflow_dispatch", `"inputs":{"ref":"fix"}`, "presubmit|@|[]|fix"},
		{"workflow_dispatch", `"inputs":{"sourceBranch":"fix","base_ref":"refs/heads/main"}`, "presubmit|@|[]|fix"},
		{"workflow_dispatch", `"inputs":{"commit_sha":"0a1b2c3d"}`, "presubmit|@|[]|"},
		{"workflow_dispatch", `"inputs":{"what":"refs/heads/fix"}`, "presubmit|@|[]|fix"},
		{"workflow_dispatch", `"inputs":{"upstream_pr":"#7"}`, "presubmit|@|[{7 }]|"},
		{"workflow_dispatch", `"inputs":{"git_ref":"","refresh":"all","image_tag":"edge","commit_results":"true"}`, "postsubmit|main@sha|[]|"},
		{"merge_group", `"merge_group":{"base_ref":"refs/heads/1.x","base_sha":"base"}`, "batch|1.x@base|[]|"},
	} {
		file := filepath.Join(t.TempDir(), "event.json")
		if err := os.WriteFile(file, []byte(`{`+test.payload+`,"repository":{"id":5,"default_branch":"main"}}`), 0o600); err != nil {
			t.Fatal(err)
		}
		got := tested(t, "GITHUB_ACTIONS=true;GITHUB_REPOSITORY=o/r;GITHUB_REF_NAME=main;GITHUB_SHA=sha;GITHUB_EVENT_PATH="+file+";GITHUB_EVENT_NAME="+test.event)
		if got != test.want+"|main" {
			t.Errorf("%s %s\ngot  %s\nwant %s|main", test.event, test.payload, got, test.want)
		}
	}
}

func TestLegsAndRetriesAreToldApart(t *testing.T) {
	for want, variables := range map[string]map[string]string{
		"unit 2/3#9000000071": {"GITLAB_CI": "true", "CI_JOB_NAME": "unit 2/3", "CI_NODE_INDEX": "2", "CI_JOB_ID": "9000000071"},
		"unit: [bsd] 2#72":    {"GITLAB_CI": "true", "CI_JOB_NAME": "unit: [bsd]", "CI_NODE_INDEX": "2", "CI_JOB_ID": "72"},
		"01ab#1":              {"BUILDKITE": "true", "BUILDKITE_JOB_ID": "01ab", "BUILDKITE_PARALLEL_JOB": "1"},
	} {
		b := cienv.Detect(t.Context(), func(name string) string { return variables[name] }, func(...string) string { return "" })
		if got := fmt.Sprint(b.Shard, "#", b.ShardAttempt); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
