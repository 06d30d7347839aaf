// Package excerpt finds the telling part of a failure's text: its message and
// the project's own stack frames, without the runner's and the framework's boilerplate.
package excerpt

import (
	"slices"
	"strings"
)

const (
	// maxText bounds the work on a giant text. Runners report the cause first or last, so both ends are read.
	maxText = 2 << 20
	// maxLines leaves room for repeated lines, which only masking reveals.
	maxLines = 48
	// maxFrames reaches past a helper or two to the code that called them.
	maxFrames = 5
	// maxPlaces leaves room for a function that shows at several lines.
	maxPlaces = 8
)

// Line is one line of a message, or a part of one.
type Line struct {
	Text string
	// Stated marks a line that states the failure, unlike the context around it.
	Stated bool
	// Continues marks the rest of the sentence that the line before began.
	Continues bool
	Origin    Origin
}

// Origin says how sure it is that a line belongs to the failure's message.
type Origin uint8

const (
	// Message is a line of an exception or an assertion, or one with its location.
	Message Origin = iota
	// Brief is a line of a text so short that it is probably all message.
	Brief
	// Output is any other line that was printed.
	Output
	// Chatter is a log's line below the level of errors.
	Chatter
)

// Frame is a place in the project's code.
type Frame struct {
	// Scope is a file, class or package, without its folders. Func may be empty.
	Scope, Func string
	// InTests marks test code and its helpers.
	InTests bool
	// Line is 0 where the text gives none. It moves with every commit, so it is no part of a signature.
	Line int
}

// Excerpt is the telling part of one failure. Its strings point into the text.
type Excerpt struct {
	Lines []Line
	// Frames are innermost first, and name each function once. Places has each of their lines.
	Frames, Places []Frame
	// Statement is the source line that failed, where the trace shows it.
	Statement string
	// Unordered means that each line is a report of its own, with its location.
	Unordered bool
	// Dumped means that a dump of all threads follows the message.
	Dumped bool
}

// Reader makes excerpts, and reuses its memory from one to the next.
type Reader struct {
	Excerpt
	// Whole keeps all that a failure says and not only its gist, for telling two failures apart.
	Whole bool
	test  string
	// lines are those of the text, without indentation and blank ones.
	lines      []string
	candidates []candidate
}

// Read sets r.Excerpt to that of a failure of the named test.
func (r *Reader) Read(test, text string) {
	r.Lines, r.Frames, r.Places, r.Statement, r.test = r.Lines[:0], r.Frames[:0], r.Places[:0], "", test
	r.Dumped = false
	found := r.split(text)
	r.Unordered = false
	switch {
	case found.race >= 0:
		r.readRace(r.lines[found.race:])
	case found.goCrash >= 0 && (found.goroutine >= 0 || found.ginkgo < 0):
		r.readGoCrash(r.lines[found.goCrash:])
	case found.pytest >= 0:
		r.readPytest(r.lines)
	case found.traceback >= 0:
		r.readTraceback(r.lines, found.traceback)
	case found.testify >= 0:
		r.readTestify(r.lines[found.testify:])
	case found.ginkgo >= 0:
		r.readGinkgo(r.lines, found.ginkgo)
	case found.rust >= 0:
		r.readRustPanic(r.lines[found.rust:])
	case found.googleTest >= 0:
		r.readGoogleTest(r.lines[found.googleTest:])
	case found.backtrace >= 0 && (found.frame < 0 || found.backtrace < found.frame):
		r.readBacktrace(r.lines, found.backtrace)
	case found.goroutine >= 0:
		r.readPlain(r.lines[:found.goroutine])
		r.readGoroutine(r.lines[found.goroutine+1:])
	case found.frame >= 0:
		r.readStack(r.lines, found.frame)
	case len(r.lines) > 0:
		if _, _, ok := cutGradleSummary(r.lines[0]); ok {
			r.readGradleSummary(r.lines)
		}
	}
	if len(r.Lines) == 0 && len(r.Frames) == 0 {
		r.readPlain(r.lines)
	}
	if r.Statement == "" {
		r.Statement = found.statement
	}
}

// landmarks holds the first line at which each format shows, or -1.
type landmarks struct {
	race, goCrash, goroutine, pytest, traceback, testify, ginkgo, frame, rust, googleTest, backtrace int
	// statement is the line that a listing of source points at.
	statement string
}

func (r *Reader) split(text string) landmarks {
	if len(text) > maxText {
		text = text[:maxText/2] + "\n" + text[len(text)-maxText/2:]
	}
	text = withoutTimeOutAdvice(withoutEscapes(text))
	found := landmarks{-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, ""}
	r.lines = r.lines[:0]
	for text != "" {
		line := text
		if end := strings.IndexByte(text, '\n'); end >= 0 {
			line, text = text[:end], text[end+1:]
		} else {
			text = ""
		}
		if line = trim(line); line != "" {
			// The threads of a dump come in any order, and their frames are not where it failed.
			if isThreadHeader(line) && len(r.lines) > 0 {
				r.Dumped = true
				break
			}
			// A listing's numbers and neighbouring lines move with every edit.
			if source, marked, listed := cutListing(line); listed {
				if found.statement == "" && (marked || pointsUp(text)) {
					found.statement = source
				}
				continue
			}
			if r.Whole {
				line = englishFrame(line)
			}
			r.lines = append(r.lines, line)
			found.note(r.lines)
		}
	}
	return found
}

// note records what the last of lines shows.
func (l *landmarks) note(lines []string) {
	i := len(lines) - 1
	line := lines[i]
	first := func(mark *int, is bool) {
		if is && *mark < 0 {
			*mark = i
		}
	}
	first(&l.backtrace, l.backtrace < 0 && opensBacktrace(line))
	first(&l.googleTest, isGoogleTestFailure(line))
	switch line[0] {
	case 't':
		first(&l.rust, isRustPanic(line))
	case 'a':
		first(&l.frame, l.frame < 0 && isFrame(line))
	case 'p', 'f':
		first(&l.goCrash, strings.HasPrefix(line, "panic: "))
		first(&l.ginkgo, strings.HasPrefix(line, "fail ["))
	case 'g':
		if isGoroutineHeader(line) && l.goroutine < 0 {
			l.goroutine = i
			// Compilers say "fatal error" too, so it counts only before a dump.
			for k := 0; k < i && l.goCrash < 0; k++ {
				if strings.HasPrefix(lines[k], "fatal error: ") {
					l.goCrash = k
				}
			}
		}
	case 'W':
		first(&l.race, line == "WARNING: DATA RACE")
	case 'E':
		first(&l.pytest, strings.HasPrefix(line, "E   ") || i > 0 && lines[i-1][0] == '>' && isMarked(line, 'E'))
		first(&l.testify, strings.HasPrefix(line, "Error Trace:"))
	case 'F':
		first(&l.traceback, isPythonFrame(line))
	case '[':
		first(&l.ginkgo, isGinkgoFailure(line))
	case 'I':
		first(&l.ginkgo, strings.HasPrefix(line, "In [") && strings.Contains(line, "] at: "))
	case '<':
		first(&l.ginkgo, i > 0 && isGomegaValue(line))
	}
}

func (r *Reader) addLine(line Line) {
	if line.Text != "" && len(r.Lines) < maxLines {
		r.Lines = append(r.Lines, line)
	}
}

func (r *Reader) addFrame(frame Frame) {
	if len(r.Frames) == maxFrames {
		return
	}
	if len(r.Places) < maxPlaces && !slices.Contains(r.Places, frame) {
		r.Places = append(r.Places, frame)
	}
	if !slices.ContainsFunc(r.Frames, frame.sameFunction) {
		r.Frames = append(r.Frames, frame)
	}
}

func (f Frame) sameFunction(other Frame) bool { return f.Scope == other.Scope && f.Func == other.Func }
