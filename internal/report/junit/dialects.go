package junit

import (
	"path"

	"github.com/zeebo/xxh3"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/parsed"
)

const (
	playwrightWarning = "Playwright's JUnit report keeps only the last try of a test, and so hides flakes, unless its includeRetries option is on"
	ginkgoWarning     = "Ginkgo retried failed specs, but its JUnit report keeps only the last try, and so hides flakes; its --json-report counts the tries"
)

func isScript(file string) bool {
	switch path.Ext(file) {
	case ".ts", ".js", ".mts", ".mjs", ".cts", ".cjs", ".tsx", ".jsx":
		return true
	}
	return false
}

// minRepeatedSuite is the number of tests from which it is unlikely that every one needed a rerun.
const minRepeatedSuite = 5

// markPytestReruns turns into failures the seeming passes that a later case of the same name follows,
// which is how pytest's rerun plugins write a failed try, and counts them. Such a try has no
// text, so it takes that of the last one. A suite that ran whole several times is left alone.
func markPytestReruns(attempts []ci.Attempt) int {
	last := make(map[uint64]int32, len(attempts))
	var reruns [][2]int
	repeated := map[int32]bool{}
	for i := len(attempts) - 1; i >= 0; i-- {
		attempt := &attempts[i]
		key := xxh3.HashString(attempt.Test) + 31*xxh3.HashString(attempt.Suite)
		final, seen := last[key]
		if !seen {
			last[key] = int32(i)
			continue
		}
		repeated[final] = true
		if attempt.Status == ci.Passed && attempt.Test == attempts[final].Test {
			reruns = append(reruns, [2]int{i, int(final)})
		}
	}
	if len(repeated) == len(last) && len(last) >= minRepeatedSuite && !parsed.AnyFailed(attempts) {
		return 0
	}
	for _, rerun := range reruns {
		attempts[rerun[0]].Status, attempts[rerun[0]].Text = ci.Failed, attempts[rerun[1]].Text
		attempts[rerun[0]].Try = ci.TriedAgain
	}
	return len(reruns)
}
