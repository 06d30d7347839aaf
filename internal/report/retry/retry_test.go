package retry_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/report/retry"
)

// cases writes JUnit's cases from "name" (passed), "name!" (failed), "name?" (skipped) and "name~" (Surefire's flake).
func cases(class string, names ...string) (xml string) {
	for _, name := range names {
		body := map[byte]string{'!': "<failure>no</failure>", '?': "<skipped/>", '~': "<flakyFailure>no</flakyFailure>"}[name[len(name)-1]]
		xml += fmt.Sprintf(`<testcase classname=%q name=%q>%s</testcase>`, class, strings.TrimRight(name, "!?~"), body)
	}
	return xml
}

func suite(attributes string, inside ...string) string {
	return "<testsuite " + attributes + ">" + strings.Join(inside, "") + "</testsuite>"
}

func root(suites ...string) string {
	return "<testsuites>" + strings.Join(suites, "") + "</testsuites>"
}

func shop(names ...string) string { return suite(`name="shop"`, cases("Cart", names...)) }

func shopAt(minute int, names ...string) string {
	return suite(fmt.Sprintf(`name="shop" timestamp="2025-03-01T10:%02d:00"`, minute), cases("Cart", names...))
}

// goJSON is one run of a package, with names as for cases.
func goJSON(pkg string, names ...string) (events string) {
	verdict := "pass"
	for _, name := range names {
		action := "pass"
		if strings.HasSuffix(name, "!") {
			action, verdict = "fail", "fail"
		}
		events += fmt.Sprintf(`{"Action":%q,"Package":%q,"Test":%q}`+"\n", action, pkg, strings.TrimSuffix(name, "!"))
	}
	return events + fmt.Sprintf(`{"Action":%q,"Package":%q}`+"\n", verdict, pkg)
}

func trx(framework string, idsAndOutcomes ...string) string {
	var results, definitions string
	for pair := range slices.Chunk(idsAndOutcomes, 2) {
		results += fmt.Sprintf(`<UnitTestResult testId=%q testName="Rounds" outcome=%q/>`, pair[0], pair[1])
		definitions += fmt.Sprintf(`<UnitTest id=%q><TestMethod codeBase="C:\w\bin\%s\Shop.dll" className="Price"/></UnitTest>`, pair[0], framework)
	}
	return "<TestRun><Results>" + results + "</Results><TestDefinitions>" + definitions + "</TestDefinitions></TestRun>"
}

func pytest(results ...string) string {
	return "=== test session starts ===\ntest_a.py::" + strings.Join(results, "\ntest_a.py::") + "\n=== 1 passed in 0.1s ===\n"
}

// read names the files 1.xml, 2.xml and so on, unless one begins with "PATH=".
func read(t *testing.T, files ...string) (reports []ci.Report) {
	t.Helper()
	for i, content := range files {
		path := fmt.Sprint(i+1, ".xml")
		if name, rest, named := strings.Cut(content, ".xml="); named {
			path, content = name+".xml", rest
		}
		file, err := report.Read(strings.NewReader(content))
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		reports = append(reports, file.Report(path, nil))
	}
	return reports
}

var outcomeNames = map[ci.Retry]string{ci.NoPass: "stands", ci.OtherTest: "other", ci.Retried: "retried", ci.PassedBefore: "before",
	ci.RepeatedName: "repeated", ci.NoRerun: "no-rerun", ci.UnmatchedRerun: "unmatched", ci.SetupThenPassed: "set-up"}

func TestOnlyARetryExcusesAFailure(t *testing.T) {
	files := func(contents ...string) []string { return contents }
	many := strings.Fields(strings.Trim(fmt.Sprint(rand.New(rand.NewPCG(1, 1)).Perm(150)), "[]"))
	testng := func(methods string) string {
		return `<testng-results><suite><test name="chrome"><class name="Cart">` + methods + `</class></test></suite></testng-results>`
	}
	for name, test := range map[string]struct {
		files []string
		want  string
	}{
		"no pass":                       {files(shop("a!", "b")), "stands"},
		"a skip is no pass":             {files(shop("a!", "a?")), "stands"},
		"Gradle's retries":              {files(shop("a!", "b", "c!", "a!", "c", "a")), "retried retried retried"},
		"a pass and then a failure":     {files(shop("a", "a!")), "before"},
		"fail, pass, fail":              {files(shop("a!", "a", "a!")), "repeated before"},
		"two passes":                    {files(shop("a!", "a", "a")), "repeated"},
		"rows of two methods":           {files(shop("EUR!", "JPY", "EUR", "JPY")), "repeated"},
		"Gradle's rows":                 {files(shop("[1] EUR!", "[1] EUR")), "repeated"},
		"repeats in another class":      {files(suite(`name="all"`, cases("Cart", "a!", "a"), cases("Price", "b", "b"))), "retried"},
		"Surefire's mark":               {files(shop("a~", "b", "b")), "retried"},
		"a namesake of Surefire's":      {files(suite(``, `<testcase name="a"><failure/><rerunFailure/></testcase><testcase name="a"/>`)), "repeated repeated"},
		"another outer suite":           {files(root(suite(`name="A"`, shop("a!")), suite(`name="B"`, shop("a")))), "other"},
		"two suites of one name":        {files(root(shop("a!", "b"), shop("a"))), "repeated"},
		"two source files":              {files(suite(``, `<testcase name="a" file="x.js"><failure/></testcase><testcase name="a" file="y.js"/>`)), "other"},
		"a file on the suite":           {files(root(suite(`file="x.js"`, cases("C", "a!")), suite(`file="y.js"`, cases("C", "a")))), "other"},
		"Jest's rows":                   {files(suite(`name="Cart"`, cases("Cart adds", "Cart adds!", "Cart adds"))), "repeated"},
		"Vitest's rows":                 {files(`<testsuites name="vitest tests">` + shop("a!", "a") + `</testsuites>`), "repeated"},
		"node:test's namesakes":         {files(root(cases("test", "a!", "a"))), "repeated"},
		"a class's set-up":              {files(shop("initializationError!", "a")), "set-up"},
		"a class's teardown":            {files(shop("a", "executionError!")), "stands"},
		"TestMain":                      {files(shop("TestMain!", "TestA")), "stands"},
		"gotestsum's subtests":          {files(shop("TestA/x!", "TestA/y!", "TestA!", "TestB", "TestA/x", "TestA", "TestA/y", "TestA")), "retried retried retried"},
		"gotestsum's report of -count":  {files(shop("TestA!", "TestA", "TestB", "TestB")), "repeated"},
		"go test -count":                {files(goJSON("m/a", "TestA!", "TestA")), "repeated"},
		"gotestsum's JSON":              {files(goJSON("m/a", "TestA!", "TestB!", "TestC") + goJSON("m/a", "TestA") + goJSON("m/a", "TestB!") + goJSON("m/a", "TestB")), "retried retried retried"},
		"a package's only test":         {files(goJSON("m/a", "TestA!") + goJSON("m/b", "TestB") + goJSON("m/a", "TestA")), "retried"},
		"go test with and without race": {files(goJSON("m/a", "TestA!") + goJSON("m/b", "TestB") + goJSON("m/a", "TestA") + goJSON("m/b", "TestB")), "no-rerun"},
		"one test before all":           {files(goJSON("m/a", "TestA") + goJSON("m/a", "TestA!", "TestB")), "no-rerun"},
		"pytest's rerun":                {files(pytest("a RERUN", "a PASSED", "b RERUN", "b FAILED")), "retried stands stands"},
		"pytest --last-failed":          {files(pytest("a FAILED", "b PASSED") + pytest("a PASSED")), "retried"},
		"tox's two interpreters":        {files(pytest("a FAILED", "b PASSED") + pytest("a PASSED", "b PASSED")), "no-rerun"},
		"CTRF":                          {files(`{"results":{"tests":[{"name":"a","status":"passed","retries":1},{"name":"b","status":"failed"},{"name":"b","status":"passed"}]}}`), "retried repeated"},
		"TestNG":                        {files(testng(`<test-method name="a" status="PASS"/><test-method name="a" status="SKIP" retried="true"/><test-method name="b" status="FAIL"/><test-method name="b" status="PASS"/>`)), "retried repeated"},
		"one TRX test twice":            {files(trx("net8.0", "1", "Failed", "1", "Passed")), "retried"},
		"two TRX tests of one name":     {files(trx("net8.0", "1", "Failed", "2", "Passed")), "repeated"},
		"two frameworks":                {files(trx("net48", "1", "Failed"), trx("net8.0", "1", "Passed")), "other"},

		"a rerun":                       {files(shop("a!", "b", "c!"), shop("a", "c!")), "retried stands stands"},
		"a rerun of a large report":     {files(shop(append(many, "a!")...), shop("a")), "retried"},
		"a rerun with skips and a hook": {files(shop("[BeforeSuite]", "a!", "b"), shop("[BeforeSuite]", "a", "b?")), "retried"},
		"a rerun with subtests":         {files(shop("TestA/x!", "TestA/y", "TestA!", "TestB"), shop("TestA/x", "TestA/y", "TestA")), "retried retried"},
		"a rerun of two reports":        {files(shop("a!", "b"), shop("c!", "d"), shop("a", "c")), "retried retried"},
		"a second rerun":                {files(shop("a!", "b"), shop("a!"), shop("a")), "retried retried"},
		"a failure after the rerun":     {files(shopAt(1, "a!", "b"), shopAt(3, "a!"), shopAt(2, "a")), "retried before"},
		"appended to the report":        {files(shop("a!", "b") + shop("a")), "retried"},
		"a smoke test first":            {files(shopAt(2, "a!", "b"), shopAt(1, "a")), "no-rerun"},
		"two platforms":                 {files(shop("a!", "b"), shop("a", "b")), "no-rerun"},
		"two large platforms":           {files(shop(append(many, "a!")...), shop(append(many, "a")...)), "no-rerun"},
		"one test on two platforms":     {files(shop("a!"), shop("a")), "no-rerun"},
		"platforms that fail in turn":   {files(shop("a!", "b"), shop("a", "b!")), "no-rerun no-rerun"},
		"one rerun for two platforms":   {files(shop("a!", "b"), shop("a!", "b"), shop("a")), "unmatched unmatched"},
		"a rerun for each platform":     {files(shop("a!", "b"), shop("a!", "b"), shop("a"), shop("a")), "retried retried"},
		"a rerun in another suite":      {files(shop("a!", "b"), suite(`name="till"`, cases("Cart", "a"))), "other"},
		"a rerun in another workspace": {files(suite(`file="/home/runner/work/r/r/x.js"`, cases("C", "a!", "b")),
			suite(`file="D:\a\r\r\x.js"`, cases("C", "a"))), "retried"},
		"Bazel's attempts":     {files("t/test_attempts/attempt_1.xml="+shop("target!"), "t/test.xml="+shop("a", "b")), "retried"},
		"Bazel's last attempt": {files("t/test_attempts/attempt_1.xml="+shop("a!"), "t/test.xml="+shop("a!")), "stands stands"},
		"another Bazel target": {files("t/test_attempts/attempt_1.xml="+shop("a!"), "u/test.xml="+shop("a")), "no-rerun"},
	} {
		t.Run(name, func(t *testing.T) {
			reports := read(t, test.files...)
			outcomes := map[*ci.Attempt]ci.Retry{}
			var got []string
			for _, failure := range retry.Judge(reports) {
				got, outcomes[failure.Attempt] = append(got, outcomeNames[failure.Retry]), failure.Retry
			}
			if strings.Join(got, " ") != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
			slices.Reverse(reports)
			for _, failure := range retry.Judge(reports) {
				if failure.Retry != outcomes[failure.Attempt] {
					t.Errorf("with the reports reversed, %s is %s", failure.Test, outcomeNames[failure.Retry])
				}
			}
		})
	}
}

func TestASuccessSettlesOnlyADoubt(t *testing.T) {
	for _, test := range []struct {
		file            string
		alone, ifStated ci.Result
	}{
		{shop("a!", "a"), ci.Success, ci.Success},
		{shop("a", "a!"), ci.Failure, ci.Success},
		{shop("initializationError!", "a"), ci.Failure, ci.Success},
		{shop("a!", "b"), ci.Failure, ci.Failure},
		{root(suite(`name="A"`, cases("C", "a!")), suite(`name="B"`, cases("C", "a"))), ci.Failure, ci.Failure},
		{suite(`errors="1"`, cases("C", "a")), ci.Failure, ci.Failure},
		{shop(), ci.Unfinished, ci.Unfinished},
	} {
		found := retry.Findings{}.With(read(t, test.file))
		if alone, ifStated := found.Result(""), found.Result(ci.Success); alone != test.alone || ifStated != test.ifStated {
			t.Errorf("%s: %s, and %s if a success is stated", test.file, alone, ifStated)
		}
	}
}

func TestExitStatuses(t *testing.T) {
	for _, test := range []struct {
		status     int
		file, want string
	}{
		{0, shop("a"), ""},
		{1, shop("a"), "no failure in its reports"},
		{1, shop("a!"), ""},
		{1, shop("a~"), "passed on retry"},
		{1, shop("a", "a!"), ""},
		{2, shop("a!"), ""},
		{101, shop("a!"), ""},
		{124, shop("a!"), "killed"},
		{137, shop("a!"), "killed"},
		{-1073741819, shop("a!"), "crashed"},
		{130, shop(slices.Repeat([]string{"a!"}, 130)...), ""},
		{1, pytest("a FAILED"), ""},
		{2, pytest("a FAILED"), "pytest exits with 1"},
		{3, suite(`name="pytest"`, cases("test_a", "a!")), "pytest exits with 1"},
	} {
		if got := retry.UnexplainedExit(test.status, read(t, test.file)); !strings.Contains(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("status %d with %.80s: got %q, want %q", test.status, test.file, got, test.want)
		}
	}
}
