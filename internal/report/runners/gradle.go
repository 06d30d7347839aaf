package runners

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// Gradle prints the name of each task, and beneath it "Class > test FAILED" and the exception. Passes are listed only on request.
var Gradle = func() console.Runner {
	r := runner("gradle-text", func(r run) console.Tool { return &gradle{run: r} }, "> Task :", ":")
	r.Ends = []string{" FAILED", " PASSED", " SKIPPED"}
	return r
}()

type gradle struct {
	run
	// outcomes has the word after each task that may run tests, which is empty if it just ran.
	outcomes map[string]string
	skipped  map[string]int
	// failedTask is the one that the closing report is about.
	failedTask string
}

var (
	gradleTask   = regexp.MustCompile(`^(?:> Task )?(:[\w:.-]+)(?: ([A-Z-]+))?$`)
	gradleCounts = regexp.MustCompile(`^\d+ tests? completed, \d+ failed`)
	// Many tasks only prepare or check the tests.
	testTask    = regexp.MustCompile(`[tT]est[^:]*$`)
	notTestTask = regexp.MustCompile(`:(?:compile|process|generate|checkstyle|pmd|spotbugs|spotless|lint|ktlint|detekt|jacoco|kapt|ksp|merge|package|bundle|assemble|pre|javaPre|extract|forbidden|license)[^:]*$|(?:Classes|Jar|Report|Resources)$`)
	gradlePath  = regexp.MustCompile(`^(?:Gradle Test .*|[\w.$]+) > `)
	kotlinTest  = regexp.MustCompile(`^(?:\w+\.)*[A-Z]\w*\.[^.]+$`)
	nestedClass = regexp.MustCompile(`^[A-Z]\w*$`)
	gradleWords = map[string]ci.Status{"PASSED": ci.Passed, "FAILED": ci.Failed, "SKIPPED": ci.Skipped}
)

func (g *gradle) Read(line []byte) bool {
	// A message's own lines are indented too.
	if g.writeIndented(line, 1) {
		return true
	}
	if match := matchIf(startsWith(line, "> Task :", ":"), gradleTask, line); match != nil {
		g.task(g.Name(match[1]), string(match[2]))
		return true
	}
	switch path, status := g.cutResult(line); {
	case status != console.NoStatus:
		g.endIfConcluded()
		g.result(g.Name(path), status)
	case startsWithDigit(line) && g.outcomes != nil && gradleCounts.Match(line):
		g.confirm()
		g.skipped[g.home], g.totals.failed = counts(line)["skipped"], 1
	case scan.HasPrefix(line, "Execution failed for task '"):
		task, _, _ := strings.Cut(string(line[len("Execution failed for task '"):]), "'")
		g.failedTask = g.Name([]byte(task))
		return false
	case scan.HasPrefix(line, "> Process 'Gradle Test Executor") && g.failedTask != "":
		g.confirm()
		g.home = g.failedTask
		g.capture(g.addSetup(g.failedTask, parsed.SuiteFailure))
		g.write(line[len("> "):])
	case startsWith(line, "BUILD SUCCESSFUL", "BUILD FAILED") && !g.concluded:
		g.showTasks()
	default:
		return false
	}
	return true
}

// cutResult reads "CartTest > adds FAILED", and within a task Kotlin's "shop.CartTest.adds[jvm] FAILED".
func (g *gradle) cutResult(line []byte) (path []byte, status ci.Status) {
	line, _ = cutDuration(line)
	if !hasSuffix(line, "ED") || indentOf(line) > 0 || line[0] == '>' || line[0] == '[' && g.home == "" {
		return nil, console.NoStatus
	}
	at := max(0, bytes.LastIndexByte(line, ' '))
	if path = g.wholePath(line[:at]); !scan.Contains(path, " > ") && (g.home == "" || !kotlinTest.Match(path)) {
		return nil, console.NoStatus
	}
	return path, gradleWords[string(line[at+1:])]
}

// wholePath adds the lines before, if a line end in a parameter has broken the name. A blank line comes before each result.
func (g *gradle) wholePath(end []byte) []byte {
	before := g.Unclaimed()
	if blank := bytes.LastIndex(before, []byte("\n\n")); blank >= 0 {
		before = before[blank+1:]
	}
	if before = bytes.TrimPrefix(before, []byte("\n")); gradlePath.Match(end) || !gradlePath.Match(before) || scan.Contains(before, " STANDARD_") {
		return end
	}
	return slices.Concat(before, end)
}

func (g *gradle) endIfConcluded() {
	if g.concluded {
		g.End()
	}
}

func (g *gradle) task(path, outcome string) {
	g.endIfConcluded()
	module, _ := cutLast(path, ":")
	_, g.root = cutLast(module, ":")
	if g.outcomes == nil {
		g.outcomes, g.skipped = map[string]string{}, map[string]int{}
		g.byHomes = true
	}
	if g.home = path; testTask.MatchString(path) && !notTestTask.MatchString(path) && (outcome != "" || g.outcomes[path] == "") {
		g.outcomes[path] = outcome
	}
}

// result names a test as the JUnit report does, but for the package, which Gradle no longer prints, and a
// parameterized test's method, which the report leaves out.
func (g *gradle) result(path string, status ci.Status) {
	parts := strings.Split(path, " > ")
	for len(parts) > 1 && strings.HasPrefix(parts[0], "Gradle ") {
		parts = parts[1:]
	}
	class, parts := parts[0], parts[1:]
	for len(parts) > 1 && nestedClass.MatchString(parts[0]) {
		class, parts = class+"$"+parts[0], parts[1:]
	}
	// JUnit 4's row "[1] > adds[1]" is "adds[1]".
	if len(parts) == 2 && strings.HasPrefix(parts[0], "[") && strings.HasSuffix(parts[1], parts[0]) {
		parts = parts[1:]
	}
	name := strings.Join(parts, " > ")
	if name == "" {
		class, name = cutLast(class, ".")
	}
	// Other programs print such lines too, but hardly for a name like a class's.
	if _, simple := cutLast(class, "."); g.home != "" || nestedClass.MatchString(simple) && status == ci.Failed {
		g.confirm()
	}
	add := g.addTry
	if strings.HasPrefix(name, "[") {
		add = g.add // Old versions name the rows of all a class's methods alike.
	}
	if t := add(class, name, status); status == ci.Failed {
		t.Setup = name == "classMethod" || name == "initializationError" || name == "executionError"
		g.capture(t)
	}
}

// showTasks is for the end of the build. A task that failed without a failed test may have run none.
func (g *gradle) showTasks() {
	failed, passed := map[string]bool{}, map[string]bool{}
	for _, t := range g.tests {
		failed[t.home], passed[t.home] = failed[t.home] || t.Status == ci.Failed, passed[t.home] || t.Status == ci.Passed
	}
	cached := false
	for task, outcome := range g.outcomes {
		if outcome == "" || outcome == "FAILED" && failed[task] {
			g.show(task, g.skipped[task])
			g.unlisted = g.unlisted || !passed[task]
		}
		cached = cached || outcome == "UP-TO-DATE" || outcome == "FROM-CACHE"
	}
	if len(g.shown) > 0 || len(g.tests) > 0 {
		g.confirm()
	}
	if cached && g.sure {
		g.ShowSuite(ci.CachedSuites, false)
	}
	if g.named().failed > 0 {
		// Gradle starts no task after one has failed.
		g.File.NoteStop(ci.Stop{Suite: ci.AnySuite, Later: true})
	} else if len(g.tests) > 0 {
		g.totals.failed = 0
	}
	g.concluded = true
}

func (g *gradle) End() {
	g.run.End()
	*g = gradle{run: g.run}
}
