package gotest

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// PackageFailure names the attempt for a package that failed to build, in its TestMain or by a crash, as gotestsum does.
const PackageFailure = "TestMain"

const unfinishedWarning = "the output ends while tests are running"

// goPackage is one run of one package's tests, from JSON or from text.
type goPackage struct {
	*tools
	name string
	// open are the tests that began and have no result yet.
	open   map[string]*goTest
	starts int
	// results are the indexes of its attempts, and specs those of the Ginkgo suites that it ran.
	results, specs []int
	// output is what no test printed. trace is all from the last line that looked like a crash.
	output, trace scan.Clip
	// race is the first report of the race detector, which inRace follows.
	race            scan.Clip
	inRace          bool
	failures        int
	cached, verbose bool
	// signalled is set once go test has said that a signal ended the binary.
	signalled bool
	// exitedEarly is set if a test failed and the binary never printed its closing FAIL.
	exitedEarly bool
	// verdict is the PASS or FAIL that the test binary prints last.
	verdict ci.Status
}

type goTest struct {
	name   string
	start  int
	paused bool
	output scan.Clip
}

// maxOpenTests is far more than the subtests that a parallel table pauses at once.
const maxOpenTests = 200_000

func (p *goPackage) run(name []byte) *goTest {
	// What a test printed cannot have been a crash if another one starts.
	p.trace.Reset()
	p.verbose, p.verdict = true, console.NoStatus
	p.starts++
	test := &goTest{name: p.Name(name), start: p.starts}
	if p.open == nil {
		p.open = map[string]*goTest{}
	}
	if len(p.open) < maxOpenTests && p.NameBytes <= scan.MaxNameBytes {
		p.open[test.name] = test
	}
	return test
}

func (p *goPackage) find(name []byte) *goTest {
	if test := p.open[string(name)]; test != nil || scan.IsPlainName(name, 0) {
		return test
	}
	return p.open[scan.CleanName(name)]
}

// print adds a line, or a part of one, to the output of test, or of the package if that is nil.
func (p *goPackage) print(test *goTest, text []byte) {
	if p.trace.Len() > 0 || beginsCrash(text) {
		p.trace.Write(text)
	}
	p.signalled = p.signalled || scan.HasPrefix(text, "signal: ")
	if p.inRace {
		p.inRace = !scan.HasPrefix(text, "==========")
	} else if p.race.Len() == 0 {
		p.inRace = scan.HasPrefix(text, "WARNING: DATA RACE")
	}
	if p.inRace {
		p.race.Write(text)
	}
	output := &p.output
	if test != nil {
		output = &test.output
	}
	output.Write(text)
	// Many tests and packages that are open at once share half of a file's budget.
	const crowd = 16
	if open := len(p.open)*max(1, len(p.golang.packages)) + len(p.golang.packages); open > crowd {
		for _, kept := range []*scan.Clip{output, &p.trace, &p.race} {
			kept.Shrink(max(2*scan.ShortText, scan.TextBudget/2/open))
		}
	}
}

// result records how a test ended, and gives the attempt's index and the test, which may not have been seen to start.
func (p *goPackage) result(name []byte, status ci.Status, duration time.Duration) (int, *goTest) {
	test := p.find(name)
	if test == nil {
		if test = (&goTest{name: p.Name(name)}); scan.HasPrefix(name, "Benchmark") {
			test.output, p.output = p.output, scan.Clip{} // Its start has no mark.
		}
	}
	delete(p.open, test.name)
	if status == ci.Failed {
		p.failures++
	}
	index := p.Record(ci.Attempt{Suite: p.name, Test: test.name, Status: status, Duration: duration})
	p.results = append(p.results, index)
	return index, test
}

// attachOutput gives a failed attempt its text.
func (p *goPackage) attachOutput(index int, test *goTest) {
	if attempt := p.At(index); attempt.Status == ci.Failed {
		attempt.Text = p.FailureText(withoutFraming(p.Text(&test.output)))
	}
}

// end completes the package. status is NoStatus if the output stops without its result.
func (p *goPackage) end(status ci.Status, buildOutput string) {
	if status == console.NoStatus && len(p.results)+p.starts == 0 && p.name == "" {
		return // These were the lines between packages.
	}
	trace := withoutFraming(p.Text(&p.trace))
	if status == console.NoStatus && trace == "" {
		status = p.verdict
	}
	if status == ci.Passed || status == ci.Skipped {
		trace = ""
	}
	if !p.verbose {
		p.openTimedOut(trace)
	}
	unfinished := p.endOpenTests(status)
	p.noteEnd(status, trace != "" || len(unfinished) > 0 || p.signalled && status == ci.Failed)
	if trace != "" || len(unfinished) > 0 {
		p.Stopped = true
		if trace == "" && status == console.NoStatus {
			p.Warn(unfinishedWarning)
		}
		if blameCrash(&p.Builder, p.results, unfinished, trace, status == ci.Failed) {
			p.failures++
		}
	}
	if p.failures == 0 && (status == ci.Failed || trace != "" || p.race.Len() > 0) {
		text := cmp.Or(buildOutput, trace, p.Text(&p.race), withoutFraming(p.Text(&p.output)))
		p.Stopped = p.Stopped || len(p.results) == 0 && text != ""
		p.results = append(p.results, p.Record(ci.Attempt{
			Test: PackageFailure, Status: ci.Failed, Setup: true, Duration: ci.UnknownDuration, Text: p.FailureText(text),
		}))
	}
	origin := p.NextRound(p.name)
	for _, index := range p.results {
		p.At(index).Suite, p.At(index).Origin = p.name, origin
	}
	for _, index := range slices.Concat(p.results, p.specs) {
		p.At(index).Cached = p.cached
	}
}

// noteEnd marks the file if the package did not get through its tests.
func (p *goPackage) noteEnd(status ci.Status, crashed bool) {
	switch {
	case status == console.NoStatus && p.trace.Len() == 0:
		p.Stopped = true
		p.File.MarkBrokenOff("The output of go test ends before %.200s has a result.", cmp.Or(p.name, "a package"))
	case crashed:
		MarkCrash(p.File, p.name)
	case p.exitedEarly:
		p.File.MarkUnfinished("The tests of %.200s exited before their end, as when one calls os.Exit.", p.name)
	case len(p.results) > 0:
		// Nothing else shows -failfast.
		last := *p.At(p.results[len(p.results)-1])
		last.Suite = p.name
		p.File.NoteLast(&last, p.name)
	}
}

// openTimedOut starts the tests that a time-out names, since quiet output does not show them begin.
func (p *goPackage) openTimedOut(trace string) {
	if !strings.HasPrefix(trace, goTimeOut) {
		return
	}
	heading, _, _ := strings.Cut(trace, "\ngoroutine ")
	p.open = map[string]*goTest{}
	for i, match := range runningTest.FindAllStringSubmatch(heading, -1) {
		name := p.Name([]byte(match[1]))
		p.open[name] = &goTest{name: name, start: i}
	}
}

// endOpenTests fails the tests without a result, unless the package passed.
func (p *goPackage) endOpenTests(status ci.Status) []UnfinishedTest {
	var unfinished []UnfinishedTest
	failures := p.failures
	orphans := p.orphans()
	for _, test := range slices.SortedFunc(maps.Values(p.open), func(a, b *goTest) int { return a.start - b.start }) {
		// Before Go 1.20, JSON lacked the event of a result that followed unterminated output.
		output := test.output.Bytes()
		switch name := []byte(test.name); {
		case bytes.Contains(output, []byte("--- PASS: "+test.name+" (")):
			p.result(name, ci.Passed, ci.UnknownDuration)
		case bytes.Contains(output, []byte("--- FAIL: "+test.name+" (")):
			p.attachOutput(p.result(name, ci.Failed, ci.UnknownDuration))
			failures++
		case status == ci.Passed, status == ci.Skipped:
		case p.verdict == ci.Failed && p.trace.Len() == 0 && orphans[test]:
			// It has ended, and the log has damaged one of its lines.
		case scan.HasPrefix(name, "Benchmark") && !bytes.Contains(output, []byte("panic: ")):
			// A benchmark that ends well has no result.
		default:
			index, _ := p.result(name, ci.Failed, ci.UnknownDuration)
			p.attachOutput(index, test)
			unfinished = append(unfinished, UnfinishedTest{index, test.paused})
			if status == console.NoStatus && p.trace.Len() == 0 {
				failures++
			}
		}
	}
	p.failures = failures
	return unfinished
}

// orphans are the open subtests of a test that is not open.
func (p *goPackage) orphans() map[*goTest]bool {
	orphans := map[*goTest]bool{}
	for name, test := range p.open {
		if top, _, _ := strings.Cut(name, "/"); p.open[top] == nil {
			orphans[test] = true
		}
	}
	return orphans
}

// showPackage notes a package that ran, or whose result was replayed from the cache.
func (t *tools) showPackage(name string, failed, cached bool) {
	if cached {
		t.ShowSuite(ci.CachedSuites, false)
	} else {
		t.ShowSuite(ci.GoPackage(name), failed)
	}
}
