package buildlog

import (
	"iter"
	"slices"
	"strings"
	"unicode"
)

// meaning is what a word says in a log.
type meaning uint8

const (
	// An ownWord is any that is not listed: it says what the line is about.
	ownWord meaning = iota
	// A filler is a small word, or one that any tool says of any failure.
	filler
	// A doubt often tells of something wrong, and a complaint mostly does. A tally counts failures, and a level is how loggers
	// and compilers mark one.
	doubt
	tally
	complaint
	level
	// A calm word opens a line that tells of success or progress, and a warning one that the build may survive.
	calm
	warning
)

var meanings = func() map[string]meaning {
	all := map[string]meaning{}
	for m, words := range map[meaning]string{
		filler: `a an the and or of in on at to for from with by due could is are was were be been has have had it its this that there some one all more
			most any other previous above below following during while out because test tests testing spec specs suite suites case cases example
			examples assertion assertions check checks build builds building command commands process script task tasks job step stage target run runs
			running ran execution compile compilation compiling make npm yarn pnpm rake ninja subcommand subprocess lifecycle status code result
			results summary total passed passing skipped pending ignored risky incomplete found occurred encountered detected generated emitted
			reported finished complete completed done stopped time seconds ms s file files what went traceback recent call last stack trace backtrace
			exit exited exiting non zero returned success succeeded successful package packages project module goal phase processing execute executing
			configuring incomplete continue aborting abort aborted`,
		doubt: `not no never expected expects unexpectedly unknown wrong bad incorrect differ differs diff mismatch mismatched required must should
			violation issue issues conflict conflicts please outdated needs too undefined unsupported unused`,
		complaint: `cannot can't couldn't unable invalid illegal missing unexpected unresolved unrecognized
			unavailable unreachable unauthorized forbidden denied refused rejected exceeded exceeds timeout timed killed oomkilled crashed crash
			corrupt corrupted broken malformed panicked segfault segmentation assert`,
		level:   `error err fatal panic fail failed failure exception critical severe erro`,
		tally:   `errors errored failing fails failures problem problems violations`,
		calm:    `ok pass info debug trace notice downloading downloaded installing installed fetching unpacking setting compiled checking starting created retrying`,
		warning: `warn warning warnings deprecated deprecation note notes hint help`,
	} {
		for word := range strings.FieldsSeq(words) {
			all[word] = m
		}
	}
	return all
}()

// said is what the words of a line mean.
type said struct {
	// opening is the meaning of its first word, or of its logger's level.
	opening meaning
	// strongest is the last of doubt, tally, complaint and level that it has, if any.
	strongest meaning
	// tagged means that a level is set off, as in "error:" or "[ERROR]", and warned that a warning is.
	tagged, warned bool
	// complains means that it has a doubt or a complaint.
	complains bool
	// own counts the plain words that say what went wrong, and names the parts of paths and identifiers.
	own, names int
}

func readWords(text, lower string) (s said) {
	// The words of other scripts are not known, so they are all the line's own.
	for _, r := range text {
		if r > unicode.MaxLatin1 && unicode.IsLetter(r) {
			s.own++
		}
	}
	count := 0
	for w := range wordsOf(lower) {
		if w.inName {
			s.names++
			continue
		}
		m := meanings[lower[w.start:w.end]]
		if count++; count == 1 && s.names == 0 || strings.HasSuffix(lower[:w.start], "level=") {
			s.opening = m
		}
		// A mark is the first word, a capitalised second, in capitals, or before a colon or a bracket. "error = nil" is a dump.
		next := strings.TrimLeft(text[w.end:min(len(text), w.end+8)], " ") + "."
		isSetOff := next[0] != '=' && (count <= 2 && text[w.start] < 'a' || count == 1 || text[w.end-1] < 'a' || strings.IndexByte(":]![", next[0]) >= 0)
		switch m {
		case ownWord:
			s.own += min(1, (w.end-w.start)/3)
		case warning:
			s.warned = s.warned || isSetOff && !s.tagged
		case level, tally:
			s.tagged, s.strongest = s.tagged || m == level && isSetOff, max(s.strongest, m)
		case doubt, complaint:
			if strings.HasSuffix(lower[:w.end], "could not") {
				m = complaint
			}
			s.own, s.complains, s.strongest = s.own+1, true, max(s.strongest, m)
		}
	}
	return s
}

// word is a run of letters in a line.
type word struct {
	start, end int
	// inName means that it is a part of a path, a flag or an identifier, as in error.c, -Werror or on_error.
	inName bool
}

func wordsOf(text string) iter.Seq[word] {
	return func(yield func(word) bool) {
		quoteEnd := 0
		for end := 0; end < len(text); end++ {
			start := end
			for end < len(text) && (isLetter(text[end]) || text[end] == '\'' && end > start && strings.HasPrefix(text[end+1:], "t ")) {
				end++
			}
			if end == start {
				quoteEnd = max(quoteEnd, endOfQuotedName(text, end))
				continue
			}
			joins := func(at, beyond int) bool {
				return at >= 0 && at < len(text) && (isDigit(text[at]) || text[at] == '_' || text[at] == '/' || text[at] == '\\' ||
					(text[at] == '-' || text[at] == '.') && beyond >= 0 && beyond < len(text) && (isLetter(text[beyond]) || beyond < at && text[beyond] == '-'))
			}
			if !yield(word{start, end, start < quoteEnd || joins(start-1, start-2) || joins(end, end+1)}) {
				return
			}
		}
	}
}

// endOfQuotedName is the end of a single word in quotes that begins at an offset, or else 0.
func endOfQuotedName(text string, at int) int {
	if !strings.ContainsRune("'\"`", rune(text[at])) {
		return 0
	}
	if end := at + 1 + strings.IndexAny(text[at+1:], " '\"`"); end > at && text[end] != ' ' {
		return end
	}
	return 0
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
func isDigit(c byte) bool  { return c-'0' < 10 }

// lowerASCII keeps every offset, which strings.ToLower does not.
func lowerASCII(text string) string {
	lower := []byte(text)
	for i, b := range lower {
		if b-'A' < 26 {
			lower[i] = b | 0x20
		}
	}
	return string(lower)
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
