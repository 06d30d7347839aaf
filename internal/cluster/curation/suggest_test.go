package curation

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestASuggestionMatchesItsOwnFailuresAndTheirLikes(t *testing.T) {
	of := func(test string, texts ...string) (failures []Failure) {
		for _, text := range texts {
			failures = append(failures, Failure{Job: "unit", Suite: "shop", Test: test, Text: text})
		}
		return failures
	}
	for _, c := range []struct {
		why                string
		own, others, later []Failure
	}{
		{"what varies is left out", of("a", "10:04:11 dial tcp 10.0.0.7:5432: connect: connection refused (attempt 3)"), of("a", "dial tcp 10.0.0.7:5432: i/o timeout"),
			of("b", "23:59:01 dial tcp 10.9.9.9:5432: connect: connection refused (attempt 17)")},
		{"generic text needs the test", of("a", "exit status 1"), of("b", "exit status 1"), of("a", "exit status 1\n")},
		{"no text", of("a", "", " \n"), append(of("a", "the voucher has expired"), of("b", "")...), of("a", "")},
		{"another says the same and more", of("a", "the lease of the pool is not renewed"), of("a", "the lease of the pool is not renewed by a deposed leader"), nil},
		{"a merged cluster", of("a", "the journal [0] is corrupt", "regional quota for CPUS is exceeded"), of("a", "regional quota for disks is low"), nil},
		{"only a frame differs", of("a", "java.lang.NullPointerException\n\tat shop.Cart.total(Cart.java:12)"), of("a", "java.lang.NullPointerException\n\tat shop.Till.open(Till.java:40)"),
			of("a", "java.lang.NullPointerException\n\tat shop.Cart.total(Cart.java:15)")},
	} {
		condition := Suggest(c.own, c.others)
		m, err := condition.Compile()
		if wanted := append(c.own, c.later...); err != nil || len(matching(wanted, m)) != len(wanted) || len(matching(c.others, m)) > 0 {
			t.Errorf("%s: %+v, %v", c.why, condition, err)
		}
	}
}

func TestASuggestionIsSoundForAnyText(t *testing.T) {
	bits := []string{"error", "pod-7f9c", "12", " ", " ", "\n", "\r\n", "\t", "\u00a0", "\x1b[31m", "(", "[", `\`, "*", "<time>", "…", "Größe", "失败", "\uFFFD", ": ", "timed out", "$"}
	random := rand.New(rand.NewPCG(19, 19))
	failure := func() Failure {
		var text strings.Builder
		for range random.IntN(12) {
			text.WriteString(bits[random.IntN(len(bits))])
		}
		return Failure{Job: "unit", Test: bits[random.IntN(len(bits))] + "test", Text: text.String()}
	}
	for range 500 {
		own := []Failure{failure()}
		condition := Suggest(own, []Failure{failure(), failure()})
		if m, err := condition.Compile(); err != nil || !m.Matches(own[0]) {
			t.Fatalf("%#v, from %#v: %v", condition, own[0], err)
		}
	}
}
