package excerpt

import (
	"slices"
	"strings"
)

// opensBacktrace reports whether a line begins the frames of Ruby, PHP, Elixir or Vitest, which have no "at".
func opensBacktrace(line string) bool {
	last := line[len(line)-1]
	if last == '\'' && strings.Contains(line, ".rb:") || strings.HasPrefix(line, "❯ ") ||
		isDigit(last) && (strings.Contains(line, ".php:") || strings.HasPrefix(line, "# ./")) {
		_, _, ok := cutBacktraceLine(line)
		return ok
	}
	return line == "stacktrace:"
}

// cutBacktraceLine reads one frame, such as "# ./lib/cart.rb:4:in 'Cart#add'", "❯ add src/cart.ts:4:9",
// "(shop 1.0) lib/cart.ex:4: Shop.Cart.add/2" or "/src/Cart.php:4".
func cutBacktraceLine(line string) (at location, function string, ok bool) {
	line = strings.TrimPrefix(strings.TrimPrefix(line, "# "), "from ")
	if call, isVitest := strings.CutPrefix(line, "❯ "); isVitest {
		space := strings.LastIndexByte(call, ' ')
		function, line = call[:max(0, space)], call[space+1:]
	} else if _, rest, hasApplication := strings.Cut(line, ") "); hasApplication && line[0] == '(' {
		line = rest
	}
	at, rest, ok := cutLocation(line)
	switch {
	case rest == "" || rest == "(test)":
	case strings.HasPrefix(rest, "in "):
		function = strings.Trim(rest[strings.LastIndexByte(rest, ' ')+1:], "`'")
	case strings.HasSuffix(at.path, ".ex") || strings.HasSuffix(at.path, ".exs") || strings.HasSuffix(at.path, ".erl"):
		function, _, _ = strings.Cut(rest[strings.LastIndexByte(rest, ' ')+1:], "/")
	default:
		return location{}, "", false
	}
	if function = function[strings.LastIndexAny(function, ".#")+1:]; strings.ContainsAny(function, "<>") {
		function = "" // a block or a closure
	}
	return at, function, ok
}

// readBacktrace reads a message, and the frames that begin at lines[first].
func (r *Reader) readBacktrace(lines []string, first int) {
	message := lines[:first]
	if start := slices.IndexFunc(message, opensMessage); start >= 0 {
		for _, line := range message[:start] {
			r.noteStatement(line)
		}
		message = message[start:]
	}
	for _, line := range message {
		if _, rest, located := cutLocation(line); r.noteStatement(line) || located && rest == "" || isBoilerplate(line) {
			continue
		}
		if len(r.Lines) == r.maxMessageLines() {
			break
		}
		// Elixir writes "** (KeyError) message".
		if kind, said, raised := strings.Cut(strings.TrimPrefix(line, "** ("), ") "); raised && strings.HasPrefix(line, "** (") {
			r.addLine(Line{Text: kind, Stated: true})
			r.addLine(Line{Text: ":", Continues: true})
			r.addLine(Line{Text: said, Continues: true})
		} else {
			r.addMessageLine(line, len(r.Lines) == 0)
		}
	}
	for _, line := range lines[first:] {
		at, function, ok := cutBacktraceLine(line)
		if ok && !containsAny(at.path, "node_modules", "/gems/", "vendor/", "/lib/ruby/", "<internal:") && !hasAnyPrefix(line, "(elixir", "(ex_unit", "(stdlib", "(kernel") {
			r.addFrame(at.frame(function))
		}
	}
}

// opensMessage tells a message from the source and the output that may come before it.
func opensMessage(line string) bool {
	return isExceptionHeader(line) || hasAnyPrefix(line, "** (", "expected", "Failed asserting ")
}

// noteStatement reports whether a line quotes the failing source, as RSpec and ExUnit do.
func (r *Reader) noteStatement(line string) bool {
	for _, label := range [...]string{"Failure/Error:", "code: "} {
		if statement, found := strings.CutPrefix(line, label); found {
			r.Statement = trim(statement)
			return true
		}
	}
	return false
}
