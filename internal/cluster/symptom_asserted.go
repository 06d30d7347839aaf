package cluster

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/cluster/excerpt"
	"github.com/flakeline/flakeline/internal/cluster/mask"
)

var (
	// A message with one of these words compares two values.
	compares = guard(`(?i)\b(?:expect|assert|want|got\b|actual|should|equal|mismatch)|\w(?:Assertion|Comparison)|[=!]=`,
		"expect", "assert", "want", "got", "actual", "should", "equal", "mismatch", "comparison", "==", "!=")
	// A value next to one of these words is the expected or the actual one.
	comparingWord = regexp.MustCompile(`(?i)^(?:expect(?:ed|ing)|assert|want(?:ed)?|got|actual|received|was|equal|be|left|right)$`)
	// A value after one of these words is a time or a duration, and is not being compared.
	timingWord = regexp.MustCompile(`(?i)^(?:after|in|within|at|since|for|took|elapsed|waited|timeout|time|ts|timestamp)$`)
)

func isAssertion(lines []excerpt.Line) bool {
	return slices.ContainsFunc(lines, func(line excerpt.Line) bool { return compares.matches([]byte(line.Text)) })
}

// unmaskAsserted restores the masked values that one line of an assertion compares. They become Number
// tokens, which must match between two failures until the history shows them to vary.
func unmaskAsserted(tokens []Token, masked *mask.Text) {
	hole := 0
	for i, token := range tokens {
		if token.Kind != Word {
			continue
		}
		if token.Text == holeMark && isAsserted(masked.Kinds[hole], tokens[:i], tokens[i+1:]) {
			tokens[i] = Token{strings.TrimSpace(string(masked.Originals[hole])), Number}
		}
		hole += strings.Count(token.Text, holeMark)
	}
}

func isAsserted(kind mask.Kind, before, after []Token) bool {
	previous, next := "", ""
	for _, token := range slices.Backward(before) {
		if token.Kind != Punctuation {
			previous = token.Text
			break
		}
	}
	if i := slices.IndexFunc(after, func(token Token) bool { return token.Kind != Punctuation }); i >= 0 {
		next = after[i].Text
	}
	isOperand := comparingWord.MatchString(previous) || next == "want"
	switch kind {
	case mask.Time, mask.Duration:
		// A log's line opens with its time.
		isStamp := kind == mask.Time && previous == "" && next != ""
		return isOperand || !isStamp && !timingWord.MatchString(previous)
	case mask.ID, mask.Address:
		return isOperand
	}
	return false
}
