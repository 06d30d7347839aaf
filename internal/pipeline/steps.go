package pipeline

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/flakeline/flakeline/internal/source"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/store/notifydb"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
)

// PassResult is what a pass over a project did, also one that ended in an error.
type PassResult struct {
	Read ReadResult
	// Mirrors are the repositories whose issues and comments were read to their end.
	Mirrors []MirrorResult
	// Files has a sentence on each FileSource that was read.
	Files []string
	// Left is what has been put off, by the location of its source.
	Left map[string]sourcedb.Backlog
	Bot  BotResult
	// Sent are the messages that arrived.
	Sent []notifydb.Delivery

	// botRepoFailed means that the bot's own repository could not be mirrored.
	botRepoFailed bool
}

// add adds the result of reading one input.
func (r *PassResult) add(read PassResult) {
	r.Read.New += read.Read.New
	r.Read.Updated += read.Read.Updated
	r.Read.Unreadable += read.Read.Unreadable
	r.Read.Totals.Add(read.Read.Totals)
	r.Mirrors, r.Files = append(r.Mirrors, read.Mirrors...), append(r.Files, read.Files...)
	maps.Copy(r.Left, read.Left)
	r.botRepoFailed = r.botRepoFailed || read.botRepoFailed
}

// Schedule lets the server follow and limit a long read. The zero value reads everything.
type Schedule struct {
	// OnStored is called after each transaction that changed something.
	OnStored func()
	source.SharedQuota
}

// input is one thing that a project reads: a file, a source of runs or a repository.
type input struct {
	location string
	read     func(context.Context, Schedule) (PassResult, error)
	// job has the server read it.
	job queuedJob
}

func (r *Runner) inputs(project Project) (inputs []input) {
	for _, file := range project.Files {
		inputs = append(inputs, input{file.Location, func(ctx context.Context, _ Schedule) (PassResult, error) {
			return r.readFile(ctx, project.Project, file)
		}, fileJob{project.Name, file.Location}})
	}
	// A repository's Actions are read with its issues.
	for _, s := range slices.DeleteFunc(slices.Clone(project.Sources), Source.IsActions) {
		inputs = append(inputs, input{s.Location, func(ctx context.Context, schedule Schedule) (PassResult, error) {
			return r.ReadSource(ctx, project.Project, s, schedule)
		}, listJob{Project: project.Name, Location: s.Location}})
	}
	for _, repo := range project.Repos {
		inputs = append(inputs, input{IssuesLocation(repo), func(ctx context.Context, schedule Schedule) (PassResult, error) {
			return r.ReadRepo(ctx, project, repo, schedule)
		}, repoJob{Project: project.Name, Repo: repo}})
	}
	return inputs
}

// step is one thing that follows the reading of a project's inputs.
type step struct {
	// failure is what the server logs if it fails.
	failure string
	// required means that the later steps do not run if it fails.
	required bool
	run      func() error
	// afterChange is the part of it that also runs between passes, after an upload or an edit. It may be nil.
	afterChange func(redraft bool) error
}

// After this many new rows, the query planner needs new statistics.
const rowsWorthNewStatistics = 200

// errSkipRest ends the steps early, and is no failure.
var errSkipRest = errors.New("the other steps are skipped")

// steps are in the order in which they run.
func (r *Runner) steps(ctx context.Context, project Project, result *PassResult) []step {
	analyse := func() error { return r.Analyse(ctx, project.Project) }
	triage := func() error { return r.Triage(ctx, project.Project) }
	review := func() error { return r.ReviewQuarantines(ctx, project.Project) }
	queueNews := func() error { return r.QueueNews(ctx, project) }
	return []step{
		{failure: "cannot refresh the statistics", run: func() error {
			if result.Read.New < rowsWorthNewStatistics {
				return nil
			}
			return clusterdb.RefreshStatistics(ctx, r.Store)
		}},
		{failure: "cannot analyse", required: true, run: analyse, afterChange: func(bool) error { return analyse() }},
		{failure: "cannot review the quarantines", run: review, afterChange: func(bool) error { return review() }},
		{failure: newsFailure, run: queueNews, afterChange: func(bool) error { return queueNews() }},
		{failure: "cannot analyse", required: true, run: triage, afterChange: func(bool) error { return r.throttledTriage(ctx, project.Project) }},
		{failure: "the bot could not finish", run: func() (err error) {
			if result.botRepoFailed {
				return cmp.Or(r.skipBot(ctx, project), errSkipRest) // The bot would only meet the same error again.
			}
			result.Bot, err = r.Tend(ctx, project)
			return err
		}, afterChange: func(redraft bool) error { return r.throttledRedraft(ctx, project, redraft) }},
		// The bot may have mirrored or filed issues.
		{failure: "cannot analyse", run: triage},
		{failure: "cannot store a commit range", run: func() error { return r.ReadRanges(ctx, project) }},
		{failure: "cannot store the commits of a release", run: func() error { return r.ReadReleaseCommits(ctx, project) }},
		{failure: "cannot apply the retention", run: func() error { return r.Expire(ctx, project) }},
	}
}

// runSteps calls run for each step, until a required one fails.
func runSteps(steps []step, run func(step) error) error {
	var errs []error
	for _, step := range steps {
		err := run(step)
		if errors.Is(err, errSkipRest) {
			break
		}
		if errs = append(errs, err); err != nil && step.required {
			break
		}
	}
	return errors.Join(errs...)
}

// Pass reads all of a project's inputs, runs the steps, and sends the news. An input that fails does not keep
// the others from being read. The server does the same through its Queue.
func (r *Runner) Pass(ctx context.Context, project Project) (PassResult, error) {
	result := PassResult{Left: map[string]sourcedb.Backlog{}}
	var errs []error
	for _, input := range r.inputs(project) {
		read, err := input.read(ctx, Schedule{})
		result.add(read)
		errs = append(errs, err)
	}
	errs = append(errs, sourcedb.NoteReader(ctx, r.Store, project.ID, project.locations(), sourcedb.ByIngest))
	errs = append(errs, runSteps(r.steps(ctx, project, &result), func(s step) error { return s.run() }))
	sent, err := r.SendNews(ctx, project)
	result.Sent = sent
	return result, errors.Join(append(errs, err)...)
}
