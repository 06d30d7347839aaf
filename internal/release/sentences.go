package release

import (
	"regexp"
	"slices"
	"strings"
)

// backportIntent is whether a sentence asks for a backport or declines one. No branches means any branch.
type backportIntent struct {
	wanted   bool
	branches []string
}

const (
	negation = `(?:\b(?:no|not|never|nobody|cannot|dont|wont)|n['’]t)\b`
	// Only such words may stand between a negation and the backport that it refuses.
	needing = `(?:needs?|needed|ha(?:ve|s)|wants?|plan(?:s|ning)?|intend|going|worth|necessary|requires?|required|should|must|will|think|believe|see|why|reason|point|` +
		`bother|longer|really|even|to|be|get|an?|any|the|for|in|of|we|you|it|it['’]s|is|this|that|fix|change|PR)`
)

var (
	clauseStart = regexp.MustCompile(`(?i)[,(—]|\s[-–]\s|\s(?:so|because|since|once|if|unless|whether|(?:al)?though|when|while|after|before|until|otherwise|which|` +
		`and (?:I|we|it|this|that|you|needs?|should|must|please|will|no|do|don['’]t))\b`)
	wanting     = regexp.MustCompile(`(?i)\b(?:needs?|needed|should|must|ha(?:ve|s) to|ought|please|pls|let['’]?s|let us|(?:can|could|would|will) you|worth|requires?|required|wants?|remember)\b`)
	promising   = regexp.MustCompile(`(?i)\b(?:I['’]?ll|we['’]ll|will|going to)\b`)
	wantedAfter = regexp.MustCompile(`(?i)\b(?:needed|required|necessary|should be (?:done|made|opened))\b`)
	pleading    = regexp.MustCompile(`(?i)^\W*(?:please|pls)\W*$|\b(?:please|pls)\W*$`)
	negated     = regexp.MustCompile(`(?i)` + negation)
	lastNegated = regexp.MustCompile(`(?i)` + negation + `\s*$`)
	// These two go with the words before the backport, and refusedAfter with those after it.
	governed     = regexp.MustCompile(`(?i)` + negation + `(?:\s+` + needing + `)*\s*$`)
	willing      = regexp.MustCompile(`(?i)\b(?:needs?|needn|should\w*|must\w*|will|won['’]?t|do|don['’]?t|ha(?:ve|s) to|let['’]?s|going|wants?|plan\w*|intend|worth|necessary|requires?|reason|point|decided|please)\b`)
	refusedAfter = regexp.MustCompile(`(?i)\bunnecessary\b|` + negation + `(?: (?:be|really|longer))* (?:needed|necessary|required|wanted|planned|worth)\b`)
	onlyForNow   = regexp.MustCompile(`(?i)\b(?:cleanly|automatically|easily|yet|today|myself|without)\b|^\s*(?:until|before)\b`)

	onlyWonders = regexp.MustCompile(`(?i)^\W*(?:@[\w-]+\W+)*(?:do|does|did|should|shall|is|are|was|why|how|which|what)\b.*\?`)
	doubting    = regexp.MustCompile(`(?i)\b(?:not sure|unsure|wonder\w*)\b`)
	condition   = regexp.MustCompile(`(?i)^\W*(?:if|unless|whether)\b`)
	courtesy    = regexp.MustCompile(`(?i)^\W*if (?:at all )?(?:possible|you\b|(?:\S+ ){0,3}(?:ok|okay|fine|time|possible|merged|merges|lands|accepted|approved)\b)`)
	reminder    = regexp.MustCompile(`(?i)\b(?:do not|don['’]?t|not) forget\b`)
	aboutOther  = regexp.MustCompile(`(?i)` + pick + `\w* (?:of )?#\d|#\d+ (?:\w+ ){0,4}` + pick)
)

// intentsIn judges each clause that speaks of a backport by its own words.
func intentsIn(sentence string) (wishes []backportIntent) {
	if onlyWonders.MatchString(sentence) {
		return nil
	}
	clauses := clausesOf(reminder.ReplaceAllString(plainText(sentence), "remember"))
	// A condition leaves the matter open, unless it is mere courtesy.
	proviso := slices.IndexFunc(clauses, func(c string) bool { return condition.MatchString(c) && !courtesy.MatchString(c) })
	pleads := slices.ContainsFunc(clauses, pleading.MatchString)
	for i, clause := range clauses {
		verb := picking.FindStringIndex(clause)
		if verb == nil || condition.MatchString(clause) || aboutOther.MatchString(clause) || doubting.MatchString(clause[:verb[0]]) {
			continue
		}
		before, after := clause[:verb[0]], clause[verb[1]:]
		named, excepted := targetsOf(clauses, i, verb)
		switch {
		case refuses(before, after):
			if proviso < 0 && !onlyForNow.MatchString(after) && (i+1 == len(clauses) || !onlyForNow.MatchString(clauses[i+1])) {
				wishes = append(wishes, backportIntent{false, named})
			}
		case proviso >= 0 && proviso < i && !strings.Contains(strings.ToLower(clause), "please"):
		case affirms(wanting, before), proviso < 0 && affirms(promising, before), !negated.MatchString(before) && (pleads || affirms(wantedAfter, after)):
			if wishes = append(wishes, backportIntent{true, named}); len(excepted) > 0 {
				wishes = append(wishes, backportIntent{false, excepted})
			}
		}
	}
	return wishes
}

// clausesOf cuts a sentence so that each part begins with its comma or conjunction.
func clausesOf(sentence string) (clauses []string) {
	start := 0
	for _, at := range clauseStart.FindAllStringIndex(sentence, -1) {
		clauses, start = append(clauses, sentence[start:at[0]]), at[0]
	}
	return append(clauses, sentence[start:])
}

// refuses reports whether a negation governs the need for a backport, given the words around that.
func refuses(before, after string) bool {
	if governed.MatchString(before) {
		return willing.MatchString(before) || wantedAfter.MatchString(after)
	}
	return refusedAfter.MatchString(after)
}

// affirms reports whether a text has one of some words, and no negation just before the last of them or after it.
func affirms(words *regexp.Regexp, text string) bool {
	all := words.FindAllStringIndex(text, -1)
	if all == nil {
		return false
	}
	last := all[len(all)-1]
	return !lastNegated.MatchString(text[:last[0]]) && !negated.MatchString(text[last[1]:])
}
