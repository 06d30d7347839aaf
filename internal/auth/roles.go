package auth

import (
	"fmt"
	"slices"
	"strings"
)

// Role is a person's scope in a project.
type Role struct {
	Grant
	// From is the member of the config file that gives it, or the repository.
	From string
}

// Name is reader, triager or admin.
func (r Role) Name() string { return r.Scope.RoleName() }

// RoleName is empty for a scope that only tokens have.
func (s Scope) RoleName() string {
	return map[Scope]string{Read: "reader", Triage: "triager", Admin: "admin"}[s]
}

// Policy says who may do what without a token.
type Policy struct {
	// Public are the projects that anyone may read.
	Public []string
	Access []Access
}

// Access says who has a role in a project.
type Access struct {
	Project string
	// Repo is the GitHub repository whose permissions give roles. It may be empty.
	Repo    string
	Members map[Scope][]Member
}

// RoleOf returns the highest role that the person has, or the zero Role. onRepo is what their permission on Repo gives, if anything.
func (a Access) RoleOf(person Person, onRepo Scope) Role {
	for _, scope := range []Scope{Admin, Triage, Read} {
		if at := slices.IndexFunc(a.Members[scope], func(m Member) bool { return m.Matches(person) }); at >= 0 {
			return Role{Grant{a.Project, scope}, string(a.Members[scope][at]) + " in the config file"}
		} else if onRepo == scope {
			return Role{Grant{a.Project, scope}, "the permission on " + a.Repo}
		}
	}
	return Role{}
}

// ScopeOnRepo is what a permission on GitHub gives: admin, write, triage, read or none.
// Everybody may read a public repository, so there that gives nothing.
func ScopeOnRepo(permission string, private bool) Scope {
	switch {
	case permission == "admin":
		return Admin
	case permission == "write", permission == "triage":
		return Triage
	case permission == "read" && private:
		return Read
	}
	return ""
}

// Member names people as KIND:NAME, such as group:platform.
type Member string

// Check says what is wrong with it.
func (m Member) Check() error {
	kind, name, _ := strings.Cut(string(m), ":")
	user, domain, _ := strings.Cut(name, "@")
	switch {
	case !slices.Contains([]string{"github", "email", "group", "subject"}, kind) || name == "" || name != strings.TrimSpace(name):
		return fmt.Errorf("%q names nobody: write github:LOGIN, email:ADDRESS, email:*@DOMAIN, group:NAME, subject:ID or subject:*", m)
	case kind == "github" && strings.ContainsAny(name, "@/ *"):
		return fmt.Errorf("%q is no login: write github:LOGIN, without an @; a team gets its role from its permission on the repository", m)
	case kind == "email" && (user == "" || domain == "" || strings.Contains(strings.TrimPrefix(name, "*@"), "*")):
		return fmt.Errorf("%q is no address: write email:ADDRESS or email:*@DOMAIN", m)
	}
	return nil
}

// Matches reports whether it names the person.
func (m Member) Matches(p Person) bool {
	kind, name, _ := strings.Cut(string(m), ":")
	switch kind {
	case "github":
		return p.Login != "" && sameASCII(name, p.Login)
	case "email":
		if domain, anyone := strings.CutPrefix(name, "*@"); anyone {
			return p.Email != "" && sameASCII(domain, p.Email[strings.LastIndexByte(p.Email, '@')+1:])
		}
		return p.Email != "" && sameASCII(name, p.Email)
	case "group":
		return slices.Contains(p.Groups, name)
	}
	// GitHub's ids are not an OpenID provider's, and anybody has one.
	return kind == "subject" && p.Login == "" && (name == "*" || name == p.Subject)
}

// sameASCII ignores case, but does not take the Kelvin sign for a k, which is shorter.
func sameASCII(a, b string) bool { return len(a) == len(b) && strings.EqualFold(a, b) }
