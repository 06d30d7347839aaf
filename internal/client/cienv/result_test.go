package cienv_test

import (
	"testing"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/client/cienv"
)

func TestTheCIsWordOnHowTheJobWent(t *testing.T) {
	for _, c := range []struct {
		env  map[string]string
		want ci.Result
	}{
		{map[string]string{"GITLAB_CI": "true", "CI_JOB_STATUS": "running"}, ""},
		{map[string]string{"GITLAB_CI": "true", "CI_JOB_STATUS": "failed"}, ci.Failure},
		{map[string]string{"GITLAB_CI": "true", "CI_JOB_STATUS": "canceled"}, ci.Aborted},
		{map[string]string{"BUILDKITE": "true"}, ""},
		{map[string]string{"BUILDKITE": "true", "BUILDKITE_COMMAND_EXIT_STATUS": "0"}, ""},
		{map[string]string{"BUILDKITE": "true", "BUILDKITE_COMMAND_EXIT_STATUS": "2"}, ci.Failure},
		{map[string]string{"BUILDKITE": "true", "BUILDKITE_COMMAND_EXIT_STATUS": "-1", "BUILDKITE_JOB_CANCELLED": "true"}, ci.Aborted},
		{map[string]string{"BUILDKITE": "true", "BUILDKITE_COMMAND_EXIT_STATUS": "-1", "BUILDKITE_JOB_CANCELLED": "true", "BUILDKITE_JOB_TIMED_OUT": "true"}, ci.Failure},
		{map[string]string{"TRAVIS_TEST_RESULT": "1"}, ci.Failure},
		{map[string]string{"TRAVIS_TEST_RESULT": "0"}, ""},
		{map[string]string{"AGENT_JOBSTATUS": "Failed"}, ci.Failure},
		{map[string]string{"AGENT_JOBSTATUS": "Canceled"}, ci.Aborted},
		{map[string]string{"AGENT_JOBSTATUS": "SucceededWithIssues"}, ""},
		{map[string]string{"BITBUCKET_EXIT_CODE": "1"}, ci.Failure},
		{map[string]string{"CODEBUILD_BUILD_SUCCEEDING": "0"}, ci.Failure},
		{map[string]string{"CODEBUILD_BUILD_SUCCEEDING": "1"}, ""},
		{map[string]string{"CODEBUILD_BUILD_SUCCEEDING": "0", "GITLAB_CI": "true"}, ""},
		{map[string]string{"CI_PIPELINE_STATUS": "failure"}, ci.Failure},
		{map[string]string{"DRONE_STAGE_STATUS": "failure", "DRONE_BUILD_STATUS": "failure"}, ci.Failure},
		{map[string]string{"DRONE_STAGE_STATUS": "success", "DRONE_BUILD_STATUS": "failure"}, ""},
		{map[string]string{"DRONE_BUILD_STATUS": "failure"}, ci.Failure},
	} {
		got := cienv.Detect(t.Context(), func(name string) string { return c.env[name] }, func(...string) string { return "" })
		if got.Result != c.want {
			t.Errorf("%v: got %q, want %q", c.env, got.Result, c.want)
		}
	}
}
