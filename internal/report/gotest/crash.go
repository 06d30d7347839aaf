package gotest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

const goTimeOut = "panic: test timed out"

func beginsCrash(line []byte) bool {
	return scan.HasPrefix(line, "panic: ") || scan.HasPrefix(line, "fatal error: ") || scan.HasPrefix(line, "SIGQUIT: ") || scan.HasPrefix(line, "*** Test killed")
}

// goFraming is a line of go test's own, which says nothing of why a test failed.
var goFraming = regexp.MustCompile(`^(?:=== (?:RUN|PAUSE|CONT|NAME)\s|\s*--- (?:FAIL|PASS|SKIP): \S+ \(|(?:FAIL|PASS|exit status \d+)\s*$|FAIL\s+\S+\s+[\d.]+s\s*$)`)

// withoutFraming is a test's output without go test's own lines.
func withoutFraming(output string) string {
	var kept strings.Builder
	for line := range strings.Lines(output) {
		if first := strings.TrimLeft(line, " \t"); first == "" || !strings.ContainsRune("=-FPe", rune(first[0])) || !goFraming.MatchString(line) {
			kept.WriteString(line)
		}
	}
	return strings.TrimSpace(kept.String())
}

// TraceIn is the crash that a test's text ends with, if any.
func TraceIn(text string) string {
	offset := 0
	for line := range strings.Lines(text) {
		if beginsCrash([]byte(line[:min(len(line), scan.Lookahead)])) {
			return text[offset:]
		}
		offset += len(line)
	}
	return ""
}

var (
	runningTest = regexp.MustCompile(`(?m)^\s+(\S+) \(([\dhms.]+)\)$`)
	testInTrace = regexp.MustCompile(`(?:goroutine after |\w\.)((?:Test|Fuzz|Example|Benchmark)\w*)[ (.]`)
)

// namedIn returns a function that tells whether the trace blames a test, or nil if it names none.
func namedIn(trace string) func(test string) bool {
	heading, goroutines, _ := strings.Cut(trace, "\ngoroutine ")
	if strings.HasPrefix(trace, goTimeOut) {
		running := map[string]time.Duration{}
		var longest time.Duration
		for _, match := range runningTest.FindAllStringSubmatch(heading, -1) {
			running[match[1]], _ = time.ParseDuration(match[2]) // What cannot be read counts as just begun.
			longest = max(longest, running[match[1]])
		}
		if len(running) == 0 {
			return nil
		}
		// A test that began late was merely running when the time was up.
		blamed := map[string]bool{}
		for name, ran := range running {
			for end := len(name); end > 0 && 2*ran >= longest; end = strings.LastIndexByte(name[:end], '/') {
				blamed[name[:end]] = true
			}
		}
		return func(test string) bool { return blamed[test] }
	}
	crashed, _, _ := strings.Cut(goroutines, "\ngoroutine ")
	match := testInTrace.FindStringSubmatch(heading + "\n" + crashed)
	if match == nil || match[1] == PackageFailure {
		return nil
	}
	return func(test string) bool {
		root, _, _ := strings.Cut(test, "/")
		return root == match[1]
	}
}

// UnfinishedTest is a failed attempt of a test that never got a result.
type UnfinishedTest struct {
	Index  int
	Paused bool
}

// blameCrash gives a package's trace, which may be empty, to the test at fault, and marks the other unfinished ones as
// cut off. results are all of its attempts. It reports whether a test took the blame.
func blameCrash(b *parsed.Builder, results []int, unfinished []UnfinishedTest, trace string, packageFailed bool) bool {
	attempts := b.File.Attempts
	isUnfinished := map[int]bool{}
	var running []int
	for _, test := range unfinished {
		attempts[test.Index].CutOff, isUnfinished[test.Index] = true, true
		if !test.Paused {
			running = append(running, test.Index)
		}
	}
	var culprits []int
	names := namedIn(trace)
	switch {
	case names != nil:
		// A test that panics gets a result first, so only then are the running ones suspected.
		for _, index := range results {
			if attempt := attempts[index]; attempt.Status == ci.Failed && !isUnfinished[index] && names(attempt.Test) {
				culprits = append(culprits, index)
			}
		}
		if len(culprits) > 0 {
			culprits = withAncestors(attempts, culprits, culprits[len(culprits)-1])
		}
		if len(culprits) == 0 || !strings.Contains(trace, "[recovered") {
			if blamed := slices.DeleteFunc(running, func(index int) bool { return !names(attempts[index].Test) }); len(blamed) > 0 {
				culprits = blamed
			}
		}
		if len(culprits) == 0 && !slices.ContainsFunc(results, func(index int) bool { return attempts[index].Status == ci.Failed && !isUnfinished[index] }) {
			// Its goroutine crashed after it had passed.
			if at := slices.IndexFunc(results, func(index int) bool {
				return !strings.Contains(attempts[index].Test, "/") && names(attempts[index].Test)
			}); at >= 0 {
				culprits = results[at : at+1]
			}
		}
	case len(running) > 0 && (trace != "" || packageFailed):
		// With no name to go by, a test is at fault only if it ran alone.
		if alone := withAncestors(attempts, running, running[len(running)-1]); len(alone) == len(running) {
			culprits = alone
		}
	}
	for _, index := range culprits {
		attempt := &attempts[index]
		attempt.Status, attempt.CutOff = ci.Failed, false
		if trace != "" && TraceIn(attempt.Text) == "" {
			attempt.Text = b.FailureText(parsed.JoinLines(attempt.Text, trace))
		}
	}
	return len(culprits) > 0
}

// withAncestors are those of among that are the test at index, or its parents or subtests.
func withAncestors(attempts []ci.Attempt, among []int, index int) []int {
	own := attempts[index].Test + "/"
	return slices.DeleteFunc(slices.Clone(among), func(other int) bool {
		name := attempts[other].Test + "/"
		return !strings.HasPrefix(own, name) && !strings.HasPrefix(name, own)
	})
}

// BlameListedCrash is blameCrash for a converter's list of one package's failures, in which the trace may be anyone's text.
func BlameListedCrash(b *parsed.Builder, results []int, unfinished []UnfinishedTest) {
	for _, index := range results {
		holder := &b.File.Attempts[index]
		if trace := TraceIn(holder.Text); trace != "" {
			if blameCrash(b, results, unfinished, trace, true) && holder.Setup {
				holder.CutOff = true
			}
			return
		}
	}
	blameCrash(b, results, unfinished, "", len(results) == len(unfinished))
}

// NoteLastPackage is for go test, which takes packages by name, and with -failfast starts none after a failure.
func NoteLastPackage(f *parsed.File, attempts []ci.Attempt) {
	if parsed.AnyFailed(attempts) {
		last := slices.MaxFunc(attempts, func(a, b ci.Attempt) int { return cmp.Compare(a.Suite, b.Suite) })
		f.NoteStop(ci.Stop{Suite: last.Suite, Later: true})
	}
}

// MarkCrash is for a panic, time-out or signal, each of which ends a package's test binary.
func MarkCrash(f *parsed.File, pkg string) {
	f.MarkUnfinished("A crash or time-out ended the tests of %.200s, so any that were still to come did not run.", cmp.Or(pkg, "a Go package"))
}
