package cluster

import "strings"

// commonWords say that something failed, and not what or why. With them go the small words of English.
// The set is never written after it is made.
var commonWords = wordSet(`
	the and but was were has have had been being are for from with not out did does didn doesn don isn wasn can cannot could
	this that these those its than then when while until after before within into all any one some too only also very there
	should would must will least most more less greater exactly still never yet due because see above below following details
	test tests testing case spec suite step job build run runs running ran task method function func command cmd process script
	program subprocess thread main class object value values type string int bool boolean float len length size lambda
	fail fails failed failing failure failures error errors err exception panic fatal problem unknown unexpected unexpectedly
	occurred happened wrong bad something went flake flaky marking marked collection setup teardown fixture hook
	assert asserts assertion comparison comparable compare expect expects expected expecting expectation want wanted got get actual
	found received result returned returns return equal equals equality equivalent same differ differs different diff match matches
	matcher mismatch contain contains contained substring element empty true false nil null none undefined zero non where
	strictly deep deeply truthy falsy evaluated expression raise raised raises throw thrown throws called calls call
	success succeed succeeded successful successfully unsuccessful pass passed ready done
	exit exited exits status code signal killed terminated aborted interrupted interrupt cancel canceled cancelled sigkill sigterm
	crashed segmentation fault core dumped execute executed executing execution wrapped finish finished complete completed
	time timed timeout timeouts deadline exceeded context wait waiting waited condition conditions eventually consistently
	reached met satisfied fulfilled hit seconds second minutes milliseconds async callback invoked retry retries attempts attempt grace period
	runtime pointer dereference invalid memory address index range bounds illegal state argument eof recovered
	make makefile npm pytest jest ginkgo junit output stdout stderr log logs message stack trace line file
	mismatched noop anonymous missing rejection warn warning warnings emitted list defined right regular input xct panicked asserting
	unwrap option which identical two strings arrays
`)

var timeOutWords = wordSet(`timed timeout timeouts deadline canceled cancelled within`)

// hashSet is an open-addressed table of word hashes, under half full.
type hashSet [1024]uint32

func wordSet(words string) *hashSet {
	var set hashSet
	for word := range strings.FieldsSeq(words) {
		hash := wordHash(word)
		set[set.slot(hash)] = hash
	}
	return &set
}

func (s *hashSet) slot(hash uint32) uint32 {
	i := hash % uint32(len(s))
	for s[i] != 0 && s[i] != hash {
		i = (i + 1) % uint32(len(s))
	}
	return i
}

func (s *hashSet) has(hash uint32) bool { return s[s.slot(hash)] != 0 }

func isLower(c byte) bool    { return c-'a' < 26 }
func isUpper(c byte) bool    { return c-'A' < 26 }
func isLetter(c byte) bool   { return (c|0x20)-'a' < 26 || c >= 0x80 }
func isDigit(c byte) bool    { return c-'0' < 10 }
func isWordByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' }

// nextWord returns the range of the first word of text at or after from. The parts of camelCase are words.
func nextWord[T string | []byte](text T, from int) (start, end int) {
	start = from
	for start < len(text) && !isLetter(text[start]) {
		start++
	}
	end = start
	for end < len(text) && isUpper(text[end]) {
		end++
	}
	if end-start > 1 && end < len(text) && isLower(text[end]) {
		return start, end - 1 // the HTTP of HTTPError
	}
	for end < len(text) && (isLower(text[end]) || text[end] >= 0x80) {
		end++
	}
	return start, end
}

// isCommon reports whether a word is too short or too usual to tell one failure from another.
func isCommon(word []byte, hash uint32) bool {
	return len(word) < 3 || commonWords.has(hash)
}

func ownWordsIn(masked []byte) (count int) {
	for start, end := nextWord(masked, 0); start < end; start, end = nextWord(masked, end) {
		count += bonus(1, !isCommon(masked[start:end], wordHash(masked[start:end])))
	}
	return count
}

// isDistinctive reports whether masked text has two different words that are not common.
// One is not enough: it is usually the name of a variable.
func isDistinctive(masked []byte) bool {
	var first []byte
	for start, end := nextWord(masked, 0); start < end; start, end = nextWord(masked, end) {
		word := masked[start:end]
		switch {
		case isCommon(word, wordHash(word)):
		case len(word) > 12 && word[0] >= 0xe0: // several characters of a script without spaces
			return true
		case first == nil:
			first = word
		case string(word) != string(first):
			return true
		}
	}
	return false
}
