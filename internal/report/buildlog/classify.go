package buildlog

import (
	"regexp"
	"strings"
	"unicode"
)

// kind is what a line of a build log is for.
type kind uint8

const (
	// output is what a tool says. Its weight tells how much that sounds like the reason for a failure.
	output kind = iota
	// noise is never shown: rules, progress bars, tables of figures, a shell's trace.
	noise
	// A wrapper says that something failed, counts the failures, or gives advice. A summary also names what failed. Neither says why.
	wrapper
	summary
	// A prompt begins a command, and a frame is a line of a stack trace.
	prompt
	frame
)

// sense is what a line means by itself.
type sense struct {
	kind   kind
	weight float64
	// exits means that it reports the end of a command that failed.
	exits bool
	// concrete means that it has a sign of an error besides the word "failed", which any wrapper may use.
	concrete bool
	// warns means that it is a warning with a place in the code.
	warns bool
}

// These read lower case.
var (
	exitStatus = regexp.MustCompile(`\*\*\* .*error \d+|\bexit(?:ed|ing)?\b[a-z :=(]{0,24}-?\d+|returned \d+ exit|non-?zero (?:exit|code|status)|` +
		`\bbuild (?:fail|did not complete)|^fail$|test suite failed$|elifecycle|_first_fail\b|\bexitfailure\b`)
	advice = regexp.MustCompile(`\b(?:see|visit|consult|for more|for further)\b.* (?:details|information|info|documentation|help)\b|` +
		`\b(?:run|try|use)\b.* (?:--?\w|\w+=\w).*\b(?:trace|backtrace|stacktrace|debug|verbose|log|insights)|` +
		`\bto re-?run\b|\b(?:a )?(?:full|complete) (?:trace|log)|\[help \d\]|^see also`)
	counts     = regexp.MustCompile(`\b\d+ (?:pass|fail|error|skip|test|warning|success)|(?:passed|failed|failures|errors|skipped|tests|run)[:=] ?\d`)
	shellTrace = regexp.MustCompile(`^\++ ?[\w./\[:'-]`)
	stackFrame = beginning(`at \S.*(?:\d|\))$`, `file ".*", line \d`, `from \S+:\d+:in `, `\S+:\d+:in \S+(?: \(.*\)')?$`, `#\d+ +\S`,
		`\d+: +\S+(?:::| - )`, `\S+:\d+ \+0x`, `\.\.\. \d+ more`, `--- end of .*stack trace`, `\S+\(\d+,\d+\): at `)
	// Compilers quote the source behind a gutter, and say there what they expected.
	quotedSource = regexp.MustCompile(`^(?:> )?\d+ \| |^\|[ |_-]* [-^]+ \w`)
)

// classify tests for a word before it tries a pattern, since patterns are slow.
func classify(l line) sense {
	lower := lowerASCII(l.text)
	switch {
	case isNoise(lower), l.indent == 0 && isShellTrace(lower):
		return sense{kind: noise}
	case isPrompt(lower):
		return sense{kind: prompt}
	case strings.ContainsAny(lower, ":(#,-") && stackFrame.MatchString(lower), strings.Contains(lower, "| ") && quotedSource.MatchString(lower):
		return sense{kind: frame}
	case containsAny(lower, "see", "for ", "trace", "log", "help", "run "):
		// An error may end in advice.
		if at := advice.FindStringIndex(lower); at != nil {
			l.text = l.text[:at[0]]
			found := classifyMessage(l, lower[:at[0]])
			if found.kind == output && !found.concrete || at[0] == 0 {
				return sense{kind: wrapper, exits: found.exits}
			}
			return found
		}
	}
	return classifyMessage(l, lower)
}

func classifyMessage(l line, lower string) sense {
	s := readWords(l.text, lower)
	signs := signsOf(l, lower)
	found := sense{weight: weigh(l.text, lower, s, signs), exits: saysExit(lower), warns: s.warned && signs.location}
	saysFailed := strings.Contains(lower, "fail")
	found.concrete = found.weight >= complaintWeight && (!saysFailed || s.complains || signs.location || signs.exception || signs.systemError)
	switch {
	case found.exits && (s.own <= 3 || strings.Contains(lower, "did not complete successfully") || found.weight < levelWeight) && !signs.systemError:
		return sense{kind: wrapper, exits: true}
	case found.weight == 0 || s.strongest < tally || signs.location || signs.exception:
	case s.own+s.names == 0, s.own <= 4 && len(counts.FindAllStringIndex(lower, 2)) == 2:
		return sense{kind: wrapper}
	case s.own == 0, s.own == 1 && containsAny(lower, "could not", "errors", " occur"),
		s.own <= 2 && saysFailed && !found.concrete && !strings.Contains(lower, "failed to "):
		// Those few words are names, as in "job lint failed", or the "not" of "could not compile".
		found.kind, found.concrete = summary, false
	}
	return found
}

func isPrompt(text string) bool { return strings.HasPrefix(text, "$ ") }

func saysExit(lower string) bool {
	if !containsAny(lower, "exit", "***", "zero", "fail", "build did", "elife") {
		return false
	}
	status := exitStatus.FindString(lower)
	return status != "" && !strings.HasSuffix(status, " 0") && !strings.HasSuffix(lower, "(ignored)")
}

// isShellTrace is true of a script that is echoed, and not of Kubernetes' scripts' "+++ [time] message".
func isShellTrace(lower string) bool {
	return lower[0] == '+' && shellTrace.MatchString(lower) && !strings.HasPrefix(lower, "+++ [")
}

func isNoise(lower string) bool {
	letters, digits := 0, 0
	for _, r := range strings.TrimPrefix(lower, "[info]") {
		if unicode.IsLetter(r) {
			letters++
		} else if unicode.IsDigit(r) {
			digits++
		}
	}
	isFigures := digits > 0 && (strings.Count(lower, "|") > 2 || strings.Contains(lower, "%") && digits > letters/2)
	isScript := strings.HasPrefix(lower, "echo ") || strings.HasSuffix(lower, "; then")
	return letters < 2 || isFigures || isScript || containsAny(lower, "entering directory", "leaving directory", "waiting for unfinished jobs",
		"total time: ", "wrapper.sh]", "reporting job state", "process completed with exit code", "the operation was canceled")
}
