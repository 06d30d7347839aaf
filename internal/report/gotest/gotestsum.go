package gotest

import (
	"bytes"
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// gotestsumReader follows gotestsum. Depending on its format it names each result as it comes, passes on go
// test's lines, or names none; its closing summary then lists every failure and skip, perhaps again.
type gotestsumReader struct {
	*tools
	// first is the index of the first attempt that may be of this invocation, and listed that of the last that it named.
	first, listed int
	// unclaimed are the failures and skips from before the summary that it has not yet repeated, by test.
	unclaimed map[string][]int
	inSummary bool
	// running is set from a line that names a test until the closing one.
	running bool
	// packages are those that its progress names, until the closing line tells whether that named their tests too.
	packages []packageResult
	// heading is the line before, if that could be a package's name.
	heading string
	// entries are the failures in the summary.
	entries []summaryEntry
	// output is the text that follows for the attempt at target, while capturing is set.
	output    scan.Clip
	target    int
	capturing bool
}

type packageResult struct {
	name   string
	cached bool
}

type summaryEntry struct {
	index, rerun int
	unfinished   bool
}

var (
	gotestsumEntry   = regexp.MustCompile(`^=== (FAIL|SKIP): (\S*) (\S*)(?: \(re-run (\d+)\))? \((unknown|-?[\d.]+)s?\)$`)
	gotestsumPackage = regexp.MustCompile(`^(?:(?:✓|✖|∅)  |(?:PASS|FAIL|EMPTY) (?:Package )?)(\S+)(?: \((cached)?|$)`)
	// The dots format begins each package with its name, and testdox heads its tests with it.
	gotestsumDots = regexp.MustCompile(`\[([^][\s]+)\][·✖↷]`)
	gotestsumDox  = regexp.MustCompile(`^([\w.~/-]+):$`)
	gotestsumDone = regexp.MustCompile(`^DONE (?:(\d+) runs, )?(\d+) tests?(?:, (\d+) skipped)?(?:, \d+ \w+)* in [\d.]+s`)
)

// read reports whether the line was gotestsum's own, or part of its summary.
func (s *gotestsumReader) read(line []byte) bool {
	switch {
	case scan.HasPrefix(line, "=== FAIL: "), scan.HasPrefix(line, "=== SKIP: "):
		if match := gotestsumEntry.FindSubmatch(line); match != nil {
			s.entry(match)
			return true
		}
	case scan.HasPrefix(line, "DONE "):
		if match := gotestsumDone.FindSubmatch(line); match != nil {
			s.done(scan.ParseCount(match[1]), scan.ParseCount(match[2]), scan.ParseCount(match[3]), scan.Contains(line, " failure"))
			return true
		}
	case s.inSummary && (string(line) == "=== Failed" || string(line) == "=== Errors"):
		s.flush()
		s.capturing, s.target = string(line) == "=== Errors", -1
		return true
	}
	if s.capturing {
		s.output.WriteLine(line)
	} else if !s.inSummary {
		s.noteHeadings(line)
	}
	return s.inSummary || s.capturing || s.progress(bytes.TrimPrefix(line, []byte("  ")))
}

// noteHeadings finds the packages in the formats that give them no line of result.
func (s *gotestsumReader) noteHeadings(line []byte) {
	switch {
	case scan.HasPrefix(line, "[") && scan.Contains(line, "]·", "]✖", "]↷"):
		for _, match := range gotestsumDots.FindAllSubmatch(line, console.MaxSuites) {
			s.notePackage(packageResult{name: s.Name(match[1])})
		}
	case s.heading != "" && (scan.HasPrefix(line, " ✓ ") || scan.HasPrefix(line, " ✖ ") || scan.HasPrefix(line, " ∅ ")):
		s.notePackage(packageResult{name: s.heading})
	}
	if s.heading = ""; bytes.HasSuffix(line, []byte(":")) && gotestsumDox.Match(line) {
		s.heading = string(line[:len(line)-1])
	}
}

func (s *gotestsumReader) notePackage(result packageResult) {
	if len(s.packages) < console.MaxSuites {
		s.packages = append(s.packages, result)
	}
}

// progress reads a line such as "PASS cart.TestAdd (0.01s)" or "✓  cart (cached)".
func (s *gotestsumReader) progress(line []byte) bool {
	word, rest, _ := bytes.Cut(line, []byte(" "))
	status := goStatus(word)
	if status == console.NoStatus && string(word) != "✓" && string(word) != "✖" || word[0] >= 'a' && word[0] <= 'z' {
		return false
	}
	full, seconds, _ := bytes.Cut(rest, []byte(" "))
	seconds, timed := bytes.CutSuffix(seconds[bytes.LastIndexByte(seconds, '(')+1:], []byte("s)"))
	pkg, test := splitGoTest(full)
	if status == console.NoStatus || !timed || test == nil {
		return s.packageLine(line)
	}
	s.Found(GotestsumText)
	s.running = true
	attempt := ci.Attempt{Suite: s.Name(pkg), Test: s.Name(test), Status: status, Duration: scan.ParseSeconds(seconds)}
	if text := s.golang.retractText(); status == ci.Failed {
		attempt.Text = text
	}
	s.target, s.capturing = s.Record(attempt), s.OpensGroup
	s.output.Reset()
	return true
}

func (s *gotestsumReader) packageLine(line []byte) bool {
	match := gotestsumPackage.FindSubmatch(line)
	// Other tools print such lines too, so they are believed only after a surer one.
	if match == nil || !s.Saw(GotestsumText) && line[0] < 0x80 {
		return false
	}
	if !scan.HasPrefix(line, "∅") && !scan.HasPrefix(line, "EMPTY") {
		s.notePackage(packageResult{name: s.Name(match[1]), cached: len(match[2]) > 0})
	}
	s.golang.retractText()
	for i := len(s.File.Attempts) - 1; i >= s.listed && len(match[2]) > 0; i-- {
		s.At(i).Cached = s.At(i).Cached || s.At(i).Suite == string(match[1])
	}
	s.listed = len(s.File.Attempts)
	return true
}

// splitGoTest parts "cart.TestAdd". The module's own package has no name.
func splitGoTest(full []byte) (pkg, test []byte) {
	for at := 0; ; {
		if IsTestName(full[at:]) {
			if at == 0 {
				return []byte("."), full
			}
			return full[:at-1], full[at:]
		}
		dot := bytes.IndexByte(full[at:], '.')
		if dot < 0 {
			return nil, nil
		}
		at += dot + 1
	}
}

func (s *gotestsumReader) flush() {
	if !s.capturing {
		return
	}
	s.capturing = false
	text := withoutFraming(s.Text(&s.output))
	s.output.Reset()
	if s.target >= 0 {
		if attempt := s.At(s.target); attempt.Status == ci.Failed && (attempt.Text == "" || attempt.Setup && text != "" && !strings.HasSuffix(text, " failed]")) {
			attempt.Text = s.FailureText(text)
		}
		return
	}
	// These are the compiler's errors, for all packages together.
	text = s.FailureText(text)
	for _, entry := range s.entries {
		if attempt := s.At(entry.index); attempt.Setup && strings.HasSuffix(attempt.Text, " failed]") {
			attempt.Text = text
		}
	}
}

func (s *gotestsumReader) entry(match [][]byte) {
	if s.flush(); !s.inSummary {
		s.beginSummary()
	}
	attempt := ci.Attempt{
		Suite: s.Name(match[2]), Test: cmp.Or(s.Name(match[3]), PackageFailure),
		Status: goStatus(match[1]), Duration: scan.ParseSeconds(match[5]), Setup: len(match[3]) == 0,
	}
	candidates := s.unclaimed[attempt.Test]
	if at := slices.IndexFunc(candidates[:min(len(candidates), maxPackages)], func(index int) bool {
		seen := s.At(index)
		return seen.Status == attempt.Status && (attempt.Suite == "." || strings.HasSuffix("/"+seen.Suite, "/"+attempt.Suite))
	}); at >= 0 {
		s.target, candidates[at] = candidates[at], candidates[0]
		s.unclaimed[attempt.Test] = candidates[1:]
	} else {
		s.target = s.Record(attempt)
	}
	s.capturing = true
	if attempt.Status == ci.Failed {
		s.entries = append(s.entries, summaryEntry{s.target, scan.ParseCount(match[4]), string(match[5]) == "unknown"})
	}
}

func (s *gotestsumReader) beginSummary() {
	s.Found(GotestsumText)
	s.golang.retractText()
	s.golang.end()
	s.inSummary, s.running, s.unclaimed = true, true, map[string][]int{}
	for i := s.first; i < len(s.File.Attempts); i++ {
		if attempt := s.At(i); attempt.Status == ci.Failed || attempt.Status == ci.Skipped {
			s.unclaimed[attempt.Test] = append(s.unclaimed[attempt.Test], i)
		}
	}
}

// done reads the closing line. With --rerun-fails, one without a summary also follows each run but the last.
func (s *gotestsumReader) done(runs, tests, skipped int, failed bool) {
	s.Found(GotestsumText)
	s.running = false
	if s.flush(); failed && !s.inSummary {
		return
	}
	named, skips := 0, map[string]int{}
	for _, attempt := range s.File.Attempts[s.first:] {
		if attempt.Status != console.NoStatus && !attempt.Setup {
			named++
		}
		if attempt.Status == ci.Skipped {
			skips[attempt.Suite]++
			skipped--
		}
	}
	if named < tests {
		s.PassesUnlisted = true
		s.addPassedReruns(runs)
		// A skip that the summary hides may be of any package.
		show := func(name string, failed, cached bool) {
			s.NoteSkipped(ci.GoPackage(name), skipped)
			s.showPackage(name, failed, cached)
		}
		for name, count := range skips {
			s.NoteSkipped(ci.GoPackage(name), count+max(0, skipped))
		}
		for _, result := range s.packages {
			show(result.name, false, result.cached)
		}
		for _, entry := range s.entries {
			show(s.At(entry.index).Suite, true, false)
		}
	}
	if runs > 1 {
		s.markReruns()
	}
	s.end()
}

// markReruns marks each failure of this invocation that its test ran again after.
func (s *gotestsumReader) markReruns() {
	ranLater := map[[2]string]bool{}
	for i := len(s.File.Attempts) - 1; i >= s.first; i-- {
		attempt := s.At(i)
		name := [2]string{attempt.Suite, attempt.Test}
		if attempt.Status == ci.Failed && ranLater[name] {
			attempt.Try = ci.TriedAgain
		}
		ranLater[name] = true
	}
}

// addPassedReruns adds a pass for each failed test that is missing from the failures of the run after.
func (s *gotestsumReader) addPassedReruns(runs int) {
	lastRerun := map[[2]string]int{}
	for _, entry := range s.entries {
		attempt := s.At(entry.index)
		name := [2]string{attempt.Suite, attempt.Test}
		lastRerun[name] = max(lastRerun[name], entry.rerun)
	}
	for _, entry := range s.entries {
		failure := *s.At(entry.index)
		name := [2]string{failure.Suite, failure.Test}
		if last, ok := lastRerun[name]; ok && last < runs-1 && !failure.Setup && !s.Hidden[entry.index] {
			s.Record(ci.Attempt{Suite: failure.Suite, Test: failure.Test, Status: ci.Passed, Duration: ci.UnknownDuration})
		}
		delete(lastRerun, name)
	}
}

func (s *gotestsumReader) end() {
	if s.flush(); s.running {
		s.Stopped = true
		s.File.MarkBrokenOff("The output of gotestsum ends before its closing line.")
	}
	// The standard-quiet format shows that a package failed, and leaves it to the summary to say which tests did.
	for _, index := range s.unclaimed[PackageFailure] {
		if attempt := s.At(index); attempt.Setup && len(s.entries) > 0 {
			attempt.Status = console.NoStatus
		}
	}
	results, unfinished := map[string][]int{}, map[string][]UnfinishedTest{}
	for _, entry := range s.entries {
		attempt := s.At(entry.index)
		results[attempt.Suite] = append(results[attempt.Suite], entry.index)
		if entry.unfinished {
			unfinished[attempt.Suite] = append(unfinished[attempt.Suite], UnfinishedTest{entry.index, attempt.CutOff})
		}
		if entry.unfinished || TraceIn(attempt.Text) != "" {
			MarkCrash(s.File, attempt.Suite)
		}
		s.Stopped = s.Stopped || entry.unfinished || attempt.Setup || TraceIn(attempt.Text) != ""
	}
	for _, pkg := range slices.Sorted(maps.Keys(unfinished)) {
		BlameListedCrash(&s.Builder, results[pkg], unfinished[pkg])
	}
	*s = gotestsumReader{tools: s.tools, first: len(s.File.Attempts), listed: len(s.File.Attempts)}
}
