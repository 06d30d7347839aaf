package cluster

import (
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/flakeline/flakeline/internal/cluster/title"
)

type formatCase struct{ test, text, title, pattern string }

// formatCases reads testdata/formats.txt: a failure in each format, with its right title and pattern.
func formatCases(t testing.TB) (cases []formatCase) {
	data, err := os.ReadFile("testdata/formats.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, section := range strings.Split(string(data), "\n#### test ")[1:] {
		var c formatCase
		failure, expected, _ := strings.Cut(section, "\n#### title ")
		c.test, c.text, _ = strings.Cut(failure, "\n")
		c.title, c.pattern, _ = strings.Cut(strings.TrimSuffix(expected, "\n"), "\n")
		cases = append(cases, c)
	}
	if len(cases) == 0 {
		t.Fatal("no cases")
	}
	return cases
}

func TestTitleAndPatternOfEachFormat(t *testing.T) {
	for _, c := range formatCases(t) {
		s := Sign(c.test, c.text)
		if diff := cmp.Diff([]string{c.title, c.pattern}, []string{s.Title, s.Pattern}); diff != "" {
			t.Errorf("%s: %s", c.test, diff)
		}
	}
}

func TestLineEndsColoursAndIndentationDoNotMatter(t *testing.T) {
	for _, c := range formatCases(t) {
		for name, text := range map[string]string{
			"CRLF":     strings.ReplaceAll(c.text, "\n", "\r\n"),
			"colours":  strings.ReplaceAll(c.text, "\n", "\x1b[0m\n\x1b[31;1m"),
			"indented": "\n  " + strings.ReplaceAll(c.text, "\n", "\n\n  "),
		} {
			if HashOf(c.test, text) != HashOf(c.test, c.text) {
				t.Errorf("%s, %s: the pattern became\n%s", c.test, name, Sign(c.test, text).Pattern)
			}
		}
	}
}

var genericTexts = []string{
	"", "exit status 1", "timed out waiting for the condition", "context deadline exceeded", "Failed", "EOF", "signal: killed",
	"Error: Process completed with exit code 2.", "make: *** [Makefile:40: test] Error 1", "panic: test timed out after 10m0s",
	"wait_test.go:12: unexpected error: timed out waiting for the condition", "assert 1 == 2", "java.lang.AssertionError",
	"Error: Timeout of 2000ms exceeded.", "expected:<1> but was:<2>", "Test failed. See the logs for details.",
	"[FAILED] Timed out after 5.001s.\nExpected\n    <bool>: false\nto be true\nIn [It] at: /src/e2e/all.go:7",
	"java.util.concurrent.TimeoutException\n\tat com.example.AllTest.await(AllTest.java:9)",
}

func TestGenericTextIsMarkedAndNamesItsTest(t *testing.T) {
	for _, text := range genericTexts {
		s := Sign("pkg TestUpload", text)
		if !s.Generic || !strings.HasPrefix(s.Title, "pkg TestUpload: ") || s.Hash == HashOf("pkg TestDownload", text) {
			t.Errorf("%q: generic %v, title %q", text, s.Generic, s.Title)
		}
	}
}

func TestSpecificTextHashesTheSameForAnyTest(t *testing.T) {
	for _, form := range []string{
		"write /data/x: no space left on device",
		"--- FAIL: NAME (0.3s)\n    db_test.go:9: NAME could not lock the schema",
		"java.lang.NullPointerException\n\tat com.example.Stock.reserve(Stock.java:3)\n\tat com.example.AllTest.NAME(AllTest.java:8)",
		"数据库连接已经关闭",
	} {
		a, b := Sign("pkg TestUpload", strings.ReplaceAll(form, "NAME", "TestUpload")), Sign("lib TestSync", strings.ReplaceAll(form, "NAME", "TestSync"))
		if a.Generic || a.Hash != b.Hash {
			t.Errorf("%q: generic %v, patterns %q and %q", form, a.Generic, a.Pattern, b.Pattern)
		}
	}
}

func TestOrderAndSpellingThatAreChanceDoNotMatter(t *testing.T) {
	const write, read = "Write at 0x1 by goroutine 7:\n  shop.Put()\n   /a.go:1\n", "Read at 0x1 by goroutine 8:\n  shop.Get()\n   /a.go:2\n"
	for _, pair := range [][2]string{
		{"labels map[app:web tier:front zone:east] are stale", "labels map[zone:east app:web tier:front] are stale"},
		{`stale labels {"app": "web", "tier": {"a", "b"}}`, `stale labels {"tier": {"b", "a"}, "app": "web"}`},
		{"a_test.go:3: apples are stale\na_test.go:3: pears are stale", "a_test.go:3: pears are stale\na_test.go:3: apples are stale"},
		{"caf\u00e9 menu is stale", "cafe\u0301 menu is stale"},
		{"WARNING: DATA RACE\n" + write + read, "WARNING: DATA RACE\n" + read + write},
	} {
		if HashOf("TestA", pair[0]) != HashOf("TestA", pair[1]) {
			t.Errorf("%q and %q differ", pair[0], pair[1])
		}
	}
	if HashOf("TestA", "want {apple} got {pear}") == HashOf("TestA", "want {pear} got {apple}") {
		t.Error("values that changed sides have one hash")
	}
}

func TestTheCauseAtTheEndOfALongErrorCounts(t *testing.T) {
	wrapping := strings.Repeat("while syncing the replica set: ", 200)
	a, b := Sign("TestA", wrapping+"quota exhausted"), Sign("TestA", wrapping+"token revoked")
	if a.Hash == b.Hash || !strings.HasSuffix(a.Title, "quota exhausted") {
		t.Errorf("titles %q and %q", a.Title, b.Title)
	}
}

func TestGiantTextsAreSignedWithinBounds(t *testing.T) {
	for _, text := range []string{
		strings.Repeat("x", 8<<20), strings.Repeat("\n", 8<<20), strings.Repeat("{", 1<<20), strings.Repeat("/a", 1<<20),
		strings.Repeat("E   é\n", 1<<18), strings.Repeat("a.py:1: in f\nb.py:1: in g\n", 1<<16) + "E   x",
		strings.Repeat("AError: ", 1<<17) + "\nat a.b(c)", strings.Repeat("testing.tRunner(\n", 1<<16) + "\npanic: test timed out\n" + strings.Repeat("testing.tRunner(\n", 1<<16),
	} {
		checkBounds(t, strings.Repeat("name ", 1000), text)
	}
	noise := strings.Repeat("I0405 06:07:08.1 1 a.go:1] working\n", 200_000)
	if got := Sign("job Overall", noise+"fatal: repository vanished").SharedTitle; got != "fatal: repository vanished" {
		t.Errorf("the title of a giant log is %q", got)
	}
}

func checkBounds(t *testing.T, test, text string) {
	s := Sign(test, text)
	if n := utf8.RuneCountInString(s.Title); n == 0 || n > title.Max || !utf8.ValidString(s.Title) || strings.ContainsAny(s.Title, "\x00\x01\n\r") {
		t.Errorf("bad title %q", s.Title)
	}
	if len(s.Pattern) > 8<<10 || !utf8.ValidString(s.Pattern) || strings.ContainsAny(s.Pattern, "\x00\x01") {
		t.Errorf("bad pattern of %d bytes: %.200q", len(s.Pattern), s.Pattern)
	}
	if s.Hash != HashOf(test, text) {
		t.Error("HashOf differs from Sign")
	}
	if p := NewIndex().Place(s); p.Leader != s.Hash {
		t.Error("the first signature does not lead")
	}
}

func FuzzSign(f *testing.F) {
	for _, c := range formatCases(f) {
		f.Add(c.test, c.text)
	}
	f.Add("\x00\xff", "\x00\xff\x01")
	f.Fuzz(checkBounds)
}

func TestALineNumberBeforeACutDoesNotMatter(t *testing.T) {
	const form = "fail [test/e2e/predicates.go:%s]...Code: 500, the server is closing"
	if a, b := Sign("t", strings.Replace(form, "%s", "877", 1)), Sign("t", strings.Replace(form, "%s", "901", 1)); a.Hash != b.Hash {
		t.Errorf("%q and %q differ", a.Pattern, b.Pattern)
	}
}
