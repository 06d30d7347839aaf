package console_test

import (
	"strings"
	"testing"

	"github.com/flakeline/flakeline/internal/report/console"
	"github.com/flakeline/flakeline/internal/report/parsed"
	"github.com/flakeline/flakeline/internal/report/scan"
)

// lastLine is the last line of a log as it is read, after its label and a bar.
func lastLine(content string) (last string) {
	in := scan.NewInput(strings.NewReader(content + "\n"))
	log := console.NewLog(in, &parsed.File{}, console.NewRunners(console.Pytest))
	for raw := range in.Lines() {
		line := log.ReadLine(raw)
		last = log.Label() + "|" + string(line)
	}
	return last
}

func TestLinesLoseWhatTheirProgramDidNotPrint(t *testing.T) {
	for content, want := range map[string]string{
		"\ufeff2025-03-01T12:00:00.1234567Z   text ":     "|  text",
		"[2025-03-01T12:00:00.123Z] text":                "|text",
		"2025-03-01T12:00:00.123456Z 01O   text":         "|  text",
		"\x1b_bk;t=1740830400000\a\x1b[31mtext\x1b[0m":   "|text",
		"[12:00:00] text":                                "|text",
		"[12:00:00]: ▸     text":                         "|    text",
		"> Building 85%\x1b[14D\x1b[0Ktext":              "|text",
		"12:00:00 text":                                  "|text",
		"I0301 12:00:00.123] text":                       "|text",
		"10%\r100%":                                      "|100%",
		"\x1b[31mtext\r\x1b[0m":                          "|text",
		"working\r\x1b[K":                                "|",
		"  ◦ adds: \x1b[2K\x1b[0G  ✓ adds":               "|  ✓ adds",
		"<==> 50%\x1b[2Atext\x1b(B\x1b[m\x0f":            "|text",
		"travis_time:end:1:start=1\r\x1b[0Ktext":         "|text",
		"travis_fold:end:install":                        "|",
		"\x1b[0Ksection_start:17:build\r\x1b[0Ktext":     "|text",
		"##[section]Starting: Test":                      "|Starting: Test",
		"##[error]text":                                  "|text",
		"[ERROR] text":                                   "|[ERROR] text",
		"#12 3.456   text":                               "#12|  text",
		"web-1  |   text":                                "web-1|  text",
		"@shop/web: text":                                "@shop/web|text",
		"[TEST GROUP 2] text":                            "TEST GROUP 2|text",
		"web:test: cache miss, executing 1\nweb:test: a": "web:test|a",
		"web: > web@1.0.0 test\nweb:":                    "web|",
		"apps/web test$ jest\napps/web test:   text":     "apps/web test|  text",
		"[web]: Process started\n➤ YN0000: [web]: text":  "web|text",
		"[0] \n[0] text":                                 "0|text",
		"py | === test session starts ===\npy | text":    "py|text",
		"[0] \n##[group]Run b\n##[endgroup]\n[0] text":   "|[0] text",
	} {
		if got := lastLine(content); got != want {
			t.Errorf("%q gives %q, want %q", content, got, want)
		}
	}
}

func TestLinesThatOnlyLookLabelledStayWhole(t *testing.T) {
	for _, line := range []string{"error: $ make", "main.go:12: undefined", "index.js | 100 | 90", "[core]", "[sig-node] Pods", "#12 DONE 0.1s", "12:00:00.123 text", "go test: no files"} {
		if got := lastLine(line + "\n" + line); got != "|"+line {
			t.Errorf("%q gives %q", line, got)
		}
	}
}
