package report_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/ci"
	"github.com/flakeline/flakeline/internal/report"
	"github.com/flakeline/flakeline/internal/report/parsed"
)

func read(t *testing.T, content string) report.File {
	t.Helper()
	file, err := report.Read(strings.NewReader(content))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// brief gives each attempt as "status suite/test: text".
func brief(attempts []ci.Attempt) []string {
	var lines []string
	for _, attempt := range attempts {
		lines = append(lines, strings.TrimSuffix(attempt.Status.String()+" "+attempt.Suite+"/"+attempt.Test+": "+attempt.Text, ": "))
	}
	return lines
}

func inSuite(cases string) string { return `<testsuite name="s">` + cases + `</testsuite>` }

var structureCases = []struct {
	name, xml string
	want      []string
}{
	{"nested suites, and the class before the suite",
		`<testsuites name="all"><testsuite name="a"><testsuite><testcase name="x"/></testsuite><testcase classname="C" name="y"/></testsuite><testcase class="P" name="z"/></testsuites>`,
		[]string{"passed a/x", "passed C/y", "passed P/z"}},
	{"namespace prefixes and single quotes",
		`<j:testsuite xmlns:j='u' name = 's'><j:testcase name='a"b'><j:failure>no</j:failure ></j:testcase></j:testsuite>`,
		[]string{`failed s/a"b: no`}},
	{"status attributes",
		inSuite(`<testcase name="a" status="notrun"/><testcase name="b" status="run" result="skipped"/><testcase name="c" status="disabled"><error message="boom"/></testcase><testcase name="d" status="FAILED"/><testcase name="e" status="run"/>`),
		[]string{"skipped s/a", "skipped s/b", "failed s/c: boom", "failed s/d", "passed s/e"}},
	{"several results are one attempt",
		inSuite(`<testcase name="a"><failure message="one"/><error message="two"/><error message="two"/></testcase><testcase name="b"><error>x</error><skipped/></testcase>`),
		[]string{"failed s/a: one\ntwo", "failed s/b: x"}},
	{"a failure on the suite",
		inSuite(`<error message="no database"/><failure/><testcase name="a"/>`),
		[]string{"passed s/a", "failed s/" + parsed.SuiteFailure + ": no database"}},
	{"Surefire's other tries",
		inSuite(`<testcase name="a"><flakyFailure message="m"><stackTrace>m at A</stackTrace><system-out>log</system-out></flakyFailure><flakyError><system-err>why</system-err></flakyError></testcase>
			<testcase name="b"><failure>1</failure><rerunFailure>2</rerunFailure><rerunError message="3"/></testcase>`),
		[]string{"failed s/a: m at A", "failed s/a: why", "passed s/a", "failed s/b: 2", "failed s/b: 3", "failed s/b: 1"}},
	{"Flank's flaky cases",
		inSuite(`<testcase name="a" flaky="true"><failure>1</failure><failure>2</failure></testcase><testcase name="b" flaky="true"/>
			<testcase name="c" flaky="true"><error>3</error></testcase><testcase name="d" flaky="false"><failure>4</failure></testcase>`),
		[]string{"failed s/a: 1", "failed s/a: 2", "passed s/a", "failed s/b", "passed s/b", "failed s/c: 3", "failed s/d: 4"}},
	{"retries as repeated cases",
		inSuite(`<testcase name="a"/><testcase name="a"><failure>x</failure></testcase><testcase name="a"/>`),
		[]string{"passed s/a", "failed s/a: x", "passed s/a"}},
	{"pytest's bare repeats and fillers",
		`<testsuite name="pytest"><testcase classname="m" name="never"/><testcase classname="m" name="later"/><testcase time="0.1"/><testcase classname="n" name="later"/>
			<testcase classname="m" name="never"><failure>x</failure></testcase><testcase classname="m" name="later"/></testsuite>`,
		[]string{"failed m/never: x", "failed m/later", "passed n/later", "failed m/never: x", "passed m/later"}},
	{"Playwright's projects",
		`<testsuites id="" name=""><testsuite name="a.spec.ts" hostname="firefox"><testcase classname="a.spec.ts" name="x"/></testsuite></testsuites>`,
		[]string{"passed firefox › a.spec.ts/x"}},
	{"a host is not a project",
		`<testsuites name="vitest"><testsuite name="a.test.ts" hostname="runner-7"><testcase name="x"/></testsuite></testsuites>`,
		[]string{"passed a.test.ts/x"}},
	{"cases in comments and CDATA are none",
		inSuite(`<!-- <testcase name="no"/> --><system-out><![CDATA[</system-out><testcase name="no"/>]]></system-out><testcase name="a"/>`),
		[]string{"passed s/a"}},
	{"appended reports",
		`<?xml version="1.0"?>` + inSuite(`<testcase name="a"/>`) + "\n" + `<?xml version="1.0"?>` + inSuite(`<testcase name="b"/>`) + "\ndone <3",
		[]string{"passed s/a", "passed s/b"}},
	{"entities are not expanded",
		`<!DOCTYPE testsuite [<!ENTITY x SYSTEM "file:///secret"><!ENTITY y "&x;&x;">]>` + inSuite(`<testcase name="&y;"><failure>&x; &#65;&#x42;&lt; a && b</failure></testcase>`),
		[]string{"failed s/&y;: &x; AB< a && b"}},
	{"markup that was not escaped",
		inSuite(`<testcase name="a<b>"><failure>at A.<init> if 1 < 2 <br> <error>x</error> <failure>y</failure></failure></testcase>`),
		[]string{"failed s/a<b>: at A.<init> if 1 < 2 <br> <error>x</error> <failure>y</failure>"}},
	{"a failure without a name", inSuite(`<testcase><error>x</error></testcase><testcase classname="C"/>`), []string{"failed s/(unnamed): x", "passed C/C"}},
	{"the output of a suite explains its only failure",
		inSuite(`<testcase name="a"><error message="exited with error code 1"/></testcase><system-out>no route</system-out>`),
		[]string{"failed s/a: exited with error code 1\nno route"}},
}

func TestJUnitStructure(t *testing.T) {
	for _, test := range structureCases {
		t.Run(test.name, func(t *testing.T) {
			if diff := cmp.Diff(test.want, brief(read(t, test.xml).Attempts)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestPytestSuiteRunTwiceHasNoFlakes(t *testing.T) {
	once := `<testcase name="a"/><testcase name="b"/><testcase name="c"/><testcase name="d"/><testcase name="e"/>`
	got := strings.Join(brief(read(t, `<testsuite name="pytest">`+once+once+`</testsuite>`).Attempts), "\n")
	if strings.Count(got, "passed") != 10 {
		t.Error(got)
	}
}

func TestFailureText(t *testing.T) {
	for _, test := range []struct{ name, children, want string }{
		{"message and body", `<failure message="want 1">at a.go:3</failure>`, "want 1\nat a.go:3"},
		{"the body repeats the message", `<failure message="want  1 but...">Error: want&#10;1 but got 2</failure>`, "Error: want\n1 but got 2"},
		{"the message repeats the body", `<failure message="a.go: want 1">want 1</failure>`, "a.go: want 1"},
		{"a message that says nothing", `<failure message="Failed">want 1</failure>`, "want 1"},
		{"only a type", `<error type="java.lang.NullPointerException"/>`, "java.lang.NullPointerException"},
		{"output is left out", `<system-out>log</system-out><failure>want 1</failure>`, "want 1"},
		{"output stands in", `<system-out>out</system-out><failure/><system-err>err</system-err>`, "out\nerr"},
		{"colours", "<failure>\x1b[1;31ma\x1b[0m &#27;[32mb \ufffd[33mc #x1B[0md \x1b]8;;http://x\x1b\\e\x1b(B</failure>", "a b c d e"},
		{"colours that lost their escape", `<failure>[31mred[39m after [5m]</failure>`, "red after [5m]"},
		{"control characters", "<failure>a\x00b&#0;c\x07\r\nd\re\u0085</failure>", "abc\nd\ne"},
		{"invalid UTF-8", "<failure>é caf\xe9 &#xD800;</failure>", "é caf\ufffd \ufffd"},
		{"a secret", `<failure>GET https://bob:hunter2@host failed</failure>`, "GET https://bob:[REDACTED]@host failed"},
	} {
		t.Run(test.name, func(t *testing.T) {
			got := read(t, inSuite(`<testcase name="a">`+test.children+`</testcase>`)).Attempts[0].Text
			if got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestDurations(t *testing.T) {
	const ms = time.Millisecond
	for text, want := range map[string]time.Duration{
		"1.5": 1500 * ms, "0": 0, "12": 12_000 * ms, ".25": 250 * ms, "0,160": 160 * ms, "1,200.058": 1_200_058 * ms, "1.200,058": 1_200_058 * ms,
		"1 200,5": 1_200_500 * ms, "1,000,000": 1e9 * ms, "2.5e-2": 25 * ms, " 3s": 3000 * ms, "15ms": 15 * ms, "0.0000000019": 1,
		"": ci.UnknownDuration, "-1": ci.UnknownDuration, "NaN": ci.UnknownDuration, "soon": ci.UnknownDuration, "99999999999999999999999": ci.UnknownDuration,
	} {
		if got := read(t, inSuite(`<testcase name="a" time="`+text+`"/>`)).Attempts[0].Duration; got != want {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}

func TestEarliestTime(t *testing.T) {
	want := time.Date(2024, 3, 2, 10, 0, 0, 0, time.UTC)
	for _, stamp := range []string{"2024-03-02T10:00:00", "2024-03-02 10:00:00.000Z", "2024-03-02T12:00:00+02:00", "2024-03-02T05:00:00-0500", "Sat, 02 Mar 2024 10:00:00 GMT",
		"2024-03-02T11:00:00 CET", "2024-03-02T02:00:00.000 PST", "2024-03-02T10:00:00UTC", "2024-03-02T15:30:00 GMT+05:30", "2024-03-02T18:00:00 GMT+8",
		"2 Mar 2024 10:00:00 GMT", "Sat Mar 02 19:00:00 JST 2024", "2024-03-02T11:00:00+01:00[Europe/Paris]", "2024-03-02 11:00:00 +0100 CET",
		"2024-03-02T11:00:00 Europe/Berlin", "2024-03-02 05:00:00.000 America/New_York", "2024-03-02T07:00:00[America/Argentina/Buenos_Aires]", "2024-03-02T05:00:00 Etc/GMT+5",
		"2024-03-02T12:00:00+02:00 Europe/Berlin", "2024-03-02T12:00:00+02:00[GMT+02:00]", "2024-03-02T10:00:00Z[UTC]"} {
		file := read(t, `<testsuites timestamp="1970-01-01T00:00:00"><testsuite timestamp="2024-03-03T00:00:00"/><testsuite timestamp="`+stamp+`"/></testsuites>`)
		if !file.Time.Equal(want) || strings.Contains(strings.Join(file.Warnings, ""), "time") {
			t.Errorf("%q: got %v, %q", stamp, file.Time, file.Warnings)
		}
	}
}

func TestADoubtfulTimestampGetsOneWarning(t *testing.T) {
	for stamp, want := range map[string]struct {
		year    int
		warning string
	}{
		"2024-03-02T10:00:00 IST":          {2024, "zone IST is unknown or has several meanings"},
		"2024-03-02T10:00:00 Mars/Tharsis": {2024, `zone "Mars/Tharsis" is unknown`},
		"02/03/2024 10:00":                 {1, `"02/03/2024 10:00" cannot be read`},
	} {
		suite := `<testsuite timestamp="` + stamp + `"><testcase name="a"/></testsuite>`
		file := read(t, "<testsuites>"+suite+strings.Replace(suite, "10:00", "11:00", 1)+"</testsuites>")
		if file.Time.Year() != want.year || len(file.Warnings) != 1 || !strings.Contains(file.Warnings[0], want.warning) {
			t.Errorf("%q: got %v, %q", stamp, file.Time, file.Warnings)
		}
	}
}

func TestWarnings(t *testing.T) {
	for xml, want := range map[string]string{
		`<testsuites/>`: "no tests ran",
		`<testsuite name="s" failures="1" errors="1"><testcase name="a"/></testsuite>`:                     `the header of suite "s" claims 2 failed`,
		inSuite(`<properties><property name="FlakeAttempts" value="3"/></properties><testcase name="a"/>`): "--json-report",
	} {
		if got := read(t, xml).Warnings; len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%s: got %q, want %q", xml, got, want)
		}
	}
}

func TestCorruptFileIsNamedWithItsPosition(t *testing.T) {
	const sound = "<testsuite>\n<testcase name=\"a\"/>\n"
	for rest, want := range map[string]string{
		``:                                 "line 3 (byte 33): the file is cut off inside <testsuite>",
		`<testcase name="b`:                "line 3 (byte 50): the file is cut off inside the tag <testcase>",
		"<testcase><failure><![CDATA[x\n":  "line 4 (byte 63): the file is cut off inside a CDATA section",
		`<testcase name="b"></testsuite>`:  "line 3 (byte 52): </testsuite> where <testcase> should end",
		`<testcase name=b/></testsuite>`:   "line 3 (byte 33): the tag <testcase> is malformed",
		`<testcase><failure>x</testcase>`:  "line 3 (byte 53): </testcase> where <failure> should end",
		`</testsuite><testcase name="b"/>`: "line 3 (byte 45): a testcase tag follows the end of the report",
	} {
		file, err := report.Read(strings.NewReader(sound + rest))
		var corrupt *report.CorruptError
		if !errors.As(err, &corrupt) || err.Error() != want || len(file.Attempts) != 1 {
			t.Errorf("%.40q: got %v and %d attempts, want %s and 1", rest, err, len(file.Attempts), want)
		}
	}
}

func TestEveryCutIsNoticed(t *testing.T) {
	whole := `<?xml version="1.0"?><testsuites><!-- c --><testsuite name="s"><testcase name="a"><failure message="m">a &lt; <![CDATA[b]]></failure></testcase></testsuite></testsuites>`
	for length := range len(whole) {
		if _, err := report.Read(strings.NewReader(whole[:length])); !report.IsBadContent(err) {
			t.Errorf("%q: got %v", whole[:length], err)
		}
	}
}

func TestASuitesTimeSaysWhatACommaMeans(t *testing.T) {
	for suite, want := range map[string]time.Duration{
		"1,200.5": 1200 * time.Second, "1,205": 1200 * time.Millisecond, "1.300,5": 1200 * time.Millisecond, "1.3": 1200 * time.Millisecond,
	} {
		if got := read(t, `<testsuite time="`+suite+`"><testcase name="a" time="1,200"/></testsuite>`).Attempts[0].Duration; got != want {
			t.Errorf("in a suite of %s: got %v", suite, got)
		}
	}
}
