package excerpt

import (
	"regexp"
	"strings"
)

// isBoilerplate reports whether a line is a runner's own, or has no word in it.
func isBoilerplate(line string) bool {
	switch line[0] {
	case '-', '=':
		if hasAnyPrefix(line, "--- FAIL", "--- PASS", "--- SKIP", "===", "--- Expected", "--- Actual", "- Expected ", "- expected") {
			return true
		}
	case '+':
		if hasAnyPrefix(line, "+++ ", "+ actual - expected", "+ expected - actual", "+ Received ") || explainsValues(line) {
			return true
		}
	case '#', 'T', "✔"[0]:
		if hasAnyPrefix(line, "# Subtest: ", "TAP version ", "✔ ", "✓ ", "▶ ", "ℹ ", "⎯") {
			return true
		}
	case 'F', 'P', 'o':
		if line == "FAIL" || line == "PASS" || hasAnyPrefix(line, "FAIL\t", "ok ", "ok\t", "PASS ", "PASS:", "Full diff:") {
			return true
		}
	case 'n', 'd', 's', 'e':
		// Node's runner wraps a failure in TAP with these keys.
		if hasAnyPrefix(line, "not ok ", "duration_ms:", "severity: ", "stack: |", "exitcode: ", "node:", "npm warn ", "note: run with ", "stack backtrace:") {
			return true
		}
	case '[', '(', 'N', 'S', 'U', 'h', '@', '?':
		if hasAnyPrefix(line, "[PASS]", "[SKIPPED]", "[EXPECTED_FAILURE]", "(node:", "(Use `node", "Node.js v", "STEP: ", "(compared using ", "Use -v", "hint: ", "@@ ", "? ") {
			return true
		}
	}
	for i := range len(line) {
		if isLetter(line[i]) || isDigit(line[i]) || line[i] >= 0x80 {
			return false
		}
	}
	return true
}

// explainsValues reports whether a line is pytest's "+ where 3 = len(...)", which dumps whole objects.
func explainsValues(line string) bool { return hasAnyPrefix(trim(line[1:]), "where ", "and ") }

func isBoilerplateOrEmpty(line string) bool { return line == "" || isBoilerplate(line) }

// cutListing reads a line of the numbered source that Jest and compilers print. Jest marks the failing one: "> 12 | code".
func cutListing(line string) (source string, marked, listed bool) {
	if line, marked = strings.CutPrefix(line, ">"); marked {
		line = trim(line)
	}
	end := skipDigits(line, 0)
	source, listed = strings.CutPrefix(strings.TrimPrefix(line[end:], " "), "|")
	return trim(source), marked, listed && end > 0
}

// pointsUp reports whether text begins with the caret that Vitest and compilers put under the failing line.
func pointsUp(text string) bool {
	rest, found := strings.CutPrefix(strings.TrimLeft(text, " \t\r\n"), "|")
	return found && strings.HasPrefix(strings.TrimLeft(rest, " "), "^")
}

// timeOutAdvice is how Jest, Vitest, Mocha and ExUnit go on after they report a time-out, up to the stack.
var timeOutAdvice = regexp.MustCompile(`\n\s*(?:Add a timeout value|Use jest\.setTimeout|If this is a long-running).*|` +
	` For async tests and hooks, .*| specified by jest\.setTimeout.*| You can change the timeout:(?s:.{0,600}?)\(defaults to .*`)

// withoutTimeOutAdvice keeps a runner's advice from reading as one cause of every time-out.
func withoutTimeOutAdvice(text string) string {
	// Such a text opens with the time-out, and the advice comes next.
	const opening, advice = 80, 240
	if !containsAny(text[:min(len(text), opening)], "meout", "med out") ||
		!containsAny(text[:min(len(text), advice)], "long-running", "For async", "jest.set", "You can change") {
		return text
	}
	return strings.Replace(timeOutAdvice.ReplaceAllString(text, ""), `thrown: "Exceeded`, "Exceeded", 1)
}
