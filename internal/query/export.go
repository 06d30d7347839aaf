package query

import (
	"context"
	"io"

	"github.com/flakeline/flakeline/internal/source/issuefile"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/issuedb"
)

// This many issues of an export are in memory at once, with their comments.
const exportBatch = 500

// ExportIssues returns a function that writes the issues of a list as a file. A bad filter is found before anything is written.
func (q *Reader) ExportIssues(ctx context.Context, project store.Project, filter issuedb.IssueFilter, format issuefile.Format) (func(io.Writer) error, error) {
	if filter.Limit = exportBatch; filter.Query != "" { // A search may show a part for a while, but a file must be whole.
		if err := issuedb.IndexIssues(ctx, q.Store, project.ID); err != nil {
			return nil, err
		}
	}
	issues, err := issuedb.Issues(ctx, q.Store, project.ID, filter)
	if err != nil {
		return nil, err
	}
	return func(out io.Writer) error {
		file, err := issuefile.NewWriter(out, format)
		if err != nil {
			return err
		}
		for len(issues) > 0 {
			records, err := issuedb.IssueRecords(ctx, q.Store, issues)
			if err == nil {
				err = file.Write(records)
			}
			if filter.After = issues[len(issues)-1].Cursor; err == nil {
				issues, err = issuedb.Issues(ctx, q.Store, project.ID, filter)
			}
			if err != nil {
				return err
			}
		}
		return file.Close()
	}, nil
}
