package title

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"

	"github.com/flakeline/flakeline/internal/cluster/excerpt"
	"github.com/flakeline/flakeline/internal/cluster/mask"
)

// Line returns a line of a message as a title quotes it: with its values, and without what is generated, such as
// ids, addresses and folders. An assertion that compares such things keeps them. scratch is memory to reuse.
func Line(raw string, assertion bool, scratch *mask.Text) string {
	for _, opening := range [...]string{"flake: ", "Unexpected error: ", "Expected error: ", "Expected success, but got an error: ", "Received unexpected error: ", "Failed: "} {
		raw = strings.TrimPrefix(raw, opening)
	}
	if head, tail, found := cutAtCut(raw); found && !assertion {
		return aroundCut(withoutGenerated(head, false, scratch), withoutGenerated(tail, false, scratch), head, tail)
	}
	line := withoutGenerated(raw, assertion, scratch)
	for _, opening := range [...]string{"AssertionFailedError: ", "ComparisonFailure: ", "AssertionError: ", "AssertionError [ERR_ASSERTION]: ", "[Error: ", "Error: expect("} {
		if rest, found := strings.CutPrefix(line, opening); found && rest != "" {
			return opening[strings.Index(opening, ": ")+2:] + rest
		}
	}
	return line
}

// cutAtCut splits a line where a tool took out its middle or its end. Three dots between two spaces are the author's.
func cutAtCut(line string) (head, tail string, found bool) {
	head, tail, found = strings.Cut(line, "...")
	spaced := strings.HasSuffix(head, " ") && (tail == "" || tail[0] == ' ')
	return head, tail, found && (!spaced || strings.Contains(tail, ". "))
}

// aroundCut joins the words before a cut to the last whole clause after it. The raw ends show whether the cut broke a word.
func aroundCut(head, tail, rawHead, rawTail string) string {
	if space := strings.LastIndexByte(head, ' '); !strings.HasSuffix(rawHead, " ") && (space >= 0 || rawTail != "") {
		head = head[:max(0, space)]
	}
	if open := firstUnclosed(head); open >= 0 {
		head = strings.TrimRight(head[:open], " ")
		if last := strings.LastIndex(head, separator); last > 0 && !strings.Contains(head[last+len(separator):], " ") {
			head = head[:last] // the verb of `Get "https://`
		}
	}
	head = trimDangling(head)
	if excerpt.PlainRun(head) < 2 {
		head = ""
	}
	clause := lastClause(tail)
	if head == "" || clause == "" {
		return head + clause
	}
	return head + separator + clause
}

// lastClause returns the words that end a text which begins at a cut, if it shows where they start.
func lastClause(tail string) string {
	// A clause follows a colon or opens a bracket. In "reason/DNS is down", it follows a slash.
	for _, mark := range [...]string{separator, "; ", "(", "/"} {
		if i := strings.LastIndex(tail, mark); i >= 0 {
			if clause := strings.TrimRight(tail[i+len(mark):], ").: "); isClause(clause) && isWord(strings.Fields(clause)[0]) && (mark != "/" || excerpt.PlainRun(clause) >= excerpt.Prose) {
				return clause
			}
		}
	}
	return ""
}

func withoutGenerated(raw string, assertion bool, t *mask.Text) string {
	t.Reset()
	t.KeepValues = true
	raw = withoutPackages(strings.ReplaceAll(raw, "...", ellipsis))
	t.Append(raw)
	t.KeepValues = false
	var kept []string
	for field := range bytes.FieldsSeq(t.Bytes) {
		if bytes.IndexByte(field, mask.Hole) < 0 {
			kept = append(kept, string(field))
			continue
		}
		if whole := unmasked(string(field), raw); whole != "" {
			kept = append(kept, whole)
			continue
		}
		rest := withoutHoles(string(field))
		switch last := len(kept) - 1; {
		case strings.ContainsFunc(rest, func(r rune) bool { return r >= 0x80 || isLetter(byte(r)) || isDigit(byte(r)) }) && !emptyValue.MatchString(rest):
			kept = append(kept, rest)
		case assertion && (last < 0 || !isPreposition(kept[last])):
			return longFraction.ReplaceAllString(strings.Join(strings.Fields(raw), " "), "$1")
		case last >= 0:
			if last > 0 && (isPreposition(kept[last]) || kept[last] == "line") {
				kept, last = kept[:last], last-1
			}
			// The brackets that it closed and the sentence that it ended still need their marks.
			if marks := strings.TrimLeft(emptyPair.ReplaceAllString(strings.TrimLeft(rest, "abcdefghijklmnopqrstuvwxyz="), ""), "/-_=#@"); marks == "" {
				continue
			} else if firstUnclosed(marks) < 0 {
				kept[last] = strings.TrimRight(kept[last], ":,") + marks
			} else {
				kept = append(kept, marks)
			}
		}
	}
	return strings.Join(kept, " ")
}

var (
	// A generated part goes with the mark that ties it to a name, or with the slash after a folder.
	hole = regexp.MustCompile(`\w+://\x01(?::\x01)?|(?:->|[-_@#:/$.+])\x01|\[\x01\]|\(\x01\)|\x01[/_-]?`)
	// What is left of `port=1234` or `was:<id>` says nothing.
	emptyValue   = regexp.MustCompile(`^[a-z]+(?:=|:<)[^\pL\d]*$`)
	emptyPair    = regexp.MustCompile(`""|''|\(\)|\[\]|<>`)
	longFraction = regexp.MustCompile(`([1-9]\d*\.\d{3})\d+`)
)

// withoutPackages shortens each com.example.Class to its last part.
func withoutPackages(line string) string {
	var out strings.Builder
	copied, start, dots := 0, 0, 0
	for i := range len(line) {
		switch c := line[i]; {
		case c == '.':
			dots++
		case c >= 'a' && c <= 'z' || isDigit(c) || c == '_':
		default:
			if c >= 'A' && c <= 'Z' && dots >= 2 && line[i-1] == '.' && line[start] >= 'a' && (start == 0 || !isLetter(line[start-1])) {
				out.WriteString(line[copied:start])
				copied = i
			}
			start, dots = i+1, 0
		}
	}
	return out.String() + line[copied:]
}

// unmasked finds a field as it was written, if leaving out its holes would break a word or an address: x86/lib, http://10.0.0.1/a.
func unmasked(field, raw string) string {
	first, last := strings.IndexByte(field, mask.Hole), strings.LastIndexByte(field, mask.Hole)
	head, tail := field[:first], field[last+1:]
	if head == "" || !isLetter(head[len(head)-1]) && !strings.HasSuffix(head, "://") || !strings.ContainsFunc(tail, unicode.IsLetter) {
		return ""
	}
	for written := range strings.FieldsSeq(raw) {
		if strings.HasPrefix(written, head) && strings.HasSuffix(written, tail) {
			return written
		}
	}
	return ""
}

func withoutHoles(field string) string { return hole.ReplaceAllString(field, "") }

// Join adds the next line of an error to text.
func Join(text, line string) string {
	// Jest names its matcher, and then shows the values, which say it better.
	if strings.HasPrefix(text, "expect(received)") && ShowsValue(line+" ") {
		return line
	}
	switch {
	case strings.HasPrefix(line, "- waiting "): // from Playwright's log
		return strings.TrimSuffix(text, ".") + "," + line[1:]
	case text == "" || line == "":
		return text + line
	case strings.ContainsAny(text[len(text)-1:], ":.,!?{") || line[0] == '-' || line[0] == '+':
		return text + " " + line
	case ShowsValue(line) && strings.Contains(text, separator):
		return text + ", " + line
	}
	return text + separator + line
}

// Tidy removes from a quoted error what leads nowhere, and the count that it begins with, which differs from run to run.
func Tidy(text string) string {
	text = strings.TrimRight(text, " {,")
	for _, opening := range [...]string{"error: ", "Error: ", "ERROR: ", "Exception: ", "The expression evaluated to a falsy value: "} {
		text = strings.TrimPrefix(text, opening)
	}
	if end := strings.LastIndex(text, ". "); end > 0 && strings.HasSuffix(text, ":") && excerpt.PlainRun(text[end:]) <= excerpt.Prose {
		text = text[:end]
	}
	text, _, _ = strings.Cut(strings.TrimRight(text, " :."), " // ")
	count, rest, _ := strings.Cut(text, " ")
	noun, _, _ := strings.Cut(rest, " ")
	if strings.Trim(count, "0123456789") == "" && excerpt.PlainRun(rest) >= 2 && isWord(noun) && noun[0] >= 'a' && !isDangling(noun) && !strings.Contains(" does did must page ", " "+noun+" ") {
		return rest
	}
	return text
}
