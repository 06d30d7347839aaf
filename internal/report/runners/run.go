// Package runners reads the console output of test runners, a file for each. They share run, which collects
// tests and their texts, and decides what a run shows of the tests that it does not name.
package runners

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// runner is the row of the table for a tool that wakes at a line with one of these starts.
func runner(format parsed.Format, newTool func(run) console.Tool, starts ...string) console.Runner {
	return console.Runner{Format: format, Starts: starts, New: func(log *console.Log) console.Tool { return newTool(run{Log: log, format: format}) }}
}

// test is an attempt that may still change.
type test struct {
	ci.Attempt
	place
	// explained is set once the runner has given this failure's details.
	explained bool
}

// place is where a test lies.
type place struct {
	// home is what the runner shows of it when it passes unlisted: a file, a class or a task.
	home string
	// These are as in ci.Origin.
	file, suites, root string
}

type testName struct{ home, suite, test string }

func (t *test) name() testName { return testName{t.home, t.Suite, t.Test} }

// totals are a runner's own counts of tests. Those that it does not give are 0.
type totals struct{ passed, failed, skipped int }

// run is one run of a runner, from its first line until the next run or the end of the step.
// Nothing reaches the log unless a line was surely the runner's.
type run struct {
	*console.Log
	format parsed.Format
	// place is that of the tests that are added next.
	place
	tests  []*test
	latest map[testName]*test
	// listed are the failures of each name that wait for their details.
	listed map[testName][]*test
	// shown has the homes that ran, each with its number of skips.
	// Unless byHomes is set, which show does, the runner shows only how many tests it ran.
	shown   map[string]int
	byHomes bool
	totals  totals
	// unlisted says that passes are left out, for a runner that does not count them.
	unlisted                 bool
	sure, concluded, stopped bool
	// text is collected for targets, while there are any.
	targets []*test
	text    scan.Clip
}

// confirm is for a line that is surely the runner's.
func (r *run) confirm() {
	if !r.sure {
		r.sure = true
		r.Results++
		r.Found(r.format)
	}
}

// add takes names that are cleaned. A name that comes again is another test, unless the last one was marked TriedAgain.
func (r *run) add(suite, name string, status ci.Status) *test {
	t := &test{Attempt: ci.Attempt{Suite: suite, Test: name, Status: status, Duration: ci.UnknownDuration}, place: r.place}
	if r.latest == nil {
		r.latest, r.listed = map[testName]*test{}, map[testName][]*test{}
	}
	// One more than the limit lets the log refuse them.
	if len(r.tests) <= scan.MaxAttempts {
		r.tests, r.latest[t.name()] = append(r.tests, t), t
		if status == ci.Failed {
			r.listed[t.name()] = append(r.listed[t.name()], t)
		}
	}
	return t
}

// last is the latest attempt of a name in the present home, or nil.
func (r *run) last(suite, name string) *test { return r.latest[testName{r.home, suite, name}] }

// addTry is add for a runner that repeats a failed test's name only to retry it.
func (r *run) addTry(suite, name string, status ci.Status) *test {
	if before := r.last(suite, name); before != nil && before.Status == ci.Failed {
		before.Try = ci.TriedAgain
	}
	return r.add(suite, name, status)
}

// addSetup adds a failure outside the tests, once for each name.
func (r *run) addSetup(suite, name string) *test {
	t := r.last(suite, name)
	if t == nil {
		t = r.add(suite, name, ci.Failed)
	}
	t.Setup = true
	return t
}

// takeListed gives the next failure of this name that was listed without its details, or nil.
func (r *run) takeListed(suite, name string) *test {
	key := testName{r.home, suite, name}
	for len(r.listed[key]) > 0 {
		t := r.listed[key][0]
		if r.listed[key] = r.listed[key][1:]; !t.explained && t.Try != ci.TriedAgain {
			t.explained = true
			return t
		}
	}
	return nil
}

// failure gives the failure whose details begin here: one that was listed before, or else a new one.
func (r *run) failure(suite, name string) *test {
	t := r.takeListed(suite, name)
	if t == nil {
		t = r.add(suite, name, ci.Failed)
		t.explained = true
	}
	return t
}

// capture ends the text that is being collected, and begins one that is added to that of the targets.
func (r *run) capture(targets ...*test) {
	if len(r.targets) > 0 {
		text := dedent(scan.CleanText(r.text.Bytes()))
		for _, t := range r.targets {
			r.addText(t, text)
		}
	}
	r.targets = targets
	r.text.Reset()
}

func (r *run) addText(t *test, text string) {
	if text != "" && len(t.Text) < scan.TextLimit(r.TextBytes)/2 && !strings.Contains(t.Text, text) {
		t.Text = r.FailureText(parsed.JoinLines(t.Text, text))
	}
}

// addUnclaimed gives a failure what was printed just before it, after any command line.
func (r *run) addUnclaimed(t *test) {
	text := "\n" + scan.CleanText(r.Unclaimed())
	if command := max(strings.LastIndex(text, "\n$ "), strings.LastIndex(text, "\n> ")); command >= 0 {
		_, text, _ = strings.Cut(text[command+1:], "\n")
	}
	r.addText(t, dedent(text))
}

func (r *run) capturing() bool { return len(r.targets) > 0 }

// write adds a line to the text, and reports whether one is being collected.
func (r *run) write(line []byte) bool {
	if r.capturing() {
		r.text.WriteLine(line)
	}
	return r.capturing()
}

// writeIndented is write for a text that ends at the first line with less indent.
func (r *run) writeIndented(line []byte, least int) bool {
	if r.capturing() && len(line) > 0 && indentOf(line) < least {
		r.capture()
	}
	return r.write(line)
}

// show notes a home that ran.
func (r *run) show(home string, skipped int) {
	if r.shown == nil {
		r.shown, r.byHomes = map[string]int{}, true
	}
	if len(r.shown) < console.MaxSuites {
		r.shown[home] += skipped
	}
}

// conclude is for the line with the totals.
func (r *run) conclude(counted totals) {
	r.capture()
	r.confirm()
	r.totals, r.concluded = counted, true
}

// stop notes that the runner left tests unrun.
func (r *run) stop(why string) {
	r.confirm()
	r.stopped, r.Stopped = true, true
	r.File.MarkUnfinished("%s stopped before it had run all of its tests: %s.", r.runnerName(), why)
}

func (r *run) runnerName() string { return strings.TrimSuffix(string(r.format), "-text") }

// End hands the tests to the log, and makes ready for another run.
func (r *run) End() {
	if r.capture(); r.sure {
		r.finish()
	}
	*r = run{Log: r.Log, format: r.format}
}

func (r *run) finish() {
	if r.concluded && !r.stopped {
		r.addPassedRetries()
	} else if !r.stopped {
		r.Stopped = true
		r.Warn("the output ends before " + r.runnerName() + " gives its totals")
		r.File.MarkBrokenOff("The output ends before %s gives its totals, as when it crashes or is killed.", r.runnerName())
	}
	named := r.named()
	if named.failed < r.totals.failed {
		r.Stopped = true
		r.Warn(r.runnerName() + " counts more failures than its output names; its default reporter or a report names them")
	}
	r.record()
	if r.concluded && (r.unlisted || named.passed < r.totals.passed) {
		r.PassesUnlisted = true
		r.showHomes(named)
	}
}

// addPassedRetries adds a pass for each test that was tried again, and of which no more was said.
func (r *run) addPassedRetries() {
	for _, t := range r.tests {
		if t.Try == ci.TriedAgain && r.latest[t.name()] == t {
			r.place = t.place
			r.add(t.Suite, t.Test, ci.Passed)
		}
	}
}

// named counts the tests that were added, by their last tries.
func (r *run) named() totals {
	var counted ci.Totals
	for _, t := range r.tests {
		if t.Try != ci.TriedAgain {
			counted.Count(t.Status)
		}
	}
	return totals{counted.Passed, counted.Failed, counted.Skipped}
}

// packageName is the stream's label, unless that is only a number, which may change from run to run.
func (r *run) packageName() string {
	if label := r.Label(); strings.ContainsFunc(label, unicode.IsLower) {
		return label
	}
	return ""
}

// homeName is the same in every run of the same tests.
func (r *run) homeName(home, suite string) string {
	switch {
	case !r.byHomes:
		home = string(r.format)
	case home == suite:
		return home
	}
	return strings.TrimSpace(r.packageName() + " " + home)
}

func (r *run) record() {
	type sameTest struct {
		place
		suite, test string
	}
	before, rounds, packageName := make(map[sameTest]int, len(r.tests)), map[string]int{}, r.packageName()
	shared := &ci.Origin{}
	for _, t := range r.tests {
		if t.Status == console.NoStatus {
			continue
		}
		origin := ci.Origin{File: t.file, Suites: t.suites, Root: cmp.Or(t.root, packageName)}
		key, unit := sameTest{t.place, t.Suite, t.Test}, cmp.Or(t.file, t.Suite)
		if n := before[key]; n > 0 {
			origin.Number = "#" + strconv.Itoa(n+1)
		}
		if t.Try != ci.TriedAgain {
			before[key]++
		}
		if _, known := rounds[unit]; !known {
			rounds[unit] = cmp.Or(r.NextRound(packageName+" "+unit), &ci.Origin{}).Round
		}
		if origin.Round = rounds[unit]; origin != *shared {
			shared = new(origin)
		}
		if t.Origin = shared; t.Status == ci.Failed {
			r.NoteHome(r.homeName(t.home, t.Suite), t.Suite)
		} else {
			t.Text, t.CutOff = "", false
		}
		r.Record(t.Attempt)
	}
}

// showHomes leaves out each home in which a hook failed or a test was cut off, as its other tests may not have run.
func (r *run) showHomes(named totals) {
	failed, broken := map[string]bool{}, map[string]bool{}
	for _, t := range r.tests {
		if t.Status == ci.Failed {
			if failed[t.home] = true; t.Setup || t.CutOff {
				broken[t.home] = true
			}
		}
	}
	if !r.byHomes && len(broken) == 0 && r.totals.passed > 0 {
		r.ShowWhole(r.homeName("", ""), r.totals.passed+r.totals.failed, named.failed > 0)
	}
	// A skip that no home accounts for may be in any.
	elsewhere := r.totals.skipped
	for _, skipped := range r.shown {
		elsewhere -= skipped
	}
	for home, skipped := range r.shown {
		if !broken[home] {
			suites := ci.NamedSuite(home)
			if name := r.homeName(home, ""); name != home {
				suites += ci.NamedSuite(name)
			}
			r.ShowSuite(suites, failed[home])
			r.NoteSkipped(suites, skipped+max(0, elsewhere))
		}
	}
}
