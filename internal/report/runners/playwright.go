package runners

import (
	"bytes"
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// Playwright may list each try as it ends. Then it prints a block for each test that failed, with a part for each retry,
// and at last names the failed and the flaky ones. A test's suite is its project and file.
var Playwright = runner("playwright-text", func(r run) console.Tool { return &playwright{run: r} }, "Running ")

type playwright struct {
	run
	// specs are by their headings, which order has as they came.
	specs map[string]*playwrightSpec
	order []string
	// open is the spec whose block is being read, and verdict the closing list that is.
	open    *playwrightSpec
	verdict string
}

type playwrightSpec struct {
	// results are its lines in the list, and errors the parts of its block, by try.
	results []ci.Attempt
	errors  map[int]*test
	verdict string
}

var (
	playwrightStart   = regexp.MustCompile(`^Running \d+ tests? using \d+ workers?`)
	playwrightHeading = regexp.MustCompile(`^(?:\[(.+?)\] › )?(\S.*?):\d+:\d+ › (.+)$`)
	playwrightTotal   = regexp.MustCompile(`^(\d+) (failed|flaky|interrupted|skipped|did not run|passed)(?: \(.*\))?$`)
	playwrightRetry   = regexp.MustCompile(`^Retry #(\d+) [-─]*$`)
	playwrightTime    = regexp.MustCompile(` \(([\d.]+(?:ms|s|m|h))\)$`)
	playwrightMarks   = map[string]ci.Status{"✓": ci.Passed, "ok": ci.Passed, "✘": ci.Failed, "x": ci.Failed, "-": ci.Skipped}
)

func (p *playwright) Read(line []byte) bool {
	const textIndent = 4
	if scan.HasPrefix(line, "Running ") && playwrightStart.Match(line) {
		p.End()
		p.confirm()
		p.specs = map[string]*playwrightSpec{}
		return true
	}
	if !p.sure {
		return false
	}
	text := unindented(line)
	if p.verdict != "" && scan.Contains(text, " › ") {
		p.spec(text).verdict = p.verdict
		return true
	}
	p.verdict = ""
	if match := matchIf(p.capturing() && scan.HasPrefix(text, "Retry #"), playwrightRetry, text); match != nil {
		p.beginError(scan.ParseCount(match[1]))
		return true
	}
	if number, heading := cutNumber(text); number > 0 && indentOf(line) < textIndent && !p.concluded && scan.Contains(heading, " › ") {
		p.open = p.spec(heading)
		p.beginError(0)
		return true
	}
	// Attachments are in folders that are named after the try.
	if p.capturing() && startsWith(text, "attachment #", "Error Context: ") {
		p.capture(&test{})
	}
	if p.writeIndented(line, textIndent) {
		return true
	}
	if match := matchIf(startsWithDigit(text) && indentOf(line) == 2, playwrightTotal, text); match != nil {
		p.total(scan.ParseCount(match[1]), string(match[2]))
		return true
	}
	status, heading, ok := cutMark(text, playwrightMarks)
	if ok = ok && !p.concluded && scan.Contains(heading, " › "); ok {
		if number, rest, _ := bytes.Cut(heading, []byte(" ")); scan.ParseCount(number) > 0 {
			heading = rest
		}
		took := ci.UnknownDuration
		if match := playwrightTime.FindSubmatch(heading[max(0, len(heading)-len(" (1234.5ms)")):]); match != nil {
			heading, took = heading[:len(heading)-len(match[0])], duration(match[1])
		}
		heading, _, _ = bytes.Cut(heading, []byte(" (retry #"))
		spec := p.spec(heading)
		spec.results = append(spec.results, ci.Attempt{Status: status, Duration: took})
	}
	return ok
}

func (p *playwright) spec(heading []byte) *playwrightSpec {
	if hasSuffix(heading, "─") || hasSuffix(heading, "==") {
		heading = bytes.TrimRight(heading, "─=")
	}
	key := p.Name(heading)
	if p.specs[key] == nil {
		p.specs[key], p.order = &playwrightSpec{errors: map[int]*test{}}, append(p.order, key)
	}
	return p.specs[key]
}

// beginError adds to what an annotation of the same try has said.
func (p *playwright) beginError(try int) {
	try = min(try, scan.MaxTries)
	p.open.errors[try] = cmp.Or(p.open.errors[try], &test{})
	p.capture(p.open.errors[try])
}

func (p *playwright) total(tests int, word string) {
	switch p.conclude(p.totals); word {
	case "passed":
		p.totals.passed = tests
	case "skipped":
		p.totals.skipped = tests
	case "did not run":
		p.stop("some did not run")
	case "failed":
		p.totals.failed = tests
		fallthrough
	default:
		p.verdict = word
	}
}

// joinSteps gives each block to its test, since its heading may go on to name the step that failed.
func (p *playwright) joinSteps() {
	for _, key := range p.order {
		block := p.specs[key]
		heading := key
		for steps := 0; steps < maxDepth && len(block.results) == 0 && block.verdict == "" && len(block.errors) > 0; steps++ {
			if heading, _ = cutLast(heading, " › "); p.specs[heading] != nil {
				p.specs[heading].errors, block.errors = block.errors, nil
			}
		}
	}
}

// endsWhole reports whether the closing lists are all there: that of the failures, and the count of passes that comes last.
func (p *playwright) endsWhole() bool {
	failed := 0
	for _, spec := range p.specs {
		if spec.verdict == "failed" {
			failed++
		} else if spec.verdict == "" && p.totals.passed == 0 && slices.ContainsFunc(spec.results, func(a ci.Attempt) bool { return a.Status == ci.Passed }) {
			return false
		}
	}
	return failed >= p.totals.failed
}

// tries are a spec's attempts. Once Playwright has concluded, a failure that it does not name again was expected.
func (p *playwright) tries(spec *playwrightSpec) []ci.Attempt {
	tries := slices.Clone(spec.results)
	if p.concluded && spec.verdict == "" && len(tries) > 0 {
		last := tries[len(tries)-1]
		if last.Status == ci.Failed {
			last.Status = ci.Passed
		}
		return []ci.Attempt{last}
	}
	for _, try := range slices.Sorted(maps.Keys(spec.errors)) {
		if failure := spec.errors[try]; failure.Text != "" {
			for len(tries) <= try {
				tries = append(tries, ci.Attempt{Duration: ci.UnknownDuration})
			}
			tries[try].Status, tries[try].Text = ci.Failed, failure.Text
		}
	}
	if spec.verdict != "" && !parsed.AnyFailed(tries) {
		tries = []ci.Attempt{{Status: ci.Failed, Duration: ci.UnknownDuration}}
	}
	// In a serial group, a test also passes or is skipped in the tries of the others.
	for len(tries) > 1 && tries[0].Status != ci.Failed {
		tries = tries[1:]
	}
	return tries
}

func (p *playwright) End() {
	p.capture()
	p.joinSteps()
	p.concluded = p.concluded && p.endsWhole()
	for _, key := range p.order {
		match, spec := playwrightHeading.FindStringSubmatch(key), p.specs[key]
		if match == nil {
			continue
		}
		p.file = parsed.SourceFile(match[2])
		// The JUnit report names a file from the folder of tests, which is one of these in a new project.
		suite := strings.TrimPrefix(strings.TrimPrefix(p.file, "tests/"), "e2e/")
		if match[1] != "" {
			suite = match[1] + " › " + suite
		}
		var t *test
		for _, try := range p.tries(spec) {
			if try.Status != console.NoStatus {
				if t != nil && t.Status == ci.Failed {
					t.Try = ci.TriedAgain
				}
				t = p.add(suite, match[3], try.Status)
				t.Duration, t.Text, t.CutOff = try.Duration, try.Text, spec.verdict == "interrupted"
			}
		}
		if spec.verdict == "flaky" {
			if p.totals.passed++; t.Status == ci.Failed {
				t.Try = ci.TriedAgain
				p.add(suite, match[3], ci.Passed)
			}
		}
	}
	p.run.End()
	*p = playwright{run: p.run}
}
