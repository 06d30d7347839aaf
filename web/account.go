package web

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/flakeline/flakeline/internal/auth"
	"github.com/flakeline/flakeline/internal/store"
	"github.com/flakeline/flakeline/internal/util/lists"
)

type accountData struct {
	// Person is nil for a browser that signed in with tokens.
	Person *auth.Person
	Roles  []auth.Role
	// Complete is false while GitHub does not tell the person's permissions.
	Complete bool
	Sessions []store.Session
}

func (s *site) serveAccount(w http.ResponseWriter, r *http.Request) {
	p := &page{Title: "Your account", Rights: auth.Of(r.Context()), Done: outcomes[r.URL.Query().Get("done")]}
	sessions, err := s.store.OwnSessions(r.Context(), p.Rights.Session)
	if err != nil || len(sessions) == 0 {
		s.fail(w, r, p, cmp.Or(err, store.ErrNotFound))
		return
	}
	d := accountData{Sessions: sessions}
	// The others may have been given other groups.
	if at := slices.IndexFunc(sessions, func(own store.Session) bool { return own.ID == p.Rights.Session }); at >= 0 && sessions[at].Person != nil {
		d.Person = sessions[at].Person
		d.Roles, d.Complete = s.Gate.RolesOf(r.Context(), *d.Person)
	}
	p.Data = d
	s.render(w, http.StatusOK, "account", p)
}

// endOwnSessions ends the one that the form names, or else all but this browser's.
func (s *site) endOwnSessions(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, largestForm)
	rights, named := auth.Of(r.Context()), r.PostFormValue("session")
	sessions, err := s.store.OwnSessions(r.Context(), rights.Session)
	if err == nil {
		_, err = s.store.EndSessions(r.Context(), 0, slices.DeleteFunc(sessionIDs(sessions), func(id int64) bool {
			return id == rights.Session || named != "" && named != strconv.FormatInt(id, 10)
		})...)
	}
	if err != nil {
		s.fail(w, r, &page{Rights: rights}, err)
		return
	}
	http.Redirect(w, r, "/account?done=signed_out", http.StatusSeeOther)
}

func sessionIDs(sessions []store.Session) []int64 {
	return lists.Map(sessions, func(session store.Session) int64 { return session.ID })
}

// member is a person who is signed in, and has a role in the project.
type member struct {
	Actor    string
	Role     auth.Role
	LastUsed time.Time
	Sessions []int64
}

type peopleData struct {
	Members []member
	Access  auth.Access
	// Providers is false where people can sign in only with tokens.
	Providers bool
}

func (s *site) people(r *http.Request, p *page) (any, error) {
	p.Title, p.Section = "People", "settings"
	d := peopleData{Access: s.Gate.AccessTo(p.Project.Name), Providers: len(s.Gate.Providers()) > 0}
	var err error
	d.Members, err = s.members(r, p)
	return d, err
}

func (s *site) members(r *http.Request, p *page) (members []member, err error) {
	sessions, err := s.store.Sessions(r.Context())
	sessions = slices.DeleteFunc(sessions, func(session store.Session) bool { return session.Person == nil })
	for _, own := range lists.GroupBy(sessions, func(session store.Session) string { return session.Actor }) {
		// Sessions of one person can have different groups, and any of them may give the role.
		for _, session := range own {
			if role, found := s.Gate.RoleIn(r.Context(), p.Project.Name, *session.Person); found {
				members = append(members, member{session.Actor, role, own[0].LastUsed, sessionIDs(own)})
				break
			}
		}
	}
	return members, err
}

func (s *site) signMemberOut(r *http.Request, p *page) (string, error) {
	members, err := s.members(r, p)
	at := slices.IndexFunc(members, func(m member) bool { return m.Actor == r.PostFormValue("person") })
	if err != nil || at < 0 {
		return "", cmp.Or(err, error(refusal("That person is not signed in, or has no role here")))
	}
	_, err = s.store.EndSessions(r.Context(), p.Project.ID, members[at].Sessions...)
	return p.Link("/people", "done", "signed_out"), err
}
