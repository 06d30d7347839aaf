package release

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/util/lists"
)

var (
	releaseSaid = regexp.MustCompile(`(?i)\b(release) (v?\d+\.\d+)`)
	branchWord  = regexp.MustCompile(`[\w./-]*\w`)
	// A list of branches follows a preposition, and may have these words in it.
	towards    = regexp.MustCompile(`(?i)\b(?:(?:in|on)?to|on|in|for|against)\s`)
	listFiller = regexp.MustCompile(`(?i)^(?:and|or|the|both|also|as|well|to|branch(?:es)?|releases?|versions?|at|least|maybe|probably)$`)
	excepting  = regexp.MustCompile(`(?i)^(?:not|except)$`)
	affecting  = regexp.MustCompile(`(?i)\baffects?\s`)
	tellsWhen  = regexp.MustCompile(`(?i)\b(?:since|once|after|before|until|introduced|regression)\b`)
)

// targetsOf finds the branches of the backport that is at verb in one of a sentence's clauses, and those that it excepts.
// A bare version counts only where it is said to be the target, as it may be anything's.
func targetsOf(clauses []string, i int, verb []int) (named, excepted []string) {
	before, after, rest := clauses[i][:verb[0]], clauses[i][verb[1]:], strings.Join(clauses[i+1:], "")
	starts := []int{len(after) - len(strings.TrimLeft(after, "seding"))}
	for _, at := range towards.FindAllStringIndex(after, -1) {
		starts = append(starts, at[1])
	}
	for _, start := range starts {
		if named, excepted = listAt(after[start:] + rest); named != nil {
			return named, excepted
		}
	}
	// As in "1.4 needs a backport", "for 1.4 we need a backport" and "a 1.4 backport".
	words := wordsOf(before)
	leads := []string{before, strings.Join(words[max(0, len(words)-1):], "")}
	if at := towards.FindStringIndex(before); at != nil && !tellsWhen.MatchString(before) {
		leads = append(leads, before[at[1]:])
	}
	for _, lead := range leads {
		if named, _ = listAt(lead); named != nil {
			return named, nil
		}
	}
	for at, clause := range clauses {
		if at != i && (negated.MatchString(clause) || picking.MatchString(clause)) || tellsWhen.MatchString(clause) {
			continue
		}
		if affected := affecting.FindStringIndex(clause); affected != nil {
			some, _ := listAt(clause[affected[1]:])
			named = lists.AppendNew(named, some...)
		}
		for _, word := range wordsOf(clause) {
			if v := ParseVersion(word); v.Prefix != "" || v.Suffix == ".x" {
				named = lists.AppendNew(named, branchesNamed(word)...)
			}
		}
	}
	return named, nil
}

func wordsOf(text string) []string {
	return branchWord.FindAllString(releaseSaid.ReplaceAllString(text, "$1-$2"), -1)
}

// listAt reads the branches that a text begins with, as in "1.4 and 1.3, not 1.2".
func listAt(text string) (named, excepted []string) {
	list := &named
	for _, word := range wordsOf(text) {
		if branches := branchesNamed(word); branches != nil {
			*list = lists.AppendNew(*list, branches...)
		} else if excepting.MatchString(word) {
			list = &excepted
		} else if !listFiller.MatchString(word) {
			break
		}
	}
	return named, excepted
}

// branchesNamed reads a word such as release-1.4, 1.4/v1.3 or v1.2.7.
func branchesNamed(word string) (branches []string) {
	names := []string{word}
	if !IsReleaseBranch(word) {
		names = strings.Split(word, "/")
	}
	for _, name := range names {
		if v := ParseVersion(name); LineOf(name) != "" || IsReleaseBranch(name) && digitRun.MatchString(name) {
			branches = lists.AppendNew(branches, name)
		} else if v.Numbered && v.Prefix == "" && v.Suffix == "" {
			branches = lists.AppendNew(branches, v.Line())
		}
	}
	return branches
}

// commandTargets reads a command's arguments up to the first that is no branch. The first branch may have any name.
func commandTargets(args []string) (branches []string) {
	for _, word := range branchWord.FindAllString(strings.Join(args, " "), -1) {
		switch {
		case slices.Contains([]string{"cancel", "to", "and", "please", "pls", "this", "it"}, strings.ToLower(word)):
		case branches == nil || IsReleaseBranch(word) || digitRun.MatchString(word) && strings.ContainsAny(word, "./-_") || word == "main" || word == "master":
			branches = append(branches, word)
		default:
			return branches
		}
	}
	return branches
}
