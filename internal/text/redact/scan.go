package redact

import "strings"

type span struct{ start, end int }

// scan is one search of a text.
type scan struct {
	text  string
	spans []span
	// done is the end of the last secret, and keyEnd that of the last key. Clues before them are passed over.
	done, keyEnd int
	// wordEnd is that of the last word that was tried for a subtest's name.
	wordEnd int
	// programs are the last few known ones in the command that has been read up to commandEnd.
	programs   []string
	commandEnd int
}

// A clue is three bytes or more, in any letter case, at which a rule is worth trying. A rule looks
// a bounded way around it, and further only through a secret that it has found, so a scan takes linear time.
type clue struct {
	text string
	rule func(s *scan, at int)
}

// clues are by the hash of their first three bytes, and hasClue is the same table, small enough to stay in the cache.
var (
	clues   = map[uint32][]clue{}
	hasClue [1 << 14]bool
)

func hashOf(window uint32) uint32 { return (window | 0x202020) << 8 * 0x9e3779b1 >> 18 }

func addClues(rule func(*scan, int), texts ...string) {
	for _, text := range texts {
		hash := hashOf(uint32(text[0])<<16 | uint32(text[1])<<8 | uint32(text[2]))
		clues[hash], hasClue[hash] = append(clues[hash], clue{text, rule}), true
	}
}

func init() {
	addClues((*scan).setting, "pass", "pwd", "_pw", "secret", "token", "key", "cred", "auth", "cookie", "sess", "sig", ".sid", "jwt", "_pat", "psk", "code=", "sonar.login", "art-api")
	addClues((*scan).scheme, "bearer ", "basic ", "bearer_", "basic_")
	addClues((*scan).digest, "digest ")
	addClues((*scan).sqlPassword, "identified ")
	addClues((*scan).address, "://")
	addClues((*scan).oracleAddress, ":thin:", ":oci:", "sqlplus ")
	addClues((*scan).privateKey, "-----begin ")
	addClues((*scan).pipedPassword, "--password-stdin")
	for _, command := range secretCommands {
		addClues(func(s *scan, at int) { s.firstArgument(at + len(command)) }, command)
	}
	for _, hook := range webhooks {
		addClues(func(s *scan, at int) { s.webhook(at + len(hook)) }, hook)
	}
	for _, form := range tokenForms {
		for prefix := range strings.FieldsSeq(form.prefixes) {
			addClues(func(s *scan, at int) { s.token(at, prefix, form) }, prefix)
		}
	}
	for flag := range passwordFlags {
		for _, before := range []string{" ", `"`, "'"} {
			addClues(func(s *scan, at int) { s.flag(at+1, flag) }, before+flag)
		}
	}
}

func (s *scan) run() []span {
	var window uint32
	text := s.text
	for i := range len(text) {
		if window = window<<8 | uint32(text[i]); hasClue[hashOf(window)] {
			s.tryClues(i-2, clues[hashOf(window)])
		}
	}
	for at := strings.IndexByte(text, '@'); at >= 0; at = nextIndex(text, at+1, '@') {
		s.bareAddress(at)
	}
	return s.spans
}

// find returns the secrets in text, and in what so many layers of escapes decode to.
func find(text string, encodings int) []span {
	s := scan{text: text}
	if s.run(); encodings == 0 {
		return s.spans
	}
	if plain := decode(text); len(plain.shifts) > 0 {
		for _, found := range find(plain.text, encodings-1) {
			s.spans = append(s.spans, span{plain.origin(found.start), plain.origin(found.end)})
		}
	}
	return s.spans
}

func (s *scan) tryClues(at int, clues []clue) {
	for _, c := range clues {
		if at >= s.done && hasPrefixFold(s.text[at:], c.text) && !s.subtest(at) {
			c.rule(s, at)
		}
	}
}

// nextIndex is -1 if the text has no such byte from a place on.
func nextIndex(text string, from int, c byte) int {
	if i := strings.IndexByte(text[from:], c); i >= 0 {
		return from + i
	}
	return -1
}

func (s *scan) add(start, end int) {
	if start < end && !isMark(s.text[start:end]) {
		s.spans, s.done = append(s.spans, span{start, end}), max(s.done, end)
	}
}

// at is 0 outside the text.
func (s *scan) at(i int) byte {
	if i < 0 || i >= len(s.text) {
		return 0
	}
	return s.text[i]
}

// skip returns the end of a run of bytes of a set, of which it takes so many at most.
func (s *scan) skip(from int, set *byteSet, most int) int {
	for end := min(len(s.text), from+most); from < end && set[s.text[from]]; {
		from++
	}
	return from
}

// skipBack is skip towards the start.
func (s *scan) skipBack(from int, set *byteSet, most int) int {
	for start := max(0, from-most); from > start && set[s.text[from-1]]; {
		from--
	}
	return from
}

// ahead is up to so many bytes from a place on.
func (s *scan) ahead(from, most int) string {
	return s.text[min(from, len(s.text)):min(from+most, len(s.text))]
}

func (s *scan) wordAt(from int) string { return s.text[from:s.skip(from, letters, longestKey)] }

func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}

type byteSet [256]bool

func setOf(members string) *byteSet {
	var set byteSet
	for i := range len(members) {
		set[members[i]] = true
	}
	return &set
}

func allBut(members string) *byteSet {
	set := setOf(members)
	for i := range set {
		set[i] = !set[i]
	}
	return set
}

// count is the number of bytes of text that are in the set.
func (set *byteSet) count(text string) (n int) {
	for i := range len(text) {
		if set[text[i]] {
			n++
		}
	}
	return n
}

func (set *byteSet) all(text string) bool { return set.count(text) == len(text) }

const (
	lowerCase    = "abcdefghijklmnopqrstuvwxyz"
	upperCase    = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	decimals     = "0123456789"
	alphanumeric = lowerCase + upperCase + decimals
	whiteSpace   = " \t\r\n\x00"
)

var (
	lowers, uppers, digits = setOf(lowerCase), setOf(upperCase), setOf(decimals)
	letters, alphanumerics = setOf(lowerCase + upperCase), setOf(alphanumeric)
	nameBytes              = setOf(alphanumeric + "_-.")
	blanks, spaces         = setOf(" \t"), setOf(whiteSpace)
	quotes                 = setOf("\"'`")
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
