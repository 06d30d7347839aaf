package app

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/config"
	"github.com/flakeline/flakeline/internal/pipeline"
	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/source/location"
	"github.com/flakeline/flakeline/internal/text/glob"
)

// addSource has the project read a location. That has one record of what was read, so a later mention replaces an earlier one.
func addSource(project *pipeline.Project, s config.Source, now time.Time) error {
	if repo, isRepo := s.Repo(); isRepo {
		return addRepo(project, repo, s, now)
	}
	if kind := pipeline.KindOfFile(s.Location); kind != nil {
		return addFile(project, kind, s)
	}
	for _, prefix := range []string{"https://github.com/", pipeline.ActionsLocation("")} {
		if repo, found := strings.CutPrefix(strings.TrimSuffix(s.Location, "/"), prefix); found && ci.IsRepoName(repo) {
			return errors.New(s.Location + ": write a repository as github:" + strings.TrimSuffix(repo, ".git"))
		}
	}
	return addRuns(project, s, now)
}

// addRepo has the project read a repository's issues and, unless that is switched off, its Actions.
func addRepo(project *pipeline.Project, repo string, s config.Source, now time.Time) error {
	if !ci.IsRepoName(repo) {
		return fmt.Errorf("%s: write a repository as github:OWNER/REPO", s.Location)
	}
	if !slices.Contains(project.Repos, repo) {
		project.Repos = append(project.Repos, repo)
	}
	if s.Location = pipeline.ActionsLocation(repo); s.Actions != nil && !*s.Actions {
		project.Sources = without(project.Sources, s.Location)
		return nil
	}
	return addRuns(project, s, now)
}

func addRuns(project *pipeline.Project, s config.Source, now time.Time) error {
	options := source.Options{
		Jobs:      glob.Filter{Include: s.Jobs, Exclude: s.ExcludeJobs},
		Workflows: glob.Filter{Include: s.Workflows, Exclude: s.ExcludeWorkflows},
		Artifacts: glob.Filter{Include: s.Artifacts, Exclude: s.ExcludeArtifacts},
		Since:     s.Since.Time(now), Layout: s.Layout, JobName: s.JobName, Repo: s.FileRepo,
		ProwURL: s.ProwURL, GCSKeyFile: s.GCSKeyFile, GCSDefaultCredentials: s.GCSDefaultCredentials,
	}
	resolved, err := location.Resolve(s.Location, options)
	// Both are keys in the database, whose indexes hold no more.
	const longestKey = 2000
	if err == nil && (len(resolved) > longestKey || len(s.JobName) > longestKey) {
		err = fmt.Errorf("%.80s: a source's path and a job's name have %d bytes at most", s.Location, longestKey)
	}
	project.Sources = append(without(project.Sources, resolved), pipeline.Source{Location: resolved, Options: options})
	return err
}

func without(sources []pipeline.Source, location string) []pipeline.Source {
	return slices.DeleteFunc(sources, func(s pipeline.Source) bool { return s.Location == location })
}

// addFile has the project read a file that holds no runs.
func addFile(project *pipeline.Project, kind *pipeline.FileKind, s config.Source) error {
	if s.FileRepo != "" && !ci.IsRepoName(s.FileRepo) {
		return fmt.Errorf("%s: its repo %q is not OWNER/REPO", s.Location, s.FileRepo)
	}
	location, err := filepath.Abs(s.Location)
	project.Files = append(slices.DeleteFunc(project.Files, func(f pipeline.FileSource) bool { return f.Location == location }),
		pipeline.FileSource{Location: location, Repo: s.FileRepo, Version: strings.TrimSpace(s.FileVersion), Kind: kind})
	return err
}
