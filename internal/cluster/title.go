package cluster

import (
	"strings"
	"unicode/utf8"

	"github.com/flakeline/flakeline/internal/cluster/excerpt"
	"github.com/flakeline/flakeline/internal/cluster/mask"
)

const (
	// maxTitle is in characters. It fits an issue's title and a table's cell.
	maxTitle = 120
	// shortTitle is the length up to which a title has room for the next line. A test's name gets that much at least.
	shortTitle = maxTitle / 2
)

// findHeadline returns the index of the line that says most, or 0 if there are no lines.
func (s *Signer) findHeadline() int {
	best, bestScore := 0, 0
	for i, l := range s.lines {
		score := 0
		if l.source[0].Stated {
			score++
		}
		if isDistinctive(l.masked) {
			score += 2
		}
		if score == 3 {
			return i
		}
		if score > bestScore {
			best, bestScore = i, score
		}
	}
	return best
}

func (s *Signer) title() string {
	text := printable(s.quote())
	frame, inProduct := s.productFrame()
	switch {
	case inProduct && text == "":
		text = "Failure in " + frameName(frame)
	case text == excerpt.DataRace && len(s.reader.Frames) == 2:
		text += " between " + frameName(frame) + " and " + frameName(s.reader.Frames[1])
	case inProduct && len(text)+len(" in ")+len(frameName(frame)) <= maxTitle:
		text = strings.TrimSuffix(text, ".") + " in " + frameName(frame)
	case text == "":
		text = "failed with no message"
	}
	text = printable(text)
	// Text that has lost its beginning needs the test's name as much as generic text does.
	name := s.name.full
	if len(name)+len(text) > maxTitle-2 {
		name = s.name.short()
	}
	if name = printable(name); name == "" || !s.generic && !strings.HasPrefix(text, ellipsis) {
		return shortenMessage(text, maxTitle)
	}
	const separator = ": "
	name = shortenName(name, max(shortTitle, maxTitle-len(separator)-utf8.RuneCountInString(text)))
	return name + separator + shortenMessage(text, maxTitle-len(separator)-utf8.RuneCountInString(name))
}

// quote returns the headline as a person would quote it: with its small values, after the
// statement that it explains, and with the lines after it where it only leads up to them.
func (s *Signer) quote() string {
	if len(s.lines) == 0 {
		return ""
	}
	first := s.headline
	for first > 0 && !s.lines[first].source[0].Stated {
		first--
	}
	if !s.lines[first].source[0].Stated {
		first = s.headline
	}
	text := ""
	for i := first; i < len(s.lines) && len(text) < maxTitle; i++ {
		line := s.readable(s.lines[i].source)
		if text != "" {
			text += " "
		}
		text += line
		isDiff := strings.HasPrefix(line, "- ") || strings.HasPrefix(line, "+ ")
		if i >= s.headline && !strings.HasSuffix(text, ":") && (len(text) > shortTitle || !s.generic && !isDiff) {
			break
		}
	}
	text = strings.TrimRight(text, " :{")
	// "3 pods failed" becomes "N pods failed", since the count differs between the cluster's failures.
	if count, rest, _ := strings.Cut(text, " "); strings.Trim(count, "0123456789") == "" && rest != "" && isLower(rest[0]) {
		text = "N " + rest
	}
	return text
}

// readable masks a line lightly, and drops the opening that every failure of its framework has.
func (s *Signer) readable(parts []excerpt.Line) string {
	s.scratch.KeepValues = true
	masked := s.mask(parts)
	s.buffer = mask.Expand(s.buffer[:0], masked, s.scratch.Kinds)
	s.scratch.KeepValues = false
	line := string(s.buffer)
	for _, opening := range [...]string{
		"AssertionFailedError: ", "ComparisonFailure: ", "AssertionError: ", "AssertionError [ERR_ASSERTION]: ", "Failed: ",
		"Unexpected error: ", "Expected error: ", "Expected success, but got an error: ", "Received unexpected error: ",
	} {
		line = strings.TrimPrefix(line, opening)
	}
	if rest, found := strings.CutPrefix(line, "..."); found {
		line = ellipsis + rest
	}
	line = strings.Replace(line, "...", ellipsis, 1)
	// After a tool's cut comes either the end of the sentence, or data.
	if head, tail, found := strings.Cut(line, ellipsis); found && excerpt.PlainRun(head) >= excerpt.Prose && excerpt.PlainRun(tail) < 2 && !strings.Contains(tail, ": ") {
		line = head + ellipsis
	}
	return line
}
