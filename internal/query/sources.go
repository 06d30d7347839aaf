package query

import (
	"cmp"
	"context"

	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Refusal is a row or an entry of a file, or a report of a run, that could not be read.
type Refusal struct {
	// RunID, Job, Build and Path are zero unless it is a report.
	RunID                     int64
	Job, Build, Path, Problem string
}

// Refusals are the first of a file's, or the newest of a source of runs.
type Refusals struct {
	Total int
	Rows  []Refusal
}

// SourceStatus is a source with all that was refused of it.
type SourceStatus struct {
	sourcedb.Source
	// State also allows for unreadable reports.
	State    sourcedb.State
	Refusals Refusals
	// Quota is GitHub's after its last pass, or zero.
	Quota issuedb.Quota
}

// Sources lists the project's sources, and the unreadable reports that are in none of them, such as uploads.
func (q *Reader) Sources(ctx context.Context, projectID int32) (_ []SourceStatus, elsewhere Refusals, err error) {
	sources, sourcesErr := sourcedb.Sources(ctx, q.Store, projectID)
	quotas, quotasErr := issuedb.Quotas(ctx, q.Store, projectID)
	reports, err := sourcedb.UnreadableReports(ctx, q.Store, projectID, sources)
	unreadable, anyRead := map[int32]Refusals{}, map[int32]bool{}
	for _, r := range reports {
		unreadable[r.SourceID] = Refusals{r.Total, append(unreadable[r.SourceID].Rows, Refusal{r.RunID, r.Job, r.Build, r.Path, r.Problem})}
		anyRead[r.SourceID] = r.AnyRead
	}
	return lists.Map(sources, func(s sourcedb.Source) SourceStatus {
		status := SourceStatus{s, s.State(), unreadable[s.ID], quotas[s.Location]}
		switch {
		case s.Refused > 0:
			status.Refusals = Refusals{s.Refused, lists.Map(s.Refusals, func(problem string) Refusal { return Refusal{Problem: problem} })}
		case status.State != sourcedb.Read || status.Refusals.Total == 0:
		case anyRead[s.ID]:
			status.State = sourcedb.ReadInPart
		default:
			status.State = sourcedb.Refused
		}
		return status
	}), unreadable[0], cmp.Or(sourcesErr, quotasErr, err)
}

// Remedy says what to do about its error or its refusals. It is empty if there are none.
func (s SourceStatus) Remedy() string {
	switch {
	case s.LastError != "":
		return s.ErrorKind.Remedy()
	case s.Refused > 0:
		return "Mend these rows. The others are stored, and a changed file is read again."
	case s.Refusals.Total > 0:
		return "Mend what writes these files, or let this process read them. Their runs count as incomplete."
	}
	return ""
}
