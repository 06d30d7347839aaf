package terms

import (
	"iter"
	"regexp"
	"strings"
)

// Line is a line of an issue's body that is not blank.
type Line struct {
	Text string
	// Key is the same for lines that differ only in letter case, punctuation and spacing.
	Key  Key
	Kind LineKind
}

// LineKind is what Markdown makes of a line.
type LineKind int

const (
	Prose LineKind = iota
	Code
	// Hidden is inside an HTML comment.
	Hidden
	// Frame is what a form puts around the answers: a heading, a fence, a checkbox or "No response".
	Frame
	// Command is for a bot, such as /kind bug.
	Command
)

var command = regexp.MustCompile(`^/(?:remove-)?(?:kind|sig|wg|area|priority|triage|assign|unassign|lifecycle|cc|label|milestone|help)(?: |$)`)

// Lines yields a body's lines. An HTML comment and the text around it are lines of their own.
func Lines(body string) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		emit := func(text string, kind LineKind) bool {
			text = strings.TrimSpace(text)
			return text == "" || yield(Line{text, lineKey(text), kind})
		}
		inCode, inComment := false, false
		for text := range strings.Lines(body) {
			text = strings.TrimSpace(text)
			isFence := !inComment && (strings.Count(text, "```")%2 == 1 && (strings.HasPrefix(text, "```") || strings.HasSuffix(text, "```")) || strings.HasPrefix(text, "~~~"))
			if inCode = inCode != isFence; isFence || inCode {
				kind := Code
				if isFence && !strings.Contains(text, " ") {
					kind = Frame
				}
				if !emit(text, kind) {
					return
				}
				continue
			}
			for more := true; more; inComment = inComment != more {
				var part string
				kind := Hidden
				if inComment {
					part, text, more = strings.Cut(text, "-->")
				} else {
					part, text, more = strings.Cut(text, "<!--")
					kind = kindOfProse(part)
				}
				if !emit(part, kind) {
					return
				}
			}
		}
	}
}

func kindOfProse(text string) LineKind {
	switch {
	case strings.HasPrefix(text, "/") && command.MatchString(text):
		return Command
	case strings.HasPrefix(text, "#") && strings.HasPrefix(strings.TrimLeft(text, "#"), " "),
		text == "_No response_",
		len(text) > 5 && strings.Contains("-*", text[:1]) && text[1:3] == " [" && text[4] == ']':
		return Frame
	}
	return Prose
}

// lineKey is FNV-1a over the letters and digits.
func lineKey(text string) Key {
	key := Key(14695981039346656037)
	for i := range len(text) {
		if c := text[i]; isLower(c|0x20) || '0' <= c && c <= '9' || c >= 0x80 {
			key = (key ^ Key(c|0x20)) * 1099511628211
		}
	}
	return key
}

// CountLines counts the bodies that each line stands in.
func CountLines(bodies iter.Seq[string]) map[Key]int32 {
	counts, seen := map[Key]int32{}, map[Key]bool{}
	for body := range bodies {
		clear(seen)
		for line := range Lines(body) {
			if !seen[line.Key] {
				seen[line.Key] = true
				counts[line.Key]++
			}
		}
	}
	return counts
}
