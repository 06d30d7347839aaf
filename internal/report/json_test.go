package report_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/flakeline/flakeline/internal/report"
)

func inCTRF(tests string) string {
	return `{"results": {"tool": {"name": "x"}, "tests": [` + tests + `]}}`
}

var ctrfBehaviours = []behaviour{
	{name: "a list with the last try", input: inCTRF(`{"name": "a", "status": "passed", "retries": 1, "retryAttempts": [{"status": "failed", "message": "x"}, {"status": "passed"}]}`), want: "failed |a: x\npassed |a", warning: ""},
	{name: "a list without it", input: inCTRF(`{"name": "a", "status": "passed", "retries": 1, "retryAttempts": [{"status": "failed", "message": "x"}]}`), want: "failed |a: x\npassed |a", warning: ""},
	{name: "a list of failures with the last try", input: inCTRF(`{"name": "a", "status": "failed", "retries": 1, "retryAttempts": [{"status": "failed", "message": "x"}, {"status": "failed", "trace": "y"}]}`), want: "failed |a: x\nfailed |a: y", warning: ""},
	{name: "a list of failures without it", input: inCTRF(`{"name": "a", "status": "failed", "message": "y", "retries": 1, "retryAttempts": [{"status": "failed", "message": "x"}]}`), want: "failed |a: x\nfailed |a: y", warning: ""},
	{name: "only a count or a flag", input: inCTRF(`{"name": "a", "status": "passed", "retries": 2}, {"name": "b", "status": "passed", "flaky": true}`), want: "failed |a\nfailed |a\npassed |a\nfailed |b\npassed |b", warning: ""},
	{name: "a status in any case, or unknown", input: inCTRF(`{"name": "a", "status": "PASSED"}, {"name": "b", "status": "fine"}`), want: "passed |a\nskipped |b", warning: "unknown status"},
	{name: "suite, file and browser tell tests apart", input: inCTRF(`{"name": "a", "status": "pending", "suite": ["s", "t"], "browser": "webkit 17.4"}, {"name": "a", "status": "other", "filePath": "f.js", "suite": null}`),
		want: "skipped webkit › s > t|a\nskipped f.js|a", warning: ""},
}

var ginkgoJSONBehaviours = []behaviour{
	{name: "a suite that did not compile", input: `[{"SuitePath": "/src/e2e", "SuiteDescription": "", "SuiteSucceeded": false, "SpecialSuiteFailureReasons": ["Failed to compile e2e"], "SpecReports": null}]`,
		want: "failed+setup e2e|(suite set-up or teardown): Failed to compile e2e", warning: ""},
	{name: "a spec that must pass repeatedly", input: `[{"SuiteDescription": "S", "SpecReports": [{"LeafNodeType": "It", "LeafNodeText": "a", "State": "failed", "NumAttempts": 2, "MaxMustPassRepeatedly": 5,
"Failure": {"Message": "x", "FailureNodeType": "It", "Location": {"FileName": "a.go", "LineNumber": 3}}}]}]`, want: "passed S|[It] a\nfailed S|[It] a: [FAILED] x In [It] at: a.go:3", warning: ""},
}

func TestCTRF(t *testing.T)       { check(t, ctrfBehaviours) }
func TestGinkgoJSON(t *testing.T) { check(t, ginkgoJSONBehaviours) }

func TestNamesAgreeWithEncodingJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := "a" + rapid.StringOf(rapid.SampledFrom([]rune("\"\\/<&é😀\u2028 u"))).Draw(t, "name") + "z"
		quoted, _ := json.Marshal(name) // A string always can be.
		padding := strings.Repeat(" ", rapid.IntRange(65_400, 65_500).Draw(t, "padding"))
		file, err := report.Read(strings.NewReader(inCTRF(padding + `{"name":` + strings.ReplaceAll(string(quoted), "😀", `\ud83d\ude00`) + "}")))
		if err != nil || file.Attempts[0].Test != name {
			t.Fatal(file.Attempts, err)
		}
	})
}

func TestEveryCutOfADocumentIsNoticed(t *testing.T) {
	for _, behaviours := range [][]behaviour{ctrfBehaviours, ginkgoJSONBehaviours, trxBehaviours, nunitBehaviours, xunitBehaviours, testngBehaviours} {
		for _, test := range behaviours {
			for end := range len(test.input) {
				file, err := report.Read(strings.NewReader(test.input[:end]))
				var corrupt *report.CorruptError
				if !report.IsBadContent(err) || file.Format != "" && (!errors.As(err, &corrupt) || corrupt.Line == 0) {
					t.Errorf("%q gave %v", test.input[:end], err)
				}
			}
		}
	}
}

func TestMalformedJSONIsNamedWithItsPosition(t *testing.T) {
	for content, want := range map[string]string{
		inCTRF("{\"name\": \"a\"},\n{name: 1}"):               `line 2 (byte 62): the JSON has 'n' where '"' should be`,
		inCTRF(`{"x":` + strings.Repeat("[", 2000)):           "the JSON nests deeper than the limit of 1000",
		events("run p A", "pass p A") + `{"Action":"run","Pa`: "line 3 (byte 104): the file is cut off inside an event",
		events("run p A", "pass p A") + `{"Elapsed":0.1`:      "line 3 (byte 99): the file is cut off inside an event",
	} {
		if _, err := report.Read(strings.NewReader(content)); err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
