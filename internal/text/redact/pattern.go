package redact

import (
	"regexp"
	"strings"
)

// Glob is Name for a pattern in which * and ? are wildcards. Where it gives only a part of a secret, any mark matches.
func (k Key) Glob(glob string) string {
	return replaceInName(glob, func(found string) string {
		secret := strings.Trim(found, "*")
		before, after, _ := strings.Cut(found, secret)
		isPrefix := after != "" && strings.TrimRight(secret, "-_") != secret
		if isPrefix || strings.ContainsAny(secret, "*?") {
			return markWord + "_*"
		}
		return before + k.mark(secret) + after
	})
}

// GlobFor puts marks in a glob wherever it spells a secret of the given name.
func (k Key) GlobFor(glob, name string) string {
	replaceInName(name, func(secret string) string {
		glob = strings.ReplaceAll(glob, secret, k.mark(secret))
		return k.mark(secret)
	})
	return glob
}

// RegexpFor is GlobFor for a regular expression and a text. The result may be invalid.
func RegexpFor(expression, text string) string {
	replace(text, func(secret string) string {
		expression = strings.NewReplacer(regexp.QuoteMeta(secret), regexpMark, secret, regexpMark).Replace(expression)
		return "[" + markWord + "]"
	})
	return expression
}

var (
	// regexpTerm is an atom of a regular expression, and how often it repeats.
	regexpTerm = regexp.MustCompile(`(?s)(\\Q.*?(?:\\E|$)|\\[pPx]\{[^}]*\}|\\[pP].|\\x..|\\[0-7]{1,3}|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^]])*\]|\(\?P?<\w+>|\(\?[a-zA-Z-]*[:)]|.)` +
		`((?:[*+?]|\{\d+(?:,\d*)?\})*)`)
	regexpMark = regexp.QuoteMeta("[" + markWord + "]")
)

// Regexp is Text for a regular expression, which stays valid. One that only describes secrets, such as password=\w+, does not change.
func Regexp(expression string) string {
	terms := regexpTerm.FindAllStringSubmatch(regexpTerm.ReplaceAllStringFunc(expression, withoutQuoting), -1)
	// Secrets are looked for in a text that the expression might match.
	var sample strings.Builder
	var termAt []int
	for i, term := range terms {
		sample.WriteString(sampleOf(term[1], term[2] != ""))
		for len(termAt) < sample.Len() {
			termAt = append(termAt, i)
		}
	}
	spans := find(sample.String(), maxEncodings)
	if len(spans) == 0 {
		return expression
	}
	secret := map[int]bool{}
	for _, s := range spans {
		for _, i := range termAt[s.start:s.end] {
			secret[i] = true
		}
	}
	var out strings.Builder
	inSecret := false
	for i, term := range terms {
		switch isGroup := term[1][0] == '(' || term[1] == ")"; {
		case isGroup:
			out.WriteString(term[0])
		case !secret[i] || term[1] == "|":
			out.WriteString(term[0])
			inSecret = false
		case !inSecret:
			out.WriteString(regexpMark)
			inSecret = true
		}
	}
	return out.String()
}

// withoutQuoting spells \Q…\E with backslashes.
func withoutQuoting(term string) string {
	if quoted, found := strings.CutPrefix(term, `\Q`); found {
		text, repeats, _ := strings.Cut(quoted, `\E`)
		return regexp.QuoteMeta(text) + repeats
	}
	return term
}

// sampleOf is a text that an atom of a regular expression could match. An atom that ends a value becomes
// a line break. A class of characters becomes an asterisk, which is never taken for a secret.
func sampleOf(atom string, repeats bool) string {
	switch {
	case atom[0] == '(', atom == ")", atom == "^", atom == `\b`, atom == `\A`:
		return ""
	case atom == "|", atom == "$", atom == `\n`, atom == `\z`, atom == "." && repeats:
		return "\n"
	case atom == `\s`, atom == `\t`:
		return " "
	case len(atom) == 2 && atom[0] == '\\' && !alphanumerics[atom[1]]:
		return atom[1:]
	case atom[0] == '\\', atom[0] == '[':
		return "*"
	}
	return atom
}

// Unbracketed has a plain word in the place of each secret that Text took out.
func Unbracketed(text string) string { return strings.ReplaceAll(text, "["+markWord+"]", markWord) }

// QuoteName is regexp.QuoteMeta for a stored name. The result matches the name as CI writes it, whatever its secrets are.
// It has password[=].* for password=.*, which with the rest of a command would itself read as a secret,
// and .*[@]db for .*@db, which would read as a mention.
func QuoteName(name string) string {
	if !HasMark(name) {
		return regexp.QuoteMeta(name)
	}
	pattern := nameMark.ReplaceAllString(boundMark.ReplaceAllString(regexp.QuoteMeta(name), "[$1]$2"), ".*")
	return strings.ReplaceAll(pattern, ".*@", ".*[@]")
}

var boundMark = regexp.MustCompile(`([=:_])(` + nameMark.String() + `)`)

// HasMark reports whether Name has taken a secret out of a name.
func HasMark(name string) bool { return nameMark.MatchString(name) }
