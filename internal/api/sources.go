package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/sourcedb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Source is a place that a project reads.
type Source struct {
	Location    string         `json:"location"`
	State       sourcedb.State `json:"state" enum:"waiting,catching_up,read,read_in_part,refused,empty,not_read,failing" doc:"read means that all of it was taken."`
	Configured  bool           `json:"configured" doc:"A running server has it. Any other source can be forgotten."`
	ReadBy      *string        `json:"read_by" doc:"What had it last: server or ingest."`
	LastSuccess *time.Time     `json:"last_success"`
	Error       *string        `json:"error" doc:"Why the last pass failed."`
	ErrorKind   *string        `json:"error_kind" doc:"disk_full, quota, credentials, denied, missing, no_access, no_file, network, content or settings. Null for any other."`
	Unfinished  bool           `json:"unfinished" doc:"A pass is under way, or the last one did not reach its end. Of GitHub Actions: recent runs are still to be read."`
	RunsLeft    int            `json:"runs_left" doc:"Workflow runs that are listed and not read yet."`
	LogsLeft    int            `json:"logs_left" doc:"Green jobs whose passes are inferred until their logs are read."`
	Notice      *string        `json:"notice" doc:"Why the last pass stopped early or read nothing, if that was no fault."`
	Remedy      *string        `json:"remedy" doc:"What to do about the error, or about what was refused."`
	Refused     int            `json:"refused" doc:"The rows or entries of a file, or the reports of stored runs, that could not be read."`
	Refusals    []Refusal      `json:"refusals" nullable:"false" doc:"Up to 100 of those."`
	QuotaLeft   *int           `json:"quota_left" doc:"Of GitHub's hourly quota, when the source was last read."`
	QuotaLimit  *int           `json:"quota_limit"`
	QuotaReset  *time.Time     `json:"quota_reset"`
}

// Refusal is a part of a source that could not be read.
type Refusal struct {
	Problem string  `json:"problem"`
	Run     *int64  `json:"run" doc:"The id of the run whose report it is."`
	Path    *string `json:"path" doc:"The report's path within that run."`
}

// Forgotten acknowledges that a source is forgotten.
type Forgotten struct {
	Location string `json:"location"`
}

type forgetRequest struct {
	InProject
	Location string `query:"location" required:"true" minLength:"1" doc:"As the list of sources gives it."`
}

func (s *server) addSources() {
	handle(s, get("sources", "list-sources", "List the sources and how their last pass went"), s.sources)
	handle(s, get("sources/unreadable", "list-unreadable", "List the newest 100 unreadable reports that were uploaded, or whose source is forgotten"),
		func(ctx context.Context, project store.Project, _ InProject) (List[Refusal], error) {
			_, elsewhere, err := s.query.Sources(ctx, project.ID)
			return List[Refusal]{Items: lists.Map(elsewhere.Rows, refusalOf)}, err
		})
	handle(s, route{http.MethodDelete, "sources", "forget-source", "Forget a source that no running server has. Its runs and issues stay"}, s.forgetSource)
}

func (s *server) sources(ctx context.Context, project store.Project, _ InProject) (List[Source], error) {
	sources, _, err := s.query.Sources(ctx, project.ID)
	return List[Source]{Items: lists.Map(sources, func(s query.SourceStatus) Source {
		source := Source{Location: s.Location, State: s.State, Configured: s.Configured, ReadBy: orNull(s.ReadBy), LastSuccess: utcOrNull(s.LastSuccess),
			Error: orNull(s.LastError), ErrorKind: orNull(string(s.ErrorKind)), Unfinished: s.Unfinished, RunsLeft: s.RunsLeft, LogsLeft: s.LogsLeft,
			Notice: orNull(s.Notice), Remedy: orNull(s.Remedy()), Refused: s.Refusals.Total, Refusals: lists.Map(s.Refusals.Rows, refusalOf)}
		if quota := s.Quota; quota.Limit > 0 {
			source.QuotaLeft, source.QuotaLimit, source.QuotaReset = &quota.Remaining, &quota.Limit, &quota.Reset
		}
		return source
	})}, err
}

func refusalOf(r query.Refusal) Refusal { return Refusal{r.Problem, orNull(r.RunID), orNull(r.Path)} }

func (s *server) forgetSource(ctx context.Context, project store.Project, in forgetRequest) (Forgotten, error) {
	err := sourcedb.Forget(ctx, s.store, project.ID, in.Location)
	if errors.Is(err, sourcedb.ErrInUse) {
		return Forgotten{}, huma.Error409Conflict(err.Error())
	}
	return Forgotten{in.Location}, notFoundAs(err, fmt.Sprintf("the project has no source %q", in.Location))
}
