package redact

import (
	"regexp"
	"slices"
	"strings"
)

var (
	testPrefixes = []string{"Test", "Benchmark", "Fuzz", "Example"}
	parentTest   = regexp.MustCompile(`\b(?:` + strings.Join(testPrefixes, "|") + `)\w*/`)
	// plainName is that of a subtest, and no part of a key that happens to hold a slash.
	plainName = regexp.MustCompile(`^[A-Za-z][a-z]{2,}(?:[_-][a-z\d]+|[A-Z][a-z]+)*$`)
	notSpaces = allBut(whiteSpace)
)

// subtest reads the name of a Go subtest around a clue, and reports whether it has secrets. Go writes a space as _, and
// joins the names with a slash. A secret is cut there, so that a child's name still begins with its parent's.
func (s *scan) subtest(at int) bool {
	if at < s.wordEnd {
		return false
	}
	start := s.skipBack(at, notSpaces, longestJudged)
	s.wordEnd = s.skip(at, notSpaces, Reach)
	// Most such words are the paths in a stack trace, which are slow to match.
	word := s.text[start : at+1]
	if !strings.Contains(word, "/") || !slices.ContainsFunc(testPrefixes, func(prefix string) bool { return strings.Contains(word, prefix) }) {
		return false
	}
	parent := parentTest.FindStringIndex(word)
	if parent == nil {
		return false
	}
	from, before := start+parent[1], len(s.spans)
	search := func(from int, text string) {
		for _, spelling := range []string{text, strings.ReplaceAll(text, "_", " ")} {
			inner := scan{text: spelling, wordEnd: len(text)}
			for _, secret := range inner.run() {
				s.addParts(from+secret.start, from+secret.end)
			}
			if len(inner.spans) > 0 {
				return
			}
		}
	}
	search(from, s.text[from:s.wordEnd])
	for name := range strings.SplitSeq(s.text[from:s.wordEnd], "/") {
		search(from, name)
		from += len(name) + 1
	}
	if len(s.spans) == before {
		return false
	}
	s.done = max(s.done, s.wordEnd)
	return true
}

func (s *scan) addParts(start, end int) {
	for i, part := range strings.Split(s.text[start:end], "/") {
		if i == 0 || !plainName.MatchString(part) {
			s.add(start, start+len(part))
		}
		start += len(part) + 1
	}
}
