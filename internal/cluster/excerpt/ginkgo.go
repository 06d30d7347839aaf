package excerpt

import "strings"

func isGinkgoFailure(line string) bool {
	rest, found := cutGinkgoState(line)
	return found && !strings.HasPrefix(rest, "in [")
}

// cutGinkgoState returns what follows the state with which Ginkgo opens a failure, or else the whole line.
func cutGinkgoState(line string) (after string, found bool) {
	for _, state := range [...]string{"[FAILED] ", "[PANICKED] ", "[TIMEDOUT] ", "[INTERRUPTED] "} {
		if _, after, found = strings.Cut(line, state); found {
			return after, true
		}
	}
	return line, false
}

// isGomegaValue reports whether a line shows a value as Gomega does: "<type>: value".
func isGomegaValue(line string) bool {
	return line[0] == '<' && (strings.Contains(line, ">: ") || strings.HasSuffix(line, ">:"))
}

// readGinkgo reads a failure of Ginkgo or Gomega that shows at lines[mark].
func (r *Reader) readGinkgo(lines []string, mark int) {
	lines = lines[ginkgoStart(lines, mark):]
	var depth int
	var inDiff, inSentence bool
	var dumpedMessage string
	for i, line := range lines {
		if i == 0 {
			line = r.cutGinkgoOpening(line)
		}
		if strings.HasPrefix(line, "In [") {
			r.addGinkgoLocation(line[strings.Index(line, "]")+1:])
			r.readGoroutine(lines[i+1:]) // a panic's stack follows
			break
		}
		switch {
		case line == "":
		case inDiff:
			if isDiffLine(line) {
				r.addLine(Line{Text: line})
			}
		case depth > 0 || line == "{":
			// An object's dump is long, and full of what varies.
			depth = max(0, depth+nesting(line))
			if dumpedMessage == "" && hasAnyPrefix(line, "s: ", "msg: ", "Message: ") {
				dumpedMessage = line
			}
		case r.addGinkgoLocation(line):
		case isGomegaValue(line):
			depth = max(0, nesting(line))
			r.addLine(Line{Text: gomegaValue(line), Stated: true, Continues: inSentence})
		case line == "occurred" || line == "not to have occurred" || isBoilerplate(line):
			inSentence = false
		default:
			c, isLog := readLogLine(line)
			if isLog && i > 0 {
				continue
			}
			opens := hasAnyPrefix(c.text, "Expected", "Unexpected error", "Error matcher")
			r.addLine(Line{Text: c.text, Stated: true, Continues: inSentence && !opens})
			inSentence, inDiff = inSentence || opens, opensDiff(line)
		}
	}
	if depth > 0 { // cut off before the error's own text
		r.addLine(Line{Text: dumpedMessage, Stated: true})
	}
}

// ginkgoStart finds the failure's first line. A report repeats the message before the state; a log has other output there.
func ginkgoStart(lines []string, mark int) int {
	for i, line := range lines {
		if rest, found := cutGinkgoState(line); found && !strings.HasPrefix(rest, "in [") || strings.HasPrefix(line, "fail [") {
			return i
		}
	}
	const leadIn = 5 // location, time-out, inner location, description and "Expected"
	return max(0, mark-leadIn)
}

// cutGinkgoOpening removes Ginkgo's state, or OpenShift's "fail [location]: ".
func (r *Reader) cutGinkgoOpening(line string) string {
	rest, found := strings.CutPrefix(line, "fail [")
	if !found {
		line, _ = cutGinkgoState(line)
		return line
	}
	location, message, found := strings.Cut(rest, "]: ")
	if found && r.addGinkgoLocation(location) {
		return message
	}
	if cut := strings.Index(rest, "..."); cut >= 0 { // shortened in the middle of the location
		file, _, _ := strings.Cut(baseName(rest[:cut]), ":")
		r.addFrame(Frame{Scope: file, InTests: true})
		return rest[cut:]
	}
	return line
}

// addGinkgoLocation reports whether a line only names a place in the code, and adds that place.
func (r *Reader) addGinkgoLocation(line string) bool {
	for _, lead := range [...]string{" at: ", "The function passed to Eventually failed at ", "The function passed to Consistently failed at "} {
		line = strings.TrimPrefix(line, lead)
	}
	at, rest, ok := cutLocation(line)
	if !ok || rest != "" && rest != "with:" && rest[0] != '@' {
		return false
	}
	if !containsAny(at.path, "onsi/ginkgo", "/runtime/") {
		r.addFrame(at.reported())
	}
	return true
}

// nesting returns by how many levels a line of a dump opens or closes brackets.
func nesting(line string) int {
	change := 0
	if line[0] == '}' || line[0] == ']' {
		change--
	}
	if last := line[len(line)-1]; last == '{' || last == '[' {
		change++
	}
	return change
}

// gomegaValue returns the value of "<type | size>: value", or the type where the value is a dump or nil.
// An error's type and fields say less than its text, which has a line of its own.
func gomegaValue(line string) string {
	kind, value, _ := strings.Cut(line[1:], ">:")
	kind, _, _ = strings.Cut(kind, " | ")
	switch value = trim(value); {
	case containsAny(kind, "rror", ".err", ".Err", "errors.") && (value == "" || value[0] == '{'):
		return ""
	case value == "" || value == "{" || value == "[":
		return kind
	}
	return value
}
