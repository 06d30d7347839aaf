package excerpt

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/flakeline/flakeline/internal/cluster/mask"
)

// messageLines is how much of an exception's message is read. Beyond it come dumps of data.
const messageLines = 8

func (r *Reader) maxMessageLines() int {
	if r.Whole {
		return maxLines
	}
	return messageLines
}

// .NET translates the words around a frame: "bei Shop.Cart.Add() in Cart.cs:Zeile 4."
var translatedFrame = regexp.MustCompile(`^\pL+ ([\w<>` + "`" + `+|\[\]]+\.[\w.<>` + "`" + `+|,\[\]]+\([^()]*\))(?: \pL+ .*:\pL+ \d+\.?)?$`)

func englishFrame(line string) string {
	first, _, _ := strings.Cut(line, " ")
	if first == "at" || !strings.Contains(line, ")") || strings.ContainsFunc(first, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return line
	}
	return translatedFrame.ReplaceAllString(line, "at $1")
}

// isThreadHeader reports whether a line begins a thread in a dump of the JVM.
func isThreadHeader(line string) bool {
	return line[0] == '"' && containsAny(line, " prio=", `" Id=`)
}

// isFrame reports whether a line is a frame of Java, JavaScript or .NET.
func isFrame(line string) bool {
	if !strings.HasPrefix(line, "at ") {
		return false
	}
	last := line[len(line)-1]
	return last == ')' || last == '{' || last == ']' || isDigit(last) && strings.Contains(line, ":")
}

// readStack reads an exception whose first frame is lines[first]. Of a chain of causes the last tells most.
func (r *Reader) readStack(lines []string, first int) {
	cause := -1
	for i := first; i < len(lines); i++ {
		if lines[i][0] == 'a' {
			continue
		}
		if strings.HasPrefix(lines[i], "Suppressed: ") {
			break
		}
		if strings.HasPrefix(lines[i], "Caused by: ") {
			cause = i
		}
	}
	if cause >= 0 {
		r.addFrames(lines[cause+r.addMessage(lines[cause:]):])
	}
	header := 0
	for header < first && !isExceptionHeader(lines[header]) && !strings.HasPrefix(lines[header], "expect(") {
		header++
	}
	switch {
	case header == first:
		r.readPlain(lines[:first])
	case cause < 0:
		r.addMessage(lines[header:first])
	default:
		r.addOuterException(unwrap(lines[header]))
	}
	r.addFrames(lines[first:])
}

// addOuterException adds what the outermost exception says beyond its cause, which is already in r.Lines.
func (r *Reader) addOuterException(header string) {
	if len(r.Lines) == 0 {
		r.addMessageLine(header, true)
		return
	}
	_, message, hasMessage := strings.Cut(r.Lines[0].Text, ": ")
	if !hasMessage || !strings.Contains(header, message) {
		r.addLine(Line{Text: header, Stated: !hasMessage && len(r.Frames) == 0})
	}
}

// addMessage adds the message of the exception that lines begin with, and returns how many lines it has.
func (r *Reader) addMessage(lines []string) int {
	r.addMessageLine(unwrap(strings.TrimPrefix(lines[0], "Caused by: ")), true)
	end := 1
	for limit := r.maxMessageLines(); end < len(lines) && !isFrame(lines[end]); end++ {
		if line := lines[end]; line == "Call log:" {
			limit = min(limit, end+2) // Playwright says what it waited for, and then logs each try
		} else if end < limit && !isBoilerplate(line) && !strings.HasPrefix(line, "... ") {
			r.addMessageLine(unwrap(line), false)
		}
	}
	return end
}

// addMessageLine adds a line of an exception's message. The first states the failure, and the rest explain it.
func (r *Reader) addMessageLine(line string, isFirst bool) {
	afterBareHeader := len(r.Lines) == 1 && !isFirst && strings.HasSuffix(r.Lines[0].Text, ":") && !strings.Contains(r.Lines[0].Text, " ")
	r.addLine(Line{Text: line, Stated: isFirst, Continues: afterBareHeader})
}

// isExceptionHeader reports whether a line starts with the name of an exception type.
func isExceptionHeader(line string) bool {
	line = strings.TrimPrefix(line, "[")
	end := 0
	for end < len(line) && line[end] != ':' && line[end] != ' ' {
		if end++; strings.HasPrefix(line[end:], "::") { // a module of Ruby
			end += 2
		}
	}
	return mask.IsExceptionName(line[:end]) && line[:end] != "Failure/Error" && (end == len(line) || line[end] == ':' || hasAnyPrefix(line[end:], " [", " : "))
}

// unwrap drops the types that only wrap another, as in "ExecutionException: a.IOException: closed".
func unwrap(header string) string {
	for {
		outer, inner, found := strings.Cut(header, ": ")
		if !found || !mask.IsExceptionName(outer) || strings.Contains(outer, " ") || !isExceptionHeader(inner) {
			return header
		}
		header = inner
	}
}

// addFrames adds the own frames of the stack that lines begin with.
func (r *Reader) addFrames(lines []string) {
	for _, line := range lines {
		if len(r.Frames) == maxFrames {
			return
		}
		call, ok := strings.CutPrefix(line, "at ")
		if !ok {
			if hasAnyPrefix(line, "- ", "--- End of") { // a lock in a thread dump, or an await in .NET
				continue
			}
			return
		}
		open := strings.IndexByte(call, '(')
		if open > 0 && call[open-1] != ' ' {
			if frame, own := r.classFrame(call[:open]); own {
				frame.Line = leadingNumber(strings.TrimPrefix(call[strings.LastIndexByte(call, ':')+1:], "line "))
				r.addFrame(frame)
				if frame.InTests && strings.HasSuffix(r.test, frame.Func) {
					return // below the test lies only its runner
				}
			}
		} else if frame, own := scriptFrame(call, open); own {
			r.addFrame(frame)
		}
	}
}

// classFrame reads the "module/pkg.Class.method" of Java or .NET.
func (r *Reader) classFrame(qualified string) (frame Frame, own bool) {
	if strings.HasPrefix(qualified, "java.") || strings.HasPrefix(qualified, "sun.") || strings.HasPrefix(qualified, "junit.") || strings.HasPrefix(qualified, "org.junit.") {
		return Frame{}, false // most frames are these
	}
	if strings.Contains(qualified, "$$Lambda") {
		return Frame{}, false
	}
	if strings.Contains(qualified, "/") { // after a module or a class loader
		qualified = baseName(qualified)
	}
	// A library is the project itself when the test is the library's.
	if library := libraryOf(qualified); library != "" && !strings.HasPrefix(r.test, library[:len(library)-1]) {
		return Frame{}, false
	}
	dot := strings.LastIndexByte(qualified, '.')
	if dot < 0 {
		return Frame{}, false
	}
	class, method := qualified[:dot], qualified[dot+1:]
	// Inner classes, proxies and lambdas carry numbers that the compiler chose.
	class, _, _ = strings.Cut(class[strings.LastIndexByte(class, '.')+1:], "$")
	method, _, _ = strings.Cut(strings.TrimPrefix(method, "lambda$"), "$")
	inTests := containsAny(class, "Test", "Assert") || strings.HasSuffix(class, "IT") || strings.HasSuffix(class, "Spec")
	return Frame{Scope: class, Func: method, InTests: inTests}, class != "" && !mask.IsExceptionName(class) // not an exception's own factory
}

// libraryOf returns the package prefix of the runtime or the test framework that a class belongs to, or "".
func libraryOf(qualified string) string {
	prefixes := []string{"java.", "javax.", "jdk.", "com.sun.", "com.google.common.", "io.netty.", "kotlin.", "scala.", "System.", "Microsoft.", "NUnit.", "Xunit."}
	name, isOrg := strings.CutPrefix(qualified, "org.")
	if isOrg {
		prefixes = []string{"junit.", "testng.", "opentest4j.", "assertj.", "hamcrest.", "mockito.", "awaitility.", "gradle.", "apache.maven.", "apache.tools.ant."}
	}
	for _, prefix := range prefixes {
		if name != "" && name[0] == prefix[0] && strings.HasPrefix(name, prefix) {
			return qualified[:len(qualified)-len(name)+len(prefix)]
		}
	}
	return ""
}

// scriptFrame reads JavaScript's "function (file:1:2)", whose bracket is at open, or "file:1:2".
func scriptFrame(call string, open int) (frame Frame, own bool) {
	function := ""
	if open > 0 {
		function, call = strings.TrimPrefix(call[:open-1], "async "), call[open+1:]
	}
	at, _, ok := cutLocation(strings.TrimPrefix(call, "async "))
	if !ok || strings.HasPrefix(at.path, "internal/") || strings.Contains(at.path, "node_modules") {
		return Frame{}, false
	}
	function, _, _ = strings.Cut(function, " [as ")
	if function = function[strings.LastIndexByte(function, '.')+1:]; function == "<anonymous>" {
		function = ""
	}
	return at.frame(function), true
}
