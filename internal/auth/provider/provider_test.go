package provider

import (
	"encoding/json"
	"net/url"
	"reflect"
	"testing"

	"github.com/flakeline/flakeline/internal/auth"
)

func TestClaimsAsProvidersWriteThem(t *testing.T) {
	for _, c := range []struct {
		groupsClaim, info, signed string
		want                      auth.Person
	}{
		{"groups", `{}`, `{"email": "a@example.com", "email_verified": "true", "groups": "one"}`, auth.Person{Email: "a@example.com", Groups: []string{"one"}}},
		{"groups", `{"email_verified": true}`, `{"email": "a@example.com", "preferred_username": "a"}`, auth.Person{Username: "a"}},
		{"groups", `{"email": "a@example.com", "email_verified": true, "groups": ["one"]}`, `{}`, auth.Person{Email: "a@example.com", Groups: []string{"one"}}},
		{"realm_access.roles", `{}`, `{"realm_access": {"roles": ["one", "two"]}, "groups": ["other"]}`, auth.Person{Groups: []string{"one", "two"}}},
		{"https://example.com/groups", `{}`, `{"https://example.com/groups": ["one"]}`, auth.Person{Groups: []string{"one"}}},
	} {
		var info, signed claims
		if json.Unmarshal([]byte(c.info), &info) != nil || json.Unmarshal([]byte(c.signed), &signed) != nil {
			t.Fatalf("%+v is no JSON", c)
		}
		if got := personOf("", c.groupsClaim, info, signed); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestWhereAGitHubSignsPeopleIn(t *testing.T) {
	for api, want := range map[string]string{"https://api.github.invalid": "https://github.invalid", "https://api.team.ghe.invalid/": "https://team.ghe.invalid",
		"https://api.example/api/v3": "https://api.example"} {
		address, _ := url.Parse(api)
		if got := GitHub(address, Client{}).Issuer; got != want {
			t.Errorf("%s gave %s", api, got)
		}
	}
}
