package web

import (
	"fmt"
	"html"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/text/words"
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

// serveBadge draws a set's release signal, for a README.
func (s *site) serveBadge(w http.ResponseWriter, r *http.Request) {
	p := &page{}
	if err := s.openProject(r, p); err != nil {
		s.fail(w, r, p, err)
		return
	}
	report, err := s.query.SignalVerdict(r.Context(), p.Project, p.Query.Get("set"), time.Now())
	if err != nil {
		s.fail(w, r, p, err)
		return
	}
	colour := "#bf2c2c"
	if report.Go {
		colour = "#1c7a42"
	}
	w.Header().Set("Content-Type", "image/svg+xml")
	w.Header().Set("Content-Security-Policy", "default-src 'none'")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	// What a reader saw while signed in must not outlast that.
	if w.Header().Get("Cache-Control") == "" {
		w.Header().Set("Cache-Control", "max-age=120")
	}
	fmt.Fprint(w, badge(report.Set.Name, report.Verdict(), colour))
}

func badge(label, verdict, colour string) string {
	const letter, padding = 7, 12
	// XML has no way to write most control characters.
	label = strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, words.ShowDirectionMarks(label))
	left, right := letter*utf8.RuneCountInString(label)+padding, letter*len(verdict)+padding
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="20" role="img" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11" text-anchor="middle">`+
		`<title>%[4]s: %[5]s</title><rect width="%[2]d" height="20" fill="#49525c"/><rect x="%[2]d" width="%[3]d" height="20" fill="%[6]s"/>`+
		`<text x="%[7]d" y="14" fill="#fff">%[4]s</text><text x="%[8]d" y="14" fill="#fff">%[5]s</text></svg>`,
		left+right, left, right, html.EscapeString(label), verdict, colour, left/2, left+right/2)
}
