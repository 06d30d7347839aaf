package cienv

import "github.com/flakeline/flakeline/internal/ci"

// statusVariables say how the job has gone so far, in the CIs whose runs are named by flags. The first that is set decides.
var statusVariables = []struct{ name, failed, cancelled string }{
	{"TRAVIS_TEST_RESULT", "1", ""},
	{"AGENT_JOBSTATUS", "Failed", "Canceled"}, // Azure Pipelines
	{"BITBUCKET_EXIT_CODE", "1", ""},
	{"CODEBUILD_BUILD_SUCCEEDING", "0", ""},
	{"CI_PIPELINE_STATUS", "failure", ""}, // Woodpecker
	// Drone's build also fails with another of its pipelines, so the stage comes first.
	{"DRONE_STAGE_STATUS", "failure", ""},
	{"DRONE_BUILD_STATUS", "failure", ""},
}

// statedResult is empty for a job that goes well, as it may yet fail.
func statedResult(env Env) ci.Result {
	for _, variable := range statusVariables {
		switch env(variable.name) {
		case "":
			continue
		case variable.failed:
			return ci.Failure
		case variable.cancelled:
			return ci.Aborted
		}
		break
	}
	return ""
}
