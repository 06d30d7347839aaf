package report_test

import (
	"testing"
	"time"

	"github.com/flakeline/flakeline/internal/ci"
)

func inTRX(results, rest string) string {
	return `<TestRun xmlns="http://microsoft.com/schemas/VisualStudio/TeamTest/2010"><Times start="2025-03-01T12:00:00+01:00"/><Results>` + results + `</Results>
<TestDefinitions><UnitTest id="1"><TestMethod className="Shop.Cart, Shop, Version=1.0"/></UnitTest></TestDefinitions>` + rest + `</TestRun>`
}

func trxResult(name, outcome, inner string) string {
	return `<UnitTestResult testId="1" testName="` + name + `" outcome="` + outcome + `" duration="00:01:01.5">` + inner + `</UnitTestResult>`
}

const deadHost = `<ResultSummary outcome="Failed"><RunInfos><RunInfo outcome="Error"><Text>Test host process crashed</Text></RunInfo></RunInfos></ResultSummary>`

var trxBehaviours = []behaviour{
	{name: "no outcome defaults to a pass", input: inTRX(trxResult("a", "Timeout", "")+trxResult("b", "Aborted", "")+trxResult("c", "Error", "")+trxResult("d", "Novel", "")+trxResult("e", "NotExecuted", ""), ""),
		want: "failed Shop.Cart|a\nfailed Shop.Cart|b\nfailed Shop.Cart|c\nskipped Shop.Cart|d\nskipped Shop.Cart|e", warning: ""},
	{name: "a dead host is a failure", input: inTRX(trxResult("a", "Passed", ""), deadHost), want: "passed Shop.Cart|a\nfailed+setup |(suite set-up or teardown): Test host process crashed", warning: ""},
	{name: "a run's error beside a failure is a warning", input: inTRX(trxResult("a", "Failed", "<Output><StdOut>1 <2</StdOut><ErrorInfo><Message>x</Message><StackTrace>at y</StackTrace></ErrorInfo></Output>"), deadHost),
		want: "failed Shop.Cart|a: x at y", warning: "host process crashed"},
	{name: "rows count, and their parent does not", input: inTRX(trxResult("a", "Failed", `<InnerResults><UnitTestResult testId="1" testName="a" dataRowInfo="0" outcome="Passed"/>`+trxResult("a (2)", "Failed", "")+"</InnerResults>"), ""),
		want: "passed Shop.Cart|a (Data Row 0)\nfailed Shop.Cart|a (2)", warning: ""},
	{name: "MSTest hides retries", input: inTRX(trxResult("a", "Passed", ""), `<UnitTest id="2"><TestMethod adapterTypeName="executor://mstestadapter/v2"/></UnitTest>`), want: "passed Shop.Cart|a", warning: "hide flakes"},
}

var nunitBehaviours = []behaviour{
	{name: "outcomes come from the cases", input: `<test-run><test-suite fullname="S" result="Skipped" label="Ignored"><test-case name="a" fullname="S.a" result="Passed"/>
<test-case name="b" fullname="S.b" result="Skipped" label="Ignored"/><test-case name="c" fullname="S.c" result="Inconclusive"/></test-suite></test-run>`, want: "passed S|a\nskipped S|b\nskipped S|c", warning: ""},
	{name: "a failed teardown shows though its tests passed", input: `<test-suite fullname="S" result="Failed" site="TearDown"><failure><message>x</message></failure><test-case name="a" fullname="S.a" result="Passed"/></test-suite>`,
		want: "passed S|a\nfailed+setup S|(suite set-up or teardown): x", warning: ""},
	{name: "a failed set-up is blamed once", input: `<test-run><test-case name="S.a" result="Failed" site="Parent"><failure><message>x</message></failure></test-case>
<test-case name="S.b" result="Failed" site="Parent"><failure><message>x</message></failure></test-case></test-run>`, want: "failed S|a: x\nfailed+cutoff S|b: x", warning: ""},
	{name: "version 2", input: `<test-results><test-suite name="S"><results><test-case name="S.a" executed="True" success="True"/><test-case name="S.b" executed="False" result="NotRunnable"/>
<test-case name="S.c(1.5)" executed="True" success="False"><failure><message>x</message><stack-trace>y</stack-trace></failure></test-case></results></test-suite></test-results>`,
		want: "passed S|a\nskipped S|b\nfailed S|c(1.5): x y", warning: ""},
}

var xunitBehaviours = []behaviour{
	{name: "results", input: `<assemblies><assembly><collection><test name="S.a" type="S" result="Pass"/><test name="S.b" type="S" result="NotRun"/>
<test name="adds up" type="S" result="Fail"><failure><message>x</message></failure></test></collection></assembly></assemblies>`, want: "passed S|a\nskipped S|b\nfailed S|adds up: x", warning: ""},
	{name: "a failed clean-up shows though its tests passed", input: `<assembly name="C:\b\S.dll" total="1"><errors><error type="test-class-cleanup"><failure><message>x</message></failure></error></errors><class><test name="S.a" result="Pass"/></class></assembly>`,
		want: "passed S|a\nfailed+setup S.dll|(suite set-up or teardown): test-class-cleanup x", warning: ""},
}

func inTestNG(methods string) string {
	return `<testng-results><suite><test><class name="S">` + methods + `</class></test></suite></testng-results>`
}

var testngBehaviours = []behaviour{
	{name: "a retried skip is a failure", input: inTestNG(`<test-method name="a" status="SKIP" retried="true"><exception class="E"/></test-method><test-method name="a" status="PASS"/><test-method name="b" status="SKIP"/>`),
		want: "failed S|a: E\npassed S|a\nskipped S|b", warning: ""},
	{name: "only failed configuration counts", input: inTestNG(`<test-method name="up" is-config="true" status="PASS"/><test-method name="down" is-config="true" status="FAIL"><exception><message>x</message></exception></test-method>`),
		want: "failed+setup S|down: x", warning: ""},
	{name: "rows are told apart by their parameters", input: inTestNG(`<test-method name="a" status="PASS"><params><param><value><![CDATA[1]]></value></param><param><value>b</value></param></params></test-method>
<test-method name="a" status="FAIL"><params><param><value>2</value></param></params></test-method>`), want: "passed S|a[1, b]\nfailed S|a[2]", warning: ""},
}

func TestTRX(t *testing.T)    { check(t, trxBehaviours) }
func TestNUnit(t *testing.T)  { check(t, nunitBehaviours) }
func TestXUnit(t *testing.T)  { check(t, xunitBehaviours) }
func TestTestNG(t *testing.T) { check(t, testngBehaviours) }

func TestADotnetTestHasOneKeyInEveryFormat(t *testing.T) {
	for name, content := range map[string]string{
		"TRX of xUnit":   inTRX(trxResult("Shop.Cart.Adds(1.5)", "Passed", ""), ""),
		"TRX of NUnit":   inTRX(trxResult("Adds(1.5)", "Passed", ""), ""),
		"NUnit 2":        `<test-results><test-case name="Shop.Cart.Adds(1.5)" result="Success" time="61,5"/></test-results>`,
		"NUnit 3":        `<test-run><test-case name="Adds(1.5)" fullname="Shop.Cart.Adds(1.5)" classname="Cart" result="Passed" duration="61.5"/></test-run>`,
		"xUnit":          `<assemblies><assembly><test name="Shop.Cart.Adds(1.5)" type="Shop.Cart" method="Adds" result="Pass" time="61.5"/></assembly></assemblies>`,
		"a JUnit logger": inSuite(`<testcase classname="Shop.Cart" name="Adds(1.5)" time="61.5"/>`),
		"TRX converted":  inSuite(`<testcase classname="Shop.Cart" name="Shop.Cart.Adds(1.5)" time="61.5"/>`),
	} {
		attempt := read(t, content).Attempts[0]
		if key := ci.TestKey(attempt.Suite, attempt.Test); key != "Shop.Cart Adds(1.5)" || attempt.Duration != 61500*time.Millisecond {
			t.Errorf("%s: %q took %v", name, key, attempt.Duration)
		}
	}
}
