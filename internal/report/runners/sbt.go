package runners

import (
	"regexp"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// Sbt lets each framework print in its own way: ScalaTest, MUnit, specs2, ScalaCheck and JUnit are read. Of any other,
// only the failed classes are, which sbt lists at the end. A run is one sbt command.
var Sbt = func() console.Runner {
	r := runner("sbt-text", func(r run) console.Tool { return &sbt{run: r} }, "Run starting.", "Test ", "==> X ", "+ ", "x ", "! ", "Passed: Total", "Failed: Total", "Error: Total")
	r.Ends = []string{":", " should", " can"}
	return r
}()

type sbt struct {
	run
	suite  string
	scopes outline
	// scoped is set if the suite began with a scope and not with a test. In other suites, such lines are only output.
	scoped, fresh bool
	// untagged is set where ScalaTest runs without sbt.
	untagged   bool
	textIndent int
	// examples wait for the line that names their specification.
	examples []*test
	// subject begins their names, as in "A cart should::".
	subject string
	// anyFailed is set once a failure was read. inList is set in sbt's own list of failed classes, while that is all there is.
	anyFailed, inList, done bool
}

var (
	scalaSuite     = regexp.MustCompile(`^((?:\w+\.)*[A-Z][\w$]*):$`)
	scalaSuiteName = regexp.MustCompile(`(?:Spec|Tests?|Suite|IT)$`)
	scalaTest      = regexp.MustCompile(`^- (.*?)(?: (\*\*\* FAILED \*\*\*|!!! IGNORED !!!|!!! CANCELED !!!|\(pending\)))?(?: \(\d+ (?:milli|second|minute|hour)[\w ,]*\))?$`)
	scalaAbort     = regexp.MustCompile(`^(\S+) \*\*\* ABORTED \*\*\*`)
	munitPass      = regexp.MustCompile(`^  \+ (.*) ([\d.]+s)$`)
	munitFailure   = regexp.MustCompile(`^==> ([Xis]) ((?:[a-z_]\w*\.)*[A-Z][\w$]*)\.(.*?)(?: ignored| skipped)? +([\d.]+s)(?: (.*))?$`)
	junitEvent     = regexp.MustCompile(`^Test ((?:[a-z_]\w*\.)*[A-Z][\w$]*)\.(\S.*?) (started$|ignored$|failed: (.*?)(?:, took [\d.]+ ?s(?:ec)?)?$)`)
	scalaCheck     = regexp.MustCompile(`^([+!]) ([^.]+)\.(.*?): ((?:OK, p|Falsified|Gave up|Exception raised).*)$`)
	specs2Marks    = map[string]ci.Status{"+": ci.Passed, "x": ci.Failed, "!": ci.Failed, "o": ci.Skipped}
	sbtTotals      = regexp.MustCompile(`^(?:Passed|Failed|Error): (?:: )?Total \d+, Failed \d+|^Tests: succeeded \d+, failed \d+`)
)

func (s *sbt) Read(line []byte) bool {
	indent := indentOf(line)
	text := line[indent:]
	if s.done && s.HasLevel {
		s.End()
	}
	switch {
	case scan.HasPrefix(line, "Run starting. Expected test count"):
		s.untagged = true
		s.confirm()
	case s.sure && scan.Contains(line[:min(len(line), len("[success] Total time: "))], "Total time: "):
		s.capture()
		s.concluded, s.done = true, true
	case s.munit(line):
	case !s.HasLevel && !s.untagged:
		if match := matchIf(hasSuffix(line, ":") && indent == 0, scalaSuite, line); match != nil && scalaSuiteName.Match(match[1]) {
			s.beginSuite(match[1])
		}
		return s.textIndent == 0 && s.write(line)
	case s.summary(line), s.result(text, indent):
		return s.sure
	default:
		if scan.HasPrefix(line, "Total for specification ") {
			s.nameExamples(s.Name(line[len("Total for specification "):]))
		}
		s.scope(text, indent)
		return s.writeIndented(line, max(1, s.textIndent))
	}
	return true
}

func (s *sbt) beginSuite(name []byte) {
	s.capture()
	s.suite, s.fresh, s.scoped = s.Name(name), true, false
}

func (s *sbt) scope(text []byte, indent int) {
	if match := matchIf(indent == 0 && hasSuffix(text, ":"), scalaSuite, text); match != nil {
		s.beginSuite(match[1])
	} else if len(text) > 0 && !startsWithDigit(text) && !startsWith(text, "[", "+ ", "at ", "Compiling ", "compiling ", "Done ", "done ") {
		if s.scopes.set(indent/2, text); indent == 0 && (hasSuffix(text, " should") || hasSuffix(text, " can")) {
			s.subject = s.Name(text) + "::"
		}
		s.scoped, s.fresh = s.scoped || s.fresh, false
	}
}

// note adds a result, and collects the text of a failure from the lines with this indent.
func (s *sbt) note(suite, name string, status ci.Status, textIndent int) *test {
	s.capture()
	s.concluded = false
	t := s.add(suite, name, status)
	if status == ci.Failed {
		s.textIndent, s.anyFailed = textIndent, true
		s.capture(t)
	}
	return t
}

func (s *sbt) result(text []byte, indent int) bool {
	if match := matchIf(s.suite != "" && scan.HasPrefix(text, "- "), scalaTest, text); match != nil && (indent == 0 || s.scoped) {
		status, depth := ci.Passed, 0
		if scan.HasPrefix(match[2], "***") {
			status = ci.Failed
		} else if len(match[2]) > 0 {
			status = ci.Skipped
		}
		if s.fresh = false; s.scoped {
			depth = indent/2 + 1
		}
		if status == ci.Failed || scalaSuiteName.MatchString(s.suite) {
			s.confirm()
		}
		// With -oI, ScalaTest repeats the failures after its totals.
		if name := s.Name(s.scopes.path(depth, " ", match[1])); !s.concluded || s.last(s.suite, name) == nil {
			s.note(s.suite, name, status, indent+2)
		}
	} else if match := matchIf(scan.Contains(text, "*** ABORTED"), scalaAbort, text); match != nil {
		s.confirm()
		_, suite := cutLast(s.Name(match[1]), ".")
		s.note(suite, parsed.SuiteFailure, ci.Failed, 1).Setup = true
	} else if match := matchIf(scan.HasPrefix(text, "Test "), junitEvent, text); match != nil {
		s.junit(s.Name(match[1]), s.Name(match[2]), match[3][0], match[4])
	} else if match := matchIf(startsWith(text, "+ ", "! "), scalaCheck, text); match != nil {
		s.confirm()
		s.note(s.Name(match[2]), s.Name(match[3]), specs2Marks[string(match[1])], 1)
		s.write(match[4])
	} else if status, title, ok := cutMark(text, specs2Marks); ok && !s.untagged {
		// It counts only if its specification ends, as ScalaTest prints notes in the same way.
		title, _ = cutDuration(title)
		example := &test{Attempt: ci.Attempt{Test: s.subject + s.Name(title), Status: status}}
		if s.examples = append(s.examples, example); status == ci.Failed {
			s.textIndent = 1
			s.capture(example)
		} else {
			s.capture()
		}
	} else {
		return false
	}
	return true
}

func (s *sbt) nameExamples(specification string) {
	s.capture()
	s.confirm()
	for _, example := range s.examples {
		s.add(specification, example.Test, example.Status).Text = example.Text
		s.anyFailed = s.anyFailed || example.Status == ci.Failed
	}
	s.examples, s.subject = nil, ""
}

// junit takes a test that started for passed, until it fails.
func (s *sbt) junit(class, method string, event byte, message []byte) {
	s.confirm()
	if started := s.last(class, method); started != nil && event != 's' && started.Status == ci.Passed {
		started.Status = console.NoStatus
	}
	s.note(class, method, map[byte]ci.Status{'s': ci.Passed, 'i': ci.Skipped, 'f': ci.Failed}[event], 1)
	s.write(message)
}

func (s *sbt) munit(line []byte) bool {
	if match := matchIf(scan.HasPrefix(line, "==> "), munitFailure, line); match != nil {
		s.confirm()
		status := ci.Skipped
		if match[1][0] == 'X' {
			status = ci.Failed
		}
		s.note(s.Name(match[2]), s.Name(match[3]), status, 0).Duration = duration(match[4])
		s.write(match[5])
		return true
	}
	match := matchIf(s.suite != "" && scan.HasPrefix(line, "  + "), munitPass, line)
	if match != nil {
		s.note(s.suite, s.Name(match[1]), ci.Passed, 0).Duration = duration(match[2])
	}
	return match != nil && s.sure
}

// summary reads the totals of a project, of which sbt's own include ScalaTest's, and its list of failed classes.
func (s *sbt) summary(line []byte) bool {
	switch {
	case startsWith(line, "Passed: ", "Failed: ", "Error: ", "Tests: ") && sbtTotals.Match(line):
		s.conclude(totals{passed: s.totals.passed + labelledCounts(line)["Passed"]})
		s.suite, s.subject, s.examples = "", "", nil
	case s.sure && (string(line) == "Failed tests:" || string(line) == "Error during tests:"):
		s.inList = !s.anyFailed
	case s.inList && indentOf(line) > 0 && javaClass.Match(unindented(line)):
		class := s.Name(unindented(line))
		s.add(class, class, ci.Failed)
	default:
		s.inList = false
		return false
	}
	return true
}

func (s *sbt) End() {
	s.run.End()
	*s = sbt{run: s.run}
}
