package report_test

import (
	"fmt"
	"strings"
	"testing"
)

// events writes go test's JSON from lines of "action package test output", in which - stands for no test.
func events(lines ...string) string {
	var stream strings.Builder
	for _, line := range lines {
		parts := append(strings.SplitN(line, " ", 4), "-", "")
		fmt.Fprintf(&stream, `{"Action":%q,"Package":%q`, parts[0], parts[1])
		if parts[2] != "-" {
			fmt.Fprintf(&stream, `,"Test":%q`, parts[2])
		}
		if parts[0] == "output" {
			fmt.Fprintf(&stream, `,"Output":%q`, parts[3]+"\n")
		}
		stream.WriteString("}\n")
	}
	return stream.String()
}

var goJSONBehaviours = []behaviour{
	{name: "a parent is listed beside its failed subtest", input: events("run p TestA", "run p TestA/b", "output p TestA/b x", "fail p TestA/b", "fail p TestA", "fail p"), want: "failed p|TestA/b: x\nfailed p|TestA", warning: ""},
	{name: "a time-out fails the test that ran, and cuts off the paused one", input: events("run p TestA", "pause p TestA", "run p TestB", "output p TestB panic: test timed out after 1s", "fail p"),
		want: "failed+cutoff p|TestA\nfailed p|TestB: panic: test timed out after 1s", warning: ""},
	{name: "a test that had just begun is cut off too", input: events("run p TestA", "run p TestB", "output p - panic: test timed out after 9m\n\trunning tests:\n\t\tTestA (9m0s)\n\t\tTestB (2s)", "fail p"),
		want: "failed p|TestA: panic: test timed out after 9m running tests: TestA (9m0s) TestB (2s)\nfailed+cutoff p|TestB", warning: ""},
	{name: "a trace goes to the test that it names", input: events("run p TestA", "run p TestB", "pass p TestB", "output p TestB panic: x\n\ngoroutine 7 [running]:\np.TestA.func1()", "fail p"),
		want: "passed p|TestB\nfailed p|TestA: panic: x goroutine 7 [running]: p.TestA.func1()", warning: ""},
	{name: "even to one that passed", input: events("run p TestA", "pass p TestA", "run p TestB", "output p - panic: Log in goroutine after TestA has completed", "fail p"),
		want: "failed p|TestA: panic: Log in goroutine after TestA has completed\nfailed+cutoff p|TestB", warning: ""},
	{name: "a trace that names none of several is the package's", input: events("run p TestA", "run p TestB", "output p - fatal error: out of memory", "fail p"),
		want: "failed+cutoff p|TestA\nfailed+cutoff p|TestB\nfailed+setup p|TestMain: fatal error: out of memory", warning: ""},
	{name: "a printed panic is no crash", input: events("run p TestA", "output p TestA panic: as expected", "pass p TestA", "pass p"), want: "passed p|TestA", warning: ""},
	{name: "a build failure as text", input: "# p [p.test]\na.go:1:2: undefined: x\n" + events("run q TestA", "pass q TestA") + "FAIL\tp [build failed]\n" + events("pass q"),
		want: "passed q|TestA\nfailed+setup p|TestMain: a.go:1:2: undefined: x", warning: ""},
	{name: "a build failure as events", input: `{"ImportPath":"lib","Action":"build-output","Output":"a.go:1:2: undefined: x\n"}
{"ImportPath":"lib","Action":"build-fail"}
{"Action":"fail","Package":"p","FailedBuild":"lib"}
{"ImportPath":"q_test [q.test]","Action":"build-fail"}
`, want: "failed+setup p|TestMain: a.go:1:2: undefined: x\nfailed+setup q|TestMain", warning: ""},
	{name: "a rerun of one test leaves the package's failure", input: events("run p TestA", "pass p TestA", "output p - leaked 1 goroutine", "fail p", "run p TestA", "pass p TestA", "pass p"),
		want: "passed p|TestA\nfailed+setup p|TestMain: leaked 1 goroutine\npassed p|TestA", warning: ""},
	{name: "a race outside the tests", input: events("run p TestA", "pass p TestA", "output p - WARNING: DATA RACE", "output p - Read at 0x1", "output p - ==================", "output p - more", "fail p"),
		want: "passed p|TestA\nfailed+setup p|TestMain: WARNING: DATA RACE Read at 0x1", warning: ""},
	{name: "benchmarks have no end", input: events("run p BenchmarkA", "output p BenchmarkA BenchmarkA-2 10 5 ns/op", "bench p BenchmarkB", "fail p BenchmarkC", "fail p", "run q BenchmarkA", "pass q"), want: "failed p|BenchmarkC", warning: ""},
	{name: "a result that lacks its event", input: events("run p TestA", "output p TestA x--- PASS: TestA (0.00s)", "pass p"), want: "passed p|TestA", warning: ""},
	{name: "a replayed result is marked", input: events("run p TestA", "pass p TestA", "output p - ok  \tp\t(cached)", "pass p"), want: "passed+cached p|TestA", warning: ""},
	{name: "a stream that stops is not green", input: events("run p TestA", "pass p TestA", "run p TestB"), want: "passed p|TestA\nfailed+cutoff p|TestB", warning: "ends while tests are running"},
	{name: "an event of any length", input: events("run p TestA", "output p TestA "+strings.Repeat("x", 1<<20), "pass p TestA", "pass p"), want: "passed p|TestA", warning: ""},
}

var goTextBehaviours = []behaviour{
	{name: "a result in the middle of a line", input: "=== RUN   TestA\nno newline--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tp\t0.1s\nFAIL\n", want: "failed p|TestA: no newline", warning: ""},
	{name: "a result after a very long line", input: "=== RUN   TestA\n" + strings.Repeat("x", 1<<20) + "--- PASS: TestA (0.00s)\nok  \tp\t0.1s\n", want: "passed p|TestA", warning: ""},
	{name: "a line of nothing but lookalikes", input: "=== RUN   TestA\n" + strings.Repeat("=== x --- ", 50_000) + "\n--- PASS: TestA (0.00s)\n", want: "passed |TestA", warning: ""},
	{name: "parallel tests interleave", input: "=== RUN   TestA\n=== PAUSE TestA\n=== RUN   TestB\n=== CONT  TestA\n    a\n=== NAME  TestB\n    b\n=== NAME  TestA\n    c\n--- FAIL: TestB (0.00s)\n--- FAIL: TestA (0.00s)\nFAIL\tp\t0,1s\n",
		want: "failed p|TestB: b\nfailed p|TestA: a c", warning: ""},
	{name: "a quoted result is none", input: "=== RUN   TestA\n    a_test.go:3: got --- FAIL: TestB (0.00s)\n--- PASS: TestA (0.00s)\nok  \tp\t(cached)\n", want: "passed+cached p|TestA", warning: ""},
	{name: "old versions print the text last", input: "=== RUN TestA\n--- FAIL: TestA (0.02 seconds)\n\ta.go:1: x\nFAIL\nexit status 1\nFAIL\tp 0.1s\n", want: "failed p|TestA: a.go:1: x", warning: ""},
	{name: "benchmarks", input: "BenchmarkA-2 10 5 ns/op\n--- BENCH: BenchmarkA-2\nPASS\nok  \tq\t1.0s\n    b.go:1: x\n--- FAIL: BenchmarkB\nFAIL\tp\t0.1s\n", want: "failed p|BenchmarkB: b.go:1: x", warning: "taken to have passed"},
	{name: "green and quiet", input: "?   \tq\t[no test files]\nok  \tp\t0.1s\tcoverage: 5.0% of statements\n", want: "", warning: "taken to have passed"},
	{name: "absence says nothing after a crash", input: "ok  \tq\t0.1s\npanic: x\nFAIL\tp\t0.1s\n", want: "failed+setup p|TestMain: panic: x", warning: "nothing is known"},
	{name: "a test that exits", input: "=== RUN   TestA\nbye\nexit status 3\nFAIL\tp\t0.1s\n", want: "failed p|TestA: bye", warning: ""},
	{name: "secrets are redacted", input: "--- FAIL: TestA (0.00s)\n    password=hunter2hunter2\n", want: "failed |TestA: password=[REDACTED]", warning: ""},
	{name: "a document in the output is not the report", input: "=== RUN   TestA\n<testsuite><testcase name='x'/></testsuite>\n--- PASS: TestA (0.00s)\nPASS\n", want: "passed |TestA", warning: ""},
	{name: "gotestsum's cached package", input: "PASS TestA (0.00s)\nPASS . (cached)\nPASS p.TestB (0.00s)\nPASS p\n\nDONE 2 tests in 0.1s\n", want: "passed+cached .|TestA\npassed p|TestB", warning: ""},
	{name: "gotestsum green and quiet", input: "✓  p (cached)\n∅  q\n\nDONE 12 tests in 0.1s\n", want: "", warning: "taken to have passed"},
	{name: "gotestsum twice", input: strings.Repeat("✖  p (1ms)\n\n=== Failed\n=== FAIL: p TestA (0.00s)\nx\n\nDONE 1 tests, 1 failure in 0.1s\n", 2), want: "failed p|TestA: x\nfailed p|TestA: x", warning: ""},
}

func TestGoJSON(t *testing.T) { check(t, goJSONBehaviours) }
func TestGoText(t *testing.T) { check(t, goTextBehaviours) }
