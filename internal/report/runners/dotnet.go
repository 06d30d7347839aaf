package runners

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/dotnet"
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// Dotnet is dotnet test, with VSTest or Microsoft.Testing.Platform. It prints a line for each failure and skip, for passes
// on request, and the totals of each assembly. A test's suite is its class, where the framework or a stack trace tells it.
var Dotnet = runner("dotnet-text", func(r run) console.Tool { return &dotnetTest{run: r} },
	"Starting test execution", "Test run for ", "Running tests from ", "Run tests: ", "Test run summary: ", "Passed!  - ", "failed ")

type dotnetTest struct {
	run
	// started is set once VSTest has begun, since its results are plain words.
	started bool
	// counted collects totals that have a line each.
	counted map[string]int
	// failedBefore counts the named failures that no totals have accounted for.
	failedBefore int
}

var (
	vstestResult   = regexp.MustCompile(`^(?:  (Passed|Failed|Skipped|X|√|V|!) |(Passed|Failed|Skipped) {2,3})(\S.*?)(?: \[(?:< ?)?(\d[\dhms ]*)\])?$`)
	platformResult = regexp.MustCompile(`^(passed|failed|skipped)() (?:\(canceled\) )?(\S.*) \((\d[\dhms ]*s)\)$`)
	dotnetName     = regexp.MustCompile(`^[\w.+]+(?: ?\(.*\))?$`)
	dotnetTotals   = regexp.MustCompile(`^(?:Passed|Failed|Skipped)! +- Failed: |^Total tests: \d+\. `)
	dotnetTotal    = regexp.MustCompile(`^ +(?:Passed|Failed|Skipped|total|error|failed|succeeded|skipped): \d+$`)
	dotnetFrame    = regexp.MustCompile(`(?m)^\s*at ([\w.+]+)\.(\w+)\(`)
	dotnetStatuses = map[string]ci.Status{"passed": ci.Passed, "√": ci.Passed, "v": ci.Passed, "failed": ci.Failed, "x": ci.Failed, "skipped": ci.Skipped, "!": ci.Skipped}
)

func (d *dotnetTest) Read(line []byte) bool {
	if d.counted != nil {
		if dotnetTotal.Match(line) {
			for word, n := range labelledCounts(line) {
				d.counted[strings.ToLower(word)] = n
			}
			d.conclude(totals{d.counted["passed"] + d.counted["succeeded"], d.counted["failed"], d.counted["skipped"]})
			return true
		}
		if d.concluded {
			d.counted = nil
		}
	}
	match := matchIf(d.started && startsWith(unindented(line), "Passed ", "Failed ", "Skipped ", "X ", "√ ", "V ", "! "), vstestResult, line)
	if !d.started {
		match = matchIf(hasSuffix(line, "s)") && startsWith(line, "passed ", "failed ", "skipped "), platformResult, line)
	}
	switch {
	// A message may begin with such words too, but then has no duration, and goes on in prose.
	case match != nil && (len(match[4]) > 0 || len(match[2]) > 0 || string(match[1]) == "Skipped" || dotnetName.Match(match[3])):
		d.result(dotnetStatuses[strings.ToLower(string(match[1])+string(match[2]))], d.Name(match[3])).Duration = duration(match[4])
		return d.sure
	case startsWith(line, "Starting test execution", "Test run for "):
		d.capture()
		d.started = true
	case startsWith(line, "Passed!", "Failed!", "Skipped!", "Total tests: ") && dotnetTotals.Match(line):
		n := labelledCounts(line)
		d.reopen()
		d.conclude(totals{n["Passed"], n["Failed"], n["Skipped"]})
	case scan.HasPrefix(line, "Test run summary: "), d.started && scan.HasPrefix(line, "Total tests: "):
		d.reopen()
		d.counted = map[string]int{}
	case d.started && scan.HasPrefix(line, "The active test run was aborted"):
		d.reopen()
		d.stop("the test host crashed or hung")
		d.capture(d.addSetup(d.runnerName(), parsed.SuiteFailure))
		d.write(line)
	case startsWith(line, "Test Run ", "Results File: ", "[xUnit.net ", "Attachments:", "WARNING: Overwriting"), startsWith(unindented(line), "Standard Output Messages:", "Standard output"):
		d.capture()
		return false
	case d.capturing() && (string(unindented(line)) == "Error Message:" || string(unindented(line)) == "Stack Trace:"):
	case !d.started:
		return scan.HasPrefix(line, "  from ") && d.capturing() || d.writeIndented(line, 1) && d.sure
	default:
		return d.write(line) && d.sure
	}
	return true
}

func (d *dotnetTest) reopen() {
	if d.capture(); d.concluded {
		d.finishAssembly()
	}
}

func (d *dotnetTest) result(status ci.Status, name string) *test {
	if d.reopen(); d.started {
		d.confirm()
	}
	class, method := dotnet.SplitName(name)
	t := d.add(class, method, status)
	if status == ci.Failed {
		t.Setup = dotnet.IsDotnetCleanup(name)
		d.capture(t)
	}
	return t
}

// finishAssembly takes a missing class from the stack trace, unless passes are listed, which would then have another name.
func (d *dotnetTest) finishAssembly() {
	d.capture()
	quiet := d.named().passed == 0
	for _, t := range d.tests {
		if t.Suite == "" && quiet {
			for _, frame := range dotnetFrame.FindAllStringSubmatch(t.Text, -1) {
				if method, _, _ := strings.Cut(t.Test, "("); frame[2] == strings.TrimSpace(method) {
					t.Suite = frame[1]
				}
			}
		}
		t.Suite = cmp.Or(t.Suite, d.runnerName())
	}
	// Assemblies run side by side, so a failure may have come before the totals of another.
	if d.failedBefore += d.named().failed; d.totals.failed <= d.failedBefore {
		d.failedBefore, d.totals.failed = d.failedBefore-d.totals.failed, min(d.totals.failed, d.named().failed)
	}
	d.run.End()
}

func (d *dotnetTest) End() {
	d.finishAssembly()
	*d = dotnetTest{run: d.run}
}
