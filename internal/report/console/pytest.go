package console

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
	"github.com/flakeline/flakeline/internal/text/redact"
)

// PytestText is what pytest prints.
const PytestText parsed.Format = "pytest-text"

// Pytest reads PytestText.
var Pytest = Runner{Format: PytestText, Starts: []string{"==="}, Always: true, Tagged: true, New: func(log *Log) Tool { return &pytestReader{Log: log} }}

// pytestReader follows a pytest session: its progress, which names tests if it is verbose, then a
// section for each failure, then a summary that names the failures again.
type pytestReader struct {
	*Log
	active bool
	// part is the last heading, and empty during the progress.
	part string
	// pending is a test whose result has not come yet, as when its output is not captured.
	pending string
	// latest is each test's last attempt, by its id; rerun marks those that pytest went on to repeat.
	latest map[string]int
	rerun  map[int]bool
	// failed are the failed attempts, by the title of their section.
	failed map[string][]int
	passed int
	// marking is the file whose marks the progress is printing. files are those that ran a test, each with whether one failed.
	marking string
	files   map[string]bool
	// skips counts the marks of skips and expected failures, by module.
	skips  map[string]int
	origin *ci.Origin
	// headed is set if the session began with its heading, as one that is not quiet does. selected counts its tests, or is 0.
	headed   bool
	selected int
	// stop is what pytest gave as its reason to end early, and concludedAt the number of the line with the totals.
	stop        string
	concludedAt int
	// sections holds the finished sections. output is the open one's text, while title is set.
	sections []pytestSection
	title    string
	output   scan.Clip
}

const pytestWords = `(PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS|RERUN)`

var (
	pytestHeading  = regexp.MustCompile(`^=+ (.+?) =+$`)
	pytestTotals   = regexp.MustCompile(`^(?:=+ )?(?:no tests ran|\d+ (?:passed|failed|skipped|deselected|errors?|xfailed|xpassed|warnings?)(?:, \d+ [a-z ]+)*) in [\d.,]+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?$`)
	pytestCount    = regexp.MustCompile(`(\d+) ([a-z]+)`)
	pytestSelected = regexp.MustCompile(`^(?:collecting \.\.\. )?collected (?:.* / )?(\d+) (?:items?|selected)$|^\d+ workers? \[(\d+) items?\]$`)
	pytestListed   = regexp.MustCompile(`^=+ (?:no|[\d/]+) tests? collected.* =+$`)
	pytestWorker   = regexp.MustCompile(`^\[gw\d+\](?: \[[ \d%/]+\])? ` + pytestWords + ` (.+?) *$`)
	pytestMarks    = regexp.MustCompile(`^(?:(\S+\.\w+) )?([.FEsxXRu,-]*) *(?:\[[ \d%/]+\]|[\d.]+[mu]?s)?$`)
	pytestSummary  = regexp.MustCompile(`^` + pytestWords + ` ([^\s\[].*)$`)
)

// Read reports whether the line belongs to a session.
func (p *pytestReader) Read(line []byte) bool {
	if (scan.HasPrefix(line, "=") || len(line) > 0 && line[0]-'0' <= 9 && p.title == "") && scan.Contains(line, " in ") && pytestTotals.Match(line) {
		p.conclude(line)
		return true
	}
	if scan.HasPrefix(line, "=") && line[len(line)-1] == '=' {
		if match := pytestHeading.FindSubmatch(line); match != nil && p.heading(string(match[1])) {
			return true
		}
	}
	switch stops := scan.HasPrefix(line, "!!!") && bytes.HasSuffix(line, []byte("!!!")); {
	case stops && p.concludedAt > 0 && p.concludedAt == p.lineNumber-1:
		// pytest.exit is reported after the totals.
		p.Stopped = true
		p.markStop(p.Name(bytes.Trim(line, "! ")))
	case !p.active:
		return false
	case stops:
		p.endSection()
		p.Stopped, p.stop = true, cmp.Or(p.stop, p.Name(bytes.Trim(line, "! ")))
	case scan.HasPrefix(line, "INTERNALERROR>"):
		p.Stopped, p.stop = true, "an internal error"
	case scan.HasPrefix(line, "=") && pytestListed.Match(line):
		p.active = false // It only listed its tests.
	case p.part == "":
		p.progress(line)
	case p.part == "FAILURES", p.part == "ERRORS":
		p.sectionLine(line)
	case strings.HasSuffix(p.part, " test summary info"):
		if match := pytestSummary.FindSubmatch(line); match != nil {
			p.summary(string(match[1]), string(match[2]))
		}
	}
	return true
}

func (p *pytestReader) heading(title string) bool {
	switch title {
	case "test session starts":
		p.End()
		title = ""
	case "FAILURES", "ERRORS", "short test summary info", "rerun test summary info":
		// With -q these are the first sign of pytest.
	case "PASSES", "XFAILURES", "XPASSES", "warnings summary", "tests coverage":
		if !p.active {
			return false
		}
	default:
		if !p.active || !strings.HasPrefix(title, "slowest ") {
			return false
		}
	}
	p.begin()
	p.endSection()
	p.part, p.headed = title, p.headed || title == ""
	return true
}

func (p *pytestReader) begin() {
	if !p.active {
		p.Found(PytestText)
		p.File.Runner = ci.Pytest
		*p = pytestReader{Log: p.Log, active: true, latest: map[string]int{}, rerun: map[int]bool{}, failed: map[string][]int{}, files: map[string]bool{},
			skips: map[string]int{}, origin: p.NextRound(PytestSuite)}
	}
}

func (p *pytestReader) progress(line []byte) {
	if scan.HasPrefix(line, "[gw") {
		if match := pytestWorker.FindSubmatch(line); match != nil {
			id, _ := cutPytestID(string(match[2]))
			p.result(string(match[1]), id)
		}
		return
	}
	if scan.HasPrefix(line, "collect") || bytes.HasSuffix(line, []byte(" items]")) {
		if match := pytestSelected.FindSubmatch(line); match != nil {
			p.selected = scan.ParseCount(match[1]) + scan.ParseCount(match[2])
		}
	}
	if !scan.Contains(line, "::") {
		p.marks(line)
	}
	rest := string(line)
	if file, _, ok := strings.Cut(rest, "::"); ok && !strings.ContainsAny(file, " \t") && strings.Contains(file, ".") {
		p.pending, rest = cutPytestID(rest)
		if origin, ok := strings.CutPrefix(rest, "<- "); ok {
			_, rest, _ = strings.Cut(origin, " ") // The file that an inherited test is defined in.
		}
	}
	// Logged lines can begin with ERROR too.
	word, after, _ := strings.Cut(rest, " ")
	if after = strings.TrimSpace(after); p.pending != "" && pytestStatus(word) != NoStatus && (after == "" || after[0] == '(' || after[0] == '[' || word != "ERROR") {
		p.result(word, p.pending)
		p.pending = ""
	}
}

// marks reads a line such as "tests/test_cart.py ..F [ 40%]". The marks of a long file go on in the next lines.
func (p *pytestReader) marks(line []byte) {
	match := pytestMarks.FindSubmatch(line)
	if match == nil {
		// With -s a test's own output follows its file's name.
		if file, _, _ := bytes.Cut(line, []byte(" ")); bytes.HasSuffix(file, []byte(".py")) && len(file) < len(line) && len(file) < scan.MaxName {
			p.marking = string(file)
			p.noteFile(p.marking, false)
		}
		return
	}
	if len(match[1]) > 0 {
		p.marking = string(match[1])
	}
	if p.marking != "" && bytes.ContainsAny(match[2], ".FX") {
		p.noteFile(p.marking, false)
	}
	if skips := bytes.Count(match[2], []byte("s")) + bytes.Count(match[2], []byte("x")); skips > 0 && p.marking != "" && len(p.skips) < MaxSuites {
		p.skips[pytestModule(p.Name([]byte(p.marking)))] += skips
	}
}

// showFiles notes the files that ran. A skipped test that left no mark in the progress may belong to any of them.
func (p *pytestReader) showFiles(counts map[string]int) {
	unmarked := counts["skipped"] + counts["xfailed"]
	for _, skips := range p.skips {
		unmarked -= skips
	}
	for module, failed := range p.files {
		p.NoteSkipped(ci.PythonModule(module), p.skips[module]+max(0, unmarked)+counts["deselected"])
		p.ShowSuite(ci.PythonModule(module), failed)
	}
}

func (p *pytestReader) noteFile(file string, failed bool) {
	if module := pytestModule(p.Name([]byte(file))); len(p.files) < MaxSuites {
		p.files[module] = p.files[module] || failed
	}
}

func pytestStatus(word string) ci.Status {
	switch word {
	case "PASSED", "XPASS":
		return ci.Passed
	case "FAILED", "ERROR", "RERUN":
		return ci.Failed
	case "SKIPPED", "XFAIL":
		return ci.Skipped
	}
	return NoStatus
}

// result adds an attempt. An error at teardown is a second result of the same one.
func (p *pytestReader) result(word, id string) {
	attempt, title := pytestAttempt(p.Name([]byte(id)))
	attempt.Status, attempt.Origin = pytestStatus(word), p.origin
	index, seen := p.latest[id]
	if seen && word == "ERROR" && !p.rerun[index] {
		if p.At(index).Status == ci.Failed {
			return
		}
		p.At(index).Status = ci.Failed
	} else {
		index = p.Record(attempt)
		p.latest[strings.Clone(id)] = index
	}
	switch {
	case word == "RERUN":
		p.rerun[index], p.At(index).Try = true, ci.TriedAgain
	case attempt.Status == ci.Failed:
		p.failed[title] = append(p.failed[title], index)
		if file, _, isTest := strings.Cut(id, "::"); isTest {
			p.noteFile(file, true)
		}
	case word == "PASSED":
		p.passed++
	}
}

// summary reads a line of the short summary, which adds only what the progress did not name.
func (p *pytestReader) summary(word, rest string) {
	id, message := cutPytestID(rest)
	if !strings.Contains(id, "::") && (word != "ERROR" || !strings.ContainsAny(id, "./") && message != "" && message[0] != '-') {
		return
	}
	index, seen := p.latest[id]
	if !seen || p.rerun[index] || word == "ERROR" {
		p.result(word, id)
	}
	if attempt := p.At(p.latest[id]); attempt.Status == ci.Failed && attempt.Text == "" {
		attempt.Text = p.FailureText(scan.CleanName([]byte(strings.TrimPrefix(message, "- "))))
	}
}

// conclude ends a session at its totals.
func (p *pytestReader) conclude(totals []byte) {
	p.begin()
	counts := map[string]int{}
	for _, match := range pytestCount.FindAllSubmatch(totals, -1) {
		counts[string(match[2])] = scan.ParseCount(match[1])
	}
	// A limit on failures that was reached at the last test left none out.
	ran := counts["passed"] + counts["failed"] + counts["skipped"] + counts["xfailed"] + counts["xpassed"]
	if p.stop != "" && (!strings.Contains(p.stop, "stopping after") || p.selected == 0 || ran < p.selected) {
		p.markStop(p.stop)
	}
	if p.passed < counts["passed"] {
		p.PassesUnlisted = true
		p.addPassedReruns()
		p.showFiles(counts)
	}
	if len(p.rerun) < counts["rerun"] {
		p.Warn("pytest reran tests that it does not name, which hides flakes; -v or -rR names them")
	}
	p.attachSections()
	p.active, p.concludedAt = false, p.lineNumber
}

func (p *pytestReader) markStop(reason string) {
	p.File.MarkUnfinished("pytest stopped before it had run all of its tests: %.200s.", strings.TrimSuffix(redact.Text(reason), "."))
}

// End ends a session that did not reach its totals.
func (p *pytestReader) End() {
	if p.active {
		p.attachSections()
		p.active, p.Stopped = false, true
		p.Warn("the output ends before a pytest session does")
		// With -qq a whole session has no totals either.
		if p.stop != "" {
			p.markStop(p.stop)
		} else if p.headed {
			p.File.MarkBrokenOff("The output ends before pytest's session does, as when it crashes or is killed.")
		}
	}
}
