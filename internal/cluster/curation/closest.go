package curation

import (
	"strings"
	"unicode"
)

// Closest returns the index of the pattern that shares the most words with a new one, the earliest
// on a tie. It decides which side of a person's split a new variant belongs to, where the algorithm
// itself sees no difference.
func Closest(pattern string, candidates []string) int {
	own := wordsOf(pattern)
	best, bestShare := 0, 0.0
	for i, candidate := range candidates {
		other, shared := wordsOf(candidate), 0
		for word := range other {
			if own[word] {
				shared++
			}
		}
		if share := float64(shared) / float64(max(1, len(own)+len(other)-shared)); share > bestShare {
			best, bestShare = i, share
		}
	}
	return best
}

func wordsOf(text string) map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		words[word] = true
	}
	return words
}
