package cluster

import (
	"strings"

	"github.com/flakeline/flakeline/internal/cluster/excerpt"
)

// testName is a test's name taken apart, as far as its conventions show.
type testName struct {
	full string
	// family is the name without parameters: the cases of one test function share it.
	family string
	// group is the class, or the parent of a Go subtest. It is empty where the name shows none.
	group string
	// function is the test's function or method. It is empty for a name in prose.
	function string
	// class is the last part of a group that is a class or a module. caseName tells the test from the others in its group.
	class, caseName string
	// echoes are the forms in which a message may repeat the name, longest first.
	echoes [5]string
}

func parseTestName(full string) testName {
	n := testName{full: full, family: full}
	suite, name, hasSuite := strings.Cut(full, " ")
	if hasSuite && name == "Overall" {
		n.echoes[0], n.echoes[1] = full, suite
		return n.withDistinctEchoes()
	}
	// Parameters hang on to the identifier, unlike the tags of a name in prose.
	hasParameters := strings.HasSuffix(full, "]") || strings.HasSuffix(full, ")")
	for i := 1; hasParameters && i < len(full); i++ {
		if c := full[i]; (c == '[' || c == '(') && isWordByte(full[i-1]) {
			n.family = full[:i]
			break
		}
	}
	n.echoes[0], n.echoes[1] = full, name
	switch start := strings.LastIndexByte(n.family, ' ') + 1; {
	case strings.Count(n.family, " ") > 1:
	case hasSuite && strings.HasPrefix(name, "("): // unittest's "test_name (module.Class)"
		n.group, n.function, n.caseName = name, suite, suite
		n.class = name[strings.LastIndexByte(name, '.')+1:]
	case isGoTest(n.family[start:]):
		n.function, _, _ = strings.Cut(n.family[start:], "/")
		n.function, _, _ = strings.Cut(n.function, "-") // go test -cpu adds a suffix
		if n.group = n.family[:start+len(n.function)]; !strings.Contains(n.family[start:], "/") {
			n.family = n.group
		}
		n.caseName = n.family[len(n.group):]
	default:
		if dot := lastSeparator(n.family); dot > 0 && n.family[dot] != '/' {
			n.group, n.function, n.caseName = n.family[:dot], n.family[dot+1:], n.family[dot+1:]
			n.class = n.group[lastSeparator(strings.TrimSuffix(n.group, ":"))+1:]
		} else {
			n.function = n.family
		}
	}
	if n.class != "" && !strings.HasPrefix(n.group, "(") {
		n.echoes[2] = strings.TrimSuffix(n.group, ":") + "." + n.function
	}
	n.echoes[3], n.echoes[4] = n.function, strings.TrimSuffix(strings.TrimSuffix(n.class, ":"), ")")
	return n.withDistinctEchoes()
}

func isGoTest(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return strings.HasPrefix(top, "Test") && !strings.Contains(top, ".") && !strings.Contains(top, ":")
}

// lastSeparator returns the offset of the last character that separates the parts of a qualified name, or -1.
func lastSeparator(name string) int {
	i := len(name) - 1
	for i >= 0 && name[i] != '.' && name[i] != ':' && name[i] != '#' && name[i] != ' ' && name[i] != '/' && name[i] != '\\' {
		i--
	}
	return i
}

// withDistinctEchoes drops the echoes that a message could hold by chance: short ones and plain words.
func (n testName) withDistinctEchoes() testName {
	const shortest = 5
	for i, echo := range n.echoes {
		if len(echo) < shortest || i > 0 && echo == n.echoes[0] || isPlainWord(echo) {
			n.echoes[i] = ""
		}
	}
	return n
}

func isPlainWord(s string) bool {
	for i := 1; i < len(s); i++ {
		if !isLower(s[i]) {
			return false
		}
	}
	return true
}

// echoIn returns the range of the first whole-word repeat of the name in text, or an empty range.
func (n *testName) echoIn(text string) (start, end int) {
	for _, echo := range n.echoes {
		if echo == "" || len(echo) > len(text) {
			continue
		}
		for from := 0; ; {
			i := strings.Index(text[from:], echo)
			if i < 0 || start < end && from+i >= start {
				break
			}
			i += from
			if after := i + len(echo); (i == 0 || !isWordByte(text[i-1])) && (after == len(text) || !isLetter(text[after]) && text[after] != '_') {
				start, end = i, after
				break
			}
			from = i + 1
		}
	}
	return start, end
}

// owns reports whether a frame is the test itself: its function, or the file that it is named after.
func (n *testName) owns(f excerpt.Frame) bool {
	if !f.InTests {
		return false
	}
	if f.Func != "" && f.Func == n.function {
		return true
	}
	dot := strings.LastIndexByte(f.Scope, '.')
	if f.Func == "" && dot > 0 && f.Scope[:dot] == n.class {
		return true
	}
	return dot > 0 && strings.HasSuffix(n.full, f.Scope[:dot]) && strings.HasSuffix(n.full[:len(n.full)-dot], "/")
}
