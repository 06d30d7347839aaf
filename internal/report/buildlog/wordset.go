package buildlog

import "strings"

// wordSet finds any of some lower-case words, of three bytes or more, in one pass over a text of any case.
type wordSet struct {
	starts  trigrams
	byStart map[uint32][]string
}

// foldCase also merges some punctuation, which only makes a false match possible.
func foldCase(b byte) uint32 { return uint32(b | 0x20) }

func newWordSet(words []string) *wordSet {
	set := &wordSet{byStart: map[uint32][]string{}}
	for _, word := range words {
		start := foldCase(word[0])<<16 | foldCase(word[1])<<8 | foldCase(word[2])
		index, bit := trigramBit(start)
		set.starts[index] |= bit
		set.byStart[start] = append(set.byStart[start], word)
	}
	return set
}

// anyIn is false only if text holds none of the words.
func (set *wordSet) anyIn(text string) bool {
	var window uint32
	for i := range len(text) {
		window = (window<<8 | foldCase(text[i])) & 0xffffff
		if index, bit := trigramBit(window); set.starts[index]&bit == 0 {
			continue
		}
		for _, word := range set.byStart[window] {
			if rest := text[i-2:]; len(rest) >= len(word) && strings.EqualFold(rest[:len(word)], word) {
				return true
			}
		}
	}
	return false
}

// trigrams is a set, by hash, of three bytes in a row.
type trigrams [128]uint64

// trigramBit is where the last three bytes of window go: the top 13 bits of a multiplicative hash.
func trigramBit(window uint32) (word uint32, bit uint64) {
	hash := (window << 8) * 0x9e3779b1 >> 19
	return hash / 64, 1 << (hash % 64)
}
