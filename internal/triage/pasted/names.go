package pasted

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/util/lists"
)

// Test is one spelling of a test. Shown is the name that pages show.
type Test struct {
	ID                        int32
	Suite, Name, Place, Shown string
}

// Names finds tests in texts. Any number of goroutines may use it.
//
// A name is its own words, which every tool prints in a row, and the words of its class, file or tags, which tools
// print before or after those, or leave out. So "Cart#adds", "adds (shop.Cart)" and "Cart > adds() FAILED" are one test.
type Names struct {
	tests []Test
	// byWords has the tests by a hash of their own words, and those with parameters or subtests also by their function.
	byWords map[uint64][]entry
	// longest is the most words of a name that begins with a word.
	longest map[uint64]int
}

type entry struct {
	test         int32
	functionOnly bool
}

// NewNames indexes tests.
func NewNames(tests []Test) *Names {
	n := &Names{tests, map[uint64][]entry{}, map[uint64]int{}}
	for at, test := range tests {
		_, own, _, isCode := splitName(test.Name)
		keys := keysOf(wordsOf(own), false)
		if len(keys) == 0 {
			continue
		}
		var hash uint64
		for _, key := range keys {
			hash = then(hash, key)
		}
		n.byWords[hash], n.longest[keys[0]] = append(n.byWords[hash], entry{test: int32(at)}), max(n.longest[keys[0]], len(keys))
		if function := then(0, keys[0]); isCode && len(keys) > 1 {
			n.byWords[function] = append(n.byWords[function], entry{int32(at), true})
		}
	}
	return n
}

func then(hash, key uint64) uint64 { return (hash<<23|hash>>41)*0x9E3779B97F4A7C15 + key }

var (
	// unittestName is test_adds (shop.Cart).
	unittestName = regexp.MustCompile(`^(\w+) \(([\w.]+)\)$`)
	fileAndName  = regexp.MustCompile(`\.\w+::`)
)

// splitName parts a name into its own words and what qualifies them. A name in code is an identifier, with any parameters or subtests.
func splitName(name string) (before, own, after string, isCode bool) {
	if strings.HasSuffix(name, ")") {
		if parts := unittestName.FindStringSubmatch(name); parts != nil {
			return "", parts[1], parts[2], true
		}
	}
	head := name
	if at := strings.IndexAny(name, "[("); at >= 0 {
		head = name[:at]
	}
	if head == "" || strings.Contains(head, " ") {
		return "", name, "", false
	}
	// What follows the first slash of TestAdds/v1.2 is a subtest, whatever signs it has.
	if top, _, _ := strings.Cut(head, "/"); strings.Contains(head, "::") && fileAndName.MatchString(head) || strings.ContainsAny(top, ".:#") {
		if dot := strings.LastIndexByte(head, '.'); dot >= 0 && extensions[head[dot+1:]] {
			head = head[:dot]
		}
		cut := strings.LastIndexAny(head, ".:#") + 1
		return name[:cut], name[cut:], "", true
	}
	return "", name, "", true
}

// qualifiers are the words that tell a test from others with the same own words.
type qualifiers struct {
	// before are in the order in which tools print them. all and tags are sorted sets.
	before, all, tags []uint64
}

func qualifiersOf(test Test) qualifiers {
	before, own, after, _ := splitName(test.Name)
	q := qualifiers{before: keysOf(wordsOf(test.Suite+" "+before), true)}
	q.tags = lists.SortedSet(keysOf(slices.DeleteFunc(wordsOf(own), func(w word) bool { return !w.tag }), true))
	q.all = lists.SortedSet(slices.Concat(q.before, q.tags, keysOf(wordsOf(after+" "+test.Place), true)))
	return q
}

// Fragment is a part of a name, such as a class, a file, or the last of Jest's titles.
type Fragment struct {
	keys    []uint64
	longest string
}

// FragmentOf leaves out what a runner prints around a name. It reports false if that leaves too little.
func FragmentOf(text string) (Fragment, bool) {
	// After a dash pytest prints the error, and a name that was cut ends in half a word.
	text, _, _ = strings.Cut(text, " - ")
	uncut := strings.TrimRight(text, ".…")
	words := wordsOf(uncut)
	if len(text)-len(uncut) > 1 && len(words) > 0 && int(words[len(words)-1].to) == len(uncut) {
		words = words[:len(words)-1]
	}
	isNamePart := func(at int) bool {
		inPath := at+1 < len(words) && words[at+1].joined && words[at].role == aside && !isDigit(text[words[at].from])
		return !words[at].tag && (words[at].role == plain || inPath)
	}
	from, to := 0, len(words)
	for from < to && !isNamePart(from) {
		from++
	}
	for from < to && !isNamePart(to-1) {
		to--
	}
	var f Fragment
	for _, w := range words[from:to] {
		if !w.tag && int(w.to-w.from) > len(f.longest) {
			f.longest = strings.ToLower(text[w.from:w.to])
		}
	}
	f.keys = keysOf(words[from:to], false)
	return f, len(f.keys) > 1 || len(f.keys) == 1 && (isIdentifier(text[words[from].from:words[from].to]) ||
		slices.ContainsFunc(words, func(w word) bool { return w.role >= passed }) && len(f.longest) > 3)
}

// In reports whether some parts of a name, in lower case, have the fragment's words in a row.
func (f Fragment) In(parts ...string) bool {
	if !slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(part, f.longest) }) {
		return false
	}
	keys := keysOf(wordsOf(strings.Join(parts, " ")), false)
	for at := 0; at+len(f.keys) <= len(keys); at++ {
		if slices.Equal(keys[at:at+len(f.keys)], f.keys) {
			return true
		}
	}
	return false
}

// isIdentifier reports whether a word is none of ordinary language: test_adds or addsAnItem.
func isIdentifier(word string) bool {
	return strings.Contains(word, "_") || word[1:] != strings.ToLower(word[1:]) && word != strings.ToUpper(word)
}
