package report_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report"
)

func fixture(t testing.TB, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// histories gives each test's attempts by its key, a letter each: passed, failed, skipped, cut off, or H for a failed set-up.
func histories(attempts []ci.Attempt) map[string]string {
	byKey := map[string]string{}
	for _, attempt := range attempts {
		letter := strings.ToUpper(attempt.Status.String()[:1])
		switch {
		case attempt.Setup && (attempt.Status == ci.Passed || attempt.CutOff):
			continue
		case attempt.Setup:
			letter = "H"
		case attempt.CutOff:
			letter = "C"
		}
		byKey[ci.TestKey(attempt.Suite, attempt.Test)] += letter
	}
	return byKey
}

// changed is base with other histories for some tests, where "" leaves one out.
func changed(base map[string]string, pairs ...string) map[string]string {
	result := maps.Clone(base)
	for pair := range slices.Chunk(pairs, 2) {
		if result[pair[0]] = pair[1]; pair[1] == "" {
			delete(result, pair[0])
		}
	}
	return result
}

const (
	adds   = "Shop Suite Cart adds an item"
	lowers = "Shop Suite Cart with a coupon lowers the total"
	syncs  = "Shop Suite Cart syncs"
	ships  = "Shop Suite Cart ships abroad"
	wraps  = "Shop Suite Cart wraps gifts"
	waits  = "Shop Suite Cart waits for stock"
	empty  = "Shop Suite Cart when empty has no total"
)

var (
	specs   = map[string]string{adds: "P", lowers: "F", syncs: "FFP", ships: "S", wraps: "S", waits: "P", empty: "F"}
	goTests = map[string]string{
		"cart TestAdd": "P", "cart TestTotal": "F", "cart TestTotal/coupon": "F", "cart TestTotal/no_coupon": "P",
		"cart TestSync": "F", "cart TestShip": "S", "stock TestCount": "P",
	}
	goFailures = changed(goTests, "cart TestAdd", "", "cart TestTotal/no_coupon", "", "stock TestCount", "")
	goReruns   = changed(goFailures, "cart TestTotal", "FF", "cart TestTotal/coupon", "FF", "cart TestSync", "FP")
	pyFailures = map[string]string{"tests.test_cart.TestTotal test_coupon[a - b::c]": "F", "tests.test_cart test_save": "F"}
	pyTests    = changed(pyFailures, "tests.test_cart test_add", "P", "tests.test_cart.TestTotal test_coupon[none]", "P",
		"tests.test_cart test_sync", "FP", "tests.test_cart test_ship", "S", "tests.test_cart test_wrap", "S")
)

var toolRuns = []struct {
	files    string
	want     map[string]string
	unlisted bool
}{
	{"ginkgo.json ginkgo-verbose.txt ginkgo-very-verbose.txt ginkgo-parallel.txt ginkgo-go-test.txt", specs, false},
	{"ginkgo.xml", changed(specs, syncs, "P"), false},
	{"ginkgo-quiet.txt", changed(specs, adds, "", waits, "", ships, ""), false},
	{"ginkgo-succinct.txt", changed(specs, adds, "", waits, "", ships, "", wraps, ""), false},
	{"ginkgo-fail-fast.json ginkgo-fail-fast.xml", changed(specs, adds, "S", syncs, "S", empty, "S", waits, "C"), false},
	{"ginkgo-fail-fast.txt", map[string]string{lowers: "F", waits: "C", wraps: "S"}, false},
	{"ginkgo-quiet-fail-fast.txt", map[string]string{lowers: "F", wraps: "S"}, false},
	{"ginkgo-timeout.json", changed(specs, waits, "F", empty, "S"), false},
	{"ginkgo-timeout.txt", changed(specs, waits, "F", empty, ""), false},
	{"ginkgo-hook.json ginkgo-hook.xml ginkgo-hook.txt", map[string]string{"Shop Suite [BeforeSuite]": "H"}, false},

	{"go.json go-verbose.txt go-junit-report.xml gotestsum.xml gotestsum-testname.txt gotestsum-github-actions.txt " +
		"gotestsum-standard-verbose.txt gotestsum-standard-json.txt", goTests, false},
	{"gotestsum-pkgname.txt gotestsum-dots.txt gotestsum-testdox.txt gotestsum-pkgname-and-test-fails.txt gotestsum-standard-quiet.txt", goFailures, true},
	{"go-quiet.txt", changed(goFailures, "cart TestShip", ""), true},
	{"gotestsum-rerun-pkgname.txt", goReruns, true},
	{"gotestsum-rerun-testname.txt gotestsum-rerun.xml", changed(goReruns, "cart TestAdd", "P", "cart TestTotal/no_coupon", "P"), false},
	{"go-faults.json go-faults.txt gotestsum-faults.txt gotestsum-faults.xml go-junit-report-faults.xml", map[string]string{
		"crash TestPanics": "F", "crash TestWaits": "C", "slow TestHangs": "F", "slow TestWaits": "C", "broken TestMain": "H", "setup TestMain": "H",
	}, false},

	{"pytest-verbose.txt pytest-uncaptured.txt pytest-xdist.txt", pyTests, false},
	{"pytest.xml", changed(pyTests, "tests.test_cart test_sync", "P"), false},
	{"pytest-all.txt", changed(pyTests, "tests.test_cart test_sync", "P", "tests.test_cart test_ship", ""), false},
	{"pytest-default.txt pytest-quiet.txt", pyFailures, true},
	{"pytest-exitfirst.txt", changed(pyFailures, "tests.test_cart test_save", ""), false},
	{"pytest-collection.txt pytest-collection.xml", map[string]string{"pytest broken_test": "H"}, false},
}

func TestOneTestHasOneKeyInEveryFormat(t *testing.T) {
	for _, run := range toolRuns {
		for name := range strings.FieldsSeq(run.files) {
			file := read(t, fixture(t, name))
			if diff := cmp.Diff(run.want, histories(file.Attempts)); diff != "" || file.PassesUnlisted != run.unlisted {
				t.Errorf("%s: passes unlisted: %v\n%s", name, file.PassesUnlisted, diff)
			}
		}
	}
}

// Specs that differ only in labels are kept apart by their whole names, so those must agree too.
func TestASpecHasItsLabelsInEveryFormat(t *testing.T) {
	names := map[string]bool{}
	for _, attempt := range read(t, fixture(t, "ginkgo.xml")).Attempts {
		names[attempt.Test] = true
	}
	if !names["[It] Cart with a coupon lowers the total [cart, Slow, money]"] {
		t.Fatalf("JUnit has the names %v", names)
	}
	// With -vv a bracket that ends a text looks like a label, so there only the keys agree.
	for name := range strings.FieldsSeq("ginkgo.json ginkgo-verbose.txt ginkgo-parallel.txt ginkgo-go-test.txt ginkgo-quiet.txt ginkgo-succinct.txt") {
		for _, attempt := range read(t, fixture(t, name)).Attempts {
			if !attempt.Setup && !names[attempt.Test] {
				t.Errorf("%s: JUnit has no %q", name, attempt.Test)
			}
		}
	}
}

func TestEveryFormatKeepsWhyATestFailed(t *testing.T) {
	causes := map[string]string{
		lowers: "total is 100, want 90", empty: "nil basket", "Shop Suite [BeforeSuite]": "no cluster to talk to",
		"cart TestTotal/coupon": "total is 100, want 90", "cart TestSync": "connection refused", "slow TestHangs": "test timed out", "setup TestMain": "no database",
		"tests.test_cart.TestTotal test_coupon[a - b::c]": "total is 100, want 90", "tests.test_cart test_save": "no database", "pytest broken_test": "missing_module",
	}
	for _, run := range toolRuns {
		for name := range strings.FieldsSeq(run.files) {
			for _, attempt := range read(t, fixture(t, name)).Attempts {
				cause := causes[ci.TestKey(attempt.Suite, attempt.Test)]
				if attempt.Status == ci.Failed && (!strings.Contains(attempt.Text, cause) || strings.Contains(attempt.Text, "Summarizing")) {
					t.Errorf("%s: %s has the text %q, want %q", name, attempt.Test, attempt.Text, cause)
				}
			}
		}
	}
}

// asActionsLog is the log of a job with a step for each output, as Actions stores it.
func asActionsLog(outputs ...string) string {
	var log strings.Builder
	log.WriteString("\ufeff")
	at := time.Date(2025, 3, 1, 12, 0, 0, 0, time.UTC)
	for _, output := range outputs {
		step := "##[group]Run make test\n\x1b[36;1mmake test\x1b[0m\n--- FAIL: TestInTheScript (0.00s)\n##[endgroup]\n" + output + "##[error]Process completed with exit code 1.\n"
		for line := range strings.Lines(step) {
			if command := strings.TrimSpace(line); strings.HasPrefix(command, "::group::") || command == "::endgroup::" {
				line = "##[" + strings.Replace(command[len("::"):], "::", "]", 1) + "\n"
			}
			line = strings.Replace(line, "FAIL", "\x1b[31mFAIL\x1b[0m", 1)
			fmt.Fprintf(&log, "%s %s", at.Format("2006-01-02T15:04:05.0000000Z"), line)
			at = at.Add(time.Millisecond)
		}
	}
	return log.String()
}

func readJobLog(t *testing.T, content string) report.JobLog {
	t.Helper()
	log, err := report.ReadJobLog(strings.NewReader(content))
	if err != nil {
		t.Fatal(err)
	}
	return log
}

func TestOutputReadsAlikeHoweverItWasSaved(t *testing.T) {
	for _, run := range toolRuns {
		for name := range strings.FieldsSeq(run.files) {
			content := fixture(t, name)
			forms := map[string]string{
				"CRLF": strings.ReplaceAll(content, "\n", "\r\n"), "gzip": gzipped(content), "banner": "Running the tests\n" + content,
				"UTF-16": encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), content),
			}
			if strings.HasSuffix(name, ".txt") {
				forms["trailing spaces"] = strings.ReplaceAll(content, "\n", " \n")
				forms["Actions"], forms["CR"] = asActionsLog(content), strings.ReplaceAll(content, "\n", "\r")
			}
			want := read(t, content).Attempts
			for form, saved := range forms {
				if diff := cmp.Diff(want, read(t, saved).Attempts); diff != "" {
					t.Errorf("%s as %s: %s", name, form, diff)
				}
			}
		}
	}
}

func TestAJobLogHoldsSeveralTools(t *testing.T) {
	steps := []string{fixture(t, "gotestsum-github-actions.txt"), fixture(t, "ginkgo-parallel.txt"), fixture(t, "pytest-xdist.txt"), fixture(t, "go-verbose.txt")}
	want := map[string]string{}
	for _, tests := range []map[string]string{goTests, specs, pyTests, goTests} {
		for key, history := range tests {
			want[key] += history
		}
	}
	for form, content := range map[string]string{"Actions": asActionsLog(steps...), "one script": strings.Join(steps, "")} {
		log := readJobLog(t, content)
		if diff := cmp.Diff(want, histories(log.Attempts)); diff != "" || log.Format != "gotestsum-text+ginkgo-text+pytest-text" {
			t.Errorf("%s is %s: %s", form, log.Format, diff)
		}
		if stored := log.Report("log", nil); reasonOf(log) == ci.NoReason || !stored.FromLog || stored.Hash == [16]byte{} {
			t.Errorf("%s: excerpt %q; from log: %v", form, reasonOf(log), stored.FromLog)
		}
	}
}

func TestAJobLogWithoutTestsHasOnlyItsTellingLines(t *testing.T) {
	log := readJobLog(t, "2025-03-01T12:00:00.0000000Z ok, fetching 1..5\nFAIL src/cart.test.js (5.1 s)\n{\"Action\":\"start\"}\npanic: no kubeconfig\n")
	if log.Format != "" || len(log.Attempts) > 0 || reasonOf(log) != "panic: no kubeconfig" || log.Time.Year() != 2025 {
		t.Errorf("%+v", log)
	}
}

func TestACancelledLogHasNoFalseResults(t *testing.T) {
	for _, name := range []string{"ginkgo-verbose.txt", "ginkgo-parallel.txt", "gotestsum-testname.txt", "pytest-verbose.txt", "go-verbose.txt"} {
		whole := histories(read(t, fixture(t, name)).Attempts)
		var sofar string
		for line := range strings.Lines(fixture(t, name)) {
			sofar += line
			for _, attempt := range readJobLog(t, sofar).Attempts {
				known := false
				for key, history := range whole {
					known = known || strings.HasSuffix(key, ci.TestKey("", attempt.Test)) && strings.Contains(history, strings.ToUpper(attempt.Status.String()[:1]))
				}
				if !known && !attempt.CutOff && (!attempt.Setup || attempt.Status == ci.Failed) {
					t.Errorf("%s cut after %q has %s %s", name, line, attempt.Status, attempt.Test)
				}
			}
		}
	}
}
