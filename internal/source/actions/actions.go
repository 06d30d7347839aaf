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
	"github.com/flakeline/flakeline/internal/text/glob"
)

// Options say what to read.
type Options struct {
	// Workflows are matched by name and by file name, and Jobs by "WORKFLOW / JOB" and by JOB alone.
	Workflows, Jobs, Artifacts glob.Filter
	// Since leaves out the runs whose latest attempt began before it.
	Since time.Time
}

// Check names a malformed glob.
func (o Options) Check() error {
	return cmp.Or(o.Workflows.Check("workflow"), o.Jobs.Check("job"), o.Artifacts.Check("artifact"))
}

// Entry is a listed workflow run, and how far it has been read.
type Entry struct {
	Run github.WorkflowRun
	// Attempts counts those that have ended.
	Attempts int
	sourcestate.Progress
}

// Memory is what earlier passes stored.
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

// ErrUnavailable means that there is no Actions data for this token to read, which is no fault.
var ErrUnavailable = errors.New("GitHub Actions is not read")

// ErrReserve means that the rest of the quota is kept for other work.
var ErrReserve = errors.New("the quota is down to its reserve")

// After this many refusals in a row it is the token that GitHub refuses, and not the item.
const mostRefusals = 3

// Source is a repository's Actions. A value serves one pass, and one goroutine: GitHub asks for one request at a time.
type Source struct {
	client  *github.Client
	repo    ci.Repo
	options Options
	memory  Memory
	now     time.Time
	note    func(sentence string)

	reserve int
	hints   map[string]json.RawMessage
	said    map[string]bool
	// workflows are names by id. They and pulls are asked for once a pass at most.
	workflows  map[int64]string
	askedNames bool
	pulls      map[string][]github.Pull
	// noChecks means that GitHub refused annotations in this pass.
	noChecks bool
	// These count the artifacts and the runs that GitHub has refused in a row.
	refusedArtifacts, refusedRuns int
}

// Open sends no request. Note is told of guesses and omissions.
func Open(ctx context.Context, client *github.Client, repo ci.Repo, options Options, memory Memory, now time.Time, note func(string)) (*Source, error) {
	if !client.HasToken() {
		return nil, fmt.Errorf("%w: its logs and artifacts need a token, so set GITHUB_TOKEN", ErrUnavailable)
	}
	hints, err := memory.Hints(ctx)
	s := &Source{client: client, repo: repo, options: options, memory: memory, now: now.UTC(), note: note,
		hints: hints, said: map[string]bool{}, pulls: map[string][]github.Pull{}}
	s.workflows = hint[map[int64]string](s, workflowsKey)
	return s, err
}

func (s *Source) noteOnce(format string, args ...any) {
	if sentence := fmt.Sprintf(format, args...); !s.said[sentence] {
		s.said[sentence] = true
		s.note(sentence)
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

// Workflow is the name of a run's workflow.
func (s *Source) Workflow(run github.WorkflowRun) string {
	return cmp.Or(s.workflows[run.WorkflowID], run.Name, workflowFile(run))
}

func workflowFile(run github.WorkflowRun) string {
	file, _, _ := strings.Cut(run.Path, "@")
	return path.Base(file)
}
