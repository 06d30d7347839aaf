package api

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"time"

	"github.com/flakeline/flakeline/internal/query"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// Paged is the part of a request that selects a page of a list.
type Paged struct {
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"100" doc:"The most items to return."`
	Cursor string `query:"cursor" doc:"The next of the page before."`
}

// Windowed is the part of a request that selects runs.
type Windowed struct {
	Job  string    `query:"job" doc:"A job's exact name."`
	From time.Time `query:"from" doc:"The earliest start of a run. The default is 14 days before to."`
	To   time.Time `query:"to" doc:"The latest start of a run, inclusive. The default is that of the newest run, of job if given."`
}

type windowRequest struct {
	InProject
	Windowed
}

// List is a page of items.
type List[T any] struct {
	Items []T     `json:"items" nullable:"false"`
	Next  *string `json:"next" doc:"The cursor of the next page; null on the last."`
}

// cursor is where a list goes on. It holds the window too, which would otherwise move as runs arrive.
type cursor struct {
	From    time.Time `json:"f,omitzero"`
	To      time.Time `json:"t,omitzero"`
	Started time.Time `json:"s,omitzero"`
	Rank    int32     `json:"r,omitzero"`
	ID      int64     `json:"i,omitzero"`
	// Through is the last attempt that the first page saw.
	Through int64 `json:"a,omitzero"`
}

func (c cursor) encoded() *string {
	data, _ := json.Marshal(c) // Numbers and stored times always encode.
	return orNull(base64.RawURLEncoding.EncodeToString(data))
}

func (p Paged) cursor() (cursor, error) {
	var c cursor
	if p.Cursor == "" {
		return c, nil
	}
	data, err := base64.RawURLEncoding.DecodeString(p.Cursor)
	if err != nil || json.Unmarshal(data, &c) != nil {
		return c, invalid("query.cursor", p.Cursor, "not the next of any page")
	}
	return c, nil
}

func (s *server) scope(ctx context.Context, project store.Project, w Windowed) (historydb.Scope, error) {
	if !w.To.IsZero() && w.From.After(w.To) {
		return historydb.Scope{}, invalid("query.from", w.From.Format(time.RFC3339), "later than to")
	}
	return historydb.NewScope(ctx, s.store, project.ID, w.Job, w.From, w.To)
}

// pagedScope is scope for a list. The cursor that it returns carries the scope's window.
func (s *server) pagedScope(ctx context.Context, project store.Project, w Windowed, p Paged) (historydb.Scope, cursor, error) {
	c, err := p.cursor()
	if err != nil {
		return historydb.Scope{}, c, err
	}
	if p.Cursor != "" {
		w.From, w.To = c.From, c.To
	}
	scope, err := s.scope(ctx, project, w)
	c.From, c.To = scope.From, scope.To
	return scope, c, err
}

// pageOf makes a page from rows that were fetched one beyond the limit.
func pageOf[Row, Item any](rows []Row, p Paged, item func(Row) Item, after func(Row) cursor) List[Item] {
	list := List[Item]{Items: lists.Map(rows[:min(len(rows), p.Limit)], item)}
	if len(rows) > p.Limit {
		list.Next = after(rows[p.Limit-1]).encoded()
	}
	return list
}

// listOrEmpty keeps a nil slice from becoming JSON's null.
func listOrEmpty[T any](items []T) []T { return append([]T{}, items...) }

func utcOrNull(t *time.Time) *time.Time {
	if t == nil {
		return nil
	}
	return orNull(t.UTC())
}

// Narrowed is the part of a request that chooses among failures.
type Narrowed struct {
	Jobs      string `query:"jobs" doc:"Parts of jobs' names, or globs, with commas between."`
	NotJobs   string `query:"not_jobs"`
	Test      string `query:"test" doc:"Parts of tests' names, or globs, with commas between."`
	NotTest   string `query:"not_test"`
	Branch    string `query:"branch" doc:"Names or globs, with commas between."`
	NotBranch string `query:"not_branch"`
	Owner     string `query:"owner" doc:"Names or globs, with commas between; none for tests without one."`
	NotOwner  string `query:"not_owner"`
}

func (n Narrowed) narrowing() query.Narrowing {
	return query.Narrowing{Jobs: query.Choice{With: n.Jobs, Without: n.NotJobs}, Tests: query.Choice{With: n.Test, Without: n.NotTest},
		Branches: query.Choice{With: n.Branch, Without: n.NotBranch}, Owners: query.Choice{With: n.Owner, Without: n.NotOwner}}
}

type narrowedRequest struct {
	InProject
	Windowed
	Narrowed
}

func (s *server) narrowedScope(ctx context.Context, project store.Project, in narrowedRequest) (historydb.Scope, error) {
	scope, err := s.scope(ctx, project, in.Windowed)
	if err != nil {
		return scope, err
	}
	return s.query.Narrow(ctx, scope, in.narrowing())
}
