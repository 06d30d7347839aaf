package title

import (
	"strings"
	"unicode"
)

// shorten fits an error into limit characters. It gives up asides first, then later sentences, then the middle of
// a chain of errors, whose last link is the cause. Only then does it stop in a sentence.
func shorten(s string, limit int) string {
	for width(s) > limit {
		without := withoutLastAside(s)
		if without == s {
			break
		}
		s = without
	}
	const leastSentence, leastOpening = 24, 16
	for end := len(s); width(s) > limit && end >= leastSentence; {
		if end = max(strings.LastIndex(s[:end], ". "), strings.LastIndex(s[:end], "; ")); end >= leastSentence && isBalanced(s[:end]) {
			s = s[:end]
		}
	}
	if width(s) <= limit {
		return s
	}
	head := firstWords(s, limit)
	if last := strings.LastIndex(s, separator); last >= 0 && isClause(s[last+len(separator):]) {
		cause := s[last+len(separator):]
		if room := limit - width(gap+cause); room >= leastOpening {
			head = opening(s[:last], room)
			if link := strings.LastIndex(s[:len(head)+len(separator)], separator); link > len(head)/2 {
				head = head[:link]
			}
			return head + gap + cause
		} else if width(cause) <= limit && last >= leastSentence {
			return cause
		}
	}
	if end := max(strings.LastIndex(head, ", "), strings.LastIndex(head, separator)); end >= len(head)/2 && isBalanced(head[:end]) {
		return head[:end]
	}
	return opening(s, limit-1) + ellipsis
}

// opening returns the first words of s, ending at a word that can end a phrase and outside brackets if it can.
func opening(s string, limit int) string {
	head := firstWords(s, limit)
	if open := firstUnclosed(head); open > len(head)/2 {
		head = head[:open]
	}
	return trimDangling(head)
}

// withoutLastAside drops the last long part in round or curly brackets that stands after words of its own.
func withoutLastAside(s string) string {
	const leastAside, leastWords = 16, 2
	start, end, depth, open := 0, 0, 0, 0
	for i := range len(s) {
		switch s[i] {
		case '(', '{', '[':
			if depth++; depth == 1 {
				open = i
			}
		case ')', '}', ']':
			if depth = max(depth-1, -1); depth < 0 {
				return s
			}
			// A value follows a word of comparison or a sign, and is no aside.
			if before := strings.Fields(s[:open]); depth == 0 && i-open >= leastAside && len(before) >= leastWords && s[open-1] == ' ' && !announcesValue(before[len(before)-1]) {
				start, end = open-1, i+1
			}
		}
	}
	return s[:start] + s[end:]
}

func announcesValue(word string) bool {
	return !unicode.IsLetter(rune(word[len(word)-1])) || isDangling(word) || strings.Contains(" expected found got want assert equal ", " "+strings.ToLower(word)+" ")
}

// shortenName cuts a test's name to limit characters. Its end tells it from its neighbours, so more of that is kept.
func shortenName(name string, limit int) string {
	if width(name) <= limit {
		return name
	}
	if !strings.Contains(name, " ") {
		return ellipsis + lastWords(name, limit-1)
	}
	head := trimDangling(firstWords(name, limit*2/5))
	room := limit - width(head+gap)
	if tail := lastWords(name, room); width(tail) > room*2/3 && strings.HasSuffix(name, " "+tail) && strings.HasPrefix(name, head+" ") {
		return head + gap + tail
	}
	return ellipsis + strings.TrimLeft(lastWords(name, limit-1), "- ") // a long word is in the way
}

// firstWords returns the whole words at the start of s that fit. Failing a space, it cuts between the parts of a long word.
func firstWords(s string, limit int) string {
	runes := []rune(s)
	if len(runes) <= limit {
		return s
	}
	for _, isBreak := range breaks {
		for end := limit; end > limit/3; end-- {
			if isBreak(runes[end-1], runes[end]) {
				return strings.TrimRight(string(runes[:end]), " ")
			}
		}
	}
	return string(runes[:limit]) // a script without spaces
}

// lastWords is firstWords from the other end.
func lastWords(s string, limit int) string {
	runes := []rune(s)
	if len(runes) <= limit {
		return s
	}
	for _, isBreak := range breaks {
		for start := len(runes) - limit; start < len(runes)-limit/3; start++ {
			if isBreak(runes[start-1], runes[start]) {
				return strings.TrimLeft(string(runes[start:]), " ")
			}
		}
	}
	return string(runes[len(runes)-limit:])
}

// breaks tell where a text may be cut, the best kind of place first.
var breaks = [...]func(before, after rune) bool{
	func(before, after rune) bool { return before == ' ' || after == ' ' },
	func(before, after rune) bool { return unicode.IsPunct(before) || unicode.IsPunct(after) },
	func(before, after rune) bool { return unicode.IsLower(before) && unicode.IsUpper(after) },
}
