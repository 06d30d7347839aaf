package runners

import (
	"bytes"
	"regexp"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/scan"
)

func indentOf(line []byte) int { return scan.SkipSpace(line, 0) }

func unindented(line []byte) []byte { return line[indentOf(line):] }

func hasSuffix(line []byte, suffix string) bool {
	return len(line) >= len(suffix) && string(line[len(line)-len(suffix):]) == suffix
}

func startsWith(line []byte, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if scan.HasPrefix(line, prefix) {
			return true
		}
	}
	return false
}

func startsWithDigit(line []byte) bool { return len(line) > 0 && line[0]-'0' <= 9 }

// matchIf tries a pattern only on a line that passed a cheaper test.
func matchIf(likely bool, pattern *regexp.Regexp, line []byte) [][]byte {
	if !likely {
		return nil
	}
	return pattern.FindSubmatch(line)
}

// cutNumber reads the "3) title" of a list of failures. The number is -1 for another line.
func cutNumber(text []byte) (number int, title []byte) {
	if startsWithDigit(text) {
		rest := bytes.TrimLeft(text, "0123456789")
		if scan.HasPrefix(rest, ") ") || string(rest) == ")" {
			return scan.ParseCount(text[:len(text)-len(rest)]), unindented(rest[1:])
		}
	}
	return -1, nil
}

// cutMark reads a line that begins with one of the marks of a result and a space.
func cutMark(text []byte, marks map[string]ci.Status) (_ ci.Status, title []byte, ok bool) {
	const longest = len("✔️ ")
	end := bytes.IndexByte(text[:min(len(text), longest)], ' ')
	if end < 0 {
		return 0, nil, false
	}
	status, ok := marks[string(text[:end])]
	return status, unindented(text[end:]), ok
}

// cutDuration takes off a title a duration such as " (12 ms)".
func cutDuration(title []byte) ([]byte, time.Duration) {
	if hasSuffix(title, "s)") {
		if open := bytes.LastIndex(title, []byte(" (")); open >= 0 {
			if took := duration(title[open+len(" (") : len(title)-1]); took >= 0 {
				return title[:open], took
			}
		}
	}
	return title, ci.UnknownDuration
}

// duration reads the likes of "12ms" and "1 m 3 s".
func duration(text []byte) time.Duration {
	if took, err := time.ParseDuration(strings.ReplaceAll(string(text), " ", "")); err == nil && took >= 0 && took.Seconds() < scan.MaxSeconds {
		return took
	}
	return ci.UnknownDuration
}

var (
	numberThenWord = regexp.MustCompile(`(\d+) ([a-z]+)`)
	wordThenNumber = regexp.MustCompile(`([A-Za-z]+)(?:: *|=| )(\d+)`)
)

// counts reads the likes of "3 passed, 1 failure". Its keys have no plural s.
func counts(line []byte) map[string]int {
	found := map[string]int{}
	for _, match := range numberThenWord.FindAllSubmatch(line, -1) {
		found[strings.TrimSuffix(string(match[2]), "s")] += scan.ParseCount(match[1])
	}
	return found
}

// labelledCounts reads the likes of "Failures: 1, Skipped: 2". Its keys are as printed.
func labelledCounts(line []byte) map[string]int {
	found := map[string]int{}
	for _, match := range wordThenNumber.FindAllSubmatch(line, -1) {
		found[string(match[1])] += scan.ParseCount(match[2])
	}
	return found
}

// dedent takes off the indent of a text's first line from every line that has it, and the blank lines around it.
func dedent(text string) string {
	start := len(text) - len(strings.TrimLeft(text, " \t\n"))
	if margin := text[strings.LastIndexByte(text[:start], '\n')+1 : start]; margin != "" {
		return strings.TrimSpace(strings.ReplaceAll(text[start:], "\n"+margin, "\n"))
	}
	return strings.TrimSpace(text)
}

// cutLast parts a name such as shop.CartTest.adds at its last separator. Without one, all is after.
func cutLast(name, separator string) (before, after string) {
	if at := strings.LastIndex(name, separator); at >= 0 {
		return name[:at], name[at+len(separator):]
	}
	return "", name
}

// maxDepth is deeper than any real suites nest.
const maxDepth = 24

// outline has the latest title at each depth of an indented tree.
type outline [maxDepth][]byte

func (o *outline) set(depth int, title []byte) {
	if depth >= 0 && depth < maxDepth {
		o[depth] = append(o[depth][:0], title[:min(len(title), scan.MaxName/8)]...)
	}
}

// path joins the titles above depth, and then any last one.
func (o *outline) path(depth int, separator string, last []byte) (path []byte) {
	for _, title := range o[:max(0, min(depth, maxDepth))] {
		if len(title) > 0 {
			path = append(append(path, title...), separator...)
		}
	}
	if len(last) == 0 {
		return bytes.TrimSuffix(path, []byte(separator))
	}
	return append(path, last...)
}
