package runners

import (
	"regexp"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// Bazel prints on request the output of each failed try, and then a line for each target. Where another tool finds failed
// tests in that output, they stand for the target's failure, as they do in its test.xml.
var Bazel = runner("bazel-text", func(r run) console.Tool { return &bazel{run: r} }, bazelOutput, "//", "@", "WARNING: Streamed test output")

const bazelOutput = "==================== Test output for "

type bazel struct {
	run
	// tries has the output of each target. open is the one being read, and first the index in the log of its first test.
	tries map[string][]*bazelTry
	open  *bazelTry
	first int
	// streamed is set if the output of tests comes without saying whose it is, and explained if failures were found in it.
	streamed, explained bool
}

type bazelTry struct {
	output test
	// failures are the indexes in the log of the failed tests that other tools found in it.
	failures []int
}

var (
	bazelTarget = regexp.MustCompile(`^((?:@[\w.~+@-]*)?//\S*:\S+) +(\(cached\) |\(\d+/\d+ cached\) )?(PASSED|FAILED TO BUILD|FAILED|FLAKY|TIMEOUT|NO STATUS|SKIPPED|INCOMPLETE)(?:,? (?:failed )?in (\d+) out of \d+)?(?: in ([\d.]+)s)?$`)
	bazelTotals = regexp.MustCompile(`^Executed \d+ out of \d+ tests?: `)
)

func (b *bazel) Read(line []byte) bool {
	const endRule = 80
	switch match := matchIf(b.open == nil && startsWith(line, "//", "@"), bazelTarget, line); {
	case scan.HasPrefix(line, bazelOutput):
		b.endTry()
		b.reopen()
		label, _, _ := strings.Cut(strings.TrimSuffix(b.Name(line[len(bazelOutput):]), ":"), " ")
		b.EndOthers(b)
		b.open, b.first = &bazelTry{}, len(b.File.Attempts)
		b.tries[label] = append(b.tries[label], b.open)
		b.capture(&b.open.output)
	case b.open != nil && len(line) == endRule && strings.Trim(string(line), "=") == "":
		b.endTry()
	case match != nil:
		b.reopen()
		b.result(b.Name(match[1]), string(match[3]), match)
	case b.sure && scan.HasPrefix(line, "Executed ") && bazelTotals.Match(line):
		b.conclude(totals{})
		b.unlisted = true
	case scan.HasPrefix(line, "WARNING: Streamed test output"):
		b.streamed, b.first = true, len(b.File.Attempts)
	default:
		b.write(line)
		return false
	}
	return true
}

func (b *bazel) reopen() {
	if b.concluded {
		b.End()
	}
	if b.confirm(); b.tries == nil {
		b.tries = map[string][]*bazelTry{}
	}
}

// innerFailures ends the other tools, and gives the failures that they have found since first.
func (b *bazel) innerFailures() (failures []int) {
	b.EndOthers(b)
	for ; b.first < len(b.File.Attempts); b.first++ {
		if b.At(b.first).Status == ci.Failed {
			failures = append(failures, b.first)
		}
	}
	return failures
}

func (b *bazel) endTry() {
	if b.capture(); b.open != nil {
		b.open.failures, b.open = b.innerFailures(), nil
	}
}

func (b *bazel) result(label, word string, match [][]byte) {
	// This is the name in the test.xml that Bazel writes for a test that writes none.
	name := strings.TrimPrefix(strings.Replace(label[strings.Index(label, "//")+len("//"):], ":", "/", 1), "/")
	b.home, b.byHomes = label, true
	if b.streamed {
		b.explained = b.explained || len(b.innerFailures()) > 0
	}
	tries, cached := b.tries[label], len(match[2]) > 0
	delete(b.tries, label)
	switch word {
	case "FAILED", "FLAKY", "TIMEOUT":
		b.failed(name, word, tries, scan.ParseCount(match[4]))
	case "SKIPPED":
		b.add(name, name, ci.Skipped)
	case "NO STATUS", "INCOMPLETE", "FAILED TO BUILD":
		b.stop("some targets were not built or not run")
	}
	if word == "PASSED" || word == "FLAKY" {
		t := b.add(name, name, ci.Passed)
		if t.Duration, t.Cached = scan.ParseSeconds(match[5]), cached; cached {
			b.ShowSuite(ci.CachedSuites, false)
		} else {
			b.show(label, 0)
		}
	}
}

// failed adds the failed tries of a target.
func (b *bazel) failed(name, word string, tries []*bazelTry, count int) {
	for len(tries) < min(max(count, 1), scan.MaxTries) && !b.explained && (len(tries) == 0 || len(tries[0].failures) == 0) {
		tries = append(tries, &bazelTry{})
	}
	passed := map[[2]string]bool{}
	for _, try := range tries {
		if len(try.failures) == 0 {
			t := b.addTry(name, name, ci.Failed)
			if t.Text = try.output.Text; word == "FLAKY" {
				t.Try = ci.TriedAgain
			} else if word == "TIMEOUT" {
				b.addText(t, word)
			}
		}
		for _, index := range try.failures {
			inner := b.At(index)
			if b.NoteHome(b.homeName(b.home, ""), inner.Suite); word == "FLAKY" {
				inner.Try = ci.TriedAgain
				if key := [2]string{inner.Suite, inner.Test}; !passed[key] {
					passed[key] = true
					b.Record(ci.Attempt{Suite: inner.Suite, Test: inner.Test, Status: ci.Passed, Setup: inner.Setup, Duration: ci.UnknownDuration, Origin: inner.Origin})
				}
			}
		}
	}
}

func (b *bazel) End() {
	b.endTry()
	b.run.End()
	*b = bazel{run: b.run}
}
