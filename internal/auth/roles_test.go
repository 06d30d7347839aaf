package auth

import "testing"

func TestWhomAMemberNames(t *testing.T) {
	onGitHub := Person{Subject: "42", Login: "Keeper"}
	employee := Person{Subject: "42", Email: "Kim@Example.com", Username: "keeper", Groups: []string{"ci/admins"}}
	for _, c := range []struct {
		member Member
		person Person
		want   bool
	}{
		{"github:keeper", onGitHub, true}, {"github:keeper", employee, false},
		{"subject:42", employee, true}, {"subject:42", onGitHub, false}, {"subject:*", employee, true}, {"subject:*", onGitHub, false},
		{"group:ci/admins", employee, true}, {"group:CI/admins", employee, false}, {"group:ci", employee, false},
		{"email:kim@example.com", employee, true}, {"email:*@example.com", employee, true}, {"email:*@example.com", onGitHub, false},
		{"email:*@example.com", Person{Email: "a@notexample.com"}, false},
		{"email:*@example.com", Person{Email: `"a@example.com"@other.example`}, false},
		{"email:kim@example.com", Person{Email: "\u212aim@example.com"}, false},
	} {
		if err := c.member.Check(); err != nil || c.member.Matches(c.person) != c.want {
			t.Errorf("%+v: %v", c, err)
		}
	}
	for _, wrong := range []Member{"", "keeper", "@keeper", "github:", "github:@keeper", "github:org/team", "github:*", "email:*", "email:*@*.example", "group: a", "team:a"} {
		if wrong.Check() == nil {
			t.Errorf("%q is taken", wrong)
		}
	}
}

func TestTheHighestRoleCounts(t *testing.T) {
	access, person := Access{"orchard", "example/orchard", map[Scope][]Member{Triage: {"github:keeper"}}}, Person{Login: "keeper"}
	for onRepo, want := range map[Scope]Scope{"": Triage, Read: Triage, Admin: Admin} {
		if got := access.RoleOf(person, onRepo); got.Grant != (Grant{"orchard", want}) {
			t.Errorf("with %q on the repository: %+v", onRepo, got)
		}
	}
	if got := access.RoleOf(Person{Login: "other"}, ""); got != (Role{}) {
		t.Errorf("a stranger is %+v", got)
	}
}
