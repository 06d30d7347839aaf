package app

import (
	"fmt"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/config"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/source/actions"
	"github.com/flakeline/flakeline/internal/text/glob"
)

// addRepo has the project read a repository. A later mention of it replaces an earlier one.
func addRepo(project *pipeline.Project, repo string, s config.Source, now time.Time) error {
	if !ci.IsRepoName(repo) {
		return fmt.Errorf("%s: write a repository as github:OWNER/REPO", s.Location)
	}
	if !slices.Contains(project.Repos, repo) {
		project.Repos = append(project.Repos, repo)
	}
	if s.Actions != nil && !*s.Actions {
		delete(project.Actions, repo)
		return nil
	}
	if project.Actions == nil {
		project.Actions = map[string]actions.Options{}
	}
	project.Actions[repo] = actions.Options{
		Workflows: glob.Filter{Include: s.Workflows, Exclude: s.ExcludeWorkflows},
		Jobs:      glob.Filter{Include: s.Jobs, Exclude: s.ExcludeJobs},
		Artifacts: glob.Filter{Include: s.Artifacts, Exclude: s.ExcludeArtifacts},
		Since:     s.Since.Time(now),
	}
	return project.Actions[repo].Check()
}
