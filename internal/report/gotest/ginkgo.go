package gotest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/parsed"
)

// Version 1 wrote its two hooks without brackets.
var ginkgoHook = regexp.MustCompile(`^(?:\[(?:(?:Synchronized|Report)?(?:Before|After)Suite|DeferCleanup \(Suite\))\]|(?:Before|After)Suite$)`)

func IsGinkgoHook(name string) bool {
	return (strings.HasPrefix(name, "[") && !strings.HasPrefix(name, "[It]") && strings.Contains(name, "Suite") || strings.HasSuffix(name, "Suite")) &&
		ginkgoHook.MatchString(name)
}

// ginkgoName is a spec's name as Ginkgo's JUnit report has it.
func ginkgoName(node string, texts, labels []string) string {
	name := strings.Join(slices.DeleteFunc(append([]string{"[" + node + "]"}, texts...), func(text string) bool { return text == "" }), " ")
	var distinct []string
	for _, label := range labels {
		if !slices.Contains(distinct, label) {
			distinct = append(distinct, label)
		}
	}
	if len(distinct) > 0 {
		name += " [" + strings.Join(distinct, ", ") + "]"
	}
	return name
}

// IsGinkgoEcho reports whether Ginkgo failed a spec or hook only because of a failure elsewhere.
func IsGinkgoEcho(state, text string) bool {
	return strings.EqualFold(state, "interrupted") || strings.Contains(text, "SynchronizedBeforeSuite failed on Ginkgo parallel process #1")
}

const GinkgoFailedFast = "Ginkgo stopped the suite %.200q at a failure, and did not run the specs after it."

// MarkGinkgoStop takes one of the reasons that Ginkgo gives for a suite's failure.
func MarkGinkgoStop(f *parsed.File, suite, reason string) {
	if strings.HasPrefix(reason, "Interrupted") || strings.HasPrefix(reason, "Suite Timeout") || strings.HasPrefix(reason, "Suite did not run") {
		f.MarkUnfinished("Ginkgo did not finish the suite %.200q: %.200s.", suite, reason)
	}
}

func SkipsAfterLastFailure(attempts []ci.Attempt) bool {
	return slices.ContainsFunc(parsed.AfterLastFailure(attempts), func(a ci.Attempt) bool { return a.Status == ci.Skipped })
}
