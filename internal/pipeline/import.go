package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/source/issuefile"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
	"github.com/flakeline/flakeline/internal/text/words"
	"github.com/flakeline/flakeline/internal/util/fault"
)

// A transaction takes this many rows of a file.
const importBatch = 500

// issueImport is one reading of a file of issues.
type issueImport struct {
	observer Observer
	file     FileSource
	// save stores the rows of one repository.
	save func([]ci.IssueRecord) error
	// waiting has the rows not yet stored, by the lower-case name of their repository.
	waiting map[string][]ci.IssueRecord

	result FileResult
	// commented has the repositories of the rows that are comments on their own.
	commented                             map[string]bool
	rows, issues, pulls, comments, events int
	// withoutRepo counts the bad rows that name no repository.
	// Of those, unnamed were not reported.
	withoutRepo, unnamed int
}

func (r *Runner) importIssues(ctx context.Context, project store.Project, file FileSource) (FileResult, error) {
	p, changed := &issueImport{observer: r.Observer, file: file}, 0
	p.save = func(records []ci.IssueRecord) error {
		repoID, err := issuedb.RepoNamed(ctx, r.Store, project.ID, records[0].Repo)
		if err != nil {
			return err
		}
		more, err := issuedb.ImportIssues(ctx, r.Store, repoID, records)
		changed += more
		return err
	}
	err := p.read()
	if err == nil && p.result.Refused == 0 {
		err = r.noteCommentsExport(ctx, project, p)
	}
	if err != nil {
		return FileResult{}, err
	}
	if p.rows >= rowsWorthNewStatistics {
		err = issuedb.RefreshIssueStatistics(ctx, r.Store)
	}
	summary := fmt.Sprintf("Imported %s: %s", filepath.Base(file.Location), p.contents())
	if p.issues+p.pulls > 0 {
		summary += fmt.Sprintf("; %s new or changed", words.Number(changed))
	}
	if p.result.Refused > 0 && p.rows == 0 {
		summary = fmt.Sprintf("Nothing in %s could be read", filepath.Base(file.Location))
	} else if p.result.Refused > 0 {
		summary += fmt.Sprintf("; %s refused", words.Number(p.result.Refused))
	}
	p.result.Summary = summary + "."
	return p.result, err
}

// noteCommentsExport lets the issues that a whole file of comments does not name count as having none.
func (r *Runner) noteCommentsExport(ctx context.Context, project store.Project, p *issueImport) error {
	for repo := range p.commented {
		info, statErr := os.Stat(p.file.Location)
		repoID, err := issuedb.RepoNamed(ctx, r.Store, project.ID, repo)
		if err = cmp.Or(statErr, err); err == nil {
			err = issuedb.NoteCommentsExport(ctx, r.Store, repoID, info.ModTime())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func tryIssues(observer Observer, file FileSource) (FileResult, error) {
	p := &issueImport{observer: observer, file: file, save: func([]ci.IssueRecord) error { return nil }}
	err := p.read()
	p.result.Summary = fmt.Sprintf("Read %s: %s.", filepath.Base(file.Location), p.contents())
	return p.result, err
}

func (p *issueImport) read() error {
	file := p.file
	p.waiting, p.commented = map[string][]ci.IssueRecord{}, map[string]bool{}
	err := issuefile.Read(file.Location, file.Repo, p.add, p.refuse)
	if more := p.result.Refused - sourcedb.RefusalsKept; more > 0 {
		p.observer.Unreadable(file.Location, "and "+words.Count(more, "more row"))
	}
	if format := (*issuefile.FormatError)(nil); errors.As(err, &format) {
		// Why the rest is lost matters more than any one row, so it is always kept.
		p.observer.Unreadable(file.Location, format.Problem)
		kept := p.result.Refusals[:min(len(p.result.Refusals), sourcedb.RefusalsKept-1)]
		p.result.Refused, p.result.Refusals, err = p.result.Refused+1, append(kept, format.Problem), nil
	}
	if err == nil {
		err = p.flush()
	}
	if err == nil && p.rows == 0 && p.withoutRepo > 0 {
		err = fault.Settings.Mark(issuefile.ErrNoRepo)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file.Location, err)
	}
	p.result.Refused += p.unnamed
	if p.result.Taken, p.result.Empty = p.rows > 0, p.rows+p.result.Refused == 0; p.result.Empty {
		p.observer.Note(file.Location, "warning: the file holds no issue, comment or event. Check the export that wrote it.")
	}
	return nil
}

func (p *issueImport) refuse(row *issuefile.BadRow) {
	if errors.Is(row, issuefile.ErrNoRepo) {
		if p.withoutRepo++; p.withoutRepo > 1 && p.rows == 0 { // It seems that no row has one, so say that only once.
			p.unnamed++
			return
		}
	}
	p.result.refuse(p.observer, p.file, row.Error())
}

func (p *issueImport) add(record ci.IssueRecord) error {
	if record.PullRequest {
		p.pulls++
	} else if !record.ThreadOnly {
		p.issues++
	}
	p.comments, p.events = p.comments+len(record.Comments), p.events+len(record.Events)
	repo := strings.ToLower(record.Repo)
	if record.ThreadOnly && len(record.Comments) > 0 {
		p.commented[repo] = true
	}
	p.waiting[repo] = append(p.waiting[repo], record)
	if p.rows++; p.rows%importBatch != 0 {
		return nil
	}
	p.observer.Progress(p.file.Location, "rows", p.rows, 0)
	return p.flush()
}

func (p *issueImport) flush() error {
	for _, records := range p.waiting {
		if err := p.save(records); err != nil {
			return err
		}
	}
	clear(p.waiting)
	return nil
}

func (p *issueImport) contents() string {
	var parts []string
	for i, count := range []int{p.issues, p.pulls, p.comments, p.events} {
		if count > 0 || i == 0 && p.rows == 0 {
			parts = append(parts, words.Count(count, []string{"issue", "pull request", "comment", "event"}[i]))
		}
	}
	return strings.Join(parts, ", ")
}
