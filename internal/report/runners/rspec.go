package runners

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// RSpec prints numbered lists of its pending and failed examples, its totals, and a command to rerun each failure. As in
// rspec_junit_formatter, an example's suite is its file with dots. No formatter tells the file of one that passed.
var RSpec = runner("rspec-text", func(r run) console.Tool { return &rspec{run: r} },
	"Failures:", "Pending:", "1) ", "Finished in ", "An error occurred ", "1st Try error", "RSpec::Retry: ")

type rspec struct {
	run
	// part is the heading of the present list. finished is set by the line before the totals.
	part     string
	finished bool
	// title may begin a failure outside that list, as some formatters print each at once.
	title    string
	number   int
	numbered map[int]bool
	// retries are the failed tries that rspec-retry showed, by the place of their example. places has those in order.
	retries map[string][]*test
	places  []string
	// located has the failures that a command to rerun has placed, by that place.
	located map[string]*test
}

var (
	rspecTotals     = regexp.MustCompile(`^\d+ examples?, \d+ failures?`)
	rspecRerun      = regexp.MustCompile(`^rspec '?((\S+?\.\w+)(?::\d+|\[[\d:,]+\]))'? # (.*)$`)
	rspecRetry      = regexp.MustCompile(`^(?:\d+\w\w (Try) error in|RSpec::Retry: \d+\w\w try) (\S+:\d+):?$`)
	rspecError      = regexp.MustCompile("^An error occurred (?:while loading (\\S+)|in an? `.*` hook)\\.$")
	rspecEndsFailed = regexp.MustCompile(`(?:(?m:^)[.*]*F|\(FAILED - 1\))\s*$`)
	rubyPlace       = regexp.MustCompile(`# (\S+\.rb):\d+`)
	rspecFile       = regexp.MustCompile(`# (\S+_spec\.rb):\d+`)
)

func (r *rspec) Read(line []byte) bool {
	text := unindented(line)
	if r.title != "" && len(text) > 0 {
		if startsWith(text, "Failure/Error:", "Got ") && indentOf(line) > 2 {
			r.fail(r.number, r.title)
		}
		r.title = ""
	}
	number, title := cutNumber(text)
	switch retry := matchIf(scan.Contains(line[:min(len(line), len("RSpec::Retry"))], "Try", "Retry"), rspecRetry, line); {
	case string(line) == "Failures:", scan.HasPrefix(line, "Pending:"):
		// With --fail-fast RSpec stops at its first failure and does not say so. Its count is then of any examples.
		r.Stopped = r.Stopped || rspecEndsFailed.Match(r.Unclaimed())
		r.reopen()
		r.part = string(line[:len("Pending")])
	case number > 0 && indentOf(line) == 2 && r.part == "Failure":
		r.fail(number, r.Name(title))
	case number > 0 && indentOf(line) == 2:
		if r.capture(); r.part == "Pending" {
			r.capture(r.add("", r.Name(title), ci.Skipped))
			return r.sure
		}
		r.title, r.number = r.Name(title), number
		return false
	case retry != nil:
		r.retry(r.Name(retry[2]), len(retry[1]) > 0)
	case scan.HasPrefix(line, "An error occurred ") && rspecError.Match(line):
		r.reopen()
		r.confirm()
		r.file = parsed.SourceFile(r.Name(rspecError.FindSubmatch(line)[1]))
		r.capture(r.addSetup(rspecSuite(r.file), parsed.SuiteFailure))
		r.write(line)
		r.file = ""
	case scan.HasPrefix(line, "Finished in "):
		r.reopen()
		r.part, r.finished = "", true
		return false
	case r.finished && startsWithDigit(line) && rspecTotals.Match(line):
		n := counts(line)
		r.conclude(totals{n["example"] - n["failure"] - n["pending"], n["failure"], n["pending"]})
		r.finished = false
	case r.concluded && scan.HasPrefix(line, "rspec "):
		r.locate(rspecRerun.FindSubmatch(line))
	case r.capturing() && (r.targets[0].Setup || r.targets[0].Try == ci.TriedAgain):
		r.write(line)
	default:
		if scan.HasPrefix(text, "Failure/Error:") && r.part == "Failure" {
			r.confirm()
		}
		// A message's own lines may have no indent, but then the list goes on.
		if r.part == "Failure" && r.sure && !startsWith(line, "Top ", "Deprecation Warnings:") {
			return r.write(line)
		}
		return r.writeIndented(line, 3) && r.sure
	}
	return r.sure
}

func (r *rspec) reopen() {
	if r.capture(); r.concluded {
		r.End()
	}
}

func (r *rspec) fail(number int, name string) {
	if r.reopen(); r.numbered[number] {
		r.capture(&test{})
		return
	}
	if r.numbered == nil {
		r.numbered = map[int]bool{}
	}
	r.numbered[number] = true
	// This heading alone marks a pending example that passed.
	r.capture(r.add("", strings.TrimSuffix(name, " FIXED"), ci.Failed))
}

// retry reads the line before a failed try's text, or the one that announces the next try.
func (r *rspec) retry(place string, hasText bool) {
	announced := r.capturing() && r.targets[0].Try == ci.TriedAgain
	r.reopen()
	if r.confirm(); announced && !hasText {
		return
	}
	if r.retries == nil {
		r.retries = map[string][]*test{}
	}
	if len(r.retries[place]) == 0 {
		r.places = append(r.places, place)
	}
	t := r.add("", "example at "+place, ci.Failed)
	t.Try, r.retries[place] = ci.TriedAgain, append(r.retries[place], t)
	if t.file, _ = cutLast(parsed.SourceFile(place), ":"); hasText {
		r.capture(t)
	}
}

func (r *rspec) locate(match [][]byte) {
	if match == nil {
		return
	}
	t := r.failure("", r.Name(match[3]))
	if r.located == nil {
		r.located = map[string]*test{}
	}
	t.file, r.located[r.Name(match[1])] = parsed.SourceFile(r.Name(match[2])), t
}

func rspecSuite(file string) string {
	return cmp.Or(strings.ReplaceAll(strings.TrimSuffix(file, ".rb"), "/", "."), "rspec")
}

// nameRetries gives the tries of an example that failed in the end its name. One that passed is known only by its place.
func (r *rspec) nameRetries() {
	// A failure that is placed by its id, or is a shared example, may be the end of any tries in the files of its stack trace.
	doubtful := map[string]bool{}
	for place, t := range r.located {
		if r.retries[place] == nil {
			for _, match := range rubyPlace.FindAllStringSubmatch(t.Text, -1) {
				doubtful[match[1]] = doubtful[match[1]] || strings.HasSuffix(place, "]") || parsed.SourceFile(match[1]) != t.file
			}
		}
	}
	for _, place := range r.places {
		for _, t := range r.retries[place] {
			if final := r.located[place]; final != nil {
				t.Test = final.Test
			} else if file, _ := cutLast(place, ":"); doubtful[file] {
				t.Status, t.Try = console.NoStatus, ci.LastTry
			}
		}
	}
}

func (r *rspec) End() {
	r.capture()
	r.nameRetries()
	clear(r.latest)
	for _, t := range r.tests {
		if files := rspecFile.FindAllStringSubmatch(t.Text, -1); t.file == "" && files != nil && !t.Setup {
			t.file = parsed.SourceFile(files[len(files)-1][1])
		}
		t.Suite = rspecSuite(t.file)
		r.latest[t.name()] = t
	}
	r.run.End()
	*r = rspec{run: r.run}
}
