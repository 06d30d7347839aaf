//go:build unix

package report_test

import (
	"fmt"
	"io"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/report"
)

// benchCases is the size of a large suite, and one in failEvery of them fails.
const benchCases, failEvery = 5000, 50

// generated is a report in which # stands for the case's number, and @ for a failure's text.
func generated(head, pass, fail, tail string) string {
	var content strings.Builder
	content.WriteString(head)
	for i := range benchCases {
		one := pass
		if i%failEvery == 0 {
			one = strings.ReplaceAll(fail, "@", strings.Repeat("the total is 100 but should be 90 ", 10))
		}
		content.WriteString(strings.ReplaceAll(one, "#", fmt.Sprint(i)))
	}
	return content.String() + tail
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// measure also reports the speed by CPU time, which other work on the machine hardly changes.
func measure(b *testing.B, name, content string, read func(io.Reader) (report.File, error)) {
	b.Run(name, func(b *testing.B) {
		b.SetBytes(int64(len(content)))
		before := cpuTime(b)
		for b.Loop() {
			if file, err := read(strings.NewReader(content)); err != nil || len(file.Attempts) < benchCases {
				b.Fatal(len(file.Attempts), err)
			}
		}
		b.ReportMetric(float64(b.N*len(content))/1e6/(cpuTime(b)-before).Seconds(), "MB/cpu-s")
	})
}

func BenchmarkFormats(b *testing.B) {
	const (
		goEvent  = `{"Time":"2025-03-01T12:00:00.123456789Z","Package":"example.com/shop/cart","Test":"TestTotal/case_#","Action":`
		goStart  = goEvent + "\"run\"}\n" + goEvent + `"output","Output":"=== RUN   TestTotal/case_#\n"}` + "\n"
		specHead = "------------------------------\nCart with a coupon lowers total # [cart]\n/src/shop/e2e/cart_test.go:22\n"
		steps    = "  STEP: opening the cart @ 03/01/25 12:00:00.123\n  I0301 12:00:00.123456 1 cart.go:31] waiting for the cart service to be ready\n"
	)
	ginkgo := generated("Running Suite: Shop - /src\n", specHead+strings.Repeat(steps, 5)+"• [0.201 seconds]\n", specHead+"• [FAILED] [0.201 seconds]\n  [FAILED] @\n", "")
	for _, format := range [][2]string{
		{"junit", generated("<testsuite>", `<testcase classname="shop.CartTest" name="lowersTotal#" time="0.012"/>`+"\n", `<testcase classname="shop.CartTest" name="t#"><failure>@</failure></testcase>`, "</testsuite>")},
		{"trx", generated("<TestRun><Results>", trxResult("Shop.Cart.LowersTotal#", "Passed", "")+"\n", trxResult("t#", "Failed", "<Message>@</Message>"), "</Results></TestRun>")},
		{"nunit", generated("<test-run>", `<test-case name="LowersTotal#" fullname="Shop.Cart.LowersTotal#" result="Passed" duration="0.012"/>`+"\n", `<test-case name="t#" result="Failed"><message>@</message></test-case>`, "</test-run>")},
		{"xunit", generated("<assemblies>", `<test name="Shop.Cart.LowersTotal#" type="Shop.Cart" method="LowersTotal" time="0.012" result="Pass"/>`+"\n", `<test name="t#" result="Fail"><message>@</message></test>`, "</assemblies>")},
		{"testng", generated("<testng-results>", `<test-method status="PASS" signature="lowersTotal#()" name="lowersTotal#" duration-ms="12"/>`+"\n", `<test-method name="t#" status="FAIL"><message>@</message></test-method>`, "</testng-results>")},
		{"ctrf", inCTRF(generated("", `{"name": "lowers total #", "status": "passed", "duration": 12, "suite": "cart.test.ts"},`+"\n", `{"name": "t#", "status": "failed", "message": "@"},`, "{}"))},
		{"ginkgo-json", "[" + strings.Repeat(strings.Trim(fixture(b, "ginkgo.json"), "[]\n")+",", benchCases/10) + "{}]"},
		{"go-json", generated("", goStart+goEvent+"\"pass\",\"Elapsed\":0.01}\n", goStart+goEvent+`"output","Output":"@"}`+"\n"+goEvent+"\"fail\"}\n", "")},
		{"go-text", generated("", "=== RUN   TestTotal/case_#\n--- PASS: TestTotal/case_# (0.01s)\n", "=== RUN   Test#\n    @\n--- FAIL: Test# (0.01s)\n", "FAIL\tp\t1.0s\n")},
		{"gotestsum-text", generated("", "PASS pkg/cart.TestTotal/case_# (0.01s)\n", "=== RUN   Test#\n    @\n--- FAIL: Test# (0.01s)\nFAIL pkg/cart.Test# (0.01s)\n", "")},
		{"ginkgo-text", ginkgo},
		{"pytest-text", generated(pytestStart, "tests/test_cart.py::test_total[#] PASSED                                 [ 14%]\n", "tests/test_cart.py::test_# FAILED\n", "")},
		{"tap", generated("TAP version 13\n", "ok 1# - the cart lowers total #\n", "not ok 1# - t#\n  ---\n  message: @\n  ...\n", "")},
		{"jest-text", generated("FAIL cart.test.js\n  Cart\n", "    ✓ lowers the total # (12 ms)\n", "    ✕ t# (12 ms)\n", "")},
		{"mocha-text", generated("  Cart\n", "    ✔ lowers the total # (12ms)\n", "    ✔ t#\n", "  5000 passing (1m)\n")},
		{"gradle-text", generated("> Task :test\n", "\nCartTest > lowersTotal#() PASSED\n", "\nCartTest > t#() FAILED\n    @\n", "")},
		{"cargo-text", generated("running 5000 tests\n", "test cart::tests::lowers_total_# ... ok\n", "test t# ... FAILED\n", "")},
		{"gtest-text", generated("[==========] Running 5000 tests from 1 test suite.\n", "[ RUN      ] Cart.LowersTotal#\n[       OK ] Cart.LowersTotal# (12 ms)\n", "[ RUN      ] Cart.T#\n@\n[  FAILED  ] Cart.T# (1 ms)\n", "")},
	} {
		measure(b, format[0], format[1], report.Read)
	}
	measure(b, "actions-log", asActionsLog(ginkgo), func(r io.Reader) (report.File, error) {
		log, err := report.ReadJobLog(r)
		return log.File, err
	})
}
