// Package triage reads issues: their forms, Prow commands and the failures that they describe. It
// links them to clusters, and says which queue each is in. docs/triage.md describes the method.
package triage

import (
	"regexp"
	"strings"
)

// Line is a line of Markdown, without its HTML comments.
type Line struct {
	Text string
	// Code is set inside a fence or an indented block, and Quote after a ">", which Text then lacks.
	Code, Quote bool
	// Fence marks the line that opens or closes a block of code.
	Fence bool
}

// IsProse reports whether the line is its author's own words.
func (l Line) IsProse() bool { return !l.Code && !l.Quote && !l.Fence }

var (
	listMarker = regexp.MustCompile(`^\s*(?:[-*+•]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?`)
	fenceStart = regexp.MustCompile("^(`{3,}|~{3,})[^`]*$")
)

// Lines splits Markdown into lines, and tells code and quotes from prose.
func Lines(markdown string) []Line { return linesUntil(markdown, func(string) bool { return false }) }

// linesUntil is Lines where a line that endsCode also closes a fence that was left open.
func linesUntil(markdown string, endsCode func(line string) bool) []Line {
	var lines []Line
	var fence string
	var inComment, inList bool
	for text := range strings.Lines(strings.TrimPrefix(markdown, "\uFEFF")) {
		text = strings.TrimRight(text, "\r\n")
		trimmed := strings.TrimSpace(text)
		if fence != "" && !endsCode(trimmed) {
			closes := strings.HasPrefix(trimmed, fence) && strings.Trim(trimmed, fence[:1]) == ""
			if lines = append(lines, Line{Text: text, Code: !closes, Fence: closes}); closes {
				fence = ""
			}
			continue
		}
		fence = ""
		text, inComment = withoutComments(text, inComment)
		trimmed = strings.TrimSpace(text)
		indented := strings.HasPrefix(text, "    ") || strings.HasPrefix(text, "\t")
		mayBeginCode := len(lines) == 0 || lines[len(lines)-1].Code || strings.TrimSpace(lines[len(lines)-1].Text) == ""
		switch {
		case (strings.HasPrefix(trimmed, "```") || strings.HasPrefix(trimmed, "~~~")) && fenceStart.MatchString(trimmed):
			fence = fenceStart.FindStringSubmatch(trimmed)[1]
			lines = append(lines, Line{Text: text, Fence: true})
		case indented && trimmed != "" && mayBeginCode && !inList:
			lines = append(lines, Line{Text: text, Code: true})
		case strings.HasPrefix(trimmed, ">"):
			lines = append(lines, Line{Text: strings.TrimLeft(trimmed, "> "), Quote: true})
		default:
			if trimmed != "" && !indented {
				inList = listMarker.MatchString(text)
			}
			lines = append(lines, Line{Text: text})
		}
	}
	return lines
}

// withoutComments drops what lies in HTML comments, which templates use for their instructions.
func withoutComments(text string, inComment bool) (string, bool) {
	var kept string
	for {
		if inComment {
			_, after, closed := strings.Cut(text, "-->")
			if !closed {
				return kept, true
			}
			text = after
		}
		before, after, opened := strings.Cut(text, "<!--")
		if !opened || strings.Count(before, "`")%2 == 1 {
			return kept + text, false
		}
		kept, text, inComment = kept+before, after, true
	}
}

func joinLines(lines []Line) string {
	var text strings.Builder
	for _, line := range lines {
		if !line.Fence {
			text.WriteString(line.Text)
			text.WriteByte('\n')
		}
	}
	return strings.TrimSpace(text.String())
}
