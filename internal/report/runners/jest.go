package runners

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// Jest prints PASS or FAIL for each file, then its tests if it is verbose, then a block for each failure.
// As in jest-junit, a test's suite and name are both its titles, joined by spaces.
var Jest = runner("jest-text", func(r run) console.Tool { return &jest{run: r} },
	"PASS ", "FAIL ", "LOGGING RETRY ERRORS", jestGroup, "::group::"+jestGroup, "Test Suites: ", "console.")

// jestGroup is the title under which the reporter for GitHub Actions folds the failures of a file.
const jestGroup = "Errors thrown in "

type jest struct {
	run
	titles outline
	// inTree is set from a file's line to the next blank one, and failing while the file is a failed one.
	inTree, failing bool
	// inTitle is set from a failure's bullet to the next blank line, as a title may have several lines.
	inTitle bool
	// inRecap is set in the closing summary, and repeated for a file whose failures were read before.
	inRecap, repeated bool
	seen              map[string]bool
	// retries come before the line of their file. retried names their test.
	retries []*test
	retried string
	repeats repeats
	// bare is a line that may be a title without its bullet, as other runners for Jest print them.
	bare []byte
}

var (
	jestFile  = regexp.MustCompile(`^ ?(PASS|FAIL) +(?:(\S.*?) +)??(\S+\.[a-z]+)(?: \([\d.]+ ?m?s.*\)| \(\d+ MB heap size\))?$`)
	jestMarks = map[string]ci.Status{"✓": ci.Passed, "√": ci.Passed, "✕": ci.Failed, "×": ci.Failed, "○": ci.Skipped, "✎": ci.Skipped}
	jestPrint = regexp.MustCompile(`^  (?:● Console$|console\.[a-z]+(?: \S+:\d+)?$)`)
	// Old versions count a suite's skips in one line.
	jestSkips = regexp.MustCompile(`^skipped \d+ tests?$`)
)

const jestTextIndent = 4

func (j *jest) Quotes(line []byte) bool {
	return j.capturing() && (len(line) == 0 || indentOf(line) >= jestTextIndent)
}

func (j *jest) Read(line []byte) bool {
	text := unindented(line)
	if len(j.bare) > 0 && indentOf(line) == jestTextIndent {
		j.explain(bytes.ReplaceAll(j.bare, []byte(" > "), []byte(" ")))
		j.inTree = false
	}
	j.bare = j.bare[:0]
	mayBeBare := j.failing && len(line) > 0 && len(text) == len(line) && (j.inTree || j.capturing())
	j.inTitle = j.inTitle && len(line) > 0 && !startsWith(text, "● ", "PASS ", "FAIL ", "Test Suites: ", "Summary of ")
	if j.inTitle && indentOf(line) < jestTextIndent || j.writeIndented(line, jestTextIndent) {
		return true
	}
	switch match := matchIf(startsWith(text, "PASS ", "FAIL "), jestFile, line); {
	case match != nil:
		j.beginFile(j.Name(match[2]), match[3], match[1][0] == 'F', j.inRecap)
		j.show(j.home, 0)
	case j.OpensGroup && scan.HasPrefix(line, jestGroup), scan.HasPrefix(line, "::group::"+jestGroup):
		j.beginFile("", bytes.TrimPrefix(line, []byte("::group::"))[len(jestGroup):], true, true)
	case scan.HasPrefix(text, "LOGGING RETRY ERRORS "):
		j.endIfConcluded()
		j.retried = j.Name(text[len("LOGGING RETRY ERRORS "):])
	case j.retried != "" && scan.HasPrefix(text, "RETRY "):
		j.retries = append(j.retries, &test{Attempt: ci.Attempt{Test: j.retried}})
		j.capture(j.retries[len(j.retries)-1])
	case startsWith(line, "  ● C", "  console.") && jestPrint.Match(line):
		j.inTree = false
		j.capture(&test{})
	case j.failing && scan.HasPrefix(line, "  ● ") && !startsWith(text, "●  ", "● process.exit called"):
		j.inTree, j.inTitle = false, true
		j.confirm()
		j.explain(line[len("  ● "):])
	case string(line) == "Summary of all failing tests":
		j.inRecap, j.failing = true, false
	case scan.HasPrefix(line, "Test Suites: ") && hasSuffix(line, " total"):
		j.endIfConcluded()
		// Files that a filter skipped are counted as left out too.
		if j.confirm(); scan.Contains(line, " of ") && scan.Contains(line, " failed") && !scan.Contains(line, " skipped") {
			j.stop("it bailed out")
		}
	case j.sure && !j.concluded && scan.HasPrefix(line, "Tests: ") && hasSuffix(line, " total"):
		n := counts(line)
		j.repeats.settle(&j.run, n["failed"])
		j.conclude(totals{n["passed"], n["failed"], n["skipped"] + n["todo"]})
		j.failing = false
	case mayBeBare:
		j.bare = append(j.bare, line...)
		return false
	default:
		j.inTree = j.inTree && indentOf(line) >= 2 && !scan.HasPrefix(text, "● ")
		return j.inTree && j.treeLine(indentOf(line)/2-1, text)
	}
	return true
}

func (j *jest) endIfConcluded() {
	if j.concluded {
		j.End()
	}
}

func (j *jest) beginFile(project string, path []byte, failed, mayRepeat bool) {
	j.endIfConcluded()
	file := parsed.SourceFile(j.Name(path))
	j.place = place{home: strings.TrimSpace(project + " " + file), file: file, suites: project}
	if j.seen == nil {
		j.seen = map[string]bool{}
	}
	j.inTree, j.failing, j.repeated = true, failed, j.seen[file] && mayRepeat
	j.seen[file] = j.seen[file] || failed
	for _, retry := range j.retries {
		t := j.add(retry.Test, retry.Test, ci.Failed)
		t.Text, t.Try = retry.Text, ci.TriedAgain
	}
	j.retries, j.retried = nil, ""
}

func (j *jest) treeLine(depth int, text []byte) bool {
	status, title, ok := cutMark(text, jestMarks)
	if !ok {
		j.titles.set(depth, text)
		return false
	}
	if j.confirm(); status == ci.Skipped {
		if jestSkips.Match(title) {
			return true
		}
		title = bytes.TrimPrefix(bytes.TrimPrefix(title, []byte("skipped ")), []byte("todo "))
	}
	title, took := cutDuration(title)
	name := j.testName(j.titles.path(depth, " ", title))
	j.add(name, name, status).Duration = took
	return true
}

// testName drops each arrow, since a failure's heading does not tell those within a title from those between titles.
func (j *jest) testName(titles []byte) string {
	return strings.ReplaceAll(j.Name(titles), " › ", " ")
}

func (j *jest) explain(title []byte) {
	switch name := j.testName(title); {
	case j.repeated:
		j.capture(&test{})
	case name == "Test suite failed to run":
		j.capture(j.addSetup(j.file, name))
	default:
		j.capture(j.repeats.failure(&j.run, name, name))
	}
}

func (j *jest) End() {
	j.capture()
	j.repeats.settle(&j.run, 0)
	j.run.End()
	*j = jest{run: j.run}
}
