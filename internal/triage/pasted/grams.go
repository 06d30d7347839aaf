package pasted

import (
	"iter"
)

// gramLetters is how many letters in a row two texts must share for that to mean something. At five bits each they fit one integer.
const gramLetters = 12

// grams yields each run of size letters of a folded text, as an integer. Digits are passed over, since they vary between runs.
func grams(folded string, size int) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		var gram uint64
		letters, mask := 0, uint64(1)<<(5*size)-1
		for i := range len(folded) {
			if c := folded[i]; !isDigit(c) {
				gram = (gram<<5 | uint64(c&31)) & mask
				if letters++; letters >= size && !yield(gram) {
					return
				}
			}
		}
	}
}

// gramSet is a hash table that gives each gram a slot. A long log has millions, for which a map is too slow.
type gramSet struct {
	// slots hold a gram with its top bit set, or 0.
	slots []uint64
	shift int
}

func newGramSet(grams int) gramSet {
	// In a sparse table a gram that is not there mostly meets an empty slot at once.
	width := 12
	for 1<<width < 2*grams || width < 15 && 1<<width < 16*grams {
		width++
	}
	return gramSet{make([]uint64, 1<<width), 64 - width}
}

// find returns a gram's slot, or the empty one that it would take.
func (s gramSet) find(gram uint64) (slot int, found bool) {
	for slot = int(gram * 0x9E3779B97F4A7C15 >> s.shift); s.slots[slot] != 0; slot = (slot + 1) & (len(s.slots) - 1) {
		if s.slots[slot] == gram|1<<63 {
			return slot, true
		}
	}
	return slot, false
}

func (s gramSet) add(gram uint64) (slot int, isNew bool) {
	slot, found := s.find(gram)
	s.slots[slot] = gram | 1<<63
	return slot, !found
}

// lettersOf is a folded text without its digits, and with only the five bits of each letter that a gram has.
func lettersOf(folded string) string {
	letters := make([]byte, 0, len(folded))
	for gram := range grams(folded, 1) {
		letters = append(letters, byte(gram)|'@')
	}
	return string(letters)
}

const (
	// Each gram holds one of the probes that begin at every probeStep'th letter of its text.
	probeLetters = 8
	probeStep    = gramLetters - probeLetters + 1
	probeBits    = 16
)

// probeSet has the hashes of all runs of probeLetters letters in a text. With it, a search for the text's grams
// in another looks at only every probeStep'th place.
type probeSet [1 << probeBits / 64]uint64

func probeAt(letters string, at int) uint64 {
	s := letters[at : at+probeLetters]
	word := uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 | uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
	return word * 0x9E3779B97F4A7C15 >> (64 - probeBits)
}

func newProbeSet(letters string) *probeSet {
	var s probeSet
	for at := 0; at+probeLetters <= len(letters); at++ {
		probe := probeAt(letters, at)
		s[probe/64] |= 1 << (probe % 64)
	}
	return &s
}

// stretches yields the parts of some letters that may have one of the text's grams. No gram is in two. A nil set yields all.
func (s *probeSet) stretches(letters string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if s == nil {
			yield(letters)
			return
		}
		for at := 0; at+probeLetters <= len(letters); at += probeStep {
			if probe := probeAt(letters, at); s[probe/64]&(1<<(probe%64)) != 0 && !yield(letters[max(0, at-probeStep+1):min(len(letters), at+gramLetters)]) {
				return
			}
		}
	}
}
