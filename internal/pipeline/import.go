package pipeline

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/issuefile"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/words"
)

const (
	// A transaction takes this many rows of a file.
	importBatch = 500
	// More bad rows than this are only counted.
	mostBadRowsNamed = 100
)

// issueImport is one reading of a file of issues.
type issueImport struct {
	*Runner
	project store.Project
	file    FileSource
	// waiting has the rows not yet stored, by the lower-case name of their repository.
	waiting map[string][]ci.IssueRecord

	rows, issues, pulls, comments, events, changed, bad int
	// unowned are the bad rows that name no repository.
	unowned int
}

func (r *Runner) importIssues(ctx context.Context, project store.Project, file FileSource) (FileResult, error) {
	p := &issueImport{Runner: r, project: project, file: file, waiting: map[string][]ci.IssueRecord{}}
	err := issuefile.Read(file.Location, file.Repo, func(record ci.IssueRecord) error { return p.add(ctx, record) }, p.refuse)
	if more := p.bad - mostBadRowsNamed; more > 0 {
		r.Observer.Unreadable(file.Location, "and "+words.Count(more, "more row"))
	}
	if format := (*issuefile.FormatError)(nil); errors.As(err, &format) {
		r.Observer.Unreadable(file.Location, format.Problem)
		p.bad, err = p.bad+1, nil
	}
	if err == nil {
		err = p.flush(ctx)
	}
	if err == nil && p.rows == 0 && p.unowned > 0 {
		err = issuefile.ErrNoRepo
	}
	if err != nil {
		return FileResult{}, fmt.Errorf("%s: %w", file.Location, err)
	}
	if p.rows >= runsWorthNewStatistics {
		err = r.Store.RefreshIssueStatistics(ctx)
	}
	return FileResult{Summary: p.summary(), Unreadable: p.bad}, err
}

func (p *issueImport) refuse(row *issuefile.BadRow) {
	if errors.Is(row, issuefile.ErrNoRepo) {
		if p.unowned++; p.unowned > 1 && p.rows == 0 { // The whole file, it seems, which is said once.
			return
		}
	}
	if p.bad++; p.bad <= mostBadRowsNamed {
		p.Observer.Unreadable(p.file.Location, row.Error())
	}
}

func (p *issueImport) add(ctx context.Context, record ci.IssueRecord) error {
	if record.PullRequest {
		p.pulls++
	} else if !record.ThreadOnly {
		p.issues++
	}
	p.comments, p.events = p.comments+len(record.Comments), p.events+len(record.Events)
	repo := strings.ToLower(record.Repo)
	p.waiting[repo] = append(p.waiting[repo], record)
	if p.rows++; p.rows%importBatch != 0 {
		return nil
	}
	p.Observer.Progress(p.file.Location, "rows", p.rows, 0)
	return p.flush(ctx)
}

func (p *issueImport) flush(ctx context.Context) error {
	for _, records := range p.waiting {
		repoID, err := p.Store.RepoNamed(ctx, p.project.ID, records[0].Repo)
		if err != nil {
			return err
		}
		changed, err := p.Store.ImportIssues(ctx, repoID, records)
		if err != nil {
			return err
		}
		p.changed += changed
	}
	clear(p.waiting)
	return nil
}

func (p *issueImport) summary() string {
	var parts []string
	for i, count := range []int{p.issues, p.pulls, p.comments, p.events} {
		if count > 0 || i == 0 && p.rows == 0 {
			parts = append(parts, words.Count(count, []string{"issue", "pull request", "comment", "event"}[i]))
		}
	}
	summary := fmt.Sprintf("Imported %s: %s", filepath.Base(p.file.Location), strings.Join(parts, ", "))
	if p.issues+p.pulls > 0 {
		summary += fmt.Sprintf("; %s new or changed", words.Number(p.changed))
	}
	return summary + "."
}
