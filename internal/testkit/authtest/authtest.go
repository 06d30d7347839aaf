// Package authtest stands in for the gate, in tests of the handlers behind it.
package authtest

import (
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/flakeline/flakeline/internal/auth"
)

// Router is an empty router on which every request is admin of every project.
func Router() chi.Router {
	owner := auth.Rights{Grants: []auth.Grant{{Project: auth.AnyProject, Scope: auth.Admin}}}
	router := chi.NewRouter()
	router.Use(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			next.ServeHTTP(w, r.WithContext(auth.With(r.Context(), owner)))
		})
	})
	return router
}
