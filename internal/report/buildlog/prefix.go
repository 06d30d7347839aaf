package buildlog

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/flakeline/flakeline/internal/report/scan"
)

func beginning(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile("^(?:" + strings.Join(patterns, "|") + ")")
}

// logPrefix is the time and place that loggers put before a line: klog, Go's log, RFC 3339, logrus and Ginkgo's.
var logPrefix = beginning(
	`[IWEF]\d{4} [\d:.]{8,}(?: +\d+ [\w.-]+:\d+)?\]`,
	`\[?\d{4}[-/]\d\d[-/]\d\d[T ][\d:.,]{8,}(?:Z|[+-]\d\d:?\d\d)?\]?(?: [\w.-]+\.go:\d+:)?`,
	`\[?\d\d:\d\d:\d\d[\d.]*\]?`, `time="[^"]*"`, `(?:INFO|WARN|ERRO|FATA|DEBU)\[[\dTZ:-]+\]`, `[A-Z][a-z]{2} [ \d]\d [\d:.]{8,}:`)

// withoutLogPrefix drops the logger's time and place, which differ between builds. klog's F becomes "fatal: ".
func withoutLogPrefix(text string) string {
	for {
		text = strings.TrimRight(text, " \t\n")
		prefix := commonPrefix(text)
		// Each prefix has a digit within its first bytes.
		if prefix == "" && hasDigit(text[:min(len(text), len(`time="2`))]) {
			prefix = logPrefix.FindString(text[:min(len(text), scan.Lookahead*2)])
		}
		if prefix == "" {
			return text
		}
		if text = text[len(prefix):]; prefix[0] == 'F' && !strings.HasPrefix(prefix, "Feb") {
			return "fatal: " + strings.TrimSpace(text)
		}
		text = strings.TrimPrefix(text, " ")
	}
}

// commonPrefix finds the prefixes of Actions and klog, which are on most lines of a log, without a pattern.
func commonPrefix(text string) string {
	const actions, klog = "0000-00-00T00:00:00.0000000Z", "0000 00:00:00.000000 "
	if scan.HasShape(text, actions) {
		return text[:len(actions)]
	}
	if text != "" && strings.IndexByte("IWEF", text[0]) >= 0 && scan.HasShape(text[1:], klog) {
		if end := strings.IndexByte(text[:min(len(text), scan.Lookahead*2)], ']'); end > 0 && strings.Contains(text[:end], ".go:") {
			return text[:end+1]
		}
	}
	return ""
}

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

// cutStamp parts a line of Actions into its time and the rest. Another line has no time.
func cutStamp(line []byte) (stamp, rest []byte) {
	if line = bytes.TrimPrefix(line, []byte("\ufeff")); len(line) >= stampLength && line[10] == 'T' && line[stampLength-2] == 'Z' {
		return line[:stampLength-1], line[stampLength:]
	}
	return nil, line
}

// prowMessage is what a line of Prow's JSON log says.
func prowMessage(line []byte) string {
	var entry struct{ Msg, Error string }
	if json.Unmarshal(line, &entry) != nil {
		return scan.CleanName(line)
	}
	if entry.Error != "" {
		entry.Msg += ": " + entry.Error
	}
	return scan.CleanName([]byte(entry.Msg))
}
