package config_test

import (
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/config"
)

func TestMistakesInRoutesAreNamedWithTheirLineAndNoSecret(t *testing.T) {
	const head = "projects:\n- name: a\n  notify:\n    routes:\n    - {name: first, slack_env: HOOK}\n"
	for rest, want := range map[string]string{
		"- {slack_env: HOOK}":                                    "needs a name",
		"- {name: first, slack_env: HOOK}":                       "same name",
		"- {name: bot, slack_env: HOOK}":                         "is kept",
		"- {name: b}":                                            "exactly one of",
		"- {name: b, slack_env: HOOK, email: [a@example.com]}":   "exactly one of",
		"- {name: b, slack_env: 'https://x.invalid/SECRET'}":     "name of an environment variable",
		"- {name: b, slack: x.invalid/SECRET}":                   "http or https",
		"- {name: b, slack: '${HOOK}'}":                          "name one with slack_env",
		"- {name: b, webhook_env: HOOK}":                         "needs a secret",
		"- {name: b, slack_env: HOOK, news: [broke]}":            "the kinds are broken recovered",
		"- {name: b, slack_env: HOOK, news: [recovered]}":        "add broken",
		"- {name: b, slack_env: HOOK, owners: team}":             "must be a list",
		"- {name: b, slack_env: HOOK, owner: [team]}":            "unknown key",
		"- {name: b, email: [a@example.com]}":                    "needs a mail server",
		`- {name: b, email: ["a@example.com\nBcc: SECRET@x.y"]}`: "not one e-mail address",
		"smtp: {host: 'mail.invalid:25', from: a@example.com}":   "the port has a key",
		"- {name: b, slack:https://x.invalid/SECRET}":            "a space after each colon",
		"smtp: {host: h, password: one,SECRET}":                  "quotes around a value",
		"smtp: {host: h, password: *SECRET}":                     "begins with * needs quotes",
		"smtp: {host: mail.invalid}":                             "from must be",
		"smtp: {host: mail.invalid, from: a@b.c, tls: ssl}":      "none of starttls",
		"smtp: {host: h, from: a@b.c, password: SECRET}":         "both a username",
	} {
		_, err := config.Parse([]byte(head + "    " + rest))
		if err == nil || !strings.HasPrefix(err.Error(), "line 6: ") || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: %v, want %q", rest, err, want)
		}
	}
}
