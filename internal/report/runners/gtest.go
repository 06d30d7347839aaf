package runners

import (
	"bytes"
	"regexp"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// GoogleTest prints a line as each test starts and ends, with its output between. With --gtest_brief only a failure has one, at its end.
var GoogleTest = runner("gtest-text", func(r run) console.Tool { return &gtest{run: r} }, gtestRule, gtestRun, gtestFailed, "Running main() from ")

const (
	gtestRule   = "[==========] "
	gtestRun    = "[ RUN      ] "
	gtestFailed = "[  FAILED  ] "
)

type gtest struct {
	run
	// running is the test that has started, and fullName its name as it is printed.
	running  *test
	fullName string
	// hook has what failed outside the tests. Only the closing list says in which suite.
	hook test
}

var (
	gtestBounds = regexp.MustCompile(`^(Running )?\d+ tests? from \d+ test (?:suite|case)s?`)
	gtestName   = regexp.MustCompile(`^([\w/]+)\.([\w/]+)(?:, where .*?)?(?: \((\d+) ms\))?$`)
	gtestWords  = [...]struct {
		mark   string
		status ci.Status
	}{{"[       OK ] ", ci.Passed}, {gtestFailed, ci.Failed}, {"[  SKIPPED ] ", ci.Skipped}}
)

func (g *gtest) Read(line []byte) bool {
	if g.sure && g.running == nil && startsWith(line, gtestRun, "[----------] ") && scan.Contains(g.Unclaimed(), ": Failure\n") {
		g.addUnclaimed(&g.hook)
	}
	// A test's output may leave its last line open.
	for _, word := range gtestWords {
		if at := bytes.Index(line, []byte(word.mark)); at >= 0 && g.result(line[:at], line[at+len(word.mark):], word.status) {
			return true
		}
	}
	switch bounds := matchIf(scan.HasPrefix(line, gtestRule), gtestBounds, line[min(len(line), len(gtestRule)):]); {
	case bounds != nil && len(bounds[1]) > 0:
		g.End()
		g.confirm()
	case bounds != nil:
		if g.concluded {
			g.End()
		}
		g.conclude(totals{})
	case g.concluded && scan.HasPrefix(line, "[  PASSED  ] "):
		g.totals.passed = counts(line)["test"]
	case scan.HasPrefix(line, "Running main() from "), g.running == nil && scan.HasPrefix(line, "[----------] "):
	case g.sure && !g.concluded && scan.HasPrefix(line, gtestRun):
		g.abandon()
		g.fullName, g.running = g.Name(line[len(gtestRun):]), &test{}
		g.capture(g.running)
	default:
		return g.write(line)
	}
	return true
}

func (g *gtest) result(output, title []byte, status ci.Status) bool {
	if suite, ok := bytes.CutSuffix(title, []byte(": SetUpTestSuite or TearDownTestSuite")); ok && g.sure {
		g.addText(g.addSetup(g.Name(suite), parsed.SuiteFailure), g.hook.Text)
		return true
	}
	match := gtestName.FindSubmatch(title)
	// The closing list gives no durations.
	if match == nil || g.running == nil && len(match[3]) == 0 {
		return false
	}
	if g.concluded {
		g.End()
	}
	t := g.add(g.Name(match[1]), g.Name(match[2]), status)
	t.Duration = scan.ParseMilliseconds(match[3])
	if status == ci.Failed && g.running == nil {
		g.addUnclaimed(t)
	} else if status == ci.Failed {
		g.write(output)
		g.targets = []*test{t}
	} else {
		g.targets = nil
	}
	g.capture()
	g.running = nil
	return true
}

// abandon fails a test that never ended, as the program crashed in it or was killed.
func (g *gtest) abandon() {
	if g.capture(); g.running != nil {
		suite, name := cutLast(g.fullName, ".")
		t := g.add(suite, name, ci.Failed)
		t.Text, t.CutOff, g.running = g.running.Text, true, nil
	}
}

func (g *gtest) End() {
	g.abandon()
	g.run.End()
	g.hook = test{}
}
