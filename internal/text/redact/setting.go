package redact

import (
	"regexp"
	"strings"
)

// binding is how surely what follows a key is its value.
type binding int

const (
	unbound binding = iota
	// prose is a space or a comma, as in "token abc".
	prose
	// loose could be a message or code, as in "token: abc".
	loose
	// firm is an assignment, a field, an element or a flag's argument.
	firm
)

var (
	afterKey  = setOf("\"'`]*")
	afterName = setOf(whiteSpace + "\"',;")
	// syntaxWords come before a parser's token.
	syntaxWords = wordSet(`unexpected expected illegal unknown unrecognized unrecognised unsupported near next at`)
	// declaredType stands between a variable's name and its quoted value.
	declaredType = regexp.MustCompile(`^(?:\[\d*\]|: ?[&*]?(?:'static )?[\w.<>?\[\]]+| (?i:string)) = b?["'\x60]`)
	// dumpedType is what go-spew, and so testify, or PHP's var_dump puts before a value.
	dumpedType = regexp.MustCompile(`^(?:\(string\) \(len=\d+\)|string\(\d+\)) `)
	// asideField may stand between the name of a pair and its value.
	asideField = regexp.MustCompile(`^(?i:type|name|id)["']? ?[:=] ?["']?[\w-]+["']?,?\s*["']?`)
	// earlierValue ends where the name of its pair begins.
	earlierValue = regexp.MustCompile(`(?i)\bvalue["']? ?[:=] ?["']([^"']+)["'],?\s*["']?(?:name|key)["']? ?[:=] ?["']$`)
	pair         = regexp.MustCompile(`^(?: ?[=:] ?)?[(\[]["'][^"']*["'], ?["']([^"']+)["'][)\]]`)
)

// setting reads the key around a clue, and what is bound to it.
func (s *scan) setting(at int) {
	if at < s.keyEnd {
		return
	}
	start, end := s.skipBack(at, nameBytes, longestKey), s.skip(at, nameBytes, longestKey)
	s.keyEnd = end
	if c := s.at(end); c == '/' || c == 0 || s.at(end-1) == '.' {
		return
	}
	key, before := s.text[start:end], s.at(start-1)
	wordBefore := strings.ToLower(s.text[s.skipBack(max(0, start-1), letters, longestKey):max(0, start-1)])
	k := kindOf(key, before == '?' || before == '&' || s.at(end) == '=' && strings.EqualFold(key, "signature"))
	if before == ' ' && strings.EqualFold(key, "key") && keyUses[wordBefore] {
		k = token
	}
	if k == harmless {
		return
	}
	isFlag := key[0] == '-' && letters[s.at(start+1)] || strings.HasPrefix(key, "--")
	if s.userAndPassword(key, end); k != doubtful {
		s.valueBefore(start, k)
		s.assertedBefore(start, k)
	}
	from, b := s.bind(start, end, isFlag)
	if b == unbound {
		return
	}
	v := s.value(from, before == ';' || s.at(start-2) == ';')
	if s.at(from-1) == '>' && s.at(from-2) != '=' {
		v = s.element(from)
	}
	lower := strings.ToLower(key)
	switch {
	case k == cookies && s.cookies(v.start):
		return
	case k == cookies:
		k = doubtful
	case s.at(end) == '=':
	case before == ':' && strings.Contains(s.text[s.skipBack(start, notSpaces, longestKey):start], "arn:"):
		return
	case before == '/' && !spaces[s.at(start-2)], key == "PASS", syntaxWords[wordBefore] && k != password && !looksRandom(v.text):
		// The key is a file's name, go test's PASS or a parser's token, so what follows is a message and no secret.
		return
	case strings.HasPrefix(key, "Test"), strings.HasPrefix(key, "test_") && !quotes[before]:
		b = prose
	}
	if word := s.wordAt(v.start); schemes[strings.ToLower(word)] && s.at(v.start+len(word)) == ' ' {
		v, k = s.value(v.start+len(word)+1, false), token
		if b = max(b, loose); s.at(end) != ' ' && lowers.count(v.text) < len(v.text) {
			b = firm
		}
	}
	switch {
	case v.wrapped:
		b = min(b, loose)
	case b == loose && v.quoted:
		b = firm
	case b == loose && lower != "token" && lower != "secret" && s.isWholeLine(start, v.end):
		b = firm
	case b == prose && v.quoted && key == "PASSWORD":
		b = firm
	case b == firm && s.at(end) == ':' && !v.quoted && (k == doubtful || k == token && !uppers[key[0]]):
		// Go prints a field as Token:abc, but secret:abc is as often part of a resource's name.
		b = loose
	}
	if b == prose && (strings.HasSuffix(lower, "pass") && k == token || k == doubtful) || s.isCode(lower, v) {
		return
	}
	if isSecret(v.text, k, b) {
		s.addValue(v)
		s.comparedWith(v, k)
	}
}

// bind returns where the value of a key begins.
func (s *scan) bind(start, end int, isFlag bool) (from int, b binding) {
	closed := s.skip(end, afterKey, 3)
	at := s.skip(closed, blanks, longestKey)
	if rest := s.ahead(end, longestKey); strings.Contains(rest, " = ") && declaredType.MatchString(rest) {
		at = end + strings.Index(rest, " = ") + 1
	}
	if from, found := s.asserted(end); found {
		return from, prose
	}
	if from, found := s.pairedValue(end); found {
		return from, firm
	}
	for _, operator := range []string{"::", "===", "==", "!=", "=>", ":=", "?=", "->", "<-", "=", ":"} {
		if !strings.HasPrefix(s.text[at:], operator) {
			continue
		}
		after := at + len(operator)
		from = s.skip(after, blanks, longestKey)
		if c := s.at(from); c == '(' || c == 's' {
			from += len(dumpedType.FindString(s.ahead(from, longestKey)))
		}
		if next := s.skip(from, spaces, longestKey); closed > end && quotes[s.at(next)] {
			from = next
		}
		switch {
		case operator == "::", operator == "=" && at == closed && from > after && s.at(s.skip(from, nameBytes, longestKey)) == '=':
			return 0, unbound
		case operator == "===", operator == "==", operator == "!=", operator == "->":
			return from, prose
		case strings.HasPrefix(s.text[after:], "** "):
			return after + len("** "), loose
		case at == closed && from == after:
			return from, firm
		case strings.Contains("|>", s.ahead(from, 1)) && s.at(from+1+s.count(from+1, "-")) == '\n':
			// A block of YAML.
			return s.skip(from+1+s.count(from+1, "-"), spaces, longestKey), loose
		}
		return from, loose
	}
	isTag := s.at(start-1) == '<' || s.at(start-1) == ':' && s.at(s.skipBack(start-1, nameBytes, longestKey)-1) == '<'
	switch c := s.at(at); {
	case isTag && s.at(end) == ' ':
		if i := strings.IndexAny(s.ahead(end, 2*longestKey), "<>\n"); i > 0 && s.at(end+i) == '>' && s.at(end+i-1) == '"' {
			return end + i + 1, firm
		}
	case c == '>' && (isTag || closed > end):
		return at + 1, firm
	case c == '|' && s.at(s.skipBack(s.skipBack(start, afterKey, 3), blanks, longestKey)-1) == '|':
		// A row of a table.
		return s.skip(at+1, blanks, longestKey), prose
	case c == '(' && at == end && quotes[s.at(at+1)]:
		return at + 1, prose
	case c == ',' && closed > end:
		if from = s.skip(at+1, spaces, longestKey); quotes[s.at(from)] && isFlag {
			return from, firm
		} else if quotes[s.at(from)] {
			return from, prose
		}
	case at > closed && closed == end && isFlag && c != '-':
		return at, firm
	case at > closed:
		return s.afterFiller(at), prose
	}
	return 0, unbound
}

// afterFiller passes over the words in "password is X", "key provided: X" and "password for bob: X".
func (s *scan) afterFiller(at int) int {
	switch word := s.wordAt(at); word {
	case "is", "was", "provided", "given", "used":
		return s.skip(at+len(word)+s.count(at+len(word), ":"), blanks, 1)
	case "for":
		if whom, _, found := strings.Cut(s.ahead(at, longestKey), ": "); found && strings.Count(whom, " ") < 3 && !strings.Contains(whom, "\n") {
			return at + len(whom) + len(": ")
		}
	}
	return at
}

// count is the length of part if it stands at a place, and else 0.
func (s *scan) count(at int, part string) int {
	if s.ahead(at, len(part)) == part {
		return len(part)
	}
	return 0
}

// pairedValue reads on from a key that is itself a value, as in name="password" value="x" and <name>password</name><value>x</value>.
func (s *scan) pairedValue(end int) (from int, found bool) {
	at := end
	if s.count(at, "</") > 0 {
		at = s.skip(at+len("</"), nameBytes, longestKey) + len(">")
	}
	at = s.skip(at, afterName, longestKey)
	if at >= len(s.text) || at == end {
		return 0, false
	}
	if tag := max(s.count(at, "<value>"), s.count(at, "<string>")); tag > 0 {
		return at + tag, true
	}
	if quotes[s.at(end)] {
		at += len(asideField.FindString(s.ahead(at, longestKey)))
	}
	label := s.wordAt(at)
	if !strings.EqualFold(label, "value") && label != "ParameterValue" {
		return 0, false
	}
	at = s.skip(s.skip(at+len(label), quotes, 1), blanks, 1)
	if c := s.at(at); c != '=' && c != ':' {
		return 0, false
	}
	from = s.skip(at+1, blanks, 1)
	// Go prints an empty field as nothing, and then the next.
	return from, s.at(s.skip(from, letters, longestKey)) != ':'
}

// valueBefore reads a pair whose value comes first.
func (s *scan) valueBefore(start int, k kind) {
	if label := strings.ToLower(s.text[max(0, start-len(`name": "`)):start]); !quotes[s.at(start-1)] || !strings.Contains(label, "name") && !strings.Contains(label, "key") {
		return
	}
	from := max(0, start-longestJudged)
	s.addCaptured(earlierValue, s.text[from:start], from, k, firm)
}

// addCaptured takes the pattern's first group in part, which begins at from, if it is a secret.
func (s *scan) addCaptured(pattern *regexp.Regexp, part string, from int, k kind, b binding) {
	if at := pattern.FindStringSubmatchIndex(part); at != nil && isSecret(part[at[2]:at[3]], k, b) {
		s.add(from+at[2], from+at[3])
	}
}

// userAndPassword reads auth=("bob", "x") and SetBasicAuth("bob", "x").
func (s *scan) userAndPassword(key string, end int) {
	if !strings.HasSuffix(key, "Auth") && !strings.HasSuffix(key, "Credentials") && key != "auth" {
		return
	}
	s.addCaptured(pair, s.ahead(end, longestJudged), end, password, loose)
}

var digestResponse = regexp.MustCompile(`^Digest [^\n]*?\bresponse="?(\w{16,})`)

// digest reads the one part of a Digest header that is made from the password.
func (s *scan) digest(at int) {
	if s.count(at, "Digest username=") > 0 {
		if found := digestResponse.FindStringSubmatchIndex(s.ahead(at, 2*longestJudged)); found != nil {
			s.add(at+found[2], at+found[3])
		}
	}
}

var indentation = setOf(" \t-+>")

// isWholeLine reports whether a key and its value have a line to themselves, as in YAML and INI files.
func (s *scan) isWholeLine(start, end int) bool {
	before, after := s.at(s.skipBack(start, indentation, longestKey)-1), s.at(s.skip(end, blanks, longestKey))
	return (before == 0 || before == '\n') && (after == 0 || after == '\n' || after == '\r')
}

var (
	identifier = setOf(lowerCase + upperCase + "_.")
	// expression is a call, an index or a Go value with its type.
	expression = regexp.MustCompile(`^(?:[A-Za-z_.]+[(\[]|(?:&|\[?\])?(?:\w+\.)?[A-Z][A-Za-z]+\{|\(\*[\w.]+\)\()`)
)

// isCode spots the source lines in a traceback: token=self.token, password = read().
func (s *scan) isCode(key string, v value) bool {
	if v.quoted {
		return false
	}
	if expression.MatchString(s.ahead(v.start, longestKey)) {
		// If a letter or digit follows the closing bracket, this is a password with brackets and not a call.
		closing := strings.IndexByte(v.text, ')')
		return closing < 0 || !alphanumerics[s.at(v.start+closing+1)]
	}
	name := s.text[v.start:s.skip(v.start, identifier, longestKey)]
	next := s.at(v.start + len(name))
	inCode := s.at(v.start-1) == ' ' || next == ',' || next == ')'
	return name == v.text && inCode && (strings.ContainsAny(name, "._") || strings.EqualFold(name, key))
}

var (
	cookieName  = setOf(alphanumeric + "_-.$%[]")
	cookieValue = allBut(whiteSpace + "\"'`;,\\]})<")
	// attributes are those of Set-Cookie.
	attributes = wordSet(`path domain expires max-age samesite priority version`)
)

// cookies takes the values of a list of NAME=VALUE, and reports whether there is one.
func (s *scan) cookies(at int) (found bool) {
	for ; ; found = true {
		end := s.skip(at, cookieName, longestKey)
		if end == at || s.at(end) != '=' {
			return found
		}
		from := s.skip(end+1, quotes, 1)
		v := s.text[from:s.skip(from, cookieValue, Reach)]
		if !attributes[strings.ToLower(s.text[at:end])] && len(v) >= shortestToken && !isPlaceholder(v) {
			s.add(from, from+len(v))
		}
		at = from + len(v)
		at = s.skip(at+s.count(at, "]"), quotes, 1)
		if s.done = max(s.done, at); s.at(at) != ';' {
			return true
		}
		at = s.skip(at+1, blanks, 1)
	}
}

var schemes = wordSet(`basic bearer token negotiate ntlm apikey api-key key oauth bot jwt splunk ssws`)

// scheme reads the value of an Authorization header that stands without its name.
func (s *scan) scheme(at int) {
	word := s.wordAt(at)
	if s.at(at+len(word)) != ' ' {
		return // The clue is for a subtest's name.
	}
	if v := s.value(at+len(word)+1, false); isBasicAuth(v.text) || strings.EqualFold(word, "bearer") && isSecret(v.text, token, prose) {
		s.addValue(v)
	}
}

// sqlPassword reads IDENTIFIED [WITH plugin] BY 'x'.
func (s *scan) sqlPassword(at int) {
	for i := range min(longestKey, len(s.text)-at) {
		if hasPrefixFold(s.text[at+i:], " by ") {
			if v := s.value(at+i+len(" by "), false); s.at(at) == 'I' && s.at(at+1) == 'D' && isSecret(v.text, password, firm) || v.quoted && isSecret(v.text, password, prose) {
				s.addValue(v)
			}
			return
		}
	}
}
