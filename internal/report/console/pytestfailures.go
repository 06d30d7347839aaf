package console

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// PytestSuite is the suite of a module that could not be collected, as in pytest's JUnit report.
const PytestSuite = "pytest"

// pytestSection is the account of one failure. Its title lacks the test's file.
type pytestSection struct{ title, text string }

var (
	pytestTitle = regexp.MustCompile(`^_+ (?:ERROR at (?:setup|teardown|call) of |ERROR collecting |\[doctest\] )?(.*[^_ ].*?) _+$`)
	pytestPlace = regexp.MustCompile(`(?m)^(\S+\.py):\d+:`)
)

// cutPytestID parts a line after the test's id, whose parameters may hold spaces.
func cutPytestID(line string) (id, rest string) {
	end := strings.IndexAny(line, " [")
	if end >= 0 && line[end] == '[' {
		open, depth := end, 0
		for ; end < len(line) && (depth > 0 || line[end] != ' '); end++ {
			switch line[end] {
			case '[':
				depth++
			case ']':
				depth--
			}
		}
		// Brackets within a parameter need not pair up.
		if closed := strings.Index(line[open:], "] "); depth > 0 && closed >= 0 {
			end = open + closed + 1
		}
	}
	if end < 0 {
		return line, ""
	}
	return line[:end], strings.TrimSpace(line[end:])
}

// pytestAttempt names a test as pytest's JUnit report does, and gives the title of its section.
func pytestAttempt(id string) (attempt ci.Attempt, title string) {
	path, parameters := id, ""
	if open := strings.IndexByte(id, '['); open >= 0 {
		path, parameters = id[:open], id[open:]
	}
	parts := slices.DeleteFunc(strings.Split(path, "::"), func(part string) bool { return part == "()" })
	if len(parts) < 2 {
		return ci.Attempt{Suite: PytestSuite, Test: pytestModule(id), Setup: true, Duration: ci.UnknownDuration}, id
	}
	parts[0] = pytestModule(parts[0])
	last := len(parts) - 1
	attempt = ci.Attempt{Suite: strings.Join(parts[:last], "."), Test: parts[last] + parameters, Duration: ci.UnknownDuration}
	return attempt, strings.Join(parts[1:], ".") + parameters
}

func pytestModule(file string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.TrimSuffix(file, ".py"), "/", "."), `\`, ".")
}

func (p *pytestReader) sectionLine(line []byte) {
	switch {
	case scan.HasPrefix(line, "_") && line[len(line)-1] == '_' && pytestTitle.Match(line):
		p.endSection()
		p.title = p.Name(pytestTitle.FindSubmatch(line)[1])
	case scan.HasPrefix(line, "-") && bytes.HasSuffix(line, []byte("-")) && scan.Contains(line, "- Captured ", "- generated ", "- coverage:"):
		p.endSection()
	case p.title != "" && !scan.HasPrefix(line, "[gw"):
		p.output.WriteLine(line)
	}
}

func (p *pytestReader) endSection() {
	if p.title != "" && len(p.sections) < scan.MaxAttempts {
		p.sections = append(p.sections, pytestSection{p.title, p.FailureText(p.Text(&p.output))})
	}
	p.title = ""
	p.output.Reset()
}

// attachSections gives each failure its text. Tests of one name in several files come in the same order in both.
func (p *pytestReader) attachSections() {
	p.endSection()
	taken := map[string]int{}
	for _, section := range p.sections {
		failed := p.failed[section.title]
		switch n := taken[section.title]; {
		case n < len(failed):
			p.At(failed[n]).Text = section.text
		case len(failed) > 0:
			attempt := p.At(failed[len(failed)-1])
			attempt.Text = scan.Shorten(parsed.JoinLines(attempt.Text, section.text), max(len(attempt.Text), scan.TextLimit(p.TextBytes)))
		default:
			p.addUnnamedFailure(section)
		}
		taken[section.title]++
	}
}

// addUnnamedFailure adds a failure that only its section shows. The test's file is taken from the traceback.
func (p *pytestReader) addUnnamedFailure(section pytestSection) {
	id := section.title
	if !strings.HasSuffix(id, ".py") {
		var file string
		if match := pytestPlace.FindStringSubmatch(section.text); match != nil {
			file = match[1]
		}
		path, _, _ := strings.Cut(id, "[")
		id = file + "::" + strings.ReplaceAll(path, ".", "::") + id[len(path):]
	}
	attempt, _ := pytestAttempt(p.Name([]byte(id)))
	attempt.Status, attempt.Text, attempt.Origin = ci.Failed, section.text, p.origin
	p.Record(attempt)
}

// addPassedReruns adds a pass for each test that was rerun and is not among the failures.
func (p *pytestReader) addPassedReruns() {
	var last []int
	for _, index := range p.latest {
		if p.rerun[index] {
			last = append(last, index)
		}
	}
	slices.Sort(last)
	for _, index := range last {
		p.Record(ci.Attempt{Suite: p.At(index).Suite, Test: p.At(index).Test, Status: ci.Passed, Duration: ci.UnknownDuration, Origin: p.origin})
	}
}
