package web

import (
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/historydb"
	"github.com/flakeline/flakeline/internal/store/issuedb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

const (
	day         = 24 * time.Hour
	defaultDays = int(historydb.DefaultWindow / day)
	// Ten years. A chart of more has bars too thin to see.
	maxDays  = 3650
	pageSize = 50
)

// page is what every template gets. Data is the page's own.
type page struct {
	Title    string
	Section  string
	Project  store.Project
	Projects []store.Project
	Rights   auth.Rights
	// Query is the request's, and Scope the runs that its window and filters select.
	Query url.Values
	Scope historydb.Scope
	Days  int
	Jobs  []string
	// Issues is counted only for a project with no runs, and for the pages of owners.
	Issues int
	// Filters are those in force. Idle is nil unless they leave no run in the window.
	Filters []filter
	Idle    *idle
	Data    any
	// Done says what the form that led here did.
	Done string
	// Handled is the issue that it was done to, or nil. Offers are those of a queue's rows.
	Handled *handled
	Offers  queueOffers
	// ConfigProblem is set for an admin, while the config file cannot be used.
	ConfigProblem string
	path          string
}

func projectPath(name string) string { return "/p/" + url.PathEscape(name) }

func (s *site) openProject(r *http.Request, p *page) (err error) {
	ctx := r.Context()
	p.Query, p.path = r.URL.Query(), r.URL.EscapedPath()
	p.Done = outcomes[p.Query.Get("done")]
	p.Query.Del("done")
	p.Rights = auth.Of(ctx)
	if p.Projects, err = s.store.ReadableProjects(ctx, p.Rights); err != nil {
		return err
	}
	at := slices.IndexFunc(p.Projects, func(project store.Project) bool { return project.Name == chi.URLParam(r, "project") })
	if at < 0 {
		return store.ErrNotFound
	}
	p.Project = p.Projects[at]
	if s.ConfigProblem != nil && p.IsAdmin() {
		p.ConfigProblem = s.ConfigProblem(p.Rights)
	}
	if err := s.loadHandled(ctx, p); err != nil {
		return err
	}
	if p.Days, err = p.number("days", defaultDays, 1, maxDays); err != nil {
		return err
	}
	var to time.Time
	if given := p.Query.Get("to"); given != "" {
		if to, err = time.Parse(time.DateOnly, given); err != nil {
			return badRequest(fmt.Sprintf("to=%s is not a date such as 2025-03-20.", given))
		}
		to = to.Add(day - time.Microsecond)
	}
	if p.Jobs, err = historydb.JobNames(ctx, s.store, p.Project.ID); err != nil {
		return err
	}
	if p.Empty() {
		if p.Issues, err = issuedb.CountIssues(ctx, s.store, p.Project.ID); err != nil {
			return err
		}
	}
	// The window never depends on a filter, or a figure would differ from the list behind it.
	if p.Scope, err = historydb.NewScope(ctx, s.store, p.Project.ID, "", time.Time{}, to); err != nil {
		return err
	}
	p.Scope = p.Scope.LookingBack(time.Duration(p.Days) * day)
	if r.Method == http.MethodPost {
		return nil
	}
	return s.narrow(ctx, p)
}

// number reads a parameter of the query.
func (p *page) number(name string, missing, lowest, highest int) (int, error) {
	given := p.Query.Get(name)
	if given == "" {
		return missing, nil
	}
	n, err := strconv.Atoi(given)
	if err != nil || n < lowest || n > highest {
		return 0, badRequest(fmt.Sprintf("%s=%s is not a whole number from %d to %d.", name, given, lowest, highest))
	}
	return n, nil
}

// skip is how many rows the pages before this one have shown.
func (p *page) skip() (int, error) { return p.number("skip", 0, 0, math.MaxInt32) }

// after is the id of the last row of the page before, or 0.
func (p *page) after() (int64, error) {
	id, err := p.number("after", 0, 0, math.MaxInt)
	return int64(id), err
}

func idOf(r *http.Request, bits int) (int64, error) {
	id, err := strconv.ParseInt(chi.URLParam(r, "id"), 10, bits)
	if err != nil {
		return 0, store.ErrNotFound
	}
	return id, nil
}

// DayChoices are the windows on offer, the present one among them.
func (p *page) DayChoices() []int {
	return lists.SortedSet([]int{1, 7, defaultDays, 30, 90, 365, p.Days})
}

// Empty reports whether the project has no runs at all.
func (p *page) Empty() bool { return len(p.Jobs) == 0 }

// part is what a shared template gets: the page, and the piece of it to show.
type part struct {
	Page *page
	It   any
}

// Part wraps a piece of the page for a shared template.
func (p *page) Part(it any) part { return part{p, it} }

// list is a page of rows, with the address of the next if there is one.
type list[T any] struct {
	Rows []T
	Next string
	// Total counts the rows of all pages, where the page shows that.
	Total int
}

// trim cuts a list that was fetched one longer than a page, and reports whether there is more.
func trim[T any](items []T) ([]T, bool) {
	return items[:min(len(items), pageSize)], len(items) > pageSize
}

// skipping makes a page of rows that were fetched one longer than a page, after skip others.
func skipping[T any](p *page, rows []T, skip int) list[T] {
	rows, more := trim(rows)
	if more {
		return list[T]{Rows: rows, Next: p.With("skip", skip+pageSize)}
	}
	return list[T]{Rows: rows}
}

// following makes a page of rows that were fetched one longer than a page, and that page by the id of the last.
func following[T any](p *page, rows []T, idOf func(T) int64) list[T] {
	rows, more := trim(rows)
	if more {
		return list[T]{Rows: rows, Next: p.With("after", idOf(rows[pageSize-1]))}
	}
	return list[T]{Rows: rows}
}

// firstOf is the start of a list that may be long.
type firstOf[T any] struct {
	Rows        []T
	More, Total int
}

func startOf[T any](rows []T, total int) firstOf[T] {
	return firstOf[T]{rows, total - len(rows), total}
}

func first[T any](items []T, limit int) firstOf[T] {
	return startOf(items[:min(limit, len(items))], len(items))
}
