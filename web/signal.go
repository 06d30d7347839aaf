package web

import (
	"net/http"
	"slices"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/verdict/signal"
)

type signalData struct {
	signal.Report
	Sets []signal.Set
	// Site is this server, as the reader reached it.
	Site string
	// Past is the time that the reader chose, as the API takes it, or empty.
	Past string
}

// TestsOfAJob is how many of each job's tests are shown, so that a set of hundreds of jobs still makes a page.
func (d *signalData) TestsOfAJob() int {
	const maxTests = 200
	return min(shownRows, max(1, maxTests/len(d.Jobs)))
}

// Shown are the first of a job's tests.
func (d *signalData) Shown(tests []signal.Test) []signal.Test {
	return first(tests, d.TestsOfAJob()).Rows
}

// ShownMarkdown is empty if it would be too long to paste anywhere.
func (d *signalData) ShownMarkdown() string {
	const maxJobs, longest = 100, 100_000
	if len(d.Jobs) <= maxJobs {
		if text := d.Markdown(); len(text) <= longest {
			return text
		}
	}
	return ""
}

// WorstFirst has the jobs behind a no-go first.
func (d *signalData) WorstFirst() []signal.Job {
	urgency := map[ci.State]int{ci.Broken: 2, signal.Stale: 1}
	return slices.SortedStableFunc(slices.Values(d.Jobs), func(a, b signal.Job) int { return urgency[b.State] - urgency[a.State] })
}

func (s *site) signal(r *http.Request, p *page) (_ any, err error) {
	p.Title, p.Section = "Release signal", "signal"
	d := &signalData{Site: "http://" + r.Host}
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		d.Site = "https://" + r.Host
	}
	if d.Sets, err = s.query.Sets(r.Context(), p.Project.ID); err != nil {
		return nil, err
	}
	var to time.Time
	now := time.Now()
	// The end of today is still to come, and every job would be stale by then.
	if p.Query.Get("to") != "" && p.Scope.To.Before(now) {
		to, d.Past = p.Scope.To, p.Scope.To.Format(time.RFC3339Nano)
	}
	d.Report, err = s.query.Signal(r.Context(), p.Project, p.Query.Get("set"), to, now)
	return d, err
}
