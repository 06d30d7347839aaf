package runners

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// Mocha prints a tree of titles and results, its totals, and a numbered list of failures. Nothing announces the tree, so
// it sees every line. As in its xunit reporter, a test's name is its title, and its suite the titles above it.
var Mocha = func() console.Runner {
	r := runner("mocha-text", func(r run) console.Tool { return &mocha{run: r} })
	r.Always = true
	return r
}()

// MochaRoot is the suite of a test that is in none.
const MochaRoot = "Mocha Tests"

// These bound the results that are kept before the totals show them to be Mocha's, and the skips in a row.
const maxUnconfirmed, maxDashes = 100_000, 1000

type mocha struct {
	run
	titles outline
	// numbered are the failures in the tree.
	numbered map[int]*test
	// invoked is set by a command line that names Mocha.
	invoked bool
	dashes  int
	// A blank line parts the outermost suites, unless the log has lost them. spaced is set if one came before the present suite.
	afterBlank, spaced bool
	// inSuite is set from a result within a suite to the next blank line, and inOutput from a line that a test
	// surely printed to the next result or blank line.
	inSuite, inOutput bool
	// number is the last in the list of failures, and heading has its titles until they end.
	number  int
	heading []string
	// inStack and blanks tell where a failure's text ends.
	inStack bool
	blanks  int
}

var (
	mochaTotal = regexp.MustCompile(`^(\d+) (?:(passing) \(\d.*\)|(pending|failing))$`)
	mochaMarks = map[string]ci.Status{"✓": ci.Passed, "✔": ci.Passed, "√": ci.Passed, "-": ci.Skipped}
	mochaHook  = regexp.MustCompile(`"(?:before|after) (?:all|each)" hook|^Uncaught error outside test suite`)
)

func (m *mocha) Read(line []byte) bool {
	indent := indentOf(line)
	text := line[indent:]
	if match := matchIf(indent > 0 && startsWithDigit(text) && len(text) < scan.Lookahead, mochaTotal, text); match != nil && m.total(match) {
		return true
	}
	if m.concluded && m.listLine(line, indent) {
		return true
	}
	switch {
	case len(text) == 0:
		m.inSuite, m.inOutput = false, false
	case indent >= 2 && indent%2 == 0:
		m.treeLine(indent/2-1, text)
	case startsWith(line, "> ", "$ ") && scan.Contains(line, "mocha"):
		m.invoked = true
	case indent == 0:
		// An object that is printed begins and ends without an indent.
		m.inOutput = hasSuffix(line, "{") || hasSuffix(line, "[")
	}
	m.afterBlank = len(text) == 0
	return false
}

func (m *mocha) total(match [][]byte) bool {
	switch n := scan.ParseCount(match[1]); {
	case len(match[2]) > 0:
		if m.concluded {
			m.End()
		}
		m.conclude(totals{passed: n})
	case !m.concluded || m.number > 0:
		return false
	case string(match[3]) == "pending":
		m.totals.skipped = n
	default:
		m.totals.failed = n
	}
	return true
}

func (m *mocha) treeLine(depth int, text []byte) {
	status, title, isResult := cutMark(text, mochaMarks)
	number, failed := cutNumber(text)
	if !isResult && number < 1 {
		// Tests print stack traces and objects in between.
		m.inOutput = m.inOutput || depth == 0 && m.inSuite && m.spaced
		isFrame := scan.HasPrefix(text, "at ") && scan.Contains(text, ":", "(", "<")
		if !m.inOutput && !isFrame && strings.IndexByte(",{[;", text[len(text)-1]) < 0 && text[0] != '}' && text[0] != ']' {
			if m.titles.set(depth, text); depth == 0 {
				m.spaced = m.afterBlank
			}
		}
		return
	}
	if status == ci.Skipped && m.inOutput {
		return
	}
	m.inSuite, m.inOutput = depth > 0, false
	if m.concluded {
		if status != ci.Passed && number != 1 {
			return
		}
		titles := m.titles
		m.End()
		m.titles = titles
	}
	// Any log may hold long lists with dashes. Past the limit, passes are taken to be unlisted.
	if len(m.tests) >= maxUnconfirmed || status == ci.Skipped && m.dashes >= maxDashes {
		return
	}
	if m.dashes++; status != ci.Skipped {
		m.dashes = 0
	}
	suite := cmp.Or(m.Name(m.titles.path(depth, " ", nil)), MochaRoot)
	if isResult {
		title, took := cutDuration(title)
		m.add(suite, m.Name(title), status).Duration = took
		return
	}
	if m.numbered == nil {
		m.numbered = map[int]*test{}
	}
	m.numbered[number] = m.add(suite, m.Name(failed), ci.Failed)
}

// listLine reads a line of the list of failures. Since version 4, each title of a failure has a line of its own.
func (m *mocha) listLine(line []byte, indent int) bool {
	const titleIndent = 5
	text := line[indent:]
	if len(m.heading) > 0 {
		if len(text) > 0 && indent == titleIndent+2*len(m.heading) && len(m.heading) < maxDepth {
			m.heading = append(m.heading, m.Name(text))
			return true
		}
		m.beginFailure()
	}
	if number, title := cutNumber(text); number == m.number+1 && number <= m.totals.failed && indent < titleIndent {
		m.capture()
		m.number, m.heading = number, []string{m.Name(title)}
		return true
	}
	if len(text) == 0 {
		m.blanks++
		return m.write(line)
	}
	// A message's own lines need no indent, but a stack trace has one.
	if indent < titleIndent && (m.inStack || m.blanks > 1 && m.number == m.totals.failed && m.text.Len() > m.blanks) {
		m.capture()
	}
	m.inStack, m.blanks = scan.HasPrefix(text, "at "), 0
	return m.write(line)
}

func (m *mocha) beginFailure() {
	last := len(m.heading) - 1
	suite, name := strings.Join(m.heading[:last], " "), strings.TrimSuffix(m.heading[last], ":")
	t := m.numbered[m.number]
	if t == nil {
		t = m.add("", "", ci.Failed)
	} else if above, ok := strings.CutSuffix(name, " "+t.Test); ok && last == 0 {
		suite, name = above, t.Test
	}
	t.Suite, t.Test, t.explained = cmp.Or(scan.CleanName([]byte(suite)), MochaRoot), name, true
	m.heading, m.inStack, m.blanks = nil, false, 0
	m.capture(t)
}

// End keeps as many of the last results as Mocha counts, since other programs print ticks and dashes too.
func (m *mocha) End() {
	if len(m.heading) > 0 {
		m.beginFailure()
	}
	if named := m.named(); named.passed > 0 && (m.invoked || m.numbered[1] != nil && m.numbered[1].Suite != MochaRoot) {
		m.confirm()
	}
	room := map[ci.Status]int{ci.Passed: m.totals.passed, ci.Skipped: m.totals.skipped, ci.Failed: m.totals.failed - m.number}
	for _, t := range slices.Backward(m.tests) {
		t.Setup = t.Status == ci.Failed && mochaHook.MatchString(t.Test)
		if m.concluded && !t.explained {
			if room[t.Status]--; room[t.Status] < 0 {
				t.Status = console.NoStatus
			}
		}
	}
	m.run.End()
	*m = mocha{run: m.run}
}
