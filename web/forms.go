package web

import (
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/go-chi/chi/v5"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/cluster/curation"
	"github.com/flakeline/flakeline/internal/store/clusterdb"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// outcomes word what a form did. An address carries only the key, so nobody can make the page say other things.
var outcomes = map[string]string{
	"merged":   "The clusters are merged.",
	"unmerged": "The merge is undone. This cluster has its own failures again.",
	"split":    "These variants are now a cluster of their own.",
	"renamed":  "The cluster is renamed.",
	"muted":    "The cluster is muted.",
	"unmuted":  "The cluster is no longer muted.",
	"ruled":    "The rule is saved. It is being applied to the stored failures.",
	"unruled":  "The rule is deleted.",
	"confirm":  "The link is confirmed.",
	"reject":   "The link is rejected.",
	"withdraw": "The decision is withdrawn.",

	"ungrouped": "The cluster is out of its group.",
	"approved":  "The draft is approved. A live bot sends it on its next pass, unless it is held for another reason.",
	"dismissed": "The draft is dismissed. The bot will not write about this cause.",
	"withdrawn": "The decision is withdrawn.",

	"labelled":  "The label is applied.",
	"assigned":  "It is assigned.",
	"closed":    "It is closed as a duplicate.",
	"unchanged": "That had been done already.",
	"filed":     "The issue is filed, and the bot looks after it.",
	"covered":   "It has an open issue already.",

	"dismissed_suggestion": "The suggestion is dismissed.",
	restored:               "The suggestion is back.",

	"quarantined":   "The quarantine is saved.",
	"unquarantined": "The quarantine has ended.",

	"forgotten": "The source is forgotten. Its runs and issues stay.",

	"revoked":    "The token is revoked.",
	"signed_out": "The sessions are ended.",
	"tested":     "The test message is on its way. Reload in a moment to see its outcome under Deliveries.",
}

// refusal is a mistake in a form, worded for the reader.
type refusal string

func (r refusal) Error() string { return string(r) }

// No form of ours comes near it.
const largestForm = 1 << 20

// action serves a form: it does what act does, and leads to the address that act returns, so that a reload sends nothing again.
func (s *site) action(act func(*http.Request, *page) (next string, err error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		p := &page{Rights: auth.Of(r.Context())}
		if scope := auth.NeedOf(r.Method, r.URL.EscapedPath()).Scope; !p.Rights.May(chi.URLParam(r, "project"), scope) {
			p.Title, p.Data = "Nothing was changed", "This needs the scope "+string(scope)+"."
			s.render(w, http.StatusForbidden, "error", p)
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, largestForm)
		next, err := "", s.openProject(r, p)
		if err == nil {
			err = parseForm(r)
		}
		if err == nil {
			next, err = act(r, p)
		}
		if err != nil {
			s.fail(w, r, p, err)
			return
		}
		s.Changed(r.Context(), p.Project)
		http.Redirect(w, r, next, http.StatusSeeOther)
	}
}

func parseForm(r *http.Request) error {
	err := r.ParseForm()
	if err != nil && !errors.As(err, new(*http.MaxBytesError)) {
		return refusal("The form is malformed")
	}
	return err
}

// formAnswer is a page that answers a form in place of a redirect: with a mistake, or with a secret. The page has its data.
type formAnswer struct {
	template string
	status   int
}

func (f formAnswer) Error() string { return "the form is answered by the page " + f.template }

// confirmation asks whether to send a form again, in spite of what it would change about people's decisions.
type confirmation struct {
	// Effects has the conflicts first, and Clusters those that they are about.
	Effects      firstOf[curation.Effect]
	Clusters     map[int64]clusterdb.Cluster
	Form         url.Values
	Action, Back string
}

func (s *site) confirmation(r *http.Request, p *page, effects []curation.Effect) (c confirmation, err error) {
	conflicts := slices.DeleteFunc(slices.Clone(effects), func(e curation.Effect) bool { return !e.Conflict })
	c = confirmation{Effects: first(lists.AppendNew(conflicts, effects...), pageSize), Form: r.PostForm, Action: r.URL.RequestURI(), Back: p.Link("/clusters")}
	c.Clusters, err = clusterdb.ClustersByID(r.Context(), s.store, lists.Map(c.Effects.Rows, func(e curation.Effect) int64 { return e.Cluster }))
	if from, err := url.Parse(r.Referer()); err == nil && ownAddress(from.RequestURI()) != "/" {
		c.Back = from.RequestURI()
	}
	return c, err
}

// consentOf is for a person, who can be asked about every change.
func consentOf(r *http.Request) curation.Consent {
	if r.PostFormValue("accept_conflicts") != "" {
		return curation.AnyChange
	}
	return curation.NoChange
}

// MayEdit reports whether the reader may send the forms for clusters, rules, issues and drafts.
func (p *page) MayEdit() bool { return p.Rights.May(p.Project.Name, auth.Triage) }

// IsAdmin reports whether the reader may send all of the project's forms.
func (p *page) IsAdmin() bool { return p.Rights.May(p.Project.Name, auth.Admin) }
