// Package pipeline joins the steps: read the sources, store, cluster, judge, and run the bot.
// What is stored decides what remains to do, so any step can be lost or repeated without harm.
package pipeline

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/flakeline/flakeline/internal/config"
	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/source/actions"
	"github.com/flakeline/flakeline/internal/source/location"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/throttle"
)

// Project is a project with what this process was told to do for it.
type Project struct {
	store.Project
	Sources []Source
	Files   []FileSource
	// Repos are the GitHub repositories whose issues are mirrored.
	Repos []string
	// Actions has those of Repos whose GitHub Actions are read.
	Actions map[string]actions.Options
	Bot     BotSettings
	// Retention is the age at which runs expire; 0 for never.
	Retention time.Duration
	// Curation is nil unless a config file describes the project.
	Curation *Curation
	// Conventions is nil when Curation is.
	Conventions *config.Conventions
}

// Source is a folder or a bucket. A folder's Location is absolute.
type Source struct {
	Location string
	Options  location.Options
}

// Observer is told what a pass is doing. It must be safe for concurrent use.
type Observer interface {
	// Note is a guess or an omission that the user should hear of.
	Note(source, sentence string)
	// Unreadable names a file that could not be read.
	Unreadable(file, problem string)
	// Progress counts a source's builds or issues. The total is 0 where it is not known.
	Progress(source, unit string, done, total int)
}

// Runner runs the steps. It is safe for concurrent use.
type Runner struct {
	Store    *store.Store
	GitHub   *github.Client
	Observer Observer
	Now      func() time.Time
	// BotOff also covers the projects that this process was told nothing of.
	BotOff bool
	// Throttle is nil unless the work is in the background of a server.
	Throttle *throttle.Throttle

	// skippedRedrafts has the ids of the projects whose drafts are out of date because the throttle skipped them.
	skippedRedrafts sync.Map
	// fileVersions has the version of each FileSource that was last read, by source id.
	fileVersions sync.Map
	// curators has the *curator of each project that a config file curates, by its id.
	curators sync.Map
}

// PassResult is what a pass over a project did, also one that ended in an error.
type PassResult struct {
	Read    ReadResult
	Mirrors []MirrorResult
	// Files has a sentence on each FileSource that was read.
	Files []string
	// Left is what has been put off, by the location of its source.
	Left map[string]store.Backlog
	Bot  BotResult
}

// Pass reads all of a project's sources, analyses them and runs the bot. A source that fails does
// not keep the others from being read.
func (r *Runner) Pass(ctx context.Context, project Project) (PassResult, error) {
	result := PassResult{Left: map[string]store.Backlog{}}
	faults := []error{r.readFiles(ctx, project, &result)}
	for _, source := range project.Sources {
		read, err := r.ReadSource(ctx, project.Project, source, nil)
		result.Read.add(read)
		faults = append(faults, err)
	}
	botRepoFailed := false
	for _, repo := range project.Repos {
		read, err := r.ReadRepo(ctx, project, repo, Pace{})
		result.Read.add(read.Read)
		result.Left[ActionsLocation(repo)] = read.Left
		result.Left[IssuesLocation(repo)] = read.MirrorLeft
		if read.Mirror != nil {
			result.Mirrors = append(result.Mirrors, *read.Mirror)
		}
		botRepoFailed = botRepoFailed || read.Mirror == nil && repo == project.Bot.Repo
		faults = append(faults, err)
	}
	if result.Read.New >= runsWorthNewStatistics {
		faults = append(faults, r.Store.RefreshStatistics(ctx))
	}
	// After a fault in its own repository, the bot would only meet that again.
	if err := r.Refresh(ctx, project.Project); err != nil || botRepoFailed {
		return result, errors.Join(append(faults, err)...)
	}
	var err error
	result.Bot, err = r.Tend(ctx, project)
	return result, errors.Join(append(faults, err, r.Triage(ctx, project.Project), r.ReadRanges(ctx, project), r.ReadReleaseCommits(ctx, project), r.Expire(ctx, project))...)
}

// Fewer new runs than this leave the planner's picture of the tables good enough.
const runsWorthNewStatistics = 200

// recorded runs a pass over a source between a note of its start and one of its end.
func (r *Runner) recorded(ctx context.Context, source store.Source, pass func() error) error {
	if err := r.Store.BeginPass(ctx, source.ID); err != nil {
		return err
	}
	fault := pass()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err := r.Store.RecordPass(ctx, source.ID, fault); fault == nil {
		return err
	}
	return fault
}
