package pipeline

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/triage"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Threads are loaded with all of their comments.
const threadBatch = 500

// Triage reads the issues that have changed, links issues to the failures known now, indexes
// them, finds their likely duplicates and counts the queues. It then does the same for pull requests and changelogs.
func (r *Runner) Triage(ctx context.Context, project store.Project) error {
	repos, err := issuedb.Repos(ctx, r.Store, project.ID)
	if err != nil || len(repos) == 0 {
		return err
	}
	err = r.Store.WithLock(ctx, fmt.Sprint("triage ", project.ID), func() error {
		read, err := r.readAndLink(ctx, project)
		if err != nil {
			return err
		}
		if err := issuedb.IndexIssues(ctx, r.Store, project.ID); err != nil {
			return err
		}
		compared, err := r.markDuplicates(ctx, project)
		if err != nil {
			return err
		}
		now := time.Now
		if r.Now != nil {
			now = r.Now
		}
		if recorded, err := issuedb.QueuesRecorded(ctx, r.Store, project.ID, now()); err != nil || recorded && read+compared == 0 {
			return err
		}
		queues, err := r.Query().Queues(ctx, project.ID, "", now())
		if err != nil {
			return err
		}
		return issuedb.RecordQueues(ctx, r.Store, project.ID, queues, now())
	})
	if err != nil {
		return fmt.Errorf("cannot triage the issues: %w", err)
	}
	if err := r.followFixes(ctx, project, repos); err != nil {
		return fmt.Errorf("cannot read the pull requests and changelogs: %w", err)
	}
	return nil
}

// readAndLink returns how many issues it read or linked. It has a lock of its own, so that a triager need not wait for the rest of a triage.
func (r *Runner) readAndLink(ctx context.Context, project store.Project) (changed int, err error) {
	err = r.Store.WithLock(ctx, fmt.Sprint("links ", project.ID), func() error {
		read, err := r.readThreads(ctx, project)
		if err != nil {
			return err
		}
		linked, err := r.linkIssues(ctx, project)
		changed = read + linked
		return err
	})
	return changed, err
}

func (r *Runner) readThreads(ctx context.Context, project store.Project) (read int, err error) {
	settings, err := issuedb.TriageSettings(ctx, r.Store, project.ID)
	if err != nil {
		return 0, err
	}
	if err := issuedb.NoteReading(ctx, r.Store, project.ID, settings); err != nil {
		return 0, err
	}
	for reader := triage.NewReader(settings); ; {
		threads, err := issuedb.UnreadThreads(ctx, r.Store, project.ID, threadBatch)
		if err != nil || len(threads) == 0 {
			return read, err
		}
		facts := lists.Map(threads, func(thread issuedb.Thread) triage.Facts { return reader.Read(thread.Thread) })
		if read += len(threads); len(threads) < threadBatch {
			return read, issuedb.SaveFacts(ctx, r.Store, threads, facts)
		}
		if err := issuedb.SaveFacts(ctx, r.Store, threads, facts); err != nil {
			return read, err
		}
	}
}

func (r *Runner) linkIssues(ctx context.Context, project store.Project) (linked int, err error) {
	if err := issuedb.NoteFailures(ctx, r.Store, project.ID); err != nil {
		return 0, err
	}
	var linker *triage.Linker
	for {
		issues, err := issuedb.Unlinked(ctx, r.Store, project.ID, threadBatch)
		if err != nil || len(issues) == 0 {
			return linked, err
		}
		if linker == nil {
			catalog, err := issuedb.Catalog(ctx, r.Store, project.ID)
			if err != nil {
				return linked, err
			}
			linker = triage.NewLinker(catalog)
		}
		links, err := r.link(ctx, project, linker, issues)
		if err == nil {
			err = issuedb.SaveLinks(ctx, r.Store, project.ID, issues, links)
		}
		if linked += len(issues); err != nil {
			return linked, err
		}
	}
}

func (r *Runner) link(ctx context.Context, project store.Project, linker *triage.Linker, issues []issuedb.Linkable) ([]triage.Links, error) {
	cases, links := make([]*triage.Case, len(issues)), make([]triage.Links, len(issues))
	var signatures []cluster.Signature
	var builds []triage.Build
	for i, issue := range issues {
		cases[i] = linker.Begin(issue.Issue, issue.Clues)
		signatures = append(signatures, cases[i].Signatures...)
		for _, build := range issue.Clues.Builds {
			if !slices.Contains(builds, build) {
				builds = append(builds, build)
			}
		}
	}
	placed, err := r.Query().PeekClusters(ctx, project.ID, signatures)
	if err != nil {
		return nil, err
	}
	failures, err := issuedb.BuildFailures(ctx, r.Store, project.ID, builds)
	if err != nil {
		return nil, err
	}
	for i, c := range cases {
		c.Placed, placed = placed[:len(c.Signatures)], placed[len(c.Signatures):]
		for _, build := range issues[i].Clues.Builds {
			c.BuildFailures = append(c.BuildFailures, failures[build]...)
		}
		links[i] = linker.Finish(c)
	}
	return links, nil
}

// Refresh brings up to date all that is derived from a project's runs and issues.
func (r *Runner) Refresh(ctx context.Context, project store.Project) error {
	if err := r.Analyse(ctx, project); err != nil {
		return err
	}
	return r.Triage(ctx, project)
}

// A pass compares this many of a repository's issues, the newest first. The next pass goes on.
const mostCompared = 2000

// markDuplicates stores the likely duplicate of each issue that is not closed, and returns how many it compared.
func (r *Runner) markDuplicates(ctx context.Context, project store.Project) (compared int, err error) {
	repos, err := issuedb.Repos(ctx, r.Store, project.ID)
	for i := 0; i < len(repos) && err == nil; i++ {
		var issues []issuedb.Uncompared
		if issues, err = issuedb.UncomparedIssues(ctx, r.Store, repos[i].ID, mostCompared); len(issues) > 0 {
			compared += len(issues)
			err = r.compare(ctx, project, issues)
		}
	}
	return compared, err
}

// compare takes issues of one repository.
func (r *Runner) compare(ctx context.Context, project store.Project, issues []issuedb.Uncompared) error {
	for batch := range slices.Chunk(issues, 100) {
		likely, err := r.Query().LikeliestDuplicates(ctx, project, batch)
		if err == nil {
			err = issuedb.SaveLikelyDuplicates(ctx, r.Store, batch, likely)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
