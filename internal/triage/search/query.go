package search

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flakeline/flakeline/internal/triage/pasted"
	"github.com/flakeline/flakeline/internal/triage/terms"
)

const (
	maxQueryBytes = 2000
	// A longer search is a pasted failure, and so much of it is read for a hint.
	maxPasted = 100_000
	// So many of a title part's trigrams narrow the search. The title itself has the last word.
	maxTrigrams = 12
)

// Error says what is wrong with a query, in words for the person who typed it.
type Error struct{ Hint }

func (e *Error) Error() string { return e.String() }

func errorf(format string, args ...any) error {
	return &Error{Hint{Problem: fmt.Sprintf(format, args...)}}
}

// UnknownState is a tsquery for the issues that are not known to be open or closed.
var UnknownState = quote(valueLexeme("no", "state"))

// Query is a search. An issue must pass its filters, and either match Words or have TitlePart in its title.
type Query struct {
	// Match is a tsquery that every result matches. Words is one too. Either is empty where there is none.
	Match, Words string
	// TitlePart is all of the text that is no filter, folded as a title is.
	TitlePart string
	// Filtered means that it has a filter.
	Filtered bool
	// PullRequests are searched in the place of issues.
	PullRequests bool
	// Repos and NotRepos are in lower case.
	Repos, NotRepos          []string
	Created, Updated, Closed Span
	// Hint is about text that looks like a mistyped filter, and was searched as text.
	Hint Hint

	filters []string
}

var (
	// token is a word, in which quotes may hold spaces.
	token     = regexp.MustCompile(`(?:"[^"]*"|\S)+`)
	qualified = regexp.MustCompile(`^(-?)([A-Za-z][A-Za-z-]+):([^:/].*)$`)
	curly     = strings.NewReplacer("“", `"`, "”", `"`)
)

// Parse reads a query. Its errors are *Error.
func Parse(text string) (Query, error) {
	if len(text) > maxQueryBytes {
		return Query{}, &Error{Hint{fmt.Sprintf("the search is longer than %d bytes", maxQueryBytes), pasted.Phrase(text[:min(len(text), maxPasted)])}}
	}
	tokens := token.FindAllString(curly.Replace(text), -1)
	q := Query{Hint: hintOf(tokens)}
	var free, wanted, unwanted []string
	for _, typed := range tokens {
		if parts := qualified.FindStringSubmatch(typed); parts != nil {
			if taken, err := q.filter(strings.ToLower(parts[2]), parts[3], parts[1] == "-"); err != nil {
				return Query{}, errorf("%s: %s", typed, err)
			} else if taken {
				q.Filtered = true
				continue
			}
		}
		free = append(free, typed)
		switch words := phrase(typed); {
		case words == "":
		case typed[0] == '-' && typed[1] != '-':
			unwanted = append(unwanted, "!"+words)
		default:
			wanted = append(wanted, words)
		}
	}
	q.TitlePart, q.Words = FoldTitle(strings.Join(free, " ")), allOf(append(wanted, unwanted...))
	if number, err := strconv.ParseInt(strings.TrimPrefix(q.TitlePart, "#"), 10, 32); err == nil && number > 0 {
		if q.TitlePart[0] == '#' {
			q.Words = ""
		}
		q.Words = anyOf(quote(numberLexeme(int(number))), q.Words)
	}
	if narrowing := titleTrigrams(q.TitlePart); narrowing != "" {
		q.filters = append(q.filters, anyOf(q.Words, narrowing))
	}
	q.Match = allOf(q.filters)
	return q, nil
}

// Require adds a filter that was not typed.
func (q *Query) Require(name, value string) error {
	_, value, _ = strings.Cut(Filter(name, value), ":")
	if _, err := q.filter(name, value, false); err != nil {
		return errorf("%s: %s", name, err)
	}
	q.Match = allOf(q.filters)
	return nil
}

// phrase matches a token's words in a row, so that a path or a quoted sentence is found whole.
func phrase(typed string) string {
	var lexemes []string
	for at, word := range terms.Words(typed) {
		lexeme := quote(wordLexeme(withSign(typed, at, word)))
		if number := versionNumber(typed, at, word); number != "" && strings.EqualFold(word, "v"+number) {
			lexeme = anyOf(lexeme, quote(wordLexeme(number)))
		}
		lexemes = append(lexemes, lexeme)
	}
	return joined(lexemes, " <-> ")
}

func titleTrigrams(part string) string {
	var spread []string
	all := trigrams(part)
	for at := 0; at < len(all); at += (len(all)-1)/maxTrigrams + 1 {
		spread = append(spread, quote(all[at]))
	}
	return allOf(spread)
}

func allOf(queries []string) string  { return joined(queries, " & ") }
func anyOf(queries ...string) string { return joined(queries, " | ") }

func joined(queries []string, operator string) string {
	queries = slices.DeleteFunc(slices.Clone(queries), func(query string) bool { return query == "" })
	if len(queries) == 0 {
		return ""
	}
	return "(" + strings.Join(queries, operator) + ")"
}
