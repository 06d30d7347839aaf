package gotest

import (
	"bytes"
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// goReader follows go test, as text and as JSON.
type goReader struct {
	*tools
	// packages are those that JSON has begun, and plain is the one that text is about, whose name comes last.
	packages map[string]*goPackage
	plain    *goPackage
	// current is whose output the next line is. ended is its attempt if it has one, since its output may follow its result.
	current  *goTest
	ended    int
	hasEnded bool
	// wrapper is the result that a Ginkgo suite has just given, which the Go test that ran it will repeat.
	wrapper ci.Status
	builds  goBuilds
	event   goEvent
	line    []byte
}

var (
	goResult  = regexp.MustCompile(`^(.+?)(?: \((-?[\d.,]+)(?:s| seconds)\).*)?$`)
	goSummary = regexp.MustCompile(`^(?:(ok|FAIL)(?: *\t| +)([^\s\d]\S*|\S+[./]\S+)\s+(-?\d+[.,]\d+ ?s|\(cached\)|\[[a-z ]+\]|coverage:)|(ok  |FAIL|\?   )\t(\S+)(?:$|\s+\[))`)
)

func (g *goReader) textPackage() *goPackage {
	if g.plain == nil {
		g.plain = &goPackage{tools: g.tools}
	}
	return g.plain
}

// readText reports whether the line was one of go test's own. Within a Ginkgo suite, only unindented ones are.
func (g *goReader) readText(line []byte, inSuite bool) bool {
	// Test binaries mark their own lines with this byte when they are run for test2json.
	line = bytes.TrimPrefix(line, []byte{0x16})
	if g.summary(line) {
		return true
	}
	// A marker begins its line or is near the end. Few lines have several lookalikes.
	const lookalikes = 8
	from := max(0, len(line)-2*scan.MaxName)
	if from > 0 && indexMarker(bytes.TrimLeft(line[:min(len(line), scan.Lookahead)], " \t")) == 0 {
		from = 0
	}
	for tries := 0; tries < lookalikes && (!inSuite || from == 0 && len(line) > 0 && line[0] != ' '); tries++ {
		at := indexMarker(line[from:])
		if at < 0 {
			break
		}
		if from += at; g.marker(line[:from], line[from:]) {
			return true
		}
		from++
	}
	if g.builds.readText(line) {
		return false
	}
	p := g.textPackage()
	switch string(line) {
	case "PASS":
		p.verdict = ci.Passed
		g.switchTo(nil)
	case "FAIL":
		p.verdict = ci.Failed
		g.switchTo(nil)
	default:
		g.print(line)
	}
	return false
}

// indexMarker finds where a line such as "=== RUN" or "--- FAIL" may begin.
func indexMarker(line []byte) int {
	result := bytes.Index(line, []byte("--- "))
	if result >= 0 {
		line = line[:result]
	}
	if start := bytes.Index(line, []byte("=== ")); start >= 0 {
		return start
	}
	return result
}

func (g *goReader) print(line []byte) {
	g.line = append(append(g.line[:0], line...), '\n')
	// A test that has its result is not the one that ran out of time.
	if g.hasEnded && scan.HasPrefix(line, goTimeOut) {
		g.switchTo(nil)
	}
	test := g.current
	if g.hasEnded && g.At(g.ended).Status != ci.Failed && len(line) > 0 && !scan.IsSpace(line[0]) {
		test = nil
	}
	g.textPackage().print(test, g.line)
}

// switchTo sends further output to test. If the test before it has a result, that gets its output now.
func (g *goReader) switchTo(test *goTest) {
	if g.hasEnded {
		g.plain.attachOutput(g.ended, g.current)
	}
	g.current, g.hasEnded = test, false
}

// marker reads a line of go test's, which may follow a test's unterminated output.
func (g *goReader) marker(before, line []byte) bool {
	word, rest, _ := bytes.Cut(line[len("--- "):], []byte(" "))
	rest = bytes.TrimSpace(rest)
	midLine := len(bytes.TrimSpace(before)) > 0
	if len(rest) == 0 {
		return false
	}
	p := g.textPackage()
	if line[0] == '=' {
		switch test := p.find(rest); {
		case string(word) == "RUN" && (!midLine || IsTestName(rest) && !scan.Contains(rest, `\n`)):
			g.switchTo(p.run(rest))
		case test == nil:
			return false
		case string(word) == "PAUSE":
			test.paused = true
			g.switchTo(nil)
		case string(word) == "CONT", string(word) == "NAME":
			test.paused = false
			g.switchTo(test)
		default:
			return false
		}
		g.Found(Text)
		return true
	}
	status, name, seconds := parseGoResult(word, rest)
	known := p.find(name) != nil
	if status == console.NoStatus || !known && (!IsTestName(name) && seconds == nil || midLine && (p.verbose || !bytes.HasSuffix(rest, []byte("s)")) || bytes.Contains(before, []byte(": ")))) {
		return false
	}
	if midLine {
		g.print(before)
	}
	g.Found(Text)
	g.switchTo(nil)
	g.ended, g.current = p.result(name, status, scan.ParseSeconds(seconds))
	g.hasEnded = true
	if status == g.wrapper && bytes.IndexByte(name, '/') < 0 {
		g.Hidden[g.ended], g.wrapper = true, console.NoStatus
	}
	return true
}

func parseGoResult(word, rest []byte) (status ci.Status, name, seconds []byte) {
	if status = goStatus(bytes.TrimSuffix(word, []byte(":"))); status == console.NoStatus || word[len(word)-1] != ':' {
		return console.NoStatus, nil, nil
	}
	if name, seconds, ok := bytes.Cut(rest, []byte(" (")); ok && bytes.HasSuffix(seconds, []byte("s)")) && bytes.IndexByte(seconds, ' ') < 0 {
		return status, name, seconds[:len(seconds)-len("s)")]
	}
	match := goResult.FindSubmatch(rest)
	if match == nil {
		return console.NoStatus, nil, nil
	}
	return status, match[1], match[2]
}

func goStatus(word []byte) ci.Status {
	switch string(word) {
	case "PASS", "pass":
		return ci.Passed
	case "FAIL", "fail":
		return ci.Failed
	case "SKIP", "skip":
		return ci.Skipped
	}
	return console.NoStatus
}

func IsTestName(name []byte) bool {
	return (scan.HasPrefix(name, "Test") || scan.HasPrefix(name, "Example") || scan.HasPrefix(name, "Fuzz") || scan.HasPrefix(name, "Benchmark")) && bytes.IndexByte(name, ' ') < 0
}

// summary reads the line that ends a package and names it.
func (g *goReader) summary(line []byte) bool {
	isTAP := len(line) > 3 && line[2] == ' ' && line[3]-'0' <= 9
	if isTAP || !scan.HasPrefix(line, "ok") && !scan.HasPrefix(line, "FAIL") && !scan.HasPrefix(line, "?") {
		return false
	}
	match := goSummary.FindSubmatch(line)
	if match == nil {
		return false
	}
	g.Found(Text)
	if line[0] == '?' {
		return true
	}
	g.ginkgo.end()
	p := g.textPackage()
	p.name, p.cached = g.Name(slices.Concat(match[2], match[5])), string(match[3]) == "(cached)"
	g.PassesUnlisted = g.PassesUnlisted || !p.verbose && !scan.Contains(line, "[no test", " failed]") && len(p.specs) == 0
	if (!p.verbose || len(p.specs) > 0) && !scan.Contains(line, "[no test", " failed]") {
		g.showPackage(p.name, line[0] == 'F', p.cached)
		g.noteHome(p)
	}
	status, build := ci.Passed, ""
	if line[0] == 'F' {
		status = ci.Failed
	}
	if scan.Contains(line, " failed]") {
		// This line may come in the middle of another package's output.
		build = cmp.Or(g.builds.claim(&g.Builder, p.name), scan.CleanName(line))
		(&goPackage{tools: g.tools, name: p.name}).end(status, build)
		delete(g.packages, p.name)
		p.name = ""
		return true
	}
	p.exitedEarly = status == ci.Failed && !p.verbose && p.failures > 0 && p.verdict == console.NoStatus
	g.endText(status)
	return true
}

// noteHome ties the Ginkgo suites that have just run to their package.
func (g *goReader) noteHome(p *goPackage) {
	for _, index := range p.specs {
		if g.File.SuiteHomes == nil {
			g.File.SuiteHomes = ci.SuiteHomes{}
		}
		if suite := g.At(index).Suite; suite != "" && len(g.File.SuiteHomes) < console.MaxSuites && len(g.File.SuiteHomes[p.name]) == 0 {
			g.File.SuiteHomes[strings.Clone(p.name)] = []string{strings.Clone(suite)}
		}
	}
}

func (g *goReader) endText(status ci.Status) {
	if g.switchTo(nil); g.plain != nil {
		g.plain.end(status, "")
	}
	g.plain, g.wrapper = nil, console.NoStatus
}

// retractText drops the results that have no package yet, as gotestsum is about to name them. It gives the last one's text.
func (g *goReader) retractText() (text string) {
	g.ginkgo.end()
	if g.switchTo(nil); g.plain != nil {
		for _, index := range slices.Concat(g.plain.specs, g.plain.results) {
			text = g.At(index).Text
			*g.At(index) = ci.Attempt{Status: console.NoStatus}
		}
	}
	g.plain, g.wrapper = nil, console.NoStatus
	return text
}

func (g *goReader) end() {
	g.endText(console.NoStatus)
	for _, name := range slices.Sorted(maps.Keys(g.packages)) {
		g.packages[name].end(console.NoStatus, "")
	}
	for _, name := range g.builds.unclaimed() {
		(&goPackage{tools: g.tools, name: name}).end(ci.Failed, g.builds.claim(&g.Builder, name))
	}
	g.packages, g.builds = nil, goBuilds{}
}
