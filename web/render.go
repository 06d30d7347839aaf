package web

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
)

// badRequest is a mistake in the address, worded for the reader.
type badRequest string

func (b badRequest) Error() string { return string(b) }

// moved is the address of the page that has taken this one's place.
type moved string

func (m moved) Error() string { return "moved to " + string(m) }

func (s *site) fail(w http.ResponseWriter, r *http.Request, p *page, err error) {
	var bad badRequest
	var elsewhere moved
	var field *curation.FieldError
	var wrong refusal
	var answer formAnswer
	var conflict *curation.ConflictError
	switch {
	case errors.As(err, &answer):
		w.Header().Set("Cache-Control", "no-store")
		s.render(w, answer.status, answer.template, p)
		return
	case errors.As(err, &conflict):
		p.Title = "This changes what was decided"
		if p.Data, err = s.confirmation(r, p, conflict.Effects); err == nil {
			s.render(w, http.StatusConflict, "confirm", p)
			return
		}
	}
	status := http.StatusInternalServerError
	p.Title, p.Data = "Something went wrong", "The server's log has the cause. Reload the page to try again."
	switch {
	case errors.Is(r.Context().Err(), context.Canceled):
		return
	case errors.As(err, &elsewhere):
		http.Redirect(w, r, string(elsewhere), http.StatusFound)
		return
	case errors.Is(err, store.ErrNotFound):
		status, p.Title, p.Data = http.StatusNotFound, "Not found", "There is nothing at "+r.URL.Path+". It may have been deleted; try the search above."
	case errors.As(err, &bad):
		status, p.Title, p.Data = http.StatusBadRequest, "The address has a mistake", bad.Error()
	case errors.As(err, &wrong), errors.As(err, &field), errors.Is(err, clusterdb.ErrConfigRule), errors.Is(err, clusterdb.ErrNotMerged):
		status, p.Title, p.Data = http.StatusUnprocessableEntity, "Nothing was changed", sentence(err.Error())+" Go back to correct it."
	case errors.As(err, new(*http.MaxBytesError)):
		status, p.Title, p.Data = http.StatusRequestEntityTooLarge, "Nothing was changed", "A form has 1 MB at most."
	case store.Outage(err) != "":
		status, p.Title, p.Data = http.StatusServiceUnavailable, "No answer just now", sentence(store.Outage(err))
		fallthrough
	default:
		s.Log.Error("cannot serve a page", "path", r.URL.Path, "error", err)
	}
	s.render(w, status, "error", p)
}

// render builds the whole page first, so that an error never sends half of one.
func (s *site) render(w http.ResponseWriter, status int, name string, p *page) {
	var out strings.Builder
	for _, part := range []string{"page start", name + " page", "page end"} {
		if err := s.templates.ExecuteTemplate(&out, part, p); err != nil {
			s.Log.Error("cannot render a page", "template", name, "error", err)
			http.Error(w, "The page could not be rendered. The server's log has the cause.", http.StatusInternalServerError)
			return
		}
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Referrer-Policy", "same-origin")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, showDirectionMarks(out.String())) // A reader who has left needs no message.
}

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
