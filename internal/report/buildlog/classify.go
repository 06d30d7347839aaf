package buildlog

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/flakeline/flakeline/internal/report/scan"
)

// lineKind is what a line of a build log means. The kinds before plainLine are never shown.
type lineKind int

const (
	noiseLine lineKind = iota
	cleanupStart
	cleanupEnd
	// stopLine is Prow's message that it ended the build.
	stopLine
	plainLine
	// causeLine is what a compiler, a runtime or a test runner prints when it gives up.
	causeLine
	// verdictLine says that a command failed, and not why.
	verdictLine
)

// lineRule gives a kind to the lines that hold one of its phrases, in any case, or begin as its pattern.
// Patterns are slow, so the pattern is tried only on a line that holds one of the clues.
type lineRule struct {
	kind           lineKind
	phrases, clues []string
	pattern        *regexp.Regexp
}

func beginning(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile("^(?:" + strings.Join(patterns, "|") + ")")
}

// lineRules are tried in order.
var lineRules = []lineRule{
	{kind: stopLine, clues: []string{`"entrypoint"`}, pattern: beginning(`.*(?:Process did not finish before|Entrypoint received interrupt|could not start the process)`)},
	{kind: noiseLine, clues: []string{`"component":`}, pattern: beginning(`.*"component":\s?"(?:entrypoint|sidecar|initupload|clonerefs)"`)},
	{kind: cleanupEnd, phrases: []string{"done cleaning up after docker in docker"}},
	{kind: cleanupStart, phrases: []string{"cleaning up after docker in docker", "post job cleanup."}},
	{
		kind:    noiseLine,
		phrases: []string{"wrapper.sh]", "reporting job state", "[help 1]", "re-run maven", "a complete log of this run"},
		clues:   []string{"make"},
		pattern: beginning(`g?make(?:\[\d+\])?: (?:(?:Entering|Leaving) directory|\*\*\* Waiting|.*\(ignored\)$)`),
	},
	{
		kind:  verdictLine,
		clues: []string{"***", "exit", "fail"},
		pattern: beginning(`g?make(?:\[\d+\])?: \*\*\* .*Error \d+`, `(?:##\[error\]|Error: )?Process completed with exit code`, `exit status \d+$`,
			`Test Suite Failed`, `FAIL$`, `(?:\[INFO\] )?BUILD FAIL(?:ED|URE)`, `(?:FAILED|ERROR): Build did NOT complete`, `ERROR: Job failed`,
			`error Command failed with exit code`, `(?:ERROR: )?script returned exit code`, `subprocess\.CalledProcessError: `),
	},
	{
		kind:    noiseLine,
		phrases: []string{"retrying"},
		clues:   []string{"warn", "deprecat", "level="},
		pattern: beginning(`\W{0,3}(?i:warn(?:ing)?|deprecat\w+)\b`, `level=(?:info|debug|warn)`),
	},
	{
		kind: causeLine,
		phrases: []string{"no space left on device", "out of memory", "oomkilled", "signal: killed", ": command not found", "segmentation fault",
			"something went wrong: ", "*** no rule to make", "error response from daemon"},
		clues: []string{"panic", "fatal", "fail", "err", "timedout", "exception", ": line "},
		pattern: beginning(`panic: `, `(?i:fatal)(?: error)?[: ]`, `level=fatal`, `--- FAIL: `, `FAIL\s+\S+ \[(?:build|setup) failed\]`,
			`\[(?:FAIL|Fail|PANICKED!|TIMEDOUT)\] `, `FAILED \S+::`, `\S+:\d+(?::\d+)?: (?:fatal )?error\b`, `error\[E\d+\]`, `\S+ error TS\d+`,
			`ERROR: `, `npm (?:ERR!|error) `, `\[ERROR\] \S`, `##\[error\]`, `[\w.]+(?:Error|Exception): `, `Exception in thread`,
			`\S+: line \d+: .*(?:Killed|Permission denied|unbound variable|No such file)`),
	},
}

// goPosition is the first word of an error of Go's compiler.
var goPosition = regexp.MustCompile(`.\.go:\d+:\d+:$`)

// ruleWords is a quick test, so that most lines skip the rules.
var ruleWords = func() *wordSet {
	var words []string
	for _, rule := range lineRules {
		words = slices.Concat(words, rule.phrases, rule.clues)
	}
	return newWordSet(words)
}()

func classify(text string) lineKind {
	// A shell traces its commands with +, and rules and boxes have no letter.
	traced := strings.HasPrefix(strings.TrimLeft(text, "+"), " ") && !strings.HasPrefix(text, "+++ [")
	text = text[:min(len(text), maxLogLine)]
	if traced || !strings.ContainsFunc(text, unicode.IsLetter) {
		return noiseLine
	}
	otherwise := plainLine
	if first, _, spaced := strings.Cut(text, " "); spaced && strings.Contains(first, ".go:") && goPosition.MatchString(first) {
		otherwise = causeLine
	}
	if !ruleWords.anyIn(text) {
		return otherwise
	}
	lower := lowerASCII(text)
	holds := func(phrase string) bool { return strings.Contains(lower, phrase) }
	for _, rule := range lineRules {
		if slices.ContainsFunc(rule.phrases, holds) || slices.ContainsFunc(rule.clues, holds) && rule.pattern.MatchString(text) {
			return rule.kind
		}
	}
	return otherwise
}

var (
	errorWords = regexp.MustCompile(`(?i)(?:^|[\s\[=:(])(?:errors?|failed|failure|timed out|unable to|cannot|could not|couldn't|denied|refused|no such|not found|exceeded|out of date)(?:$|[\s\]:,.!\[])|^!!! |^E: `)
	noneFailed = regexp.MustCompile(`(?i)\b(?:0|no) (?:errors?|failed|failures?)\b|(?:errors?|failed|failures?)[:=] ?(?:0|<nil>|null|none)(?:$|[\s,])`)
)

// mentionsError is true of a line about some error, which the build may have survived.
func mentionsError(text string) bool {
	text = text[:min(len(text), maxLogLine)]
	return errorWords.MatchString(text) && !noneFailed.MatchString(text)
}

// logPrefix is the time and place that loggers put before a line: klog, Go's log, RFC 3339, logrus and Ginkgo's.
var logPrefix = beginning(
	`[IWEF]\d{4} [\d:.]{8,}(?: +\d+ [\w.-]+:\d+)?\]`,
	`\[?\d{4}[-/]\d\d[-/]\d\d[T ][\d:.,]{8,}(?:Z|[+-]\d\d:?\d\d)?\]?(?: [\w.-]+\.go:\d+:)?`,
	`\[?\d\d:\d\d:\d\d[\d.]*\]?`, `time="[^"]*"`, `(?:INFO|WARN|ERRO|FATA|DEBU)\[[\dTZ:-]+\]`, `[A-Z][a-z]{2} [ \d]\d [\d:.]{8,}:`)

// withoutLogPrefix drops the logger's time and place, which differ between builds. klog's F becomes "fatal: ".
func withoutLogPrefix(text string) string {
	for {
		text = strings.TrimSpace(text)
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
	}
}

// commonPrefix finds the prefixes of Actions and klog, which are on most lines of a log, without a pattern.
func commonPrefix(text string) string {
	const actions, klog = "0000-00-00T00:00:00.0000000Z", "0000 00:00:00.000000 "
	if hasShape(text, actions) {
		return text[:len(actions)]
	}
	if text != "" && strings.IndexByte("IWEF", text[0]) >= 0 && hasShape(text[1:], klog) {
		if end := strings.IndexByte(text[:min(len(text), scan.Lookahead*2)], ']'); end > 0 && strings.Contains(text[:end], ".go:") {
			return text[:end+1]
		}
	}
	return ""
}

// hasShape reports whether text begins like shape, in which 0 stands for any digit.
func hasShape(text, shape string) bool {
	if len(text) < len(shape) {
		return false
	}
	for i := range len(shape) {
		if text[i] != shape[i] && (shape[i] != '0' || text[i]-'0' > 9) {
			return false
		}
	}
	return true
}

// prowMessage is what a line of Prow's JSON log says.
func prowMessage(line string) string {
	var entry struct{ Msg, Error string }
	if start := strings.IndexByte(line, '{'); start < 0 || json.Unmarshal([]byte(line[start:]), &entry) != nil {
		return line
	}
	if entry.Error != "" {
		entry.Msg += ": " + entry.Error
	}
	return scan.CleanName([]byte(entry.Msg))
}

// lowerASCII keeps every offset, which strings.ToLower does not.
func lowerASCII(text string) string {
	lower := []byte(text)
	for i, b := range lower {
		if b-'A' < 26 {
			lower[i] = b | 0x20
		}
	}
	return string(lower)
}

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }
