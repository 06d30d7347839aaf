package verdict

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Wording is the words of a failure, without what is masked. A cluster also holds near matches,
// and one other word can be another fault, so blame compares these.
type Wording struct {
	// message is the message's words, joined. words are those and the innermost frame's, sorted.
	message, key string
	words        []string
}

var (
	// A mask's placeholder, or a part of a name with a letter after a digit, which is most likely random.
	unworded = regexp.MustCompile(`<[a-z-]+>|[0-9A-Za-z]*[0-9][A-Za-z][0-9A-Za-z]*`)
	// A name or a path is one word.
	wordPattern = regexp.MustCompile(`[\pL\pM\pN_./-]+`)
)

// WordingOf reads a signature's pattern.
func WordingOf(pattern string) *Wording {
	message, frames, _ := strings.Cut("\n"+pattern, "\n  at ")
	innermost, _, _ := strings.Cut(frames, "\n")
	words := wordsOf(message + "\n" + innermost)
	return &Wording{strings.Join(wordsOf(message), " "), strings.Join(words, " "), words}
}

func wordsOf(text string) (words []string) {
	repeats := map[string]int{}
	for _, word := range wordPattern.FindAllString(unworded.ReplaceAllString(text, ""), -1) {
		letters := strings.Map(func(r rune) rune {
			if !unicode.IsLetter(r) {
				return -1
			}
			return unicode.ToLower(r)
		}, word)
		if letters != "" {
			// A second "not" is a word of its own.
			words = append(words, letters+strconv.Itoa(repeats[letters]))
			repeats[letters]++
		}
	}
	slices.Sort(words)
	return words
}

func (w *Wording) has(word string) bool {
	_, found := slices.BinarySearch(w.words, word)
	return found
}

// sameMessage is for failures of different tests, whose frames differ anyway.
func sameMessage(a, b *Wording) bool { return a == nil || b == nil || a.message == b.message }

// variety is how the words of one cause are known to vary, as with the name of a random node.
type variety struct {
	// wordings counts the distinct ones, and uses those that have each word.
	wordings int
	uses     map[string]int
	// mostNovel is the most words that any wording has to itself.
	mostNovel int
}

// varietyOf learns from what was nobody's own fault, where there is any. Otherwise faults that are
// each one word off a flake would teach that the word varies.
func varietyOf(sightings []*Sighting) variety {
	if sure := those(sightings, (*Sighting).isNobodysFault); len(sure) > 0 {
		sightings = sure
	}
	distinct, runs := map[string]*Wording{}, 0
	for _, seen := range sightings {
		if seen.Wording != nil {
			distinct[seen.Wording.key] = seen.Wording
			runs++
		}
	}
	// Two wordings that recur are two causes, and no sign of a third.
	if len(distinct) < 2 || len(distinct) == 2 && runs > 2 {
		return variety{}
	}
	v := variety{wordings: len(distinct), uses: map[string]int{}}
	for _, wording := range distinct {
		for _, word := range wording.words {
			v.uses[word]++
		}
	}
	for _, wording := range distinct {
		v.mostNovel = max(v.mostNovel, v.count(wording, 1))
	}
	return v
}

// count is how many of a wording's words have a number of uses.
func (v variety) count(w *Wording, uses int) (n int) {
	for _, word := range w.words {
		if v.uses[word] == uses {
			n++
		}
	}
	return n
}

// allows reports whether a suspect differs from a sighting only where the cause is known to vary.
func (v variety) allows(suspect, seen *Wording) bool {
	if suspect == nil || seen == nil || suspect.key == seen.key {
		return true
	}
	if v.wordings == 0 || v.count(suspect, 0) > v.mostNovel || v.count(seen, 0) > v.mostNovel {
		return false
	}
	for _, word := range seen.words {
		if 2*v.uses[word] > v.wordings && !suspect.has(word) {
			return false
		}
	}
	// A word never seen may only take the place of one that varies.
	return v.count(suspect, 0) == 0 || len(suspect.words) <= len(seen.words)
}
