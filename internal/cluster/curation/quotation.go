package curation

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/util/lists"
)

// line is what stays the same of one line of a failure.
type line struct {
	number int
	// pieces come in this order, with anything between.
	pieces []string
	// title and pattern count its words that are in the signature's.
	title, pattern int
}

var (
	word        = regexp.MustCompile(`[\pL\pN_]+`)
	placeholder = regexp.MustCompile(`<[a-z-]+>`)
)

// stableLines lists the lines of a text that its signature quotes, the most telling first.
func stableLines(text string, signature cluster.Signature, mostWords int) (lines []line) {
	wordsIn := func(text string) map[string]bool {
		found := map[string]bool{}
		for _, w := range word.FindAllString(placeholder.ReplaceAllString(text, " "), -1) {
			found[w] = true
		}
		return found
	}
	inPattern, inTitle := wordsIn(signature.Pattern), wordsIn(signature.Title)
	for number, raw := range strings.Split(text, "\n") {
		l := stableLine(raw, inPattern, inTitle, mostWords)
		if l.number = number; l.pattern > 0 && !slices.ContainsFunc(lines, func(other line) bool { return slices.Equal(other.pieces, l.pieces) }) {
			lines = append(lines, l)
		}
	}
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Or(b.title-a.title, b.pattern-a.pattern) })
	return lines[:min(len(lines), weighedLines)]
}

// stableLine keeps the runs of a line's words that are in the pattern, from the first that is in the title.
func stableLine(raw string, inPattern, inTitle map[string]bool, mostWords int) (l line) {
	type run struct{ start, end, words, title int }
	var runs []run
	counted, open := map[string]bool{}, false
	for _, at := range word.FindAllStringIndex(raw, -1) {
		w := raw[at[0]:at[1]]
		if !inPattern[w] {
			open = false
			continue
		}
		if !open || strings.ContainsFunc(raw[runs[len(runs)-1].end:at[0]], unicode.IsControl) {
			runs, open = append(runs, run{start: at[0]}), true
		}
		last := &runs[len(runs)-1]
		if last.end, last.words = at[1], last.words+1; last.words >= mostWords {
			open = false
		}
		if inTitle[w] && !counted[w] {
			last.title++
		}
		counted[w] = true
	}
	// A short word by itself is often a bit of an id or a path.
	runs = slices.DeleteFunc(runs, func(r run) bool { return len(runs) > 1 && r.end-r.start < 4 })
	for _, r := range runs[max(0, slices.IndexFunc(runs, func(r run) bool { return r.title > 0 })):] {
		if l.title += r.title; l.pattern < mostWords || r.title > 0 && l.pattern < 2*mostWords {
			l.pieces, l.pattern = append(l.pieces, raw[r.start:r.end]), l.pattern+r.words
		}
	}
	return l
}

// quotation is some lines of a failure, in their order.
type quotation []line

func (q quotation) regexp() string {
	return strings.Join(lists.Map(q, func(l line) string { return strings.Join(lists.Map(l.pieces, regexp.QuoteMeta), ".*") }), `(?s:.*)`)
}

func (q quotation) letters() (n int) {
	for _, l := range q {
		n += len(strings.Join(l.pieces, ""))
	}
	return n
}

// matches is what its regular expression does, many times quicker.
func (q quotation) matches(text string) bool {
	for _, l := range q {
		end := l.endIn(text)
		if end < 0 {
			return false
		}
		text = text[end:]
	}
	return true
}

// endIn is where the line's first match in a text ends, or -1.
func (l line) endIn(text string) int {
	for from := 0; ; {
		start := strings.Index(text[from:], l.pieces[0])
		if start < 0 {
			return -1
		}
		rest, _, _ := strings.Cut(text[from+start:], "\n")
		from += start + len(rest)
		found := true
		for i := 0; i < len(l.pieces) && found; i++ {
			_, rest, found = strings.Cut(rest, l.pieces[i])
		}
		if found {
			return from - len(rest)
		}
	}
}
