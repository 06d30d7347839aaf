package search

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/triage/pasted"
	"github.com/flakeline/flakeline/internal/triage/terms"
)

// Hint points out a likely slip in a search. Better is the search that was likely meant, or empty.
type Hint struct{ Problem, Better string }

func (h Hint) String() string {
	if h.Better == "" {
		return h.Problem
	}
	return h.Problem + "; try " + h.Better
}

// otherNames are what other trackers call our filters.
var otherNames = map[string]string{"tag": "label", "tags": "label", "status": "is", "user": "author", "creator": "author", "reporter": "author",
	"by": "author", "assigned": "assignee", "team": "owner", "repository": "repo", "opened": "created", "date": "created"}

// attempted is a filter as people mistype it, with spaces or an equals sign.
var attempted = regexp.MustCompile(`^(-?)([A-Za-z][A-Za-z-]+)( ?[:=] ?)([^:/= ]\S*|"[^"]*")?(?: |$)`)

// hintOf looks for the first slip among a search's tokens.
func hintOf(tokens []string) Hint {
	for at, typed := range tokens {
		rest := strings.Join(tokens[at:], " ")
		instead := func(length int, text string) string {
			return strings.TrimSpace(strings.Join(append(slices.Clone(tokens[:at]), text+strings.TrimSpace(rest[length:])), " "))
		}
		switch typed {
		case "OR":
			return Hint{Problem: "OR was searched as a word: all words must match, and only a filter takes a choice, as in label:bug,flake"}
		case "AND":
			return Hint{"AND was searched as a word: all words must match anyway", instead(len(typed), "")}
		}
		parts := attempted.FindStringSubmatch(rest)
		if parts == nil {
			continue
		}
		name, sign, value := strings.ToLower(parts[2]), parts[3], parts[4]
		// A quoted value may hold spaces.
		if quoted := token.FindString(rest[len(parts[1]+name+sign):]); value != "" && len(quoted) > len(value) {
			value = quoted
		}
		meant, better := filterLike(name), ""
		length := len(parts[1] + name + sign + value)
		if mended := parts[1] + meant + ":" + value; meant != "" && isValid(meant, value) {
			better = instead(length, mended+" ")
		}
		switch {
		case meant == name && sign == ":" && value != "":
		case meant == name && value == "":
			return Hint{Problem: name + ": needs a value, with no space before it"}
		case meant == name && strings.Contains(sign, "="):
			if better != "" {
				return Hint{name + " takes its value after a colon", better}
			}
		case meant == name:
			return Hint{name + ": needs a value, with no space before it", better}
		case better != "" && sign != "=":
			return Hint{parts[2] + ": is no filter", better}
		case sign == ":" && value != "":
			return Hint{fmt.Sprintf("%s: is no filter, so %s was searched as text (the filters are %s)", parts[2], typed, filterNames), withoutOrder(name, instead(length, ""))}
		}
	}
	return Hint{}
}

// withoutOrder offers the rest of a search that was copied from GitHub, where these only arrange the results.
func withoutOrder(name, rest string) string {
	if name == "sort" || name == "in" {
		return rest
	}
	return ""
}

func isValid(name, value string) bool {
	_, err := new(Query).filter(name, value, false)
	return err == nil
}

// filterLike is the filter that a name is, stands for or misspells, or empty.
func filterLike(name string) string {
	if isFilter(name) {
		return name
	}
	for _, known := range filterList {
		if len(known) > 3 && terms.IsTypo(name, known) {
			return known
		}
	}
	return otherNames[name]
}

// UnknownValue points out a label or an owner in a search that no issue has. Known lists a filter's values, the most used first.
func UnknownValue(text string, known func(filter string) []string) Hint {
	tokens := token.FindAllString(curly.Replace(text), -1)
	for at, typed := range tokens {
		name, value, _ := strings.Cut(strings.ToLower(typed), ":")
		if name != "label" && name != "owner" || len(choice.FindAllString(value, 2)) != 1 {
			continue
		}
		value = strings.Trim(value, `"`)
		values := known(name)
		// These are the spellings that the filter takes.
		if name == "owner" && value == "none" || slices.ContainsFunc(values, func(one string) bool {
			one = strings.ToLower(one)
			return one == value || name == "owner" && (one == "@"+value || one == strings.Replace(value, "/", "-", 1))
		}) {
			continue
		}
		hint := Hint{Problem: fmt.Sprintf("no issue has the %s %s", name, value)}
		if like := slices.IndexFunc(values, func(one string) bool { return pasted.HasWord(one, value) || terms.IsTypo(strings.ToLower(one), value) }); like >= 0 {
			tokens[at] = Filter(name, values[like])
			hint.Better = strings.Join(tokens, " ")
		}
		return hint
	}
	return Hint{}
}
