package curation

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/cluster"
	"github.com/flakeline/flakeline/internal/util/lists"
)

const (
	// A suggestion is for a person to read and edit, and has to fit in an address.
	mostAlternatives, mostLines, mostWords, longestSuggestion = 25, 4, 20, 3000
	// So many of a text's lines are weighed.
	weighedLines = 12
	// A line with fewer letters than this could be of any failure to come.
	fewestLetters = 16
)

// Suggest returns a condition that a cluster's own failures meet, and as few of the others as can be.
// It names the test and then the job only where the text does not tell them apart. Own must not be empty.
func Suggest(own, others []Failure) Condition {
	var best Condition
	fewest := -1
	test := commonGlob(lists.Map(own, func(f Failure) string { return f.Test }))
	suiteTest := commonGlob(lists.Map(own, func(f Failure) string { return f.Suite + "." + f.Test }))
	job := commonGlob(lists.Map(own, func(f Failure) string { return f.Job }))
	tries := []Condition{{}, {Test: test}, {Test: suiteTest}, {Test: test, Job: job}}
	if test != "" && signatureOf(own[0]).Generic {
		tries = tries[1:]
	}
	for _, c := range slices.Compact(tries) {
		if m, err := c.Compile(); err == nil {
			c.Text = textFor(own, matching(others, m))
		} else {
			c.Text = textFor(own, others)
		}
		m, _ := c.Compile() // All of it is quoted.
		if mistakes := len(matching(others, m)) + len(own) - len(matching(own, m)); fewest < 0 || mistakes < fewest {
			if best, fewest = c, mistakes; fewest == 0 {
				break
			}
		}
	}
	return best
}

func signatureOf(f Failure) cluster.Signature {
	return cluster.Sign(ci.TestFamily(f.Suite, f.Test), f.Text)
}

func matching(failures []Failure, m Matcher) []Failure {
	return slices.DeleteFunc(slices.Clone(failures), func(f Failure) bool { return !m.Matches(f) })
}

// commonGlob keeps the start and the end that the names share. It is empty if that is next to nothing.
func commonGlob(names []string) string {
	start, end := []rune(names[0]), []rune(names[0])
	shortest, same := len(start), true
	for _, name := range names {
		for !strings.HasPrefix(name, string(start)) {
			start = start[:len(start)-1]
		}
		for !strings.HasSuffix(name, string(end)) {
			end = end[1:]
		}
		shortest, same = min(shortest, utf8.RuneCountInString(name)), same && name == names[0]
	}
	if same {
		return names[0]
	}
	end = end[max(0, len(start)+len(end)-shortest):]
	if len(start)+len(end) < fewestLetters/2 {
		return ""
	}
	return string(start) + "*" + string(end)
}

// textFor has an alternative for each failure that those before it miss.
func textFor(own, others []Failure) string {
	var alternatives []string
	for left := own; len(left) > 0 && len(alternatives) < mostAlternatives; {
		text := alternativeFor(left, others)
		if len(alternatives) > 0 && len(strings.Join(alternatives, "|"))+len(text) > longestSuggestion {
			break
		}
		alternatives = append(alternatives, text)
		matcher := regexp.MustCompile("(?m)" + text)
		left = slices.DeleteFunc(slices.Clone(left[1:]), func(f Failure) bool { return matcher.MatchString(f.Text) })
	}
	return strings.Join(alternatives, "|")
}

// alternativeFor matches the first of own. It begins with that failure's most telling line, and adds lines while others match too.
func alternativeFor(own, others []Failure) string {
	text := own[0].Text
	lines := stableLines(text, signatureOf(own[0]))
	if len(lines) == 0 {
		return literalText(text)
	}
	var chosen quotation
	for len(chosen) < mostLines {
		var best quotation
		var bestOthers []Failure
		var bestScore [3]int
		for _, l := range lines {
			if slices.ContainsFunc(chosen, func(c line) bool { return c.number == l.number }) {
				continue
			}
			q := append(slices.Clone(chosen), l)
			slices.SortFunc(q, func(a, b line) int { return a.number - b.number })
			taken := q.matching(others)
			score := [3]int{len(taken), max(0, fewestLetters-q.letters()), -len(q.matching(own))}
			if len(chosen) == 0 && l.title < lines[0].title {
				continue
			}
			if best == nil || slices.Compare(score[:], bestScore[:]) < 0 {
				best, bestOthers, bestScore = q, taken, score
			}
		}
		if best == nil || len(chosen) > 0 && len(bestOthers) == len(others) && chosen.letters() >= fewestLetters {
			break
		}
		chosen, others = best, bestOthers
	}
	// What is left says all that this says, and more, or has other values.
	plain := chosen.regexp()
	if len(others) > 0 || chosen.letters() < fewestLetters {
		for _, bounded := range []string{"^" + plain + "$", plain + "$", "^" + plain, `\A\s*` + plain, plain + `\s*\z`, `\A\s*` + plain + `\s*\z`, literalText(text)} {
			m := Matcher{text: regexp.MustCompile("(?m)" + bounded)}
			if m.MatchesText(text) && len(matching(others, m)) == 0 {
				return bounded
			}
		}
	}
	return plain
}

var digits = regexp.MustCompile(`[0-9]+`)

// literalText matches a text by its start, or a short one as a whole, whatever its numbers.
func literalText(text string) string {
	const longest = 200
	start, end := []rune(strings.TrimSpace(text)), `\s*\z`
	if len(start) == 0 {
		return `\A\s*\z`
	} else if len(start) > longest {
		start, end = start[:longest], ""
	}
	fields := lists.Map(strings.FieldsFunc(string(start), isGap), func(field string) string { return digits.ReplaceAllString(regexp.QuoteMeta(field), `\d+`) })
	if strings.ContainsFunc(text, func(r rune) bool { return isGap(r) && !strings.ContainsRune(" \t\n\r\f", r) }) {
		return `\A\W*` + strings.Join(fields, `\W+`)
	}
	return `\A\s*` + strings.Join(fields, `\s+`) + end
}

func isGap(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }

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
func stableLines(text string, signature cluster.Signature) (lines []line) {
	wordsIn := func(text string) map[string]bool {
		found := map[string]bool{}
		for _, w := range word.FindAllString(placeholder.ReplaceAllString(text, " "), -1) {
			found[w] = true
		}
		return found
	}
	inPattern, inTitle := wordsIn(signature.Pattern), wordsIn(signature.Title)
	for number, raw := range strings.Split(text, "\n") {
		l := stableLine(raw, inPattern, inTitle)
		if l.number = number; l.pattern > 0 && !slices.ContainsFunc(lines, func(other line) bool { return slices.Equal(other.pieces, l.pieces) }) {
			lines = append(lines, l)
		}
	}
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Or(b.title-a.title, b.pattern-a.pattern) })
	return lines[:min(len(lines), weighedLines)]
}

// stableLine keeps the runs of a line's words that are in the pattern, from the first that is in the title.
func stableLine(raw string, inPattern, inTitle map[string]bool) (l line) {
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

// matching looks for the pieces first, which is many times quicker than the regular expression.
func (q quotation) matching(failures []Failure) (found []Failure) {
	matcher := regexp.MustCompile(q.regexp())
	for _, f := range failures {
		if !slices.ContainsFunc(q, func(l line) bool {
			return slices.ContainsFunc(l.pieces, func(piece string) bool { return !strings.Contains(f.Text, piece) })
		}) && matcher.MatchString(f.Text) {
			found = append(found, f)
		}
	}
	return found
}
