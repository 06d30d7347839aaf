package report_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/report/retry"
)

func runnerLog(t testing.TB, name string) string { return fixture(t, "runners/"+name+".txt") }

// runnerLogs names every output of a real runner.
func runnerLogs(t testing.TB) (names []string) {
	paths, _ := filepath.Glob("testdata/runners/*.txt") // The pattern is sound.
	for _, path := range paths {
		names = append(names, strings.TrimSuffix(filepath.Base(path), ".txt"))
	}
	if len(names) == 0 {
		t.Fatal("there are no fixtures")
	}
	return names
}

// realRuns has, for logs of real runners, the attempts of each test as histories writes them. A test is given by a part of its key.
var realRuns = []struct{ logs, want string }{
	{"jest jest-github", "lowers=F, is empty=F, failed to run=H"},
	{"jest-bail", "lowers=F, is empty=F"},
	{"jest-verbose", "adds=P, syncs=P, größe=P, counts=P, ships=S, lowers=F, is empty=F, failed to run=H"},
	{"jest-retry", "lowers=FFF, is empty=FFF, syncs=FP"},
	{"jest-retry-verbose", "adds=P, größe=P, counts=P, ships=S, lowers=FFF, is empty=FFF, syncs=FP"},
	{"vitest", "adds=P, größe=P, ships=S, syncs=FP, Cart > with a coupon > lowers=F, no hat=F, no cap=F, broken=H"},
	{"vitest-4", "syncs=FP, Cart > with a coupon > lowers=F, no hat=F, no cap=F, broken=H"},
	{"vitest-dot", "lowers=F, no hat=F, no cap=F, broken=H"},
	{"vitest-verbose", "adds=P, größe=P, counts=P, ships=S, syncs=P, lowers=F, no hat=F, no cap=F, broken=H"},
	{"mocha", "adds=P, größe=P, ships=S, lowers=F, hook=H"},
	{"mocha-dot", "lowers=F, hook=H"},
	{"playwright-dot playwright-line playwright-github", "lowers=FF, syncs=FP"},
	{"playwright-list", "adds=P, wraps=P, ships=S, lowers=FF, syncs=FP"},
	{"node-spec node-tap", "adds=P, counts #1=P, ships=S, lowers=F, is empty=F, broken=H"},
	{"maven gradle", "lowers=F, syncs=F"},
	{"maven-rerun", "lowers=FFF, syncs=FP"},
	{"maven-hook", "lowers=F, syncs=F, StockTest=H"},
	{"maven-crash", "StockTest=H"},
	{"gradle-verbose", "adds=P, ships=S, lowers=F, syncs=F, StockTest=H"},
	{"cargo", "adds=P, refuses=P, syncs=P, stock counts=P, Doc-tests=P, ships=S, lowers=F"},
	{"cargo-uncaptured", "adds=P, refuses=P, syncs=P, ships=S, lowers=F"},
	{"cargo-quiet", "lowers=F"},
	{"cargo-crash", "adds=P, refuses=P, syncs=P, lowers=P, ships=S, stock=H"},
	{"nextest", "adds=P, refuses=P, ships=S, syncs=FP, lowers=FF, counts=FF"},
	{"nextest-fail-fast", "adds=P, lowers=F"},
	{"rspec rspec-documentation", "ships=S, lowers=F, no hat=F, cart_spec.rb:10=FP"},
	{"rspec-load", "broken_spec=H"},
	{"minitest", "lowers=F, saves=F"},
	{"minitest-default-reporter", "ships=S, lowers=F, saves=F"},
	{"minitest-verbose minitest-spec-reporter", "adds=P, ships=S, lowers=F, saves=F"},
	{"unittest", "lowers=F, size=1)=F, size=2)=F, setUpClass=H"},
	{"unittest-verbose", "adds=P, ships=S, lowers=F, size=1)=F, size=2)=F, setUpClass=H"},
	{"phpunit", "Saves=F, #0=F, ten=F"},
	{"phpunit-verbose", "Ships=S, Saves=F, #0=F, ten=F"},
	{"exunit", "lowers=F, set-up=H"},
	{"exunit-trace", "adds=P, ships=S, counts=S, lowers=F, set-up=H"},
	{"dotnet", "Ships=S, Lowers=F"},
	{"dotnet-normal", "Adds=P, Ships=S, Lowers=F"},
	{"gtest", "Adds=P, Syncs=P, Counts=P, Fits/0=P, Ships=S, Lowers=F, Fits/1=F"},
	{"gtest-brief", "Lowers=F, Fits/1=F"},
	{"gtest-crash", "Adds=P, Syncs=P, Ships=S, Lowers=F, Counts=C"},
	{"ctest ctest-verbose", "Adds=P, Syncs=P, Ships=S, Lowers=F, sizes=F, till=F"},
	{"ctest-repeat", "Adds=P, Ships=S, Syncs=FP, Lowers=FF, sizes=FF, till=FF"},
	{"bazel", "stock_test=P, sync_test=P, cart_test=F, till_test=F"},
	{"bazel-errors", "stock_test=P, sync_test=P, Adds=P, Ships=S, Syncs=PFP, Lowers=F, till_test=F"},
}

func TestRealRunnersGiveTheirTests(t *testing.T) {
	for _, run := range realRuns {
		for name := range strings.FieldsSeq(run.logs) {
			file, want, got := read(t, runnerLog(t, name)), map[string]string{}, map[string]string{}
			for pair := range strings.SplitSeq(run.want, ", ") {
				at := strings.LastIndexByte(pair, '=')
				want[pair[:at]] = pair[at+1:]
			}
			for key, history := range histories(file.Attempts) {
				for part := range want {
					if strings.Contains(key, part) {
						key = part
					}
				}
				got[key] += history
			}
			if diff := cmp.Diff(want, got); diff != "" || strings.Contains(string(file.Format), "+") && name != "bazel-errors" {
				t.Errorf("%s is %s: %s", name, file.Format, diff)
			}
		}
	}
}

func TestOneLogProvesAFlake(t *testing.T) {
	for _, run := range realRuns {
		for name := range strings.FieldsSeq(run.logs) {
			file := read(t, runnerLog(t, name))
			ended := histories(file.Attempts)
			for _, failure := range retry.Judge([]ci.Report{file.Report("log", nil)}) {
				if history := ended[ci.TestKey(failure.Suite, failure.Test)]; (failure.Retry == ci.Retried) != strings.HasSuffix(history, "FP") || failure.Retry.InDoubt() {
					t.Errorf("%s: %s went %s, and is judged %v", name, failure.Test, history, failure.Retry)
				}
			}
		}
	}
}

func TestAFailureKeepsItsMessageAndItsPlace(t *testing.T) {
	for logs, parts := range map[string][]string{
		"jest jest-github jest-retry vitest vitest-4 vitest-dot node-spec node-tap": {"100", "cart.test.js:"},
		"mocha mocha-dot": {"100 !== 90", "test/cart.js:7"},
		"playwright-dot playwright-line playwright-list playwright-github": {"Received: 100", "cart.spec.js:5"},
		"maven maven-rerun gradle-verbose":                                 {"but was:<100>", "CartTest.java:12"},
		"gradle":                                                           {"AssertionError", "CartTest.java:12"},
		"cargo cargo-quiet cargo-uncaptured nextest nextest-fail-fast":     {"left: 100", "src/lib.rs:18"},
		"rspec rspec-documentation":                                        {"got: 100", "cart_spec.rb:8"},
		"minitest minitest-verbose minitest-spec-reporter":                 {"Actual: 100", "cart_test.rb:9"},
		"unittest unittest-verbose":                                        {"100 != 90", `test_cart.py", line 13`},
		"phpunit":                                                          {"is identical to 90", "CartTest.php:12"},
		"exunit exunit-trace":                                              {"left:  100", "cart_test.exs:8"},
		"dotnet dotnet-normal":                                             {"Actual:   100", "CartTests.cs:line 14"},
		"gtest gtest-brief ctest-verbose ctest-repeat bazel-errors":        {"Which is: 100", "cart_test.cc:9"},
	} {
		for name := range strings.FieldsSeq(logs) {
			found := false
			for _, a := range read(t, runnerLog(t, name)).Attempts {
				if a.Status == ci.Failed && strings.Contains(strings.ToLower(a.Test), "lowers") {
					if found = true; !strings.Contains(a.Text, parts[0]) || !strings.Contains(a.Text, parts[1]) || strings.Contains(a.Text, " passed") {
						t.Errorf("%s has the text %q", name, a.Text)
					}
				}
			}
			if !found {
				t.Errorf("%s has no such failure", name)
			}
		}
	}
}

func TestALogNamesTestsAsTheReportDoes(t *testing.T) {
	for reportName, logs := range map[string]string{
		"jest.xml": "jest jest-verbose jest-retry", "vitest.xml": "vitest vitest-verbose vitest-dot", "mocha.xml": "mocha mocha-dot",
		"playwright.xml": "playwright-dot playwright-list", "node.xml": "node-spec node-tap", "maven.xml": "maven maven-rerun", "nextest.xml": "nextest-green nextest-fail-fast",
		"rspec.xml": "rspec", "minitest.xml": "minitest-default-reporter", "unittest.xml": "unittest-verbose", "phpunit.xml": "phpunit-verbose",
		"gtest.xml": "gtest", "ctest.xml": "ctest", "dotnet.trx": "dotnet-normal",
	} {
		known := map[[2]string]bool{}
		for _, a := range read(t, fixture(t, "runners/"+reportName)).Attempts {
			known[[2]string{a.Suite, a.Test}] = true
		}
		for name := range strings.FieldsSeq(logs) {
			for _, a := range read(t, runnerLog(t, name)).Attempts {
				if !known[[2]string{a.Suite, a.Test}] && !a.Setup && !strings.HasPrefix(a.Test, "example at ") {
					t.Errorf("%s has %s|%s, and %s has %q", name, a.Suite, a.Test, reportName, slices.Collect(maps.Keys(known)))
				}
			}
		}
	}
}

func TestALogBesideItsReportCountsOnce(t *testing.T) {
	for name, reportName := range map[string]string{
		"jest-verbose": "jest.xml", "vitest-verbose": "vitest.xml", "mocha": "mocha-junit-reporter.xml", "mocha-dot": "mocha.xml", "maven": "maven.xml", "gradle": "gradle.xml",
		"cargo-uncaptured": "nextest.xml", "unittest": "unittest.xml", "phpunit": "phpunit.xml", "ctest": "ctest.xml", "gtest": "gtest.xml", "dotnet": "dotnet.trx", "node-tap": "node.xml",
	} {
		reports := []ci.Report{read(t, runnerLog(t, name)).Report("log", nil), read(t, fixture(t, "runners/"+reportName)).Report("report", nil)}
		report.DropCopies(reports)
		if left := slices.DeleteFunc(reports[0].Attempts, func(a ci.Attempt) bool { return a.Setup || a.Status == ci.Skipped }); len(left) > 0 {
			t.Errorf("beside %s, %s keeps %s", reportName, name, describe(left))
		}
	}
}

// passesIn reports whether a later log lists a test as passed, or implies that without leaving out more than the earlier one did.
func passesIn(later, earlier report.File, failure ci.Attempt) bool {
	for _, a := range later.Attempts {
		if a.Suite == failure.Suite && a.Test == failure.Test {
			return a.Status == ci.Passed
		}
	}
	shown, before := earlier.SuiteHomes.Expand(later.Shown), earlier.SuiteHomes.Expand(earlier.Shown)
	return later.PassesUnlisted && shown.Cover(failure.Suite) && (!before.Cover(failure.Suite) || shown.LeftOut(failure.Suite) <= before.LeftOut(failure.Suite))
}

func TestAGreenLogPassesWhatFailedInARedOne(t *testing.T) {
	pairs := map[string]string{"maven-rerun": "maven-green", "nextest": "nextest-green", "bazel-errors": "bazel-green", "vitest-4": "vitest-green", "jest-verbose": "jest-green"}
	for _, green := range runnerLogs(t) {
		if red, ok := strings.CutSuffix(green, "-green"); ok {
			pairs[red] = green
		}
	}
	for red, green := range pairs {
		before, after := read(t, runnerLog(t, red)), read(t, runnerLog(t, green))
		if after.Unfinished != "" || slices.ContainsFunc(after.Attempts, func(a ci.Attempt) bool { return a.Status == ci.Failed }) {
			t.Errorf("%s is not green: %+v", green, after)
		}
		for _, a := range before.Attempts {
			if a.Status == ci.Failed && !a.Setup && !passesIn(after, before, a) {
				t.Errorf("%s does not pass %s of %s", green, a.Test, red)
			}
		}
	}
}

func TestALogThatMayNotHaveRunATestDoesNotPassIt(t *testing.T) {
	edited := func(name, old, new string) string {
		if !strings.Contains(runnerLog(t, name), old) {
			t.Fatalf("%s lacks %q", name, old)
		}
		return strings.ReplaceAll(runnerLog(t, name), old, new)
	}
	for _, test := range []struct{ why, red, later string }{
		{"another file", "jest", edited("jest-green", "cart.test", "till.test")},
		{"one more skip", "jest", edited("jest-green", "1 skipped", "2 skipped")},
		{"no totals", "jest", edited("jest-green", "Tests: ", "")},
		{"a cache", "jest", "web:test\ncache hit, replaying logs 0123456789abcdef\n" + runnerLog(t, "jest-green")},
		{"nx's cache", "jest", "> nx run web:test  [local cache]\n" + runnerLog(t, "jest-green")},
		{"a skip in the file", "vitest-4", edited("vitest-green", "1 skipped", "2 skipped")},
		{"a crash", "maven", runnerLog(t, "maven-crash")},
		{"another class", "maven", edited("maven-green", "CartTest", "TillTest")},
		{"a task that was up to date", "gradle", edited("gradle-green", ":test\n", ":test UP-TO-DATE\n> Task :api:test\n")},
		{"fewer examples", "rspec", edited("rspec-green", "5 examples", "2 examples")},
		{"a stop at another failure", "rspec", ".......F\n\nFailures:\n\n  1) Till opens\n     Failure/Error: x\n\nFinished in 1 second\n8 examples, 1 failure\n"},
		{"failures that it does not name", "phpunit", "PHPUnit 9\nFAILURES!\nTests: 7, Assertions: 7, Failures: 1.\n"},
		{"a cached target", "bazel-errors", edited("bazel-green", "  PASSED", "  (cached) PASSED")},
	} {
		before, later := read(t, runnerLog(t, test.red)), readJobLog(t, test.later).File
		for _, a := range before.Attempts {
			if a.Status == ci.Failed && strings.Contains(strings.ToLower(a.Test), "lowers") && passesIn(later, before, a) {
				t.Errorf("after %s, a log with %s passes %s", test.red, test.why, a.Test)
			}
		}
	}
}

func TestAnEarlyStopIsNoted(t *testing.T) {
	stopped := []string{"cargo-crash", "gtest-crash", "jest-bail", "maven-crash", "nextest-fail-fast"}
	for _, name := range runnerLogs(t) {
		if file := read(t, runnerLog(t, name)); (file.Unfinished != "") != slices.Contains(stopped, name) {
			t.Errorf("%s is unfinished: %q", name, file.Unfinished)
		}
	}
}

var ignoringOrigins = cmpopts.IgnoreFields(ci.Attempt{}, "Origin")

func prefixed(prefix, content string) string {
	return prefix + strings.ReplaceAll(strings.TrimSuffix(content, "\n"), "\n", "\n"+prefix) + "\n"
}

func TestRunnersReadAlikeInEveryCI(t *testing.T) {
	for _, name := range runnerLogs(t) {
		content := runnerLog(t, name)
		want := read(t, content).Attempts
		forms := map[string]string{
			"Actions": asActionsLog(content), "Jenkins": prefixed("12:00:01 ", content), "Buildkite": prefixed("\x1b_bk;t=17\a", content),
			"GitLab": prefixed("2025-03-01T12:00:00.123456Z 01O ", content), "colours": prefixed("\x1b[2K\x1b[32m", content),
			"Travis": "travis_time:start:1\r\x1b[0K$ make\r\n" + strings.ReplaceAll(content, "\n", "\r\n") + "travis_time:end:1\r\x1b[0KThe command exited.\r\n",
		}
		if name != "turbo" && name != "concurrently" {
			forms["docker buildx"], forms["docker compose"] = prefixed("#9 12.34 ", content), prefixed("tests-1  | ", content)
		}
		for form, saved := range forms {
			if diff := cmp.Diff(want, read(t, saved).Attempts, ignoringOrigins); diff != "" {
				t.Errorf("%s in %s: %s", name, form, diff)
			}
		}
	}
}

func TestInterleavedPackagesReadAsEachAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	names := append(slices.DeleteFunc(runnerLogs(t), func(name string) bool { return name == "turbo" || name == "concurrently" }), "../pytest-verbose", "../go-verbose")
	for _, label := range []string{"p%d:test: ", "@shop/p%d: ", "p%d: ", "packages/p%d test: ", "[p%d]: ", "[%d] ", "[TEST GROUP %d] "} {
		var want []string
		var pending [][]string
		for i, name := range names {
			want = append(want, strings.Split(describe(read(t, runnerLog(t, name)).Attempts), "\n")...)
			pending = append(pending, slices.Collect(strings.Lines(prefixed(fmt.Sprintf(label, i), "$ make test\n"+runnerLog(t, name)))))
		}
		var log strings.Builder
		for len(pending) > 0 {
			i := random.IntN(len(pending))
			if log.WriteString(pending[i][0]); len(pending[i]) == 1 {
				pending = slices.Delete(pending, i, i+1)
			} else {
				pending[i] = pending[i][1:]
			}
		}
		got := strings.Split(describe(read(t, log.String()).Attempts), "\n")
		if diff := cmp.Diff(slices.Sorted(slices.Values(slices.DeleteFunc(want, func(line string) bool { return line == "" }))), slices.Sorted(slices.Values(got))); diff != "" {
			t.Errorf("%q: %s", label, diff)
		}
	}
	want := histories(read(t, runnerLog(t, "jest")+runnerLog(t, "mocha")).Attempts)
	for _, name := range []string{"turbo", "concurrently"} {
		if diff := cmp.Diff(want, histories(read(t, runnerLog(t, name)).Attempts)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestRunnersInOneScriptDoNotDisturbEachOther(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	// A run that crashed has no end, and so cannot tell where the next output begins.
	names := slices.DeleteFunc(runnerLogs(t), func(name string) bool { return name == "gtest-crash" })
	for range 300 {
		first, second := runnerLog(t, names[random.IntN(len(names))]), names[random.IntN(len(names))]
		want := append(read(t, first).Attempts, read(t, runnerLog(t, second)).Attempts...)
		got := read(t, first+"$ make next\n"+runnerLog(t, second)).Attempts
		byName := cmpopts.SortSlices(func(a, b ci.Attempt) bool {
			return fmt.Sprint(a.Suite, a.Test, a.Status, a.Try, a.Duration, a.Text) < fmt.Sprint(b.Suite, b.Test, b.Status, b.Try, b.Duration, b.Text)
		})
		if diff := cmp.Diff(want, got, byName, ignoringOrigins); diff != "" {
			t.Fatalf("%s after %.80q: %s", second, first, diff)
		}
	}
}

func TestALogThatIsCutOffKeepsWhatItShowed(t *testing.T) {
	for _, name := range runnerLogs(t) {
		whole, sofar := read(t, runnerLog(t, name)), ""
		for line := range strings.Lines(runnerLog(t, name)) {
			sofar += line
			for _, a := range readJobLog(t, sofar).Attempts {
				if a.Status == ci.Passed && !slices.ContainsFunc(whole.Attempts, func(b ci.Attempt) bool { return b.Test == a.Test && b.Status == ci.Passed }) && name != "exunit-trace" {
					t.Errorf("%s cut after %q passes %s", name, line, a.Test)
				}
			}
		}
	}
	for name, before := range map[string]string{
		"jest": "Test Suites:", "vitest": "⎯⎯", "mocha": "2 passing", "playwright-list": "  1) ", "node-spec": "ℹ tests", "maven": "Results:", "gradle": "tests completed",
		"cargo": "failures:", "nextest": "Summary", "rspec": "Finished in", "minitest": "4 runs", "unittest": "Ran 4", "phpunit": "ERRORS!", "exunit": "Finished in",
		"dotnet": "Failed!", "gtest": "7 tests from 3 test suites ran", "ctest": "50%", "bazel-errors": "INFO: Elapsed",
	} {
		start, _, found := strings.Cut(runnerLog(t, name), before)
		if log := readJobLog(t, start); !found || !strings.Contains(strings.ToLower(describe(log.Attempts)), "lowers") || log.Unfinished == "" || log.PassesUnlisted {
			t.Errorf("%s cut before %q: %+v", name, before, log.File)
		}
	}
}

func TestOtherOutputHoldsNoTests(t *testing.T) {
	texts := []string{
		"vite v5 building\n  ✓ 31 modules transformed.\n✓ built in 1.2s\n  - one\n  1) first, install it\n  2) then run it\n",
		"✔ Container db Started (12ms)\n✖ 3 problems (3 errors)\n▶ Building\nPASS lint.js\nFailures:\n  1) the network\nFinished in 3 seconds\n",
		"[info] Resolving:\n[info] - org.example:cart\n[warn] x is unused\n[INFO] Running the compiler\n[INFO] BUILD SUCCESS\n> Task :compileTestJava\nBUILD SUCCESSFUL in 1s\n",
		"checking for gcc ... ok\nError:\nno such file\nfailed to fetch (12ms)\nThere were 2 errors:\n\n1) no disk\nPHPUnit 9.6.7 by its authors\n    Start 1: engines\n",
		"Step 1 > download FAILED\n//shop:cart is a target\nRunning 3 migrations\ntest -f x ... ok\n",
	}
	for _, pattern := range []string{"../../docs/console.md", "../../*.md", "runners/*.go", "testdata/runners/suites/*/*.js"} {
		paths, _ := filepath.Glob(pattern) // The pattern is sound.
		for _, path := range paths {
			texts = append(texts, fixture(t, "../"+path))
		}
	}
	for _, text := range texts {
		if file, err := report.Read(strings.NewReader(text)); err == nil {
			t.Errorf("%.60q is read as %s: %s", text, file.Format, describe(file.Attempts))
		}
	}
}
