// Package actions reads a repository's runs of GitHub Actions, in the order that spends the quota best.
// Each execution of a job becomes one run of ours.
package actions

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/ci/sourcestate"
	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/report/buildlog"
	"github.com/flakeline/flakeline/internal/source"
)

// Kind is the runs of a repository, at actions:OWNER/REPO. Users write github:OWNER/REPO, which also stands for its issues.
var Kind = source.Kind{Name: "GitHub Actions", Prefix: prefix, Remote: true, Resolve: resolve, Open: open}

const prefix = "actions:"

func resolve(location string) (string, error) {
	if !ci.IsRepoName(strings.TrimPrefix(location, prefix)) {
		return "", fmt.Errorf("%s: write a repository as github:OWNER/REPO", location)
	}
	return location, nil
}

// entry is a listed workflow run, and how far it has been read.
type entry struct {
	Run github.WorkflowRun
	// Attempts counts those that have ended.
	Attempts int
	sourcestate.Progress
}

// Memory is what Actions needs of earlier passes. The store's source.Memory has these methods too.
type Memory interface {
	// Enlist adds entries, and updates those that have more attempts now. It leaves their Progress alone.
	Enlist(ctx context.Context, entries []sourcestate.WorkflowRun) error
	// Entries are those that began at or after since, newest first, without those that
	// began before settled and were wholly read with the given filters.
	Entries(ctx context.Context, since, settled time.Time, filters string) ([]sourcestate.WorkflowRun, error)
	SetProgress(ctx context.Context, run int64, progress sourcestate.Progress) error
	// Hints are JSON values by key. A nil value deletes one.
	Hints(ctx context.Context) (map[string]json.RawMessage, error)
	SetHint(ctx context.Context, key string, value json.RawMessage) error
	// ClaimJob is as in source.Memory.
	ClaimJob(ctx context.Context, run ci.Run) (ci.Run, error)
	// StoredRuns are the runs of those jobs that have that build id, whoever stored them.
	StoredRuns(ctx context.Context, build string, jobs []string) ([]sourcestate.StoredRun, error)
	// Forget deletes the runs of that build id that have one of those pages.
	Forget(ctx context.Context, build string, urls []string) error
	// UploadedRuns are those with that build id, in any job, that have uploaded reports and name no other repository.
	UploadedRuns(ctx context.Context, repo, build string) ([]sourcestate.UploadedRun, error)
}

// errUnavailable means that there is no Actions data for this token to read, which is no fault.
var errUnavailable = errors.New("GitHub Actions is not read")

var errNoToken = fmt.Errorf("%w: its logs and artifacts need a token, so set GITHUB_TOKEN", errUnavailable)

// errReserve means that the rest of the quota is kept for other work.
var errReserve = errors.New("the quota is down to its reserve")

// After this many refusals in a row it is the token that GitHub refuses, and not the item.
const maxRefusals = 3

// Source is a repository's Actions. A value serves one pass, and one goroutine: GitHub asks for one request at a time.
type Source struct {
	client  *github.Client
	repo    ci.Repo
	options source.Options
	env     source.Env
	memory  Memory
	now     time.Time

	reserve int
	hints   map[string]json.RawMessage
	noted   map[string]bool
	// workflows are names by id. They and pulls are asked for once a pass at most.
	workflows  map[int64]string
	askedNames bool
	pulls      map[string][]github.Pull
	// green are what jobs print when they pass, by name, and greenRuns the newest runs that passed, once they are needed.
	green     map[string]buildlog.Shapes
	greenRuns []github.WorkflowRun
	// noChecks means that GitHub refused annotations in this pass.
	noChecks bool
	// These count the artifacts and the runs that GitHub has refused in a row.
	refusedArtifacts, refusedRuns int
}

func open(ctx context.Context, location string, options source.Options, env source.Env) (_ source.Source, err error) {
	memory, ok := env.Memory.(Memory)
	if !ok {
		return nil, fmt.Errorf("%s cannot be read without a database", location)
	}
	s := &Source{env: env, client: env.GitHub, repo: env.Quota.Repo, options: options, memory: memory, now: options.Now.UTC(),
		noted: map[string]bool{}, pulls: map[string][]github.Pull{}, green: map[string]buildlog.Shapes{}}
	if s.repo.Name == "" {
		if s.repo, err = s.client.Repo(ctx, strings.TrimPrefix(location, prefix)); err != nil {
			return nil, err
		}
	}
	if s.hints, err = memory.Hints(ctx); err != nil {
		return nil, err
	}
	s.workflows = hint[map[int64]string](s, workflowsKey)
	return s, nil
}

// Jobs has only the repository: its jobs are not known until their runs are read, and share one quota.
func (s *Source) Jobs() []string { return []string{s.repo.Name} }

// readerVersion is raised to have the listed runs looked at again.
const readerVersion = 2

// filters is stored with each run that was read. When it changes, that run may have more to give.
func (s *Source) filters() string {
	return fmt.Sprintf("%q %q %d", s.options.Jobs, s.options.Artifacts, readerVersion)
}

func (s *Source) noteOnce(format string, args ...any) {
	if sentence := fmt.Sprintf(format, args...); !s.noted[sentence] {
		s.noted[sentence] = true
		s.env.Note(sentence)
	}
}

// loadWorkflows learns the workflows' names. A run's own name serves where that fails, but it
// differs from run to run if the workflow sets run-name.
func (s *Source) loadWorkflows(ctx context.Context) error {
	if s.askedNames {
		return nil
	}
	listed, err := s.client.Workflows(ctx, s.repo.Name)
	if err != nil && !github.IsMissing(err) && !github.IsForbidden(err) {
		return err
	}
	s.workflows, s.askedNames = map[int64]string{}, true
	for _, workflow := range listed {
		s.workflows[workflow.ID] = workflow.Name
	}
	return s.setHint(ctx, workflowsKey, s.workflows)
}

func (s *Source) workflowName(run github.WorkflowRun) string {
	return cmp.Or(s.workflows[run.WorkflowID], run.Name, workflowFile(run))
}

func workflowFile(run github.WorkflowRun) string {
	file, _, _ := strings.Cut(run.Path, "@")
	return path.Base(file)
}
