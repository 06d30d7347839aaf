package demo

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/demo/githubtest"
	"github.com/flakeline/flakeline/internal/demo/simulate"
)

// Below the numbers of the other pull requests, and enough for a commit every three hours.
const firstMerge = 100

// addMerges gives the tracker the commits that the builds tested, each merged by a pull request.
// The one with which restores first fail touches the file that their failure names.
func addMerges(tracker *githubtest.Server, builds []simulate.Build) {
	parts := []string{"scheduler", "lease", "journal", "quota", "cache"}
	broken := false
	for i, build := range slices.DeleteFunc(slices.Clone(builds), func(b simulate.Build) bool { return b.Run.Job != simulate.DemoE2EJob }) {
		part := parts[i%len(parts)]
		pull := ci.MergedPull{Number: firstMerge + i, Title: fmt.Sprintf("Tidy the %s's log messages", part), Author: "contributor", Files: []string{"controller/" + part + ".go"}}
		if !broken && slices.ContainsFunc(build.Attempts, func(a ci.Attempt) bool { return strings.Contains(a.Text, "restore.go") }) {
			broken, pull.Title, pull.Files = true, "Validate the source of a restore", []string{"webhook/validate.go", "test/e2e/restore.go"}
		}
		tracker.AddCommits(simulate.DemoRepo, githubtest.Commit{SHA: build.Run.Commit, Committed: build.Run.Started, Pull: pull})
	}
}
