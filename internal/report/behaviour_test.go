package report_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/ci"
)

// behaviour is a small input and what it is read as: a line for each attempt, and a part of the warnings.
type behaviour struct {
	name, input, want, warning string
}

func describe(attempts []ci.Attempt) string {
	var lines []string
	for _, attempt := range attempts {
		line := attempt.Status.String()
		for i, set := range []bool{attempt.Setup, attempt.CutOff, attempt.Cached} {
			if set {
				line += []string{"+setup", "+cutoff", "+cached"}[i]
			}
		}
		line += " " + attempt.Suite + "|" + attempt.Test
		if attempt.Text != "" {
			line += ": " + strings.Join(strings.Fields(attempt.Text), " ")
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func check(t *testing.T, behaviours []behaviour) {
	for _, test := range behaviours {
		t.Run(test.name, func(t *testing.T) {
			file := read(t, test.input)
			if diff := cmp.Diff(strings.TrimSpace(strings.ReplaceAll(test.want, "\t", "")), describe(file.Attempts)); diff != "" {
				t.Error(diff)
			}
			if warnings := strings.Join(file.Warnings, "\n"); !strings.Contains(warnings, test.warning) || test.warning == "" && warnings != "" {
				t.Errorf("warnings %q, want %q", warnings, test.warning)
			}
		})
	}
}

var junitBehaviours = []behaviour{
	{name: "control characters and colours are cleaned out", input: inSuite("<testcase name='a\x01'><failure>&#27;[31mred\x1b[0m&#0;</failure></testcase>"), want: "failed s|a: red", warning: ""},
	{name: "a misspelt encoding label is only a hint", input: `<?xml version="1.0" encoding="utf8x"?>` + inSuite(`<testcase name="é"/>`), want: "passed s|é", warning: ""},
	{name: "NUL and invalid UTF-8 are replaced", input: inSuite("<testcase name='a\x00\xe9'><failure>b\x00\xff</failure></testcase>"), want: "failed s|a\ufffd: b\ufffd", warning: ""},
	{name: "a report without cases says that no tests ran", input: "<testsuites/>", want: "", warning: "no tests ran"},
	{name: "one long line is like any other", input: inSuite("<testcase name='a'><system-out>" + strings.Repeat("x", 1<<20) + "</system-out></testcase><testcase name='b'/>"), want: "passed s|a\npassed s|b", warning: ""},
	{name: "suites nest", input: inSuite(`<testsuite name="t"><testsuite name="u"><testcase name="a"/></testsuite></testsuite><testcase name="b"/>`), want: "passed u|a\npassed s|b", warning: ""},
	{name: "a header's failures are doubted", input: `<testsuite name="s" tests="9" failures="2"><testcase name="a"/></testsuite>`, want: "passed s|a", warning: "claims 2 failed"},
	{name: "a disabled test is a skip unless it failed", input: inSuite(`<testcase name="a" status="notrun"/><testcase name="b" status="disabled"><failure>x</failure></testcase>`), want: "skipped s|a\nfailed s|b: x", warning: ""},
	{name: "several results are one attempt", input: inSuite(`<testcase name="a"><skipped/><failure>x</failure><error>y</error></testcase>`), want: "failed s|a: x y", warning: ""},
	{name: "a file that cannot load is a failure", input: inSuite(`<testcase name="m"><error message="collection failure">x</error></testcase>`), want: "failed+setup s|m: collection failure x", warning: ""},
	{name: "a made-up case is a set-up entry", input: inSuite(`<testcase name="initializationError"><failure>x</failure></testcase><testcase name='"before all" hook'><failure>y</failure></testcase>`),
		want: "failed+setup s|initializationError: x\nfailed+setup s|\"before all\" hook: y", warning: ""},
	{name: "a suite's failure is a set-up entry", input: inSuite(`<error>x</error><testcase name="a"/>`), want: "passed s|a\nfailed+setup s|(suite set-up or teardown): x", warning: ""},
	{name: "a suite's failure that a case accounts for is a warning", input: `<testsuite name="s" errors="1"><error>x</error><testcase name="a"><error>y</error></testcase></testsuite>`, want: "failed s|a: y", warning: "outside the tests: x"},
	{name: "flaky and rerun children are failed attempts", input: inSuite(`<testcase name="a"><flakyFailure message="x"/></testcase><testcase name="b"><failure>y</failure><rerunError message="z"/></testcase>`),
		want: "failed s|a: x\npassed s|a\nfailed s|b: z\nfailed s|b: y", warning: ""},
	{name: "a repeated case is another attempt", input: inSuite(`<testcase name="a"/><testcase name="a"><failure>x</failure></testcase>`), want: "passed s|a\nfailed s|a: x", warning: ""},
	{name: "pytest's bare repeats are failures, and its fillers nothing", input: `<testsuite name="pytest" tests="1"><testcase name="a"/><testcase name="a"><failure>x</failure></testcase><testcase/></testsuite>`,
		want: "failed pytest|a: x\nfailed pytest|a: x", warning: "left out"},
	{name: "repeats that pytest counted are no reruns", input: `<testsuite name="pytest" tests="2"><testcase name="a"/><testcase name="a"/></testsuite>`, want: "passed pytest|a\npassed pytest|a", warning: ""},
	{name: "another writer's nameless case counts", input: inSuite(`<testcase/>`), want: "passed s|(unnamed)", warning: ""},
	{name: "Ginkgo's JUnit hides retries", input: inSuite(`<properties><property name="FlakeAttempts" value="2"/></properties><testcase name="a"/>`), want: "passed s|a", warning: "--json-report"},
	{name: "Playwright hides retries, and its browsers are apart", input: `<testsuites id=""><testsuite name="a.spec.ts" hostname="webkit"><testcase name="a"/></testsuite></testsuites>`, want: "passed webkit › a.spec.ts|a", warning: "includeRetries"},
	{name: "hooks and TestMain are set-up entries", input: inSuite(`<testcase name="[SynchronizedBeforeSuite]"/><testcase name="TestMain"><failure>x</failure></testcase><testcase name="[It] runs the BeforeSuite"/>`),
		want: "passed+setup s|[SynchronizedBeforeSuite]\nfailed+setup s|TestMain: x\npassed s|[It] runs the BeforeSuite", warning: ""},
}

func TestJUnitBehaviours(t *testing.T) { check(t, junitBehaviours) }
