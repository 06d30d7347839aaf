// Package cienv finds out which build a command runs in, from its CI's environment or else from git.
package cienv

import (
	"cmp"
	"context"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

// Build is what is known of the build. Its Result is set only where the CI says how the job has gone so far.
type Build struct {
	ci.Run
	// CI names the system, and is empty outside any that we know.
	CI string
	// Shard tells apart the parallel copies of one job.
	Shard string
	// ShardAttempt grows with each retry of the shard, in a CI whose retries join the same run.
	ShardAttempt int64
	// Leg is as in ci.Report.
	Leg string
	// Doubt is a sentence on what had to be guessed, or empty.
	Doubt string
}

// Env looks up a variable, as os.Getenv does.
type Env func(name string) string

// Git runs git with the arguments and returns its output, or nothing if that fails.
type Git func(args ...string) string

// GitIn is the git of a folder, which is the current one if empty.
func GitIn(ctx context.Context, dir string) Git {
	return func(args ...string) string {
		command := exec.CommandContext(ctx, "git", args...)
		command.Dir = dir
		output, err := command.Output()
		if err != nil {
			return ""
		}
		return strings.TrimSpace(string(output))
	}
}

// Detect describes the build. In GitHub Actions with a GITHUB_TOKEN it asks GitHub for the job's name.
// The times of the report files tell which checkout was tested.
func Detect(ctx context.Context, env Env, git Git, reports ...string) Build {
	var build Build
	switch {
	case env("GITHUB_ACTIONS") == "true":
		build = actions(ctx, env)
	case env("PROW_JOB_ID") != "":
		build, git = prow(env, git)
	case env("GITLAB_CI") != "":
		build = gitLab(env)
	case env("BUILDKITE") == "true":
		build = buildkite(env)
	case env("CIRCLECI") == "true":
		build = circleCI(env)
	case env("JENKINS_URL") != "" || env("JENKINS_HOME") != "" && env("BUILD_NUMBER") != "":
		build = jenkins(env)
	default:
		build.Result = statedResult(env)
	}
	origin := git("remote", "get-url", "origin")
	if env("GITHUB_ACTIONS") == "true" && strings.EqualFold(ci.RepoOfRemote(origin), build.Repo) {
		build.ofCheckout(git, reports)
	}
	build.findLeg(env)
	build.findMachine(env)
	build.Kind = cmp.Or(build.Kind, ci.Postsubmit)
	build.Repo = cmp.Or(build.Repo, ci.RepoOfRemote(origin))
	build.RepoURL = ci.RemoteOf(build.Repo, build.RepoURL, env("BUILDKITE_REPO"), env("CIRCLE_REPOSITORY_URL"), env("GIT_URL"), origin)
	// For a pull request these are its base, which the checkout does not show.
	if !build.Kind.TestsUnmergedCode() && build.Commit == "" {
		build.Commit = git("rev-parse", "--verify", "--quiet", "HEAD")
	}
	if !build.Kind.TestsUnmergedCode() && build.Branch == "" {
		build.Branch = git("symbolic-ref", "--quiet", "--short", "HEAD")
	}
	build.Run = build.ResolveRef()
	return build
}

// ofPull makes the build a pull request's, if number is one.
func (b *Build) ofPull(number, head, baseBranch, baseCommit string) {
	if n := count(number); n > 0 {
		b.Kind, b.Pulls, b.Branch, b.Commit = ci.Presubmit, []ci.Pull{{Number: n, Head: head}}, baseBranch, baseCommit
	}
}

// ofBranch names a pull request's own branch, if the build is of one. Fork is the owner, or empty.
func (b *Build) ofBranch(fork, branch string) {
	if b.Kind.TestsUnmergedCode() {
		b.HeadBranch = ci.HeadBranch(fork, branch)
	}
}

// ofTag makes the build a tag's, if there is one.
func (b *Build) ofTag(tag string) {
	if tag != "" {
		b.Branch = ci.TagPrefix + tag
	}
}

// count is 0 for what is no number, such as Buildkite's "false".
func count(text string) int {
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return 0
	}
	return int(max(n, 0))
}

func timeOf(text string) time.Time {
	at, _ := time.Parse(time.RFC3339, text) // The zero time means unknown.
	return at
}
