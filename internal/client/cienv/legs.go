package cienv

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/ci"
)

// findLeg tells apart the legs of a matrix that share the job's name, in the CIs that have no variable for the leg itself.
func (b *Build) findLeg(env Env) {
	switch b.CI {
	case "Jenkins":
		// The cells of a matrix have the same stages, on other agents or in other workspaces.
		b.Leg = legOf(env, "STAGE_NAME", "NODE_NAME", "WORKSPACE")
	case "Buildkite":
		// These hold the matrix's values, and a retry repeats them.
		if b.Leg = legOf(env, "BUILDKITE_LABEL", "BUILDKITE_COMMAND", "BUILDKITE_PARALLEL_JOB"); b.Leg != "" {
			b.ShardAttempt = int64(b.Try)
		}
	case "GitHub Actions":
		b.Leg = legOf(env, "RUNNER_TRACKING_ID", "RUNNER_NAME")
		if b.Doubt != "" && matrixLeg(env("FLAKELINE_MATRIX")) == "" {
			b.Leg = cmp.Or(b.Leg, ci.UnknownLeg)
		}
	}
}

// findMachine names the runner in the CIs that do. Outside any CI, the reports may come from anywhere.
func (b *Build) findMachine(env Env) {
	variable := map[string]string{"GitHub Actions": "RUNNER_NAME", "GitLab": "CI_RUNNER_DESCRIPTION", "Jenkins": "NODE_NAME", "Buildkite": "BUILDKITE_AGENT_NAME"}[b.CI]
	if b.CI != "" {
		b.Machine = ci.Machine{Runner: env(variable), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	}
}

// legOf is a hash, as a command may be long or hold a secret. It is empty if none of the variables is set.
func legOf(env Env, names ...string) string {
	values := make([]string, len(names))
	for i, name := range names {
		values[i] = env(name)
	}
	if cmp.Or(values...) == "" {
		return ""
	}
	return fmt.Sprintf("%x", xxh3.HashString(strings.Join(values, "\x00")))
}
