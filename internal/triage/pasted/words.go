package pasted

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zeebo/xxh3"
)

// word is a run of letters, digits and inner underscores, or a runner's mark such as ✕.
// Tools print a test's name as the same words, with other signs between them.
type word struct {
	// key is a hash of it in lower case.
	key      uint64
	from, to int32
	// joined means that no space stands before it, and first that it begins its line.
	joined, first bool
	// tag means that it stands in square brackets of its own, as [sig-node] does and test_x[a] does not.
	tag  bool
	role role
}

// role is what a runner means by a word beside a name.
type role uint8

const (
	plain role = iota
	// aside is a number, a duration or a word such as RUN.
	aside
	passed
	failed
)

var roles = func() map[string]role {
	all := map[string]role{}
	for role, words := range map[role]string{
		aside:  "run running cont pause name test tests it rspec info warning ms s sec seconds time elapsed not rerun flaky attempt",
		passed: "pass passed ok skip skipped xfail xpass ✓ ✔ √ ✅",
		failed: "fail failed failing failure panicked timedout ✕ ✗ ✘ ✖ × ● ❌",
	} {
		for word := range strings.FieldsSeq(words) {
			all[word] = role
		}
	}
	return all
}()

// extensions end a file's name where a report has the module's: test_cart.py is test_cart.
var extensions = map[string]bool{"py": true, "js": true, "jsx": true, "mjs": true, "ts": true, "tsx": true, "go": true, "rb": true, "rs": true, "java": true, "kt": true, "cs": true, "php": true}

// maxTag is the longest tag, in bytes.
const maxTag = 200

func wordsOf(text string) (words []word) {
	joined, first, tagEnd := false, true, 0
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		end := at + size
		if isAlphanumeric(r) {
			if end = strings.IndexFunc(text[at:], func(r rune) bool { return r != '_' && !isAlphanumeric(r) }); end < 0 {
				end = len(text) - at
			}
			end = at + len(strings.TrimRight(text[at:at+end], "_"))
		} else if r < utf8.RuneSelf || roles[text[at:end]] == plain {
			if unicode.IsSpace(r) {
				joined, first = false, first || r == '\n' || r == '\r'
			} else if r == '[' && at >= tagEnd && (len(words) == 0 || int(words[len(words)-1].to) != at && text[at-1] != ')') {
				tagEnd = at + tagLength(text[at:min(len(text), at+maxTag)])
			}
			at = end
			continue
		}
		lower := strings.ToLower(text[at:end])
		w := word{xxh3.HashString(lower), int32(at), int32(end), joined, first, at < tagEnd, roles[lower]}
		switch {
		case isDigit(lower[0]):
			w.role = aside
		case text[at:end] == "ERROR", lower == "ok" && strings.HasSuffix(text[:at], "not "):
			w.role = failed
		}
		if !joined || text[at-1] != '.' || !extensions[lower] {
			words, joined, first = append(words, w), true, false
		}
		at = end
	}
	return words
}

// tagLength is that of the brackets that a text begins with, or 0 if they do not close on their line.
func tagLength(text string) int {
	depth := 0
	for at := 0; at < len(text) && text[at] != '\n'; at++ {
		switch text[at] {
		case '[':
			depth++
		case ']':
			if depth--; depth == 0 {
				return at
			}
		}
	}
	return 0
}

// keysOf are those of the words, with or without the tags.
func keysOf(words []word, tags bool) (keys []uint64) {
	for _, w := range words {
		if tags || !w.tag {
			keys = append(keys, w.key)
		}
	}
	return keys
}
