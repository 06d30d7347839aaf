package report

import (
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/runners"
)

// matcher finds one report's tests in another.
type matcher struct {
	// format, if set, names tests otherwise than the same tool's other reports do. One of the two must be in it.
	format string
	key    func(suite, test string) string
}

// methodKey leaves out the parameters, which TestNG, its JUnit reporter and Surefire each write in their own way.
func methodKey(suite, test string) string {
	if end := strings.IndexAny(test, "[( "); end > 0 {
		test = test[:end]
	}
	return ci.TestKey(suite, test)
}

// titleKey leaves out the file and the enclosing suites, which each reporter puts in the suite, in the name or nowhere.
func titleKey(_, test string) string {
	for _, separator := range []string{" > ", " › ", "::"} {
		if at := strings.LastIndex(test, separator); at >= 0 {
			test = test[at+len(separator):]
		}
	}
	return ci.TestKey("", test)
}

// classKey leaves out the package or module, which the console output of Gradle, sbt and xcpretty lacks.
func classKey(suite, test string) string {
	return ci.TestKey(suite[strings.LastIndexByte(suite, '.')+1:], test)
}

// rustKey leaves out the program, which Cargo and nextest name differently.
func rustKey(_, test string) string { return ci.TestKey("", test) }

// fullTitleKey joins a Mocha test's titles. mocha-junit-reporter has them as the name, and the last one as the class.
func fullTitleKey(suite, test string) string {
	if suite == runners.MochaRoot || strings.HasSuffix(" "+test, " "+suite) {
		return ci.TestKey("", test)
	}
	return ci.TestKey(suite, test)
}

func (by matcher) joins(a, b string) bool {
	return by.format == "" || a != b && (a == by.format || b == by.format)
}

// outcomesOf also gives the key of each attempt's test.
func (by matcher) outcomesOf(attempts []ci.Attempt) (keys []string, outcomes map[string]outcome) {
	outcomes = map[string]outcome{}
	for _, a := range attempts {
		key := by.key(a.Suite, a.Test)
		keys, outcomes[key] = append(keys, key), outcome{outcomes[key].failed || a.Status == ci.Failed, outcomes[key].passed || a.Status == ci.Passed}
	}
	return keys, outcomes
}

// severity is 0 for no failure, 1 for a failure and a pass, and 2 for only failures. A format's own key
// may stand for several tests, so it never gives 2.
func (by matcher) severity(o outcome) int {
	switch {
	case !o.failed:
		return 0
	case o.passed || by.format != "":
		return 1
	}
	return 2
}
