package excerpt

import "strings"

// DataRace is the one line of the excerpt of a race, whose frames are the two accesses.
const DataRace = "data race"

func isGoroutineHeader(line string) bool {
	return strings.HasPrefix(line, "goroutine ") && len(line) > 10 && isDigit(line[10]) && strings.HasSuffix(line, ":")
}

// readGoCrash reads a panic or a fatal error. What the test logged before it is left out, as it varies.
func (r *Reader) readGoCrash(lines []string) {
	headline, _, _ := strings.Cut(lines[0], " [recovered")
	r.addLine(Line{Text: headline, Stated: true})
	if strings.HasPrefix(headline, "panic: test timed out") {
		r.readGoTimeout(lines)
		return
	}
	for i, line := range lines {
		if isGoroutineHeader(line) {
			r.readGoroutine(lines[i+1:])
			return
		}
	}
}

// readGoTimeout takes the frames of the test that hung: the failing test's own goroutine if it is in
// the dump, and else the first by name, since a dump lists goroutines in no fixed order.
func (r *Reader) readGoTimeout(lines []string) {
	var hung []string
	hungTest := ""
	start := 0
	for i, line := range lines {
		if isGoroutineHeader(line) {
			start = i + 1
		}
		if !strings.HasPrefix(line, "testing.tRunner(") || i < start+2 || waitsForOtherTests(lines[start:i]) {
			continue
		}
		frame, _ := goFrame(lines[i-2], "")
		name, _, _ := strings.Cut(frame.Func, ".")
		if name != "" && (strings.HasSuffix(r.test, name) || strings.Contains(r.test, name+"/")) {
			hung = lines[start:i]
			break
		}
		if hung == nil || name < hungTest {
			hung, hungTest = lines[start:i], name
		}
	}
	r.readGoroutine(hung)
}

func waitsForOtherTests(stack []string) bool {
	for _, line := range stack {
		if hasAnyPrefix(line, "testing.(*T).Run(", "testing.(*T).Parallel(", "testing.tRunner.func1(") {
			return true
		}
	}
	return false
}

// readGoroutine adds the frames of the stack that lines begin with.
func (r *Reader) readGoroutine(lines []string) {
	for i := 0; i+1 < len(lines) && !isGoroutineHeader(lines[i]) && !strings.HasPrefix(lines[i], "created by "); i++ {
		if frame, own := goFrame(lines[i], lines[i+1]); own {
			r.addFrame(frame)
		}
	}
}

// goFrame reads the two lines of a frame, "path/pkg.(*T).Method(args)" and "file.go:12 +0x1f".
func goFrame(call, place string) (frame Frame, own bool) {
	open := strings.LastIndexByte(call, '(')
	if open <= 0 || !strings.HasSuffix(call, ")") {
		return Frame{}, false
	}
	qualified, _, _ := strings.Cut(call[:open], "[...]")
	pkg, function, found := strings.Cut(baseName(qualified), ".")
	if !found || strings.Contains(qualified, " ") {
		return Frame{}, false
	}
	// Closures are numbered in source order, so their numbers move as line numbers do.
	function, _, _ = strings.Cut(function, ".func")
	at, _, _ := cutLocation(place)
	frame = Frame{Scope: pkg, Func: function, InTests: at.frame("").InTests, Line: at.line}
	return frame, !hasAnyPrefix(qualified, "runtime.", "runtime/", "testing.", "reflect.", "sync.", "sync/", "time.", "internal/", "syscall.") &&
		!containsAny(qualified, "onsi/ginkgo", "onsi/gomega", "stretchr/testify", "apimachinery/pkg/util/")
}

// readRace takes the innermost own frame of each of the two accesses.
// Which of them came first is chance, so they are sorted.
func (r *Reader) readRace(lines []string) {
	r.addLine(Line{Text: DataRace, Stated: true})
	wanted := false
	for i := 1; i+1 < len(lines) && !hasAnyPrefix(lines[i], "Goroutine ", "=========="); i++ {
		if strings.HasSuffix(lines[i], ":") && strings.Contains(lines[i], " by ") {
			wanted = true
		} else if frame, own := goFrame(lines[i], lines[i+1]); own && wanted {
			frame.InTests = false // a race is the fault of the code that races, in a test too
			r.addFrame(frame)
			wanted = false
		}
	}
	if f := r.Frames; len(f) >= 2 && (f[0].Scope > f[1].Scope || f[0].Scope == f[1].Scope && f[0].Func > f[1].Func) {
		f[0], f[1] = f[1], f[0]
	}
}

// readTestify reads the first failed assertion, from its "Error Trace:" on. Later ones tend to follow from it.
func (r *Reader) readTestify(lines []string) {
	inTrace, inDiff, follows := true, false, false
	for i, line := range lines {
		label, value, _ := strings.Cut(line, ":")
		switch label {
		case "Error Trace":
			if i > 0 {
				return
			}
			line = trim(value)
		case "Error":
			inTrace, line = false, trim(value)
		case "Messages":
			r.addLine(Line{Text: trim(value), Stated: true})
			return
		case "Test":
			if i+1 == len(lines) || !strings.HasPrefix(lines[i+1], "Messages:") {
				return
			}
			continue
		case "Diff":
			inDiff = true
			continue
		}
		if inTrace {
			if at, _, ok := cutLocation(line); ok {
				r.addFrame(at.reported())
			}
		} else if !isBoilerplateOrEmpty(line) && (!inDiff || isDiffLine(line)) {
			r.addLine(Line{Text: line, Stated: !inDiff, Continues: follows && !inDiff})
			follows = true
		}
	}
}
