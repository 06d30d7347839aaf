package runners

import (
	"bytes"
	"cmp"
	"regexp"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// Cargo names each test program, which then lists its tests, the output of the failed ones, and its totals. A run is one program,
// which is the suite of its tests.
var Cargo = runner("cargo-text", func(r run) console.Tool { return &cargo{run: r} }, "Running ", "Doc-tests ", "running ")

type cargo struct {
	run
	// program is that of this run, and next has those that were named since. Cargo and the program write
	// to different streams, so a CI may show a name early or late.
	program string
	next    []string
	// stale is set by other output since the last name, such as that of a program with a harness of its own.
	stale bool
	// pending is a test whose result follows its uncaptured output.
	pending string
	// planned is the number of tests.
	planned int
	// list has the names in the closing list of failures, while inList is set. A test that runs other tests prints
	// such a list too, so interrupted keeps the test whose output it followed.
	list        []string
	inList      bool
	interrupted []*test
}

var (
	cargoProgram = regexp.MustCompile("^ +(?:Running (?:.*[(`/\\\\])?([\\w-]+)-[0-9a-f]{16}(?:\\.exe)?(?:[)` ].*)?|(Doc-tests [\\w-]+))$")
	cargoStart   = regexp.MustCompile(`^running \d+ tests?$`)
	cargoOutput  = regexp.MustCompile(`^---- (.+) stdout ----$`)
)

func (c *cargo) Quotes([]byte) bool { return c.capturing() }

func (c *cargo) Read(line []byte) bool {
	text := unindented(line)
	if match := matchIf(startsWith(text, "Running ", "Doc-tests "), cargoProgram, line); match != nil {
		switch name := c.Name(match[1]) + c.Name(match[2]); {
		case c.stale:
			c.next, c.stale, c.program = []string{name}, false, cmp.Or(c.program, c.runnerName())
		case c.sure && c.program == "":
			c.program = name
		default:
			c.next = append(c.next, name)
		}
		return true
	}
	switch header := matchIf(scan.HasPrefix(line, "---- "), cargoOutput, line); {
	case !c.capturing() && scan.HasPrefix(line, "running ") && cargoStart.Match(line):
		c.begin()
		c.planned = counts(line)["test"]
	case !c.sure || c.concluded:
		c.stale = c.stale || len(text) > 0 && !scan.HasPrefix(text, "error: ")
		return false
	case header != nil:
		c.inList, c.list = false, nil
		c.capture(c.explained(c.Name(header[1])))
	case string(line) == "failures:" || string(line) == "successes:":
		if c.capturing() {
			c.interrupted = c.targets
		}
		c.capture()
		c.inList, c.list = line[0] == 'f', nil
	case scan.HasPrefix(line, "test result: ") && (!c.capturing() || c.inList):
		c.summary(counts(line))
	case c.capturing():
		// Only the first panic of a program has this note.
		if !startsWith(line, "note: run with `RUST_BACKTRACE", "note: Run with `RUST_BACKTRACE", "error: test failed, to rerun") {
			c.write(line)
		}
	case c.inList && scan.HasPrefix(line, "    "):
		c.list = append(c.list, c.Name(text))
	case scan.HasPrefix(text, "process didn't exit successfully: "), scan.HasPrefix(text, "error: process didn't exit successfully: "):
		c.crashed(text)
	default:
		return c.result(line)
	}
	return true
}

func (c *cargo) begin() {
	next := c.next
	c.End()
	if c.confirm(); len(next) > 0 {
		c.program, c.next = next[0], next[1:]
	}
}

// summary concludes the run, unless the totals are those of other tests that one of its own ran.
func (c *cargo) summary(n map[string]int) {
	if c.interrupted != nil && n["passed"]+n["failed"]+n["ignored"]+n["measured"] != c.planned {
		c.inList = false
		c.capture(c.interrupted...)
		return
	}
	for _, name := range c.list {
		if c.last("", name) == nil {
			c.add("", name, ci.Failed)
		}
	}
	c.conclude(totals{n["passed"], n["failed"], n["ignored"]})
}

// explained gives the test whose output follows. With --show-output, that may be one that passed.
func (c *cargo) explained(name string) *test {
	if t := c.last("", name); t != nil {
		t.Text = ""
		return t
	}
	return c.failure("", name)
}

func (c *cargo) result(line []byte) bool {
	word := line
	if name, ok := bytes.CutSuffix(line, []byte(" --- FAILED")); ok {
		c.pending, word = c.Name(name), []byte("FAILED")
	} else if before, after, ok := bytes.Cut(line, []byte(" ...")); ok && scan.HasPrefix(before, "test ") {
		for _, mode := range [...]string{" - should panic", " - compile fail", " - compile"} {
			before = bytes.TrimSuffix(before, []byte(mode))
		}
		c.pending, word = c.Name(before[min(len(before), len("test ")):]), unindented(after)
	}
	var status ci.Status
	switch {
	case c.pending == "":
		return false
	case string(word) == "ok", startsWith(word, "ok <", "ok (", "bench: "):
		status = ci.Passed
	case scan.HasPrefix(word, "FAILED"):
		status = ci.Failed
	case string(word) == "ignored", scan.HasPrefix(word, "ignored, "):
		status = ci.Skipped
	default:
		return len(word) < len(line)
	}
	t := c.add("", c.pending, status)
	if c.pending = ""; status == ci.Failed {
		c.addUnclaimed(t)
	}
	return true
}

// crashed blames the test that ran alone, or else the program.
func (c *cargo) crashed(message []byte) {
	t := c.add("", cmp.Or(c.pending, parsed.SuiteFailure), ci.Failed)
	t.Setup = c.pending == ""
	c.addUnclaimed(t)
	c.addText(t, scan.CleanText(message))
	c.stop("a test program crashed")
	c.concluded = true
}

func (c *cargo) End() {
	if c.pending != "" && !c.concluded {
		c.add("", c.pending, ci.Failed).CutOff = true
	}
	for _, t := range c.tests {
		t.Suite = cmp.Or(c.program, c.runnerName())
	}
	if c.named().failed > 0 {
		// Unless told otherwise, Cargo runs no program after one has failed.
		c.File.NoteStop(ci.Stop{Suite: ci.AnySuite})
	}
	c.run.End()
	*c = cargo{run: c.run}
}
