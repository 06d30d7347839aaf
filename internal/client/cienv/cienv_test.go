package cienv_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/client/cienv"
)

func TestDetect(t *testing.T) {
	event := filepath.Join(t.TempDir(), "event.json")
	if err := os.WriteFile(event, []byte(`{"pull_request":{"number":12,"closed_at":null,"head":{"sha":"head"},"base":{"ref":"main","sha":"base"}}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	git := func(args ...string) string {
		return map[string]string{"remote": "git@example.com:from/git.git", "rev-parse": "checked-out", "symbolic-ref": "local"}[args[0]]
	}
	const actions = "GITHUB_ACTIONS=true;GITHUB_WORKFLOW=CI;GITHUB_JOB=test;GITHUB_RUN_ID=90;GITHUB_RUN_ATTEMPT=2;GITHUB_REPOSITORY=o/r;GITHUB_SHA=sha;"
	for _, test := range []struct{ env, want string }{
		{"", "|||postsubmit|from/git|local@checked-out|[]"},
		{actions + "GITHUB_EVENT_NAME=schedule;GITHUB_REF_NAME=main;FLAKELINE_MATRIX=null", "CI / test|90#2||periodic|o/r|main@sha|[]"},
		{actions + `GITHUB_EVENT_NAME=pull_request;GITHUB_EVENT_PATH=` + event + `;FLAKELINE_MATRIX={"os":"linux","go":1.22,"db":{"tls":true},"x":""}`,
			"CI / test (linux, 1.22, true)|90#2||presubmit|o/r|main@base|[{12 head}]"},
		{actions + "GITHUB_EVENT_NAME=pull_request;GITHUB_REF_NAME=12/merge;GITHUB_BASE_REF=main", "CI / test|90#2||presubmit|o/r|main@|[{12 }]"},
		{actions + "GITHUB_EVENT_NAME=merge_group;GITHUB_REF_NAME=gh-readonly-queue/main/pr-4-abc", "CI / test|90#2||batch|o/r|main@abc|[{4 }]"},
		{"PROW_JOB_ID=x;JOB_NAME=pull-unit;BUILD_ID=5;JOB_TYPE=batch;REPO_OWNER=o;REPO_NAME=r;PULL_BASE_REF=main;PULL_BASE_SHA=base;PULL_REFS=main:base,1:a,2:b:refs/x",
			"pull-unit|5||batch|o/r|main@base|[{1 a} {2 b}]"},
		{"GITLAB_CI=true;CI_JOB_NAME=rspec 2/4;CI_JOB_ID=71;CI_PIPELINE_ID=8;CI_PROJECT_PATH=top/o/r;CI_COMMIT_REF_NAME=fix;CI_COMMIT_SHA=head;" +
			"CI_MERGE_REQUEST_IID=3;CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main;CI_MERGE_REQUEST_DIFF_BASE_SHA=base", "rspec|8|rspec 2/4|presubmit|top/o/r|main@base|[{3 head}]"},
		{"GITLAB_CI=true;CI_JOB_NAME=rspec;CI_PIPELINE_ID=8;CI_PROJECT_PATH=fork/r;CI_COMMIT_SHA=head;CI_MERGE_REQUEST_IID=3;CI_MERGE_REQUEST_PROJECT_PATH=o/r",
			"rspec|8|rspec|presubmit|o/r|@|[{3 head}]"},
		{"BUILDKITE=true;BUILDKITE_PIPELINE_SLUG=app;BUILDKITE_LABEL=unit;BUILDKITE_BUILD_NUMBER=6;BUILDKITE_RETRY_COUNT=1;BUILDKITE_PARALLEL_JOB=0;" +
			"BUILDKITE_PULL_REQUEST=false;BUILDKITE_BRANCH=main;BUILDKITE_COMMIT=HEAD;BUILDKITE_REPO=https://user:secret@example.com/o/r.git",
			"app / unit|6#2|0|postsubmit|o/r|main@checked-out|[]"},
		{"CIRCLECI=true;CIRCLE_JOB=unit;CIRCLE_BUILD_NUM=4;CIRCLE_NODE_INDEX=1;CIRCLE_BRANCH=fix;CIRCLE_SHA1=head;CIRCLE_PULL_REQUEST=https://example.com/o/r/pull/9",
			"unit|4|1|presubmit|from/git|@|[{9 head}]"},
		{"JENKINS_URL=x;JOB_NAME=team/app/PR-7;BRANCH_NAME=PR-7;BUILD_NUMBER=2;CHANGE_ID=7;CHANGE_TARGET=main;GIT_COMMIT=head", "team/app|PR-7/2||presubmit|from/git|main@|[{7 head}]"},
		{"JENKINS_URL=x;JOB_NAME=team/nightly;BUILD_NUMBER=2;GIT_BRANCH=origin/main;GIT_COMMIT=sha", "team/nightly|2||postsubmit|from/git|main@sha|[]"},
	} {
		variables := map[string]string{}
		for pair := range strings.SplitSeq(test.env, ";") {
			name, value, _ := strings.Cut(pair, "=")
			variables[name] = value
		}
		b := cienv.Detect(t.Context(), func(name string) string { return variables[name] }, git)
		if got := fmt.Sprintf("%s|%s|%s|%s|%s|%s@%s|%v", b.Job, b.Key(), b.Shard, b.Kind, b.Repo, b.Branch, b.Commit, b.Pulls); got != test.want {
			t.Errorf("%s\ngot  %s\nwant %s", test.env, got, test.want)
		}
	}
}
