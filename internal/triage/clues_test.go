package triage

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// The quick ways to read a text must find what these patterns do.
func TestQuotesAndMachineTextAreFoundAsByTheirPatterns(t *testing.T) {
	quoted := regexp.MustCompile("`([^`\n]{4,300})`|\"([^\"\n]{12,300})\"|“([^”\n]{12,300})”")
	machine := regexp.MustCompile("--- FAIL|\\.\\w{1,4}:\\d+|\\w(?:Error|Exception)\\b|\\w: [^:\n]+: \\w|\\[FAIL|panic:|`[^`]+ [^`]+ [^`]+`")
	pieces := []string{"`", "`", `"`, `"`, "“", "”", "\n", " ", "pear", "a ripe pear", strings.Repeat("é", 149), "x: ", ".go", ":7", "Error", "Exception", "panic", "FAIL", "["}
	for random, round := rand.New(rand.NewPCG(5, 6)), 0; round < 3000; round++ {
		var text string
		for range random.IntN(16) {
			text += pieces[random.IntN(len(pieces))]
		}
		var want []string
		for _, match := range quoted.FindAllStringSubmatch(text, 2) {
			want = append(want, match[1]+match[2]+match[3])
		}
		if got := quotedPhrases(text, 2); !slices.Equal(got, want) {
			t.Fatalf("%q quotes %q, want %q", text, got, want)
		}
		if got := isMachineText(text); got != machine.MatchString(text) {
			t.Fatalf("%q is a machine's text: %v", text, got)
		}
	}
}
