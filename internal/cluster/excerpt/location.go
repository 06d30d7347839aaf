package excerpt

import (
	"strconv"
	"strings"
)

// location is a line of a source file. The zero value is none.
type location struct {
	path string
	line int
}

// frame returns the frame of a function at the location.
func (l location) frame(function string) Frame {
	name := baseName(l.path)
	inTests := containsAny(name, "test", "Test", "spec.", "Spec.") ||
		hasAnyPrefix(l.path, "test/", "tests/", `test\`, `tests\`) ||
		containsAny(l.path, "/test/", "/tests/", `\test\`, `\tests\`, "testing/", "/e2e/", "spec/", "__tests__")
	return Frame{Scope: name, Func: function, InTests: inTests, Line: l.line}
}

// reported returns the frame of a bare location, which is where a failure was reported and not where it arose.
func (l location) reported() Frame {
	return Frame{Scope: baseName(l.path), InTests: true, Line: l.line}
}

// cutLocation splits "path.ext:12: rest" or "path.ext:12" into the location and the rest.
func cutLocation(line string) (at location, rest string, ok bool) {
	for i := 0; i < len(line) && line[i] != ' '; i++ {
		if line[i] != ':' {
			continue
		}
		end := skipDigits(line, i+1)
		if end == i+1 {
			continue
		}
		if !isSourcePath(line[:i]) {
			return location{}, "", false
		}
		if end+1 < len(line) && line[end] == ':' {
			end = skipDigits(line, end+1) // a column, or the colon alone
		}
		return location{line[:i], leadingNumber(line[i+1:])}, trim(strings.TrimPrefix(line[end:], ":")), true
	}
	return location{}, "", false
}

func isSourcePath(path string) bool {
	dot := strings.LastIndexByte(path, '.')
	switch path[dot+1:] {
	case "go", "py", "pyx", "pxi", "js", "mjs", "cjs", "ts", "tsx", "jsx", "mts", "cts", "vue",
		"rb", "rs", "c", "cc", "cpp", "h", "php", "java", "kt", "groovy", "scala", "swift", "m", "mm", "cxx", "hpp", "ex", "exs", "erl":
		return dot > 0
	}
	return false
}

// leadingNumber returns the number that s begins with, or 0.
func leadingNumber(s string) int {
	end := skipDigits(s, 0)
	if end == 0 {
		return 0
	}
	n, _ := strconv.Atoi(s[:end])
	return n
}
