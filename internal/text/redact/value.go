package redact

import "strings"

// value is what may be a secret. Its text is only its start, where it is longer than longestJudged.
type value struct {
	span
	text string
	// wrapped means that it is an argument or an index, as in SecretStr("x") and env["X"].
	quoted, wrapped bool
}

const longestJudged = 256

var (
	openers     = setOf("([{")
	typeBytes   = setOf(lowerCase + upperCase + "_.[]")
	punctuation = ".,;:?"
)

// value reads the value at a place. In a connection string it can hold spaces.
func (s *scan) value(from int, inConnectionString bool) value {
	v := value{span: span{from, from}}
	if from >= len(s.text) {
		return value{span: span{len(s.text), len(s.text)}}
	}
	// An escaped quote or line end is read in the decoded text.
	if plain, _ := unescape(s.ahead(from, 8)); quotes[plain] || plain == '\n' || plain == '\r' {
		return v
	}
	at := from
	switch name := s.skip(from, typeBytes, longestKey); {
	case strings.IndexByte("bruf@NE[", s.text[at]) >= 0 && quotes[s.at(at+1)]:
		at++
	case name > from && quotes[s.at(name)] && s.at(name-1) == '[':
		at, v.wrapped = name, true
	case name > from && openers[s.at(name)] && quotes[s.at(name+1)]:
		at, v.wrapped = name+1, s.at(name) != '{'
	}
	switch c := s.text[at]; {
	case quotes[c]:
		at += max(1, s.count(at, `"""`), s.count(at, "'''"))
		v.start, v.quoted = at, true
		if v.end = s.closingQuote(at, c); v.end < 0 {
			v.end, v.quoted = s.bareEnd(at, longestJudged), false
		}
	case c == '{' && inConnectionString && strings.Contains(s.ahead(at, longestJudged), "}"):
		v.start, v.end, v.quoted = at+1, at+strings.IndexByte(s.text[at:], '}'), true
	default:
		// Go prints a header's values as [x].
		if c == '[' && !isMark(s.ahead(at, longestKey)) {
			v.start++
		}
		v.end = s.bareEnd(v.start, longestJudged)
		rest := s.ahead(v.end, longestKey)
		if i := strings.IndexAny(rest, ";=\n\"'"); inConnectionString && v.end > v.start && s.at(from-1) == '=' && i > 0 && rest[i] == ';' {
			v.end += i
		}
	}
	v.text = s.text[v.start:v.end]
	return v
}

// addValue takes all of a value for a secret.
func (s *scan) addValue(v value) {
	if !v.quoted && len(v.text) > longestJudged/2 {
		v.end = max(v.end, s.bareEnd(v.start, len(s.text)))
	}
	s.add(v.start, v.end)
}

// closingQuote is -1 if the line has none within reach.
func (s *scan) closingQuote(from int, quote byte) int {
	for i, end := from, min(len(s.text), from+Reach); i < end && s.text[i] != '\n'; i++ {
		switch s.text[i] {
		case '\\':
			i++
		case quote:
			return i
		}
	}
	return -1
}

// bareEnd finds the end of a value without quotes. A password can hold any punctuation, so that ends it only where
// another field begins, or where it closes a bracket from before.
func (s *scan) bareEnd(from, most int) int {
	end, depth := from, 0
scan:
	for ; end < min(len(s.text), from+most); end++ {
		next := s.at(end + 1)
		switch c := s.text[end]; c {
		case ' ', '\t', '\r', '\n', 0, 0x1b, '`':
			break scan
		case '\'', '"':
			if !alphanumerics[next] || c == '"' && !alphanumerics[s.at(end-1)] {
				break scan
			}
		case '\\':
			if !alphanumerics[next] || next == 'n' || next == 'r' || next == 't' || next == 'u' {
				break scan
			}
		case '(', '[', '{', '<':
			if depth++; c == '<' && next == '/' {
				break scan
			}
		case ')', ']', '}', '>':
			if depth--; depth < 0 && !alphanumerics[next] {
				break scan
			}
		case '&', ';', ',', '?':
			field := s.skip(end+1, nameBytes, longestKey)
			if after := s.at(field); field == end+1 && (spaces[next] || quotes[next] || next == c) || after == '=' || after == ':' && c == ',' || after == ';' && c == '&' ||
				c == ';' && after == ' ' && s.at(s.skip(field+1, letters, longestKey)) == '=' {
				break scan
			}
		}
	}
	for end < len(s.text) && s.text[end]&0xc0 == 0x80 {
		end++
	}
	return from + len(strings.TrimRight(s.text[from:end], punctuation))
}

// element reads the content of an XML element. Without a closing tag it was a placeholder, as in "usage: login <password>".
func (s *scan) element(from int) value {
	from, closer := s.skip(from, spaces, longestKey), "<"
	if opening := s.count(from, "<![CDATA["); opening > 0 {
		from, closer = from+opening, "]]>"
	}
	content, rest, _ := strings.Cut(s.ahead(from, Reach), closer)
	if content = strings.TrimSpace(content); closer == "<" && !strings.HasPrefix(rest, "/") {
		content = ""
	}
	return value{span: span{from, from + len(content)}, text: content, quoted: true}
}
