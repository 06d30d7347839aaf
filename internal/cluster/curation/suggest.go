package curation

import (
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
	mostAlternatives, mostLines, longestSuggestion = 30, 4, 2500
	// A line is quoted with few of its words, if that is enough.
	fewWords, manyWords = 20, 60
	// So many of a text's lines are weighed.
	weighedLines = 12
	// A line with fewer letters than this could be of any failure to come.
	fewestLetters = 16
	manyTaken     = 20
)

// Suggest returns a condition that a cluster's own failures meet, and as few of the others as can be. It names the test
// and then the job only where the text does not tell them apart, and quotes values only where nothing else does. Own must not be empty.
func Suggest(own, others []Failure) Condition {
	test := commonGlob(lists.Map(own, func(f Failure) string { return f.Test }))
	suiteTest := commonGlob(lists.Map(own, func(f Failure) string { return f.Suite + "." + f.Test }))
	job := commonGlob(lists.Map(own, func(f Failure) string { return f.Job }))
	tries := lists.AppendNew(nil, Condition{}, Condition{Test: test}, Condition{Test: suiteTest}, Condition{Test: test, Job: job})
	if test != "" && signatureOf(own[0]).Generic {
		tries = tries[1:]
	}
	var best Condition
	var bestScore []int
	for _, c := range tries {
		rivals := others
		if m, err := c.Compile(); err == nil {
			rivals = matching(others, m)
		}
		text := textFor(own, rivals)
		if score := []int{text.taken, text.missed, text.literals}; bestScore == nil || slices.Compare(score, bestScore) < 0 {
			best, bestScore = Condition{strings.Join(text.alternatives, "|"), c.Test, c.Job}, score
		}
		if slices.Max(bestScore) == 0 {
			break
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

// suggestedText is a regular expression, with how well it does.
type suggestedText struct {
	alternatives []string
	// taken counts others' failures that it matches, missed the own that it does not, and literals the alternatives that quote values.
	taken, missed, literals int
}

// textFor has an alternative for each failure that those before it miss. One that would take others' failures is left out, unless all would.
func textFor(own, others []Failure) (t suggestedText) {
	var widest alternative
	left := own
	for tried := 0; len(left) > 0 && tried < mostAlternatives && len(strings.Join(t.alternatives, "|")) < longestSuggestion; tried++ {
		a := alternativeFor(left, others)
		rest := slices.DeleteFunc(slices.Clone(left[1:]), func(f Failure) bool { return a.matches(f.Text) })
		if a.taken > 0 {
			if t.missed += len(left) - len(rest); widest.taken == 0 {
				widest = a
			}
		} else if t.alternatives = append(t.alternatives, a.regexp); a.literal {
			t.literals++
		}
		left = rest
	}
	if t.missed += len(left); len(t.alternatives) == 0 {
		t.alternatives, t.taken = []string{widest.regexp}, widest.taken
	}
	return t
}

type alternative struct {
	regexp  string
	matches func(text string) bool
	// taken counts others' failures that it matches.
	taken   int
	literal bool
}

func (a alternative) among(failures []Failure) []Failure {
	return slices.DeleteFunc(slices.Clone(failures), func(f Failure) bool { return !a.matches(f.Text) })
}

// alternativeFor matches the first of own. It is the loosest that takes none of the others, or else the one that takes the fewest.
func alternativeFor(own, others []Failure) (best alternative) {
	text := own[0].Text
	signature := signatureOf(own[0])
	keep := func(a alternative, rivals []Failure) (done bool) {
		if !a.matches(text) {
			return false
		}
		// Regular expressions are slow, and that it takes many is all there is to know.
		for i := 0; i < len(rivals) && a.taken < manyTaken; i++ {
			if a.matches(rivals[i].Text) {
				a.taken++
			}
		}
		if best.matches == nil || a.taken < best.taken {
			best = a
		}
		return best.taken == 0
	}
	quoted := false
	for _, words := range []int{fewWords, manyWords} {
		q, rivals := quote(stableLines(text, signature, words), own, others)
		if quoted = len(q) > 0; !quoted {
			break
		}
		plain := q.regexp()
		if q.letters() >= fewestLetters && keep(alternative{regexp: plain, matches: q.matches}, rivals) {
			return best
		}
		// The others say all that this says, and more.
		for _, bounded := range []string{"^" + plain + "$", plain + "$", "^" + plain, `\A\s*` + plain, plain + `\s*\z`, `\A\s*` + plain + `\s*\z`, plain} {
			compiled := regexp.MustCompile("(?m)" + bounded)
			if keep(alternative{regexp: bounded, matches: func(text string) bool { return q.matches(text) && compiled.MatchString(text) }}, rivals) {
				return best
			}
		}
	}
	literal := literalText(text)
	if keep(alternative{regexp: literal, matches: regexp.MustCompile(literal).MatchString, literal: quoted}, others); best.matches == nil {
		return alternative{regexp: `\A`, matches: func(string) bool { return true }, taken: len(others)}
	}
	return best
}

// quote begins with the most telling of a failure's lines, and adds lines while others match too. It returns those that still do.
func quote(lines []line, own, others []Failure) (chosen quotation, taken []Failure) {
	for len(chosen) < mostLines && (len(others) > 0 || chosen.letters() < fewestLetters) {
		var best quotation
		var bestScore []int
		for _, l := range lines {
			if len(chosen) == 0 && l.title < lines[0].title || slices.ContainsFunc(chosen, func(c line) bool { return c.number == l.number }) {
				continue
			}
			q := append(slices.Clone(chosen), l)
			slices.SortFunc(q, func(a, b line) int { return a.number - b.number })
			a := alternative{matches: q.matches}
			rivals := a.among(others)
			if score := []int{len(rivals), max(0, fewestLetters-q.letters()), -len(a.among(own))}; best == nil || slices.Compare(score, bestScore) < 0 {
				best, bestScore, taken = q, score, rivals
			}
		}
		if best == nil || len(taken) == len(others) && chosen.letters() >= fewestLetters {
			break
		}
		chosen, others = best, taken
	}
	return chosen, others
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
