package report_test

import (
	"strings"
	"testing"
)

var tapBehaviours = []behaviour{
	{name: "a bail-out is a failure", input: "1..3\nok 1 - a\nBail out! no database\n", want: "passed |a\nfailed+setup |(suite set-up or teardown): Bail out! no database", warning: ""},
	{name: "so is a short plan", input: "TAP version 13\nok 1 a\n1..2\n", want: "passed |a\nfailed+setup |(suite set-up or teardown): the plan is 2 tests, but only 1 ran", warning: ""},
	{name: "subtests explain their closing line", input: "TAP version 14\n# Subtest: a\n    1..2\n    not ok 1 - b\n      ---\n      got: 2\n      ...\n    ok 2 - c\nnot ok 1 - a # time=3ms\nok 2 - d\n1..2\n# fail 1\n",
		want: "failed |a: not ok 1 - b got: 2\npassed |d", warning: ""},
	{name: "a harness's lines are no results", input: "t/a.t ..\n1..1\nok 1 - a\nok\nt/b.t ..\n1..1\nnot ok 1 - b\n# x\nFailed 1/1 subtests\n", want: "passed |a\nfailed |b: x", warning: ""},
	{name: "directives skip", input: "1..4\nnot ok 1 a # TODO later\nok 2 # skip no disk\nok 3 b \\# skip\nok c\n", want: "skipped |a\nskipped |test 2\npassed |b # skip\npassed |c", warning: ""},
	{name: "a repeated description is another test", input: "ok 1 equal\nnot ok 2 equal\n  ---\n  log: |\n    Bail out!\n  ...\n", want: "passed |equal\nfailed |equal #2: log: | Bail out!", warning: "no plan"},
	{name: "a plan at both ends, and a late version", input: "1..1\nTAP version 13\nok 1 a\n1..1\n", want: "passed |a", warning: ""},
	{name: "no numbers, and the plan last", input: "ok\nnot ok\n# why\nok\n1..3\n", want: "passed |test 1\nfailed |test 2: why\npassed |test 3", warning: ""},
	{name: "the same after a banner", input: "Running t/x\nok - a\nnot ok - b\n1..2\n", want: "passed |a\nfailed |b", warning: ""},
	{name: "a stray ok is no test", input: "Checking\nok\nnot ok yet\n1..1\nok 1 a\n", want: "passed |a", warning: ""},
	{name: "nor is one before a numbered stream", input: "Checking\nok\nnot ok 1 a\n1..1\n", want: "failed |a", warning: ""},
	{name: "everything skipped", input: "# nothing\n1..0 # SKIP no disk\n", want: "", warning: "no tests ran"},
}

// inGinkgo puts blocks between Ginkgo's rules.
func inGinkgo(title, totals string, blocks ...string) string {
	const rule = "\n------------------------------\n"
	return "Running Suite: " + title + "\nWill run 2 of 2 specs" + rule + strings.Join(blocks, rule) + rule + "\nRan 2 of 2 Specs in 1.000 seconds\n" + totals + " | 0 Pending | 0 Skipped\n"
}

var ginkgoBehaviours = []behaviour{
	{name: "version 1", input: inGinkgo("S", "FAIL! -- 1 Passed | 1 Failed", "{\"msg\":\"progress\"}\nCart \n  adds\n  /a.go:1\nSTEP: x\n•SS",
		"Cart \n  pays [card]\n  /a.go:2\n\n• Failure in Spec Setup (BeforeEach) [0.1 seconds]\nCart\n/a.go:1\n  pays [card] [BeforeEach]\n  /a.go:2\n\n  declined\n\n  /a.go:3") + "--- FAIL: TestS (1.00s)\nFAIL\n",
		want: "passed S|[It] Cart adds\nfailed S|[It] Cart pays [card]: declined /a.go:3", warning: ""},
	{name: "a quiet suite that ran whole", input: inGinkgo("S - /src", "FAIL! -- 1 Passed | 1 Failed", "•", "• [FAILED] [0.1 seconds]\nTOP-LEVEL [BeforeEach] Cart pays\n  [BeforeEach] /a.go:1\n  [It] /a.go:2\n\n  [FAILED] x"),
		want: "failed S|[It] Cart pays: [FAILED] x", warning: "taken to have passed"},
	{name: "the closing list names a failure whose block was garbled", input: inGinkgo("S - /src", "FAIL! -- 0 Passed | 2 Failed", "• [FAILED] [0.1 seconds]\nnoise\n\n  [FAILED] x",
		"Summarizing 2 Failures:\n  [FAIL] Cart [It] pays\n  /a.go:1\n  [INTERRUPTED] Cart [It] waits\n  /a.go:2"), want: "failed S|[It] Cart pays: [FAILED] x\nfailed+cutoff S|[It] Cart waits", warning: ""},
	{name: "a log that has lost its start", input: "• [FAILED] [0.1 seconds]\nCart [It] pays\n/a.go:1\n\n  [FAILED] x\n", want: "failed |[It] Cart pays: [FAILED] x", warning: "ends before"},
	{name: "green under go test", input: "=== RUN   TestS\n" + inGinkgo("S - /src", "SUCCESS! -- 1 Passed | 0 Failed", "pays\n/a.go:1\n• [0.1 seconds]") + "--- PASS: TestS (1.00s)\n=== RUN   TestB\n--- PASS: TestB (0.00s)\nok  \tp\t(cached)\n",
		want: "passed+cached S|[It] pays\npassed+cached p|TestB", warning: ""},
	{name: "succinct and green", input: "[1] A - 2/2 specs •• SUCCESS! 1ms PASS\n[1] B [fast] - 1/1 specs - 2 procs • SUCCESS! 1ms \n\nGinkgo ran 2 suites in 1s\n", want: "", warning: "taken to have passed"},
	{name: "go test's time-out ends a suite", input: "=== RUN   TestS\nRunning Suite: S - /src\n------------------------------\npays\n/a.go:1\npanic: test timed out after 1s\nFAIL\tp\t1.0s\n",
		want: "failed p|TestS: Running Suite: S - /src ------------------------------ pays /a.go:1 panic: test timed out after 1s", warning: "ends before a Ginkgo suite does"},
	{name: "under gotestsum a suite is one test, as in its reports", input: "=== RUN   TestS\n" + inGinkgo("S - /src", "FAIL! -- 0 Passed | 1 Failed", "• [FAILED] [0.1 seconds]\n[It] pays\n/a.go:1") +
		"--- FAIL: TestS (1.00s)\nFAIL p.TestS (1.00s)\n\n=== Failed\n=== FAIL: p TestS (1.00s)\nRunning Suite: S - /src\nDONE 1 tests, 1 failure in 1.0s\n",
		want: "failed p|TestS: Running Suite: S - /src Will run 2 of 2 specs ------------------------------ • [FAILED] [0.1 seconds] [It] pays /a.go:1 ------------------------------ " +
			"Ran 2 of 2 Specs in 1.000 seconds FAIL! -- 0 Passed | 1 Failed | 0 Pending | 0 Skipped", warning: ""},
}

const pytestStart = "=== test session starts ===\n"

var pytestBehaviours = []behaviour{
	{name: "an error at teardown is the same attempt", input: pytestStart + "a.py::t PASSED [100%]\na.py::t ERROR [100%]\n=== ERRORS ===\n__ ERROR at teardown of t __\nx\n=== short test summary info ===\nERROR a.py::t - x\n=== 1 passed, 1 error in 0.1s ===\n",
		want: "failed a|t: x", warning: ""},
	{name: "one name in two files", input: "=== FAILURES ===\n__ t __\nx\n_ _ _ _\ny\n--- Captured stdout call ---\n--- FAIL: TestA (0.00s)\n__ t __\nz\n=== short test summary info ===\nFAILED a.py::t\nFAILED b.py::t\n2 failed in 0.1s\n",
		want: "failed a|t: x _ _ _ _ y\nfailed b|t: z", warning: ""},
	{name: "no summary", input: pytestStart + "=== FAILURES ===\n__ C.t[1.5] __\nd/a.py:3: AssertionError\n=== 1 failed in 0.1 seconds ===\n", want: "failed d.a.C|t[1.5]: d/a.py:3: AssertionError", warning: ""},
	{name: "no traceback", input: pytestStart + "=== short test summary info ===\nFAILED a.py::t - x\n=== 1 failed in 61.00s (0:01:01) ===\n", want: "failed a|t: x", warning: ""},
	{name: "reruns in the summary", input: pytestStart + "a.py R.\n=== rerun test summary info ===\nRERUN a.py::t\n=== 1 passed, 1 rerun in 0.1s ===\n", want: "failed a|t\npassed a|t", warning: "taken to have passed"},
	{name: "a logged error is no result", input: pytestStart + "a.py::t \nERROR    root:a.py:3 x\nPASSED [100%]\n=== 1 passed in 0.1s ===\n", want: "passed a|t", warning: ""},
	{name: "a session that is killed", input: pytestStart + "a.py::t PASSED\na.py::u ", want: "passed a|t", warning: "ends before a pytest session does"},
}

func TestTAP(t *testing.T)        { check(t, tapBehaviours) }
func TestGinkgoText(t *testing.T) { check(t, ginkgoBehaviours) }
func TestPytestText(t *testing.T) { check(t, pytestBehaviours) }
