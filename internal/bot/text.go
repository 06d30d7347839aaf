package bot

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/flakeline/flakeline/internal/text/plaintext"
	"github.com/flakeline/flakeline/internal/text/redact"
	"github.com/flakeline/flakeline/internal/text/words"
)

// gap is a zero-width space. It parts the characters that would mean something, and cannot be seen.
const gap = "\u200b"

var (
	fence = regexp.MustCompile("```")
	// GitHub ignores a mention in code, but Prow repeats one of a SIG's team wherever it stands.
	mention = regexp.MustCompile(`\B@\w|@[\w-]+/sig-`)
	// Prow obeys a slash at the start of a line, even in a fence.
	command = regexp.MustCompile(`(?m)^[\t\p{Zs}]*/`)
	// In a title there is no code to hide these in.
	reference = regexp.MustCompile(`(?i)#\d|\bgh-\d|/(?:issues|pull|discussions)/\d|@\w`)
)

// defuse makes users' text unable to close a fence, open a marker or mention anyone.
func defuse(text string) string {
	text = plaintext.StripEscapes(strings.ToValidUTF8(text, "\uFFFD"))
	text = strings.Map(func(r rune) rune {
		switch {
		case r == '\n', r == '\r', r == '\u0085', r == '\u2028', r == '\u2029':
			return '\n'
		case r != '\t' && unicode.IsControl(r):
			return -1
		}
		return r
	}, words.ShowDirectionMarks(strings.ReplaceAll(text, "\r\n", "\n")))
	text = strings.ReplaceAll(redact.Text(text), "<!--", "<!"+gap+"--")
	if text = part(text, fence); strings.Contains(text, "@") { // The pattern is slow, and few texts need it.
		text = part(text, mention)
	}
	return text
}

// fenced shows text as a block of code, of about limit bytes at most. A long text keeps
// its start and its end, since tools differ in where they put the point.
func fenced(text string, limit int) string {
	text = strings.TrimRight(strings.TrimLeft(defuse(text), "\n"), " \t\n")
	if len(text) > limit {
		head, tail := text[:limit*2/3], text[len(text)-limit/3:]
		if i := strings.LastIndexByte(head, '\n'); i > len(head)/2 {
			head = head[:i]
		}
		if i := strings.IndexByte(tail, '\n'); i >= 0 && i < len(tail)/2 {
			tail = tail[i+1:]
		}
		// The cut can leave an @ at the start of a line.
		text = strings.ToValidUTF8(head, "") + "\n[…]\n" + defuse(strings.ToValidUTF8(tail, ""))
	}
	return "```text\n" + command.ReplaceAllString(text, gap+"$0") + "\n```\n"
}

// code shows text within a line, as code.
func code(text string, limit int) string {
	text = words.Clip(oneLine(text), limit)
	if text == "" || strings.Contains(text, "`") {
		return "``` " + text + " ```"
	}
	return "`" + text + "`"
}

// plain makes text fit for a title.
func plain(text string, limit int) string {
	return words.Clip(part(oneLine(text), reference), limit)
}

// part puts a gap after the first character of each match, until there are none. A gap can make a new word begin.
func part(text string, pattern *regexp.Regexp) string {
	for pattern.MatchString(text) {
		text = pattern.ReplaceAllStringFunc(text, func(match string) string { return match[:1] + gap + match[1:] })
	}
	return text
}

func oneLine(text string) string { return strings.Join(strings.Fields(defuse(text)), " ") }

// InlineCode shows users' text within a line of Markdown that others will post, in limit bytes at most.
func InlineCode(text string, limit int) string { return code(text, limit) }
