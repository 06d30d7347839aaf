package runners

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// Minitest prints a block for each failure, at once under Rails and else before its totals. With -v, and with some of
// minitest-reporters, it lists each test. A test's suite is its class.
var Minitest = runner("minitest-text", func(r run) console.Tool { return &minitest{run: r} },
	"Run options: ", "# Running", "Started with run options", "Failure:", "Error:", "1) Failure:", "1) Error:", "Finished ")

type minitest struct {
	run
	// announced is the status of a block whose next line names its test.
	announced ci.Status
	// class is the last line that could be the heading of one.
	class []byte
}

const rubyClass = `([A-Z][\w:]*)`

var (
	minitestName = regexp.MustCompile(`^(\S.*?)#(test.*?)(?: \[(.*:\d+)\]:?|:)$`)
	// Minitest 4 and test-unit put the class last.
	minitestOldName  = regexp.MustCompile(`^(test.*?)\(` + rubyClass + `\)(?: \[(.*:\d+)\])?(?::.*)?$`)
	minitestVerbose  = regexp.MustCompile(`^(\S.*?)#(test.*) = (?:.* )?([\d.]+) s = ([.FES])$`)
	minitestSpec     = regexp.MustCompile(`^ +(test.*?) +(PASS|FAIL|ERROR|SKIP) \(([\d.]+)s\)$`)
	minitestProgress = regexp.MustCompile(`^ ?(FAIL|ERROR)(?: (.+?)#(test.*) \([\d.]+s\)|\["(test.*?)", (?:#<.*@name=")?([^",]+).*\])$`)
	minitestTotals   = regexp.MustCompile(`^\d+ (?:runs|tests), \d+ assertions, \d+ failures, \d+ errors`)
	minitestDots     = regexp.MustCompile(`^[.SFE]+$`)
	minitestStatuses = map[string]ci.Status{"Failure": ci.Failed, "Error": ci.Failed, "Skipped": ci.Skipped,
		".": ci.Passed, "F": ci.Failed, "E": ci.Failed, "S": ci.Skipped, "PASS": ci.Passed, "FAIL": ci.Failed, "ERROR": ci.Failed, "SKIP": ci.Skipped}
)

func (m *minitest) Read(line []byte) bool {
	if status := m.announced; status != console.NoStatus && len(line) > 0 {
		if m.announced = console.NoStatus; m.block(status, line) {
			return true
		}
	}
	heading := unindented(line)
	if number, title := cutNumber(heading); number > 0 {
		heading = title
	}
	if word, rest, _ := bytes.Cut(heading[:min(len(heading), scan.MaxName)], []byte(":")); len(word) < len(heading) && len(word) > len("FAIL") && minitestStatuses[string(word)] != console.NoStatus {
		if len(rest) == 0 {
			m.announced = minitestStatuses[string(word)]
			return m.sure && !m.concluded
		} else if m.block(minitestStatuses[string(word)], rest[1:]) {
			return true
		}
	}
	switch {
	case startsWithDigit(line) && minitestTotals.Match(line):
		m.reopen()
		n := counts(line)
		failed, skipped := n["failure"]+n["error"], n["skip"]+n["pending"]+n["omission"]
		// A test may count as both a failure and an error.
		m.conclude(totals{n["run"] + n["test"] - failed - skipped, min(failed, 1), skipped})
	case scan.HasPrefix(line, "Interrupted. Exiting") && m.sure:
		m.stop("it was interrupted")
	case m.listing(line):
	case startsWith(line, "Finished in ", "Finished tests in ", "bin/rails test ", "rails test ", "bin/test ", "======"), m.capturing() && minitestDots.Match(line):
		m.capture()
		return false
	default:
		if len(line) > 0 && len(line) < scan.MaxName && indentOf(line) == 0 {
			m.class = append(m.class[:0], line...)
		}
		return m.write(line)
	}
	return true
}

func (m *minitest) reopen() {
	if m.capture(); m.concluded {
		m.End()
	}
	m.confirm()
}

// result gives the attempt of a test, whose name is unique in a run.
func (m *minitest) result(class, method []byte, status ci.Status) *test {
	m.reopen()
	suite, name := m.Name(class), m.Name(method)
	t := m.last(suite, name)
	if t == nil || t.Status != status {
		t = m.addTry(suite, name, status)
	}
	if status != ci.Passed {
		m.capture(t)
	}
	return t
}

func (m *minitest) block(status ci.Status, line []byte) bool {
	match := minitestName.FindSubmatch(line)
	if old := matchIf(match == nil, minitestOldName, line); old != nil {
		match = [][]byte{old[0], old[2], old[1], old[3]}
	}
	if match == nil {
		return false
	}
	if m.result(match[1], match[2], status); len(match[3]) > 0 {
		m.write(match[3])
	}
	return true
}

// listing reads a line that has both a test's name and its result.
func (m *minitest) listing(line []byte) bool {
	if match := matchIf(scan.HasPrefix(line[max(0, len(line)-len(" s = .")):], " s = "), minitestVerbose, line); match != nil {
		m.result(match[1], match[2], minitestStatuses[string(match[4])]).Duration = scan.ParseSeconds(match[3])
		m.capture()
	} else if match := matchIf(hasSuffix(line, "s)") && scan.HasPrefix(line, "  test"), minitestSpec, line); match != nil {
		// The heading of a class ends the text before it.
		if text := bytes.TrimRight(m.text.Bytes(), "\n"); m.capturing() && bytes.HasSuffix(text, m.class) {
			m.text.Reset()
			m.text.Write(text[:len(text)-len(m.class)])
		}
		m.result(m.class, match[1], minitestStatuses[string(match[2])]).Duration = scan.ParseSeconds(match[3])
	} else if match := matchIf(startsWith(line, " FAIL", "ERROR"), minitestProgress, line); match != nil {
		m.result(slices.Concat(match[2], match[5]), slices.Concat(match[3], match[4]), ci.Failed)
	} else {
		return false
	}
	return true
}
