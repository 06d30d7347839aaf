package release

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/text/plaintext"
)

type blockKind int

const (
	paragraph blockKind = iota
	heading
	item
	// nonText is code, a table, a rule or a link's definition.
	nonText
)

// block is a heading, a paragraph or an item of a list, with its lines joined.
type block struct {
	kind blockKind
	text string
	line int
	// depth is a heading's level, or an item's indent. A rendered page has no levels.
	depth int
	// nested are the items below an item, at any depth.
	nested []block
}

var (
	atxHeading = regexp.MustCompile(`^ {0,3}(#{1,6})(?:\s+|([A-Za-z\[]))(.*?)[\s#]*$`)
	underline  = regexp.MustCompile(`^(?:={3,}|-{3,})$`)
	boldLine   = regexp.MustCompile(`^(?:\*\*|__)([^*]+?):?(?:\*\*|__):?$`)
	bullet     = regexp.MustCompile("^(?:(?:[-*+–]|\\d{1,3}[.)])\\s+|[•◦▪·●○]\\s*|-(`))")
	fence      = regexp.MustCompile("^(```+|~~~+)[^`]*$")
	comment    = regexp.MustCompile(`(?s)<!--.*?-->`)
	decoration = regexp.MustCompile(`^(?:[-*_=\s]{3,}|\[[^\]]+\]:\s+\S+|</?\w+[^<>]*>)$`)
	pullLink   = regexp.MustCompile(`/pulls?/+\d|(?:^|[\s(\[,.])#\d{1,9}\b`)
	endsCredit = regexp.MustCompile(`(?:#\d+|/pull/\d+|@[\w-]+)[\s)\].]*$`)
	hasWords   = regexp.MustCompile(`^[^(\[#@]*[A-Za-z]{2}\S* \S`)
	spaces     = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ", "\u202f", " ", "\u200b", "", "\ufeff", "")
)

func linesOf(text string) []string {
	text = comment.ReplaceAllStringFunc(plaintext.StripEscapes(spaces.Replace(text)), func(hidden string) string { return strings.Repeat("\n", strings.Count(hidden, "\n")) })
	return strings.Split(strings.ReplaceAll(text, "\t", "    "), "\n")
}

// isMarkdown tells source from a rendered page, where a line that begins with # is a shell's comment.
func isMarkdown(lines []string) bool {
	dots, dashes := 0, 0
	for i, line := range lines {
		line = strings.TrimSpace(line)
		if m := atxHeading.FindStringSubmatch(line); m != nil && (len(m[1]) > 1 || isKnownHeading(m[2]+m[3])) ||
			i > 0 && underline.MatchString(line) && isKnownHeading(lines[i-1]) {
			return true
		}
		if strings.HasPrefix(line, "•") {
			dots++
		} else if strings.HasPrefix(line, "- ") || strings.HasPrefix(line, "* ") {
			dashes++
		}
	}
	return dashes > dots
}

type blockReader struct {
	blocks []block
	// open is the block that a following line may continue, and gap says that a blank line lies between.
	open *block
	gap  bool
}

func blocksOf(lines []string) []block {
	r, markdown := blockReader{}, isMarkdown(lines)
	for i := 0; i < len(lines); i++ {
		text := strings.TrimSpace(lines[i])
		b := block{text: text, line: i + 1, depth: len(lines[i]) - len(strings.TrimLeft(lines[i], " "))}
		if markdown {
			b.text = strings.TrimLeft(text, "> ")
		}
		next := ""
		if i+1 < len(lines) {
			next = strings.TrimSpace(lines[i+1])
		}
		atx, bold, marker := atxHeading.FindStringSubmatch(lines[i]), boldLine.FindStringSubmatch(b.text), bullet.FindStringSubmatch(b.text)
		switch {
		case b.text == "":
			r.gap = true
			continue
		case fence.MatchString(b.text):
			end := endOfCode(lines, i)
			r.addCode(b, lines[i+1:end+1])
			i = end
		case decoration.MatchString(b.text), strings.Contains(b.text, " | ") && marker == nil && atx == nil && !pullLink.MatchString(b.text):
			r.add(nonText, b)
		case markdown && atx != nil && (atx[2] == "" || isKnownHeading(atx[2]+atx[3])):
			r.add(heading, block{text: atx[2] + atx[3], line: b.line, depth: len(atx[1])})
		case marker != nil:
			b.text = marker[1] + b.text[len(marker[0]):]
			r.addItem(b)
		case markdown && underline.MatchString(next) && (r.open == nil || r.gap) && !pullLink.MatchString(b.text):
			r.add(heading, block{text: b.text, line: b.line, depth: 1 + strings.Count(next[:1], "-")})
			i++
		case bold != nil && isKnownHeading(bold[1]):
			r.add(heading, block{text: bold[1], line: b.line})
		case (b.depth == 0 || !markdown) && isKnownHeading(b.text) && (!markdown || r.open == nil || r.gap || bullet.MatchString(next)),
			!markdown && (r.gap || i == 0) && (next == "" || bullet.MatchString(next)) && looksLikeTitle(b.text):
			r.add(heading, block{text: b.text, line: b.line})
		case r.continues(b, markdown):
			r.open.text += "\n" + b.text
		default:
			r.add(paragraph, b)
		}
		r.gap = false
	}
	return r.blocks
}

// endOfCode is the last line of a fenced block. One left open must not swallow the entries after it.
func endOfCode(lines []string, start int) int {
	mark := strings.TrimSpace(lines[start])[:3]
	for i := start + 1; i < len(lines); i++ {
		line := strings.TrimSpace(lines[i])
		if m := atxHeading.FindStringSubmatch(lines[i]); m != nil && isKnownHeading(m[2]+m[3]) && (len(m[1]) > 1 || digitRun.MatchString(line)) ||
			bullet.MatchString(line) && pullLink.MatchString(line) {
			return i - 1
		}
		if strings.HasPrefix(line, mark) {
			return i
		}
	}
	return start
}

// addCode leaves an item open, as its credit may follow its example, even on the closing line.
func (r *blockReader) addCode(b block, code []string) {
	if r.open == nil || r.open.kind != item || b.depth == 0 && r.gap {
		r.add(nonText, b)
		if len(code) > 0 && pullLink.MatchString(code[len(code)-1]) {
			r.add(paragraph, block{text: code[len(code)-1], line: b.line + len(code)})
		}
		return
	}
	r.open.text += "\n" + strings.Join(code, "\n")
}

func (r *blockReader) add(s blockKind, b block) {
	b.kind = s
	r.blocks, r.open = append(r.blocks, b), nil
	if s == paragraph || s == item {
		r.open = &r.blocks[len(r.blocks)-1]
	}
}

func (r *blockReader) addItem(b block) {
	if r.open == nil || r.open.kind != item || b.depth < r.blocks[len(r.blocks)-1].depth+2 {
		r.add(item, b)
		return
	}
	parent := &r.blocks[len(r.blocks)-1]
	b.kind = item
	parent.nested = append(parent.nested, b)
	r.open = &parent.nested[len(parent.nested)-1]
}

func (r *blockReader) continues(b block, markdown bool) bool {
	switch {
	case r.open == nil:
		return false
	case !hasWords.MatchString(b.text) && pullLink.MatchString(b.text) && !pullLink.MatchString(r.open.text):
		return true // A credit on a line of its own.
	case endsCredit.MatchString(r.open.text) && hasWords.MatchString(b.text) && b.depth <= r.open.depth:
		return false // An entry that lacks its bullet.
	case r.open.kind == item && b.depth > r.blocks[len(r.blocks)-1].depth:
		return true
	}
	return !r.gap && (markdown || r.open.kind == item)
}

var titleNumbers = regexp.MustCompile(`\s*\((?:#\d+[\s,–—-]*)+\)$`)

// looksLikeTitle is for a line that stands alone on a rendered page.
func looksLikeTitle(text string) bool {
	const maxWords = 12
	words := strings.Fields(titleNumbers.ReplaceAllString(text, ""))
	if len(words) == 0 || len(words) > maxWords || text[0] < 'A' || text[0] > 'Z' || strings.HasPrefix(text, "See ") {
		return false
	}
	last := words[len(words)-1]
	return !strings.ContainsAny(last[len(last)-1:], ".:,;!") && !slices.ContainsFunc(words, func(w string) bool {
		return strings.ContainsAny(w, "#@") || strings.Contains(w, "://") || strings.HasSuffix(w, ":")
	})
}
