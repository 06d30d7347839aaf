package config

import (
	"strings"
	"testing"
)

func TestWhichRepositoryGivesRoles(t *testing.T) {
	for keys, want := range map[string]string{
		"sources: [github:a/one, results]":                                  "a/one",
		"sources: [github:a/one, github:upstream/two]":                      "",
		"sources: [github:upstream/two], bot: {repo: a/one}":                "a/one",
		"bot: {repo: a/one}, access: {repo: a/team}":                        "a/team",
		"sources: [github:a/one], bot: {repo: a/one}, access: {repo: none}": "",
	} {
		file, err := Parse([]byte("projects: [{name: a, " + keys + "}]"))
		if err != nil {
			t.Fatal(err)
		}
		if got := file.Projects[0].Roles().Repo; got != want {
			t.Errorf("%s gave %q", keys, got)
		}
	}
}

func TestAMistakeInAccessIsNamed(t *testing.T) {
	for access, want := range map[string]string{"{admins: [keeper]}": "github:LOGIN", "{repo: orchard}": "OWNER/REPO", "{admin: []}": "admins, triagers", "{readers: [group: a]}": "no space after its colon"} {
		if _, err := Parse([]byte("projects: [{name: a, access: " + access + "}]")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", access, err)
		}
	}
}

func TestOnlyAChangedKeyHasAnotherChecksum(t *testing.T) {
	before, _ := Parse([]byte("projects: [{name: a, retention: 30d, bot: {mode: plan, max_open: 3}}]"))
	after, err := Parse([]byte("projects:\n  -\n  - name: a # ours\n    retention: 31d\n    bot: {max_open: 3, mode: 'plan'}\n"))
	if err != nil {
		t.Fatal(err)
	}
	if a, b := before.Projects[0].Checksums, after.Projects[0].Checksums; a["bot"] != b["bot"] || a["retention"] == b["retention"] {
		t.Errorf("got %v and %v", a, b)
	}
}
