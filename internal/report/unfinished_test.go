package report_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/report/retry"
)

func wantUnfinished(t *testing.T, name, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) || (got == "") != (want == "") {
		t.Errorf("%s: marked %q, want %q", name, got, want)
	}
}

func TestOnlyFixturesThatStoppedEarlyAreUnfinished(t *testing.T) {
	stopped := map[string]string{"-faults.": "crash or time-out", "fail-fast.": "Ginkgo", "ginkgo-timeout.": "Suite Timeout", "ginkgo-hook.txt": "0 of the 6",
		"pytest-exitfirst.": "stopping after 1 failures", "pytest-collection.txt": "during collection"}
	entries, err := os.ReadDir("testdata")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if entry.IsDir() || entry.Name() == "README.md" {
			continue
		}
		want := ""
		for part, words := range stopped {
			if strings.Contains(entry.Name(), part) {
				want = words
			}
		}
		wantUnfinished(t, entry.Name(), read(t, fixture(t, entry.Name())).Unfinished, want)
	}
}

// A cut between two Go packages is the only one that leaves no sign.
func TestOutputThatIsCutOffIsUnfinished(t *testing.T) {
	for name, last := range map[string]string{"pytest-verbose.txt": " passed", "ginkgo-verbose.txt": " Passed | ", "gotestsum-testname.txt": "DONE ",
		"go-verbose.txt": "\nFAIL\n", "go.json": `"Output":"FAIL\n"`} {
		whole := fixture(t, name)
		cut := ""
		for line := range strings.Lines(whole[:strings.Index(whole, last)]) {
			if cut += line; !strings.HasSuffix(line, "\n") {
				break
			}
			if file, err := report.Read(strings.NewReader(cut)); err == nil && file.Unfinished == "" {
				t.Errorf("%s is not marked when it ends with %q", name, line)
			}
		}
	}
}

func TestSignsOfAnUnfinishedRun(t *testing.T) {
	const session, failed = "=== test session starts ===\n", `<testcase name="f" time="0.1"><failure/></testcase>`
	const limit = "test_a.py .F\n=== short test summary info ===\nFAILED test_a.py::b\n!!! stopping after 1 failures !!!\n=== 1 failed, 1 passed in 0.1s ===\n"
	for name, test := range map[string]struct{ content, want string }{
		"an error in the header":    {`<testsuite name="s" errors="1"><testcase name="a"/></testsuite>`, `suite "s" counts 1 failed`},
		"only in the root's":        {`<testsuites failures="2"><testsuite><testcase name="a"/></testsuite></testsuites>`, "counts 2 failed"},
		"beside another's failure":  {`<testsuites><testsuite>` + failed + `</testsuite><testsuite name="s" errors="1"/></testsuites>`, `suite "s"`},
		"a header that counts more": {`<testsuite failures="3">` + failed + `</testsuite>`, ""},
		"a flake in the header":     {`<testsuite errors="1"><testcase name="a"><flakyError/></testcase></testsuite>`, ""},
		"flakes that are not shown": {`<testsuite failures="1" flakes="1"><testcase name="a"/></testsuite>`, ""},
		"RSpec's errors":            {`<testsuite name="rspec" failures="1" errors="1">` + failed + `</testsuite>`, "outside its examples"},
		"pytest's nameless case":    {`<testsuite name="pytest" tests="1"><testcase name="a"/><testcase time="0"/></testsuite>`, "interrupted"},
		"Vitest's bail":             {`<testsuites name="vitest tests"><testsuite>` + failed + `<testcase name="a" time="0"/></testsuite></testsuites>`, "Vitest stopped"},
		"a Go panic":                {`<testsuite><testcase classname="m/a" name="TestA"><failure>panic: nil map</failure></testcase></testsuite>`, "tests of m/a"},
		"a killed test binary":      {"--- FAIL: TestA (0.00s)\nsignal: killed\nFAIL\tm/a\t1.0s\n", "tests of m/a"},
		"os.Exit after a failure":   {"--- FAIL: TestA (0.00s)\nFAIL\tm/a\t1.0s\n", "exited before their end"},
		"a quiet failure":           {"--- FAIL: TestA (0.00s)\nFAIL\nexit status 1\nFAIL\tm/a\t1.0s\n", ""},
		"a package that only began": {`{"Action":"start","Package":"m/a"}` + "\n", "before m/a has a result"},
		"a test binary alone":       {"=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\n", ""},
		"-x before the last test":   {session + "collected 3 items\n" + limit, "stopping after 1 failures"},
		"-x at the last test":       {session + "collected 3 items / 1 deselected / 2 selected\n" + limit, ""},
		"-x with xdist":             {session + "2 workers [2 items]\n" + limit, ""},
		"pytest.exit":               {session + "=== 1 passed in 0.1s ===\n!!! _pytest.outcomes.Exit: no db !!!\n", "no db"},
		"an internal error":         {session + "INTERNALERROR> KeyError\n=== 1 passed in 0.1s ===\n", "internal error"},
		"pytest --collect-only":     {session + "collected 3 items\n=== 3 tests collected in 0.01s ===\n", ""},
		"pytest -qq":                {"=== short test summary info ===\nFAILED test_a.py::b\n", ""},
		"TAP without its plan":      {"TAP version 13\nok 1 - a\n", "without its plan"},
		"a dead test host": {`<TestRun><UnitTestResult testName="a" outcome="Failed"/><ResultSummary outcome="Failed">` +
			`<RunInfo outcome="Error"><Text>The active test run was aborted.</Text></RunInfo></ResultSummary></TestRun>`, "test host"},
	} {
		wantUnfinished(t, name, read(t, test.content).Unfinished, test.want)
	}
}

func TestSuitesThatOnlyHistoryCanJudge(t *testing.T) {
	const passed, failed = `<testcase name="p"/>`, `<testcase name="f"><failure/></testcase>`
	for content, want := range map[string]string{
		`<testsuites name="all"><testsuite name="a">` + failed + `</testsuite><testsuite name="b"/></testsuites>`: `["b"] [{"a" "f" "a"}]`,
		`<testsuite name="m/a"><properties><property name="go.version"/></properties></testsuite>`:                `[] []`,
		`<testsuite name="pytest" tests="2">` + passed + failed + `</testsuite>`:                                  `[] [{"" "f" "pytest"}]`,
		inSuite(passed + failed):                                                                                       `[] [{"s" "f" "s"}]`,
		"TAP version 13\nok 1 - p\nnot ok 2 - f\n1..2\n":                                                               `[] [{"" "f" ""}]`,
		`<testsuite name="pytest" tests="2">` + failed + passed + `</testsuite>`:                                       `[] []`,
		inSuite(`<testcase name="initializationError"><failure/></testcase>`):                                          `[] [{"" "" ""}]`,
		inSuite(passed + `<testcase name="executionError"><failure/></testcase>`):                                      `[] [{"s" "" ""}]`,
		"=== RUN   TestA\n--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tm/a\t1.0s\n":                                            `[] [{"m/a" "TestA" "m/a"} {from "m/a"}]`,
		`<testsuites name="jest tests"><testsuite name="a">` + failed + passed + `</testsuite></testsuites>`:           `[] [{from ""}]`,
		`<testsuites name="jest tests"><testsuite name="a">` + passed + `</testsuite></testsuites>`:                    `[] []`,
		`<testsuites name="nextest-run"><testsuite name="a">` + failed + passed + `</testsuite></testsuites>`:          `[] [{"" "" ""}]`,
		`<testsuite name="a" timestamp="2024-03-01T10:00:00" hostname="ci">` + failed + passed + `</testsuite>`:        `[] [{from ""}]`,
		`{"results":{"tool":{"name":"jest"},"tests":[{"name":"f","status":"failed"},{"name":"p","status":"passed"}]}}`: `[] [{from ""}]`,
	} {
		file := read(t, content)
		var stops []string
		for _, stop := range file.StoppedSuites {
			if stop.Later {
				stops = append(stops, fmt.Sprintf("{from %q}", stop.Suite))
			} else {
				stops = append(stops, fmt.Sprintf("{%q %q %q}", stop.Suite, stop.LastTest, stop.LastSuite))
			}
		}
		if got := fmt.Sprintf("%q %s", file.EmptySuites, stops); got != want {
			t.Errorf("%s: got %s, want %s", content, got, want)
		}
	}
}

func TestOriginsHoldNoWorkspace(t *testing.T) {
	inFile := func(path string) string { return `<testsuite><testcase name="a" file="` + path + `"/></testsuite>` }
	for content, want := range map[string]ci.Origin{
		inFile("./web/a.js"):                                            {File: "web/a.js"},
		inFile("/home/runner/work/shop/shop/web/a.js"):                  {File: "web/a.js"},
		inFile(`D:\a\shop\shop\web\a.js`):                               {File: "web/a.js"},
		inFile("/builds/acme/shop/web/a.js"):                            {File: "web/a.js"},
		inFile("/var/lib/jenkins/workspace/shop_PR-7/web/a.js"):         {File: "web/a.js"},
		inFile("/var/lib/buildkite-agent/builds/n1/acme/shop/web/a.js"): {File: "web/a.js"},
		`<testsuites name="all"><testsuite name="a"><testsuite name="b"><testcase name="c"/></testsuite></testsuite></testsuites>`:             {Root: "all", Suites: "a › b"},
		`<assemblies><assembly name="C:\w\bin\Debug\net8.0-windows\Shop.dll"><test name="a" result="Pass"/></assembly></assemblies>`:           {File: "shop.dll", Target: "net8.0-windows"},
		`<test-run><test-suite type="Assembly" fullname="/w/bin/net48/Shop.dll"><test-case name="a" result="Passed"/></test-suite></test-run>`: {File: "shop.dll", Target: "net48"},
	} {
		if got := *read(t, content).Attempts[0].Origin; got != want {
			t.Errorf("%s: got %+v, want %+v", content, got, want)
		}
	}
}

func TestRealToolsRetriesAreRecognised(t *testing.T) {
	for _, name := range []string{"gotestsum-rerun.xml", "gotestsum-rerun-testname.txt", "gotestsum-rerun-pkgname.txt", "ginkgo.json", "ginkgo-verbose.txt",
		"ginkgo-quiet.txt", "pytest-verbose.txt", "pytest-xdist.txt"} {
		retried := 0
		for _, failure := range retry.Judge([]ci.Report{read(t, fixture(t, name)).Report(name, nil)}) {
			if (failure.Retry == ci.Retried) != failure.Flaked {
				t.Errorf("%s: %s has the outcome %d", name, failure.Test, failure.Retry)
			} else if failure.Flaked {
				retried++
			}
		}
		if retried == 0 {
			t.Errorf("%s: no failure passed on retry", name)
		}
	}
}

func TestAQuietTimeOutGoesToTheTestThatItNames(t *testing.T) {
	got := read(t, "--- FAIL: TestOpen (0.00s)\n    a_test.go:5: the lock is stale\npanic: test timed out after 3s\n\trunning tests:\n\t\tTestClose (3s)\n\n"+
		"goroutine 9 [running]:\nFAIL\tm/a\t3.1s\n").Attempts
	if len(got) != 2 || got[0].Text != "a_test.go:5: the lock is stale" || got[1].Test != "TestClose" || got[1].CutOff || !strings.Contains(got[1].Text, "timed out") {
		t.Errorf("%+v", got)
	}
}
