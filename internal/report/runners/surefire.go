package runners

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// Surefire, and Failsafe, print the counts of each class and then its failed tries. Each module ends with a summary, which
// alone tells the flakes. A run is a whole Maven build, since its modules may run side by side.
var Surefire = runner("surefire-text", func(r run) console.Tool { return &surefire{run: r} }, "T E S T S", "Tests run: ")

type surefire struct {
	run
	// running is the class that began last, for versions that do not repeat it with the counts.
	running string
	// part is the heading within a summary, and entry the test whose tries it lists.
	part  string
	entry *test
	// tagged means that each entry has a level tag, and the other lines of its message have none.
	tagged bool
	// byMethod has the latest failure of each class, without its package, and method.
	byMethod map[[2]string]*test
	// classes are those that failed, by their names without the package.
	classes map[string]string
	// detailed is set once a failure came with its stack trace, and inStack after a line of one.
	detailed, inStack, built bool
	// crash is what Maven said of a fork that died.
	crash string
}

var (
	surefireCounts  = regexp.MustCompile(`^Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+(?:, Flakes: \d+)?(, Time elapsed: .*?(?: -+ in (.+))?)?$`)
	surefireFailure = regexp.MustCompile(`^(.*?)(?: --)? +Time elapsed: ([\d.,]+) s(?:ec)? +<<< (?:FAILURE|ERROR)!$`)
	surefireHeading = regexp.MustCompile(`^(Failures|Errors|Flakes|Failed tests|Tests in error|Flaked tests|Crashed tests): *(.*)$`)
	surefireTry     = regexp.MustCompile(`^Run \d+: (.*)$`)
	surefireEntry   = regexp.MustCompile(`^([\w$.#>]+(?:\[.*?\])?(?:\([\w$.]+\))?)(?:[: ]|$)`)
	// JUnit 4 puts the class last.
	methodThenClass = regexp.MustCompile(`^([^.(\[]+(?:\[.*\])?)\(([\w$.]+)\)$`)
	javaClass       = regexp.MustCompile(`^[\w$.]+$`)
)

func (s *surefire) Read(line []byte) bool {
	text := unindented(line)
	if s.HasLevel || startsWith(line, "Running ", "Results :") || s.inStack && len(line) == 0 {
		s.capture()
	}
	s.inStack = len(text) < len(line) && startsWith(text, "at ", "... ")
	if match := matchIf(scan.HasPrefix(line, "Tests run: "), surefireCounts, line); match != nil {
		s.counts(line, match)
		return true
	}
	if match := matchIf(s.sure && hasSuffix(line, "!"), surefireFailure, line); match != nil {
		t := s.fail(s.Name(s.wholeName(match[1])))
		t.Duration, s.detailed = scan.ParseSeconds(match[2]), true
		s.capture(t)
		return true
	}
	switch {
	case s.write(line):
		return true
	case string(text) == "T E S T S":
		s.reopen()
	case !s.sure:
		return false
	case scan.HasPrefix(line, "Running ") && javaClass.Match(line[len("Running "):]):
		s.running = s.Name(line[len("Running "):])
	case startsWith(line, "BUILD SUCCESS", "BUILD FAILURE"):
		s.built, s.concluded, s.part = true, true, ""
	case s.HasLevel && s.built && scan.Contains(line, "The forked VM terminated", "There was a timeout in the fork", "There was a timeout or other error in the fork"):
		s.crash = cmp.Or(s.crash, scan.CleanName(line))
		s.stop("a fork crashed or ran out of time")
	case startsWith(line, "Results:", "Results :"):
		s.part, s.tagged = "Results", s.HasLevel
	case s.part != "" || s.crash != "" && s.HasLevel:
		return s.summaryLine(line)
	default:
		return false
	}
	return true
}

// wholeName adds the lines before, if a line end in a parameter has broken the name.
func (s *surefire) wholeName(name []byte) []byte {
	before := s.Unclaimed()
	open := bytes.LastIndexByte(before, '[')
	if s.HasLevel || open < 0 || bytes.Count(name, []byte("]")) <= bytes.Count(name, []byte("[")) {
		return name
	}
	return slices.Concat(before[bytes.LastIndexByte(before[:open], '\n')+1:], name)
}

func (s *surefire) reopen() {
	if s.built {
		s.End()
	}
	s.confirm()
	s.concluded = false
}

// counts reads those of a class or, without a time, of a module.
func (s *surefire) counts(line []byte, match [][]byte) {
	s.capture()
	if len(match[1]) == 0 {
		n := labelledCounts(line)
		s.part, s.concluded = "", s.sure
		s.totals.failed += n["Failures"] + n["Errors"]
		return
	}
	if s.running == "" && len(match[2]) == 0 {
		return // Ant prints the same line.
	}
	s.reopen()
	n := labelledCounts(line)
	s.home, s.unlisted = cmp.Or(s.Name(match[2]), s.running), true
	if s.show(s.home, n["Skipped"]); n["Failures"]+n["Errors"] > 0 {
		if s.classes == nil {
			s.classes = map[string]string{}
		}
		_, simple := cutLast(s.home, ".")
		s.classes[simple] = s.home
	}
}

// split gives the class and method in any of "adds(shop.CartTest)", "shop.CartTest.adds(int)[1]" and "adds".
func (s *surefire) split(name string) (class, method string) {
	if match := methodThenClass.FindStringSubmatch(name); match != nil && (strings.Contains(match[2], ".") || match[2] == s.home) {
		return match[2], match[1]
	}
	end := strings.IndexAny(name+"(", "([{ ")
	if name == s.home || name == "" {
		return s.home, s.home
	}
	if class, _ = cutLast(strings.Replace(name[:end], "#", ".", 1), "."); class == "" {
		return s.home, name
	}
	return class, name[len(class)+1:]
}

// methodOf leaves out the package, as a summary may.
func methodOf(class, method string) [2]string {
	_, class = cutLast(class, ".")
	return [2]string{class, method}
}

func (s *surefire) fail(name string) *test {
	class, method := s.split(name)
	// A class whose hook failed stands for itself, and for each of its errors.
	_, last := cutLast(name, ".")
	if s.classes[last] == name {
		class, method = name, name
	}
	t := s.addTry(cmp.Or(s.classes[class], class), method, ci.Failed)
	t.Setup = class == method || method == "initializationError"
	if s.byMethod == nil {
		s.byMethod = map[[2]string]*test{}
	}
	s.byMethod[methodOf(class, method)] = t
	return t
}

func (s *surefire) summaryLine(line []byte) bool {
	text, indented := unindented(line), indentOf(line) > 0
	if match := matchIf(!indented && scan.Contains(line, ":"), surefireHeading, line); match != nil {
		s.part, s.entry, text, indented = string(match[1]), nil, match[2], true
	}
	try := matchIf(scan.HasPrefix(text, "Run "), surefireTry, text)
	switch isFlake := strings.HasPrefix(s.part, "Flake"); {
	case len(text) == 0:
		return s.HasLevel
	case s.part == "Crashed tests" && javaClass.Match(text):
		s.home = s.Name(text)
		s.addText(s.addSetup(s.home, parsed.SuiteFailure), s.crash)
	case s.part == "Crashed tests":
		s.part = ""
	case s.part == "" || s.part == "Results":
		return false
	case try != nil:
		// Tests of one name are listed so too, but a retry ends at its pass.
		if passed := string(try[1]) == "PASS"; s.entry != nil && passed && isFlake {
			s.entry.Try = ci.TriedAgain
		} else if s.entry != nil && !passed {
			if s.entry.Try = ci.LastTry; !s.detailed {
				s.addText(s.entry, scan.CleanText(try[1]))
			}
		}
	case !s.detailed && s.tagged && !s.HasLevel:
		if s.entry != nil {
			s.addText(s.entry, scan.CleanText(text))
		}
	case !s.detailed:
		s.summaryFailure(text, indented)
	case !indented && isFlake:
		// An untagged line may also go on with the message of a try.
		if t := s.byMethod[methodOf(s.split(s.Name(bytes.TrimSuffix(text, methodsClass(text)))))]; t != nil || s.HasLevel {
			s.entry = t
		}
	}
	return true
}

// methodsClass is the "(shop.CartTest)" that ends "shop.CartTest.adds(shop.CartTest)".
func methodsClass(entry []byte) []byte {
	open := bytes.LastIndexByte(entry, '(')
	if open > 0 && hasSuffix(entry, ")") && bytes.HasPrefix(entry, entry[open+1:len(entry)-1]) && open+2 < len(entry) {
		return entry[open:]
	}
	return nil
}

// summaryFailure is for a build that wrote its stack traces only to files.
func (s *surefire) summaryFailure(text []byte, indented bool) {
	if match := surefireEntry.FindSubmatch(text); match != nil && bytes.ContainsAny(match[1], ".(#") && (indented || len(match[1]) == len(text)) {
		name := s.Name(bytes.TrimSuffix(match[1], methodsClass(match[1])))
		// An inherited test is "CartTest>BaseTest.adds".
		if class, inherited, ok := strings.Cut(name, ">"); ok {
			_, method := cutLast(inherited, ".")
			name = class + "." + method
		}
		s.home = cmp.Or(s.classes[methodOf(s.split(name))[0]], s.home)
		s.entry = s.fail(name)
	}
	if s.entry != nil {
		s.addText(s.entry, scan.CleanText(text))
	}
}

func (s *surefire) End() {
	if s.named().failed > 0 {
		// Maven builds no module that needs a failed one.
		s.File.NoteStop(ci.Stop{Suite: ci.AnySuite, Later: true})
		s.totals.failed = 0 // Versions differ in whether they count tries, tests or hooks.
	}
	s.run.End()
	*s = surefire{run: s.run}
}
