package web

import (
	"fmt"
	"html"
	"net/http"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/flakeline/flakeline/internal/text/words"
)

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
	w.Header().Set("Cache-Control", "max-age=120")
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
