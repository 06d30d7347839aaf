package redact_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/text/glob"
	"github.com/flakeline/flakeline/internal/text/redact"
)

func TestAGlobStillMatchesItsName(t *testing.T) {
	key := redact.Key("key")
	const name, sibling = "db pg://app:Zq8one@db token=Zq8-two22 eu", "db pg://app:Zq8uno@db token=Zq8-dos22 eu"
	for pattern, matchesSibling := range map[string]bool{
		name: false, "*token=Zq8-two22*": false, "*pg://app:Zq8one@*": false, "db pg://*:Zq8one@db *": false,
		"*token=*": true, "*token=Zq8-t*22 eu": true, "*app:*@db*": true,
	} {
		stored := key.Glob(pattern)
		matches := glob.Compile(stored).Match
		if strings.Contains(stored, "Zq8") || !matches(key.Name(name)) || matches(key.Name(sibling)) != matchesSibling || key.Glob(stored) != stored {
			t.Errorf("%s became %s", pattern, stored)
		}
	}
}

func TestARegexpStillMatchesItsText(t *testing.T) {
	const text = `dial pg://app:Zq8.one@db: password = "Zq8+two", token=Zq8three3 was refused`
	for _, expression := range []string{
		regexp.QuoteMeta(text), `\Q` + text + `\E`, `pg://\w+:Zq8.one@db`, `(?i)PASSWORD\s*=\s*"Zq8\+two"`, `token=Zq8three3.*refused$`,
		`(timeout|token=Zq8three3) was`, `token=(Zq8three3) was`, `token=Zq8three\d+ was`, `token=Zq8three3|timeout`,
	} {
		stored := redact.Regexp(expression)
		if strings.Contains(stored, "Zq8") || !regexp.MustCompile(stored).MatchString(redact.Text(text)) || redact.Regexp(stored) != stored {
			t.Errorf("%s became %s", expression, stored)
		}
	}
}

func TestARegexpThatOnlyDescribesSecretsStays(t *testing.T) {
	for _, expression := range []string{
		`password=\w+`, `password=.* refused`, `token=[A-Za-z0-9]{20,40}`, `(?i)api_key: "[^"]+"`, `pg://\w+:\S+@db`, `Bearer \S+`, `--password.*insecure`,
		`token=expired.*retry`, `password=(missing|required)`, `password=(?P<value>\pL+)`, `\Qpassword=\E[[:alnum:]]+`, `ghp_[a-zA-Z0-9]{36}`, `password=\[REDACTED\]`,
	} {
		if got := redact.Regexp(expression); got != expression {
			t.Errorf("%s became %s", expression, got)
		}
	}
}

func TestARegexpStaysValid(t *testing.T) {
	parts := strings.Fields(`password= password=" Zq8one Zq8one " ( ) (?: (?i) | * + ? {2} [ ] [^]] \ \w \s \Q \E \x41 . ^ $ é @`)
	random, changed := rand.New(rand.NewPCG(1, 2)), 0
	for range 20_000 {
		var built strings.Builder
		for range 7 {
			built.WriteString(parts[random.IntN(len(parts))])
		}
		expression := built.String()
		stored := redact.Regexp(expression)
		if _, err := regexp.Compile(expression); err != nil || stored == expression {
			continue
		}
		changed++
		if _, err := regexp.Compile(stored); err != nil {
			t.Fatalf("%s became %s: %v", expression, stored, err)
		}
	}
	if changed < 100 {
		t.Errorf("only %d had a secret", changed)
	}
}
