package runners

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// Unittest, also under Django and nose, prints "test ... ok" if it is verbose, then a block for each failure, then its totals.
// As in unittest-xml-reporting, a test's suite is its class with its module, and a subtest's parameters are part of its name.
var Unittest = func() console.Runner {
	r := runner("unittest-text", func(r run) console.Tool { return &unittest{run: r} }, "test", "setUp", unittestRule, "Ran ")
	r.Ends = []string{" ... ok", " ... FAIL", " ... ERROR"}
	return r
}()

const unittestRule = "======================================================================"

type unittest struct {
	run
	// pending is a test whose result follows its description or its own output.
	pending string
	// ruled is set after the line that begins a block, and inHeading until the one that ends its heading.
	ruled, inHeading bool
	blocks           int
	// ran is how many tests there were, plus one, from that line until the verdict.
	ran int
}

var (
	unittestBlock   = regexp.MustCompile(`^(?:FAIL|ERROR|UNEXPECTED SUCCESS)(?: \[[\d.]+s\])?: (.+)$`)
	unittestID      = regexp.MustCompile(`^(\w+) \(([\w.<>]+)\)( [(\[].*[)\]])?$`)
	unittestDotted  = regexp.MustCompile(`^([\w.]+)\.(\w+(?:\(.*\))?)$`)
	unittestRan     = regexp.MustCompile(`^Ran (\d+) tests? in [\d.]+s$`)
	unittestVerdict = regexp.MustCompile(`^(?:OK|FAILED|NO TESTS RAN)(?: \([\w =,]+\))?$`)
	unittestHook    = regexp.MustCompile(`^(?:setUp|tearDown)(?:Class|Module)\b|^Failure: |^test suite for `)
)

func (u *unittest) Read(line []byte) bool {
	ruled, isDashes := u.ruled, len(line) == len(unittestRule) && len(bytes.Trim(line, "-")) == 0
	if len(line) > 0 {
		u.ruled = string(line) == unittestRule
	}
	if match := matchIf(ruled, unittestBlock, line); match != nil {
		u.reopen()
		u.confirm()
		u.capture(u.attempt(u.Name(match[1]), u.failure))
		u.inHeading, u.pending, u.blocks = true, "", u.blocks+1
		return true
	}
	switch ran := matchIf(scan.HasPrefix(line, "Ran "), unittestRan, line); {
	case ran != nil:
		u.reopen()
		u.ran = scan.ParseCount(ran[1]) + 1
	case u.ran > 0 && startsWith(line, "OK", "FAILED", "NO TESTS") && unittestVerdict.Match(line):
		// Subtests and hooks count as failures, and not as tests.
		n := labelledCounts(bytes.ReplaceAll(line, []byte("expected failures"), []byte("skipped")))
		failed, skipped := n["failures"]+n["errors"], n["skipped"]+n["SKIP"]
		u.conclude(totals{max(0, u.ran-1-failed-skipped), failed, skipped})
		u.ran = 0
	case u.capturing() && (isDashes || u.ruled):
		u.inHeading = false
	case u.capturing() && scan.Contains(line, "- >> begin captured "):
		u.capture(&test{})
	case u.capturing():
		if !u.inHeading {
			u.write(line)
		}
	default:
		return u.progress(line)
	}
	return true
}

func (u *unittest) reopen() {
	if u.capture(); u.concluded {
		u.End()
	}
}

// attempt parts an id such as "test_adds (shop.CartTest.test_adds) (size=1)", and gives the attempt that get has for it.
func (u *unittest) attempt(id string, get func(suite, name string) *test) *test {
	suite, name := "", id
	if match := unittestID.FindStringSubmatch(id); match != nil {
		suite, name = strings.TrimSuffix(match[2], "."+match[1]), match[1]+match[3]
	} else if match := unittestDotted.FindStringSubmatch(id); match != nil {
		suite, name = match[1], match[2]
	}
	t := get(cmp.Or(suite, u.runnerName()), name)
	t.Setup = t.Status == ci.Failed && (unittestHook.MatchString(name) || strings.HasPrefix(suite, "unittest.loader."))
	return t
}

func (u *unittest) progress(line []byte) bool {
	id, word, dotted := bytes.Cut(unindented(line), []byte(" ..."))
	if hasSuffix(id, ")") && unittestID.Match(id) || dotted && !scan.Contains(id, " ") && unittestDotted.Match(id) {
		u.pending = u.Name(id)
	}
	if u.pending == "" {
		return false
	}
	if !dotted {
		word = line
	}
	var status ci.Status
	switch word = unindented(word); {
	case string(word) == "ok", scan.HasPrefix(word, "ok ("):
		status = ci.Passed
	case string(word) == "FAIL", string(word) == "ERROR", string(word) == "unexpected success":
		status = ci.Failed
	case startsWith(word, "skipped '", `skipped "`, "expected failure", "SKIP"):
		status = ci.Skipped
	default:
		return false
	}
	pending := u.pending
	if u.reopen(); strings.HasPrefix(pending, "test") && strings.HasSuffix(pending, ")") {
		u.confirm()
	}
	u.pending = ""
	u.attempt(pending, func(suite, name string) *test { return u.add(suite, name, status) })
	return u.sure
}

func (u *unittest) End() {
	// Once every failure has its block, any other was only output that looked like a result.
	if u.concluded && u.blocks >= u.totals.failed {
		for _, t := range u.tests {
			if t.Status == ci.Failed && !t.explained {
				t.Status = console.NoStatus
			}
		}
	}
	u.run.End()
	*u = unittest{run: u.run}
}
