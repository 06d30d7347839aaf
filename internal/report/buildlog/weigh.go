package buildlog

import (
	"regexp"
	"strings"
)

// The weights of the signs of an error. A line has its strongest, and a point for each further one.
const (
	// levelWeight is for "error:", an exception, and the operating system's own words.
	levelWeight     = 6
	complaintWeight = 4
	// A place in the code, a cross and red ink single a line out in any language.
	markWeight, redWeight = 4, 3
	doubtWeight           = 2
	// warningWeight is the most that a warning weighs.
	warningWeight = 2
)

var (
	// An exception's type ends in one of these words, and its message follows.
	exception = regexp.MustCompile(`\w(?:Error|Exception|Failure)\b(?: \[\w+\])?(?::|$)`)
	passed    = regexp.MustCompile(`[ .](?:OK|ok|PASS|PASSED|passed|done)(?: \([\d.]+ ?m?s\))?$`)
	// These read lower case.
	location   = regexp.MustCompile(`^\W{0,3}(?:[a-z]:)?[^\s:]+\.\w+(?::\d+:|\(\d+[,\d]*\) ?:|:\[\d+)|^\d+:\d+\s`)
	noneFailed = regexp.MustCompile(`\b(?:0|no|without) (?:errors?|failed|failures?|rejected)\b|(?:errors?|failed|failures?)[:=] ?(?:0|<nil>|null|none|false)(?:$|[\s,])`)
)

// signs are those of an error that a line shows besides its single words.
type signs struct{ exception, systemError, location, cross, red bool }

func signsOf(l line, lower string) signs {
	return signs{
		exception: containsAny(l.text, "Error", "Exception", "Failure") && exception.MatchString(l.text),
		systemError: containsAny(lower, "no such file", "command not found", "no space left", "out of memory", "permission denied", "segmentation fault", "core dumped",
			"access violation", "no rule to make", "unbound variable", "signal: killed", "connection refused", "connection reset", " panicked at ",
			"undefined reference to", "multiple definition of", "undefined symbols for"),
		location: strings.Contains(lower, ":") && location.MatchString(lower),
		cross:    strings.ContainsAny(l.text, "✗✘✖×❌⨯") || hasAnyPrefix(l.text, "not ok", "E: ", "!!! "),
		red:      l.red,
	}
}

// weigh says how much a line sounds like the reason for a failure.
func weigh(text, lower string, s said, signs signs) (weight float64) {
	const passLength = len(" PASSED (1234.567 ms)")
	isPass := strings.ContainsAny(text, "✓✔√") || hasAnyPrefix(text, "ok ", "PASS") || passed.MatchString(text[max(0, len(text)-passLength):])
	if isPass || s.strongest > doubt && noneFailed.MatchString(lower) {
		return 0
	}
	isLevel := s.tagged || signs.exception
	switch {
	case isLevel || signs.systemError:
		weight = levelWeight
	case s.strongest > tally || saysAbsent(lower):
		weight = complaintWeight
	case s.strongest >= doubt && !strings.Contains(lower, " should "): // That is a test's title.
		weight = doubtWeight
	}
	add := func(points float64, shown bool) {
		if shown {
			weight = max(weight, points) + min(1, weight)
		}
	}
	add(markWeight, signs.cross)
	add(markWeight, signs.location)
	add(redWeight, signs.red)
	if s.warned || strings.HasPrefix(text, "W: ") || s.opening == calm && !isLevel || strings.Contains(lower, "retrying") {
		return min(weight, warningWeight)
	}
	return weight
}

func saysAbsent(lower string) bool {
	return containsAny(lower, "not found", "not available", "not installed") || strings.HasPrefix(lower, "no ") && strings.Contains(lower, " found")
}
