package glob_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/text/glob"
)

func TestOnlyStarAndQuestionMarkAreSpecial(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func(pieces []rune) string {
		out := make([]rune, random.IntN(8))
		for i := range out {
			out[i] = pieces[random.IntN(len(pieces))]
		}
		return string(out)
	}
	for range 5000 {
		pattern := text([]rune("***??aaé/\\[]{},!-\n\uFFFD"))
		want := regexp.MustCompile(`(?s)^` + strings.NewReplacer(`\*`, `.*`, `\?`, `.`).Replace(regexp.QuoteMeta(pattern)) + `$`)
		filled := strings.NewReplacer("*", text([]rune("aé/\n")), "?", "é").Replace(pattern)
		for _, name := range []string{pattern, filled, filled + "a", text([]rune("aaé/"))} {
			if got := glob.Compile(pattern).Match(name); got != want.MatchString(name) {
				t.Fatalf("%q on %q: got %t", pattern, name, got)
			}
			if want.MatchString(name) && !(glob.Filter{Include: []string{pattern}}).Allows(name) {
				t.Fatalf("a filter of %q leaves out %q", pattern, name)
			}
		}
	}
}

func TestBytesThatAreNotTextCompile(t *testing.T) {
	if !glob.Compile("a\xff*").Match("a\uFFFDb") {
		t.Error("a bad byte does not match its replacement")
	}
}

func TestAFilterAlsoReadsClasses(t *testing.T) {
	for _, test := range []struct {
		pattern, name string
		want          bool
	}{
		{"ci-[a-z]", "ci-x", true}, {"ci-[a-z]", "ci-1", false}, {"ci-[a-z0-9]*", "ci-1/e2e", true}, {"ci-[^a-z]", "ci-x", false},
		{"CI*e2e", "CI / e2e", true}, {"test [linux] *", "test [linux] 3", true}, {"{a,b}", "a", false},
	} {
		patterns := []string{test.pattern}
		if got := (glob.Filter{Include: patterns}).Allows("other", test.name); got != test.want {
			t.Errorf("%+v: got %t", test, got)
		}
		if got := (glob.Filter{Include: []string{"*"}, Exclude: patterns}).Allows(test.name); got == test.want {
			t.Errorf("%+v: excluding gave %t", test, got)
		}
	}
}
