package cluster

import (
	"bytes"
	"regexp"
	"slices"
)

// guarded is a regular expression with words in lower case, one of which stands in each match. Most lines have none,
// and to look for them takes a twentieth of the time.
type guarded struct {
	*regexp.Regexp
	words []string
}

func guard(expression string, words ...string) guarded {
	return guarded{regexp.MustCompile(expression), words}
}

func (g guarded) mayMatch(text []byte) bool {
	lower := bytes.ToLower(text)
	return slices.ContainsFunc(g.words, func(word string) bool { return bytes.Contains(lower, []byte(word)) })
}

func (g guarded) matches(text []byte) bool { return g.mayMatch(text) && g.Match(text) }
