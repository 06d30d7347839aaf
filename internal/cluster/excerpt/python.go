package excerpt

import (
	"slices"
	"strings"
)

func isPythonFrame(line string) bool {
	return strings.HasPrefix(line, `File "`) && strings.Contains(line, `", line `)
}

// readPytest reads pytest's report, where "E" marks the exception and ">" the failing statement.
// Of a chain it reads the last exception, the one that failed the test.
func (r *Reader) readPytest(lines []string) {
	lines = lastException(lines)
	function, statement, taken := "", "", 0
	for i, line := range lines {
		switch {
		case isMarked(line, 'E'):
			if text := trim(line[1:]); taken < r.maxMessageLines() && !isBoilerplateOrEmpty(text) {
				r.addMessageLine(text, taken == 0)
				taken++
			}
		case isMarked(line, '>'):
			statement = trim(line[1:])
		case hasAnyPrefix(line, "def ", "async def "):
			if function == "" { // later ones are nested in it
				function, _, _ = strings.Cut(line[strings.Index(line, "def ")+4:], "(")
			}
		default:
			at, rest, ok := cutLocation(line)
			if !ok {
				continue
			}
			if name, short := strings.CutPrefix(rest, "in "); short && i+1 < len(lines) {
				function, statement = name, lines[i+1]
			}
			r.addPythonFrame(at, function, statement)
			function, statement = "", ""
		}
	}
	r.innermostFirst()
}

func isMarked(line string, mark byte) bool { return len(line) > 2 && line[0] == mark && line[1] <= ' ' }

// lastException returns the lines of the last exception of a chain, without the captured output.
func lastException(lines []string) []string {
	start, raised := 0, false
	for i, line := range lines {
		switch line[0] {
		case 'E':
			raised = true
		case 'D', 'T':
			if isChainLink(line) {
				start = i + 1
			}
		case '-':
			if raised && strings.HasPrefix(line, "--") && strings.Contains(line, "- Captured ") {
				return lines[start:i]
			}
		}
	}
	return lines[start:]
}

// readTraceback reads the interpreter's own format, whose first frame is lines[first].
func (r *Reader) readTraceback(lines []string, first int) {
	end := first
	for i := first; i+2 < len(lines); i++ {
		if isChainLink(lines[i]) && isPythonFrame(lines[i+2]) {
			end = i + 2
		}
	}
	for end < len(lines) && isPythonFrame(lines[end]) {
		path, place, _ := strings.Cut(lines[end][len(`File "`):], `"`)
		_, function, _ := strings.Cut(place, ", in ")
		statement := ""
		for end++; end < len(lines) && !isPythonFrame(lines[end]) && !isRaised(lines[end]); end++ {
			if statement == "" {
				statement = lines[end]
			}
		}
		r.addPythonFrame(location{path, leadingNumber(strings.TrimPrefix(place, ", line "))}, function, statement)
	}
	r.innermostFirst()
	if end < len(lines) {
		r.addMessage(lines[end:])
	} else { // a bare stack, printed after its message
		r.readPlain(lines[:max(0, first-1)])
	}
}

func isChainLink(line string) bool {
	return hasAnyPrefix(line, "During handling of the above", "The above exception was")
}

// isRaised tells the "pkg.Name: message" that ends a traceback from a line of source.
func isRaised(line string) bool {
	name, _, _ := strings.Cut(line, ": ")
	class := name[strings.LastIndexByte(name, '.')+1:]
	return isExceptionHeader(line) || class != "" && class[0]-'A' < 26 && !strings.ContainsAny(name, " ()[],='\"")
}

// addPythonFrame adds a frame unless it is the standard library's or a test framework's. Python lists the innermost last.
func (r *Reader) addPythonFrame(at location, function, statement string) {
	_, installed, isInstalled := strings.Cut(at.path, "-packages")
	switch {
	case isInstalled:
		if hasAnyPrefix(strings.TrimLeft(installed, `/\`), "_pytest", "pytest", "pluggy", "mock", "nose", "six.") {
			return
		}
	case strings.HasPrefix(at.path, "<") || containsAny(at.path, "/lib/python", `\lib\`, `\Lib\`):
		return
	}
	if frame := at.frame(function); len(r.Frames) == 0 || !r.Frames[len(r.Frames)-1].sameFunction(frame) {
		r.Frames = append(r.Frames, frame)
	}
	r.Statement = statement
}

func (r *Reader) innermostFirst() {
	slices.Reverse(r.Frames)
	r.Places = append(r.Places, r.Frames[:min(len(r.Frames), maxFrames)]...)
	if len(r.Frames) > maxFrames {
		r.Places, r.Frames = append(r.Places, r.Frames[len(r.Frames)-1]), r.Frames[:maxFrames] // the test's own line
	}
}

// WithExpressions puts into an assertion the short expressions that pytest explains its long values by: "+ where 1.5e9 = time()".
func (r *Reader) WithExpressions(assertion string) string {
	const longValue, shortExpression = 7, 32
	if !strings.Contains(assertion, "assert ") {
		return assertion
	}
	for _, line := range r.lines {
		if line = trim(strings.TrimPrefix(line, "E ")); line == "" || line[0] != '+' || !explainsValues(line) {
			continue
		}
		_, explained, _ := strings.Cut(trim(line[1:]), " ")
		if value, expression, found := strings.Cut(trim(explained), " = "); found && len(value) >= longValue && len(expression) <= shortExpression {
			assertion = strings.Replace(assertion, value, expression, 1)
		}
	}
	return assertion
}
