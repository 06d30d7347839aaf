package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/flakeline/flakeline/internal/github"
	"github.com/flakeline/flakeline/internal/store/issuedb"
)

const (
	// WebhookPath takes a body from anyone, as only the whole body shows who sent it.
	WebhookPath = prefix + "/webhooks/github"
	// GitHub sends no larger payload.
	largestDelivery = 25 << 20
)

// receiveDelivery is no operation of the API's description, as the signature is of the raw body.
// Storing a delivery twice changes nothing, so their ids are not kept.
func (s *server) receiveDelivery(w http.ResponseWriter, r *http.Request) {
	if s.options.WebhookSecret == "" {
		WriteProblem(w, http.StatusForbidden, "this server takes no webhooks; start it with FLAKELINE_WEBHOOK_SECRET")
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, largestDelivery))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		WriteProblem(w, http.StatusRequestEntityTooLarge, "a delivery has 25 MB at most")
		return
	}
	if err != nil || !github.IsSigned(body, r.Header.Get("X-Hub-Signature-256"), s.options.WebhookSecret) {
		WriteProblem(w, http.StatusUnauthorized, "X-Hub-Signature-256 is not the body's signature; the webhook's secret must be the server's")
		return
	}
	hook, err := github.ParseHook(r.Header.Get("X-GitHub-Event"), payloadOf(body, r.Header.Get("Content-Type")))
	if err != nil {
		WriteProblem(w, http.StatusBadRequest, err.Error())
		return
	}
	// What has arrived is stored even if GitHub hangs up.
	if err := s.applyHook(context.WithoutCancel(r.Context()), hook); err != nil {
		s.options.Log.Error("cannot store a webhook's delivery", "error", err)
		WriteProblem(w, http.StatusInternalServerError, "the server's log has the cause")
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

// payloadOf unwraps a form, which is what a webhook sends unless it is told otherwise.
func payloadOf(body []byte, contentType string) []byte {
	if strings.HasPrefix(contentType, "application/x-www-form-urlencoded") {
		if form, err := url.ParseQuery(string(body)); err == nil && form.Has("payload") {
			return []byte(form.Get("payload"))
		}
	}
	return body
}

// applyHook serves every project that mirrors the repository.
func (s *server) applyHook(ctx context.Context, hook github.Hook) error {
	copies, err := issuedb.RepoCopies(ctx, s.store, hook.RepoID)
	if err != nil {
		return err
	}
	for _, repo := range copies {
		project, err := s.store.Project(ctx, repo.Project)
		if err != nil {
			return err
		}
		if changed, err := issuedb.ApplyChange(ctx, s.store, repo.ID, hook.TrackerChange); err != nil {
			return err
		} else if changed {
			s.options.Changed(ctx, project)
		}
		if hook.Wake && s.options.Wake != nil {
			s.options.Wake(project, repo.Name)
		}
	}
	return nil
}
