package words

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestInert(t *testing.T) {
	for line, want := range map[string]string{
		"Test\u202edessap \u2066שלום":       `Test\u202Edessap \u2066שלום`,
		"  \u00a0::error file=a::made up":   "  \u00a0" + `\::error file=a::made up`,
		"a\r::add-mask::b\x1b[2J":           `a\u000D::add-mask::b\u001B[2J`,
		"got ###vso[task.complete] ##[end]": `got ##\u0023vso[task.complete] #\u0023[end]`,
		"##teamcity[buildProblem]":          `#\u0023teamcity[buildProblem]`,
		"## Fixes\ttest_a.py::Cart::adds\n": "## Fixes\ttest_a.py::Cart::adds\n",
		"dial ::1 \xff":                     "dial ::1 \xff",
	} {
		if got := Inert(line); got != want {
			t.Errorf("%q became %q, want %q", line, got, want)
		}
	}
}

func TestJSONKeepsItsMeaningHoweverItIsWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"#", "##", "vso[", "[", "::", `\`, "\n", "\u202e", "\u0085", "\x7f", "a"})).Draw(t, "text"), "")
		encoded, _ := json.Marshal(text)
		var out strings.Builder
		writer, cut := &InertWriter{To: &out}, rapid.IntRange(0, len(encoded)).Draw(t, "cut")
		_, _ = writer.Write(encoded[:cut])
		_, _ = writer.Write(encoded[cut:])
		var got string
		if writer.Flush() != nil || json.Unmarshal([]byte(out.String()), &got) != nil || got != text || hashCommand.MatchString(out.String()) || strings.ContainsRune(out.String(), '\u202e') {
			t.Fatalf("%q was written as %s", text, &out)
		}
	})
}
