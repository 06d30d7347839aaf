package search

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/flakeline/flakeline/internal/ci"
)

const filterNames = "label, is, state, reason, owner, author, assignee, commenter, milestone, no, has, repo, created, updated, closed"

var (
	filterList = strings.Split(filterNames, ", ")
	// choice is one of several values with commas between.
	choice = regexp.MustCompile(`"[^"]*"|[^,]+`)
)

func isFilter(name string) bool { return slices.Contains(filterList, name) || name == "type" }

// Filter writes name:value so that Parse reads the whole value as one.
func Filter(name, value string) string {
	if strings.ContainsFunc(value, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,"“”`, r) }) {
		value = `"` + noQuotes.Replace(value) + `"`
	}
	return name + ":" + value
}

// filter takes in name:value, if name is that of a filter.
func (q *Query) filter(name, value string, negated bool) (taken bool, err error) {
	if !isFilter(name) {
		return false, nil
	}
	if strings.Count(value, `"`)%2 == 1 {
		return true, errors.New("its quote is not closed")
	}
	var lexemes []string
	choices := choice.FindAllString(value, -1)
	for _, one := range choices {
		one = strings.ToLower(strings.Trim(one, `"`))
		if name == "owner" && one != "" {
			lexemes = append(lexemes, ownerQuery(one))
			continue
		}
		lexeme, err := q.filterValue(name, one, negated)
		if err != nil {
			return true, err
		}
		if lexeme != "" {
			lexemes = append(lexemes, quote(lexeme))
		}
	}
	switch {
	case len(choices) == 0:
		return true, errors.New("it needs a value")
	case len(choices) > 1 && len(lexemes) < len(choices) && name != "repo":
		return true, errors.New("it takes one value")
	case len(lexemes) > 0 && negated:
		q.filters = append(q.filters, "!"+anyOf(lexemes...))
	case len(lexemes) > 0:
		q.filters = append(q.filters, anyOf(lexemes...))
	}
	return true, nil
}

// ownerQuery takes an owner as the Owners page spells it, as its label does, or a login without its @.
func ownerQuery(owner string) string {
	if owner == "none" {
		return quote(valueLexeme("no", "owner"))
	}
	return anyOf(quote(valueLexeme("owner", owner)), quote(valueLexeme("owner", "@"+owner)), quote(valueLexeme("owner", strings.Replace(owner, "/", "-", 1))))
}

// filterValue returns the lexeme that a value asks for, or sets a field of the query.
func (q *Query) filterValue(name, value string, negated bool) (lexeme string, err error) {
	if value == "" {
		return "", errors.New("it needs a value")
	}
	switch name {
	case "is", "state", "type":
		switch value {
		case "open":
			return openLexeme, nil
		case "closed":
			return valueLexeme("state", value), nil
		case "unknown":
			return valueLexeme("no", "state"), nil
		case "issue", "pr", "pull-request":
			q.PullRequests = (value != "issue") != negated
			return "", nil
		}
		return "", errors.New("write is:open, is:closed, is:unknown, is:issue or is:pr")
	case "no", "has":
		if value = strings.TrimSuffix(value, "s"); !slices.Contains([]string{"label", "assignee", "milestone", "owner"}, value) {
			return "", fmt.Errorf("write %[1]s:label, %[1]s:assignee, %[1]s:milestone or %[1]s:owner", name)
		}
	case "reason":
		if value = strings.NewReplacer(" ", "_", "-", "_").Replace(value); !slices.Contains([]string{"completed", "not_planned", "duplicate", "reopened"}, value) {
			return "", errors.New("the reasons are completed, not_planned, duplicate and reopened")
		}
	case "author", "assignee", "commenter":
		if value == "@me" {
			return "", errors.New("nobody is signed in here, so write a login")
		}
		if app, isApp := strings.CutPrefix(value, "app/"); isApp {
			value = app + "[bot]"
		}
		if value = strings.TrimPrefix(value, "@"); value == "*" {
			name, value = "has", name
		}
	case "repo":
		if !ci.IsRepoName(value) {
			return "", errors.New("write repo:OWNER/REPO")
		}
		if negated {
			q.NotRepos = append(q.NotRepos, value)
		} else {
			q.Repos = append(q.Repos, value)
		}
		return "", nil
	case "created", "updated", "closed":
		if negated {
			return "", errors.New("a date cannot be left out with a minus: use < or >")
		}
		return "", map[string]*Span{"created": &q.Created, "updated": &q.Updated, "closed": &q.Closed}[name].narrow(value)
	}
	return valueLexeme(name, value), nil
}

// Span is the times from From, inclusive, until Until, exclusive. A zero end is open.
type Span struct{ From, Until time.Time }

// narrow takes in 2024-03-20, >=2024-03, <2024 or 2024-01-01..2024-06-30.
func (s *Span) narrow(value string) error {
	date := strings.TrimLeft(value, "<>=")
	operator := value[:len(value)-len(date)]
	first, last, isRange := strings.Cut(date, "..")
	if !isRange {
		last = first
	}
	start, startOK := periodOf(first)
	end, endOK := periodOf(last)
	span, known := map[string]Span{
		"": {start.From, end.Until}, ">": {From: end.Until}, ">=": {From: start.From}, "<": {Until: start.From}, "<=": {Until: end.Until},
	}[operator]
	switch {
	case !startOK || !endOK || !known || isRange && operator != "":
		return errors.New("write a date as 2024-03-20, >=2024-03-20 or 2024-01-01..2024-03-20")
	case !span.Until.IsZero() && !span.From.Before(span.Until):
		return errors.New("it ends before it begins")
	}
	if span.From.After(s.From) {
		s.From = span.From
	}
	if s.Until.IsZero() || !span.Until.IsZero() && span.Until.Before(s.Until) {
		s.Until = span.Until
	}
	return nil
}

// periodOf is the year, month, day or second that a date names, in UTC unless it has an offset.
func periodOf(date string) (period Span, ok bool) {
	for layout, length := range map[string][3]int{"2006": {1, 0, 0}, "2006-1": {0, 1, 0}, "2006-1-2": {0, 0, 1}} {
		if t, err := time.Parse(layout, date); err == nil {
			return Span{t, t.AddDate(length[0], length[1], length[2])}, true
		}
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05"} {
		if t, err := time.Parse(layout, strings.ToUpper(date)); err == nil {
			return Span{t, t.Add(time.Second)}, true
		}
	}
	return Span{}, date == "*"
}
