package cienv_test

import (
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/client/cienv"
)

func TestLegsAreToldFromRetries(t *testing.T) {
	detect := func(variables string) cienv.Build {
		env := map[string]string{}
		for variable := range strings.FieldsSeq(variables) {
			name, value, _ := strings.Cut(variable, "=")
			env[name] = value
		}
		return cienv.Detect(t.Context(), func(name string) string { return env[name] }, func(...string) string { return "" })
	}
	const jenkins, buildkite = "JENKINS_URL=x STAGE_NAME=test ", "BUILDKITE=true BUILDKITE_LABEL=unit BUILDKITE_COMMAND=make "
	if inCI, outside := detect(jenkins+"NODE_NAME=b").Machine, detect("NODE_NAME=b").Machine; inCI.Runner != "b" || inCI.Platform == "" || outside != (ci.Machine{}) {
		t.Errorf("the machine is %v in Jenkins, and %v outside any CI", inCI, outside)
	}
	for _, c := range []struct {
		first, change string
		same          bool
	}{
		{jenkins, "STAGE_NAME=windows", false},
		{jenkins, "NODE_NAME=b", false},
		{jenkins, "WORKSPACE=/w/shop@2", false},
		{buildkite, "BUILDKITE_LABEL=mac", false},
		{buildkite, "BUILDKITE_COMMAND=make-arm", false},
		{buildkite, "BUILDKITE_PARALLEL_JOB=1", false},
		{buildkite, "BUILDKITE_JOB_ID=b BUILDKITE_RETRY_COUNT=1", true},
		{"GITHUB_ACTIONS=true RUNNER_NAME=a ", "RUNNER_TRACKING_ID=github_2", false},
	} {
		if a, b := detect(c.first).Leg, detect(c.first+c.change).Leg; a == "" || (a == b) != c.same {
			t.Errorf("%s with %s: the legs are %q and %q", c.first, c.change, a, b)
		}
	}
	if got := detect(buildkite + "BUILDKITE_RETRY_COUNT=1").ShardAttempt; got != 2 {
		t.Errorf("a Buildkite retry has the shard attempt %d", got)
	}
	if got := detect("GITHUB_ACTIONS=true").Leg; got != ci.UnknownLeg {
		t.Errorf("an Actions job of which nothing is known has the leg %q", got)
	}
}
