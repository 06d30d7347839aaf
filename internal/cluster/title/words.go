package title

import (
	"regexp"
	"strings"
)

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 || c >= 0x80 }
func isDigit(c byte) bool  { return c-'0' < 10 }

// isDangling reports whether a word needs another after it.
func isDangling(word string) bool {
	switch word {
	case "a", "an", "the", "this", "and", "or", "but", "of", "to", "in", "on", "at", "by", "for", "from", "with", "without", "within", "as", "than", "that",
		"during", "until", "since", "after", "before", "because", "when", "is", "are", "was", "were", "be", "has", "have", "should", "not", "-", "=", "->":
		return true
	}
	return false
}

func isPreposition(word string) bool {
	return word == "at" || word == "on" || word == "for" || word == "to" || word == "from" || word == "since" || word == "in" || word == "by"
}

// trimDangling drops the words and marks at the end of a cut text that lead nowhere.
func trimDangling(s string) string {
	for {
		s = strings.TrimRight(s, " ,:;([{"+ellipsis)
		space := strings.LastIndexByte(s, ' ')
		if space < 0 || !isDangling(s[space+1:]) {
			return s
		}
		s = s[:space]
	}
}

// isWord reports whether a field is a word or a name as they stand in a sentence, and not data.
func isWord(field string) bool {
	field = strings.Trim(field, `"'().,:;?!`)
	for i := range len(field) {
		if c := field[i]; !isLetter(c) && !isDigit(c) && c != '-' && c != '\'' && c != '_' {
			return field == "i/o"
		}
	}
	return field != ""
}

// isClause reports whether s is mostly words, and can stand alone.
func isClause(s string) bool {
	words, all := 0, 0
	for field := range strings.FieldsSeq(s) {
		if all++; isWord(field) && !isDigit(field[0]) {
			words++
		}
	}
	return words*3 >= all*2 && isBalanced(s) && (words > 1 || s == "EOF" || s == "timeout")
}

// firstUnclosed returns the offset of the first bracket or double quote that s does not close, or -1.
func firstUnclosed(s string) int {
	depth, open, quote := 0, -1, -1
	for i := range len(s) {
		switch s[i] {
		case '(', '[', '{':
			if depth++; depth == 1 {
				open = i
			}
		case ')', ']', '}':
			if depth = max(0, depth-1); depth == 0 {
				open = -1
			}
		case '"':
			if quote < 0 {
				quote = i
			} else {
				quote = -1
			}
		}
	}
	if open < 0 || quote >= 0 && quote < open {
		return quote
	}
	return open
}

func isBalanced(s string) bool {
	closers := strings.Count(s, ")") + strings.Count(s, "]") + strings.Count(s, "}")
	return firstUnclosed(s) < 0 && closers <= strings.Count(s, "(")+strings.Count(s, "[")+strings.Count(s, "{")
}

// NamesError reports whether a line has a word that ordinary output seldom has, before any cut.
func NamesError(line string) bool {
	const reach = 240
	line, _, _ = strings.Cut(line[:min(len(line), reach)], "...")
	line = strings.ToLower(line)
	for _, stem := range [...]string{
		"error", "fail", "fatal", "panic", "exception", "timeout", "timed out", "assert", "cannot", "could not", "unable to", "denied", "refused",
		"abort", "crash", "killed", "exit status", "exit code", "segmentation",
	} {
		if strings.Contains(line, stem) {
			return true
		}
	}
	return false
}

// HintsAtError reports whether a line has a word that errors have more often than ordinary output.
func HintsAtError(line string) bool {
	return hints.MatchString(line)
}

var hints = regexp.MustCompile(`(?i)expect|want|invalid|missing|mismatch|not found|no such|undefined|forbidden`)

// ShowsValue reports whether a line is one side of a comparison.
func ShowsValue(line string) bool {
	if line[0] == '-' || line[0] == '+' {
		return true
	}
	label, _, found := strings.Cut(line, ":")
	label, _, _ = strings.Cut(strings.ToLower(label), " ")
	switch label {
	case "expected", "received", "actual", "got", "want", "left", "right", "but":
		return found
	}
	return false
}
